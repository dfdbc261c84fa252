//! The order, wording and warnings that every view of a win-rate analysis shares.

use super::stats::winrate::{Analysis, Board, Imbalance, Options, Standing, Target};
use super::table::list_flag;
use crate::project::text::{label, some_of};

/// A schedule is called unbalanced if more than this share of it would have to move.
const TOLERATED_IMBALANCE: f64 = 0.1;

/// The standardised board if there is one, or else the raw one.
pub(crate) fn leading_board(analysis: &Analysis) -> &Board {
    analysis.standardized.as_ref().unwrap_or(&analysis.raw)
}

/// The leading board from the top, with the unranked last.
pub(crate) fn in_order(analysis: &Analysis) -> Vec<(&String, &Standing)> {
    let mut order: Vec<_> = leading_board(analysis).iter().collect();
    order.sort_by_key(|(model, standing)| {
        [standing.rank, analysis.raw[*model].rank].map(|rank| rank.unwrap_or(usize::MAX))
    });
    order
}

/// Where a model is unranked: the `--target` that keeps only the strata in which all have a rate.
pub(crate) fn target_that_ranks_all(analysis: &Analysis, options: &Options) -> Option<String> {
    let board = analysis.standardized.as_ref()?;
    let is_shared = |stratum: &str| {
        board.keys().all(|model| analysis.in_stratum(stratum, model).n >= options.min_count.max(1))
    };
    let shared = analysis.target.iter().filter(|(name, share)| **share > 0.0 && is_shared(name));
    let weights: Vec<String> = shared
        .map(|(name, share)| match options.target {
            Target::Uniform => format!("{name}=1"),
            _ => format!("{name}={share}"),
        })
        .collect();
    let helps = !weights.is_empty() && board.values().any(|standing| standing.rank.is_none());
    helps.then(|| list_flag("--target", weights.iter().map(String::as_str)))
}

/// Such as `95%`.
pub(crate) fn confidence(analysis: &Analysis) -> String {
    format!("{}%", label(100.0 * (1.0 - analysis.alpha)))
}

/// To three places, or a dash for what is unknown.
pub(crate) fn figure(value: f64) -> String {
    if value.is_nan() { "–".into() } else { format!("{value:.3}") }
}

pub(crate) fn interval([low, high]: [f64; 2]) -> String {
    if low.is_nan() { "–".into() } else { format!("[{low:.3}, {high:.3}]") }
}

pub(crate) fn with_interval(value: f64, ends: [f64; 2]) -> String {
    if ends[0].is_nan() { figure(value) } else { format!("{} {}", figure(value), interval(ends)) }
}

pub(crate) fn rank_set(set: Option<[usize; 2]>) -> String {
    set.map_or("–".into(), |[best, worst]| format!("[{best}, {worst}]"))
}

/// What a reader should know before trusting the board.
pub(crate) fn warnings(analysis: &Analysis) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut warn = |about: Vec<String>, sentence: &str| {
        warnings.extend((!about.is_empty()).then(|| sentence.replace("{}", &some_of(&about))));
    };
    let uneven = |share: fn(&Imbalance) -> f64| {
        let shares = analysis.imbalance.iter().map(|(model, imbalance)| (model, share(imbalance)));
        shares
            .filter(|(_, share)| *share > TOLERATED_IMBALANCE)
            .map(|(model, _)| model.clone())
            .collect()
    };
    warn(
        uneven(|imbalance| imbalance.opponents),
        "The schedule is unbalanced: {} met some opponents much more than others. Meeting weak opponents \
         raises a win rate, and standardising does not undo that.",
    );
    if analysis.standardized.is_some() {
        warn(
            uneven(|imbalance| imbalance.strata),
            "The schedule is unbalanced: {} met another mix of strata than the field. Trust the standardised \
             rates over the raw ones.",
        );
    }
    let board = leading_board(analysis);
    let unsure = board
        .iter()
        .filter(|(_, standing)| standing.rank.is_some() && standing.estimate.se.is_nan());
    let lone = |model: &String| {
        let in_use =
            analysis.per_stratum.iter().filter(|(stratum, _)| analysis.target[*stratum] > 0.0);
        let lone = in_use
            .filter(|(_, estimates)| estimates.get(model).is_some_and(|cell| cell.clusters == 1))
            .map(|(stratum, _)| stratum.clone());
        match some_of(&lone.collect::<Vec<_>>()) {
            strata if strata.is_empty() => model.clone(),
            strata => format!("{model} (in {strata})"),
        }
    };
    warn(
        unsure.map(|(model, _)| lone(model)).collect(),
        "A single cluster shows no noise, so there is no interval and no bound on the rank for {}.",
    );
    if analysis.cancellation.model_side_difference_max_abs > 0 {
        warn(
            vec!["stratum".into()],
            "The {} differs between models on one item, so it does not describe the prompt. Nothing is standardised.",
        );
    }
    warnings
}
