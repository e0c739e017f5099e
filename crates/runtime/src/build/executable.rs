//! A whole program, checked for one target, from which machine code is generated as launches need it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use artifact::container::{Contents, Module};
use artifact::explain::Explanation;
use artifact::ready::{self, ReadyUnit};
use artifact::request::{Code, Facts, Linked, Prepared, Reply, Request, Strategy, Unit, Variant};
use artifact::signature::ProgramInfo;
use artifact::target::Target;

use super::{Cache, Key, ask, ask_for, compiler_fault, fetch, find_or_make, key_of, locate, store};
use crate::Result;
use crate::threads::lock;

pub struct Executable {
    key: Key,
    target: Target,
    info: ProgramInfo,
    source: Mutex<Source>,
    /// Each kernel's share of the prepared program, once a variant of it has been compiled.
    shares: Mutex<HashMap<String, Linked>>,
    ready: HashMap<Unit, Arc<Generated>>,
    /// Every load of the program needs it, so it is kept even with no cache.
    shared_unit: Mutex<Option<Arc<Generated>>>,
    was_cached: bool,
}

/// What every variant is generated from.
enum Source {
    /// A program that came with ready code is prepared only once it needs more. The compiler is the one that prepared
    /// it then, and so gives the same.
    Portable(Module),
    Prepared(Linked),
}

/// Machine code.
pub struct Generated {
    pub code: Code,
    /// The cache file that starts with the same bytes, if there is one.
    pub file: Option<PathBuf>,
    /// Empty, or what NVIDIA's assembler made of the code's PTX.
    pub cubin: Vec<u8>,
}

/// For launches with such arguments, the strategy that timing found best, unless none beat the untuned code.
pub type Outcome = (Facts, Option<Strategy>);

fn key_of_program(module: &Module, target: Target) -> Key {
    key_of("prepare", &(module, target))
}

/// The prepared program, and whether it came from the cache.
fn prepare(key: &Key, module: &Module, target: Target) -> Result<(Prepared, bool)> {
    let make = || {
        let prepared = ask_for!(Reply::Prepared, Request::Prepare { module: module.clone(), target })?;
        store(key, &prepared);
        Ok((prepared, false))
    };
    find_or_make(key, || Some((fetch(key)?, true)), make)
}

impl Executable {
    fn new(key: Key, target: Target, info: ProgramInfo, source: Source) -> Self {
        let (shares, ready, shared_unit) = Default::default();
        Self { key, target, info, source: source.into(), shares, ready, shared_unit, was_cached: false }
    }

    pub fn prepare(module: &Module, target: Target) -> Result<Arc<Self>> {
        let key = key_of_program(module, target);
        let (Prepared { info, program }, was_cached) = prepare(&key, module, target)?;
        Ok(Arc::new(Self { was_cached, ..Self::new(key, target, info, Source::Prepared(program)) }))
    }

    /// A stored program, if it has ready code for this target from this very compiler.
    pub fn from_ready_code(stored: &Contents, target: Target) -> Option<Arc<Self>> {
        let ready_code = Some(&stored.ready_code).filter(|bytes| !bytes.is_empty())?;
        let program = ready::decode(ready_code, locate::ready_code_tag()?, target)?;
        let entry = |ReadyUnit { unit, code, cubin }| (unit, Arc::new(Generated { code, file: None, cubin }));
        let (key, source) = (key_of_program(&stored.module, target), Source::Portable(stored.module.clone()));
        let ready = program.units.into_iter().map(entry).collect();
        Some(Arc::new(Self { ready, ..Self::new(key, target, program.info, source) }))
    }

