//! The runner's hold on one worker: its keeper, a deadline, and bounded capture.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::protocol::{self, Message, Request};
use super::tail::Tail;
use super::{Options, share};
use crate::project::secrets::Secrets;
use crate::project::text;

/// How long a keeper that was told to stop may take. Only one that is suspended needs so long.
const KEEPER_PATIENCE: Duration = Duration::from_secs(30);
/// How long a process that escaped its keeper may keep the output open.
const LINGER: Duration = Duration::from_millis(500);
/// Slurm ends a job by signalling its processes one by one, so the runner may hear after its worker.
const SIGNAL_LAG: Duration = Duration::from_millis(500);
/// How long the messages of a worker that has ended may take to be read, on a very busy machine.
const DRAIN: Duration = Duration::from_secs(30);
/// How often the deadline and the cancel flag are looked at. Everything else wakes the runner at once.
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
        // Anything before the end tells the worker that the runner lives, and still needs its files.
        let _ = self.0.write_all(b"\n");
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

/// Starts a worker in `folder`, and returns when nothing that it started is left running.
pub(super) fn supervise(
    request: &Request,
    folder: &Path,
    options: &Options,
    timeout: Option<Duration>,
    cancel: &AtomicBool,
    mut on_message: impl FnMut(Message),
) -> io::Result<Ended> {
    let (socket, mut child) = start(request, folder, options)?;
    let lifeline = Lifeline(socket);
    let (socket, keeper) = (&lifeline.0, Pid::from_raw(child.id() as i32));
    let started = Instant::now();

    let (notices, inbox) = mpsc::channel();
    let streams = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let tails = [(); 2].map(|()| Arc::new(Mutex::new(Tail::default())));
    let open_streams = streams.iter().flatten().count();
    for (stream, tail) in streams.into_iter().zip(tails.clone()) {
        let echo = Echo::of(options, folder);
        if let Some(stream) = stream {
            watch(&notices, move |_| capture(stream.into(), &tail, echo))?;
        }
    }
    let reader = socket.try_clone()?;
    watch(&notices, move |notices| relay(reader, notices))?;
    watch(&notices, move |_| Notice::Exited(child.wait()))?;
    // A worker that is left without its request exits, and is reported by its status.
    if protocol::send(socket, request).is_err() {
        let _ = socket.shutdown(Shutdown::Write);
    }

    let mut inbox = Inbox { inbox, status: None, messages_open: true, open_streams };
    let mut stopped = None;
    while inbox.status.is_none() && stopped.is_none() {
        inbox.take(TICK, &mut on_message);
        let overdue =
            timeout.filter(|timeout| inbox.status.is_none() && started.elapsed() >= *timeout);
        if inbox.status.is_some() && std::env::var_os("SLURM_JOB_ID").is_some() {
            thread::sleep(SIGNAL_LAG);
        }
        // Even if the worker has ended: a scheduler signals the command too, which may then have
        // died, or cut its training short and exited 0.
        let cancelled = cancel.load(Ordering::Relaxed).then_some(Stop::Cancelled);
        stopped = cancelled.or(overdue.map(Stop::Timeout));
    }
    for (signal, patience) in [(Signal::SIGTERM, KEEPER_PATIENCE), (Signal::SIGKILL, Duration::MAX)]
    {
        if inbox.status.is_none() {
            let _ = kill(keeper, signal);
            inbox.wait_while(patience, &mut on_message, |inbox| inbox.status.is_none());
        }
    }
    drop(lifeline);
    inbox.wait_while(DRAIN, &mut on_message, |inbox| inbox.messages_open);
    inbox.wait_while(LINGER, &mut on_message, |inbox| inbox.open_streams > 0);

    let status = inbox.status.expect("the wait above ends with a status")?;
    let [stdout, stderr] = tails.map(|tail| {
        std::mem::take(&mut *tail.lock().unwrap_or_else(PoisonError::into_inner)).into_text()
    });
    Ok(Ended { status, stopped, stdout, stderr })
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

/// Where the runner passes on what a worker prints.
enum Echo {
    Nowhere,
    Terminal,
    /// Anything else may be kept, as the log of a Slurm task or of a CI job is.
    Log(Secrets),
}

impl Echo {
    fn of(options: &Options, root: &Path) -> Self {
        match options.no_capture {
            false => Self::Nowhere,
            true if io::stderr().is_terminal() => Self::Terminal,
            true => Self::Log(Secrets::of(root)),
        }
    }
}

/// A stream whose end is kept as it is read.
struct Tailed<'a>(io::PipeReader, &'a Mutex<Tail>);

impl Read for Tailed<'_> {
    fn read(&mut self, chunk: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(chunk)?;
        self.1.lock().unwrap_or_else(PoisonError::into_inner).push(&chunk[..length]);
        Ok(length)
    }
}

fn capture(stream: io::PipeReader, tail: &Mutex<Tail>, echo: Echo) -> Notice {
    let mut stream = BufReader::with_capacity(1 << 16, Tailed(stream, tail));
    let _ = match echo {
        Echo::Nowhere => Ok(()),
        Echo::Terminal => io::copy(&mut stream, &mut io::stderr()).map(drop),
        Echo::Log(secrets) => secrets.copy(&mut stream, io::stderr()),
    };
    // Also after an echo that failed, or the worker would wait for ever on a full pipe.
    let _ = io::copy(&mut stream, &mut io::sink());
    Notice::StreamEnded
}

struct Inbox {
    inbox: Receiver<Notice>,
    status: Option<io::Result<ExitStatus>>,
    messages_open: bool,
    open_streams: usize,
}

impl Inbox {
    fn take(&mut self, patience: Duration, on_message: &mut impl FnMut(Message)) {
        match self.inbox.recv_timeout(patience) {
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
