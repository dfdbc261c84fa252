//! A registry and its records as plain data, and the project that holds them.

use serde_json::{Value, json};

use crate::project::{Project, score};

pub const DEVICES: [&str; 2] = ["cpu", "gpu"];
pub const VARIANTS: [&str; 2] = ["base", "wide"];
/// A real run misses at this seed, and meets every other.
pub const UNLUCKY_SEED: u64 = 4;

#[derive(Debug)]
pub struct Scenario {
    pub matrices: Vec<Matrix>,
    pub proofs: Vec<Proof>,
}

#[derive(Clone, Debug)]
pub struct Matrix {
    pub name: &'static str,
    pub seeds: Vec<u64>,
    pub min_pass_percent: usize,
    pub variants: Vec<&'static str>,
    /// Empty to leave the choice to the reader.
    pub devices: Vec<&'static str>,
}

#[derive(Debug, Default)]
pub struct Proof {
    pub id: String,
    pub known_miss: bool,
    /// Oldest first.
    pub runs: Vec<Run>,
    pub damaged_file: bool,
    pub retracted_damaged_file: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub variant: &'static str,
    pub device: &'static str,
    pub seed: u64,
    pub ending: Ending,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Met,
    Missed,
    Diverged,
    Crashed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Current,
    Stale,
    Retracted,
    Emulated,
    Ladder,
}

/// Writes scenarios by editing copies of real records, which is far quicker than running each cell.
pub struct Writer {
    /// A record of each of [`VARIANTS`].
    originals: [Value; 2],
}

impl Writer {
    pub fn new() -> Self {
        let proofs = vec![Proof { id: "X001".into(), ..Proof::default() }];
        let project = without_records(&Scenario { matrices: Vec::new(), proofs });
        let unsealed = |variant| {
            let ran = project.run(&format!("run X001 --variant {variant} --json"));
            let mut record = ran.exits(0).json()[0].take();
            record.as_object_mut().unwrap().remove("digest");
            record
        };
        Self { originals: VARIANTS.map(unsealed) }
    }

    pub fn project(&self, scenario: &Scenario) -> Project {
        let project = without_records(scenario);
        let tombstone =
            json!({"schema": 1, "reason": "bad memory", "retracted_at": "2020-01-02T00:00:00Z"});
        for proof in &scenario.proofs {
            let write = |name: &str, text: &str, retracted: bool| {
                let file = format!("results/{}/{name}.json", proof.id);
                project.write(&file, text);
                if retracted {
                    project.write(&format!("{file}.retracted"), tombstone.to_string());
                }
            };
            for (index, run) in proof.runs.iter().enumerate() {
                let record = self.record(&proof.id, index, run).to_string();
                write(&format!("run-{index}"), &record, run.kind == Kind::Retracted);
            }
            if proof.damaged_file {
                write("cut", "{", false);
            }
            if proof.retracted_damaged_file {
                write("set-aside", "{", true);
            }
        }
        project
    }

    fn record(&self, id: &str, index: usize, run: &Run) -> Value {
        let mut originals = self.originals.iter();
        let mut record = originals.find(|record| record["variant"] == run.variant).unwrap().clone();
        record["proof"] = json!(id);
        record["seed"] = json!(run.seed);
        record["started_at"] = json!(format!("2020-01-01T00:{:02}:{:02}Z", index / 60, index % 60));
        record["duration_seconds"] = json!(1.5);
        record["environment"]["accelerator"] = json!(run.device);
        record["environment"]["accelerator_verified"] = json!(true);
        let (outcome, measurements) = match run.ending {
            Ending::Met => ("met", json!({"score": 1})),
            Ending::Missed => ("not_met", json!({"score": 0.25})),
            Ending::Diverged => ("not_met", json!({"score": "nan"})),
            Ending::Crashed => ("error", json!({})),
        };
        record["outcome"] = json!(outcome);
        record["measurements"] = measurements;
        if run.ending == Ending::Crashed {
            record["error"] = json!("the command exited with 1");
            record["error_kind"] = json!("crash");
            record["checks"] = json!([]);
        }
        match run.kind {
            Kind::Stale => {
                record["fingerprint"]["code"] = json!("0".repeat(64));
                record["fingerprint"]["inputs"]["proof.sh"] = json!("0".repeat(64));
            }
            Kind::Emulated => record["environment"]["device"] = json!("llvmpipe (emulated)"),
            Kind::Ladder => {
                record["mode"] = json!("ladder");
                record["steps_override"] = json!(5);
            }
            Kind::Current | Kind::Retracted => {}
        }
        record
    }
}

/// Every proof runs one script, so that one fingerprint is current for all.
fn without_records(scenario: &Scenario) -> Project {
    let mut registry = String::from("schema = 1\n[variant.wide]\nwidth = 2\n");
    for Matrix { name, seeds, min_pass_percent, variants, devices } in &scenario.matrices {
        let min_pass = *min_pass_percent as f64 / 100.0;
        registry += &format!("[matrix.{name}]\nmin_pass = {min_pass:?}\nvariants = {variants:?}\n");
        registry += &match seeds.iter().copied().eq(1..=seeds.len() as u64) {
            true => format!("count = {}\n", seeds.len()),
            false => format!("seeds = {seeds:?}\n"),
        };
        if !devices.is_empty() {
            registry += &format!("accelerators = {devices:?}\n");
        }
    }
    for Proof { id, known_miss, .. } in &scenario.proofs {
        registry += &crate::project::entry(id).replace(&format!("{id}.sh"), "proof.sh");
        if *known_miss {
            registry += "known_miss = \"too small\"\n";
        }
    }
    let project = Project::empty();
    project.write("registry.toml", registry);
    project.write("proof.sh", score(&format!("$((PROOF_SEED != {UNLUCKY_SEED}))")));
    project
}
