//! Normal draws by the ziggurat method (Marsaglia and Tsang 2000, as amended by Doornik 2005).
//!
//! The constants and the use of each random bit are those of `rand_distr::StandardNormal`, so that
//! a seed gives the same draws with either. Only in the tails, where that one calls the platform's
//! `ln`, can the last bit differ.

use std::sync::LazyLock;

use rand::distr::Open01;
use rand::{Rng, RngExt};

use crate::{exp, ln};

const LAYERS: usize = 256;
const TAIL_START: f64 = 3.654_152_885_361_009;
/// Of each layer. The lowest includes the tail.
const AREA: f64 = 0.004_928_673_233_99;
/// The layers whose width `rand_distr`'s table rounds differently, and by how many units in the last
/// place. Without these, a third of all draws would differ from its draws in their last bits.
#[rustfmt::skip]
const ROUNDINGS: [(usize, i64); 19] = [
    (54, 1), (81, 1), (85, 1), (86, -1), (87, -1), (102, 1), (127, 1), (137, -1), (145, 1), (146, 1),
    (149, 1), (175, -1), (186, -1), (204, 1), (206, -1), (224, -2), (225, 1), (226, 1), (234, 1),
];

/// Layers of equal area that cover the right half of the density, from the lowest up.
struct Ziggurat {
    widths: [f64; LAYERS + 1],
    /// The density at each width.
    heights: [f64; LAYERS + 1],
}

static ZIGGURAT: LazyLock<Ziggurat> = LazyLock::new(|| {
    let mut widths = [0.0; LAYERS + 1];
    widths[0] = AREA / density(TAIL_START);
    widths[1] = TAIL_START;
    for layer in 2..LAYERS {
        let below = widths[layer - 1];
        let width = (-2.0 * ln(AREA / below + density(below))).sqrt();
        let units = ROUNDINGS.iter().find(|(at, _)| *at == layer).map_or(0, |(_, units)| *units);
        widths[layer] = f64::from_bits(width.to_bits().wrapping_add_signed(units));
    }
    Ziggurat { widths, heights: widths.map(density) }
});

/// A draw from the normal distribution with mean 0 and variance 1.
pub fn standard_normal<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    let Ziggurat { widths, heights } = &*ZIGGURAT;
    loop {
        let bits = rng.next_u64();
        let layer = usize::from(bits as u8);
        // The top 52 bits, spread exactly over [-1, 1).
        let across = (bits >> 12) as f64 * (2.0 * f64::EPSILON) - 1.0;
        let x = across * widths[layer];
        if x.abs() < widths[layer + 1] {
            return x;
        }
        if layer == 0 {
            return tail(rng).copysign(across);
        }
        let (floor, ceiling) = (heights[layer], heights[layer + 1]);
        if ceiling + (floor - ceiling) * rng.random::<f64>() < density(x) {
            return x;
        }
    }
}

/// Scaled to 1 at zero.
fn density(x: f64) -> f64 {
    exp(-x * x / 2.0)
}

/// A draw beyond [`TAIL_START`], by rejection from an exponential (Marsaglia 1964).
fn tail<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    loop {
        let excess = -ln(rng.sample(Open01)) / TAIL_START;
        if excess * excess <= -2.0 * ln(rng.sample(Open01)) {
            return TAIL_START + excess;
        }
    }
}
