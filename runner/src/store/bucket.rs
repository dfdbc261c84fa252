//! The three things that are asked of a bucket, as calls that block and that many threads may make.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::TryStreamExt;
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode};
use tokio::runtime::Runtime;

use super::clients;
use crate::project::store_address::{Service, StoreAddress};

/// A request for a larger file may take [`PATIENCE`], in place of the client's usual half minute.
const QUICK_BYTES: u64 = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(3600);

pub(super) struct Bucket {
    address: StoreAddress,
    /// The folder within the bucket.
    prefix: Path,
    runtime: Runtime,
    /// For small files and for large ones. Each is made when it is first needed.
    clients: [OnceLock<Arc<dyn ObjectStore>>; 2],
}

impl Bucket {
    pub(super) fn open(address: &StoreAddress) -> Result<Self> {
        let prefix = match address.service {
            Service::Folder(_) => Path::default(),
            _ => Path::from_url_path(address.url.path())
                .with_context(|| format!("the store {address}"))?,
        };
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { address: address.clone(), prefix, runtime, clients: Default::default() })
    }

    /// The name and the size of every file below `folder`, through all the pages of the listing.
    pub(super) fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let (client, folder) = (self.client(0)?, self.path(folder)?);
        let list = async { client.list(Some(&folder)).try_collect::<Vec<_>>().await };
        let files = self.runtime.block_on(list).map_err(brief)?;
        let named = files.into_iter().filter_map(|file| {
            let name = Path::from_iter(file.location.prefix_match(&self.prefix)?);
            Some((name.into(), file.size))
        });
        Ok(named.collect())
    }

    /// `size` is about what to expect. `None` means that there is no such file.
    pub(super) fn get(&self, name: &str, size: u64) -> Result<Option<Vec<u8>>> {
        let (client, path) = (self.client(size)?, self.path(name)?);
        match self.runtime.block_on(async { client.get(&path).await?.bytes().await }) {
            Ok(bytes) => Ok(Some(bytes.into())),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(brief(error)),
        }
    }

    /// Writes a file whole, unless there is one of that name. Returns whether it did.
    pub(super) fn add(&self, name: &str, bytes: Vec<u8>) -> Result<bool> {
        let (client, path) = (self.client(bytes.len() as u64)?, self.path(name)?);
        match self.runtime.block_on(client.put_opts(&path, bytes.into(), PutMode::Create.into())) {
            Ok(_) => Ok(true),
            // S3 also says this of a write that only collided with another, which may yet fail.
            Err(Error::AlreadyExists { .. }) => {
                self.runtime.block_on(client.head(&path)).map(|_| false).map_err(brief)
            }
            Err(error) => Err(brief(error)),
        }
    }

    /// A folder keeps names such as `plot#1` for its own unfinished files.
    pub(super) fn can_hold(&self, name: &str) -> bool {
        let is_number = |(_, end): (_, &str)| end.bytes().all(|it| it.is_ascii_digit());
        let is_reserved = matches!(self.address.service, Service::Folder(_))
            && name.rsplit('/').next().and_then(|it| it.split_once('#')).is_some_and(is_number);
        !is_reserved && self.path(name).is_ok()
    }

    fn path(&self, name: &str) -> Result<Path> {
        Ok(self.prefix.parts().chain(Path::parse(name)?.parts()).collect())
    }

    fn client(&self, bytes: u64) -> Result<&dyn ObjectStore> {
        if let Service::Folder(folder) = &self.address.service {
            // The client would make it again, and so hide a disk that is not mounted.
            ensure!(
                folder.is_dir(),
                "there is no such folder; mount it, or make it if the store is new"
            );
        }
        let timeout = (bytes > QUICK_BYTES).then_some(PATIENCE);
        let place = &self.clients[usize::from(timeout.is_some())];
        let client = match place.get() {
            Some(client) => client,
            None => {
                let client = clients::connect(&self.address, timeout)?;
                place.get_or_init(|| client)
            }
        };
        Ok(&**client)
    }
}

/// These errors repeat their causes, all but the last, which says such things as "connection refused".
fn brief(error: Error) -> anyhow::Error {
    let error = anyhow::Error::from(error);
    let (whole, cause) = (error.to_string(), error.root_cause().to_string());
    let text = if whole.contains(&cause) { whole } else { format!("{whole}: {cause}") };
    anyhow!("{:.1000}", Vec::from_iter(text.split_whitespace()).join(" "))
}
