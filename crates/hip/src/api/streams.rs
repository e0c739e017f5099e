//! Streams, and the work in them that involves the host.

use std::time::Duration;

use runtime::{Command, Priority, QueueOptions, Throttle};

use super::prelude::*;
use crate::graph::capture;
use crate::memory::Block;
use crate::stream::{Kind, STREAMS};
use crate::transfer;
use crate::work::{Work, host_command};

/// HIP's numbers for the priorities, in which less is more urgent.
const PRIORITIES: [(c_int, Priority); 3] = [(1, Priority::Low), (0, Priority::Normal), (-1, Priority::High)];
const POLL_INTERVAL: Duration = Duration::from_micros(50);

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
pub fn hipExtStreamCreateWithCUMask(handle: Out<hipStream_t>, words: u32, mask: List<u32>) -> Result {
    let (device, mask) = (Device::current()?, mask.first(words as usize)?);
    valid(words > 0)?;
    let asked: u32 = mask.iter().zip(all_units(device)).map(|(word, all)| (word & all).count_ones()).sum();
    let is_narrow = (1..=device.core.info().compute_units / 2).contains(&asked);
    let options =
        QueueOptions { throttle: if is_narrow { Throttle::Low } else { Throttle::Normal }, ..Default::default() };
    let unit_mask = if asked > 0 { mask.to_vec() } else { Vec::new() };
    handle
        .set(STREAMS.insert(Arc::new(Stream { unit_mask, ..Stream::new(device, Kind::Blocking, options) }))
            as hipStream_t)
}

fn all_units(device: &Device) -> impl ExactSizeIterator<Item = u32> {
    let units = device.core.info().compute_units;
    (0..units.div_ceil(32)).map(move |word| u32::MAX >> (32 * (word + 1)).saturating_sub(units))
}

pub fn hipExtStreamGetCUMask(stream: Arc<Stream>, words: u32, mask: Out<u32>) -> Result {
    let all = all_units(stream.device);
    valid(words as usize >= all.len())?;
    let asked =
        |index| stream.unit_mask.get(index).copied().unwrap_or(if stream.unit_mask.is_empty() { !0 } else { 0 });
    mask.set_all(all.enumerate().map(|(index, word)| word & asked(index)))
}

/// Its work still runs.
pub fn hipStreamDestroy(handle: hipStream_t) -> Result {
    let stream = STREAMS.remove(handle as usize)?;
    if stream.is_capturing() {
        capture::abandon(&stream);
    }
    Ok(())
}

pub fn hipDeviceGetStreamPriorityRange(least: Option<Out<c_int>>, greatest: Option<Out<c_int>>) -> Result {
    offer(least, PRIORITIES[0].0).and(offer(greatest, PRIORITIES[2].0))
}

pub fn hipStreamGetFlags(handle: hipStream_t, flags: Out<u32>) -> Result {
    let kind = Stream::find(handle)?.kind;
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
    let result = stream.synchronize();
    stream.device.pools.release_spare();
    result
}

pub fn hipLaunchHostFunc(stream: Arc<Stream>, function: hipHostFn_t, data: *mut c_void) -> Result {
    stream.submit(Work::host_function(hipHostNodeParams { fn_: function, userData: data })?)
}

pub fn hipStreamAddCallback(handle: hipStream_t, callback: hipStreamCallback_t, data: Address, flags: u32) -> Result {
    let (stream, callback, handle) = (Stream::find(handle)?, callback.ok_or(hipErrorInvalidValue)?, handle as usize);
    valid(flags == 0)?;
    let before = stream.queue.pending().pop();
    let call = move || {
        let status = match before.as_ref().and_then(runtime::Event::outcome) {
            Some(Err(runtime::Error::Assertion { .. })) => hipErrorAssert,
            Some(Err(_)) => hipErrorLaunchFailure,
            Some(Ok(())) | None => hipSuccess,
        };
        // SAFETY: the program gave the function to be called with these arguments, on any thread.
        unsafe { callback(handle as hipStream_t, status, data as *mut c_void) }
    };
    stream.enqueue(host_command(call), None).map(drop)
}

pub fn hipStreamWriteValue32(stream: Arc<Stream>, address: Address, value: u32, _flags: u32) -> Result {
    stream.submit(transfer::fill_elements(address, 1, value.into(), 4)?)
}

pub fn hipStreamWriteValue64(stream: Arc<Stream>, address: Address, value: u64, _flags: u32) -> Result {
    stream.submit(transfer::fill_elements(address, 1, value, 8)?)
}

pub fn hipStreamWaitValue32(stream: Arc<Stream>, address: Address, value: u32, test: u32, mask: u32) -> Result {
    wait_for_value(&stream, address, 4, value.into(), test, mask.into())
}

pub fn hipStreamWaitValue64(stream: Arc<Stream>, address: Address, value: u64, test: u32, mask: u64) -> Result {
    wait_for_value(&stream, address, 8, value, test, mask)
}

fn wait_for_value(stream: &Arc<Stream>, address: Address, bytes: usize, value: u64, test: u32, mask: u64) -> Result {
    let block = Block::find(address).ok_or(hipErrorInvalidValue)?;
    valid(test <= hipStreamWaitValueNor && address.is_multiple_of(bytes))?;
    let poll = move || loop {
        let mut word = [0; 8];
        block.device.copy_now(&mut word[..bytes], address, false)?;
        let seen = u64::from_le_bytes(word) & mask;
        let holds = match test {
            hipStreamWaitValueGte => seen >= value,
            hipStreamWaitValueEq => seen == value,
            hipStreamWaitValueAnd => seen & value != 0,
            _ => !(seen | value) & mask != 0,
        };
        if holds {
            return Ok(());
        }
        std::thread::sleep(POLL_INTERVAL);
    };
    stream.submit(Work::host(Command::Host(Arc::new(poll))))
}
