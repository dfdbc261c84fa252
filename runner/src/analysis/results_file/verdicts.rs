//! How a file spells who won.

use anyhow::{Result, anyhow, bail};

use super::layout::{BattleLayout, Layout, or_default};
use crate::analysis::stats::winrate::Outcome;
use crate::analysis::table::{flag, is_blank, quote};

const TIES: [&str; 3] = ["tie", "tie (bothbad)", "both_bad"];

pub(super) struct Verdicts<'a> {
    layout: &'a BattleLayout,
    /// Each spelling, in lower case, and what it means.
    words: Vec<(String, Outcome)>,
}

impl<'a> Verdicts<'a> {
    pub(super) fn new(Layout { battles: layout, skip, .. }: &'a Layout) -> Result<Self> {
        // A verdict often names the winner's column.
        let [a, b] = [&layout.a, &layout.b].map(|column| column.as_deref().map(str::trim));
        let mut kinds: [(&[String], &[&str], _); 6] = [
            (&layout.a_wins, &["model_a", "left"], Outcome::Win),
            (&layout.b_wins, &["model_b", "right"], Outcome::Loss),
            (&layout.tie, &TIES, Outcome::Tie),
            (skip, &[], Outcome::NoVerdict),
            (&layout.a_wins, a.as_slice(), Outcome::Win),
            (&layout.b_wins, b.as_slice(), Outcome::Loss),
        ];
        // Given spellings go first, so that `--skip both_bad` takes that one from the default ties.
        kinds.sort_by_key(|(given, ..)| given.is_empty());
        let mut verdicts = Self { layout, words: Vec::new() };
        for (given, default, outcome) in kinds {
            for word in or_default(given, default) {
                match verdicts.spelled(word) {
                    None => verdicts.words.push((word.to_lowercase(), outcome)),
                    Some(other) if other != outcome && !given.is_empty() => {
                        bail!("the verdict {word:?} is given two meanings")
                    }
                    Some(_) => {}
                }
            }
        }
        Ok(verdicts)
    }

    fn matching(&self, is_it: impl Fn(&str) -> bool) -> Option<Outcome> {
        self.words.iter().find(|(word, _)| is_it(word)).map(|found| found.1)
    }

    fn spelled(&self, text: &str) -> Option<Outcome> {
        self.matching(|word| word.eq_ignore_ascii_case(text)).or_else(|| match as_number(text) {
            // pandas writes 1 as 1.0 in a column that has gaps.
            Some(number) => self.matching(|word| word.parse() == Ok(number)),
            // An option's list cannot hold a comma.
            None => {
                let text = text.to_lowercase().replace(',', "");
                self.matching(|word| word == text)
            }
        })
    }

    pub(super) fn find(&self, text: &str) -> Option<Outcome> {
        self.spelled(text).or_else(|| self.matching(|word| is_blank(word) && is_blank(text)))
    }

    /// What `text`, which stands under `heading`, says about `models`.
    pub(super) fn outcome(&self, text: &str, heading: &str, models: [&str; 2]) -> Result<Outcome> {
        match models.map(|model| self.layout.winner_is_name && !is_blank(text) && model == text) {
            [true, _] => Ok(Outcome::Win),
            [_, true] => Ok(Outcome::Loss),
            _ => self.find(text).ok_or_else(|| {
                let known: Vec<_> = self.words.iter().map(|(word, _)| quote(word)).collect();
                let cure = self.cure(text, heading, models);
                anyhow!("the winner {} is none of {}; {cure}", quote(text), known.join(", "))
            }),
        }
    }

    fn cure(&self, text: &str, heading: &str, models: [&str; 2]) -> String {
        if is_blank(text) {
            return "to skip the rows that have no verdict, add --skip ''".into();
        }
        if text.starts_with(['{', '[']) && serde_json::from_str::<serde_json::Value>(text).is_ok() {
            return "a verdict is one word or number, so name a column of those with --winner"
                .into();
        }
        let number = as_number(text);
        let word = number.map_or_else(|| text.replace(',', ""), |number| number.to_string());
        // The given ones stay on the command line, but any that is given replaces the defaults.
        let kept = if self.layout.tie.is_empty() { &TIES[..] } else { &[] };
        let ties = [kept, &[word.as_str()]].concat().join(",");
        let spell = format!(
            "say what it means with --a-wins, --b-wins, {} or {}",
            flag("--tie", &ties),
            flag("--skip", &word)
        );
        match number.filter(|number| number.is_finite() && number.fract() != 0.0) {
            Some(number) => {
                let end = |words: &[String]| words.first()?.trim().parse::<f64>().ok();
                let ends = end(&self.layout.a_wins).zip(end(&self.layout.b_wins));
                let (a, b) = ends.unwrap_or((number.floor(), number.ceil()));
                format!(
                    "if {a} is a sure win for the first model and {b} for the second, replace --winner and its \
                     spellings with {} {}",
                    flag("--preference", heading),
                    flag("--between", &format!("{a},{b}"))
                )
            }
            None if models.contains(&text) => {
                format!("if it is the winner's name, add --winner-is-name, or else {spell}")
            }
            None => spell,
        }
    }
}

fn as_number(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok().filter(|number: &f64| !number.is_nan())
}
