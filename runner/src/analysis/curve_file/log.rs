//! A table with a row for each point, among rows that hold other things.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::runs::{Point, Time};
use super::{MAX_POINTS, Reading, labels};
use crate::analysis::cliff::SeedName;
use crate::analysis::table::{Column, Need, Place, Row, Source, flag, fold, quote};
use crate::project::text::some_of;

/// What loggers call the time at which they wrote a row.
const CLOCKS: &[&str] = &["wall_time", "timestamp"];

/// Where each thing is among the columns that are read.
struct Columns {
    all: Vec<Column>,
    /// The first that the file has is used. So it is with `score`, and with `clocks`.
    scale: Vec<usize>,
    score: Vec<usize>,
    clocks: Vec<usize>,
    threshold: Option<usize>,
    /// One for each `--where`.
    filters: Vec<usize>,
    /// What may tell runs apart. The first is the seed, if there is one.
    labels: Vec<usize>,
}

/// What has been read so far.
#[derive(Default)]
pub(super) struct Log {
    /// In the file's order.
    pub points: Vec<Point>,
    pub scale: String,
    pub measurement: String,
    /// The heading of each of a point's labels.
    pub labels: Vec<String>,
    /// The column that each label comes from.
    label_columns: Vec<usize>,
    pub threshold: Option<f64>,
    pub skipped_rows: usize,
    /// What the rows that `--where` left out have in its columns.
    unmatched: BTreeSet<String>,
    /// The first row whose score is spelled NaN, as that of a run that diverged is.
    pub first_nan: Option<Place>,
    /// What `--skip` names, less the numbers: one that stands for no score is still a good scale.
    skipped_words: Vec<String>,
}

impl Columns {
    fn new(reading: &Reading) -> Self {
        let mut all: Vec<Column> = Vec::new();
        let mut axis = |given: &Option<String>, [first, second]: [&str; 2], option| {
            let at = all.len();
            match given {
                Some(name) => all.push(Column::new(name, option).sparse()),
                None => all.extend([
                    Column::new(first, option).needed(Need::Unless(at + 1)).sparse(),
                    Column::new(second, option).needed(Need::Unless(at)).sparse(),
                ]),
            }
            Vec::from_iter(at..all.len())
        };
        let scale = axis(reading.scale, ["scale", "step"], "--scale");
        let score = axis(reading.measurement, ["score", "value"], "--measurement");
        let mut want = |column: Column| {
            all.push(column.sparse());
            all.len() - 1
        };
        let own_threshold = || want(Column::new("threshold", "--threshold").needed(Need::Never));
        let threshold = reading.thresholds.is_empty().then(own_threshold);
        let filters = reading.filters.iter().map(|(name, _)| want(Column::new(name, "--where")));
        let filters = filters.collect();
        let clocks = CLOCKS.iter().map(|name| want(Column::incidental(name))).collect();
        let seed = reading.seed.iter().map(|name| Column::new(name, "--seed"));
        let labels = seed.chain(labels::all().map(Column::incidental)).map(want).collect();
        Self { all, scale, score, clocks, threshold, filters, labels }
    }
}

impl Log {
    pub(super) fn read(source: Source, reading: &Reading) -> Result<Self> {
        let columns = Columns::new(reading);
        let is_word = |text: &&String| !text.trim().parse().is_ok_and(f64::is_finite);
        let skipped_words = reading.skip.iter().filter(is_word).cloned().collect();
        let mut log = Self { skipped_words, ..Self::default() };
        source.read(&columns.all, |row| {
            if !log.admits(row, &columns, reading) {
                return Ok(());
            }
            columns.threshold.map_or(Ok(()), |column| log.note_threshold(row, column))?;
            log.add(row, &columns, reading)
        })?;
        Ok(log)
    }

