//! One load of a program, with variables of its own.

use std::any::Any;
use std::sync::Arc;

use artifact::launch::TABLE_SYMBOL;
use runtime::variants::Variants;
use runtime::{Launch, LoadedProgram, Result};

use crate::code::KernelCode;
use crate::group_size;
use crate::library::Library;
use crate::pool::Pool;

pub struct CpuProgram {
    variants: Arc<Variants>,
    pool: &'static Pool,
    /// The address of the shared unit's table, or 0.
    symbols: usize,
    _shared_unit: Option<Library>,
}

impl CpuProgram {
    pub fn load(variants: Arc<Variants>, pool: &'static Pool) -> Result<Self> {
        let generated = variants.executable().shared_unit()?;
        let shared_unit = generated.map(|generated| Library::private(&generated.code.image)).transpose()?;
        let table = shared_unit.as_ref().map(|library| library.symbol(TABLE_SYMBOL)).transpose()?;
        let symbols = table.map_or(0, |table| table.as_ptr() as usize);
        Ok(Self { variants, pool, symbols, _shared_unit: shared_unit })
    }
}

impl LoadedProgram for CpuProgram {
    fn symbol_table(&self) -> usize {
        self.symbols
    }

    fn variable_address(&self, variable: usize) -> usize {
        assert!(variable < self.variants.executable().info().variables.len() && self.symbols != 0);
        // SAFETY: the shared unit is loaded, and its table starts with one address for each variable.
        unsafe { (self.symbols as *const usize).add(variable).read() }
    }

    fn default_group_size(&self, kernel: usize, global: [u64; 3]) -> [u32; 3] {
        let info = &self.variants.executable().info().kernels[kernel];
        group_size::choose(info, global, self.variants.densest_axis(kernel), self.pool.slots() as u64)
    }

    fn announce(&self, launch: &Launch) -> Result<Option<Arc<dyn Any + Send + Sync>>> {
        let pace = launch.choice().and_then(|choice| choice.best::<KernelCode>()?.pace.get());
        self.pool.announce(pace.map(|nanos| nanos * launch.grid().items() as f32));
        Ok(None)
    }
}
