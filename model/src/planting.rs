//! How a [`Fault`] is planted, and the places where a model asks whether it has one.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    Branch, DatePart, Design, Fault, Model, Row, encode::Codec, engine::Update, error::Result,
};

impl Model {
    /// Gives it a fault in place of any other, drawing from `rng` the weights that the fault needs.
    /// The fault lasts through edits and snapshots, and is never written to a file.
    ///
    /// # Errors
    /// If the device fails.
    pub fn plant(&mut self, fault: Fault, rng: &mut dyn Rng) -> Result<()> {
        use DatePart::{DayOfWeek, DayOfYear, HourOfDay, WeekOfMonth};

        let mut snapshot = self.snapshot()?;
        snapshot.design.fault = Some(fault);
        for codec in snapshot.learned.codecs.values_mut() {
            match (fault, codec) {
                (Fault::WholeDates, Codec::Date(parts)) => {
                    *parts = vec![DayOfYear, WeekOfMonth, DayOfWeek, HourOfDay];
                }
                (Fault::ShortVocabulary, Codec::Labels(known)) => known.truncate(2),
                (Fault::NoLogScale, Codec::Number(codec)) => codec.forget_logs(),
                _ => {}
            }
        }
        (*self, _) = Self::assemble(snapshot, &[], &self.device, rng)?;
        Ok(())
    }

    /// Does nothing, except under [`Fault::StatefulEvaluation`].
    pub(crate) fn before_evaluation(&mut self, rows: &[Row]) -> Result<()> {
        if self.encoder.design.has(Fault::StatefulEvaluation) && !rows.is_empty() {
            self.admit(rows)?;
            self.encoder.count(rows, &vec![1; rows.len()])?;
            self.encoder.rescale(rows)?;
        }
        Ok(())
    }

    /// Does nothing, except under [`Fault::ForgetfulEdits`].
    pub(crate) fn after_edit(&mut self) -> Result<()> {
        if self.encoder.design.has(Fault::ForgetfulEdits) {
            let (mut snapshot, rng) = (self.snapshot()?, &mut ChaCha8Rng::seed_from_u64(0));
            snapshot.learned.retain(|owner| !owner.is_empty());
            (*self, _) = Self::assemble(snapshot, &[], &self.device, rng)?;
        }
        Ok(())
    }
}

impl Design {
    pub(crate) fn has(self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    /// The part of a schema that the network is built from.
    pub(crate) fn active(self, declared: &Branch) -> Branch {
        if self.has(Fault::InactiveRead) { declared.clone() } else { declared.active() }
    }

    /// The update that is made when the optimiser asks for `update`.
    pub(crate) fn applied(self, update: Update) -> Update {
        match self.fault {
            Some(Fault::SkippedUpdates) => Update { rate: 0.0, kept: 1.0, ..update },
            Some(Fault::DecayOnly) => Update { rate: 0.0, ..update },
            _ => update,
        }
    }
}
