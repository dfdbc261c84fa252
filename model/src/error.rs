/// Why a model could not be made, trained or asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The schema or the sizes describe no network.
    #[error("schema, at `{path}`: {problem}")]
    Schema {
        /// The field or branch, from the root.
        path: String,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// A row does not fit the schema.
    #[error("row {row}, field `{path}`: {problem}")]
    Row {
        /// Which row, from 0.
        row: usize,
        /// The field, with the index of each list item on the way to it.
        path: String,
        /// What is wrong, and the cure.
        problem: String,
    },
    /// The request cannot be carried out as made.
    #[error("{0}")]
    Usage(String),
    /// The build or the machine lacks the device.
    #[error("{0}")]
    Device(String),
    /// A model could not be saved or loaded.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong, and the cure.
        problem: String,
    },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
