//! The model fetches a value by a key that it never saw from up to sixteen candidates, and through
//! a second list of links.
//!
//! # Example
//!
//! | Row | Source | Links | Target | Answer |
//! |---|---|---|---|---|
//! | one hop | k1 = 0.4, k2 = -0.8, … | none | k2 = ? | -0.8 |
//! | two hops | the same | q1 → k1, q2 → k2, … | q2 = ? | -0.8 |
//! | broken | the same | q1 → k2, q2 → k3, … | q2 = ? | -0.8, kept |
//!
//! # What it shows
//!
//! Each length is scored apart, so short lists cannot carry long ones. The mean of a row's values
//! is an easy partial answer that needs no key, and the model must clearly beat it. Pointing each
//! key at another source makes the answers wrong, and shuffling the lists does not. The
//! `untied-matching` ablation gives the matching a projection each for queries and keys, and two
//! hops are then not learned.
//!
//! # How it departs from relflow's experiment
//!
//! The root has `matching_lists`, which relflow lacks; relflow keeps these checks as a goal that it
//! has not reached.
//!
//! The model was tuned until this proof passed, so it is no independent test of those choices. The
//! matching was made to start by copying what it finds: from random weights, two hops stayed at an
//! nRMSE of about 0.7. It was also made to compare tokens as they are before their list's layers.
//! Without that, two hops stayed at the row's mean on some seeds. This proof's own seed was one,
//! which prompted the change; the trials were on seeds 111 to 118.
//!
//! # Limits
//!
//! Every key has exactly one match, and two hops are tried with at most four sources. The matching
//! builds in that like is compared with like, and how many rounds there are.
//!
//! # Remaining work
//!
//! Keys with no match or with several, and lists longer than any in training.

use crate::support::{
    Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, column,
    controls::each_list,
    draws::{evenly, shuffled, uniforms},
    largest,
    metrics::{mean, rmse},
    row, rows_to_score, train,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let test_rows = rows_to_score(cx, 2048);
    let (mut measured, mut errors) = (Measurements::new(), Vec::new());
    for (name, linked, lengths) in
        [("one_hop", false, &[2, 4, 8, 16][..]), ("two_hops", true, &[2, 4])]
    {
        let data = Splits::draw(cx, [4096, 512, 0], |split, rng, count| {
            let lengths = evenly(rng, count, lengths.len()).into_iter().map(|at| lengths[at]);
            Ok(lookups(rng, split, lengths, linked, 0))
        })?;
        let training = Training::adamw(0.003).batch(64).steps(600);
        let mut model = train(cx, &schema(name, linked), 64, training, &data)?;
        measured.add(format!("{name}_parameters"), model.parameters() as f64);

        for &length in lengths {
            let test = format!("{name}_{length}");
            let [rows, broken] = [0, 1].map(|slip| {
                lookups(&mut cx.stream(&test), &test, vec![length; test_rows], linked, slip)
            });
            let mut rng = cx.stream(&format!("reordered {test}"));
            let lists = &["source", "target", "links"][..2 + usize::from(linked)];
            let reordered = lists.iter().fold(rows.clone(), |rows, list| {
                each_list(&rows, list, |items| shuffled(&mut rng, items.to_vec()))
            });
            let means = rows.iter().flat_map(|row| [mean(&column(row.list("source"), "value")); 2]);

            let answers = model.answer(&rows, "target.value")?;
            let (intact, rival) = (answers.nrmse()?, rmse(&Vec::from_iter(means), &answers.truth)?);
            let broken = model.answer(&broken, "target.value")?.nrmse()?;
            let reordered = model.answer(&reordered, "target.value")?.nrmse()?;

            let mut add = |what, value| measured.add(format!("{test}_{what}"), value);
            add("rmse", answers.rmse()?);
            add("nrmse", intact);
            add("source_mean_rmse", rival);
            add("source_mean_ratio", answers.rmse()? / rival);
            add("broken_nrmse", broken);
            add("corruption_gap", broken - intact);
            add("reordered_nrmse", reordered);
            add("reorder_gap", (reordered - intact).abs());
            errors.push(intact);
        }
    }
    measured.add("worst_nrmse", largest(errors));
    Ok(measured)
}

fn schema(name: &'static str, linked: bool) -> Branch {
    let list = |name, capacity, second: Field| {
        let list = Branch::list(name, capacity).layers(2).heads(2).unreduced();
        list.with(Field::hash("entity_id")).with(second)
    };
    let root = Branch::root(name)
        .layers(2)
        .unreduced()
        .matching_lists()
        .with(list("source", 16, Field::number("value")))
        .with(list("target", 2, Field::number("value").hidden()));
    if linked { root.with(list("links", 16, Field::hash("source_id"))) } else { root }
}

/// A row for each of `lengths`. Every pointer to a source lands `slip` sources further on, which
/// changes no draw.
fn lookups(
    rng: &mut Stream,
    split: &str,
    lengths: impl IntoIterator<Item = usize>,
    linked: bool,
    slip: usize,
) -> Vec<Row> {
    Vec::from_iter(lengths.into_iter().enumerate().map(|(row, length)| {
        let key = |source: usize| format!("{split}-{row}-{}", source % length);
        let query = |source| format!("query-{}", key(source));
        let values = uniforms(rng, length, -1.0, 1.0);
        let source = (0..length).map(|at| row! { entity_id: key(at), value: values[at] });
        let target = shuffled(rng, 0..length).into_iter().take(2).map(|at| {
            row! { entity_id: if linked { query(at) } else { key(at + slip) }, value: values[at] }
        });
        let row = row! { source: shuffled(rng, source), target: Vec::from_iter(target) };
        let links = (0..length).map(|at| row! { entity_id: query(at), source_id: key(at + slip) });
        if linked { row.with("links", shuffled(rng, links)) } else { row }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values that following a row's keys leads to.
    fn followed(row: &Row) -> Vec<f64> {
        let find = |list, key: &str| {
            row.list(list).iter().find(|item| item.text("entity_id") == key).unwrap()
        };
        Vec::from_iter(row.list("target").iter().map(|item| {
            let key = item.text("entity_id");
            let key = row.get("links").map_or(key, |_| find("links", key).text("source_id"));
            find("source", key).number("value")
        }))
    }

    #[test]
    fn keys_lead_to_the_answers_and_broken_keys_never_do() {
        for linked in [false, true] {
            let [intact, broken] = [0, 1]
                .map(|slip| lookups(&mut Stream::new(1, "test"), "test", [2, 4, 16], linked, slip));
            for (intact, broken) in intact.iter().zip(&broken) {
                let answers = column(intact.list("target"), "value");
                assert_eq!(followed(intact), answers);
                assert_eq!(column(broken.list("target"), "value"), answers);
                assert_eq!(broken["source"], intact["source"]);
                assert!(followed(broken).iter().zip(&answers).all(|(found, right)| found != right));
            }
        }
    }
}
