//! From a tally to an [`Analysis`].

use std::collections::BTreeMap;

use super::board::{Cell, Cells, Fit};
use super::clusters::Clusters;
use super::estimate::Intervals;
use super::tally::Tally;
use super::{
    Analysis, Board, Cancellation, Error, Estimate, Imbalance, NEGLIGIBLE, Options, Spread,
    Standing, Target, ranks,
};

/// `per_stratum` lists a model only where it has a comparison.
///
/// `across` holds the same comparisons in clusters that cut across the tally's, as seeds cut across
/// examples. The two variances are added, which counts twice the noise that belongs to neither
/// alone, but can never give less than either.
pub(super) fn analyse(
    mut tally: Tally,
    mut across: Option<Clusters>,
    options: &Options,
) -> Result<Analysis, Error> {
    if !(options.alpha > 0.0 && options.alpha < 1.0) {
        return Err(Error::Alpha(options.alpha));
    }
    if tally.comparisons == 0 {
        return Err(Error::NoComparisons);
    }
    let (models, strata) = (tally.models.to_vec(), tally.strata.to_vec());
    let mut intervals = Intervals::new(options.alpha);

    let cells = Cells::new(&tally.clusters, models.len(), strata.len(), options.min_count);
    let sizes: Vec<u64> = (0..strata.len())
        .map(|stratum| cells.by_model().iter().map(move |of| of[stratum].comparisons).sum())
        .collect();
    let present = || (0..strata.len()).filter(|&stratum| sizes[stratum] > 0);

    let mut per_stratum = BTreeMap::new();
    let mut target = BTreeMap::new();
    let mut standardized = None;
    if tally.stratified && !tally.sides_differ {
        let mix = options.target.mix(&strata, &sizes)?;
        let across = across.as_ref().map(|all| Cells::across(all, models.len(), strata.len()));
        for stratum in present() {
            let estimate = |(model, of): (usize, &Vec<Cell>)| {
                let across = across.as_ref().map(|cells| &cells.by_model()[model][stratum]);
                (models[model].clone(), of[stratum].estimate(across, &mut intervals))
            };
            let played = cells.by_model().iter().enumerate();
            let by_model =
                played.filter(|(_, of)| of[stratum].comparisons > 0).map(estimate).collect();
            per_stratum.insert(strata[stratum].clone(), by_model);
            target.insert(strata[stratum].clone(), mix[stratum]);
        }
        let fit = fit(&cells, across, &mix, &mut intervals);
        let lack = |model: usize| lack(&cells.by_model()[model], &strata, &mix, options.min_count);
        standardized = Some(board(&models, &fit, options.alpha, lack));
    } else if matches!(options.target, Target::Supplied(_)) {
        return Err(Error::Target("needs strata that describe the prompt".into()));
    }
    let imbalance = imbalance(&tally, &models, cells.by_model(), &sizes);
    drop(cells);

    // The raw board is the case of one stratum that holds everything.
    tally.clusters.pool_strata();
    across.iter_mut().for_each(Clusters::pool_strata);
    let across = across.as_ref().map(|all| Cells::across(all, models.len(), 1));
    let fit = fit(&Cells::new(&tally.clusters, models.len(), 1, 1), across, &[1.0], &mut intervals);
    let raw = board(&models, &fit, options.alpha, |_| "no comparisons".into());

    let levels = present().count();
    Ok(Analysis {
        comparisons: tally.comparisons,
        skipped_rows: tally.skipped_rows,
        clusters: tally.clusters.len() as u64,
        alpha: options.alpha,
        strata: present()
            .filter(|_| tally.stratified)
            .map(|stratum| strata[stratum].clone())
            .collect(),
        cancellation: Cancellation {
            model_side_difference_max_abs: tally.sides_differ.into(),
            levels,
            cancels: !tally.sides_differ && levels > 1,
        },
        spread: (models.iter())
            .filter_map(|model| Some((model.clone(), spread(model, &per_stratum)?)))
            .collect(),
        moved: standardized.as_ref().map_or_else(BTreeMap::new, |to| moved(&raw, to)),
        raw,
        per_stratum,
        target,
        standardized,
        imbalance,
    })
}

