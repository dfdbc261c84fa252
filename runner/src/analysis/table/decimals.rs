//! Numbers with a decimal point or a decimal comma, and the cases in which nobody can tell.

use std::borrow::Cow;

use anyhow::{Result, bail};

use super::{Place, quote};

/// What pandas and spreadsheets write for an empty cell.
const BLANK: [&str; 8] = ["", "nan", "NaN", "NAN", "-nan", "-NaN", "<NA>", "#N/A"];
/// These too stand for no number. But they can be names: North America, or the variant with no trick.
const NO_NUMBER: [&str; 7] = ["", "na", "n/a", "<na>", "#n/a", "null", "none"];

pub(crate) fn is_blank(text: &str) -> bool {
    BLANK.contains(&text)
}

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
    /// `None` if it is neither a number, a Boolean nor a missing value.
    pub(super) fn parse(&mut self, text: &str, place: Option<Place>) -> Result<Option<f64>> {
        let Ok(number) =
            text.parse().or_else(|_| text.replace(',', ".").replace('−', "-").parse::<f64>())
        else {
            return Ok(match text.to_lowercase().as_str() {
                "true" => Some(1.0),
                "false" => Some(0.0),
                word => NO_NUMBER.contains(&word).then_some(f64::NAN),
            });
        };
        let Some((_, fraction)) = text.split_once([',', '.']) else {
            self.has_hundreds |= (100.0..1000.0).contains(&number.abs());
            return Ok(Some(number));
        };
        self.is_settled |= fraction.len() != 3 || !(1.0..1000.0).contains(&number.abs());
        let (first, _) = self.first.get_or_insert_with(|| (text.to_owned(), place));
        if first.contains(',') != text.contains(',') {
            let (first, text) = (quote(first), quote(text));
            bail!(
                "{first} and {text} cannot both be decimals; use one decimal mark and no thousands separators"
            );
        }
        Ok(Some(number))
    }

    /// The digits of a whole number that is written as a float: `2.0`, or NumPy's `2.000e+00`.
    pub(super) fn whole_number<'t>(&self, text: &'t str) -> Option<Cow<'t, str>> {
        self.before_zeros(text).map(Cow::from).or_else(|| {
            // Without its sign, an exponent may be part of a hash.
            let number: f64 = text.contains('+').then(|| text.parse().ok())??;
            let is_exact = !text.starts_with('+') && number.fract() == 0.0 && number.abs() < 1e15;
            is_exact.then(|| number.to_string().into())
        })
    }

    fn before_zeros<'t>(&self, text: &'t str) -> Option<&'t str> {
        let marked = text.strip_suffix('0')?.trim_end_matches('0');
        let whole = match marked.strip_suffix('.') {
            // Where the comma is the decimal mark, 2.000 is two thousand.
            Some(_) if self.expect_comma && text.len() == marked.len() + 3 => return None,
            Some(whole) => whole,
            None => marked.strip_suffix(',').filter(|_| self.expect_comma)?,
        };
        let digits = whole.strip_prefix('-').unwrap_or(whole);
        (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(whole)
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
