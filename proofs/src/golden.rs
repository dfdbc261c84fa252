//! Pins the bits: three steps of proofs that together use every operation, objective and kind of
//! field, on each instruction set at hand and on 1, 2, 3 and 7 threads. It starts no process, so that
//! it also runs under qemu-user.
//!
//! A digest here moves only with the data, the model or the order of the arithmetic. Know which
//! before you change one, and expect every record to go stale with it.

use std::cell::RefCell;

use proof_kernels::InstructionSet;
use proof_runner::{Accelerator, Context, Device, Measurements, Result, Stream};

use crate::support::{Branch, Field, Splits, Training, row, train};

thread_local!(static TRACES: RefCell<Vec<(usize, String)>> = RefCell::default());

pub fn note(trace: &[(usize, String)]) {
    TRACES.with_borrow_mut(|traces| traces.extend_from_slice(trace));
}

/// The digest covers the traces, and the measurements, whose debug form keeps every bit.
fn pin(prove: fn(&Context) -> Result<Measurements>, golden: &str) {
    let sets = InstructionSet::available();
    let widest = sets[sets.len() - 1];
    let mut ways = Vec::from_iter(sets.into_iter().map(|set| (set, 1)));
    ways.extend([7, 2, 3].map(|threads| (widest, threads)));
    // Emulation is too slow for more than the last.
    if std::env::var_os("GOLDEN_WIDEST_ONLY").is_some() {
        ways.drain(..ways.len() - 1);
    }
    for (set, threads) in ways {
        let device = Device::new(Accelerator::Cpu, "tuned", "CPU");
        let cx = Context::for_test(1, Some(3), device).with_threads(threads);
        let all = format!("{:?}", (set.run(|| prove(&cx)).unwrap(), TRACES.take()));
        assert_eq!(
            &blake3::hash(all.as_bytes()).to_hex()[..16],
            golden,
            "on {}, with {threads} threads: {all}",
            set.name()
        );
    }
}

#[test]
fn hashes_and_binary_cross_entropy() {
    pin(crate::relational::unseen_hash_equality::prove, "300ca14b95f8dfb3");
}

#[test]
fn numbers_in_ragged_nested_lists_and_squared_error() {
    pin(crate::structure::lengths_of_inner_lists::prove, "744217ec1b95ccf2");
}

#[test]
fn means() {
    pin(crate::aggregation::average_ignores_repetition::prove, "bcabf18d09c4d676");
}

#[test]
fn dates_and_cross_entropy() {
    pin(crate::temporal::month_from_day_of_year::prove, "6ec307e9d74d52c9");
}

#[test]
fn absolute_error() {
    pin(crate::relational::best_payload_pooled::prove, "df04e5e2137ff583");
}

#[test]
fn sets_categories_and_booleans() {
    pin(crate::calibration::signal_and_noise::prove, "68cf5ea0de83598e");
}

#[test]
fn the_other_fields_with_masking_and_matching() {
    pin(medley, "873b6d07849ce0aa");
}

/// The proofs of these parts are too large to emulate, so one small model has them all.
fn medley(cx: &Context) -> Result<Measurements> {
    let label = |rng: &mut Stream| rng.integer(0, 19).to_string();
    let data = Splits::of_rows(cx, [24, 8, 8], |rng| {
        let [left, right] = [(); 2].map(|()| {
            let id = label(rng);
            vec![row! { id, price: rng.uniform(1.0, 9.0), secret: rng.coin() }; rng.integer(0, 2)]
        });
        row! {
            city: label(rng),
            shop: label(rng),
            taste: vec![rng.normal(), rng.normal()],
            left,
            right,
            size: ["small", "large"][rng.integer(0, 1)],
            wishes: vec![label(rng), label(rng)],
        }
    })?;
    let side = |name| {
        let price = Field::quantile("price").masked_at(0.3).skipped_where("secret");
        Branch::list(name, 2).heads(2).with(Field::hash("id")).with(price)
    };
    let schema = Branch::root("medley")
        .heads(2)
        .matching_lists()
        .with(Field::category("city").dropout(0.2))
        .with(Field::cluster("shop", 2..=3).masked_at(0.3))
        .with(Field::vector("taste", 2).masked_at(0.3))
        .with(side("left"))
        .with(side("right"))
        .with(Field::enumeration("size", &["small", "large"]).hidden())
        .with(Field::set("wishes").hidden());
    let mut model = train(cx, &schema, 16, Training::adamw(0.01).batch(16).steps(3), &data)?;
    let mut measured = model.measurements();
    let embedded = model.embed(&data.test)?.concat();
    measured.add("embedded", embedded.iter().sum::<f64>());
    measured.add("large", model.probability_of(&data.test, "size", "large")?.iter().sum::<f64>());
    Ok(measured)
}
