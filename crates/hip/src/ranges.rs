//! roctx's ranges, through which NVTX's header reports too. With no observer they cost a counter.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;

use runtime::observer;
use runtime::threads::lock;

/// A name and a start.
struct Range(String, u64);

thread_local! {
    static DEPTH: Cell<i32> = const { Cell::new(0) };
    static NESTED: RefCell<Vec<Range>> = const { RefCell::new(Vec::new()) };
}
/// The ranges that any thread may end, and the last number given to one.
static FREE: Mutex<(BTreeMap<u64, Range>, u64)> = Mutex::new((BTreeMap::new(), 0));
static KEPT_NAMES: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());

/// A C string, or null.
#[repr(transparent)]
struct Name(*const c_char);

impl Name {
    /// Its text, if anything is there to see it.
    fn observed(&self) -> Option<&CStr> {
        // SAFETY: a name comes only from a C caller, which promises that it is a string.
        observer::get().map(|_| if self.0.is_null() { c"range" } else { unsafe { CStr::from_ptr(self.0) } })
    }

    fn start(&self) -> Option<Range> {
        self.observed().map(|name| Range(name.to_string_lossy().into(), runtime::now()))
    }
}

fn end(range: Option<Range>) {
    range.into_iter().for_each(|Range(name, start)| observer::tell(|it| it.range_ended(&name, start)));
}

#[unsafe(no_mangle)]
extern "C" fn roctxMarkA(name: Name) {
    end(name.start());
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangePushA(name: Name) -> i32 {
    _ = name.start().map(|range| NESTED.try_with(|nested| nested.borrow_mut().push(range)));
    DEPTH.replace(DEPTH.get().saturating_add(1))
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangePop() -> i32 {
    end(observer::get().and_then(|_| NESTED.try_with(|nested| nested.borrow_mut().pop()).ok()?));
    DEPTH.replace((DEPTH.get() - 1).max(0)) - 1
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangeStartA(name: Name) -> u64 {
    let Some(range) = name.start() else { return 0 };
    let (ranges, last) = &mut *lock(&FREE);
    *last += 1;
    ranges.insert(*last, range);
    *last
}

#[unsafe(no_mangle)]
extern "C" fn roctxRangeStop(range: u64) {
    end(observer::get().and_then(|_| lock(&FREE).0.remove(&range)));
}

/// A copy that lasts as long as the process.
#[unsafe(no_mangle)]
extern "C" fn __lw_kept_name(name: Name) -> *const c_char {
    let Some(name) = name.observed() else { return std::ptr::null() };
    let mut names = lock(&KEPT_NAMES);
    names.insert(name.into());
    names.get(name).map_or(std::ptr::null(), |kept| kept.as_ptr())
}
