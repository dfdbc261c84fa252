//! `report`. What needs a browser is in `ci/browser`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::project::{Project, score};

pub const PAGE: &str = "site/proofs/X001.html";
const GREEN: &str = "class=\"badge met\"";

/// Builds the site, and gives the page of X001.
#[track_caller]
pub fn page(project: &Project) -> String {
    project.run("report --out site").exits(0);
    project.read(PAGE)
}

#[track_caller]
pub fn has(html: &str, texts: &[&str]) {
    let html = html.split_whitespace().collect::<Vec<_>>().join(" ");
    for text in texts {
        assert!(html.contains(text), "no {text:?} in:\n{html}");
    }
}

#[track_caller]
fn nothing_is_green(project: &Project) {
    for file in [PAGE, "site/index.html"] {
        let html = project.read(file);
        assert!(!html.contains(GREEN) && !html.contains("class=\"met\""), "{html}");
    }
}

pub fn site(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(project.path("site")).into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn a_page_shows_the_run_the_seeds_and_the_files_behind_them() {
    let project = Project::with_script(&score("0.$((PROOF_SEED * 3))"));
    project.replace("registry.toml", "seed = 1", "seed = 2");
    project.append("registry.toml", "[matrix.most]\nseeds = [1, 2, 3]\nmin_pass = 0.6\n");
    project.run("sweep --seeds 1,2,3").exits(1);
    let html = page(&project);
    has(
        &html,
        &[
            "Seed 2 on cpu (unverified): 2 of 2 checks met",
            "2 of 3 seeds met",
            "Missed: 1.",
            "passes the matrix most",
            "seed 1: 0.3</title>",
            "run X001 --seed 2 --accelerator cpu",
        ],
    );
    has(
        &project.read("site/index.html"),
        &[">2/3<", "qualified misses", ">-0.2<", ">1 pass<", "met partly"],
    );
    for record in project.files("results/X001") {
        assert_eq!(project.read(&record.replace("results", "site/records")), project.read(&record));
    }
    assert_eq!(project.read("site/sources/X001/X001.sh.txt"), project.read("X001.sh"));
    assert_eq!(project.read("site/records.csv"), project.run("export").stdout);
}

#[test]
fn it_runs_nothing_and_the_same_evidence_gives_the_same_bytes() {
    let project = Project::with_script(&format!("echo >> runs\n{}", score("1")));
    project.run("run X001").exits(0);
    page(&project);
    let first = site(&project);
    fs::remove_dir_all(project.path("site")).unwrap();
    page(&project);
    assert!(site(&project) == first);
    assert_eq!(project.read("runs"), "\n");
    let local = project.root.parent().unwrap().file_name().unwrap().to_str().unwrap();
    assert!(first.values().all(|bytes| !String::from_utf8_lossy(bytes).contains(local)));
}

#[test]
fn smoke_ladder_retracted_and_stale_runs_are_never_green() {
    let project = Project::with_script(&score("1"));
    project.run("run X001 --steps 2").exits(0);
    project.run("sweep --seeds 1 --budgets 5,10").exits(0);
    has(
        &page(&project),
        &["no full run", "ladder, 5 steps", "id=\"ladder\"", "X001: score by budget"],
    );
    assert_eq!(project.files("site/records/X001").len(), 2);
    nothing_is_green(&project);

    let ladder = project.files("results/X001");
    project.run("run X001").exits(0);
    has(&page(&project), &[GREEN]);
    let full = project.files("results/X001").into_iter().find(|file| !ladder.contains(file));
    project.run(&format!("retract {} --reason 'bad driver'", full.unwrap())).exits(0);
    has(&page(&project), &["no full run", "Retracted (met): bad driver"]);
    nothing_is_green(&project);

    project.run("run X001").exits(0);
    project.append("X001.sh", "true\n");
    has(
        &page(&project),
        &["This run is not evidence", "The code changed since the newest run</strong>: X001.sh"],
    );
    nothing_is_green(&project);
}

#[test]
fn another_device_never_stands_in_for_the_one_reported_on() {
    let project = Project::with_script(&score("1"));
    project.run("sweep --seeds 1,2 --accelerator gpu").exits(0);
    project.run("report --out site").exits(0).notes("only on gpu");
    has(&project.read(PAGE), &["verdict missing", "2 of 2 seeds met on gpu"]);
    let index = project.read("site/index.html");
    has(
        &index,
        &[
            "<dt>Proofs met</dt><dd>0 ",
            "<dt>Seeds met</dt><dd>0 <small>of 0<",
            "<small>gpu</small>",
        ],
    );
    assert!(!index.contains(GREEN));

    project.run("run X001").exits(0);
    project.run("report --out site --accelerator gpu").exits(0).omits("warning");
    has(
        &project.read("site/index.html"),
        &[">on gpu<", "unverified device", "<dt>Seeds met</dt><dd>2 <small>of 2<"],
    );
}

#[test]
fn a_ladder_is_drawn_without_a_primary_and_names_its_device() {
    let project = Project::with_script(&score("1, \\\"other\\\": 1"));
    project.replace("registry.toml", "}]", "}, { measurement = \"other\", above = 0 }]");
    project.run("sweep --seeds 1 --budgets 5,10 --accelerator gpu").exits(0);
    has(&page(&project), &["X001: score by budget", "the runner, on gpu"]);
}

#[test]
fn a_run_is_judged_by_the_checks_of_today() {
    let project = Project::with_script(&score("0.75"));
    project.run("run X001").exits(0);
    project.replace("registry.toml", "at_least = 0.5", "at_least = 0.8");
    has(&page(&project), &["verdict not-met", "1 of 2 checks met", "It was recorded as met"]);
    has(&project.read("site/index.html"), &["<span class=\"tag\">checks changed<"]);
    project.append("registry.toml", "known_miss = \"too small a model\"\n");
    has(&page(&project), &["verdict known-miss", "too small a model"]);
    project.replace("registry.toml", "at_least = 0.8", "at_least = 0.7");
    has(&page(&project), &["An unexpected pass"]);
}

#[test]
fn a_rerun_does_not_hide_a_miss() {
    let project = Project::with_script(&score("$(cat value)"));
    project.exclude(&["value"]);
    for value in ["0", "1"] {
        project.write("value", value);
        project.run("run X001");
    }
    has(&page(&project), &["verdict not-met", "Unstable."]);

    let files = project.files("results/X001");
    let miss = files.iter().find(|file| project.read(file).contains("not_met"));
    project.run(&format!("retract {} --reason fluke", miss.unwrap())).exits(0);
    has(&page(&project), &["verdict met", "A miss was retracted", "1 retracted"]);
    has(&project.read("site/index.html"), &["retracted miss"]);
}

#[test]
fn a_crash_after_a_complete_run_is_shown_whatever_its_seed() {
    let project = Project::with_script(&format!("sh fault || exit 1\n{}", score("1")));
    project.exclude(&["fault"]);
    project.write("fault", "");
    project.run("sweep --seeds 1,2").exits(0);
    project.write("fault", "echo 'disk full' >&2; false");
    project.run("run X001 --seed 2").exits(3);
    has(
        &page(&project),
        &["verdict met", "Seed 2:</strong> a newer run crashed:", "code 1: disk full"],
    );
}

#[test]
fn a_run_shows_the_digests_of_its_weights() {
    let project = Project::with_script(&score("1"));
    project.run("run X001").exits(0);
    let file = &project.unseal(&project.files("results/X001")[0]);
    let curve = r#""curves": [{"stage": "fit", "steps": 8, "loss": [], "validation_loss": [],
        "trace": [[8, "c0ffee"]]}]"#;
    project.replace(file, r#""curves": []"#, curve);
    has(&page(&project), &["Digests of the weights", "<dt>step 8</dt><dd>c0ffee<"]);
}

