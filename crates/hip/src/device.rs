//! The devices that a HIP program sees, and what each knows of its streams.
//!
//! A device lists only the streams that may have unfinished work. Making and destroying a stream never touches that
//! list, and a synchronisation takes a snapshot of it and waits outside the lock, so neither holds up the other.

use std::collections::BTreeSet;
use std::ffi::c_int;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};

use runtime::threads::{self, lock};
use runtime::{DeviceKind, DeviceRef, Event, Queue, QueueOptions};
use smallvec::SmallVec;

use crate::error::{Result, ensure};
use crate::ffi::FromC;
use crate::pool::Pools;
use crate::stream::Stream;
use crate::sys::*;
use crate::thread::STATE;

pub type Events = SmallVec<[Event; 2]>;

pub struct Device {
    /// Its number among the visible devices.
    pub ordinal: usize,
    pub core: DeviceRef,
    pub settings: Mutex<Settings>,
    pub pools: Pools,
    /// The end of the last cooperative launch, which the next waits for: two at once could starve each other.
    pub last_cooperative: Mutex<Option<Event>>,
    /// The blocking streams that are being captured, which the null stream may not wait for.
    pub blocking_captures: AtomicUsize,
    null_stream: OnceLock<Arc<Stream>>,
    busy: Mutex<Busy>,
    has_fault: AtomicBool,
}

#[derive(Default)]
struct Busy {
    streams: Vec<Arc<Stream>>,
    /// A failure that nobody has been told of, from a stream that has left the list.
    fault: Option<runtime::Error>,
}

/// What a program may set and read back.
pub struct Settings {
    pub flags: u32,
    pub cache: hipFuncCache_t,
    /// By `hipLimit_t`.
    pub limits: [usize; 3],
    pub peers: BTreeSet<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        let limits = [1 << 10, 1 << 20, 8 << 20];
        Self { flags: 0, cache: hipFuncCachePreferNone, limits, peers: BTreeSet::new() }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.ordinal == other.ordinal
    }
}

/// The indices that a `*_VISIBLE_DEVICES` variable lists, up to the first that is no device or is a repeat.
fn visible(list: &str, count: usize) -> Vec<usize> {
    let mut seen = BTreeSet::new();
    list.split(',').map_while(|word| word.trim().parse().ok().filter(|&it| it < count && seen.insert(it))).collect()
}

/// The indices that a program sees when no variable lists them: the GPUs alone, unless there are none or the user
/// chose the devices. A program that shares its work out evenly would otherwise run at the CPU's pace.
fn usual(kinds: &[DeviceKind], are_chosen: bool) -> Vec<usize> {
    let shows_all = are_chosen || !kinds.contains(&DeviceKind::Gpu);
    (0..kinds.len()).filter(|&index| shows_all || kinds[index] == DeviceKind::Gpu).collect()
}

static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();

