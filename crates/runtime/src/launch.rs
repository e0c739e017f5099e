//! A kernel launch, checked once for every device and front.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use artifact::launch::ARENA_ALIGN;
use artifact::request::Field;
use artifact::signature::Param;
use smallvec::SmallVec;

use crate::tuning::FEWEST_ITEMS_APART;
use crate::variants::{Choice, Commitment};
use crate::{Access, Allocation, Buffer, DeviceRef, Error, Kernel, Result, same_device};

/// Unused dimensions have offset 0 and sizes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub dimensions: u32,
    pub offset: [u64; 3],
    /// In items, not groups.
    pub global: [u64; 3],
    pub local: [u32; 3],
}

impl Grid {
    /// A three-dimensional grid of whole groups.
    pub fn of_groups(groups: [u32; 3], local: [u32; 3]) -> Self {
        let global = std::array::from_fn(|d| u64::from(groups[d]) * u64::from(local[d]));
        Self { dimensions: 3, offset: [0; 3], global, local }
    }

    /// Groups in each dimension, counting a smaller last one.
    pub fn groups(&self) -> [u64; 3] {
        std::array::from_fn(|d| self.global[d].div_ceil(self.local[d].into()))
    }

    #[inline]
    pub fn items(&self) -> u64 {
        self.global.iter().fold(1, |items, &size| items.saturating_mul(size))
    }

    /// In each dimension, the number of full groups and the items left over.
    #[inline]
    pub fn divided(&self) -> [(u64, u64); 3] {
        std::array::from_fn(|d| self.divided_along(d))
    }

    #[inline]
    fn divided_along(&self, d: usize) -> (u64, u64) {
        match (self.global[d], u64::from(self.local[d])) {
            (global, 1) => (global, 0),
            // The usual case, in which a division would be a good part of a small launch's cost.
            (global, local) if local.is_power_of_two() => (global >> local.trailing_zeros(), global & (local - 1)),
            (global, local) => (global.checked_div(local).unwrap_or(0), global.checked_rem(local).unwrap_or(global)),
        }
    }

    #[inline]
    pub fn is_uniform(&self) -> bool {
        (0..3).all(|d| self.local[d] == 1 || self.divided_along(d).1 == 0)
    }
}

#[derive(Clone)]
struct BufferArgument {
    buffer: Arc<Buffer>,
    /// Where in the argument block its address goes, if anywhere.
    slot: Option<u32>,
    access: Access,
}

/// A launch's argument block, and what the block refers to.
#[derive(Clone, Default)]
pub struct Arguments {
    block: SmallVec<[u8; 64]>,
    buffers: SmallVec<[BufferArgument; 2]>,
    local_bytes: u64,
    extras: Option<Box<Extras>>,
}

/// What few launches have. A launch is moved several times on its way to a queue, and quickly only up to 256 bytes.
#[derive(Clone, Default)]
struct Extras {
    held: Vec<Arc<dyn Any + Send + Sync>>,
    local_parts: Vec<Range<u64>>,
    formats: SmallVec<[u64; 4]>,
}

const _: () = assert!(size_of::<Launch>() <= 256);

impl Arguments {
    /// Every argument zero.
    pub fn new(kernel: &Kernel) -> Self {
        Self { block: SmallVec::from_elem(0, kernel.info().arg_bytes as usize), ..Self::default() }
    }

    /// Arguments that are already laid out as the kernel's signature says.
    #[inline]
    pub fn from_block(block: &[u8]) -> Self {
        Self { block: SmallVec::from_slice(block), ..Self::default() }
    }

    /// # Panics
    /// If `value` is not the size of `param`, or `param` is another kernel's.
    pub fn set_value(&mut self, param: &Param, value: &[u8]) {
        self.block[param.offset as usize..][..param.bytes as usize].copy_from_slice(value);
    }

    /// Passes the buffer's address on whichever device runs the launch. Call it once for a parameter.
    #[inline]
    pub fn set_buffer(&mut self, param: &Param, buffer: Arc<Buffer>, access: Access) {
        self.buffers.push(BufferArgument { buffer, slot: Some(param.offset), access });
    }

    /// Declares a buffer that the kernel reaches through something else, such as a descriptor.
    pub fn add_indirect_buffer(&mut self, buffer: Arc<Buffer>, access: Access) {
        self.buffers.push(BufferArgument { buffer, slot: None, access });
    }

    /// Adds to [`Variant::formats`](artifact::request::Variant::formats). Call it for every image and sampler, or none.
    pub fn add_format(&mut self, bits: u64) {
        self.extras.get_or_insert_default().formats.push(bits);
    }

