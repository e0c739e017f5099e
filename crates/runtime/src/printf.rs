//! A kernel's `printf`: C's conversions, and their forms for vectors.
//!
//! Each argument arrives with its length, so a format that disagrees with its arguments prints nonsense at worst. One
//! conversion at a time goes to the C library, rebuilt from its parsed parts, so that `%n` never reaches it.

use std::ffi::{CString, c_int};

/// The widest field, and the longest precision.
const MAX_FIELD: usize = 1 << 16;

/// The arguments as [`Service::Printf`](artifact::launch::Service::Printf) packs them.
struct Packed<'a>(&'a [u8]);

impl<'a> Packed<'a> {
    fn next(&mut self) -> Option<&'a [u8]> {
        let (length, rest) = self.0.split_first_chunk()?;
        let length = usize::from_ne_bytes(*length);
        let value = rest.get(..length)?;
        self.0 = rest.get(length.next_multiple_of(8)..).unwrap_or_default();
        Some(value)
    }
}

fn unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn signed(bytes: &[u8]) -> i64 {
    let unused = 64 - 8 * bytes.len().clamp(1, 8);
    ((unsigned(bytes) << unused) as i64) >> unused
}

fn float(bytes: &[u8]) -> f64 {
    match bytes.len() {
        2 => half::f16::from_bits(unsigned(bytes) as u16).into(),
        4 => f32::from_bits(unsigned(bytes) as u32).into(),
        _ => f64::from_bits(unsigned(bytes)),
    }
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|&byte| wanted(byte)).count());
        self.0 = rest;
        taken
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.0.strip_prefix(&[byte]).map(|rest| self.0 = rest).is_some()
    }

    /// Digits, of which none means 0, or a `*` that takes an argument.
    fn number(&mut self, arguments: &mut Packed) -> Option<c_int> {
        let number = if self.eat(b'*') {
            signed(arguments.next()?)
        } else {
            let digits = self.take_while(u8::is_ascii_digit).iter();
            digits.fold(0, |value: i64, digit| value.saturating_mul(10).saturating_add((digit - b'0').into()))
        };
        (number.unsigned_abs() <= MAX_FIELD as u64).then_some(number as c_int)
    }
}

struct Conversion<'a> {
    flags: &'a [u8],
    width: c_int,
    /// Negative if there is none.
    precision: c_int,
    components: usize,
    length: &'a [u8],
    letter: u8,
}

impl<'a> Conversion<'a> {
    /// Parses what follows a `%`.
    fn parse(cursor: &mut Cursor<'a>, arguments: &mut Packed) -> Option<Self> {
        let flags = cursor.take_while(|byte| b"-+ #0".contains(byte));
        let width = cursor.number(arguments)?;
        let precision = if cursor.eat(b'.') { cursor.number(arguments)? } else { -1 };
        let components =
            if cursor.eat(b'v') { cursor.number(arguments).filter(|n| [2, 3, 4, 8, 16].contains(n))? } else { 1 };
        let length = cursor.take_while(|byte| b"hlLjzt".contains(byte));
        let letter = *cursor.0.split_off_first()?;
        Some(Self { flags, width, precision, components: components as usize, length, letter })
    }

    fn print(&self, value: &[u8], read_text: &dyn Fn(u64, usize) -> Vec<u8>, out: &mut Vec<u8>) -> Option<()> {
        macro_rules! c_print {
            ($length:literal, $letter:expr, $value:expr) => {{
                let format = CString::new([b"%", self.flags, b"*.*", $length, &[$letter]].concat()).ok()?;
                // SAFETY: the format takes two `int`s and then one value, of the type that each use below pairs with
                // its letter, and `to` has `room` bytes.
                let print = |to: *mut u8, room| unsafe {
                    libc::snprintf(to.cast(), room, format.as_ptr(), self.width, self.precision, $value)
                };
                let (start, length) = (out.len(), usize::try_from(print(std::ptr::null_mut(), 0)).ok()?);
                out.resize(start + length + 1, 0);
                print(out[start..].as_mut_ptr(), length + 1);
                out.pop();
            }};
        }
        let integer_bytes = match self.length {
            b"hh" => 1,
            b"h" => 2,
            b"" if self.components > 1 => 8,
            b"" | b"hl" => 4,
            _ => 8,
        };
        let integer = &value[..value.len().min(integer_bytes)];
        match self.letter {
            b'd' | b'i' => c_print!(b"ll", self.letter, signed(integer)),
            b'o' | b'u' | b'x' | b'X' => c_print!(b"ll", self.letter, unsigned(integer)),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => c_print!(b"", self.letter, float(value)),
            b'c' => c_print!(b"", b'c', unsigned(value) as c_int),
            b'p' => c_print!(b"", b'p', unsigned(value) as *const u8),
            b's' if value.len() == 8 => {
                let text = match unsigned(value) {
                    0 => b"(null)".to_vec(),
                    address => read_text(address, usize::try_from(self.precision).unwrap_or(usize::MAX)),
                };
                let text = CString::new(text).ok()?;
                c_print!(b"", b's', text.as_ptr());
            }
            _ => return None,
        }
        Some(())
    }
}

