//! Reads a supplied curve: a JSON object of lists, or a table such as a training logger writes.

mod advice;
mod labels;
mod log;
mod object;
mod runs;
mod table;

use anyhow::{Result, bail, ensure};

pub(crate) use self::runs::Restarts;
use super::cliff::{Cliff, Origin, Supplied, WholeAnswer};
use super::stats::cliff::Curve;
use super::table::{Source, short_name};
use crate::project::registry::Bound;
use crate::project::text::label;

const MAX_POINTS: usize = 100_000;

/// How to read a file, and what to make of it.
pub(crate) struct Reading<'a> {
    /// The columns of a table.
    pub scale: &'a Option<String>,
    pub measurement: &'a Option<String>,
    pub seed: &'a Option<String>,
    /// Only rows that have each of these values in its column are read.
    pub filters: &'a [(String, String)],
    pub restarts: Restarts,
    /// The words and numbers that stand for no value.
    pub skip: &'a [String],
    /// If there are any, they replace the file's own.
    pub thresholds: &'a [f64],
    pub lower_is_better: bool,
    /// Adds the rate of whole answers of so many tokens.
    pub length: Option<u32>,
}

/// What either form gives.
struct Points {
    curve: Curve,
    thresholds: Vec<f64>,
    supplied: Supplied,
    /// A table's columns for the scale and the score.
    axes: Option<[String; 2]>,
}

impl Reading<'_> {
    fn is_for_a_table(&self) -> bool {
        [self.scale, self.measurement, self.seed].iter().any(|column| column.is_some())
            || !self.filters.is_empty()
    }

    /// Those that were given, or else the file's `own`.
    fn thresholds(&self, own: Option<f64>, file: &str) -> Result<Vec<f64>> {
        let (thresholds, origin) = match (self.thresholds, own) {
            ([], None) => bail!("{file} has no `threshold`; give one with --threshold"),
            ([], Some(own)) => (vec![own], file),
            (given, _) => (given.to_vec(), "--threshold"),
        };
        if let Some(odd) = thresholds.iter().find(|threshold| !threshold.is_finite()) {
            bail!("{origin}: the threshold {odd} is not finite");
        }
        Ok(thresholds)
    }
}

pub(crate) fn read(source: Source, reading: &Reading) -> Result<Cliff> {
    let name = source.name.clone();
    let object = source.object_with(&["scales", "scores"]).filter(|_| !reading.is_for_a_table());
    let Points { curve, thresholds, mut supplied, axes } = match object {
        Some(text) => object::read(text, &name, reading)?,
        None => table::read(source, reading)?,
    };
    ensure!(
        reading.length.is_none() || curve.scores().iter().all(is_rate),
        "--length takes each score for a chance, but {name} has scores outside [0, 1]; leave it out"
    );
    if !reading.lower_is_better {
        supplied.warnings.extend(other_unit(curve.scores(), &thresholds));
    }
    let bound = if reading.lower_is_better { Bound::AtMost } else { Bound::AtLeast };
    let cutoffs: Vec<Bound> = thresholds.into_iter().map(bound).collect();
    let mut cliff =
        Cliff::new(short_name(&name).into(), curve, &cutoffs, Origin::Supplied(supplied));
    if let Some(axes) = axes {
        [cliff.scale, cliff.measurement] = axes;
    }
    cliff.whole_answer = (reading.length)
        .map(|length| WholeAnswer { length, rates: cliff.curve.whole_answer_rates(length) });
    Ok(cliff)
}

fn is_rate(value: &f64) -> bool {
    (0.0..=1.0).contains(value)
}

/// A warning for a cutoff that seems meant for rates, on scores that are none.
fn other_unit(scores: &[f64], thresholds: &[f64]) -> Option<String> {
    let low = thresholds.iter().find(|&&threshold| threshold > 0.0 && threshold < 1.0)?;
    scores.iter().all(|&score| score > 1.0).then(|| {
        format!(
            "Every score is above 1, and the cutoff is {}. It is in the scores' own unit: 50 for half of a \
             percentage. For a loss, add --lower-is-better.",
            label(*low)
        )
    })
}
