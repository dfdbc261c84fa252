//! Why sources could not be fingerprinted.

use std::fmt::Display;
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A problem with the place it was found in.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    place: String,
    problem: String,
}

impl Error {
    pub(crate) fn new(place: impl AsRef<Path>, problem: impl Display) -> Self {
        Self { place: place.as_ref().display().to_string(), problem: problem.to_string() }
    }
}

/// Names the place of any other error.
pub(crate) trait At<T> {
    fn at(self, place: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> At<T> for std::result::Result<T, E> {
    fn at(self, place: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| Error::new(place, error))
    }
}
