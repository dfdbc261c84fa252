//! The terminal, Markdown, JUnit, CSV, plots and the site. They show what the layers above decided.

#[macro_use]
pub(crate) mod terminal;

pub(crate) mod changes;
pub(crate) mod doubts;
pub(crate) mod export;
pub(crate) mod findings;
mod inputs;
pub(crate) mod plot;
pub(crate) mod show;
pub(crate) mod site;
pub(crate) mod status;
pub(crate) mod summary;
