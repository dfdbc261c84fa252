//! A Cluster field sorts identities into their four true groups, and predicts new rows through them.
//!
//! # Example
//!
//! | Entity | Its line, never shown | x | y |
//! |---|---|---|---|
//! | 5 | -6 - 0.6x | 0.5 | -6.3 |
//! | 40 | -6 - 0.6x | -1.0 | -5.4 |
//! | 17 | 2 - 0.6x | 0.5 | 1.7 |
//!
//! # What it shows
//!
//! The field may use from 2 to 8 clusters for 64 entities. The ones that it finds are compared with
//! the true groups by the adjusted Rand index. In evaluation the model sees only an entity's
//! cluster, so a good answer has to come through the grouping. Dealing the entities out to other
//! rows leaves no skill, and a model trained on such rows finds neither the groups nor `y`.
//!
//! # How it departs from relflow's experiment
//!
//! The Cluster field is not relflow's: each identity learns a row, and the rows are grouped after
//! every epoch. relflow keeps these checks as a goal that it has not reached.
//!
//! That field was designed until this proof passed, so it is no independent test of the design.
//!
//! # Limits
//!
//! The groups are far apart and of one size, and every entity has many training rows.
//!
//! # Remaining work
//!
//! Groups that differ only in slope, and entities with a handful of rows.

use super::identities::{cluster, grouping, history};
use crate::support::{
    Branch, Context, Field, Measurements, Result, Splits, Training, controls::redealt,
    draws::evenly, row, train,
};

const INTERCEPTS: [f64; 4] = [-6.0, -2.0, 2.0, 6.0];
const SLOPES: [f64; 4] = [-0.6, 0.6, -0.6, 0.6];

pub fn prove(cx: &Context) -> Result<Measurements> {
    let groups = evenly(&mut cx.stream("groups"), 64, 4);
    let stable = Splits::draw(cx, [4096, 1024, 2048], |_, rng, count| {
        Ok(Vec::from_iter(evenly(rng, count, groups.len()).into_iter().map(|entity| {
            let (group, x) = (groups[entity], rng.uniform(-1.0, 1.0));
            let y = INTERCEPTS[group] + SLOPES[group] * x + 0.1 * rng.normal();
            row! { entity: entity.to_string(), x, y }
        })))
    })?;
    let no_regime = stable
        .changed(|split, rows| redealt(rows, "entity", cx.stream(&format!("permuted {split}"))));

    let mut measured = Measurements::new();
    for (name, data) in [("stable", &stable), ("no_regime", &no_regime)] {
        let schema = Branch::root(name)
            .heads(2)
            .with(cluster(cx, "entity", 2..=8)?.masked_at(0.1))
            .with(Field::number("x"))
            .with(Field::number("y").hidden());
        let mut model = train(cx, &schema, 64, Training::adamw(0.003).steps(600), data)?;
        let state = model.snapshot()?;
        let mut add = |what, value| measured.add(format!("{name}_{what}"), value);

        let intact = model.answer(&data.test, "y")?.nrmse()?;
        add("nrmse", intact);
        if name == "stable" {
            let permuted = model.answer(&no_regime.test, "y")?.nrmse()?;
            add("permuted_nrmse", permuted);
            add("permutation_gap", permuted - intact);
        }
        let found = grouping(&model, "entity", &groups)?;
        add("ari", found.ari);
        add("occupied", found.occupied);
        add("unassigned", found.unassigned);
        add("perplexity", history(&model, "entity")?[0].perplexity);
        add("state_changes", model.changes_since(&state)?);
    }
    Ok(measured)
}
