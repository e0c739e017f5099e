//! Building source for a device.

use std::fmt::{self, Write};
use std::marker::PhantomData;
use std::sync::Arc;

use artifact::request::{Compile, FailureKind, Header, Language, NAME_EXPRESSION_PREFIX};
use artifact::signature::KernelInfo;
use runtime::build;

use super::declaration::{Declaration, is_mangled};
use crate::{Device, Error, Kernel, Result, Signature};

/// Source text, with what it needs to build.
///
/// ```
/// use lanewise::{Code, Device, Program};
///
/// let code = Code::hip("#include \"limits.h\"\n__global__ void top(int *out) { *out = LIMIT * SCALE; }")
///     .header("limits.h", "constexpr int LIMIT = 7;")
///     .options("-D SCALE=3");
/// let program = Program::build(Device::default(), &code)?;
/// assert!(program.kernel_names().eq(["top"]));
/// # Ok::<(), lanewise::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Code(Compile);

impl Code {
    /// OpenCL C: version 1.2, unless the options have `-cl-std`.
    pub fn opencl(source: &str) -> Self {
        let code = Self(artifact::opencl_c::compile_request(source.into(), String::new()));
        code.header("lanewise/surface.h", include_str!("surface.h"))
    }

    /// HIP's device code, as hiprtc takes it. A template is a kernel once the source instantiates it.
    pub fn hip(source: &str) -> Self {
        let request = artifact::opencl_c::compile_request(source.into(), String::new());
        Self(Compile { language: Language::Hip, features: Vec::new(), defines: Vec::new(), ..request })
    }

    /// Adds options, written as for `clBuildProgram` or for hiprtc.
    pub fn options(mut self, options: &str) -> Self {
        self.0.options.extend([" ", options]);
        self
    }

    /// Adds a header that `#include` finds before any file.
    pub fn header(mut self, name: &str, text: &str) -> Self {
        self.0.headers.push(Header { name: name.into(), text: text.into() });
        self
    }

    fn declarations(&self, kernels: &[KernelInfo]) -> Result<Vec<Declaration>> {
        if self.0.language != Language::Hip {
            return Ok(kernels.iter().map(Declaration::of_opencl).collect());
        }
        let mut probes = self.probe_types(kernels.iter().filter(|kernel| !is_mangled(&kernel.name)))?.into_iter();
        let declare = |kernel: &KernelInfo| {
            let probe = if is_mangled(&kernel.name) { None } else { probes.next() };
            Declaration::of_hip(kernel, probe.as_ref().unwrap_or(&kernel.name))
        };
        Ok(kernels.iter().map(declare).collect())
    }

    /// An `extern "C"` kernel's symbol has no types, so this has the compiler mangle a name that holds them. There are
    /// no answers if such a kernel is in a namespace, where its name cannot be known.
    fn probe_types<'a>(&self, kernels: impl Iterator<Item = &'a KernelInfo>) -> Result<Vec<String>> {
        let mut probes = String::new();
        for (index, KernelInfo { name, .. }) in kernels.enumerate() {
            let variable = format!("__device__ __attribute__((used)) auto *{NAME_EXPRESSION_PREFIX}{index}");
            _ = writeln!(probes, "{variable} = &__lw_typed<decltype({name})>;");
        }
        if probes.is_empty() {
            return Ok(Vec::new());
        }
        let mut request = self.0.clone();
        request.source.extend(format!("\n\ntemplate <class> __device__ char __lw_typed;\n{probes}").bytes());
        match build::compile(request) {
            Err(runtime::Error::Build(failure)) if failure.kind == FailureKind::Program => Ok(Vec::new()),
            compiled => Ok(compiled?.named),
        }
    }
}

/// Kernels, built for one device. Builds are cached on disk, so a program's second run compiles nothing.
///
/// ```
/// use lanewise::{Device, In, InOut, Program};
///
/// let program = Program::from_hip(Device::default(), "__global__ void add(float *sum, const float *term) {}")?;
/// program.kernel::<(InOut<f32>, In<f32>)>("add")?;
/// assert_eq!(
///     program.kernel::<(InOut<f32>, In<f64>)>("add").unwrap_err().to_string(),
///     "argument 1 (`term`) of kernel `add` is `float const*`, not `In<f64>`: write `In<f32>`"
/// );
/// # Ok::<(), lanewise::Error>(())
/// ```
pub struct Program {
    core: Arc<runtime::Program>,
    /// In the order of the core's kernels.
    declarations: Vec<Declaration>,
    log: String,
}

impl Program {
    /// Builds OpenCL C with no options.
    pub fn from_opencl(device: Device, source: &str) -> Result<Self> {
        Self::build(device, &Code::opencl(source))
    }

    /// Builds HIP with no options.
    pub fn from_hip(device: Device, source: &str) -> Result<Self> {
        Self::build(device, &Code::hip(source))
    }

    /// Builds `code`. Every fault of the source shows here, and none at a launch.
    pub fn build(device: Device, code: &Code) -> Result<Self> {
        let compiled = build::compile(code.0.clone())?;
        let core = runtime::Program::new(device.0, &compiled.module)?;
        Ok(Self { declarations: code.declarations(&core.info().kernels)?, core, log: compiled.log })
    }

    /// The device that it was built for.
    pub fn device(&self) -> Device {
        Device(self.core.device())
    }

    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// Its kernels, as the source names them: `blur`, or `filters::blur<float>`.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.declarations.iter().map(|declaration| declaration.name.as_str())
    }

    /// The kernel of that name, if its parameters are those of the tuple `S`. Of overloads, `S` chooses one.
    pub fn kernel<S: Signature>(&self, name: &str) -> Result<Kernel<S>> {
        let kernels = self.core.info().kernels.iter().zip(&self.declarations);
        let mut error = None;
        for (info, declaration) in kernels.filter(|(_, declaration)| declaration.name == name) {
            match (check::<S>(info, declaration), self.core.kernel(&info.name)) {
                (Ok(()), Some(core)) => return Ok(Kernel { core, signature: PhantomData }),
                (checked, _) => error = error.or(checked.err()),
            }
        }
        let kernels = || self.kernel_names().map(String::from).collect();
        Err(error.unwrap_or_else(|| Error::NoSuchKernel { name: name.into(), kernels: kernels() }))
    }
}

fn check<S: Signature>(info: &KernelInfo, declaration: &Declaration) -> Result<()> {
    let (signature, kernel) = (S::expected(), || declaration.name.clone());
    if signature.len() != info.params.len() {
        return Err(Error::ArgumentCount { kernel: kernel(), expected: info.params.len(), given: signature.len() });
    }
    for (index, (expected, param)) in signature.iter().zip(&info.params).enumerate() {
        let mismatch = |problem| Error::ArgumentType { kernel: kernel(), index, name: param.name.clone(), problem };
        expected.check(param, &declaration.params[index]).map_err(mismatch)?;
    }
    Ok(())
}

impl fmt::Debug for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kernels: Vec<_> = self.kernel_names().collect();
        out.debug_struct("Program").field("device", &self.device()).field("kernels", &kernels).finish()
    }
}
