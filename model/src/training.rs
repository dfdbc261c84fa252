//! The training loop: a fixed number of steps over reshuffled epochs, keeping the last weights.

use std::mem::replace;

use rand::{Rng, seq::SliceRandom};

use crate::{
    Model, Row,
    encode::{Answers, Column},
    engine::{Log, Update},
    error::{Error, Result},
    model::{EVALUATION_ROWS, score},
    network::Batch,
};

/// Losses are fetched after this many steps, so that a GPU is not made to wait at each one.
const STEPS_PER_REPORT: usize = 25;
/// Validation masks the same slots each time, so that its losses can be compared.
const VALIDATION_MASK_SEED: u64 = 0;

/// An optimiser and a budget. It starts at 100 steps of 128 rows, validating every 5 epochs.
#[derive(Clone, Copy, Debug)]
pub struct Training {
    learning_rate: f64,
    weight_decay: f64,
    square_decay: f32,
    steps: usize,
    batch: usize,
    epochs_per_validation: usize,
    shuffles: bool,
    warm_up: f64,
    cool_down: f64,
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
        Self {
            learning_rate,
            weight_decay: 0.0,
            square_decay: 0.999,
            steps: 100,
            batch: 128,
            epochs_per_validation: 5,
            shuffles: true,
            warm_up: 0.0,
            cool_down: 0.0,
        }
    }

    /// Adam at a constant rate, with a decoupled decay of 0.01 on every weight.
    pub fn adamw(learning_rate: f64) -> Self {
        Self { weight_decay: 0.01, ..Self::adam(learning_rate) }
    }

    /// Sets Adam's second decay, which is otherwise 0.999: how much of the running mean of the
    /// gradient's square each step keeps.
    #[must_use]
    pub fn square_decay(self, square_decay: f32) -> Self {
        Self { square_decay, ..self }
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

    /// Takes the rows in the order given, in every epoch.
    #[must_use]
    pub fn in_order(self) -> Self {
        Self { shuffles: false, ..self }
    }

    /// Raises the rate from zero in a straight line, over this share of the steps.
    #[must_use]
    pub fn warm_up(self, share: f64) -> Self {
        Self { warm_up: share, ..self }
    }

    /// Lowers the rate to zero in a straight line, over this share of the steps. The last weights
    /// then depend little on the last few batches.
    #[must_use]
    pub fn cool_down(self, share: f64) -> Self {
        Self { cool_down: share, ..self }
    }

    /// The number of updates.
    pub fn budget(self) -> usize {
        self.steps
    }

    fn update(self, step: usize) -> Update {
        let ramp = |steps: usize, share: f64| (steps as f64 / (share * self.steps as f64)).min(1.0);
        let factor = ramp(step, self.warm_up).min(ramp(self.steps + 1 - step, self.cool_down));
        Update::new(step, factor * self.learning_rate, self.weight_decay, self.square_decay)
    }

    fn check(self, rows: &[Row]) -> Result<()> {
        let is_share = |share: f64| share.is_sign_positive() && share <= 1.0;
        let problem = if rows.is_empty() || self.batch == 0 {
            "training needs at least one row, and a batch of at least one"
        } else if !(0.0..f64::INFINITY).contains(&self.learning_rate) {
            "the learning rate is negative or not finite; give one such as 0.001"
        } else if !(0.0..1.0).contains(&self.square_decay) {
            "`square_decay` takes a share from 0 to just under 1, such as 0.95"
        } else if !is_share(self.warm_up) || !is_share(self.cool_down) {
            "`warm_up` and `cool_down` each take a share of the steps, from 0 to 1"
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem.into()))
    }
}

impl Model {
    /// Trains on `rows` with a new optimiser. `rng` orders them, salts the Hash fields, and draws the
    /// masks and the dropout. Labels that it does not know stay unknown, until they are
    /// [admitted](Self::admit).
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
        training.check(rows)?;
        let mut stored = Vec::new();
        let columns = self.encoder.encode(rows, Answers::Required, &mut stored)?;
        let held_out = self.encoder.encode(validation, Answers::Required, &mut stored)?;
        if replace(&mut self.has_moments, true) {
            let weights = self.weights(|_| true)?;
            self.engine = self.device.engine(&weights)?;
        }
        self.engine.store(stored);

        self.trace.clear();
        self.usage.clear();
        let (mut traced, mut mask_seed) = (Vec::new(), None);
        let (mut order, mut consumed) = (Vec::from_iter(0..rows.len()), vec![0; rows.len()]);
        let steps_per_epoch = rows.len().div_ceil(training.batch);
        for step in 1..=training.steps {
            let first = (step - 1) % steps_per_epoch * training.batch;
            if first == 0 && training.shuffles {
                order.shuffle(rng);
            }
            let step_seed = Some(rng.next_u64());
            if first == 0 {
                mask_seed = step_seed;
            }
            let rows = &order[first..order.len().min(first + training.batch)];
            rows.iter().for_each(|&row| consumed[row] += 1);
            let codecs = &self.encoder.codecs;
            let batch = Batch { codecs, columns: &columns, rows, step_seed, mask_seed };
            score(&self.network, &mut *self.engine, batch, true);
            self.engine.update(self.encoder.design.applied(training.update(step)));
            if step.is_multiple_of(steps_per_epoch) || step == training.steps {
                self.regroup()?;
            }
            if step.is_power_of_two() || step == training.steps {
                self.engine.log_weights();
                traced.push(step);
            }
            report(Progress::Step(step));

            let validates = !validation.is_empty()
                && step
                    .is_multiple_of(steps_per_epoch.saturating_mul(training.epochs_per_validation));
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
        self.encoder.count(rows, &consumed)
    }

    fn mean_loss(&mut self, columns: &[Column], count: usize) -> Result<f64> {
        let order = Vec::from_iter(0..count);
        for rows in order.chunks(EVALUATION_ROWS) {
            let (codecs, mask_seed) = (&self.encoder.codecs, Some(VALIDATION_MASK_SEED));
            let batch = Batch { codecs, columns, rows, step_seed: None, mask_seed };
            score(&self.network, &mut *self.engine, batch, false);
        }
        let batches = order.chunks(EVALUATION_ROWS).zip(self.engine.take_log()?.losses);
        Ok(batches.map(|(rows, loss)| rows.len() as f64 * f64::from(loss)).sum::<f64>()
            / count as f64)
    }
}
