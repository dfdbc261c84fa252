//! The flags that describe a table of battles or scores.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::analysis::results_file::{BattleLayout, Layout, Preference, ScoreLayout, Shape};

/// Where the values are in a file, and how they are spelled.
#[derive(clap::Args)]
pub(super) struct LayoutFlags {
    /// Whether a row is a verdict on two models, one model's score on one item, or several scores
    #[arg(long, value_enum, default_value = "battles")]
    shape: Shape,
    /// The column whose values group rows that may depend on each other, such as a prompt or a
    /// seed [default: `cluster` if there is one, or else each battle or item stands alone]
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
    /// The column with the kind of prompt, to standardise over [default: `stratum` if there is one]
    #[arg(long, value_name = "COLUMN")]
    stratum: Option<String>,
    /// The words and numbers for no verdict or no score, which are skipped and counted; '' for
    /// rows that lack a verdict or a name
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    skip: Vec<String>,
    #[command(flatten)]
    battles: BattleFlags,
    #[command(flatten)]
    scores: ScoreFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Battles")]
struct BattleFlags {
    /// The column of the first model [default: model_a]
    #[arg(long, value_name = "COLUMN")]
    a: Option<String>,
    /// The column of the second model [default: model_b]
    #[arg(long, value_name = "COLUMN")]
    b: Option<String>,
    /// The column of the verdict, or one for each judging order, such as g1,g2: where they differ,
    /// it is a tie [default: winner]
    #[arg(long, value_name = "COLUMNS")]
    winner: Option<String>,
    /// A verdict may be the name of the model that won
    #[arg(long)]
    winner_is_name: bool,
    /// In place of --winner, the column of a number that shares the point between the two
    #[arg(long, value_name = "COLUMN", requires = "between", conflicts_with_all = ["winner", "winner_is_name"])]
    preference: Option<String>,
    /// The preference that is a sure win for the first model, and that for the second, such as 1,2
    #[arg(long, value_name = "A,B", requires = "preference", value_parser = between, allow_hyphen_values = true)]
    between: Option<[f64; 2]>,
    /// In place of --winner, the columns that hold a 1 for the first model, for the second, and for a tie
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with_all = ["winner", "winner_is_name", "preference", "a_wins", "b_wins"])]
    one_hot: Vec<String>,
    /// The verdicts for the first model [default: model_a,left and the column's name]
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    a_wins: Vec<String>,
    /// The verdicts for the second model [default: model_b,right and the column's name]
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    b_wins: Vec<String>,
    /// The verdicts for a tie [default: "tie,tie (bothbad),both_bad"]
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    tie: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scores")]
struct ScoreFlags {
    /// The column of the model, or several that together name it, such as arch,weights [default: model]
    #[arg(long, value_name = "COLUMNS")]
    model: Option<String>,
    /// Each file holds one model, named by the part of its path that differs from the others
    #[arg(long, conflicts_with = "model")]
    model_from_path: bool,
    /// The columns that together name an item, such as question,seed [default: item]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    item: Vec<String>,
    /// The column of the score [default: score]
    #[arg(long, value_name = "COLUMN")]
    score: Option<String>,
    /// With --shape wide and a row for each model: the columns of the benchmarks
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    items: Vec<String>,
    /// With --shape wide and a row for each item: the columns of the models
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', conflicts_with_all = ["items", "model", "model_from_path"])]
    models: Vec<String>,
    /// The lower score wins, as with a loss or a latency
    #[arg(long)]
    lower_is_better: bool,
}

fn between(text: &str) -> Result<[f64; 2], &'static str> {
    let ends = text
        .split_once(',')
        .and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    ends.filter(|[a, b]: &[f64; 2]| (b - a).is_normal())
        .ok_or("it takes two different numbers, such as 1,2")
}

impl LayoutFlags {
    pub(super) fn layout(self) -> Layout {
        let Self { shape, cluster, stratum, skip, battles, scores } = self;
        let ScoreFlags { model, model_from_path, item, score, items, models, lower_is_better } =
            scores;
        let scores =
            ScoreLayout { model, model_from_path, item, score, items, models, lower_is_better };
        let preference = battles.preference.zip(battles.between);
        let battles = BattleLayout {
            a: battles.a,
            b: battles.b,
            winner: battles.winner,
            winner_is_name: battles.winner_is_name,
            preference: preference.map(|(column, between)| Preference { column, between }),
            one_hot: battles.one_hot,
            a_wins: battles.a_wins,
            b_wins: battles.b_wins,
            tie: battles.tie,
        };
        Layout { shape, cluster, stratum, skip, battles, scores }
    }
}

impl ValueEnum for Shape {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Battles, Self::Scores, Self::Wide]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}
