//! The `lanewise` program.

mod explain;
mod info;
mod run;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Runs OpenCL and HIP programs on Lanewise's devices.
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
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
        command: Vec<OsString>,
    },
    /// Show the devices, the compiler and the cache, and whatever is wrong with the installation
    Info,
    /// Show how the kernels of an OpenCL C or HIP file are vectorised for the CPU, and what is not
    Explain(explain::Arguments),
}

fn main() -> ExitCode {
    match Arguments::parse().action {
        Action::Run { command } => run::run(&command),
        Action::Info => info::info(),
        Action::Explain(arguments) => explain::explain(&arguments),
    }
}
