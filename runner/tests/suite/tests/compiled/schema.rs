//! Keeps `docs/record.schema.json` and `docs/records.md` in step with real records of both kinds of proof.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::project::score;

const SCHEMA: &str = include_str!("../../../../../docs/record.schema.json");
const MANUAL: &str = include_str!("../../../../../docs/records.md");

/// The keywords that the schema uses. It is stricter than JSON Schema in one way: a record may have
/// no key that the schema does not describe.
fn conforms(value: &Value, schema: &Value, root: &Value) -> bool {
    let holds = |(keyword, rule): (&String, &Value)| match keyword.as_str() {
        "$ref" => conforms(value, root.pointer(&rule.as_str().unwrap()[1..]).unwrap(), root),
        "anyOf" => list(rule).iter().any(|choice| conforms(value, choice, root)),
        "enum" => list(rule).contains(value),
        "type" => list(rule).iter().any(|kind| has_type(value, kind.as_str().unwrap())),
        "required" => {
            value.is_null()
                || list(rule).iter().all(|key| value.get(key.as_str().unwrap()).is_some())
        }
        "properties" => entries(value)
            .all(|(key, item)| rule.get(key).is_some_and(|rule| conforms(item, rule, root))),
        "additionalProperties" => entries(value).all(|(_, item)| conforms(item, rule, root)),
        "items" => list(value).iter().all(|item| conforms(item, rule, root)),
        "prefixItems" => {
            list(value).iter().zip(list(rule)).all(|(item, rule)| conforms(item, rule, root))
        }
        "minItems" => list(value).len() as u64 >= rule.as_u64().unwrap(),
        "maxItems" => list(value).len() as u64 <= rule.as_u64().unwrap(),
        "$schema" | "$defs" | "title" | "description" | "format" => true,
        other => panic!("this test does not know the keyword {other}"),
    };
    entries(schema).all(holds)
}

fn has_type(value: &Value, kind: &str) -> bool {
    match value {
        Value::Null => kind == "null",
        Value::Bool(_) => kind == "boolean",
        Value::Number(number) => kind == "number" || kind == "integer" && number.is_u64(),
        Value::String(_) => kind == "string",
        Value::Array(_) => kind == "array",
        Value::Object(_) => kind == "object",
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

#[test]
fn records_of_every_kind_conform_and_each_key_is_documented() {
    let project = crate::project();
    project.add_proof("X001", &score("NaN"));
    let bounds = ["at_most", "above", "below", "equals"]
        .map(|bound| format!(", {{ measurement = \"score\", {bound} = 1 }}"));
    project.replace(
        "registry.toml",
        "at_least = 0.5 }",
        &format!("at_least = 0.5 }}{}", bounds.concat()),
    );
    project.add_proof("X002", "exit 1");
    project.append("registry.toml", "[variant.bent]\nbias = 0.9\n");

    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let described: BTreeSet<&String> = entries(&schema["properties"]).map(|(key, _)| key).collect();
    for flags in ["", "--steps 2 --variant bent --seed 18446744073709551615"] {
        let records = project.run(&format!("run --all --json {flags}")).json();
        assert_eq!(list(&records).len(), 4);
        for record in list(&records) {
            assert!(conforms(record, &schema, &schema), "{record:#}");
            assert_eq!(BTreeSet::from_iter(entries(record).map(|(key, _)| key)), described);

            let mut wrong = record.clone();
            wrong["environment"]["threads"] = json!("many");
            assert!(!conforms(&wrong, &schema, &schema));
        }
    }
    for key in described {
        assert!(MANUAL.contains(&format!("`{key}`")), "docs/records.md does not mention `{key}`");
    }
}
