//! What the user says about the files: where the values are, and how they are spelled.

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use crate::analysis::table::{flag, list_flag};

/// What is left empty takes its default.
#[derive(Clone, Debug)]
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

#[derive(Clone, Debug, Default, PartialEq)]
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

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Preference {
    pub column: String,
    /// The values for a sure win of the first model and of the second. They differ.
    pub between: [f64; 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ScoreLayout {
    /// One column, or several with commas.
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

    /// The options that give this layout.
    pub(super) fn flags(&self) -> String {
        let Self { shape, cluster, stratum, skip, battles, scores } = self;
        let one = |option, value: &Option<String>| value.as_ref().map(|value| flag(option, value));
        let list = |option, values: &[String]| {
            (!values.is_empty()).then(|| list_flag(option, values.iter().map(String::as_str)))
        };
        let switch = |option: &str, is_on: bool| is_on.then(|| option.to_owned());
        let preference =
            battles.preference.as_ref().map(|Preference { column, between: [a, b] }| {
                format!(
                    "{} {}",
                    flag("--preference", column),
                    flag("--between", &format!("{a},{b}"))
                )
            });
        let flags = [
            Some(format!("--shape {}", shape.name())),
            one("--a", &battles.a),
            one("--b", &battles.b),
            one("--winner", &battles.winner),
            switch("--winner-is-name", battles.winner_is_name),
            preference,
            list("--one-hot", &battles.one_hot),
            list("--a-wins", &battles.a_wins),
            list("--b-wins", &battles.b_wins),
            list("--tie", &battles.tie),
            one("--model", &scores.model),
            switch("--model-from-path", scores.model_from_path),
            list("--item", &scores.item),
            one("--score", &scores.score),
            list("--items", &scores.items),
            list("--models", &scores.models),
            switch("--lower-is-better", scores.lower_is_better),
            list("--skip", skip),
            one("--cluster", cluster),
            one("--stratum", stratum),
        ];
        flags.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl Shape {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Battles => "battles",
            Self::Scores => "scores",
            Self::Wide => "wide",
        }
    }
}

pub(super) fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(|word| word.trim()).collect() }
}
