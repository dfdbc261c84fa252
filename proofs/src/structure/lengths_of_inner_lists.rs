//! Nesting is information. Two rows with the same amounts, grouped differently into inner lists,
//! get different answers after both levels are pooled.
//!
//! # Example
//!
//! | Row | Sessions | Largest total |
//! |---|---|---|
//! | first of a pair | (a, a), (a, a), (a, a) | 2a |
//! | second of a pair | (a), (a, a, a, a), (a) | 4a |
//!
//! # What it shows
//!
//! The two rows of a pair hold the same six amounts. Without the grouping the best answer is 3a for
//! both; the model beats that and recovers the difference between them.
//!
//! # Limits
//!
//! There are only two groupings, so telling them apart is enough. It does not show that the model
//! takes a maximum.
//!
//! # Remaining work
//!
//! Random groupings, with unequal amounts.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training,
    draws::items_of,
    metrics::{mean, rmse},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_bags(cx, [128, 32, 64], pair)?;
    let sessions = Branch::list("sessions", 3)
        .with(Branch::list("transactions", 4).with(Field::number("amount")));
    let schema = Branch::root("account")
        .with(sessions)
        .with(Field::number("largest_session_total").hidden());
    let mut model = train(cx, &schema, 24, Training::adamw(0.003).batch(64).steps(80), &data)?;

    let test = model.answer(&data.test, "largest_session_total")?;
    let flat_oracle = Vec::from_iter(test.truth.chunks(2).flat_map(|pair| [mean(pair); 2]));
    let pair_delta = |values: &[f64]| {
        mean(&Vec::from_iter(values.chunks(2).map(|pair| (pair[0] - pair[1]).abs())))
    };

    let mut measured = model.measurements();
    measured.add("test_rmse", test.rmse()?);
    measured.add("oracle_rmse_ratio", test.rmse()? / rmse(&flat_oracle, &test.truth)?);
    measured.add(
        "recovered_pair_delta_fraction",
        pair_delta(&test.predicted) / pair_delta(&test.truth),
    );
    Ok(measured)
}

fn pair(rng: &mut Stream) -> [Row; 2] {
    let amount = rng.uniform(0.4, 1.6);
    let session = |length| row! { transactions: items_of("amount", &vec![amount; length]) };
    [[2, 2, 2], [1, 4, 1]].map(|lengths| {
        let largest_session_total = amount * lengths[1] as f64;
        row! { sessions: lengths.map(session).to_vec(), largest_session_total }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::column;

    #[test]
    fn only_the_grouping_tells_a_pair_apart() {
        let [even, uneven] = pair(&mut Stream::new(1, "pair")).map(|row| [row]);
        let amounts = |rows| column(rows, "sessions.transactions.amount");
        assert_eq!(amounts(&even), amounts(&uneven));
        assert_eq!(column(&even, "largest_session_total"), [2.0 * amounts(&even)[0]]);
        assert_eq!(column(&uneven, "largest_session_total"), [4.0 * amounts(&even)[0]]);
    }
}
