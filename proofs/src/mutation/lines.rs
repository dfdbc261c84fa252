//! Targets that are linear in two inputs, `a` and `b`.

use crate::support::{
    Branch, Context, Field, Result, Row, Splits, Stream, controls::each_row, row,
};

/// A target's name, and its slopes in `a` and `b`.
pub type Line = (&'static str, f64, f64);

pub const U: Line = ("u", 1.0, 2.0);
pub const V: Line = ("v", 2.0, -1.0);
pub const W: Line = ("w", 3.0, 1.0);
pub const Y: Line = ("y", 1.0, 1.0);

pub fn schema(name: &'static str, lines: &[Line]) -> Branch {
    let inputs = Branch::root(name).with(Field::number("a")).with(Field::number("b"));
    lines.iter().fold(inputs, |schema, line| schema.with(Field::number(line.0).hidden()))
}

/// The rows of one phase. The inputs are the same whichever `lines` are asked for.
pub fn phase(cx: &Context, name: &str, sizes: [usize; 3], lines: &[Line]) -> Result<Splits> {
    Splits::named(cx, name, sizes, |_, rng, count| {
        Ok((0..count).map(|_| record(rng, lines)).collect())
    })
}

fn record(rng: &mut Stream, lines: &[Line]) -> Row {
    let (a, b) = (rng.uniform(-1.0, 1.0), rng.uniform(-1.0, 1.0));
    lines.iter().fold(row! { a, b }, |row, (name, p, q)| row.with(name, p * a + q * b))
}

pub fn without_b(rows: &[Row]) -> Vec<Row> {
    each_row(rows, |row| row.without("b"))
}

pub fn with_b_negated(rows: &[Row]) -> Vec<Row> {
    rows.iter().map(|row| row.clone().with("b", -row.number("b"))).collect()
}
