//! Addresses that a run leaves in its record, such as that of its page in an experiment tracker.

use std::collections::BTreeMap;

use url::Url;

use super::limits;

/// Each address by its name.
pub(crate) type Links = BTreeMap<String, String>;

/// Adds a link, in place of any of the same name.
pub(crate) fn add(links: &mut Links, name: &str, address: &str) -> Result<(), String> {
    if !(1..=limits::NAME_BYTES).contains(&name.len()) {
        return Err(format!("a link's name has 1 to {} bytes", limits::NAME_BYTES));
    }
    if links.len() >= limits::LINKS && !links.contains_key(name) {
        return Err(format!("there are more than the limit of {} links", limits::LINKS));
    }
    let Some(mut url) = web_address(address) else {
        return Err(format!(
            "the link `{name}` must be an http:// or https:// address of up to {} bytes",
            limits::LINK_BYTES
        ));
    };
    // A tracker's address often holds its password, and a browser asks for that anyway.
    let _ = (url.set_username(""), url.set_password(None));
    links.insert(name.to_owned(), url.into());
    Ok(())
}

/// `None` for what a page must not link to. Any other scheme could run a script, or name a local file.
pub(crate) fn web_address(address: &str) -> Option<Url> {
    let url = Url::parse(address).ok().filter(|_| address.len() <= limits::LINK_BYTES)?;
    ["http", "https"].contains(&url.scheme()).then_some(url)
}
