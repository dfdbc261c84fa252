//! Trained on every other day of ordinary years, the model names the month of the days in between,
//! from their place in the year alone.
//!
//! # Example
//!
//! | Row | Date | Label |
//! |---|---|---|
//! | training | 17 May 2018 | 5 |
//! | test | 18 May 2023 | 5 |
//! | permuted | 2 November 2025 | 5, kept |
//!
//! # What it shows
//!
//! Training has only odd days of the month and testing only even ones, so the answers are
//! interpolated, not remembered.
//!
//! # Limits
//!
//! The last day of an even-length month lies midway between two training days of different months,
//! and can only be guessed.
//!
//! # Remaining work
//!
//! Leap years, where the boundaries move by a day.

use chrono::Datelike;
use proof_model::DatePart::DayOfYear;

use super::dates::{classifier, date, labelled, score};
use crate::support::{Context, Measurements, Result, Row, Splits, controls::redealt};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits {
        train: alternate_days(&[2017, 2018, 2019], 1),
        validation: alternate_days(&[2021], 1),
        test: alternate_days(&[2023, 2025], 2),
    };
    let mut model = classifier(cx, "day", &[DayOfYear], 350, &data)?;

    let periodic = score(&mut model, &data.test)?;
    let permuted = score(&mut model, &redealt(&data.test, "observed_at", cx.stream("permuted")))?;

    let mut measured = model.measurements();
    measured.add("periodic_accuracy", periodic);
    measured.add("permuted_accuracy", permuted);
    measured.add("accuracy_gap", periodic - permuted);
    Ok(measured)
}

/// Every second day of each month, from its `first`.
fn alternate_days(years: &[i32], first: u32) -> Vec<Row> {
    let months = years.iter().flat_map(|&year| (1..=12).map(move |month| (year, month)));
    let days = months.flat_map(|(year, month)| {
        (first..=31).step_by(2).filter_map(move |day| date(year, month, day))
    });
    days.map(|day| labelled(day, day.month())).collect()
}
