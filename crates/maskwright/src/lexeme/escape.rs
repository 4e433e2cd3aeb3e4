//! Decodes a JSON string's bytes into characters, one byte at a time.
//!
//! A token may end in the middle of a UTF-8 sequence or an escape. What matters of such a partial
//! character is the code points that it can still become, so that a rule can refuse it early.
//!
//! ```text
//! bytes     decoded
//! \u00      pending: U+0000 to U+00FF
//! \u00e9    'é', though not in its usual spelling
//! 0xC3      pending: U+00C0 to U+00FF
//! \udc      invalid: a low surrogate cannot come first
//! ```

use smallvec::{SmallVec, smallvec};

/// How much of the next character has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PartialChar {
    #[default]
    None,
    /// The leading bits of a UTF-8 sequence of `len` bytes, of which `left` are to come.
    Utf8 { bits: u16, len: u8, left: u8 },
    /// A backslash. Here and below, `high` is the surrogate that came before, or 0.
    Backslash { high: u16 },
    /// `\u` and all but `left` of its digits.
    Hex { high: u16, unit: u16, left: u8 },
    /// A high surrogate, which needs a low one.
    High(u16),
}

#[derive(Clone, Copy)]
pub enum Decoded {
    /// A whole character, and whether it had its usual spelling, which escapes only what JSON
    /// requires.
    Char(char, bool),
    Pending(PartialChar),
    ClosingQuote,
    Invalid,
}

/// Inclusive ranges of code points.
pub type Ranges = SmallVec<[(u32, u32); 4]>;

const HIGH: (u32, u32) = (0xD800, 0xDBFF);
const LOW: (u32, u32) = (0xDC00, 0xDFFF);
const SCALARS: [(u32, u32); 2] = [(0, 0xD7FF), (0xE000, 0x10FFFF)];
/// The characters whose usual spelling is an escape, and those for which that is `\u00xx`.
const ESCAPED: [(u32, u32); 3] = [(0, 0x1F), (0x22, 0x22), (0x5C, 0x5C)];
const HEX_ESCAPED: [(u32, u32); 3] = [(0, 7), (0xB, 0xB), (0xE, 0x1F)];

/// How characters are written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CharEncoding {
    /// As in a JSON string.
    Json,
    /// As plain UTF-8.
    Raw,
    /// As in a Python string with this quote, by the escapes that JSON has too, and `\'`. The quote
    /// itself is not a part of it.
    Python(u8),
}

impl CharEncoding {
    /// Whether a character with this byte can only be written as an escape.
    #[inline]
    pub fn escapes(self, byte: u8) -> bool {
        matches!(self.decode(PartialChar::None, byte), Decoded::Invalid | Decoded::ClosingQuote)
            && byte.is_ascii()
            || byte == b'\\' && self != Self::Raw
    }

    #[inline]
    pub fn decode(self, partial: PartialChar, byte: u8) -> Decoded {
        match (self, partial, byte) {
            (Self::Raw, PartialChar::None, ..0x80) => Decoded::Char(byte.into(), true),
            (Self::Python(quote), PartialChar::None, _) if byte == quote => Decoded::Invalid,
            (Self::Python(_), PartialChar::None, b'"')
            | (Self::Python(_), PartialChar::ESCAPE, b'\'') => Decoded::Char(byte.into(), true),
            (Self::Python(_), PartialChar::ESCAPE, b'/') => Decoded::Invalid,
            _ => partial.push(byte),
        }
    }
}

impl PartialChar {
    /// A backslash, after which the character can still be any.
    pub const ESCAPE: Self = Self::Backslash { high: 0 };

    #[inline]
    pub fn push(self, byte: u8) -> Decoded {
        match (self, byte) {
            (Self::None, b'"') => Decoded::ClosingQuote,
            (Self::None, b'\\') => Decoded::Pending(Self::Backslash { high: 0 }),
            (Self::None, 0x20..0x80) => Decoded::Char(byte.into(), true),
            _ => self.push_rare(byte).unwrap_or(Decoded::Invalid),
        }
    }

