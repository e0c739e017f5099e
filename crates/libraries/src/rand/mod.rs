//! cuRAND's host API. A generator is many subsequences, its lanes, which take turns to give a short run of numbers: the
//! order that cuRAND documents.

#![allow(unsafe_op_in_unsafe_fn, reason = "each call passes its own contract on to the views that it makes")]

use std::sync::{Arc, Mutex};

use crate::arguments::{Out, create};
use crate::error::{Error, Result, valid};
use crate::handle::{Handle, lock};
use crate::host::Stream;
use crate::job::Job;
use crate::matrix::Pointer;
use crate::number::Element;
use crate::sys::*;
use crate::tuning::LANES_TOGETHER;

#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Xorwow,
    Mrg32k3a,
    Philox,
}

#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Bits,
    Uniform,
    Normal,
    LogNormal,
    Poisson,
}

/// Some of a generator's lanes.
#[repr(C)]
struct Lanes {
    kind: Kind,
    /// The numbers that a lane gives in one turn.
    run: usize,
    total: usize,
    first: usize,
    count: usize,
}

#[repr(C)]
struct Distribution {
    shape: Shape,
    is_double: bool,
    mean: f64,
    deviation: f64,
}

/// Room for any generator's state.
type State = [u64; 9];

unsafe extern "C" {
    fn lanewise_seed_lanes(lanes: &Lanes, states: *mut State, seed: u64, offset: u64);
    fn lanewise_draw(lanes: &Lanes, states: *mut State, it: &Distribution, offset: u64, output: usize, count: usize);
}

/// One task's lanes, which advance as the work runs, so that each launch of a graph draws new numbers.
struct Block {
    lanes: Lanes,
    seed: u64,
    offset: u64,
    /// Empty until they are first drawn from.
    states: Vec<State>,
}

impl Block {
    /// # Safety
    /// `output` must have room for `count` numbers of the distribution's type.
    unsafe fn draw(&mut self, distribution: &Distribution, output: usize, count: usize) {
        let Lanes { run, total, first, .. } = self.lanes;
        let (round, start) = (run * total, first * run);
        let begin = (self.offset % round as u64) as usize;
        let takes_part =
            (begin + round - start) % round < self.lanes.count * run || (start + round - begin) % round < count;
        if takes_part {
            if self.states.is_empty() {
                self.states = vec![State::default(); self.lanes.count];
                lanewise_seed_lanes(&self.lanes, self.states.as_mut_ptr(), self.seed, self.offset);
            }
            lanewise_draw(&self.lanes, self.states.as_mut_ptr(), distribution, self.offset, output, count);
        }
        self.offset = self.offset.wrapping_add(count as u64);
    }
}

#[derive(Clone)]
pub struct Generator {
    kind: Kind,
    /// None for one that fills the host's memory at once.
    stream: Option<Stream>,
    seed: u64,
    offset: u64,
    is_legacy: bool,
    blocks: Arc<[Mutex<Block>]>,
}

impl Generator {
    fn restart(&mut self) {
        let Self { kind, seed, offset, .. } = *self;
        let (run, total) = match kind {
            Kind::Philox => (4, 65536),
            Kind::Mrg32k3a if !self.is_legacy => (1, 81920),
            _ => (1, 4096),
        };
        let lanes = |first| Lanes { kind, run, total, first, count: LANES_TOGETHER };
        let block = |first| Mutex::new(Block { lanes: lanes(first), seed, offset, states: Vec::new() });
        self.blocks = (0..total).step_by(LANES_TOGETHER).map(block).collect();
    }
}

fn create_on(stream: Option<Stream>, out: Out<curandGenerator_t>, kind: u32) -> Result {
    let kind = match kind {
        CURAND_RNG_PSEUDO_DEFAULT | CURAND_RNG_PSEUDO_XORWOW => Kind::Xorwow,
        CURAND_RNG_PSEUDO_MRG32K3A => Kind::Mrg32k3a,
        CURAND_RNG_PSEUDO_PHILOX4_32_10 => Kind::Philox,
        _ => return Err(Error::BadType),
    };
    let mut generator = Generator { kind, stream, seed: 0, offset: 0, is_legacy: false, blocks: Arc::default() };
    generator.restart();
    create(out, generator)
}