    /// Keeps `object` alive until the launch has finished.
    pub fn hold(&mut self, object: Arc<dyn Any + Send + Sync>) {
        self.extras.get_or_insert_default().held.push(object);
    }

    /// Adds to the launch's dynamic local memory, and returns the new part's offset.
    pub fn reserve_local(&mut self, bytes: u64) -> u64 {
        let offset = self.local_bytes.checked_next_multiple_of(ARENA_ALIGN).unwrap_or(u64::MAX);
        self.local_bytes = offset.saturating_add(bytes);
        if crate::observer::is_attached() {
            self.extras.get_or_insert_default().local_parts.push(offset..self.local_bytes);
        }
        offset
    }

    /// Holds the buffers' addresses once the launch is enqueued.
    #[inline]
    pub fn block(&self) -> &[u8] {
        &self.block
    }

    /// The value of a parameter of up to eight bytes.
    #[inline]
    pub fn integer(&self, param: &Param) -> u64 {
        self.integer_at(param.offset, param.bytes)
    }

    #[inline]
    fn integer_at(&self, offset: u32, bytes: u32) -> u64 {
        let bytes = &self.block[offset as usize..][..bytes as usize];
        bytes.try_into().map_or_else(
            |_| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
            u64::from_le_bytes,
        )
    }

    fn address(&self, offset: u32) -> usize {
        self.integer_at(offset, size_of::<usize>() as u32) as usize
    }

    /// The memory that the address at this offset may lead to, if that is certain.
    fn reach(&self, offset: u32) -> Option<Range<usize>> {
        let start = self.address(offset);
        let bytes = match self.buffers.iter().find(|it| it.slot == Some(offset)) {
            Some(argument) => argument.buffer.bytes(),
            None if start == 0 => 0,
            // Programs offset addresses past their allocation, so only a start is trusted; and the start of one
            // allocation may be meant as the end of the one before.
            None => Allocation::own_bytes_from(start)? + 1,
        };
        Some(start..start + bytes)
    }

    fn are_apart(&self, addresses: &[u32]) -> bool {
        let reaches = addresses.iter().map(|&offset| self.reach(offset)).collect::<Option<SmallVec<[_; 8]>>>();
        reaches.is_some_and(|mut reaches| {
            reaches.sort_unstable_by_key(|reach| reach.start);
            reaches.is_sorted_by(|lower, higher| lower.end <= higher.start)
        })
    }

    pub fn buffers(&self) -> impl Iterator<Item = (&Arc<Buffer>, Access)> {
        self.buffers.iter().map(|argument| (&argument.buffer, argument.access))
    }

    /// What each [`Arguments::reserve_local`] took, if an observer is attached.
    pub fn local_parts(&self) -> &[Range<u64>] {
        self.extras.as_ref().map_or(&[], |extras| &extras.local_parts)
    }

    pub fn dynamic_local_bytes(&self) -> u64 {
        self.local_bytes
    }
}

#[derive(Clone)]
pub struct Launch {
    kernel: Kernel,
    grid: Grid,
    arguments: Arguments,
    choice: Option<Arc<Choice>>,
    commitment: Commitment,
    cooperative: bool,
    has_addresses_apart: bool,
}

impl Launch {
    /// Checks a launch against the limits of the kernel and its device.
    #[inline]
    pub fn new(kernel: Kernel, grid: Grid, arguments: Arguments) -> Result<Self> {
        let (info, Grid { offset, global, local, .. }) = (kernel.info(), grid);
        let name = || info.name.clone();
        if let Some(required) = info.required_group_size.filter(|&required| required != local) {
            return Err(Error::GroupNotAsRequired { kernel: name(), requested: local, required });
        }
        let requested = local.iter().fold(1, |items: u64, &size| items.saturating_mul(size.into()));
        let limit = kernel.max_group_size().into();
        if requested > limit {
            return Err(Error::GroupTooLarge { kernel: name(), requested, limit });
        }
        if requested == 0 || (info.needs_uniform_groups && info.observes_groups && !grid.is_uniform()) {
            return Err(Error::UnevenGroups { kernel: name(), global, local });
        }
        if grid.items() > i64::MAX as u64 || (0..3).any(|d| offset[d].checked_add(global[d]).is_none()) {
            return Err(Error::GridTooLarge { global, offset });
        }
        let requested = info.static_local_bytes.saturating_add(arguments.local_bytes);
        let limit = kernel.device().info().local_bytes;
        if requested > limit {
            return Err(Error::LocalMemoryTooLarge { kernel: name(), requested, limit });
        }
        let (given, expected) = (arguments.block.len(), info.arg_bytes as usize);
        if given < expected {
            return Err(Error::WrongArguments { kernel: name(), given, expected });
        }
        let (choice, commitment, cooperative, has_addresses_apart) = Default::default();
        Ok(Self { kernel, grid, arguments, choice, commitment, cooperative, has_addresses_apart })
    }

