//! What a model knows of a field, and what it is shown of it.

use rand::Rng;

use crate::{
    Model, Row,
    encode::{Answers, Codec, State},
    error::{Error, Result},
};

/// What the network gets of one slot. Padding has none of the three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exposure {
    /// It takes part in attention, if only as a null or a mask.
    pub has_token: bool,
    /// Its token carries its value.
    pub has_value: bool,
    /// It is answered, and in training it adds to the loss.
    pub is_target: bool,
}

impl Model {
    /// The labels that the field at `path` knows, in order of first sight, each with how often
    /// training has consumed it.
    ///
    /// # Errors
    /// If there is no such field with labels.
    pub fn labels(&self, path: &str) -> Result<Vec<(&str, u64)>> {
        let known = self.encoder.codecs[self.encoder.find(path)?].vocabulary();
        known.map(|known| known.iter().collect()).ok_or_else(|| {
            Error::Usage(format!("`{path}` has no labels; a Category, Enum, Cluster or Set has"))
        })
    }

    /// Where `value` lies among the training values of the Quantile field at `path`, from 0 to 1.
    ///
    /// # Errors
    /// If there is no such field.
    pub fn percentile(&self, path: &str, value: f64) -> Result<f64> {
        if let Codec::Number(codec) = &self.encoder.codecs[self.encoder.find(path)?]
            && let Some(ranks) = &codec.ranks
        {
            return Ok(ranks.percentile(value));
        }
        Err(Error::Usage(format!("`{path}` has no percentiles; only a Quantile field has")))
    }

    /// For each row, each slot of the field at `path`: as prediction sees it, or with an `rng`, as
    /// an epoch of training might.
    ///
    /// # Errors
    /// If there is no such field, or a row does not fit the schema.
    pub fn exposure(
        &self,
        rows: &[Row],
        path: &str,
        rng: Option<&mut dyn Rng>,
    ) -> Result<Vec<Vec<Exposure>>> {
        let (field, mask_seed) = (self.encoder.find(path)?, rng.map(|rng| rng.next_u64()));
        let column = &self.encoder.encode(rows, Answers::Ignored, &mut Vec::new())?[field];
        let exposure = |place| {
            let slot = column.slot(place, mask_seed);
            Exposure {
                has_token: slot.token.is_some(),
                has_value: slot.token == Some(State::Valued),
                is_target: slot.is_target,
            }
        };
        let places = |row| row * column.slots_per_row..(row + 1) * column.slots_per_row;
        Ok((0..rows.len()).map(|row| places(row).map(exposure).collect()).collect())
    }
}
