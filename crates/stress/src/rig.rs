//! The platform and device that the options choose, checked against the options before any scenario runs.

use opencl_sys::*;

use crate::cl::{Context, Device, Platform, Program};
use crate::{Fault, Options, Result};

/// Buffers of `-N` words that exist at once, on the device or the host.
const LARGE_BUFFERS: usize = 16;

/// A context with the scenarios' kernels.
pub struct Stage {
    pub program: Program,
    pub context: Context,
    pub devices: Vec<Device>,
}

impl Stage {
    fn new(devices: Vec<Device>) -> Result<Self> {
        let context = Context::new(&devices)?;
        Ok(Self { program: context.build(include_str!("scenarios/kernels.cl"))?, context, devices })
    }
}

pub struct Rig {
    pub platform_name: String,
    pub device_name: String,
    pub device: Device,
    /// Of that device alone.
    pub stage: Stage,
    /// Of that device and then the platform's others.
    pub wide_stage: Stage,
    compute_units: usize,
}

fn choose_platform(wanted: Option<&str>) -> Result<(Platform, String)> {
    let platforms = Platform::all()?;
    let mut names = platforms.iter().map(|platform| platform.name()).collect::<Result<Vec<_>>>()?;
    let by_name = |part: &str| names.iter().position(|name| name.to_lowercase().contains(&part.to_lowercase()));
    match wanted.map_or(Some(0), |wanted| wanted.parse().ok().or_else(|| by_name(wanted))) {
        Some(index) if index < names.len() => Ok((platforms[index], names.swap_remove(index))),
        _ if names.is_empty() => Err(Fault::Unavailable("--platform: the OpenCL loader lists no driver".into())),
        _ => Err(Fault::Unavailable(format!("--platform: give a number or part of a name from {names:?}"))),
    }
}

fn at_most(flag: &str, value: usize, limit: usize) -> Result {
    let advice = || format!("{flag} {value} is too many for this device: give at most {limit}");
    if value <= limit { Ok(()) } else { Err(Fault::Unavailable(advice())) }
}

impl Rig {
    pub fn new(options: &Options) -> Result<Self> {
        let (platform, platform_name) = choose_platform(options.platform.as_deref())?;
        let mut devices = platform.devices()?;
        let Some(&device) = devices.get(options.gpu) else {
            let (gpu, count) = (options.gpu, devices.len());
            return Err(Fault::Unavailable(format!("--gpu {gpu} is no device: {platform_name} has {count}, from 0")));
        };
        devices.rotate_left(options.gpu);
        devices.truncate(options.devices);

        let share = device.number(CL_DEVICE_GLOBAL_MEM_SIZE)? / LARGE_BUFFERS;
        let words = share.min(device.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?) / size_of::<u32>();
        at_most("-N", options.elements, words.min(u32::MAX as usize))?;
        let stage = Stage::new(vec![device])?;
        let group_limit = stage.program.kernel(c"transform")?.max_group_size(device)?;
        at_most("--threadsPerBlock", options.threads_per_block, group_limit)?;
        Ok(Self {
            platform_name,
            device_name: device.text(CL_DEVICE_NAME)?,
            device,
            stage,
            wide_stage: Stage::new(devices)?,
            compute_units: device.number(CL_DEVICE_MAX_COMPUTE_UNITS)?,
        })
    }

    /// The items of a launch that strides over `elements`.
    pub fn striding_items(&self, options: &Options, elements: usize) -> usize {
        let groups = self.compute_units.saturating_mul(options.blocks_per_unit);
        groups.min(elements.div_ceil(options.threads_per_block)) * options.threads_per_block
    }
}
