//! What the test knows of each run. It decides when a pass is earned, without the product's help.

use std::collections::BTreeMap;

/// What each file holds. `None` is no file.
pub type Files = BTreeMap<&'static str, Option<&'static str>>;

/// A run that missed, or that passed with nothing amiss.
#[derive(Debug)]
pub struct Run {
    pub seed: u64,
    pub missed: bool,
    /// The files that it depended on, as they were.
    pub code: Files,
    /// All the files, as they were.
    pub world: Files,
    /// The record's file, or one copy of it.
    pub file: String,
    pub retracted: bool,
}

/// It takes a pass of today's files. Each miss must be of other files, and the pass either read
/// those itself or ran after they had changed.
pub fn has_earned_a_pass(runs: &[Run], seed: u64, today: &Files) -> bool {
    let runs = || runs.iter().filter(|run| run.seed == seed && !run.retracted);
    let changed = |run: &Run| {
        Vec::from_iter(run.code.keys().copied().filter(|name| run.code[name] != today[name]))
    };
    let answers = |pass: &Run, miss: &Run| {
        let changed = changed(miss);
        let ran_since = changed.iter().all(|name| pass.world[name] == today[name]);
        changed.iter().any(|name| pass.code.contains_key(name)) || !changed.is_empty() && ran_since
    };
    let mut passes = runs().filter(|run| !run.missed && changed(run).is_empty());
    passes.any(|pass| runs().filter(|run| run.missed).all(|miss| answers(pass, miss)))
}
