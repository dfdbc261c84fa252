//! `[defaults]` in the registry.

use serde_json::{Value, json};

use crate::project::{Project, score};

const DEFAULTS: &str = r#"schema = 1
[defaults]
seed = 7
family = "text"
command = ["sh", "shared.sh"]
sources = ["shared.sh"]
primary = "score"
better = "higher"
control = "X001"
must_miss = ["blind"]
checks = [{ measurement = "score", at_least = 0.5 }]
[variant.blind]
eyes = 0
[proof.X001]
title = "Takes them all"
"#;

fn project() -> Project {
    let project = Project::empty();
    project.write("registry.toml", DEFAULTS);
    project.write("shared.sh", score("1"));
    project
}

fn listed(project: &Project, index: usize, keys: &[&str]) -> Value {
    let proof = project.run("list --json").exits(0).json()[index].take();
    keys.iter().map(|key| proof[key].clone()).collect()
}

#[test]
fn a_default_is_the_same_as_the_key_written_out() {
    let project = project();
    project.run("run X001").exits(0).prints("Seed 7");
    let before = project.run("list --json").stdout;
    let keys = DEFAULTS.split_once("[defaults]\n").unwrap().1.split_once("[variant").unwrap().0;
    project.replace("registry.toml", &format!("[defaults]\n{keys}"), "");
    project.append("registry.toml", &keys.replace("control = \"X001\"\n", ""));
    assert_eq!(project.run("list --json").stdout, before);
    project.run("gate").exits(0);
}

#[test]
fn a_proof_keeps_its_own_keys_and_takes_only_defaults_that_suit_it() {
    let project = project();
    project.append(
        "registry.toml",
        "[proof.X002]\ntitle = \"Compiled\"\nmodule = \"a::b\"\nseed = 2\nmust_miss = []\n\
         primary = \"loss\"\nchecks = [{ measurement = \"loss\", below = 1 }]\n",
    );
    let keys = ["seed", "family", "sources", "better", "control", "must_miss"];
    let first = json!([7, "text", ["shared.sh"], "higher", null, ["blind"]]);
    assert_eq!(listed(&project, 0, &keys), first);
    assert_eq!(listed(&project, 1, &keys), json!([2, "text", null, "lower", "X001", []]));
}

#[test]
fn a_flawed_default_is_refused_at_its_own_line() {
    let cases = [
        ("seed = 7", "sede = 7", 3, "did you mean `seed`?"),
        ("seed = 7", "seed = 7\ntitle = 5", 4, "invalid type"),
        ("seed = 7", "seed = 7\ntimeout = \"soon\"", 4, "such as 90s"),
        ("seed = 7", "seed = 7\nknown_miss = \" \"", 4, "say why"),
        ("seed = 7\n", "", 13, "missing key `seed`"),
        ("[\"blind\"]", "[\"blind\", \"blind\"]", 10, "listed twice"),
        ("[defaults]", "[default]", 2, "did you mean `defaults`?"),
        ("[defaults]", "[[defaults]]", 2, "written [defaults]"),
    ];
    for (old, new, line, message) in cases {
        let project = project();
        project.replace("registry.toml", old, new);
        project.run("list").exits(2).notes(&format!("registry.toml:{line}:")).notes(message);
    }
}

#[test]
fn defaults_cannot_multiply_a_registry_past_its_limit() {
    let project = project();
    project.replace("registry.toml", "\"text\"", &format!("\"{}\"", "x".repeat(100_000)));
    let proofs = String::from_iter((0..100).map(|number| format!("[proof.Y{number}]\n")));
    project.append("registry.toml", &proofs);
    project.run("list").exits(2).notes("registry.toml:2:").notes("limit of 8 MiB");
}

#[test]
fn an_inherited_known_miss_says_where_it_comes_from() {
    let project = project();
    project.write("shared.sh", score("0"));
    project.replace("registry.toml", "seed = 7", "seed = 7\nknown_miss = \"too small\"");
    for command in ["run X001", "gate", "status", "show X001"] {
        project.run(command).exits(0).prints("too small (from [defaults])");
    }
    project.replace("registry.toml", "0.5", "0.5, known_miss = \"too few\"");
    assert_eq!(listed(&project, 0, &["checks"])[0][0]["known_miss"], "too few (from [defaults])");
}
