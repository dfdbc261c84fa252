//! The flags that send a sweep to a Slurm cluster.

use std::num::NonZero;

use crate::execute::slurm::Request;

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm")]
pub(super) struct SlurmFlags {
    /// Run the cells as a Slurm job array, wait for it, and give the verdict
    #[arg(long, conflicts_with = "fail_fast")]
    pub slurm: bool,
    /// Print the job ID and return at once; get the verdict later with `gate`
    #[arg(long, requires = "slurm", conflicts_with_all = ["junit", "summary"])]
    pub detach: bool,
    /// The partition to submit to
    #[arg(long, value_name = "NAME", requires = "slurm")]
    partition: Option<String>,
    /// The time limit of each task, as sbatch reads it: 30 (minutes), 2:00:00 or 1-12
    #[arg(long, value_name = "LIMIT", requires = "slurm")]
    time: Option<String>,
    /// GPUs for each task, which also makes gpu the default accelerator
    #[arg(long, value_name = "N", requires = "slurm")]
    pub gpus: Option<NonZero<u16>>,
    /// Split the cells over at most N tasks [default: one each, within MaxArraySize]
    #[arg(long, value_name = "N", requires = "slurm")]
    tasks: Option<NonZero<usize>>,
    /// Run at most N tasks at once
    #[arg(long, value_name = "N", requires = "slurm")]
    throttle: Option<NonZero<usize>>,
    /// Another option for sbatch, such as --sbatch-arg=--mem=4G. May be repeated
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch_arg: Vec<String>,
}

impl SlurmFlags {
    pub(super) fn request(&self) -> Request {
        Request {
            partition: self.partition.clone(),
            time: self.time.clone(),
            gpus: self.gpus,
            max_tasks: self.tasks,
            throttle: self.throttle,
            sbatch_options: self.sbatch_arg.clone(),
        }
    }
}
