//! The JSON object of `scales`, `scores` and `threshold`. It is written for `cliff`, so it is held
//! to rising scales and to rates.

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::{MAX_POINTS, Points, Reading, Restarts, is_rate};
use crate::analysis::cliff::Supplied;
use crate::analysis::stats::cliff::{Curve, Error};
use crate::project::number::Number;

const AS_A_TABLE: &str = "--scale scales --measurement scores";

#[derive(Deserialize)]
struct Object {
    scales: Vec<Number>,
    scores: Vec<Number>,
    threshold: Option<Number>,
}

pub(super) fn read(text: &str, name: &str, reading: &Reading) -> Result<Points> {
    ensure!(
        reading.skip.is_empty() && reading.restarts == Restarts::Refuse,
        "--skip, --run, --resumed and --any-order go with a table; to read {name} as one, add {AS_A_TABLE}"
    );
    let Object { scales, scores, threshold } = serde_json::from_str(text).map_err(|error| {
        anyhow!(
            r#"{name} is not like {{"scales": [1, 2], "scores": [0.4, 0.6], "threshold": 0.5}}: {error}; to read it as a table, name its columns with --scale and --measurement"#
        )
    })?;
    ensure!(
        scales.len() <= MAX_POINTS,
        "{name} has more than {MAX_POINTS} points, which is the limit"
    );
    let [scales, scores]: [Vec<f64>; 2] =
        [scales, scores].map(|list| list.iter().map(|number| number.0).collect());
    let any_range = format!("for scores in any range, add {AS_A_TABLE}");
    let curve = Curve::of_rates(scales, scores.clone()).map_err(|error| match error {
        Error::Point { index, .. } if scores[index].is_finite() && !is_rate(&scores[index]) => {
            anyhow!("{name}, {error}; {any_range}")
        }
        Error::Point { .. } => anyhow!("{name}, {error}"),
        _ => anyhow!("{name}: {error}"),
    })?;
    let thresholds = reading.thresholds(threshold.map(|own| own.0), name)?;
    if let Some(outside) = thresholds.iter().find(|threshold| !is_rate(threshold)) {
        let origin = if reading.thresholds.is_empty() { name } else { "--threshold" };
        bail!("{origin}: the threshold {outside} is outside [0, 1], where the scores lie");
    }
    Ok(Points { curve, thresholds, supplied: Supplied::default(), axes: None })
}
