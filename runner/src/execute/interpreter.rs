//! Which program a command would start, and which Python that is.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::project::{limits, text};

/// Tools whose `run` starts a command in an environment on this machine. Others, such as `srun`
/// and `docker`, are not started just to ask.
const MANAGERS: [&str; 9] =
    ["uv", "poetry", "pdm", "hatch", "pipenv", "pixi", "conda", "mamba", "micromamba"];
const PATIENCE: Duration = Duration::from_secs(30);
/// Of a script, whose first line and imports are all that matters.
const HEAD_BYTES: u64 = 64 * 1024;
/// It looks for the package as a script in a subfolder would, and imports none of the project's code.
const QUESTION: &str = "\
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import importlib.util, json
package = importlib.util.find_spec('proof_runner') is not None
print(json.dumps(dict(executable=sys.executable, version=sys.version.split()[0], package=package)))";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Python {
    pub executable: String,
    pub version: String,
    /// Whether it can import `proof_runner`.
    pub package: bool,
}

/// The file that `program` names when it is started in `root`.
pub(crate) fn locate(program: &str, root: &Path) -> Option<PathBuf> {
    which::which_in(program, std::env::var_os("PATH"), root).ok()
}

/// The words that start the Python which `command` gets, if that can be told.
pub(crate) fn launcher(command: &[String], root: &Path) -> Option<Vec<String>> {
    let program = file_name(&command[0]);
    let is_managed = MANAGERS.contains(&program) && command.iter().any(|word| word == "run");
    if is_python(program) || program == "env" || is_managed {
        // In `uv run --python python3.12 python`, the first is only the flag's value.
        let is_value =
            |index: usize| index > 0 && ["--python", "-p"].contains(&&*command[index - 1]);
        let python =
            (0..command.len()).find(|&at| is_python(file_name(&command[at])) && !is_value(at));
        let script = command.iter().position(|word| word.ends_with(".py"));
        return match (python, script) {
            (Some(python), _) => Some(command[..=python].to_vec()),
            (None, Some(script)) if program == "uv" && command[script - 1] == "run" => {
                Some([&command[..script], &["python".to_owned()]].concat())
            }
            _ => None,
        };
    }
    // A script such as `torchrun` or `./train.py` names its interpreter.
    let head = head(&root.join(locate(&command[0], root)?))?;
    let words = head.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let words: Vec<String> = words.map(str::to_owned).collect();
    is_python(file_name(words.last()?)).then_some(words)
}

/// Starts that Python, and has it describe itself.
pub(crate) fn ask(launcher: &[String], root: &Path) -> Result<Python> {
    let printed = output(&mut command(launcher, root, QUESTION), PATIENCE)?;
    printed.lines().find_map(|line| serde_json::from_str(line).ok()).context("it is not a Python")
}

/// That Python, about to run `code`.
pub(crate) fn command(launcher: &[String], root: &Path, code: &str) -> Command {
    let mut command = Command::new(&launcher[0]);
    command.args(&launcher[1..]).args(["-c", code]).current_dir(root);
    command
}

/// What a [`command`] prints, if it ends well and in time.
pub(crate) fn output(python: &mut Command, patience: Duration) -> Result<String> {
    let mut printed = tempfile::tempfile()?;
    let mut child = python
        .stdin(Stdio::null())
        .stdout(printed.try_clone()?)
        .stderr(printed.try_clone()?)
        .spawn()?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed() > patience {
            child.kill()?;
            child.wait()?;
            bail!("it gave no answer in {} s", patience.as_secs());
        }
        std::thread::sleep(Duration::from_millis(5));
    };
    let mut bytes = Vec::new();
    printed.rewind()?;
    printed.take(limits::OUTPUT_BYTES).read_to_end(&mut bytes)?;
    let printed = String::from_utf8_lossy(&bytes);
    let last = printed.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    ensure!(status.success(), "it failed: {:.200}", text::plain(last));
    Ok(printed.into_owned())
}

/// Whether a script that `command` names imports the package.
pub(crate) fn imports_package(command: &[String], root: &Path) -> bool {
    let scripts = command.iter().filter(|word| word.ends_with(".py"));
    scripts.filter_map(|script| head(&root.join(script))).any(|text| {
        text.lines().any(|line| {
            let mut words = line.split([' ', ',']).filter(|word| !word.is_empty());
            // An indented import may be optional.
            (line.starts_with("import ") && words.any(|word| word == "proof_runner"))
                || line.starts_with("from proof_runner ")
        })
    })
}

fn head(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    file.take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Such as `python`, `python3.13t` or `pypy3`.
fn is_python(name: &str) -> bool {
    let version = name.strip_prefix("python").or(name.strip_prefix("pypy"));
    version.is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || ".t".contains(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_launcher_is_asked_for_its_python() {
        for (command, expected) in [
            ("python3 -u train.py", Some("python3")),
            (".venv/bin/python3.13t -m pytest", Some(".venv/bin/python3.13t")),
            ("env A=1 python train.py", Some("env A=1 python")),
            ("uv run train.py", Some("uv run python")),
            ("uv run -p python3.12 python train.py", Some("uv run -p python3.12 python")),
            ("conda run -n lab python train.py", Some("conda run -n lab python")),
            ("uv run --script train.py", None),
            ("srun python train.py", None),
            ("docker run image python train.py", None),
            ("python_tool train.py", None),
        ] {
            let words = shlex::split(command).unwrap();
            let found = launcher(&words, Path::new("/")).map(|words| words.join(" "));
            assert_eq!(found.as_deref(), expected, "{command}");
        }
    }
}
