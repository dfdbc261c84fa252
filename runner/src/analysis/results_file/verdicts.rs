//! How a file spells who won.

use anyhow::{Result, anyhow, bail};

use super::layout::{BattleLayout, Layout, or_default};
use crate::analysis::stats::winrate::Outcome;
use crate::analysis::table::vocabulary::has_any;
use crate::analysis::table::{flag, is_blank, is_short, quote};

const TIES: [&str; 3] = ["tie", "tie (bothbad)", "both_bad"];
// These are never assumed. They only choose the hint for a verdict that is not known.
const SIDES: [[&str; 2]; 6] = [
    ["a", "b"],
    ["model a", "model b"],
    ["model_1", "model_2"],
    ["first", "second"],
    ["response_a", "response_b"],
    ["[[a]]", "[[b]]"],
];
const DRAWS: &[&str] = &["tie", "tied", "draw", "equal", "same", "both", "neither"];
const FAILURES: &[&str] =
    &["error", "failed", "invalid", "unknown", "timeout", "skip", "skipped", "none", "null", "na"];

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
        if !is_short(text) {
            return "name the column of verdicts with --winner".into();
        }
        let number = as_number(text);
        if let Some(number) = number.filter(|number| number.is_finite() && number.fract() != 0.0) {
            return self.cure_for_fraction(number, heading);
        }
        let word = number.map_or_else(|| text.replace(',', ""), |number| number.to_string());
        // The given ones stay on the command line, but any that is given replaces the defaults.
        let kept = if self.layout.tie.is_empty() { &TIES[..] } else { &[] };
        let tie = flag("--tie", &[kept, &[word.as_str()]].concat().join(","));
        let skip = flag("--skip", &word);
        let sides =
            SIDES.iter().find(|sides| sides.iter().any(|side| side.eq_ignore_ascii_case(text)));
        match sides {
            _ if models.contains(&text) && sides.is_none() => {
                "if it is the winner's name, add --winner-is-name".into()
            }
            Some([a, b]) if models.contains(&text) => format!(
                "if it is the winner's name, add --winner-is-name; or if it is the winner's side, add {} {}",
                flag("--a-wins", a),
                flag("--b-wins", b)
            ),
            Some([a, b]) => {
                format!(
                    "if it is the winner's side, add {} {}",
                    flag("--a-wins", a),
                    flag("--b-wins", b)
                )
            }
            None if has_any(text, DRAWS) => format!("if it is a tie, add {tie}"),
            None if has_any(text, FAILURES) => format!("if it is no verdict, add {skip}"),
            None => "say what it means with --a-wins, --b-wins, --tie or --skip".into(),
        }
    }

    /// A number alone does not say which end of its range is whose, nor where the ends are.
    fn cure_for_fraction(&self, number: f64, heading: &str) -> String {
        let end = |words: &[String]| words.first()?.trim().parse::<f64>().ok();
        let given = end(&self.layout.a_wins).zip(end(&self.layout.b_wins));
        let is_alpaca_eval = heading == "preference"
            && self.layout.a.as_deref() == Some("generator_1")
            && (1.0..2.0).contains(&number);
        let preference = flag("--preference", heading);
        match given.or(is_alpaca_eval.then_some((1.0, 2.0))) {
            Some((a, b)) => format!(
                "if {a} is a sure win for the first model and {b} for the second, replace --winner and its \
                 spellings with {preference} {}",
                flag("--between", &format!("{a},{b}"))
            ),
            None => format!(
                "if it shares the point, replace --winner with {preference}, and give --between the value of \
                 a sure win for the first model and that for the second"
            ),
        }
    }
}

fn as_number(text: &str) -> Option<f64> {
    text.replace(',', ".").parse().ok().filter(|number: &f64| !number.is_nan())
}
