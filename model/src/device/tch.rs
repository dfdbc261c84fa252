//! Probes LibTorch for the CPU, an NVIDIA GPU or Apple's.

use burn_tch::{LibTorch, LibTorchDevice};

use super::{Accelerator, Found};

pub(super) fn find(accelerator: Accelerator, threads: usize) -> Result<Found, String> {
    tch::set_num_threads(i32::try_from(threads).unwrap_or(i32::MAX));
    let (name, device) = match accelerator {
        Accelerator::Cpu => (None, LibTorchDevice::Cpu),
        Accelerator::Gpu if !tch::utils::has_cuda() => {
            return Err(
                "this LibTorch has no CUDA support; build against a CUDA build of torch".into()
            );
        }
        Accelerator::Gpu if !tch::Cuda::is_available() => {
            return Err("LibTorch finds no NVIDIA driver or no visible device; check `nvidia-smi` and CUDA_VISIBLE_DEVICES".into());
        }
        Accelerator::Gpu => (Some("CUDA device"), LibTorchDevice::Cuda(0)),
        Accelerator::Mps if !tch::utils::has_mps() => {
            return Err("LibTorch finds no MPS device, which needs a Mac with Apple silicon".into());
        }
        Accelerator::Mps => (Some("Apple GPU"), LibTorchDevice::Mps),
    };
    Ok(Found::burn::<LibTorch>(name.map(String::from), device))
}
