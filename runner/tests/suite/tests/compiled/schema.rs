//! Keeps `docs/record.schema.json` in step with real records of both kinds of proof.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::project::score;

const SCHEMA: &str = include_str!("../../../../../docs/record.schema.json");

/// The published schema allows keys that it does not describe. Today's records may have none.
fn forbid_other_keys(schema: &mut Value) {
    match schema {
        Value::Object(keywords) => {
            keywords.values_mut().for_each(forbid_other_keys);
            if keywords.contains_key("properties") {
                keywords.entry("additionalProperties").or_insert(json!(false));
            }
        }
        Value::Array(choices) => choices.iter_mut().for_each(forbid_other_keys),
        _ => {}
    }
}

fn strict_validator(mut schema: Value) -> impl Fn(&Value) -> Result<(), String> {
    forbid_other_keys(&mut schema);
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:schema:record", schema).unwrap();
    let index = compiler.compile("urn:schema:record", &mut schemas).unwrap();
    move |record| schemas.validate(record, index).map_err(|error| format!("{error:#}"))
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

#[test]
fn records_of_every_kind_conform_and_each_key_is_documented() {
    let project = crate::project();
    let leaves = r#"echo diverged; : > "$PROOF_ARTIFACTS/plot"; echo '{"inputs": ["X002.sh"], "links": {"a": "http://a"}}' > "$PROOF_META";"#;
    let example = r#"echo '{"id": 1, "correct": true}' >> "$PROOF_EXAMPLES";"#;
    project.add_proof("X001", &(leaves.to_owned() + example + &score("NaN")));
    let bounds = ["at_most", "above", "below", "equals"]
        .map(|bound| format!(", {{ measurement = \"score\", {bound} = 1 }}"));
    let on_column = r#"{ measurement = "correct", at_least = 0.5, by = "id", confidence = 0.9 }"#;
    project.replace(
        "registry.toml",
        "at_least = 0.5 }",
        &format!("at_least = 0.5 }}{}, {on_column}", bounds.concat()),
    );
    project.add_proof("X002", "exit 1");
    project.append("registry.toml", "[variant.bent]\nbias = 0.9\n");

    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let validate = strict_validator(schema.clone());
    let described: BTreeSet<&String> = entries(&schema["properties"]).map(|(key, _)| key).collect();
    let mut written = BTreeSet::new();
    for flags in ["", "--steps 2 --variant bent --seed 18446744073709551615"] {
        let records = project.run(&format!("run --all --json {flags}")).json();
        let records = records.as_array().unwrap();
        assert_eq!(records.len(), 4);
        for record in records {
            validate(record).unwrap_or_else(|error| panic!("{error}\n{record:#}"));
            written.extend(entries(record).map(|(key, _)| key.clone()));

            for key in ["threads", "undescribed"] {
                let mut wrong = record.clone();
                wrong["environment"][key] = json!("many");
                assert!(validate(&wrong).is_err(), "{key}");
            }
        }
    }
    assert_eq!(BTreeSet::from_iter(&written), described);
    for (key, property) in entries(&schema["properties"]) {
        assert!(property["description"].is_string(), "the schema does not say what `{key}` holds");
    }
}
