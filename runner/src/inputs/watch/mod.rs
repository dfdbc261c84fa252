//! Watches the system calls of a command and of all that it starts, in any language.
//!
//! The command runs under a seccomp filter that holds up each call which names a path. A thread of
//! the worker looks at that path, adds to the run's trace, and lets the call go on. This watches a
//! program for its owner, and confines nothing.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use super::caches;
use super::made::Maker;
use super::scope::Scope;
use super::trace::{self, Event};

/// Tells the Python package that it need not report the files that it opens.
const WATCHED_VARIABLE: &str = "PROOF_WATCHED";

/// What is needed to watch one run.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Watch {
    pub scope: Scope,
    pub maker: Maker,
    pub scratch: PathBuf,
    /// Ends the command, for a reason that keeps it from passing.
    pub stop: Box<dyn Fn(String) + Send>,
}

impl Watch {
    /// Starts the command, watched if it can be. The trace says if it is not.
    pub(crate) fn spawn(self, command: &mut Command) -> io::Result<Child> {
        let (scratch, trace) = (self.scratch.clone(), Trace::create(&self.scratch)?);
        caches::keep_apart(command, &scratch);
        let refusal = match self.scope.reads.is_watched {
            false => "`observe = false`".to_owned(),
            true => {
                match self.spawn_watched(command.env(WATCHED_VARIABLE, "1"), trace.try_clone()?) {
                    Ok(child) => return child,
                    Err(refusal) => refusal,
                }
            }
        };
        trace.append([Event::Unwatched(refusal)])?;
        caches::keep_bytecode_apart(command, &scratch);
        command.env_remove(WATCHED_VARIABLE).spawn()
    }

    #[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
    fn spawn_watched(self, _: &mut Command, _: Trace) -> Result<io::Result<Child>, String> {
        Err("only Linux lets a command be watched".to_owned())
    }

    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    fn spawn_watched(
        self,
        command: &mut Command,
        trace: Trace,
    ) -> Result<io::Result<Child>, String> {
        let Self { scope, maker, scratch, stop } = self;
        linux::spawn(command, move |listener| {
            linux::listen(
                &listener,
                &scope,
                &maker,
                &scratch.join(trace::REPORTS_FILE),
                |events| trace.append(events),
                stop,
            )
        })
    }
}

/// The file of a run's trace. It is written as the run goes, so it outlasts a worker that is killed.
struct Trace(File);

impl Trace {
    fn create(scratch: &Path) -> io::Result<Self> {
        File::options().append(true).create(true).open(scratch.join(trace::FILE)).map(Self)
    }

    fn try_clone(&self) -> io::Result<Self> {
        self.0.try_clone().map(Self)
    }

    fn append(&self, events: impl IntoIterator<Item = Event>) -> io::Result<()> {
        let mut lines = Vec::new();
        for event in events {
            serde_json::to_writer(&mut lines, &event)?;
            lines.push(b'\n');
        }
        (&self.0).write_all(&lines)
    }
}
