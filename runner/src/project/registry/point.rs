//! A point is a variant with no name of its own: one of a grid, or the values of `--param`. Its
//! values are spelled out as its name, as in `lr=0.1+width=8`, and can be read back from it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::{Params, params};
use crate::project::limits;

/// What is left needs no quotes in a shell, and has no comma to split it in `--variants`.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.').remove(b'/');

/// A parameter and its value.
pub(crate) type Assignment = (String, Value);

pub(super) fn name(params: &Params) -> Result<String, String> {
    let escape = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let pairs = params.iter().map(|(key, it)| format!("{}={}", escape(key), escape(&spell(it))));
    let name = Vec::from_iter(pairs).join("+");
    if name.len() > limits::POINT_NAME_BYTES {
        return Err(format!(
            "these values take more than the limit of {} characters to spell; give them a name, \
             with [variant.NAME]",
            limits::POINT_NAME_BYTES
        ));
    }
    Ok(name)
}

/// The values that a name spells, if it is that of a point.
pub(super) fn params_of(name: &str) -> Option<Params> {
    let pair = |pair: &str| {
        let (key, text) = pair.split_once('=')?;
        let [key, text] = [key, text].map(|it| percent_decode_str(it).decode_utf8().ok());
        Some((key?.into_owned(), value(&text?).ok()?))
    };
    let params: Params = name.split('+').map(pair).collect::<Option<_>>()?;
    (params.len() == name.split('+').count()).then_some(params)
}

/// Reads `NAME=VALUE` from the command line.
pub(crate) fn parse_assignment(text: &str) -> Result<Assignment, String> {
    let (key, text) = text.split_once('=').unwrap_or_default();
    if key.trim().is_empty() {
        return Err("give a name and a value, as in lr=0.1".to_owned());
    }
    Ok((key.trim().to_owned(), value(text.trim())?))
}

/// A value as TOML or JSON would have it, or else the text itself.
fn value(text: &str) -> Result<Value, String> {
    if let Ok(value) = text.parse::<toml::Value>() {
        return params::json(&value);
    }
    // JSON's objects are not TOML's. It goes through TOML, so that the registry's rules hold for it.
    if let Ok(value) = serde_json::from_str::<toml::Value>(text) {
        return params::json(&value);
    }
    // As text, `.1`, `False` or `0.1,0.2` would reach the proof as something that nobody meant.
    let is_misspelt =
        text.split([',', '+']).next().is_some_and(|start| start.parse::<f64>().is_ok())
            || text.parse::<f64>().is_ok()
            || text.starts_with(['[', '{', '"', '\''])
            || ["true", "false", "none", "null"].contains(&&*text.to_lowercase());
    match is_misspelt {
        true => Err(format!(
            "`{text:.80}` is no TOML value; write it as in 0.1, true or [8, 16], or put it in double \
             quotes to have it taken as text"
        )),
        false => Ok(text.into()),
    }
}

/// Text goes without quotes, unless it would then be read as something else.
pub(crate) fn spell(given: &Value) -> String {
    match given {
        Value::String(text) if value(text).as_ref() == Ok(given) => text.clone(),
        _ => given.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            (prop::num::f64::NORMAL | prop::num::f64::ZERO).prop_map(Value::from),
            ".{0,4}|[-+0-9.e_]{1,4}|true|None|2020-01-01|[\\[{\"'#=+%, \u{7f}\n]{1,3}"
                .prop_map(Value::from),
        ];
        leaf.prop_recursive(2, 4, 2, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::btree_map("[a-c]", inner, 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 512, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_name_is_one_plain_word_that_gives_its_values_back(
            params in prop::collection::btree_map(".{1,3}", any_value(), 1..3),
        ) {
            let name = name(&params).unwrap();
            prop_assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_-./%=+".contains(c)));
            prop_assert_eq!(params_of(&name), Some(params));
        }
    }
}
