//! Two training steps of every operation and objective, with each sum in turn made as long as to
//! end just inside or outside a chunk.

use std::rc::Rc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Outcome;
use crate::{
    Device,
    engine::{
        Affine, Attend, FeedForward, Loss, Matrix, Objective, Op, Operands, RowSums, Slots, Term,
        Update, Var,
    },
    error::Result,
};

pub(super) const SIZES: [usize; 3] = [255, 257, 513];

/// Its epsilon is large, or the step would turn the rounding of a gradient near zero into its sign.
const UPDATE: Update = Update { rate: 0.01, epsilon: 0.1, kept: 0.999, square_decay: 0.95 };

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Numbers {
    /// With no padding, which Burn would want rows for.
    #[cfg(test)]
    Dense,
    /// With padding, and groups that have no query or no key, as the kinds below also have.
    Ragged,
    /// So small that they, or their products, are subnormal or round to a zero of either sign.
    Subnormal,
    /// With a NaN or an infinity in some of the inputs.
    NotFinite,
}

pub(super) fn trial(device: &Device, size: usize, numbers: Numbers) -> Result<Outcome> {
    let script = || Script::new(size, numbers);
    let mut engine = device.engine(&script().weights)?;
    let mut outcome = Outcome::default();
    for Script { ops, losses, .. } in [script(), script()] {
        engine.begin(true);
        for op in ops {
            engine.apply(op);
        }
        let outputs = Vec::from_iter(losses.iter().map(|loss| loss.output));
        engine.minimise(losses);
        for output in outputs {
            outcome.values.push(engine.read(output)?);
        }
        outcome.gradients.extend(engine.gradients()?);
        engine.update(UPDATE);
    }
    outcome.values.push(engine.take_log()?.losses);
    Ok(outcome)
}

/// A pass in which every input is a weight, so that its gradient is compared too.
struct Script {
    rng: ChaCha8Rng,
    numbers: Numbers,
    weights: Vec<Matrix>,
    ops: Vec<Op>,
    losses: Vec<Loss>,
}

impl Script {
    fn new(size: usize, numbers: Numbers) -> Self {
        let rng = ChaCha8Rng::seed_from_u64(size as u64);
        let mut script =
            Self { rng, numbers, weights: Vec::new(), ops: Vec::new(), losses: Vec::new() };
        for shape in [[size, 7, 33], [5, size, 3], [3, 6, size]] {
            script.dense_layers(shape);
        }
        script.lookups(size);
        script.attention([size, 2, 2], [1, 2], true);
        script.attention([2, 3, size], [1, 4], false);
        script.attention([2, size, 3], [2, 2], true);
        script.attention([5, 4, 3], [1, size + 1], true);
        use Objective::*;
        for objective in [SquaredError, AbsoluteError, BinaryCrossEntropy, CrossEntropy] {
            for [rows, columns] in [[size, 2], [2, size]] {
                let logits = script.input(rows, columns);
                script.score(logits, [rows, columns], objective);
            }
        }
        script
    }

    fn draw(&mut self, len: usize) -> Vec<f32> {
        let scales =
            if self.numbers == Numbers::Subnormal { [1.0, 1e-20, 1e-25, 1e-40] } else { [1.0; 4] };
        let scale = scales[self.rng.random_range(0..scales.len())];
        (0..len).map(|_| scale * self.rng.random_range(-1.0..1.0f32)).collect()
    }

    fn weight(&mut self, rows: usize, columns: usize) -> Var {
        let values = self.draw(rows * columns);
        self.weights.push(Matrix { values, columns });
        Var::Weight(self.weights.len() - 1)
    }

    fn apply(&mut self, op: Op) -> Var {
        self.ops.push(op);
        Var::Computed(self.ops.len() - 1)
    }

    fn sum_rows(&mut self, columns: usize, rows: impl Iterator<Item = Vec<Term>>) -> Var {
        let mut row_sums = RowSums { columns, fan_in: 1, terms: Vec::new(), ends: Vec::new() };
        for terms in rows {
            row_sums.fan_in = row_sums.fan_in.max(terms.len());
            row_sums.terms.extend(terms);
            row_sums.ends.push(row_sums.terms.len());
        }
        self.apply(Op::RowSums(row_sums))
    }

