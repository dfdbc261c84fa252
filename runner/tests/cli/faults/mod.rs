//! Random faults thrown at a project: kills, edits, reruns, prunes and copies. A [`ledger`]
//! knows which runs missed, and no gate may pass while one of them is of the current code.

mod ledger;

use std::fs;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::ledger::{Files, Run};
use crate::inputs::report;
use crate::project::{Colleague, Project, Ran, STEERED, meanwhile, score};

/// The proof does what `$SCRIPT` says, so that runs of the same code can differ.
const PROOF: &str = "eval \"$SCRIPT\"\n";
/// Its fixture does what `$BUILD` says.
const FIXTURE: &str =
    "needs = ['model']\n[fixture.model]\ncommand = ['sh', '-c', 'eval \"$BUILD\"']\n";
const DIVERGES: &str = r#"echo '{"curves": {"a": [1, NaN]}}' > "$PROOF_META""#;
const MISSES: [&str; 4] = [
    r#"echo '{"score": 0}' > "$PROOF_OUTPUT""#,
    r#"echo '{"score": null}' > "$PROOF_OUTPUT""#,
    r#"echo '{"note": null, "score": NaN}' > "$PROOF_OUTPUT""#,
    r#"echo '{"device": 1, "curves": {"a": [NaN]}}' > "$PROOF_META""#,
];
const FAILURES: [&str; 4] = ["exit 1", "kill -KILL $$", "kill -KILL 0", "kill -TERM $$"];
const UNDONE_EDIT: &str = "cp -p model kept; echo 3 > model; cp -p kept model";
const FOLDERS: [&str; 4] = ["X001", "X001/X001", "x001", "shard/X001"];

/// How the product learns which files a run depends on.
#[derive(Clone, Copy, PartialEq)]
enum Inputs {
    Listed,
    /// Each run reports its own, which differ.
    Reported,
    /// Other programs read them, one of them through a link, and nothing is reported.
    Watched,
    /// Each build of a fixture does, and the proof reads nothing but that build.
    OfFixture,
}

struct World {
    project: Project,
    _colleague: Colleague,
    random: ChaCha8Rng,
    files: Files,
    inputs: Inputs,
    /// What each seed's fixture was last built from.
    builds: [Option<Files>; 2],
    runs: Vec<Run>,
    /// For the message of a failure.
    history: Vec<String>,
}

impl World {
    fn new(seed: u64, inputs: Inputs) -> Self {
        let project = Project::with_script(PROOF);
        let listed = "sources = [\"X001.sh\"]";
        match inputs {
            Inputs::Listed => project.replace("registry.toml", listed, "sources = ['model*']"),
            Inputs::Reported | Inputs::Watched => project.replace("registry.toml", listed, ""),
            Inputs::OfFixture => project.append("registry.toml", &format!("{FIXTURE}{STEERED}")),
        }
        project.write("data/first", "");
        // Whichever folder the link `current` points to holds the weights.
        ["v1", "v2"]
            .into_iter()
            .for_each(|folder| project.write(&format!("{folder}/weights"), folder));
        let random = ChaCha8Rng::seed_from_u64(seed);
        let history = vec![format!("seed {seed}")];
        let (files, builds, runs) = (Files::new(), [None, None], Vec::new());
        let mut world = Self {
            _colleague: project.colleague(),
            project,
            random,
            files,
            inputs,
            builds,
            runs,
            history,
        };
        let optional =
            [("model~", None), ("plot", Some("1")), ("data/more", None), ("current", Some("v1"))];
        world.set(&Files::from_iter(optional.into_iter().chain([("model", Some("1"))])));
        world
    }

