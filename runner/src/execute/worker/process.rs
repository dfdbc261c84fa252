//! The runner's hold on one worker: its own process group, a deadline, and bounded capture.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::Options;
use super::protocol::{self, Message, Request};
use crate::project::{limits, text};

/// From SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long a process that left the group may keep standard error open.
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
    /// The end of standard error.
    pub stderr: String,
}

enum Notice {
    Message(Message),
    MessagesEnded,
    StderrEnded,
    Exited(io::Result<ExitStatus>),
}

/// Kills whatever is left of a process group, however its owner returns.
struct Group(Pid);

impl Group {
    /// Whether anything was there to get the signal.
    fn signal(&self, signal: Option<Signal>) -> bool {
        killpg(self.0, signal).is_ok()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Some(Signal::SIGKILL));
    }
}

/// Starts a worker in `folder`, and returns when nothing of its process group is left running.
pub(super) fn supervise(
    request: &Request,
    folder: &Path,
    options: &Options,
    timeout: Option<Duration>,
    cancel: &AtomicBool,
    mut on_message: impl FnMut(Message),
) -> io::Result<Ended> {
    let (socket, mut child) = start(folder, options)?;
    let group = Group(Pid::from_raw(child.id() as i32));
    let started = Instant::now();

    let (notices, inbox) = mpsc::channel();
    let tail = Arc::new(Mutex::new(VecDeque::new()));
    let stderr = child.stderr.take().expect("standard error is piped");
    let (captured, echo, reader) = (Arc::clone(&tail), options.no_capture, socket.try_clone()?);
    watch(&notices, move |_| capture(stderr, &captured, echo))?;
    watch(&notices, move |notices| relay(reader, notices))?;
    watch(&notices, move |_| Notice::Exited(child.wait()))?;
    // A worker that is left without its request exits, and is reported by its status.
    if protocol::send(&socket, request).is_err() {
        let _ = socket.shutdown(Shutdown::Write);
    }

    let mut inbox = Inbox { inbox, status: None, messages_open: true, stderr_open: true };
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
    if stopped.is_some() {
        group.signal(Some(Signal::SIGTERM));
        inbox.wait_while(GRACE, &mut on_message, |_| group.signal(None));
    }
    drop(group);
    inbox.wait_while(Duration::MAX, &mut on_message, |inbox| inbox.status.is_none());
    inbox.wait_while(DRAIN, &mut on_message, |inbox| inbox.messages_open);
    inbox.wait_while(LINGER, &mut on_message, |inbox| inbox.stderr_open);

    let status = inbox.status.expect("the wait above ends with a status")?;
    let stderr = text(tail.lock().unwrap_or_else(PoisonError::into_inner).make_contiguous());
    Ok(Ended { status, stopped, stderr })
}

/// On Linux this names the running binary even after a rebuild has replaced its file.
pub(crate) fn own_binary() -> io::Result<PathBuf> {
    let running = PathBuf::from("/proc/self/exe");
    if running.exists() { Ok(running) } else { std::env::current_exe() }
}

/// Starts a worker, and gives the runner's end of its socket.
fn start(folder: &Path, options: &Options) -> io::Result<(UnixStream, Child)> {
    // macOS marks a new socket or pipe close-on-exec in a second step. A worker that another thread
    // started between the two would hold it open.
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    let (socket, workers_end) = UnixStream::pair()?;
    let child = command(folder, options)?.stdin(OwnedFd::from(workers_end)).spawn()?;
    Ok((socket, child))
}

fn command(folder: &Path, options: &Options) -> io::Result<Command> {
    let mut command = Command::new(own_binary()?);
    command.arg0(text::program()).arg(protocol::ARGUMENT).current_dir(folder).process_group(0);
    for pool in ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"]
    {
        command.env(pool, options.threads.to_string());
    }
    command.envs(options.env.iter().map(|(name, value)| (name, value)));
    command
        .stdout(if options.no_capture { io::stderr().into() } else { Stdio::null() })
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

fn capture(mut stderr: ChildStderr, tail: &Mutex<VecDeque<u8>>, echo: bool) -> Notice {
    let mut chunk = vec![0; 1 << 16];
    while let Ok(length @ 1..) = stderr.read(&mut chunk) {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(&chunk[..length]);
        let excess = tail.len().saturating_sub(limits::STDERR_BYTES);
        tail.drain(..excess);
        drop(tail);
        if echo {
            let _ = io::stderr().write_all(&chunk[..length]);
        }
    }
    Notice::StderrEnded
}

/// A full tail begins in the middle of a word. That may be half a path, so it is dropped.
fn text(tail: &[u8]) -> String {
    let text = String::from_utf8_lossy(tail);
    match text.split_once(char::is_whitespace) {
        Some((_, rest)) if tail.len() == limits::STDERR_BYTES && !rest.trim().is_empty() => {
            format!("…{rest}")
        }
        _ => text.into_owned(),
    }
}

struct Inbox {
    inbox: Receiver<Notice>,
    status: Option<io::Result<ExitStatus>>,
    messages_open: bool,
    stderr_open: bool,
}

impl Inbox {
    fn take(&mut self, patience: Duration, on_message: &mut impl FnMut(Message)) {
        match self.inbox.recv_timeout(patience) {
            Ok(Notice::Message(message)) => on_message(message),
            Ok(Notice::MessagesEnded) => self.messages_open = false,
            Ok(Notice::StderrEnded) => self.stderr_open = false,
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
