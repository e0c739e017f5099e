//! The sums of floats that a thread has put off. A kernel appends to the journal, and calls back when it is full.

use artifact::tally::{JOURNAL_SLACK, Journal};

use crate::replay::{Replay, SLICE_BYTES, span};

/// So many entries stay in a core's caches, and outweigh taking turns.
const FEWEST_ENTRIES: usize = 1 << 14;
const MOST_ENTRIES: usize = 1 << 19;
/// With so many entries for each slice of the array, exchanges are a small part of a replay.
const AMPLE_ENTRIES: usize = 32;
/// More threads than this update an array of more slices than that faster at once than by turns. On 16, one of 1 MiB takes two thirds of the time.
const FEW_THREADS: usize = 4;
const CONTENDED_SLICES: usize = 1 << 13;

#[repr(C)]
pub struct Entries {
    /// It comes first, so that its address leads back here.
    journal: Journal,
    indices: Vec<i32>,
    /// Each of these words holds a double, or two floats.
    terms: Vec<u64>,
    array: usize,
    /// Of a term.
    bytes: usize,
    threads: usize,
    is_futile: bool,
    replay: Replay,
}

// SAFETY: the journal's pointers lead into its own vectors.
unsafe impl Send for Entries {}

impl Default for Entries {
    fn default() -> Self {
        let (indices, terms) = (std::ptr::null_mut(), std::ptr::null_mut());
        let journal = Journal { count: 0, limit: 0, indices, terms, make_room };
        Self {
            journal,
            indices: Vec::new(),
            terms: Vec::new(),
            array: 0,
            bytes: 0,
            threads: 1,
            is_futile: false,
            replay: Replay::default(),
        }
    }
}

/// # Safety
/// The journal must be one that [`Entries::journal`] gave, and as for [`Entries::apply`].
unsafe extern "C" fn make_room(journal: *mut Journal) {
    // SAFETY: the caller's promise.
    unsafe {
        let entries = &mut *journal.cast::<Entries>();
        if !entries.grow() {
            entries.is_futile = !entries.apply();
        }
        entries.journal();
    }
}

impl Entries {
    /// For the array at this address, with elements of so many bytes, which so many threads may update.
    pub fn open(&mut self, array: usize, bytes: u8, threads: usize) {
        (self.array, self.bytes, self.threads, self.is_futile) = (array, bytes.into(), threads, false);
        self.set_limit(FEWEST_ENTRIES);
    }

    /// Whether its terms were too scattered to share exchanges when it was last full. The kernel adds such faster itself.
    pub fn is_futile(&self) -> bool {
        self.is_futile
    }

    /// The lengths of the two vectors for a limit.
    fn lengths(&self, limit: usize) -> [usize; 2] {
        [limit + JOURNAL_SLACK, (limit + JOURNAL_SLACK) * self.bytes / size_of::<u64>()]
    }

    fn set_limit(&mut self, limit: usize) {
        let [indices, terms] = self.lengths(limit);
        // Zeroed pages cost nothing until they are used.
        if self.indices.is_empty() {
            (self.indices, self.terms) = (vec![0; indices], vec![0; terms]);
        }
        self.indices.resize(indices.max(self.indices.len()), 0);
        self.terms.resize(terms.max(self.terms.len()), 0);
        self.journal.limit = limit;
    }

    /// It lasts until the next use of `self`.
    pub fn journal(&mut self) -> *mut Journal {
        (self.journal.indices, self.journal.terms) = (self.indices.as_mut_ptr(), self.terms.as_mut_ptr().cast());
        std::ptr::from_mut(self).cast()
    }

