//! Which compiled form of a kernel runs a launch, and the group size when the program names none.
//!
//! Code specialised on the group size is fastest, but a program that sweeps sizes must not pay a compile for each. So a
//! kernel's first size is specialised, and later ones run on the generic variant until they have used about as much
//! time as a compile takes, or the cache turns out to have them. Code for known image formats is both faster and
//! quicker to build, so a kernel has all that over again for each of its first few sets of formats.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock};

use artifact::MAX_GROUP_SIZE;
use artifact::launch::TABLE_SYMBOL;
use artifact::request::{Unit, Variant};
use artifact::signature::KernelInfo;
use runtime::build::{Executable, Generated};
use runtime::threads::lock;
use runtime::{Grid, LoadedProgram, Result, observer};

use crate::library::{EntryPoint, Library};
use crate::pool::Pool;
use crate::tuner::Tuner;
use crate::work::Pace;

/// The processor time on the generic variant after which a size gets code of its own.
const HOT_NANOS: f32 = 30e6;
/// What a launch is taken to cost before its kernel has been timed, for each item.
const ASSUMED_ITEM_NANOS: f32 = 0.5;
/// The most sizes of one kernel whose use is tracked.
const MAX_SIZES: usize = 64;
/// The most sets of formats that get code of their own.
const MAX_FORMATS: usize = 8;

/// One loaded variant.
pub struct KernelCode {
    pub first: EntryPoint,
    /// For a specialised variant that could be faster.
    pub tuner: Option<Arc<Tuner>>,
    /// The address of the shared unit's table, or 0.
    pub symbols: usize,
    /// Nanoseconds for each item.
    pub pace: Pace,
    /// For a specialised variant, the generic one that runs the smaller groups at a grid's edges.
    edges: OnceLock<Arc<KernelCode>>,
}

impl KernelCode {
    pub fn for_edges(&self) -> &Self {
        self.edges.get().map_or(self, Arc::as_ref)
    }
}

#[derive(Default)]
struct Variants {
    formats: Vec<u64>,
    sizes: Vec<Size>,
    /// Without and with wide ids.
    generic: [Option<Arc<KernelCode>>; 2],
}

struct Size {
    group: [u32; 3],
    no_offset: bool,
    code: Option<Arc<KernelCode>>,
    generic_nanos: f32,
}

pub struct CpuProgram {
    executable: Arc<Executable>,
    kernels: Vec<Mutex<Vec<Variants>>>,
    /// For each kernel, [`Code::densest_axis`](artifact::request::Code::densest_axis), once any code has said.
    densest_axes: Vec<OnceLock<usize>>,
    symbols: usize,
    pool: &'static Pool,
    width: Option<u32>,
    tunes: bool,
    _shared_unit: Option<Library>,
}

