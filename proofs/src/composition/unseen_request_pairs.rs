//! The model answers pairings of a group and an operation that training left out.
//!
//! # Example
//!
//! | Amber items | Asked | In training | Answer |
//! |---|---|---|---|
//! | 0.2, 1.0 | min of amber | yes | 0.2 |
//! | the same | max of amber | yes | 1.0 |
//! | the same | mean of amber | never | 0.6 |
//!
//! # What it shows
//!
//! Each group is asked for two of the three operations, and each operation of two of the three
//! groups, so a withheld pair needs selecting and computing to have been learned apart. A second
//! model trains on all nine pairs. Asking either for the wrong group, or the wrong operation, makes
//! it worse, so both halves of the request are read. Given the pair as one label, in the
//! `joint-request` ablation, the model has nothing to compose.
//!
//! # How it departs from relflow's experiment
//!
//! The model and its training were tuned on this proof, so it is no independent test of these choices.
//!
//! - The root has `searching_lists`, which relflow lacks. Each field of the request looks for its like
//!   among the items, and a label starts with the same row in both Enums that declare it. The schema
//!   does not say which field names the items, or what to compute from them. Without it, the items are
//!   conditioned on the mean of both fields. In training each operation meets only two groups, so it
//!   can then help to choose the group, and on some seeds a withheld pair is missed by far.
//! - The rate warms up over the first tenth of the steps, where relflow's is constant.
//!
//! Adam's second decay is 0.95, as in relflow's experiment. The suite's usual 0.999 was tried first.
//!
//! # Limits
//!
//! Searching favours the items that a request names from the first step, so choosing them is in large
//! part the design's doing. This proof does not show that the default model composes.
//! Only eight trial seeds were run at full size, on which the worst withheld pair had an nRMSE of
//! 0.05 to 0.25.
//!
//! A group has two values near one centre. Its three statistics are close, so an answer of the
//! right group and the wrong operation is not far off: the mean in place of a minimum or maximum has
//! an nRMSE of about 0.34, which is within the bound. So the bound on the withheld pairs shows that
//! selecting carries over, and only their own figures show how far computing does.
//!
//! # Remaining work
//!
//! Larger groups, and operations that differ more, such as a sum and a range.

use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, ablated,
    controls::each_row,
    draws::{evenly, shuffled},
    largest,
    metrics::{mean, rmse},
    row, rows_to_score, train,
};

const GROUPS: [&str; 3] = ["amber", "blue", "coral"];
const OPERATIONS: [&str; 3] = ["mean", "min", "max"];

/// The places of a group and of an operation in their lists. Equal places are withheld.
type Pair = (usize, usize);

pub fn prove(cx: &Context) -> Result<Measurements> {
    let is_joint = ablated(cx, "separate-requests")?;
    let shown_if = |is_shown, field: Field| if is_shown { field } else { field.inactive() };
    let training = Training::adamw(0.002).square_decay(0.95).steps(600);
    let mut measured = Measurements::new();
    for (arm, withholds) in [("restricted", true), ("complete", false)] {
        let data = splits(cx, withholds)?;
        let items = Branch::list("items", 6).heads(2).unreduced();
        let schema = Branch::root(arm)
            .heads(2)
            .searching_lists()
            .with(shown_if(!is_joint, Field::enumeration("selected_group", &GROUPS)))
            .with(shown_if(!is_joint, Field::enumeration("operation", &OPERATIONS)))
            .with(shown_if(is_joint, Field::category("request")))
            .with(items.with(Field::enumeration("group", &GROUPS)).with(Field::number("value")))
            .with(Field::number("answer").hidden());
        let mut model = train(cx, &schema, 64, training, &data)?;
        let mut add = |what: &str, value| measured.add(format!("{arm}_{what}"), value);
        add("parameters", model.parameters() as f64);

        let test = model.answer(&data.test, "answer")?;
        let guesses = OPERATIONS.map(|operation| {
            let asked = data.train.iter().filter(|row| row.text("operation") == operation);
            mean(&Vec::from_iter(asked.map(|row| row.number("answer"))))
        });
        let (mut seen, mut withheld, mut baselines) = (Vec::new(), Vec::new(), Vec::new());
        for pair @ (group, operation) in pairs(false) {
            let asked = test.among(|row| asks(&data.test[row], pair));
            let asked = Answers { baseline: guesses[operation], ..asked };
            add(&format!("{}_{}_nrmse", GROUPS[group], OPERATIONS[operation]), asked.nrmse()?);
            if group == operation { &mut withheld } else { &mut seen }.push(asked.nrmse()?);
            baselines.push(asked.baseline_rmse()?);
        }
        add("worst_seen_nrmse", largest(seen));
        add("worst_withheld_nrmse", largest(withheld));

        let baseline = rmse(&baselines, &[0.0; 9])?;
        let intact = test.rmse()? / baseline;
        add("nrmse", intact);
        for (what, field, labels) in
            [("group", "selected_group", GROUPS), ("operation", "operation", OPERATIONS)]
        {
            let wrong =
                model.answer(&cycled(&data.test, field, labels), "answer")?.rmse()? / baseline;
            add(&format!("wrong_{what}_nrmse"), wrong);
            add(&format!("wrong_{what}_penalty"), wrong - intact);
        }
    }
    Ok(measured)
}

