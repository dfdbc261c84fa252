//! `must_miss` as a table, which names what each variant must break.

use serde_json::json;

use super::{measuring, page, with_checks};
use crate::project::Project;
use crate::status::row;

const BLIND: &str = "run X001 --variant blind";

fn project(must_break: &str) -> Project {
    let project = with_checks(
        "{ measurement = 'score', at_least = 0.5 }, { measurement = 'drift', at_most = 0.5 },
         { measurement = 'casing', at_least = 0.5, known_miss = 'keeps case' }",
    );
    let rest = "[variant.blind]\neyes = 0\n";
    project.append("registry.toml", &format!("must_miss = {{ blind = {must_break} }}\n{rest}"));
    project
}

#[test]
fn each_named_measurement_must_break_where_base_meets_it() {
    let (one, both, met) = ("'score'", "['score', 'drift']", "score=1 drift=0");
    let cases: [(_, _, &[&str], _, _); 9] = [
        (one, met, &["score=0 drift=0"], 0, "broken"),
        (one, met, &["score=1 drift=1"], 1, "wrong_reason"),
        (one, met, &["score=1 drift=1", "score=0 drift=1"], 1, "wrong_reason"),
        (one, met, &[met], 1, "survived"),
        (one, "score=1 drift=1", &["score=0 drift=0"], 0, "broken"),
        (one, "score=1 drift=NaN", &["score=0 drift=0"], 1, "base_misses"),
        (one, "score=0 drift=0", &["score=0 drift=0"], 1, "base_misses"),
        (both, met, &["score=0 drift=1"], 0, "broken"),
        (both, met, &["score=0 drift=0"], 1, "wrong_reason"),
    ];
    for (must_break, base, runs, code, ablation) in cases {
        let project = project(must_break);
        measuring(&project, &format!("{base} casing=1"), "run X001");
        runs.iter().for_each(|run| drop(measuring(&project, &format!("{run} casing=1"), BLIND)));
        let gate = project.run("gate --variants blind --json").exits(code).json();
        assert_eq!(gate["groups"][0]["cells"][0]["ablation"], ablation, "{base} {runs:?}");
    }
}

#[test]
fn a_miss_for_the_wrong_reason_says_so_and_nothing_excuses_it() {
    let project = project("['score', 'drift']");
    project.replace("registry.toml", "seed = 1", "seed = 1\nknown_miss = 'too small'");
    let why = "it must break score, but misses only other checks";
    measuring(&project, "score=1 drift=0 casing=1", "run X001").exits(0);
    measuring(&project, "score=1 drift=1 casing=1", BLIND).exits(1).prints(why);
    project.run("gate --variants blind").exits(1).prints(why);
    project.run("status").prints("X001   not met").prints(why).omits("broken by");
    project.run("show X001").prints("Must miss: blind (score, drift)");
    let row = row(&project);
    assert_eq!(row["must_miss"], json!(["blind"]));
    assert_eq!(row["must_break"], json!({"blind": ["score", "drift"]}));
    assert!(page(&project).contains("missed for the wrong reason"));

    project.replace("registry.toml", "['score', 'drift']", "'drift'");
    project.run("gate --variants blind").exits(0);
}

#[test]
fn another_machine_cannot_wash_away_a_miss_for_the_wrong_reason() {
    let project = project("'score'");
    project.replace("registry.toml", "'!VALUES'", "'!OTHER'");
    measuring(&project, "score=1 drift=1 casing=1", BLIND).exits(1);
    measuring(&project, "score=0 drift=1 casing=1", BLIND).exits(1).prints("must break score");
}

#[test]
fn any_slice_breaks_a_column_and_a_name_picks_one_check() {
    let project = Project::with_script(
        "test \"$PROOF_PARAMS\" != {}; right=$?\n\
         echo \"{\\\"id\\\": 1, \\\"kind\\\": \\\"easy\\\", \\\"score\\\": 1}\" >> \"$PROOF_EXAMPLES\"\n\
         echo \"{\\\"id\\\": 2, \\\"kind\\\": \\\"hard\\\", \\\"score\\\": $right}\" >> \"$PROOF_EXAMPLES\"\n",
    );
    let checks = "by = 'kind' }, { measurement = 'score', at_least = 1, where = { kind = 'easy' }, name = 'Easy' }]";
    project.replace("registry.toml", "0.5 }]", &format!("0.5, {checks}"));
    project.append(
        "registry.toml",
        "[proof.X001.must_miss]\nblind = 'score'\n[variant.blind]\neyes = 0\n",
    );
    project.run("sweep --variants base,blind").exits(0);
    project.replace("registry.toml", "blind = 'score'", "blind = 'Easy'");
    project.run("gate --variants blind").exits(1).prints("it must break Easy");
}

#[test]
fn the_registry_refuses_what_no_variant_could_break() {
    for (must_break, cure) in [
        ("'scor'", "X001 has no check on `scor`; did you mean `score`?"),
        ("['score', 'parameters']", "the choices are drift, score"),
        ("'casing'", "add a check on it that has neither"),
        ("[]", "name the measurement that this variant must break"),
        ("['score', 'score']", "listed twice"),
        ("true", "expected a measurement such as"),
        ("'score', bland = 'score'", "no variant `bland`"),
        ("'score', base = 'score'", "must be met"),
    ] {
        project(must_break).run("list").exits(2).notes("registry.toml:11:").notes(cure);
    }
    let project = project("'score'");
    project.replace("registry.toml", "{ blind = 'score' }", "'blind'");
    project.run("list").exits(2).notes("expected a list such as");
}
