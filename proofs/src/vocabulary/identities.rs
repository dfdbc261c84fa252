//! Identities that each push the odds of a yes up or down, beside some other evidence.

use std::collections::BTreeMap;

use crate::support::{Row, Stream, draws::logistic, row};

const EFFECT: f64 = 2.5;

pub struct Cohort {
    names: Vec<String>,
    effects: BTreeMap<String, f64>,
}

impl Cohort {
    /// A cohort is the same on every seed.
    pub fn new(number: u64, size: usize) -> Self {
        let mut rng = Stream::new(918 + number, "effects");
        let names = Vec::from_iter((0..size).map(|member| format!("entity-{number}-{member}")));
        let effect = |name: &String| (name.clone(), if rng.coin() { EFFECT } else { -EFFECT });
        Self { effects: names.iter().map(effect).collect(), names }
    }

    /// An `entity`, and a `label` drawn at its odds.
    pub fn draw(&self, rng: &mut Stream, evidence: f64) -> Row {
        let row = row! { entity: self.names[rng.integer(0, self.names.len() - 1)].as_str() };
        let is_yes = rng.uniform(0.0, 1.0) < self.chance(&row, evidence);
        row.with("label", if is_yes { "yes" } else { "no" })
    }

    /// The true probability of a yes.
    pub fn chance(&self, row: &Row, evidence: f64) -> f64 {
        logistic(evidence + self.effects[row.text("entity")])
    }
}

/// The best probability of a yes for an identity of which nothing is known.
pub fn chance_of_a_stranger(evidence: f64) -> f64 {
    (logistic(evidence - EFFECT) + logistic(evidence + EFFECT)) / 2.0
}

/// 1 for each yes, and 0 for each no.
pub fn outcomes(rows: &[Row]) -> Vec<f64> {
    rows.iter().map(|row| f64::from(row.text("label") == "yes")).collect()
}
