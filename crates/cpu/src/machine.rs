//! Facts about the host, found without reading `/proc/cpuinfo`, which takes milliseconds on a large machine.

use std::arch::x86_64::__cpuid;

pub fn processor_name() -> String {
    let leaves = (0x8000_0002..=0x8000_0004).map(__cpuid);
    let bytes: Vec<_> =
        leaves.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]).flat_map(u32::to_le_bytes).collect();
    String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned()
}

/// The maker's name and PCI id.
pub fn vendor() -> (String, u32) {
    let leaf = __cpuid(0);
    let name =
        String::from_utf8_lossy([leaf.ebx, leaf.edx, leaf.ecx].map(u32::to_le_bytes).as_flattened()).into_owned();
    let id = match name.as_str() {
        "GenuineIntel" => 0x8086,
        "AuthenticAMD" => 0x1022,
        _ => 0,
    };
    (name, id)
}

fn system_figure(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0)
}

pub fn memory_bytes() -> u64 {
    system_figure(libc::_SC_PHYS_PAGES) * system_figure(libc::_SC_PAGESIZE)
}

pub fn cache_bytes() -> u64 {
    system_figure(libc::_SC_LEVEL3_CACHE_SIZE).max(system_figure(libc::_SC_LEVEL2_CACHE_SIZE))
}

pub fn megahertz() -> Option<u32> {
    let processors = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, figure) = processors.lines().find(|line| line.starts_with("cpu MHz"))?.split_once(':')?;
    Some(figure.trim().parse::<f64>().ok()? as u32)
}

/// A clock for estimates alone: a third of the cost of the system's, and within a factor of two of its rate.
pub fn rough_nanos() -> u64 {
    const TICKS_PER_NANO: u64 = 3;
    // SAFETY: every x86-64 processor has the counter.
    unsafe { std::arch::x86_64::_rdtsc() / TICKS_PER_NANO }
}

/// The CPUs that the process's cgroup allows, however the process is bound. Asking for all of them is how to find out.
pub fn node_cpus() -> usize {
    let Some(own) = Affinity::of(THIS_THREAD) else { return usize::MAX };
    Affinity([u64::MAX; _]).apply_to(THIS_THREAD);
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    own.apply_to(THIS_THREAD);
    cpus
}

/// The system's number for a thread.
pub type Thread = libc::pid_t;
pub const THIS_THREAD: Thread = 0;
pub const MOST_CPUS: usize = libc::CPU_SETSIZE as usize;

/// The CPU that this thread is on. [`MOST_CPUS`] or more if that is unknown.
pub fn this_cpu() -> usize {
    // SAFETY: `sched_getcpu` has no preconditions.
    unsafe { libc::sched_getcpu() as usize }
}

/// The CPUs that a thread may run on, a bit for each.
pub struct Affinity([u64; MOST_CPUS / 64]);

impl Affinity {
    pub fn of(thread: Thread) -> Option<Self> {
        let mut set = Self([0; _]);
        // SAFETY: the call is told the set's size.
        (unsafe { libc::sched_getaffinity(thread, size_of::<Self>(), set.0.as_mut_ptr().cast()) } == 0).then_some(set)
    }

    /// If the thread is on none of them, it is moved at once. If this fails, the thread keeps the affinity that it had.
    pub fn apply_to(&self, thread: Thread) {
        // SAFETY: the call is told the set's size.
        unsafe { libc::sched_setaffinity(thread, size_of::<Self>(), self.0.as_ptr().cast()) };
    }

    pub fn cpus(&self) -> impl Iterator<Item = usize> {
        let words = (0..).step_by(64).zip(self.0).filter(|&(_, word)| word != 0);
        words.flat_map(|(first, word)| (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| first + bit))
    }

    /// Those that are to be kept, if there are any.
    pub fn narrowed(&self, keep: impl Fn(usize) -> bool) -> Option<Self> {
        let mut kept = None;
        for cpu in self.cpus().filter(|&cpu| keep(cpu)) {
            kept.get_or_insert(Self([0; _])).0[cpu / 64] |= 1 << (cpu % 64);
        }
        kept
    }
}
