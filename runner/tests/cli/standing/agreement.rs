//! Over random sets of records, every reader of the real binary agrees with [`table`].

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use serde_json::{Value, json};

use super::random;
use super::scenario::{DEVICES, Ending, Kind, Matrix, Proof, Run, Scenario, UNLUCKY_SEED, Writer};
use super::table::{self, Grade, Mean, STANDINGS, VERDICTS};
use crate::project::{Project, Ran};

const SCENARIOS: u64 = 6;

/// The answers that each reader has been held to.
type Reached = RefCell<BTreeMap<&'static str, BTreeSet<&'static str>>>;

#[test]
fn every_reader_agrees_with_the_table() {
    let (writer, reached) = (Writer::new(), Reached::default());
    for seed in 0..SCENARIOS {
        let scenario = random::scenario(seed);
        let (project, device) = (writer.project(&scenario), DEVICES[seed as usize % 2]);
        let mut trial = Trial { seed, scenario, project, device, reached: &reached };
        trial.status();
        trial.show();
        trial.export();
        trial.site();
        trial.gate();
        trial.sweep();
    }

    let reached = reached.into_inner();
    let assert_reached = |readers: &[&str], answers: &[&str]| {
        for reader in readers {
            assert_eq!(reached[reader], BTreeSet::from_iter(answers.iter().copied()), "{reader}");
        }
    };
    assert_reached(&["status", "status --json", "show", "export", "gate", "junit"], &STANDINGS);
    assert_reached(&["site filter", "site badge", "site page"], &STANDINGS);
    assert_reached(&["status matrix", "gate exit", "markdown"], &VERDICTS);
    assert_reached(&["show matrix"], &["pass", "miss", "incomplete", "known_miss"]);
    assert_reached(&["status mark", "site mark"], &["never_broken", "unmarked"]);
    assert_reached(&["must_miss group", "group with a mean"], &VERDICTS);
    // A sweep completes its cells, so none is stale.
    assert!(STANDINGS[..4].iter().all(|standing| reached["sweep"].contains(standing)));
    assert_reached(&["sweep exit"], &VERDICTS);
}

/// Otherwise one clause could hide behind another, and the product could lack it unnoticed.
#[test]
fn each_clause_of_the_table_decides_some_scenario_alone() {
    let mut decisive = BTreeSet::new();
    for seed in 0..SCENARIOS {
        let Scenario { matrices, proofs } = random::scenario(seed);
        let device = DEVICES[seed as usize % 2];
        for proof in &proofs {
            let standing = table::standing(proof, &matrices, device);
            let mut clauses = Vec::from_iter(
                DEVICES.iter().flat_map(|device| table::clauses(proof, &matrices, device)),
            );
            clauses.retain(|clause| clause.0 == standing);
            if clauses.iter().all(|clause| *clause == clauses[0]) {
                decisive.insert(clauses[0].1);
            }
        }
    }
    assert_eq!(decisive.len(), 15, "{decisive:#?}");
}

/// One scenario, read by someone who asks about one device.
struct Trial<'a> {
    seed: u64,
    scenario: Scenario,
    project: Project,
    device: &'static str,
    reached: &'a Reached,
}

