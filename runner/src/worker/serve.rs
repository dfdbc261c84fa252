//! The inside of a worker process.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{self, Pid};

use super::protocol::{self, Message, Report, Request, Task};
use super::{command, compiled};
use crate::Suite;
use crate::record::Curve;

/// The worker's end of the socket. Any thread can send on it.
#[derive(Clone)]
pub(super) struct Line(Arc<Mutex<UnixStream>>);

impl Line {
    pub(super) fn send(&self, message: &Message) {
        // If the runner is gone, the lifeline is about to end this process.
        let _ = protocol::send(&self.0.lock().unwrap_or_else(PoisonError::into_inner), message);
    }

    pub(super) fn finish(&self, mut report: Report) {
        report.curves.iter_mut().for_each(Curve::thin);
        self.send(&Message::Finished(Box::new(report)));
    }
}

/// Runs the one cell that the runner asks for.
pub(crate) fn serve(suite: &Suite) -> Result<()> {
    ensure!(unistd::getpgrp() == Pid::this(), "only the runner starts workers");
    // Moved off standard input, so that neither the proof nor its children can disturb it.
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    unistd::dup2_stdin(File::open("/dev/null")?)?;
    let mut lifeline = BufReader::new(socket.try_clone()?);
    let mut text = String::new();
    lifeline.read_line(&mut text).context("only the runner starts workers")?;
    let request: Request = serde_json::from_str(&text)?;

    let scratch = match &request.task {
        Task::Command { scratch, .. } => Some(scratch.clone()),
        Task::Compiled { .. } => None,
    };
    // The socket closes however the runner dies, SIGKILL included, and the whole group goes with it.
    thread::Builder::new().spawn(move || {
        let _ = io::copy(&mut lifeline, &mut io::sink());
        let _ = scratch.map(fs::remove_dir_all);
        let _ = killpg(Pid::this(), Signal::SIGKILL);
    })?;

    let line = Line(Arc::new(Mutex::new(socket)));
    match &request.task {
        Task::Compiled { module, code } => compiled::run(suite, module, code, &request, &line),
        Task::Command { command, scratch } => {
            line.finish(command::run(command, scratch, &request)?)
        }
    }
    Ok(())
}

/// The peak resident memory of this process, or of its largest child, in bytes.
pub(super) fn peak_memory(who: UsageWho) -> Option<u64> {
    // Linux carries the runner's own peak over into a worker's `getrusage`.
    if cfg!(target_os = "linux") && who == UsageWho::RUSAGE_SELF {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
        return Some(peak.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024);
    }
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    Some(u64::try_from(getrusage(who).ok()?.max_rss()).ok()? * unit)
}
