//! Holds every instruction set of this processor, on any number of threads, to the scalar specification, bit for bit.

mod accuracy;
mod plain;
mod plain_attention;

use proof_kernels::{
    Buffer, Gradient, InstructionSet, Threads,
    adam::Update,
    attention::{Attention, Operands, Slots},
    feed_forward::{FeedForward, Scratch},
    gelu,
    linear::Linear,
    lookup::{add_gathered, weighted_sums},
    norm, rows,
    waves::Waves,
};
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

/// On either side of a register, a tile and a chunk.
const SHORT: [usize; 12] = [1, 2, 3, 7, 8, 14, 16, 17, 32, 46, 64, 81];
const LONG: [usize; 4] = [255, 256, 257, 513];
const THREADS: [usize; 4] = [1, 2, 3, 7];

struct Draws {
    rng: ChaCha8Rng,
    seed: u64,
}

impl Draws {
    fn among(&mut self, choices: &[usize]) -> usize {
        choices[self.rng.random_range(0..choices.len())]
    }

    /// One long size and two short ones, in any order.
    fn sizes(&mut self) -> [usize; 3] {
        let mut sizes = [self.among(&LONG), self.among(&SHORT), self.among(&SHORT)];
        sizes.shuffle(&mut self.rng);
        sizes
    }

    /// By the seed: ordinary, so small that they or their products are subnormal, with zeros of
    /// both signs, or with a few that are not finite.
    fn numbers(&mut self, len: usize) -> Vec<f32> {
        let scale =
            if self.seed % 4 == 1 { [1.0, 1e-20, 1e-25, 1e-40] } else { [1.0, 1.0, 1.0, 9.0] };
        let scale = scale[self.among(&[0, 1, 2, 3])];
        let mut values =
            Vec::from_iter((0..len).map(|_| scale * self.rng.random_range(-1.0..1.0f32)));
        let odd: &[f32] = match self.seed % 4 {
            2 => &[0.0, -0.0].repeat(len / 2),
            3 if self.rng.random_bool(0.4) => {
                &[f32::NAN, f32::INFINITY, -3e38][self.among(&[0, 1])..]
            }
            _ => &[],
        };
        for &value in odd.iter().take(len) {
            values[self.rng.random_range(0..len)] = value;
        }
        values
    }

    /// Ragged groups, whose rows lie in order or not by the seed, and how many rows there are.
    fn slots(&mut self, groups: usize) -> (Slots, usize) {
        let (per_group, filled) = (self.among(&[1, 2, 3, 5, 11]), self.among(&[3, 7, 10]));
        let present = (0..groups * per_group).map(|_| self.rng.random_range(0..10) < filled);
        let present = Vec::from_iter(present);
        let mut order = Vec::from_iter(0..present.iter().filter(|is| **is).count() as u32);
        order.reverse();
        if self.seed.is_multiple_of(5) {
            order.shuffle(&mut self.rng);
        }
        let count = order.len();
        let rows = present.into_iter().map(|is| is.then(|| order.pop().unwrap())).collect();
        (Slots { per_group, rows }, count)
    }

    /// Whether the gradients of inputs start blank, and not from what their buffers hold.
    fn is_blank(&self) -> bool {
        self.seed.is_multiple_of(3)
    }

    /// The gradient of an input, for a kernel.
    fn gradient<'a>(&self, values: &'a mut [f32]) -> Gradient<'a> {
        if self.is_blank() { Gradient::blank(values) } else { Gradient::so_far(values) }
    }

    /// The same for the specification.
    fn so_far<'a>(&self, values: &'a mut [f32]) -> &'a mut [f32] {
        if self.is_blank() {
            values.fill(0.0);
        }
        values
    }
}

fn cases(count: u64) -> impl Iterator<Item = Draws> {
    (0..count).map(|seed| Draws { rng: ChaCha8Rng::seed_from_u64(seed), seed })
}

/// Both forms change their own copy of `buffers`, and must leave the same bits, but for which NaN.
fn agree<const N: usize>(
    draws: &Draws,
    buffers: [Vec<f32>; N],
    specification: impl Fn([&mut [f32]; N]),
    kernel: impl Fn([&mut [f32]; N]),
) {
    let after = |form: &dyn Fn([&mut [f32]; N])| {
        let mut buffers = buffers.clone();
        form(buffers.each_mut().map(Vec::as_mut_slice));
        buffers
    };
    let expected = after(&specification);
    let sets = InstructionSet::available();
    // The narrower sets are slow, so they take the counts in turn, from one case to the next.
    let in_turn = sets.iter().map(|&set| (set, THREADS[draws.seed as usize / 4 % THREADS.len()]));
    for (set, count) in in_turn.chain(THREADS.map(|count| (sets[sets.len() - 1], count))) {
        let threads = Threads::new(count, 7).splitting_everything();
        let actual = set.run(|| threads.run(|| after(&kernel)));
        for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
            for (at, (expected, actual)) in expected.iter().zip(actual).enumerate() {
                assert!(
                    expected.to_bits() == actual.to_bits() || expected.is_nan() && actual.is_nan(),
                    "seed {} on {}, {count} threads: buffer {index} has {actual:e} at {at}, not {expected:e}",
                    draws.seed,
                    set.name(),
                );
            }
        }
    }
}

