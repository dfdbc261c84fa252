//! Number and Quantile inputs both serve tasks of rank and tasks of size. As targets, the type and
//! the loss together decide which statistic is learned.
//!
//! # Example
//!
//! The best answers for three groups of log-normal targets:
//!
//! | Target and loss | Statistic | Low | Middle | High |
//! |---|---|---|---|---|
//! | Number, squared | The mean | 0.84 | 1.38 | 2.27 |
//! | Either, absolute | The median | 0.61 | 1 | 1.65 |
//! | Quantile, squared | The value at the mean percentile | 0.69 | 1 | 1.46 |
//!
//! # What it shows
//!
//! Eight models read a skewed input as either type, and say which half it lies in or give a
//! multiple of it. Half of them train on rows where one input in fifty is a hundred times too large.
//! Four more see only a group, and each must land near the statistic that its loss defines. The two
//! with squared error must also differ, as their statistics do.
//!
//! # How it departs from relflow's experiment
//!
//! The Quantile field is that of P067, and the absolute error has one term, as P079 describes. That
//! the two optima lie apart does not depend on the seed, so it is a unit test.
//!
//! # Limits
//!
//! The contaminated models, and the scores in the tail, are reported and not judged. The tolerance
//! is too wide to tell the median from the value at the mean percentile.
//!
//! # Remaining work
//!
//! Contaminated targets, and groups whose three statistics lie further apart.

use std::f64::consts::SQRT_2;

use proof_runner::math::{erf, exp, exp_m1, ln};

use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Trained, Training, ablated,
    controls::{each_row, redealt},
    draws::evenly,
    metrics::{mean, rmse},
    row, rows_to_score, train,
};

type Kind = fn(&'static str) -> Field;

const GROUPS: [&str; 3] = ["low", "middle", "high"];
/// The mean of each group's log target, and their common standard deviation.
const CENTRES: [f64; 3] = [-0.5, 0.0, 0.5];
const SPREAD: f64 = 0.8;

pub fn prove(cx: &Context) -> Result<Measurements> {
    let quantile: Kind = if ablated(cx, "ranks")? { Field::number } else { Field::quantile };
    let mut measured = Measurements::new();
    as_inputs(cx, quantile, &mut measured)?;
    as_targets(cx, quantile, &mut measured)?;
    Ok(measured)
}

fn sizes(cx: &Context) -> [usize; 3] {
    [8192, 1024, rows_to_score(cx, 4096)]
}

fn trained<'a>(
    cx: &Context,
    name: &'static str,
    [input, target]: [Field; 2],
    data: &'a Splits,
) -> Result<Trained<'a>> {
    let schema = Branch::root(name).heads(2).with(input).with(target.hidden());
    train(cx, &schema, 64, Training::adamw(0.002).steps(400), data)
}

fn as_inputs(cx: &Context, quantile: Kind, measured: &mut Measurements) -> Result<()> {
    let clean = Splits::of_rows(cx, sizes(cx), |rng| {
        let place = rng.uniform(0.0, 1.0);
        let (x, rank) = (exp_m1(4.0 * place), if place > 0.5 { "upper" } else { "lower" });
        row! { x, rank, amount: 0.2 * x + 0.1 * rng.normal() }
    })?;
    let dirty = clean.changed(|split, rows| {
        let mut rng = cx.stream("contamination");
        each_row(rows, |row| {
            let (x, is_hit) = (row.number("x"), split == "train" && rng.uniform(0.0, 1.0) < 0.02);
            row.with("x", if is_hit { 100.0 * x } else { x })
        })
    });
    let in_tail = Vec::from_iter(clean.test.iter().map(|row| row.number("x") > exp_m1(4.0 * 0.95)));

    for ([of_rank, of_amount], kind, data) in [
        (["number_rank", "number_amount"], Field::number as Kind, &clean),
        (["quantile_rank", "quantile_amount"], quantile, &clean),
        (["contaminated_number_rank", "contaminated_number_amount"], Field::number, &dirty),
        (["contaminated_quantile_rank", "contaminated_quantile_amount"], quantile, &dirty),
    ] {
        let without = |field| data.changed(|_, rows| each_row(rows, |row| row.without(field)));
        let permuted = |data: &Splits| redealt(&data.test, "x", cx.stream("permuted"));

        let ranks = without("amount");
        let target = Field::enumeration("rank", &["lower", "upper"]);
        let mut model = trained(cx, of_rank, [kind("x"), target], &ranks)?;
        let test = halves(&mut model, &ranks.test)?;
        let mut add = |what, value| measured.add(format!("{of_rank}_{what}"), value);
        add("accuracy", test.accuracy()?);
        add("permuted_accuracy", halves(&mut model, &permuted(&ranks))?.accuracy()?);
        add("tail_accuracy", test.among(|row| in_tail[row]).accuracy()?);
        add("bulk_accuracy", test.among(|row| !in_tail[row]).accuracy()?);

        let amounts = without("rank");
        let mut model = trained(cx, of_amount, [kind("x"), Field::number("amount")], &amounts)?;
        let test = model.answer(&amounts.test, "amount")?;
        let mut add = |what, value| measured.add(format!("{of_amount}_{what}"), value);
        add("nrmse", test.nrmse()?);
        add("permuted_nrmse", model.answer(&permuted(&amounts), "amount")?.nrmse()?);
        add("tail_rmse", test.among(|row| in_tail[row]).rmse()?);
        add("bulk_rmse", test.among(|row| !in_tail[row]).rmse()?);
    }
    Ok(())
}

