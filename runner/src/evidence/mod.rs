//! Verdicts, counting and standings. Nothing here reads a file or a clock.
//!
//! A [`RunJudgement`] is of one record, a [`CellStatus`] of one cell, and a [`ProofStatus`] of all
//! the cells of a proof. A [`Gate`] gives the verdict on the cells that a plan selects, from
//! the [`CellGrade`] of each and the [`Mean`]s of their groups.

mod ablation;
mod attempt;
mod breakage;
mod counting;
mod failing;
mod freshness;
mod gate;
mod grade;
mod group;
mod judgement;
mod matrix;
mod mean;
mod measured;
mod misses;
mod overlooked;
mod repeats;
mod sensitivity;
mod standing;
mod tally;
mod variants;
mod versions;

pub(crate) use self::ablation::{Ablation, must_miss};
pub(crate) use self::attempt::{Attempts, Ending};
pub(crate) use self::counting::{
    CellStatus, Evidence, EvidenceByProof, InputsToday, JudgedRecord, Retracted, SeedState, State,
    is_emulated,
};
pub(crate) use self::failing::{Flips, checks_to_look_at, failing, missed_slices};
pub(crate) use self::freshness::{Unchecked, changes_unseen_by, counts_against};
pub(crate) use self::gate::{Gate, GatedGroup};
pub(crate) use self::grade::CellGrade;
pub(crate) use self::group::GroupStatus;
pub(crate) use self::judgement::{DIVERGED_LOSS, RunJudgement};
pub(crate) use self::matrix::MatrixStatus;
pub(crate) use self::mean::{Mean, mean, worst_value, worst_value_by};
pub(crate) use self::measured::{Measured, of_newest_fingerprint};
pub(crate) use self::misses::Misses;
pub(crate) use self::overlooked::Overlooked;
pub(crate) use self::sensitivity::Sensitivity;
pub(crate) use self::standing::{ProofStanding, ProofStatus};
pub(crate) use self::tally::{GateVerdict, Tally};
pub(crate) use self::versions::MixedVersions;