    /// The code points that the character can still become.
    pub fn ranges(self) -> Ranges {
        match self {
            Self::None | Self::Backslash { high: 0 } | Self::Hex { high: 0, left: 4, .. } => {
                SmallVec::from_slice(&SCALARS)
            }
            Self::Utf8 { .. } => SmallVec::from_slice(self.utf8_range().as_slice()),
            Self::High(high) | Self::Backslash { high } => {
                smallvec![(pair(high.into(), LOW.0), pair(high.into(), LOW.1))]
            }
            Self::Hex { high: 0, unit, left } => {
                let units = span(unit, 4 * left);
                let pairs = clip(&[HIGH], units).into_iter();
                let mut ranges = clip(&SCALARS, units);
                ranges.extend(pairs.map(|(first, last)| (pair(first, LOW.0), pair(last, LOW.1))));
                ranges
            }
            Self::Hex { high, unit, left } => {
                let lows = clip(&[LOW], span(unit, 4 * left)).into_iter();
                lows.map(|(first, last)| (pair(high.into(), first), pair(high.into(), last)))
                    .collect()
            }
        }
    }

    /// The code points that a UTF-8 sequence can still become, if this is one and there are any.
    #[inline]
    pub fn utf8_range(self) -> Option<(u32, u32)> {
        let Self::Utf8 { bits, len, left } = self else { return None };
        let (first, last) = span(bits, 6 * left);
        let first = first.max([0x80, 0x800, 0x10000][usize::from(len) - 2]);
        let last = if (HIGH.0..=LOW.1).contains(&last) { HIGH.0 - 1 } else { last };
        Some((first, last.min(SCALARS[1].1))).filter(|(first, last)| first <= last)
    }

    /// Those of [`Self::ranges`] whose usual spelling starts this way.
    pub fn usual_ranges(self) -> Ranges {
        match self {
            Self::None | Self::Utf8 { .. } => self.ranges(),
            Self::Backslash { high: 0 } => SmallVec::from_slice(&ESCAPED),
            Self::Hex { high: 0, unit, left } => clip(&HEX_ESCAPED, span(unit, 4 * left)),
            _ => Ranges::new(),
        }
    }

    /// Where any character will do, one value for all the UTF-8 sequences that allow the same
    /// further bytes.
    pub fn of_any_char(self) -> Self {
        match (self, self.utf8_range()) {
            (Self::Utf8 { left, .. }, Some((first, last)))
                if last - first + 1 == 1 << (6 * left) =>
            {
                Self::Utf8 { bits: 1 << (6 * (3 - left)), len: 4, left }
            }
            _ => self,
        }
    }

    /// The value as one number, for a cache key. Different values give different numbers.
    pub fn code(self) -> u64 {
        let pack = |tag: u64, a: u16, b: u16, c: u8| {
            tag << 40 | u64::from(a) << 24 | u64::from(b) << 8 | u64::from(c)
        };
        match self {
            Self::None => 0,
            Self::Utf8 { bits, len, left } => pack(1, bits, len.into(), left),
            Self::Backslash { high } => pack(2, high, 0, 0),
            Self::Hex { high, unit, left } => pack(3, high, unit, left),
            Self::High(high) => pack(4, high, 0, 0),
        }
    }

