//! Plants other people's files in every folder that the runner uses, and finds them all untouched
//! after any sequence of commands.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use walkdir::WalkDir;

use crate::project::{Project, score};

/// Names that look like the runner's own. Each is planted wherever it is free.
const NAMES: [&str; 14] = [
    "notes.txt",
    "build-notes",
    "build-release/file",
    "build-0123456789abcdef/file",
    "1-0123456789abcdef/build-release/file",
    "code/llvm/build-release/file",
    "code/llvm/built.json",
    ".draft-report",
    "draft",
    "latest",
    "seed-1",
    "lock",
    "0000000000000000000000000000000000000000000000000000000000000000",
    "0000000000000000000000000000000000000000000000000000000000000000.inputs.jsonl",
];
const COMMANDS: [&str; 11] = [
    "sweep --seeds 1,2",
    "sweep --seeds 1,2",
    "run X001 --force",
    "run X001 --steps 1",
    "replay X001",
    "prune",
    "prune --misses",
    "prune --dry-run",
    "sweep --dry-run --force",
    "report --out ../site",
    "gate",
];

/// A project whose fixture cache is a link to a larger disk, and whose runs leave files of each kind.
fn project() -> Project {
    let script = "cat data; test -e log || : > log; echo $$ > \"$PROOF_ARTIFACTS/plot\"\n";
    let project = Project::with_script(&(script.to_owned() + &score("$(cat data)")));
    let build = "mkdir \"$PROOF_DIRECTORY/deep\"; cp data \"$PROOF_DIRECTORY/deep\"";
    project.append(
        "registry.toml",
        &format!("needs = ['model']\n[fixture.model]\ncommand = ['sh', '-c', '{build}']\n"),
    );
    project.write("data", "1");
    ["../disk", ".proof-runner"]
        .into_iter()
        .for_each(|folder| fs::create_dir(project.path(folder)).unwrap());
    symlink(project.path("../disk"), project.path(".proof-runner/fixtures")).unwrap();
    project
}

fn entries(project: &Project) -> impl Iterator<Item = walkdir::DirEntry> {
    WalkDir::new(project.root.parent().unwrap()).sort_by_file_name().into_iter().map(Result::unwrap)
}

fn plant(project: &Project, random: &mut ChaCha8Rng, planted: &mut BTreeMap<PathBuf, String>) {
    let holds_planted =
        |folder: &Path| NAMES.iter().any(|name| name.split('/').any(|part| folder.ends_with(part)));
    let folders = entries(project)
        .filter(|it| it.file_type().is_dir() && it.depth() > 0 && !holds_planted(it.path()));
    for folder in Vec::from_iter(folders) {
        let path = folder.path().join(NAMES.choose(random).unwrap());
        if path.symlink_metadata().is_err() && fs::create_dir_all(path.parent().unwrap()).is_ok() {
            let text = format!("precious {}", planted.len());
            fs::write(&path, &text).unwrap();
            fs::File::open(&path)
                .unwrap()
                .set_modified(SystemTime::now() - Duration::from_secs(1 << 20))
                .unwrap();
            planted.insert(path, text);
        }
    }
}

#[test]
fn no_command_touches_a_file_that_the_runner_did_not_make() {
    let mut removals = 0;
    for seed in 0..5 {
        let (project, mut random) = (project(), ChaCha8Rng::seed_from_u64(seed));
        let (mut planted, mut history) = (BTreeMap::new(), Vec::new());
        project.run(COMMANDS[0]).exits(0);
        project.run("report --out ../site").exits(0);
        for step in 0..16 {
            if step % 4 == 0 {
                plant(&project, &mut random, &mut planted);
                project.write("data", ["0", "1", "2"].choose(&mut random).unwrap());
            }
            let files = || {
                Vec::from_iter(entries(&project).map(|it| {
                    (
                        it.path().to_owned(),
                        it.path().symlink_metadata().unwrap().modified().unwrap(),
                    )
                }))
            };
            let (command, before) = (*COMMANDS.choose(&mut random).unwrap(), files());
            history.push(command);
            project.run(command);
            removals += before.iter().filter(|(path, _)| path.symlink_metadata().is_err()).count();
            if command.contains("--dry-run") {
                assert_eq!(files(), before, "seed {seed}: {history:?}");
            }
            for (path, text) in &planted {
                assert_eq!(
                    fs::read_to_string(path).ok().as_ref(),
                    Some(text),
                    "{path:?}, seed {seed}: {history:?}"
                );
            }
        }
    }
    assert!(removals > 20, "the commands removed only {removals} files of the runner's own");
}
