//! A registry and its records as plain data, and the project that holds them.

use serde_json::{Value, json};

use crate::project::{Project, score};

pub const DEVICES: [&str; 2] = ["cpu", "gpu"];
pub const VARIANTS: [&str; 2] = ["base", "wide"];
/// A real run misses at this seed, and meets every other.
pub const UNLUCKY_SEED: u64 = 4;
/// The bound on the mean of `level`.
pub const LEVEL_PERCENT: usize = 70;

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
    pub ablations: bool,
    /// Empty to leave the choice to the reader.
    pub devices: Vec<&'static str>,
}

#[derive(Debug, Default)]
pub struct Proof {
    pub id: String,
    pub known_miss: bool,
    /// The variant `wide` must miss.
    pub must_miss: bool,
    /// With `must_miss`: it is `score` that `wide` must break, and `casing` has an ordinary floor.
    pub names_score: bool,
    /// Without `must_miss`: it says `must_miss = []`.
    pub waives_ablations: bool,
    /// It has a check on `casing`, with a `known_miss`.
    pub excuses_casing: bool,
    /// It has a check on the mean of `level`.
    pub has_mean: bool,
    pub excuses_mean: bool,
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
    /// Met, but for `casing`.
    BadCasing,
    /// Met, but `casing` is below its floor.
    MissedFloor,
    /// Met, but `casing` is NaN.
    NoCasing,
    /// Met, but with a `level` of 0 and not 1.
    Low,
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
    /// The digest and the text of their manifest, and of one whose script has since been edited.
    manifests: [(String, String); 2],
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
        let manifest = |record: &Value| {
            let digest = record["fingerprint"]["manifest"].as_str().unwrap();
            (digest.to_owned(), project.read(&format!("results/X001/_files/{digest}.inputs.jsonl")))
        };
        let originals = VARIANTS.map(unsealed);
        project.append("proof.sh", "true\n");
        Self { manifests: [&originals[0], &unsealed(VARIANTS[0])].map(manifest), originals }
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
            for (digest, text) in &self.manifests {
                project.write(&format!("results/{}/_files/{digest}.inputs.jsonl", proof.id), text);
            }
            for (index, run) in proof.runs.iter().enumerate() {
                let record = self.record(proof, index, run).to_string();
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

    fn record(&self, proof: &Proof, index: usize, run: &Run) -> Value {
        let mut originals = self.originals.iter();
        let mut record = originals.find(|record| record["variant"] == run.variant).unwrap().clone();
        record["proof"] = json!(proof.id);
        record["seed"] = json!(run.seed);
        record["started_at"] = json!(format!("2020-01-01T00:{:02}:{:02}Z", index / 60, index % 60));
        record["duration_seconds"] = json!(1.5);
        record["environment"]["accelerator"] = json!(run.device);
        record["environment"]["accelerator_verified"] = json!(true);
        let (outcome, mut measurements) = match run.ending {
            Ending::Met | Ending::BadCasing | Ending::Low => ("met", json!({"score": 1})),
            Ending::NoCasing => ("not_met", json!({"score": 1, "casing": "nan"})),
            Ending::MissedFloor => ("not_met", json!({"score": 1, "casing": -1})),
            Ending::Missed => ("not_met", json!({"score": 0.25})),
            Ending::Diverged => ("not_met", json!({"score": "nan"})),
            Ending::Crashed => ("error", json!({})),
        };
        if ![Ending::Diverged, Ending::Crashed].contains(&run.ending) {
            if (proof.excuses_casing || proof.names_score) && measurements.get("casing").is_none() {
                measurements["casing"] = json!(u8::from(run.ending != Ending::BadCasing));
            }
            if proof.has_mean {
                measurements["level"] = json!(u8::from(run.ending != Ending::Low));
            }
        }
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
                record["fingerprint"]["manifest"] = json!(self.manifests[1].0);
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
    for Matrix { name, seeds, min_pass_percent, variants, ablations, devices } in &scenario.matrices
    {
        let min_pass = *min_pass_percent as f64 / 100.0;
        registry += &format!("[matrix.{name}]\nmin_pass = {min_pass:?}\nvariants = {variants:?}\n");
        registry += &match seeds.iter().copied().eq(1..=seeds.len() as u64) {
            true => format!("count = {}\n", seeds.len()),
            false => format!("seeds = {seeds:?}\n"),
        };
        registry += &format!("ablations = {ablations}\n");
        if !devices.is_empty() {
            registry += &format!("accelerators = {devices:?}\n");
        }
    }
    registry.extend(scenario.proofs.iter().map(entry));
    let project = Project::empty();
    project.write("registry.toml", registry);
    let values = format!(r#"$((PROOF_SEED != {UNLUCKY_SEED})), \"casing\": 1, \"level\": 1"#);
    project.write("proof.sh", score(&values));
    project
}

fn entry(proof: &Proof) -> String {
    let mut checks = String::new();
    if proof.excuses_casing {
        checks += r#", { measurement = "casing", at_least = 0.5, known_miss = "keeps case" }"#;
    }
    if proof.names_score {
        checks += r#", { measurement = "casing", at_least = 0 }"#;
    }
    if proof.has_mean {
        let excuse = if proof.excuses_mean { r#", known_miss = "too low""# } else { "" };
        let bound = format!("at_least = 0.{LEVEL_PERCENT}");
        checks += &format!(r#", {{ measurement = "level", {bound}, over = "mean"{excuse} }}"#);
    }
    let entry = crate::project::entry(&proof.id).replace(&format!("{}.sh", proof.id), "proof.sh");
    let mut entry = entry.replace("}]", &format!("}}{checks}]"));
    if proof.known_miss {
        entry += "known_miss = \"too small\"\n";
    }
    if proof.names_score {
        entry += "must_miss = { wide = \"score\" }\n";
    } else if proof.must_miss {
        entry += "must_miss = [\"wide\"]\n";
    } else if proof.waives_ablations {
        entry += "must_miss = []\n";
    }
    entry
}
