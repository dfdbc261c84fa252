//! The kernel's interface: a filter with user notification, as `seccomp_unotify(2)` describes it.

use std::mem::{self, offset_of};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use nix::errno::Errno;
use nix::libc::{self, c_long, seccomp_data, seccomp_notif, seccomp_notif_resp, sock_filter};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;
/// The calls of x86's 32-bit-pointer interface are numbered from here.
const FIRST_X32_CALL: u32 = 0x4000_0000;

const RECEIVE: u32 = 0xC050_2100;
const SEND: u32 = 0xC018_2101;
const ID_VALID: u32 = 0x4008_2102;
const SET_FLAGS: u32 = 0x4008_2104;
/// Runs the listener on the caller's processor, which makes an answer several times as quick.
const SYNC_WAKE_UP: u64 = 1;

pub(in crate::inputs::watch) struct Listener(OwnedFd);

pub(super) fn is_native(call: &seccomp_data) -> bool {
    call.arch == ARCHITECTURE && (call.nr as u32) < FIRST_X32_CALL
}

impl Listener {
    /// Puts this thread, and all that it starts from now on, under a filter that holds up `heard`.
    pub(super) fn install(heard: &[c_long]) -> Result<Self, Errno> {
        let mut filter = filter(heard);
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        nix::sys::prctl::set_no_new_privs()?;
        let install = |flag: libc::c_ulong| {
            // Without SPEC_ALLOW, older kernels would slow the command down with mitigations.
            let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
                | flag;
            // SAFETY: `program` and the instructions that it points to outlive the call.
            Errno::result(unsafe {
                libc::syscall(
                    libc::SYS_seccomp,
                    libc::SECCOMP_SET_MODE_FILTER,
                    flags,
                    &raw const program,
                )
            })
        };
        // The first flag keeps a signal from failing a call that is being heard. The second does
        // nothing here, but is refused before Linux 5.7, which might not let a call go on.
        let descriptor = install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| install(libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH))?;
        // SAFETY: the call has just returned this descriptor, and nothing else has it.
        let listener = Self(unsafe { OwnedFd::from_raw_fd(descriptor as i32) });
        // SAFETY: this request takes a number and no pointer. An older kernel refuses it harmlessly.
        unsafe { libc::ioctl(listener.0.as_raw_fd(), SET_FLAGS as _, SYNC_WAKE_UP) };
        Ok(listener)
    }

    /// Waits for the next call. `None` means that no process is left under the filter.
    pub(super) fn receive(&self) -> Option<seccomp_notif> {
        loop {
            // SAFETY: it holds only integers, and the kernel wants it zeroed.
            let mut notice: seccomp_notif = unsafe { mem::zeroed() };
            match self.request(RECEIVE, &mut notice) {
                Ok(()) => return Some(notice),
                Err(Errno::EINTR) => {}
                // Its caller was killed before the call could be taken.
                Err(Errno::ENOENT) if !self.is_deserted() => {}
                Err(_) => return None,
            }
        }
    }

    pub(super) fn is_waiting(&self, notice: &seccomp_notif) -> bool {
        self.request(ID_VALID, &mut { notice.id }).is_ok()
    }

    /// Lets the call go on, or fails it with an error.
    pub(super) fn answer(&self, notice: &seccomp_notif, error: Option<Errno>) {
        let (error, flags) = match error {
            Some(error) => (-(error as i32), 0),
            None => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        };
        // It fails only if the caller is gone.
        let _ = self.request(SEND, &mut seccomp_notif_resp { id: notice.id, val: 0, error, flags });
    }

    fn is_deserted(&self) -> bool {
        let mut poll = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: it is given one entry, which outlives the call.
        unsafe { libc::poll(&raw mut poll, 1, 0) };
        poll.revents & libc::POLLHUP != 0
    }

    fn request<T>(&self, request: u32, argument: &mut T) -> Result<(), Errno> {
        debug_assert_eq!((request as usize >> 16) & 0x3FFF, size_of::<T>());
        // SAFETY: a request's number holds the size of its argument, and each caller passes that type.
        Errno::result(unsafe { libc::ioctl(self.0.as_raw_fd(), request as _, &raw mut *argument) })
            .map(drop)
    }
}

fn filter(heard: &[c_long]) -> Vec<sock_filter> {
    let plain = |code: u32, k| sock_filter { code: code as u16, jt: 0, jf: 0, k };
    let load = |offset: usize| plain(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32);
    let [hear, allow] =
        [libc::SECCOMP_RET_USER_NOTIF, libc::SECCOMP_RET_ALLOW].map(|it| plain(libc::BPF_RET, it));
    // Skips `jt` instructions if the test holds, and otherwise `jf`.
    let test = |test: u32, k, jt, jf| sock_filter { jt, jf, ..plain(libc::BPF_JMP | test, k) };

    let mut filter =
        vec![load(offset_of!(seccomp_data, arch)), test(libc::BPF_JEQ, ARCHITECTURE, 1, 0), hear];
    filter.extend([
        load(offset_of!(seccomp_data, nr)),
        test(libc::BPF_JGE, FIRST_X32_CALL, 0, 1),
        hear,
    ]);
    // The C library's `fstat` is one of these with an empty path, on a file that is open already.
    for (call, flags) in [(libc::SYS_newfstatat, 3), (libc::SYS_statx, 2)] {
        filter.extend([
            test(libc::BPF_JEQ, call as u32, 0, 4),
            load(offset_of!(seccomp_data, args) + flags * size_of::<u64>()),
            test(libc::BPF_JSET, libc::AT_EMPTY_PATH as u32, 0, 1),
            allow,
            hear,
        ]);
    }
    filter.extend(heard.iter().flat_map(|&call| [test(libc::BPF_JEQ, call as u32, 0, 1), hear]));
    filter.push(allow);
    filter
}
