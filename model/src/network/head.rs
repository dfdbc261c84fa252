//! The last map of a target, and the loss on what it gives.

use super::{Batch, tokens::Tokens, weights::Weights};
use crate::{
    Field,
    encode::{Answer, Codec},
    engine::{Affine, Loss, Objective},
    schema::Kind,
};

#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub map: Affine,
    pub columns: usize,
    pub objective: Objective,
}

/// A target's head, for each slot where it is asked.
pub(crate) struct Output {
    pub field: usize,
    pub tokens: Tokens,
    pub head: Head,
}

impl Head {
    pub(super) fn new(target: &Field, codec: &Codec, weights: &mut Weights) -> Self {
        let (columns, objective) = match codec {
            Codec::Labels(known) if target.kind == Kind::Set => {
                (known.len(), Objective::BinaryCrossEntropy)
            }
            Codec::Labels(known) => (known.len(), Objective::CrossEntropy),
            Codec::Boolean => (1, Objective::BinaryCrossEntropy),
            &Codec::Vector(length) => (length, Objective::SquaredError),
            _ if target.absolute_error => (1, Objective::AbsoluteError),
            _ => (1, Objective::SquaredError),
        };
        let width = weights.design.width;
        // From zero, every label is equally likely and a number is its mean. A random start would
        // leave a random function behind, which shows past the training range.
        let map = weights.part("head", |weights| Affine {
            weight: weights.per_label("weight", [width, columns], 0.0),
            bias: Some(weights.per_label("bias", [1, columns], 0.0)),
        });
        Self { map, columns, objective }
    }
}

impl Output {
    /// The mean loss over the slots whose answer is known, and over a Set's or a Vector's columns.
    pub(crate) fn loss(&self, batch: Batch, keeps_padding: bool) -> Loss {
        let Head { columns, objective, .. } = self.head;
        let (slots, answers) = (&self.tokens.slots.rows, &batch.columns[self.field].answers);
        let height = if keeps_padding { slots.len() } else { slots.iter().flatten().count() };
        let known = slots.iter().zip(batch.slots(self.field));
        let known =
            Vec::from_iter(known.filter_map(|(row, (place, _))| {
                Some(((*row)? as usize, answers[place].as_ref()?))
            }));
        let terms = if matches!(objective, Objective::CrossEntropy) { 1 } else { columns };
        let (mut truth, mut weights) = (vec![0.0; height * columns], vec![0.0; height]);
        for &(row, answer) in &known {
            weights[row] = 1.0 / (known.len() * terms) as f32;
            let truth = &mut truth[row * columns..][..columns];
            match answer {
                Answer::Number(number) => truth[0] = *number,
                Answer::Numbers(numbers) => truth.copy_from_slice(numbers),
                Answer::Ones(labels) => labels.iter().for_each(|&one| truth[one as usize] = 1.0),
            }
        }
        Loss { output: self.tokens.var, objective, truth, weights }
    }
}
