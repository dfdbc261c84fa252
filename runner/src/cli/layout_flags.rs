//! The flags that describe a table of battles or scores.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::analysis::results_file::{BattleLayout, Layout, ScoreLayout, Shape};

/// Where the values are in a file, and how they are spelled.
#[derive(clap::Args)]
pub(super) struct LayoutFlags {
    /// Whether a row is a verdict on two models, or one model's score on one item
    #[arg(long, value_enum, default_value = "battles")]
    shape: Shape,
    /// The column whose values group rows that may depend on each other, such as a prompt or a
    /// seed [default: `cluster` if there is one, or else each battle or item stands alone]
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
    /// The column with the kind of prompt, to standardise over [default: `stratum` if there is one]
    #[arg(long, value_name = "COLUMN")]
    stratum: Option<String>,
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
    /// The column of the verdict [default: winner]
    #[arg(long, value_name = "COLUMN")]
    winner: Option<String>,
    /// The verdicts for the first model [default: model_a,left]
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    a_wins: Vec<String>,
    /// The verdicts for the second model [default: model_b,right]
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    b_wins: Vec<String>,
    /// The verdicts for a tie [default: "tie,tie (bothbad),both_bad"]
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    tie: Vec<String>,
    /// The words for no verdict, whose rows are skipped and counted; '' for an empty cell
    #[arg(long, value_name = "WORDS", value_delimiter = ',', allow_negative_numbers = true)]
    skip: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scores")]
struct ScoreFlags {
    /// The column of the model [default: model]
    #[arg(long, value_name = "COLUMN")]
    model: Option<String>,
    /// The columns that together name an item, such as question,seed [default: item]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    item: Vec<String>,
    /// The column of the score [default: score]
    #[arg(long, value_name = "COLUMN")]
    score: Option<String>,
    /// The lower score wins, as with a loss or a latency
    #[arg(long)]
    lower_is_better: bool,
}

impl LayoutFlags {
    pub(super) fn layout(self) -> Layout {
        let Self { shape, cluster, stratum, battles, scores } = self;
        let BattleFlags { a, b, winner, a_wins, b_wins, tie, skip } = battles;
        let ScoreFlags { model, item, score, lower_is_better } = scores;
        Layout {
            shape,
            cluster,
            stratum,
            battles: BattleLayout { a, b, winner, a_wins, b_wins, tie, skip },
            scores: ScoreLayout { model, item, score, lower_is_better },
        }
    }
}

impl ValueEnum for Shape {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Battles, Self::Scores]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::Battles => "battles",
            Self::Scores => "scores",
        }))
    }
}
