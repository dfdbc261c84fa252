//! Numbers with either decimal mark and with thousands separators, and the cases in which nobody
//! can tell which a mark is.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use super::{Place, quote};

/// What pandas and spreadsheets write for an empty cell.
const BLANK: [&str; 8] = ["", "nan", "NaN", "NAN", "-nan", "-NaN", "<NA>", "#N/A"];
/// These too stand for no number. But they can be names: North America, or the variant with no trick.
const NO_NUMBER: [&str; 7] = ["", "na", "n/a", "<na>", "#n/a", "null", "none"];

pub(crate) fn is_blank(text: &str) -> bool {
    BLANK.contains(&text)
}

/// Whether it is a number in digits, whichever marks its file uses.
pub(super) fn is_number(text: &str) -> bool {
    with_either_mark(text).is_some() || Grouped::of(text).is_some()
}

fn with_either_mark(text: &str) -> Option<f64> {
    text.parse().or_else(|_| text.replace(',', ".").replace('−', "-").parse()).ok()
}

/// A number read as one with thousands separators, such as `1,012.60` or `1 000 000`.
struct Grouped {
    number: f64,
    separator: char,
    /// The decimal mark that it has, or that its separator implies.
    mark: Option<char>,
}

impl Grouped {
    fn of(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
        let separator = unsigned.chars().find(|c| !c.is_ascii_digit())?;
        let (marks, implied): (&[char], _) = match separator {
            ',' => (&['.'], Some('.')),
            '.' => (&[','], Some(',')),
            ' ' | '\u{2009}' | '\u{202f}' | '\'' | '’' => (&['.', ','], None),
            _ => return None,
        };
        let (whole, fraction) = unsigned.split_once(marks).unwrap_or((unsigned, "0"));
        let has_digits = |part: &str, lengths: RangeInclusive<usize>| {
            lengths.contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit())
        };
        let (head, groups) = whole.split_once(separator)?;
        let is_grouped = !head.starts_with('0')
            && has_digits(head, 1..=3)
            && groups.split(separator).all(|group| has_digits(group, 3..=3))
            && has_digits(fraction, 1..=usize::MAX);
        let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
        let digits =
            is_grouped.then(|| format!("{sign}{}.{fraction}", whole.replace(separator, "")));
        let mark = unsigned[whole.len()..].chars().next().or(implied);
        Some(Self { number: digits?.parse().ok()?, separator, mark })
    }
}

/// What the numbers so far say about a file's decimal mark.
#[derive(Default)]
pub(super) struct Decimals {
    /// Semicolons part the fields, as they do where the comma is the decimal mark.
    pub expect_comma: bool,
    /// The mark, and the first number that had it.
    first: Option<(char, String, Option<Place>)>,
    /// Some number's mark cannot be a thousands separator.
    is_settled: bool,
    /// Some number has thousands separators that cannot be anything else.
    has_groups: bool,
    /// Some number has no mark and three digits, as those just below 1.000 would.
    has_hundreds: bool,
}

impl Decimals {
    /// `None` if it is neither a number, a Boolean nor a missing value.
    pub(super) fn parse(&mut self, text: &str, place: Option<Place>) -> Result<Option<f64>> {
        let Some(number) = with_either_mark(text) else {
            if let Some(Grouped { number, mark, .. }) = Grouped::of(text) {
                mark.map_or(Ok(()), |mark| self.note_mark(mark, text, place))?;
                self.is_settled |= mark.is_some();
                self.has_groups = true;
                return Ok(Some(number));
            }
            return Ok(match text.to_lowercase().as_str() {
                "true" => Some(1.0),
                "false" => Some(0.0),
                word => NO_NUMBER.contains(&word).then_some(f64::NAN),
            });
        };
        let Some((whole, fraction)) = text.split_once([',', '.']) else {
            self.has_hundreds |= (100.0..1000.0).contains(&number.abs());
            return Ok(Some(number));
        };
        let mark = char::from(text.as_bytes()[whole.len()]);
        // Programs write a decimal point in any country, so a point needs more to speak against it.
        if self.is_settled
            && self.first.as_ref().is_some_and(|(known, ..)| *known != mark)
            && let Some(grouped) = Grouped::of(text)
            && (grouped.separator == ',' || self.has_groups)
        {
            return Ok(Some(grouped.number));
        }
        self.note_mark(mark, text, place)?;
        self.is_settled |= fraction.len() != 3 || !(1.0..1000.0).contains(&number.abs());
        Ok(Some(number))
    }

    fn note_mark(&mut self, mark: char, text: &str, place: Option<Place>) -> Result<()> {
        let (known, first, _) = self.first.get_or_insert_with(|| (mark, text.to_owned(), place));
        ensure!(
            *known == mark,
            "{} and {} cannot both be read with one decimal mark; use one, and no thousands separators",
            quote(first),
            quote(text)
        );
        Ok(())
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
        let (mark, text, place) = self.first.as_ref().filter(|_| !self.is_settled)?;
        let is_foreign = match *mark == ',' {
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
