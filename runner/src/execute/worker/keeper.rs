//! The process between the runner and a worker, which sees that nothing of a cell outlives it.
//!
//! The keeper stands outside the worker's process group. On Linux it adopts every orphan of the cell,
//! so a descendant cannot get away by `setsid` or by forking twice. It ends when they all have, in
//! the way that the worker did. If the runner dies, the worker's lifeline ends the worker.

use std::fs::File;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{self, Pid};
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::process;
use crate::project::processes;

/// From SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long to wait for what SIGKILL does not end, such as another user's process.
const PATIENCE: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(5);

/// The processes of one cell.
struct ProcessTree {
    /// Also names its process group.
    worker: Pid,
    ending: Option<WaitStatus>,
}

/// Starts the worker, and stops the cell on SIGINT or SIGTERM. Returns only if there was no worker.
pub(super) fn keep() -> Result<()> {
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGTERM])?;
    // A sandbox or an emulator may refuse, which leaves the process group, as on other systems.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    let worker = process::own_command()?.spawn().context("cannot start a worker")?;
    // The socket and the output are the worker's alone, so that they end when it closes them.
    unistd::dup2_stdin(&nothing)?;
    unistd::dup2_stdout(&nothing)?;
    unistd::dup2_stderr(&nothing)?;
    let mut tree = ProcessTree { worker: Pid::from_raw(worker.id() as i32), ending: None };

    while tree.remains() && tree.ending.is_none() {
        if signals.wait().any(|signal| signal != SIGCHLD) {
            tree.signal(Signal::SIGTERM);
            tree.wait(GRACE, |_| {});
            break;
        }
    }
    tree.wait(PATIENCE, |tree| tree.signal(Signal::SIGKILL));
    end_as(tree.ending)
}

impl ProcessTree {
    /// Collects those that have ended, and says whether any has not.
    fn remains(&mut self) -> bool {
        loop {
            match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::StillAlive) => return true,
                Ok(status) if status.pid() == Some(self.worker) => self.ending = Some(status),
                Err(nix::Error::ECHILD) => return killpg(self.worker, None).is_ok(),
                // `nix` reports an end by a real-time signal as an error.
                Ok(_) | Err(_) => {}
            }
        }
    }

    fn signal(&self, signal: Signal) {
        let _ = killpg(self.worker, signal);
        for descendant in
            processes::descendants().filter(|it| unistd::getpgid(Some(*it)) != Ok(self.worker))
        {
            let _ = kill(descendant, signal);
        }
    }

    fn wait(&mut self, limit: Duration, meanwhile: impl Fn(&Self)) {
        let started = Instant::now();
        while self.remains() && started.elapsed() < limit {
            meanwhile(self);
            thread::sleep(TICK);
        }
    }
}

fn end_as(ending: Option<WaitStatus>) -> ! {
    let signal = match ending {
        Some(WaitStatus::Exited(_, code)) => std::process::exit(code),
        Some(WaitStatus::Signaled(_, signal, _)) => signal as i32,
        _ => Signal::SIGKILL as i32,
    };
    // This process's core would replace the worker's.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    let _ = emulate_default_handler(signal);
    std::process::exit(128 + signal)
}
