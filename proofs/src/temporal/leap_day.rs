//! Day 60 is 29 February in a leap year and 1 March otherwise. The model can separate them only
//! when it also sees the week of the month.
//!
//! # Example
//!
//! | Date | Day of year | Week of month | Label |
//! |---|---|---|---|
//! | 29 February 2004 | 60 | 5 | February |
//! | 1 March 2005 | 60 | 1 | March |
//!
//! # What it shows
//!
//! This documents a limitation, with its cure. Exact chance also shows that nothing of a date
//! reaches the model but the parts that the schema names. Under the planted fault `whole-dates`
//! the other parts get through, and the first model leaves chance.
//!
//! # How it departs from relflow's experiment
//!
//! The second model is the positive control, and one step of training already gives it every label.
//! A check that relflow lacks asks that it also gives the right label a high probability.
//!
//! # Limits
//!
//! The second model gets twice the steps, and its extra part gives the answer away.
//!
//! # Remaining work
//!
//! Warn when a month is asked of the day of the year alone.

use proof_model::DatePart::{DayOfYear, WeekOfMonth};

use super::dates::{classifier, date, labelled, score};
use crate::support::{Answers, Context, Measurements, Result, Splits};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let data = Splits::draw(cx, [512, 128, 256], |split, _, count| {
        let first = match split {
            "train" => 1901,
            "validation" => 1951,
            _ => 2001,
        };
        let leap_days = (first..first + 50).filter_map(|year| date(year, 2, 29));
        let firsts_of_march =
            (first..first + 50).filter_map(|year| date(year, 3, 1)).filter(|day| !day.leap_year());
        let pairs = leap_days.cycle().zip(firsts_of_march.cycle()).take(count / 2);
        Ok(pairs
            .flat_map(|(leap, ordinary)| [labelled(leap, "February"), labelled(ordinary, "March")])
            .collect())
    })?;
    let mut helped = classifier(cx, "day_and_week", &[DayOfYear, WeekOfMonth], 80, &data)?;

    let with_week = score(&mut helped, &data.test)?;
    let leap_days = Answers {
        predicted: helped.probability_of(&data.test, "target", "February")?,
        truth: data.test.iter().map(|row| f64::from(row.text("target") == "February")).collect(),
        baseline: 0.5,
    };
    let day_only = score(&mut classifier(cx, "day", &[DayOfYear], 40, &data)?, &data.test)?;

    let mut measured = helped.measurements();
    measured.add("day_only_accuracy", day_only);
    measured.add("with_week_of_month_accuracy", with_week);
    measured.add("with_week_of_month_probability", leap_days.probability_of_truth());
    measured.add("accuracy_gap", with_week - day_only);
    Ok(measured)
}
