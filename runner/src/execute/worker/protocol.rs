//! What the runner and its worker say to each other: lines of JSON over a socket, which is the
//! worker's standard input. Both ends are the same binary, so none of this is an interface.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::project::cell::Cell;
use crate::project::context::Progress;
use crate::project::curve::Curve;
use crate::project::node::Model;
use crate::project::number::Values;
use crate::project::registry::Params;
use crate::record::ErrorKind;

/// The first argument of a worker process.
pub(crate) const ARGUMENT: &str = "__worker";
/// The second, which makes it a keeper.
pub(super) const KEEPER: &str = "keeper";

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub cell: Cell,
    pub params: Params,
    pub threads: usize,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// `code` is the fingerprint that the record will bear.
    Compiled { module: String, code: String, scratch: PathBuf },
    Command {
        command: Vec<String>,
        scratch: PathBuf,
        folders: Folders,
        python_hash_seed: Option<String>,
    },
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
}

/// What a worker knows of a run.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Report {
    pub measurements: Values,
    /// Why the run is no pass. What it measured may still make it a miss.
    pub failure: Option<Failure>,
    /// Why the run is not known to be of its cell and code, and so is not even a miss.
    pub void: Option<String>,
    /// When the command was first told to stop.
    pub signalled_at: Option<SystemTime>,
    /// For the user. They are not recorded.
    pub notes: Vec<String>,
    pub device: Option<String>,
    pub accelerator_verified: bool,
    pub versions: BTreeMap<String, String>,
    /// From `PROOF_META`, with what is wrong with them.
    pub inputs: Vec<String>,
    pub inputs_fault: Option<String>,
    pub models: Vec<Model>,
    pub curves: Vec<Curve>,
    pub peak_memory_bytes: Option<u64>,
}

impl Report {
    pub(super) fn void(&mut self, why: String) {
        self.void.get_or_insert(why);
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    pub kind: ErrorKind,
    pub cause: String,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self { kind: ErrorKind::Failed, cause: format!("{error:#}") }
    }
}

pub(super) fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}