#[test]
fn affine_maps() {
    for mut draws in cases(60) {
        let [rows, inputs, outputs] = draws.sizes();
        let lens = [rows * inputs, inputs * outputs, outputs, rows * outputs, rows * outputs];
        let [x, weight, bias, residual, d_out] = lens.map(|len| draws.numbers(len));
        let bias = draws.rng.random_bool(0.5).then_some(&bias[..]);
        let residual = draws.rng.random_bool(0.5).then_some(&residual[..]);
        let buffers = [lens[0], lens[1], lens[2], lens[3]].map(|len| draws.numbers(len));
        let map = Linear { weight: &weight, bias, outputs };
        agree(
            &draws,
            buffers,
            |[d_x, d_weight, d_bias, out]| {
                out.copy_from_slice(&plain::linear(&x, &weight, outputs, bias, residual));
                plain::add_input_gradient(draws.so_far(d_x), &d_out, &weight, outputs);
                plain::add_weight_gradient(d_weight, &x, &d_out, outputs);
                plain::add_column_sums(d_bias, &d_out);
            },
            |[d_x, d_weight, d_bias, out]| {
                map.forward(&x, residual, out);
                map.backward(&x, &d_out, Some(draws.gradient(d_x)), d_weight, Some(d_bias));
            },
        );
    }
}

#[test]
fn feed_forward_layers() {
    for mut draws in cases(40) {
        let [rows, width, hidden] = draws.sizes();
        let lens = [width * hidden, hidden, hidden * width, width, rows * width, rows * width];
        let [up, up_bias, down, down_bias, x, residual] = lens.map(|len| draws.numbers(len));
        let (d_out, buffers) = (draws.numbers(rows * width), lens.map(|len| draws.numbers(len)));
        let layer =
            FeedForward { up: &up[..], up_bias: &up_bias, down: &down, down_bias: &down_bias };
        agree(
            &draws,
            buffers,
            |[up, up_bias, down, down_bias, d_x, out]| {
                let d_layer = FeedForward { up, up_bias, down, down_bias };
                out.copy_from_slice(&plain::feed_forward(
                    layer,
                    [&x, &residual, &d_out],
                    draws.so_far(d_x),
                    d_layer,
                ));
            },
            |[up, up_bias, down, down_bias, d_x, out]| {
                let mut middle = Buffer::default().holding(&vec![f32::NAN; 2 * rows * hidden]);
                let mut scratch = Scratch::default();
                layer.forward(&x, &residual, Some(&mut middle), out, &mut scratch);
                let d_layer = FeedForward { up, up_bias, down, down_bias };
                layer.backward(&x, &middle, &d_out, draws.gradient(d_x), d_layer, &mut scratch);
                if draws.seed % 8 < 4 {
                    out.fill(f32::NAN);
                    layer.forward(&x, &residual, None, out, &mut scratch);
                }
            },
        );
    }
}

#[test]
fn norms() {
    for mut draws in cases(60) {
        let [rows, width, _] = draws.sizes();
        let lens = [rows * width, rows * width, width];
        let [[x, d_out, gain], buffers] = [(); 2].map(|()| lens.map(|len| draws.numbers(len)));
        agree(
            &draws,
            buffers,
            |[out, d_x, d_gain]| {
                out.copy_from_slice(&plain::norm(&x, &gain, &d_out, draws.so_far(d_x), d_gain))
            },
            |[out, d_x, d_gain]| {
                norm::forward(&x, &gain, out);
                norm::backward(&x, &gain, &d_out, draws.gradient(d_x), d_gain);
            },
        );
    }
}

#[test]
fn attention() {
    for mut draws in cases(120) {
        let (groups, head_width) = (draws.among(&[1, 5, 17, 33, 257]), draws.among(&[2, 6, 8, 18]));
        let width = head_width * draws.among(&[1, 2, 3]);
        let [(queries, asking), (keys, asked)] = [(); 2].map(|()| draws.slots(groups));
        let lens = [asking, asking, asked, asked, 1, 1].map(|rows| rows * width);
        let [d_out, query_rows, key_rows, values, query_gain, key_gain] =
            lens.map(|len| draws.numbers(len));
        let rotation = draws.numbers(queries.per_group.max(keys.per_group) * head_width);
        let attention = Attention {
            queries: &queries,
            keys: &keys,
            head_width,
            query_gain: &query_gain,
            key_gain: &key_gain,
            rotation: draws.rng.random_bool(0.6).then_some(&rotation),
        };
        let inputs = Operands { queries: &query_rows[..], keys: &key_rows, values: &values };
        let buffers = lens.map(|len| draws.numbers(len));
        agree(
            &draws,
            buffers,
            |[out, queries, keys, values, d_query_gain, d_key_gain]| {
                let [queries, keys, values] = [queries, keys, values].map(|d| draws.so_far(d));
                let (d_inputs, d_gains) =
                    (Operands { queries, keys, values }, [d_query_gain, d_key_gain]);
                plain_attention::attend(attention, inputs, &d_out, out, d_inputs, d_gains);
            },
            |[out, queries, keys, values, d_query_gain, d_key_gain]| {
                let [queries, keys, values] = [queries, keys, values].map(|d| draws.gradient(d));
                let d_inputs = Operands { queries, keys, values };
                attention.forward(inputs, out);
                attention.backward(inputs, &d_out, d_inputs, [d_query_gain, d_key_gain]);
            },
        );
    }
}

