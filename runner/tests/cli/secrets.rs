//! No secret reaches a file that the runner writes.

use std::fs;

use crate::project::{Project, Ran, score};

const TOKEN: &str = "hf_Zq81LmXw40PbTy77Kd";

/// The files below `folder` in whose name or content `text` is.
fn holding(project: &Project, folder: &str, text: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(project.path(folder)).into_iter().flatten();
    let holds = |path: &String| {
        path.contains(text)
            || String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(text)
    };
    entries.map(|entry| entry.path().display().to_string()).filter(holds).collect()
}

#[test]
fn nothing_that_a_run_says_or_leaves_keeps_a_secret() {
    let script = r#"
        . ./.env
        all="$HF_TOKEN $DB_PASSWORD https://ada:$(cat elsewhere)@example.com"
        echo "out $all"; echo "err $all" >&2
        echo "text $all" > "$PROOF_ARTIFACTS/$HF_TOKEN.txt"
        printf '\0%s' "$HF_TOKEN" > "$PROOF_ARTIFACTS/settings.bin"
        echo "{\"device\": \"$all\", \"versions\": {\"$all\": \"$all\"}, \"curves\": {\"$all\": [1]}}" > "$PROOF_META"
        echo "{\"score\": 0, \"$HF_TOKEN\": 1, \"$DB_PASSWORD\": 2, \"a $all\": \"\"}" > "$PROOF_OUTPUT"
        [ $PROOF_SEED = 1 ] || { rm "$PROOF_OUTPUT"; exit 1; }"#;
    let project = Project::with_script(script);
    project.write(".env", "DB_PASSWORD='open sesame'\n");
    project.write("elsewhere", "swordfish");
    let run = |command: &str| Ran::of(project.command(command).env("HF_TOKEN", TOKEN));
    run("sweep --seeds 1,2 -j 1 --no-capture --junit results/junit.xml")
        .exits(3)
        .notes("err *** *** https://***@example.com")
        .notes("settings.bin (it holds a secret, and is no text)")
        .omits(TOKEN);

    let records = project.records("X001");
    assert_eq!(records[0]["output"]["stdout"], "out *** *** https://***@example.com");
    assert!(records[1]["error"].as_str().unwrap().contains("err *** ***"));
    assert_eq!(records[0]["measurements"].as_object().unwrap().len(), 3);
    assert_eq!(holding(&project, "results/_artifacts", "text *** ***").len(), 2);
    run(&format!("retract {} --reason {TOKEN}", project.files("results/X001")[0])).exits(0);
    project.run("report --out site").exits(0);
    for secret in [TOKEN, "sesame", "swordfish"] {
        assert_eq!(["results", "site"].map(|it| holding(&project, it, secret)).concat(), [""; 0]);
    }
}

#[test]
fn a_password_that_is_also_a_checked_name_hides_no_miss() {
    let project = Project::with_script(&score("0").replace("score", "accuracy"));
    project.replace("registry.toml", "\"score\"", "\"accuracy\"");
    Ran::of(project.command("run X001").env("DB_PASSWORD", "accuracy")).exits(1);
}
