//! The model through its public interface.

use proof_model::{
    Accelerator, Backend, Branch, Design, Device, Error, Field, Model, Progress, Row, Training,
    Value, row,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn schema() -> Branch {
    let lines = Branch::list("lines", 3)
        .with(Field::boolean("asked"))
        .with(Field::number("price").masked_where("asked"));
    Branch::root("order")
        .with(Field::category("shop"))
        .with(lines)
        .with(Field::number("total").hidden())
}

fn orders(count: usize) -> Vec<Row> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    Vec::from_iter((0..count).map(|index| {
        let line = |_| row! { asked: rng.random_bool(0.4), price: rng.random::<f64>() };
        let lines = Vec::from_iter((0..index % 4).map(line));
        let total: f64 = lines.iter().map(|line| line.number("price")).sum();
        row! { shop: ["north", "south"][index % 2], total, lines }
    }))
}

fn trained(device: &Device, steps: usize) -> (Model, Vec<f64>) {
    let (rows, mut rng, mut losses) = (orders(40), ChaCha8Rng::seed_from_u64(2), Vec::new());
    let mut model = Model::new(&schema(), Design::new(16), &rows, device, &mut rng).unwrap();
    let training = Training::adamw(0.003).batch(17).steps(steps).validate_every(1);
    let report = |progress| match progress {
        Progress::Loss(_, loss) | Progress::ValidationLoss(_, loss) => losses.push(loss),
        Progress::Step(_) => {}
    };
    model.train(training, &rows, &rows[..9], &mut rng, report).unwrap();
    (model, losses)
}

fn assert_close(left: &[f64], right: &[f64], tolerance: f64) {
    assert_eq!(left.len(), right.len());
    assert!(
        !left.is_empty() && left.iter().zip(right).all(|(a, b)| (a - b).abs() <= tolerance),
        "{left:?}\n{right:?}"
    );
}

#[test]
fn the_tuned_engine_and_burn_follow_the_same_path_through_training() {
    let flex = Device::open(Backend::Flex, Accelerator::Cpu, 1).unwrap();
    let [(mut fused, fused_losses), (mut plain, plain_losses)] =
        [Device::tuned(), flex].map(|device| trained(&device, 12));
    assert_eq!(fused_losses.len(), 12 + 4);
    assert_close(&fused_losses, &plain_losses, 1e-3);
    for target in ["total", "lines.price"] {
        let [fused, plain] =
            [&mut fused, &mut plain].map(|model| model.predict(&orders(70), target).unwrap());
        assert_close(&fused.numbers(), &plain.numbers(), 1e-3);
        assert_eq!(fused.answered(), plain.answered());
    }
}

#[test]
fn a_withheld_value_cannot_reach_any_prediction() {
    let (mut model, _) = trained(&Device::tuned(), 20);
    let rows = orders(30);
    let falsified = Vec::from_iter(rows.iter().map(|row| {
        let lie = |line: &Row| {
            if line.boolean("asked") { line.clone().with("price", 99.0) } else { line.clone() }
        };
        row.clone()
            .with("total", -99.0)
            .with("lines", Vec::from_iter(row.list("lines").iter().map(lie)))
    }));
    for target in ["total", "lines.price"] {
        let [honest, misled] =
            [&rows, &falsified].map(|rows| model.predict(rows, target).unwrap().numbers());
        assert_close(&honest, &misled, 0.0);
    }
}

#[test]
fn a_rows_answer_does_not_depend_on_its_neighbours() {
    let (mut model, _) = trained(&Device::tuned(), 20);
    let rows = orders(37);
    for target in ["total", "lines.price"] {
        let alone = Vec::from_iter(
            rows.chunks(1).flat_map(|row| model.predict(row, target).unwrap().numbers()),
        );
        assert_close(&alone, &model.predict(&rows, target).unwrap().numbers(), 1e-5);
    }
}

