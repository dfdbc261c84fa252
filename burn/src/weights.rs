//! The digest of a module's weights, for the record's trace.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;

/// Covers the shape and the bits of every parameter and running statistic, in the order of the
/// module's fields. Burn's IDs of parameters are random, so they are left out.
pub(crate) fn digest<B: Backend>(module: &impl Module<B>) -> String {
    let mut digest = Digest(blake3::Hasher::new());
    module.visit(&mut digest);
    digest.0.finalize().to_hex()[..16].to_owned()
}

struct Digest(blake3::Hasher);

impl Digest {
    fn add(&mut self, data: &TensorData) {
        for length in [data.rank()].iter().chain(data.shape.iter()) {
            self.0.update(&(*length as u64).to_le_bytes());
        }
        self.0.update(data.as_bytes());
    }
}

impl<B: Backend> ModuleVisitor<B> for Digest {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<B, D>>) {
        self.add(&parameter.val().into_data());
    }

    fn visit_int<const D: usize>(&mut self, parameter: &Param<Tensor<B, D, Int>>) {
        self.add(&parameter.val().into_data());
    }

    fn visit_bool<const D: usize>(&mut self, parameter: &Param<Tensor<B, D, Bool>>) {
        self.add(&parameter.val().into_data());
    }
}

#[cfg(test)]
mod tests {
    use burn_flex::Flex;

    use super::*;

    fn of<const ROWS: usize, const COLUMNS: usize>(values: [[f32; COLUMNS]; ROWS]) -> String {
        digest(&Param::from_tensor(Tensor::<Flex, 2>::from_data(values, &Default::default())))
    }

    #[test]
    fn a_digest_sees_the_last_bit_and_the_shape_but_not_the_layout_in_memory() {
        assert_ne!(of([[1.0, 2.0]]), of([[1.0, 2.0_f32.next_up()]]));
        assert_ne!(of([[1.0, 2.0]]), of([[1.0], [2.0]]));
        let turned = Tensor::<Flex, 2>::from_data([[1.0, 3.0], [2.0, 4.0]], &Default::default());
        assert_eq!(digest(&Param::from_tensor(turned.transpose())), of([[1.0, 2.0], [3.0, 4.0]]));
    }
}
