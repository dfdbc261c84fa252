//! The inside of a worker process.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::thread;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{self, Pid};

use super::line::Line;
use super::protocol::{KEEPER, Request, Task};
use super::{command, compiled, keeper};
use crate::project::suite::Suite;

/// Runs the one cell that the runner asks for.
pub(crate) fn serve(suite: &Suite) -> Result<()> {
    ensure!(unistd::getpgrp() == Pid::this(), "only the runner starts workers");
    if std::env::args_os().nth(2).is_some_and(|role| role == KEEPER) {
        return keeper::keep();
    }
    // Moved off standard input, so that neither the proof nor its children can disturb it.
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    unistd::dup2_stdin(File::open("/dev/null")?)?;
    let mut lifeline = BufReader::new(socket.try_clone()?);
    let mut text = String::new();
    lifeline.read_line(&mut text).context("only the runner starts workers")?;
    let request: Request = serde_json::from_str(&text)?;

    let scratch = match &request.task {
        Task::Compiled { scratch, .. } => scratch.clone(),
        Task::Command(task) => task.scratch.clone(),
    };
    // The socket closes however the runner dies, SIGKILL included, and the whole group goes with it.
    thread::Builder::new().spawn(move || {
        let runner_lives = io::copy(&mut lifeline, &mut io::sink()).is_ok_and(|bytes| bytes > 0);
        let _ = (!runner_lives).then(|| fs::remove_dir_all(scratch));
        let _ = killpg(Pid::this(), Signal::SIGKILL);
    })?;

    let line = Line::new(socket);
    match &request.task {
        Task::Compiled { module, code, scratch } => {
            compiled::run(suite, module, code, scratch, &request, &line)
        }
        Task::Command(task) => line.finish(command::run(task, &request)),
    }
    Ok(())
}
