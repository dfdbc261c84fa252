//! Pre-norm transformer blocks.

use std::{cell::OnceCell, rc::Rc};

use super::{
    tokens::{Pass, Tokens},
    weights::Weights,
};
use crate::{
    Fault,
    engine::{Affine, Attend, FeedForward, Op, Operands, Var},
};

const WIDENING: usize = 8;
const ROTARY_BASE: f64 = 10_000.0;

/// `x + feed_forward(norm(x))`
pub(super) struct Refinement {
    gain: Var,
    weights: FeedForward<Var>,
}

impl Refinement {
    pub(super) fn new(weights: &mut Weights) -> Self {
        let width = weights.design.width;
        weights.part("refinement", |weights| {
            let [up, up_bias] = weights.weight_and_bias("up", [width, WIDENING * width]);
            let [down, down_bias] = weights.weight_and_bias("down", [WIDENING * width, width]);
            Self { gain: weights.gain(), weights: FeedForward { up, up_bias, down, down_bias } }
        })
    }

    pub(super) fn apply(&self, pass: &mut Pass, residual: Var) -> Var {
        let x = pass.apply(Op::RmsNorm { x: residual, gain: self.gain });
        pass.apply(Op::FeedForward { x, residual, weights: self.weights })
    }
}

/// How a block compares a query with a key.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comparison {
    /// By content and relative position.
    Rotary,
    /// By content alone.
    Unordered,
    /// By likeness: both go through the same norm, projection and gain, so with the initial
    /// weights no key scores higher than a copy of the query.
    Tied,
    /// The same with a projection and a gain for each.
    Untied,
}

/// Attention, then a feed-forward layer, each added to the tokens.
///
/// A lone key takes all of the attention whatever its score. So where no group has two, the queries
/// and keys are left out: the result is the same to the bit, and their gradients would be zero.
pub(super) struct Block {
    gain: Var,
    projections: Operands<Affine>,
    query_gain: Var,
    key_gain: Var,
    head_scales: Var,
    head_width: usize,
    output: Affine,
    refinement: Refinement,
    comparison: Comparison,
    /// The schema fixes how many positions a block sees, so the first pass works this out for all.
    rotation: OnceCell<Rc<[f32]>>,
}

impl Block {
    pub(super) fn new(heads: usize, comparison: Comparison, weights: &mut Weights) -> Self {
        Self::sharpened(heads, comparison, 1.0, weights)
    }

    /// A block whose scores start `sharpness` times as large.
    pub(super) fn sharpened(
        heads: usize,
        comparison: Comparison,
        sharpness: f32,
        weights: &mut Weights,
    ) -> Self {
        let width = weights.design.width;
        let head_width = width / heads;
        let is_blind = comparison == Comparison::Rotary && weights.design.has(Fault::NoPositions);
        let comparison = if is_blind { Comparison::Unordered } else { comparison };
        let mut side = |part| {
            let gain = |weights: &mut Weights| weights.constant("gain", [1, head_width], 1.0);
            (weights.affine(part, [width, width]), weights.part(part, gain))
        };
        let (queries, query_gain) = side("queries");
        let (keys, key_gain) =
            if comparison == Comparison::Tied { (queries, query_gain) } else { side("keys") };
        // What a match passes on starts as it is, so that one round's find reaches the next.
        let is_matching = matches!(comparison, Comparison::Tied | Comparison::Untied);
        let [values, output] = ["values", "output"].map(|part| {
            if is_matching { weights.identity(part) } else { weights.affine(part, [width, width]) }
        });
        Self {
            gain: weights.gain(),
            projections: Operands { queries, keys, values },
            query_gain,
            key_gain,
            head_scales: weights.constant("head_scales", [1, heads], sharpness),
            head_width,
            output,
            refinement: Refinement::new(weights),
            comparison,
            rotation: OnceCell::new(),
        }
    }

    pub(super) fn stack(
        layers: usize,
        heads: usize,
        comparison: Comparison,
        weights: &mut Weights,
    ) -> Vec<Self> {
        Vec::from_iter((0..layers).map(|layer| {
            weights.part(&format!("layer{layer}"), |weights| Self::new(heads, comparison, weights))
        }))
    }

