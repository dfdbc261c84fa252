//! Which runs may be of one version of the code, of which each saw a part.

use std::collections::HashMap;

use super::manifest::{Entry, Input, Manifest, State};

/// An input of the proof, or of the fixture that is named.
type Key<'m> = (Option<&'m str>, &'m Input);

/// The manifests that have been found to agree.
#[derive(Default)]
pub(crate) struct Version<'m> {
    admitted: usize,
    /// The state of each input, and how many of the manifests have it.
    inputs: HashMap<Key<'m>, (&'m State, usize)>,
    /// What one of them declared, and so every run of this version has.
    declared: Vec<Key<'m>>,
}

impl<'m> Version<'m> {
    /// Takes a manifest in if it agrees with all the others, in time proportional to its own size.
    pub(crate) fn admit(&mut self, manifest: &'m Manifest) -> bool {
        let is_required = |input: &Input, entry: &Entry| entry.is_declared && !input.is_waiver();
        let fits = |(key, entry): (Key<'m>, &Entry)| {
            let (state, runs) = self.inputs.get(&key).copied().unwrap_or((&entry.state, 0));
            *state == entry.state && (runs == self.admitted || !is_required(key.1, entry))
        };
        let has = |(fixture, input): &Key| {
            manifest.part(*fixture).is_some_and(|part| part.entries.contains_key(input))
        };
        if !self.declared.iter().all(has) || !entries(manifest).all(fits) {
            return false;
        }
        for (key, entry) in entries(manifest) {
            self.inputs.entry(key).or_insert((&entry.state, 0)).1 += 1;
            self.declared.extend(is_required(key.1, entry).then_some(key));
        }
        self.declared.sort_unstable();
        self.declared.dedup();
        self.admitted += 1;
        true
    }
}

fn entries(manifest: &Manifest) -> impl Iterator<Item = (Key<'_>, &Entry)> {
    manifest.parts().flat_map(|(fixture, part)| {
        let own = part.entries.iter().filter(|(input, _)| !input.is_installed());
        own.map(move |(input, entry)| ((fixture, input), entry))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifest(declared: &[(&str, &str)], seen: &[(&str, &str)]) -> Manifest {
        let pair = |(name, value): &(&str, &str)| {
            (Input::Variable((*name).to_owned()), State::Digest((*value).to_owned()))
        };
        let mut manifest = Manifest::default();
        declared.iter().map(pair).for_each(|(input, state)| manifest.declare(input, state));
        seen.iter().map(pair).for_each(|(input, state)| manifest.add(input, state));
        manifest
    }

    #[test]
    fn a_run_must_agree_with_every_earlier_one_however_many_lie_between() {
        let script = [("script", "1")];
        let shards =
            Vec::from_iter((0..100).map(|it| manifest(&script, &[(&it.to_string(), "a")])));
        let refused = [
            manifest(&script, &[("50", "b")]),
            manifest(&[], &[("50", "a")]),
            manifest(&[("script", "1"), ("50", "a")], &[]),
        ];
        let mut version = Version::default();
        assert!(shards.iter().all(|shard| version.admit(shard)));
        assert!(!refused.iter().any(|other| version.admit(other)));
        assert!(version.admit(&shards[50]));
    }
}
