//! Totals, averages and other statistics of a list.

mod amounts;
mod copies;
mod groups;
mod lists;
mod moments;
mod weighted;

pub mod average_cannot_count;
pub mod average_ignores_repetition;
pub mod average_times_count;
pub mod average_times_larger_count;
pub mod covariance_from_products;
pub mod covariance_of_pairs;
pub mod group_total_from_products;
pub mod mean_loses_the_count;
pub mod order_statistic_on_request;
pub mod sum_of_familiar_lengths;
pub mod sum_of_longer_lists;
pub mod total_from_products;
pub mod variance_from_squares;
pub mod variance_of_values;
pub mod weighted_average;
pub mod weighted_total;
pub mod weighted_total_of_a_group;
