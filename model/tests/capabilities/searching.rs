use proof_model::{Accelerator, Backend};

use super::*;

const SIDES: [&str; 3] = ["north", "east", "south"];

/// The two Enums declare their labels in different orders, and `level` may be skipped.
fn gauges_schema() -> Branch {
    let gauges = Branch::list("gauges", 3)
        .layers(0)
        .heads(1)
        .unreduced()
        .with(Field::enumeration("side", &["south", "north", "east"]))
        .with(Field::number("level").interpolated());
    Branch::root("station")
        .layers(0)
        .heads(1)
        .searching_lists()
        .with(Field::enumeration("asked", &SIDES).skipped_where("unasked"))
        .with(gauges)
        .with(Field::number("reading").hidden().decoder_dropout(0.25))
}

/// Rows that ask for each of `sides` in turn.
fn stations(count: usize, sides: &[usize]) -> Vec<Row> {
    let rng = &mut rng(4);
    Vec::from_iter(sides.iter().cycle().take(count).map(|&asked| {
        let levels = rng.random::<[f64; 3]>();
        let gauges = SIDES.into_iter().zip(levels).map(|(side, level)| row! { side, level });
        let gauges = Vec::from_iter(gauges);
        row! { asked: SIDES[asked], unasked: false, gauges, reading: levels[asked] }
    }))
}

#[test]
fn a_search_finds_a_label_that_training_never_asked_for() {
    let (rows, unseen) = (stations(256, &[0, 1]), stations(64, &[2]));
    let error = |schema: &Branch, design| {
        let mut model = Model::new(schema, design, &rows, &Device::tuned(), &mut rng(1)).unwrap();
        let training = Training::adam(0.002).batch(32).steps(80).cool_down(0.5);
        model.train(training, &rows, &[], &mut rng(2), |_| {}).unwrap();
        let answers = model.predict(&unseen, "reading").unwrap().numbers();
        let errors = answers.iter().zip(&unseen).map(|(got, row)| got - row.number("reading"));
        errors.map(f64::abs).sum::<f64>() / unseen.len() as f64
    };
    let (tied, mut untied) = (Design::new(32), Design::new(32));
    untied.tied_matching = false;
    let [tied, untied] = [tied, untied].map(|design| error(&gauges_schema(), design));
    // Always answering with the mean level is off by 0.25.
    assert!(tied < 0.125 && untied > 0.2, "{tied}, {untied}");
}

#[test]
fn a_search_follows_burn_through_padding_and_survives_saving() {
    let mut rows = stations(9, &[0, 1, 2]);
    rows[1] = rows[1].clone().with("gauges", Vec::<Row>::new());
    rows[2] = rows[2].clone().with("unasked", true);
    let flex = Device::open(Backend::Flex, Accelerator::Cpu, 1).unwrap();
    let [mut tuned, mut plain] = [Device::tuned(), flex].map(|device| {
        let mut model =
            Model::new(&gauges_schema(), Design::new(8), &rows, &device, &mut rng(1)).unwrap();
        let training = Training::adam(0.003).square_decay(0.95).steps(4);
        model.train(training, &rows, &[], &mut rng(2), |_| {}).unwrap();
        model
    });
    let readings = |model: &mut Model| model.predict(&rows, "reading").unwrap().numbers();
    let own = readings(&mut tuned);
    for (own, plain) in own.iter().zip(readings(&mut plain)) {
        assert!((own - plain).abs() < 1e-3, "{own} against {plain}");
    }

    let folder = tempfile::tempdir().unwrap();
    tuned.save(folder.path().join("model")).unwrap();
    let mut loaded = Model::load(folder.path().join("model"), &Device::tuned()).unwrap();
    assert_eq!(loaded.schema(), &gauges_schema());
    assert_eq!(readings(&mut loaded), own);
}

#[test]
fn a_search_with_no_field_to_ask_is_refused() {
    let schema = gauges_schema().replacing(Field::enumeration("asked", &SIDES).inactive());
    let made =
        Model::new(&schema, Design::new(8), &stations(3, &[0]), &Device::tuned(), &mut rng(1));
    let message = made.err().expect("it should be refused").to_string();
    assert!(message.contains("searching needs an input field and a list"), "{message}");
}

/// It has the three settings that the first sample lacks, and is never written again either.
#[test]
fn the_frozen_sample_that_searches_gives_the_answers_that_it_gave() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1-searching");
    let mut model = Model::load(folder.join("stations.safetensors"), &Device::tuned()).unwrap();
    let frozen = std::fs::read(folder.join("answers.json")).unwrap();
    assert_eq!(model.schema(), &gauges_schema());
    assert_eq!(
        model.predict(&stations(9, &[0, 1, 2]), "reading").unwrap().numbers(),
        serde_json::from_slice::<Vec<f64>>(&frozen).unwrap()
    );
}
