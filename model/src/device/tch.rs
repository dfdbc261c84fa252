//! Probes LibTorch for the CPU, an NVIDIA GPU or Apple's.

use burn_tch::{LibTorch, LibTorchDevice};
use proof_nvidia::{Card, Version};

use super::{Accelerator, Found, has_nvidia_driver};

pub(super) fn find(accelerator: Accelerator, threads: usize) -> Result<Found, String> {
    tch::set_num_threads(i32::try_from(threads).unwrap_or(i32::MAX));
    let (name, device) = match accelerator {
        Accelerator::Cpu => (None, LibTorchDevice::Cpu),
        Accelerator::Gpu if !tch::utils::has_cudart() => {
            return Err(
                "this LibTorch has no CUDA support; build against a CUDA build of torch".into()
            );
        }
        Accelerator::Gpu if !tch::Cuda::is_available() => {
            return Err(if has_nvidia_driver() {
                "LibTorch sees no device; check `nvidia-smi` and CUDA_VISIBLE_DEVICES".into()
            } else {
                "LibTorch finds no NVIDIA driver; install it, or use `--accelerator cpu`".into()
            });
        }
        Accelerator::Gpu => {
            let card = Card::first()?;
            let mut found =
                Found::burn::<LibTorch>(Some(card.name.clone()), LibTorchDevice::Cuda(0));
            found.versions = card.versions();
            let runtime = Version::of_release(tch::utils::version_cudart() as i32);
            found.versions.push(("libtorch-cuda", runtime.to_string()));
            return Ok(found);
        }
        Accelerator::Mps if !tch::utils::has_mps() => {
            return Err("LibTorch finds no MPS device, which needs a Mac with Apple silicon".into());
        }
        Accelerator::Mps => (Some("Apple GPU"), LibTorchDevice::Mps),
    };
    Ok(Found::burn::<LibTorch>(name.map(String::from), device))
}
