//! What was stored under each schema keeps opening, whole. The files in `schema-*` are never edited.

use std::fs;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use crate::project::{Project, score};

pub fn frozen() -> Project {
    copy_of("tests/schema-1")
}

pub fn copy_of(folder: &str) -> Project {
    let project = Project::empty();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    for entry in WalkDir::new(&folder).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&folder).unwrap().to_str().unwrap();
            project.write(name, fs::read(entry.path()).unwrap());
        }
    }
    project
}

/// Later versions may add keys, and may not lose or change any.
#[track_caller]
fn assert_holds(read: &Value, stored: &Value, place: &str) {
    match stored {
        Value::Object(keys) => {
            for (key, value) in keys {
                assert_holds(&read[key], value, &format!("{place}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(read.as_array().map(Vec::len), Some(items.len()), "{place}");
            for (index, item) in items.iter().enumerate() {
                assert_holds(&read[index], item, &format!("{place}[{index}]"));
            }
        }
        Value::Number(number) => assert_eq!(read.as_f64(), number.as_f64(), "{place}"),
        _ => assert_eq!(read, stored, "{place}"),
    }
}

#[test]
fn the_registry_lists_every_proof_as_it_was_written() {
    let project = frozen();
    let mut stored: Value = toml::from_str(&project.read("registry.toml")).unwrap();
    let listed = project.run("list --json").exits(0).json();
    assert_eq!(listed.as_array().unwrap().len(), 44);
    for proof in listed.as_array().unwrap() {
        let id = proof["id"].as_str().unwrap();
        let entry = stored["proof"][id].as_object_mut().unwrap();
        entry.retain(|key, _| !["story", "timeout"].contains(&key.as_str()));
        assert_holds(proof, &stored["proof"][id], id);
    }
    project.run("show X001").exits(0).prints("It scores one half");
}

#[test]
fn a_record_of_unchanged_sources_is_still_evidence() {
    let project = frozen();
    let gate = "gate X001 --variants narrow";
    project.run(gate).exits(0).prints("known miss").prints("1 reused");
    project.append("x001.sh", "true\n");
    project.run(gate).exits(3);
}

#[test]
fn a_command_is_fingerprinted_as_it_always_was() {
    let project = frozen();
    let stored = project.records("X001").remove(0);
    let again = &project.run("run X001 --variant narrow --json").json()[0];
    for key in ["scheme", "code", "params", "contract", "inputs"] {
        assert_eq!(again["fingerprint"][key], stored["fingerprint"][key], "{key}");
    }
    let keys =
        |record: &Value| Vec::from_iter(record["environment"].as_object().unwrap().keys().cloned());
    let mut added = keys(again);
    added.retain(|key| !keys(&stored).contains(key));
    assert_eq!(added, ["python_hash_seed"]);
    assert_eq!(keys(again).len(), keys(&stored).len() + 1);
}

#[test]
fn an_older_record_whose_sources_took_in_a_virtual_environment_still_counts() {
    let project = Project::with_script(&score("0"));
    project.replace("registry.toml", "[\"X001.sh\"]", "['**/*.sh']");
    // Until it is marked as an environment, the folder is searched as it used to be.
    project.write("venv/bin/activate.sh", "");
    project.run("run X001").exits(1);
    project.unseal(&project.files("results/X001")[0]);
    project.write("venv/pyvenv.cfg", "");
    project.run("gate").exits(1);
    project.write("venv/bin/activate.sh", "true");
    project.run("gate").exits(3).prints("venv/bin/activate.sh changed");
}

#[test]
fn sealed_records_with_observed_inputs_still_count() {
    let project = copy_of("tests/schema-1-observed");
    let changed = || project.run("status --json").json()[0]["changed"].take();
    // The pass cannot say what native code read. The miss is of an older plot.cfg.
    project.run("gate").exits(3).prints("schema changed");
    project.replace("plot.cfg", "new", "old");
    // Under another name, only the digest inside vouches for a record.
    for (index, file) in project.files("results/X001").iter().enumerate() {
        fs::rename(project.path(file), project.path(&format!("results/X001/{index}.json")))
            .unwrap();
    }
    project.run("gate").exits(1).prints("and then: the command exited with code 9");
    project.run("run X001").exits(1).notes("unstable");
    project.run("prune").exits(0).prints("kept 3");
    fs::remove_file(project.path(&project.files("results/X001")[2])).unwrap();

    let edits = [
        ("data/train.csv", "label", "class", "data/train.csv"),
        ("requirements.txt", "2.3.1", "2.3.2", "lock: numpy"),
        ("registry.toml", "!*.log", "!*.tmp", "sources: !*.log"),
    ];
    for (file, old, new, name) in edits {
        project.replace(file, old, new);
        project.run("gate").exits(3);
        assert!(changed().as_array().unwrap().contains(&name.into()), "{}", changed());
        project.replace(file, new, old);
    }
    project.run("gate").exits(1);
}

#[test]
fn a_record_with_fixtures_output_and_an_artifact_still_counts() {
    let project = copy_of("tests/schema-1-fixtures");
    let stored = project.records("X001").remove(0);
    // Under another name, only the digest inside vouches for it.
    let file = project.files("results/X001").remove(0);
    fs::rename(project.path(&file), project.path("results/X001/renamed.json")).unwrap();
    project.run("gate").exits(1).prints("1 reused");
    let artifact = "results/_artifacts/X001/2026-12-29T040943Z-seed1-5b302a7d/wrong/rows.csv";
    project.run("show X001").prints(artifact).prints("3 of 4 rows are wrong");

    let again = &project.run("run X001 --json").exits(1).json()[0];
    for key in ["/output", "/artifacts", "/curves"] {
        assert_eq!(again.pointer(key), stored.pointer(key), "{key}");
    }
    project.write("quality", "0.9");
    project.run("gate").exits(3).prints("quality changed");
}

#[test]
fn a_record_of_schema_2_keeps_its_manifest_its_fixture_and_its_examples() {
    let project = copy_of("tests/schema-2");
    let stored = project.records("X001").remove(0);
    assert_holds(&project.run("show X001 --json").json()["record"], &stored, "X001");
    project.run("gate X001").exits(1).prints("kind=negation").prints("1 reused");
    project.run("examples X001 --failing").prints("not <b>bad</b>");
    project.run("gate X002").exits(0).prints("unchecked: $SAMPLE_DATA");

    for (id, name) in [("X001", "quality"), ("X001", "data/more.jsonl"), ("X002", "local.sh")] {
        let project = copy_of("tests/schema-2");
        project.write(name, "other");
        project.run(&format!("gate {id}")).exits(3).prints("stale");
    }
}

#[test]
fn a_record_with_same_bits_keeps_its_arithmetic_and_its_trace() {
    let project = copy_of("tests/schema-2-same-bits");
    let stored = project.records("X001").remove(0);
    assert_eq!(stored["environment"]["same_bits"], 1);
    assert_holds(&project.run("show X001 --json").json()["record"], &stored, "X001");
    project.replace("registry.toml", "same_bits = true", "same_bits = false");
    project.run("gate").exits(1).prints("1 reused");
    project.run("status").prints("a suspected input changed (fixture model: same_bits, same_bits)");
}
