//! The learned summary of a list.

use super::{
    blocks::{Block, Comparison, Reader},
    tokens::{Grid, Pass, Tokens},
    weights::Weights,
};
use crate::{
    Branch, Member,
    engine::{Affine, Term, Var},
};

pub(super) struct Pool {
    summaries: usize,
    queries: Var,
    reader: Reader,
    lanes: Option<Lanes>,
}

/// Attention averages, so it cannot tell a list from its double. These two additions can.
struct Lanes {
    sum: Affine,
    count: Var,
    /// The most tokens that the list can hold.
    most: f64,
}

impl Pool {
    pub(super) fn new(
        branch: &Branch,
        summaries: usize,
        layers: usize,
        weights: &mut Weights,
    ) -> Self {
        let width = weights.design.width;
        let uncounted = weights.design.hidden_uncounted;
        let shown = branch.members.iter().filter(|member| !(member.is_hidden() && uncounted));
        Self {
            summaries,
            queries: weights.queries(summaries),
            reader: Reader::new(
                Block::stack(layers, branch.heads, Comparison::Rotary, weights),
                Some(weights.gain()),
            ),
            lanes: weights.design.sum_lane.then(|| Lanes {
                sum: Affine {
                    weight: weights.constant("sum", [width, summaries * width], 0.0),
                    bias: None,
                },
                count: weights.constant("count", [summaries, width], 0.0),
                most: (branch.capacity * shown.map(Member::slots).sum::<usize>()) as f64,
            }),
        }
    }

    /// The queries read the `attended` tokens; the lanes take them `before` self-attention.
    pub(super) fn summarise(
        &self,
        pass: &mut Pass,
        before: &Grid,
        attended: &Tokens,
        condition: Option<&Tokens>,
    ) -> Tokens {
        let (groups, summaries) = (before.groups(), self.summaries);
        let queries = pass.sum_rows(pass.shape(groups, summaries, 2), |slot| {
            let list = slot / summaries;
            let condition = condition.and_then(|condition| condition.term(list));
            (before.count(list) > 0)
                .then(|| [Term::row(self.queries, slot % summaries)].into_iter().chain(condition))
        });
        let read = self.reader.read(pass, queries, attended);
        let Some(lanes) = &self.lanes else {
            return read;
        };

        let totals = pass.total(before, |_| 1.0 / lanes.most.sqrt());
        let sums = pass.linear(totals.var, lanes.sum);
        pass.sum_rows(pass.shape(groups, summaries, 3), |slot| {
            let (list, summary) = (slot / summaries, slot % summaries);
            Some([
                read.term(slot)?,
                Term::row(sums, totals.slots.rows[list]? as usize * summaries + summary),
                Term::row(lanes.count, summary).times(before.count(list) as f64 / lanes.most),
            ])
        })
    }
}
