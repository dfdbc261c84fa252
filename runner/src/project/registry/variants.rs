//! The variants of a registry, and the rule that a [`point`]'s values identify it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};

use super::point::{self, Assignment};
use super::untrained::{STEPS_VARIABLE, is_untrained};
use super::{BASE_VARIANT, Params};
use crate::project::name;

#[derive(Debug)]
pub(crate) struct Variants {
    /// Those of `[variant.NAME]`, with the two that are built in.
    named: BTreeMap<String, Params>,
    /// Those of the grids' points that no named variant stands for.
    points: BTreeMap<String, Params>,
    /// The other points that this command has been asked about.
    requested: Mutex<BTreeMap<String, Params>>,
}

impl Variants {
    pub(super) fn new(named: BTreeMap<String, Params>) -> Self {
        Self { named, points: BTreeMap::new(), requested: Mutex::default() }
    }

    /// Gives the name that the point goes by.
    pub(super) fn add_point(&mut self, params: Params) -> Result<String, String> {
        let name = self.name_for(&params)?;
        if !self.named.contains_key(&name) {
            self.points.insert(name.clone(), params);
        }
        Ok(name)
    }

    pub(super) fn count_points(&self) -> usize {
        self.points.len()
    }

    pub(super) fn named(&self) -> &BTreeMap<String, Params> {
        &self.named
    }

    /// All that the registry declares. Of several with equal values, the first stands for them.
    pub(crate) fn declared(&self) -> impl Iterator<Item = (&String, &Params)> {
        self.named_in_order().chain(&self.points)
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        self.named.contains_key(name) || self.points.contains_key(name)
    }

    /// The parameters of a named variant, or of any point.
    pub(crate) fn params(&self, name: &str) -> Result<Cow<'_, Params>> {
        let declared = self.named.get(name).or(self.points.get(name)).map(Cow::Borrowed);
        let known = self.named.keys().map(String::as_str);
        let params = declared.or_else(|| point::params_of(name).map(Cow::Owned));
        params.ok_or_else(|| anyhow!(name::unknown("variant", name, known)))
    }

    pub(crate) fn is_untrained(&self, name: &str) -> bool {
        self.named.get(name).is_some_and(is_untrained)
    }

    /// The name under which a variant that the user has typed is run and counted, once `changes`
    /// are laid over its parameters.
    pub(crate) fn resolve(&self, name: &str, changes: &[Assignment]) -> Result<String> {
        if changes.is_empty() && self.declares(name) {
            return Ok(name.to_owned());
        }
        let mut params = self.params(name)?.into_owned();
        ensure!(
            !is_untrained(&params),
            "the variant `{name}` trains nothing, and takes no parameters; leave out --param"
        );
        for (place, (key, value)) in changes.iter().enumerate() {
            let is_repeat = changes[..place].iter().any(|(earlier, _)| earlier == key);
            ensure!(
                !is_repeat,
                "--param sets `{key}` twice; to try several values, give a matrix a `grid`"
            );
            params.insert(key.clone(), value.clone());
        }
        let name = self.name_for(&params).map_err(anyhow::Error::msg)?;
        if !self.declares(&name) {
            self.requested
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(name.clone(), params);
        }
        Ok(name)
    }

    /// The points that have been [resolved](Self::resolve), and that the registry does not declare.
    pub(crate) fn requested(&self) -> BTreeMap<String, Params> {
        self.requested.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// As [`Self::resolve`], for each of a list and with no changes.
    pub(crate) fn resolve_all(&self, names: &[String]) -> Result<Vec<String>> {
        names.iter().map(|name| self.resolve(name, &[])).collect()
    }

    fn name_for(&self, params: &Params) -> Result<String, String> {
        if params.contains_key(STEPS_VARIABLE) {
            return Err(format!(
                "{STEPS_VARIABLE} is no parameter; cap the steps with --steps or --budgets"
            ));
        }
        let mut equal = self.named.iter().filter(|(_, its)| *its == params).map(|(name, _)| name);
        match (equal.next(), equal.next()) {
            (None, _) => point::name(params),
            (Some(name), None) => Ok(name.clone()),
            // To choose one would pass over the other's misses.
            (Some(one), Some(other)) => Err(format!(
                "these values are those of both `{one}` and `{other}`; remove one of the two variants"
            )),
        }
    }

    fn named_in_order(&self) -> impl Iterator<Item = (&String, &Params)> {
        let others = self.named.iter().filter(|(name, _)| *name != BASE_VARIANT);
        self.named.get_key_value(BASE_VARIANT).into_iter().chain(others)
    }
}
