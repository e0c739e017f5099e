//! Findings, and the file of them: a line of JSON when one is first seen, and another at exit for its repeats.

use std::fs::File;
use std::io::Write;
use std::sync::Mutex;

use runtime::threads::lock;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    OutOfBounds,
    Misaligned,
    UseAfterFree,
    ReadOnly,
    HostMemory,
    Uninitialised,
    Race,
    Barrier,
    UnorderedCommands,
    Misuse,
    /// The one kind that is a warning.
    Leak,
}

/// A place in the source, and what happened there. A copy or a fill has no place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub kernel: String,
    pub file: String,
    pub line: u32,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub title: String,
    pub labels: Vec<Label>,
    pub help: String,
    pub count: u64,
}

impl Finding {
    pub fn new(kind: Kind, title: String, labels: Vec<Label>, help: &str) -> Self {
        Self { kind, title, labels, help: help.into(), count: 1 }
    }
}

/// What makes two findings the same: their kind, their places, and a detail.
pub type Key = (Kind, [u16; 2], u64);

pub struct Log {
    file: File,
    seen: Mutex<FxHashMap<Key, Finding>>,
}

impl Log {
    pub fn new(file: File) -> Self {
        Self { file, seen: Mutex::default() }
    }

    pub fn report(&self, (kind, mut places, detail): Key, describe: impl FnOnce() -> Finding) {
        places.sort_unstable();
        let mut seen = lock(&self.seen);
        seen.entry((kind, places, detail)).and_modify(|finding| finding.count += 1).or_insert_with(|| {
            let finding = describe();
            self.write(&finding);
            Finding { count: 0, ..finding }
        });
    }

    pub fn write_repeats(&self) {
        lock(&self.seen).values().filter(|finding| finding.count > 0).for_each(|finding| self.write(finding));
    }

    /// One write, so that the lines of several processes do not mix.
    fn write(&self, finding: &Finding) {
        _ = (&self.file).write_all((serde_json::to_string(finding).unwrap_or_default() + "\n").as_bytes());
    }
}
