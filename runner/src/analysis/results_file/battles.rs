//! Rows that each hold a verdict on two models.

use anyhow::{Result, bail, ensure};

use super::layout::{Layout, Preference};
use super::names::{Blanks, STRATUM, Spellings, grouping_columns, groups};
use super::refusals;
use super::verdicts::Verdicts;
use crate::analysis::stats::winrate::{Battles, Outcome};
use crate::analysis::table::{Column, Need, Row, flag, quote};

const MODELS: [usize; 2] = [2, 3];
/// The first of the columns that hold the verdict.
const VERDICT: usize = 4;
/// A preference that was summed from probabilities may overshoot its range by this share.
const ROUNDING: f64 = 1e-6;

pub(super) struct BattleReader<'a> {
    pub battles: Battles,
    layout: &'a Layout,
    columns: usize,
    verdicts: Verdicts<'a>,
    blanks: Blanks,
    models: Spellings,
    strata: Spellings,
}

impl<'a> BattleReader<'a> {
    /// A reader, and the columns that its rows must have.
    pub(super) fn new(layout: &'a Layout) -> Result<(Self, Vec<Column>)> {
        let given = &layout.battles;
        let mut columns = grouping_columns(layout);
        columns.push(Column::or(&given.a, "model_a", "--a"));
        columns.push(Column::or(&given.b, "model_b", "--b"));
        match (&given.preference, &given.winner) {
            (Some(preference), _) => columns.push(Column::new(&preference.column, "--preference")),
            _ if !given.one_hot.is_empty() => {
                columns.extend(given.one_hot.iter().map(|name| Column::new(name, "--one-hot")));
            }
            // The comma may also be part of one column's name.
            (_, Some(names)) if names.contains(',') => {
                columns.push(Column::new(names, "--winner").needed(Need::Never));
                let order = |name| Column::new(name, "--winner").needed(Need::Unless(VERDICT));
                columns.extend(names.split(',').map(order));
            }
            (_, winner) => columns.push(Column::or(winner, "winner", "--winner")),
        }
        let reader = Self {
            battles: Battles::new(),
            layout,
            columns: columns.len(),
            verdicts: Verdicts::new(layout)?,
            blanks: Blanks::new(layout),
            models: Spellings::default(),
            strata: Spellings::default(),
        };
        Ok((reader, columns))
    }

    pub(super) fn add(&mut self, row: &mut Row) -> Result<()> {
        let share = match &self.layout.battles.preference {
            Some(preference) => self.preferred(row, preference)?,
            None if self.layout.battles.one_hot.is_empty() => self.agreed(row)?.share(),
            None => self.flagged(row)?.share(),
        };
        if share.is_nan() || self.blanks.lacks_a_name(row, &MODELS, true)? {
            self.battles.skip();
            return Ok(());
        }
        MODELS.into_iter().for_each(|column| self.models.unify(row, column));
        self.strata.unify(row, STRATUM);
        let ([a, b], (cluster, stratum)) = (MODELS.map(|column| row.text(column)), groups(row));
        self.battles.add_share(a, b, share, cluster.as_deref(), stratum).map_err(refusals::on_size)
    }

    /// The verdict of all judging orders. It is a tie if they differ, and none if one has none.
    fn agreed(&self, row: &Row) -> Result<Outcome> {
        let orders = match row.heading(VERDICT) {
            Some(_) => VERDICT..VERDICT + 1,
            None => VERDICT + 1..self.columns,
        };
        let (models, mut agreed) = (MODELS.map(|column| row.text(column)), None);
        for order in orders {
            let heading = row.heading(order).unwrap_or_default();
            agreed =
                Some(match (agreed, self.verdicts.outcome(row.text(order), heading, models)?) {
                    (Some(Outcome::NoVerdict), _) | (_, Outcome::NoVerdict) => Outcome::NoVerdict,
                    (Some(earlier), outcome) if earlier != outcome => Outcome::Tie,
                    (_, outcome) => outcome,
                });
        }
        Ok(agreed.unwrap_or(Outcome::NoVerdict))
    }

    /// The first model's share of the point, or NaN.
    fn preferred(
        &self,
        row: &mut Row,
        &Preference { between: [a, b], .. }: &Preference,
    ) -> Result<f64> {
        if let Some(outcome) = self.verdicts.find(row.text(VERDICT)) {
            return Ok(outcome.share());
        }
        let value = row.number(VERDICT, &self.layout.skip)?;
        let share = (b - value) / (b - a);
        ensure!(
            value.is_nan() || (-ROUNDING..=1.0 + ROUNDING).contains(&share),
            "the preference {} is not between {a} and {b}; correct --between, or say what it means with {} or {}",
            quote(row.text(VERDICT)),
            flag("--tie", &value.to_string()),
            flag("--skip", &value.to_string())
        );
        Ok(share.clamp(0.0, 1.0))
    }

    /// The outcome whose column holds the 1.
    fn flagged(&self, row: &mut Row) -> Result<Outcome> {
        let mut raised = None;
        let outcomes = [Outcome::Win, Outcome::Loss, Outcome::Tie];
        for (column, outcome) in (VERDICT..self.columns).zip(outcomes) {
            match row.number(column, &self.layout.skip)? {
                1.0 => ensure!(
                    raised.replace(outcome).is_none(),
                    "two of the columns in --one-hot hold a 1; only one can"
                ),
                value if value == 0.0 || value.is_nan() => {}
                value => bail!("the columns in --one-hot hold 0 or 1, not {value}"),
            }
        }
        match raised.or_else(|| self.verdicts.find("")) {
            Some(outcome) => Ok(outcome),
            None => bail!(
                "none of the columns in --one-hot holds a 1; if that is a tie add --tie '', or else --skip ''"
            ),
        }
    }
}