impl CpuProgram {
    pub fn load(executable: Arc<Executable>, pool: &'static Pool, width: Option<u32>) -> Result<Self> {
        let (mut symbols, mut shared_unit) = (0, None);
        if executable.info().has_shared_unit {
            let library = Library::private(&executable.generate(&Unit::Shared)?.code.image)?;
            symbols = library.symbol(TABLE_SYMBOL)?.as_ptr() as usize;
            shared_unit = Some(library);
        }
        let tunes = std::env::var_os("LANEWISE_TUNE").is_none_or(|setting| setting != "0");
        let kernels = executable.info().kernels.iter().map(|_| Mutex::default()).collect();
        let densest_axes = executable.info().kernels.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { executable, kernels, densest_axes, symbols, pool, width, tunes, _shared_unit: shared_unit })
    }

    fn variant(&self, kernel: usize, formats: &[u64]) -> Variant {
        Variant {
            formats: formats.to_vec(),
            kernel: self.executable.info().kernels[kernel].name.clone(),
            width: self.width,
            checked: observer::checks_kernels(),
            ..Variant::default()
        }
    }

    fn open(&self, kernel: usize, variant: Variant, generated: Generated) -> Result<Arc<KernelCode>> {
        let (first, code) = (EntryPoint::open(&generated)?, generated.code);
        if code.densest_axis != 0 {
            _ = self.densest_axes[kernel].set(code.densest_axis.into());
        }
        let tuner = (self.tunes && !code.alternatives.is_empty())
            .then(|| Tuner::new(self.executable.clone(), kernel, variant, code, self.pool).into());
        let (pace, edges) = Default::default();
        Ok(Arc::new(KernelCode { first, tuner, symbols: self.symbols, pace, edges }))
    }

    fn build(&self, kernel: usize, variant: Variant) -> Result<Arc<KernelCode>> {
        let generated = self.executable.generate(&Unit::Kernel(variant.clone()))?;
        self.open(kernel, variant, generated)
    }

    fn generic(&self, variants: &mut Variants, kernel: usize, wide_ids: bool) -> Result<Arc<KernelCode>> {
        let known = &mut variants.generic[usize::from(wide_ids)];
        if let Some(code) = known {
            return Ok(code.clone());
        }
        Ok(known.insert(self.build(kernel, Variant { wide_ids, ..self.variant(kernel, &variants.formats) })?).clone())
    }

    /// The code for the grid's group size, if that has earned any.
    fn specialised(&self, variants: &mut Variants, kernel: usize, grid: &Grid) -> Result<Option<Arc<KernelCode>>> {
        let no_offset = grid.offset == [0; 3];
        let variant = || Variant { group_size: Some(grid.local), no_offset, ..self.variant(kernel, &variants.formats) };
        let known = variants.sizes.iter().position(|size| size.group == grid.local && (no_offset || !size.no_offset));
        // A second size that lies along the densest axis is as good as a first, since it is the one that will stay.
        let is_turned = || self.densest_axes[kernel].get().is_some_and(|&axis| grid.local[axis] > grid.local[0]);
        // A grid with edges needs the generic variant anyway, and one compile is enough for a first launch.
        let is_first = known.is_none()
            && (variants.sizes.is_empty() || variants.sizes.len() == 1 && is_turned())
            && grid.is_uniform();
        let size = match known {
            Some(index) => &mut variants.sizes[index],
            None => {
                if variants.sizes.len() >= MAX_SIZES {
                    variants.sizes.retain(|size| size.code.is_some() || size.generic_nanos > HOT_NANOS / 8.0);
                }
                let cached = if is_first { None } else { self.executable.cached(&Unit::Kernel(variant())) };
                let code = cached.map(|generated| self.open(kernel, variant(), generated)).transpose()?;
                variants.sizes.push_mut(Size { group: grid.local, no_offset, code, generic_nanos: 0.0 })
            }
        };
        if size.code.is_none() {
            if !is_first && size.generic_nanos < HOT_NANOS {
                let pace = variants.generic[0].as_ref().and_then(|code| code.pace.get());
                size.generic_nanos += grid.items() as f32 * pace.unwrap_or(ASSUMED_ITEM_NANOS);
                return Ok(None);
            }
            size.code = Some(self.build(kernel, Variant { no_offset: size.no_offset, ..variant() })?);
        }
        Ok(size.code.clone())
    }
}

/// Those of a kernel's variants that run launches with these formats.
#[inline]
fn with_formats<'a>(all: &'a mut Vec<Variants>, formats: &[u64]) -> &'a mut Variants {
    match all.iter().position(|variants| variants.formats.iter().eq(formats)) {
        Some(index) => &mut all[index],
        None if all.len() >= MAX_FORMATS && !formats.is_empty() => with_formats(all, &[]),
        None => all.push_mut(Variants { formats: formats.to_vec(), ..Variants::default() }),
    }
}

impl LoadedProgram for CpuProgram {
    fn variable_address(&self, variable: usize) -> usize {
        assert!(variable < self.executable.info().variables.len() && self.symbols != 0);
        // SAFETY: the shared unit is loaded, and its table starts with one address for each variable.
        unsafe { (self.symbols as *const usize).add(variable).read() }
    }

    fn default_group_size(&self, kernel: usize, mut global: [u64; 3]) -> [u32; 3] {
        let info = &self.executable.info().kernels[kernel];
        // The size may change after the first launch only for a kernel that cannot tell.
        let may_lead = |&axis: &usize| !info.observes_groups && global[axis] >= SHORTEST_LEADING_ROW;
        let axis = self.densest_axes[kernel].get().copied().filter(may_lead).unwrap_or(0);
        global.swap(0, axis);
        let mut size = default_group_size(info, global, self.pool.slots() as u64);
        size.swap(0, axis);
        size
    }

