//! Numbers with a decimal point or a decimal comma, and the cases in which nobody can tell.

use anyhow::{Result, anyhow, bail};

use super::{Place, quote};

/// What pandas, R and spreadsheets write for no value, besides NaN.
const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "<na>", "null", "none"];

/// What the numbers so far say about a file's decimal mark.
#[derive(Default)]
pub(super) struct Decimals {
    /// Semicolons part the fields, as they do where the comma is the decimal mark.
    pub expect_comma: bool,
    /// The first number that has a mark.
    first: Option<(String, Option<Place>)>,
    /// Some number's mark cannot be a thousands separator.
    is_settled: bool,
    /// Some number has no mark and three digits, as those just below 1.000 would.
    has_hundreds: bool,
}

impl Decimals {
    pub(super) fn parse(&mut self, text: &str, place: Option<Place>) -> Result<f64> {
        let Ok(number) =
            text.parse().or_else(|_| text.replace(',', ".").replace('−', "-").parse::<f64>())
        else {
            return match text.to_lowercase().as_str() {
                "true" => Ok(1.0),
                "false" => Ok(0.0),
                word if MISSING.contains(&word) => Ok(f64::NAN),
                _ => Err(anyhow!(
                    "{} is not a number; leave out units and thousands separators",
                    quote(text)
                )),
            };
        };
        let Some((_, fraction)) = text.split_once([',', '.']) else {
            self.has_hundreds |= (100.0..1000.0).contains(&number.abs());
            return Ok(number);
        };
        self.is_settled |= fraction.len() != 3 || !(1.0..1000.0).contains(&number.abs());
        let (first, _) = self.first.get_or_insert_with(|| (text.to_owned(), place));
        if first.contains(',') != text.contains(',') {
            let (first, text) = (quote(first), quote(text));
            bail!(
                "{first} and {text} cannot both be decimals; use one decimal mark and no thousands separators"
            );
        }
        Ok(number)
    }

    /// Once all is read: a mark that could still be a thousands separator, and what to do about it.
    pub(super) fn doubt(&self) -> Option<(Option<Place>, String)> {
        let (text, place) = self.first.as_ref().filter(|_| !self.is_settled)?;
        let is_foreign = match text.contains(',') {
            true => !self.expect_comma,
            false => self.expect_comma && self.has_hundreds,
        };
        let whole = text.replace([',', '.'], "");
        let cure = format!(
            "write {whole} if it is a thousands separator, or {text}0 if it is a decimal mark"
        );
        is_foreign.then(|| (*place, format!("the mark in {text:?} is ambiguous; {cure}")))
    }
}
