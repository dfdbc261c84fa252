//! Covariance can be learned with no preprocessing, from eight points, and the model really uses
//! the pairing of each x with its y.
//!
//! # Example
//!
//! | Row | Pairs (abridged) | Label |
//! |---|---|---|
//! | test | (-1, -1), (0, 0), (1, 1) | 0.67 |
//! | shifted | (-1, 1), (0, -1), (1, 0) | 0.67, kept |
//!
//! # What it shows
//!
//! Shifting the y values along keeps both sets of numbers and destroys only their pairing. The
//! error that this adds is the part of the answer that came from pairs.
//!
//! # How it departs from relflow's experiment
//!
//! To keep the suite cheap, the model takes 600 steps, where relflow's takes 1100.
//!
//! # Limits
//!
//! Every list has eight items, and the relation between x and y is linear.
//!
//! # Remaining work
//!
//! Lists of varying length, and correlation, which also needs both spreads.

use super::{
    lists::{attended, predicting, training},
    moments,
};
use crate::support::{
    Context, Measurements, Result, Row, Splits, Stream,
    controls::{each_list, rotated},
    row, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::of_rows(cx, [1536, 384, 768], record)?;
    let schema = predicting("covariance", attended(8, &["x", "y"]).unreduced());
    let mut model = train(cx, &schema, 32, training(600), &data)?;

    let test = model.answer(&data.test, "covariance")?;
    let shifted =
        model.answer(&shifted(&data.test, cx.stream("shifted")), "covariance")?.nrmse()?;

    let mut measured = model.measurements();
    measured.add("baseline_rmse", test.baseline_rmse()?);
    measured.add("test_nrmse", test.nrmse()?);
    measured.add("shifted_nrmse", shifted);
    measured.add("shift_penalty", shifted - test.nrmse()?);
    Ok(measured)
}

fn record(rng: &mut Stream) -> Row {
    let (xs, ys, covariance) = moments::correlated_values(rng);
    row! { items: Vec::from_iter(xs.into_iter().zip(ys).map(|(x, y)| row! { x, y })), covariance }
}

fn shifted(rows: &[Row], mut rng: Stream) -> Vec<Row> {
    each_list(rows, "items", |items| rotated(items, "y", rng.integer(1, 7)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{column, draws::rows_of};

    #[test]
    fn shifting_moves_every_y_and_keeps_the_labels_and_so_the_baseline() {
        let rows = rows_of(Stream::new(1, "test"), 64, record);
        let moved = shifted(&rows, Stream::new(1, "shifted"));
        for kept in ["covariance", "items.x"] {
            assert_eq!(column(&moved, kept), column(&rows, kept));
        }
        assert!(
            column(&moved, "items.y").iter().zip(column(&rows, "items.y")).all(|(a, b)| *a != b)
        );
    }
}
