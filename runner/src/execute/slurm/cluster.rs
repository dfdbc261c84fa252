//! Slurm's client commands. None of them needs the accounting database.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The most tasks that one array may have.
pub(super) fn largest_array() -> Result<usize> {
    let size = largest_array_in(&call(Command::new("scontrol").args(["show", "config"]))?);
    size.filter(|size| *size > 0).context(
        "this cluster does not allow job arrays: see MaxArraySize in `scontrol show config`",
    )
}

fn largest_array_in(config: &str) -> Option<usize> {
    // `max_array_tasks` is one of the comma-separated `SchedulerParameters`.
    let limit = |setting: &str| match setting.rsplit('=').map(str::trim).collect::<Vec<_>>()[..] {
        [value, "MaxArraySize" | "max_array_tasks", ..] => value.parse().ok(),
        _ => None,
    };
    config.split(['\n', ',']).filter_map(limit).min()
}

/// Returns the ID of the job.
pub(super) fn submit(options: &[String], script: &Path) -> Result<u64> {
    let answer = call(Command::new("sbatch").arg("--parsable").args(options).arg(script))?;
    // A site's wrapper may print lines of its own, and a federation adds `;cluster`.
    let job = answer.lines().rev().find_map(|line| line.split(';').next()?.trim().parse().ok());
    job.with_context(|| format!("sbatch gave no job ID: {}", answer.trim()))
}

/// The state of each task that has not ended, such as `RUNNING` or `PENDING (Resources)`.
pub(super) fn unfinished(job: u64) -> Result<Vec<String>> {
    let mut squeue = Command::new("squeue");
    // A user's default filters could hide tasks that are still running.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_"))
    {
        squeue.env_remove(name);
    }
    match call(squeue.args([
        "--noheader",
        "--all",
        "--array",
        "--format=%T (%r)",
        &format!("--jobs={job}"),
    ])) {
        Ok(states) => Ok(states
            .lines()
            .map(|state| state.trim().trim_end_matches(" (None)").to_owned())
            .collect()),
        // The controller forgets a job some minutes after it ends.
        Err(error) if error.to_string().contains("Invalid job id") => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

pub(super) fn cancel(job: u64) -> Result<()> {
    call(Command::new("scancel").arg(job.to_string())).map(drop)
}

fn call(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    // Out of reach of Ctrl-C, which could otherwise end `sbatch` between a submission and its ID.
    let output = command.process_group(0).output();
    let output = output.with_context(|| {
        format!("cannot start `{program}`; --slurm needs Slurm's commands on the PATH")
    })?;
    ensure!(
        output.status.success(),
        "{program} failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tighter_of_the_two_limits_holds() {
        let size = "MaxArraySize            = 1001\nMaxJobCount = 10\n";
        assert_eq!(largest_array_in(size), Some(1001));
        for parameters in ["max_array_tasks=50,defer", "bf_window=5,max_array_tasks=50"] {
            assert_eq!(
                largest_array_in(&format!("{size}SchedulerParameters = {parameters}\n")),
                Some(50)
            );
        }
    }
}
