//! Keeping the loading of code away from kernels that wait.
//!
//! To load a module, or a function of one, the driver may wait for every running kernel, with the context locked. If
//! one of those waits for the host or for a later command, that is a deadlock. So before such a kernel is enqueued,
//! every loaded program gets code for its ordinary launches, and until it has finished no better code is loaded. Code
//! that cannot be done without waits for it outside the driver, where that shuts out nobody.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicUsize, fence};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, Weak};
use std::time::{Duration, Instant};

use runtime::threads::lock;
use rustc_hash::FxHashMap;

use crate::tuning::LOOK_AGAIN;

pub trait Preload: Send + Sync {
    /// Loads code for ordinary launches of every kernel. A failure is left for the launch to report.
    fn preload(&self);
}

/// Held by a launch of a kernel that may wait, from before it is enqueued until it has finished.
#[derive(Clone, Default)]
pub struct Resident(Arc<()>);

impl Resident {
    fn is_held(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

#[derive(Default)]
pub struct Residency {
    resident: Resident,
    /// Read while optional code is loaded, and written to admit a launch. It says whether admissions have given up waiting.
    admission: RwLock<bool>,
    /// The threads that are in the driver's loader.
    loading: AtomicUsize,
    /// The programs that have not been preloaded.
    programs: Mutex<Vec<Weak<dyn Preload>>>,
}

impl Residency {
    pub fn enrol(&self, program: Weak<dyn Preload>) {
        let mut programs = lock(&self.programs);
        programs.retain(|other| other.strong_count() > 0);
        programs.push(program);
    }

    /// Readies the GPU for a launch of a kernel that may wait. Call it with no kernel's variants locked.
    ///
    /// Programs cannot be preloaded until earlier such kernels have ended. One that outlasts `patience` may be waiting for this
    /// launch, and is not waited for again.
    pub fn admit(&self, patience: Duration) -> Resident {
        let (mut has_given_up, start) =
            (self.admission.write().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let has_programs = || lock(&self.programs).iter().any(|program| program.strong_count() > 0);
        while self.resident.is_held() && !*has_given_up && has_programs() {
            *has_given_up = start.elapsed() >= patience;
            std::thread::sleep(LOOK_AGAIN);
        }
        // Counting after the clone shows that another launch still held it, so no loading has begun.
        if let Some(shared) = Some(self.resident.clone()).filter(|it| Arc::strong_count(&it.0) > 2) {
            return shared;
        }
        *has_given_up = false;
        let programs = std::mem::take(&mut *lock(&self.programs));
        programs.iter().filter_map(Weak::upgrade).for_each(|program| program.preload());
        // Each side announces itself before it looks for the other.
        let resident = self.resident.clone();
        fence(SeqCst);
        while self.loading.load(SeqCst) > 0 {
            std::thread::sleep(LOOK_AGAIN);
        }
        resident
    }

    /// Runs `load` once no kernel may be waiting, or after `patience`, since such a kernel may never end.
    pub fn while_clear<T>(&self, patience: Duration, load: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        loop {
            self.loading.fetch_add(1, SeqCst);
            fence(SeqCst);
            if !self.resident.is_held() || start.elapsed() >= patience {
                let loaded = load();
                self.loading.fetch_sub(1, SeqCst);
                return loaded;
            }
            self.loading.fetch_sub(1, SeqCst);
            std::thread::sleep(LOOK_AGAIN);
        }
    }

    /// Leave to load code, which holds off kernels that may wait. `None` if there is one already.
    pub fn permit_loading(&self) -> Option<RwLockReadGuard<'_, bool>> {
        self.admission.try_read().ok().filter(|_| !self.resident.is_held())
    }
}

/// Whether a loop of this PTX uses a value that it has read, by an atomic or a volatile access, from memory that others
/// may write. Code that only accumulates with atomics does not, and cannot wait.
pub fn may_wait(ptx: &str) -> bool {
    let words = |text| str::split(text, |c: char| c.is_whitespace() || ",;[]{}()+!@".contains(c));
    let is_watching = |opcode: &str| {
        let has = |wanted: &str| opcode.split('.').any(|part| part == wanted);
        !has("shared") && (has("atom") || has("ld") && ["volatile", "relaxed", "acquire"].into_iter().any(has))
    };
    let words: Vec<&str> = words(ptx).filter(|word| !word.is_empty()).collect();
    let mut mentions = FxHashMap::<&str, usize>::default();
    words.iter().for_each(|word| *mentions.entry(word).or_default() += 1);
    // A function may be called from any loop.
    let has_functions = mentions.contains_key(".func");
    let (mut labels, mut last_watch) = (FxHashMap::default(), None);
    for (at, (&word, &operand)) in words.iter().zip(words.iter().skip(1)).enumerate() {
        if let Some(label) = word.strip_suffix(':') {
            labels.insert(label, at);
        } else if is_watching(word) && !(word.starts_with("atom") && mentions[operand] == 1) {
            last_watch = Some(at);
        } else if word.starts_with("bra") && labels.get(operand).is_some_and(|&start| Some(start) < last_watch) {
            return true;
        }
    }
    last_watch.is_some() && (has_functions || mentions.keys().any(|word| word.starts_with("brx")))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    impl Preload for AtomicUsize {
        fn preload(&self) {
            self.fetch_add(1, Relaxed);
        }
    }

    #[test]
    fn code_is_loaded_only_while_no_kernel_may_be_waiting() {
        let residency = Residency::default();
        let enrolled = || {
            let program = Arc::new(AtomicUsize::new(0));
            residency.enrol(Arc::<AtomicUsize>::downgrade(&program));
            program
        };
        let early = enrolled();
        assert!(residency.permit_loading().is_some());
        let first = residency.admit(Duration::ZERO);
        let late = enrolled();
        let second = residency.admit(Duration::ZERO);
        assert_eq!([early.load(Relaxed), late.load(Relaxed)], [1, 0]);
        drop(first);
        assert!(residency.permit_loading().is_none());
        drop(second);
        assert!(residency.permit_loading().is_some());
        residency.admit(Duration::ZERO);
        assert_eq!([early.load(Relaxed), late.load(Relaxed)], [1, 1]);
    }

    #[test]
    fn a_launch_waits_for_an_earlier_one_only_to_have_programs_preloaded() {
        let (residency, program) = (Residency::default(), Arc::new(AtomicUsize::new(0)));
        let first = residency.admit(Duration::MAX);
        residency.admit(Duration::MAX);
        residency.enrol(Arc::<AtomicUsize>::downgrade(&program));
        std::thread::scope(|scope| {
            scope.spawn(|| residency.admit(Duration::MAX));
            std::thread::sleep(10 * LOOK_AGAIN);
            assert_eq!(program.load(Relaxed), 0);
            drop(first);
        });
        assert_eq!(program.load(Relaxed), 1);

        let _endless = residency.admit(Duration::MAX);
        residency.enrol(Arc::<AtomicUsize>::downgrade(&program));
        residency.admit(Duration::ZERO);
        residency.admit(Duration::MAX);
        assert_eq!(program.load(Relaxed), 1);
    }

    #[test]
    fn needed_code_waits_for_a_kernel_that_may_be_waiting_but_not_for_ever() {
        let residency = Residency::default();
        let resident = residency.admit(Duration::ZERO);
        assert!(residency.while_clear(Duration::ZERO, || residency.resident.is_held()));
        std::thread::scope(|scope| {
            let load = scope.spawn(|| residency.while_clear(Duration::MAX, || residency.resident.is_held()));
            std::thread::sleep(10 * LOOK_AGAIN);
            drop(resident);
            assert!(!load.join().unwrap());
        });
    }

    #[test]
    fn only_code_that_uses_what_it_watches_may_wait() {
        let looped = |body: &str| may_wait(&format!("$L1:\n\t{body}\n\t@!%p1 bra \t$L1;"));
        assert!(looped("ld.volatile.global.b32 \t%r1, [%rd1];"));
        assert!(looped("ld.acquire.sys.b32 %r1, [%rd1];"));
        assert!(looped("atom.global.or.b32 %r1, [%rd1+8], 0;\n setp.eq.b32 %p1, %r1, 0;"));
        assert!(!looped("atom.global.add.u32 %r1, [%rd1], 1;\n setp.eq.b32 %p1, %r10, 0;"));
        assert!(!looped("ld.volatile.shared.b32 %r1, [%rd1];\n st.volatile.global.b32 [%rd2], %r1;"));
        assert!(!may_wait("ld.volatile.b32 %r1, [%rd1];\n$L1:\n add.s32 %r1, %r1, 1;\n bra.uni $L1;"));
        assert!(may_wait(".func peek() { ld.volatile.b32 %r1, [%rd1]; ret; }"));
    }
}
