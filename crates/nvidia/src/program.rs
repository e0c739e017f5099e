//! One load of a program, and the function that runs each of its launches.
//!
//! A kernel that may wait keeps its first code, as does a cooperative launch: both count on how many groups are
//! resident, which other code could change.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use runtime::variants::{Choice, Variants};
use runtime::{Error, Grid, Launch, LoadedProgram, Result};

use crate::context::Context;
use crate::group_size;
use crate::module::{Code, Function, Module};
use crate::residency::Preload;
use crate::specialiser::Tunable;
use crate::tuning::{LONGEST_CHARGED_NANOS, RESIDENT_PATIENCE};

pub struct NvidiaProgram(Arc<Loaded>);

struct Loaded {
    context: &'static Context,
    variants: Arc<Variants>,
    whole: Option<Whole>,
}

/// Every kernel and variable of a program that has a shared unit, and so no variants.
struct Whole {
    module: Arc<Module>,
    variables: Vec<usize>,
    /// Found on first use, since the driver loads each function only then.
    kernels: Vec<OnceLock<Result<Code>>>,
}

impl Whole {
    fn code(&self, kernel: usize) -> Result<&Code> {
        self.kernels[kernel].get_or_init(|| self.module.code(kernel)).as_ref().map_err(Error::clone)
    }
}

fn no_code() -> Error {
    Error::system("launch a kernel", "it has no code for this GPU")
}

fn wait_for_first(choice: &Choice) -> Result<&Code> {
    Ok(&choice.wait_for_first::<Tunable>()?.code)
}

impl NvidiaProgram {
    pub fn load(context: &'static Context, variants: Arc<Variants>) -> Result<Self> {
        let (info, mut whole) = (variants.executable().info(), None);
        if let Some(generated) = variants.executable().shared_unit()? {
            let (module, current) = (Module::load(context, &generated, &info.kernels)?, context.enter()?);
            let variables = (0..info.variables.len()).map(|index| module.variable(&current, index));
            let (variables, kernels) =
                (variables.collect::<Result<_>>()?, info.kernels.iter().map(|_| OnceLock::new()));
            whole = Some(Whole { module, variables, kernels: kernels.collect() });
        }
        let loaded = Arc::new(Loaded { context, variants, whole });
        context.residency.enrol(Arc::<Loaded>::downgrade(&loaded));
        Ok(Self(loaded))
    }

    fn whole_code(&self, kernel: usize) -> Result<&Code> {
        self.0.whole.as_ref().ok_or_else(no_code)?.code(kernel)
    }

    /// The best function that exists for a launch that has been announced.
    #[inline]
    pub fn function_for(launch: &Launch) -> Result<&Function> {
        let code = match launch.choice() {
            Some(choice) if launch.is_cooperative() => &choice.first::<Tunable>().ok_or_else(no_code)?.code,
            Some(choice) => {
                let Tunable { code, specialiser } = choice.best().ok_or_else(no_code)?;
                specialiser.as_ref().and_then(|it| it.code_for(launch)).unwrap_or(code)
            }
            None => launch.kernel().loaded::<Self>().ok_or_else(no_code)?.whole_code(launch.kernel().index())?,
        };
        code.function_for(launch.grid().local)
    }
}

impl Preload for Loaded {
    fn preload(&self) {
        self.variants.load_all();
        if let Some(whole) = &self.whole {
            (0..whole.kernels.len()).for_each(|kernel| _ = whole.code(kernel));
        }
    }
}

impl LoadedProgram for NvidiaProgram {
    fn variable_address(&self, variable: usize) -> usize {
        self.0.whole.as_ref().map_or(&[][..], |whole| &whole.variables)[variable]
    }

    fn default_group_size(&self, kernel: usize, global: [u64; 3]) -> [u32; 3] {
        group_size::choose(&self.0.variants.executable().info().kernels[kernel], global)
    }

    fn resident_groups(&self, kernel: usize, local: [u32; 3], dynamic_local_bytes: u64) -> Result<u32> {
        let choice = self.0.variants.choose(kernel, &Grid::of_groups([1; 3], local), &[]);
        let code = choice.as_deref().map_or_else(|| self.whole_code(kernel), wait_for_first)?;
        let (function, current, mut groups) = (code.function_for(local)?, self.0.context.enter()?, 0);
        let shared_bytes = function.shared_bytes(dynamic_local_bytes) as usize;
        // SAFETY: the code keeps its module loaded.
        let status = unsafe { (current.occupancy)(&mut groups, function.handle, local.iter().product(), shared_bytes) };
        current.check(status, "work out a kernel's occupancy").map(|()| groups)
    }

    fn announce(&self, launch: &Launch) -> Result<Option<Arc<dyn Any + Send + Sync>>> {
        let (kernel, choice) = (launch.kernel(), launch.choice());
        // Only its code shows whether a kernel that uses atomics may wait.
        let code: Option<&Code> = match choice {
            Some(choice) => kernel.info().polls_memory.then(|| wait_for_first(choice)).transpose()?,
            None => Some(self.whole_code(kernel.index())?),
        };
        if kernel.info().polls_memory && code.is_some_and(Code::may_wait) {
            return Ok(Some(Arc::new(self.0.context.residency.admit(RESIDENT_PATIENCE))));
        }
        if let Some(choice) = choice.filter(|_| !launch.is_cooperative()) {
            let nanos = || choice.interval().min(LONGEST_CHARGED_NANOS);
            if choice.is_counting() {
                choice.charge(nanos());
            } else if let Some(Tunable { specialiser: Some(specialiser), .. }) = choice.best() {
                specialiser.count(launch, nanos);
            }
        }
        Ok(None)
    }
}