fn pairs(withholds: bool) -> Vec<Pair> {
    let all = (0..9).map(|pair| (pair / 3, pair % 3));
    all.filter(|(group, operation)| !withholds || group != operation).collect()
}

fn splits(cx: &Context, withholds: bool) -> Result<Splits> {
    Splits::draw(cx, [4608, 576, rows_to_score(cx, 2304)], |split, rng, count| {
        let pairs = pairs(withholds && split != "test");
        let order = evenly(rng, count, pairs.len());
        Ok(order.into_iter().map(|pair| request(rng, pairs[pair])).collect())
    })
}

fn request(rng: &mut Stream, (group, operation): Pair) -> Row {
    let values = GROUPS.map(|_| {
        let centre = rng.uniform(-1.5, 1.5);
        [(); 2].map(|()| centre + rng.uniform(-0.8, 0.8))
    });
    let items = GROUPS.into_iter().zip(values);
    let items = items.flat_map(|(group, values)| values.map(|value| row! { group, value }));
    let [a, b] = values[group];
    with_joint_request(row! {
        selected_group: GROUPS[group],
        operation: OPERATIONS[operation],
        items: shuffled(rng, items),
        answer: [(a + b) / 2.0, a.min(b), a.max(b)][operation] + 0.02 * rng.normal(),
    })
}

/// Adds the pair as one label, which only the `joint-request` ablation reads.
fn with_joint_request(row: Row) -> Row {
    let request = format!("{} of {}", row.text("operation"), row.text("selected_group"));
    row.with("request", request)
}

fn asks(row: &Row, (group, operation): Pair) -> bool {
    row.text("selected_group") == GROUPS[group] && row.text("operation") == OPERATIONS[operation]
}

/// Every row with `field` moved on to the next of its `labels`.
fn cycled(rows: &[Row], field: &'static str, labels: [&str; 3]) -> Vec<Row> {
    each_row(rows, |row| {
        let place = labels.iter().take_while(|label| **label != row.text(field)).count();
        with_joint_request(row.with(field, labels[(place + 1) % 3]))
    })
}

#[cfg(test)]
mod tests {
    use proof_runner::{Accelerator, Device};

    use super::*;

    #[test]
    fn the_withheld_pairs_are_in_the_test_rows_alone() {
        let cx = Context::for_test(1, None, Device::new(Accelerator::Cpu, "tuned", "CPU"));
        let data = splits(&cx, true).unwrap();
        for pair in pairs(false) {
            let counts = [&data.train, &data.validation, &data.test]
                .map(|rows| rows.iter().filter(|row| asks(row, pair)).count());
            assert_eq!(counts, if pair.0 == pair.1 { [0, 0, 256] } else { [768, 96, 256] });
        }
    }
}
