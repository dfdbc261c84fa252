//! Three noisy views of a class that is never a field, and the ways of embedding them.

use super::geometry::{Point, length};
use crate::support::{
    Branch, Context, Field, Result, Row, Splits, Stream, Training, ablated,
    controls::redealt,
    draws::{evenly, shuffled},
    largest,
    metrics::{mean, standard_deviation},
    row, untrained,
};

pub const CLASSES: usize = 4;
const LABELS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
const CORNERS: [[f64; 2]; CLASSES] = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];

pub struct Sample {
    pub rows: Vec<Row>,
    pub classes: Vec<usize>,
}

impl Sample {
    pub fn draw(mut rng: Stream, count: usize) -> Self {
        let classes = evenly(&mut rng, count, CLASSES);
        Self { rows: classes.iter().map(|&class| views(&mut rng, class)).collect(), classes }
    }

    /// The mean of `score` over 32 shuffles of the classes.
    pub fn by_chance(
        &self,
        mut rng: Stream,
        score: impl Fn(&[usize]) -> Result<f64>,
    ) -> Result<f64> {
        let scores = (0..32).map(|_| score(&shuffled(&mut rng, self.classes.clone())));
        Ok(mean(&scores.collect::<Result<Vec<_>>>()?))
    }
}

fn views(rng: &mut Stream, class: usize) -> Row {
    let [first, second] = [(); 2].map(|()| {
        let shown = if rng.uniform(0.0, 1.0) < 0.25 { rng.integer(0, CLASSES - 1) } else { class };
        LABELS[2 * shown + rng.integer(0, 1)]
    });
    let geometry = Vec::from_iter((0..16).map(|axis| match CORNERS[class].get(axis) {
        Some(corner) => corner + 0.8 * rng.normal(),
        None => 2.0 * rng.normal(),
    }));
    row! { first, second, geometry }
}

/// One way of embedding, applied to the rows to fit on and to the rows to score.
pub struct Arm {
    pub name: &'static str,
    pub fit: Vec<Point>,
    pub test: Vec<Point>,
}

impl Arm {
    /// `score`, or NaN if an embedding is not finite, since every distance to it would tie.
    pub fn if_finite(&self, score: f64) -> f64 {
        let is_finite = self.fit.iter().chain(&self.test).flatten().all(|x| x.is_finite());
        if is_finite { score } else { f64::NAN }
    }
}

/// The models of one experiment, and what must hold of them whatever they learned.
pub struct Pretraining {
    pub untrained: Arm,
    pub trained: Arm,
    pub permuted_views: Arm,
    pub parameters: usize,
    pub length_error: f64,
    pub state_changes: f64,
    pub start_differences: f64,
}

/// Embeds `fit` and `test` by one model before training, after it, and after training instead on
/// rows whose views do not belong together. `run` names the streams and the stages.
pub fn pretrain(
    cx: &Context,
    run: &'static str,
    train: &Sample,
    [fit, test]: [&Sample; 2],
) -> Result<Pretraining> {
    let stream = |name: &str| cx.stream(&format!("{run} {name}"));
    let validation = Sample::draw(stream("validation"), 512).rows;
    let intact = Splits { train: train.rows.clone(), validation, test: Vec::new() };
    let permuted = intact.changed(|split, rows| {
        ["first", "second", "geometry"].into_iter().fold(rows.to_vec(), |rows, view| {
            redealt(&rows, view, stream(&format!("permuted {split} {view}")))
        })
    });
    let rate = if ablated(cx, "random-masking")? { 0.0 } else { 0.35 };
    let schema = Branch::root(run)
        .heads(2)
        .with(Field::enumeration("first", &LABELS).masked_at(rate))
        .with(Field::enumeration("second", &LABELS).masked_at(rate))
        .with(Field::vector("geometry", 16).masked_at(rate));
    let training = Training::adamw(0.002).batch(64).steps(600);

    let mut model = untrained(cx, &schema, 64, &intact)?;
    let (mut start, mut state_changes, mut start_differences) = (None, 0.0, 0.0);
    let mut arm = |name, data: Option<&Splits>| -> Result<Arm> {
        model.reset("", &intact.train, &mut stream("weights"))?;
        let start = start.get_or_insert(model.snapshot()?);
        start_differences += model.changes_since(start)?;
        if let Some(data) = data {
            model.train_on(cx, &format!("{run} {name}"), training, data)?;
        }
        let state = model.snapshot()?;
        let arm = Arm { name, fit: model.embed(&fit.rows)?, test: model.embed(&test.rows)? };
        state_changes += model.changes_since(&state)?;
        Ok(arm)
    };
    let arms = [
        arm("untrained", None)?,
        arm("trained", Some(&intact))?,
        arm("permuted_views", Some(&permuted))?,
    ];
    let embeddings = arms.iter().flat_map(|arm| arm.fit.iter().chain(&arm.test));
    let length_error = largest(embeddings.map(|point| (length(point) - 1.0).abs()));
    let [untrained, trained, permuted_views] = arms;
    Ok(Pretraining {
        untrained,
        trained,
        permuted_views,
        parameters: model.parameters(),
        length_error,
        state_changes,
        start_differences,
    })
}

/// No model: two one-hot codes and the numbers, with each column standardised by `train`.
pub fn raw(train: &Sample, [fit, test]: [&Sample; 2]) -> Arm {
    let seen = Vec::from_iter(train.rows.iter().map(features));
    let scales = Vec::from_iter((0..seen[0].len()).map(|axis| {
        let column = Vec::from_iter(seen.iter().map(|point| point[axis]));
        (mean(&column), standard_deviation(&column).max(1e-8))
    }));
    let [fit, test] = [fit, test].map(|sample| {
        Vec::from_iter(sample.rows.iter().map(|row| {
            features(row)
                .iter()
                .zip(&scales)
                .map(|(x, (centre, spread))| (x - centre) / spread)
                .collect()
        }))
    });
    Arm { name: "raw", fit, test }
}

fn features(row: &Row) -> Point {
    let one_hot = |view| LABELS.map(|label| f64::from(row.text(view) == label));
    [&one_hot("first"), &one_hot("second"), row.vector("geometry")].concat()
}
