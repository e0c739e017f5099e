//! Both passes over a source find most of its faults. This prints each once.

use std::collections::HashSet;

/// A warning or an error, with the includes that lead to it and the notes that follow.
#[derive(Default)]
struct Diagnostic<'a> {
    /// The line that gives the place and the message, by which two diagnostics are the same.
    headline: Option<&'a str>,
    lines: Vec<&'a str>,
}

fn split(text: &str) -> Vec<Diagnostic<'_>> {
    let mut diagnostics = vec![Diagnostic::default()];
    let mut includes = Vec::new();
    // Each pass's count of its own warnings would be wrong for the two together.
    for line in text.lines().filter(|line| !line.contains(" generated when compiling for ")) {
        if line.starts_with("In file included from ") {
            includes.push(line);
            continue;
        }
        if !line.starts_with(' ') && (line.contains("warning: ") || line.contains("error: ")) {
            diagnostics.push(Diagnostic { headline: Some(line), lines: Vec::new() });
        }
        if let Some(current) = diagnostics.last_mut() {
            current.lines.extend(includes.drain(..).chain([line]));
        }
    }
    diagnostics
}

fn merge(passes: &[&[u8]]) -> String {
    let texts: Vec<_> = passes.iter().map(|bytes| String::from_utf8_lossy(bytes)).collect();
    let mut earlier = HashSet::new();
    let mut merged = String::new();
    for text in &texts {
        let diagnostics = split(text);
        let new = diagnostics.iter().filter(|each| each.headline.is_none_or(|line| !earlier.contains(line)));
        merged.extend(new.flat_map(|each| &each.lines).flat_map(|&line| [line, "\n"]));
        earlier.extend(diagnostics.iter().filter_map(|each| each.headline));
    }
    merged
}

pub fn print_once(passes: &[&[u8]]) {
    eprint!("{}", merge(passes));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_both_passes_say_appears_once_and_what_one_says_is_kept() {
        let shared =
            "In file included from a.hip:1:\nb.h:2:3: warning: unused\n    2 | int error: x;\nb.h:1:1: note: here\n";
        let own = "a.hip:9:1: error: no such function\n";
        let host = format!("{shared}1 warning generated when compiling for host.\n");
        let device = format!("{own}{shared}1 warning and 1 error generated when compiling for .\n");
        assert_eq!(merge(&[host.as_bytes(), device.as_bytes()]), format!("{shared}{own}"));
    }
}
