//! Everything that acts on the machine, and the [`events`] that it emits meanwhile.
//!
//! [`schedule`] runs the cells of a plan that lack evidence, each in a [`worker`], or [`slurm`] does
//! on a cluster. [`load`] then reads the records back.

pub(crate) mod balance;
pub(crate) mod baseline;
mod cores;
pub(crate) mod doctor;
pub(crate) mod events;
mod gpus;
pub(crate) mod interpreter;
pub(crate) mod jobs;
pub(crate) mod load;
pub(crate) mod programs;
pub(crate) mod prune;
pub(crate) mod pushing;
pub(crate) mod remote;
pub(crate) mod replay;
pub(crate) mod same_bits;
mod save;
pub(crate) mod schedule;
pub(crate) mod slurm;
pub(crate) mod worker;
