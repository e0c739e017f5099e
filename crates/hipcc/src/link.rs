//! The last step: objects to a program or a library.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use crate::Installation;
use crate::command_line::{CommandLine, Item, Pass};
use crate::error::{self, Error, Result};

pub fn link(line: &CommandLine, installation: &Installation, items: &[Item]) -> Result {
    let output = line.output.as_deref().unwrap_or(Path::new("a.out"));
    if line.static_library {
        return archive(output, items);
    }
    let mut command = installation.clang();
    command.args(line.options(Pass::Host).flatten()).arg("-o").arg(output).args(items.iter().map(word));
    if !line.has_option(|option| option == b"-r") {
        // -Xlinker, unlike -Wl, leaves a comma in the path alone.
        command.arg("-L").arg(installation.lib()).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(installation.lib());
        command.args(["-llanewise", "-pthread"]);
    }
    error::run("clang", &mut command)
}

fn word(item: &Item) -> &OsStr {
    match item {
        Item::Source(source) => source.path.as_os_str(),
        Item::Binary(path) => path.as_os_str(),
        Item::LinkerOption(option) => option,
    }
}

fn archive(output: &Path, items: &[Item]) -> Result {
    if output.is_file() {
        std::fs::remove_file(output).map_err(Error::io(output))?;
    }
    let objects = items.iter().filter(|item| matches!(item, Item::Binary(_))).map(word);
    error::run("ar", Command::new("ar").args(["qcs", "--"]).arg(output).args(objects))
}
