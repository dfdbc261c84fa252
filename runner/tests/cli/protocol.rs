//! The protocol of command proofs: what a command is given, and what it may write.

use serde_json::{Value, json};

use crate::project::{Project, Ran, score};

/// Runs a command that writes these bytes to `PROOF_OUTPUT`.
fn output(bytes: impl AsRef<[u8]>) -> Ran {
    let project = Project::with_script("cp output \"$PROOF_OUTPUT\"");
    project.write("output", bytes);
    project.run("run X001 --json")
}

/// Runs a command that meets its check and writes this to `PROOF_META`.
fn meta(text: &str, flags: &str) -> Ran {
    let project = Project::with_script(&format!("cp meta \"$PROOF_META\"; {}", score("1")));
    project.write("meta", text);
    project.run(&format!("run X001 --json {flags}"))
}

fn record(ran: Ran) -> Value {
    ran.json()[0].take()
}

#[test]
fn a_command_is_told_its_cell() {
    let told = "$PROOF_ID $PROOF_SEED $PROOF_ACCELERATOR $PROOF_THREADS $OMP_NUM_THREADS $PROOF_PARAMS ${PROOF_STEPS-unset}";
    let project = Project::with_script(&format!("echo \"{told}\" > told; {}", score("1")));
    project
        .append("registry.toml", "[variant.wide]\nwidth = 64\nshape = { b = [1.5], a = \"x\" }\n");
    project.run("run X001").exits(0);
    assert_eq!(project.read("told"), "X001 1 cpu 1 1 {} unset\n");
    project.run("run X001 --seed 18446744073709551615 --accelerator gpu --threads 3 --variant wide --steps 5").exits(0);
    let params = r#"{"shape":{"a":"x","b":[1.5]},"width":64}"#;
    assert_eq!(project.read("told"), format!("X001 18446744073709551615 gpu 3 3 {params} 5\n"));
}

#[test]
fn there_is_no_shell() {
    let project = Project::with_script(&format!("echo \"$1\" > told; {}", score("1")));
    project.replace(
        "registry.toml",
        "\"sh\", \"X001.sh\"",
        "\"sh\", \"X001.sh\", \"$PROOF_ID; *\"",
    );
    project.run("run X001").exits(0);
    assert_eq!(project.read("told"), "$PROOF_ID; *\n");
    project.replace("registry.toml", "\"sh\", \"X001.sh\"", "\"sh X001.sh\"");
    project.run("run X001").exits(3).prints("cannot start `sh X001.sh` (there is no shell");
}

#[test]
fn output_is_flattened_and_pythons_words_are_read() {
    let text = r#"{"score": 1, "a": {"b": [true, false], "NaN\"": -2e-3}, "c": [NaN, Infinity, -Infinity]}"#;
    let expected = json!({"score": 1.0, "a.b.0": 1.0, "a.b.1": 0.0, "a.NaN\"": -0.002, "c.0": "nan", "c.1": "inf", "c.2": "-inf"});
    assert_eq!(record(output(text).exits(1))["measurements"], expected);
}

#[test]
fn output_may_have_a_byte_order_mark() {
    let text = "\u{feff}{\r\n\"score\": 1\r\n}\r\n";
    output(text).exits(0);
    output(Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).exits(0);
}

#[test]
fn bad_output_is_an_error_that_names_the_cause() {
    let deep = format!("{{\"a\": {}1{}}}", "[".repeat(500), "]".repeat(500));
    let many = format!("{{\"a\": [{}1]}}", "1,".repeat(10_000));
    let long = format!("{{\"{}\": 1}}", "a".repeat(300));
    let cases = [
        ("", "it is empty"),
        ("[1]", "one JSON object"),
        ("{\"score\": 1", "EOF"),
        ("{\"score\": 1}\n{\"score\": 1}", "trailing characters at line 2"),
        ("{\"score\": \"0.9\"}", "expected a number for `score`"),
        ("{\"score\": 0, \"score\": 1}", "`score` is given twice"),
        ("{\"a.b\": 0, \"a\": {\"b\": 1}}", "`a.b` is given twice"),
        ("{\"scor\": 1}", "no measurement `score`; did you mean `scor`?"),
        (&deep, "limit of 32 levels"),
        (&many, "limit of 10000 measurements"),
        (&long, "limit of 256 bytes"),
    ];
    for (text, cause) in cases {
        assert_eq!(record(output(text).exits(3).notes(cause))["outcome"], "error");
    }
}

#[test]
fn output_must_be_a_regular_file_of_a_sane_size() {
    let cases = [
        ("true", "wrote nothing to PROOF_OUTPUT"),
        ("mkfifo \"$PROOF_OUTPUT\"", "not a regular file"),
        ("dd if=/dev/null of=\"$PROOF_OUTPUT\" bs=1048576 seek=100", "limit of 16 MiB"),
    ];
    for (script, cause) in cases {
        Project::with_script(script).run("run X001").exits(3).prints(cause);
    }
}

#[test]
fn good_output_does_not_excuse_a_failing_exit() {
    Project::with_script(&(score("1") + "exit 7"))
        .run("run X001")
        .exits(3)
        .prints("exited with code 7");
}

#[test]
fn meta_fills_in_the_environment_and_the_curves() {
    let text = r#"{"accelerator": "cuda:0", "device": "H100", "versions": {"torch": "2.9", "cudnn": 9, "hip": null},
        "curves": {"a": [0.5, 0.25], "b": {"loss": [[10, 2]], "validation_loss": [[20, 3]]}}}"#;
    let record = record(meta(text, "--accelerator gpu").exits(0));
    let environment = &record["environment"];
    assert_eq!(
        (&environment["accelerator_verified"], &environment["device"]),
        (&json!(true), &json!("H100"))
    );
    assert_eq!(environment["versions"], json!({"torch": "2.9", "cudnn": "9"}));
    assert_eq!(record["curves"][0]["loss"], json!([[1, 0.5], [2, 0.25]]));
    assert_eq!(record["curves"][1]["validation_loss"], json!([[20, 3.0]]));
}

#[test]
fn an_accelerator_is_unverified_unless_reported_and_an_error_if_it_contradicts() {
    let silent = record(meta("{}", "--accelerator gpu").exits(0).notes("on gpu (unverified)"));
    assert_eq!(silent["environment"]["accelerator_verified"], false);
    meta(r#"{"accelerator": "cpu"}"#, "--accelerator gpu")
        .exits(3)
        .notes("used the accelerator cpu, but was asked for gpu");
    meta(r#"{"accelerator": "gpu"}"#, "").exits(3).notes("was asked for cpu");
    meta(r#"{"curves": {"a": "flat"}}"#, "").exits(3).notes("a curve is a list");
}

#[test]
fn a_curve_that_diverges_is_a_miss_even_when_thinned() {
    let losses = format!("{0}NaN,{0}1", "1,".repeat(1000));
    let record = record(meta(&format!("{{\"curves\": {{\"train\": [{losses}]}}}}"), "").exits(1));
    assert_eq!(record["measurements"]["diverged_loss"], "nan");
}
