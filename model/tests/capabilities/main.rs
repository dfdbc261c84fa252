//! Masking, labels, edits, saving and planted faults, through the public interface.

mod editing;
mod faults;
mod labelling;
mod masking;
mod saving;
mod searching;

use proof_model::{Branch, DatePart, Design, Device, Field, Model, Row, Training, row};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn new(schema: &Branch, rows: &[Row]) -> Model {
    Model::new(schema, Design::new(8), rows, &Device::tuned(), &mut rng(1)).unwrap()
}

fn train(model: &mut Model, rows: &[Row], steps: usize) {
    let training = Training::adamw(0.01).batch(16).steps(steps);
    model.train(training, rows, &[], &mut rng(2), |_| {}).unwrap();
}

fn trained(schema: &Branch, rows: &[Row]) -> Model {
    let mut model = new(schema, rows);
    train(&mut model, rows, 12);
    model
}

const TARGETS: [&str; 6] = ["total", "size", "wishes", "taste", "shop", "lines.price"];

/// Every type of field, and every rule.
fn orders_schema() -> Branch {
    let lines = Branch::list("lines", 2)
        .heads(1)
        .layers(0)
        .skipped_where("void")
        .with(Field::hash("id"))
        .with(Field::quantile("price").masked_where("asked").skipped_where("secret"));
    Branch::root("order")
        .heads(2)
        .with(Field::category("city").dropout(0.2).described("where it goes"))
        .with(Field::cluster("shop", 2..=3).masked_at(0.2).masked_where("asked"))
        .with(Field::set("tags").dropout(0.2))
        .with(Field::vector("taste", 2).masked_at(0.3).masked_where("asked"))
        .with(Field::date("placed", &[DatePart::HourOfDay]).read_from("time"))
        .with(Field::boolean("gift"))
        .with(Field::number("weight"))
        .with(lines)
        .with(Field::enumeration("size", &["small", "large", "huge"]).hidden())
        .with(Field::set("wishes").hidden())
        .with(Field::number("total").hidden().absolute_error())
}

fn orders(count: usize) -> Vec<Row> {
    let rng = &mut rng(3);
    let label = |rng: &mut ChaCha8Rng| rng.random_range('a'..='h').to_string();
    Vec::from_iter((0..count).map(|index| {
        let [void, asked, secret] = [(); 3].map(|()| rng.random_bool(0.3));
        let line = row! { id: label(rng), price: rng.random::<f64>(), void, asked, secret };
        let time = chrono::DateTime::from_timestamp(rng.random_range(0..1 << 30), 0).unwrap();
        row! {
            city: label(rng),
            shop: label(rng),
            tags: vec![label(rng), label(rng)],
            taste: vec![rng.random::<f64>(), rng.random()],
            time: time.naive_utc(),
            gift: rng.random_bool(0.5),
            weight: rng.random::<f64>(),
            lines: vec![line; index % 3],
            size: ["small", "large"][index % 2],
            wishes: (index % 5 > 0).then(|| vec![label(rng)]),
            total: 1.0 / rng.random_range(1e-3..1.0),
            asked: index % 4 == 0,
        }
    }))
}

/// Every number that it answers with.
fn answers(model: &mut Model, rows: &[Row]) -> Vec<f64> {
    Vec::from_iter(TARGETS.iter().flat_map(|target| {
        let answers = model.predict(rows, target).unwrap();
        let all = [answers.numbers(), answers.probabilities().concat(), answers.vectors().concat()];
        assert!(!all.concat().is_empty() && all.concat().iter().all(|number| number.is_finite()));
        all.concat()
    }))
}

#[test]
fn a_second_phase_starts_a_new_optimiser() {
    let rows = orders(40);
    let mut model = trained(&orders_schema(), &rows);
    let mut fresh = Model::restore(model.snapshot().unwrap(), &Device::tuned()).unwrap();
    for model in [&mut model, &mut fresh] {
        train(model, &rows, 3);
    }
    assert_eq!(model.trace(), fresh.trace());
}

#[test]
fn a_rate_or_a_decay_that_cannot_train_is_refused_and_changes_nothing() {
    let rows = orders(8);
    let mut model = new(&orders_schema(), &rows);
    let before = model.snapshot().unwrap();
    let rates =
        [f64::NAN, f64::INFINITY, -0.001].map(|rate| (Training::adam(rate), "learning rate"));
    let decays = [f32::NAN, 1.0, -0.5]
        .map(|decay| (Training::adam(0.001).square_decay(decay), "square_decay"));
    for (training, expected) in rates.into_iter().chain(decays) {
        let refusal = model.train(training, &rows, &[], &mut rng(2), |_| {}).unwrap_err();
        assert!(refusal.to_string().contains(expected), "{refusal}");
    }
    assert!(before == model.snapshot().unwrap());
}

