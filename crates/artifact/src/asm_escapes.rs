//! nvcc lets an `asm` statement write `%laneid` where clang demands `%%laneid`. This adds the missing signs.

/// The source, with a second `%` before each name in the template of an `asm` statement that has operands.
pub fn complete(source: &[u8]) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (mut completed, mut start, mut copied) = (Vec::new(), 0, 0);
    for word in source.split(|byte| !is_word(byte)) {
        let end = start + word.len();
        if start >= copied && matches!(word, b"asm" | b"__asm" | b"__asm__") {
            for at in lone_signs(&source[end..]).unwrap_or_default() {
                completed.extend(source[copied..end + at].iter().chain(b"%"));
                copied = end + at;
            }
        }
        start = end + 1;
    }
    [&completed, &source[copied..]].concat()
}

/// Where they are in what follows the keyword, if the statement has operands.
fn lone_signs(statement: &[u8]) -> Option<Vec<usize>> {
    let (mut found, mut is_quoted, mut at) = (Vec::new(), false, 0);
    let length_to = |at: usize, end: &[u8]| statement[at..].windows(end.len()).position(|it| it == end);
    loop {
        match (is_quoted, statement.get(at..)?) {
            (_, [b'"', ..]) => is_quoted = !is_quoted,
            (true, [b'\\', ..] | [b'%', b'%', ..]) => at += 1,
            (true, [b'%', next, ..]) if next.is_ascii_alphabetic() || *next == b'_' => found.push(at),
            (false, [b'/', b'/', ..]) => at += length_to(at, b"\n")?,
            (false, [b'/', b'*', ..]) => at += length_to(at, b"*/")?,
            (false, [b':', ..]) => return Some(found),
            (false, [b';', ..]) => return None,
            _ => {}
        }
        at += 1;
    }
}

#[test]
fn only_templates_with_operands_change() {
    let completed = |text: &str| String::from_utf8(complete(text.as_bytes())).unwrap();
    let lax = r#"asm volatile("mov %0, %tid.x;" /* : */ "add %r1, %%laneid;" : "=r"(a)); printf("%d");"#;
    assert_eq!(completed(lax), lax.replace("%tid", "%%tid").replace("%r1", "%%r1"));
    for same in [r#"asm("mov %r1, 0;"); b ? c : d;"#, r#"plasma("%d" : 1)"#, r#"asm("%a"#] {
        assert_eq!(completed(same), same);
    }
}