/// Formats one call. `read_text` fetches the string at a device address, up to its NUL or to a number of bytes.
///
/// Returns `None` if the format is malformed, or has more conversions than there are arguments.
pub fn format(format: &[u8], arguments: &[u8], read_text: &dyn Fn(u64, usize) -> Vec<u8>) -> Option<Vec<u8>> {
    let (mut cursor, mut arguments, mut out) = (Cursor(format), Packed(arguments), Vec::new());
    loop {
        out.extend(cursor.take_while(|&byte| byte != b'%'));
        if !cursor.eat(b'%') {
            return Some(out);
        }
        if cursor.eat(b'%') {
            out.push(b'%');
            continue;
        }
        let conversion = Conversion::parse(&mut cursor, &mut arguments)?;
        let value = arguments.next()?;
        // A vector of three may be stored as one of four.
        let stored =
            if conversion.components == 3 && !value.len().is_multiple_of(3) { 4 } else { conversion.components };
        let component_bytes = Some(value.len() / stored).filter(|&bytes| bytes > 0)?;
        for (component, value) in value.chunks(component_bytes).take(conversion.components).enumerate() {
            out.extend((component > 0).then_some(b','));
            conversion.print(value, read_text, &mut out)?;
        }
    }
}

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// Writes to the C library's standard output in one piece, so that it takes its turn with the host's own `printf`.
pub fn write(text: &[u8]) {
    // SAFETY: the text is valid for its length, and the C library locks the stream.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
}

/// Called when a launch that printed has finished.
pub fn flush() {
    // SAFETY: the C library locks the stream.
    unsafe { libc::fflush(stdout) };
}

#[cfg(test)]
mod tests {
    fn print(format: &str, arguments: &[&[u8]]) -> Option<String> {
        let mut packed = Vec::new();
        for argument in arguments {
            packed.extend(argument.len().to_ne_bytes());
            packed.extend(*argument);
            packed.resize(packed.len().next_multiple_of(8), 0);
        }
        let read_text = |_, limit: usize| b"50%n"[..limit.min(4)].to_vec();
        super::format(format.as_bytes(), &packed, &read_text).map(|text| String::from_utf8(text).unwrap())
    }

    #[test]
    fn scalars_print_as_in_c() {
        let (minus_one, big) = ((-1i32).to_ne_bytes(), (1u64 << 40).to_ne_bytes());
        let integers = print("%d %u %hhx %hd %#o %%", &[&minus_one, &minus_one, &minus_one, &minus_one, &[8, 0, 0, 0]]);
        assert_eq!(integers.unwrap(), "-1 4294967295 ff -1 010 %");
        assert_eq!(
            print("%zx %td %llu", &[&big, &(-2i64).to_ne_bytes(), &big]).unwrap(),
            "10000000000 -2 1099511627776"
        );
        let starred = print("[%*.*f]", &[&(-7i32).to_ne_bytes(), &2i32.to_ne_bytes(), &0.125f32.to_ne_bytes()]);
        assert_eq!(starred.unwrap(), "[0.12   ]");
        assert_eq!(print("%e %3c", &[&1.5f64.to_ne_bytes(), &[b'x', 0, 0, 0]]).unwrap(), "1.500000e+00   x");
        assert_eq!(print("%s|%4.2s|%s", &[&big, &big, &[0; 8]]).unwrap(), "50%n|  50|(null)");
    }

    #[test]
    fn vectors_print_lane_by_lane() {
        let floats = [0.5f32, 1.5, 2.5, 9.0].map(f32::to_ne_bytes).concat();
        assert_eq!(print("%.1v3hlf %.1v3hlf", &[&floats, &floats[..12]]).unwrap(), "0.5,1.5,2.5 0.5,1.5,2.5");
        assert_eq!(print("%#v4hhx %v2hd", &[&[1, 2, 3, 255], &[255, 255, 2, 0]]).unwrap(), "0x1,0x2,0x3,0xff -1,2");
    }

    #[test]
    fn bad_formats_are_refused() {
        for format in ["%n", "%d %d", "%", "%v5d", "%v16hhd", "%99999999999d", "%s"] {
            assert_eq!(print(format, &[&[0; 4]]), None, "{format}");
        }
    }
}
