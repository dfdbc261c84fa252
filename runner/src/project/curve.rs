//! Loss curves, thinned to a size that suits a record.

use serde::{Deserialize, Serialize};

use super::limits;
use super::number::Number;
use super::trace::Trace;

/// A step and the loss there.
pub(crate) type Point = (u64, Number);

/// The losses and the trace of one training stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Curve {
    pub stage: String,
    /// How many steps the stage was to train for.
    pub steps: u64,
    pub loss: Vec<Point>,
    pub validation_loss: Vec<Point>,
    #[serde(default, skip_serializing_if = "Trace::is_empty")]
    pub trace: Trace,
}

impl Curve {
    /// The earliest loss that is not finite.
    pub(crate) fn divergence(&self) -> Option<Point> {
        let points = self.loss.iter().chain(&self.validation_loss);
        points.filter(|(_, loss)| !loss.0.is_finite()).min_by_key(|(step, _)| *step).copied()
    }

    pub(crate) fn thin(&mut self) {
        thin(&mut self.loss);
        thin(&mut self.validation_loss);
        self.trace.thin();
    }
}

/// Keeps evenly spaced points, both ends, and the point at which the loss stopped being finite.
fn thin(points: &mut Vec<Point>) {
    points.sort_by_key(|(step, _)| *step);
    if points.len() <= limits::CURVE_POINTS {
        return;
    }
    let stride = points.len().div_ceil(limits::CURVE_POINTS - 2);
    let last = points.len() - 1;
    let diverged = points.iter().position(|(_, loss)| !loss.0.is_finite());
    let kept =
        (0..=last).filter(|&index| index % stride == 0 || index == last || Some(index) == diverged);
    *points = kept.map(|index| points[index]).collect();
}
