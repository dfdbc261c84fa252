//! The curve that a table's rows make, with replicates averaged.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow};

use super::log::Log;
use super::runs::{self, Arranged, Point};
use super::{Points, Reading, advice, is_rate};
use crate::analysis::cliff::Supplied;
use crate::analysis::stats::cliff::{Curve, Rung};
use crate::analysis::table::{NoColumn, Source};
use crate::project::text::{count, label, some_of};

pub(super) fn read(source: Source, reading: &Reading) -> Result<Points> {
    let name = source.name.clone();
    let log = Log::read(source, reading).map_err(|mut error| {
        if let Some(lack) = error.downcast_mut::<NoColumn>() {
            advice::improve(lack, reading);
        }
        error
    })?;
    log.check_rows(reading).context(name.clone())?;
    let arranged = runs::arrange(log.points.clone(), &log.scale, log.series(), reading.restarts)
        .map_err(|conflict| anyhow!("{name}: {}", advice::on_conflict(&conflict, &log, reading)))?;

    let mut supplied = Supplied { skipped_rows: log.skipped_rows, ..Supplied::default() };
    let points = &arranged.points;
    let by_scale = || points.chunk_by(|a, b| a.scale == b.scale);
    let (scales, scores) = if reading.seed.is_some() {
        let scores = |same: &[Point]| same.iter().map(|point| point.score).collect();
        let seeds = |same: &[Point]| same.iter().filter_map(|point| point.seed.clone()).collect();
        supplied.rungs = by_scale().map(|same| Rung::new(same[0].scale, scores(same))).collect();
        supplied.seeds = by_scale().map(seeds).collect();
        supplied.rungs.iter().map(|rung| (rung.scale, rung.mean)).unzip()
    } else {
        points.iter().map(|point| (point.scale, point.score)).unzip()
    };
    supplied.warnings = warnings(&log, &arranged, &supplied.rungs);

    let thresholds = reading.thresholds(log.threshold, &name)?;
    let are_rates = points.iter().map(|point| &point.score).chain(&thresholds).all(is_rate);
    let curve =
        if are_rates { Curve::of_rates(scales, scores) } else { Curve::new(scales, scores) };
    let curve = curve.with_context(|| match log.skipped_rows {
        0 => name,
        rows => format!("{name}, without the {} with no value", count(rows, "row")),
    })?;
    Ok(Points { curve, thresholds, supplied, axes: Some([log.scale, log.measurement]) })
}

fn warnings(log: &Log, arranged: &Arranged, rungs: &[Rung]) -> Vec<String> {
    let Arranged { points, duplicates, left_out } = arranged;
    let seeds = points.iter().map(|point| &point.seed).collect::<BTreeSet<_>>().len();
    let thin = rungs.iter().filter(|rung| rung.scores.len() < seeds);
    let thin: Vec<_> = thin.map(|rung| label(rung.scale)).collect();
    let scale = &log.scale;
    let uneven = (!thin.is_empty()).then(|| {
        format!("At {scale} {} only some of the {seeds} seeds have a value.", some_of(&thin))
    });
    let nan = log.first_nan.map(|place| {
            format!("NaN counts as no value, first in {place}. If the run diverged there, the curve does not show it.")
        });
    let duplicates = (*duplicates > 0).then(|| {
        format!(
            "The curve leaves out {} with the {scale} and the score of another.",
            count(*duplicates, "row")
        )
    });
    let left_out = (*left_out > 0)
        .then(|| format!("The curve leaves out {} from another run.", count(*left_out, "row")));
    [uneven, nan, duplicates, left_out].into_iter().flatten().collect()
}