/// The probability of the upper half, beside whether each row is in it.
fn halves(model: &mut Trained, rows: &[Row]) -> Result<Answers> {
    let truth = rows.iter().map(|row| f64::from(row.text("rank") == "upper")).collect();
    Ok(Answers { predicted: model.probability_of(rows, "rank", "upper")?, truth, baseline: 0.5 })
}

fn as_targets(cx: &Context, quantile: Kind, measured: &mut Measurements) -> Result<()> {
    let data = Splits::named(cx, "groups", sizes(cx), |_, rng, count| {
        Ok(Vec::from_iter(evenly(rng, count, 3).into_iter().map(|group| {
            row! { group: GROUPS[group], target: exp(CENTRES[group] + SPREAD * rng.normal()) }
        })))
    })?;
    let mut arm = |name, target, optima: [f64; 3]| -> Result<[f64; 3]> {
        let mut model = trained(cx, name, [Field::enumeration("group", &GROUPS), target], &data)?;
        let test = model.answer(&data.test, "target")?;
        let answers = GROUPS
            .map(|group| mean(&test.among(|row| data.test[row].text("group") == group).predicted));
        let errors = [0, 1, 2].map(|group| (answers[group] / optima[group] - 1.0).abs());
        let ranks =
            |values: &[f64]| Vec::from_iter(values.iter().map(|&y| share_below(ln(y), SPREAD)));

        let mut add = |what, value| measured.add(format!("{name}_{what}"), value);
        add("optimum_error", mean(&errors));
        add("rmse", test.rmse()?);
        add("mae", test.mae());
        // An answer can be negative, which is below every target.
        let floored = Vec::from_iter(test.predicted.iter().map(|y| y.clamp(0.0, f64::INFINITY)));
        add("percentile_rmse", rmse(&ranks(&floored), &ranks(&test.truth))?);
        Ok(answers)
    };
    let by_size = arm("number_mse", Field::number("target"), means())?;
    let by_rank = arm("quantile_mse", quantile("target"), at_mean_percentiles())?;
    arm("number_mae", Field::number("target").absolute_error(), CENTRES.map(exp))?;
    arm("quantile_mae", quantile("target").absolute_error(), CENTRES.map(exp))?;
    measured.add("separation", separation(by_size, by_rank));
    Ok(())
}

fn means() -> [f64; 3] {
    CENTRES.map(|centre| exp(centre + SPREAD * SPREAD / 2.0))
}

/// The share below `point` of an even mixture of normals, one at each centre.
fn share_below(point: f64, spread: f64) -> f64 {
    mean(&CENTRES.map(|centre| (1.0 + erf((point - centre) / (spread * SQRT_2))) / 2.0))
}

/// For each group, the target whose percentile is the group's mean percentile, by bisection.
fn at_mean_percentiles() -> [f64; 3] {
    CENTRES.map(|centre| {
        let wanted = share_below(centre, SPREAD * SQRT_2);
        let (mut low, mut high) = (-4.0, 4.0);
        for _ in 0..50 {
            let middle = (low + high) / 2.0;
            if share_below(middle, SPREAD) < wanted { low = middle } else { high = middle }
        }
        exp(low)
    })
}

/// How far the first answers lie above the second, as a share of the groups' true means.
fn separation(by_size: [f64; 3], by_rank: [f64; 3]) -> f64 {
    mean(&[0, 1, 2].map(|group| (by_size[group] - by_rank[group]) / means()[group]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_optima_have_their_known_values_and_lie_well_apart() {
        let thousandths = |values: [f64; 3]| values.map(|value| (1000.0 * value).round());
        assert_eq!(thousandths(means()), [835.0, 1377.0, 2270.0]);
        assert_eq!(thousandths(at_mean_percentiles()), [687.0, 1000.0, 1456.0]);
        assert!((separation(means(), at_mean_percentiles()) - 0.27).abs() < 0.005);
    }
}
