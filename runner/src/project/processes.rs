//! The processes of this machine, as Linux lists them in `/proc`. Elsewhere there are none to see.

use std::collections::HashMap;
use std::io::Read;
use std::{fs, iter};

use nix::unistd::Pid;

/// Far deeper than any real tree. A reused ID could otherwise close a cycle.
const DEPTH: usize = 1000;

fn all() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)))
}

/// Those below this process.
pub(crate) fn descendants() -> impl Iterator<Item = Pid> {
    below(Pid::this())
}

pub(crate) fn below(ancestor: Pid) -> impl Iterator<Item = Pid> {
    let parents: HashMap<Pid, Pid> = all().filter_map(|it| Some((it, parent(it)?))).collect();
    let processes = Vec::from_iter(parents.keys().copied());
    processes.into_iter().filter(move |it| descends(*it, ancestor, |it| parents.get(&it).copied()))
}

pub(crate) fn is_descendant(process: Pid) -> bool {
    descends(process, Pid::this(), parent)
}

fn descends(process: Pid, ancestor: Pid, parent: impl Fn(Pid) -> Option<Pid>) -> bool {
    iter::successors(parent(process), |it| parent(*it)).take(DEPTH).any(|it| it == ancestor)
}

fn parent(process: Pid) -> Option<Pid> {
    // One call reads far enough, where `fs::read` would make eight for each process of the machine.
    let mut stat = [0; 256];
    let length = fs::File::open(format!("/proc/{process}/stat")).ok()?.read(&mut stat).ok()?;
    let stat = &stat[..length];
    // "pid (name) state parent …", where the name may hold anything.
    let after_name = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
    Some(Pid::from_raw(after_name.split_whitespace().nth(1)?.parse().ok()?))
}
