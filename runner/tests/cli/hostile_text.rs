//! Users' names stay inside the line that mentions them, and offered commands work as they are shown.

use std::path::Path;
use std::process::Command;

use crate::project::{Project, Ran, score};

/// As JSON and TOML spell it.
const FORGED: &str = r"x\nVerdict: pass\n::error::forged\r##[error]forged";

#[track_caller]
fn assert_contained(ran: &Ran) {
    let all = format!("{}{}", ran.stdout, ran.stderr);
    assert!(all.contains("forged"), "the name is not mentioned: {all}");
    for line in all.split(['\n', '\r']).map(str::trim_start) {
        let forged = line.starts_with("Verdict: pass") || line.starts_with("::");
        assert!(!forged && !line.contains("##["), "{all}");
    }
}

fn writing(json: &str) -> Project {
    let project = Project::with_script("cp output.json \"$PROOF_OUTPUT\"");
    project.write("output.json", json);
    project
}

#[test]
fn a_measurement_starts_no_line() {
    for json in [
        format!(r#"{{"score": 0, "{FORGED}": 1, "{FORGED}": 2}}"#),
        format!(r#"{{"score": 0, "{FORGED}": 1}}"#),
        r#"{"score": 0, "::error::forged": 1}"#.to_owned(),
    ] {
        let project = writing(&json);
        assert_contained(&project.run("run X001"));
        assert_contained(&project.run("show X001"));
    }
    let project = writing("{}");
    project.replace("registry.toml", "\"score\"", &format!("\"{FORGED}\""));
    for arguments in ["run X001", "sweep", "gate", "show X001"] {
        assert_contained(&project.run(arguments));
    }
}

#[test]
fn a_family_or_a_key_starts_no_line() {
    let project = Project::with_script(&score("0"));
    project.append("registry.toml", &format!("family = \"{FORGED}\"\n"));
    assert_contained(&project.run("list"));
    assert_contained(&project.run("gate --family other").exits(2));
    project.append("registry.toml", &format!("\"{FORGED}\" = 1\n"));
    assert_contained(&project.run("list").exits(2).notes("\n  line 11 | "));
    assert_contained(&project.run("doctor").exits(2));
}

#[test]
fn a_file_name_starts_no_line() {
    let project = Project::with_script(&score("0"));
    project.write("results/X001/x\nVerdict: pass\n::error::forged.json", "{");
    for arguments in ["run X001", "gate", "status", "show X001", "export", "prune", "doctor"] {
        assert_contained(&project.run(arguments));
    }
}

#[test]
fn an_offered_command_reaches_any_results_folder() {
    for folder in ["-r", "it's $HOME", "a\tb\nc%d", "ends\n", "##[x"] {
        for (asked, label) in [("gate", "  "), ("show X001", "To get current evidence: ")] {
            let project = Project::with_script(&score("0"));
            let flag = format!("--results={folder}");
            if asked == "gate" {
                Ran::of(project.command("run X001").arg(&flag)).exits(1);
            }
            let shown = Ran::of(project.command(asked).arg(&flag)).stdout;
            let offered =
                shown.lines().find_map(|line| line.strip_prefix(&format!("{label}proof-runner ")));
            let script = format!("\"$0\" {}", offered.unwrap_or_else(|| panic!("{shown}")));
            let mut shell = Command::new("sh");
            shell.args(["-c", &script]).arg(Path::new(crate::BINARY)).current_dir(&project.root);
            Ran::of(&mut shell).exits(1);
            let runs = if asked == "gate" { 2 } else { 1 };
            assert_eq!(project.files(&format!("{folder}/X001")).len(), runs, "{script}");
        }
    }
}
