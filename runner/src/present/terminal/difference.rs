//! The difference between two runs, for `diff` and `replay`.

use std::fmt::Display;

use super::Table;
use crate::project::number::Number;
use crate::project::text::{count, plain, signed, some_of};
use crate::record::difference::{Agreement, Cause, Difference, Moved, Parting};

pub(crate) fn print(difference: &Difference, titles: [&str; 2]) {
    let Difference { outcomes: [old, new], moved, unchanged, same_examples, .. } = difference;
    let Difference { trace, losses, differs, cause, .. } = difference;
    if !moved.is_empty() {
        let mut table = Table::new(["Measurement", titles[0], titles[1], "Change"]);
        let exact =
            |value: &Option<Number>| value.map_or("absent".to_owned(), |value| value.to_string());
        for Moved { name, old, new } in moved {
            let change = old.zip(*new).map(|(old, new)| signed(new.0 - old.0));
            table.row([plain(name), exact(old), exact(new), change.unwrap_or_default()]);
        }
        table.print();
    }
    say!("{} moved, {unchanged} the same bit for bit", count(moved.len(), "measurement"));
    if let Some(same) = same_examples {
        say!("The tables of examples {}", if *same { "are the same" } else { "differ" });
    }
    let weights = parting("The weights first differ", trace);
    let mut partings = Vec::from_iter(weights.clone());
    partings.extend(parting("The losses first differ", losses));
    partings.sort_by_key(|(place, _)| *place);
    partings.iter().for_each(|(_, line)| say!("{}", plain(line)));
    if let Some(trace) = trace.as_ref().filter(|_| weights.is_none()) {
        say!("{} of the weights the same", count(trace.agreed, "digest"));
    }
    if old == new {
        say!("Outcome: {old} in both");
    } else {
        say!("Outcome: {old} → {new}");
    }
    for (factor, particulars) in differs {
        say!("Differs in {factor}: {}", plain(&some_of(particulars)));
    }
    let what = match (old == new, moved.is_empty()) {
        (false, _) => "The verdict changed",
        (true, false) => "The measurements moved",
        (true, true) if *same_examples == Some(false) => "The examples moved",
        (true, true) if weights.is_some() => "The weights moved",
        (true, true) => "The losses moved",
    };
    match cause {
        Some(Cause::Only(factor)) => say!("{what} because of the {factor}."),
        Some(Cause::Several) => {
            say!("{what}, but several things differ, so the cause cannot be told.")
        }
        Some(Cause::Unrecorded) => say!(
            "{what} with the same code, parameters, environment and seed: the proof is not deterministic, \
             or reads something that its fingerprint does not cover."
        ),
        None => {}
    }
}

/// The line that says where two runs part, after the place of its stage in the order of training.
fn parting<T: Display>(what: &str, found: &Option<Agreement<T>>) -> Option<(usize, String)> {
    let Parting { fixture, stage, step, old, new, place } =
        found.as_ref()?.first_difference.as_ref()?;
    let [old, new] = [old, new].map(|it| it.as_ref().map_or("absent".to_owned(), T::to_string));
    let stage = match fixture {
        Some(name) => format!("the fixture `{name}`, in `{stage}`"),
        None => format!("`{stage}`"),
    };
    Some((*place, format!("{what} in {stage} at step {step}: {old} → {new}")))
}