fn reset(generator: Handle<Generator>, change: impl FnOnce(&mut Generator)) -> Result {
    generator.change(|it| {
        change(it);
        it.restart();
    })
}

pub fn GetVersion(version: Out<i32>) -> Result {
    version.set(CURAND_VERSION as i32)
}

pub fn CreateGenerator(generator: Out<curandGenerator_t>, kind: u32) -> Result {
    create_on(Some(Stream::default()), generator, kind)
}

pub fn CreateGeneratorHost(generator: Out<curandGenerator_t>, kind: u32) -> Result {
    create_on(None, generator, kind)
}

pub fn DestroyGenerator(generator: Handle<Generator>) -> Result {
    generator.destroy()
}

pub fn SetStream(generator: Handle<Generator>, stream: Stream) -> Result {
    generator.change(|it| it.stream = it.stream.and(Some(stream)))
}

pub fn SetPseudoRandomGeneratorSeed(generator: Handle<Generator>, seed: u64) -> Result {
    reset(generator, |it| it.seed = seed)
}

pub fn SetGeneratorOffset(generator: Handle<Generator>, offset: u64) -> Result {
    reset(generator, |it| it.offset = offset)
}

pub fn SetGeneratorOrdering(generator: Handle<Generator>, ordering: u32) -> Result {
    valid(matches!(
        ordering,
        CURAND_ORDERING_PSEUDO_BEST | CURAND_ORDERING_PSEUDO_DEFAULT | CURAND_ORDERING_PSEUDO_LEGACY
    ))?;
    reset(generator, |it| it.is_legacy = ordering == CURAND_ORDERING_PSEUDO_LEGACY)
}

/// Lanes are seeded as they are first drawn from.
pub fn GenerateSeeds(_: Handle<Generator>) -> Result {
    Ok(())
}

unsafe fn generate<T: Element>(
    generator: Handle<Generator>,
    output: Pointer<T>,
    count: usize,
    shape: Shape,
    [mean, deviation]: [f64; 2],
) -> Result {
    if matches!(shape, Shape::Normal | Shape::LogNormal) && count % 2 == 1 && generator.get().kind != Kind::Philox {
        return Err(Error::BadSize);
    }
    valid(count <= isize::MAX as usize / size_of::<T>())?;
    let (Generator { stream, blocks, .. }, output) = (generator.get(), output.vector(count, 1)?);
    let (distribution, tasks) = (Distribution { shape, is_double: size_of::<T>() == 8, mean, deviation }, blocks.len());
    let task = move |block: usize| lock(&blocks[block]).draw(&distribution, output.address(), count);
    let Some(mut job) = stream.map(Job::on) else {
        (0..tasks).for_each(task);
        return Ok(());
    };
    job.writes(output);
    job.run(tasks, count as f64 * 4.0 + tasks as f64 * 20.0, task)
}

pub unsafe fn Generate(generator: Handle<Generator>, output: Pointer<i32>, count: usize) -> Result {
    generate(generator, output, count, Shape::Bits, [0.0; 2])
}

pub unsafe fn GeneratePoisson(generator: Handle<Generator>, output: Pointer<i32>, count: usize, mean: f64) -> Result {
    valid(mean > 0.0)?;
    generate(generator, output, count, Shape::Poisson, [mean, 0.0])
}

macro_rules! distributions {
    ($($type:ty: $uniform:ident $($name:ident = $shape:ident),*;)*) => {$(
        pub unsafe fn $uniform(generator: Handle<Generator>, output: Pointer<$type>, count: usize) -> Result {
            generate(generator, output, count, Shape::Uniform, [0.0; 2])
        }
        $(
            pub unsafe fn $name(generator: Handle<Generator>, output: Pointer<$type>, count: usize, mean: $type, deviation: $type) -> Result {
                generate(generator, output, count, Shape::$shape, [mean.into(), deviation.into()])
            }
        )*
    )*};
}

distributions! {
    f32: GenerateUniform GenerateNormal = Normal, GenerateLogNormal = LogNormal;
    f64: GenerateUniformDouble GenerateNormalDouble = Normal, GenerateLogNormalDouble = LogNormal;
}
