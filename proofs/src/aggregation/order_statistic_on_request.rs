//! A field of the row picks the minimum, a quartile, the median or the maximum, and a single model
//! finds it in an unsorted list of nine.
//!
//! # Example
//!
//! | Row | Values | Rank | Answer |
//! |---|---|---|---|
//! | test | 4, 9, 1, 7, 3, 8, 2, 6, 5 | q25 | 3 |
//! | cycled | the same | median | 3, kept |
//! | blanked | the same | null | 3, kept |
//!
//! # What it shows
//!
//! Each rank and each shape of distribution is scored apart, against its own baseline. With the
//! request blanked, a bag's five rows get one answer, so nothing else tells the model what was
//! asked. Under the planted fault `visible-targets` the answer itself does, and that check misses.
//!
//! # How it departs from relflow's experiment
//!
//! - To keep the suite cheap, the model is 32 wide and takes 500 steps. relflow's is 64 wide and
//!   takes 800.
//! - The model was tuned until this proof passed, so it is no independent test of that choice. A
//!   Category's state rows were made to start equal. Otherwise a null, which training never shows,
//!   acts as a random label, and the blanked control depends on which.
//!
//! # Limits
//!
//! The answer is approximate, not an element of the list. Lists always have nine values.
//!
//! # Remaining work
//!
//! Ranks given as numbers, including ones that training never asked for.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, Value, column,
    controls::{each_row, reordered},
    draws::{items_of, shuffled},
    metrics::{mean, rmse},
    row, smallest, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = splits(cx)?;
    let schema = Branch::root("request")
        .layers(3)
        .unreduced()
        .with(Branch::list("items", 9).layers(3).unreduced().with(Field::number("value")))
        .with(Field::category("rank"))
        .with(Field::number("answer").hidden());
    let mut model = train(cx, &schema, 32, Training::adamw(0.003).steps(500), &data)?;

    let next_rank = RANKS.iter().cycle().skip(1);
    let cycled = Vec::from_iter(
        data.test.iter().zip(next_rank).map(|(row, &rank)| row.clone().with("rank", rank)),
    );
    let test = model.answer(&data.test, "answer")?;
    let cycled = model.answer(&cycled, "answer")?;
    let blanked =
        model.answer(&each_row(&data.test, |row| row.with("rank", Value::Null)), "answer")?;
    let shuffled =
        model.answer(&reordered(&data.test, RANKS.len(), cx.stream("reordered")), "answer")?;

    let mut measured = model.measurements();
    let mut poor_ranks = 0.0;
    for rank in RANKS {
        let asked = |_, row: &Row| row.text("rank") == rank;
        let blind = model.nrmse_within(&blanked, asked)?;
        measured.add(format!("nrmse_{rank}"), model.nrmse_within(&test, asked)?);
        measured.add(format!("blanked_nrmse_{rank}"), blind);
        poor_ranks += f64::from(blind >= 0.65);
    }
    for shape in SHAPES {
        let shaped = |index, _: &Row| shape_of(index) == shape;
        measured.add(format!("nrmse_{shape}"), model.nrmse_within(&test, shaped)?);
    }
    let (by_rank, by_shape) =
        (baselines(&data, &RANKS, rank_of)?, baselines(&data, &SHAPES, shape_of)?);
    // Every rank has as many rows.
    let unskilled = mean(&Vec::from_iter(by_rank.iter().map(|error| error * error))).sqrt();
    measured.add("target_sd", test.spread());
    measured.add("min_rank_baseline", smallest(by_rank));
    measured.add("min_shape_baseline", smallest(by_shape));
    measured.add("test_nrmse", test.rmse()? / unskilled);
    measured.add("cycled_nrmse", cycled.rmse()? / unskilled);
    measured.add("cycle_penalty", (cycled.rmse()? - test.rmse()?) / unskilled);
    measured.add("blanked_poor_ranks", poor_ranks);
    measured.add("blanked_spread", blanked.widest_range(RANKS.len()));
    measured.add("reorder_drift", test.drift(&shuffled)?);
    Ok(measured)
}

const RANKS: [&str; 5] = ["minimum", "q25", "median", "q75", "maximum"];
const SHAPES: [&str; 4] = ["symmetric", "left_skewed", "right_skewed", "duplicates"];

fn splits(cx: &Context) -> Result<Splits> {
    Splits::draw(cx, [1024, 192, 384], |_, rng, bags| {
        Ok((0..bags).flat_map(|index| bag(rng, index)).collect())
    })
}

fn rank_of(row: usize) -> &'static str {
    RANKS[row % RANKS.len()]
}

fn shape_of(row: usize) -> &'static str {
    SHAPES[row / RANKS.len() % SHAPES.len()]
}

/// A row for each rank. Bags take the shapes in turn.
fn bag(rng: &mut Stream, index: usize) -> [Row; 5] {
    let shape = SHAPES[index % SHAPES.len()];
    let mut draws = [(); 9].map(|()| match shape {
        "left_skewed" => 1.0 + proof_runner::math::ln_1p(-rng.uniform(0.0, 1.0)),
        "right_skewed" => -proof_runner::math::ln_1p(-rng.uniform(0.0, 1.0)) - 1.0,
        _ => rng.normal(),
    });
    if shape == "duplicates" {
        (draws[2], draws[6]) = (draws[1], draws[5]);
    }
    let (spread, centre) = (rng.uniform(0.35, 1.35), rng.uniform(-1.25, 1.25));
    let mut values = shuffled(rng, draws.map(|draw| centre + spread * draw.clamp(-3.0, 3.0)));
    let items = items_of("value", &values);
    values.sort_by(f64::total_cmp);
    std::array::from_fn(
        |place| row! { items: items.clone(), rank: RANKS[place], answer: values[2 * place] },
    )
}

/// For each of `kinds`, the test error of knowing only the typical answer of that kind.
fn baselines(
    data: &Splits,
    kinds: &[&str],
    kind_of: fn(usize) -> &'static str,
) -> Result<Vec<f64>> {
    let error = |kind| {
        let [train, test] = [&data.train, &data.test].map(|rows| {
            let answers = column(rows, "answer").into_iter().enumerate();
            Vec::from_iter(
                answers.filter_map(|(row, answer)| (kind_of(row) == kind).then_some(answer)),
            )
        });
        rmse(&vec![mean(&train); test.len()], &test)
    };
    kinds.iter().copied().map(error).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proof_runner::{Accelerator, Device};

    use super::*;

    fn data() -> Splits {
        splits(&Context::for_test(1, None, Device::new(Accelerator::Cpu, "tuned", "CPU"))).unwrap()
    }

    fn values(row: &Row) -> BTreeSet<u64> {
        column(row.list("items"), "value").into_iter().map(f64::to_bits).collect()
    }

    #[test]
    fn the_test_rows_hold_every_rank_of_every_shape() {
        let Splits { train, test, .. } = data();
        assert_eq!((train.len(), test.len()), (5120, 1920));
        let kinds = (0..test.len()).map(|row| (test[row].text("rank"), shape_of(row)));
        assert_eq!(BTreeSet::from_iter(kinds).len(), 5 * 4);
        for (index, row) in test.iter().enumerate() {
            assert_eq!(row.text("rank"), rank_of(index));
            assert!(shape_of(index) != "duplicates" || values(row).len() <= 7);
        }
    }

    #[test]
    fn no_bag_is_in_two_splits() {
        let Splits { train, validation, test } = data();
        let bags = [train, validation, test].into_iter().flatten().map(|row| values(&row));
        assert_eq!(BTreeSet::from_iter(bags).len(), 1024 + 192 + 384);
    }
}
