//! The files and links that a run touched, and what each counts for.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::env;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use super::Capture;
use super::naming::is_shared;
use super::touched::Touched;
use crate::inputs::compare::compare;
use crate::inputs::digests::{Stamp, changed_at};
use crate::inputs::made::Claim;
use crate::inputs::manifest::{Input, State};
use crate::inputs::scope::{Kind, real};
use crate::inputs::trace::Found;
use crate::inputs::{hub, tools};
use crate::project::text;

const CACHE_CURES: &str =
    "delete it, make it a fixture, or if it is plain data name its folder in `downloads`";

/// A file that the run did not make, as it is now that the run has ended.
struct Used {
    /// `None` if it is gone, or cannot be read.
    digest: Option<String>,
    /// Taken after the digest, so that an edit while it was hashed shows too.
    file: Option<Metadata>,
    claim: Option<Claim>,
}

impl Capture<'_> {
    pub(super) fn add_files(&mut self) {
        let searched = searched_folders();
        let kinds = self
            .touches
            .paths
            .iter()
            .filter_map(|(path, it)| Some((path, it, self.kind(path, it)?)));
        let files = Vec::from_iter(kinds.map(|(path, it, kind)| {
            (path, it, kind, self.content_counts(path, it, kind, &searched))
        }));
        let (digests, ledger) = (self.run.digests, self.ledger);
        let look = |&(path, _, kind, counts): &(&PathBuf, _, Kind, bool)| {
            counts.then(|| Used {
                claim: (kind != Kind::Download).then(|| ledger.maker(path)).flatten(),
                digest: path.is_file().then(|| digests.of_path(path).ok()).flatten(),
                file: path.metadata().ok(),
            })
        };
        let used: Vec<_> = files.par_iter().with_min_len(64).map(look).collect();
        let (mut foreign, mut trusted) = (BTreeMap::new(), BTreeMap::new());
        for ((path, it, kind, _), used) in files.into_iter().zip(used) {
            match used {
                Some(Used { claim: Some(claim), digest, file })
                    if claim.maker != *self.run.maker =>
                {
                    // An empty file, such as a lock, passes nothing on.
                    let is_read = it.read.is_some() && file.is_some_and(|file| file.len() > 0);
                    if is_read
                        && !*trusted
                            .entry(claim.maker.started)
                            .or_insert_with(|| self.take_over(&claim))
                    {
                        foreign
                            .entry(claim.maker.cell.to_string())
                            .or_insert(BTreeSet::new())
                            .insert(self.shown_whole(path));
                    } else {
                        self.add(
                            Input::Made(self.namer.place(path)),
                            digest.map_or(State::Absent, State::Digest),
                        );
                    }
                }
                Some(_) if it.read.is_some() && self.has_built_on_another_run(path, it) => {
                    foreign
                        .entry("an earlier one".to_owned())
                        .or_default()
                        .insert(self.shown_whole(path));
                }
                Some(_)
                    if it.read.is_some()
                        && kind != Kind::Download
                        && tools::is_cached_result(path) =>
                {
                    foreign
                        .entry("joblib.Memory".to_owned())
                        .or_default()
                        .insert(self.shown_whole(path));
                }
                Some(used) => self.add_content(path, it, used),
                None if it.was_written(path) => self.add_output(path, it, kind, &mut foreign),
                None if kind != Kind::TrackedArtifact => {
                    self.add_presence(path, it, kind, &searched)
                }
                None => {}
            }
        }
        for (maker, files) in foreign {
            let files = text::some_of(&Vec::from_iter(files));
            self.invalidate(format!("it read what another run made ({maker}), which may answer for other code or another seed: {files}; {CACHE_CURES}"));
        }
    }

    /// The kind of a path, if it counts as a file or a folder in its own right.
    pub(super) fn kind(&self, path: &Path, it: &Touched) -> Option<Kind> {
        let is_folder = it.listed.is_some() || it.examined == Some(Found::Folder);
        match self.scope.kind(path, is_folder) {
            kind @ (Kind::Plain | Kind::Download | Kind::TrackedArtifact) if !it.is_declared => {
                Some(kind)
            }
            Kind::Download => Some(Kind::Download),
            Kind::Plain | Kind::TrackedArtifact | Kind::System | Kind::Tracker
                if it.is_declared =>
            {
                Some(Kind::Plain)
            }
            Kind::System if !path.starts_with("/dev") && self.namer.is_pointed_to(path) => {
                Some(Kind::Plain)
            }
            _ => None,
        }
    }

    /// Whether the run has written to a file that another run had made, as it would to a cache.
    fn has_built_on_another_run(&self, path: &Path, it: &Touched) -> bool {
        let was_claimed = || self.ledger.claimant(path).is_some_and(|it| it != *self.run.maker);
        it.was_written(path)
            && it.written.as_ref().map_or_else(was_claimed, |written| written.was_made)
    }

    /// The name of the outermost folder that runs made on the way to a file, or else of the file.
    fn shown_whole(&self, path: &Path) -> String {
        let made =
            path.ancestors().skip(1).take_while(|folder| self.ledger.maker(folder).is_some());
        made.last().map_or_else(|| self.shown(path), |folder| self.shown(folder) + "/")
    }

    pub(super) fn shown(&self, path: &Path) -> String {
        self.namer.place(path).to_string()
    }

    /// A cache goes by a file's size and time, so a file that was only examined counts in full. But
    /// to examine the files of a listed folder, or a file that is then replaced, is only to look.
    fn content_counts(
        &self,
        path: &Path,
        it: &Touched,
        kind: Kind,
        searched: &HashSet<PathBuf>,
    ) -> bool {
        let is_examined =
            matches!(it.examined, Some(Found::File { .. })) && kind != Kind::TrackedArtifact;
        let is_only_looked_at = || {
            it.was_written(path)
                || it.is_removed
                || self.is_in_listing(path)
                || self.is_on_search_path(path, searched)
        };
        let is_still_there = it.read_back && !it.was_written(path);
        it.read.is_some() || is_still_there || is_examined && !is_only_looked_at()
    }

    /// Takes in the inputs of the run that made a file, if it is of this cell and they still hold.
    /// This run may have skipped the work that read them.
    fn take_over(&mut self, claim: &Claim) -> bool {
        let inputs =
            self.ledger.inputs_of(claim).filter(|_| claim.maker.cell == self.run.maker.cell);
        let holds = |inputs: &_| {
            compare(inputs, self.run.after, &self.machine.survey(inputs)).is_verified()
        };
        inputs.filter(holds).is_some_and(|inputs| {
            inputs.entries.into_iter().for_each(|(input, entry)| self.add(input, entry.state));
            self.out.manifest.environment = inputs.environment;
            true
        })
    }

    fn add_content(&mut self, path: &Path, it: &Touched, Used { digest, file, .. }: Used) {
        let place = self.namer.place(path);
        if place.locate(self.scope.root()).is_some_and(|named| self.scope.excludes(&named)) {
            return;
        }
        let (input, found) = (Input::File(place), it.read.as_ref().or(it.examined.as_ref()));
        let (stamp, as_found) = match found {
            Some(Found::File { stamp, digest }) => (*stamp, digest.clone()),
            _ => (None, None),
        };
        let held_still = file.as_ref().is_some_and(|file| match (stamp, Stamp::of(file)) {
            (Some(then), now) => then == now || it.is_linked && then.differs_at_most_in_links(now),
            (None, _) => !is_newer(file, self.run.maker.started),
        });
        if !held_still {
            self.note_edit(input.to_string(), path, as_found.is_some() && as_found == digest);
            // Were its own write kept, the run would have made its own miss stale.
            if self.touches.was_altered_by_run(path) {
                self.out.manifest.disturb(input);
            } else if let Some(digest) = as_found {
                self.add(input, State::Digest(digest));
            }
        } else if let Some(digest) = digest {
            self.add(input, State::Digest(digest));
        } else {
            // The command could not read it either, so only its being there can have mattered.
            self.add(Input::Presence(self.namer.place(path)), State::Present);
        }
    }

    /// A file that the run wrote is no input, unless the run would have used one that was there.
    fn add_output(
        &mut self,
        path: &Path,
        it: &Touched,
        kind: Kind,
        foreign: &mut BTreeMap<String, BTreeSet<String>>,
    ) {
        let rival =
            || self.ledger.claimant(path).filter(|it| it != self.run.maker && path.is_file());
        if let Some(rival) = rival().filter(|_| it.read_back && self.touches.unwatched.is_empty()) {
            foreign.entry(rival.cell.to_string()).or_default().insert(self.shown(path));
            return;
        }
        let was_there = it.examined.is_some() && !it.written.as_ref().is_some_and(|it| it.was_made);
        let folder_was_missed = || {
            path.ancestors().any(|part| self.touches.paths.get(part).is_some_and(|it| it.missed))
        };
        let was_wanted = it.missed || it.examined.is_some() || it.read_back && folder_was_missed();
        let place = self.namer.place(path);
        match kind {
            _ if !path.is_file() => {}
            Kind::Download if it.read_back || it.missed => self.add_now(Input::File(place)),
            Kind::Plain if was_there && !self.is_in_listing(path) => {
                self.add(Input::Presence(place), State::Present)
            }
            Kind::Plain if was_wanted && !was_there => {
                let digest = self.run.digests.of_path(path).ok();
                self.add(Input::Made(place), digest.map_or(State::Absent, State::Digest));
            }
            _ => {}
        }
    }

    fn add_presence(&mut self, path: &Path, it: &Touched, kind: Kind, searched: &HashSet<PathBuf>) {
        let is_projects =
            path.starts_with(self.scope.top()) && !self.scope.root().starts_with(path);
        if it.missed && !self.is_no_file_name(path) {
            let folder = path.parent().unwrap_or(path);
            // Programs look for libraries and settings in many places that no machine has.
            let is_likely = is_projects
                || folder.is_dir()
                    && !self.is_on_search_path(path, searched)
                    && !(is_shared(folder, None) && is_hidden(path));
            let place = || self.namer.place(path);
            match path.symlink_metadata() {
                Err(error) if error.kind() != std::io::ErrorKind::NotFound || !is_likely => {}
                Ok(_) if kind == Kind::Download || !is_likely => {}
                Ok(_) if self.ledger.maker(path).is_none() => {
                    _ = self.disturbed.insert(self.shown(path))
                }
                _ => self.add(Input::Presence(place()), State::Absent),
            }
        } else if it.examined == Some(Found::Folder)
            && !it.missed
            && is_projects
            && it.listed.is_none()
            && !it.is_removed
        {
            // What the run did within a folder says more than that the folder was there.
            let is_entered =
                self.touches.below(path).any(|(_, it)| !it.missed || it.written.is_some());
            if !is_entered
                && !self.is_in_listing(path)
                && self.ledger.maker(path).is_none()
                && has_entries(path)
            {
                self.add(Input::Presence(self.namer.place(path)), State::Present);
            }
        }
    }

    /// Programs ask whether an address or a token is a local file, and neither may be stored.
    fn is_no_file_name(&self, path: &Path) -> bool {
        let name = path.strip_prefix(self.scope.top()).unwrap_or(path).to_string_lossy();
        name.contains(":/") || self.secrets.is_in(name.as_bytes())
    }

    fn is_on_search_path(&self, path: &Path, searched: &HashSet<PathBuf>) -> bool {
        !path.starts_with(self.scope.top()) && path.parent().is_some_and(|it| searched.contains(it))
    }

    pub(super) fn add_links(&mut self) {
        for (link, it) in &self.touches.paths {
            let Some((stamp, target)) = &it.link else { continue };
            let is_made = it.written.as_ref().is_some_and(|it| it.is_own) && !it.is_removed
                || self.ledger.maker(link).is_some_and(|claim| claim.maker != *self.run.maker);
            let is_users = matches!(self.scope.kind(link, false), Kind::Plain | Kind::Download);
            let leads_to_input =
                matches!(self.scope.kind(target, target.is_dir()), Kind::Plain | Kind::Download);
            if is_made || !is_users {
                continue;
            }
            let is_moved = |now: Metadata| {
                Stamp::of(&now) != *stamp
                    || is_newer(&now, self.run.maker.started) && it.written.is_none()
            };
            if link.symlink_metadata().map_or(!it.is_removed, is_moved) {
                self.note_edit(self.shown(link), link, true);
                continue;
            }
            // What is recorded through a link changes with it, and holds wherever equal data lies.
            let mut behind = self
                .touches
                .paths
                .get(target)
                .into_iter()
                .chain(self.touches.below(target).map(|it| it.1));
            let is_implied = self.namer.names_target(link, target)
                && behind.any(|it| it.read.is_some() || it.listed.is_some());
            if leads_to_input && !is_implied && !self.scope.root().starts_with(target) {
                self.add_now(Input::Link(self.namer.place(link)));
            }
        }
    }

    pub(super) fn add_hub_models(&mut self) {
        let mut repositories = BTreeMap::<&Path, [BTreeSet<String>; 2]>::new();
        for (path, it) in &self.touches.paths {
            let is_repository = |it: &&Path| {
                it.file_name().and_then(|it| it.to_str()).is_some_and(hub::is_repository)
            };
            let Some(repository) = path.ancestors().filter(is_repository).last() else { continue };
            if self.scope.kind(path, false) == Kind::Hub && it.listed.is_none() {
                let [references, revisions] = repositories.entry(repository).or_default();
                let within = |name| path.strip_prefix(repository.join(name)).ok();
                references.extend(
                    within(hub::REFS)
                        .filter(|_| path.is_file())
                        .and_then(Path::to_str)
                        .map(str::to_owned),
                );
                revisions.extend(
                    within(hub::SNAPSHOTS)
                        .and_then(|it| it.iter().next()?.to_str())
                        .map(str::to_owned),
                );
            }
        }
        let usual = hub::usual_cache().map(|it| real(&self.scope.root().join(it)));
        for (folder, [mut references, mut revisions]) in repositories {
            references.retain(|it| {
                hub::resolve(folder, it).is_some_and(|revision| revisions.contains(&revision))
            });
            revisions.retain(|it| {
                !references
                    .iter()
                    .any(|reference| hub::resolve(folder, reference).as_ref() == Some(it))
            });
            let cache = folder
                .parent()
                .filter(|it| Some(*it) != usual.as_deref())
                .map(|it| self.namer.place(it));
            let repository = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            for reference in references
                .into_iter()
                .chain(revisions)
                .filter(|it| hub::resolve(folder, it).is_some())
            {
                self.add_now(Input::HubModel {
                    cache: cache.clone(),
                    repository: repository.clone(),
                    reference,
                });
            }
        }
    }
}

/// For what was only reported, a change during the run is told by the file system's clock.
fn is_newer(file: &Metadata, started: SystemTime) -> bool {
    changed_at(file) > started
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// git does not carry an empty folder to a clone.
fn has_entries(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

/// Where programs and libraries are looked for, one name after another.
fn searched_folders() -> HashSet<PathBuf> {
    let lists = ["PATH", "LD_LIBRARY_PATH"].map(|name| env::var_os(name).unwrap_or_default());
    lists.iter().flat_map(env::split_paths).map(|folder| real(&folder)).collect()
}
