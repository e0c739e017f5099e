//! The shape of the source: no circles between a crate's modules, and no API's name below its front.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Folders whose modules are checked, beside each crate's `src`.
const NESTED: &[&str] = &["compiler/src/spirv"];
/// Modules that count as one, because their types contain each other: a command names buffers and kernels, those name
/// their devices and the events that move them, and a device takes an event's command.
const RECURSIVE: &[(&str, &[&str])] = &[(
    "runtime/src",
    &[
        "binary",
        "build",
        "command",
        "device",
        "graph",
        "launch",
        "memory",
        "observer",
        "program",
        "queue",
        "recording",
        "stalls",
        "variants",
    ],
)];
const BELOW_THE_FRONTS: &[&str] = &["capi", "streams", "platform", "runtime", "cpu", "nvidia", "trace"];

fn crates() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The Rust files at or under a path.
fn files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => path.extension().filter(|it| *it == "rs").map(|_| path.into()).into_iter().collect(),
    }
}

/// A file without its comments and its tests.
fn code(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let lines = text.split("#[cfg(test)]\nmod tests").next().unwrap().lines();
    lines.map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of the path that `text` starts with, or of each path in the braces that it starts with.
fn heads(text: &str) -> Vec<&str> {
    let (mut depth, mut starts) = (0, vec![0]);
    for (at, c) in text.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match depth {
            0 => break,
            1 if c == ',' && !text[at + 1..].trim_start().starts_with('}') => starts.push(at),
            _ => {}
        }
    }
    starts.into_iter().filter_map(|start| words(&text[start..]).next()).collect()
}

/// The modules that each module of a folder names, directly or through what the folder's root imports.
fn imports(folder: &str) -> BTreeMap<String, BTreeSet<String>> {
    let path = crates().join(folder);
    let root = ["lib.rs", "main.rs", "mod.rs"].map(|name| code(&path.join(name))).concat();
    let group = RECURSIVE.iter().find(|(known, _)| *known == folder).map_or(&[][..], |(_, group)| group);
    let unit = |module: &str| if group.contains(&module) { group.join("+") } else { module.into() };
    let modules: Vec<_> = root.split("mod ").skip(1).filter_map(|rest| words(rest).next()).collect();
    let mut homes: BTreeMap<&str, &str> = BTreeMap::new();
    for statement in root.split("use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let mut names = words(statement).skip_while(|word| ["crate", "self"].contains(word));
        if let Some(module) = names.next().filter(|first| modules.contains(first)) {
            homes.extend(names.map(|name| (name, module)));
        }
    }
    homes.extend(modules.iter().map(|&module| (module, module)));

    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for file in files(&path) {
        let parts: Vec<_> =
            file.strip_prefix(&path).unwrap().with_extension("").iter().map(Path::new).map(Path::to_owned).collect();
        let (module, text) = (unit(parts[0].to_str().unwrap()), code(&file));
        let to_root = "super::".repeat((parts.len() - usize::from(file.ends_with("mod.rs"))).max(1));
        let prefixes = [Some(to_root.as_str()), folder.ends_with("src").then_some("crate::")];
        let names = prefixes.into_iter().flatten().flat_map(|prefix| text.split(prefix).skip(1)).flat_map(heads);
        let others = names.filter_map(|name| homes.get(name)).map(|home| unit(home)).filter(|other| *other != module);
        imports.entry(module.clone()).or_default().extend(others);
    }
    imports
}

/// What is left when modules that name no other, or that no other names, are taken away until there are none.
fn circles(mut imports: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    for _ in 0..imports.len() {
        let before = imports.clone();
        imports.values_mut().for_each(|others| others.retain(|other| before.contains_key(other)));
        imports.retain(|module, others| !others.is_empty() && before.values().any(|them| them.contains(module)));
    }
    imports
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    assert!(imports("hip/src")["api"].contains("ffi"));
    let sources = crates().read_dir().unwrap().map(|entry| format!("{}/src", entry.unwrap().file_name().display()));
    let folders = sources.chain(NESTED.iter().map(|&it| it.into()));
    let found: Vec<_> = folders.map(|it| (circles(imports(&it)), it)).filter(|(left, _)| !left.is_empty()).collect();
    assert!(found.is_empty(), "{}", found.iter().map(|(left, it)| format!("{it}: {left:?}\n")).collect::<String>());
}

#[test]
fn no_front_is_named_below_the_fronts() {
    for file in BELOW_THE_FRONTS.iter().flat_map(|name| files(&crates().join(name).join("src"))) {
        let text = std::fs::read_to_string(&file).unwrap().to_lowercase();
        let named =
            words(&text).flat_map(|word| word.split('_')).find(|it| it.starts_with("hip") || it.contains("opencl"));
        assert_eq!(named, None, "in {}", file.display());
    }
}
