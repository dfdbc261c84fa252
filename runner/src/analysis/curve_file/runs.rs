//! Whether the rows of a log are one curve. A log often holds several runs, one after the other or
//! side by side, and sorting those together would draw a curve that no model followed.

use std::cmp::Ordering;

use foldhash::HashSet;

use crate::analysis::cliff::SeedName;
use crate::analysis::table::Place;
use crate::analysis::table::vocabulary::Meaning;

/// What to do with a log whose scale starts again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Restarts {
    #[default]
    Refuse,
    /// Keep only the run with this number, counted from 1.
    KeepRun(usize),
    /// Each run took over from a checkpoint of the one before, and replaces its later rows.
    Resume,
    /// The rows are one curve, whatever their order suggests.
    Ignore,
}

#[derive(Clone, Debug)]
pub(super) struct Point {
    pub scale: f64,
    pub score: f64,
    pub seed: Option<SeedName>,
    pub time: Option<Time>,
    /// The row's values in the columns that may tell runs apart.
    pub labels: Vec<String>,
    pub place: Option<Place>,
}

/// When a row was logged.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(super) enum Time {
    Number(f64),
    /// It starts with the year, so it sorts as text.
    Date(String),
}

impl Time {
    pub(super) fn parse(text: &str) -> Option<Self> {
        match text.replace(',', ".").parse::<f64>() {
            Ok(number) => number.is_finite().then_some(Self::Number(number)),
            Err(_) => {
                let (year, _) = text.split_once('-')?;
                (year.len() == 4 && year.parse::<u16>().is_ok()).then(|| Self::Date(text.into()))
            }
        }
    }
}

/// Why some points are not one curve.
pub(super) enum Conflict {
    /// The runs of one seed, in the order in which they were logged.
    Restart(Vec<Vec<Point>>),
    /// Points of one seed at one scale, with different scores.
    Repeat(Vec<Point>),
    /// Along the scale, the points keep changing between the values of this label.
    Alternation(usize),
    /// The run that was asked for is past the last of so many.
    NoSuchRun(usize),
}

/// The points of one curve, by rising scale and then seed.
pub(super) struct Arranged {
    pub points: Vec<Point>,
    /// The rows that said again what another said.
    pub duplicates: usize,
    /// The rows of other runs, or that a resumed run replaced.
    pub left_out: usize,
}

/// Puts in order the `points` of a file, given the heading of their `scale`. So many of their first
/// labels name a `series`, and with seeds the very first is the seed.
pub(super) fn arrange(
    mut points: Vec<Point>,
    scale: &str,
    series: usize,
    restarts: Restarts,
) -> Result<Arranged, Conflict> {
    let meaning = Meaning::of(scale);
    // A table of models by size is in no order of time, and its families may well take turns.
    let is_checked = restarts != Restarts::Ignore && meaning != Meaning::Size;
    let (given, mut kept) = (points.len(), Vec::new());
    points.sort_by(|a, b| a.seed.cmp(&b.seed));
    for of_seed in points.chunk_by_mut(|a, b| a.seed == b.seed) {
        let has_clock = put_in_order_of_time(of_seed);
        let runs = || of_seed.chunk_by(|a, b| a.scale <= b.scale);
        match restarts {
            Restarts::KeepRun(number) => {
                let run = runs().nth(number - 1);
                kept.extend_from_slice(run.ok_or_else(|| Conflict::NoSuchRun(runs().count()))?);
            }
            Restarts::Resume => kept.extend(resume(of_seed)),
            _ if is_checked && starts_again(of_seed, has_clock) => {
                return Err(Conflict::Restart(runs().map(<[_]>::to_vec).collect()));
            }
            _ => kept.extend_from_slice(of_seed),
        }
    }
    let left_out = given - kept.len();
    kept.sort_by(|a, b| a.scale.total_cmp(&b.scale).then_with(|| a.seed.cmp(&b.seed)));
    let is_twin = |a: &Point, b: &Point| a.scale == b.scale && a.seed == b.seed;
    let disagree = |twins: &&[Point]| twins.iter().any(|point| point.score != twins[0].score);
    if let Some(twins) = kept.chunk_by(is_twin).find(disagree) {
        return Err(Conflict::Repeat(twins.to_vec()));
    }
    kept.dedup_by(|a, b| is_twin(a, b));
    if let Some(label) = alternating_label(&kept, meaning, series).filter(|_| is_checked) {
        return Err(Conflict::Alternation(label));
    }
    Ok(Arranged { duplicates: given - left_out - kept.len(), left_out, points: kept })
}

