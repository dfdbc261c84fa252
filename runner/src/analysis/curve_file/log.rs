//! A table with a row for each point, in any order, among rows that hold other things.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::{MAX_POINTS, Points, Reading, advice, is_rate};
use crate::analysis::cliff::{SeedName, Supplied};
use crate::analysis::stats::cliff::{Curve, Rung};
use crate::analysis::table::{Column, Need, NoColumn, Place, Row, Source, flag};
use crate::project::text::{count, label, some_of};

const SCALE: usize = 0;
const SCORE: usize = 1;

struct Point {
    scale: f64,
    score: f64,
    seed: Option<SeedName>,
    place: Option<Place>,
}

/// What has been read so far.
#[derive(Default)]
struct Log {
    points: Vec<Point>,
    threshold: Option<f64>,
    skipped_rows: usize,
    /// The first row whose score is spelled NaN, as that of a run that diverged is.
    first_nan: Option<Place>,
    /// The file's other columns.
    unused: Vec<String>,
    /// What `--skip` names, less the numbers: one that stands for no score is still a good scale.
    skipped_words: Vec<String>,
}

pub(super) fn read(source: Source, reading: &Reading) -> Result<Points> {
    let name = source.name.clone();
    let mut log = Log::read(source, reading)?;
    log.points.sort_by(|a, b| a.scale.total_cmp(&b.scale).then_with(|| a.seed.cmp(&b.seed)));
    log.refuse_repeats(reading).context(name.clone())?;

    let mut supplied = Supplied { skipped_rows: log.skipped_rows, ..Supplied::default() };
    let by_scale = || log.points.chunk_by(|a, b| a.scale == b.scale);
    let (scales, scores) = if reading.seed.is_some() {
        let scores = |same: &[Point]| same.iter().map(|point| point.score).collect();
        let seeds = |same: &[Point]| same.iter().filter_map(|point| point.seed.clone()).collect();
        supplied.rungs = by_scale().map(|same| Rung::new(same[0].scale, scores(same))).collect();
        supplied.seeds = by_scale().map(seeds).collect();
        supplied.rungs.iter().map(|rung| (rung.scale, rung.mean)).unzip()
    } else {
        log.points.iter().map(|point| (point.scale, point.score)).unzip()
    };
    supplied.warnings = log.warnings(&supplied.rungs, reading);

    let thresholds = reading.thresholds(log.threshold, &name)?;
    let are_rates = log.points.iter().map(|point| &point.score).chain(&thresholds).all(is_rate);
    let curve =
        if are_rates { Curve::of_rates(scales, scores) } else { Curve::new(scales, scores) };
    let curve = curve.with_context(|| match log.skipped_rows {
        0 => name,
        rows => format!("{name}, without the {} with no value", count(rows, "row")),
    })?;
    Ok(Points { curve, thresholds, supplied })
}

impl Log {
    fn read(source: Source, reading: &Reading) -> Result<Self> {
        let mut columns = vec![
            Column::or(reading.scale, "scale", "--scale").sparse(),
            Column::or(reading.measurement, "score", "--measurement").sparse(),
        ];
        let mut want = |column: Column| {
            columns.push(column.sparse());
            columns.len() - 1
        };
        let seed = reading.seed.as_ref().map(|name| want(Column::new(name, "--seed")));
        let own_threshold = || want(Column::new("threshold", "--threshold").needed(Need::Never));
        let threshold = reading.thresholds.is_empty().then(own_threshold);

        let is_word = |text: &&String| !text.trim().parse().is_ok_and(f64::is_finite);
        let skipped_words = reading.skip.iter().filter(is_word).cloned().collect();
        let mut log = Self { skipped_words, ..Self::default() };
        let read = source.read(&columns, |row| {
            threshold.map_or(Ok(()), |column| log.note_threshold(row, column))?;
            log.add(row, seed, reading)
        });
        read.map_err(|mut error| {
            if let Some(lack) = error.downcast_mut::<NoColumn>() {
                advice::improve(lack, reading);
            }
            error
        })?;
        Ok(log)
    }

    fn note_threshold(&mut self, row: &mut Row, column: usize) -> Result<()> {
        let threshold = row.number(column, &self.skipped_words)?;
        if !threshold.is_nan() {
            let first = *self.threshold.get_or_insert(threshold);
            ensure!(
                first == threshold,
                "the threshold changes from {first} to {threshold}; give one or more with --threshold"
            );
        }
        Ok(())
    }

    fn add(&mut self, row: &mut Row, seed: Option<usize>, reading: &Reading) -> Result<()> {
        let score = finite(row, SCORE, "score", reading.skip)?;
        let scale =
            if score.is_nan() { score } else { finite(row, SCALE, "scale", &self.skipped_words)? };
        if scale.is_nan() {
            if row.text(SCORE).trim_start_matches('-').eq_ignore_ascii_case("nan") {
                self.first_nan = self.first_nan.or(row.place);
            }
            self.skipped_rows += 1;
            return Ok(());
        }
        ensure!(
            self.points.len() < MAX_POINTS,
            "there are more than {MAX_POINTS} points, which is the limit; thin out the rows"
        );
        if self.points.len() <= 1 {
            self.unused = row.unused().map(|heading| heading.name.clone()).collect();
        }
        let seed = seed.filter(|&at| !row.is_blank(at)).map(|at| SeedName::new(&row.key(at)));
        // Adding zero makes -0 and 0 one scale.
        self.points.push(Point { scale: scale + 0.0, score, seed, place: row.place });
        Ok(())
    }

    /// The points must be sorted.
    fn refuse_repeats(&self, reading: &Reading) -> Result<()> {
        if let Some(point) =
            self.points.iter().find(|point| reading.seed.is_some() && point.seed.is_none())
        {
            bail!("{} has a score, but no seed; fill it in", places(std::slice::from_ref(point)));
        }
        let mut alike = self.points.chunk_by(|a, b| a.scale == b.scale && a.seed == b.seed);
        let Some(same) = alike.find(|same| same.len() > 1) else { return Ok(()) };
        bail!(
            "the {} {} repeats{}, in {}; {}",
            reading.scale.as_deref().unwrap_or("scale"),
            label(same[0].scale),
            if reading.seed.is_some() { " for one seed" } else { "" },
            places(same),
            advice::on_repeats(&self.unused, reading)
        )
    }

    fn warnings(&self, rungs: &[Rung], reading: &Reading) -> Vec<String> {
        let seeds = self.points.iter().map(|point| &point.seed).collect::<BTreeSet<_>>().len();
        let thin = rungs.iter().filter(|rung| rung.scores.len() < seeds);
        let thin: Vec<_> = thin.map(|rung| label(rung.scale)).collect();
        let scale = reading.scale.as_deref().unwrap_or("scale");
        let uneven = (!thin.is_empty()).then(|| {
            format!("At {scale} {} only some of the {seeds} seeds have a value.", some_of(&thin))
        });
        let nan = self.first_nan.map(|place| {
            format!("NaN counts as no value, first in {place}. If the run diverged there, the curve does not show it.")
        });
        uneven.into_iter().chain(nan).collect()
    }
}

/// A number, or NaN for none.
fn finite(row: &mut Row, column: usize, what: &str, skip: &[String]) -> Result<f64> {
    let value = row.number(column, skip)?;
    ensure!(
        !value.is_infinite(),
        "the {what} {value} is not finite; to skip such rows, add {}",
        flag("--skip", &value.to_string())
    );
    Ok(value)
}

fn places(points: &[Point]) -> String {
    let places = points.iter().filter_map(|point| Some(point.place?.to_string()));
    some_of(&places.collect::<Vec<_>>())
}
