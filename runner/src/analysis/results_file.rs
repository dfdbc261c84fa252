//! Reads a table of battles or of per-item scores, and analyses it.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::stats::winrate::{Analysis, Battles, Error, Options, Outcome, Scores};
use super::table::{Column, Source, quote};

/// Where the values are in a file, and how they are spelled. What is left empty takes its default.
#[derive(Debug)]
pub(crate) struct Layout {
    pub shape: Shape,
    pub cluster: Option<String>,
    pub stratum: Option<String>,
    pub battles: BattleLayout,
    pub scores: ScoreLayout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    Battles,
    Scores,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct BattleLayout {
    pub a: Option<String>,
    pub b: Option<String>,
    pub winner: Option<String>,
    pub a_wins: Vec<String>,
    pub b_wins: Vec<String>,
    pub tie: Vec<String>,
    pub skip: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct ScoreLayout {
    pub model: Option<String>,
    pub item: Vec<String>,
    pub score: Option<String>,
    pub lower_is_better: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Analysed {
    pub shape: Shape,
    /// The columns that were used, as the file names them.
    pub cluster_column: Option<String>,
    pub stratum_column: Option<String>,
    #[serde(flatten)]
    pub analysis: Analysis,
}

// Both shapes start with the same two columns.
const CLUSTER: usize = 0;
const STRATUM: usize = 1;

pub(crate) fn analyse(source: Source, layout: &Layout, options: &Options) -> Result<Analysed> {
    let Layout { shape, battles, scores, .. } = layout;
    let name = source.name.clone();
    let grouping =
        [(&layout.cluster, "cluster", "--cluster"), (&layout.stratum, "stratum", "--stratum")];
    let grouping = grouping.map(|(given, default, option)| Column {
        required: given.is_some(),
        ..column(given, default, option)
    });
    let (headings, analysis) = match shape {
        Shape::Battles if *scores != ScoreLayout::default() => {
            bail!("--model, --item, --score and --lower-is-better need --shape scores")
        }
        Shape::Scores if *battles != BattleLayout::default() => {
            bail!("--a, --b, --winner and the spellings of verdicts do not go with --shape scores")
        }
        Shape::Battles => battles
            .read(source, grouping)
            .map(|(headings, read)| (headings, read.analyse_sparsely(options)))?,
        Shape::Scores => scores
            .read(source, grouping)
            .map(|(headings, read)| (headings, read.analyse_sparsely(options)))?,
    };
    Ok(Analysed {
        shape: *shape,
        cluster_column: headings[CLUSTER].clone(),
        stratum_column: headings[STRATUM].clone(),
        analysis: analysis.map_err(|error| explain(error).context(name))?,
    })
}

impl Analysed {
    /// A warning for each set of names that look like slips for one model or one stratum.
    pub(crate) fn look_alikes(&self) -> Vec<String> {
        let models = self.analysis.raw.keys().map(|name| ("models", name));
        let strata = self.analysis.strata.iter().map(|name| ("strata", name));
        let mut spellings: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for (kind, name) in models.chain(strata) {
            let bare = console::strip_ansi_codes(name.trim_end_matches('.'));
            let visible = bare.nfkc().filter(|c| !c.is_whitespace() && !c.is_control());
            let key: String = visible.flat_map(char::to_lowercase).collect();
            spellings.entry((kind, key)).or_default().push(quote(name));
        }
        let twins = spellings.iter().filter(|(_, names)| names.len() > 1);
        let warning = |((kind, _), names): (&(&str, _), &Vec<String>)| {
            format!(
                "{} count as different {kind}; if they are one, spell them alike",
                names.join(" and ")
            )
        };
        twins.map(warning).collect()
    }
}

fn column(given: &Option<String>, default: &str, option: &'static str) -> Column {
    Column {
        name: given.as_deref().unwrap_or(default).trim().to_owned(),
        required: true,
        option: Some(option),
    }
}

/// Adds the cure, in terms of options.
fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::RepeatedScore { .. } => anyhow!(
            "{error}; if these are repeats, add their column to --item, as in --item question,seed"
        ),
        Error::SplitItem(_) => anyhow!("{error}; add the cluster's column to --item"),
        Error::TooMany { what: "strata", .. } => {
            anyhow!("{error}; a column of prompts belongs in --cluster")
        }
        Error::NoComparisons => anyhow!("{error}: every row was skipped, or there is none"),
        _ => error.into(),
    }
}

impl BattleLayout {
    fn read(
        &self,
        source: Source,
        [cluster, stratum]: [Column; 2],
    ) -> Result<(Vec<Option<String>>, Battles)> {
        let verdicts = Verdicts::new(self)?;
        let a = column(&self.a, "model_a", "--a, or use --shape scores");
        let columns = [
            cluster,
            stratum,
            a,
            column(&self.b, "model_b", "--b"),
            column(&self.winner, "winner", "--winner"),
        ];
        let mut battles = Battles::new();
        let headings = source.read(&columns, |row| {
            let added = match verdicts.outcome(row.text(4))? {
                // A row without a verdict may well lack the rest too.
                Outcome::NoVerdict => {
                    battles.add(row.text(2), row.text(3), Outcome::NoVerdict, None, None)
                }
                outcome => {
                    let (cluster, stratum) =
                        (row.optional_name(CLUSTER)?, row.optional_name(STRATUM)?);
                    battles.add(row.name(2)?, row.name(3)?, outcome, cluster, stratum)
                }
            };
            added.map_err(explain)
        })?;
        Ok((headings, battles))
    }
}

impl ScoreLayout {
    fn read(&self, source: Source, grouping: [Column; 2]) -> Result<(Vec<Option<String>>, Scores)> {
        let mut columns = grouping.to_vec();
        columns.extend([
            column(&self.model, "model", "--model"),
            column(&self.score, "score", "--score"),
        ]);
        columns.extend(
            or_default(&self.item, &["item"]).iter().map(|name| column(&None, name, "--item")),
        );
        let sign = if self.lower_is_better { -1.0 } else { 1.0 };
        let (mut scores, mut item) = (Scores::new(), String::new());
        let headings = source.read(&columns, |row| {
            let score = sign * row.number(3)?;
            item.clear();
            for part in 4..columns.len() {
                item += if item.is_empty() { "" } else { ", " };
                // Escaped, so that ("a, b", "c") is not taken for ("a", "b, c").
                for character in row.name(part)?.chars() {
                    item.extend(matches!(character, ',' | '\\').then_some('\\'));
                    item.push(character);
                }
            }
            let (cluster, stratum) = (row.optional_name(CLUSTER)?, row.optional_name(STRATUM)?);
            scores.add(row.name(2)?, &item, score, cluster, stratum).map_err(explain)
        })?;
        Ok((headings, scores))
    }
}

fn or_default<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
    if given.is_empty() { default.to_vec() } else { given.iter().map(|word| word.trim()).collect() }
}

