//! The specification of attention: one head of one group at a time, over its tokens alone.

use std::f32::consts::LOG2_E;

use libm::fmaf;
use proof_kernels::{
    attention::{Attention, Operands, Slots},
    norm::EPSILON,
};

use crate::plain::{add_column_sums, chain, exp2_plus};

/// One head of a query or key.
struct Head<'a> {
    /// Where it starts in its matrix.
    at: usize,
    raw: &'a [f32],
    gain: &'a [f32],
    angles: Option<&'a [f32]>,
    scale: f32,
    shaped: Vec<f32>,
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    chain(left.iter().copied().zip(right.iter().copied()))
}

fn rotate(head: &mut [f32], angles: Option<&[f32]>, direction: f32) {
    for (pair, angle) in head.chunks_mut(2).zip(angles.unwrap_or_default().chunks(2)) {
        let (x, y, cos, sin) = (pair[0], pair[1], angle[0], direction * angle[1]);
        pair.copy_from_slice(&[fmaf(x, cos, -(y * sin)), fmaf(y, cos, x * sin)]);
    }
}

impl Head<'_> {
    fn backward(&self, mut slopes: Vec<f32>, d_matrix: &mut [f32], shares: &mut [f32]) {
        rotate(&mut slopes, self.angles, -1.0);
        for (at, slope) in slopes.iter_mut().enumerate() {
            shares[at] = fmaf(self.raw[at] * self.scale, *slope, shares[at]);
            *slope *= self.gain[at];
        }
        let radial =
            dot(&slopes, self.raw) * self.scale * self.scale * (-1.0 / slopes.len() as f32);
        for (at, slope) in slopes.into_iter().enumerate() {
            d_matrix[self.at + at] += fmaf(self.raw[at], radial, slope) * self.scale + 0.0;
        }
    }
}

fn heads<'a>(
    attention: Attention<'a>,
    (slots, matrix, gain): (&Slots, &'a [f32], &'a [f32]),
    group: usize,
    first: usize,
) -> Vec<Head<'a>> {
    let width = attention.head_width;
    let rows = slots.rows[group * slots.per_group..][..slots.per_group].iter().enumerate();
    Vec::from_iter(rows.filter_map(|(position, row)| {
        let at = (*row)? as usize * gain.len() + first;
        let (raw, gain) = (&matrix[at..][..width], &gain[first..][..width]);
        let scale = 1.0 / fmaf(dot(raw, raw), 1.0 / width as f32, EPSILON).sqrt();
        let angles = attention.rotation.map(|table| &table[position * width..][..width]);
        let mut shaped = Vec::from_iter(raw.iter().zip(gain).map(|(raw, gain)| raw * scale * gain));
        rotate(&mut shaped, angles, 1.0);
        Some(Head { at, raw, gain, angles, scale, shaped })
    }))
}

fn softmax(scores: Vec<f32>) -> Vec<f32> {
    let highest = scores.iter().fold(f32::MIN, |most, &x| if x > most { x } else { most });
    let powers = Vec::from_iter(scores.iter().map(|x| exp2_plus((x - highest) * LOG2_E, 0.0)));
    let share = 1.0 / powers.iter().fold(0.0, |total, power| total + power);
    powers.into_iter().map(|power| power * share).collect()
}

/// Sets the queries' rows of `out`, and adds the gradients. A group with no query takes no part.
pub fn attend(
    attention: Attention,
    inputs: Operands<&[f32]>,
    d_out: &[f32],
    out: &mut [f32],
    d_inputs: Operands<&mut [f32]>,
    d_gains: [&mut [f32]; 2],
) {
    let (width, head_width) = (attention.query_gain.len(), attention.head_width);
    let mut shares = [(); 2].map(|()| vec![0.0; attention.queries.groups() * width]);
    for place in (0..shares[0].len()).step_by(head_width) {
        let of = |side| heads(attention, side, place / width, place % width);
        let queries = of((attention.queries, inputs.queries, attention.query_gain));
        let keys = of((attention.keys, inputs.keys, attention.key_gain));
        let (mut weights, mut d_scores) = (Vec::new(), Vec::new());
        for query in &queries {
            let weight = softmax(keys.iter().map(|key| dot(&query.shaped, &key.shaped)).collect());
            let d_out = &d_out[query.at..][..head_width];
            let slopes =
                Vec::from_iter(keys.iter().map(|key| dot(d_out, &inputs.values[key.at..])));
            let expected = dot(&slopes, &weight);
            let d_score =
                Vec::from_iter(weight.iter().zip(slopes).map(|(w, slope)| w * (slope - expected)));
            for at in 0..head_width {
                let terms =
                    weight.iter().zip(&keys).map(|(&w, key)| (w, inputs.values[key.at + at]));
                out[query.at + at] = chain(terms) + 0.0;
            }
            let slope =
                |at: usize| chain(d_score.iter().zip(&keys).map(|(&d, k)| (d, k.shaped[at])));
            let slopes = (0..head_width).map(slope).collect();
            query.backward(slopes, d_inputs.queries, &mut shares[0][place..]);
            weights.push(weight);
            d_scores.push(d_score);
        }
        for (index, key) in keys.iter().enumerate().filter(|_| !queries.is_empty()) {
            for at in 0..head_width {
                let terms = weights.iter().zip(&queries).map(|(w, q)| (w[index], d_out[q.at + at]));
                d_inputs.values[key.at + at] += chain(terms) + 0.0;
            }
            let slope = |at: usize| {
                chain(d_scores.iter().zip(&queries).map(|(d, query)| (d[index], query.shaped[at])))
            };
            let slopes = (0..head_width).map(slope).collect();
            key.backward(slopes, d_inputs.keys, &mut shares[1][place..]);
        }
    }
    for (d_gain, shares) in d_gains.into_iter().zip(shares) {
        add_column_sums(d_gain, &shares);
    }
}
