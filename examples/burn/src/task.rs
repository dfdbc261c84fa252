//! The data: rows of tokens, in which A and B each stand once among fillers. Does A come first?

use proof_runner::Stream;

pub const LENGTH: usize = 6;
pub const TOKENS: usize = 8;
const A: i32 = 0;
const B: i32 = 1;

#[derive(Clone)]
pub struct Row {
    pub tokens: [i32; LENGTH],
    pub a_is_first: bool,
}

/// Draws rows in which the distance between A and B is one that `is_allowed`.
pub fn rows(rng: &mut Stream, count: usize, is_allowed: impl Fn(usize) -> bool) -> Vec<Row> {
    let mut rows = Vec::new();
    while rows.len() < count {
        let [a, b] = [(); 2].map(|()| rng.integer(0, LENGTH - 1));
        if a != b && is_allowed(a.abs_diff(b)) {
            let mut tokens = [(); LENGTH].map(|()| rng.integer(2, TOKENS - 1) as i32);
            (tokens[a], tokens[b]) = (A, B);
            rows.push(Row { tokens, a_is_first: a < b });
        }
    }
    rows
}

/// The control: each row keeps its tokens and its label, and loses its order.
pub fn shuffled(rng: &mut Stream, rows: &[Row]) -> Vec<Row> {
    let mut rows = rows.to_vec();
    rows.iter_mut().for_each(|row| rng.shuffle(&mut row.tokens));
    rows
}
