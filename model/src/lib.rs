//! An attention model of nested records, built from a schema.
//!
//! Describe the records with a [`Branch`] of [`Field`]s, write them as [`Row`]s, then make a
//! [`Model`], train it and ask it for [`Predictions`]. No Burn type appears in this interface.
//!
//! ```
//! use proof_model::{Branch, Design, Device, Field, Model, Training, row};
//! use rand::SeedableRng;
//!
//! let schema = Branch::root("basket")
//!     .with(Branch::list("items", 4).with(Field::number("price")))
//!     .with(Field::number("total").hidden());
//! let rows = [
//!     row! { items: vec![row! { price: 1.0 }, row! { price: 2.0 }], total: 3.0 },
//!     row! { items: vec![row! { price: 5.0 }], total: 5.0 },
//! ];
//! let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
//! let mut model = Model::new(&schema, Design::new(16), &rows, &Device::tuned(), &mut rng)?;
//! model.train(Training::adam(0.003).steps(200), &rows, &[], &mut rng, |_| {})?;
//! let totals = model.predict(&rows, "total")?.numbers();
//! assert!((totals[0] - 3.0).abs() < 0.1 && (totals[1] - 5.0).abs() < 0.1);
//! # Ok::<(), proof_model::Error>(())
//! ```

mod chance;
mod clusters;
mod design;
mod device;
mod edit;
mod encode;
mod engine;
mod error;
mod fault;
mod file;
mod grouping;
mod inspect;
mod model;
mod network;
mod parity;
mod planting;
mod predictions;
mod row;
mod schema;
mod snapshot;
mod training;

pub use clusters::Clusters;
pub use design::Design;
pub use device::{Accelerator, Backend, Device};
pub use error::Error;
pub use fault::Fault;
pub use grouping::Usage;
pub use inspect::Exposure;
pub use model::Model;
pub use parity::Parity;
pub use predictions::Predictions;
pub use row::{Row, Value};
pub use schema::{Branch, DatePart, Field, Member};
pub use snapshot::Snapshot;
pub use training::{Progress, Training};

/// The digests of this crate's sources, for the fingerprint of whatever computes with it.
pub const SOURCES: &str = include_str!(concat!(env!("OUT_DIR"), "/sources.json"));
/// The same for the kernels beneath it.
pub const KERNEL_SOURCES: &str = proof_kernels::SOURCES;

/// The version of Burn, which the manifest pins exactly.
pub const BURN_VERSION: &str = "0.21.0";
