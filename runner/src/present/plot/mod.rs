//! Pictures of analyses. An [`axis::Axis`] places values, and an [`svg::Svg`] collects shapes.

pub(crate) mod axis;
pub(crate) mod cliff;
pub(crate) mod cliff_text;
pub(crate) mod forest;
pub(crate) mod loss;
pub(crate) mod seeds;
pub(crate) mod svg;
pub(crate) mod trend;
