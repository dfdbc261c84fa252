//! Each operation as tasks, and the tape of what their backward passes will need.

use super::{
    kernels::{
        attention::{Attended, Groups},
        product::{Factors, Finish},
    },
    program::{Program, Region},
};
use crate::engine::{Affine, Op, Var};

pub(super) struct Tape {
    pub weights: Vec<Region>,
    pub stored: Vec<Region>,
    pub steps: Vec<Step>,
    groups: Groups,
}

pub(super) struct Step {
    pub op: Op,
    pub out: Region,
    pub saved: Saved,
}

pub(super) enum Saved {
    Nothing,
    Middle { activated: Region, slopes: Region },
    Attended(Box<Attended>),
}

impl Tape {
    pub(super) fn new(weights: Vec<Region>) -> Self {
        Self { weights, stored: Vec::new(), steps: Vec::new(), groups: Groups::default() }
    }

    pub(super) fn clear(&mut self) {
        self.steps.clear();
        self.groups = Groups::default();
    }

    pub(super) fn get(&self, var: Var) -> Region {
        match var {
            Var::Weight(index) => self.weights[index],
            Var::Stored(index) => self.stored[index],
            Var::Computed(index) => self.steps[index].out,
        }
    }

    pub(super) fn apply(&mut self, op: Op, learns: bool, program: &mut Program) -> Var {
        let mut saved = Saved::Nothing;
        let out = match &op {
            &Op::Linear { x, map, residual } => {
                self.affine(program, self.get(x), map, residual, Finish::AsItIs)
            }
            &Op::Gelu(x) => program.gelu(self.get(x)),
            &Op::RmsNorm { x, gain } => program.norm(self.get(x), self.get(gain)),
            &Op::FeedForward { x, residual, weights } => {
                let (x, hidden) = (self.get(x), self.get(weights.up).columns);
                let slopes = learns.then(|| program.fresh(x.rows, hidden));
                let up = Affine { weight: weights.up, bias: Some(weights.up_bias) };
                let activated = self.affine(program, x, up, None, Finish::Activated(slopes));
                if let Some(slopes) = slopes {
                    saved = Saved::Middle { activated, slopes };
                }
                let down = Affine { weight: weights.down, bias: Some(weights.down_bias) };
                self.affine(program, activated, down, Some(residual), Finish::AsItIs)
            }
            Op::Attend(attend) => {
                let mut groups = std::mem::take(&mut self.groups);
                let attended = program.attend(attend, &mut groups, |var| self.get(var));
                self.groups = groups;
                let out = attended.out;
                saved = Saved::Attended(Box::new(attended));
                out
            }
            Op::RowSums(row_sums) => program.sum_rows(row_sums, |var| self.get(var)),
            &Op::Join(left, right) => program.join(self.get(left), self.get(right)),
            Op::Constant(matrix) => program.place(&matrix.values, matrix.columns),
        };
        self.steps.push(Step { op, out, saved });
        Var::Computed(self.steps.len() - 1)
    }

    fn affine(
        &self,
        program: &mut Program,
        x: Region,
        map: Affine,
        residual: Option<Var>,
        finish: Finish,
    ) -> Region {
        let [bias, residual] = [map.bias, residual].map(|var| Some(self.get(var?)));
        program.product(&[Factors::plain(x, self.get(map.weight))], bias, residual, finish)
    }
}
