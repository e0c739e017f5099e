//! The `lanewise` program.

mod cache;
mod check;
mod explain;
mod info;
mod run;
mod stress;
mod toolkit;
mod trace;
mod watch;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Runs OpenCL, HIP and CUDA programs on Lanewise's devices.
#[derive(Parser)]
#[command(name = "lanewise", version)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Run a command with Lanewise as its only OpenCL driver
    Run {
        /// Also make it find Lanewise under the names of CUDA's libraries
        #[arg(long)]
        cuda: bool,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
        command: Vec<OsString>,
    },
    /// Show the devices, the compiler and the cache, and whatever is wrong with the installation
    Info,
    /// Show how the kernels of an OpenCL C, HIP or CUDA file are vectorised for the CPU, and what is not
    Explain(explain::Arguments),
    /// Run a command on the CPU, and report the faults of its kernels and of its use of the API
    Check(check::Arguments),
    /// Run a command, write a timeline of its calls and commands, and show where its time went
    Trace(trace::Arguments),
    /// Make an OpenCL driver's queues, threads and devices collide, and check every result
    Stress(::stress::Selection),
    /// Show or clear the cache of compiled kernels
    Cache {
        #[command(subcommand)]
        action: Option<cache::Action>,
    },
    /// Print a script that completes this program's arguments in a shell
    Completions { shell: clap_complete::Shell },
    /// Lay out the stand-in for CUDA's toolkit in a folder beside `bin`
    #[command(hide = true)]
    LayOutCuda { folder: std::path::PathBuf },
}

fn completions(shell: clap_complete::Shell) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "lanewise", &mut script);
    std::io::stdout().write_all(&script).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|action| action == "stress") {
        // HIP's tests have this one long flag with a single dash, which clap cannot be taught.
        words.iter_mut().filter(|word| *word == "-gpuDevice").for_each(|word| *word = "--gpu".into());
    }
    let action = Arguments::parse_from(words).action;
    cli::when_unpacked(|| match action {
        Action::Run { cuda, command } => run::run(&command, cuda),
        Action::Info => info::info(),
        Action::Explain(arguments) => explain::explain(&arguments),
        Action::Check(arguments) => check::check(&arguments).unwrap_or_else(|failure| failure),
        Action::Trace(arguments) => trace::trace(&arguments).unwrap_or_else(|failure| failure),
        Action::Stress(options) => stress::stress(&options),
        Action::Cache { action } => cache::cache(action),
        Action::LayOutCuda { folder } => toolkit::lay_out(&folder).map_or_else(
            |error| run::own_failure(&format!("cannot write {}: {error}", folder.display())),
            |()| ExitCode::SUCCESS,
        ),
        Action::Completions { shell } => completions(shell),
    })
}
