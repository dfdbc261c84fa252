//! The profile in `~/.aws`, which `object_store` does not read. Variables win over it, as they do
//! for AWS's own tools.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use ini::{Ini, ParseOption};
use object_store::CredentialProvider;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential};
use serde::Deserialize;

use crate::project::{limits, text};

const DEFAULT_PROFILE: &str = "default";
/// A profile with any of these gets its keys by logging in, which only AWS's own command can do.
const LOGINS: [&str; 5] =
    ["credential_process", "login_session", "role_arn", "sso_session", "sso_start_url"];

pub(super) fn apply(mut builder: AmazonS3Builder) -> Result<AmazonS3Builder> {
    let name = env::var("AWS_PROFILE").ok().filter(|name| !name.is_empty());
    let settings = read(name.as_deref().unwrap_or(DEFAULT_PROFILE))?;
    let has_any = |keys: &[Key]| keys.iter().any(|key| builder.get_config_value(key).is_some());
    let has_credentials = has_any(&[Key::AccessKeyId, Key::WebIdentityTokenFile]);
    let mut wanted = Vec::new();
    wanted.extend((!has_any(&[Key::Region])).then_some(("region", Key::Region)));
    wanted.extend((!has_any(&[Key::Endpoint])).then_some(("endpoint_url", Key::Endpoint)));
    if let Some(name) = name.filter(|_| !has_credentials) {
        ensure!(!settings.is_empty(), "AWS_PROFILE names `{name}`, which is not in ~/.aws");
    }
    if !has_credentials && LOGINS.iter().any(|key| settings.contains_key(*key)) {
        builder = builder.with_credentials(Arc::new(FromCommand::default()));
    } else if !has_credentials {
        wanted.push(("aws_access_key_id", Key::AccessKeyId));
        wanted.push(("aws_secret_access_key", Key::SecretAccessKey));
        wanted.push(("aws_session_token", Key::Token));
    }
    let given = wanted.into_iter().filter_map(|(name, key)| Some((key, settings.get(name)?)));
    Ok(given.fold(builder, |builder, (key, value)| builder.with_config(key, value)))
}

fn read(profile: &str) -> Result<HashMap<String, String>> {
    let files = [
        ("AWS_CONFIG_FILE", "config", format!("profile {profile}")),
        ("AWS_SHARED_CREDENTIALS_FILE", "credentials", profile.to_owned()),
    ];
    let mut settings = HashMap::new();
    for (variable, file, section) in files {
        let usual = || Some(env::home_dir()?.join(".aws").join(file));
        let path = env::var_os(variable).map(PathBuf::from).or_else(usual);
        let Some(path) = path.filter(|path| path.is_file()) else { continue };
        let parse = || -> Result<Ini> {
            let as_written = ParseOption {
                enabled_quote: false,
                enabled_escape: false,
                ..ParseOption::default()
            };
            Ok(Ini::load_from_str_opt(&limits::read_text(&path, limits::STORY_BYTES)?, as_written)?)
        };
        let ini = parse().with_context(|| format!("cannot read {}", text::path(&path)))?;
        let bare = ini.section(Some(DEFAULT_PROFILE)).filter(|_| profile == DEFAULT_PROFILE);
        let entries = bare.into_iter().chain(ini.section(Some(section))).flat_map(|it| it.iter());
        settings.extend(entries.map(|(key, value)| (key.to_lowercase(), value.to_owned())));
    }
    Ok(settings)
}

/// Asks `aws` for the profile's keys, and again when they are about to expire, since a sweep can
/// outlast them.
#[derive(Default)]
struct FromCommand(Mutex<Option<Exported>>);

#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Exported {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<DateTime<Utc>>,
}

impl FromCommand {
    fn keys(&self) -> Result<Exported> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let soon = Utc::now() + TimeDelta::minutes(1);
        if let Some(keys) = last.as_ref().filter(|it| it.expiration.is_none_or(|end| end > soon)) {
            return Ok(keys.clone());
        }
        let mut command = Command::new("aws");
        command
            .args(["configure", "export-credentials", "--format", "process"])
            .stdin(Stdio::null());
        let output = command.output().context(
            "the AWS profile has to log in, which needs version 2 of the `aws` command; install \
             it, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        )?;
        ensure!(output.status.success(), "aws: {}", String::from_utf8_lossy(&output.stderr));
        // The cause is left out, as it could quote a key.
        let keys = serde_json::from_slice(&output.stdout).ok().context("`aws` printed no keys")?;
        Ok(last.insert(keys).clone())
    }
}

#[async_trait::async_trait]
impl CredentialProvider for FromCommand {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let failure = |error: anyhow::Error| object_store::Error::Generic {
            store: "S3",
            source: error.into(),
        };
        let Exported { access_key_id, secret_access_key, session_token, .. } =
            self.keys().map_err(failure)?;
        Ok(Arc::new(AwsCredential {
            key_id: access_key_id,
            secret_key: secret_access_key,
            token: session_token,
        }))
    }
}

impl std::fmt::Debug for FromCommand {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("FromCommand").finish_non_exhaustive()
    }
}
