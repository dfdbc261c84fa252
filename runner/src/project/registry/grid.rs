//! A matrix's `grid`: a list of values for each of some parameters, and a variant for each combination.

use std::collections::BTreeMap;

use serde_json::Value;
use toml::Spanned;

use super::flaw::{Parsed, flaw, require};
use super::variants::Variants;
use super::{Params, params};
use crate::project::limits;

/// As it is written. A value that is no list is refused with its cure.
pub(super) type Written = Spanned<BTreeMap<String, Spanned<toml::Value>>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Grid {
    /// Each parameter's values, in the order that they were written. Empty if there is no grid.
    pub axes: BTreeMap<String, Vec<Value>>,
    /// The variant of each combination. The last axis changes fastest.
    pub points: Vec<String>,
}

impl Grid {
    /// Adds to `variants` each point that none of them stands for already.
    pub(super) fn parse(written: &Written, variants: &mut Variants) -> Parsed<Self> {
        const FORM: &str =
            "a grid has a list of values for each parameter, as in { lr = [0.1, 0.01] }";
        require(!written.get_ref().is_empty(), written, FORM)?;
        let too_many = format!("a registry's grids have at most {} points", limits::POINTS);
        let (mut axes, mut combinations) = (BTreeMap::new(), vec![Params::new()]);
        for (key, place) in written.get_ref() {
            let values = match params::parse_value(place)? {
                Value::Array(values) if !values.is_empty() => values,
                _ => return Err(flaw(place, FORM)),
            };
            require(combinations.len() * values.len() <= limits::POINTS, written, &too_many)?;
            let is_distinct = (1..values.len()).all(|end| !values[..end].contains(&values[end]));
            require(is_distinct, place, "this list has a repeat, and a cell counts once")?;
            let extend = |partial: &Params| {
                let with = |value: &Value| {
                    partial.clone().into_iter().chain([(key.clone(), value.clone())])
                };
                Vec::from_iter(values.iter().map(|value| Params::from_iter(with(value))))
            };
            combinations = combinations.iter().flat_map(extend).collect();
            axes.insert(key.clone(), values);
        }
        let points = combinations.into_iter().map(|params| variants.add_point(params));
        let points = points.collect::<Result<_, _>>().map_err(|message| flaw(written, message))?;
        require(variants.count_points() <= limits::POINTS, written, &too_many)?;
        Ok(Self { axes, points })
    }
}
