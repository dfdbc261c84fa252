//! A date part that is left out cannot be recovered from another: the weekday is guessed at chance
//! from a date's place in the year, and read off once it is supplied.
//!
//! # Example
//!
//! | Date | Day of year | Label |
//! |---|---|---|
//! | 1 January 2001 | 1 | Mon |
//! | 1 January 2002 | 1 | Tue |
//! | 1 January 2003 | 1 | Wed |
//!
//! # What it shows
//!
//! This documents a limitation, with its cure. Every day number occurs once with every weekday, so
//! one in seven is the best possible, and anything more would be a leak from the rest of the date.
//! The planted fault `whole-dates` is such a leak. The second model is the positive control.
//!
//! # Limits
//!
//! The second model is simply shown the answer, as a point on a circle.
//!
//! # Remaining work
//!
//! Whether the year and the day of the year together are enough.

use anyhow::Context as _;
use chrono::{Datelike, NaiveDate};
use proof_model::DatePart::{DayOfWeek, DayOfYear};

use super::dates::{classifier, labelled, score};
use crate::support::{Context, Measurements, Result, Row, Splits};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits {
        train: every_pairing(1901)?,
        validation: every_pairing(1951)?,
        test: every_pairing(2001)?,
    };
    let mut helped = classifier(cx, "day_and_weekday", &[DayOfYear, DayOfWeek], 56, &data)?;

    let with_weekday = score(&mut helped, &data.test)?;
    let day_only = score(&mut classifier(cx, "day", &[DayOfYear], 56, &data)?, &data.test)?;

    let mut measured = helped.measurements();
    measured.add("day_only_accuracy", day_only);
    measured.add("with_weekday_accuracy", with_weekday);
    measured.add("accuracy_gap", with_weekday - day_only);
    Ok(measured)
}

/// Every fifth day of the year on each weekday, from the ordinary years among the 35 from `first`.
fn every_pairing(first: i32) -> Result<Vec<Row>> {
    let pairings = (1..=361).step_by(5).flat_map(|day| (0..7).map(move |weekday| (day, weekday)));
    pairings
        .map(|(day, weekday)| {
            let mut dates =
                (first..first + 35).filter_map(|year| NaiveDate::from_yo_opt(year, day));
            let date = dates
                .find(|date| !date.leap_year() && date.weekday().num_days_from_sunday() == weekday);
            let date = date.with_context(|| {
                format!("day {day} is not weekday {weekday} in any ordinary year from {first}")
            })?;
            Ok(labelled(date, date.weekday()))
        })
        .collect()
}
