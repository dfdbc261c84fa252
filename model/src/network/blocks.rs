//! Pre-norm transformer blocks.

use std::rc::Rc;

use super::{
    tokens::{Pass, Tokens},
    weights::Weights,
};
use crate::engine::{Affine, Attend, FeedForward, Op, Operands, Var};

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
}

impl Block {
    pub(super) fn new(heads: usize, comparison: Comparison, weights: &mut Weights) -> Self {
        let width = weights.design.width;
        let head_width = width / heads;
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
            head_scales: weights.constant("head_scales", [1, heads], 1.0),
            head_width,
            output,
            refinement: Refinement::new(weights),
            comparison,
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
        self.attend(pass, tokens, normed.var, &normed, normed.var)
    }

    /// The tokens of each group attend to the same group of `memory`.
    pub(super) fn read(&self, pass: &mut Pass, tokens: &Tokens, memory: &Tokens) -> Tokens {
        let normed = self.norm(pass, tokens);
        self.attend(pass, tokens, normed.var, memory, memory.var)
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
        self.attend(pass, tokens, queries.var, &keys, values.var)
    }

    fn norm(&self, pass: &mut Pass, tokens: &Tokens) -> Tokens {
        tokens.in_matrix(pass.apply(Op::RmsNorm { x: tokens.var, gain: self.gain }))
    }

    fn attend(
        &self,
        pass: &mut Pass,
        tokens: &Tokens,
        normed: Var,
        memory: &Tokens,
        values: Var,
    ) -> Tokens {
        let inputs = Operands {
            queries: pass.linear(normed, self.projections.queries),
            keys: pass.linear(memory.var, self.projections.keys),
            values: pass.linear(values, self.projections.values),
        };
        let positions = tokens.slots.per_group.max(memory.slots.per_group);
        let mixed = pass.apply(Op::Attend(Attend {
            inputs,
            queries: tokens.slots.clone(),
            keys: memory.slots.clone(),
            query_gain: self.query_gain,
            key_gain: self.key_gain,
            head_scales: self.head_scales,
            rotation: (self.comparison == Comparison::Rotary)
                .then(|| rotation(positions, self.head_width)),
        }));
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
