//! Random draws that are a function of where they are made, so that their order does not matter.

/// The SplitMix64 finaliser (Steele, Lea and Flood, 2014).
pub(crate) fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// What a draw decides. Draws for different purposes are independent.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Masking,
    Dropout,
    Grouping,
    DecoderDropout,
}

/// True with probability `rate`, independently for each seed, purpose and place.
pub(crate) fn happens(rate: f64, seed: u64, purpose: Purpose, place: &[usize]) -> bool {
    let step = |bits: u64, part: usize| {
        scramble(bits.wrapping_add(0x9e37_79b9_7f4a_7c15u64.wrapping_mul(part as u64 + 1)))
    };
    rate > 0.0 && {
        let bits = place.iter().copied().fold(step(seed, purpose as usize), step);
        ((bits >> 11) as f64) < rate * (1u64 << 53) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_keep_their_rate_and_are_independent_of_each_other() {
        let share = |both: &dyn Fn(usize) -> bool| (0..40_000).filter(|&at| both(at)).count();
        let first = |at| happens(0.5, 0, Purpose::Masking, &[0, at]);
        assert!(share(&first).abs_diff(20_000) < 400);
        let others: [&dyn Fn(usize) -> bool; 4] = [
            &|at| happens(0.5, 1, Purpose::Masking, &[0, at]),
            &|at| happens(0.5, 0, Purpose::Dropout, &[0, at]),
            &|at| happens(0.5, 0, Purpose::Masking, &[1, at]),
            &|at| first(at + 1),
        ];
        for other in others {
            assert!(share(&|at| first(at) && other(at)).abs_diff(10_000) < 400);
        }
        assert_eq!(share(&|at| happens(1.0, 0, Purpose::Dropout, &[at])), 40_000);
    }
}
