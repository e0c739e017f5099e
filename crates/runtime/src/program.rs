//! A program on a device, and its kernels and variables.

use std::any::Any;
use std::sync::Arc;

use artifact::MAX_GROUP_SIZE;
use artifact::container::Module;
use artifact::signature::{KernelInfo, ProgramInfo};

use crate::build::Executable;
use crate::variants::Variants;
use crate::{DeviceRef, Launch, LoadedProgram, Result};

/// Unloaded when the last kernel and launch that use it have gone.
pub struct Program {
    device: DeviceRef,
    executable: Arc<Executable>,
    variants: Arc<Variants>,
    loaded: Box<dyn LoadedProgram>,
}

impl Program {
    /// Prepares a whole program for `device` and loads it. Every fault of the program shows here.
    pub fn new(device: DeviceRef, module: &Module) -> Result<Arc<Self>> {
        Self::load(device, Executable::prepare(module, device.info().target)?)
    }

    /// Loads a program that was prepared for the device's target. Each load has variables of its own.
    pub fn load(device: DeviceRef, executable: Arc<Executable>) -> Result<Arc<Self>> {
        let variants = Variants::new(device, executable);
        variants.anticipate_all();
        Self::with_variants(variants)
    }

    pub(crate) fn with_variants(variants: Arc<Variants>) -> Result<Arc<Self>> {
        let (device, executable) = (variants.device(), variants.executable().clone());
        Ok(Arc::new(Self { device, executable, loaded: device.load(&variants)?, variants }))
    }

    pub fn device(&self) -> DeviceRef {
        self.device
    }

    pub fn executable(&self) -> &Arc<Executable> {
        &self.executable
    }

    pub fn info(&self) -> &ProgramInfo {
        self.executable.info()
    }

    /// Asking for a kernel starts its compile, in the background.
    pub fn kernel(self: &Arc<Self>, name: &str) -> Option<Kernel> {
        let index = self.info().kernels.iter().position(|kernel| kernel.name == name)?;
        self.variants.anticipate(index);
        Some(Kernel { program: self.clone(), index })
    }

    /// A variable's address on the device, and its size. The address is valid for as long as the program lives.
    pub fn variable(&self, name: &str) -> Option<(usize, usize)> {
        let variables = &self.info().variables;
        let index = variables.iter().position(|variable| variable.name == name)?;
        Some((self.loaded.variable_address(index), variables[index].bytes as usize))
    }
}

#[derive(Clone)]
pub struct Kernel {
    program: Arc<Program>,
    index: usize,
}

impl Kernel {
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn device(&self) -> DeviceRef {
        self.program.device
    }

    #[inline]
    pub fn info(&self) -> &KernelInfo {
        &self.program.info().kernels[self.index]
    }

    /// The most items that one of its groups may have.
    #[inline]
    pub fn max_group_size(&self) -> u32 {
        self.info().max_group_size.map_or(MAX_GROUP_SIZE, |bound| bound.clamp(1, MAX_GROUP_SIZE))
    }

    /// The group size for a launch that names none. It divides `global` unless the kernel cannot tell, or requires a
    /// size that does not.
    pub fn default_group_size(&self, global: [u64; 3]) -> [u32; 3] {
        self.info().required_group_size.unwrap_or_else(|| self.program.loaded.default_group_size(self.index, global))
    }

    /// How many of its groups one compute unit runs at once.
    pub fn resident_groups(&self, local: [u32; 3], dynamic_local_bytes: u64) -> Result<u32> {
        self.program.loaded.resident_groups(self.index, local, dynamic_local_bytes)
    }

    /// Its place in [`ProgramInfo::kernels`].
    pub fn index(&self) -> usize {
        self.index
    }

    /// See [`LoadedProgram::variable_address`].
    pub(crate) fn variable_address(&self, variable: usize) -> usize {
        self.program.loaded.variable_address(variable)
    }

    /// See [`LoadedProgram::symbol_table`].
    #[inline]
    pub fn symbol_table(&self) -> usize {
        self.program.loaded.symbol_table()
    }

    /// Its program, as its device has it.
    #[inline]
    pub fn loaded<T: LoadedProgram>(&self) -> Option<&T> {
        (&*self.program.loaded as &dyn Any).downcast_ref()
    }

    #[inline]
    pub(crate) fn variants(&self) -> &Variants {
        &self.program.variants
    }

    #[inline]
    pub(crate) fn announce(&self, launch: &Launch) -> Result<Option<Arc<dyn Any + Send + Sync>>> {
        self.program.loaded.announce(launch)
    }
}
