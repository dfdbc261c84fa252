//! Keeps secrets out of all text that is stored: the values of variables whose names mark one, and
//! the credentials in addresses.

mod names;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::env;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use aho_corasick::AhoCorasick;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::bytes::Regex;

pub(crate) use self::names::is_secret_name;
use super::limits;

/// It means nothing in JSON, CSV or XML, so a file of those stays well formed.
const MASK: &[u8] = b"***";
/// A shorter value is a switch or a count, which would be found all over ordinary text.
const SHORTEST: usize = 6;
/// So many bytes in a row of a secret are masked, wherever the rest was cut off or wrapped.
const PIECE: usize = 12;
/// Scripts load variables from these, in the project's folder or one above it.
const VARIABLE_FILES: [&str; 3] = [".env", ".env.local", ".envrc"];
/// How much of a stream is held back for the end of its line.
const LONGEST_LINE: usize = 1 << 20;
const ESCAPED_IN_ADDRESSES: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static USER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)(https?)?://([^\s/?#"'<>\\,]+)@"#));
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)[?&](?:amp;)?([\w.-]+)=([^\s&#"'<>\\,()]+)"#));
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?m-u)^[ \t]*(?:export +)?(\w+) *= *(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*))"#)
});

type Variables = Vec<(String, String)>;

/// The secrets that the commands of one project can know.
#[derive(Clone)]
pub(crate) struct Secrets {
    /// Finds each value as programs print it, and each piece of one.
    values: AhoCorasick,
}

impl Secrets {
    /// Those of this process's environment, and of the `.env` files at or above `root`.
    pub(crate) fn of(root: &Path) -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let own = env::vars_os().map(|(name, value)| (text(name), text(value)));
        let files = root.ancestors().flat_map(|it| VARIABLE_FILES.map(|name| it.join(name)));
        let texts = files.flat_map(|file| limits::read_damaged_text(&file, limits::STORY_BYTES));
        let variables = Vec::from_iter(own.chain(texts.flat_map(|(text, _)| assignments(&text))));
        // A run may write a `.env`, so the files are read each time, and only the search is kept.
        static LAST: Mutex<Option<(Variables, Secrets)>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(then, _)| *then != variables);
        last.get_or_insert_with(|| (variables.clone(), Self::among(variables))).1.clone()
    }

    fn among(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut patterns = BTreeSet::new();
        for (name, value) in variables {
            // A password in `DATABASE_URL` may also be printed on its own.
            let within = credentials(value.as_bytes()).filter_map(|range| value.get(range));
            let within =
                within.filter_map(|it| it.trim_end_matches(":x-oauth-basic").rsplit(':').next());
            let decoded = within.map(|it| percent_decode_str(it).decode_utf8_lossy());
            let is_secret = is_secret_name(&name) && !is_key_of_table(&name, &value);
            let whole = is_secret.then(|| Cow::from(value.trim()));
            for secret in decoded.chain(whole).filter(|it| could_be_secret(it)) {
                patterns.extend(pieces(&secret).map(<[u8]>::to_vec));
                patterns.extend(spellings(&secret).map(String::into_bytes));
            }
        }
        let values = AhoCorasick::new(patterns).expect("the environment and its files are bounded");
        Self { values }
    }

    /// The text with `***` in place of each secret.
    pub(crate) fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match self.mask_bytes(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(masked) => String::from_utf8_lossy(&masked).into_owned().into(),
        }
    }

    /// Whether the value of a variable is in a file that cannot be masked.
    pub(crate) fn is_in(&self, bytes: &[u8]) -> bool {
        self.values.is_match(bytes)
    }

    /// Copies text, masked. Each line is passed on as soon as it has ended.
    pub(crate) fn copy(&self, mut from: impl Read, mut to: impl Write) -> io::Result<()> {
        let (mut held, mut chunk) = (Vec::new(), vec![0; 1 << 16]);
        loop {
            let length = match from.read(&mut chunk) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) => return to.write_all(&self.mask_bytes(&held)),
                length => length?,
            };
            held.extend(&chunk[..length]);
            // A line that is too long to hold is parted where no token or address goes on.
            let ends: &[u8] = if held.len() > LONGEST_LINE { b"\n\r \"," } else { b"\n\r" };
            let ready = match chunk[..length].iter().rposition(|byte| ends.contains(byte)) {
                Some(end) => held.len() - length + end + 1,
                None if held.len() > 2 * LONGEST_LINE => held.len(),
                None => continue,
            };
            to.write_all(&self.mask_bytes(&held[..ready]))?;
            held.drain(..ready);
        }
    }

    fn mask_bytes<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        let values = self.values.find_overlapping_iter(text).map(|found| found.range());
        let mut found = Vec::from_iter(values.chain(credentials(text)));
        if found.is_empty() {
            return text.into();
        }
        found.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
        for range in found {
            if range.start >= done {
                masked.extend(&text[done..range.start]);
                masked.extend(MASK);
            }
            done = done.max(range.end);
        }
        masked.extend(&text[done..]);
        masked.into()
    }
}

