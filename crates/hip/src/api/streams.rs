//! Streams, and the work in them that involves the host.

use runtime::{Priority, QueueOptions, Throttle};
use streams::stream::{Kind, STREAMS};
use streams::transfer::Transfer;

use super::prelude::*;

/// HIP's numbers for the priorities, in which less is more urgent.
const PRIORITIES: [(c_int, Priority); 3] = [(1, Priority::Low), (0, Priority::Normal), (-1, Priority::High)];

pub fn hipStreamCreate(stream: Out<hipStream_t>) -> Result {
    hipStreamCreateWithPriority(stream, hipStreamDefault, 0)
}

pub fn hipStreamCreateWithFlags(stream: Out<hipStream_t>, flags: u32) -> Result {
    hipStreamCreateWithPriority(stream, flags, 0)
}

pub fn hipStreamCreateWithPriority(handle: Out<hipStream_t>, flags: u32, number: c_int) -> Result {
    valid(flags & !hipStreamNonBlocking == 0)?;
    let kind = if flags == hipStreamNonBlocking { Kind::NonBlocking } else { Kind::Blocking };
    let priority = PRIORITIES.iter().find(|(known, _)| *known <= number).map_or(Priority::High, |&(_, it)| it);
    let stream = Stream::new(Device::current()?, kind, QueueOptions { priority, ..QueueOptions::default() });
    handle.set(STREAMS.insert(Arc::new(stream)) as hipStream_t)
}

/// A stream cannot be tied to particular units. One that asks for at most half of them is held to half.
pub fn hipExtStreamCreateWithCUMask(handle: Out<hipStream_t>, words: u32, mask: In<u32>) -> Result {
    let (device, mask) = (Device::current()?, mask.first(words as usize)?);
    valid(words > 0)?;
    let asked: u32 = mask.iter().zip(all_units(device)).map(|(word, all)| (word & all).count_ones()).sum();
    let is_narrow = (1..=device.core.info().compute_units / 2).contains(&asked);
    let options =
        QueueOptions { throttle: if is_narrow { Throttle::Low } else { Throttle::Normal }, ..Default::default() };
    let mut stream = Stream::new(device, Kind::Blocking, options);
    stream.unit_mask.extend(mask.iter().filter(|_| asked > 0));
    handle.set(STREAMS.insert(Arc::new(stream)) as hipStream_t)
}

fn all_units(device: &Device) -> impl ExactSizeIterator<Item = u32> {
    let units = device.core.info().compute_units;
    (0..units.div_ceil(32)).map(move |word| u32::MAX >> (32 * (word + 1)).saturating_sub(units))
}

pub unsafe fn hipExtStreamGetCUMask(stream: Arc<Stream>, words: u32, mask: Out<u32>) -> Result {
    let all = all_units(stream.device);
    valid(words as usize >= all.len())?;
    let asked =
        |index| stream.unit_mask.get(index).copied().unwrap_or(if stream.unit_mask.is_empty() { !0 } else { 0 });
    // SAFETY: the program says how much room there is.
    unsafe { mask.write_all(words as usize, all.enumerate().map(|(index, word)| word & asked(index))) };
    Ok(())
}

pub fn hipStreamDestroy(handle: hipStream_t) -> Result {
    Stream::destroy(handle as usize)
}

pub fn hipDeviceGetStreamPriorityRange(least: Option<Out<c_int>>, greatest: Option<Out<c_int>>) -> Result {
    offer(least, PRIORITIES[0].0).and(offer(greatest, PRIORITIES[2].0))
}

pub fn hipStreamGetFlags(handle: hipStream_t, flags: Out<u32>) -> Result {
    let kind = Stream::find(handle as usize)?.kind;
    valid(kind != Kind::Null || !handle.is_null())?;
    flags.set(if kind == Kind::NonBlocking { hipStreamNonBlocking } else { hipStreamDefault })
}

pub fn hipStreamGetPriority(stream: Arc<Stream>, number: Out<c_int>) -> Result {
    number.set(PRIORITIES[stream.queue.options().priority as usize].0)
}

pub fn hipStreamGetDevice(stream: Arc<Stream>, ordinal: Out<c_int>) -> Result {
    ordinal.set(stream.device.ordinal as c_int)
}

pub fn hipStreamQuery(stream: Arc<Stream>) -> Result {
    stream.query()
}

pub fn hipStreamSynchronize(stream: Arc<Stream>) -> Result {
    stream.synchronize()
}

/// What a graph's host node gives back.
pub(super) struct HostCall {
    pub function: unsafe extern "C" fn(*mut c_void),
    pub data: Address,
}

/// # Safety
/// The function must be fit to call with the data, on any thread.
pub(super) unsafe fn host_work(function: hipHostFn_t, data: Address) -> Result<Work> {
    let function = function.ok_or(Error::InvalidValue)?;
    let call = move || {
        // SAFETY: by this function's contract.
        unsafe { function(data as *mut c_void) };
        Ok(())
    };
    Ok(Work::Host(Arc::new(call), Some(Arc::new(HostCall { function, data }))))
}

pub unsafe fn hipLaunchHostFunc(stream: Arc<Stream>, function: hipHostFn_t, data: Address) -> Result {
    // SAFETY: the program gave the function for this purpose.
    stream.submit(unsafe { host_work(function, data) }?)
}

pub unsafe fn hipStreamAddCallback(
    on: hipStream_t,
    callback: hipStreamCallback_t,
    data: Address,
    flags: u32,
) -> Result {
    let (handle, stream, callback) = (on as usize, Stream::find(on as usize)?, callback.ok_or(Error::InvalidValue)?);
    valid(flags == 0)?;
    // SAFETY: the program gave the function to be called with these arguments, on any thread.
    stream.call_back(move |it| unsafe { callback(handle as _, it.err().map_or(hipSuccess, Into::into), data as _) })
}

pub unsafe fn hipStreamWriteValue32(stream: Arc<Stream>, address: Address, value: u32, _flags: u32) -> Result {
    // SAFETY: the program answers for the memory that it names.
    stream.submit(unsafe { Work::transfer(Transfer::fill_elements(address, 1, value.into(), 4)) }?)
}

pub unsafe fn hipStreamWriteValue64(stream: Arc<Stream>, address: Address, value: u64, _flags: u32) -> Result {
    // SAFETY: the program answers for the memory that it names.
    stream.submit(unsafe { Work::transfer(Transfer::fill_elements(address, 1, value, 8)) }?)
}

pub fn hipStreamWaitValue32(stream: Arc<Stream>, address: Address, value: u32, test: u32, mask: u32) -> Result {
    stream.wait_for_value(address, 4, condition(value.into(), test, mask.into())?)
}

pub fn hipStreamWaitValue64(stream: Arc<Stream>, address: Address, value: u64, test: u32, mask: u64) -> Result {
    stream.wait_for_value(address, 8, condition(value, test, mask)?)
}

fn condition(value: u64, test: u32, mask: u64) -> Result<impl Fn(u64) -> bool> {
    valid(test <= hipStreamWaitValueNor)?;
    Ok(move |word: u64| match test {
        hipStreamWaitValueGte => word & mask >= value,
        hipStreamWaitValueEq => word & mask == value,
        hipStreamWaitValueAnd => word & mask & value != 0,
        _ => !(word | value) & mask != 0,
    })
}
