//! The count of bytes in use, by pool name and by device.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use runtime::threads::lock;

use crate::Device;

/// Bytes in buffers that have not been dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Now.
    pub current: usize,
    /// The most at any moment since the process started.
    pub peak: usize,
}

/// A pool and a device. `None` stands for all.
type Heading = (Option<Arc<str>>, Option<usize>);

static LEDGER: Mutex<BTreeMap<Heading, Usage>> = Mutex::new(BTreeMap::new());

fn read(pool: Option<&str>, device: Option<usize>) -> Usage {
    lock(&LEDGER).get(&(pool.map(Arc::from), device)).copied().unwrap_or_default()
}

/// The bytes of one pool, on all devices and in pinned host memory. A pool is only a name, given at allocation.
///
/// ```
/// use lanewise::{Buffer, Device, Usage};
///
/// let device = Device::default();
/// let kept = Buffer::<f32>::zeroed(device, "frames", 100)?;
/// drop(Buffer::<u8>::zeroed(device, "frames", 50)?);
/// assert_eq!(lanewise::pool_usage("frames"), Usage { current: 400, peak: 450 });
/// assert_eq!(device.pool_usage("frames").current, 400);
/// # Ok::<(), lanewise::Error>(())
/// ```
pub fn pool_usage(pool: &str) -> Usage {
    read(Some(pool), None)
}

/// Every pool that has had an allocation, in order of name.
pub fn pool_names() -> Vec<String> {
    let ledger = lock(&LEDGER);
    ledger.keys().filter(|(_, device)| device.is_none()).filter_map(|(pool, _)| Some(pool.as_deref()?.into())).collect()
}

impl Device {
    /// The bytes that buffers of every pool have on this device.
    pub fn usage(self) -> Usage {
        read(None, Some(self.index()))
    }

    /// The bytes that buffers of one pool have on this device.
    pub fn pool_usage(self, pool: &str) -> Usage {
        read(Some(pool), Some(self.index()))
    }
}

/// An allocation's entries in the ledger: one for each device that has a copy of it, or one for pinned memory.
pub(super) struct Charge {
    pool: Arc<str>,
    bytes: usize,
    /// A bit for each device.
    devices: AtomicU64,
}

const _: () = assert!(platform::MAX_DEVICES <= u64::BITS as usize);

impl Charge {
    pub fn new(pool: &str, bytes: usize, device: Option<Device>) -> Self {
        let index = device.map(Device::index);
        let charge = Self { pool: pool.into(), bytes, devices: index.map_or(0, |index| 1 << index).into() };
        charge.post(index, usize::saturating_add);
        charge
    }

    pub fn pool(&self) -> &str {
        &self.pool
    }

    pub fn add_copy_on(&self, device: Device) {
        let bit = 1 << device.index();
        if self.devices.fetch_or(bit, Relaxed) & bit == 0 {
            self.post(Some(device.index()), usize::saturating_add);
        }
    }

    fn post(&self, device: Option<usize>, change: fn(usize, usize) -> usize) {
        let pool = || Some(self.pool.clone());
        let on_device = device.into_iter().flat_map(|index| [(pool(), Some(index)), (None, Some(index))]);
        let mut ledger = lock(&LEDGER);
        for heading in on_device.chain([(pool(), None)]) {
            let usage = ledger.entry(heading).or_default();
            usage.current = change(usage.current, self.bytes);
            usage.peak = usage.peak.max(usage.current);
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        match *self.devices.get_mut() {
            0 => self.post(None, usize::saturating_sub),
            devices => (0..platform::MAX_DEVICES)
                .filter(|index| devices >> index & 1 == 1)
                .for_each(|index| self.post(Some(index), usize::saturating_sub)),
        }
    }
}
