//! What a proof returns.

use std::collections::BTreeSet;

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

    /// As [`Collector::finish`].
    pub(crate) fn into_values(self) -> (Values, Option<String>) {
        let mut collector = Collector::default();
        self.0.into_iter().for_each(|(name, value)| collector.add(name, value, false));
        collector.finish()
    }
}

/// Gathers measurements under the rules that both kinds of proof share. It goes on after a broken
/// rule, because any value may be a miss.
#[derive(Default)]
pub(crate) struct Collector {
    values: Values,
    repeated: BTreeSet<String>,
    has_non_finite: bool,
    fault: Option<String>,
}

impl Collector {
    /// One that is `checked` is kept even past the limit on their number.
    pub(crate) fn add(&mut self, name: String, value: f64, checked: bool) {
        let (longest, most) = (limits::MEASUREMENT_NAME_BYTES, limits::MEASUREMENTS);
        let mut fits = false;
        if name.is_empty() {
            self.fail(|| "a measurement has no name".to_owned());
        } else if name.len() > longest {
            self.fail(|| {
                format!("the name `{name:.40}…` is longer than the limit of {longest} bytes")
            });
        } else if self.values.contains_key(&name) {
            self.fail(|| format!("the measurement `{name}` is given twice"));
            self.repeated.insert(name.clone());
        } else if self.values.len() >= most {
            self.fail(|| format!("there are more than the limit of {most} measurements"));
            fits = checked;
        } else {
            fits = true;
        }
        let first_non_finite = !value.is_finite() && !self.has_non_finite;
        self.has_non_finite |= first_non_finite;
        if fits {
            self.values.insert(name, Number(value));
        } else if first_non_finite {
            self.values.insert(format!("{name:.longest$}"), Number(value));
        }
    }

    pub(crate) fn fail(&mut self, why: impl FnOnce() -> String) {
        self.fault.get_or_insert_with(why);
    }

    /// The values that can be relied on, and the first rule that was broken.
    pub(crate) fn finish(mut self) -> (Values, Option<String>) {
        self.values.retain(|name, value| !(self.repeated.contains(name) && value.0.is_finite()));
        (self.values, self.fault)
    }
}
