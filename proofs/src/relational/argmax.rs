//! The payload of the best of three items, through whichever reductions a proof chooses.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training,
    controls::{each_list, rotated},
    row, train,
};

/// Trains `root` over `items`, both as yet without members, and scores it with and without
/// the pairing.
pub fn experiment(cx: &Context, root: Branch, items: Branch) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [4096, 1024, 2048], |rng| {
        let items = [(); 3].map(|()| row! { score: rng.uniform(-2.0, 2.0), payload: rng.normal() });
        let best = items.iter().fold(&items[0], |best, item| {
            if item.number("score") > best.number("score") { item } else { best }
        });
        row! { answer: best.number("payload"), items: items.to_vec() }
    })?;
    let schema = root
        .with(items.with(Field::number("score")).with(Field::number("payload")))
        .with(Field::number("answer").hidden().absolute_error());
    let mut model = train(cx, &schema, 32, Training::adamw(0.003).steps(800), &data)?;

    let broken = each_list(&data.test, "items", |items| rotated(items, "payload", 1));
    let intact = model.answer(&data.test, "answer")?.nrmse()?;
    let broken = model.answer(&broken, "answer")?.nrmse()?;

    let mut measured = model.measurements();
    measured.add("intact_nrmse", intact);
    measured.add("broken_nrmse", broken);
    measured.add("corruption_gap", broken - intact);
    Ok(measured)
}
