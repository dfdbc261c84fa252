//! Establishes what a command ran on: its listed sources, and the inputs that it reports.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::protocol::Report;
use super::reported::{Reader, Reported};
use super::watch::Watch;
use super::written::{self, fail};
use super::{bytecode, locked};
use crate::project::registry::Proof;
use crate::project::{sources, text};
use crate::record::digests::changed_at;
use crate::record::earlier::Earlier;
use crate::record::fingerprint::{self, Code, Fingerprint, Inputs, Observed};
use crate::record::input::Input;
use crate::record::project::Project;
use crate::record::scope::Scope;

const EXCLUDE: &str = "if the command writes them, exclude them with a `!pattern` in `sources`";

pub(super) struct Witness<'a> {
    project: &'a Project<'a>,
    proof: &'a Proof,
    command: &'a [String],
    code: &'a Code,
    earlier: Arc<Earlier>,
    watch: Watch<'a>,
    /// The digests, at the start, of the files that earlier runs read.
    known: Inputs,
}

impl<'a> Witness<'a> {
    /// To be called just before the command starts. `builds` are those of its fixtures.
    pub(super) fn start(
        project: &'a Project,
        proof: &'a Proof,
        command: &'a [String],
        code: &'a Code,
        builds: &[&Fingerprint],
    ) -> Result<Self> {
        let earlier = project.earlier(proof);
        let known = || code.inputs.keys().chain(&earlier.names);
        bytecode::discard(&project.root, known());
        let listed =
            code.inputs.keys().filter(|name| *name != "command").map(|name| Input::File(name));
        let observed = earlier.names.iter().chain(builds.iter().flat_map(|it| &it.observed));
        let scope = project.scope(proof)?;
        let watch = Watch::start(&scope, listed.chain(observed.map(|name| Input::named(name))));
        let digest = |name: &String| match Input::named(name) {
            input @ Input::File(path) if !watch.was_absent(path) => {
                Some((name.clone(), scope.digest(input, &BTreeSet::new()).ok()??))
            }
            _ => None,
        };
        let known = earlier.names.iter().filter_map(digest).collect();
        Ok(Self { project, proof, command, code, earlier, watch, known })
    }

    /// Fails or voids the report, where it is not known what ran.
    pub(super) fn finish(&self, scratch: &Path, report: &mut Report) -> Observed {
        let observed =
            self.check_sources(scratch, report).and_then(|()| self.observe(scratch, report));
        let observed = observed.unwrap_or_else(|error| {
            report.void(format!("{error:#}"));
            Observed::default()
        });
        let names = || self.code.inputs.keys().chain(observed.inputs.keys());
        let outdated = bytecode::outdated(&self.project.root, names());
        if !outdated.is_empty() {
            let names = text::some_of(&Vec::from_iter(BTreeSet::from_iter(outdated)));
            report.void(format!(
                "Python had older bytecode of {names}; remove __pycache__ and run again"
            ));
        }
        observed
    }

    fn check_sources(&self, scratch: &Path, report: &mut Report) -> Result<()> {
        let (before, after) = (&self.code.inputs, self.project.code_now(self.proof, None)?.inputs);
        let mut changed = BTreeSet::from_iter(fingerprint::differing(before, &after));
        let files = before.keys().filter(|name| *name != "command");
        changed.extend(files.filter(|name| self.watch.has_changed(name)).cloned());
        if changed.is_empty() {
            return Ok(());
        }
        // Neither a new file, such as an editor's backup, nor an edit that follows a miss puts the
        // miss in doubt.
        let came_later = |name: &String| {
            !before.contains_key(name)
                || self.followed_result(scratch, name, before.get(name), after.get(name))
        };
        let miss_stands = changed.iter().all(came_later);
        let names = text::some_of(&Vec::from_iter(changed));
        let cause = format!("sources changed while the command ran: {names}");
        if miss_stands {
            fail(report, cause)
        } else {
            report.void(cause)
        }
        Ok(())
    }

    /// Whether the edit to a file came after the command's result. One that was undone, so that the
    /// digests are equal, may have been made at any time.
    fn followed_result(
        &self,
        scratch: &Path,
        path: &str,
        before: Option<&String>,
        after: Option<&String>,
    ) -> bool {
        let file = self.project.root.join(path).metadata().ok();
        let times = file.as_ref().map(changed_at).zip(written::result_time(scratch));
        before != after && times.is_some_and(|(edited, written)| edited > written)
    }

    fn observe(&self, scratch: &Path, report: &mut Report) -> Result<Observed> {
        let scope = self.project.scope(self.proof)?;
        let mut reported = Reader::new(&scope, &self.watch, scratch).read(&report.inputs);
        self.check_report(&scope, &mut reported, report);

        let created = self.created(&scope, &reported);
        let files = reported.files.iter().chain(&reported.absent).map(|path| Input::File(path));
        let listings = reported.listed.iter().map(|folder| Input::Listing(folder));
        let mut names = Vec::from_iter(files.chain(listings).map(|input| input.to_string()));
        if !names.is_empty() {
            let patterns = scope.sources.iter().filter(|pattern| sources::is_exclusion(pattern));
            names.extend(patterns.map(|pattern| Input::Exclusion(pattern).to_string()));
        }
        report.versions.extend(reported.distributions.iter().flatten().cloned());
        if let Some(lock) = &scope.lock {
            names.extend(locked::inputs(lock, reported.distributions.as_ref(), report));
        }
        let mut observed = Observed { created, ..Observed::default() };
        for name in names {
            match scope.digest(Input::named(&name), &observed.created) {
                Ok(digest) => observed.inputs.extend(digest.map(|digest| (name, digest))),
                Err(error) => fail(report, format!("cannot read the input {name}: {error}")),
            }
        }
        // Only now, so that an edit while they were hashed is noticed too.
        self.check_held_still(&scope, scratch, &reported, &mut observed, report);
        Ok(observed)
    }

