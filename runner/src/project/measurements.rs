//! What a proof returns.

use anyhow::{Result, ensure};

use super::limits;
use super::number::{Number, Values};

/// Named numbers, returned raw. The registry's checks judge them.
#[derive(Clone, Debug, Default)]
pub struct Measurements(Vec<(String, f64)>);

impl Measurements {
    /// No measurements yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds one. A repeated name makes the run an error, and a value that is not finite makes it a miss.
    pub fn add(&mut self, name: impl Into<String>, value: f64) {
        self.0.push((name.into(), value));
    }

    /// The value of a measurement, for a proof's own unit tests.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| *value)
    }

    pub(crate) fn into_values(self) -> Result<Values> {
        let mut values = Values::new();
        self.0.into_iter().try_for_each(|(name, value)| insert(&mut values, name, value))?;
        Ok(values)
    }
}

/// Adds a measurement under the rules that both kinds of proof share.
pub(crate) fn insert(values: &mut Values, name: String, value: f64) -> Result<()> {
    let longest = limits::MEASUREMENT_NAME_BYTES;
    ensure!(!name.is_empty(), "a measurement has no name");
    ensure!(
        name.len() <= longest,
        "the name `{name:.40}…` is longer than the limit of {longest} bytes"
    );
    ensure!(!values.contains_key(&name), "the measurement `{name}` is given twice");
    ensure!(
        values.len() < limits::MEASUREMENTS,
        "there are more than the limit of {} measurements",
        limits::MEASUREMENTS
    );
    values.insert(name, Number(value));
    Ok(())
}
