//! Notices when several processes of a command write `PROOF_OUTPUT`, as the ranks of a launcher do,
//! and the last would win.
//!
//! A writer may leave a mark, which settles it. Otherwise Linux tells of each write but not whose it
//! was, so rewrites are an error only where each rank seems to have had its turn, and else a warning.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::{env, fs};

use nix::unistd::Pid;

use super::protocol::Report;
use super::written::{self, OUTPUT_FILE};

/// What torchrun, MPI, srun and jsrun number their processes with.
const VARIABLES: [&str; 7] = [
    "RANK",
    "LOCAL_RANK",
    "NODE_RANK",
    "OMPI_COMM_WORLD_RANK",
    "PMI_RANK",
    "SLURM_PROCID",
    "JSM_NAMESPACE_RANK",
];
/// Made in the scratch folder to end the watch, after every earlier event.
const END_FILE: &str = "ended";
const CURE: &str = "combine the results, and write them once, from rank 0";

/// The ranks that the runner itself was started with. They say nothing about a command's processes.
pub(super) fn inherited() -> BTreeMap<&'static str, String> {
    VARIABLES.into_iter().filter_map(|name| Some((name, env::var(name).ok()?))).collect()
}

pub(super) struct Writes {
    scratch: PathBuf,
    watch: Option<JoinHandle<Seen>>,
}

#[derive(Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
struct Seen {
    writes: usize,
    /// Whether a whole document was replaced by another.
    differed: bool,
    ranks: usize,
}

impl Writes {
    /// Watches the command that is about to start below `keeper`.
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub(super) fn watch(scratch: &Path, keeper: Pid) -> Self {
        #[cfg(target_os = "linux")]
        let watch = linux::watch(scratch.to_owned(), keeper);
        #[cfg(not(target_os = "linux"))]
        let watch = None;
        Self { scratch: scratch.to_owned(), watch }
    }

    pub(super) fn finish(self, report: &mut Report) {
        let watch = self.watch.filter(|_| fs::write(self.scratch.join(END_FILE), "").is_ok());
        let Seen { writes, differed, ranks } =
            watch.and_then(|watch| watch.join().ok()).unwrap_or_default();
        let mark = format!("{OUTPUT_FILE}.writer.");
        let files = fs::read_dir(&self.scratch).into_iter().flatten().flatten();
        match files.filter(|file| file.file_name().to_string_lossy().starts_with(&mark)).count() {
            0 if differed && writes <= ranks => {
                written::fail(report, format!("{writes} ranks wrote different results to PROOF_OUTPUT; {CURE}"));
            }
            // Equal readings prove nothing: a result may be replaced before it is read.
            0 if writes > 1 => report.notes.push(format!(
                "PROOF_OUTPUT was written more than once, and only the last counts. If several ranks wrote it, {CURE}"
            )),
            0 | 1 => {}
            marks => written::fail(report, format!("{marks} processes wrote PROOF_OUTPUT; {CURE}")),
        }
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::path::PathBuf;
    use std::sync::{Mutex, MutexGuard, PoisonError};
    use std::thread::{self, JoinHandle};

    use nix::errno::Errno;
    use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, InotifyEvent, WatchDescriptor};
    use nix::unistd::Pid;

    use super::{END_FILE, OUTPUT_FILE, Seen, VARIABLES, fs, inherited};
    use crate::project::json::Json;
    use crate::project::limits;
    use crate::project::number::quote_non_finite;
    use crate::project::processes;

    /// The writes after which processes are no longer looked at.
    const LOOKS: usize = 16;

    pub(super) fn watch(scratch: PathBuf, keeper: Pid) -> Option<JoinHandle<Seen>> {
        let spare = spares().pop();
        let inotify = spare.or_else(|| Inotify::init(InitFlags::IN_CLOEXEC).ok())?;
        // Equal events in a row are merged, so those between the writes are asked for too.
        let between = AddWatchFlags::IN_MODIFY | AddWatchFlags::IN_MOVED_FROM;
        let watch = inotify.add_watch(&scratch, written() | between).ok()?;
        thread::Builder::new().spawn(move || follow(inotify, watch, scratch, keeper)).ok()
    }

    /// To close one takes Linux longer than all else in a short cell, so each serves many cells.
    fn spares() -> MutexGuard<'static, Vec<Inotify>> {
        static SPARES: Mutex<Vec<Inotify>> = Mutex::new(Vec::new());
        SPARES.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn written() -> AddWatchFlags {
        AddWatchFlags::IN_CLOSE_WRITE | AddWatchFlags::IN_MOVED_TO
    }

    fn follow(inotify: Inotify, watch: WatchDescriptor, scratch: PathBuf, keeper: Pid) -> Seen {
        let is =
            |event: &InotifyEvent, name: &str| event.name.as_ref().is_some_and(|it| it == name);
        let (mut seen, mut last) = (Seen::default(), None);
        loop {
            let mut events = match inotify.read_events() {
                Err(Errno::EINTR) => continue,
                Err(_) => return seen,
                Ok(events) => events,
            };
            events.retain(|it| it.wd == watch || it.mask.contains(AddWatchFlags::IN_Q_OVERFLOW));
            let is_write = |event: &&InotifyEvent| event.mask.intersects(written());
            let writes = events.iter().filter(is_write).filter(|it| is(it, OUTPUT_FILE)).count();
            if writes > 0 {
                seen.writes += writes;
                let text = limits::read_text(&scratch.join(OUTPUT_FILE), limits::OUTPUT_BYTES);
                let text = text.unwrap_or_default();
                // Part of a document is being built up by appending, and none is being replaced.
                if Json::read(&quote_non_finite(&text)).1.is_ok() {
                    seen.differed |= last.replace(text.clone()).is_some_and(|last| last != text);
                }
                if seen.writes <= LOOKS {
                    seen.ranks = processes::below(keeper)
                        .filter_map(rank)
                        .fold(seen.ranks, |ranks, rank| ranks.max(rank.saturating_add(1)));
                }
            }
            // An event without a name means that the folder is gone, or that events were lost.
            if events.iter().any(|it| it.name.is_none()) {
                return seen;
            }
            if events.iter().any(|it| is(it, END_FILE)) {
                spares().extend(inotify.rm_watch(watch).is_ok().then_some(inotify));
                return seen;
            }
        }
    }

    fn rank(process: Pid) -> Option<usize> {
        let (environment, inherited) =
            (fs::read(format!("/proc/{process}/environ")).ok()?, inherited());
        let variables = environment.split(|byte| *byte == 0);
        let own = variables.filter_map(|it| str::from_utf8(it).ok()?.split_once('=')).filter(
            |(name, value)| {
                VARIABLES.contains(name) && inherited.get(name).is_none_or(|it| it != value)
            },
        );
        own.filter_map(|(_, value)| value.parse().ok()).max()
    }
}
