//! Reads the JSON that a command writes to `PROOF_OUTPUT`. It reads on past a fault, because any
//! value may be a miss.

use std::collections::BTreeSet;

use crate::project::json::Json;
use crate::project::limits;
use crate::project::measurements::Collector;
use crate::project::number::{Values, quote_non_finite};
use crate::project::registry::Check;

/// One JSON object, flattened to dotted names.
#[derive(Default)]
pub(super) struct Output {
    pub values: Values,
    /// The first thing that is wrong with the file.
    pub fault: Option<String>,
    /// The names of the strings and nulls that no check uses.
    pub ignored: Vec<String>,
}

impl Output {
    pub(super) fn read(text: &str, checks: &[Check]) -> Self {
        if text.trim().is_empty() {
            return Self::refused("it is empty; was the file closed before the command ended?");
        }
        if !text.trim_start().starts_with('{') {
            return Self::refused("it must hold one JSON object, such as {\"accuracy\": 0.93}");
        }
        let (json, ending) = Json::read(&quote_non_finite(text));
        let mut flattener = Flattener {
            checked: checks.iter().map(|check| check.measurement.as_str()).collect(),
            collector: Collector::default(),
            ignored: Vec::new(),
        };
        json.entries().iter().for_each(|(key, value)| flattener.visit(key.clone(), value, 1));
        let (values, fault) = flattener.collector.finish();
        let fault = fault.or(ending.err().map(|error| error.to_string()));
        Self { values, fault, ignored: flattener.ignored }
    }

    fn refused(why: impl ToString) -> Self {
        Self { fault: Some(why.to_string()), ..Self::default() }
    }
}

struct Flattener<'a> {
    checked: BTreeSet<&'a str>,
    collector: Collector,
    ignored: Vec<String>,
}

impl Flattener<'_> {
    fn visit(&mut self, name: String, json: &Json, depth: usize) {
        let checked = self.checked.contains(name.as_str());
        // Cut short, or a huge key would be copied once for each element below it.
        let longest = limits::MEASUREMENT_NAME_BYTES + 1;
        let value = match json {
            Json::Unwritten => return,
            _ if depth > limits::NESTING => {
                let limit = limits::NESTING;
                return self
                    .collector
                    .fail(|| format!("it nests deeper than the limit of {limit} levels"));
            }
            Json::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.visit(format!("{name:.longest$}.{index}"), item, depth + 1);
                }
                return;
            }
            Json::Object(entries) => {
                for (key, item) in entries {
                    self.visit(format!("{name:.longest$}.{key}"), item, depth + 1);
                }
                return;
            }
            Json::Bool(value) => Some(f64::from(u8::from(*value))),
            // pandas and JavaScript write NaN so.
            Json::Null if checked => Some(f64::NAN),
            Json::Text(word) if checked => word.parse().ok().filter(|x: &f64| !x.is_finite()),
            _ => json.number(),
        };
        match value {
            Some(value) => self.collector.add(name, value, checked),
            None if checked => self.collector.fail(|| {
                let word = json.text().unwrap_or_default();
                format!("expected a number for `{name:.80}`, and not the string \"{word:.40}\"")
            }),
            None if self.ignored.len() < limits::MEASUREMENTS => {
                self.ignored.push(format!("`{name:.80}`"));
            }
            None => {}
        }
    }
}
