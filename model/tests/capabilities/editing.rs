use super::*;

#[test]
fn an_added_hidden_target_changes_no_old_state_and_no_answer_of_the_root() {
    let answers = |model: &mut Model, rows: &[Row]| {
        let of_root = TARGETS.iter().filter(|target| !target.contains('.'));
        Vec::from_iter(of_root.map(|target| model.predict(rows, target).unwrap()))
    };
    let rows = orders(40);
    let mut model = trained(&orders_schema(), &rows);
    let (before, old) = (model.snapshot().unwrap(), answers(&mut model, &rows));
    let wider = Vec::from_iter(rows.iter().map(|row| row.clone().with("tax", row.number("total"))));
    model.edit(&orders_schema().with(Field::number("tax").hidden()), &wider, &mut rng(5)).unwrap();
    assert!(answers(&mut model, &wider) == old);
    assert_eq!(before.changed_in(&model.snapshot().unwrap()), [""; 0]);
}

#[test]
fn an_inactive_field_acts_as_deleted_and_comes_back_whole() {
    let rows = orders(40);
    let bare = Vec::from_iter(rows.iter().map(|row| row.clone().without("weight")));
    let [mut model, mut deleted] = [(); 2].map(|()| trained(&orders_schema(), &rows));
    let before = model.snapshot().unwrap();
    let off = orders_schema().replacing(Field::number("weight").inactive());
    model.edit(&off, &[], &mut rng(5)).unwrap();
    deleted.edit(&orders_schema().without("weight"), &[], &mut rng(5)).unwrap();
    assert_eq!(answers(&mut model, &rows), answers(&mut deleted, &bare));
    let lost = before.changed_in(&deleted.snapshot().unwrap());
    assert!(lost.len() > 1 && lost.iter().all(|piece| piece.starts_with("weight:")), "{lost:?}");

    model.edit(&orders_schema(), &[], &mut rng(5)).unwrap();
    assert!(model.snapshot().unwrap() == before);
}

#[test]
fn a_reset_or_a_new_type_touches_its_own_state_alone() {
    let rows = orders(40);
    let retyped = orders_schema().replacing(Field::quantile("weight"));
    for path in ["size", "lines", "lines.price", "weight"] {
        let mut model = trained(&orders_schema(), &rows);
        let before = model.snapshot().unwrap();
        match path {
            "weight" => model.edit(&retyped, &rows, &mut rng(5)).unwrap(),
            _ => model.reset(path, &rows, &mut rng(5)).unwrap(),
        }
        let changed = before.changed_in(&model.snapshot().unwrap());
        assert!(changed.len() > 1 && changed.iter().all(|piece| piece.starts_with(path)));
    }
    let mut model = trained(&orders_schema(), &rows);
    model.reset("", &rows, &mut rng(1)).unwrap();
    assert!(model.snapshot().unwrap() == new(&orders_schema(), &rows).snapshot().unwrap());
}

#[test]
fn a_refused_edit_leaves_the_model_as_it_was() {
    let rows = orders(40);
    let mut model = trained(&orders_schema(), &rows);
    let before = model.snapshot().unwrap();
    for name in ["weight", "absent"] {
        assert!(
            model.edit(&orders_schema().with(Field::number(name)), &rows, &mut rng(5)).is_err()
        );
    }
    assert!(model.reset("wieght", &rows, &mut rng(5)).unwrap_err().to_string().contains("weight"));
    assert!(model.snapshot().unwrap() == before);
}

#[test]
fn an_input_that_was_hidden_for_a_time_comes_back_whole() {
    let rows = orders(40);
    let mut model = trained(&orders_schema(), &rows);
    let before = answers(&mut model, &rows);
    for schema in [orders_schema().replacing(Field::number("weight").hidden()), orders_schema()] {
        model.edit(&schema, &[], &mut rng(5)).unwrap();
    }
    assert_eq!(answers(&mut model, &rows), before);
}

#[test]
fn the_first_member_that_a_set_admits_changes_no_answer() {
    let schema = Branch::root("r").with(Field::set("tags")).with(Field::number("y").hidden());
    let mut model =
        trained(&schema, &[1.0, 2.0, 5.0].map(|y| row! { tags: Vec::<String>::new(), y }));
    let tagged = [row! { tags: vec![String::from("new")] }];
    let before = model.predict(&tagged, "y").unwrap().numbers();
    model.admit(&tagged).unwrap();
    assert_eq!(model.predict(&tagged, "y").unwrap().numbers(), before);
}

#[test]
fn an_empty_name_is_refused() {
    let schema = Branch::root("r").with(Field::number("x")).with(Field::number("").hidden());
    let made = Model::new(&schema, Design::new(8), &[], &Device::tuned(), &mut rng(1));
    assert!(made.err().unwrap().to_string().contains("the name is empty"));
}
