//! Reads a supplied curve: a JSON object of lists, or a table with a row for each point.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::cliff::{Cliff, WholeAnswer};
use super::stats::cliff::{Curve, Error};
use super::table::{Column, Place, Source};
use crate::project::number::{Number, quote_non_finite};
use crate::project::registry::Bound;

const MAX_POINTS: usize = 100_000;

#[derive(Default, Deserialize)]
struct Points {
    scales: Vec<Number>,
    scores: Vec<Number>,
    threshold: Option<Number>,
    /// Of each point, if it came from a table.
    #[serde(skip)]
    places: Vec<Place>,
}

/// `thresholds`, if there are any, replace the file's own. `length` adds the whole-answer rate.
pub(crate) fn read(source: Source, thresholds: &[f64], length: Option<u32>) -> Result<Cliff> {
    let (name, subject) = (source.name.clone(), source.short_name());
    let Points { scales, scores, threshold, places } = points(source)?;
    ensure!(
        scales.len() <= MAX_POINTS,
        "{name} has more than {MAX_POINTS} points, which is the limit"
    );
    let [scales, scores] =
        [scales, scores].map(|list| list.iter().map(|number| number.0).collect());
    let curve = Curve::of_rates(scales, scores).map_err(|error| match error {
        Error::Point { index, problem } if !places.is_empty() => {
            anyhow!("{name}, {}: {problem}", places[index])
        }
        Error::Point { .. } => anyhow!("{name}, {error}"),
        _ => anyhow!("{name}: {error}"),
    })?;

    let (thresholds, origin) = match (thresholds, threshold) {
        ([], None) => bail!("{name} has no `threshold`; give one with --threshold"),
        ([], Some(own)) => (vec![own.0], name.as_str()),
        (given, _) => (given.to_vec(), "--threshold"),
    };
    if let Some(outside) = thresholds.iter().find(|threshold| !(0.0..=1.0).contains(*threshold)) {
        bail!("{origin}: the threshold {outside} is outside [0, 1]");
    }
    let cutoffs: Vec<Bound> = thresholds.into_iter().map(Bound::AtLeast).collect();
    let mut cliff = Cliff::new(subject, curve, &cutoffs, None);
    cliff.whole_answer =
        length.map(|length| WholeAnswer { length, rates: cliff.curve.whole_answer_rates(length) });
    Ok(cliff)
}

fn points(source: Source) -> Result<Points> {
    let start = source.sample().trim_ascii_start();
    // JSON Lines starts with a brace too, but its first line is a whole point.
    let first_line = start.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    let first_line = String::from_utf8_lossy(first_line);
    let is_point = |row: serde_json::Map<_, _>| !row.values().any(serde_json::Value::is_array);
    if !start.starts_with(b"{")
        || serde_json::from_str(&quote_non_finite(&first_line)).is_ok_and(is_point)
    {
        return from_table(source);
    }
    let name = source.name.clone();
    let text = source.into_text()?;
    serde_json::from_str(&quote_non_finite(&text)).with_context(|| {
        format!(
            r#"{name} is not like {{"scales": [1, 2], "scores": [0.4, 0.6], "threshold": 0.5}}"#
        )
    })
}

fn from_table(source: Source) -> Result<Points> {
    let columns = [("scale", true), ("score", true), ("threshold", false)];
    let columns =
        columns.map(|(name, required)| Column { name: name.into(), required, option: None });
    let mut points = Points::default();
    source.read(&columns, |row| {
        ensure!(
            points.places.len() < MAX_POINTS,
            "there are more than {MAX_POINTS} points, which is the limit"
        );
        for (column, list) in [&mut points.scales, &mut points.scores].into_iter().enumerate() {
            row.name(column)?;
            list.push(Number(row.number(column)?));
        }
        points.places.extend(row.place);
        if !row.text(2).is_empty() {
            let threshold = Number(row.number(2)?);
            let first = *points.threshold.get_or_insert(threshold);
            ensure!(
                first == threshold,
                "the threshold changes from {first} to {threshold}; repeat --threshold for several"
            );
        }
        Ok(())
    })?;
    Ok(points)
}
