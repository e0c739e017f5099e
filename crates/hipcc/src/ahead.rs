//! Compiles ahead of time: a whole program's first code, for this machine's CPU and for GPUs.
//!
//! Ready code only saves time, so whatever cannot be made, or would take long, is left for the runtime to compile. What
//! is left out goes by size and not by the clock, so that one source gives one object.

use std::num::NonZero;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;
use std::{fs, thread, vec};

use artifact::MAX_GROUP_SIZE;
use artifact::container::{self, Module};
use artifact::ptx::Image;
use artifact::ready::{self, ReadyProgram, ReadyUnit, Tag};
use artifact::request::{Code, Linked, Prepared, Unit, Variant};
use artifact::signature::{KernelInfo, ProgramInfo};
use artifact::target::{CpuTarget, PtxTarget, Target};

use crate::command_line::CommandLine;
use crate::error::Result;
use crate::installation::Installation;
use crate::launch_sites::LaunchSites;
use crate::modules::Compiler;

/// A module with more kernels holds a library's templates, few of which a run launches.
const MOST_KERNELS: usize = 64;
/// The bitcode that is compiled for one target, which takes a few seconds of processor time.
const MOST_BITCODE_BYTES: usize = 2 << 20;
/// Only code that is pathological for LLVM takes this long within that size.
const UNIT_TIME_LIMIT: Duration = Duration::from_secs(10);
/// Starting a compiler costs about as much as one small kernel.
const UNITS_PER_COMPILER: usize = 3;
const MOST_COMPILERS: usize = 8;

/// Packs a whole program with its ready code. Every fault that would otherwise show at its first launch shows here.
pub fn package(
    line: &CommandLine,
    installation: &Installation,
    compiler: Compiler,
    module: &Module,
    sites: &LaunchSites,
) -> Result<Vec<u8>> {
    let cpu = Target::Cpu(CpuTarget::host());
    let prepared = compiler.prepare(module, cpu)?;
    let has_code = !prepared.info.kernels.is_empty() || prepared.info.has_shared_unit;
    let Some(tag) = Tag::of_compiler(&installation.compiler()).filter(|_| has_code && !line.portable_only) else {
        return Ok(container::pack_with(module, &[]));
    };
    let for_gpu = |target| {
        let compiler = Compiler::start(installation).ok()?;
        let prepared = compiler.prepare(module, target).ok()?;
        Some(compile(installation, compiler, prepared, target, sites))
    };
    let programs = thread::scope(|scope| {
        let for_gpus = scope.spawn(|| gpu_targets(line).into_iter().filter_map(for_gpu).collect::<Vec<_>>());
        let mut programs = vec![compile(installation, compiler, prepared, cpu, sites)];
        programs.extend(for_gpus.join().expect("compiling does not panic"));
        programs
    });
    Ok(container::pack_with(module, &ready::encode(&tag, &programs)))
}

/// Those that the command line names, and those that the machine has.
fn gpu_targets(line: &CommandLine) -> Vec<Target> {
    let named = line.gpu_architectures.iter().filter_map(|&sm| PtxTarget::best(sm, u32::MAX));
    let mut targets: Vec<_> = named.chain(nvidia::gpus().iter().flatten().map(nvidia::Gpu::target)).collect();
    targets.sort_by_key(|target| (target.sm, target.isa));
    targets.dedup();
    targets.into_iter().map(Target::Ptx).collect()
}

/// The units to make, most wanted first. A program's own kernels have shorter names than a library's instantiations.
fn wanted_units(info: &ProgramInfo, target: Target, sites: &LaunchSites) -> Vec<Unit> {
    let mut kernels: Vec<_> = info.kernels.iter().filter(|_| info.has_variants(target)).collect();
    kernels.sort_by_key(|kernel| kernel.name.len());
    let variants = kernels.into_iter().take(MOST_KERNELS).flat_map(|kernel| first_variants(kernel, target, sites));
    info.has_shared_unit.then_some(Unit::Shared).into_iter().chain(variants.map(Unit::Kernel)).collect()
}