impl Trial<'_> {
    fn standing(&self, proof: &Proof) -> &'static str {
        self.standing_on(proof, self.device)
    }

    fn standing_on(&self, proof: &Proof, device: &'static str) -> &'static str {
        table::standing(proof, &self.scenario.matrices, device)
    }

    #[track_caller]
    fn agree_on_mark(&self, reader: &'static str, proof: &Proof, marked: bool) {
        let word = |marked| if marked { "never_broken" } else { "unmarked" };
        let expected = table::is_never_broken(proof, &self.scenario.matrices, self.device);
        self.agree(reader, proof, word(marked), word(expected));
    }

    fn count(&self, standing: &str) -> usize {
        self.scenario.proofs.iter().filter(|proof| self.standing(proof) == standing).count()
    }

    /// A proof for each answer, for the readers that take a process for each proof.
    fn one_for_each(&self, answer: impl Fn(&Proof) -> &'static str) -> Vec<&Proof> {
        let proofs = self.scenario.proofs.iter().map(|proof| (answer(proof), proof));
        BTreeMap::from_iter(proofs).into_values().collect()
    }

    fn run(&self, command: &str) -> Ran {
        self.project.run(&format!("{command} --accelerator {}", self.device))
    }

    #[track_caller]
    fn agree(&self, reader: &'static str, about: impl Debug, said: &str, expected: &'static str) {
        let Self { seed, device, scenario: Scenario { matrices, .. }, .. } = self;
        let said = said.trim().replace([' ', '-'], "_");
        assert_eq!(
            said, expected,
            "{reader}, scenario {seed} on {device}\n{matrices:?}\n{about:?}"
        );
        self.reached.borrow_mut().entry(reader).or_default().insert(expected);
    }

    fn status(&self) {
        let (rows, text) = (self.run("status --json").json(), self.run("status").exits(0).stdout);
        for (index, proof) in self.scenario.proofs.iter().enumerate() {
            let (row, standing) = (&rows[index], self.standing(proof));
            self.agree("status --json", proof, word(&row["standing"]), standing);
            let line = between(&text, &format!("\n{}", proof.id), "\n").trim_start();
            self.agree("status", proof, between(line, "", "  "), standing);
            self.agree_on_mark("status mark", proof, row["never_broken"] == true);
            self.agree_on_mark("status mark", proof, line.contains("never seen to break"));
            for matrix in &self.scenario.matrices {
                let verdict = table::verdict(proof, matrix, self.device);
                self.agree("status matrix", proof, word(&row["matrices"][matrix.name]), verdict);
            }
        }
        assert!(text.contains(&format!(" current ({} met)", self.count("met"))), "{text}");
    }

    fn show(&self) {
        let answer = |proof: &Proof| {
            let excused =
                |matrix| table::verdict_in_words(proof, matrix, self.device) == "known_miss";
            if self.scenario.matrices.iter().any(excused) {
                "excused"
            } else {
                self.standing(proof)
            }
        };
        for proof in self.one_for_each(answer) {
            let text = self.run(&format!("show {}", proof.id)).exits(0).stdout;
            self.agree("show", proof, between(&text, "Standing: ", "\n"), self.standing(proof));
            for matrix in &self.scenario.matrices {
                let said = between(&text, &format!("Matrix {}: ", matrix.name), ",");
                let verdict = table::verdict_in_words(proof, matrix, self.device);
                self.agree("show matrix", proof, said, verdict);
            }
        }
    }

    fn export(&self) {
        let csv = self.project.run("export").stdout;
        let mut reader = csv::Reader::from_reader(csv.as_bytes());
        let rows = reader.deserialize::<BTreeMap<String, String>>().map(Result::unwrap);
        // One row for each run.
        let mut rows = rows.filter(|row| ["score", ""].contains(&&*row["measurement"]));
        for proof in &self.scenario.proofs {
            for run in proof.runs.iter().filter(|run| run.kind != Kind::Emulated) {
                let (row, standing) = (rows.next().unwrap(), self.standing_on(proof, run.device));
                assert_eq!([&row["proof"], &row["accelerator"]], [&proof.id, run.device]);
                self.agree("export", proof, &row["standing"], standing);
                let must_miss = table::must_miss(proof, (run.variant, run.device));
                assert_eq!(row["must_miss"] == "true", must_miss && run.kind != Kind::Ladder);
            }
        }
        assert_eq!(rows.next(), None);
    }

    fn site(&self) {
        self.run("report --out site").prints("Wrote");
        let index = self.project.read("site/index.html");
        let rows = Vec::from_iter(index.split("<tr").map(|row| between(row, "", "</tr>")));
        for proof in &self.scenario.proofs {
            let (link, standing) = (format!("proofs/{}.html", proof.id), self.standing(proof));
            let row = rows.iter().find(|row| row.contains(&link) && row.contains("data-status=\""));
            let row = row.unwrap();
            self.agree("site filter", proof, between(row, "data-status=\"", "\""), standing);
            self.agree("site badge", proof, between(row, "class=\"badge ", "\""), standing);
            let page = self.project.read(&format!("site/{link}"));
            self.agree("site page", proof, between(&page, "class=\"verdict ", "\""), standing);
            self.agree_on_mark("site mark", proof, row.contains("never seen to break"));
            self.agree_on_mark("site mark", proof, page.contains("Never seen to break"));
        }

        let is_promoted = |proof: &&Proof| {
            let passes = |matrix: &Matrix| {
                table::groups(proof, matrix, self.device).contains(&("base", self.device))
                    && table::verdict_in_words(proof, matrix, self.device) == "pass"
            };
            self.standing(proof) == "met" && self.scenario.matrices.iter().any(passes)
        };
        let promoted = self.scenario.proofs.iter().filter(is_promoted).count();
        for (title, count) in [("Proofs met", self.count("met")), ("Promoted", promoted)] {
            let said = between(&index, &format!("<dt>{title}</dt><dd>"), " ");
            assert_eq!(said, count.to_string(), "{title}, scenario {}", self.seed);
        }
    }

    /// Each matrix, and a list of seeds, which is a matrix with no name.
    fn selections(&self) -> Vec<(String, Matrix)> {
        let listed = Matrix {
            name: "",
            seeds: vec![1, UNLUCKY_SEED],
            min_pass_percent: 100,
            variants: vec!["base"],
            ablations: false,
            devices: Vec::new(),
        };
        let selection = |matrix: &Matrix| {
            let mut flags = match matrix.name {
                "" => format!("--seeds 1,{UNLUCKY_SEED}"),
                name => format!("--matrix {name}"),
            };
            if matrix.devices.is_empty() {
                flags += &format!(" --accelerator {}", self.device);
            }
            (flags, matrix.clone())
        };
        self.scenario.matrices.iter().chain([&listed]).map(selection).collect()
    }

    fn gate(&self) {
        for (flags, matrix) in self.selections() {
            let all = Vec::from_iter(&self.scenario.proofs);
            self.summary("gate", "gate exit", &flags, &matrix, &all);
            // Together they are nearly always incomplete.
            for proof in self.one_for_each(|proof| table::verdict(proof, &matrix, self.device)) {
                let flags = format!("{} {flags}", proof.id);
                self.summary("gate", "gate exit", &flags, &matrix, &[proof]);
            }
        }
    }

    /// Changes the records, so it comes last.
    fn sweep(&mut self) {
        let (flags, matrix) = self.selections().swap_remove(0);
        let chosen = self.one_for_each(|proof| match proof.damaged_file {
            true => "damaged",
            false => self.standing(proof),
        });
        for id in Vec::from_iter(chosen.iter().map(|proof| proof.id.clone())) {
            let index = self.scenario.proofs.iter().position(|proof| proof.id == id).unwrap();
            let proof = &mut self.scenario.proofs[index];
            for (variant, device) in table::groups(proof, &matrix, self.device) {
                for &seed in &matrix.seeds {
                    if !table::cell(proof, (variant, device), seed).is_complete() {
                        let ending =
                            if seed == UNLUCKY_SEED { Ending::Missed } else { Ending::Met };
                        proof.runs.push(Run { variant, device, seed, ending, kind: Kind::Current });
                    }
                }
            }
            let proofs = [&self.scenario.proofs[index]];
            self.summary("sweep", "sweep exit", &format!("{id} {flags}"), &matrix, &proofs);
        }
    }

    /// Checks the exit code, the JSON, the JUnit XML and the Markdown of a gate or a sweep.
    fn summary(
        &self,
        command: &'static str,
        exit: &'static str,
        flags: &str,
        matrix: &Matrix,
        proofs: &[&Proof],
    ) {
        let files = "--json --junit junit.xml --summary summary.md";
        let ran = self.project.run(&format!("{command} {flags} {files}"));
        let (json, markdown) = (ran.json(), self.project.read("summary.md"));
        let xml = self.project.read("junit.xml");
        let xml = roxmltree::Document::parse(&xml).unwrap();
        let suites =
            Vec::from_iter(xml.descendants().filter(|node| node.has_tag_name("testsuite")));

        let all = &self.scenario.matrices;
        let verdicts = proofs.iter().map(|it| table::gate_verdict(it, matrix, all, self.device));
        let verdict = table::worst_verdict(verdicts);
        let meaning = match ran.code {
            Some(0) => "pass",
            Some(1) => "miss",
            Some(3) => "incomplete",
            _ => panic!("{ran:?}"),
        };
        self.agree(exit, (flags, proofs), meaning, verdict);
        self.agree(exit, (flags, proofs), word(&json["verdict"]), verdict);
        self.agree("markdown", (flags, proofs), between(&markdown, "## Verdict: ", "."), verdict);

        let planned = proofs.iter().flat_map(|proof| {
            table::groups(proof, matrix, self.device).into_iter().map(move |group| (proof, group))
        });
        let mut any_hidden = false;
        for (index, (proof, planned @ (variant, device))) in planned.enumerate() {
            let (group, suite) = (&json["groups"][index], suites[index]);
            let named = json!([group["proof"], group["variant"], group["accelerator"]]);
            assert_eq!(named, json!([proof.id, variant, device]));
            let verdict = table::group_verdict(proof, matrix, planned);
            let (must_miss, mean) =
                (table::must_miss(proof, planned), table::mean(proof, matrix, planned));
            let excuses = proof.known_miss || proof.excuses_casing || proof.excuses_mean;
            let said = match word(&group["verdict"]) {
                "known_miss" | "unexpected_pass" if excuses && !must_miss => "pass",
                said => said,
            };
            let kind = match mean {
                Some(_) => "group with a mean",
                None if must_miss => "must_miss group",
                None => "group",
            };
            self.agree(kind, proof, said, verdict);

            let cases = suite.children().filter(|node| node.has_tag_name("testcase"));
            let endings = Vec::from_iter(cases.map(|case| {
                let has = |mark: &&str| case.children().any(|child| child.has_tag_name(*mark));
                ["failure", "error", "skipped"].into_iter().find(has).unwrap_or("green")
            }));
            let cell = |seed: &u64| match table::grade(proof, planned, *seed) {
                Grade::Passes => "green",
                Grade::Excused => "skipped",
                Grade::Fails if proof.known_miss && !must_miss => "skipped",
                Grade::Fails | Grade::Survives => "failure",
                Grade::Unknown => "error",
            };
            let mean = mean.map(|mean| match mean {
                Mean::Met => "green",
                Mean::Excused => "skipped",
                Mean::Missed => "failure",
                Mean::Unjudged => "error",
            });
            let cells = BTreeSet::from_iter(&matrix.seeds).into_iter().map(cell);
            let no_ablation = (matrix.ablations && !proof.must_miss)
                .then_some(if proof.waives_ablations { "skipped" } else { "error" });
            assert_eq!(
                endings,
                Vec::from_iter(cells.chain(mean).chain(no_ablation)),
                "{flags}\n{proof:?}"
            );

            if variant == "base" || must_miss {
                let standing = self.standing_on(proof, device);
                self.agree(command, proof, word(&group["standing"]), standing);
                let property =
                    suite.descendants().find(|node| node.attribute("name") == Some("standing"));
                self.agree("junit", proof, property.unwrap().attribute("value").unwrap(), standing);

                let name = suite.attribute("name").unwrap();
                let notice = format!("{name}: these cells pass, but the proof's standing is ");
                let hidden = verdict == "pass" && is_failure(standing);
                assert_eq!(markdown.contains(&notice), hidden, "{markdown}\n{proof:?}");
                if hidden {
                    self.agree("caveat", proof, between(&markdown, &notice, "\n"), standing);
                }
                any_hidden |= hidden;
            }
        }
        for headline in [between(&markdown, "", "\n"), &ran.stderr] {
            assert_eq!(headline.contains("; the standing of "), any_hidden, "{headline}");
        }
    }
}

fn is_failure(standing: &str) -> bool {
    matches!(standing, "error" | "not_met")
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or("no text")
}

/// What follows the first `start`, up to the next `end` if there is one.
#[track_caller]
fn between<'t>(text: &'t str, start: &str, end: &str) -> &'t str {
    let Some((_, rest)) = text.split_once(start) else { panic!("no {start:?} in {text}") };
    rest.split_once(end).map_or(rest, |(inside, _)| inside)
}