/// What the history says has changed, the newest first.
fn changes(project: &Project) -> Vec<String> {
    let html = page(project);
    let changes = html.split("<li class=\"change\"><strong>").skip(1);
    changes.map(|rest| rest.split_once("</li>").unwrap().0.to_owned()).collect()
}

#[test]
fn history_names_only_real_edits_when_each_seed_reads_its_own_file() {
    let report = r#"echo "{\"inputs\": [\"data$PROOF_SEED\"]}" > "$PROOF_META""#;
    let project = Project::with_script(&format!("{}{report}\n", score("1")));
    let edit_and_sweep = |files: &[&str], text: &str| {
        files.iter().for_each(|file| project.write(file, text));
        project.run("sweep --seeds 1,2,3").exits(0);
    };
    edit_and_sweep(&["data1", "data2", "data3"], "first");
    assert_eq!(changes(&project), [""; 0]);
    edit_and_sweep(&["data1", "data2", "data3"], "second");
    edit_and_sweep(&["data2"], "third");
    edit_and_sweep(&["X001.sh"], &(project.read("X001.sh") + "true\n"));
    let edits = ["X001.sh", "data2", "data1, data2, data3"];
    assert_eq!(changes(&project), edits.map(|it| format!("The code changed</strong>: {it}")));
}

