//! Whether a device computes what the CPU does: one forward and one backward pass from the same
//! weights, through a schema with every field type, reduction and loss, nesting and padding.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    Accelerator, Backend, Branch, DatePart, Design, Device, Field, Row,
    encode::{Answers, Encoder},
    engine::Matrix,
    error::Result,
    model::score,
    network::{Batch, Network},
    row,
};

/// How far a device is from the reference: the largest difference in any matrix, as a share of
/// that matrix's largest entry. NaN if either side is not finite.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Parity {
    /// Over the loss and each target's head, one-column heads included.
    pub value_error: f64,
    /// Over the gradient of each weight.
    pub gradient_error: f64,
    /// The most that either may be.
    pub tolerance: f64,
}

impl Device {
    /// Compares it with flex on the CPU, or flex itself with the tuned kernels.
    ///
    /// # Errors
    /// If the reference cannot be opened.
    pub fn parity(&self) -> Result<Parity> {
        let reference =
            if self.backend() == Backend::Flex { Backend::Tuned } else { Backend::Flex };
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let rows = Vec::from_iter((0..19).map(|_| sample_row(&mut rng)));
        let reference = Self::open(reference, Accelerator::Cpu, 1)?;
        let [expected, actual] = trial([&reference, self], &sample_schema(), 24, &rows, &mut rng)?;
        Ok(Parity {
            value_error: worst_error(&expected.values, &actual.values),
            gradient_error: worst_error(&expected.gradients, &actual.gradients),
            // A GPU may multiply in TF32, which keeps ten bits of each factor.
            tolerance: if self.accelerator() == Accelerator::Cpu { 1e-3 } else { 3e-2 },
        })
    }
}

struct Outcome {
    values: Vec<Vec<f32>>,
    gradients: Vec<Vec<f32>>,
}

fn trial(
    devices: [&Device; 2],
    schema: &Branch,
    width: usize,
    rows: &[Row],
    rng: &mut ChaCha8Rng,
) -> Result<[Outcome; 2]> {
    let encoder = Encoder::fit(schema, rows)?;
    let (network, mut weights) = Network::new(&encoder, Design::new(width), rng);
    // Weights that start at 0 or 1 would hide mistakes in what they multiply.
    for weight in weights.iter_mut().flat_map(|matrix| &mut matrix.values) {
        *weight += rng.random_range(-0.1..0.1);
    }
    let mut stored: Vec<Matrix> = Vec::new();
    let columns = encoder.encode(rows, Answers::Required, &mut stored)?;
    let batch = Batch { columns: &columns, rows: &Vec::from_iter(0..rows.len()), salt: 1 };
    Ok(devices.map(|device| {
        let mut engine = device.engine(&weights);
        engine.store(stored.clone());
        let outputs = score(&network, &mut *engine, batch, true);
        let mut values = vec![engine.take_losses()];
        for output in outputs {
            let head = engine.read(output.tokens.var);
            let rows = output.tokens.slots.rows.iter().flatten();
            values.push(
                rows.flat_map(|&row| &head[row as usize * output.columns..][..output.columns])
                    .copied()
                    .collect(),
            );
        }
        Outcome { values, gradients: engine.gradients() }
    }))
}

fn worst_error(expected: &[Vec<f32>], actual: &[Vec<f32>]) -> f64 {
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

fn sample_schema() -> Branch {
    let lines = Branch::list("lines", 3)
        .pooled(2, 1)
        .with(Field::boolean("asked"))
        .with(Field::number("price").masked_where("asked"));
    let orders = Branch::list("orders", 2)
        .unreduced()
        .with(Field::hash("id"))
        .with(lines)
        .with(Field::category("status").hidden());
    let notes = Branch::list("notes", 2).layers(0).averaged().with(Field::set("tags"));
    Branch::root("customer")
        .heads(2)
        .matching_lists()
        .with(Field::date("joined", &[DatePart::DayOfYear, DatePart::HourOfDay]))
        .with(Field::category("region"))
        .with(orders)
        .with(notes)
        .with(Field::boolean("stays").hidden())
        .with(Field::number("spend").hidden().absolute_error())
}

fn sample_row(rng: &mut ChaCha8Rng) -> Row {
    fn some<T>(
        rng: &mut ChaCha8Rng,
        most: usize,
        mut item: impl FnMut(&mut ChaCha8Rng) -> T,
    ) -> Vec<T> {
        (0..rng.random_range(0..=most)).map(|_| item(rng)).collect()
    }
    let label = |rng: &mut ChaCha8Rng| rng.random_range('a'..='c').to_string();
    let line = |rng: &mut ChaCha8Rng| {
        let asked = rng.random_bool(0.5);
        row! { asked, price: (asked || rng.random_bool(0.7)).then_some(rng.random::<f64>()) }
    };
    let order = |rng: &mut ChaCha8Rng| {
        let id = rng.random_bool(0.8).then_some(label(rng));
        row! { id, lines: some(rng, 3, line), status: label(rng) }
    };
    let joined = chrono::DateTime::from_timestamp(rng.random_range(0..1 << 30), 0);
    row! {
        joined: joined.map(|time| time.naive_utc()),
        region: rng.random_bool(0.8).then_some(label(rng)),
        orders: some(rng, 2, order),
        notes: some(rng, 2, |rng| row! { tags: some(rng, 3, label) }),
        stays: rng.random_bool(0.5),
        spend: rng.random::<f64>(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tuned_network_agrees_with_burn_at_odd_sizes() {
        let flex = Device::open(Backend::Flex, Accelerator::Cpu, 1).unwrap();
        for (width, count) in [(8, 7), (24, 17), (40, 33), (64, 131)] {
            let mut rng = ChaCha8Rng::seed_from_u64(count);
            let rows = Vec::from_iter((0..count).map(|_| sample_row(&mut rng)));
            let [plain, fused] =
                trial([&flex, &Device::tuned()], &sample_schema(), width, &rows, &mut rng).unwrap();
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
    fn one_wrong_entry_or_a_nan_is_seen() {
        let expected = [vec![100.0, 1.0], vec![0.5]];
        assert_eq!(worst_error(&expected, &expected), 0.0);
        assert_eq!(worst_error(&expected, &[vec![100.0, 1.0], vec![0.25]]), 0.5);
        assert!(worst_error(&expected, &[vec![100.0, f32::NAN], vec![0.5]]).is_nan());
        assert!(worst_error(&expected, &[vec![100.0, 1.0], vec![]]).is_nan());
    }
}
