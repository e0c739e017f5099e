//! Programs: what has been built for each device, and the steps that build it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use artifact::container::{Module, Stage};
use artifact::request::{Compile, FailureKind, Header, Language};
use artifact::spirv::Spirv;
use opencl_sys::*;
use runtime::build::{self, Executable};
use runtime::threads::lock;
use runtime::{DeviceRef, Error};

use super::Context;
use crate::error::{ClResult, ensure, error};
use crate::features;
use crate::ffi::Shared;

pub enum Origin {
    Source(Vec<u8>),
    /// The module as it was given, and with its specialisation constants set.
    Spirv(Vec<u8>, Mutex<Spirv>),
    Binaries,
    Link,
}

impl Origin {
    /// What to ask the compiler for, if there is anything to compile.
    fn request(&self, options: &str) -> Option<Compile> {
        let (language, source) = match self {
            Self::Source(text) => (Language::OpenClC, text.clone()),
            Self::Spirv(_, module) => (Language::Spirv, lock(module).to_bytes()),
            Self::Binaries | Self::Link => return None,
        };
        Some(Compile { language, ..features::compile_request(source, options.into()) })
    }
}

/// A program's state on one device.
#[derive(Clone)]
pub struct Build {
    /// The device's place in the context.
    pub device: usize,
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<(Arc<Module>, Stage)>,
    pub loaded: Option<Arc<runtime::Program>>,
}

pub struct Program {
    pub context: Shared<Context>,
    pub origin: Origin,
    builds: Mutex<Vec<Build>>,
    /// Kernel objects that exist, and so forbid another build.
    pub kernels: AtomicUsize,
}

pub enum Step {
    Build,
    Compile {
        headers: Vec<Header>,
    },
    /// For each of the program's devices, the modules to link.
    Link {
        inputs: Vec<Vec<Arc<Module>>>,
        stage: Stage,
    },
}

impl Step {
    fn error_code(&self, cause: &Error) -> cl_int {
        let (options, failure) = match self {
            Self::Build => (CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE),
            Self::Compile { .. } => (CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE),
            Self::Link { .. } => (CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE),
        };
        if matches!(cause, Error::Build(cause) if cause.kind == FailureKind::Options) { options } else { failure }
    }
}

/// What one call has made so far, which later devices reuse.
#[derive(Default)]
struct Made {
    compiled: Option<runtime::Result<(Arc<Module>, String)>>,
    executables: Vec<(Arc<Module>, Arc<Executable>)>,
}

impl Made {
    fn load(&mut self, module: &Arc<Module>, device: DeviceRef) -> runtime::Result<Arc<runtime::Program>> {
        let target = device.info().target;
        let executable = match self.executables.iter().find(|(from, made)| from == module && made.target() == target) {
            Some((_, executable)) => executable.clone(),
            None => self.executables.push_mut((module.clone(), Executable::prepare(module, target)?)).1.clone(),
        };
        runtime::Program::load(device, executable)
    }
}

impl Program {
    /// A program for some of the context's devices, each with the binary that it was given, if any.
    pub fn new(
        context: Shared<Context>,
        origin: Origin,
        devices: impl Iterator<Item = (usize, Option<(Arc<Module>, Stage)>)>,
    ) -> Self {
        let unbuilt = |(device, binary)| {
            let (options, log) = Default::default();
            Build { device, status: CL_BUILD_NONE, options, log, binary, loaded: None }
        };
        Self { context, origin, builds: Mutex::new(devices.map(unbuilt).collect()), kernels: 0.into() }
    }

    pub fn builds(&self) -> MutexGuard<'_, Vec<Build>> {
        lock(&self.builds)
    }

    /// Where in [`Program::builds`] a device of the context is.
    pub fn build_index(&self, device: usize) -> ClResult<usize> {
        let index = self.builds().iter().position(|build| build.device == device);
        index.ok_or_else(|| error(CL_INVALID_DEVICE, "the program was not made for this device"))
    }

    /// It is an error if the program is not ready to run on any device.
    pub fn kernel_names(&self) -> ClResult<Vec<String>> {
        let loaded = self.builds().iter().find_map(|build| build.loaded.clone());
        let loaded = loaded.ok_or_else(|| error(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built"))?;
        Ok(loaded.info().kernels.iter().map(|kernel| kernel.name.clone()).collect())
    }

    /// Takes a step for some of [`Program::builds`]. The outer error means that it could not begin.
    pub fn run(&self, step: &Step, chosen: &[usize], options: &str) -> ClResult<ClResult> {
        let mut builds = self.builds();
        ensure(self.kernels.load(Relaxed) == 0, CL_INVALID_OPERATION, "the program still has kernels: release them")?;
        let is_busy = chosen.iter().any(|&index| builds[index].status == CL_BUILD_IN_PROGRESS);
        ensure(!is_busy, CL_INVALID_OPERATION, "another thread is building the program")?;
        for &index in chosen {
            let build = &mut builds[index];
            (build.status, build.options, build.loaded) = (CL_BUILD_IN_PROGRESS, options.into(), None);
            build.log.clear();
        }
        drop(builds);

        let (mut made, mut outcome) = (Made::default(), Ok(()));
        for &index in chosen {
            let mut build = self.builds()[index].clone();
            build.status = CL_BUILD_SUCCESS;
            if let Err(cause) = self.run_on(step, index, &mut build, &mut made) {
                build.status = CL_BUILD_ERROR;
                build.log += &cause.to_string();
                build.binary.take_if(|_| !matches!(self.origin, Origin::Binaries));
                outcome = Err(error(step.error_code(&cause), cause.to_string()));
            }
            self.builds()[index] = build;
        }
        Ok(outcome)
    }

    fn run_on(&self, step: &Step, index: usize, build: &mut Build, made: &mut Made) -> runtime::Result<()> {
        let module = match (step, self.origin.request(&build.options), &build.binary) {
            (Step::Link { inputs, .. }, ..) => match &inputs[index][..] {
                [] => {
                    build.status = CL_BUILD_NONE;
                    return Ok(());
                }
                [only] => only.clone(),
                several => Arc::new(build::link(several.iter().map(|module| Module::clone(module)).collect())?),
            },
            (_, Some(mut request), _) => {
                let compile = || {
                    if let Step::Compile { headers } = step {
                        request.headers.clone_from(headers);
                    }
                    build::compile(request).map(|compiled| (Arc::new(compiled.module), compiled.log))
                };
                let (module, log) = made.compiled.get_or_insert_with(compile).clone()?;
                build.log = log;
                module
            }
            (_, _, Some((module, _))) => module.clone(),
            (_, _, None) => return Err(Error::system("build the program", "it has neither source nor a binary")),
        };
        let stage = match step {
            Step::Build => Stage::Executable,
            Step::Compile { .. } => Stage::Object,
            Step::Link { stage, .. } => *stage,
        };
        if stage == Stage::Executable {
            build.loaded = Some(made.load(&module, self.context.cores[build.device])?);
        }
        build.binary = Some((module, stage));
        Ok(())
    }
}
