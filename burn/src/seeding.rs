//! Ties a backend's random generator to the seed of the cell.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;
use proof_runner::Context;

/// Makes a module whose first weights depend only on the cell's seed, on `name` and on the backend.
///
/// Burn draws a parameter when it is first used, from one generator for the whole process, and a
/// clone that is made before then draws values of its own. So this seeds the generator from the
/// stream called `name`, calls `init`, and draws every parameter at once. Dropout and other later
/// draws go on from there, so make and train one model at a time, on one thread.
pub fn seeded<B: Backend, M: Module<B>>(
    cx: &Context,
    name: &str,
    device: &B::Device,
    init: impl FnOnce(&B::Device) -> M,
) -> M {
    seed::<B>(cx, name, device);
    let module = init(device);
    module.visit(&mut Draw);
    module
}

pub(crate) fn seed<B: Backend>(cx: &Context, name: &str, device: &B::Device) {
    B::seed(device, cx.stream(name).integer(0, usize::MAX) as u64);
}

struct Draw;

impl<B: Backend> ModuleVisitor<B> for Draw {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<B, D>>) {
        parameter.val();
    }

    fn visit_int<const D: usize>(&mut self, parameter: &Param<Tensor<B, D, Int>>) {
        parameter.val();
    }

    fn visit_bool<const D: usize>(&mut self, parameter: &Param<Tensor<B, D, Bool>>) {
        parameter.val();
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::sync::{Mutex, MutexGuard, PoisonError};

    use burn::nn::{Linear, LinearConfig};
    use burn_flex::Flex;
    use proof_runner::{Accelerator, Device};

    use super::*;
    use crate::weights::digest;

    /// Tests run on threads, and the process has one generator.
    pub(crate) fn own_generator() -> MutexGuard<'static, ()> {
        static GENERATOR: Mutex<()> = Mutex::new(());
        GENERATOR.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn context(seed: u64, steps: Option<usize>) -> Context {
        Context::for_test(seed, steps, Device::new(Accelerator::Cpu, "flex", "CPU"))
    }

    fn layer(seed: u64, name: &str) -> Linear<Flex> {
        let init = |device: &_| LinearConfig::new(3, 2).init(device);
        seeded::<Flex, _>(&context(seed, None), name, &Default::default(), init)
    }

    #[test]
    fn first_weights_follow_the_seed_and_the_name_and_not_the_order_of_use() {
        let _generator = own_generator();
        let (first, other_name, other_seed) = (layer(1, "a"), layer(1, "b"), layer(2, "a"));
        let (clone, again) = (first.clone(), layer(1, "a"));
        let [other_seed, clone, again, other_name, first] =
            [other_seed, clone, again, other_name, first].map(|layer| digest(&layer));
        assert_eq!([&clone, &again], [&first, &first]);
        assert!(other_name != first && other_seed != first && other_name != other_seed);
    }
}
