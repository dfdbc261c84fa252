//! The inside of a worker process.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Sender};
use std::{iter, panic, thread};

use anyhow::{Result, bail, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{self, Pid};

use super::line::Line;
use super::protocol::{KEEPER, Message, Order, Request, Task};
use super::reuse::Turn;
use super::{command, compiled, keeper};
use crate::project::share::Share;
use crate::project::suite::Suite;

/// Runs the cells that the runner asks for.
pub(crate) fn serve(suite: &Suite) -> Result<()> {
    ensure!(unistd::getpgrp() == Pid::this(), "only the runner starts workers");
    if std::env::args_os().nth(2).is_some_and(|role| role == KEEPER) {
        return keeper::keep();
    }
    // Moved off standard input, so that neither the proof nor its children can disturb it.
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    unistd::dup2_stdin(File::open("/dev/null")?)?;
    let lines = BufReader::new(socket.try_clone()?).lines();
    let mut orders = lines.map_while(|line| serde_json::from_str(&line.ok()?).ok());
    let Some(first @ Order::Run(_)) = orders.next() else {
        bail!("only the runner starts workers");
    };
    let (send, cells) = mpsc::channel();
    thread::Builder::new().spawn(move || obey(iter::once(first).chain(orders), send))?;

    let (line, mut turn) = (Line::new(socket), Turn::First);
    for (request, share) in cells {
        let stays = match &request.task {
            Task::Compiled { module, build, .. } => {
                compiled::run(suite, module, build, &request, share, turn, &line)?
            }
            Task::Command(task) => {
                line.finish(command::run(task, &request));
                false
            }
        };
        if !stays {
            break;
        }
        line.send(&Message::Idle);
        turn = Turn::Later;
    }
    // Waits for a panic that another thread is still reporting, which then ends the process.
    drop(panic::take_hook());
    Ok(())
}

/// Passes on the cells to run. The orders end however the runner dies, SIGKILL included, and the
/// whole group goes with them.
fn obey(mut orders: impl Iterator<Item = Order>, cells: Sender<(Box<Request>, Share)>) {
    let (mut cells, mut share, mut scratch) = (Some(cells), Share::of(1), None);
    loop {
        match orders.next() {
            Some(Order::Run(request)) => {
                (share, scratch) = (Share::of(request.share), Some(request.scratch().to_owned()));
                let _ = cells.as_ref().map(|cells| cells.send((request, share.clone())));
            }
            Some(Order::Share(threads)) => share.set(threads),
            Some(Order::Dismiss) => cells = None,
            Some(Order::Stop) => break,
            None => break drop(scratch.map(fs::remove_dir_all)),
        }
    }
    let _ = killpg(Pid::this(), Signal::SIGKILL);
}