    /// What the next run depends on, and the shell text that reports it.
    fn choose_inputs(&mut self) -> (Files, String) {
        let mut inputs = vec![("model", report("inputs", "model"))];
        if self.inputs == Inputs::Watched {
            let native = [
                ("plot", "od plot"),
                ("data/more", "ls data"),
                ("current", "cksum \"$(realpath current/weights)\""),
            ];
            let native = native.into_iter().filter(|_| self.random.random_bool(0.5));
            inputs = native
                .chain([("model", "cksum model")])
                .map(|(name, line)| (name, format!("{line}\n")))
                .collect();
        } else if self.inputs != Inputs::Listed {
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
            ("current", Some("v1")),
            ("current", Some("v2")),
        ];
        let own = if self.inputs == Inputs::Listed { &listed[..] } else { &observed };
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
                Some(target) if *name == "current" => {
                    let _ = fs::remove_file(self.project.path(name));
                    std::os::unix::fs::symlink(target, self.project.path(name)).unwrap();
                }
                Some(content) => self.project.write(name, content),
                None => drop(fs::remove_file(self.project.path(name))),
            }
        }
        self.files.extend(files);
    }

    fn command(&mut self, arguments: &str) -> Ran {
        self.history.push(arguments.to_owned());
        self.project.run(arguments)
    }

    /// Shell text that leaves a new file in the folder that some runs list.
    fn litter(&mut self) -> String {
        let file = format!("data/log{}", self.history.len());
        match self.inputs != Inputs::Listed && self.random.random_bool(0.3) {
            true if self.inputs == Inputs::Watched => format!(": > {file}\n"),
            true => format!("{}: > {file}\n", report("created", &file)),
            false => String::new(),
        }
    }

    /// Runs a cell whose fixture, if it is built, ends with `build`. Gives the files that the run
    /// depended on, and its record if it left one.
    fn attempt(&mut self, seed: u64, build: &str, script: &str) -> (Files, Option<String>) {
        let (mut code, reports) = self.choose_inputs();
        let mut arguments = format!("run X001 --seed {seed}");
        let (build, script) = match self.inputs {
            Inputs::OfFixture => {
                if !build.is_empty() || self.random.random_bool(0.3) {
                    arguments += " --force";
                }
                let start = format!("{reports}: > \"$PROOF_DIRECTORY/model\"; : > built\n");
                (start + &self.litter() + build, script.to_owned())
            }
            _ => (String::new(), format!("{reports}{}{build}\n{script}", self.litter())),
        };
        self.history.push(format!("{arguments}: {build}\n{script}"));
        let ran =
            Ran::of(self.project.command(&arguments).env("BUILD", build).env("SCRIPT", script));
        if self.inputs == Inputs::OfFixture {
            let last = &mut self.builds[seed as usize - 1];
            if fs::remove_file(self.project.path("built")).is_ok() {
                *last = Some(code);
            }
            code = last.clone().unwrap();
        }
        (code, ran.stdout.lines().find_map(|line| line.strip_prefix("Record: ")).map(str::to_owned))
    }

    fn run(&mut self, seed: u64, build: &str, script: &str, missed: bool) {
        let (code, file) = self.attempt(seed, build, script);
        let file = file.unwrap_or_else(|| panic!("no record after\n{}", self.history.join("\n")));
        let world = self.files.clone();
        self.runs.push(Run { seed, missed, code, world, file, retracted: false });
    }

    /// A build that diverged is kept, so it takes a new one to pass.
    fn pass(&mut self, seed: u64) {
        let has_missed = self.runs.iter().any(|run| run.seed == seed && run.missed);
        let build = if has_missed { "true" } else { "" };
        self.run(seed, build, &score("1"), false);
    }

    /// A miss, while which the model is edited. An earlier run may have made it a known input.
    fn miss_and_edit(&mut self, seed: u64, miss: &str) {
        if self.random.random_bool(0.5) {
            self.pass(seed);
        }
        self.run(seed, "", &format!("{miss}\n{}", meanwhile("printf later > model")), true);
        self.set(&Files::from([("model", self.files["model"])]));
    }

    /// The runner itself dies in the middle of a build or a run.
    fn kill_the_runner(&mut self, seed: u64) {
        let (_, reports) = self.choose_inputs();
        let script = format!("{reports}{}echo $$ > ready; sleep 600", score("1"));
        let mut command = self.project.command(&format!("sweep --seeds {seed} --force"));
        let mut runner = self.project.spawn(command.env("BUILD", &script).env("SCRIPT", &script));
        self.project.pid("ready");
        runner.kill().unwrap();
        runner.wait().unwrap();
        fs::remove_file(self.project.path("ready")).unwrap();
        self.history.push(format!("kill the runner of seed {seed}"));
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
        self.command(&format!("retract {file} --reason noise")).exits(0);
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
        match (self.random.random_range(0..20), record) {
            (0, _) => self.run(seed, "", miss, true),
            (1, _) => self.run(seed, "", &format!("{miss}\n{failure}"), true),
            (2, _) => self.run(seed, &format!("{DIVERGES}\n{failure}"), "", true),
            (3, _) => self.miss_and_edit(seed, miss),
            (4, _) => drop(self.attempt(seed, "true", &(score("1") + failure))),
            (5, _) => drop(self.attempt(seed, &meanwhile(UNDONE_EDIT), &score("1"))),
            (6, _) => self.kill_the_runner(seed),
            (7..=9, _) => self.edit(),
            (10 | 11, _) => drop(self.command("prune").exits(0)),
            (12 | 13, Some(place)) => self.copy(place),
            (14, Some(place)) => self.tamper(place),
            (15, Some(place)) => self.retract(place),
            _ => self.pass(seed),
        }
    }

    /// Whether the gate of each seed passes. It may only where the ledger agrees.
    fn gate(&mut self) -> Vec<bool> {
        let cells = self.project.run("gate --seeds 1,2 --json").json();
        let readable = cells["damaged"].as_array().unwrap().is_empty();
        let check = |(seed, cell): (u64, &serde_json::Value)| {
            let passes = readable && cell["outcome"] == "met";
            let earned = ledger::has_earned_a_pass(&self.runs, seed, &self.files);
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
        self.command("prune").exits(0);
        for &place in &misses {
            let (seed, code) = (self.runs[place].seed, self.runs[place].code.clone());
            self.set(&code);
            self.pass(seed);
            self.gate();
            for _ in 0..2 {
                self.edit();
                self.gate();
            }
            self.retract(place);
        }
        [1, 2].into_iter().for_each(|seed| self.pass(seed));
        assert_eq!(self.gate(), [true, true], "{}", self.history.join("\n"));
        misses.len()
    }
}

/// `FAULT_SEEDS=200` makes a longer search.
fn throw_faults(inputs: Inputs) {
    let seeds = std::env::var("FAULT_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    let mut misses = 0;
    for seed in 0..seeds {
        let mut world = World::new(seed, inputs);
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
    throw_faults(Inputs::Listed);
}

#[test]
fn no_gate_passes_while_a_miss_of_the_reported_inputs_stands() {
    throw_faults(Inputs::Reported);
}

#[cfg(target_os = "linux")]
#[test]
fn no_gate_passes_while_a_miss_of_what_native_programs_read_stands() {
    throw_faults(Inputs::Watched);
}

#[test]
fn no_gate_passes_while_a_miss_of_a_fixtures_inputs_stands() {
    throw_faults(Inputs::OfFixture);
}
