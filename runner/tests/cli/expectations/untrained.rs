//! The built-in variant `untrained`.

use serde_json::json;

use super::page;
use crate::project::{Project, Ran, score};
use crate::status::row;

const CORE: &str =
    "must_miss = { untrained = 'score' }\n[matrix.core]\ncount = 2\nablations = true\n";
const UNTRAINED: &str = "run X001 --variant untrained";
const REPORT_LOSS: &str = "echo '{\"curves\": {\"train\": [0.5]}}' > \"$PROOF_META\"\n";
const TRACE_A_STEP: &str =
    "echo '{\"curves\": {\"train\": {\"trace\": [[1, \"a\"]]}}}' > \"$PROOF_META\"\n";

/// Its score is the number of steps that it trained for.
fn learner() -> String {
    score("${PROOF_STEPS:-100}")
}

fn project(script: &str) -> Project {
    let project = Project::with_script(script);
    project.append("registry.toml", CORE);
    project
}

#[test]
fn it_is_a_full_run_of_no_steps_and_no_parameters() {
    let project = project(&format!("test \"$PROOF_PARAMS\" = {{}} || exit 9\n{}", learner()));
    project.run("sweep --matrix core").exits(0).prints("4 of 4 cells as required");
    let record = &project.run(&format!("{UNTRAINED} --json")).exits(0).json()[0];
    let facts = json!([record["mode"], record["outcome"], record["measurements"]["score"]]);
    assert_eq!(facts, json!(["full", "not_met", 0.0]));
    assert_eq!(row(&project)["broken_by"], json!(["untrained"]));
    assert!(page(&project).contains("Broken by untrained."));

    let file = project.run("gate --variants untrained --json").exits(0).json()["groups"][0]["cells"][0]["record"].take();
    project.run(&format!("replay {file}")).exits(0).prints("identical");
    project.run("export").exits(0).prints(",untrained,1,cpu,command,full,");
}

#[test]
fn a_cap_does_not_give_it_steps_and_a_ladder_leaves_it_out() {
    let project = project(&learner());
    let record = &project.run(&format!("{UNTRAINED} --steps 5 --json")).exits(0).json()[0];
    assert_eq!(json!([record["mode"], record["measurements"]["score"]]), json!(["smoke", 0.0]));
    project.run("sweep --matrix core --steps 1").exits(0).prints("4 of 4 cells finite");
    project.run("sweep --matrix core --budgets 1,2").exits(0).prints("4 of 4").omits("untrained");
    project.run("sweep --variants untrained --budgets 1,2").exits(0).prints("2 of 2");
}

#[test]
fn a_registry_may_define_its_own_which_makes_the_records_stale() {
    let project = project(&learner());
    project.run("sweep --matrix core").exits(0);
    project.append("registry.toml", "[variant.untrained]\n");
    project.run("gate --matrix core").exits(3).prints("params changed");
    let record = &project.run(&format!("{UNTRAINED} --json")).exits(1).json()[0];
    assert_eq!(record["measurements"]["score"], 100.0);
}

#[test]
fn a_run_that_may_have_trained_or_went_wrong_breaks_nothing() {
    let differs_by_chance = format!("{}touch ../ran\n", score("$(test -e ../ran; echo $?)"));
    let cases = [
        (differs_by_chance, 3, "never asked for its steps"),
        (learner() + REPORT_LOSS, 3, "the stage `train` reported a training loss"),
        (learner() + TRACE_A_STEP, 3, "the stage `train` traced weights that were trained"),
        (learner() + "test -z \"$PROOF_STEPS\"\n", 3, "exited with"),
        (format!("test -n \"$PROOF_STEPS\" && s=NaN\n{}", score("${s:-1}")), 1, "not finite"),
        (format!("test \"$PROOF_STEPS\" -gt 0\n{}", score("1")), 1, "trained all the same"),
    ];
    for (script, code, cause) in cases {
        let project = project(&script);
        project.exclude(&["../ran"]);
        project.run("run X001").exits(0);
        project.run(UNTRAINED).exits(code).prints(cause);
        project.run("gate --variants untrained").exits(code).prints(cause);
        assert_eq!(row(&project)["broken_by"], json!([]), "{script}");
        let check = &project.run("calibrate --json").exits(0).json()["checks"][0];
        assert_eq!(check["broken_by"], json!([]), "{script}");
    }
}

#[test]
fn asking_is_seen_in_the_command_in_any_file_that_is_read_and_in_a_report() {
    let obscure = "eval steps=\\${PROOF_$(echo STEPS):-1}\n";
    let reports = "printf '{\"variables\": [\"PROOF_%s\"]}\\n' STEPS >> \"$PROOF_INPUTS\"\n";
    let hidden = project(&format!("{obscure}{}", score("$steps")));
    hidden.write("unread.sh", "$PROOF_STEPS");
    hidden.run("sweep --matrix core").exits(3).prints("never asked");
    hidden.append("X001.sh", reports);
    hidden.run("sweep --matrix core").exits(0);

    let by_argument = project(&score("$1"));
    by_argument.replace(
        "registry.toml",
        "[\"sh\", \"X001.sh\"]",
        "['sh', '-c', 'sh X001.sh ${PROOF_STEPS:-1}']",
    );
    by_argument.run("sweep --matrix core").exits(0);

    let by_helper = project(". ./helper\n");
    by_helper.write("helper", learner());
    by_helper.replace("registry.toml", "sources = [", "sources = ['helper', ");
    by_helper.run("sweep --matrix core").exits(0);
    by_helper.replace("registry.toml", "seed = 1", "seed = 3\nobserve = false");
    by_helper.run("sweep --matrix core").exits(0);
}

