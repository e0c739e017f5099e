//! The choice of scenarios, and the options that they run with.

use crate::options::{Options, bits};
use crate::scenarios::SCENARIOS;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, args_override_self = true, after_help = scenario_list())]
pub struct Selection {
    /// The scenarios to run, as a mask of the bits below
    #[arg(short, long, value_name = "MASK", default_value = "-1", value_parser = tests)]
    pub(crate) tests: u32,
    #[command(flatten)]
    pub options: Options,
}

fn scenario_list() -> String {
    let lines = SCENARIOS.iter().map(|it| format!("\n  {:<#6x} {:16}{}", it.bit, it.name, it.summary));
    lines.fold("Scenarios:".into(), |text, line| text + &line)
}

fn tests(text: &str) -> Result<u32, String> {
    let known = SCENARIOS.iter().fold(0, |mask, scenario| mask | scenario.bit);
    Some(bits::<32>(text)?).filter(|mask| mask & known != 0).ok_or(format!("it selects no scenario of {known:#x}"))
}
