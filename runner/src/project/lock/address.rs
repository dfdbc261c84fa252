//! What the address or path of a distribution says of its name, version, commit and hash.

use percent_encoding::percent_decode_str;

use super::normalised;

const ARCHIVES: [&str; 6] = [".whl", ".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz"];
const ALGORITHMS: [&str; 6] = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];
/// git abbreviates a commit to no fewer digits.
const SHORTEST_COMMIT: usize = 7;

#[derive(Clone, Copy)]
pub(super) struct Address<'a>(pub &'a str);

impl<'a> Address<'a> {
    pub(super) fn is_archive(self) -> bool {
        ARCHIVES.iter().any(|suffix| self.path().ends_with(suffix))
    }

    pub(super) fn name(self) -> Option<String> {
        match self.fragment("egg") {
            Some(egg) => egg.split(['[', '=']).next().map(str::to_owned),
            None => self.archive().map(|(name, _)| name),
        }
    }

    /// An archive that is named for something else, such as a tag, says nothing of the version.
    pub(super) fn version_of(self, name: &str) -> Option<String> {
        let (named, version) = self.archive()?;
        (normalised(&named) == normalised(name)).then_some(version)
    }

    /// pip writes `git+URL@COMMIT`, and uv and pixi write `URL?rev=BRANCH#COMMIT`.
    pub(super) fn commit(self) -> Option<String> {
        let is_repository = ["git+", "git:", "hg+"].iter().any(|it| self.0.starts_with(it));
        let revisions = [self.0.rsplit_once('#'), self.path().rsplit_once('@')];
        let mut revisions = revisions.into_iter().flatten().map(|(_, revision)| revision);
        let commit = revisions.find(|it| is_repository && is_commit(it))?;
        Some(commit.to_lowercase())
    }

    pub(super) fn hash(self) -> Option<String> {
        ALGORITHMS.iter().find_map(|name| Some(format!("{name}:{}", self.fragment(name)?)))
    }

    pub(super) fn file_name(self) -> String {
        let name = self.path().rsplit('/').next().unwrap_or_default();
        percent_decode_str(name).decode_utf8_lossy().into_owned()
    }

    /// The name and the version in the file name of a wheel or a source archive.
    fn archive(self) -> Option<(String, String)> {
        let file = self.file_name();
        let stem = ARCHIVES.iter().find_map(|suffix| file.strip_suffix(suffix))?;
        let (name, version) = match file.ends_with(".whl") {
            true => stem.split_once('-').and_then(|(name, rest)| {
                rest.split_once('-').map(|(version, _tags)| (name, version))
            })?,
            false => stem.rsplit_once('-')?,
        };
        Some((name.to_owned(), version.parse::<pep440_rs::Version>().ok()?.to_string()))
    }

    fn path(self) -> &'a str {
        self.0.split(['#', '?']).next().unwrap_or_default()
    }

    fn fragment(self, key: &str) -> Option<&'a str> {
        let mut pairs = self.0.split_once('#')?.1.split('&');
        pairs.find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

/// A short run of digits alone is more likely a tag, such as a date.
fn is_commit(revision: &str) -> bool {
    let is_tag = revision.len() < 40 && revision.bytes().all(|byte| byte.is_ascii_digit());
    revision.len() >= SHORTEST_COMMIT
        && revision.bytes().all(|it| it.is_ascii_hexdigit())
        && !is_tag
}
