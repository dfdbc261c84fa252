//! Makes the client of each cloud, with the credentials that its own tools would use.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::local::LocalFileSystem;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};

use super::aws_profile;
use crate::project::store_address::{Service, StoreAddress};

/// `timeout` is for one request, in place of the default or of the user's own.
pub(super) fn connect(
    address: &StoreAddress,
    timeout: Option<Duration>,
) -> Result<Arc<dyn ObjectStore>> {
    // It fails only if the program has chosen its cryptography already.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but aws-lc takes minutes to build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A store that is down is then given up within a minute, and one that refuses within seconds.
    let retry = RetryConfig {
        max_retries: 6,
        retry_timeout: Duration::from_secs(45),
        ..RetryConfig::default()
    };
    let (url, key) = (address.url.as_str(), ClientConfigKey::Timeout);
    let timeout = timeout.map(|it| humantime::format_duration(it).to_string()).into_iter();
    Ok(match &address.service {
        Service::S3 => {
            let builder = aws_profile::apply(AmazonS3Builder::from_env())?;
            let endpoints = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint];
            let is_plain =
                is_plain_http(endpoints.iter().find_map(|key| builder.get_config_value(key)));
            let builder = if is_plain { builder.with_allow_http(true) } else { builder };
            let builder = timeout.fold(builder, |it, timeout| {
                it.with_config(AmazonS3ConfigKey::Client(key), timeout)
            });
            Arc::new(builder.with_url(url).with_retry(retry).build()?)
        }
        Service::Google => {
            let builder = GoogleCloudStorageBuilder::from_env();
            let builder = timeout
                .fold(builder, |it, timeout| it.with_config(GoogleConfigKey::Client(key), timeout));
            Arc::new(builder.with_url(url).with_retry(retry).build()?)
        }
        Service::Azure => {
            let builder = MicrosoftAzureBuilder::from_env();
            let is_plain = is_plain_http(builder.get_config_value(&AzureConfigKey::Endpoint));
            let builder = if is_plain { builder.with_allow_http(true) } else { builder };
            let builder = timeout
                .fold(builder, |it, timeout| it.with_config(AzureConfigKey::Client(key), timeout));
            Arc::new(builder.with_url(url).with_retry(retry).build()?)
        }
        Service::Folder(folder) => {
            Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true))
        }
    })
}

/// As for the clouds' own tools, to name an endpoint with `http://` is enough to use it.
fn is_plain_http(endpoint: Option<String>) -> bool {
    endpoint.is_some_and(|endpoint| endpoint.starts_with("http://"))
}
