//! The crashes and retractions among a proof's seeds, which a count alone would hide.

use serde::Serialize;

use super::failure::Failure;
use super::parts;
use crate::evidence::{ProofStatus, SeedState};
use crate::project::text::some_of;

#[derive(Default, Serialize)]
pub(super) struct Incidents<'a> {
    /// Of seeds that have no complete run.
    pub crashes: Vec<Incident<Failure>>,
    /// Of seeds that count by an earlier, complete run.
    newer_errors: Vec<Incident<Failure>>,
    /// The reason for each. Those of a variant that must miss are among them.
    pub retractions: Vec<Incident<&'a str>>,
}

/// What befell some seeds of one variant on one device.
#[derive(Serialize)]
pub(super) struct Incident<T> {
    /// As in "Seeds 2, 3 on gpu". The site's own device is not named.
    subject: String,
    what: T,
}

impl<'a> Incidents<'a> {
    pub(super) fn of(judged: &ProofStatus<'a>) -> Self {
        let mut all = Self::default();
        for group in parts::groups(judged).filter(|group| group.is_base() || group.must_miss()) {
            let (mut crashes, mut newer_errors, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
            for (cell, status) in &group.cells {
                let crashed = status.seed_state() == SeedState::Crashed;
                let crash = status.judged.as_ref().filter(|_| crashed).and_then(Failure::of);
                crashes.extend(crash.map(|failure| (cell.seed, failure)));
                let newer = status.newer_error.map(|stored| judged.evidence.judge(stored));
                let newer = newer.as_ref().and_then(Failure::of);
                newer_errors.extend(newer.map(|failure| (cell.seed, failure)));
                let retractions = status.retracted.iter().flat_map(|stored| &stored.retraction);
                reasons.extend(retractions.map(|retraction| (cell.seed, &*retraction.reason)));
            }
            let place = parts::place(judged, group);
            if group.is_base() {
                all.crashes.extend(merged(crashes, &place, |failure| &failure.summary));
                all.newer_errors.extend(merged(newer_errors, &place, |failure| &failure.summary));
            }
            all.retractions.extend(merged(reasons, &place, |reason| reason));
        }
        all
    }
}

/// One incident for each distinct `key`, in the order of the seeds.
fn merged<T>(events: Vec<(u64, T)>, place: &str, key: fn(&T) -> &str) -> Vec<Incident<T>> {
    let mut distinct: Vec<(Vec<String>, T)> = Vec::new();
    for (seed, what) in events {
        match distinct.iter_mut().find(|(_, known)| key(known) == key(&what)) {
            Some((seeds, _)) => seeds.push(seed.to_string()),
            None => distinct.push((vec![seed.to_string()], what)),
        }
    }
    let incident = |(mut seeds, what): (Vec<String>, T)| {
        seeds.dedup();
        let noun = if seeds.len() == 1 { "Seed" } else { "Seeds" };
        Incident { subject: format!("{noun} {}{place}", some_of(&seeds)), what }
    };
    distinct.into_iter().map(incident).collect()
}
