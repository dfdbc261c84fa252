//! The fused CPU engine: a tape of kernel calls over recycled buffers, with no rows for padding.

mod backward;
mod forward;
mod pace;

use std::{mem::take, rc::Rc, time::Instant};

use proof_kernels::{
    Buffer, Threads,
    attention::{Attention, gains::HeadGains},
    feed_forward::Scratch,
    linear::Linear,
    threads,
};

use self::{backward::Gradients, pace::Pace};
use super::{
    Affine, Attend, Engine, FeedForward, Log, Loss, Matrix, Op, Operands, Update, Var, digest,
};
use crate::error::Result;

/// A weight takes about as long to update as this many multiply-adds of a product.
const UPDATE_WORK: usize = 32;

/// The threads that an engine may use.
#[derive(Clone)]
pub(crate) struct Share {
    pub most: usize,
    pub now: Rc<dyn Fn() -> usize>,
}

pub(crate) struct Tuned {
    values: Values,
    tape: Vec<Step>,
    gradients: Gradients,
    /// Adam's running means of each gradient and of its square.
    moments: Vec<[Buffer; 2]>,
    /// The last pass's buffers, in the order that the next pass will want them.
    spare: Vec<Buffer>,
    scratch: Scratch,
    learns: bool,
    share: Share,
    pace: Pace,
    /// When this pass began, and how many threads were on offer then.
    began: (Instant, usize),
    threads: Threads,
    log: Log,
}

struct Step {
    op: Op,
    /// What the backward pass needs besides the inputs.
    saved: Buffer,
}

struct Value {
    numbers: Buffer,
    columns: usize,
}

impl From<&Matrix> for Value {
    fn from(matrix: &Matrix) -> Self {
        Self { numbers: Buffer::default().holding(&matrix.values), columns: matrix.columns }
    }
}

struct Values {
    weights: Vec<Value>,
    stored: Vec<Value>,
    computed: Vec<Value>,
}

impl Values {
    fn get(&self, var: Var) -> &Value {
        match var {
            Var::Weight(index) => &self.weights[index],
            Var::Stored(index) => &self.stored[index],
            Var::Computed(index) => &self.computed[index],
        }
    }

    fn of(&self, var: Var) -> &[f32] {
        &self.get(var).numbers
    }

    fn columns(&self, var: Var) -> usize {
        self.get(var).columns
    }

    fn rows(&self, var: Var) -> usize {
        self.of(var).len() / self.columns(var)
    }

    fn linear(&self, map: Affine) -> Linear<'_> {
        Linear {
            weight: self.of(map.weight),
            bias: map.bias.map(|bias| self.of(bias)),
            outputs: self.columns(map.weight),
        }
    }

    fn feed_forward(&self, weights: FeedForward<Var>) -> FeedForward<&[f32]> {
        FeedForward {
            up: self.of(weights.up),
            up_bias: self.of(weights.up_bias),
            down: self.of(weights.down),
            down_bias: self.of(weights.down_bias),
        }
    }

    fn operands(&self, inputs: Operands<Var>) -> Operands<&[f32]> {
        Operands {
            queries: self.of(inputs.queries),
            keys: self.of(inputs.keys),
            values: self.of(inputs.values),
        }
    }

    fn head_gains(&self, attend: &Attend) -> HeadGains<&[f32]> {
        HeadGains {
            queries: self.of(attend.query_gain),
            keys: self.of(attend.key_gain),
            scales: self.of(attend.head_scales),
        }
    }

    fn attention<'a>(&self, attend: &'a Attend, column_gains: &'a [f32]) -> Attention<'a> {
        let (query_gain, key_gain) = column_gains.split_at(column_gains.len() / 2);
        Attention {
            queries: &attend.queries,
            keys: &attend.keys,
            head_width: self.columns(attend.query_gain),
            query_gain,
            key_gain,
            rotation: attend.rotation.as_deref(),
        }
    }
}

