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
//! asked.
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
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [1024, 192, 384], |_, rng, bags| {
        Ok((0..bags).flat_map(|index| bag(rng, index)).collect())
    })?;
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
        let shaped = |index: usize, _: &Row| SHAPES[index / RANKS.len() % SHAPES.len()] == shape;
        measured.add(format!("nrmse_{shape}"), model.nrmse_within(&test, shaped)?);
    }
    let unskilled = rank_baseline_rmse(&data.train, &data.test)?;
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

/// What a model scores that knows only the typical answer to each request.
fn rank_baseline_rmse(train: &[Row], test: &[Row]) -> Result<f64> {
    let answers = column(train, "answer");
    let of_rank = |place| Vec::from_iter(answers.iter().copied().skip(place).step_by(RANKS.len()));
    let means = Vec::from_iter((0..RANKS.len()).map(|place| mean(&of_rank(place))));
    rmse(&means.repeat(test.len() / RANKS.len()), &column(test, "answer"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::metrics::standard_deviation;

    #[test]
    fn no_rank_or_shape_can_be_answered_with_a_constant() {
        let mut rng = Stream::new(1, "bags");
        let bags = Vec::from_iter((0..384).map(|index| bag(&mut rng, index)));
        let spread = |rows: Vec<Row>| standard_deviation(&column(&rows, "answer"));
        for place in 0..RANKS.len() {
            assert!(spread(bags.iter().map(|bag| bag[place].clone()).collect()) > 0.6);
        }
        for shape in 0..SHAPES.len() {
            assert!(spread(bags.iter().skip(shape).step_by(4).flatten().cloned().collect()) > 0.8);
        }
    }
}
