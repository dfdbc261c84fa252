use proof_model::{Accelerator, Backend, Progress};

use super::*;

#[test]
fn a_masked_or_skipped_value_cannot_reach_any_answer() {
    let rows = orders(60);
    let mut model = trained(&orders_schema(), &rows);
    let poisoned = |flags: &[&str]| {
        let line = |line: &Row| match flags.iter().any(|flag| line.boolean(flag)) {
            true => line.clone().with("price", 1e3),
            false => line.clone(),
        };
        let lines = |row: &Row| Vec::from_iter(row.list("lines").iter().map(line));
        Vec::from_iter(rows.iter().map(|row| row.clone().with("lines", lines(row))))
    };
    let honest = answers(&mut model, &rows);
    assert_eq!(honest, answers(&mut model, &poisoned(&["void", "asked", "secret"])));
    let shown =
        Vec::from_iter(poisoned(&["secret"]).into_iter().map(|row| row.with("weight", 9.0)));
    assert_ne!(honest, answers(&mut model, &shown));
}

/// Content is encoded once for all epochs, so here the value is at hand when it is masked.
#[test]
fn a_value_masked_at_random_cannot_be_copied() {
    let rng = &mut rng(4);
    let coins = Vec::from_iter((0..512).map(|_| rng.random_bool(0.5)));
    let fields: [(_, fn(bool) -> _); 5] = [
        (Field::number("x"), |coin| proof_model::Value::from(f64::from(coin))),
        (Field::boolean("x"), Into::into),
        (Field::category("x"), |coin| coin.to_string().into()),
        (Field::set("x"), |coin| vec![coin.to_string()].into()),
        (Field::vector("x", 1), |coin| vec![2.0 * f64::from(coin)].into()),
    ];
    for (field, value) in fields {
        let rows = Vec::from_iter(coins.iter().map(|&coin| row! { x: value(coin) }));
        let mut model = new(&Branch::root("r").with(field.clone().masked_at(0.5)), &rows);
        let mut last = f64::NAN;
        let training = Training::adam(0.01).steps(80).validate_every(1);
        let report = |progress| {
            if let Progress::ValidationLoss(_, loss) = progress {
                last = loss;
            }
        };
        model.train(training, &rows, &rows, rng, report).unwrap();
        assert!(last > 0.6, "{}: {last}", field.type_name());
    }
}

#[test]
fn exposure_follows_the_flags_and_draws_only_for_training() {
    let rows = orders(400);
    let model = new(&orders_schema(), &rows);
    for (row, slots) in rows.iter().zip(model.exposure(&rows, "lines.price", None).unwrap()) {
        for (index, slot) in slots.iter().enumerate() {
            let expected = row.list("lines").get(index).map_or([false; 3], |line| {
                let has_token = !line.boolean("void") && !line.boolean("secret");
                [has_token, has_token && !line.boolean("asked"), line.boolean("asked")]
            });
            assert_eq!([slot.has_token, slot.has_value, slot.is_target], expected);
        }
    }
    let targets = |rng: Option<&mut dyn rand::Rng>| {
        let slots = model.exposure(&rows, "taste", rng).unwrap().concat();
        slots.iter().filter(|slot| slot.is_target).count()
    };
    assert_eq!(targets(None), 100);
    assert!(targets(Some(&mut rng(1))).abs_diff(100 + 90) < 30);
}

#[test]
fn burn_follows_the_same_path_through_masks_dropout_and_groups() {
    let rows = orders(40);
    let flex = Device::open(Backend::Flex, Accelerator::Cpu, 1).unwrap();
    let [fused, plain] = [Device::tuned(), flex].map(|device| {
        let mut model =
            Model::new(&orders_schema(), Design::new(8), &rows, &device, &mut rng(1)).unwrap();
        train(&mut model, &rows, 4);
        train(&mut model, &rows, 2);
        answers(&mut model, &rows)
    });
    assert_eq!(fused.len(), plain.len());
    assert!(fused.iter().zip(&plain).all(|(a, b)| (a - b).abs() < 0.01 * (1.0 + b.abs())));
}

#[test]
fn a_skipped_value_shapes_no_scale_and_no_vocabulary() {
    let schema = Branch::root("r")
        .heads(2)
        .with(Field::number("x").skipped_where("off"))
        .with(Field::category("city").skipped_where("off"))
        .with(Field::number("y").hidden());
    let [honest, poisoned] = [(0.0, "a"), (1e9, "z")].map(|(x, city)| {
        let rows = [(1.0, "a", false), (2.0, "b", false), (x, city, true)]
            .map(|(x, city, off)| row! { x, city, off, y: f64::from(off) });
        let mut model = trained(&schema, &rows);
        model.admit(&rows).unwrap();
        model.snapshot().unwrap()
    });
    assert!(honest == poisoned);
}

/// At a rate of zero and with the rows in order, only the masks can change a loss.
#[test]
fn training_draws_new_masks_in_each_epoch() {
    let rows = Vec::from_iter((0..64).map(|x| row! { x: f64::from(x) }));
    let mut model = new(&Branch::root("r").with(Field::number("x").masked_at(0.5)), &rows);
    let mut losses = Vec::new();
    let report = |progress| {
        if let Progress::Loss(_, loss) = progress {
            losses.push(loss);
        }
    };
    model.train(Training::adam(0.0).in_order().steps(2), &rows, &[], &mut rng(2), report).unwrap();
    assert_ne!(losses[0], losses[1]);
}

/// A head starts at zero, so a target at its mean has an error of exactly zero.
#[test]
fn burn_takes_the_same_slope_where_an_absolute_error_is_zero() {
    let rows = [1.0, 2.0, 3.0].map(|y| row! { x: y, y });
    let target = Field::number("y").hidden().absolute_error();
    let schema = Branch::root("r").with(Field::number("x")).with(target);
    let flex = Device::open(Backend::Flex, Accelerator::Cpu, 1).unwrap();
    let [fused, plain] = [Device::tuned(), flex].map(|device| {
        let mut model = Model::new(&schema, Design::new(8), &rows, &device, &mut rng(1)).unwrap();
        train(&mut model, &rows, 1);
        model.predict(&rows, "y").unwrap().numbers()
    });
    assert!(fused.iter().zip(&plain).all(|(a, b)| (a - b).abs() < 1e-4), "{fused:?} {plain:?}");
}