    #[inline]
    pub fn info(&self) -> &ProgramInfo {
        &self.info
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether the cache had not met the program before, and it came with no code.
    pub(crate) fn is_new(&self) -> bool {
        !self.was_cached && self.ready.is_empty()
    }

    fn prepared(&self) -> Result<Linked> {
        let mut source = lock(&self.source);
        let program = match &*source {
            Source::Prepared(program) => return Ok(program.clone()),
            Source::Portable(module) => prepare(&self.key, module, self.target)?.0.program,
        };
        *source = Source::Prepared(program.clone());
        Ok(program)
    }

    /// As much of the prepared program as a unit is made from.
    fn share_of(&self, unit: &Unit) -> Result<Linked> {
        let kernel = match unit {
            Unit::Kernel(variant) if self.info.kernels.len() > 1 => &variant.kernel,
            _ => return self.prepared(),
        };
        if let Some(share) = lock(&self.shares).get(kernel) {
            return Ok(share.clone());
        }
        let share = ask_for!(Reply::Extracted, Request::Extract { program: self.prepared()?, kernel: kernel.clone() })?;
        lock(&self.shares).insert(kernel.clone(), share.clone());
        Ok(share)
    }

    /// What [`Executable::remember`] last recorded, in any process.
    pub fn recall(&self, variant: &Variant) -> Vec<Outcome> {
        fetch(&key_of("tune", &(self.key.as_bytes(), variant))).unwrap_or_default()
    }

    pub fn remember(&self, variant: &Variant, outcomes: &[Outcome]) {
        store(&key_of("tune", &(self.key.as_bytes(), variant)), &outcomes);
    }

    /// The variants for one group size that have become hot, in any process. One list spares each new size a search.
    pub fn hot_variants(&self) -> Vec<Variant> {
        fetch(&key_of("hot", self.key.as_bytes())).unwrap_or_default()
    }

    pub(crate) fn add_hot_variant(&self, variant: &Variant) {
        let key = key_of("hot", self.key.as_bytes());
        let _claim = Cache::get().and_then(|cache| cache.claim(&key));
        let mut variants = self.hot_variants();
        if !variants.contains(variant) {
            variants.push(variant.clone());
            store(&key, &variants);
        }
    }

    /// What the compiler makes of a variant. This is never cached.
    pub fn explain(&self, variant: Variant, after: Option<String>) -> Result<Explanation> {
        let (program, target) = (self.prepared()?, self.target);
        ask_for!(Reply::Explained, Request::Explain { program, target, variant, after })
    }

    fn key_of(&self, unit: &Unit) -> Key {
        key_of("generate", &(self.key.as_bytes(), unit))
    }

    /// Whether the program came with this unit's code.
    pub fn is_ready(&self, unit: &Unit) -> bool {
        self.ready.contains_key(unit)
    }

    /// One of the group sizes for which the program came with a kernel's code.
    pub(crate) fn ready_group_size(&self, kernel: &str) -> Option<[u32; 3]> {
        self.ready.keys().find_map(|unit| match unit {
            Unit::Kernel(variant) if variant.kernel == kernel => variant.group_size,
            _ => None,
        })
    }

    /// Whether the cache seems to have the unit, for the price of a `stat`.
    pub(crate) fn seems_cached(&self, unit: &Unit) -> bool {
        Cache::get().is_some_and(|cache| cache.path_of(&self.key_of(unit)).exists())
    }

    /// The code of a unit, if it costs no compile.
    pub fn cached(&self, unit: &Unit) -> Option<Arc<Generated>> {
        if let Some(ready) = self.ready.get(unit) {
            return Some(ready.clone());
        }
        let (cache, key) = (Cache::get()?, self.key_of(unit));
        let mut image = cache.read(&key)?;
        let (rest, length) = image.split_last_chunk()?;
        let length = usize::from_le_bytes(*length);
        let details: Code = postcard::from_bytes(rest.get(length..)?).ok()?;
        image.truncate(length);
        let file = Some(cache.path_of(&key));
        Some(Arc::new(Generated { code: Code { image, ..details }, file, cubin: Vec::new() }))
    }

    pub fn generate(&self, unit: &Unit) -> Result<Arc<Generated>> {
        let key = self.key_of(unit);
        let make = || {
            let request = Request::Generate { program: self.share_of(unit)?, target: self.target, unit: unit.clone() };
            let mut code = ask_for!(Reply::Generated, request)?;
            // The image comes first, so that the entry itself can be loaded.
            let image = std::mem::take(&mut code.image);
            let details = postcard::to_stdvec(&code).unwrap_or_default();
            let entry = [&image[..], &details, &image.len().to_le_bytes()].concat();
            let file = Cache::get().filter(|cache| cache.write(&key, &entry)).map(|cache| cache.path_of(&key));
            Ok(Arc::new(Generated { code: Code { image, ..code }, file, cubin: Vec::new() }))
        };
        find_or_make(&key, || self.cached(unit), make)
    }

    /// The code of [`Unit::Shared`], if the program has one.
    pub fn shared_unit(&self) -> Result<Option<Arc<Generated>>> {
        let mut known = lock(&self.shared_unit);
        if self.info.has_shared_unit && known.is_none() {
            *known = Some(self.generate(&Unit::Shared)?);
        }
        Ok(known.clone())
    }
}
