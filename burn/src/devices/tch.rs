//! Probes LibTorch for the CPU, an NVIDIA GPU or Apple's.

use anyhow::{Error, Result, bail, ensure};
use burn_tch::LibTorchDevice;
use proof_nvidia::{Card, Version};
use proof_runner::Accelerator;

use super::{Found, Handle};

pub(super) fn find(accelerator: Accelerator) -> Result<Found> {
    match accelerator {
        Accelerator::Cpu => Ok(Found::plain("CPU", Handle::Tch(LibTorchDevice::Cpu))),
        Accelerator::Gpu => find_card(),
        Accelerator::Mps if tch::utils::has_mps() => {
            Ok(Found::plain("Apple GPU", Handle::Tch(LibTorchDevice::Mps)))
        }
        Accelerator::Mps => {
            bail!("LibTorch finds no MPS device, which needs a Mac with Apple silicon")
        }
        _ => bail!("the tch backend does not run on the {accelerator} accelerator"),
    }
}

fn find_card() -> Result<Found> {
    let card = Card::first().map_err(Error::msg)?;
    let name = &card.name;
    ensure!(
        tch::utils::has_cudart(),
        "{name} is there, but this LibTorch has no CUDA support; build against a CUDA build of torch"
    );
    let runtime = Version::of_release(tch::utils::version_cudart() as i32);
    ensure!(
        tch::Cuda::is_available(),
        "{name} is there, but LibTorch cannot use it; it was built for CUDA {runtime}, and the driver runs CUDA {}",
        card.cuda
    );
    let versions = [card.versions(), vec![("libtorch-cuda", runtime.to_string())]].concat();
    Ok(Found { name: card.name, versions, handle: Handle::Tch(LibTorchDevice::Cuda(0)) })
}
