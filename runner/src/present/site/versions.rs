//! The versions of a proof's code that have run, each with the commit that brought it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::OnceLock;

use crate::evidence::{Evidence, ProofStatus};
use crate::project::cell::Mode;
use crate::project::registry::BASE_VARIANT;
use crate::record::ancestry::{Ancestry, Commit};
use crate::record::difference::{Difference, Factor};
use crate::record::project::Project;
use crate::record::{Git, Record};

/// Git is asked about each file apart, so only so many of a commit's are compared with a run's.
const MOST_COMPARED: usize = 8;

/// The project's history, which is read only once some proof has two versions.
pub(super) struct Repository<'a> {
    project: &'a Project<'a>,
    head: Option<Git>,
    revisions: BTreeSet<&'a str>,
    ancestry: OnceLock<Ancestry>,
}

/// The runs of the base variant, on the site's device, that one state of the code made.
pub(super) struct Version<'a> {
    pub first: &'a Record,
    last: &'a Record,
    pub current: bool,
    pub seeds: BTreeMap<u64, Vec<&'a Record>>,
    /// The inputs that set it apart from the version that it was made from.
    pub edits: BTreeSet<String>,
    pub origin: Origin<'a>,
}

/// Where a version stands in the project's history.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// This commit brought it, or else is the first that it ran at.
    Commit(&'a str),
    /// It ran before this commit changed the same files, whose contents cannot be compared.
    Before(&'a str),
    /// It has uncommitted changes to this commit.
    After(&'a str),
    OutsideGit,
}

/// The inputs that were edited between two runs. A file that only one seed reads is no edit.
pub(super) fn edits(evidence: &Evidence, before: &Record, after: &Record) -> Vec<String> {
    if before.fingerprint.agrees_with(&after.fingerprint) {
        return Vec::new();
    }
    let differs = Difference::between(before, after).differs.remove(&Factor::Code);
    let mut names = differs.unwrap_or_default();
    if before.cell() != after.cell() {
        // An input that was edited differs from today's in at least one of the two runs.
        let stale = [before, after].map(|record| evidence.changed(record)).concat();
        names.retain(|name| stale.iter().any(|input| name.ends_with(input)));
    }
    names
}

impl<'a> Repository<'a> {
    pub(super) fn of(project: &'a Project, standings: &[&ProofStatus<'a>]) -> Self {
        let records = standings.iter().flat_map(|judged| &judged.evidence.records);
        let revisions = records.filter_map(|stored| Some(&*stored.record.git.as_ref()?.revision));
        let (head, ancestry) = (project.git(), OnceLock::new());
        Self { project, head, revisions: revisions.collect(), ancestry }
    }

    fn ancestry(&self) -> &Ancestry {
        self.ancestry.get_or_init(|| {
            let head = self.head.iter().map(|git| &*git.revision);
            Ancestry::of(&self.project.root, &self.revisions.iter().copied().chain(head).collect())
        })
    }

    pub(super) fn subject(&self, hash: &str) -> Option<&str> {
        self.ancestry().commit(hash).map(|commit| &*commit.subject)
    }

    fn place(&self, record: &Record) -> Option<usize> {
        Some(self.ancestry().commit(&record.git.as_ref()?.revision)?.place)
    }

    /// The commits that lead to `hash` and are newer than the one that `since` ran at.
    fn line(&self, hash: &str, since: &Record) -> impl Iterator<Item = &Commit> {
        let floor = self.place(since);
        self.ancestry().line(hash).take_while(move |commit| Some(commit.place) > floor)
    }
}

impl<'a> Version<'a> {
    /// The newest `most`, in the order of history but with today's code last, and how many others
    /// there are. It gives none until there are two.
    pub(super) fn newest(
        judged: &ProofStatus<'a>,
        repository: &'a Repository,
        most: usize,
    ) -> (Vec<Self>, usize) {
        let mut versions = Self::all(judged);
        if versions.len() < 2 {
            return (Vec::new(), 0);
        }
        sort(&mut versions, repository);
        let tracer = Tracer { evidence: judged.evidence, repository };
        let earlier = versions.len().saturating_sub(most);
        for index in 0..versions.len() {
            if index + 1 >= earlier || versions[index].current {
                tracer.trace(&mut versions, index);
            }
        }
        // After a revert, today's code is an old version that has come back.
        if let Some(index) = versions.iter().position(|version| version.current) {
            versions[index..].rotate_left(1);
            if index + 1 < versions.len() {
                tracer.trace_return(&mut versions);
            }
        }
        give_each_commit_one_version(&mut versions);
        (versions.split_off(earlier), earlier)
    }

    /// In the order of their first runs. Stale runs are the point, but retracted ones are left out.
    fn all(judged: &ProofStatus<'a>) -> Vec<Self> {
        let (mut versions, mut known) = (Vec::<Self>::new(), HashMap::new());
        let kept = judged.evidence.records.iter().filter(|stored| stored.retraction.is_none());
        for record in kept.map(|stored| &stored.record) {
            let here = record.environment.target() == *judged.target();
            if !(here && record.mode == Mode::Full && record.variant == BASE_VARIANT) {
                continue;
            }
            let current = judged.evidence.is_current(record);
            let key = (&record.fingerprint.code, &record.fingerprint.params, current);
            let index = *known.entry(key).or_insert_with(|| {
                let index = versions.iter().rposition(|version| version.takes(record, current));
                index.unwrap_or_else(|| {
                    versions.push(Self::starting_with(record, current));
                    versions.len() - 1
                })
            });
            versions[index].last = record;
            versions[index].seeds.entry(record.seed).or_default().push(record);
        }
        versions
    }

    fn starting_with(first: &'a Record, current: bool) -> Self {
        let (seeds, edits) = Default::default();
        Self { first, last: first, current, seeds, edits, origin: Origin::of_run(first) }
    }

    /// The seeds of one version can read different files, and so differ in their fingerprints.
    fn takes(&self, record: &Record, current: bool) -> bool {
        let own = &record.fingerprint;
        let same_seed = self.seeds.get(&record.seed).map(|runs| runs[0]);
        let mut others = [self.first, self.last].into_iter().chain(same_seed);
        let agrees =
            |it: &Record| it.fingerprint.params == own.params && it.fingerprint.agrees_with(own);
        self.current == current && (current || others.all(agrees))
    }

    fn edits_since(&self, evidence: &Evidence, earlier: &Self) -> BTreeSet<String> {
        let shared =
            |(seed, runs): (&u64, &Vec<&'a Record>)| Some((earlier.seeds.get(seed)?[0], runs[0]));
        let pairs = self.seeds.iter().filter_map(shared).chain([(earlier.last, self.first)]);
        pairs.flat_map(|(before, after)| edits(evidence, before, after)).collect()
    }
}

impl<'a> Origin<'a> {
    fn of_run(record: &'a Record) -> Self {
        match &record.git {
            Some(Git { revision, dirty: false }) => Self::Commit(revision),
            Some(Git { revision, dirty: true }) => Self::After(revision),
            None => Self::OutsideGit,
        }
    }

    pub(super) fn hash(self) -> Option<&'a str> {
        match self {
            Self::Commit(hash) | Self::Before(hash) | Self::After(hash) => Some(hash),
            Self::OutsideGit => None,
        }
    }
}

/// Versions whose commit git does not know stay where the time of their first run put them.
fn sort(versions: &mut Vec<Version>, repository: &Repository) {
    let places = Vec::from_iter(versions.iter().map(|version| repository.place(version.first)));
    let mut known = Vec::from_iter((0..places.len()).filter(|index| places[*index].is_some()));
    known.sort_by_key(|index| places[*index]);
    let (mut known, mut slots) = (known.into_iter(), Vec::from_iter(versions.drain(..).map(Some)));
    versions.extend(places.iter().enumerate().filter_map(|(index, place)| {
        slots[place.and_then(|_| known.next()).unwrap_or(index)].take()
    }));
}

/// Of several versions that ran before one commit, only the last can be the one that it holds.
fn give_each_commit_one_version(versions: &mut [Version]) {
    let mut taken = BTreeSet::new();
    for version in versions.iter_mut().rev() {
        match version.origin {
            Origin::Before(hash) if taken.contains(hash) => {
                version.origin = Origin::of_run(version.first);
            }
            Origin::Commit(hash) | Origin::Before(hash) => drop(taken.insert(hash)),
            _ => {}
        }
    }
}

/// Finds the commit that made a version's edits, which is seldom the one that was checked out for
/// its first run: people run before they commit, and commit other things before they run.
struct Tracer<'e, 'a> {
    evidence: &'e Evidence<'e>,
    repository: &'a Repository<'a>,
}

impl<'a> Tracer<'_, 'a> {
    fn trace(&self, versions: &mut [Version<'a>], index: usize) {
        // The oldest version is told from the next one.
        let (version, other) = (&versions[index], &versions[index.checked_sub(1).unwrap_or(1)]);
        let edits = version.edits_since(self.evidence, other);
        let ran_at = match version.origin {
            Origin::After(hash) if index > 0 && self.has_all(hash, version, &edits) => {
                Origin::Commit(hash)
            }
            origin => origin,
        };
        let origin = match ran_at {
            Origin::Commit(hash) if index > 0 => {
                let mut line = self.repository.line(hash, other.first);
                line.find(|commit| self.makes(commit, &edits)).map(|it| Origin::Commit(&it.hash))
            }
            Origin::After(_) => self.committed_later(version, &edits),
            _ => None,
        };
        versions[index].origin = origin.unwrap_or(ran_at);
        if index > 0 {
            versions[index].edits = edits;
        }
    }

    /// Whether a commit already had every edit, so that what was uncommitted lay elsewhere.
    fn has_all(&self, hash: &str, version: &Version, edits: &BTreeSet<String>) -> bool {
        let commit = self.repository.ancestry().commit(hash);
        (1..=MOST_COMPARED).contains(&edits.len())
            && commit.and_then(|commit| self.compare(commit, version, edits.iter())) == Some(true)
    }

    fn committed_later(&self, version: &Version, edits: &BTreeSet<String>) -> Option<Origin<'a>> {
        self.repository.place(version.first)?;
        let later = self.repository.line(&self.repository.head.as_ref()?.revision, version.first);
        let commit = later.filter(|commit| self.makes(commit, edits)).last()?;
        match self.holds(commit, version, edits) {
            Some(holds) => holds.then_some(Origin::Commit(&commit.hash)),
            None => Some(Origin::Before(&commit.hash)),
        }
    }

    /// For today's code, which is last and had run before the version that precedes it.
    fn trace_return(&self, versions: &mut [Version<'a>]) {
        let [.., before, today] = versions else { return };
        today.edits = today.edits_since(self.evidence, before);
        let Some(head) = &self.repository.head else { return };
        let mut line = self.repository.line(&head.revision, before.first);
        let commit = line.find(|commit| self.makes(commit, &today.edits));
        let holds =
            |commit: &&Commit| self.holds(commit, today, &today.edits).unwrap_or(!head.dirty);
        if let Some(commit) = commit.filter(holds) {
            today.origin = Origin::Commit(&commit.hash);
        }
    }

    fn makes(&self, commit: &Commit, edits: &BTreeSet<String>) -> bool {
        if self.evidence.proof.module().is_none() {
            return commit.changed.iter().any(|path| edits.contains(path));
        }
        // A compiled proof's input starts with the name of its crate, and not of the crate's folder.
        let mut within = edits.iter().filter_map(|name| Some(name.split_once('/')?.1));
        within.any(|end| commit.changed.iter().any(|path| Path::new(path).ends_with(end)))
    }

    /// Whether the edits that a commit makes are those that ran.
    fn holds(&self, commit: &Commit, version: &Version, edits: &BTreeSet<String>) -> Option<bool> {
        let paths = commit.changed.iter().filter(|path| edits.contains(*path));
        self.compare(commit, version, paths.take(MOST_COMPARED))
    }

    /// Whether a commit has these files as they ran. It cannot be told for a compiled proof, whose
    /// digests are not of files alone.
    fn compare<'p>(
        &self,
        commit: &Commit,
        version: &Version,
        mut paths: impl Iterator<Item = &'p String>,
    ) -> Option<bool> {
        let runs = || version.seeds.values().map(|runs| runs[0]);
        let has = |path: &String| self.repository.ancestry().has_input(commit, path, runs());
        self.evidence.proof.module().is_none().then(|| paths.all(has))
    }
}
