//! Where gradients go, for the engines whose backward passes are written by hand.
//!
//! Both walk their tape from its end. A gradient starts at zero and takes each contribution in that
//! order, and a residual's comes after the others of its operation.

use super::{Op, RowSums, Var};

/// Which results of a pass depend on a weight.
#[derive(Default)]
pub(super) struct Tracked(Vec<bool>);

impl Tracked {
    pub(super) fn of<'a>(tape: impl Iterator<Item = &'a Op>) -> Self {
        let mut tracked = Self::default();
        for op in tape {
            tracked.0.push(match op {
                Op::Constant(_) => false,
                Op::RowSums(row_sums) => row_sums.terms.iter().any(|term| tracked.has(term.source)),
                _ => true,
            });
        }
        tracked
    }

    pub(super) fn has(&self, var: Var) -> bool {
        match var {
            Var::Weight(_) => true,
            Var::Stored(_) => false,
            Var::Computed(index) => self.0[index],
        }
    }
}

/// The uses that weighted sums make of each row of one source. Its gradient gathers them in this order,
/// which needs no atomics on a GPU.
pub(super) struct Uses {
    pub source: Var,
    /// A row of the result, and its weight.
    pub terms: Vec<(u32, f32)>,
    /// Where the terms of each of the source's rows end.
    pub ends: Vec<u32>,
}

impl RowSums {
    /// The uses of each tracked source, given how many numbers a source has.
    pub(super) fn uses(&self, tracked: &Tracked, len: impl Fn(Var) -> usize) -> Vec<Uses> {
        // A counting sort: `ends` holds counts, then starts, and is moved on to the ends.
        let mut all = Vec::<Uses>::new();
        for term in self.terms.iter().filter(|term| tracked.has(term.source)) {
            let known = all.iter().position(|uses| uses.source == term.source);
            let index = known.unwrap_or_else(|| {
                let ends = vec![0; len(term.source) / self.columns];
                all.push(Uses { source: term.source, terms: Vec::new(), ends });
                all.len() - 1
            });
            all[index].ends[term.row as usize] += 1;
        }
        for uses in &mut all {
            let mut total = 0;
            for place in &mut uses.ends {
                total += std::mem::replace(place, total);
            }
            uses.terms = vec![(0, 0.0); total as usize];
        }
        for (row, terms) in (0..).zip(self.rows()) {
            for term in terms {
                if let Some(uses) = all.iter_mut().find(|uses| uses.source == term.source) {
                    let place = &mut uses.ends[term.row as usize];
                    uses.terms[*place as usize] = (row, term.weight as f32);
                    *place += 1;
                }
            }
        }
        all
    }
}
