//! Bookkeeping for padding: which row of which matrix holds the token of each slot.

use std::rc::Rc;

use crate::engine::{Affine, Engine, Op, RowSums, Slots, Term, Var};

/// Groups of tokens that fill one matrix, in order.
#[derive(Clone)]
pub(crate) struct Tokens {
    pub var: Var,
    pub slots: Rc<Slots>,
}

impl Tokens {
    /// The same slots in another matrix.
    pub(crate) fn in_matrix(&self, var: Var) -> Self {
        Self { var, slots: self.slots.clone() }
    }

    pub(crate) fn term(&self, slot: usize) -> Option<Term> {
        Some(Term::row(self.var, self.slots.rows[slot]? as usize))
    }

    /// Whether no group has more than one.
    pub(crate) fn are_alone(&self) -> bool {
        let mut groups = self.slots.rows.chunks(self.slots.per_group);
        groups.all(|group| group.iter().flatten().count() < 2)
    }

    pub(crate) fn grid(&self) -> Grid {
        Grid {
            per_group: self.slots.per_group,
            cells: (0..self.slots.rows.len()).map(|slot| self.term(slot)).collect(),
        }
    }

    /// The same tokens with every `groups` groups joined into one.
    pub(crate) fn merged(&self, groups: usize) -> Self {
        let slots =
            Slots { per_group: self.slots.per_group * groups, rows: self.slots.rows.clone() };
        Self { var: self.var, slots: Rc::new(slots) }
    }
}

/// Groups of tokens that may lie anywhere. Rearranging one moves no numbers.
#[derive(Clone)]
pub(crate) struct Grid {
    pub per_group: usize,
    pub cells: Vec<Option<Term>>,
}

impl Grid {
    /// Each group of the first part, followed by the same group of the others.
    pub(crate) fn side_by_side<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let parts = Vec::from_iter(parts);
        let cells = (0..parts[0].groups())
            .flat_map(|group| parts.iter().flat_map(move |part| part.group(group)));
        Self {
            per_group: parts.iter().map(|part| part.per_group).sum(),
            cells: cells.copied().collect(),
        }
    }

    pub(crate) fn groups(&self) -> usize {
        self.cells.len() / self.per_group
    }

    fn group(&self, group: usize) -> &[Option<Term>] {
        &self.cells[group * self.per_group..][..self.per_group]
    }

    /// How many slots of a group are not padding.
    pub(crate) fn count(&self, group: usize) -> usize {
        self.group(group).iter().flatten().count()
    }

    /// The same cells as `groups` groups.
    pub(crate) fn regrouped(&self, groups: usize) -> Self {
        Self { per_group: self.cells.len() / groups, cells: self.cells.clone() }
    }
}

/// How a sum of rows is laid out.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub groups: usize,
    pub per_group: usize,
    pub columns: usize,
    pub fan_in: usize,
}

/// One run of the network on an engine.
pub(crate) struct Pass<'a> {
    pub engine: &'a mut dyn Engine,
    pub width: usize,
}

impl Pass<'_> {
    pub(crate) fn apply(&mut self, op: Op) -> Var {
        self.engine.apply(op)
    }

    pub(crate) fn linear(&mut self, x: Var, map: Affine) -> Var {
        self.apply(Op::Linear { x, map, residual: None })
    }

    /// The layout of whole tokens, each the sum of at most `fan_in` terms.
    pub(crate) fn shape(&self, groups: usize, per_group: usize, fan_in: usize) -> Shape {
        Shape { groups, per_group, columns: self.width, fan_in }
    }

    /// Makes each slot the sum of its terms, or padding where there is `None`.
    pub(crate) fn sum_rows<T: IntoIterator<Item = Term>>(
        &mut self,
        shape: Shape,
        mut terms: impl FnMut(usize) -> Option<T>,
    ) -> Tokens {
        let (count, keeps_padding) = (shape.groups * shape.per_group, self.engine.keeps_padding());
        let mut row_sums = RowSums {
            columns: shape.columns,
            fan_in: shape.fan_in,
            terms: Vec::with_capacity(count),
            ends: Vec::with_capacity(count),
        };
        let rows = Vec::from_iter((0..count).map(|slot| {
            let (row, start) = (row_sums.ends.len() as u32, row_sums.terms.len());
            let present = terms(slot).map(|terms| row_sums.terms.extend(terms)).is_some();
            assert!(row_sums.terms.len() - start <= shape.fan_in);
            if present || keeps_padding {
                row_sums.ends.push(row_sums.terms.len());
            }
            present.then_some(row)
        }));
        Tokens {
            var: self.apply(Op::RowSums(row_sums)),
            slots: Rc::new(Slots { per_group: shape.per_group, rows }),
        }
    }

    /// Copies a grid's tokens into one matrix.
    pub(crate) fn gather(&mut self, grid: &Grid) -> Tokens {
        self.sum_rows(self.shape(grid.groups(), grid.per_group, 1), |slot| {
            Some([grid.cells[slot]?])
        })
    }

    /// In each slot that `over` fills, the one token of the same group, or zeros if it has none.
    pub(crate) fn spread(&mut self, lone: &Tokens, over: &Tokens) -> Tokens {
        let (from, per_group) = (lone.slots.per_group, over.slots.per_group);
        self.sum_rows(self.shape(over.slots.groups(), per_group, 1), |slot| {
            let first = slot / per_group * from;
            over.slots.rows[slot].map(|_| (first..first + from).find_map(|slot| lone.term(slot)))
        })
    }

    /// The sum of each group's tokens, times the `weight` for their number. An empty group is
    /// padding.
    pub(crate) fn total(&mut self, grid: &Grid, weight: impl Fn(usize) -> f64) -> Tokens {
        self.sum_rows(self.shape(grid.groups(), 1, grid.per_group), |group| {
            let count = grid.count(group);
            let weight = weight(count);
            (count > 0)
                .then(|| grid.group(group).iter().flatten().map(move |term| term.times(weight)))
        })
    }

    pub(crate) fn mean(&mut self, grid: &Grid) -> Tokens {
        self.total(grid, |count| 1.0 / count as f64)
    }
}
