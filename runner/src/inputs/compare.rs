//! Compares a manifest with the machine. This is the one place that says whether an input has
//! changed, and it reads nothing itself.

use std::collections::BTreeSet;

use super::manifest::{Input, Manifest, State, name};

/// An input as it is on this machine.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Now {
    Is(State),
    /// It is no input any more, or is a file that runs made, and so cannot have changed.
    Exempt,
    /// Its root, which is named here, is not on this machine.
    Unchecked(String),
    /// It is there and cannot be read, so nothing shows that it is unchanged.
    Unreadable,
}

/// For each part of a manifest, in order, how each of its entries is now, in order.
pub(crate) type Snapshot = Vec<Vec<Now>>;

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub input: Input,
    /// The fixture whose input it is.
    pub fixture: Option<String>,
    /// `None` if it cannot be read, or if only the registry has it.
    pub now: Option<State>,
}

#[derive(Debug, Default)]
pub(crate) struct Comparison {
    /// The known inputs that have changed. Any record of the manifest is stale.
    pub changed: Vec<Change>,
    /// The suspected inputs that have changed. A pass is stale, and a miss is not.
    pub suspected: Vec<Change>,
    /// The roots that are not on this machine.
    pub unchecked: BTreeSet<String>,
}

/// `declared` is what a run would have as inputs before it starts, by today's registry and build.
pub(crate) fn compare(then: &Manifest, declared: &Manifest, snapshot: &Snapshot) -> Comparison {
    let mut found = Comparison::default();
    for ((fixture, part), nows) in then.parts().zip(snapshot) {
        let today = declared.part(fixture).map(|part| &part.entries);
        for ((input, entry), now) in part.entries.iter().zip(nows) {
            if entry.state == State::Disturbed {
                continue;
            }
            let today = today.and_then(|today| match input {
                Input::MentionedVariable(name) => today.get(&Input::Variable(name.clone())),
                _ => today.get(input),
            });
            let now = match (today, now) {
                (_, Now::Exempt) => continue,
                (Some(today), _) => Some(&today.state),
                (None, Now::Is(state)) => Some(state),
                (None, Now::Unreadable) => None,
                (None, Now::Unchecked(root)) => {
                    if entry.state != State::Absent {
                        found.unchecked.insert(root.clone());
                    }
                    continue;
                }
            };
            let would_be_made_again =
                matches!(input, Input::Made(_)) && now == Some(&State::Absent);
            if now != Some(&entry.state) && !would_be_made_again {
                found.add(Change::new(fixture, input, now.cloned()), today.is_some());
            }
        }
    }
    for (fixture, part) in declared.parts() {
        let has =
            |input: &Input| then.part(fixture).is_some_and(|it| it.entries.contains_key(input));
        let had = |input: &Input| match input {
            Input::File(_) => then.has(input),
            Input::Variable(name) => has(input) || has(&Input::MentionedVariable(name.clone())),
            _ => has(input),
        };
        let new = part.entries.keys().filter(|input| !input.is_waiver() && !had(input));
        new.for_each(|input| found.add(Change::new(fixture, input, None), true));
    }
    found
}

/// Whether the run may well not have depended on it, or another machine is likely to differ in it.
fn is_suspected(input: &Input, is_declared: bool) -> bool {
    match input {
        Input::Variable(_) | Input::MentionedVariable(_) => !is_declared,
        Input::SuspectedFile(_) | Input::Unrecorded => true,
        _ => input.is_installed(),
    }
}

impl Change {
    fn new(fixture: Option<&str>, input: &Input, now: Option<State>) -> Self {
        Self { input: input.clone(), fixture: fixture.map(str::to_owned), now }
    }

    /// The names of some changes, once each and in order.
    pub(crate) fn names<'c>(changes: impl IntoIterator<Item = &'c Self>) -> Vec<String> {
        let names = changes.into_iter().map(|it| name(it.fixture.as_deref(), &it.input));
        Vec::from_iter(BTreeSet::from_iter(names))
    }

    /// Whether a file is only not to be found, as on a disk that is not mounted.
    pub(crate) fn is_loss(&self) -> bool {
        self.input.place().is_some() && self.now == Some(State::Absent)
    }

    /// What would make a suspected input a known one, which can make a miss stale.
    pub(crate) fn how_to_know(&self) -> Option<String> {
        match &self.input {
            Input::Variable(name) | Input::MentionedVariable(name) => {
                Some(format!("add \"{name}\" to `env`"))
            }
            Input::SuspectedFile(place) if place.root.is_project() => {
                Some(format!("add \"{}\" to `sources`", place.path))
            }
            Input::Distribution(name) | Input::Module(name) => {
                Some(format!("name a `lock` that pins {name}"))
            }
            _ => None,
        }
    }
}

impl Comparison {
    fn add(&mut self, change: Change, is_declared: bool) {
        match is_suspected(&change.input, is_declared) {
            true => self.suspected.push(change),
            false => self.changed.push(change),
        }
    }

    /// Whether nothing differs or is in doubt, so that a result may stand in for a new run.
    pub(crate) fn is_verified(&self) -> bool {
        self.changed.is_empty() && self.suspected.is_empty() && self.unchecked.is_empty()
    }

    /// Whether something has been replaced, and not only gone missing.
    pub(crate) fn is_superseded(&self) -> bool {
        !self.changed.iter().chain(&self.suspected).all(Change::is_loss)
    }
}
