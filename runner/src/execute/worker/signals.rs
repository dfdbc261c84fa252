//! Waits for a command, and notices if it was told to stop meanwhile.

use std::io;
use std::process::{Child, ExitStatus};
use std::time::SystemTime;

use nix::unistd::{Pid, getpgid};
use signal_hook::consts::{SIGCHLD, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Origin;

use crate::project::processes;

/// How the command ended, and when a SIGTERM first came from outside the cell.
///
/// The worker outlasts that signal, so that its lifeline holds while the command winds down. Any
/// other that would stop a command ends the worker, and so cannot go unnoticed.
pub(super) fn run(
    start: impl FnOnce() -> io::Result<Child>,
) -> io::Result<(ExitStatus, Option<SystemTime>)> {
    let mut signals = SignalsInfo::<WithOrigin>::new([SIGCHLD, SIGTERM])?;
    let mut child = start()?;
    let mut signalled_at = None;
    loop {
        // Senders are looked up before the command is collected, as it may be one of them.
        let mut stopped = signals.wait().any(is_request_to_stop);
        let status = child.try_wait()?;
        let is_command =
            |origin: &Origin| origin.process.is_some_and(|it| it.pid as u32 == child.id());
        stopped |= signals.pending().filter(|origin| !is_command(origin)).any(is_request_to_stop);
        signalled_at = signalled_at.or(stopped.then(SystemTime::now));
        if let Some(status) = status {
            return Ok((status, signalled_at));
        }
        collect_orphans(Pid::from_raw(child.id() as i32));
    }
}

/// A worker that watches its command adopts the command's orphans, which would pile up as zombies.
#[cfg(target_os = "linux")]
fn collect_orphans(command: Pid) {
    use nix::sys::wait::{Id, WaitPidFlag, waitid, waitpid};

    let ended =
        || waitid(Id::All, WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT);
    while let Some(orphan) = ended().ok().and_then(|it| it.pid()).filter(|it| *it != command) {
        let _ = waitpid(orphan, None);
    }
}

#[cfg(not(target_os = "linux"))]
fn collect_orphans(_: Pid) {}

/// A script may clean up after itself with `kill 0`.
fn is_request_to_stop(origin: Origin) -> bool {
    let sender = origin.process.map(|process| Pid::from_raw(process.pid));
    // The ID 0 stands for a sender outside this container.
    let is_ours = sender.filter(|sender| sender.as_raw() > 0).is_some_and(|sender| {
        getpgid(Some(sender)) == Ok(Pid::this()) || processes::is_descendant(sender)
    });
    origin.signal == SIGTERM && !is_ours
}