/// Goes by the rows' times if all have one, and else by the file, which may have its newest row
/// first. Returns whether the times alone settle the order.
fn put_in_order_of_time(points: &mut [Point]) -> bool {
    let [rises, falls] = turns(points.iter().map(|point| point.scale));
    if falls > rises {
        points.reverse();
    }
    if points.iter().any(|point| point.time.is_none()) {
        return false;
    }
    points.sort_by(|a, b| a.time.partial_cmp(&b.time).unwrap_or(Ordering::Equal));
    points.windows(2).all(|pair| pair[0].time != pair[1].time)
}

/// How often the values rise from one to the next, and how often they fall.
fn turns(values: impl Iterator<Item = f64>) -> [usize; 2] {
    let values: Vec<f64> = values.collect();
    let count =
        |way: fn(&f64, &f64) -> bool| values.windows(2).filter(|p| way(&p[0], &p[1])).count();
    [count(f64::lt), count(f64::gt)]
}

/// Whether one seed's points, in order of time, come from more than one run.
///
/// With a clock, any fall of the scale shows it. Without one, a restart has to be told from rows
/// that are merely out of order: it leaves long rising stretches that cover the same scales, and
/// whose scores do not line up.
fn starts_again(points: &[Point], has_clock: bool) -> bool {
    let mut seen = HashSet::default();
    let is_new = |point: &&Point| seen.insert([point.scale, point.score].map(f64::to_bits));
    let mut points: Vec<&Point> = points.iter().filter(is_new).collect();
    let [rises, falls] = turns(points.iter().map(|point| point.scale));
    if falls == 0 || has_clock {
        return falls > 0;
    }
    let stretches = || points.chunk_by(|a, b| a.scale <= b.scale);
    let are_long = rises >= 2 * falls || stretches().all(|stretch| stretch.len() > 1);
    let mut spans: Vec<_> =
        stretches().map(|all| [all[0].scale, all[all.len() - 1].scale]).collect();
    spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let overlap = spans.windows(2).any(|pair| pair[1][0] <= pair[0][1]);
    // A listing of checkpoints has 1000 before 200.
    let is_sorted_as_text = points.is_sorted_by_key(|point| point.scale.to_string());

    points.sort_by(|a, b| a.scale.total_cmp(&b.scale));
    let line_up = points.windows(2).all(|pair| pair[0].scale < pair[1].scale)
        && turns(points.iter().map(|point| point.score)).contains(&0);
    are_long && overlap && !is_sorted_as_text && !line_up
}

/// What is left when each point replaces the earlier ones from its scale on, as in TensorBoard.
fn resume(points: &[Point]) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    for point in points {
        kept.truncate(kept.partition_point(|earlier| earlier.scale < point.scale));
        kept.push(point.clone());
    }
    kept
}

/// A label whose values take turns along the sorted points, as do two runs that were evaluated at
/// different steps.
fn alternating_label(points: &[Point], meaning: Meaning, series: usize) -> Option<usize> {
    let labels = match points.first()?.seed {
        Some(_) => 1,
        None if meaning == Meaning::Counter => series,
        None => 0,
    };
    let rungs = || points.chunk_by(|a, b| a.scale == b.scale);
    let lone: Vec<&Point> = rungs().filter(|rung| rung.len() == 1).map(|rung| &rung[0]).collect();
    if 2 * lone.len() <= rungs().count() {
        return None;
    }
    (0..labels).find(|&label| {
        let mut values: Vec<&String> = lone.iter().map(|point| &point.labels[label]).collect();
        values.retain(|value| !value.is_empty());
        values.dedup();
        values.iter().collect::<HashSet<_>>().len() < values.len()
    })
}
