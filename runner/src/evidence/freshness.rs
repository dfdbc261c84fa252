//! Which records are current. A manifest's comparison says which inputs have changed, and this is
//! the one place that says what that means for a pass and for a miss.
//!
//! - A known input that has changed makes any record stale.
//! - A suspected one makes a pass stale, and never a miss. So no other machine can wash a miss away.
//! - A miss cannot go stale while a pass of its cell stays current.

use std::collections::BTreeSet;

use serde::Serialize;

use super::RunJudgement;
use super::ablation::{spared, survives};
use super::counting::Evidence;
use crate::inputs::{Change, Comparison, Manifest};
use crate::project::cell::{Cell, Mode};
use crate::project::registry::{Over, Proof};
use crate::record::{Outcome, Record, fingerprint};

/// What could not be held to this machine, of the inputs of a cell's current runs.
#[derive(Default, Serialize)]
pub(crate) struct Unchecked<'a> {
    /// The roots that are not here.
    pub roots: BTreeSet<&'a str>,
    /// Why a run was not watched, so that what native code read is unknown.
    pub unwatched: BTreeSet<&'a str>,
}

impl Unchecked<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.roots.is_empty() && self.unwatched.is_empty()
    }
}

impl FromIterator<Self> for Unchecked<'_> {
    fn from_iter<I: IntoIterator<Item = Self>>(cells: I) -> Self {
        cells.into_iter().fold(Self::default(), |mut all, cell| {
            all.roots.extend(cell.roots);
            all.unwatched.extend(cell.unwatched);
            all
        })
    }
}

/// Whether a run counts against its proof by itself. For a variant that must miss, that is to
/// meet what it must break.
pub(crate) fn counts_against(proof: &Proof, record: &Record) -> bool {
    if record.mode == Mode::Full && proof.must_miss.contains(&record.variant) {
        return survives(proof, record) || !spared(proof, record).is_empty();
    }
    let judgement = RunJudgement::of(record, &proof.checks);
    match judgement.counts_as(record.mode) {
        Outcome::Met => false,
        Outcome::NotMet => !judgement.is_excused(),
        Outcome::Error => RunJudgement::partial_miss(record, &proof.checks).is_some(),
    }
}

/// The changes that have made a miss stale, if they all lie in what it alone read, such as the code
/// that plots its mistakes. A pass says nothing of those unless it was run after them.
pub(crate) fn changes_unseen_by<'c>(
    pass: &Manifest,
    miss: &Manifest,
    Comparison { changed, .. }: &'c Comparison,
) -> &'c [Change] {
    let is_unseen = |Change { input, fixture, .. }: &Change| {
        let entry = miss.part(fixture.as_deref()).and_then(|part| part.entries.get(input));
        entry.is_some_and(|entry| !entry.is_declared) && !pass.has(input)
    };
    if changed.iter().all(is_unseen) { changed } else { &[] }
}

impl Evidence<'_> {
    /// Whether today's code, inputs and parameters made this record.
    pub(crate) fn is_current(&self, record: &Record) -> bool {
        self.same_params(record) && self.changes(record).is_some_and(|mut it| it.next().is_none())
    }

    /// The inputs that make a record stale, by name. Empty for a current one.
    pub(crate) fn changed(&self, record: &Record) -> Vec<String> {
        let mut changed = self.changed_code(record);
        changed.extend((!self.same_params(record)).then(|| "params".to_owned()));
        changed
    }

    /// As [`Self::changed`], but for the parameters.
    pub(crate) fn changed_code(&self, record: &Record) -> Vec<String> {
        self.changes(record).map_or(vec!["scheme".to_owned()], Change::names)
    }

    /// Whether something that made it has been replaced, and has not only gone missing.
    pub(crate) fn is_superseded(&self, record: &Record) -> bool {
        !self.same_params(record) || self.comparison(record).is_none_or(Comparison::is_superseded)
    }

    /// The suspected inputs that have changed, in spite of which a miss stands.
    pub(crate) fn changes_outlasted(&self, record: &Record) -> &[Change] {
        let comparison = self.comparison(record).filter(|_| self.is_current(record));
        comparison.map_or(&[], |comparison| &comparison.suspected)
    }

    /// Nothing is unchecked if one complete run of the cell could be checked whole.
    pub(crate) fn unchecked(&self, cell: &Cell) -> Unchecked<'_> {
        let runs = self.results(cell).into_iter().filter_map(|record| {
            let parts = record.fingerprint.manifest.parts();
            Some(Unchecked {
                roots: self.comparison(record)?.unchecked.iter().map(String::as_str).collect(),
                unwatched: parts.filter_map(|(_, part)| part.unwatched.as_deref()).collect(),
            })
        });
        runs.min_by_key(|it| (it.roots.len(), it.unwatched.len())).unwrap_or_default()
    }

    /// `None` for a record whose digests were made in another way.
    fn comparison(&self, record: &Record) -> Option<&Comparison> {
        let own = self.today.comparisons.get(&record.environment.backend)?;
        own.get(record.fingerprint.manifest.id())
            .filter(|_| record.fingerprint.scheme == fingerprint::SCHEME)
    }

    fn changes<'s>(&'s self, record: &'s Record) -> Option<impl Iterator<Item = &'s Change>> {
        let Comparison { changed, suspected, .. } = self.comparison(record)?;
        let mut of_misses = Vec::new();
        if changed.is_empty() && self.proof.module().is_none() {
            of_misses.extend(
                self.unretracted(&record.cell()).flat_map(|other| self.unseen_of(other, record)),
            );
        }
        let is_in_question = !(suspected.is_empty() && of_misses.is_empty());
        let stands = is_in_question
            && (counts_against(self.proof, record) || self.is_in_missed_mean(record));
        Some(changed.iter().chain(suspected.iter().chain(of_misses).filter(move |_| !stands)))
    }

    fn unseen_of(&self, other: &Record, record: &Record) -> &[Change] {
        let [pass, miss] = [record, other].map(|it| &*it.fingerprint.manifest);
        let unseen = self.comparison(other).map_or(&[][..], |it| changes_unseen_by(pass, miss, it));
        let is_miss =
            !unseen.is_empty() && self.same_params(other) && counts_against(self.proof, other);
        if is_miss { unseen } else { &[] }
    }

    /// Whether the runs that had this one's code and libraries miss a check on their mean.
    fn is_in_missed_mean(&self, record: &Record) -> bool {
        let mut means =
            self.proof.checks.iter().filter(|it| it.over == Over::Mean && it.known_miss.is_none());
        let is_alike = |other: &&Record| {
            (&other.variant, &other.fingerprint.code) == (&record.variant, &record.fingerprint.code)
                && other.fingerprint.params == record.fingerprint.params
                && other.environment.target() == record.environment.target()
                && other.environment.versions == record.environment.versions
                && other.environment.same_bits == record.environment.same_bits
        };
        record.mode == Mode::Full
            && !self.proof.must_miss.contains(&record.variant)
            && means.any(|check| {
                let values =
                    self.history().filter(is_alike).filter_map(|it| it.deciding_value(check));
                let values = Vec::from_iter(values);
                !values.is_empty()
                    && !check.bound.admits(values.iter().sum::<f64>() / values.len() as f64)
            })
    }
}
