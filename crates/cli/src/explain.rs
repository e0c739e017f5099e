//! `lanewise explain`.

use std::error::Error;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use artifact::container::{self, Module};
use artifact::explain::Region;
use artifact::request::{Compile, Facts, Language, Strategy, Tuning, Variant};
use artifact::signature::KernelInfo;
use artifact::target::{CpuLevel, CpuTarget, PtxTarget, Target};
use runtime::build::{self, Executable};

#[derive(clap::Args)]
pub struct Arguments {
    /// A code object, OpenCL C, CUDA if its name ends in .cu, PTX if in .ptx, or HIP if `hipcc` takes it for that: .hip, .cpp and their like
    file: PathBuf,
    /// Only kernels whose name contains this
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The group size, as X, XxY or XxYxZ [default: the kernel's required size, or 256]
    #[arg(long, value_name = "SIZE", value_parser = group_size)]
    group: Option<[u32; 3]>,
    /// Build options, as one argument
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    options: String,
    /// Take a .cu file for HIP, and not for CUDA
    #[arg(long)]
    hip: bool,
    /// x86-64, avx2, avx512, avx512-vbmi, or a GPU's architecture such as sm_90 [default: this machine's]
    #[arg(long, env = "LANEWISE_CPU_TARGET", value_parser = target)]
    target: Option<Target>,
    /// Show the code that a kernel has before it is tuned
    #[arg(long)]
    cold: bool,
    /// Show the code for groups of any size, as hipcc makes it
    #[arg(long, conflicts_with_all = ["group", "grid", "constants", "in_flight", "one_by_one", "unroll_group", "separate_buffers"])]
    any_size: bool,
    /// An integer argument that stays the same from launch to launch, and so is folded into hot code
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = argument, conflicts_with = "cold")]
    constants: Vec<(String, i64)>,
    /// The grid's size in items, as X, XxY or XxYxZ, if that stays the same too
    #[arg(long, value_name = "SIZE", value_parser = grid_size, conflicts_with = "cold")]
    grid: Option<[u32; 3]>,
    /// Vectors that run together: 1, 2, 4, 8 or 16 [default: the cost model's choice]
    #[arg(long, value_name = "COUNT", value_parser = in_flight, conflicts_with = "cold")]
    in_flight: Option<u8>,
    /// Run items one by one, with their short vectors kept whole
    #[arg(long, conflicts_with_all = ["cold", "in_flight"])]
    one_by_one: bool,
    /// Unroll the loops over a group's items, in a kernel with barriers
    #[arg(long, conflicts_with_all = ["cold", "one_by_one"])]
    unroll_group: bool,
    /// Run a flat grid by the rows that the kernel finds by dividing its id
    #[arg(long, requires = "grid", conflicts_with_all = ["cold", "one_by_one"])]
    find_rows: bool,
    /// Pack the items that take a costly branch into few vectors
    #[arg(long, conflicts_with_all = ["cold", "any_size", "one_by_one"])]
    compact: bool,
    /// Take each pointer for the start of a buffer of its own, as tuning would if it is
    #[arg(long, conflicts_with = "cold")]
    separate_buffers: bool,
    /// Print the assembly too
    #[arg(long)]
    assembly: bool,
    /// Print the vectoriser's IR too, as it is after this pass; a wrong name lists the passes
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
}

/// Up to three sizes, none of them 0.
fn sizes(text: &str) -> Option<[u32; 3]> {
    let mut sizes: Vec<u32> =
        text.split('x').map(|size| size.parse().ok().filter(|&it| it > 0)).collect::<Option<_>>()?;
    sizes.resize(sizes.len().max(3), 1);
    sizes.try_into().ok()
}

fn group_size(text: &str) -> Result<[u32; 3], String> {
    let limit = artifact::MAX_GROUP_SIZE;
    let fits = |sizes: &[u32; 3]| sizes.iter().fold(1, |items: u32, &size| items.saturating_mul(size)) <= limit;
    sizes(text).filter(fits).ok_or_else(|| format!("a group has up to three dimensions, and from 1 to {limit} items"))
}

fn grid_size(text: &str) -> Result<[u32; 3], String> {
    let fits = |sizes: &[u32; 3]| sizes.iter().all(|&size| i32::try_from(size).is_ok());
    sizes(text)
        .filter(fits)
        .ok_or_else(|| format!("a grid has up to three dimensions, each of 1 to {} items", i32::MAX))
}

fn target(text: &str) -> Result<Target, &'static str> {
    let level = CpuLevel::ALL.into_iter().find(|level| level.name() == text);
    let cpu = level.map(|level| Target::Cpu(CpuTarget { level, ..CpuTarget::host() }));
    let gpu = || PtxTarget::best(text.strip_prefix("sm_")?.parse().ok()?, u32::MAX).map(Target::Ptx);
    cpu.or_else(gpu).ok_or("it is x86-64, avx2, avx512, avx512-vbmi, or sm_70 and later")
}

fn argument(text: &str) -> Result<(String, i64), &'static str> {
    let pair = text.split_once('=').and_then(|(name, value)| Some((name.into(), value.parse().ok()?)));
    pair.ok_or("it is a parameter's name or position, `=`, and an integer")
}

