//! Random faults thrown at a project: kills, edits, reruns, prunes and copies. A model of its own
//! knows which runs missed, and no gate may pass while one of them is of the current code.

use std::collections::BTreeMap;
use std::fs;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::inputs::report;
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
    /// All the files, as they were.
    world: Files,
    /// The record's file, or one copy of it.
    file: String,
    retracted: bool,
}

struct World {
    project: Project,
    random: ChaCha8Rng,
    files: Files,
    /// Whether runs report their inputs, which then differ, in place of `sources`.
    observes: bool,
    /// Only those that missed, or that passed with nothing amiss.
    runs: Vec<Run>,
    /// For the message of a failure.
    history: Vec<String>,
}

impl World {
    fn new(seed: u64, observes: bool) -> Self {
        let project = Project::with_script(PROOF);
        let sources = if observes { "" } else { "sources = ['X001.sh', 'model*']" };
        project.replace("registry.toml", "sources = [\"X001.sh\"]", sources);
        project.write("data/first", "");
        let random = ChaCha8Rng::seed_from_u64(seed);
        let history = vec![format!("seed {seed}")];
        let (files, runs) = (Files::new(), Vec::new());
        let mut world = Self { project, random, files, observes, runs, history };
        let optional = [("model~", None), ("plot", Some("1")), ("data/more", None)];
        world.set(&Files::from_iter(optional.into_iter().chain([("model", Some("1"))])));
        world
    }

    /// What the next run depends on, and the shell text that reports it.
    fn choose_inputs(&mut self) -> (Files, String) {
        let mut inputs = vec![("model", report("inputs", "model"))];
        if self.observes {
            let optional =
                [("plot", report("inputs", "plot")), ("data/more", report("listed", "data"))];
            inputs.extend(optional.into_iter().filter(|_| self.random.random_bool(0.5)));
        } else {
            inputs = vec![("model", String::new()), ("model~", String::new())];
        }
        inputs.into_iter().map(|(name, line)| ((name, self.files[name]), line)).unzip()
    }

    fn edit(&mut self) {
        let listed = [("model~", Some("")), ("model~", None)];
        let observed = [
            ("plot", Some("1")),
            ("plot", Some("2")),
            ("plot", Some("3")),
            ("data/more", Some("")),
            ("data/more", None),
        ];
        let own = if self.observes { &observed[..] } else { &listed };
        let edit = self.pick(&[own, &[("model", Some("1")), ("model", Some("2"))]].concat());
        self.set(&Files::from([edit]));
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
        let ((code, reports), world) = (self.choose_inputs(), self.files.clone());
        let ran = self.command(&format!("run X001 --seed {seed}"), &(reports + script));
        let file = ran.stdout.lines().find_map(|line| line.strip_prefix("Record: "));
        let file = file.unwrap_or_else(|| panic!("{ran:?}")).to_owned();
        self.runs.extend(missed.map(|missed| Run {
            seed,
            missed,
            code,
            world,
            file,
            retracted: false,
        }));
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
            (5 | 6 | 13, _) => self.edit(),
            (7 | 8, _) => drop(self.command("prune", "").exits(0)),
            (9 | 10, Some(place)) => self.copy(place),
            (11, Some(place)) => self.tamper(place),
            (12, Some(place)) => self.retract(place),
            _ => self.run(seed, &score("1"), Some(false)),
        }
    }

    /// It takes a pass of today's files. Each miss must be of other files, and the pass either
    /// read those itself or ran after they had changed.
    fn has_earned_a_pass(&self, seed: u64) -> bool {
        let runs = || self.runs.iter().filter(|run| run.seed == seed && !run.retracted);
        let changed = |run: &Run| {
            Vec::from_iter(
                run.code.keys().copied().filter(|name| run.code[name] != self.files[name]),
            )
        };
        let answers = |pass: &Run, miss: &Run| {
            let changed = changed(miss);
            let ran_since = changed.iter().all(|name| pass.world[name] == self.files[name]);
            changed.iter().any(|name| pass.code.contains_key(name))
                || !changed.is_empty() && ran_since
        };
        let mut passes = runs().filter(|run| !run.missed && changed(run).is_empty());
        passes.any(|pass| runs().filter(|run| run.missed).all(|miss| answers(pass, miss)))
    }

    /// Whether the gate of each seed passes. It may only where the model agrees.
    fn gate(&mut self) -> Vec<bool> {
        let cells = self.project.run("gate --seeds 1,2 --json").json();
        let readable = cells["damaged"].as_array().unwrap().is_empty();
        let check = |(seed, cell): (u64, &serde_json::Value)| {
            let passes = readable && cell["outcome"] == "met";
            let earned = self.has_earned_a_pass(seed);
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
            for _ in 0..2 {
                self.edit();
                self.gate();
            }
            self.retract(place);
        }
        [1, 2].into_iter().for_each(|seed| self.run(seed, &score("1"), Some(false)));
        assert_eq!(self.gate(), [true, true], "{}", self.history.join("\n"));
        misses.len()
    }
}

fn throw_faults(observes: bool) {
    let mut misses = 0;
    for seed in 0..6 {
        let mut world = World::new(seed, observes);
        for _ in 0..20 {
            world.throw_a_fault();
            world.gate();
        }
        misses += world.try_to_wash();
    }
    assert!(misses >= 10, "only {misses} misses were put to the test");
}

#[test]
fn no_gate_passes_while_a_miss_of_the_listed_sources_stands() {
    throw_faults(false);
}

#[test]
fn no_gate_passes_while_a_miss_of_the_observed_inputs_stands() {
    throw_faults(true);
}