    /// More entries pay if they keep returning to the same elements, and so share exchanges.
    fn grow(&mut self) -> bool {
        let (indices, limit) = (&self.indices[..self.journal.count], 2 * self.journal.limit);
        let slices = |indices: &[i32]| span(indices).len() * self.bytes / SLICE_BYTES;
        let (early, all) = (slices(&indices[..indices.len() / 16]), || slices(indices));
        let pays = limit <= MOST_ENTRIES
            && indices.len() < early * AMPLE_ENTRIES
            && Replay::pays(MOST_ENTRIES, early)
            && (self.threads <= FEW_THREADS || early <= CONTENDED_SLICES)
            && all() < 2 * early;
        let [indices, terms] = self.lengths(limit);
        let grows = pays
            && self.indices.try_reserve_exact(indices.saturating_sub(self.indices.len())).is_ok()
            && self.terms.try_reserve_exact(terms.saturating_sub(self.terms.len())).is_ok();
        if grows {
            self.set_limit(limit);
        }
        grows
    }

    /// Returns whether they shared exchanges.
    ///
    /// # Safety
    /// The kernel could have made each of the updates itself.
    pub unsafe fn apply(&mut self) -> bool {
        let indices = &self.indices[..std::mem::take(&mut self.journal.count)];
        // SAFETY: the caller's promise.
        unsafe {
            match self.bytes {
                4 => self.replay.add::<f32>(self.array as *mut _, indices, bytemuck::cast_slice(&self.terms)),
                _ => self.replay.add::<f64>(self.array as *mut _, indices, bytemuck::cast_slice(&self.terms)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Appends as a kernel does, and returns the limit that it came to, unless it was futile.
    fn add(array: *mut f32, threads: usize, updates: impl Iterator<Item = (usize, f32)>) -> Option<usize> {
        let mut entries = Entries::default();
        entries.open(array as usize, 4, threads);
        let journal = entries.journal();
        // SAFETY: the count is below the limit, and each test's indices are within its array.
        unsafe {
            for (index, term) in updates {
                (*journal).indices.add((*journal).count).write(index as i32);
                (*journal).terms.cast::<f32>().add((*journal).count).write(term);
                (*journal).count += 1;
                if (*journal).count >= (*journal).limit {
                    ((*journal).make_room)(journal);
                }
            }
            entries.apply();
        }
        (!entries.is_futile()).then_some(entries.journal.limit)
    }

    #[test]
    fn sums_round_as_they_would_one_by_one() {
        let scattered = |length: usize| move |turn: usize| turn.wrapping_mul(2_654_435_761) % length;
        let cases: [(&dyn Fn(usize) -> usize, _, _); 8] = [
            (&|_| 5, 16, Some(FEWEST_ENTRIES)),
            (&|turn| turn / 11, 16, Some(FEWEST_ENTRIES)),
            (&|turn| turn, 16, Some(FEWEST_ENTRIES)),
            (&scattered(301), 16, Some(FEWEST_ENTRIES)),
            (&scattered(7001), 16, Some(1 << 16)),
            (&scattered(70_001), 2, Some(1 << 17)),
            (&scattered(70_001), 16, None),
            (&scattered(2_000_003), 2, None),
        ];
        for (skew, (index, threads, limit)) in cases.into_iter().enumerate() {
            let updates =
                || (0..100_003).map(|turn| (index(turn), (turn as f32).sin() * 1.7f32.powi(turn as i32 % 30)));
            let (mut array, mut expected) = (vec![0.1; 1 << 21], vec![0.1; 1 << 21]);
            updates().for_each(|(index, term)| expected[skew + index] += term);
            assert_eq!(add(array[skew..].as_mut_ptr(), threads, updates()), limit, "{skew}");
            assert!(array == expected, "{skew}");
        }
    }

    #[test]
    fn no_term_is_lost_beside_other_journals_and_direct_updates() {
        let array = [const { portable_atomic::AtomicF32::new(0.0) }; 50];
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| add(array.as_ptr().cast_mut().cast(), 4, (0..1_000_000).map(|turn| (turn % 50, 1.0))));
            }
            (0..1_000_000).for_each(|turn| _ = array[turn % 50].fetch_add(1.0, portable_atomic::Ordering::Relaxed));
        });
        assert_eq!(array.map(|it| it.into_inner()), [80_000.0; 50]);
    }
}
