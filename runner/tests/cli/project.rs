//! A temporary project, and the binary run inside it with a cleaned environment.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Tests make runs of equal code differ through these variables, which must therefore be no inputs.
pub const STEERED: &str = "env = ['!BUILD', '!EXIT', '!ROWS', '!SCORE', '!SCRIPT', '!VALUES']\n";

/// The registry entry of a command proof that runs `ID.sh`, with seed 1 and the check `score >= 0.5`.
pub fn entry(id: &str) -> String {
    format!(
        "\n[proof.{id}]\ntitle = \"Proof {id}\"\ncommand = [\"sh\", \"{id}.sh\"]\nsources = [\"{id}.sh\"]\n\
         {STEERED}seed = 1\nchecks = [{{ measurement = \"score\", at_least = 0.5 }}]\n"
    )
}

/// A script that measures `score`, given as shell text such as `0.9` or `$PROOF_SEED`.
pub fn score(value: &str) -> String {
    format!("echo \"{{\\\"score\\\": {value}}}\" > \"$PROOF_OUTPUT\"\n")
}

/// Waits for something that another process will do. The limit is for a failure, not a timing.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether a process exists and is not a zombie, which it stays where nothing reaps orphans.
pub fn is_running(pid: i32) -> bool {
    let exists = || {
        Command::new("sh")
            .args(["-c", &format!("kill -0 {pid} 2>/dev/null")])
            .status()
            .unwrap()
            .success()
    };
    let zombie =
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    !zombie && exists()
}

pub struct Project {
    /// Its name has spaces and accents, so that every test covers those.
    pub root: PathBuf,
    binary: PathBuf,
    outer: TempDir,
}

impl Project {
    /// An empty folder.
    pub fn empty() -> Self {
        Self::with_binary(crate::BINARY)
    }

    pub fn with_binary(binary: impl Into<PathBuf>) -> Self {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join("mes expériences");
        fs::create_dir(&root).unwrap();
        fs::create_dir(outer.path().join("tmp")).unwrap();
        Self { root, binary: binary.into(), outer }
    }

    /// A registry with no proofs.
    pub fn new() -> Self {
        let project = Self::empty();
        project.write("registry.toml", "schema = 1\n");
        project
    }

    /// A project whose one proof, X001, runs `script`.
    pub fn with_script(script: &str) -> Self {
        let project = Self::new();
        project.add_proof("X001", script);
        project
    }

    /// Adds an [`entry`] and its script. Keys appended next belong to this proof.
    pub fn add_proof(&self, id: &str, script: &str) {
        self.append("registry.toml", &entry(id));
        self.write(&format!("{id}.sh"), script);
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    /// The binary's `TMPDIR`.
    pub fn temporary(&self) -> PathBuf {
        self.outer.path().join("tmp")
    }

    /// The binary's `XDG_CACHE_HOME`.
    pub fn cache(&self) -> PathBuf {
        self.outer.path().join("cache")
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    pub fn append(&self, file: &str, text: &str) {
        self.write(file, self.read(file) + text);
    }

    #[track_caller]
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} lacks {old:?}");
        self.write(file, text.replace(old, new));
    }

    /// Makes files no inputs of X001, so that a test can steer equal code by them.
    pub fn exclude(&self, patterns: &[&str]) {
        let exclusions =
            String::from_iter(patterns.iter().map(|pattern| format!("'!{pattern}', ")));
        self.replace("registry.toml", "sources = [", &format!("sources = [{exclusions}"));
    }

    /// Somebody who edits the project while a run is under way. See [`meanwhile`].
    pub fn colleague(&self) -> Colleague {
        fs::create_dir_all(self.cache().join("proof-runner")).unwrap();
        let pipes = ["asked", "done"].map(|name| self.cache().join("proof-runner").join(name));
        pipes.iter().for_each(|pipe| drop(Ran::of(Command::new("mkfifo").arg(pipe)).exits(0)));
        let serve = "exec 3<> \"$0\"; while read -r line <&3; do sleep 0.02; sh -c \"$line\"; echo > \"$1\"; done";
        Colleague(
            Command::new("sh")
                .args(["-c", serve])
                .args(pipes)
                .current_dir(&self.root)
                .spawn()
                .unwrap(),
        )
    }

    /// Takes a record's digests away and gives its new path, so that a test may edit it.
    pub fn unseal(&self, file: &str) -> String {
        let text = self.read(file);
        let kept = text.split_inclusive('\n').filter(|line| !line.starts_with("  \"digest\""));
        let renamed = file.replace(".json", "-unsealed.json");
        self.write(&renamed, String::from_iter(kept));
        fs::remove_file(self.path(file)).unwrap();
        renamed
    }

    /// The binary with `arguments`, which are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.root).stdin(Stdio::null());
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("TMPDIR", self.temporary())
            .env("XDG_CACHE_HOME", self.cache());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// Starts a command with its output captured.
    pub fn spawn(&self, command: &mut Command) -> Child {
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Waits for a proof to write a process ID, and its newline, to a file.
    pub fn pid(&self, file: &str) -> i32 {
        eventually(file, || {
            fs::read_to_string(self.path(file)).is_ok_and(|text| text.ends_with('\n'))
        });
        self.read(file).trim().parse().unwrap()
    }

    /// The `.json` files directly in a folder, sorted, as paths from the project's root.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut files: Vec<String> = names
            .filter(|name| name.ends_with(".json"))
            .map(|name| format!("{folder}/{name}"))
            .collect();
        files.sort();
        files
    }

    /// The full and ladder records of a proof, oldest first.
    pub fn records(&self, id: &str) -> Vec<Value> {
        let files = self.files(&format!("results/{id}"));
        let mut records: Vec<Value> =
            files.iter().map(|file| serde_json::from_str(&self.read(file)).unwrap()).collect();
        records.sort_by_key(|record| {
            record["started_at"].as_str().unwrap().parse::<chrono::DateTime<chrono::Utc>>().unwrap()
        });
        records
    }
}

pub struct Colleague(Child);

impl Drop for Colleague {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// Shell text that has the [`Project::colleague`] run `edit`, and waits for it. The run itself does
/// not touch the files, and the pipes lie in the runner's cache, which is no input.
pub fn meanwhile(edit: &str) -> String {
    let pipes = "\"$XDG_CACHE_HOME\"/proof-runner";
    format!("echo '{edit}' > {pipes}/asked; read -r _ < {pipes}/done\n")
}

/// What a finished command did. The assertions chain.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    fn assert(self, holds: bool, expected: &str) -> Self {
        let Self { code, stdout, stderr } = &self;
        assert!(holds, "expected {expected}\nexit: {code:?}\nstdout:\n{stdout}\nstderr:\n{stderr}");
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == Some(code);
        self.assert(holds, &format!("exit code {code}"))
    }

    /// Standard output has `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let holds = self.stdout.contains(text);
        self.assert(holds, &format!("{text:?} on standard output"))
    }

    /// Standard error has `text`.
    #[track_caller]
    pub fn notes(self, text: &str) -> Self {
        let holds = self.stderr.contains(text);
        self.assert(holds, &format!("{text:?} on standard error"))
    }

    /// Neither stream has `text`, although the command did print something. Silence omits anything.
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let printed = [&*self.stdout, &*self.stderr].concat();
        let holds = !printed.trim().is_empty() && !printed.contains(text);
        self.assert(holds, &format!("output with no {text:?}"))
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
