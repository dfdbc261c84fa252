//! Whether a device computes what the CPU does, from the same weights.

mod network;
mod operations;

use self::operations::Numbers;
use crate::{Accelerator, Backend, Device, engine::digest, error::Result};

/// How far a device is from the reference: the largest difference in any matrix, as a share of
/// that matrix's largest entry. NaN if either side is not finite.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Parity {
    /// Over the loss and each target's head, one-column heads included.
    pub value_error: f64,
    /// Over the gradient of each weight.
    pub gradient_error: f64,
    /// The most that either may be. Zero means equal bits, and any difference then counts for more.
    pub tolerance: f64,
}

impl Device {
    /// Compares tuned and tch with flex, and the other backends with tuned. The fused GPU kernels are
    /// also compared one by one, and on cuda they must give the same bits.
    ///
    /// # Errors
    /// If the reference cannot be opened, or the device fails.
    pub fn parity(&self) -> Result<Parity> {
        use Numbers::*;
        let (reference, tolerance, kinds): (_, _, &[_]) = match self.backend() {
            Backend::Cuda => (Backend::Tuned, 0.0, &[Ragged, Subnormal, NotFinite]),
            Backend::Wgpu => (Backend::Tuned, 1e-3, &[Ragged]),
            Backend::Flex => (Backend::Tuned, 1e-3, &[]),
            // LibTorch may multiply in TF32, which keeps ten bits of each factor.
            Backend::Tch if self.accelerator() != Accelerator::Cpu => (Backend::Flex, 3e-2, &[]),
            Backend::Tuned | Backend::Tch => (Backend::Flex, 1e-3, &[]),
        };
        let reference = Self::open(reference, Accelerator::Cpu, 1)?;
        let measure = if tolerance == 0.0 { bit_error } else { worst_error };
        let mut worst = [0.0; 2];
        let mut compare = |trial: &dyn Fn(&Self) -> Result<Outcome>| -> Result<()> {
            let errors = trial(&reference)?.errors(&trial(self)?, measure);
            for (worst, error) in worst.iter_mut().zip(errors) {
                *worst = if error > *worst || error.is_nan() { error } else { *worst };
            }
            Ok(())
        };
        compare(&|device| network::trial(device, 24, 19))?;
        for &kind in kinds {
            for size in operations::SIZES {
                compare(&|device| operations::trial(device, size, kind))?;
            }
        }
        Ok(Parity { value_error: worst[0], gradient_error: worst[1], tolerance })
    }
}

type Matrices = [Vec<f32>];

#[derive(Default)]
struct Outcome {
    values: Vec<Vec<f32>>,
    gradients: Vec<Vec<f32>>,
}

impl Outcome {
    fn errors(&self, actual: &Self, measure: fn(&Matrices, &Matrices) -> f64) -> [f64; 2] {
        [measure(&self.values, &actual.values), measure(&self.gradients, &actual.gradients)]
    }
}

/// Zero for the same bits, NaN apart. Otherwise no less than a last place.
fn bit_error(expected: &Matrices, actual: &Matrices) -> f64 {
    let bits =
        |matrices: &Matrices| Vec::from_iter(matrices.iter().map(|matrix| digest([&**matrix])));
    match bits(expected) == bits(actual) {
        true => 0.0,
        false => worst_error(expected, actual).max(f32::EPSILON.into()),
    }
}

fn worst_error(expected: &Matrices, actual: &Matrices) -> f64 {
    let same_shapes = expected.iter().map(Vec::len).eq(actual.iter().map(Vec::len));
    if !same_shapes || !expected.iter().chain(actual).flatten().all(|value| value.is_finite()) {
        return f64::NAN;
    }
    let largest = |values: &mut dyn Iterator<Item = f32>| values.map(f32::abs).fold(0.0, f32::max);
    // A gradient that should be zero is all rounding, so it is measured against the others.
    let floor = 1e-3 * largest(&mut expected.iter().flatten().copied());
    f64::from(largest(&mut expected.iter().zip(actual).map(|(expected, actual)| {
        let difference = largest(&mut expected.iter().zip(actual).map(|(a, b)| a - b));
        difference / largest(&mut expected.iter().copied()).max(floor)
    })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tuned_network_agrees_with_burn_at_odd_sizes() {
        let flex = Device::open(Backend::Flex, Accelerator::Cpu, 1).unwrap();
        for (width, count) in [(8, 7), (24, 17), (40, 33), (64, 131)] {
            let [plain, fused] = [&flex, &Device::tuned()]
                .map(|device| network::trial(device, width, count).unwrap());
            let errors = [
                worst_error(&plain.values, &fused.values),
                worst_error(&plain.gradients, &fused.gradients),
            ];
            assert!(errors.iter().all(|error| *error < 2e-4), "width {width}: {errors:?}");
            let untrained = fused
                .gradients
                .iter()
                .filter(|gradient| gradient.iter().all(|slope| *slope == 0.0));
            assert!(untrained.count() <= 2, "the sample should reach nearly every weight");
        }
    }

    #[test]
    fn each_operation_agrees_with_burn_across_the_edge_of_a_chunk() {
        let flex = Device::open(Backend::Flex, Accelerator::Cpu, 1).unwrap();
        for size in operations::SIZES {
            let [plain, fused] = [&flex, &Device::tuned()]
                .map(|device| operations::trial(device, size, Numbers::Dense).unwrap());
            let errors = plain.errors(&fused, worst_error);
            assert!(errors.iter().all(|error| *error < 2e-4), "size {size}: {errors:?}");
        }
    }

    #[test]
    fn equal_bits_leave_no_room_for_a_last_place_or_the_sign_of_zero() {
        let expected = [vec![1.0, 0.0, f32::NAN]];
        assert_eq!(bit_error(&expected, &[vec![1.0, 0.0, -f32::NAN]]), 0.0);
        for wrong in [[1.0f32.next_up(), 0.0, f32::NAN], [1.0, -0.0, f32::NAN], [1.0, 0.0, 1.0]] {
            assert!(bit_error(&expected, &[wrong.into()]) > 0.0);
        }
    }

    #[test]
    fn one_wrong_entry_or_a_nan_is_seen() {
        let expected = [vec![100.0, 1.0], vec![0.5]];
        assert_eq!(worst_error(&expected, &expected), 0.0);
        assert_eq!(worst_error(&expected, &[vec![100.0, 1.0], vec![0.25]]), 0.5);
        assert!(worst_error(&expected, &[vec![100.0, f32::NAN], vec![0.5]]).is_nan());
        assert!(worst_error(&expected, &[vec![100.0, 1.0], vec![]]).is_nan());
    }
}
