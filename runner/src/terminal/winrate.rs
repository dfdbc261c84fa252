//! A win-rate analysis in tables and words: the board first, then what qualifies it.

use super::prose::{caution, heading, paragraph};
use super::{Table, plain};
use crate::analysis::standings::{self, figure, interval, rank_set, with_interval};
use crate::plot::axis::rounded;
use crate::stats::winrate::{Analysis, Options, Target};

/// A table of models by strata is left to `--json` beyond this many of both.
const WIDEST_GRID: usize = 10;

/// `subject` is what is ranked, such as `Model`.
pub(crate) fn print(analysis: &Analysis, options: &Options, subject: &str) {
    let strata = analysis
        .target
        .values()
        .filter(|share| **share > 0.0)
        .count();
    let mix = match options.target {
        Target::Uniform => "a uniform",
        Target::Observed => "the observed",
        Target::Supplied(_) => "the supplied",
    };
    match analysis.standardized {
        Some(_) if strata == 1 => paragraph("Win rates in one stratum"),
        Some(_) => paragraph(&format!(
            "Win rates, standardised to {mix} mix of {strata} strata"
        )),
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
    if analysis.standardized.is_some() {
        let moves = standings::in_order(analysis)
            .into_iter()
            .filter_map(|(model, _)| {
                let [from, to] = analysis.moved.get(model)?;
                Some(format!("{model} from {from} to {to}"))
            });
        match moves.collect::<Vec<_>>().join(", ") {
            moves if moves.is_empty() => paragraph("Standardising moved no rank."),
            moves => paragraph(&format!("Standardising moved {moves}.")),
        }
    }
    for (model, standing) in standings::in_order(analysis) {
        if let Some(reason) = &standing.unranked {
            paragraph(&format!(
                "{model} is unranked: {reason}. Nothing is imputed."
            ));
        }
    }
    standings::warnings(analysis)
        .iter()
        .for_each(|warning| caution(warning));

    heading("Net benefit (wins minus losses) and marginal win odds");
    let mut table = Table::new([
        subject,
        "Net benefit",
        "Win odds",
        "Comparisons",
        "Clusters",
    ]);
    for (model, standing) in standings::in_order(analysis) {
        table.row([
            plain(model),
            with_interval(standing.net_benefit, standing.net_benefit_ci),
            with_interval(standing.win_odds, standing.win_odds_ci),
            standing.estimate.n.to_string(),
            standing.estimate.clusters.to_string(),
        ]);
    }
    table.print();
    if analysis.cancellation.cancels {
        by_stratum(analysis, subject);
    }
}

fn board(analysis: &Analysis, subject: &str) -> Table {
    let level = format!("{} interval", standings::confidence(analysis));
    let mut header = vec!["Rank", subject, "Win rate", &level, "Rank set", "Marginal"];
    header.extend(analysis.standardized.as_ref().map(|_| "Raw (rank)"));
    let mut table = Table::new(header);
    for (model, standing) in standings::in_order(analysis) {
        let rank = |rank: Option<usize>| rank.map_or("–".into(), |rank| rank.to_string());
        let raw = &analysis.raw[model];
        let cells = [
            rank(standing.rank),
            plain(model),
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
    let mut table = Table::new([subject, "Lowest", "Highest", "Spread"]);
    for (model, spread) in order
        .iter()
        .filter_map(|(model, _)| Some((model, analysis.spread.get(*model)?)))
    {
        table.row([
            plain(model),
            format!("{} {}", figure(spread.min), plain(&spread.min_stratum)),
            format!("{} {}", figure(spread.max), plain(&spread.max_stratum)),
            figure(spread.max - spread.min),
        ]);
    }
    table.print();

    heading("Win rate in each stratum");
    let rate =
        |stratum: &String, model: &String| figure(analysis.per_stratum[stratum][model].win_rate);
    if order.len() <= WIDEST_GRID {
        // Models go by their place in the tables above, because their names would not fit.
        let short = order
            .iter()
            .map(|(model, _)| model.len().max(5) + 2)
            .sum::<usize>()
            <= 56;
        let titles = order.iter().zip(1..).map(|((model, _), row)| {
            if short {
                plain(model)
            } else {
                format!("#{row}")
            }
        });
        let mut table = Table::new(
            ["Stratum".into(), "Weight".into()]
                .into_iter()
                .chain(titles),
        );
        for (stratum, &share) in &analysis.target {
            let rates = order.iter().map(|(model, _)| rate(stratum, model));
            table.row([plain(stratum), rounded(share, 3)].into_iter().chain(rates));
        }
        table.print();
        if !short {
            let key: Vec<_> = order
                .iter()
                .zip(1..)
                .map(|((model, _), row)| format!("#{row} {model}"))
                .collect();
            paragraph(&key.join(", "));
        }
    } else if analysis.target.len() <= WIDEST_GRID {
        let mut table = Table::new(
            [subject.into()]
                .into_iter()
                .chain(analysis.target.keys().map(|name| plain(name))),
        );
        for (model, _) in &order {
            table.row(
                [plain(model)]
                    .into_iter()
                    .chain(analysis.target.keys().map(|stratum| rate(stratum, model))),
            );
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
