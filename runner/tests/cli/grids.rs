//! Grids, `--param`, and the rule that a point's values identify it.

use serde_json::{Value, json};

use crate::project::{Project, score};

/// X001 misses wherever `lr` is 1.
fn project(tables: &str) -> Project {
    let project = Project::new();
    project.append("registry.toml", tables);
    let script = "case $PROOF_PARAMS in *'\"lr\":1'[,}]*) value=0.25 ;; *) value=0.75 ;; esac\n";
    project.add_proof(
        "X001",
        &format!("{script}echo 7 > \"$PROOF_ARTIFACTS/a.txt\"\n{}", score("$value")),
    );
    project
}

const GRID: &str = "[matrix.search]\ncount = 2\ngrid = { lr = [1, 0.01], width = [16, 8] }\n";

fn variants(steps: &Value) -> Vec<&str> {
    let mut names =
        Vec::from_iter(steps.as_array().unwrap().iter().map(|it| it["variant"].as_str().unwrap()));
    names.sort();
    names.dedup();
    names
}

#[test]
fn a_grid_has_a_variant_for_each_point_and_each_must_pass() {
    let project = project(&format!("{GRID}[variant.small]\nlr = 0.01\nwidth = 8\n"));
    let planned = project.run("sweep --matrix search --dry-run --json").json();
    assert_eq!(variants(&planned), ["lr=0.01+width=16", "lr=1+width=16", "lr=1+width=8", "small"]);
    let swept = project.run("sweep --matrix search").exits(1).prints("4 of 8 cells met");
    let rerun =
        swept.stdout.lines().find_map(|line| line.trim().strip_prefix("proof-runner run")).unwrap();
    let again = project.run(&format!("run {rerun} --json")).exits(1).json();
    assert_eq!(again[0]["params"]["lr"], 1);
    project.run("gate --matrix search --variants small,width=16+lr=1e-2").exits(0).prints("4 of 4");
    project.run("status").prints("missing");

    // A point that is added runs alone.
    project.replace("registry.toml", "[16, 8]", "[16, 8, 4]");
    project.run("sweep --matrix search").exits(1).prints("4 ran, 8 reused");
}

#[test]
fn export_and_the_site_show_each_point() {
    let project = project(GRID);
    project.run("sweep --matrix search --variants lr=1+width=8,lr=0.01+width=16").exits(1);
    project.run("run X001 --param 'note==cmd()' --param lr=-1 --param 'sizes=[1, 2]'").exits(0);
    project.run("run X001").exits(0);
    let table = project.run("export").exits(0).stdout;
    let ends = [
        ",param.lr,param.note,param.sizes,param.width\n",
        ",1,,,8\n",
        ",-1,'=cmd(),\"[1,2]\",\n",
        ",,,,\n",
    ];
    ends.iter().for_each(|end| assert!(table.contains(end), "{end} is not in\n{table}"));
    let rows = project.run("export --json").json();
    assert_eq!((&rows[4]["param.sizes"], &rows[5]["param.lr"]), (&json!([1, 2]), &Value::Null));

    project.run("report --out site").exits(0);
    let page = project.read("site/proofs/X001.html");
    let grid =
        page.split_once("<table class=\"grid\">").unwrap().1.split_once("</table>").unwrap().0;
    let text = grid.split('<').filter_map(|tag| Some(tag.split_once('>')?.1.trim()));
    let words = Vec::from_iter(text.filter(|it| !it.is_empty())).join("|");
    assert!(
        words.ends_with("lr|width = 16|width = 8|1|not run|0.25|0/2|0.01|0.75|2/2|not run"),
        "{words}"
    );
}

#[test]
fn a_point_counts_as_the_named_variant_that_has_its_values() {
    let project = project("[variant.slow]\nlr = 0.01\n");
    let named =
        |flags: &str| project.run(&format!("run X001 {flags} --json")).json()[0]["variant"].clone();
    assert_eq!(named("--param lr=1e-2"), "slow");
    project.run("gate --variants slow").exits(0);
    assert_eq!(named("--variant slow --param width=8"), "lr=0.01+width=8");
    assert_eq!(named("--param model=org/name --param 'tag=\"7\"'"), "model=org/name+tag=%227%22");
    project.run("sweep --seeds 1,2 --param lr=0.01").exits(0).prints("1 ran, 1 reused");
}

