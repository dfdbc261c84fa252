use crate::support::{Result, Trained};

/// Whether a field holds anything but its declared labels, in their declared order.
pub fn departs_from(model: &Trained, field: &str, declared: &[&str]) -> Result<bool> {
    Ok(!model.labels(field)?.iter().map(|(label, _)| label).eq(declared))
}
