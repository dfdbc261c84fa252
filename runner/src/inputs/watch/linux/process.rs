//! Looks into a process that is waiting for its call to be answered.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, IoSliceMut, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc::{AT_FDCWD, PATH_MAX};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

/// A string is read in pieces that end on a multiple of this, so that none crosses into a page that
/// is not mapped.
const PIECE: u64 = 512;
/// The commands of git with which trackers note the revision and the uncommitted changes.
const GIT_LABELS: &str = "--version branch cat-file config describe diff diff-files diff-index log \
    ls-files merge-base remote rev-list rev-parse show status symbolic-ref update-index version";

/// By the ID of the calling thread. An error of the kind `NotFound` means that the call names
/// nothing, so that the kernel will refuse it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Process(pub u32);

impl Process {
    pub(super) fn bytes(self, address: u64, len: usize) -> io::Result<Vec<u8>> {
        let (mut bytes, remote) = (vec![0; len], RemoteIoVec { base: address as usize, len });
        let local = &mut [IoSliceMut::new(&mut bytes)];
        match process_vm_readv(Pid::from_raw(self.0 as i32), local, &[remote]) {
            Ok(read) if read == len => Ok(bytes),
            Ok(_) | Err(Errno::EFAULT) => Err(ErrorKind::NotFound.into()),
            Err(error) => Err(error.into()),
        }
    }

    pub(super) fn word(self, address: u64) -> io::Result<u64> {
        Ok(u64::from_ne_bytes(self.bytes(address, 8)?.try_into().unwrap_or_default()))
    }

    pub(super) fn path(self, mut address: u64) -> io::Result<PathBuf> {
        let mut bytes = Vec::new();
        while bytes.len() < PATH_MAX as usize {
            let piece = self.bytes(address, (PIECE - address % PIECE) as usize)?;
            let end = piece.iter().position(|byte| *byte == 0);
            bytes.extend(&piece[..end.unwrap_or(piece.len())]);
            match end {
                Some(_) if bytes.is_empty() => break,
                Some(_) => return Ok(OsStr::from_bytes(&bytes).into()),
                None => address += piece.len() as u64,
            }
        }
        Err(ErrorKind::NotFound.into())
    }

    /// What a descriptor, or the working folder, is the name of.
    pub(super) fn descriptor(self, descriptor: i32) -> io::Result<PathBuf> {
        let path = match descriptor {
            AT_FDCWD => fs::read_link(format!("/proc/{}/cwd", self.0))?,
            _ => fs::read_link(format!("/proc/{}/fd/{descriptor}", self.0))?,
        };
        // A pipe or a socket has a name such as `pipe:[7]`.
        path.is_absolute().then_some(path).ok_or(ErrorKind::NotFound.into())
    }

    /// A path that starts at a descriptor, as this process can follow it.
    pub(super) fn absolute(self, folder: i32, path: PathBuf) -> io::Result<PathBuf> {
        let own = |alias: &str, meaning: &str| {
            let rest = path.strip_prefix(alias).ok()?;
            Some(PathBuf::from(format!("/proc/{}{meaning}", self.0)).join(rest))
        };
        if path.is_relative() {
            return Ok(self.descriptor(folder)?.join(path));
        }
        let meant =
            own("/proc/self", "").or(own("/proc/thread-self", "")).or(own("/dev/fd", "/fd"));
        match meant {
            Some(meant) => Ok(meant),
            // These were heard of when they were first opened.
            None if path.as_os_str().as_bytes().starts_with(b"/dev/std") => {
                Err(ErrorKind::NotFound.into())
            }
            None => Ok(path),
        }
    }

    pub(super) fn at(self, path: &Path) -> PathBuf {
        self.descriptor(AT_FDCWD).unwrap_or("/".into()).join(path)
    }

    pub(super) fn is_python(self) -> bool {
        self.program().starts_with("python") || self.program().starts_with("pypy")
    }

    fn program(self) -> String {
        let path = fs::read_link(format!("/proc/{}/exe", self.0)).unwrap_or_default();
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// The processes that are known not to be git. One that is git is looked at anew for each call,
/// since its ID may have passed to another.
#[derive(Default)]
pub(super) struct Programs(HashSet<Process>);

impl Programs {
    /// `git status` examines every file of the project, and a run depends on none of them for that.
    pub(super) fn only_labels_the_run(&mut self, process: Process) -> bool {
        if self.0.contains(&process) {
            return false;
        }
        let labels = process.program() == "git" && {
            let line = fs::read(format!("/proc/{}/cmdline", process.0)).unwrap_or_default();
            let has = |word: &str| line.split(|byte| *byte == 0).any(|it| it == word.as_bytes());
            GIT_LABELS.split(' ').any(has) && !has("--no-index")
        };
        if !labels {
            self.0.insert(process);
        }
        labels
    }

    /// For a process that is about to become another program.
    pub(super) fn forget(&mut self, process: Process) {
        self.0.remove(&process);
    }
}

/// The program that a script's first line names.
pub(super) fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut head = Vec::new();
    File::open(Some(script).filter(|it| it.is_file())?)
        .ok()?
        .take(256)
        .read_to_end(&mut head)
        .ok()?;
    let mut words = head.strip_prefix(b"#!")?.split(u8::is_ascii_whitespace);
    words.find(|word| !word.is_empty()).map(|word| OsStr::from_bytes(word).into())
}