    /// The tokens of each group attend to each other.
    pub(super) fn mix(&self, pass: &mut Pass, tokens: &Tokens) -> Tokens {
        let normed = self.norm(pass, tokens);
        let mixed = match tokens.are_alone() {
            true => pass.linear(normed.var, self.projections.values),
            false => self.attend(pass, &normed, &normed, normed.var),
        };
        self.add(pass, tokens, mixed)
    }

    /// The tokens of each group attend to the same group of `memory`.
    pub(super) fn read(&self, pass: &mut Pass, tokens: &Tokens, memory: &Tokens) -> Tokens {
        let mixed = if memory.are_alone() {
            let values = memory.in_matrix(pass.linear(memory.var, self.projections.values));
            pass.spread(&values, tokens).var
        } else {
            let normed = self.norm(pass, tokens);
            self.attend(pass, &normed, memory, memory.var)
        };
        self.add(pass, tokens, mixed)
    }

    /// Adds to each token the values that its query, in the same slot of `operands`, finds. All
    /// three operands go through one norm.
    pub(super) fn look_up(
        &self,
        pass: &mut Pass,
        tokens: &Tokens,
        operands: &Operands<Tokens>,
    ) -> Tokens {
        let [queries, keys, values] =
            [&operands.queries, &operands.keys, &operands.values].map(|each| self.norm(pass, each));
        let mixed = self.attend(pass, &queries, &keys, values.var);
        self.add(pass, tokens, mixed)
    }

    fn norm(&self, pass: &mut Pass, tokens: &Tokens) -> Tokens {
        tokens.in_matrix(pass.apply(Op::RmsNorm { x: tokens.var, gain: self.gain }))
    }

    fn attend(&self, pass: &mut Pass, queries: &Tokens, keys: &Tokens, values: Var) -> Var {
        let inputs = Operands {
            queries: pass.linear(queries.var, self.projections.queries),
            keys: pass.linear(keys.var, self.projections.keys),
            values: pass.linear(values, self.projections.values),
        };
        let positions = queries.slots.per_group.max(keys.slots.per_group);
        let rotation =
            || self.rotation.get_or_init(|| rotation(positions, self.head_width)).clone();
        pass.apply(Op::Attend(Attend {
            inputs,
            queries: queries.slots.clone(),
            keys: keys.slots.clone(),
            query_gain: self.query_gain,
            key_gain: self.key_gain,
            head_scales: self.head_scales,
            rotation: (self.comparison == Comparison::Rotary).then(rotation),
        }))
    }

    fn add(&self, pass: &mut Pass, tokens: &Tokens, mixed: Var) -> Tokens {
        let attended =
            pass.apply(Op::Linear { x: mixed, map: self.output, residual: Some(tokens.var) });
        tokens.in_matrix(self.refinement.apply(pass, attended))
    }
}

/// Cross-attention blocks, and perhaps a closing norm: how summaries and targets read their tokens.
pub(super) struct Reader {
    blocks: Vec<Block>,
    closing_gain: Option<Var>,
}

impl Reader {
    pub(super) fn new(blocks: Vec<Block>, closing_gain: Option<Var>) -> Self {
        Self { blocks, closing_gain }
    }

    pub(super) fn read(&self, pass: &mut Pass, queries: Tokens, memory: &Tokens) -> Tokens {
        let read =
            self.blocks.iter().fold(queries, |queries, block| block.read(pass, &queries, memory));
        let Some(gain) = self.closing_gain else {
            return read;
        };
        read.in_matrix(pass.apply(Op::RmsNorm { x: read.var, gain }))
    }
}

/// The (cosine, sine) by which each pair of a head's columns turns at each position.
fn rotation(positions: usize, head_width: usize) -> Rc<[f32]> {
    let pairs = (0..head_width).step_by(2);
    let rates = Vec::from_iter(
        pairs.map(|column| libm::pow(ROTARY_BASE, -(column as f64) / head_width as f64) as f32),
    );
    let angles =
        (0..positions).flat_map(|position| rates.iter().map(move |rate| position as f32 * rate));
    angles.map(libm::sincosf).flat_map(|(sin, cos)| [cos, sin]).collect()
}
