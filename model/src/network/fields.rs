//! One token for each value.

use super::{
    Batch,
    hashes::Hasher,
    labels::LabelTable,
    tokens::{Grid, Pass, Shape, Tokens},
    weights::Weights,
};
use crate::{
    Fault, Field,
    encode::{Codec, Column, Content, FOURIER_FEATURES, Slot, State},
    engine::{Affine, Matrix, Op, Term, Var},
};

/// A Number's state row outweighs its value, which keeps the norms after it close to linear in the
/// value, also some way past the training range.
const NUMBER_STATE_DEVIATION: f32 = 3.0;

/// Hash fields have one salt outside training.
const EVALUATION_SALT: u64 = 0;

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
    Vector {
        states: Var,
        map: Affine,
    },
    Labels(LabelTable),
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
        let leaks = weights.design.has(Fault::VisibleTargets);
        let is_number = matches!(codec, Codec::Number(_));
        let deviation = if is_number && !field.interpolated { NUMBER_STATE_DEVIATION } else { 1.0 };
        let mut states = |role, columns| weights.normal(role, [State::COUNT, columns], deviation);
        let parts = match codec {
            _ if field.hidden && !leaks => Parts::Hidden,
            Codec::Number(_) => Parts::Number {
                states: states("states", width - 2),
                lane_states: states("lane_states", 2),
                fourier: weights.affine("fourier", [FOURIER_FEATURES, width - 2]),
                lanes: weights.linear("lanes", [2, width - 2], 1.0),
            },
            Codec::Date(parts) => Parts::Date {
                states: states("states", width),
                // Each part starts as strong as it would alone.
                map: weights.linear("circles", [2 * parts.len(), width], parts.len() as f32),
            },
            &Codec::Vector(length) => Parts::Vector {
                states: states("states", width),
                map: weights.affine("components", [length, width]),
            },
            Codec::Labels(known) => Parts::Labels(LabelTable::new(field, index, known, weights)),
            Codec::Boolean => Parts::Boolean { states: states("states", width) },
            Codec::Hash => Parts::Hash {
                states: states("states", width),
                hasher: Hasher::new(width, (!shared_salt).then_some(index)),
            },
        };
        Self { field: index, parts }
    }

    /// A group of one token for each of the batch's items.
    pub(super) fn embed(&self, pass: &mut Pass, batch: Batch) -> Grid {
        let column = &batch.columns[self.field];
        let slots = FieldSlots { column, slots: batch.slots(self.field) };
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
            (
                &(Parts::Date { states, map } | Parts::Vector { states, map }),
                &Content::Features { stored, columns },
            ) => {
                let features = slots.look_up(pass, stored, columns);
                let mut learned = features.in_matrix(pass.linear(features.var, map));
                if matches!(self.parts, Parts::Vector { .. }) {
                    learned.var = pass.apply(Op::Gelu(learned.var));
                }
                slots.sum_rows(pass, width, 2, |slot, _, state| {
                    learned.term(slot).into_iter().chain([state_row(states, state)])
                })
            }
            (Parts::Labels(table), Content::Labels(labels)) => {
                let known = batch.codecs[self.field].vocabulary().expect("it has labels");
                let means = table.group_means(pass, known);
                let groups = means.as_ref().map(|means| (means, &*known.groups));
                slots.sum_rows(pass, width, table.fan_in, |_, source, state| {
                    table.terms(batch, (source, state), &labels[source], groups)
                })
            }
            (&Parts::Boolean { states }, Content::Signs(signs)) => {
                let ones =
                    pass.apply(Op::Constant(Matrix { values: vec![1.0; width], columns: width }));
                slots.sum_rows(pass, width, 2, |_, source, state| {
                    [Term::row(ones, 0).times(signs[source]), state_row(states, state)]
                })
            }
            (Parts::Hash { states, hasher }, Content::Digests(digests)) => {
                let salt = batch.step_seed.unwrap_or(EVALUATION_SALT);
                let mut values = vec![0.0; slots.slots.len() * width];
                for (&(place, slot), token) in slots.slots.iter().zip(values.chunks_mut(width)) {
                    if slot.token == Some(State::Valued) {
                        hasher.write(digests[place], salt, token);
                    }
                }
                let hashed = pass.apply(Op::Constant(Matrix { values, columns: width }));
                slots.sum_rows(pass, width, 1, |slot, _, state| match state {
                    State::Valued => [Term::row(hashed, slot)],
                    _ => [state_row(*states, state)],
                })
            }
            (Parts::Hidden, _) => {
                return Grid { per_group: 1, cells: vec![None; slots.slots.len()] };
            }
            _ => unreachable!("a field's weights and its column come from the same codec"),
        };
        tokens.grid()
    }
}

/// One field's slots in a batch.
struct FieldSlots<'a> {
    column: &'a Column,
    slots: Vec<(usize, Slot)>,
}

impl FieldSlots<'_> {
    /// Sums `terms(slot in the batch, source in the content, state)` wherever there is a token.
    fn sum_rows<T: IntoIterator<Item = Term>>(
        &self,
        pass: &mut Pass,
        columns: usize,
        fan_in: usize,
        terms: impl Fn(usize, usize, State) -> T,
    ) -> Tokens {
        let shape = Shape { groups: self.slots.len(), per_group: 1, columns, fan_in };
        pass.sum_rows(shape, |slot| {
            let (place, Slot { token, .. }) = self.slots[slot];
            Some(terms(slot, self.column.source(place, token?), token?))
        })
    }

    fn look_up(&self, pass: &mut Pass, stored: Var, columns: usize) -> Tokens {
        self.sum_rows(pass, columns, 1, |_, source, _| [Term::row(stored, source)])
    }
}