#[test]
fn lookups_and_their_gradients() {
    for mut draws in cases(60) {
        let (columns, height) = (draws.among(&SHORT), draws.among(&SHORT));
        let source = draws.numbers(height * columns);
        let (mut terms, mut ends) = (Vec::new(), Vec::new());
        for count in [0, 1, 1, 2, 2, 2, 3, 9, draws.among(&LONG)] {
            for _ in 0..count {
                let weight = [1.0, 1.0, 1.0 / 3.0, -0.7][draws.among(&[0, 1, 2, 3])];
                terms.push((draws.rng.random_range(0..height), weight));
            }
            ends.push(terms.len());
        }
        let buffers = [(); 2].map(|()| draws.numbers(ends.len() * columns));
        agree(
            &draws,
            buffers,
            |[out, gradient]| {
                let gradient = draws.so_far(gradient);
                for at in 0..out.len() {
                    let own = &terms[(at / columns).checked_sub(1).map_or(0, |row| ends[row])
                        ..ends[at / columns]];
                    let value = |row: usize| source[row * columns + at % columns];
                    out[at] = plain::weighted_sum(own.iter().map(|&(row, w)| (value(row), w)));
                    let term = |index: usize| (value(own[index].0), own[index].1 as f32);
                    gradient[at] = plain::chunked(gradient[at], own.len(), term);
                }
            },
            |[out, gradient]| {
                let rows = terms.iter().map(|&(row, w)| (&source[row * columns..][..columns], w));
                weighted_sums(out, columns, &Vec::from_iter(rows), &ends);
                let narrow = Vec::from_iter(terms.iter().map(|&(row, w)| (row as u32, w as f32)));
                let ends = Vec::from_iter(ends.iter().map(|&end| end as u32));
                add_gathered(draws.gradient(gradient), columns, &source, &narrow, &ends);
            },
        );
    }
}

#[test]
fn elementwise_kernels() {
    for mut draws in cases(60) {
        let len = 2 * draws.sizes()[0];
        let [x, slopes] = [(); 2].map(|()| draws.numbers(len));
        let update =
            Update::new(draws.among(&SHORT), 0.003, 0.01, [0.999, 0.95][draws.among(&[0, 1])]);
        let (frequencies, inputs) = (draws.numbers(len / 2), draws.numbers(2));
        let mut buffers = [(); 8].map(|()| draws.numbers(len));
        buffers[7].iter_mut().for_each(|square| *square = square.abs());
        agree(
            &draws,
            buffers,
            |[out, d_x, sums, waves, weights, gradient, mean, square]| {
                let d_x = draws.so_far(d_x);
                for at in 0..len {
                    let (value, slope) = plain::gelu(x[at]);
                    (out[at], d_x[at]) = (value, libm::fmaf(slope, slopes[at], d_x[at]));
                    sums[at] = libm::fmaf(x[at], 0.3, sums[at]);
                    let turns_per_unit = frequencies[at / 2] / std::f32::consts::TAU;
                    for &input in &inputs {
                        waves[at] +=
                            plain::sine(libm::fmaf(turns_per_unit, input, [0.0, 0.25][at % 2]));
                    }
                    [weights[at], mean[at], square[at]] =
                        plain::adam(update, [weights[at], gradient[at], mean[at], square[at]]);
                    gradient[at] = 0.0;
                }
            },
            |[out, d_x, sums, waves, weights, gradient, mean, square]| {
                gelu::forward(&x, out);
                gelu::backward(&x, &slopes, draws.gradient(d_x));
                rows::add_scaled(sums, &x, 0.3);
                Waves::new(frequencies.clone()).add(&inputs, waves);
                update.apply(weights, gradient, mean, square);
            },
        );
    }
}

#[test]
fn buffers_longer_or_shorter_than_the_input_are_left_alone_past_its_end() {
    let (x, mut out) = ([1.0; 16], [7.0; 40]);
    gelu::forward(&x, &mut out);
    gelu::backward(&x, &[1.0; 40], Gradient::so_far(&mut out));
    norm::backward(&x, &x[..4], &x, Gradient::blank(&mut [0.0; 16]), &mut out);
    assert_eq!(out[16..], [7.0; 24]);

    let [queries, keys] = [vec![Some(0)], vec![]].map(|rows| Slots { per_group: 1, rows });
    let gain = &x[..2];
    let attention = Attention {
        queries: &queries,
        keys: &keys,
        head_width: 2,
        query_gain: gain,
        key_gain: gain,
        rotation: None,
    };
    attention.forward(Operands { queries: gain, keys: &[], values: &[] }, &mut out);
    assert_eq!(out[..2], [0.0; 2]);
}
