//! Opt-in attention from each list to its siblings, by likeness.
//!
//! With separate projections, finding a token's twin needs two random matrices to line up before
//! any gradient says that they should. With one shared projection a twin tends to score
//! highest from the first step. A learned "no match" token takes the attention when there is no
//! twin, so what a token reads back says whether it found one.

use super::{
    blocks::{Block, Comparison},
    tokens::{Grid, Pass},
    weights::Weights,
};
use crate::{
    Branch, Member,
    engine::{Term, Var},
};

pub(super) struct Matcher {
    block: Block,
    no_match: Var,
    /// Which of the branch's members are lists.
    lists: Vec<usize>,
}

impl Matcher {
    pub(super) fn new(branch: &Branch, weights: &mut Weights) -> Self {
        let is_list = |&index: &usize| matches!(branch.members[index], Member::Branch(_));
        Self {
            block: Block::new(branch.heads, Comparison::Tied, weights),
            no_match: weights.normal(1, weights.design.width, 1.0),
            lists: (0..branch.members.len()).filter(is_list).collect(),
        }
    }

    /// Replaces the tokens of each list among an item's `members` with what they become.
    pub(super) fn apply(&self, pass: &mut Pass, members: &mut [Grid]) {
        let no_match = Grid {
            per_group: 1,
            cells: vec![Some(Term::row(self.no_match, 0)); members[0].groups()],
        };
        let matched = Vec::from_iter(self.lists.iter().map(|&list| {
            let others =
                self.lists.iter().filter(|&&other| other != list).map(|&other| &members[other]);
            let memory = pass.gather(&Grid::side_by_side(others.chain([&no_match])));
            let tokens = pass.gather(&members[list]);
            self.block.read(pass, &tokens, &memory).grid()
        }));
        for (&list, tokens) in self.lists.iter().zip(matched) {
            members[list] = tokens;
        }
    }
}
