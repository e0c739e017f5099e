//! Whether an address that is said to be a handle can be read at all.
//!
//! An event that was never set, or a `double` given for a buffer, points anywhere. Asking the system takes longer than most
//! calls, so the pages on which objects were lately made or found are remembered.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use runtime::memory::PAGE_BYTES;

/// For 16 MiB of heap.
const REMEMBERED_PAGES: usize = 4096;

/// Each holds the last address of a page, which is never zero.
static KNOWN: [AtomicUsize; REMEMBERED_PAGES] = [const { AtomicUsize::new(0) }; REMEMBERED_PAGES];

fn entry(address: usize) -> (&'static AtomicUsize, usize) {
    (&KNOWN[address / PAGE_BYTES % REMEMBERED_PAGES], address | (PAGE_BYTES - 1))
}

/// Notes that there is an object at `address`.
#[inline]
pub fn remember(address: usize) {
    let (entry, page) = entry(address);
    if entry.load(Relaxed) != page {
        entry.store(page, Relaxed);
    }
}

/// For an aligned word.
#[inline]
pub fn is_readable(address: usize) -> bool {
    let (entry, page) = entry(address);
    entry.load(Relaxed) == page || probe(address)
}

#[cold]
fn probe(address: usize) -> bool {
    // SAFETY: the system reads the word, or says that it cannot. With no waiter to move, nothing else happens.
    let status = unsafe {
        let operation = libc::FUTEX_CMP_REQUEUE | libc::FUTEX_PRIVATE_FLAG;
        libc::syscall(libc::SYS_futex, address, operation, 0usize, 0usize, address, 0usize)
    };
    status >= 0 || std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN)
}
