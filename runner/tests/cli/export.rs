//! `export` and `completions`.

use std::collections::BTreeMap;

use crate::project::{Project, score};

type Row = BTreeMap<String, String>;

pub fn rows(csv: &str) -> Vec<Row> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

pub fn columns(rows: &[Row], names: &str) -> Vec<String> {
    let line = |row: &Row| Vec::from_iter(names.split(' ').map(|name| &*row[name])).join("|");
    rows.iter().map(line).collect()
}

#[test]
fn each_measurement_is_a_row_with_every_digit() {
    let project = Project::with_script(&score("0.30000000000000004, \\\"loss\\\": -Infinity"));
    project.run("run X001 --seed 18446744073709551615").exits(1);
    let table = rows(&project.run("export").exits(0).stdout);
    assert_eq!(
        columns(&table, "seed measurement value check check_met outcome"),
        [
            "18446744073709551615|loss|-inf|||not_met",
            "18446744073709551615|score|0.30000000000000004|score >= 0.5|false|not_met",
        ]
    );

    // The header is written apart from the rows, so that an empty table has one too.
    let json = project.run("export --json").exits(0).json();
    let object = json[1].as_object().unwrap();
    assert_eq!(object.len(), table[1].len());
    for (name, value) in object {
        let text = value.as_str().map_or(value.to_string().replace("null", ""), str::to_owned);
        let same_number = value.as_f64().is_some_and(|number| table[1][name].parse() == Ok(number));
        assert!(same_number || table[1][name] == text, "{name}");
    }
}

#[test]
fn only_the_run_that_counts_for_a_cell_is_evidence() {
    let project = Project::with_script(&score("$(cat value)"));
    project.exclude(&["value"]);
    assert!(project.run("export").exits(0).stdout.starts_with("proof,family,"));
    let run = |value: &str, arguments: &str| {
        project.write("value", value);
        project.run(arguments);
    };
    run("0.9", "run X001");
    project.append("X001.sh", "true\n");
    run("0.1", "run X001");
    run("0.8", "run X001");
    run("0.7", "run X001 --steps 1");
    run("0.6", "sweep --seeds 1 --budgets 5");
    run("oops", "run X001 --seed 2");
    let names = "value mode state outcome evidence";
    assert_eq!(
        columns(&rows(&project.run("export").exits(0).stdout), names),
        [
            "0.9|full|stale|met|false",
            "0.1|full|current|not_met|true",
            "0.8|full|current|met|false",
            "0.6|ladder|current|met|false",
            "|full|current|error|true",
        ]
    );
    let counted = rows(&project.run("export x001 --evidence").exits(0).stdout);
    assert_eq!(columns(&counted, "seed value"), ["1|0.1", "2|"]);

    project.write("results/X001/cut.json", "{");
    project.run("export").exits(3).notes("cut.json").prints("0.9");
}

#[test]
fn text_cannot_become_a_formula() {
    let names = r#"{"score": -1, "=1+1": 1, " @SUM(A1)": 1, "a;-2+3": 1, "b,\"c\"": 1}"#;
    let project = Project::with_script(&format!("echo '{names}' > \"$PROOF_OUTPUT\"\n"));
    project.append("registry.toml", "family = \"+cmd\"\n");
    project.run("run X001").exits(1);
    let table = rows(&project.run("export").exits(0).stdout);
    assert_eq!(
        columns(&table, "family measurement value"),
        [
            "'+cmd|' @SUM(A1)|1.0",
            "'+cmd|'=1+1|1.0",
            "'+cmd|a;'-2+3|1.0",
            "'+cmd|b,\"c\"|1.0",
            "'+cmd|score|-1.0",
        ]
    );
    assert_eq!(project.run("export --json").json()[1]["measurement"], "=1+1");
}

#[test]
fn completions_need_no_project() {
    for shell in ["bash", "zsh", "fish"] {
        let ran = Project::empty().run(&format!("completions {shell}"));
        ran.exits(0).prints("proof-runner").prints("report").prints("accelerator");
    }
    Project::empty().run("completions dos").exits(2).notes("bash");
}

#[test]
fn bash_completes_a_subcommands_flags_and_offers_no_hidden_command() {
    let script = Project::empty().run("completions bash").exits(0).stdout;
    assert!(!script.contains("slurm-task"));
    let press_tab = r#"
        COMP_WORDS=(proof-runner run --se) COMP_CWORD=2
        completer=$(complete -p proof-runner | sed 's/.*-F \([^ ]*\).*/\1/')
        "$completer" proof-runner --se run
        echo "${COMPREPLY[@]}""#;
    let project = Project::empty();
    project.write("press-tab.sh", script + press_tab);
    let mut bash = std::process::Command::new("bash");
    assert_eq!(crate::project::Ran::of(bash.arg(project.path("press-tab.sh"))).stdout, "--seed\n");
}
