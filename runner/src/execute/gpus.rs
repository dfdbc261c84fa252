//! The NVIDIA GPUs that a sweep may share out.

use std::process::Command;

pub(super) const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";

/// A value of [`VARIABLE`] for each. Empty when it is unknown which there are.
pub(super) fn visible() -> Vec<String> {
    let list = std::env::var(VARIABLE).unwrap_or_else(|_| installed());
    let entries = list.split([',', '\n']).map(str::trim);
    // CUDA ignores everything from the first invalid entry on, which is how `-1` hides them all.
    let valid = entries.take_while(|entry| entry.starts_with(char::is_alphanumeric));
    valid.map(String::from).collect()
}

/// By UUID, because `nvidia-smi` and CUDA may number the same GPUs differently.
fn installed() -> String {
    let query =
        Command::new("nvidia-smi").args(["--query-gpu=uuid", "--format=csv,noheader"]).output();
    let answer = query.ok().filter(|answer| answer.status.success());
    answer.map(|answer| String::from_utf8_lossy(&answer.stdout).into_owned()).unwrap_or_default()
}