/// As in `SCORE_KEY=val_accuracy`. A key that opens something is generated, and is no word.
fn is_key_of_table(name: &str, value: &str) -> bool {
    let is_word = value.bytes().all(|byte| byte.is_ascii_lowercase() || b"_/".contains(&byte));
    is_word
        && name.strip_suffix("_KEY").is_some_and(|it| !it.ends_with("API") && !is_secret_name(it))
}

/// A variable may name the file that holds a secret, or be a number such as a limit.
fn could_be_secret(value: &str) -> bool {
    let is_count = value.len() < PIECE && value.parse::<f64>().is_ok();
    value.len() >= SHORTEST && !is_count && !(value.starts_with('/') && Path::new(value).exists())
}

/// The value as it is, as JSON has it, and in the three ways that libraries put it into an address.
fn spellings(secret: &str) -> impl Iterator<Item = String> {
    let quoted = serde_json::Value::from(secret).to_string();
    let encoded = utf8_percent_encode(secret, ESCAPED_IN_ADDRESSES).to_string();
    let (in_path, in_query) = (encoded.replace("%2F", "/"), encoded.replace("%20", "+"));
    [secret.into(), quoted[1..quoted.len() - 1].into(), encoded, in_path, in_query].into_iter()
}

/// The pieces that look random. A secret may also hold words, as a webhook's address does.
fn pieces(secret: &str) -> impl Iterator<Item = &[u8]> {
    let is_of_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-+/=".contains(byte);
    let is_unlike_word = |byte: &u8| byte.is_ascii_digit() || byte.is_ascii_uppercase();
    let runs = secret.as_bytes().split(move |byte| !is_of_token(byte));
    // A run of one character, as pads a key, is also how numbers end and how rules are drawn.
    let is_varied = |piece: &&[u8]| BTreeSet::from_iter(*piece).len() > PIECE / 3;
    let runs = runs.filter(move |run| run.iter().any(is_unlike_word));
    runs.flat_map(|run| run.windows(PIECE)).filter(is_varied)
}

/// Where the text has an address's user and password, or a parameter that signs it.
fn credentials(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let users = text.contains(&b'@').then(|| USER.captures_iter(text)).into_iter().flatten();
    // Over HTTP a token often stands in for the user. Elsewhere a lone name is a name, as `git@` is.
    let users = users.filter(|it| it.get(1).is_some() || it[2].contains(&b':'));
    let has_query = text.contains(&b'=') && (text.contains(&b'?') || text.contains(&b'&'));
    let parameters = has_query.then(|| PARAMETER.captures_iter(text)).into_iter().flatten();
    let parameters = parameters.filter(|it| {
        let name = String::from_utf8_lossy(&it[1]).to_lowercase();
        let is_short_for_one = ["key", "sig", "auth", "jwt"].contains(&&*name);
        is_secret_name(&name)
            || name.ends_with("signature")
            || is_short_for_one && it[2].len() >= PIECE
    });
    users.chain(parameters).filter_map(|it| Some(it.get(2)?.range()))
}

/// The variables of a `.env` file. Its readers differ, and one that stops at a fault would miss some.
fn assignments(text: &str) -> Variables {
    let text_of = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let assignment = |it: regex::bytes::Captures| {
        let value = match (it.get(2).or(it.get(3)), it.get(4)) {
            (Some(quoted), _) => text_of(quoted.as_bytes()).replace("\\n", "\n"),
            (None, bare) => text_of(bare?.as_bytes()).split(" #").next()?.to_owned(),
        };
        Some((text_of(&it[1]), value))
    };
    ASSIGNMENT.captures_iter(text.as_bytes()).filter_map(assignment).collect()
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}