    /// Leaves in `reported` what can be recorded. A miss stands on the rest of its inputs.
    fn check_report(&self, scope: &Scope, reported: &mut Reported, report: &mut Report) {
        let has_sources = sources::lists_any(scope.sources);
        let is_gone = |path: &String| !scope.root.join(path).exists();
        let unfit = |path: &&String| is_gone(path) || reported.created.contains(*path);
        let unfit = Vec::from_iter(reported.files.iter().filter(unfit).cloned());
        let (mut ignored, mut gone, mut overwritten) = (Vec::new(), Vec::new(), Vec::new());
        for path in unfit {
            reported.files.remove(&path);
            if !is_gone(&path) {
                overwritten.push(path);
            } else if has_sources
                && reported.only_in_meta.contains(&path)
                && !self.watch.has_changed(&path)
            {
                ignored.push(path);
            } else {
                gone.push(path);
            }
        }
        if !ignored.is_empty() {
            let names = text::some_of(&ignored);
            report.notes.push(format!("PROOF_META: `inputs` names what does not exist: {names}"));
            reported.absent.extend(ignored);
        }
        match report.inputs_fault.take() {
            Some(fault) if has_sources => report.notes.push(format!("PROOF_META: {fault}")),
            Some(fault) => fail(report, format!("PROOF_META: {fault}")),
            None => {}
        }
        if let Some(fault) = reported.fault.take() {
            fail(report, fault);
        }
        if !overwritten.is_empty() {
            let names = text::some_of(&overwritten);
            fail(report, format!("inputs changed while the command ran: {names}; {EXCLUDE}"));
        }
        if !gone.is_empty() {
            let names = text::some_of(&gone);
            fail(report, format!("inputs are absent after the run: {names}; {EXCLUDE}"));
        }

        let any = !(reported.files.is_empty() && reported.listed.is_empty());
        if !any && !has_sources {
            let cause = "nothing would make this record stale: give the proof `sources`, or report \
                         its inputs, as the Python package does";
            fail(report, cause.to_owned());
        }
        // A shell script that starts Python is seen by nobody.
        if any || !has_sources {
            let scripts = fingerprint::scripts(scope.root, self.command).map(|(_, name)| name);
            let counts =
                |name: &String| scope.admits(Path::new(name)) && !reported.created.contains(name);
            let scripts = Vec::from_iter(scripts.filter(counts));
            reported.files.extend(scripts);
        }
    }

    /// What the proof's runs have added to a folder that they list, or put where they found nothing.
    /// Were that a change, a rerun would make the run before it stale.
    fn created(&self, scope: &Scope, reported: &Reported) -> BTreeSet<String> {
        let is_addition = |path: &&String| {
            let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
            match self.watch.listings.get(folder) {
                _ if self.watch.was_absent(path) => true,
                Some(before) => !before.contains(*path),
                None => reported.listed.contains(folder),
            }
        };
        let own = BTreeSet::from_iter(reported.created.iter().filter(is_addition).cloned());
        self.earlier.add_created(&own);
        let mut all = self.earlier.created();
        all.retain(|path| scope.root.join(path).symlink_metadata().is_ok());
        all
    }

    /// What has changed is left in `observed` as the run found it. Where that is not known it is
    /// taken out, and a miss stands on the rest.
    fn check_held_still(
        &self,
        scope: &Scope,
        scratch: &Path,
        reported: &Reported,
        observed: &mut Observed,
        report: &mut Report,
    ) {
        let (mut changed, mut miss_stands) = (Vec::new(), true);
        for path in reported.files.iter().filter(|path| self.watch.has_changed(path)) {
            let name = Input::File(path).to_string();
            let before = self.code.inputs.get(&name).or(self.known.get(&name));
            let after = observed.inputs.remove(&name);
            miss_stands &= self.followed_result(scratch, path, before, after.as_ref());
            observed.inputs.extend(before.map(|digest| (name.clone(), digest.clone())));
            changed.push(name);
        }
        // As with `sources`, a file that has only come is no reason to doubt a miss. Nor is its going.
        let own = &observed.created | &reported.created;
        let listings = reported.listed.iter().filter(|folder| {
            let entries = scope.entries(folder).unwrap_or_default();
            self.watch.listing_has_changed(folder, &entries, &own)
        });
        let appeared = reported.absent.iter().filter(|path| scope.root.join(path).exists());
        for input in appeared.map(|it| Input::File(it)).chain(listings.map(|it| Input::Listing(it)))
        {
            observed.inputs.remove(&input.to_string());
            changed.push(input.to_string());
        }
        if !changed.is_empty() {
            let names = text::some_of(&changed);
            let cause = format!("inputs changed while the command ran: {names}; {EXCLUDE}");
            if miss_stands { fail(report, cause) } else { report.void(cause) }
        }
    }
}
