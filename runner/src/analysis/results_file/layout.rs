//! What the user says about the files: where the values are, and how they are spelled.

use anyhow::{Result, bail, ensure};
use serde::Serialize;

/// What is left empty takes its default.
#[derive(Debug)]
pub(crate) struct Layout {
    pub shape: Shape,
    pub cluster: Option<String>,
    pub stratum: Option<String>,
    /// The words and numbers that stand for no verdict or no score.
    pub skip: Vec<String>,
    pub battles: BattleLayout,
    pub scores: ScoreLayout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    Battles,
    Scores,
    Wide,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct BattleLayout {
    pub a: Option<String>,
    pub b: Option<String>,
    /// One column, or several with commas.
    pub winner: Option<String>,
    pub winner_is_name: bool,
    pub preference: Option<Preference>,
    /// The columns that flag a win of the first model, a win of the second, and a tie.
    pub one_hot: Vec<String>,
    pub a_wins: Vec<String>,
    pub b_wins: Vec<String>,
    pub tie: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Preference {
    pub column: String,
    /// The values for a sure win of the first model and of the second. They differ.
    pub between: [f64; 2],
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct ScoreLayout {
    pub model: Option<String>,
    pub model_from_path: bool,
    pub item: Vec<String>,
    pub score: Option<String>,
    /// The columns of a wide table that each hold an item's scores.
    pub items: Vec<String>,
    /// The columns of a wide table that each hold a model's scores.
    pub models: Vec<String>,
    pub lower_is_better: bool,
}

impl Layout {
    /// Refuses options that the shape would ignore.
    pub(super) fn check(&self) -> Result<()> {
        let Self { shape, battles, scores, .. } = self;
        if *shape != Shape::Wide && !(scores.items.is_empty() && scores.models.is_empty()) {
            bail!("--items and --models need --shape wide");
        }
        match shape {
            Shape::Battles => ensure!(
                *scores == ScoreLayout::default(),
                "--model, --model-from-path, --item, --score and --lower-is-better need --shape scores"
            ),
            Shape::Scores | Shape::Wide => ensure!(
                *battles == BattleLayout::default(),
                "--a, --b, --winner, --preference, --one-hot and the spellings of verdicts need --shape battles"
            ),
        }
        ensure!(
            *shape != Shape::Wide || scores.score.is_none(),
            "--score does not go with --shape wide; name the columns of scores with --items"
        );
        ensure!(
            matches!(battles.one_hot.len(), 0 | 2 | 3),
            "--one-hot takes the column for the first model, that for the second, and perhaps one for a tie"
        );
        Ok(())
    }
}

pub(super) fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(|word| word.trim()).collect() }
}
