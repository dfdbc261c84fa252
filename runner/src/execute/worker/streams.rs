//! How what a worker prints reaches the runner.

use std::fs::File;
use std::io::{self, BufReader, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use nix::sys::stat::Mode;
use nix::unistd;

use super::Options;
use super::tail::Tail;
use crate::project::secrets::Secrets;

/// Where the runner passes on what a worker prints.
pub(super) enum Echo {
    Nowhere,
    Terminal,
    /// Anything else may be kept, as the log of a Slurm task or of a CI job is.
    Log(Secrets),
}

impl Echo {
    pub(super) fn of(options: &Options, root: &Path) -> Self {
        match options.no_capture {
            false => Self::Nowhere,
            true if io::stderr().is_terminal() => Self::Terminal,
            true => Self::Log(Secrets::of(root)),
        }
    }
}

/// A stream whose end is kept as it is read.
struct Tailed<'a>(File, &'a Mutex<Tail>);

impl Read for Tailed<'_> {
    fn read(&mut self, chunk: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(chunk)?;
        self.1.lock().unwrap_or_else(PoisonError::into_inner).push(&chunk[..length]);
        Ok(length)
    }
}

/// Reads a stream to its end.
pub(super) fn capture(stream: File, tail: &Mutex<Tail>, echo: Echo) {
    let mut stream = BufReader::with_capacity(1 << 16, Tailed(stream, tail));
    let _ = match echo {
        Echo::Nowhere => Ok(()),
        Echo::Terminal => io::copy(&mut stream, &mut io::stderr()).map(drop),
        Echo::Log(secrets) => secrets.copy(&mut stream, io::stderr()),
    };
    // Also after an echo that failed, or the worker would wait for ever on a full pipe.
    let _ = io::copy(&mut stream, &mut io::sink());
}

/// The standard output and error of a cell that is not its worker's first: named pipes in its
/// scratch folder. With pipes of its own, a cell cannot be given what another printed.
pub(super) struct Pipes([PathBuf; 2]);

impl Pipes {
    pub(super) fn in_folder(scratch: &Path) -> Self {
        Self(["stdout", "stderr"].map(|name| scratch.join(name)))
    }

    /// Gives the runner the ends to read, and ends to hold until the worker has opened its own.
    /// While they are held, no opening waits for the other side and no reading ends.
    pub(super) fn make(&self) -> io::Result<(Vec<File>, Vec<File>)> {
        let make = |path: &PathBuf| {
            unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
            let held = File::options().read(true).write(true).open(path)?;
            Ok((File::open(path)?, held))
        };
        self.0.iter().map(make).collect()
    }

    /// In a worker, sends all that is printed from now on into them.
    pub(super) fn attach(&self) -> io::Result<()> {
        print_to(&self.0[0], &self.0[1])
    }
}

/// In a worker, ends the output of its cell.
pub(super) fn detach() -> io::Result<()> {
    print_to("/dev/null".as_ref(), "/dev/null".as_ref())
}

fn print_to(stdout: &Path, stderr: &Path) -> io::Result<()> {
    let open = |path| File::options().write(true).open(path);
    io::stdout().flush()?;
    // The libraries behind a device print through C, which has buffers of its own.
    // SAFETY: a null pointer stands for every stream that is open.
    unsafe { nix::libc::fflush(std::ptr::null_mut()) };
    unistd::dup2_stdout(open(stdout)?)?;
    Ok(unistd::dup2_stderr(open(stderr)?)?)
}
