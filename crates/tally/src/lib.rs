//! Where one thread gathers a kernel's atomic updates, from call to call, until its part of a launch is done.

mod claim;
mod journal;
mod replay;
mod totals;

use artifact::launch::Launch;
use artifact::tally::{Array, Kind, MOST_TABLES, Table, Tally, Updates};
use journal::Entries;
use totals::Totals;

/// Updates wait for at most so many calls, about a tenth of a second, so that a program can watch a long launch count.
const MOST_CALLS: u32 = 2000;

#[derive(Clone, Copy)]
struct Open {
    updates: Updates,
    /// Its address.
    array: usize,
    /// Whether the code must make its updates at once, in this launch.
    is_barred: bool,
}

#[derive(Default)]
struct Store {
    /// What it is gathering.
    open: Option<Open>,
    totals: Totals,
    entries: Entries,
}

impl Store {
    fn open(&mut self, open: Open, threads: usize) {
        self.open = Some(open);
        match open.updates.kind {
            Kind::Integers(op) => self.totals.open(op, open.updates.bytes),
            Kind::FloatSums => self.entries.open(open.array, open.updates.bytes, threads),
        }
    }

    fn table(&mut self, updates: Updates, shortest: u32) -> Table {
        match updates.kind {
            Kind::Integers(_) => self.totals.table(shortest, updates.bytes),
            Kind::FloatSums => {
                let length = if self.entries.is_futile() { 0 } else { shortest.into() };
                Table { elements: self.entries.journal().cast(), length }
            }
        }
    }

    /// # Safety
    /// As for [`Tables::apply`].
    unsafe fn apply(&mut self, thread: usize) {
        let Some(Open { updates, array, .. }) = self.open.take() else { return };
        // SAFETY: the caller's promise.
        unsafe {
            match updates.kind {
                Kind::Integers(op) => self.totals.apply(op, updates.bytes, array, thread),
                Kind::FloatSums => _ = self.entries.apply(),
            }
        }
    }
}

#[derive(Default)]
pub struct Tables {
    stores: [Store; MOST_TABLES],
    /// Since the updates were last applied.
    calls: u32,
    thread: usize,
    threads: usize,
}

impl Tables {
    /// For one of so many threads that share launches. They should have small, different numbers.
    pub fn for_thread(thread: usize, threads: usize) -> Self {
        Self { thread, threads, ..Self::default() }
    }

    /// The tables for one call of some code, which last until the next use of `self`.
    ///
    /// # Safety
    /// As for [`Tables::apply`], and all calls since that was last done must have been for this launch. The tallies must be those of
    /// code that it may run.
    pub unsafe fn for_call(&mut self, tallies: &[Tally], launch: &Launch) -> [Table; MOST_TABLES] {
        let are_apart = launch.are_apart != 0;
        let is_barred = |tally: &Tally| tally.needs_apart && !are_apart;
        let differs = |(store, tally): (&Store, &Tally)| {
            store.open.is_some_and(|open| (open.updates, open.is_barred) != (tally.updates, is_barred(tally)))
        };
        if self.calls >= MOST_CALLS || self.stores.iter().zip(tallies).any(differs) {
            // SAFETY: the caller's promise.
            unsafe { self.apply() };
        }
        self.calls += 1;
        let mut tables = [Table { elements: std::ptr::null_mut(), length: 0 }; MOST_TABLES];
        for ((table, store), tally) in tables.iter_mut().zip(&mut self.stores).zip(tallies) {
            if store.open.is_none() {
                let place: *const usize = match tally.updates.array {
                    Array::Argument(offset) => launch.args.wrapping_add(offset as usize).cast(),
                    Array::Variable(index) => launch.symbols.wrapping_add(index as usize).cast(),
                };
                // SAFETY: the code reads its address from there too.
                let array = unsafe { place.read_unaligned() };
                store.open(Open { updates: tally.updates, array, is_barred: is_barred(tally) }, self.threads);
            }
            *table = store.table(tally.updates, if is_barred(tally) { 0 } else { tally.shortest });
        }
        tables
    }

