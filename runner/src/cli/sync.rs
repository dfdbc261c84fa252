//! `push` and `pull`: copy the records that the other side lacks.

use anyhow::{Context, Result};
use serde_json::json;

use super::App;
use crate::present::terminal;
use crate::project::exit::Exit;
use crate::project::store_address::StoreAddress;
use crate::record::project::Project;
use crate::record::results::Damaged;
use crate::store::{Inventory, Store, Transfer};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The store: s3://, gs://, az:// or file://, with a folder [default: the registry's]
    #[arg(value_name = "URL")]
    store: Option<StoreAddress>,
}

impl Args {
    pub(super) fn push(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let store = self.open(&project)?;
        let pushed = Inventory::take(&store)?.push()?;
        present(app, &store, pushed, &[], format!("Pushed {pushed} to {}", store.address))
    }

    pub(super) fn pull(self, app: &App) -> Result<Exit> {
        let project = app.project()?;
        let store = self.open(&project)?;
        let mut inventory = Inventory::take(&store)?;
        let pulled = inventory.pull()?;
        if inventory.records_in_store() == 0 {
            warn!("{} holds no records; if it should, check its address", store.address);
        }
        let damaged = inventory.damaged_arrivals();
        present(app, &store, pulled, &damaged, format!("Pulled {pulled} from {}", store.address))
    }

    fn open<'p>(&self, project: &'p Project) -> Result<Store<'p>> {
        let address = self.store.as_ref().or(project.registry.store.as_ref()).context(
            "there is no store; give its address, or write store = \"s3://bucket/folder\" at the top of the registry",
        )?;
        Store::open(address, &project.results)
    }
}

fn present(
    app: &App,
    store: &Store,
    moved: Transfer,
    damaged: &[Damaged],
    line: String,
) -> Result<Exit> {
    damaged.iter().for_each(|damaged| terminal::error(&damaged.to_string()));
    if app.global.json {
        let Transfer { records, retractions, files } = moved;
        terminal::json(
            &json!({ "store": store.address, "records": records, "retractions": retractions, "files": files, "damaged": damaged }),
        )?;
    } else {
        say!("{line}");
    }
    Ok(if damaged.is_empty() { Exit::Pass } else { Exit::Incomplete })
}