#[test]
fn only_withheld_slots_are_answered() {
    let (mut model, _) = trained(&Device::tuned(), 1);
    let lines = vec![row! { asked: false, price: Value::Null }, row! { asked: true }];
    let predictions = model.predict(&[row! { shop: "unheard of", lines }], "lines.price").unwrap();
    assert_eq!(predictions.answered(), [[false, true, false]]);
    assert!(model.predict(&[], "total").unwrap().numbers().is_empty());
}

#[test]
fn a_diverged_model_reports_it() {
    let (rows, mut rng, mut last) = (orders(16), ChaCha8Rng::seed_from_u64(3), 0.0);
    let mut model =
        Model::new(&schema(), Design::new(16), &rows, &Device::tuned(), &mut rng).unwrap();
    let report = |progress| {
        if let Progress::Loss(_, loss) = progress {
            last = loss
        }
    };
    model.train(Training::adam(1e30).steps(5), &rows, &[], &mut rng, report).unwrap();
    assert!(last.is_nan());
    assert!(model.predict(&rows, "total").unwrap().numbers().iter().all(|total| total.is_nan()));
}

fn refusal(schema: &Branch, width: usize, rows: &[Row]) -> Error {
    let made = Model::new(
        schema,
        Design::new(width),
        rows,
        &Device::tuned(),
        &mut ChaCha8Rng::seed_from_u64(0),
    );
    made.err().expect("it should be refused")
}

#[test]
fn a_row_that_does_not_fit_is_refused_by_field() {
    let line = || row! { asked: false, price: 1.0 };
    let good = row! { shop: "north", lines: vec![line()], total: 1.0 };
    let with_line = |second| good.clone().with("lines", vec![line(), second]);
    let cases = [
        (
            good.clone().with("shp", "north"),
            "`shp`: the schema has no such field; it has shop, lines, total",
        ),
        (good.clone().with("shop", 3.0), "`shop`: a Category field cannot hold a number"),
        (good.clone().with("total", Value::Null), "`total`: a target needs a value"),
        (good.clone().with("lines", 2.0), "`lines`: expected a list, found a number"),
        (good.clone().with("lines", vec![line(); 4]), "`lines`: 4 items exceed the capacity of 3"),
        (row! { shop: "north", total: 1.0 }, "`lines`: it is missing"),
        (with_line(row! { asked: false }), "`lines[1].price`: it is missing"),
        (with_line(line().with("price", f64::NAN)), "`lines[1].price`: NaN is not finite"),
    ];
    for (bad, expected) in cases {
        let message = refusal(&schema(), 16, &[good.clone(), bad]).to_string();
        assert!(message.starts_with(&format!("row 1, field {expected}")), "{message}");
    }
}

#[test]
fn a_schema_that_describes_no_network_is_refused_by_place() {
    let cases = [
        (schema(), 12, "`order`: a width of 12 does not split into 4 heads"),
        (schema(), 0, "`order`: the model's width is 0"),
        (Branch::root("r").with(Field::number("x")), 16, "`r`: nothing is predicted"),
        (schema().with(Field::number("shop")), 16, "`order.shop`: the name is used twice"),
        (schema().with(Field::number("a.b")), 16, "`order.a.b`: a name cannot hold a dot"),
        (
            schema().with(Field::hash("id").hidden()),
            16,
            "`order.id`: a Hash or Date field cannot be a target",
        ),
        (
            schema().with(Field::number("x").masked_where("shop")),
            16,
            "`order.x`: `shop` is not a Boolean input",
        ),
        (schema().with(Branch::list("empty", 2)), 16, "`order.empty`: it shows the model nothing"),
        (schema().pooled(0, 1), 16, "`order`: pooling needs at least one summary"),
        (schema().matching_lists(), 16, "`order`: matching needs two lists"),
    ];
    for (schema, width, expected) in cases {
        let message = refusal(&schema, width, &orders(8)).to_string();
        assert!(message.starts_with(&format!("schema, at {expected}")), "{message}");
    }
}

#[test]
fn the_stated_burn_version_is_the_pinned_one() {
    let manifest = include_str!("../Cargo.toml");
    assert!(manifest.contains(&format!("version = \"={}\"", proof_model::BURN_VERSION)));
}
