//! The `-M` options. Each pass over a source lists the headers that it read, and the two lists become one rule.
//!
//! Names stay as clang escaped them for `make`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::command_line::{CommandLine, Dependencies, Goal, Headers, Pass};
use crate::output::write_output;
use crate::{Error, Result};

/// The rule for one source, while its passes run.
pub struct Rule<'a> {
    asked: &'a Dependencies,
    /// The option that makes clang write its list.
    option: &'static str,
    default_target: PathBuf,
    /// `None` is the standard output.
    destination: Option<PathBuf>,
    lists: TempDir,
}

impl<'a> Rule<'a> {
    /// `output` is what compiling `source` writes, which before a link is a temporary.
    pub fn new(line: &'a CommandLine, source: &Path, output: Option<&Path>) -> Result<Option<Self>> {
        let asked = &line.dependencies;
        let Some(headers) = asked.headers else { return Ok(None) };
        let product = match line.goal {
            Goal::Dependencies => None,
            Goal::Link => line.output.as_deref(),
            _ => output,
        };
        let default_target = product.map(Path::to_owned).or(Goal::Object.default_output(source)).unwrap_or_default();
        let (option, default_file) = match (line.goal, headers) {
            (Goal::Dependencies, Headers::All) => ("-M", line.output.clone()),
            (Goal::Dependencies, Headers::Users) => ("-MM", line.output.clone()),
            (_, Headers::All) => ("-MD", Some(default_target.with_extension("d"))),
            (_, Headers::Users) => ("-MMD", Some(default_target.with_extension("d"))),
        };
        let lists = tempfile::tempdir().map_err(Error::io("a temporary folder"))?;
        Ok(Some(Self { asked, option, default_target, destination: asked.file.clone().or(default_file), lists }))
    }

    fn list(&self, pass: Pass) -> PathBuf {
        self.lists.path().join(format!("{pass:?}.d"))
    }

    /// Has a pass write its list.
    pub fn ask(&self, pass: Pass, command: &mut Command) {
        command.args([self.option, "-MF"]).arg(self.list(pass)).args(&self.asked.targets);
        if pass == Pass::Device {
            // clang's driver does not hand `-MF` on to this pass.
            command.args(["-Xclang", "-dependency-file", "-Xclang"]).arg(self.list(pass));
        }
        if self.asked.targets.is_empty() {
            command.arg("-MQ").arg(&self.default_target);
        }
        command.args(self.asked.phony_targets.then_some("-MP"));
        command.args(self.asked.missing_are_generated.then_some("-MG"));
    }

    /// Writes the rule from the lists of the passes that ran.
    pub fn write(&self) -> Result {
        let lists = [Pass::Host, Pass::Device].into_iter().filter_map(|pass| std::fs::read(self.list(pass)).ok());
        match lists.reduce(|host, device| merge(&host, &device, self.asked.phony_targets)) {
            Some(rule) => write_output(self.destination.as_deref(), &rule),
            None => Ok(()),
        }
    }
}

/// The words of the first rule in `text`, targets included, and the place of the newline that ends it.
fn first_rule(text: &[u8]) -> (Vec<&[u8]>, usize) {
    let is_escaped = |place: usize| place > 0 && text[place - 1] == b'\\';
    let (mut words, mut start) = (Vec::new(), 0);
    for (place, &byte) in text.iter().enumerate() {
        let ends_rule = byte == b'\n' && !is_escaped(place);
        if byte == b'\n' || byte == b' ' && !is_escaped(place) {
            words.extend(Some(&text[start..place]).filter(|word| !matches!(word, [] | [b'\\'])));
            start = place + 1;
        }
        if ends_rule {
            return (words, place);
        }
    }
    (words, text.len())
}

/// Adds to the host's rule what only the device's names. The two have the same targets.
fn merge(host: &[u8], device: &[u8], phony_targets: bool) -> Vec<u8> {
    let (known, end) = first_rule(host);
    let known: HashSet<&[u8]> = known.into_iter().collect();
    let (mut rule, mut rest) = (host[..end].to_vec(), host[end..].to_vec());
    for header in first_rule(device).0.into_iter().filter(|word| !known.contains(word)) {
        rule.extend([b" \\\n  ", header].concat());
        if phony_targets {
            rest.extend([header, b":\n"].concat());
        }
    }
    [rule, rest].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_devices_headers_join_the_rule_and_keep_their_escapes() {
        let host = b"a\\ b.o: a.hip both.h \\\n  host.h\nboth.h:\nhost.h:\n";
        let device = b"a\\ b.o: a.hip \\\n  my\\ $$1\\#.h both.h\nmy\\ $$1\\#.h:\nboth.h:\n";
        let expected = "a\\ b.o: a.hip both.h \\\n  host.h \\\n  my\\ $$1\\#.h\nboth.h:\nhost.h:\nmy\\ $$1\\#.h:\n";
        assert_eq!(String::from_utf8(merge(host, device, true)).unwrap(), expected);
    }
}
