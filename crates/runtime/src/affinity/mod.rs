//! The CPUs that a thread, and the process, may use.
//!
//! The system knows only of threads. `taskset` and MPI's launchers bind the first one before the program starts, and so
//! speak for the process. A library that pins a thread later speaks for that thread alone. So the process has every CPU
//! that it is known to have had: when Lanewise was loaded, on any of its threads at first use, or when
//! OpenMP started.

mod openmp;

use std::num::NonZero;
use std::sync::OnceLock;

use rustix::process::{Pid, RawPid, getpid};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::cgroup::Limits;
use crate::options::Options;

/// The system's number for a thread.
pub type Thread = RawPid;
pub const THIS_THREAD: Thread = 0;
pub const MOST_CPUS: usize = CpuSet::MAX_CPU;

/// The CPUs that a thread may run on, a bit for each.
#[derive(Clone, Copy)]
pub struct Affinity(CpuSet);

/// The process that loaded Lanewise, and what it had then.
static AT_LOAD: OnceLock<(Pid, Option<Affinity>)> = OnceLock::new();

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        _ = AT_LOAD.set((getpid(), Affinity::of(THIS_THREAD)));
    }
    on_load
};

fn threads() -> impl Iterator<Item = Thread> {
    let entries = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let listed = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    // The numbers mean other threads if `/proc` is that of an outer PID namespace.
    let is_ours =
        std::fs::read_link("/proc/self").is_ok_and(|link| link.as_os_str() == &*std::process::id().to_string());
    listed.filter(move |_| is_ours)
}

impl Affinity {
    pub(crate) fn none() -> Self {
        Self(CpuSet::new())
    }

    pub fn of(thread: Thread) -> Option<Self> {
        sched_getaffinity(Pid::from_raw(thread)).ok().map(Self)
    }

    /// The CPUs that the process was given, however its threads have been pinned since.
    pub fn of_process() -> Option<Self> {
        static CPUS: OnceLock<Option<Affinity>> = OnceLock::new();
        *CPUS.get_or_init(Self::find_for_process)
    }

    fn find_for_process() -> Option<Self> {
        let mut set = Self::of(THIS_THREAD)?;
        // SAFETY: `sysconf` has no preconditions.
        if set.count() as libc::c_long == unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) } {
            return Some(set);
        }
        if !Options::get().binds_itself {
            // A forked child that has been bound is a process with CPUs of its own.
            let at_load = AT_LOAD.get().filter(|(loader, _)| *loader == getpid()).and_then(|&(_, set)| set);
            set.extend(at_load.iter().flat_map(Self::cpus));
            threads().filter_map(Self::of).for_each(|other| set.extend(other.cpus()));
        }
        openmp::add_first_cpus(&mut set);
        Some(set)
    }

    /// The CPUs that the process's cgroup allows, however it is bound. Asking for all of them is how to find out.
    pub fn of_node() -> Option<Self> {
        let mut all = Self::none();
        all.extend(0..MOST_CPUS);
        Self::after(|| all.apply_to(THIS_THREAD))
    }

    /// What `change` makes of this thread's affinity, which is then put back.
    fn after(change: impl FnOnce()) -> Option<Self> {
        let own = Self::of(THIS_THREAD)?;
        change();
        let changed = Self::of(THIS_THREAD);
        own.apply_to(THIS_THREAD);
        changed
    }

    /// If the thread is on none of them, it is moved at once. If this fails, the thread keeps the affinity that it had.
    pub fn apply_to(&self, thread: Thread) {
        _ = sched_setaffinity(Pid::from_raw(thread), &self.0);
    }

    pub fn cpus(&self) -> impl Iterator<Item = usize> + use<> {
        let set = self.0;
        (0..MOST_CPUS).filter(move |&cpu| set.is_set(cpu)).take(self.count())
    }

    pub fn count(&self) -> usize {
        self.0.count() as usize
    }

    /// Those that are to be kept, if there are any.
    pub fn narrowed(&self, keep: impl Fn(usize) -> bool) -> Option<Self> {
        let mut kept = Self::none();
        kept.extend(self.cpus().filter(|&cpu| keep(cpu)));
        (kept.count() > 0).then_some(kept)
    }
}

impl From<Affinity> for CpuSet {
    fn from(affinity: Affinity) -> Self {
        affinity.0
    }
}

impl Extend<usize> for Affinity {
    fn extend<Cpus: IntoIterator<Item = usize>>(&mut self, cpus: Cpus) {
        for cpu in cpus.into_iter().filter(|&cpu| cpu < MOST_CPUS) {
            self.0.set(cpu);
        }
    }
}

/// How many of these CPUs the cgroup's quota can keep busy.
pub fn within_quota(cpus: Option<Affinity>) -> NonZero<usize> {
    let count = cpus.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), |cpus| cpus.count());
    NonZero::new(count.min(Limits::get().cpus.unwrap_or(count))).unwrap_or(NonZero::<usize>::MIN)
}

/// How many threads the process can keep running at once.
pub fn usable_cpus() -> NonZero<usize> {
    within_quota(Affinity::of_process())
}