    /// Makes the updates that have been gathered, and says whether any table was in use.
    ///
    /// # Safety
    /// The launch that they are from must not have ended, so that its memory may still be written.
    #[inline]
    pub unsafe fn apply(&mut self) -> bool {
        let were_used = std::mem::take(&mut self.calls) > 0;
        if were_used {
            // SAFETY: the caller's promise.
            self.stores.iter_mut().for_each(|store| unsafe { store.apply(self.thread) });
        }
        were_used
    }
}

#[cfg(test)]
mod tests {
    use artifact::tally::{LONGEST, Misses, Op};

    use super::*;

    fn tally(op: Op, bytes: u8) -> Tally {
        let updates = Updates { array: Array::Argument(0), kind: Kind::Integers(op), bytes };
        Tally { updates, shortest: 16, needs_apart: false }
    }

    fn table<T>(tables: &mut Tables, tally: Tally, array: &mut [T]) -> Table {
        extern "C" fn serve(_: *mut std::ffi::c_void, _: u32, _: u64, _: u64, _: u64, _: u64) -> u64 {
            0
        }
        let (address, mut launch) = (array.as_mut_ptr(), std::mem::MaybeUninit::<Launch>::zeroed());
        // SAFETY: all else in a launch may be zero, and each test's array outlives its tables' updates.
        unsafe {
            (&raw mut (*launch.as_mut_ptr()).service).write(serve);
            tables.for_call(&[tally], &Launch { args: (&raw const address).cast(), ..launch.assume_init() })[0]
        }
    }

    #[test]
    fn every_operation_reaches_the_elements_that_were_updated_and_no_others() {
        use Op::*;
        let mut tables = Tables::for_thread(1, 2);
        let results =
            [(Add, 2), (And, 4), (Or, -2), (Xor, -6), (Min, -4), (Max, 6), (UnsignedMin, 6), (UnsignedMax, -4)];
        for (op, result) in results {
            let (mut words, mut longs) = ([6i32; 12], [6i64; 12]);
            // SAFETY: both tables have sixteen elements, and the arrays have those that are updated.
            unsafe {
                table(&mut tables, tally(op, 4), &mut words).elements.cast::<i32>().add(9).write(-4);
                tables.apply();
                table(&mut tables, tally(op, 8), &mut longs).elements.cast::<i64>().add(9).write(-4);
                tables.apply();
            }
            let expected: [i32; 12] = std::array::from_fn(|index| if index == 9 { result } else { 6 });
            assert_eq!((words, longs), (expected, expected.map(i64::from)), "{op:?}");
        }
    }

    #[test]
    fn a_table_grows_when_its_misses_pay_for_that() {
        let length_after = |count, highest_index, needs_apart| {
            let (mut tables, tally) = (Tables::default(), Tally { needs_apart, ..tally(Op::Add, 4) });
            table(&mut tables, tally, &mut [0]);
            *tables.stores[0].totals.misses() = Misses { count, highest_index };
            table(&mut tables, tally, &mut [0]).length
        };
        assert_eq!(length_after(100, 60_000, false), 16);
        assert_eq!(length_after(5000, 60_000, false), 65_536);
        assert_eq!([100_000, 300_000].map(|count| length_after(count, 1_000_000, false)), [16, 1 << 20]);
        assert_eq!(length_after(u32::MAX, LONGEST, false), 16);
        assert_eq!(length_after(5000, 60_000, true), 0);
    }

    #[test]
    fn updates_wait_neither_for_ever_nor_for_code_with_other_tables() {
        let (mut tables, mut array) = (Tables::default(), [0u32]);
        let mut count = |op| {
            // SAFETY: the table has this element.
            unsafe { *table(&mut tables, tally(op, 4), &mut array).elements.cast::<u32>() += 1 };
            array[0]
        };
        assert_eq!((0..=MOST_CALLS).map(|_| count(Op::Add)).max(), Some(MOST_CALLS));
        assert_eq!(count(Op::Or), MOST_CALLS + 1);
    }
}
