//! Links the device code of objects that were compiled with `-fgpu-rdc`.
//!
//! Such an object carries its module in a section that the linker discards, and refers to a container and a handle that
//! it does not define. All the modules become one, and one more object defines every such name as that one container
//! and its one handle. An archive contributes all its members, since the linker cannot see what the device needs.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use artifact::container::{self, ContainerError, Module};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol};

use crate::command_line::{CommandLine, Item};
use crate::error::{self, Error, Result};
use crate::launch_sites::LaunchSites;
use crate::modules::Compiler;
use crate::{Installation, ahead};

const MODULE_SECTION: &str = ".llvm.offloading";
const CONTAINER_PREFIX: &str = "__hip_fatbin_";
const HANDLE_PREFIX: &str = "__hip_gpubin_handle_";

#[derive(Default)]
struct DeviceCode {
    modules: Vec<Module>,
    wanted: BTreeSet<String>,
    defined: BTreeSet<String>,
}

impl DeviceCode {
    /// Whatever is not an object or an archive is left for the linker to use or refuse.
    fn collect(&mut self, bytes: &[u8]) -> std::result::Result<(), ContainerError> {
        if let Ok(archive) = ArchiveFile::parse(bytes) {
            let mut members = archive.members().map_while(|member| member.ok()?.data(bytes).ok());
            return members.try_for_each(|member| self.collect(member));
        }
        let Some(file) = object::File::parse(bytes).ok().filter(|file| file.kind() == ObjectKind::Relocatable) else {
            return Ok(());
        };
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            let name = symbol.name().unwrap_or_default();
            let id = name.strip_prefix(CONTAINER_PREFIX).or(name.strip_prefix(HANDLE_PREFIX));
            if id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())) {
                if symbol.is_undefined() { &mut self.wanted } else { &mut self.defined }.insert(name.to_owned());
            }
        }
        let section = file.section_by_name(MODULE_SECTION).and_then(|section| section.data().ok());
        match section.map(container::unpack) {
            Some(Ok((module, _))) if !self.modules.contains(&module) => self.modules.push(module),
            Some(Err(ContainerError::Foreign) | Ok(_)) | None => {}
            Some(Err(error)) => return Err(error),
        }
        Ok(())
    }
}

/// The files among `items`, with the archives that `-l` finds under `-L`.
fn binaries(items: &[Item]) -> Vec<PathBuf> {
    let values = |flag: &'static [u8]| {
        items.iter().filter_map(move |item| match item {
            Item::LinkerOption(option) => option.as_bytes().strip_prefix(flag),
            _ => None,
        })
    };
    let archives = values(b"-l").filter_map(|name| {
        let file = name.strip_prefix(b":").map_or_else(|| [b"lib", name, b".a"].concat(), <[u8]>::to_vec);
        let mut paths = values(b"-L").map(|folder| Path::new(OsStr::from_bytes(folder)).join(OsStr::from_bytes(&file)));
        paths.find(|path| path.is_file())
    });
    let files = items.iter().filter_map(|item| if let Item::Binary(path) = item { Some(path.clone()) } else { None });
    files.chain(archives).collect()
}

/// Returns the object to add to the link, if any input has relocatable device code that is not yet linked, or
/// if that object is all that is asked for.
pub fn link_device_code(
    line: &CommandLine,
    installation: &Installation,
    items: &[Item],
    scratch: &Path,
) -> Result<Option<PathBuf>> {
    let mut code = DeviceCode::default();
    for path in binaries(items) {
        let bytes = std::fs::read(&path).map_err(Error::io(&path))?;
        code.collect(&bytes).map_err(|source| Error::DeviceCode { path, source })?;
    }
    let names: Vec<&String> = code.wanted.difference(&code.defined).collect();
    if names.is_empty() && !line.links_device_code_only {
        return Ok(None);
    }
    let container = if names.is_empty() {
        Vec::new()
    } else {
        let compiler = Compiler::start(installation)?;
        let module = compiler.link(code.modules)?;
        ahead::package(line, installation, compiler, &module, &LaunchSites::default())?
    };

    let write = |name: &str, bytes: &[u8]| std::fs::write(scratch.join(name), bytes).map_err(Error::io(scratch));
    write("device.co", &container)?;
    write("device.s", assembly(&names).as_bytes())?;
    error::run("clang", installation.clang().current_dir(scratch).args(["-c", "device.s", "-o", "device.o"]))?;
    Ok(Some(scratch.join("device.o")))
}

fn assembly(names: &[&String]) -> String {
    let labels = |prefix: &str| {
        names.iter().filter(|name| name.starts_with(prefix)).fold(String::new(), |mut text, name| {
            let _ = writeln!(text, ".globl {name}\n.hidden {name}\n{name}:");
            text
        })
    };
    let (containers, handles) = (labels(CONTAINER_PREFIX), labels(HANDLE_PREFIX));
    format!(
        ".section .hip_fatbin, \"a\"\n.p2align 4\n{containers}.incbin \"device.co\"\n\
         .bss\n.p2align 3\n{handles}.zero 8\n\
         .section .note.GNU-stack, \"\", @progbits\n"
    )
}
