//! Sub-devices. Each is a device of the runtime's with only some of its parent's compute units.

use opencl_sys::*;

use crate::error::{ClResult, ensure, error};
use crate::ffi::{Id, In, Object, Out};
use crate::objects::{Device, Partition};

/// The most sub-devices that `device` can be divided into, or 0 if it cannot be divided.
pub fn max_parts(device: &Device) -> u32 {
    let units = device.core.info().compute_units;
    if units > 1 && device.core.part(0..1).is_some() { units } else { 0 }
}

/// The compute units of each part, and the property list with its closing 0.
fn parse(list: In<cl_device_partition_property>, units: u32) -> ClResult<(Vec<u32>, Vec<isize>)> {
    let count = |number: isize| u32::try_from(number).ok().filter(|&count| count <= units);
    let given = list.until_zero();
    match *given {
        [CL_DEVICE_PARTITION_EQUALLY, each] => {
            let each =
                count(each).ok_or_else(|| error(CL_INVALID_DEVICE_PARTITION_COUNT, "the device has fewer units"))?;
            ensure(each < units, CL_DEVICE_PARTITION_FAILED, "a part must be less than the whole")?;
            Ok((vec![each; (units / each) as usize], [given, &[0]].concat()))
        }
        [CL_DEVICE_PARTITION_BY_COUNTS, ref counts @ ..] => {
            let counts: Option<Vec<_>> = counts.iter().copied().map(count).collect();
            let fits =
                |counts: &Vec<u32>| (1..=u64::from(units)).contains(&counts.iter().copied().map(u64::from).sum());
            let reason = "the counts are missing, or add up to more compute units than the device has";
            let counts = counts.filter(fits).ok_or_else(|| error(CL_INVALID_DEVICE_PARTITION_COUNT, reason))?;
            Ok((counts, [given, &[CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0]].concat()))
        }
        _ => Err(error(CL_INVALID_VALUE, "a device is divided equally or by counts")),
    }
}

pub unsafe fn create(
    device: Id<Device>,
    properties: In<cl_device_partition_property>,
    room: cl_uint,
    devices: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> ClResult {
    let parent = device.get()?;
    ensure(max_parts(parent) > 0, CL_INVALID_VALUE, "the device cannot be divided")?;
    let (sizes, properties) = parse(properties, max_parts(parent))?;
    ensure(devices.is_null() || sizes.len() <= room as usize, CL_INVALID_VALUE, "there are more sub-devices")?;
    count.write(sizes.len() as cl_uint);
    if devices.is_null() {
        return Ok(());
    }
    let mut end = 0;
    let part = |size: &u32| {
        end += size;
        parent.core.part(end - size..end)
    };
    let cores: Option<Vec<_>> = sizes.iter().map(part).collect();
    let cores = cores.ok_or_else(|| error(CL_DEVICE_PARTITION_FAILED, "the device cannot be divided so"))?;
    let partition = || Some(Partition { parent: parent.share(), properties: properties.clone() });
    let parts = cores.into_iter().map(|core| Object::create(Device { core, partition: partition() }));
    // SAFETY: the program says how much room there is.
    unsafe { devices.write_all(room as usize, parts) };
    Ok(())
}

/// Root devices are not counted.
pub fn retain(device: Id<Device>) -> ClResult {
    if device.get()?.partition.is_some() { device.retain() } else { Ok(()) }
}

pub fn release(device: Id<Device>) -> ClResult {
    if device.get()?.partition.is_some() { device.release() } else { Ok(()) }
}
