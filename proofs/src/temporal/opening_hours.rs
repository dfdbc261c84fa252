//! Opening hours that depend on the weekday and the hour can be learned from both parts of a date
//! together, and from neither alone.
//!
//! # Example
//!
//! | Time | Label |
//! |---|---|
//! | Tuesday 10:00 | open |
//! | Tuesday 22:00 | closed |
//! | Sunday 10:00 | closed |
//!
//! # What it shows
//!
//! Three models get the same rows and budget. Either part alone can reach 0.75 at most, so the rest
//! comes from combining them. Under the planted fault `whole-dates`, every model sees both parts, and
//! the two controls pass that ceiling.
//!
//! # Limits
//!
//! The test year is new, but its pairings of day and hour are not. There are no holidays or time
//! zones.
//!
//! # Remaining work
//!
//! Hold some pairings out of training.

use chrono::{NaiveDate, TimeDelta};
use proof_model::DatePart::{DayOfWeek, HourOfDay};

use super::dates::{classifier, labelled, score};
use crate::support::{Context, Measurements, Result, Row, Splits, draws::shuffled};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [1024, 512, 1024], |split, rng, count| {
        let (monday, weeks) = match split {
            "train" => ("2017-01-02", 52),
            "validation" => ("2021-01-04", 26),
            _ => ("2025-01-06", 52),
        };
        Ok(shuffled(rng, timetable(monday.parse()?, weeks, count as i64)))
    })?;
    let mut both = classifier(cx, "day_and_hour", &[DayOfWeek, HourOfDay], 160, &data)?;

    let composed = score(&mut both, &data.test)?;
    let day_only = score(&mut classifier(cx, "day", &[DayOfWeek], 160, &data)?, &data.test)?;
    let hour_only = score(&mut classifier(cx, "hour", &[HourOfDay], 160, &data)?, &data.test)?;

    let mut measured = both.measurements();
    measured.add("composed_accuracy", composed);
    measured.add("day_only_accuracy", day_only);
    measured.add("hour_only_accuracy", hour_only);
    measured.add("accuracy_gap", composed - day_only.max(hour_only));
    Ok(measured)
}

/// Half open, a quarter closed by the hour and a quarter closed by the day.
fn timetable(monday: NaiveDate, weeks: i64, count: i64) -> impl Iterator<Item = Row> {
    let at = move |row: i64, day, hour, label| {
        let midnight =
            chrono::NaiveDateTime::from(monday) + TimeDelta::days(7 * (row % weeks) + day);
        labelled(midnight + TimeDelta::hours(hour), label)
    };
    let off_hour = |number| if number < 9 { number } else { number + 8 };
    let open = (0..count / 2).map(move |row| at(row, row % 5, 9 + row % 8, "open"));
    let nights = (0..count / 4).map(move |row| at(row, row % 5, off_hour(row % 16), "closed"));
    let weekends = (0..count / 4).map(move |row| at(row, 5 + row % 2, 9 + row % 8, "closed"));
    open.chain(nights).chain(weekends)
}
