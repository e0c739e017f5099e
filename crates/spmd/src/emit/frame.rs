//! The work-group function's own parameters and variables.

use std::cell::{OnceCell, RefCell};

use llvm::{Builder, Type, Value, VariableRecord};
use rustc_hash::FxHashMap;

use crate::kernel::Kernel;
use crate::limits::{SLACK_BYTES, WARP};
use crate::primitive::MOST_WARP_WORDS;

pub struct Frame {
    pub scratch: Value,
    pub size: [Value; 3],
    /// Whether the stores that may pass the caches do.
    pub streams: Value,
    pub slots: Vec<Value>,
    /// The region that the items have reached.
    pub next: Value,
    /// Once they have parted, whether any stands at each region.
    pub awaited: Vec<Value>,
    /// Memory that inactive lanes may read and write.
    pub dummy: Value,
    /// The items in the largest tile.
    tile_items: u64,
    buffers: RefCell<Vec<Value>>,
    warp_table: OnceCell<Value>,
    holders: RefCell<FxHashMap<VariableRecord, Value>>,
}

impl Frame {
    pub fn new(b: &Builder, scratch: Value, size: [Value; 3], streams: Value, kernel: &Kernel) -> Self {
        let may_part = kernel.regions.iter().any(|region| !region.awaited.is_empty());
        let unset_flag = |_| {
            let flag = b.alloca(Type::int(1));
            b.store(Type::int(1).zero(), flag);
            flag
        };
        Self {
            scratch,
            size,
            streams,
            slots: kernel.slots.iter().map(|&ty| b.alloca(ty)).collect(),
            next: b.alloca(Type::int(32)),
            awaited: kernel.regions.iter().filter(|_| may_part).map(unset_flag).collect(),
            dummy: aligned(b, SLACK_BYTES),
            tile_items: kernel.tile_items(),
            buffers: RefCell::default(),
            warp_table: OnceCell::new(),
            holders: RefCell::default(),
        }
    }

    pub fn items(&self, b: &Builder) -> Value {
        b.mul(b.mul(self.size[0], self.size[1]), self.size[2])
    }

    /// Where a debugger looks for the address of the current item's variable.
    pub fn holder(&self, b: &Builder, record: VariableRecord) -> Value {
        *self.holders.borrow_mut().entry(record).or_insert_with(|| {
            let holder = b.alloca(Type::pointer(0));
            record.repeat_through(holder, b.block());
            holder
        })
    }

    /// Room for what a call for the whole warp takes and gives.
    pub fn warp_table(&self, b: &Builder) -> Value {
        *self.warp_table.get_or_init(|| aligned(b, (4 * WARP * MOST_WARP_WORDS) as u64))
    }

    /// Room for a value of each item of a tile.
    pub fn buffer(&self, b: &Builder, index: usize) -> Value {
        let mut buffers = self.buffers.borrow_mut();
        while buffers.len() <= index {
            buffers.push(aligned(b, 16 * self.tile_items));
        }
        buffers[index]
    }
}

fn aligned(b: &Builder, bytes: u64) -> Value {
    let memory = b.alloca(Type::int(8).array(bytes));
    memory.set_alignment(64);
    memory
}