    fn input(&mut self, rows: usize, columns: usize) -> Var {
        let weight = self.weight(rows.max(1), columns);
        if self.numbers == Numbers::NotFinite && self.rng.random_bool(0.4) {
            let values = &mut self.weights.last_mut().expect("it was just drawn").values;
            let place = self.rng.random_range(0..values.len());
            values[place] = if self.rng.random() { f32::NAN } else { f32::INFINITY };
        }
        self.sum_rows(columns, (0..rows).map(|row| vec![Term::row(weight, row)]))
    }

    fn score(&mut self, output: Var, [rows, columns]: [usize; 2], objective: Objective) {
        let truth = match objective {
            Objective::SquaredError | Objective::AbsoluteError => self.draw(rows * columns),
            _ => (0..rows * columns)
                .map(|at| f32::from(at % columns == at / columns % columns))
                .collect(),
        };
        let weights = self.draw(rows).iter().map(|weight| weight.abs() / rows as f32).collect();
        self.losses.push(Loss { output, objective, truth, weights });
    }

    fn check(&mut self, op: Op, shape: [usize; 2]) {
        let output = self.apply(op);
        self.score(output, shape, Objective::AbsoluteError);
    }

    /// Several read each input, so that its gradient has an order.
    fn dense_layers(&mut self, [rows, inputs, outputs]: [usize; 3]) {
        let (x, y) = (self.input(rows, inputs), self.input(rows, outputs));
        self.check(Op::Gelu(x), [rows, inputs]);
        let gain = self.weight(1, inputs);
        self.check(Op::RmsNorm { x, gain }, [rows, inputs]);
        let (weight, bias) = (self.weight(inputs, outputs), Some(self.weight(1, outputs)));
        for (bias, residual) in [(None, None), (bias, None), (None, Some(y)), (bias, Some(y))] {
            self.check(Op::Linear { x, map: Affine { weight, bias }, residual }, [rows, outputs]);
        }
        self.check(Op::Join(x, y), [rows, inputs + outputs]);
        let [up, up_bias, down, down_bias] =
            [[inputs, outputs], [1, outputs], [outputs, inputs], [1, inputs]]
                .map(|[rows, columns]| self.weight(rows, columns));
        let weights = FeedForward { up, up_bias, down, down_bias };
        self.check(Op::FeedForward { x, residual: x, weights }, [rows, inputs]);
    }

    /// A mean of many rows, and rows of a weight and of a result that are each used many times.
    fn lookups(&mut self, size: usize) {
        let (many, table) = (self.input(size, 5), self.weight(3, 5));
        let values = self.draw(5);
        let constant = self.apply(Op::Constant(Matrix { values, columns: 5 }));
        let mean = (0..size).map(|row| Term::row(many, row).times(1.0 / size as f64)).collect();
        let pair = vec![Term::row(constant, 0), Term::row(many, 1)];
        let shared = vec![Term::row(many, 0), Term::row(table, 2).times(0.3)];
        let rows = [mean, pair, Vec::new()].into_iter().chain(std::iter::repeat_n(shared, size));
        let summed = self.sum_rows(5, rows);
        self.score(summed, [size + 3, 5], Objective::SquaredError);
    }

    fn slots(&mut self, groups: usize, per_group: usize) -> (Rc<Slots>, usize) {
        let pads =
            matches!(self.numbers, Numbers::Ragged | Numbers::Subnormal | Numbers::NotFinite);
        let mut count = 0;
        let rows = Vec::from_iter((0..groups * per_group).map(|slot| {
            (!pads || slot < per_group || self.rng.random_bool(0.6)).then(|| {
                count += 1;
                count - 1
            })
        }));
        (Rc::new(Slots { per_group, rows }), count as usize)
    }

    fn attention(
        &mut self,
        [groups, asking, asked]: [usize; 3],
        [heads, head_width]: [usize; 2],
        rotates: bool,
    ) {
        let [(queries, query_rows), (keys, key_rows)] =
            [asking, asked].map(|slots| self.slots(groups, slots));
        let inputs = Operands {
            queries: self.input(query_rows, heads * head_width),
            keys: self.input(key_rows, heads * head_width),
            values: self.input(key_rows, heads * head_width),
        };
        let [query_gain, key_gain, head_scales] =
            [head_width, head_width, heads].map(|len| self.weight(1, len));
        let rotation = rotates.then(|| self.draw(asking.max(asked) * head_width).into());
        let attend = Attend { inputs, queries, keys, query_gain, key_gain, head_scales, rotation };
        self.check(Op::Attend(attend), [query_rows, heads * head_width]);
    }
}
