//! Writers of a sweep or a gate: [`Live`] while it runs, and then its summary for the terminal, as JUnit XML
//! and as Markdown.

mod broken;
mod document;
mod junit;
mod live;
mod markdown;
mod outline;
mod regression;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use console::style;
use serde::Serialize;

use self::document::{Row, Summary};
pub(crate) use self::live::Live;
use self::outline::Outline;
use super::terminal::{self, Table};
use crate::analysis::regress::Regression;
use crate::evidence::Gate;
use crate::project::cell::Cell;
use crate::project::exit::{Exit, Fault};
use crate::project::shell;
use crate::project::text::{self, plain};
use crate::record::Outcome;

/// The files that a summary is written to.
pub(crate) struct Files {
    pub junit: Option<PathBuf>,
    pub markdown: Option<PathBuf>,
}

/// The flags of this invocation that a command must repeat to run one of its cells the same way.
#[derive(Default)]
pub(crate) struct Rerun {
    /// `--root` and `--results`.
    pub folders: Vec<String>,
    /// Those that only a command which runs cells takes.
    pub workers: Vec<String>,
}

impl Rerun {
    pub(crate) fn command(&self, cell: &Cell) -> String {
        let flags = shell::words(self.folders.iter().chain(&self.workers));
        format!("{} {}{flags}", text::program(), cell.rerun_arguments())
    }

    fn status(&self, row: &Row) -> String {
        format!("{} status {}{}", text::program(), row.proof, shell::words(&self.folders))
    }
}

impl Files {
    /// Empties the files, so that a bad path shows before long work, and so that a sweep which is
    /// killed leaves no earlier verdict behind.
    pub(crate) fn clear(&self) -> Result<()> {
        self.junit.iter().chain(&self.markdown).try_for_each(|path| {
            let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
            folder
                .and_then(|()| fs::write(path, ""))
                .with_context(|| format!("cannot write {}", path.display()))
        })
    }

    /// Prints the summary and writes the files.
    pub(crate) fn present(&self, gate: &Gate, rerun: &Rerun, json: bool) -> Result<()> {
        let summary = &Summary::of(gate);
        let outline = Outline::of(summary, rerun);
        self.publish(&outline, json.then_some(summary), gate.exit())?;
        if let Some(path) = &self.junit {
            write(path, junit::render(summary, rerun)?)?;
        }
        Ok(())
    }

    pub(crate) fn present_regression(&self, found: &Regression, json: bool) -> Result<()> {
        self.publish(&regression::outline(found), json.then_some(found), found.exit())
    }

    fn publish(&self, outline: &Outline, json: Option<&impl Serialize>, exit: Exit) -> Result<()> {
        if let Some(document) = json {
            terminal::json(document)?;
            note!("{}", outline.verdict);
        } else {
            print(outline, exit);
        }
        self.markdown.iter().try_for_each(|path| write(path, markdown::render(outline)))
    }
}

fn write(path: &Path, text: String) -> Result<()> {
    fs::write(path, text).with_context(|| Fault(format!("cannot write {}", path.display())))
}

/// The most important comes last, where the terminal leaves it in view.
fn print(outline: &Outline, exit: Exit) {
    for sheet in
        [&outline.measurements, &outline.groups].into_iter().filter(|sheet| !sheet.rows.is_empty())
    {
        let mut table = Table::new(&sheet.header);
        sheet.rows.iter().for_each(|row| table.row(row.iter().map(|text| plain(text))));
        table.print();
        say!();
    }
    for quotation in &outline.quotations {
        say!("{}", plain(&quotation.heading));
        quotation.lines.iter().for_each(|line| say!("  | {}", plain(line)));
        say!();
    }
    for notice in &outline.notices {
        say!("{}", plain(&notice.text));
        if let Some(command) = &notice.command {
            say!("  {}", style(plain(command)).dim());
        }
    }
    let colour = match exit {
        Exit::Pass => Outcome::Met,
        Exit::Miss => Outcome::NotMet,
        _ => Outcome::Error,
    };
    say!("{}", terminal::coloured(&outline.verdict, colour).bold());
}
