//! Reports the training of a module to the runner.

use std::ops::RangeInclusive;

use burn::prelude::*;
use proof_runner::{Context, Stage};

use crate::weights::digest;

/// The training of one model: its budget of steps, its loss curve, and the trace of its weights
/// from which `replay` names the first step at which two runs part.
pub struct Training<'a> {
    stage: Stage<'a>,
    steps: usize,
    reached: usize,
}

impl<'a> Training<'a> {
    /// Begins a stage of `full` steps, or of fewer under `--steps`, or of none in the variant
    /// `untrained`.
    pub fn start(cx: &'a Context, name: &str, full: usize) -> Self {
        let steps = cx.steps(full);
        Self { stage: cx.stage(name, steps), steps, reached: 0 }
    }

    /// The steps to take, counted from 1.
    pub fn steps(&self) -> RangeInclusive<usize> {
        1..=self.steps
    }

    /// Reports a step's loss, and the model as the step left it. The weights are read at steps
    /// 1, 2, 4, 8… and the last. A loss that is not finite makes the run a miss.
    ///
    /// # Panics
    /// If `loss` is not a single number.
    pub fn report<B: Backend>(&mut self, step: usize, loss: Tensor<B, 1>, model: &impl Module<B>) {
        self.stage.loss(step, loss.into_scalar().to_f64());
        if step.is_power_of_two() || step == self.steps {
            self.stage.weights(step, &digest(model));
        }
        self.stage.step(step);
        self.reached = step;
    }

    /// Reports the validation loss at a step.
    pub fn validation_loss(&mut self, step: usize, loss: f64) {
        self.stage.validation_loss(step, loss);
    }

    /// Ends the stage on purpose at the step that was last reported, and traces its weights.
    pub fn stop_early<B: Backend>(mut self, model: &impl Module<B>) {
        self.stage.weights(self.reached, &digest(model));
        self.stage.stop_early();
    }
}
