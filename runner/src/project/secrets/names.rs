//! Which names mark a secret.

/// A word of a name that ends in one of these marks a secret, as in `PGPASSWORD`.
const ENDINGS: [&str; 11] = [
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "CREDENTIALS",
    "APIKEY",
    "ACCESSKEY",
    "TOKEN",
    "WEBHOOK",
    "AUTHORIZATION",
];
/// These mark a secret only at the end of a name of several words: `MYSQL_PWD`, but not `PWD`.
const LAST_WORDS: [&str; 7] = ["PWD", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "SAS"];
/// After one of these, a token, a key or a pass is a piece of the work: `PAD_TOKEN`, `SORT_KEY`.
const OF_THE_WORK: [&str; 38] = [
    "BOS", "EOS", "PAD", "UNK", "SEP", "CLS", "MASK", "STOP", "START", "END", "SPECIAL", "IMAGE",
    "NEXT", "FIRST", "LAST", "MAX", "MIN", "NUM", "PER", "SORT", "GROUP", "CACHE", "TEXT", "LABEL",
    "INPUT", "OUTPUT", "TARGET", "PROMPT", "ANSWER", "METRIC", "MODEL", "DATASET", "PRNG", "RNG",
    "PUBLIC", "FORWARD", "BACKWARD", "USE",
];
/// A name that ends in one of these is about a secret or a token, and holds none: `HF_TOKEN_PATH`.
const ABOUT: [&str; 19] = [
    "PATH", "FILE", "DIR", "NAME", "TYPE", "LIMIT", "LENGTH", "LEN", "COUNT", "SIZE", "BUDGET",
    "DIM", "INDEX", "COLUMN", "FIELD", "DROPOUT", "RATE", "MODE", "ENABLED",
];

/// Whether the name of a variable says that its value is a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let words = Vec::from_iter(words);
    if words.last().is_some_and(|last| ABOUT.contains(last)) || name.ends_with("TOKEN_ID") {
        return false;
    }
    let marks = |(index, word): (usize, &&str)| {
        let before = index.checked_sub(1).map(|before| words[before]);
        let is_last = index + 1 == words.len() && before.is_some();
        let is_marked = ENDINGS.iter().any(|ending| word.ends_with(ending))
            || *word == "KEY" && before.is_some()
            || is_last && LAST_WORDS.contains(word);
        let has_other_senses = ["TOKEN", "KEY", "PASS", "AUTH"].contains(word);
        is_marked && !(has_other_senses && before.is_some_and(|it| OF_THE_WORK.contains(&it)))
    };
    words.iter().enumerate().any(marks) || name.ends_with("CONNECTION_STRING")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_marks_a_secret_by_its_words() {
        let secret = "HF_TOKEN HF_TOKEN_2 hf_token GITHUB_TOKEN_READ TOKEN OPENAI_API_KEY WANDB_KEY \
            AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID PGPASSWORD MYSQL_PWD DB_PASS SENTRY_DSN \
            NPM_AUTHTOKEN SLACK_WEBHOOK_URL AZURE_STORAGE_CONNECTION_STRING MODEL_API_KEY";
        let plain = "TOKENIZERS_PARALLELISM MAX_TOKENS MAX_NEW_TOKENS PAD_TOKEN EOS_TOKEN_ID PWD \
            OLDPWD TOKEN_LIMIT HF_TOKEN_PATH SORT_KEY KEY MIN_PASS PASS_RATE SSH_AUTH_SOCK MONKEY \
            GIT_AUTHOR_NAME KEYBOARD PATH MODEL _";
        for (names, is_secret) in [(secret, true), (plain, false)] {
            for name in names.split_whitespace() {
                assert_eq!(is_secret_name(name), is_secret, "{name}");
            }
        }
    }
}