fn in_flight(text: &str) -> Result<u8, &'static str> {
    text.parse().ok().filter(|count| [1, 2, 4, 8, 16].contains(count)).ok_or("it is 1, 2, 4, 8 or 16")
}

pub fn explain(arguments: &Arguments) -> ExitCode {
    match report(arguments, &mut std::io::stdout().lock()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("lanewise: {}: {problem}", arguments.file.display());
            ExitCode::FAILURE
        }
    }
}

fn module(arguments: &Arguments) -> Result<Module, Box<dyn Error>> {
    let Arguments { file, options, .. } = arguments;
    if !hipcc::is_hip_source(file) {
        let source = std::fs::read(file)?;
        if source.starts_with(b"\x7fELF") {
            return Err("it is an executable or an object file; name its source".into());
        } else if source.starts_with(container::MAGIC) {
            return Ok(container::unpack(&source)?.0);
        }
        let request = opencl::features::compile_request(source, options.clone());
        let is_ptx = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ptx"));
        let language = if is_ptx { Language::Ptx } else { request.language };
        return Ok(build::compile(Compile { language, ..request })?.module);
    }
    let (options, output) =
        (shlex::split(options).ok_or("a quote in the options is not closed")?, tempfile::NamedTempFile::new()?);
    let (driver, goal) =
        if hipcc::is_cuda_source(file) && !arguments.hip { ("lanewise-nvcc", "-fatbin") } else { ("hipcc", "--genco") };
    if !Command::new(std::env::current_exe()?.with_file_name(driver))
        .arg(goal)
        .args(options)
        .arg(std::path::absolute(file)?)
        .arg("-o")
        .arg(output.path())
        .status()?
        .success()
    {
        return Err("it does not compile".into());
    }
    Ok(container::unpack(&std::fs::read(output.path())?)?.0)
}

fn report(arguments: &Arguments, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let target = arguments.target.unwrap_or(Target::Cpu(CpuTarget::host()));
    if arguments.after.is_some() && !matches!(target, Target::Cpu(_)) {
        return Err("only code for a CPU goes through the passes that `--after` names".into());
    }
    let program = Executable::prepare(&module(arguments)?, target)?;
    let is_wanted = |kernel: &&KernelInfo| arguments.kernel.as_ref().is_none_or(|name| kernel.name.contains(name));
    let kernels: Vec<&KernelInfo> = program.info().kernels.iter().filter(is_wanted).collect();
    if kernels.is_empty() {
        return Err("it has no such kernel".into());
    }
    let takes = |name: &str| kernels.iter().any(|kernel| position(kernel, name).is_some());
    if let Some((name, _)) = arguments.constants.iter().find(|(name, _)| !takes(name)) {
        return Err(format!("no kernel has an integer parameter `{name}`").into());
    }
    for kernel in kernels {
        let size = kernel.required_group_size.or(arguments.group).unwrap_or([256, 1, 1]);
        let constants = arguments.constants.iter();
        let constants = constants.filter_map(|(name, value)| Some((position(kernel, name)?, *value as u64))).collect();
        let grid = arguments.grid.map_or([None; 3], |sizes| sizes.map(Some));
        let tuning = Tuning {
            facts: Facts {
                constants,
                fields: Vec::new(),
                grid,
                are_aligned: arguments.separate_buffers,
                are_apart: arguments.separate_buffers,
            },
            strategy: Strategy {
                finds_rows: arguments.find_rows,
                compacts: arguments.compact,
                in_flight: arguments.in_flight.unwrap_or(0),
                scalar: arguments.one_by_one,
                unrolls_group: arguments.unroll_group,
                ..Strategy::default()
            },
        };
        let tuning = (!arguments.cold && !arguments.any_size).then_some(tuning);
        let variant = Variant {
            kernel: kernel.name.clone(),
            group_size: if arguments.any_size { kernel.required_group_size } else { Some(size) },
            no_offset: true,
            tuning,
            ..Variant::default()
        };
        let groups = variant.group_size.map_or("any size".into(), |[x, y, z]| format!("{x}x{y}x{z}"));
        let explanation = program.explain(variant, arguments.after.clone())?;
        writeln!(out, "kernel {}, in groups of {groups}, for {target}", kernel.name)?;
        explanation.regions.iter().try_for_each(|region| describe(region, out))?;
        if arguments.after.is_some() {
            write!(out, "\n{}", explanation.listing)?;
        }
        if arguments.assembly {
            writeln!(out, "\n{}", explanation.assembly)?;
        }
    }
    Ok(())
}

fn position(kernel: &KernelInfo, name: &str) -> Option<u32> {
    let found = kernel.params.iter().position(|param| param.name == name).or(name.parse().ok())?;
    kernel.params.get(found)?.is_integer.then_some(found as u32)
}

fn describe(region: &Region, out: &mut impl Write) -> std::io::Result<()> {
    let Region { line, lanes, columns, rows, .. } = region;
    write!(out, "  region from line {line}: width {}", lanes * columns * rows)?;
    if columns * rows > 1 {
        write!(out, " ({lanes} lanes, {columns} across, {rows} down)")?;
    }
    writeln!(out, "{}", region.constraint.as_ref().map(|why| format!("; {why}")).unwrap_or_default())?;
    region
        .costs
        .iter()
        .try_for_each(|cost| writeln!(out, "    line {}: {}: {}", cost.line, cost.kind.name(), cost.reason))
}
