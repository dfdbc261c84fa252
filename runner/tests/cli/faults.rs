//! Random faults thrown at a project: kills, edits, reruns, prunes and copies. A model of its own
//! knows which runs missed, and no gate may pass while one of them is of the current code.

use std::collections::BTreeMap;
use std::fs;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::project::{Project, Ran, score};

/// The proof does what `$SCRIPT` says, so that runs of the same code can differ.
const PROOF: &str = "eval \"$SCRIPT\"\n";
const MISSES: [&str; 4] = [
    r#"echo '{"score": 0}' > "$PROOF_OUTPUT""#,
    r#"echo '{"score": null}' > "$PROOF_OUTPUT""#,
    r#"echo '{"note": null, "score": NaN}' > "$PROOF_OUTPUT""#,
    r#"echo '{"device": 1, "curves": {"a": [NaN]}}' > "$PROOF_META""#,
];
const FAILURES: [&str; 4] = ["exit 1", "kill -KILL $$", "kill -KILL 0", "kill -TERM $$"];
const FOLDERS: [&str; 4] = ["X001", "X001/X001", "x001", "shard/X001"];

/// What each file holds. `None` is no file.
type Files = BTreeMap<&'static str, Option<&'static str>>;

/// A run that left a record.
#[derive(Debug)]
struct Run {
    seed: u64,
    missed: bool,
    /// The files that it depended on, as they were.
    code: Files,
    /// The record's file, or one copy of it.
    file: String,
    retracted: bool,
}

struct World {
    project: Project,
    random: ChaCha8Rng,
    files: Files,
    /// Only those that missed, or that passed with nothing amiss.
    runs: Vec<Run>,
    /// For the message of a failure.
    history: Vec<String>,
}

impl World {
    fn new(seed: u64) -> Self {
        let project = Project::with_script(PROOF);
        project.replace(
            "registry.toml",
            "sources = [\"X001.sh\"]",
            "sources = ['X001.sh', 'model*']",
        );
        let random = ChaCha8Rng::seed_from_u64(seed);
        let history = vec![format!("seed {seed}")];
        let mut world = Self { project, random, files: Files::new(), runs: Vec::new(), history };
        world.set(&Files::from([("model", Some("1")), ("model~", None)]));
        world
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        *options.choose(&mut self.random).unwrap()
    }

    fn set(&mut self, files: &Files) {
        self.history.push(format!("set {files:?}"));
        for (name, content) in files {
            match content {
                Some(content) => self.project.write(name, content),
                None => drop(fs::remove_file(self.project.path(name))),
            }
        }
        self.files.extend(files);
    }

    fn command(&mut self, arguments: &str, script: &str) -> Ran {
        self.history.push(format!("{arguments}: {script}"));
        Ran::of(self.project.command(arguments).env("SCRIPT", script))
    }

    /// `missed` is `None` for a run that proves nothing.
    fn run(&mut self, seed: u64, script: &str, missed: Option<bool>) {
        let code = self.files.clone();
        let ran = self.command(&format!("run X001 --seed {seed}"), script);
        let file = ran.stdout.lines().find_map(|line| line.strip_prefix("Record: "));
        let file = file.unwrap_or_else(|| panic!("{ran:?}")).to_owned();
        self.runs.extend(missed.map(|missed| Run { seed, missed, code, file, retracted: false }));
    }

    /// The place in `runs` of one whose file is still there.
    fn any_record(&mut self) -> Option<usize> {
        let is_there = |run: &Run| !run.retracted && self.project.path(&run.file).exists();
        let places =
            Vec::from_iter((0..self.runs.len()).filter(|&place| is_there(&self.runs[place])));
        places.choose(&mut self.random).copied()
    }

    fn retract(&mut self, place: usize) {
        let file = self.runs[place].file.clone();
        self.command(&format!("retract {file} --reason noise"), "").exits(0);
        self.runs[place].retracted = true;
    }

    fn copy(&mut self, place: usize) {
        let old = self.runs[place].file.clone();
        let new = format!("results/{}/{}", self.pick(&FOLDERS), old.rsplit_once('/').unwrap().1);
        let text = self.project.read(&old).replace("\r\n", "\n");
        if self.random.random_bool(0.7) {
            fs::remove_file(self.project.path(&old)).unwrap();
        }
        self.project
            .write(&new, text.replace('\n', ["\n", "\r\n"][self.random.random_range(0..2)]));
        self.history.push(format!("copy {old} to {new}"));
        self.runs[place].file = new;
    }

