use super::*;

#[test]
fn labels_keep_their_order_of_sight_and_count_what_training_consumed() {
    let rows = ["z", "a", "z"].map(|x| row! { x, y: 1.0 });
    let schema = Branch::root("r").with(Field::category("x")).with(Field::number("y").hidden());
    let mut model = new(&schema, &rows);
    let training = Training::adam(0.01).batch(2).steps(3).in_order();
    model.train(training, &rows, &[], &mut rng(1), |_| {}).unwrap();
    model.admit(&[row! { x: "m" }, row! { x: "a" }]).unwrap();
    assert_eq!(model.labels("x").unwrap(), [("z", 3), ("a", 2), ("m", 0)]);
    assert!(model.labels("y").is_err() && model.labels("w").is_err());
}

#[test]
fn an_admitted_input_reads_as_it_did_when_unknown_until_it_is_trained() {
    let rows = orders(40);
    let mut model = trained(&orders_schema(), &rows);
    let novel =
        Vec::from_iter(rows.iter().map(|row| row.clone().with("city", "x").with("shop", "y")));
    let totals = |model: &mut Model| model.predict(&novel, "total").unwrap().numbers();
    let (before, unknown) = (model.snapshot().unwrap(), totals(&mut model));
    model.admit(&novel).unwrap();
    assert_eq!(totals(&mut model), unknown);
    assert_eq!(before.changed_in(&model.snapshot().unwrap()), [""; 0]);
    assert_eq!(model.predict(&novel, "shop").unwrap().candidates().last().unwrap(), "y");
    assert_eq!(model.clusters("shop").unwrap().groups.last(), Some(&None));

    train(&mut model, &novel, 3);
    assert!(model.clusters("shop").unwrap().groups.iter().all(Option::is_some));
}

#[test]
fn a_cluster_tells_labels_apart_only_by_their_groups() {
    let rows = orders(80);
    let mut model = trained(&orders_schema(), &rows);
    let shops = model.labels("shop").unwrap().into_iter();
    let probes = Vec::from_iter(shops.map(|(shop, _)| rows[1].clone().with("shop", shop)));
    let totals = model.predict(&probes, "total").unwrap().numbers();
    let groups = model.clusters("shop").unwrap().groups;
    for (a, b) in (0..groups.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        assert_eq!(totals[a] == totals[b], groups[a] == groups[b]);
    }
    assert_eq!(model.clusters("shop").unwrap().history.len(), 3);
}

#[test]
fn every_declared_label_is_a_candidate() {
    let rows = orders(20);
    let sizes = trained(&orders_schema(), &rows).predict(&rows, "size").unwrap();
    assert_eq!(sizes.candidates(), ["small", "large", "huge"]);
    for (chances, likeliest) in sizes.probabilities().iter().zip(sizes.numbers()) {
        assert!((chances.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        assert!(chances.contains(&likeliest) && chances.iter().all(|&p| p <= likeliest));
    }
}
