//! The runner's hold on one worker: its keeper, a deadline, and whether it stays for another cell.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::protocol::{self, Message, Order, Request, Task};
use super::ranks::Writes;
use super::streams::{self, Echo, Pipes};
use super::tail::Tail;
use super::{Options, share};
use crate::project::cell::Target;
use crate::project::text;

/// How long a keeper that was told to stop may take. Only one that is suspended needs so long.
const KEEPER_PATIENCE: Duration = Duration::from_secs(30);
/// How long an idle worker may take to release its device and exit.
const FAREWELL: Duration = Duration::from_secs(10);
/// How long a process that escaped its keeper may keep the output open.
const LINGER: Duration = Duration::from_millis(500);
/// Slurm ends a job by signalling its processes one by one, so the runner may hear after its worker.
const SIGNAL_LAG: Duration = Duration::from_millis(500);
/// How long the messages of a worker that has ended may take to be read, on a very busy machine.
const DRAIN: Duration = Duration::from_secs(30);
/// How often the deadline, the cancel flag and the cell's share of the cores are looked at.
/// Everything else wakes the runner at once.
const TICK: Duration = Duration::from_millis(20);

/// Why the runner ended a worker.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Timeout(Duration),
    Cancelled,
}

pub(super) struct Ended {
    pub status: ExitStatus,
    pub stopped: Option<Stop>,
    /// The end of each stream.
    pub stdout: String,
    pub stderr: String,
    /// Those of a command to its output.
    pub writes: Option<Writes>,
}

enum Notice {
    Message(Message),
    MessagesEnded,
    StreamEnded,
    Exited(io::Result<ExitStatus>),
}

/// Has the worker kill its group, however the runner leaves it, and even if the keeper is gone.
struct Lifeline(UnixStream);

impl Drop for Lifeline {
    fn drop(&mut self) {
        let _ = protocol::send(&self.0, &Order::Stop);
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

/// A worker's process. To drop it ends that, and returns when nothing that it started is left.
struct Worker {
    /// `None` once the worker has been told to stop.
    lifeline: Option<Lifeline>,
    keeper: Pid,
    notices: Sender<Notice>,
    state: WorkerState,
    /// Those that it was started for, which decided its environment.
    conditions: (Target, usize),
}

/// Keeps an idle worker for the next cell that runs in the same place.
#[derive(Clone, Default)]
pub(crate) struct Spare(Arc<Mutex<Option<Worker>>>);

impl Spare {
    fn swap(&self, worker: Option<Worker>) -> Option<Worker> {
        mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), worker)
    }
}

impl fmt::Debug for Spare {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Spare").finish_non_exhaustive()
    }
}

/// What the runner brings to one cell.
#[derive(Clone, Copy)]
pub(super) struct Assignment<'a> {
    pub request: &'a Request,
    /// The working directory.
    pub folder: &'a Path,
    pub options: &'a Options,
    pub timeout: Option<Duration>,
    pub cancel: &'a AtomicBool,
}

/// Has a worker run a cell, and returns when nothing that the cell started is left running.
pub(super) fn supervise(
    cell: Assignment,
    mut on_message: impl FnMut(Message),
) -> io::Result<Ended> {
    let Assignment { request, options, .. } = cell;
    let spare = options.spare.swap(None).filter(|it| it.conditions == conditions(request));
    if let Some(worker) = spare
        && let Ok((streams, held)) = Pipes::in_folder(request.scratch()).make()
    {
        // Whatever befalls a used worker before the proof starts may be an earlier cell's doing.
        let mut has_resumed = false;
        let listen = |message| match message {
            Message::Resumed => has_resumed = true,
            message if has_resumed => on_message(message),
            _ => {}
        };
        let ended = worker.attend(cell, streams.into_iter().map(Some), held, listen)?;
        if has_resumed || ended.stopped == Some(Stop::Cancelled) {
            return Ok(ended);
        }
    }
    let (worker, streams) = Worker::start(cell)?;
    worker.attend(cell, streams, Vec::new(), on_message)
}

fn conditions(request: &Request) -> (Target, usize) {
    (request.cell.target.clone(), request.threads)
}

