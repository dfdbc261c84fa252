//! What the runner and its worker say to each other: lines of JSON over a socket, which is the
//! worker's standard input. Both ends are the same binary, so none of this is an interface.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::end::End;
use crate::inputs::Layout;
use crate::inputs::capture::ParamsRead;
use crate::inputs::made::Maker;
use crate::project::cell::Cell;
use crate::project::context::Progress;
use crate::project::curve::Curve;
use crate::project::links::Links;
use crate::project::node::Model;
use crate::project::number::Values;
use crate::project::registry::{Params, Reads};

/// The first argument of a worker process.
pub(crate) const ARGUMENT: &str = "__worker";
/// The second, which makes it a keeper.
pub(super) const KEEPER: &str = "keeper";

/// What the runner tells its worker.
#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Run(Box<Request>),
    /// How many threads the cell may keep busy from now on.
    Share(usize),
    /// No more cells will come, so exit in good order.
    Dismiss,
    /// End at once. A socket that closes without this means that the runner has died.
    Stop,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Request {
    pub cell: Cell,
    pub params: Params,
    /// The most steps that any stage may train for.
    pub cap: Option<u64>,
    /// The most that `share` can become.
    pub threads: usize,
    pub share: usize,
    pub task: Task,
}

impl Request {
    pub(super) fn scratch(&self) -> &Path {
        match &self.task {
            Task::Compiled { scratch, .. } => scratch,
            Task::Command(task) => &task.scratch,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Task {
    /// `build` identifies the runner's binary, whose fingerprint the record will bear.
    Compiled {
        module: String,
        build: String,
        scratch: PathBuf,
    },
    Command(Box<CommandTask>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CommandTask {
    pub command: Vec<String>,
    pub scratch: PathBuf,
    pub folders: Folders,
    pub python_hash_seed: Option<String>,
    pub layout: Layout,
    pub reads: Reads,
    pub maker: Maker,
}

/// The folders of fixtures that a command is given.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Folders {
    /// The one to fill, if the command is itself a fixture's.
    pub to_build: Option<PathBuf>,
    pub needs: BTreeMap<String, PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Progress(Progress),
    /// The device is not there or not to be trusted, so nothing may be recorded.
    Refused(String),
    Finished(Box<Report>),
    /// The worker has done all that belongs to its cell, and can take another.
    Idle,
    /// A worker that was idle has found itself fit for the new cell, and is starting its proof.
    Resumed,
}

/// What a worker knows of a run.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Report {
    pub measurements: Values,
    pub end: End,
    /// When the command was first told to stop.
    pub signalled_at: Option<SystemTime>,
    /// For the user. They are not recorded.
    pub notes: Vec<String>,
    pub device: Option<String>,
    pub accelerator_verified: bool,
    pub versions: BTreeMap<String, String>,
    /// From `PROOF_META`.
    pub inputs: Vec<String>,
    pub models: Vec<Model>,
    pub curves: Vec<Curve>,
    pub links: Links,
    /// Of a command. A compiled proof is held to its parameters inside its worker.
    pub params_read: ParamsRead,
    /// For a command, this is only found out in the `untrained` variant.
    pub asked_for_steps: bool,
    pub peak_memory_bytes: Option<u64>,
}

pub(super) fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}
