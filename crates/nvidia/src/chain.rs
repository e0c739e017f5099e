//! The driver's graphs that a context keeps for its streams' [batches](crate::batch).

use std::collections::BTreeMap;
use std::sync::Mutex;

use runtime::Grid;
use runtime::threads::lock;

use crate::driver::{Driver, Handle};

/// Each stream's graph. One that is `None` was refused by the driver.
#[derive(Default)]
pub struct Chains(pub Mutex<BTreeMap<usize, Option<Chain>>>);

#[derive(Default)]
pub struct Chain {
    pub graph: Handle,
    pub executable: Option<Handle>,
    pub nodes: Vec<Node>,
}

/// One launch of a chain, as the driver has it.
pub struct Node {
    pub handle: Handle,
    pub function: Handle,
    pub grid: Grid,
    pub dynamic_local_bytes: u64,
    pub arguments: Vec<u8>,
}

impl Chains {
    /// Call it before code is unloaded, since graphs name it.
    pub fn clear(&self, driver: &Driver) {
        std::mem::take(&mut *lock(&self.0)).into_values().flatten().for_each(|chain| chain.destroy(driver));
    }
}

impl Chain {
    /// The driver keeps a graph that is running until it has run.
    pub fn destroy(self, driver: &Driver) {
        self.executable.into_iter().for_each(|executable| _ = (driver.destroy_executable_graph)(executable));
        _ = (driver.destroy_graph)(self.graph);
    }
}