    /// Edits a record into a pass, or into one of another seed, for as long as one gate takes.
    fn tamper(&mut self, place: usize) {
        let Run { file, seed, .. } = &self.runs[place];
        let (file, text) = (file.clone(), self.project.read(file));
        let edited = match text.replace("\"score\": 0.0", "\"score\": 1.0") {
            edited if edited != text => edited,
            _ => text.replace(&format!("\"seed\": {seed}"), "\"seed\": 9"),
        };
        self.project.write(&file, edited);
        self.history.push(format!("tamper with {file}"));
        self.gate();
        self.project.write(&file, text);
    }

    fn throw_a_fault(&mut self) {
        let (seed, record) = (self.pick(&[1, 2]), self.any_record());
        let (miss, failure) = (self.pick(&MISSES), self.pick(&FAILURES));
        match (self.random.random_range(0..16), record) {
            (0, _) => self.run(seed, miss, Some(true)),
            (1 | 2, _) => self.run(seed, &format!("{miss}\n{failure}"), Some(true)),
            (3, _) => self.run(seed, &(score("1") + failure), None),
            (4, _) => {
                let edit = "cp -p model kept; sleep 0.02; echo 3 > model; cp -p kept model\n";
                self.run(seed, &(edit.to_owned() + &score("1")), None);
            }
            (5 | 6, _) => {
                let edit = self.pick(&[
                    ("model", Some("1")),
                    ("model", Some("2")),
                    ("model~", Some("")),
                    ("model~", None),
                ]);
                self.set(&Files::from([edit]));
            }
            (7 | 8, _) => drop(self.command("prune", "").exits(0)),
            (9 | 10, Some(place)) => self.copy(place),
            (11, Some(place)) => self.tamper(place),
            (12, Some(place)) => self.retract(place),
            _ => self.run(seed, &score("1"), Some(false)),
        }
    }

    /// Whether the gate of each seed passes. It may only where the model agrees.
    fn gate(&mut self) -> Vec<bool> {
        let cells = self.project.run("gate --seeds 1,2 --json").json();
        let readable = cells["damaged"].as_array().unwrap().is_empty();
        let check = |(seed, cell): (u64, &serde_json::Value)| {
            let current = self.runs.iter().filter(|run| {
                let same_code = run.code.iter().all(|(name, then)| self.files[name] == *then);
                run.seed == seed && !run.retracted && same_code
            });
            let missed = Vec::from_iter(current.map(|run| run.missed));
            let passes = readable && cell["outcome"] == "met";
            let earned = missed.contains(&false) && !missed.contains(&true);
            assert!(earned || !passes, "seed {seed} passes after\n{}", self.history.join("\n"));
            passes
        };
        let passes =
            Vec::from_iter((1..).zip(cells["groups"][0]["cells"].as_array().unwrap()).map(check));
        assert_eq!(cells["verdict"] == "pass", passes == [true, true]);
        passes
    }

    /// Goes back to the code of each miss and does its best to pass, which only retracting allows.
    fn try_to_wash(&mut self) -> usize {
        let misses = Vec::from_iter(
            (0..self.runs.len())
                .filter(|&place| self.runs[place].missed && !self.runs[place].retracted),
        );
        self.set(&Files::from([("model", Some("elsewhere"))]));
        self.command("prune", "").exits(0);
        for &place in &misses {
            let (seed, code) = (self.runs[place].seed, self.runs[place].code.clone());
            self.set(&code);
            self.run(seed, &score("1"), Some(false));
            self.gate();
            self.retract(place);
        }
        [1, 2].into_iter().for_each(|seed| self.run(seed, &score("1"), Some(false)));
        assert_eq!(self.gate(), [true, true], "{}", self.history.join("\n"));
        misses.len()
    }
}

#[test]
fn no_gate_passes_while_a_miss_of_the_current_code_stands() {
    let mut misses = 0;
    for seed in 0..6 {
        let mut world = World::new(seed);
        for _ in 0..20 {
            world.throw_a_fault();
            world.gate();
        }
        misses += world.try_to_wash();
    }
    assert!(misses >= 10, "only {misses} misses were put to the test");
}