impl Worker {
    /// Also gives its standard output and error, where they are captured.
    fn start(
        Assignment { request, folder, options, .. }: Assignment,
    ) -> io::Result<(Self, [Option<File>; 2])> {
        let (socket, mut child) = start(request, folder, options)?;
        let (lifeline, keeper) = (Lifeline(socket), Pid::from_raw(child.id() as i32));
        let streams =
            [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let (notices, received) = mpsc::channel();
        let reader = lifeline.0.try_clone()?;
        watch(&notices, move |notices| relay(reader, notices))?;
        watch(&notices, move |_| Notice::Exited(child.wait()))?;
        let state = WorkerState {
            notices: received,
            status: None,
            is_idle: false,
            messages_open: true,
            open_streams: 0,
        };
        let worker = Self {
            lifeline: Some(lifeline),
            keeper,
            notices,
            state,
            conditions: conditions(request),
        };
        Ok((worker, streams.map(|stream| stream.map(File::from))))
    }

    /// Sees one cell through. The files in `held` stay open for as long as the cell runs.
    fn attend(
        mut self,
        cell: Assignment,
        streams: impl IntoIterator<Item = Option<File>>,
        held: Vec<File>,
        mut on_message: impl FnMut(Message),
    ) -> io::Result<Ended> {
        let Assignment { request, folder, options, .. } = cell;
        let tails = [(); 2].map(|()| Arc::new(Mutex::new(Tail::default())));
        for (stream, tail) in streams.into_iter().zip(tails.clone()) {
            let (Some(stream), echo) = (stream, Echo::of(options, folder)) else { continue };
            watch(&self.notices, move |_| {
                streams::capture(stream, &tail, echo);
                Notice::StreamEnded
            })?;
            self.state.open_streams += 1;
        }
        let is_command = matches!(request.task, Task::Command(_));
        let writes = is_command.then(|| Writes::watch(request.scratch(), self.keeper));

        let stopped = self.run(cell, &mut on_message);
        drop(held);
        let has_output_to_come = |state: &WorkerState| state.open_streams > 0;
        let mut stays = self.state.is_idle && stopped.is_none();
        if stays {
            self.state.wait_while(LINGER, &mut on_message, has_output_to_come);
            stays = !has_output_to_come(&self.state);
        }
        if !stays {
            self.end(&mut on_message);
            self.state.wait_while(DRAIN, &mut on_message, |state| state.messages_open);
            self.state.wait_while(LINGER, &mut on_message, has_output_to_come);
        }
        // How a worker ends after it has come through its cell is no longer that cell's affair.
        let status = match &self.state.status {
            Some(Ok(status)) if !self.state.is_idle => *status,
            Some(Err(error)) => return Err(io::Error::new(error.kind(), error.to_string())),
            _ => ExitStatus::default(),
        };
        if stays {
            options.spare.swap(Some(self));
        }
        let [stdout, stderr] = tails.map(|tail| {
            mem::take(&mut *tail.lock().unwrap_or_else(PoisonError::into_inner)).into_text()
        });
        Ok(Ended { status, stopped, stdout, stderr, writes })
    }

    /// Starts the cell, and waits until the worker has ended or is idle, or else has to be stopped.
    fn run(&mut self, cell: Assignment, on_message: &mut impl FnMut(Message)) -> Option<Stop> {
        let Assignment { request, options, timeout, cancel, .. } = cell;
        let (started, mut share, mut stopped) = (Instant::now(), request.share, None);
        self.state.is_idle = false;
        self.order(&Order::Run(Box::new(request.clone())));
        while self.state.is_busy() && stopped.is_none() {
            self.state.take(TICK, on_message);
            let now = options.seat.share();
            if mem::replace(&mut share, now) != now {
                self.order(&Order::Share(now));
            }
            let overdue =
                timeout.filter(|timeout| self.state.is_busy() && started.elapsed() >= *timeout);
            if self.state.status.is_some() && std::env::var_os("SLURM_JOB_ID").is_some() {
                thread::sleep(SIGNAL_LAG);
            }
            // Even if the worker has ended: a scheduler signals the command too, which may then have
            // died, or cut its training short and exited 0.
            let cancelled = cancel.load(Ordering::Relaxed).then_some(Stop::Cancelled);
            stopped = cancelled.or(overdue.map(Stop::Timeout));
        }
        stopped
    }

    /// A worker that cannot be reached exits, and is reported by its status.
    fn order(&self, order: &Order) {
        if let Some(Lifeline(socket)) = &self.lifeline
            && protocol::send(socket, order).is_err()
        {
            let _ = socket.shutdown(Shutdown::Write);
        }
    }

    fn end(&mut self, on_message: &mut impl FnMut(Message)) {
        let runs = |state: &WorkerState| state.status.is_none();
        if self.state.is_idle {
            self.order(&Order::Dismiss);
            self.state.wait_while(FAREWELL, on_message, runs);
        }
        for (signal, patience) in
            [(Signal::SIGTERM, KEEPER_PATIENCE), (Signal::SIGKILL, Duration::MAX)]
        {
            if runs(&self.state) {
                let _ = kill(self.keeper, signal);
                self.state.wait_while(patience, on_message, runs);
            }
        }
        self.lifeline = None;
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end(&mut drop);
    }
}

/// On Linux this names the running binary even after a rebuild has replaced its file.
pub(crate) fn own_binary() -> io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    if running.exists() { Ok(running) } else { std::env::current_exe() }
}

