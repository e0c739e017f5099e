//! A container as text, for where a program expects PTX, which it may print, store or pass as a C string.

use std::fmt::Write;

/// The first line. The rest are comments too, and hold the container's bytes in hexadecimal.
pub const HEADING: &str = "// Lanewise container\n";

pub fn encode(container: &[u8]) -> String {
    let mut text = String::from(HEADING);
    for line in container.chunks(56) {
        text += "// ";
        line.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
        text += "\n";
    }
    text
}

pub fn decode(text: &[u8]) -> Option<Vec<u8>> {
    let body = text.strip_prefix(HEADING.as_bytes())?.iter().filter(|byte| !b"/ \n\0".contains(byte));
    let digits: Vec<u32> = body.map(|&byte| char::from(byte).to_digit(16)).collect::<Option<_>>()?;
    let (pairs, []) = digits.as_chunks() else { return None };
    Some(pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}

#[test]
fn text_holds_every_byte_and_damage_is_refused() {
    let bytes: Vec<u8> = (0..=255).collect();
    let text = encode(&bytes);
    assert_eq!(decode(text.as_bytes()), Some(bytes));
    assert_eq!(decode(&text.as_bytes()[..text.len() - 2]), None);
    assert_eq!(decode(text.replace("ff", "fg").as_bytes()), None);
}
