//! The model infers a new straight line from four examples in the row, even when its slope and
//! intercept have signs that training never combined.
//!
//! # Example
//!
//! | Row | Examples (x, y) | Query | Answer |
//! |---|---|---|---|
//! | training | (-1, -1.5), (1, 0.5), … | 0.2 | -0.3 |
//! | training | (-1, 1.5), (1, -0.5), … | 0.2 | 0.3 |
//! | withheld | (-1, -0.5), (1, 1.5), … | 0.2 | 0.7 |
//!
//! # What it shows
//!
//! Every row has a line of its own, so nothing about it can be kept in the weights. A model that
//! sees only the query has no skill, and neither has one that is given another row's examples. A
//! least-squares fit shows that the examples suffice.
//!
//! # Limits
//!
//! The examples lie at nearly the same four places in every row, and the query between them, so a
//! fixed interpolation would do. The withheld lines are all alike, which is why exchanging their
//! examples is reported and not judged.
//!
//! # Remaining work
//!
//! Examples at arbitrary places, queries outside them, and curves.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, column,
    controls::{each_row, redealt},
    draws::{evenly, rows_of, shuffled},
    metrics::{mean, rmse},
    row, train,
};

/// The signs of a slope and of an intercept.
const FAMILIAR: [[f64; 2]; 3] = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0]];
const WITHHELD: [f64; 2] = [1.0, 1.0];

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [4096, 512, 2048], |_, rng, count| {
        Ok(evenly(rng, count, 3).into_iter().map(|signs| line(rng, FAMILIAR[signs])).collect())
    })?;
    let withheld = rows_of(cx.stream("withheld"), 2048, |rng| line(rng, WITHHELD));
    let bare = |rows: &[Row]| each_row(rows, |row| row.without("examples"));
    let queries = data.changed(|_, rows| bare(rows));

    let root = |name| {
        Branch::root(name)
            .heads(2)
            .with(Field::number("query"))
            .with(Field::number("answer").hidden())
    };
    let examples = Branch::list("examples", 4).heads(2).unreduced();
    let schema = root("line").with(examples.with(Field::number("x")).with(Field::number("y")));
    let training = Training::adamw(0.002).steps(600);
    let mut model = train(cx, &schema, 64, training, &data)?;
    let mut query_only = train(cx, &root("query_only"), 64, training, &queries)?;
    let states = [model.snapshot()?, query_only.snapshot()?];

    let mut measured = model.measurements();
    for (test, rows) in [("familiar", &data.test), ("withheld", &withheld)] {
        let intact = model.answer(rows, "answer")?.nrmse()?;
        let blind = query_only.answer(&bare(rows), "answer")?.nrmse()?;
        let permuted = redealt(rows, "examples", cx.stream("permuted"));
        let permuted = model.answer(&permuted, "answer")?.nrmse()?;
        let fitted = Vec::from_iter(rows.iter().map(least_squares));

        let mut add = |what, value| measured.add(format!("{test}_{what}"), value);
        add("nrmse", intact);
        add("query_only_nrmse", blind);
        add("query_only_ratio", blind / intact);
        add("permuted_nrmse", permuted);
        add("permuted_ratio", permuted / intact);
        add("least_squares_rmse", rmse(&fitted, &column(rows, "answer"))?);
    }
    let changes = model.changes_since(&states[0])? + query_only.changes_since(&states[1])?;
    measured.add("state_changes", changes);
    Ok(measured)
}

fn line(rng: &mut Stream, signs: [f64; 2]) -> Row {
    let (slope, intercept) =
        (signs[0] * rng.uniform(0.75, 1.75), signs[1] * rng.uniform(0.25, 1.0));
    let at = |x: f64, rng: &mut Stream| slope * x + intercept + 0.01 * rng.normal();
    let examples = [-1.0, -1.0 / 3.0, 1.0 / 3.0, 1.0].map(|place| {
        let x = place + rng.uniform(-0.04, 0.04);
        row! { x, y: at(x, rng) }
    });
    let query = rng.uniform(-0.8, 0.8);
    row! { query, answer: at(query, rng), examples: shuffled(rng, examples) }
}

/// The answer of the best line through the row's examples.
fn least_squares(row: &Row) -> f64 {
    let [x, y] = ["x", "y"].map(|field| column(row.list("examples"), field));
    let with_x = |values: &[f64]| -> f64 {
        x.iter().zip(values).map(|(own, value)| (own - mean(&x)) * value).sum()
    };
    mean(&y) + with_x(&y) / with_x(&x) * (row.number("query") - mean(&x))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn least_squares_recovers_an_exact_line() {
        let examples = [0.0, 1.0, 5.0].map(|x| row! { x, y: 2.0 * x + 1.0 });
        assert_eq!(least_squares(&row! { query: 10.0, examples: examples.to_vec() }), 21.0);
    }
}
