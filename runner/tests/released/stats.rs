//! `proof_runner::stats` in release d37137e. Like `main.rs`, this is only ever added to.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::str::FromStr;

use proof_runner::stats::cliff::{Curve, CutoffRange, Error as CliffError, Flags};
use proof_runner::stats::winrate::{
    Analysis, Battles, Error, Estimate, Options, Outcome, Scores, Standing, Target,
};
use serde::Serialize;

use crate::Auto;

types! {
    Curve::new: fn(Vec<f64>, Vec<f64>) -> Result<Curve, CliffError>;
    Curve::scales: fn(&Curve) -> &[f64];
    Curve::scores: fn(&Curve) -> &[f64];
    Curve::slopes: fn(&Curve) -> Vec<f64>;
    Curve::max_slope: fn(&Curve) -> f64;
    Curve::flags: fn(&Curve, f64) -> Flags;
    CliffError::Lengths: fn(usize, usize) -> CliffError;
    CliffError::TooShort: fn(usize) -> CliffError;

    Battles::new: fn() -> Battles;
    Battles::add:
        fn(&mut Battles, &str, &str, Outcome, Option<&str>, Option<&str>) -> Result<(), Error>;
    Battles::analyse: fn(Battles, &Options) -> Result<Analysis, Error>;
    Scores::new: fn() -> Scores;
    Scores::add: fn(&mut Scores, &str, &str, f64, Option<&str>, Option<&str>) -> Result<(), Error>;
    Scores::analyse: fn(Scores, &Options) -> Result<Analysis, Error>;

    Error::NoComparisons: Error;
    Error::SplitItem: fn(String) -> Error;
    Error::Target: fn(String) -> Error;
    Error::Alpha: fn(f64) -> Error;
    Outcome::Win: Outcome;
    Outcome::Tie: Outcome;
    Outcome::Loss: Outcome;
    Outcome::NoVerdict: Outcome;
    Target::Uniform: Target;
    Target::Observed: Target;
    Target::Supplied: fn(Vec<(String, f64)>) -> Target;
}

fields! {
    CliffError::Point { index: usize, problem: String }
    CutoffRange { low: f64, high: f64, includes_low: bool, includes_high: bool }
    Flags {
        thresholded_scores: Vec<u8>,
        crossing_count: usize,
        first_pass: Option<f64>,
        cutoff_range: Option<CutoffRange>,
    }

    Analysis {
        comparisons: u64,
        skipped_rows: u64,
        clusters: u64,
        alpha: f64,
        raw: BTreeMap<String, Standing>,
        per_stratum: BTreeMap<String, BTreeMap<String, Estimate>>,
        target: BTreeMap<String, f64>,
        standardized: Option<BTreeMap<String, Standing>>,
    }
    Error::RepeatedScore { model: String, item: String }
    Error::TooMany { what: &'static str, limit: usize }
    Estimate { n: u64, clusters: u64, win_rate: f64, se: f64, df: f64, ci: [f64; 2] }
    Options { target: Target, min_count: u64, alpha: f64 }
    Standing {
        estimate: Estimate,
        net_benefit: f64,
        net_benefit_ci: [f64; 2],
        win_odds: f64,
        win_odds_ci: [f64; 2],
        rank: Option<usize>,
        rank_simultaneous: Option<[usize; 2]>,
        rank_marginal: Option<[usize; 2]>,
        unranked: Option<String>,
    }
}

traits! {
    CliffError: [Auto + Clone + PartialEq + std::error::Error];
    Curve: [Auto + Clone + Debug + PartialEq + Serialize];
    CutoffRange: [Auto + Copy + Debug + Display + PartialEq + Serialize];
    Flags: [Auto + Clone + Debug + PartialEq + Serialize];

    Analysis: [Auto + Clone + Debug + PartialEq + Serialize];
    Battles: [Auto + Clone + Debug + Default];
    Error: [Auto + Clone + PartialEq + std::error::Error];
    Estimate: [Auto + Copy + Debug + PartialEq + Serialize];
    Options: [Auto + Clone + Debug + Default + PartialEq];
    Outcome: [Auto + Copy + Debug + Eq];
    Scores: [Auto + Clone + Debug + Default];
    Standing: [Auto + Clone + Debug + PartialEq + Serialize];
    Target: [Auto + Clone + Debug + PartialEq + FromStr<Err = Error>];
}
