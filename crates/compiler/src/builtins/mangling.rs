//! As much of the Itanium mangling as built-ins' names use.

/// A parameter's type, without qualifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param<'a> {
    /// The code or name of the type, or of what it points to or is a vector of.
    pub element: &'a str,
    pub lanes: Option<u32>,
    /// The address space, for a pointer.
    pub points_to: Option<u32>,
}

/// Splits `_Z3sinf` into `sin` and `f`.
pub fn split(symbol: &str) -> Option<(&str, &str)> {
    let mut reader = Reader { rest: symbol.strip_prefix("_Z")?, seen: Vec::new() };
    Some((reader.name()?, reader.rest))
}

pub fn join(name: &str, params: &str) -> String {
    format!("_Z{}{name}{params}", name.len())
}

/// Reads the second part of what [`split`] gives.
pub fn params(text: &str) -> Option<Vec<Param<'_>>> {
    let mut reader = Reader { rest: text, seen: Vec::new() };
    let mut params = Vec::new();
    while !reader.rest.is_empty() {
        params.push(reader.qualified()?.0);
    }
    Some(params)
}

struct Reader<'a> {
    rest: &'a str,
    /// What `S_`, `S0_` and so on stand for: a type, and the address space that qualifies it.
    seen: Vec<(Param<'a>, u32)>,
}

impl<'a> Reader<'a> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    fn number(&mut self) -> Option<u32> {
        self.take(self.rest.bytes().take_while(u8::is_ascii_digit).count())?.parse().ok()
    }

    fn name(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        self.take(length as usize)
    }

    fn remember(&mut self, param: Param<'a>, space: u32) -> (Param<'a>, u32) {
        self.seen.push((param, space));
        (param, space)
    }

    fn qualified(&mut self) -> Option<(Param<'a>, u32)> {
        let before = self.rest.len();
        let space = if self.skip("U3AS") { self.take(1)?.parse().ok()? } else { 0 };
        self.rest = self.rest.trim_start_matches(['r', 'V', 'K']);
        if self.rest.len() == before {
            return self.unqualified();
        }
        let (param, _) = self.unqualified()?;
        Some(self.remember(param, space))
    }

    fn unqualified(&mut self) -> Option<(Param<'a>, u32)> {
        let plain = |element| Param { element, lanes: None, points_to: None };
        let param = if self.skip("S") {
            let index = if self.rest.starts_with('_') { 0 } else { self.number()? as usize + 1 };
            return self.skip("_").then(|| self.seen.get(index).copied())?;
        } else if self.skip("P") {
            let (pointee, space) = self.qualified()?;
            Param { points_to: Some(space), ..pointee }
        } else if self.skip("Dv") {
            let lanes = Some(self.number()?);
            Param { lanes, ..self.skip("_").then(|| self.unqualified())??.0 }
        } else if self.skip("U7_Atomic") {
            self.unqualified()?.0
        } else if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            plain(self.name()?)
        } else if self.skip("Dh") || self.skip("DF16_") {
            return Some((plain("Dh"), 0));
        } else {
            return Some((plain(self.take(1)?), 0));
        };
        Some(self.remember(param, 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitutions_stand_for_earlier_types() {
        let (name, rest) = split("_Z6remquoDv4_fS_PU3AS1Dv4_iS0_S2_").unwrap();
        let param = |element, points_to| Param { element, lanes: Some(4), points_to };
        let expected = [param("f", None), param("f", None), param("i", Some(1)), param("i", None), param("i", Some(1))];
        assert_eq!((name, params(rest).unwrap()), ("remquo", expected.to_vec()));
    }

    #[test]
    fn cut_names_are_not_read() {
        assert_eq!(split("_Z9sin"), None);
        for text in ["Dv4", "Dv4_", "PU3AS", "S_", "P", "9ocl"] {
            assert_eq!(params(text), None, "{text}");
        }
    }
}