    fn code_for(&self, kernel: usize, grid: &Grid, formats: &[u64]) -> Result<Arc<dyn Any + Send + Sync>> {
        let mut locked = lock(&self.kernels[kernel]);
        let variants = with_formats(&mut locked, if observer::checks_kernels() { &[] } else { formats });
        let wide_ids = (0..3).any(|d| grid.offset[d] + grid.global[d] > i32::MAX as u64);
        let specialised = if wide_ids { None } else { self.specialised(variants, kernel, grid)? };
        if let Some(code) = specialised.as_ref().filter(|code| code.edges.get().is_none() && !grid.is_uniform()) {
            _ = code.edges.set(self.generic(variants, kernel, false)?);
        }
        let code = specialised.map_or_else(|| self.generic(variants, kernel, wide_ids), Ok)?;
        drop(locked);
        self.pool.announce(code.pace.get().map(|nanos| nanos * grid.items() as f32));
        Ok(code)
    }
}

/// A row of this many items is whole vectors at any width and unrolling.
const ROUND_ROW: u64 = 64;
/// The fewest items along y or z for which groups are made long that way: a vector.
const SHORTEST_LEADING_ROW: u64 = 8;
/// Groups for each slot that let the slots finish together.
const GROUPS_PER_SLOT: u64 = 4;

/// Long rows in x, which walk memory in order, as far as enough groups remain to share out.
fn default_group_size(kernel: &KernelInfo, global: [u64; 3], slots: u64) -> [u32; 3] {
    let global = global.map(|size| size.max(1));
    let items = global.iter().fold(1, |items: u64, &size| items.saturating_mul(size));
    let bound = u64::from(kernel.max_group_size.unwrap_or(MAX_GROUP_SIZE).clamp(1, MAX_GROUP_SIZE));
    // Few items may each be long, so a small grid is still shared out, down to about one vector for each slot.
    let fair = (items / (slots * GROUPS_PER_SLOT)).max((items / slots).clamp(16, ROUND_ROW));
    let limit = fair.min(bound);
    let largest_divisor = |size: u64, limit: u64, step: u64| {
        (1..=limit.min(size) / step).rev().map(|count| count * step).find(|&divisor| size.is_multiple_of(divisor))
    };
    let round = largest_divisor(global[0], limit, ROUND_ROW).filter(|&row| row * 4 >= limit.min(global[0]));
    let x = match round {
        Some(row) => row,
        None if global[0] <= limit => global[0],
        None if !kernel.observes_groups => 1 << limit.ilog2(),
        None => largest_divisor(global[0], limit, 1).unwrap_or(1),
    };
    // Short rows are stacked, so that a group still fills its vectors.
    let room = if x < ROUND_ROW { limit.min(4 * ROUND_ROW) / x } else { 1 };
    let y = largest_divisor(global[1], room, 1).unwrap_or(1);
    let z = largest_divisor(global[2], room / y, 1).unwrap_or(1);
    [x, y, z].map(|size| size as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(observes_groups: bool, global: [u64; 3]) -> [u32; 3] {
        default_group_size(&KernelInfo { observes_groups, ..KernelInfo::default() }, global, 4)
    }

    #[test]
    fn default_groups_are_long_rows() {
        assert_eq!(size(true, [1 << 20, 1, 1]), [1024, 1, 1]);
        assert_eq!(size(true, [1920, 1080, 1]), [960, 1, 1]);
        assert_eq!(size(true, [1000, 1000, 1]), [1000, 1, 1]);
        assert_eq!(size(true, [4, 1024, 1024]), [4, 64, 1]);
        assert_eq!(size(true, [256, 1, 1]), [64, 1, 1]);
    }

    #[test]
    fn an_awkward_grid_gets_edges_only_if_the_kernel_cannot_tell() {
        assert_eq!(size(false, [1_000_003, 1, 1]), [1024, 1, 1]);
        assert_eq!(size(true, [1_000_003, 1, 1]), [1, 1, 1]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let global = [5000, 100, 10].map(|most| random.u64(1..most));
            let local = size(true, global);
            assert!((0..3).all(|d| global[d].is_multiple_of(local[d].into())), "{global:?} {local:?}");
            assert!(local.iter().product::<u32>() <= MAX_GROUP_SIZE);
        }
    }
}
