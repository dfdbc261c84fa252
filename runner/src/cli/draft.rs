//! `run` on a proof that has no checks yet: its measurements are shown, and nothing is stored.

use std::sync::atomic::AtomicBool;

use anyhow::Result;
use serde_json::{Value, json};

use super::App;
use crate::evidence::{Ending, RunJudgement};
use crate::execute::events::{Event, Reporter};
use crate::execute::worker;
use crate::present::findings::NO_CHECKS;
use crate::present::terminal::{self, Table};
use crate::project::cell::Cell;
use crate::project::registry::Proof;
use crate::project::text::{number, plain};
use crate::record::project::Project;
use crate::record::{Outcome, Record};

/// `None` means that it was cancelled.
pub(super) fn run(
    project: &Project,
    cell: &Cell,
    options: &worker::Options,
    cancel: &AtomicBool,
    reporter: &dyn Reporter,
) -> Result<Option<Record>> {
    let params = project.registry.variants.params(&cell.variant)?;
    reporter.report(Event::CellStarted { cell });
    let record = worker::execute(project, cell, &params, options, cancel, reporter);
    reporter.report(Event::CellFinished { cell, ending: &Ending::Unrecorded(NO_CHECKS.into()) });
    record
}

/// Shows the run. It returns the run as JSON, and its outcome if it crashed or is not finite.
pub(super) fn present(app: &App, proof: &Proof, record: &Record) -> (Value, Option<Outcome>) {
    let judgement = RunJudgement::by_finiteness(record);
    let fault = Some(judgement.outcome).filter(|outcome| *outcome != Outcome::Met);
    if !app.global.json {
        terminal::run::heading(proof);
        if fault.is_some() {
            terminal::run::print(record, &judgement);
        } else {
            let mut table = Table::new(["Measurement", "Value"]);
            for (name, value) in &record.values() {
                table.row([plain(name), number(value.0)]);
            }
            table.print();
        }
    }
    note!(
        "{} has no checks yet, so nothing was recorded. Give it some in the registry, as in \
         checks = [{{ measurement = \"accuracy\", at_least = 0.9 }}]",
        proof.id
    );
    let mut document = json!(record);
    document["outcome"] = json!(fault);
    if fault.is_none() {
        // The lack of checks is no error of this run.
        (document["error"], document["error_kind"]) = (Value::Null, Value::Null);
    }
    (document, fault)
}
