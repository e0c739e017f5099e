//! On a GPU, a call goes as it is to NVIDIA's library, whose handles the program then holds.
//!
//! That library knows nothing of our streams. So each call that starts work is lent one of the driver's, which the runtime
//! puts in order with the handle's stream.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use capi::routine::{Effect, VendorCall};
use libloading::os::unix::{self, RTLD_NOW};

use crate::error::{CALL, Error, Library, Result, valid};
use crate::handle::{self, lock};
use crate::host::{self, Stream};

/// Keeps NVIDIA's libraries calling each other, and not ours of the same names.
const RTLD_DEEPBIND: i32 = 8;

/// A library, and a call's first argument.
type Key = (&'static Library, usize);

/// A handle's stream. It is locked for a whole call of work, during which NVIDIA's handle points at a stream that is lent.
type Shared = Arc<Mutex<Stream>>;

static STREAMS: Mutex<BTreeMap<(&str, usize), Shared>> = Mutex::new(BTreeMap::new());
static OPENED: Mutex<BTreeMap<&str, Option<unix::Library>>> = Mutex::new(BTreeMap::new());

pub fn is_wanted((_, first): Key) -> bool {
    !handle::was_given(first) && Stream::default().facts().is_ok_and(|facts| facts.is_gpu)
}

fn shared((library, handle): Key) -> Shared {
    lock(&STREAMS).entry((library.file, handle)).or_default().clone()
}

pub fn set_stream(key: Key, stream: usize) -> Result<u32> {
    Stream(stream).facts()?;
    *lock(&shared(key)) = Stream(stream);
    Ok(0)
}

pub unsafe fn get_stream(key: Key, stream: *mut Stream) -> Result<u32> {
    valid(!stream.is_null())?;
    // SAFETY: the program gave it to be written.
    unsafe { stream.write(*lock(&shared(key))) };
    Ok(0)
}

fn open(Library { file, versions, .. }: &Library) -> Option<unix::Library> {
    // SAFETY: loading NVIDIA's library does what a program that linked it would do.
    let open =
        |version| unsafe { unix::Library::open(Some(format!("{file}.{version}")), RTLD_NOW | RTLD_DEEPBIND) }.ok();
    versions.iter().find_map(open).or_else(|| {
        let version = versions[0];
        eprintln!(
            "lanewise: on a GPU this call needs NVIDIA's {file}.{version}: install it, or set LANEWISE_DEVICES=cpu"
        );
        None
    })
}

fn find(library: &Library, name: &str) -> Result<usize> {
    let mut opened = lock(&OPENED);
    let library = opened.entry(library.file).or_insert_with(|| open(library)).as_ref().ok_or(Error::BadHandle)?;
    // SAFETY: only the address is taken. Where cuBLAS has both names, the plain one is its first API's.
    let find = |name: &str| unsafe { library.get::<*const c_void>(name.as_bytes()) }.ok().map(|it| *it as usize);
    find(&format!("{name}_v2")).or_else(|| find(name)).ok_or(Error::Unsupported)
}

/// Has `call` call NVIDIA's function, given its address and NVIDIA's stream, and returns its status. `stream` is the
/// call's own argument, if it has one.
pub fn forward(
    key: Key,
    effect: Effect,
    stream: Option<usize>,
    call: &mut dyn FnMut(usize, usize) -> u32,
) -> Result<u32> {
    unsafe extern "C" fn run(closure: *mut c_void, stream: usize) {
        // SAFETY: it is the closure below, which outlives the call.
        unsafe { (*closure.cast::<&mut dyn FnMut(usize)>())(stream) }
    }
    let ((library, handle), name, mut status) = (key, CALL.get(), 0);
    let address = find(library, name)?;
    if effect == Effect::Release {
        lock(&STREAMS).remove(&(library.file, handle));
    }
    let set_stream = |vendors_stream: usize| {
        let address = find(library, &format!("{}SetStream", library.prefix)).ok()?;
        // SAFETY: each library's call of this name takes a stream after its handle, which is what work takes first.
        Some(unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn(usize, usize) -> u32>(address)(handle, vendors_stream)
        })
    };
    let mut closure: &mut dyn FnMut(usize) = &mut |vendors_stream| {
        let is_redirected = vendors_stream != 0 && stream.is_none() && set_stream(vendors_stream).is_some();
        status = call(address, vendors_stream);
        is_redirected.then(|| set_stream(0));
    };
    let shared = (effect == Effect::Work && stream.is_none()).then(|| shared(key));
    let held = shared.as_deref().map(lock);
    let stream = held.as_deref().copied().or(stream.map(Stream)).unwrap_or_default();
    let call =
        VendorCall { name: name.as_ptr(), name_bytes: name.len(), effect, closure: (&raw mut closure).cast(), run };
    // SAFETY: `run` takes that closure.
    host::outcome(unsafe { (host::calls()?.lanewise_lend_gpu)(stream, &call) })?;
    Ok(status)
}
