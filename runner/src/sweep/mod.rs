//! Many cells and one verdict, by the same steps at every scale.
//!
//! A [`plan`] lists the cells, the same on every machine. [`schedule`] runs those that lack
//! evidence here, or [`slurm`] does on a cluster. A [`summary`] then reads the records back and
//! sets them against the plan, and [`output`] writes it. `gate` is the first and last steps alone.

mod gpus;
pub(crate) mod jobs;
pub(crate) mod output;
pub(crate) mod plan;
pub(crate) mod schedule;
pub(crate) mod seeds;
pub(crate) mod slurm;
pub(crate) mod spread;
pub(crate) mod summary;
