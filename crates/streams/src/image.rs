//! A module's stored code, and getting that of the executable ready before a launch needs it.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};

use artifact::container;
use platform::MAX_DEVICES;
use runtime::Binary;
use runtime::threads::{self, lock};

use crate::Address;
use crate::device::Device;
use crate::error::{Error, Result, ensure};

/// Libraries may bring hundreds of modules, of which a run uses few. The program's own are registered last.
const MOST_ANTICIPATED: usize = 16;
/// Reading a container costs its first caller about a millisecond a megabyte.
const MOST_ANTICIPATED_BYTES: usize = 4 << 20;

pub(crate) struct Image {
    /// Of a container in the executable, which is not read until it is needed.
    address: Address,
    binary: OnceLock<Result<Arc<Binary>>>,
    /// For each device.
    is_anticipated: [AtomicBool; MAX_DEVICES],
}

/// The images of the executable and of the libraries that are loaded, oldest first.
static EMBEDDED: Mutex<Vec<Arc<Image>>> = Mutex::new(Vec::new());
/// How many have ever been registered, and how many had been when each device last looked.
static REGISTERED: AtomicUsize = AtomicUsize::new(0);
static SEEN: [AtomicUsize; MAX_DEVICES] = [const { AtomicUsize::new(0) }; MAX_DEVICES];

/// The container that starts at `start`. No byte is read past the first that shows it is not one.
///
/// # Safety
/// `start` must be null, or lead to a whole container or to bytes that differ from a container's first.
pub unsafe fn container_at<'a>(start: *const u8) -> Result<&'a [u8]> {
    ensure(!start.is_null(), Error::InvalidValue)?;
    // SAFETY: by this function's contract, each length is known to be there before it is asked for.
    let first = |length| unsafe { std::slice::from_raw_parts(start, length) };
    ensure(
        (1..=container::MAGIC.len()).all(|length| container::MAGIC.starts_with(first(length))),
        Error::InvalidImage,
    )?;
    let length = container::stored_length(first(container::HEADER_BYTES))?;
    ensure(length <= isize::MAX as usize, Error::InvalidImage).map(|()| first(length))
}

impl Image {
    fn new(address: Address, binary: OnceLock<Result<Arc<Binary>>>) -> Arc<Self> {
        Arc::new(Self { address, binary, is_anticipated: [const { AtomicBool::new(false) }; _] })
    }

    pub fn read(bytes: &[u8]) -> Result<Arc<Self>> {
        Ok(Self::new(0, Ok(Binary::new(container::open(bytes)?)).into()))
    }

    /// # Safety
    /// `container` must be fit for [`container_at`] until [`Image::withdraw`], and whenever the image is used.
    pub unsafe fn register(container: Address) -> Arc<Self> {
        let image = lock(&EMBEDDED).push_mut(Self::new(container, OnceLock::new())).clone();
        REGISTERED.fetch_add(1, Relaxed);
        image
    }

    /// Says that its library may be about to be unmapped.
    pub fn withdraw(self: &Arc<Self>) {
        lock(&EMBEDDED).retain(|other| !Arc::ptr_eq(self, other));
    }

    fn container(&self) -> Result<&[u8]> {
        // SAFETY: the address is null, or was registered as a container's.
        unsafe { container_at(self.address as *const u8) }
    }

    pub fn binary(&self) -> Result<&Arc<Binary>> {
        let read = || Ok(Binary::new(container::open(self.container()?)?));
        self.binary.get_or_init(read).as_ref().map_err(Error::clone)
    }
}

/// Says that the program is at work on a device, so that its code is loaded or compiled while it prepares its data.
/// This starts threads.
#[inline]
pub(crate) fn anticipate(device: &Device) {
    let (registered, seen) = (REGISTERED.load(Relaxed), &SEEN[device.ordinal]);
    if seen.load(Relaxed) != registered && threads::check_not_forked().is_ok() {
        seen.store(registered, Relaxed);
        newest_binaries(device).iter().for_each(|binary| binary.anticipate(device.core));
    }
}

/// Those that the device has not yet anticipated.
#[cold]
fn newest_binaries(device: &Device) -> Vec<Arc<Binary>> {
    let mut bytes_left = MOST_ANTICIPATED_BYTES;
    let read = |image: &Arc<Image>| {
        bytes_left = bytes_left.checked_sub(image.container().ok()?.len())?;
        image.binary().ok().cloned()
    };
    let images = lock(&EMBEDDED);
    let newest = images.iter().rev().take(MOST_ANTICIPATED);
    newest.filter(|image| !image.is_anticipated[device.ordinal].swap(true, Relaxed)).filter_map(read).collect()
}