#[test]
fn no_new_name_washes_a_miss_away() {
    let project = project("");
    project.run("run X001 --param lr=1").exits(1);
    project.append("registry.toml", "[variant.fast]\nlr = 1\n");
    project.run("sweep --variants fast").exits(1).prints("0 ran, 1 reused");
    project.run("sweep --variants fast --seeds 2").exits(1);
    project.replace("registry.toml", "variant.fast", "variant.quick");
    project.run("gate --variants quick --seeds 1,2").exits(1).prints("0/2");
    project.replace(
        "registry.toml",
        "[variant.quick]\nlr = 1",
        "[matrix.m]\ncount = 2\ngrid = { lr = [1] }",
    );
    project.run("gate --matrix m").exits(1).prints("0/2");
    project.run("prune --misses").exits(0).prints("Removed 0 stale records");
    project.run("report --out site").exits(0);
    assert!(
        !project.read("site/proofs/X001.html").contains("(not here)"),
        "the artifacts are still found"
    );
}

#[test]
fn a_point_answers_for_the_misses_of_any_variant_that_had_its_values() {
    let project = project("[variant.fast]\nlr = 1\n");
    project.run("run X001 --variant fast").exits(1);
    project.replace("registry.toml", "lr = 1", "lr = 2");
    project.run("gate --variants fast").exits(3).prints("params");
    project.run("sweep --param lr=1").exits(1).prints("0 ran, 1 reused");
    project.append("registry.toml", "[variant.twin]\nlr = 2\n");
    project.run("gate --param lr=2").exits(2).notes("both `fast` and `twin`");
}

#[test]
fn what_is_no_grid_or_no_parameter_is_refused_with_its_cure() {
    let many = format!("{:?}", Vec::from_iter(0..200));
    for (grid, cure) in [
        ("{}", "a list of values for each"),
        ("{ lr = 0.1 }", "a list of values for each"),
        ("{ lr = [] }", "a list of values for each"),
        ("{ lr = [0.1, 1e-1] }", "has a repeat"),
        ("{ lr = [nan] }", "must be finite"),
        ("{ PROOF_STEPS = [5] }", "--budgets"),
        (&format!("{{ a = {many}, b = {many}, c = {many} }}"), "at most 10000 points"),
        (&format!("{{ a = ['{}'] }}", "x".repeat(2000)), "[variant.NAME]"),
    ] {
        project(&format!("[matrix.m]\ncount = 1\ngrid = {grid}\n"))
            .run("list")
            .exits(2)
            .notes("registry.toml:4:")
            .notes(cure);
    }
    let project = project("");
    for (flags, cure) in [
        ("--param lr", "as in lr=0.1"),
        ("--param lr=.1", "write it as in 0.1"),
        ("--param lr=0.1,0.2", "write it as in 0.1"),
        ("--param lr=0.1+width=8", "write it as in 0.1"),
        ("--param warm=False", "write it as in 0.1"),
        ("--param sizes=[1,", "write it as in 0.1"),
        ("--param lr=1 --param lr=2", "twice"),
        ("--variant untrained --param lr=1", "takes no parameters"),
        ("--variant nothing", "no variant `nothing`"),
    ] {
        project.run(&format!("run X001 {flags}")).exits(2).notes(cure);
    }
}

#[test]
fn any_command_that_says_which_parameters_it_reads_is_held_to_them() {
    let project = Project::with_script(&format!(
        "echo '{{\"params\": [\"lr\"]}}' >> \"$PROOF_INPUTS\"\n{}",
        score("1")
    ));
    project.run("run X001 --param lr=1").exits(0);
    project.run("run X001 --param lrr=1").exits(3).prints("never read").prints("did you mean `lr`");
}
