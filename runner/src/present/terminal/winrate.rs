//! A win-rate analysis in tables and words: the board first, then what qualifies it.

use super::figures::Figures;
use super::prose::{caution, heading, paragraph};
use crate::analysis::standings::{self, figure, interval, rank_set, with_interval};
use crate::analysis::stats::winrate::{Analysis, Options, Standing, Target};
use crate::project::text::{plain, rounded};

/// A table of models by strata with more cells than this is left to `--json`.
const LARGEST_GRID: usize = 600;

/// `subject` is what is ranked, such as `Model`.
pub(crate) fn print(analysis: &Analysis, options: &Options, subject: &str) {
    let strata = analysis.target.values().filter(|share| **share > 0.0).count();
    let mix = match options.target {
        Target::Uniform => "a uniform",
        Target::Observed => "the observed",
        Target::Supplied(_) => "the supplied",
    };
    match analysis.standardized {
        Some(_) if strata == 1 => paragraph("Win rates in one stratum"),
        Some(_) => paragraph(&format!("Win rates, standardised to {mix} mix of {strata} strata")),
        None => paragraph("Raw win rates"),
    }
    say!();
    board(analysis, subject).print();
    say!();
    paragraph(&format!(
        "With {} confidence, all the rank sets hold together; a marginal set holds for one {} named in advance. \
         Read order from them, not from overlapping intervals.",
        standings::confidence(analysis),
        subject.to_lowercase()
    ));
    let is_ranked = |standing: &Standing| standing.rank.is_some();
    let standardized = analysis.standardized.as_ref();
    if let Some(board) = standardized.filter(|board| board.values().any(is_ranked)) {
        let all_ranked = board.values().all(is_ranked);
        let moves = standings::in_order(analysis).into_iter().filter_map(|(model, _)| {
            let [from, to] = analysis.moved.get(model)?;
            Some(format!("{model} from {from} to {to}"))
        });
        match moves.collect::<Vec<_>>().join(", ") {
            moves if moves.is_empty() => paragraph("Standardising moved no rank."),
            moves if all_ranked => paragraph(&format!("Standardising moved {moves}.")),
            moves => {
                paragraph(&format!("Among those on both boards, standardising moved {moves}."))
            }
        }
    }
    for (model, standing) in standings::in_order(analysis) {
        if let Some(reason) = &standing.unranked {
            paragraph(&format!("{model} is unranked: {reason}. Nothing is imputed."));
        }
    }
    if let Some(target) = standings::target_that_ranks_all(analysis, options) {
        // It is not wrapped, so that it can be copied.
        say!("To rank all on the strata that they share, give {}", plain(&target));
    }
    standings::warnings(analysis).iter().for_each(|warning| caution(warning));

    heading("Net benefit (wins minus losses) and marginal win odds");
    let mut table =
        Figures::new(1, [subject, "Net benefit", "Win odds", "Comparisons", "Clusters"]);
    for (model, standing) in standings::in_order(analysis) {
        table.row([
            model.to_string(),
            with_interval(standing.net_benefit, standing.net_benefit_ci),
            with_interval(standing.win_odds, standing.win_odds_ci),
            standing.estimate.n.to_string(),
            standing.estimate.clusters.to_string(),
        ]);
    }
    table.print();
    if analysis.cancellation.cancels && !analysis.spread.is_empty() {
        by_stratum(analysis, subject);
    }
}

fn board(analysis: &Analysis, subject: &str) -> Figures {
    let level = format!("{} interval", standings::confidence(analysis));
    let mut header = vec!["Rank", subject, "Win rate", &level, "Rank set", "Marginal"];
    header.extend(analysis.standardized.as_ref().map(|_| "Raw (rank)"));
    let mut table = Figures::new(2, header);
    for (model, standing) in standings::in_order(analysis) {
        let rank = |rank: Option<usize>| rank.map_or("–".into(), |rank| rank.to_string());
        let raw = &analysis.raw[model];
        let cells = [
            rank(standing.rank),
            model.to_string(),
            figure(standing.estimate.win_rate),
            interval(standing.estimate.ci),
            rank_set(standing.rank_simultaneous),
            rank_set(standing.rank_marginal),
        ];
        let raw = analysis
            .standardized
            .as_ref()
            .map(|_| format!("{} ({})", figure(raw.estimate.win_rate), rank(raw.rank)));
        table.row(cells.into_iter().chain(raw));
    }
    table
}

fn by_stratum(analysis: &Analysis, subject: &str) {
    let order = standings::in_order(analysis);
    heading("Spread over strata");
    let mut table = Figures::new(1, [subject, "Lowest", "Highest", "Spread"]);
    for (model, spread) in
        order.iter().filter_map(|(model, _)| Some((model, analysis.spread.get(*model)?)))
    {
        table.row([
            model.to_string(),
            format!("{} {}", figure(spread.min), spread.min_stratum),
            format!("{} {}", figure(spread.max), spread.max_stratum),
            figure(spread.max - spread.min),
        ]);
    }
    table.print();

    heading("Win rate in each stratum");
    if order.len() * analysis.target.len() <= LARGEST_GRID {
        let models = order.iter().map(|(model, _)| model.as_str());
        let mut table = Figures::new(2, ["Stratum", "Weight"].into_iter().chain(models.clone()));
        for (stratum, &share) in &analysis.target {
            let rates =
                models.clone().map(|model| figure(analysis.in_stratum(stratum, model).win_rate));
            table.row([stratum.clone(), rounded(share, 3)].into_iter().chain(rates));
        }
        table.print();
    } else {
        paragraph("There are too many for a table: --json has them all.");
    }
    say!();
    paragraph(&format!(
        "The stratum cancels: both sides of every comparison share it ({} levels, largest difference 0), so a \
         regression on the difference between sides cannot adjust for it. Per-stratum rates can.",
        analysis.cancellation.levels
    ));
}