    fn admits(&mut self, row: &Row, columns: &Columns, reading: &Reading) -> bool {
        let mut filters = columns.filters.iter().zip(reading.filters);
        let unmet =
            filters.find(|&(&at, (_, value))| row.text(at) != value && row.key(at) != *value);
        if let Some((&at, _)) = unmet.filter(|_| self.unmatched.len() < MAX_POINTS) {
            self.unmatched.insert(row.key(at).into_owned());
        }
        unmet.is_none()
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

    fn add(&mut self, row: &mut Row, columns: &Columns, reading: &Reading) -> Result<()> {
        let first_found = |choices: &[usize]| {
            choices.iter().copied().find(|&at| row.heading(at).is_some()).unwrap_or(choices[0])
        };
        let [scale_at, score_at, clock_at] =
            [&columns.scale, &columns.score, &columns.clocks].map(|choices| first_found(choices));
        let axes = [scale_at, score_at].map(|at| &columns.all[at].name);
        if axes != [&self.scale, &self.measurement] {
            // In JSON the first choice of a column may turn up late. The rows above it lack it.
            *self = Self {
                skipped_rows: self.skipped_rows + self.points.len(),
                points: Vec::new(),
                scale: axes[0].clone(),
                measurement: axes[1].clone(),
                ..std::mem::take(self)
            };
        }
        let score = finite(row, score_at, "score", reading.skip)?;
        let scale = match score.is_nan() {
            true => score,
            false => finite(row, scale_at, "scale", &self.skipped_words)?,
        };
        if scale.is_nan() {
            if row.text(score_at).trim_start_matches('-').eq_ignore_ascii_case("nan") {
                self.first_nan = self.first_nan.or(row.place);
            }
            self.skipped_rows += 1;
            return Ok(());
        }
        ensure!(
            self.points.len() < MAX_POINTS,
            "there are more than {MAX_POINTS} points, which is the limit; thin out the rows"
        );
        if self.points.is_empty() {
            self.choose_labels(row, columns, reading);
        }
        let value = |&at: &usize| if row.is_blank(at) { String::new() } else { row.key(at).into() };
        let labels: Vec<String> = self.label_columns.iter().map(value).collect();
        let seed = labels.first().filter(|seed| reading.seed.is_some() && !seed.is_empty());
        self.points.push(Point {
            // Adding zero makes -0 and 0 one scale.
            scale: scale + 0.0,
            score,
            seed: seed.map(|seed| SeedName::new(seed)),
            time: Time::parse(row.text(clock_at)),
            labels,
            place: row.place,
        });
        Ok(())
    }

    /// Takes the seed, and those other labels that the file has and that are not an axis.
    fn choose_labels(&mut self, row: &Row, columns: &Columns, reading: &Reading) {
        let seed = reading.seed.as_ref().map(|name| (columns.labels[0], name.clone()));
        let mut taken: BTreeSet<_> = [&self.scale, &self.measurement]
            .into_iter()
            .chain(reading.seed)
            .map(|n| fold(n))
            .collect();
        let found = columns.labels.iter().filter_map(|&at| Some((at, row.heading(at)?.to_owned())));
        let others = found.filter(|(_, heading)| taken.insert(fold(heading)));
        (self.label_columns, self.labels) = seed.into_iter().chain(others).unzip();
    }

    /// How many of the labels name a series. The rest count steps.
    pub(super) fn series(&self) -> usize {
        self.labels.iter().filter(|heading| !labels::is_among(heading, labels::STEPS)).count()
    }

    pub(super) fn check_rows(&self, reading: &Reading) -> Result<()> {
        if self.points.is_empty() && self.skipped_rows == 0 && !self.unmatched.is_empty() {
            let values: Vec<_> = self.unmatched.iter().map(|value| quote(value)).collect();
            bail!("no row matches --where; the rows have {}", some_of(&values));
        }
        let lacks_seed = |point: &&Point| reading.seed.is_some() && point.seed.is_none();
        match self.points.iter().find(lacks_seed).and_then(|point| point.place) {
            Some(place) => bail!("{place} has a score, but no seed; fill it in"),
            None => Ok(()),
        }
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
