//! How much memory a run took.

use std::fs;

use nix::sys::resource::{UsageWho, getrusage};

/// The peak resident memory of this process, or of its largest child, in bytes.
pub(super) fn peak_memory(who: UsageWho) -> Option<u64> {
    // Linux carries the runner's own peak over into a worker's `getrusage`.
    if cfg!(target_os = "linux") && who == UsageWho::RUSAGE_SELF {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
        return Some(peak.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024);
    }
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    Some(u64::try_from(getrusage(who).ok()?.max_rss()).ok()? * unit)
}

/// Starts this process's peak anew from what it holds now, and says whether the system could.
pub(super) fn reset_peak() -> bool {
    // Memory that was freed stays resident until the allocator is told to hand it back.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only the allocator's own free memory.
    unsafe {
        nix::libc::malloc_trim(0);
    }
    fs::write("/proc/self/clear_refs", "5").is_ok()
}
