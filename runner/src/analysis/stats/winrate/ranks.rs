//! Confidence sets for ranks, from one-sided tests of every pairwise difference.
//!
//! The construction is that of Mogstad, Romano, Shaikh and Wilhelm (2024). Holm's step-down stands
//! in for their simulated critical values: it is deterministic and holds under any correlation.

use super::NEGLIGIBLE;
use super::board::Fit;
use crate::analysis::stats::student;

#[derive(Debug, Clone, Copy)]
pub(super) struct Rank {
    pub point: usize,
    pub simultaneous: [usize; 2],
    pub marginal: [usize; 2],
}

/// "`above` is better than `below`", and its p-value.
#[derive(Debug, Clone, Copy)]
struct Claim {
    above: usize,
    below: usize,
    p: f64,
}

/// Each model's rank, or `None` where it has no rate.
pub(super) fn rank(fit: &Fit, alpha: f64) -> Vec<Option<Rank>> {
    let models = 0..fit.estimates.len();
    let rate = |model: usize| fit.estimates[model].win_rate;
    let ranked = models.clone().filter(|&m| !rate(m).is_nan()).count();
    let opponents = ranked.saturating_sub(1);

    // A claim against the observed order has p = 1. It counts in the size of a family, but can
    // never be shown, so it is not listed.
    let mut claims = Vec::new();
    for above in models.clone() {
        for below in models.clone().filter(|&m| rate(above) - rate(m) > NEGLIGIBLE) {
            let p = p_value(fit, above, below);
            claims.push(Claim { above, below, p });
        }
    }
    claims.sort_unstable_by(|a, b| a.p.total_cmp(&b.p));
    let shown_together = holm(claims.iter(), ranked * opponents, alpha).count();

    // For each model, the positions in `claims` of those that involve it.
    let mut involving = vec![Vec::new(); models.len()];
    for (index, claim) in claims.iter().enumerate() {
        involving[claim.above].push(index);
        involving[claim.below].push(index);
    }
    let rank = |model: usize| {
        let own = || involving[model].iter().map(|&index| &claims[index]);
        let together = involving[model].partition_point(|&index| index < shown_together);
        Rank {
            point: rank_set(model, ranked, own())[0],
            simultaneous: rank_set(model, ranked, own().take(together)),
            marginal: rank_set(model, ranked, holm(own(), 2 * opponents, alpha)),
        }
    };
    let rank = |model| (!rate(model).is_nan()).then(|| rank(model));
    models.map(rank).collect()
}

fn p_value(fit: &Fit, above: usize, below: usize) -> f64 {
    let (a, b) = (&fit.estimates[above], &fit.estimates[below]);
    if a.df.is_nan() || b.df.is_nan() {
        return 1.0;
    }
    let (lead, df) = (a.win_rate - b.win_rate, a.df.min(b.df));
    match fit.difference_se(above, below) {
        // Every cluster agrees on the lead, so bound the chance of that instead.
        se if se <= NEGLIGIBLE => (1.0 + lead).powf(-(df + 1.0)),
        se => student::upper_tail(lead / se, df),
    }
}

/// The claims that Holm's procedure shows, given in ascending order of p.
fn holm<'a>(
    ascending: impl Iterator<Item = &'a Claim>,
    family: usize,
    alpha: f64,
) -> impl Iterator<Item = &'a Claim> {
    (ascending.enumerate())
        .take_while(move |(shown, claim)| claim.p <= alpha / (family - shown) as f64)
        .map(|(_, claim)| claim)
}

/// The ranks left to `model` by claims that all involve it.
fn rank_set<'a>(model: usize, ranked: usize, shown: impl Iterator<Item = &'a Claim>) -> [usize; 2] {
    shown.fold([1, ranked], |[best, worst], claim| match claim.below == model {
        true => [best + 1, worst],
        false => [best, worst - 1],
    })
}
