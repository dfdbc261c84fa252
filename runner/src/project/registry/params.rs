//! Turns a variant's TOML values into the JSON that a proof is given.

use std::collections::BTreeMap;

use toml::Spanned;

use super::Params;
use super::flaw::{Parsed, flaw};
use crate::project::limits;

pub(super) fn parse(values: &BTreeMap<String, Spanned<toml::Value>>) -> Parsed<Params> {
    values.iter().map(|(key, value)| Ok((key.clone(), parse_value(value)?))).collect()
}

pub(super) fn parse_value(value: &Spanned<toml::Value>) -> Parsed<serde_json::Value> {
    json(value.get_ref()).map_err(|message| flaw(value, message))
}

pub(super) fn json(value: &toml::Value) -> Result<serde_json::Value, String> {
    json_at(value, 1)
}

fn json_at(value: &toml::Value, depth: usize) -> Result<serde_json::Value, String> {
    if depth > limits::NESTING {
        return Err(format!("parameters nest at most {} levels deep", limits::NESTING));
    }
    Ok(match value {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(number) => (*number).into(),
        toml::Value::Float(number) if number.is_finite() => (*number).into(),
        toml::Value::Float(_) => {
            return Err("a parameter must be finite, because it travels as JSON".into());
        }
        toml::Value::Boolean(flag) => (*flag).into(),
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(items) => {
            items.iter().map(|item| json_at(item, depth + 1)).collect::<Result<_, _>>()?
        }
        toml::Value::Table(table) => {
            let entries = table.iter().map(|(key, item)| Ok((key, json_at(item, depth + 1)?)));
            // Sorted here, so that the fingerprint holds whichever map type serde_json was built with.
            entries.collect::<Result<BTreeMap<_, _>, String>>()?.into_iter().collect()
        }
    })
}
