//! Opt-in attention from each list to its siblings, by likeness.
//!
//! With separate projections, finding a token's twin needs two random matrices to line up before
//! any gradient says that they should. With one shared projection a twin tends to score
//! highest from the first step. What is read there is the twin's whole item, as in a join of tables.
//! A learned "no match" token takes the attention when there is no twin, so what a token reads back
//! also says whether it found one.
//!
//! Tokens are compared as they were before their list's layers. Until a match pays, an identifier
//! is only noise to those layers, and they can learn to drown it first.

use super::{
    blocks::{Block, Comparison},
    tokens::{Grid, Pass},
    weights::Weights,
};
use crate::{
    Branch, Member,
    engine::{Operands, Term, Var},
    schema::Reduction,
};

pub(super) struct Matcher {
    /// Enough for a chain through every list.
    rounds: Vec<Block>,
    no_match: Var,
    lists: Vec<List>,
}

pub(super) struct List {
    /// Its place among the branch's members.
    pub member: usize,
    /// How many consecutive tokens make an item. A summary stands alone.
    per_item: usize,
}

impl Matcher {
    pub(super) fn new(branch: &Branch, weights: &mut Weights) -> Self {
        let lists = List::all_in(branch);
        let is_tied = weights.design.tied_matching;
        let comparison = if is_tied { Comparison::Tied } else { Comparison::Untied };
        Self {
            rounds: Block::stack(lists.len() - 1, branch.heads, comparison, weights),
            no_match: weights.normal("no_match", [1, weights.design.width], 1.0),
            lists,
        }
    }

    /// Replaces the tokens of each list among an item's `members` with what they become. `keys`
    /// holds what each of those tokens is compared by.
    pub(super) fn apply(&self, pass: &mut Pass, keys: &[&Grid], members: &mut [Grid]) {
        let no_match = Grid {
            per_group: 1,
            cells: vec![Some(Term::row(self.no_match, 0)); members[0].groups()],
        };
        let others = |pass: &mut Pass, own: usize, grids: &[Grid]| {
            let others = grids[..own].iter().chain(&grids[own + 1..]);
            pass.gather(&Grid::side_by_side(others.chain([&no_match])))
        };
        let keys = Vec::from_iter(self.lists.iter().map(|list| keys[list.member].clone()));
        for block in &self.rounds {
            let items = self.lists.iter().map(|list| list.items(pass, &members[list.member]));
            let items = Vec::from_iter(items);
            for (own, list) in self.lists.iter().enumerate() {
                let operands = Operands {
                    queries: pass.gather(&keys[own]),
                    keys: others(pass, own, &keys),
                    values: others(pass, own, &items),
                };
                let tokens = pass.gather(&members[list.member]);
                members[list.member] = block.look_up(pass, &tokens, &operands).grid();
            }
        }
    }
}

impl List {
    pub(super) fn all_in(branch: &Branch) -> Vec<Self> {
        Vec::from_iter(branch.members.iter().enumerate().filter_map(|(member, list)| {
            let Member::Branch(list) = list else { return None };
            let is_whole = list.reduction == Reduction::Keep;
            Some(List { member, per_item: if is_whole { list.slots_per_item() } else { 1 } })
        }))
    }

    /// In place of each token, the mean of its item.
    pub(super) fn items(&self, pass: &mut Pass, tokens: &Grid) -> Grid {
        if self.per_item == 1 {
            return tokens.clone();
        }
        let means = pass.mean(&tokens.regrouped(tokens.cells.len() / self.per_item));
        let cells = tokens.cells.iter().enumerate();
        let cells = cells.map(|(slot, token)| token.and(means.term(slot / self.per_item)));
        Grid { per_group: tokens.per_group, cells: cells.collect() }
    }
}