/// Each spelling of a verdict, in lower case, and what it means.
struct Verdicts(Vec<(String, Outcome)>);

impl Verdicts {
    fn new(layout: &BattleLayout) -> Result<Self> {
        let mut kinds: [(&[String], &[&str], _); 4] = [
            (&layout.a_wins, &["model_a", "left"], Outcome::Win),
            (&layout.b_wins, &["model_b", "right"], Outcome::Loss),
            (&layout.tie, &["tie", "tie (bothbad)", "both_bad"], Outcome::Tie),
            (&layout.skip, &[], Outcome::NoVerdict),
        ];
        // Given spellings go first, so that `--skip both_bad` takes that one from the default ties.
        kinds.sort_by_key(|(given, ..)| given.is_empty());
        let mut verdicts = Self(Vec::new());
        for (given, default, outcome) in kinds {
            for word in or_default(given, default) {
                match verdicts.find(word) {
                    None => verdicts.0.push((word.to_lowercase(), outcome)),
                    Some(other) if other != outcome && !given.is_empty() => {
                        bail!("the verdict {word:?} is given two meanings")
                    }
                    Some(_) => {}
                }
            }
        }
        Ok(verdicts)
    }

    fn find(&self, text: &str) -> Option<Outcome> {
        let matching = |is_it: &dyn Fn(&str) -> bool| {
            self.0.iter().find(|(word, _)| is_it(word)).map(|found| found.1)
        };
        matching(&|word| word.eq_ignore_ascii_case(text))
            .or_else(|| matching(&|word| word == text.to_lowercase()))
            // pandas writes 1 as 1.0 in a column that has gaps.
            .or_else(|| {
                text.parse::<f64>()
                    .ok()
                    .and_then(|number| matching(&|word| word.parse() == Ok(number)))
            })
    }

    fn outcome(&self, text: &str) -> Result<Outcome> {
        self.find(text).ok_or_else(|| {
            let known: Vec<_> = self.0.iter().map(|(word, _)| quote(word)).collect();
            let (text, known) = (quote(text), known.join(", "));
            anyhow!("the winner {text} is none of {known}; say what it means with --a-wins, --b-wins, --tie or --skip")
        })
    }
}
