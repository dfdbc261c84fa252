//! The difference between two runs, for `diff` and `replay`.

use super::Table;
use crate::project::number::Number;
use crate::project::text::{count, plain, signed, some_of};
use crate::record::difference::{Cause, Difference, Moved, Parting};

pub(crate) fn print(difference: &Difference, titles: [&str; 2]) {
    let Difference { outcomes: [old, new], moved, unchanged, same_examples, trace, differs, cause } =
        difference;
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
    if let Some(Parting { stage, step, old, new }) = difference.parting() {
        let [old, new] = [old, new].map(|digest| digest.as_deref().unwrap_or("absent"));
        say!(
            "{}",
            plain(&format!("The weights first differ in `{stage}` at step {step}: {old} → {new}"))
        );
    } else if let Some(trace) = trace {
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
        (true, true) => "The weights moved",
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
