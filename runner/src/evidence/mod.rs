//! Verdicts, counting and standings. Nothing here reads a file or a clock.

mod attempt;
mod counting;
mod judgement;
mod promotion;
mod tally;

pub(crate) use self::attempt::{Attempts, Ending};
pub(crate) use self::counting::{
    CellStanding, Evidence, EvidenceByProof, JudgedRecord, Retracted, State, is_emulated,
};
pub(crate) use self::judgement::{DIVERGED_LOSS, Judgement};
pub(crate) use self::tally::{Tally, Verdict};
