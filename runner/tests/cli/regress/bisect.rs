//! The manual's recipe for `git bisect run`, as it stands there.

use std::path::Path;

use super::{commit, run_git, scoring};
use crate::project::{Project, Ran};

#[test]
fn bisect_finds_the_commit_that_lost_a_behaviour() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/guides/thresholds.md");
    let page = std::fs::read_to_string(page).unwrap();
    let (_, section) = page.split_once("## Find the commit").unwrap();
    let mut blocks = section.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let (script, session) = (blocks.next().unwrap(), blocks.next().unwrap());

    let project = Project::with_script("");
    project.append("registry.toml", "[matrix.core]\ncount = 3\n");
    project.write("../bisect.sh", script);
    // Every commit that runs meets its bound, and the third crashes.
    let history =
        [727, 727, 0, 727, 727, 605, 605].into_iter().enumerate().map(|(number, level)| {
            let script = if level == 0 { "exit 1\n".to_owned() } else { scoring(level) };
            project.write("X001.sh", format!("{script}true {number}\n"));
            commit(&project)
        });
    let history = Vec::from_iter(history);
    run_git(&project, &format!("tag v1 {}", history[0]));
    run_git(&project, "branch --move --force main");

    let folder = Path::new(crate::BINARY).parent().unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.env_clear().args(["-ec", session]).current_dir(&project.root);
    shell.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    shell.env("TMPDIR", project.temporary()).env("XDG_CACHE_HOME", project.cache());
    Ran::of(&mut shell).exits(0).prints(&format!("{} is the first bad commit", history[5]));
    assert_eq!(run_git(&project, "status --porcelain"), "");

    run_git(&project, &format!("checkout {}", history[2]));
    let mut again = std::process::Command::new("sh");
    again.env_clear().envs(shell.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ran::of(again.arg("../bisect.sh").current_dir(&project.root)).exits(125);
}
