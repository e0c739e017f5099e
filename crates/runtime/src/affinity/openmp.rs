//! Asks the OpenMP runtimes in the process which CPUs it had before they bound its threads.
//!
//! GNU's runtime binds the first thread as it is loaded, which may be before Lanewise is. LLVM's and Intel's do so at
//! their first use, and their standard queries count as one, so those get another question.

use std::ffi::{CStr, CString, c_int, c_void};

use super::Affinity;

/// Python's packages carry copies, under these names with a hash after them.
const LIBRARIES: [&str; 3] = ["libgomp", "libomp", "libiomp"];

type Query = unsafe extern "C" fn() -> c_int;

fn loaded_runtimes() -> Vec<CString> {
    unsafe extern "C" fn visit(library: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader passes a library whose name is a C string, and the list that it was lent below.
        let (path, found) = unsafe { (CStr::from_ptr((*library).dlpi_name), &mut *found.cast::<Vec<CString>>()) };
        let name = path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        if LIBRARIES.iter().any(|start| name.starts_with(start.as_bytes())) {
            found.push(path.into());
        }
        0
    }
    let mut found = Vec::<CString>::new();
    // SAFETY: `visit` takes the pointer for what it is, and does not keep it.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}

struct Runtime(*mut c_void);

impl Runtime {
    fn open(path: &CStr) -> Option<Self> {
        // SAFETY: the path is a C string, and `RTLD_NOLOAD` runs no new code.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        (!handle.is_null()).then(|| Self(handle))
    }

    /// # Safety
    /// `Function` must be the type of a pointer to the function of that name.
    unsafe fn function<Function>(&self, name: &CStr) -> Option<Function> {
        // SAFETY: the handle is open, the name is a C string, and the caller vouches for the type.
        unsafe {
            let address = libc::dlsym(self.0, name.as_ptr());
            (!address.is_null()).then(|| std::mem::transmute_copy(&address))
        }
    }

    fn first_cpus(&self) -> Option<Affinity> {
        // SAFETY: the types are those that the runtimes declare, and each place's list has room for its CPUs.
        unsafe {
            // It does nothing until the runtime has started.
            if let Some(unbind) = self.function::<Query>(c"kmp_set_thread_affinity_mask_initial") {
                return Affinity::after(|| _ = unbind());
            }
            if self.function::<Query>(c"kmp_get_blocktime").is_some() {
                return None;
            }
            let places = self.function::<Query>(c"omp_get_num_places")?();
            let size_of_place: unsafe extern "C" fn(c_int) -> c_int = self.function(c"omp_get_place_num_procs")?;
            let list_place: unsafe extern "C" fn(c_int, *mut c_int) = self.function(c"omp_get_place_proc_ids")?;
            let mut cpus = Affinity::none();
            for place in 0..places {
                let mut listed = vec![0; size_of_place(place).try_into().ok()?];
                list_place(place, listed.as_mut_ptr());
                cpus.extend(listed.into_iter().map(|cpu| cpu as usize));
            }
            // The places may leave CPUs out. Only their count is told, which is enough if the process had them all.
            let count = self.function::<Query>(c"omp_get_num_procs")?() as usize;
            let all = (places > 0 && count > cpus.count()).then(Affinity::of_node).flatten();
            all.filter(|all| all.count() == count).or(Some(cpus))
        }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and none of its functions is kept.
        unsafe { libc::dlclose(self.0) };
    }
}

pub fn add_first_cpus(set: &mut Affinity) {
    for cpus in loaded_runtimes().iter().filter_map(|path| Runtime::open(path)?.first_cpus()) {
        set.extend(cpus.cpus());
    }
}
