//! Where a team keeps its records.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

const FORMS: &str =
    "a store is s3://BUCKET/FOLDER, gs://BUCKET/FOLDER, az://CONTAINER/FOLDER or file:///FOLDER";

/// It holds no credentials, and so can be shown and committed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct StoreAddress {
    pub url: Url,
    pub service: Service,
}

#[derive(Clone, Debug)]
pub(crate) enum Service {
    S3,
    Google,
    Azure,
    Folder(PathBuf),
}

impl FromStr for StoreAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(|_| text.contains("://")).ok_or(FORMS)?;
        let service = match url.scheme() {
            "file" => Service::Folder(url.to_file_path().map_err(|()| {
                "a folder's address has three slashes and its whole path, as in file:///mnt/proofs"
            })?),
            _ if url.host().is_none() => return Err(FORMS.to_owned()),
            "s3" => Service::S3,
            "gs" => Service::Google,
            "az" => Service::Azure,
            _ => return Err(FORMS.to_owned()),
        };
        let has_more =
            !url.username().is_empty() || url.password().is_some() || url.port().is_some();
        if has_more || url.query().is_some() || url.fragment().is_some() {
            return Err(
                "a store's address has only a bucket and a folder; give credentials and an \
                        endpoint in variables, such as AWS_ACCESS_KEY_ID and AWS_ENDPOINT_URL"
                    .to_owned(),
            );
        }
        Ok(Self { url, service })
    }
}

impl TryFrom<String> for StoreAddress {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<StoreAddress> for String {
    fn from(address: StoreAddress) -> Self {
        address.url.into()
    }
}

impl fmt::Display for StoreAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.url.fmt(formatter)
    }
}
