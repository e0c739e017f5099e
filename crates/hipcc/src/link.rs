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
        if line.has_option(|option| option == b"-v") {
            command.args(run_path_for_cmake(&installation.lib()).into_iter().flatten());
        }
    }
    error::run("clang", &mut command)
}

/// CMake learns from a verbose link what to add when another language's compiler links our objects, and keeps only what
/// follows each `-l`, unquoted. To the linker, these are the names of symbols to trace.
fn run_path_for_cmake(folder: &Path) -> Option<[String; 2]> {
    let folder = folder.to_str().filter(|it| it.chars().all(|it| it.is_alphanumeric() || "/._-+".contains(it)))?;
    Some(["-Wl,-y,-l-Xlinker".into(), format!("-Wl,-y,-l-rpath={folder}")])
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
