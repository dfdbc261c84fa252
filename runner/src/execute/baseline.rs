//! Reads the earlier records that today's are compared with, from a folder or from a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path};

use anyhow::{Context, Result, bail, ensure};

use super::load;
use crate::evidence::{Evidence, EvidenceByProof, Measured, of_newest_fingerprint};
use crate::inputs::{Input, Sight};
use crate::project::name::ProofId;
use crate::project::registry::{self, Registry};
use crate::project::text;
use crate::record::project::{Project, RESULTS_FOLDER};
use crate::record::results::{Damaged, ResultsFolder};
use crate::record::revision::{self, Revision};

#[derive(Default)]
pub(crate) struct Baseline {
    /// As it was given.
    pub name: String,
    /// `None` for a folder.
    pub commit: Option<String>,
    pub cells: Measured,
    /// Why a proof's records are of no use, where that is known.
    pub unusable: BTreeMap<ProofId, String>,
    pub damaged: Vec<Damaged>,
    /// `None` for a folder that holds only records.
    pub registry: Option<Registry>,
    /// Kept for the tables of examples that a commit's records lead to.
    _checkout: Option<Revision>,
}

impl Baseline {
    /// For the proofs of `today`.
    pub(crate) fn load(project: &Project, today: &EvidenceByProof, name: &Path) -> Result<Self> {
        // A folder needs no git, so only a revision is refused along with it.
        let commit = revision::commit(&project.root, name.as_os_str())
            .or_else(|refusal| if name.is_dir() { Ok(None) } else { Err(refusal) })
            .with_context(|| format!("cannot look up the revision {}", name.display()))?;
        let mut baseline = Self { name: name.display().to_string(), commit, ..Self::default() };
        let shown = baseline.name.clone();
        match (name.is_dir(), baseline.commit.clone()) {
            (true, None) => baseline.read_folder(project, today, &path::absolute(name)?)?,
            (false, Some(commit)) => baseline
                .read_commit(project, today, &commit)
                .with_context(|| format!("cannot use the revision {shown} as a baseline"))?,
            (true, Some(commit)) => bail!(
                "--baseline {shown} is both a folder and a revision; write ./{shown} or {commit:.12}"
            ),
            (false, None) => bail!(
                "--baseline {shown} is neither a folder of records nor a revision of the project's \
                 git repository; a shallow clone may have to fetch it first"
            ),
        }
        baseline.cells.retain(|cell, runs| {
            today[&cell.proof].drop_retracted(cell, runs);
            !runs.is_empty()
        });
        Ok(baseline)
    }

    fn read_folder(
        &mut self,
        project: &Project,
        today: &EvidenceByProof,
        folder: &Path,
    ) -> Result<()> {
        let is_project = folder.join(registry::FILE_NAME).is_file();
        let other = is_project.then(|| Project::open(project.suite, Some(folder), None).ok());
        self.registry = other.flatten().map(|other| other.registry);
        let folder = if is_project { folder.join(RESULTS_FOLDER) } else { folder.to_owned() };
        ensure!(
            !folder
                .canonicalize()
                .is_ok_and(|it| project.results.root().canonicalize().ok() == Some(it)),
            "--baseline {} holds today's own records, which cannot differ from themselves; name a \
             revision, such as HEAD, or a copy of the earlier records",
            self.name
        );
        let results = ResultsFolder::of_registry(folder, &project.registry);
        for id in today.keys() {
            let files = results.load(id);
            self.cells.extend(of_newest_fingerprint(&files.records));
            self.damaged.extend(files.damaged);
        }
        Ok(())
    }

    fn read_commit(&mut self, now: &Project, today: &EvidenceByProof, commit: &str) -> Result<()> {
        let revision = Revision::check_out(now, commit)?;
        let runs = today.values().flat_map(Evidence::history);
        let manifests = BTreeMap::from_iter(
            runs.map(|run| (run.fingerprint.manifest.id(), &run.fingerprint.manifest)),
        );
        let places =
            manifests.values().flat_map(|manifest| manifest.inputs()).filter_map(Input::place);
        // A source that is listed as `../data` is the project's, and no commit holds it.
        for place in BTreeSet::from_iter(
            places.filter(|it| it.root.is_project() && it.path.starts_with("../")),
        ) {
            revision.borrow_if_outside(&now.root.join(&place.path))?;
        }
        let then = Project::open(now.suite, Some(&revision.root), Some(&revision.results))?;
        then.digests().never_save();
        // Today's libraries, variables and outside data say nothing of what the commit was run on.
        let fitted = |proof, files| load::evidence_from(&then, proof, files, Sight::ProjectFiles);
        for (&id, today) in today {
            let Ok(proof) = then.registry.proof(id) else { continue };
            let read = fitted(proof, then.results.load(id))
                .and_then(|committed| Ok((committed, fitted(proof, now.results.load(id))?)));
            match read {
                Ok((committed, local)) => {
                    let has_code = local.proof.module().is_none() || revision.has_crate();
                    self.add(&revision, today, &committed, &local, has_code);
                }
                Err(error) => _ = self.unusable.insert(id.clone(), format!("{error:#}")),
            }
        }
        for why in self.unusable.values_mut() {
            why.extend(revision.lacking.iter().map(|lack| format!("; {lack}")));
        }
        self.registry = Some(then.registry);
        self._checkout = Some(revision);
        Ok(())
    }

    /// Takes each cell from the commit's records, or else from those of today's folder that fit its code.
    fn add(
        &mut self,
        revision: &Revision,
        today: &Evidence,
        committed: &Evidence,
        local: &Evidence,
        has_code: bool,
    ) {
        let (own, id) = (committed.measured(), &today.proof.id);
        // The records that ought to fit the commit: its own newest, and any that were made at it.
        let made_there = local.history().filter(|run| {
            run.git
                .as_ref()
                .is_some_and(|git| !git.dirty && Some(&git.revision) == self.commit.as_ref())
        });
        let stale =
            (committed.history().last().map(|newest| committed.changed(newest)).into_iter())
                .chain(made_there.map(|run| local.changed(run)))
                .take_while(|_| own.is_empty())
                .find(|changed| !changed.is_empty());
        // What changed may be something that git does not hold, and then today's own records
        // would pass for the commit's.
        let is_blind = stale.is_some() || !has_code;
        let earlier = local.measured().into_iter();
        let earlier = earlier.filter(|(_, runs)| !(is_blind && today.is_current(&runs[0])));
        self.cells.extend(earlier.chain(own).filter(|(cell, _)| cell.proof == *id));
        if let Some(changed) = stale {
            let why = format!("its records were stale ({} changed)", text::some_of(&changed));
            self.unusable.insert(id.clone(), why);
        } else if !revision.lacking.is_empty() {
            self.unusable.insert(id.clone(), "no record fits its files".to_owned());
        }
        for Damaged { path, problem } in &committed.damaged {
            let below = path.strip_prefix(&revision.root).unwrap_or(path);
            let path = format!("{}:{}", self.name, below.display()).into();
            self.damaged.push(Damaged { path, problem: problem.clone() });
        }
    }
}
