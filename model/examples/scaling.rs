//! Times a whole experiment of P014's shape, then the same with ten times the steps or the rows.
//!
//! `cargo run --release --example scaling`

use std::time::Instant;

use proof_model::{Branch, Design, Device, Error, Field, Model, Row, Training, row};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const ROWS: usize = 4096;
const STEPS: usize = 100;

fn main() -> Result<(), Error> {
    println!("| Rows | Steps | Seconds | Times the first |\n|---:|---:|---:|---:|");
    let mut first = None;
    for (rows, steps) in [(1, 1), (1, 10), (10, 1), (10, 10)] {
        let (rows, steps) = (rows * ROWS, steps * STEPS);
        let started = Instant::now();
        experiment(rows, steps)?;
        let seconds = started.elapsed().as_secs_f64();
        let ratio = seconds / *first.get_or_insert(seconds);
        println!("| {rows} | {steps} | {seconds:.2} | {ratio:.1} |");
    }
    Ok(())
}

/// Draws the rows, trains on them, and answers every one.
fn experiment(rows: usize, steps: usize) -> Result<(), Error> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let rows = Vec::from_iter((0..rows).map(|_| weighted_items(&mut rng)));
    let items = Branch::list("items", 6).layers(2);
    let schema = Branch::root("record")
        .layers(2)
        .with(items.with(Field::number("value")).with(Field::number("weight")))
        .with(Field::number("total").hidden());
    let mut model = Model::new(&schema, Design::new(32), &rows, &Device::tuned(), &mut rng)?;
    model.train(Training::adamw(0.003).batch(64).steps(steps), &rows, &[], &mut rng, |_| ())?;
    model.predict(&rows, "total").map(drop)
}

fn weighted_items(rng: &mut ChaCha8Rng) -> Row {
    let pairs: [[f64; 2]; 6] = rng.random();
    let total: f64 = pairs.iter().map(|[value, weight]| value * weight).sum();
    row! { items: pairs.map(|[value, weight]| row! { value, weight }).to_vec(), total }
}
