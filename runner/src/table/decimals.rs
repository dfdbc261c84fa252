//! Numbers with a decimal point or a decimal comma, and the cases in which nobody can tell.

use anyhow::{Result, anyhow, bail};

use super::{Place, quote};

/// What pandas, R and spreadsheets write for no value, besides NaN.
const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "<na>", "null", "none"];

/// What the numbers so far say about a file's decimal mark.
#[derive(Default)]
pub(super) struct Decimals {
    /// Known from the dialect, or from a number that can be read in no other way.
    pub comma_is_decimal: bool,
    /// The first number with a point, and the first with a comma.
    point: Option<String>,
    comma: Option<(String, Option<Place>)>,
}

impl Decimals {
    pub(super) fn parse(&mut self, text: &str, place: Option<Place>) -> Result<f64> {
        let Ok(number) = text
            .parse()
            .or_else(|_| text.replace(',', ".").replace('−', "-").parse())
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
        if let Some((whole, fraction)) = text.split_once(',') {
            let whole = whole.trim_start_matches(['-', '−', '+']);
            let may_be_thousands =
                (1..=3).contains(&whole.len()) && !whole.starts_with('0') && fraction.len() == 3;
            self.comma_is_decimal |= !may_be_thousands;
            self.comma.get_or_insert_with(|| (text.to_owned(), place));
        } else if text.contains('.') {
            self.point.get_or_insert_with(|| text.to_owned());
        }
        if let (Some(point), Some((comma, _))) = (&self.point, &self.comma) {
            let (point, comma) = (quote(point), quote(comma));
            bail!(
                "{point} and {comma} cannot both be decimals; use one decimal mark and no thousands separators"
            );
        }
        Ok(number)
    }

    /// Once all is read: a comma that could still be a thousands separator, and why that matters.
    pub(super) fn doubt(&self) -> Option<(Option<Place>, String)> {
        let (text, place) = self.comma.as_ref().filter(|_| !self.comma_is_decimal)?;
        let (decimal, whole) = (text.replace(',', "."), text.replace(',', ""));
        Some((
            *place,
            format!("{text:?} could mean {decimal} or {whole}; write it as one of those"),
        ))
    }
}
