//! Dates, seen through their cyclic parts.

mod dates;

pub mod leap_day;
pub mod month_from_day_of_year;
pub mod opening_hours;
pub mod weekday_is_not_in_day_of_year;
