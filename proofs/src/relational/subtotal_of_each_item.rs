//! Targets can live inside a list of varying length, even an empty one. Every real item is answered
//! with its quantity times its price, and no empty slot is.
//!
//! # Example
//!
//! | Row | Items | Subtotals |
//! |---|---|---|
//! | test | 2.0 × 0.5, 0.5 × -1.2 | 1.0, -0.6 |
//! | test | none | none |
//! | permuted | 2.0 × 0.5, 0.5 × -1.2 | -0.6, 1.0 |
//!
//! # What it shows
//!
//! The same predictions score far worse against subtotals dealt out at random within the row, so
//! each answer is tied to its item and not just to its row.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, the model is 32 wide and takes 400 steps. relflow's is 64 wide and
//! takes 800.
//!
//! # Limits
//!
//! An item needs nothing from its neighbours.
//!
//! # Remaining work
//!
//! Answers that depend on earlier items, such as a running total.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training,
    controls::{each_list, reassigned},
    draws::shuffled,
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [4096, 1024, 2048], |_, rng, count| {
        let mut item = || {
            let (quantity, unit_price) = (rng.uniform(0.25, 2.0), rng.uniform(-1.5, 1.5));
            row! { quantity, unit_price, subtotal: quantity * unit_price }
        };
        Ok((0..count)
            .map(|row| row! { items: Vec::from_iter((0..row % (CAPACITY + 1)).map(|_| item())) })
            .collect())
    })?;
    let items = Branch::list("items", CAPACITY)
        .layers(2)
        .heads(2)
        .with(Field::number("quantity"))
        .with(Field::number("unit_price"))
        .with(Field::number("subtotal").hidden());
    let mut model = train(
        cx,
        &Branch::root("order").heads(2).with(items),
        32,
        Training::adam(0.001).steps(400),
        &data,
    )?;

    let permuted = permuted(&data.test, cx.stream("permuted"));
    let aligned = model.answer(&data.test, "items.subtotal")?.nrmse()?;
    let permuted = model.answer(&permuted, "items.subtotal")?.nrmse()?;
    let predictions = model.predict(&data.test, "items.subtotal")?;
    let wrong_width = predictions.answered().iter().filter(|slots| slots.len() != CAPACITY);
    let wrong_flags = predictions.answered().iter().zip(&data.test).filter(|(slots, row)| {
        !slots.iter().copied().eq((0..CAPACITY).map(|slot| slot < row.list("items").len()))
    });

    let mut measured = model.measurements();
    measured.add("aligned_nrmse", aligned);
    measured.add("permuted_target_nrmse", permuted);
    measured.add("permutation_gap", permuted - aligned);
    measured.add("wrong_width_rows", wrong_width.count() as f64);
    measured.add("wrong_flag_rows", wrong_flags.count() as f64);
    Ok(measured)
}

const CAPACITY: usize = 5;

fn permuted(rows: &[Row], mut rng: Stream) -> Vec<Row> {
    each_list(rows, "items", |items| {
        reassigned(items, "subtotal", shuffled(&mut rng, 0..items.len()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::column;

    #[test]
    fn the_control_moves_the_subtotals_and_no_input() {
        let item =
            |place: f64| row! { quantity: place, unit_price: -place, subtotal: -place * place };
        let rows = [0, 1, 5, 5].map(|length| {
            row! { items: Vec::from_iter((0..length).map(f64::from).map(item)) }
        });
        let moved = permuted(&rows, Stream::new(1, "permuted"));
        for input in ["items.quantity", "items.unit_price"] {
            assert_eq!(column(&moved, input), column(&rows, input));
        }
        assert_ne!(column(&moved, "items.subtotal"), column(&rows, "items.subtotal"));
    }
}