/// On a CPU, one for each size that the kernel is launched with, if those are known. Otherwise one for all sizes.
fn first_variants(kernel: &KernelInfo, target: Target, sites: &LaunchSites) -> Vec<Variant> {
    let first = Variant::first_of(kernel);
    match sites.sizes(&kernel.name, kernel.max_group_size.unwrap_or(MAX_GROUP_SIZE)) {
        Some(sizes) if first.group_size.is_none() && matches!(target, Target::Cpu(_)) => {
            sizes.into_iter().map(|size| Variant { group_size: Some(size), ..first.clone() }).collect()
        }
        _ => vec![first],
    }
}

/// Hands out units in order, for as long as they fit the budget.
struct Worklist<'a> {
    prepared: &'a Prepared,
    target: Target,
    units: vec::IntoIter<Unit>,
    bytes_left: usize,
}

impl Worklist<'_> {
    /// A unit, and the share of the program that it is made from.
    fn next(&mut self, compiler: &Compiler) -> Option<(Unit, Linked)> {
        let Prepared { info, program } = self.prepared;
        for unit in self.units.by_ref() {
            let share = match &unit {
                Unit::Kernel(variant) if info.kernels.len() > 1 => compiler.extract(program, &variant.kernel).ok()?,
                _ => program.clone(),
            };
            let holds_no_kernel = unit == Unit::Shared && info.has_variants(self.target);
            if let Some(left) = self.bytes_left.checked_sub(if holds_no_kernel { 0 } else { share.bitcode.len() }) {
                self.bytes_left = left;
                return Some((unit, share));
            }
        }
        None
    }
}

fn compile(
    installation: &Installation,
    first: Compiler,
    prepared: Prepared,
    target: Target,
    sites: &LaunchSites,
) -> ReadyProgram {
    let wanted = wanted_units(&prepared.info, target, sites);
    let cpus = thread::available_parallelism().map_or(1, NonZero::get);
    let compilers = wanted.len().div_ceil(UNITS_PER_COMPILER).min(cpus).min(MOST_COMPILERS);
    let units = wanted.clone().into_iter();
    let worklist = Mutex::new(Worklist { prepared: &prepared, target, units, bytes_left: MOST_BITCODE_BYTES });
    // A compiler that has failed once may have died, and its thread leaves the rest to the others.
    let work = |compiler: Result<Compiler>| {
        let Ok(compiler) = compiler.and_then(|it| it.with_time_limit(UNIT_TIME_LIMIT)) else { return Vec::new() };
        let next = || worklist.lock().ok()?.next(&compiler);
        let make = |(mut unit, share)| {
            let place = wanted.iter().position(|other| *other == unit);
            if let (Unit::Kernel(variant @ Variant { group_size: None, .. }), Target::Cpu(_)) = (&mut unit, target) {
                variant.group_size = compiler.guess_group_size(&share, &variant.kernel).ok()?;
            }
            let code = Code { build_nanos: 0, ..compiler.generate(share, target, &unit).ok()? };
            Some((place, ReadyUnit { cubin: assemble(&code, target).unwrap_or_default(), unit, code }))
        };
        std::iter::from_fn(next).map_while(make).collect()
    };
    let mut units = thread::scope(|scope| {
        let others: Vec<_> = (1..compilers).map(|_| scope.spawn(|| work(Compiler::start(installation)))).collect();
        let mut units = work(Ok(first));
        units.extend(others.into_iter().flat_map(|other| other.join().expect("compiling does not panic")));
        units
    });
    units.sort_by_key(|&(place, _)| place);
    ReadyProgram { target, info: prepared.info, units: units.into_iter().map(|(_, unit)| unit).collect() }
}

/// A cubin, if the code is PTX and NVIDIA's assembler is on the path.
fn assemble(code: &Code, target: Target) -> Option<Vec<u8>> {
    let Target::Ptx(PtxTarget { sm, .. }) = target else { return None };
    let folder = tempfile::tempdir().ok()?;
    let (ptx, cubin) = (folder.path().join("code.ptx"), folder.path().join("code.cubin"));
    fs::write(&ptx, Image::from_bytes(&code.image)?.text).ok()?;
    let mut ptxas = Command::new("ptxas");
    ptxas.arg(format!("--gpu-name=sm_{sm}")).arg("-o").arg(&cubin).arg(&ptx).stdin(Stdio::null());
    ptxas.output().ok()?.status.success().then(|| fs::read(cubin).ok())?
}
