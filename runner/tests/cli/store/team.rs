//! Checkouts of one project, and the folder that is their store.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use url::Url;
use walkdir::WalkDir;

use crate::project::{Project, Ran, score};

pub struct Team {
    store: Project,
}

impl Team {
    pub fn new() -> Self {
        Self { store: Project::empty() }
    }

    /// The store, to read and to write as a project is.
    pub fn store(&self) -> &Project {
        &self.store
    }

    pub fn address(&self) -> String {
        Url::from_file_path(&self.store.root).unwrap().into()
    }

    /// Its X001 scores `$SCORE`, or else 1, and leaves an example and an artifact.
    pub fn checkout(&self) -> Project {
        let leave = "echo '{\"id\": 1, \"ok\": true}' > \"$PROOF_EXAMPLES\"\necho 7 > \"$PROOF_ARTIFACTS/é 100%.txt\"\n";
        let project = Project::with_script(&format!("{leave}{}", score("${SCORE:-1}")));
        project.replace(
            "registry.toml",
            "schema = 1",
            &format!("schema = 1\nstore = '{}'", self.address()),
        );
        project
    }
}

/// Records a miss of X001 in this checkout alone, and gives its file.
pub fn miss(project: &Project, seed: u64) -> String {
    let before = project.files("results/X001");
    Ran::of(project.command(&format!("run X001 --seed {seed} --no-store")).env("SCORE", "0"))
        .exits(1);
    project.files("results/X001").into_iter().find(|file| !before.contains(file)).unwrap()
}

/// Every file below a folder, with its content.
pub fn tree(folder: &Path) -> BTreeSet<(PathBuf, Vec<u8>)> {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file());
    let read = |it: walkdir::DirEntry| {
        (it.path().strip_prefix(folder).unwrap().to_owned(), std::fs::read(it.path()).unwrap())
    };
    files.map(read).collect()
}