fn fit(cells: &Cells, across: Option<Cells>, mix: &[f64], intervals: &mut Intervals) -> Fit {
    let fit = cells.fit(mix, intervals);
    match across {
        Some(across) => fit.widened(across.fit(mix, intervals), intervals),
        None => fit,
    }
}

fn board(models: &[String], fit: &Fit, alpha: f64, lack: impl Fn(usize) -> String) -> Board {
    let standings = (ranks::rank(fit, alpha).into_iter().enumerate())
        .map(|(model, rank)| Standing::new(fit.estimates[model], rank.ok_or_else(|| lack(model))));
    models.iter().cloned().zip(standings).collect()
}

/// Names the strata in use where a model has too few comparisons.
fn lack(cells: &[Cell], strata: &[String], mix: &[f64], min_count: u64) -> String {
    let mut thin: Vec<&str> = (0..strata.len())
        .filter(|&stratum| mix[stratum] > 0.0 && cells[stratum].comparisons < min_count.max(1))
        .map(|stratum| strata[stratum].as_str())
        .collect();
    thin.sort_unstable();
    match min_count {
        0 | 1 => format!("no comparisons in {}", thin.join(", ")),
        _ => format!("fewer than {min_count} comparisons in {}", thin.join(", ")),
    }
}

fn spread(model: &str, strata: &BTreeMap<String, BTreeMap<String, Estimate>>) -> Option<Spread> {
    let rates = (strata.iter())
        .filter_map(|(stratum, estimates)| Some((estimates.get(model)?.win_rate, stratum)))
        .filter(|(rate, _)| !rate.is_nan());
    let (min, min_stratum) = rates.clone().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let (max, max_stratum) = rates.max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Spread { min, min_stratum: min_stratum.clone(), max, max_stratum: max_stratum.clone() })
}

fn moved(raw: &Board, standardized: &Board) -> BTreeMap<String, [usize; 2]> {
    let rates: Vec<(&String, [f64; 2])> = (standardized.iter())
        .filter(|(_, standing)| standing.rank.is_some())
        .map(|(model, standing)| (model, [&raw[model], standing].map(|on| on.estimate.win_rate)))
        .collect();
    let rank = |own: &[f64; 2], board: usize| {
        let is_ahead = |(_, other): &&(_, [f64; 2])| other[board] - own[board] > NEGLIGIBLE;
        1 + rates.iter().filter(is_ahead).count()
    };
    (rates.iter())
        .map(|(model, own)| (model.to_string(), [rank(own, 0), rank(own, 1)]))
        .filter(|(_, [from, to])| from != to)
        .collect()
}

fn imbalance(
    tally: &Tally,
    models: &[String],
    cells: &[Vec<Cell>],
    sizes: &[u64],
) -> BTreeMap<String, Imbalance> {
    let has_played = |model: &usize| cells[*model].iter().any(|cell| cell.comparisons > 0);
    let players: Vec<usize> = (0..models.len()).filter(has_played).collect();
    let of = |&model: &usize| {
        let met: Vec<u64> = (players.iter().filter(|&&other| other != model))
            .map(|&other| u64::from(*tally.meetings.get(model, other)))
            .collect();
        let seen: Vec<u64> = cells[model].iter().map(|cell| cell.comparisons).collect();
        let imbalance = Imbalance {
            opponents: total_variation(&met, &vec![1; met.len()]),
            strata: total_variation(&seen, sizes),
        };
        (models[model].clone(), imbalance)
    };
    players.iter().map(of).collect()
}

fn total_variation(a: &[u64], b: &[u64]) -> f64 {
    let [all_a, all_b] = [a, b].map(|counts| counts.iter().sum::<u64>() as f64);
    let gaps = a.iter().zip(b).map(|(&a, &b)| (a as f64 / all_a - b as f64 / all_b).abs());
    gaps.sum::<f64>() / 2.0
}