impl Tuned {
    pub(crate) fn new(weights: &[Matrix], share: Share) -> Self {
        let zeros = |matrix: &Matrix| Buffer::default().zeroed(matrix.values.len());
        Self {
            values: Values {
                weights: weights.iter().map(Value::from).collect(),
                stored: Vec::new(),
                computed: Vec::new(),
            },
            tape: Vec::new(),
            gradients: Gradients::new(weights.iter().map(zeros).collect()),
            moments: weights.iter().map(|matrix| [zeros(matrix), zeros(matrix)]).collect(),
            spare: Vec::new(),
            scratch: Scratch::default(),
            learns: false,
            share,
            pace: Pace::new(),
            began: (Instant::now(), 1),
            threads: Threads::ONE,
            log: Log::default(),
        }
    }
}

impl Engine for Tuned {
    fn keeps_padding(&self) -> bool {
        false
    }

    fn store(&mut self, matrices: Vec<Matrix>) {
        self.values.stored = matrices.iter().map(Value::from).collect();
    }

    fn begin(&mut self, learns: bool) {
        let offered = (self.share.now)().max(1);
        (self.learns, self.began) = (learns, (Instant::now(), offered));
        self.threads = Threads::new(self.pace.count(offered), self.share.most);
        for (step, value) in self.tape.drain(..).zip(self.values.computed.drain(..)).rev() {
            self.spare.extend([step.saved, value.numbers]);
        }
    }

    fn apply(&mut self, op: Op) -> Var {
        let [out, mut saved] = [(); 2].map(|()| self.spare.pop().unwrap_or_default());
        let value = self.threads.run(|| {
            forward::run(&op, &self.values, out, &mut saved, self.learns, &mut self.scratch)
        });
        self.values.computed.push(value);
        self.tape.push(Step { op, saved });
        Var::Computed(self.tape.len() - 1)
    }

    fn read(&mut self, var: Var) -> Result<Vec<f32>> {
        Ok(self.values.of(var).to_vec())
    }

    fn minimise(&mut self, losses: Vec<Loss>) {
        let mut total = 0.0;
        self.gradients.begin(&self.tape);
        for loss in &losses {
            let output = self.values.of(loss.output);
            let slopes = loss.objective.add_loss(&mut total, output, &loss.truth, &loss.weights);
            if self.learns {
                self.gradients.add(loss.output, &slopes);
            }
        }
        self.log.losses.push(total);
        self.threads.run(|| self.gradients.propagate(&self.tape, &self.values, &mut self.scratch));
    }

    fn update(&mut self, update: Update) {
        let total = self.gradients.weights.iter().map(|gradient| gradient.len()).sum::<usize>();
        let pairs = self.values.weights.iter_mut().zip(&mut self.gradients.weights);
        self.threads.run(|| {
            // Whole matrices, since cores prefetch past the end of a piece and into a neighbour's.
            let count = threads::parts_for(UPDATE_WORK * total);
            let (mut parts, mut dealt) = (Vec::from_iter((0..count).map(|_| Vec::new())), 0);
            for ((weight, gradient), moments) in pairs.zip(&mut self.moments) {
                let part = dealt * count / (total + 1);
                dealt += gradient.len();
                parts[part].push((&mut weight.numbers, gradient, moments));
            }
            threads::for_each(parts, |part| {
                for (weights, gradient, [mean, square]) in part {
                    update.apply(weights, gradient, mean, square);
                }
            });
        });
        let (began, offered) = self.began;
        let work = self.values.computed.iter().map(|value| value.numbers.len()).sum::<usize>();
        self.pace.note(offered, began.elapsed().as_secs_f64() / work.max(1) as f64);
    }

    fn log_weights(&mut self) {
        self.log.digests.push(digest(self.values.weights.iter().map(|weight| &*weight.numbers)));
    }

    fn take_log(&mut self) -> Result<Log> {
        Ok(take(&mut self.log))
    }

    fn gradients(&mut self) -> Result<Vec<Vec<f32>>> {
        Ok(self.gradients.weights.iter().map(|gradient| gradient.to_vec()).collect())
    }
}