#[test]
fn history_marks_each_change_once() {
    let project = Project::with_script(&score("1"));
    project.append("registry.toml", "[variant.wide]\nwidth = 1\n");
    project.run("sweep --seeds 1,2 --variants base,wide").exits(0);
    project.append("X001.sh", "true\n");
    project.run("run X001").exits(0);
    project.replace("registry.toml", "at_least = 0.5", "at_least = 0.6");
    project.run("run X001").exits(0);
    project.run("run X001 --threads 2").exits(0);
    assert_eq!(
        changes(&project),
        [
            "The environment changed</strong>: threads 1 → 2",
            "The checks changed</strong>: score &gt;= 0.5 → &gt;= 0.6",
            "The code changed</strong>: X001.sh",
        ]
    );
}

#[test]
fn an_unreadable_record_is_named_and_keeps_the_proof_from_passing() {
    let project = Project::with_script(&score("1"));
    project.append("registry.toml", "[matrix.one]\ncount = 1\n");
    project.run("run X001").exits(0);
    project.write("results/X001/cut.json", "{");
    project.run("report --out site").exits(3).notes("cut.json");
    has(&project.read(PAGE), &["verdict error", "cut.json", "Provisional"]);
    assert!(!project.read("site/index.html").contains(GREEN));

    project.run("retract results/X001/cut.json --reason 'disk full'").exits(0);
    has(&page(&project), &["verdict met", "cut.json</code>: disk full"]);
    has(&project.read("site/index.html"), &["retracted file"]);
}

#[test]
fn a_run_that_diverged_is_drawn_as_far_as_it_was_finite() {
    let meta = "echo '{\"curves\": {\"fit\": [9, 0.01, NaN]}}' > \"$PROOF_META\"\n";
    let project = Project::with_script(&(score("NaN") + meta));
    project.run("run X001").exits(1);
    let html = page(&project);
    has(
        &html,
        &["Loss: fit", "log scale", "became nan at step 3", "Not finite, so not drawn: 1 seed"],
    );
    assert!(!html.contains("NaN,") && !html.contains("\"NaN\""), "{html}");
}

#[test]
fn the_comparison_page_exists_only_while_a_variant_has_current_runs() {
    let project = Project::with_script(&score("0.${#PROOF_PARAMS}"));
    project.append("registry.toml", "primary = \"score\"\n[variant.wide]\nw = 1\n");
    project.run("sweep --seeds 1,2 --variants base,wide").exits(1);
    page(&project);
    let html = project.read("site/compare.html");
    has(
        &html,
        &[
            "Win rates of variants over 1 proof",
            "wide</th><td class=\"number\" data-label=\"Rank\">1<",
            "base 0/2<",
            ">2/2<",
        ],
    );
    project.write("results/X001/cut.json", "{");
    project.run("report --out site").exits(3);
    has(&project.read("site/compare.html"), &["might hold misses", "X001 cannot be read"]);
    fs::remove_file(project.path("results/X001/cut.json")).unwrap();

    project.run("run X001 --variant wide").exits(0);
    project.replace("registry.toml", "w = 1", "w = 2");
    let html = page(&project);
    has(&html, &["The parameters changed since the newest run"]);
    assert!(!html.contains("compare.html"));
    assert!(!project.path("site/compare.html").exists());
}

#[test]
fn a_story_can_neither_run_nor_load_anything() {
    let project = Project::with_script(&score("1"));
    project.append("registry.toml", "story = \"story.md\"\n");
    project.add_proof("X002", &score("1"));
    project.write(
        "story.md",
        "\u{feff}Unlike X002 and `X002`.\r\n\r\n## Remaining work\r\nLater.\r\n\r\n## <b>Limits\r\n\
         <script>alert(1)</script>\r\n\r\n[one](javascript:alert(1)) ![two](https://example.com/2.png)\r\n",
    );
    let html = page(&project);
    has(
        &html,
        &[
            "Unlike <a href=\"X002.html\">X002</a> and <code>X002</code>.",
            "<h2>&lt;b&gt;Limits</h2>",
            "&lt;script&gt;alert(1)",
            "<p>one <a href=\"https://example.com/2.png\">two</a></p>",
        ],
    );
    assert!(html.find("Limits") < html.find("Later."));
    assert!(!html.contains("<img") && !html.contains("javascript:"));
}