    fn push_rare(self, byte: u8) -> Option<Decoded> {
        let whole =
            |code: u32, is_usual: bool| Some(Decoded::Char(char::from_u32(code)?, is_usual));
        let next = match (self, byte) {
            (Self::None, 0xC2..=0xF4) => {
                let len = byte.leading_ones() as u8;
                Self::Utf8 { bits: (byte & (0x7F >> len)).into(), len, left: len - 1 }
            }
            (Self::Utf8 { bits, left: 1, .. }, 0x80..=0xBF) => {
                return whole(u32::from(bits) << 6 | u32::from(byte & 0x3F), true);
            }
            (Self::Utf8 { bits, len, left }, 0x80..=0xBF) => {
                Self::Utf8 { bits: bits << 6 | u16::from(byte & 0x3F), len, left: left - 1 }
            }
            (Self::High(high), b'\\') => Self::Backslash { high },
            (Self::Backslash { high }, b'u') => Self::Hex { high, unit: 0, left: 4 },
            (Self::Backslash { high: 0 }, _) => {
                let index = b"\"\\/bfnrt".iter().position(|&letter| letter == byte)?;
                return whole(b"\"\\/\x08\x0C\n\r\t"[index].into(), byte != b'/');
            }
            (Self::Hex { high, unit, left }, _) => {
                let unit = unit << 4 | char::from(byte).to_digit(16)? as u16;
                let code = u32::from(unit);
                match (left, high) {
                    (2.., _) => Self::Hex { high, unit, left: left - 1 },
                    (_, 0) if (HIGH.0..=HIGH.1).contains(&code) => Self::High(unit),
                    (_, 0) => {
                        let needs_hex = !clip(&HEX_ESCAPED, (code, code)).is_empty();
                        return whole(code, needs_hex && !byte.is_ascii_uppercase());
                    }
                    _ => return whole(pair(high.into(), code), false),
                }
            }
            _ => return None,
        };
        (next.utf8_range().is_some() || !next.ranges().is_empty()).then_some(Decoded::Pending(next))
    }
}

/// A text as it stands between a JSON string's quotes, in its usual spelling.
pub fn escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}

/// The numbers that start with `bits` and have `open` more bits.
fn span(bits: u16, open: u8) -> (u32, u32) {
    (u32::from(bits) << open, ((u32::from(bits) + 1) << open) - 1)
}

/// The parts of `ranges` that lie within one range.
fn clip(ranges: &[(u32, u32)], (first, last): (u32, u32)) -> Ranges {
    let clipped = ranges.iter().map(|range| (range.0.max(first), range.1.min(last)));
    clipped.filter(|(first, last)| first <= last).collect()
}

/// The code point of a surrogate pair.
fn pair(high: u32, low: u32) -> u32 {
    0x10000 + ((high - HIGH.0) << 10) + (low - LOW.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Decodes one character, checking that every half-read form allows for it.
    fn decode(bytes: &[u8]) -> Option<(char, bool)> {
        let mut partials = vec![PartialChar::None];
        for &byte in bytes {
            match partials.last()?.push(byte) {
                Decoded::Pending(partial) => partials.push(partial),
                Decoded::Char(c, is_usual) => {
                    let has = |ranges: Ranges| !clip(&ranges, (c.into(), c.into())).is_empty();
                    assert!(partials.iter().all(|partial| has(partial.ranges())));
                    assert!(
                        !is_usual || partials.iter().all(|partial| has(partial.usual_ranges()))
                    );
                    return Some((c, is_usual));
                }
                Decoded::ClosingQuote | Decoded::Invalid => return None,
            }
        }
        panic!("{bytes:?} is still pending");
    }

    #[test]
    fn the_usual_spelling_is_what_serialisers_write() {
        for c in ('\0'..=char::MAX).filter(|&c| c < '\u{900}' || u32::from(c) % 61 == 0) {
            let usual = serde_json::to_string(&c).unwrap();
            assert_eq!(decode(&usual.as_bytes()[1..]), Some((c, true)));
            let units = c.encode_utf16(&mut [0; 2]).to_vec();
            let escaped: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
            assert_eq!(decode(escaped.as_bytes()), Some((c, usual.contains(&escaped))));
        }
    }

    #[test]
    fn a_hopeless_prefix_is_refused_at_once() {
        let prefixes: [&[u8]; 10] = [
            b"\n",
            b"\xC0",
            b"\xE0\x80",
            b"\xED\xA0",
            b"\xF4\x90",
            b"\\x",
            b"\\udc",
            b"\\ud800a",
            b"\\ud800\\n",
            b"\\ud800\\u0",
        ];
        for prefix in prefixes {
            assert_eq!(decode(prefix), None, "{prefix:?}");
        }
    }
}