impl Device {
    pub fn all() -> &'static [Self] {
        DEVICES.get_or_init(|| {
            let devices = platform::devices();
            let kinds: Vec<_> = devices.iter().map(|device| device.info().kind).collect();
            // Where there is a GPU, NVIDIA's driver has already applied its own variable.
            let has_gpu = kinds.contains(&DeviceKind::Gpu);
            let cuda_list = || std::env::var_os("CUDA_VISIBLE_DEVICES").filter(|_| !has_gpu);
            let list = std::env::var_os("HIP_VISIBLE_DEVICES").or_else(cuda_list);
            let all = || usual(&kinds, platform::Platform::get().has_chosen_devices());
            let indices = list.map_or_else(all, |list| visible(&list.to_string_lossy(), devices.len()));
            indices.into_iter().enumerate().map(|(ordinal, index)| Self::new(ordinal, devices[index])).collect()
        })
    }

    /// As [`Device::all`], but empty if the program has not yet asked for any.
    pub fn in_use() -> &'static [Self] {
        DEVICES.get().map_or(&[], Vec::as_slice)
    }

    fn new(ordinal: usize, core: DeviceRef) -> Self {
        Self {
            ordinal,
            core,
            settings: Mutex::default(),
            pools: Pools::default(),
            last_cooperative: Mutex::default(),
            blocking_captures: AtomicUsize::new(0),
            null_stream: OnceLock::new(),
            busy: Mutex::default(),
            has_fault: AtomicBool::new(false),
        }
    }

    pub fn at(ordinal: c_int) -> Result<&'static Self> {
        ensure(!Self::all().is_empty(), hipErrorNoDevice)?;
        Self::all().get(ordinal as usize).ok_or(hipErrorInvalidDevice)
    }

    pub fn current() -> Result<&'static Self> {
        Self::all().get(STATE.with(|state| state.device.get())).ok_or(hipErrorNoDevice)
    }

    pub fn make_current(&self) {
        STATE.with(|state| state.device.set(self.ordinal));
    }

    pub fn null_stream(&'static self) -> &'static Arc<Stream> {
        self.null_stream.get_or_init(|| Arc::new(Stream::null(self)))
    }

    pub fn is_active(&self) -> bool {
        self.null_stream.get().is_some()
    }

    /// Whether its kernels can use pointers into the memory of `peer`.
    pub fn can_reach(&self, peer: &Self) -> bool {
        self != peer && [self, peer].iter().all(|it| it.core.info().kind == DeviceKind::Cpu)
    }

    /// The device that provides its pinned and managed memory, which every device must reach: a GPU, if there is one.
    pub fn provider_of_shared_memory(&self) -> DeviceRef {
        let gpu = std::iter::once(self).chain(Self::all()).find(|it| it.core.info().kind == DeviceKind::Gpu);
        gpu.unwrap_or(self).core
    }

    /// Lists a stream. Call it after enqueuing: a snapshot clears `is_listed` before it looks at the queue, so either
    /// it sees the new command or this sees the flag clear.
    pub fn note_busy(&self, stream: &Arc<Stream>) {
        if stream.is_listed.load(SeqCst) {
            return;
        }
        let mut busy = lock(&self.busy);
        if busy.streams.len() == busy.streams.capacity() {
            self.prune(&mut busy, |_| false);
            let length = busy.streams.len();
            busy.streams.reserve(length);
        }
        if !stream.is_listed.swap(true, SeqCst) {
            busy.streams.push(stream.clone());
        }
    }

    /// Drops the idle streams from the list, keeping any fault, and returns the last command of each other that
    /// `wanted` picks.
    fn prune(&self, busy: &mut Busy, wanted: impl Fn(&Stream) -> bool) -> Events {
        let mut events = Events::new();
        let Busy { streams, fault } = busy;
        streams.retain(|stream| {
            // To the checker, finding a stream idle is as good as waiting for it.
            if !wanted(stream) && runtime::observer::checks_kernels() {
                return true;
            }
            stream.is_listed.store(false, SeqCst);
            let last = stream.queue.pending().pop();
            if let Err(error) = stream.queue.take_fault() {
                fault.get_or_insert(error);
                self.has_fault.store(true, Relaxed);
            }
            let Some(last) = last else { return false };
            stream.is_listed.store(true, SeqCst);
            events.extend(wanted(stream).then_some(last));
            true
        });
        events
    }

    /// The last unfinished command of each stream that `wanted` picks.
    pub fn pending(&self, wanted: impl Fn(&Stream) -> bool) -> Events {
        self.prune(&mut lock(&self.busy), wanted)
    }

    /// Waits for all work so far, and leaves any fault to be reported by the next synchronisation.
    pub fn drain(&self) -> Result {
        threads::check_not_forked()?;
        self.pending(|_| true).iter().for_each(|event| _ = event.wait());
        Ok(())
    }

    pub fn synchronize(&self) -> Result {
        self.drain()?;
        self.pools.release_spare();
        self.report_any_fault()
    }

    /// Reports, once, a failure in any of its streams.
    pub fn report_any_fault(&self) -> Result {
        self.pending(|_| false);
        self.report_known_fault()
    }

    /// As [`Device::report_any_fault`], without looking through the streams for new ones.
    pub fn report_known_fault(&self) -> Result {
        if !self.has_fault.load(Relaxed) {
            return Ok(());
        }
        let mut busy = lock(&self.busy);
        self.has_fault.store(false, Relaxed);
        busy.fault.take().map_or(Ok(()), |error| Err(error.into()))
    }

    /// Copies between `host` and the device now, in no stream's order.
    pub fn copy_now(&self, host: &mut [u8], address: usize, to_device: bool) -> runtime::Result<()> {
        let (here, there) = (runtime::Memory::host(host.as_mut_ptr()), runtime::Memory::at(address));
        let (from, to) = if to_device { (here, there) } else { (there, here) };
        let queue = Queue::new(self.core, QueueOptions::default());
        // SAFETY: `host` is borrowed until the wait returns, and the caller answers for `address`.
        unsafe { queue.enqueue(runtime::Command::copy(from, to, host.len()), &[]) }?.wait()
    }
}

impl FromC<c_int> for &'static Device {
    unsafe fn from_c(ordinal: c_int) -> Result<Self> {
        Device::at(ordinal)
    }
}

#[cfg(test)]
mod tests {
    use runtime::DeviceKind::{Cpu, Gpu};

    use super::{usual, visible};

    #[test]
    fn gpus_hide_the_cpu_unless_the_user_chose_it() {
        assert_eq!(usual(&[Gpu, Gpu, Cpu], false), [0, 1]);
        assert_eq!(usual(&[Gpu, Cpu], true), [0, 1]);
        assert_eq!(usual(&[Cpu], false), [0]);
    }

    #[test]
    fn a_list_of_visible_devices_ends_at_its_first_fault() {
        assert_eq!(visible("2, 0", 3), [2, 0]);
        assert_eq!(visible("1,7,0", 3), [1]);
        assert_eq!(visible("1,1,0", 3), [1]);
        assert!(visible("-1,0", 3).is_empty());
        assert!(visible("", 3).is_empty());
    }
}
