//! Probes the graphics adapters. One that is software counts as the CPU, never as a GPU.

use cubecl::wgpu::{AutoGraphicsApi, GraphicsApi, WgpuDevice, WgpuRuntime};
use wgpu::{DeviceType, Instance, InstanceDescriptor};

use super::{Accelerator, Found};
use crate::engine::{
    Matrix,
    cube::{Cube, Runner, Sums},
};

pub(super) fn find(accelerator: Accelerator) -> Result<Found, String> {
    let backends = AutoGraphicsApi::backend().into();
    let instance = Instance::new(InstanceDescriptor {
        backends,
        ..InstanceDescriptor::new_without_display_handle()
    });
    let adapters = cubecl::future::block_on(instance.enumerate_adapters(backends));
    let adapters = Vec::from_iter(adapters.iter().map(wgpu::Adapter::get_info));
    let Some(first) = adapters.first() else {
        return Err("no graphics driver: wgpu finds no adapter; install a Vulkan driver".into());
    };
    let wanted: &[_] = match accelerator {
        Accelerator::Cpu => &[(DeviceType::Cpu, WgpuDevice::Cpu)],
        _ => &[
            (DeviceType::DiscreteGpu, WgpuDevice::DiscreteGpu(0)),
            (DeviceType::IntegratedGpu, WgpuDevice::IntegratedGpu(0)),
        ],
    };
    let chosen = wanted.iter().find_map(|(kind, device)| {
        Some((adapters.iter().find(|adapter| adapter.device_type == *kind)?, device))
    });
    let Some((adapter, device)) = chosen else {
        let wanted = if accelerator == Accelerator::Cpu { "software adapter" } else { "GPU" };
        return Err(format!(
            "wgpu sees no {wanted}, only {}; choose another `--accelerator`",
            first.name
        ));
    };

    let device = device.clone();
    let engine = move |weights: &[Matrix]| {
        Box::new(Cube::new(weights, Runner::<WgpuRuntime>::new(&device, Sums::Narrow))) as _
    };
    Ok(Found {
        name: Some(adapter.name.clone()),
        versions: vec![("graphics-driver", format!("{} {}", adapter.driver, adapter.driver_info))],
        engine: std::rc::Rc::new(engine),
    })
}