#[test]
fn a_decoder_that_is_always_dropped_learns_nothing_and_still_answers() {
    let rows = [1.0, 2.0, 4.0].map(|x| row! { x, y: 2.0 * x });
    let schema = |rate| {
        let target = Field::number("y").hidden().decoder_dropout(rate);
        Branch::root("r").with(Field::number("x")).with(target)
    };
    let moved = |rate| {
        let mut model = new(&schema(rate), &rows);
        let before = model.snapshot().unwrap();
        model.train(Training::adam(0.01).steps(4), &rows, &[], &mut rng(2), |_| {}).unwrap();
        assert_eq!(model.predict(&rows, "y").unwrap().numbers().len(), 3);
        let changed = before.changed_in(&model.snapshot().unwrap());
        ["y:head.weight", "y:queries"].map(|name| changed.iter().any(|piece| piece == name))
    };
    assert_eq!([moved(0.0), moved(1.0)], [[true, true], [true, false]]);
}

#[test]
fn evaluation_changes_nothing_and_embeds_rows_at_unit_length() {
    let rows = orders(70);
    let mut model = trained(&orders_schema(), &rows[..40]);
    let before = model.snapshot().unwrap();
    answers(&mut model, &rows);
    let embeddings = model.embed(&rows).unwrap();
    assert_eq!(embeddings.len(), 70);
    assert_ne!(embeddings[0], embeddings[1]);
    for embedding in embeddings {
        assert!((embedding.iter().map(|x| x * x).sum::<f64>() - 1.0).abs() < 1e-12);
    }
    assert!(before == model.snapshot().unwrap());
}

#[test]
fn absolute_error_on_a_heavy_tail_answers_with_the_median() {
    let rows = [1.0, 10.0, 100.0, 1e3, 1e6].map(|y| row! { x: 0.0, y });
    for target in [Field::number("y"), Field::quantile("y")] {
        let schema =
            Branch::root("r").with(Field::number("x")).with(target.hidden().absolute_error());
        let mut model = new(&schema, &rows);
        let training = Training::adam(0.003).steps(400).cool_down(1.0);
        model.train(training, &rows, &[], &mut rng(1), |_| {}).unwrap();
        let answer = model.predict(&rows[..1], "y").unwrap().numbers()[0];
        assert!((answer - 100.0).abs() < 5.0, "{answer}");
    }
}

#[test]
fn bad_settings_and_values_are_refused_by_place() {
    let refusal = |field: Field, row: Row| {
        let schema = orders_schema().replacing(field);
        let made = Model::new(&schema, Design::new(8), &[row], &Device::tuned(), &mut rng(1));
        made.err().expect("it should be refused").to_string()
    };
    let good = || orders(2).remove(1);
    let fields = [
        (Field::number("weight").masked_at(f64::NAN), "NaN is not a probability"),
        (Field::number("weight").dropout(0.1), "dropout is for Category"),
        (Field::number("weight").read_from("city"), "another field is read from `city`"),
        (Field::number("weight").skipped_where("size"), "`size` is not a Boolean input"),
        (Field::number("weight").decoder_dropout(0.1), "decoder dropout is for a target"),
        (Field::number("weight").hidden().decoder_dropout(2.0), "2 is not a probability"),
        (Field::category("weight").interpolated(), "`interpolated` is for Number"),
        (Field::vector("weight", 0), "the length is 0"),
        (Field::enumeration("weight", &["a", "a"]), "declare at least one label, and none twice"),
        (Field::cluster("weight", 1..=4), "the groups are 1..=4"),
        (Field::cluster("weight", 2..=4).hidden(), "a Cluster is grouped by what it shows"),
    ];
    for (field, expected) in fields {
        let message = refusal(field, good());
        assert!(
            message.starts_with(&format!("schema, at `order.weight`: {expected}")),
            "{message}"
        );
    }
    let rows = [
        (good().without("asked"), "`asked`: it is missing"),
        (good().with("asked", 1.0), "`asked`: a flag is true or false, not a number"),
        (good().with("size", "tiny"), "`size`: \"tiny\" is not declared"),
        (good().with("taste", vec![1.0]), "`taste`: expected 2 numbers, found 1"),
        (good().with("taste", vec![1.0, f64::NAN]), "`taste`: NaN is not finite"),
        (good().with("weight", 1e300), "`weight`: 1e300 is past"),
    ];
    for (row, expected) in rows {
        let message = refusal(Field::number("weight"), row);
        assert!(message.starts_with(&format!("row 0, field {expected}")), "{message}");
    }
}
