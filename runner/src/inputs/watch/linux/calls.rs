//! The system calls that are heard, and what each is about to do.

#![allow(non_upper_case_globals, reason = "the calls have the C library's names")]

use std::io;
use std::path::PathBuf;

use nix::libc::*;

use super::process::Process;
use super::seccomp;
use crate::inputs::trace::Access;

/// Paths are absolute.
pub(super) enum Call {
    Path(Access, PathBuf),
    List(PathBuf),
    Execute(PathBuf),
    Move(PathBuf, PathBuf),
    HardLink(PathBuf, PathBuf),
    /// The bytes of a socket address.
    Connect(Vec<u8>),
    /// From now on, files can be read without being heard of.
    Unseen(&'static str),
}

/// Defines [`HEARD`] and [`decode`] from one table, so that neither can lack a call.
macro_rules! calls {
    ($arguments:ident; $($(#[$only:meta])? $name:ident => $call:expr,)*) => {
        pub(super) const HEARD: &[c_long] = &[$($(#[$only])? $name),*];

        /// `None` for a call that names nothing, or that the kernel is about to refuse.
        pub(super) fn decode(process: Process, data: &seccomp_data) -> io::Result<Option<Call>> {
            let $arguments = Arguments { process, values: data.args };
            let call = || match c_long::from(data.nr) {
                _ if !seccomp::is_native(data) => Ok(Some(Call::Unseen("it ran a 32-bit program"))),
                $($(#[$only])? $name => $call,)*
                _ => Ok(None),
            };
            match call() {
                Err::<_, io::Error>(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
                call => call,
            }
        }
    };
}

/// The `libc` crate lacks it there.
#[cfg(target_arch = "aarch64")]
const SYS_renameat: c_long = 38;

const OWN_MOUNTS: Call = Call::Unseen("it ran in a container with mounts of its own");

calls! { it;
    SYS_openat => it.open(Some(0), it.values[2]),
    SYS_openat2 => it.open(Some(0), it.process.word(it.values[2])?),
    SYS_newfstatat => it.examine(Some(0), it.values[3]),
    SYS_statx => it.examine(Some(0), it.values[2]),
    SYS_faccessat => it.examine(Some(0), 0),
    SYS_faccessat2 => it.examine(Some(0), it.values[3]),
    SYS_readlinkat => it.access(Access::ReadLink, Some(0)),
    SYS_chdir => it.examine(None, 0),
    SYS_getdents64 => Ok(Some(Call::List(it.process.descriptor(it.values[0] as i32)?))),
    SYS_execve => Ok(Some(Call::Execute(it.path(None, 0)?))),
    SYS_execveat => Ok(Some(Call::Execute(it.path(Some(0), 1)?))),
    SYS_mkdirat => it.access(Access::Create, Some(0)),
    SYS_unlinkat => it.access(Access::Remove, Some(0)),
    SYS_truncate => it.access(Access::Write { truncates: false, reads: false }, None),
    SYS_symlinkat => it.access(Access::Create, Some(1)),
    SYS_linkat => Ok(Some(Call::HardLink(it.path(Some(0), 1)?, it.path(Some(2), 3)?))),
    SYS_renameat2 => Ok(Some(Call::Move(it.path(Some(0), 1)?, it.path(Some(2), 3)?))),
    SYS_renameat => Ok(Some(Call::Move(it.path(Some(0), 1)?, it.path(Some(2), 3)?))),
    SYS_connect => Ok(Some(Call::Connect(it.process.bytes(it.values[1], it.values[2].min(128) as usize)?))),
    SYS_io_uring_setup => Ok(Some(Call::Unseen("it used io_uring"))),
    SYS_chroot => Ok(Some(OWN_MOUNTS)),
    SYS_pivot_root => Ok(Some(OWN_MOUNTS)),
    SYS_mount => Ok(Some(OWN_MOUNTS)),
    SYS_setns => Ok(Some(OWN_MOUNTS)),
    #[cfg(target_arch = "x86_64")] SYS_open => it.open(None, it.values[1]),
    #[cfg(target_arch = "x86_64")] SYS_creat => it.open(None, (O_WRONLY | O_CREAT | O_TRUNC) as u64),
    #[cfg(target_arch = "x86_64")] SYS_stat => it.examine(None, 0),
    #[cfg(target_arch = "x86_64")] SYS_lstat => it.access(Access::ExamineName, None),
    #[cfg(target_arch = "x86_64")] SYS_access => it.examine(None, 0),
    #[cfg(target_arch = "x86_64")] SYS_readlink => it.access(Access::ReadLink, None),
    #[cfg(target_arch = "x86_64")] SYS_getdents => Ok(Some(Call::List(it.process.descriptor(it.values[0] as i32)?))),
    #[cfg(target_arch = "x86_64")] SYS_mkdir => it.access(Access::Create, None),
    #[cfg(target_arch = "x86_64")] SYS_unlink => it.access(Access::Remove, None),
    #[cfg(target_arch = "x86_64")] SYS_rmdir => it.access(Access::Remove, None),
    #[cfg(target_arch = "x86_64")] SYS_symlink => Ok(Some(Call::Path(Access::Create, it.path(None, 1)?))),
    #[cfg(target_arch = "x86_64")] SYS_link => Ok(Some(Call::HardLink(it.path(None, 0)?, it.path(None, 1)?))),
    #[cfg(target_arch = "x86_64")] SYS_rename => Ok(Some(Call::Move(it.path(None, 0)?, it.path(None, 1)?))),
}

struct Arguments {
    process: Process,
    values: [u64; 6],
}

impl Arguments {
    /// The path in the argument `path`, which starts at the descriptor in the argument `folder`.
    fn path(&self, folder: Option<usize>, path: usize) -> io::Result<PathBuf> {
        let folder = folder.map_or(AT_FDCWD, |index| self.values[index] as i32);
        self.process.absolute(folder, self.process.path(self.values[path])?)
    }

    /// For a call whose path follows its descriptor, or comes first.
    fn access(&self, access: Access, folder: Option<usize>) -> io::Result<Option<Call>> {
        Ok(Some(Call::Path(access, self.path(folder, folder.map_or(0, |index| index + 1))?)))
    }

    fn examine(&self, folder: Option<usize>, flags: u64) -> io::Result<Option<Call>> {
        let follows = flags as i32 & AT_SYMLINK_NOFOLLOW == 0;
        self.access(if follows { Access::Examine } else { Access::ExamineName }, folder)
    }

    fn open(&self, folder: Option<usize>, flags: u64) -> io::Result<Option<Call>> {
        let has = |flag| flags as i32 & flag == flag;
        let mode = flags as i32 & O_ACCMODE;
        let access = if has(O_DIRECTORY) || has(O_PATH) {
            Access::Examine
        } else if has(O_CREAT | O_EXCL) {
            Access::Create
        } else if mode != O_RDONLY || has(O_CREAT) || has(O_TRUNC) {
            Access::Write { truncates: has(O_TRUNC), reads: mode != O_WRONLY }
        } else {
            Access::Read
        };
        self.access(access, folder)
    }
}
