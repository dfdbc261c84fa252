//! Slurm's client commands. None of them needs the accounting database.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::project::shell;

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

/// A job that was submitted.
pub(crate) struct Job {
    pub id: u64,
    /// Named only if the job was sent to a cluster by name. Elsewhere its ID is another job's.
    cluster: Option<String>,
}

impl Job {
    /// `None` means that `sbatch` took the job and gave no ID.
    pub(super) fn submit(options: &[String], script: &Path) -> Result<Option<Self>> {
        // These would hide the ID, and do nothing else.
        let options = options.iter().filter(|option| !["--quiet", "-Q"].contains(&option.as_str()));
        let answer = call(Command::new("sbatch").arg("--parsable").args(options).arg(script))?;
        // A site's wrapper may print lines of its own.
        Ok(answer.lines().rev().find_map(|line| {
            let (id, cluster) = line.trim().split_once(';').unwrap_or((line.trim(), ""));
            let cluster = (!cluster.is_empty()).then(|| cluster.to_owned());
            Some(Self { id: id.parse().ok()?, cluster })
        }))
    }

    /// The state of each task that has not ended, such as `RUNNING` or `PENDING (Resources)`.
    pub(super) fn unfinished(&self) -> Result<Vec<String>> {
        let mut squeue = self.command("squeue");
        squeue.args(["--noheader", "--all", "--array", "--format=%T (%r)"]);
        match call(squeue.arg(format!("--jobs={}", self.id))) {
            Ok(states) => Ok(states
                .lines()
                .map(|state| state.trim().trim_end_matches(" (None)").to_owned())
                .filter(|state| !state.is_empty() && !state.starts_with("CLUSTER:"))
                .collect()),
            // The controller forgets a job some minutes after it ends.
            Err(error) if error.to_string().contains("Invalid job id") => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    pub(super) fn cancel(&self) -> Result<()> {
        call(self.command("scancel").arg(self.id.to_string())).map(drop)
    }

    /// A command for the user to give, such as `scancel 42`.
    pub(super) fn advice(&self, program: &str, verb: Option<&str>) -> String {
        let words = self.cluster_option().into_iter().chain(verb.map(str::to_owned));
        format!("{program}{} {}", shell::words(words), self.id)
    }

    fn cluster_option(&self) -> Option<String> {
        self.cluster.as_ref().map(|name| format!("--clusters={name}"))
    }

    /// Without the user's default filters, such as `SQUEUE_STATES`, which could leave tasks out.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let prefix = format!("{}_", program.to_uppercase());
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(prefix.as_bytes()) {
                command.env_remove(name);
            }
        }
        command.args(self.cluster_option());
        command
    }
}

/// Whether a task in this state waits for a person.
pub(super) fn is_held(state: &str) -> bool {
    let state = state.to_lowercase();
    ["held", "hold", "neversatisfied"].iter().any(|reason| state.contains(reason))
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