    /// Asks that all groups run at once, so that they may wait for each other.
    pub fn cooperative(mut self) -> Result<Self> {
        let resident = self.kernel.resident_groups(self.grid.local, self.arguments.local_bytes)?;
        let limit = u64::from(resident) * u64::from(self.kernel.device().info().compute_units);
        let requested = self.grid.groups().iter().product();
        if requested > limit {
            return Err(Error::TooManyResidentGroups { requested, limit });
        }
        self.cooperative = true;
        Ok(self)
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    pub fn arguments(&self) -> &Arguments {
        &self.arguments
    }

    pub fn is_cooperative(&self) -> bool {
        self.cooperative
    }

    /// Whether it was known, when it was enqueued, that no two of its addresses lead to the same memory.
    pub fn has_addresses_apart(&self) -> bool {
        self.has_addresses_apart
    }

    /// The value of a field that its code reads. That of a variable is the launch's only once the launch is running.
    ///
    /// # Safety
    /// The field must be one that the compiler has named for this kernel, and its device's memory must be the host's.
    #[inline]
    pub(crate) unsafe fn field(&self, Field { variable, offset, bytes }: Field) -> u64 {
        let Some(variable) = variable else { return self.arguments.integer_at(offset, bytes) };
        let start = self.kernel.variable_address(variable as usize) + offset as usize;
        // SAFETY: the caller's promise, and the kernel keeps its program loaded. An earlier command may be writing the byte.
        let byte = |place: usize| unsafe { AtomicU8::from_ptr((start + place) as *mut u8) }.load(Relaxed);
        (0..bytes as usize).rev().fold(0, |value, place| value << 8 | u64::from(byte(place)))
    }

    /// Whether two arguments are the same address, as where a kernel is to work in place.
    pub fn repeats_an_address(&self) -> bool {
        let offsets = self.kernel().info().addresses.iter();
        let addresses: SmallVec<[usize; 8]> = offsets.map(|&offset| self.arguments.address(offset)).collect();
        (1..addresses.len()).any(|last| addresses[last] != 0 && addresses[..last].contains(&addresses[last]))
    }

    /// How much memory its arguments lead to, if that is certain.
    pub fn reachable_bytes(&self) -> Option<u64> {
        self.kernel().info().addresses.iter().map(|&offset| Some(self.arguments.reach(offset)?.len() as u64)).sum()
    }

    /// The variants that can run it. `None` before the launch is enqueued, for a grid with no items, and for a program
    /// that has no variants.
    #[inline]
    pub fn choice(&self) -> Option<&Arc<Choice>> {
        self.choice.as_ref()
    }

    /// The best code that exists for the next part of the launch, if it has been run in parts.
    #[inline]
    pub fn code_for_part<T: Any>(&self) -> Option<&T> {
        self.choice.as_ref()?.best_within(&self.commitment)
    }

    pub(crate) fn bind(&mut self, device: DeviceRef) -> Result<()> {
        if !same_device(device, self.kernel.device()) {
            return Err(Error::WrongDevice { device: device.info().name.clone() });
        }
        for argument in &self.arguments.buffers {
            let address = argument.buffer.address_on(Some(device))?.to_ne_bytes();
            if let Some(slot) = argument.slot {
                self.arguments.block[slot as usize..][..address.len()].copy_from_slice(&address);
            }
        }
        let info = self.kernel.info();
        // An address that is known to start an allocation leads to none of the program's variables.
        let arrays = || info.addresses.len() + usize::from(self.kernel.symbol_table() != 0);
        self.has_addresses_apart =
            self.grid.items() >= FEWEST_ITEMS_APART && arrays() > 1 && self.arguments.are_apart(&info.addresses);
        if self.grid.items() > 0 {
            let formats = self.arguments.extras.as_ref().map_or(&[][..], |extras| &extras.formats);
            self.choice = self.kernel.variants().choose(self.kernel.index(), &self.grid, formats);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn announce(&mut self) -> Result<()> {
        if self.grid.items() > 0
            && let Some(held) = self.kernel.announce(self)?
        {
            self.arguments.hold(held);
        }
        Ok(())
    }
}
