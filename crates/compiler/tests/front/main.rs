//! The compiler up to `Prepare`, and the built-in library.

mod accuracy;
mod collectives;
mod coverage;
mod measure;
mod programs;
mod ptx;
mod ptx_reader;
mod server;
mod signatures;
mod spirv;

use artifact::request::{Compile, Failure, Language, Prepared};
use artifact::target::{CpuLevel, CpuTarget, Target};

/// What the devices offer, and the extension under which OpenCL C 1.2 has the core sub-group functions.
fn features() -> impl Iterator<Item = &'static str> {
    use artifact::opencl_c::{EXTENSIONS, FEATURES};
    EXTENSIONS.iter().chain(FEATURES).copied().chain(["cl_khr_subgroups"])
}

fn request(source: impl AsRef<[u8]>, options: &str) -> Compile {
    Compile {
        language: Language::OpenClC,
        source: source.as_ref().into(),
        headers: Vec::new(),
        options: options.into(),
        features: features().map(String::from).collect(),
        defines: vec!["__OPENCL_VERSION__=300".into()],
        directory: std::env::temp_dir(),
    }
}

fn target(level: CpuLevel) -> Target {
    Target::Cpu(CpuTarget { level, fast_gather: false })
}

fn build(request: &Compile) -> Result<Prepared, Failure> {
    compiler::prepare(&compiler::compile(request)?.module, target(CpuLevel::Avx2))
}

fn built(source: &str, options: &str) -> Prepared {
    build(&request(source, options)).unwrap_or_else(|failure| panic!("{failure}"))
}

fn text_of(prepared: &Prepared) -> String {
    llvm::scoped(|| llvm::Module::from_bitcode(&prepared.program.bitcode).unwrap().to_string())
}