#[test]
fn a_fixture_is_built_untrained_too_and_may_ask_for_the_proof() {
    let find = "model=${PROOF_NEEDS#*'\"model\":\"'}; model=${model%%'\"'*}\n";
    let project = Project::with_script(&format!("{find}{}", score("$(cat \"$model/weights\")")));
    project.append("registry.toml", &format!("needs = ['model']\n{CORE}"));
    project.append(
        "registry.toml",
        "[fixture.data]\ncommand = ['sh', '-c', 'echo > \"$PROOF_DIRECTORY/rows\"']\n",
    );
    project.append(
        "registry.toml",
        "[fixture.model]\ncommand = ['sh', 'train.sh']\nneeds = ['data']\n",
    );
    project.write("train.sh", "echo ${PROOF_STEPS:-100} > \"$PROOF_DIRECTORY/weights\"\n");
    project.run("sweep --matrix core --jobs 1").exits(0).prints("4 of 4 cells as required");
    // These two take their builds from the cache.
    project.run(UNTRAINED).exits(0);
    project.run("run X001").exits(0);
    assert_eq!(project.read(".proof-runner/fixtures/model/latest/weights"), "100\n");

    project.append("train.sh", REPORT_LOSS);
    project.run(UNTRAINED).exits(3).prints("the stage `model/train` reported a training loss");
    project.write("train.sh", "echo 0 > \"$PROOF_DIRECTORY/weights\"\n");
    project.run(UNTRAINED).exits(3).prints("never asked for its steps");
}

#[test]
fn each_check_says_what_breaks_it() {
    let values = "${PROOF_STEPS:-1}, \\\"drift\\\": 0, \\\"sight\\\": $(test \"$PROOF_PARAMS\" != {}; echo $?), \
                  \\\"level\\\": ${PROOF_STEPS:-1}, \\\"luck\\\": $((PROOF_SEED - 1 + ${PROOF_STEPS:-1}))";
    let project = project(&score(values));
    let checks = ", { measurement = 'drift', at_most = 0 }, { measurement = 'sight', at_least = 1 }, \
                  { measurement = 'level', at_least = 1, over = 'mean' }, { measurement = 'luck', at_least = 1 }]";
    project.replace("registry.toml", "0.5 }]", &format!("0.5 }}{checks}"));
    project.append("registry.toml", "[variant.blind]\neyes = 0\n");
    let seen = || {
        let checks = project.run("calibrate --json").exits(0).json()["checks"].take();
        let each = checks.as_array().unwrap().iter();
        json!(Vec::from_iter(each.map(|it| json!([it["broken_by"], it["met_untrained"]]))))
    };

    project.run("sweep --matrix core --variants base").exits(0);
    assert_eq!(seen(), json!(vec![json!([[], null]); 5]));
    project.run("calibrate").prints("not tried").prints("base,untrained");
    project.run("run X001 --variant blind").exits(1);
    assert!(page(&project).contains("Not broken by blind; not tried untrained."));

    project.run("sweep --matrix core").exits(0);
    let (broken, sometimes) = (json!([["untrained"], false]), json!([["untrained"], true]));
    assert_eq!(seen(), json!([broken, [[], true], [["blind"], true], broken, sometimes]));
    project.run("calibrate").prints("broken by blind; met even untrained").omits("not tried");
    assert!(page(&project).contains("Broken by untrained; sometimes met even untrained."));

    project.append("X001.sh", "true\n");
    assert_eq!(seen(), json!(vec![json!([[], null]); 5]));
}

#[test]
fn compare_leaves_it_out_beside_other_variants_unless_it_is_named() {
    let project = Project::with_script(&learner());
    project.append("registry.toml", "primary = 'score'\n[variant.wide]\nwidth = 2\n");
    project.run("sweep --seeds 1,2 --variants base,untrained,wide").exits(1);
    project.run("compare").prints("wide").omits("untrained");
    project.run("compare --variants base,untrained").prints("untrained");
}

#[test]
fn a_suspected_input_cannot_wash_away_a_survival_that_ended_in_error() {
    let script = r#"
        case $PROOF_STEPS-$NOISE in
          0-) echo '{"score": 1}' ;;
          0-1) echo '{"score": 0, "side": 1}' ;;
          *) echo '{"score": 1, "side": 1}' ;;
        esac > "$PROOF_OUTPUT"
    "#;
    let project = project(script);
    project.replace(
        "registry.toml",
        "checks = [",
        "checks = [{ measurement = 'side', at_least = 1 }, ",
    );
    project.run("sweep --matrix core").exits(3).prints("no measurement `side`");
    for command in ["sweep --matrix core", "gate --matrix core"] {
        Ran::of(project.command(command).env("NOISE", "1")).exits(1);
    }
}
