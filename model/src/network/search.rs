//! Opt-in attention from an item's own fields to the lists inside it, by likeness.
//!
//! Conditioning adds the mean of all the fields to every token of a list, so a field that only
//! happens to go with some items in training helps to choose them. Here each field asks alone,
//! through the tied projection of [`matching`](super::matching). One that names some items reads them
//! from the first step, which leaves the other fields no error in choosing to learn from.

use super::{
    blocks::{Block, Comparison},
    encoded::Encoded,
    matching::List,
    tokens::{Grid, Pass},
    weights::Weights,
};
use crate::{
    Branch,
    engine::{Operands, Term, Var},
};

/// A label's row is half of its token, and the field's own state row is the rest. So two tokens of
/// one label are half as alike as two copies, and their score is doubled to make up for it.
const SHARPNESS: f32 = 2.0;

pub(super) struct Search {
    block: Block,
    no_match: Var,
    /// The places of the input fields among the branch's members.
    fields: Vec<usize>,
    lists: Vec<List>,
}

impl Search {
    pub(super) fn new(branch: &Branch, weights: &mut Weights) -> Self {
        let is_tied = weights.design.tied_matching;
        let comparison = if is_tied { Comparison::Tied } else { Comparison::Untied };
        let members = branch.members.iter().enumerate();
        Self {
            block: Block::sharpened(branch.heads, comparison, SHARPNESS, weights),
            no_match: weights.normal("no_match", [1, weights.design.width], 1.0),
            fields: members
                .filter_map(|(place, member)| (!member.field()?.hidden).then_some(place))
                .collect(),
            lists: List::all_in(branch),
        }
    }

    /// Adds to the token of each field among an item's `members` what it finds in the lists.
    pub(super) fn apply(&self, pass: &mut Pass, members: &mut [Encoded]) {
        let fields = Grid::side_by_side(self.fields.iter().map(|&field| &members[field].output));
        let no_match =
            Grid { per_group: 1, cells: vec![Some(Term::row(self.no_match, 0)); fields.groups()] };
        let keys = self.lists.iter().map(|list| members[list.member].compared());
        let items = self.lists.iter().map(|list| list.items(pass, &members[list.member].output));
        let items = Vec::from_iter(items);
        let operands = Operands {
            queries: pass.gather(&fields),
            keys: pass.gather(&Grid::side_by_side(keys.chain([&no_match]))),
            values: pass.gather(&Grid::side_by_side(items.iter().chain([&no_match]))),
        };
        let found = self.block.look_up(pass, &operands.queries, &operands).grid();
        for (offset, &field) in self.fields.iter().enumerate() {
            let own = found.cells.iter().skip(offset).step_by(found.per_group);
            members[field].output.cells = own.copied().collect();
        }
    }
}
