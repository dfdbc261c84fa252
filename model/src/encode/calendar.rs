//! Each part of a date is a point on its own circle.

use chrono::{Datelike, NaiveDateTime, Timelike};

use crate::{DatePart, Value, engine::Matrix};

/// A sine and a cosine for each part of each date, and zeros for no date.
pub(super) fn features<'a>(
    parts: &[DatePart],
    whole_circles: bool,
    values: impl Iterator<Item = &'a Value>,
) -> Matrix {
    let circles = values.flat_map(|value| {
        parts.iter().flat_map(move |&part| {
            let Value::Date(date) = value else {
                return [0.0; 2];
            };
            let (place, period) = place_in_cycle(part, *date);
            let (sin, cos) = libm::sincosf(std::f32::consts::TAU * place as f32 / period as f32);
            [sin, if whole_circles { cos } else { 0.0 }]
        })
    });
    Matrix { values: circles.collect(), columns: 2 * parts.len() }
}

fn place_in_cycle(part: DatePart, date: NaiveDateTime) -> (u32, u32) {
    let weekday = date.weekday().num_days_from_sunday();
    match part {
        DatePart::DayOfYear => (date.ordinal(), 366),
        DatePart::WeekOfMonth => (1 + (date.day0() + 6 - weekday) / 7, 6),
        DatePart::DayOfWeek => (weekday, 7),
        DatePart::HourOfDay => (date.hour(), 24),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_week_of_the_month_starts_on_sunday() {
        // 1 June 2024 is a Saturday.
        let week = |day| {
            let date = chrono::NaiveDate::from_ymd_opt(2024, 6, day).unwrap();
            place_in_cycle(DatePart::WeekOfMonth, date.into()).0
        };
        assert_eq!([1, 2, 8, 9, 29, 30].map(week), [1, 2, 2, 3, 5, 6]);
    }
}
