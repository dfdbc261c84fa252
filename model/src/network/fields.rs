//! One token for each value.

use super::{
    Batch,
    hashes::Hasher,
    tokens::{Grid, Pass, Shape, Tokens},
    weights::Weights,
};
use crate::{
    Field,
    encode::{Codec, Column, Content, FOURIER_FEATURES, State},
    engine::{Affine, Matrix, Op, Term, Var},
    schema::{Kind, Role},
};

/// A Number's state row outweighs its value, which keeps the norms after it close to linear in the
/// value, also some way past the training range.
const NUMBER_STATE_DEVIATION: f32 = 3.0;

pub(super) struct Embedder {
    field: usize,
    parts: Parts,
}

/// A field's weights. Every `states` has a row for each [`State`].
enum Parts {
    Hidden,
    /// The last two columns of the token are the lanes themselves, or a row of `lane_states`.
    Number {
        states: Var,
        lane_states: Var,
        fourier: Affine,
        lanes: Affine,
    },
    Date {
        states: Var,
        map: Affine,
    },
    Labels {
        states: Var,
        labels: Var,
        most: usize,
    },
    Boolean {
        states: Var,
    },
    Hash {
        states: Var,
        hasher: Hasher,
    },
}

impl Embedder {
    pub(super) fn new(field: &Field, index: usize, codec: &Codec, weights: &mut Weights) -> Self {
        let (width, shared_salt) = (weights.design.width, weights.design.shared_salt);
        let deviation = if field.kind == Kind::Number { NUMBER_STATE_DEVIATION } else { 1.0 };
        let mut states = |columns| weights.normal(State::COUNT, columns, deviation);
        let parts = match codec {
            _ if field.role == Role::Hidden => Parts::Hidden,
            Codec::Number(_) => Parts::Number {
                states: states(width - 2),
                lane_states: states(2),
                fourier: weights.affine(FOURIER_FEATURES, width - 2),
                lanes: weights.linear(2, width - 2, 1.0),
            },
            Codec::Date(parts) => Parts::Date {
                states: states(width),
                // Each part starts as strong as it would alone.
                map: weights.linear(2 * parts.len(), width, parts.len() as f32),
            },
            Codec::Labels(known) => Parts::Labels {
                // A null that training never showed then reads as no label, not as a random one.
                states: weights.alike(State::COUNT),
                labels: weights.normal(known.len().max(1), width, 1.0),
                most: if field.kind == Kind::Set { known.len() } else { 1 },
            },
            Codec::Boolean => Parts::Boolean { states: states(width) },
            Codec::Hash => Parts::Hash {
                states: states(width),
                hasher: Hasher::new(width, (!shared_salt).then_some(index)),
            },
        };
        Self { field: index, parts }
    }

    /// A group of one token for each of the batch's items.
    pub(super) fn embed(&self, pass: &mut Pass, batch: Batch) -> Grid {
        let column = &batch.columns[self.field];
        let slots = FieldSlots { column, places: batch.slots(self.field) };
        let width = pass.width;
        let state_row = |states, state: State| Term::row(states, state as usize);
        let tokens = match (&self.parts, &column.content) {
            (
                &Parts::Number { states, lane_states, fourier, lanes },
                &Content::Number { fourier: waves, lanes: standardised },
            ) => {
                let waves = slots.look_up(pass, waves, FOURIER_FEATURES);
                let plain = slots.look_up(pass, standardised, 2);
                let periodic = pass.linear(waves.var, fourier);
                let residual = Some(pass.apply(Op::Gelu(periodic)));
                let learned =
                    plain.in_matrix(pass.apply(Op::Linear { x: plain.var, map: lanes, residual }));
                let body = slots.sum_rows(pass, width - 2, 2, |slot, _, state| {
                    learned.term(slot).into_iter().chain([state_row(states, state)])
                });
                let tail = slots.sum_rows(pass, 2, 1, |slot, _, state| match state {
                    State::Valued => plain.term(slot),
                    _ => Some(state_row(lane_states, state)),
                });
                body.in_matrix(pass.apply(Op::Join(body.var, tail.var)))
            }
            (&Parts::Date { states, map }, &Content::Date { circles, columns }) => {
                let circles = slots.look_up(pass, circles, columns);
                let learned = circles.in_matrix(pass.linear(circles.var, map));
                slots.sum_rows(pass, width, 2, |slot, _, state| {
                    learned.term(slot).into_iter().chain([state_row(states, state)])
                })
            }
            (&Parts::Labels { states, labels, most }, Content::Labels(members)) => {
                slots.sum_rows(pass, width, 1 + most, |_, place, state| {
                    let share = 1.0 / members[place].len() as f64;
                    let rows = members[place]
                        .iter()
                        .map(move |&label| Term::row(labels, label as usize).times(share));
                    rows.chain([state_row(states, state)])
                })
            }
            (&Parts::Boolean { states }, Content::Signs(signs)) => {
                let ones =
                    pass.apply(Op::Constant(Matrix { values: vec![1.0; width], columns: width }));
                slots.sum_rows(pass, width, 2, |_, place, state| {
                    [Term::row(ones, 0).times(signs[place]), state_row(states, state)]
                })
            }
            (Parts::Hash { states, hasher }, Content::Digests(digests)) => {
                let mut values = vec![0.0; slots.places.len() * width];
                for (&place, token) in slots.places.iter().zip(values.chunks_mut(width)) {
                    if column.states[place] == Some(State::Valued) {
                        hasher.write(digests[place], batch.salt, token);
                    }
                }
                let hashed = pass.apply(Op::Constant(Matrix { values, columns: width }));
                slots.sum_rows(pass, width, 1, |slot, _, state| match state {
                    State::Valued => [Term::row(hashed, slot)],
                    _ => [state_row(*states, state)],
                })
            }
            (Parts::Hidden, _) => {
                return Grid { per_group: 1, cells: vec![None; slots.places.len()] };
            }
            _ => unreachable!("a field's weights and its column come from the same codec"),
        };
        tokens.grid()
    }
}

/// One field's slots in a batch.
struct FieldSlots<'a> {
    column: &'a Column,
    places: Vec<usize>,
}

impl FieldSlots<'_> {
    /// Sums `terms(slot in the batch, place in the column, state)` wherever there is no padding.
    fn sum_rows<T: IntoIterator<Item = Term>>(
        &self,
        pass: &mut Pass,
        columns: usize,
        fan_in: usize,
        terms: impl Fn(usize, usize, State) -> T,
    ) -> Tokens {
        let shape = Shape { groups: self.places.len(), per_group: 1, columns, fan_in };
        pass.sum_rows(shape, |slot| {
            let place = self.places[slot];
            Some(terms(slot, place, self.column.states[place]?))
        })
    }

    fn look_up(&self, pass: &mut Pass, stored: Var, columns: usize) -> Tokens {
        self.sum_rows(pass, columns, 1, |_, place, _| [Term::row(stored, place)])
    }
}