/// Starts a worker, and gives the runner's end of its socket.
fn start(request: &Request, folder: &Path, options: &Options) -> io::Result<(UnixStream, Child)> {
    // macOS marks a new socket or pipe close-on-exec in a second step. A worker that another thread
    // started between the two would hold it open.
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    let (socket, workers_end) = UnixStream::pair()?;
    let child = command(request, folder, options)?.stdin(OwnedFd::from(workers_end)).spawn()?;
    Ok((socket, child))
}

/// This binary as a worker, in a process group of its own.
pub(super) fn own_command() -> io::Result<Command> {
    let mut command = Command::new(own_binary()?);
    command.arg0(text::program()).arg(protocol::ARGUMENT).process_group(0);
    Ok(command)
}

fn command(request: &Request, folder: &Path, options: &Options) -> io::Result<Command> {
    let mut command = own_command()?;
    command.arg(protocol::KEEPER).current_dir(folder);
    command.envs(share::variables(request.cell.target.accelerator, options.threads));
    command.envs(options.env.iter().map(|(name, value)| (name, value)));
    // Through a pipe, most programs would hold their lines back from the person who is watching.
    let is_watched = options.no_capture && io::stderr().is_terminal();
    command
        .stdout(if is_watched { io::stderr().into() } else { Stdio::piped() })
        .stderr(Stdio::piped());
    Ok(command)
}

/// Runs a blocking wait on a thread of its own, which nobody joins: a stray process can keep it waiting.
fn watch(
    notices: &Sender<Notice>,
    wait: impl FnOnce(&Sender<Notice>) -> Notice + Send + 'static,
) -> io::Result<()> {
    let notices = notices.clone();
    thread::Builder::new().spawn(move || drop(notices.send(wait(&notices)))).map(drop)
}

fn relay(socket: UnixStream, notices: &Sender<Notice>) -> Notice {
    let lines = BufReader::new(socket).lines().map_while(Result::ok);
    for message in lines.filter_map(|line| serde_json::from_str(&line).ok()) {
        let _ = notices.send(Notice::Message(message));
    }
    Notice::MessagesEnded
}

struct WorkerState {
    notices: Receiver<Notice>,
    status: Option<io::Result<ExitStatus>>,
    is_idle: bool,
    messages_open: bool,
    open_streams: usize,
}

impl WorkerState {
    fn is_busy(&self) -> bool {
        self.status.is_none() && !self.is_idle
    }

    fn take(&mut self, patience: Duration, on_message: &mut impl FnMut(Message)) {
        match self.notices.recv_timeout(patience) {
            Ok(Notice::Message(Message::Idle)) => self.is_idle = true,
            Ok(Notice::Message(message)) => on_message(message),
            Ok(Notice::MessagesEnded) => self.messages_open = false,
            Ok(Notice::StreamEnded) => self.open_streams -= 1,
            Ok(Notice::Exited(status)) => self.status = Some(status),
            Err(_) => {}
        }
    }

    fn wait_while(
        &mut self,
        limit: Duration,
        on_message: &mut impl FnMut(Message),
        pending: impl Fn(&Self) -> bool,
    ) {
        let started = Instant::now();
        while pending(self) && started.elapsed() < limit {
            self.take(TICK, on_message);
        }
    }
}

/// How a process ended, as the rest of a sentence.
pub(super) fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with code {code}"),
        (_, Some(number)) => match Signal::try_from(number) {
            Ok(Signal::SIGKILL) => {
                format!("was killed by signal {number} (SIGKILL), perhaps for lack of memory")
            }
            Ok(signal) => format!("was killed by signal {number} ({signal})"),
            Err(_) => format!("was killed by signal {number}"),
        },
        _ => format!("ended with {status}"),
    }
}
