//! The `--svg` flag of the analyses.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::project::exit::Fault;
use crate::project::text::plain;

#[derive(clap::Args)]
pub(super) struct FigureFlag {
    /// Also write the plot to this file
    #[arg(long, value_name = "FILE", value_parser = destination)]
    svg: Option<PathBuf>,
}

impl FigureFlag {
    pub(super) fn write(&self, draw: impl FnOnce() -> String) -> Result<()> {
        let Some(path) = &self.svg else { return Ok(()) };
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| fs::write(path, draw()))
            .with_context(|| Fault(format!("cannot write {}", path.display())))?;
        note!("Wrote {}", plain(&path.display().to_string()));
        Ok(())
    }
}

/// A slip such as `--svg battles.csv` must not cost the data.
fn destination(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    match path.metadata() {
        Ok(existing) if existing.is_dir() => Err("it is a folder"),
        Ok(existing) if existing.is_file() && existing.len() > 0 && !is_svg => {
            Err("it would replace a file that is not .svg")
        }
        _ => Ok(path),
    }
}
