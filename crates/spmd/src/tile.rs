//! How a region's items are dealt to vectors.
//!
//! A *tile* is the items that run together: `rows` rows of `columns` vectors of `lanes` items. Several vectors in flight
//! hide latency, and several rows share whatever depends on x alone, as the operands of a matrix product do.

#[derive(Clone, Debug)]
pub struct Tile {
    pub lanes: usize,
    pub columns: usize,
    pub rows: usize,
    /// Whether axis 0 counts through the whole group, rather than along x.
    pub flat: bool,
    /// Whether one tile covers all of axis 0.
    pub spans_row: bool,
    /// Whether the last tile of a row may reach past its end.
    pub ragged: bool,
    /// A power of two that divides the x size of all the groups that it runs.
    pub row_multiple: usize,
    pub reason: Reason,
}

/// What decided a region's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Any width gives the same results.
    Free,
    /// It does nothing that depends on the item.
    Uniform,
    /// It has a warp operation, or items of a warp may pass values through memory.
    LockStep,
    /// It has a loop that polls, and nothing outside its critical sections needs lock-step.
    SpinLock,
}

impl Tile {
    pub fn single(reason: Reason) -> Self {
        Self { lanes: 1, columns: 1, rows: 1, flat: false, spans_row: false, ragged: false, row_multiple: 1, reason }
    }

    pub fn row_length(&self) -> usize {
        self.lanes * self.columns
    }

    pub fn parts(&self) -> usize {
        self.columns * self.rows
    }

    pub fn items(&self) -> usize {
        self.lanes * self.parts()
    }
}
