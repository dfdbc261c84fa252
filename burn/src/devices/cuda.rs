//! Probes for an NVIDIA card, and for a toolkit that can compile Burn's kernels for it.

use anyhow::{Error, Result};
use cubecl::cuda::install::cuda_path;
use proof_nvidia::{Card, Toolkit};

use super::{Found, Handle};

pub(super) fn find() -> Result<Found> {
    let card = Card::first().map_err(Error::msg)?;
    let toolkit = Toolkit::for_card(&card, cuda_path().as_deref()).map_err(Error::msg)?;
    let versions = [card.versions(), toolkit.versions()].concat();
    Ok(Found { name: card.name, versions, handle: Handle::Cuda })
}
