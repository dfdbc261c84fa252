//! The training loop: a fixed number of steps over reshuffled epochs, keeping the last weights.

use rand::{Rng, seq::SliceRandom};

use crate::{
    Model, Row,
    encode::{Answers, Column},
    engine::{Log, Update},
    error::{Error, Result},
    model::{EVALUATION_ROWS, EVALUATION_SALT, score},
    network::Batch,
};

/// Losses are fetched after this many steps, so that a GPU is not made to wait at each one.
const STEPS_PER_REPORT: usize = 25;

/// An optimiser and a budget. It starts at 100 steps of 128 rows, validating every 5 epochs.
#[derive(Clone, Copy, Debug)]
pub struct Training {
    learning_rate: f64,
    weight_decay: f64,
    steps: usize,
    batch: usize,
    epochs_per_validation: usize,
}

/// What training has to report. Steps count from 1.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// A step was taken.
    Step(usize),
    /// The loss of a step, which may be several steps back.
    Loss(usize, f64),
    /// The loss on the validation rows after a step. It selects nothing.
    ValidationLoss(usize, f64),
}

impl Training {
    /// Adam at a constant rate.
    pub fn adam(learning_rate: f64) -> Self {
        Self { learning_rate, weight_decay: 0.0, steps: 100, batch: 128, epochs_per_validation: 5 }
    }

    /// Adam at a constant rate, with a decoupled decay of 0.01 on every weight.
    pub fn adamw(learning_rate: f64) -> Self {
        Self { weight_decay: 0.01, ..Self::adam(learning_rate) }
    }

    /// Sets the number of updates.
    #[must_use]
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Sets the rows in a batch. An epoch's last batch may be shorter.
    #[must_use]
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// Sets how many epochs pass between validation losses.
    #[must_use]
    pub fn validate_every(self, epochs_per_validation: usize) -> Self {
        Self { epochs_per_validation, ..self }
    }

    /// The number of updates.
    pub fn budget(self) -> usize {
        self.steps
    }
}

impl Model {
    /// Trains on `rows`. `rng` orders them and salts the Hash fields.
    ///
    /// # Errors
    /// If a row does not fit the schema, there are no rows to make a batch of, or the device fails.
    pub fn train(
        &mut self,
        training: Training,
        rows: &[Row],
        validation: &[Row],
        rng: &mut dyn Rng,
        mut report: impl FnMut(Progress),
    ) -> Result<()> {
        if rows.is_empty() || training.batch == 0 {
            return Err(Error::Usage(
                "training needs at least one row, and a batch of at least one".into(),
            ));
        }
        let mut stored = Vec::new();
        let columns = self.encoder.encode(rows, Answers::Required, &mut stored)?;
        let held_out = self.encoder.encode(validation, Answers::Required, &mut stored)?;
        self.engine.store(stored);

        self.trace.clear();
        let mut traced = Vec::new();
        let mut order = Vec::from_iter(0..rows.len());
        let steps_per_epoch = rows.len().div_ceil(training.batch);
        for step in 1..=training.steps {
            let first = (step - 1) % steps_per_epoch * training.batch;
            if first == 0 {
                order.shuffle(rng);
            }
            let rows = &order[first..order.len().min(first + training.batch)];
            score(
                &self.network,
                &mut *self.engine,
                Batch { columns: &columns, rows, salt: rng.next_u64() },
                true,
            );
            self.engine.update(Update::new(step, training.learning_rate, training.weight_decay));
            if step.is_power_of_two() || step == training.steps {
                self.engine.log_weights();
                traced.push(step);
            }
            report(Progress::Step(step));

            let validates = !validation.is_empty()
                && step.is_multiple_of(steps_per_epoch * training.epochs_per_validation);
            if validates || step.is_multiple_of(STEPS_PER_REPORT) || step == training.steps {
                let Log { losses, digests } = self.engine.take_log()?;
                self.trace.extend(traced.drain(..).zip(digests));
                for (step, &loss) in (step + 1 - losses.len()..).zip(&losses) {
                    report(Progress::Loss(step, loss.into()));
                }
            }
            if validates {
                report(Progress::ValidationLoss(
                    step,
                    self.mean_loss(&held_out, validation.len())?,
                ));
            }
        }
        Ok(())
    }

    fn mean_loss(&mut self, columns: &[Column], count: usize) -> Result<f64> {
        let order = Vec::from_iter(0..count);
        for rows in order.chunks(EVALUATION_ROWS) {
            score(
                &self.network,
                &mut *self.engine,
                Batch { columns, rows, salt: EVALUATION_SALT },
                false,
            );
        }
        let batches = order.chunks(EVALUATION_ROWS).zip(self.engine.take_log()?.losses);
        Ok(batches.map(|(rows, loss)| rows.len() as f64 * f64::from(loss)).sum::<f64>()
            / count as f64)
    }
}
