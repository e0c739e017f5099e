//! The tables in which one thread gathers a kernel's atomic updates, from call to call, until its part of a launch is done.
//!
//! A table starts short. Once enough updates have fallen beyond it to pay for a look at every element, it grows to hold them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use artifact::launch::{ARENA_SLACK, Launch};
use artifact::tally::{Array, LONGEST, MISSES_BEFORE, MOST_TABLES, Misses, Op, Table, Tally, Updates};

/// A locked instruction takes as long as a look at so many elements, or longer.
const ELEMENTS_FOR_A_MISS: u32 = 16;
/// A table of more elements than this leaves a core's own caches. It gains only where bins are hit again, and takes four times the misses.
const CACHED_ELEMENTS: u32 = 1 << 18;
/// Updates wait for at most so many calls, about a tenth of a second, so that a program can watch a long launch count.
const MOST_CALLS: u32 = 2000;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u64; 8]);

/// The lines before a table's elements, which end with its misses; and those after them.
const MARGIN: usize = ARENA_SLACK as usize / size_of::<Line>() + 1;

/// Eight bytes of the operand that changes nothing.
fn neutral(Updates { op, bytes, .. }: Updates) -> u64 {
    let signs = if bytes == 4 { 1 << 63 | 1 << 31 } else { 1 << 63 };
    match op {
        Op::Add | Op::Or | Op::Xor | Op::UnsignedMax => 0,
        Op::And | Op::UnsignedMin => u64::MAX,
        Op::Max => signs,
        Op::Min => !signs,
    }
}

/// Applies the elements of a line that are not neutral to those at an address.
macro_rules! apply_line {
    ($name:ident, $unsigned:ty, $atomic:ty, $signed:ty) => {
        /// # Safety
        /// The kernel could have updated each such element itself.
        unsafe fn $name(op: Op, line: &Line, neutral: u64, address: usize) {
            let totals: &[$unsigned] = bytemuck::cast_slice(&line.0);
            let mut changed = totals.iter().rev().fold(0u32, |bits, &it| bits << 1 | u32::from(it != neutral as _));
            while changed != 0 {
                let index = changed.trailing_zeros() as usize;
                changed &= changed - 1;
                let (total, place) = (totals[index], (address + index * size_of::<$unsigned>()) as *mut $unsigned);
                // SAFETY: the caller's promise.
                let (plain, signed) = unsafe { (<$atomic>::from_ptr(place), <$signed>::from_ptr(place.cast())) };
                match op {
                    Op::Add => _ = plain.fetch_add(total, Relaxed),
                    Op::And => _ = plain.fetch_and(total, Relaxed),
                    Op::Or => _ = plain.fetch_or(total, Relaxed),
                    Op::Xor => _ = plain.fetch_xor(total, Relaxed),
                    Op::Min => _ = signed.fetch_min(total.cast_signed(), Relaxed),
                    Op::Max => _ = signed.fetch_max(total.cast_signed(), Relaxed),
                    Op::UnsignedMin => _ = plain.fetch_min(total, Relaxed),
                    Op::UnsignedMax => _ = plain.fetch_max(total, Relaxed),
                }
            }
        }
    };
}
apply_line!(apply_words, u32, AtomicU32, AtomicI32);
apply_line!(apply_longs, u64, AtomicU64, AtomicI64);

#[derive(Default)]
struct Store {
    /// Elements between two margins. Those that are not in use are neutral.
    lines: Vec<Line>,
    neutral: u64,
    /// What it is gathering, and the address of the array.
    open: Option<(Updates, usize)>,
    used_lines: usize,
}

impl Store {
    fn misses(&mut self) -> &mut Misses {
        let line = bytemuck::bytes_of_mut(&mut self.lines[MARGIN - 1]);
        bytemuck::from_bytes_mut(&mut line[size_of::<Line>() - MISSES_BEFORE..])
    }

    fn open(&mut self, updates: Updates, array: usize) {
        if std::mem::replace(&mut self.neutral, neutral(updates)) != self.neutral {
            self.lines.clear();
        }
        self.open = Some((updates, array));
        self.reach(0);
        *self.misses() = Misses::default();
    }

    fn reach(&mut self, lines: usize) {
        self.used_lines = self.used_lines.max(lines);
        if self.lines.len() < lines + 2 * MARGIN {
            self.lines.resize(lines + 2 * MARGIN, Line([self.neutral; 8]));
        }
    }

    fn table(&mut self, tally: &Tally, are_apart: bool) -> Table {
        let in_a_line = size_of::<Line>() / usize::from(tally.updates.bytes);
        if are_apart || !tally.needs_apart {
            let Misses { count, highest_index } = *self.misses();
            let enough = highest_index / ELEMENTS_FOR_A_MISS * if highest_index < CACHED_ELEMENTS { 1 } else { 4 };
            let pays = highest_index < LONGEST && count >= enough;
            let wanted = if pays { (highest_index + 1).next_power_of_two() as usize / in_a_line } else { 0 };
            if self.lines.try_reserve_exact((wanted + 2 * MARGIN).saturating_sub(self.lines.len())).is_ok() {
                self.reach(wanted);
            }
            self.reach(tally.shortest as usize / in_a_line);
        }
        let elements = self.lines.as_mut_ptr().wrapping_add(MARGIN).cast();
        Table { elements, length: (self.used_lines * in_a_line) as u64 }
    }

    /// # Safety
    /// As for [`Tables::apply`].
    unsafe fn apply(&mut self, thread: usize) {
        let Some((Updates { op, bytes, .. }, array)) = self.open.take() else { return };
        let (count, neutral) = (std::mem::take(&mut self.used_lines), self.neutral);
        let apply_line = if bytes == 4 { apply_words } else { apply_longs };
        // Threads finish together, so each starts elsewhere.
        let first = usize::from((thread as u8).reverse_bits()) * count / 256;
        let lines = &mut self.lines[MARGIN..][..count];
        for part in [first..count, 0..first] {
            for (number, line) in part.clone().zip(&mut lines[part]) {
                if line.0.iter().fold(0, |bits, word| bits | word ^ neutral) != 0 {
                    // SAFETY: an element differs only if the kernel was to update its place in this array.
                    unsafe { apply_line(op, line, neutral, array + number * size_of::<Line>()) };
                    *line = Line([neutral; 8]);
                }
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
}

impl Tables {
    /// Threads that share launches should have small, different numbers.
    pub fn for_thread(thread: usize) -> Self {
        Self { thread, ..Self::default() }
    }

    /// The tables for one call of some code, which last until the next use of `self`.
    ///
    /// # Safety
    /// As for [`Tables::apply`], and all calls since that was last done must have been for this launch. The tallies must be those of
    /// code that it may run.
    pub unsafe fn for_call(&mut self, tallies: &[Tally], launch: &Launch) -> [Table; MOST_TABLES] {
        let are_apart = launch.are_apart != 0;
        let differs = |(store, tally): (&Store, &Tally)| {
            let is_barred = tally.needs_apart && !are_apart && store.used_lines > 0;
            is_barred || store.open.is_some_and(|(updates, _)| updates != tally.updates)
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
                store.open(tally.updates, unsafe { place.read_unaligned() });
            }
            *table = store.table(tally, are_apart);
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
    use super::*;

    fn tally(op: Op, bytes: u8) -> Tally {
        Tally { updates: Updates { array: Array::Argument(0), op, bytes }, shortest: 16, needs_apart: false }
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
        let mut tables = Tables::for_thread(1);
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
            *tables.stores[0].misses() = Misses { count, highest_index };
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
