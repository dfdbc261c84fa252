//! Starts a command under the filter, and answers its calls.

mod calls;
mod elsewhere;
mod process;
mod seccomp;

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::thread;

use nix::errno::Errno;

use self::calls::Call;
use self::elsewhere::Connections;
use self::process::{Process, Programs};
use self::seccomp::Listener;
use crate::inputs::digests::Digests;
use crate::inputs::made::{Ledger, Maker};
use crate::inputs::scope::Scope;
use crate::inputs::trace::{Access, Event, Recorder};

/// Starts the command, with `listen` on a thread of its own. Fails with the reason, and has started
/// nothing, if the system refuses the filter.
pub(super) fn spawn(
    command: &mut Command,
    listen: impl FnOnce(Listener) + Send + 'static,
) -> Result<io::Result<Child>, String> {
    // Linux may let only an ancestor read a process's memory, so orphans must stay below this one.
    let _ = nix::sys::prctl::set_child_subreaper(true);
    let (send, receive) = mpsc::channel();
    let listening = thread::Builder::new().spawn(move || receive.recv().map(listen));
    listening.map_err(|error| error.to_string())?;
    // A filter holds for the thread that installs it and for what that starts, and for no other.
    let start = move || {
        let listener = Listener::install(calls::HEARD).map_err(|error| match error {
            Errno::EBUSY => "another program is watching this one".to_owned(),
            error => format!("the system refused the filter ({})", error.desc()),
        })?;
        let _ = send.send(listener);
        Ok(command.spawn())
    };
    thread::scope(|threads| {
        let starting = thread::Builder::new().spawn_scoped(threads, start);
        starting.map_err(|error| error.to_string())?.join().expect("starting does not panic")
    })
}

/// Answers calls for as long as any process is under the filter.
pub(super) fn listen(
    listener: &Listener,
    scope: &Scope,
    maker: &Maker,
    reports: &Path,
    append: impl Fn(Vec<Event>) -> io::Result<()>,
    stop: Box<dyn Fn(String) + Send>,
) {
    let digests = Digests::default();
    let ledger = Ledger::new(scope.root(), &digests);
    let mut hearing = Hearing {
        recorder: Recorder::new(scope, &ledger, maker, Some(reports)),
        programs: Programs::default(),
        connections: Connections::default(),
        reasons: HashSet::new(),
    };
    let mut is_stopped = false;
    while let Some(notice) = listener.receive() {
        let mut is_hidden = false;
        if !is_stopped {
            let process = Process(notice.pid);
            match calls::decode(process, &notice.data) {
                Ok(Some(call)) => is_hidden = hearing.hear(process, call),
                // A process that was killed meanwhile has not made its call.
                Err(error) if listener.is_waiting(&notice) => {
                    hearing.lose_sight(format!("one of its processes could not be read ({error})"));
                }
                _ => {}
            }
            let events = std::mem::take(&mut hearing.recorder.events);
            let unwritten = (!events.is_empty()).then(|| append(events).err()).flatten();
            let unwritten = unwritten.map(|error| format!("cannot write down its inputs: {error}"));
            if let Some(cause) = unwritten.or(hearing.recorder.excess()) {
                is_stopped = true;
                stop(cause);
            }
        }
        listener.answer(&notice, is_hidden.then_some(Errno::ENOENT));
    }
}

struct Hearing<'a> {
    recorder: Recorder<'a>,
    programs: Programs,
    connections: Connections,
    /// Why sight of the run has been lost so far.
    reasons: HashSet<String>,
}

impl Hearing<'_> {
    /// Returns whether the command is to be told that the file is not there.
    fn hear(&mut self, process: Process, call: Call) -> bool {
        if self.programs.only_labels_the_run(process) {
            return false;
        }
        match call {
            Call::Path(Access::Read, path) if self.recorder.hides(&path) => return true,
            Call::Path(access, path) => drop(self.recorder.see(access, &path)),
            Call::List(path) => {
                self.recorder.see(Access::List { by_python: process.is_python() }, &path);
            }
            Call::Execute(path) => {
                self.programs.forget(process);
                let real = self.recorder.see(Access::Read, &path);
                if let Some(reason) = elsewhere::by_program(&path).filter(|_| real.is_file()) {
                    self.lose_sight(reason);
                }
                // The kernel opens a script's interpreter itself, and that may be a script too.
                process::interpreter(&real)
                    .inspect(|it| drop(self.recorder.see(Access::Read, &process.at(it))));
            }
            Call::Move(from, to) => self.recorder.see_move(&from, &to),
            Call::HardLink(from, to) => self.recorder.see_hard_link(&from, &to),
            Call::Connect(address) => {
                if let Some(reason) = self.connections.hand_over(&address) {
                    self.lose_sight(reason);
                }
            }
            Call::Unseen(reason) => self.lose_sight(reason.to_owned()),
        }
        false
    }

    fn lose_sight(&mut self, reason: String) {
        if self.reasons.insert(reason.clone()) {
            self.recorder.events.push(Event::Unwatched(reason));
        }
    }
}
