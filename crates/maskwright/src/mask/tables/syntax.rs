//! Reads a token as JSON's syntax does, whatever the schema.
//!
//! Outside strings, most tokens are not JSON at all, and most of the rest differ only in their
//! whitespace. Dropping the former and stripping the latter leaves a few hundred trie nodes.
//!
//! ```text
//! in a gap:   `\n  },`  ->  `},`      `1  ]`  ->  `1 ]`      `hello`  ->  dropped
//! ```
//!
//! One space stays after a number or a constant, because it ends it: `1 2` is not `12`.

use smallvec::SmallVec;

use crate::json::automaton::{Lexeme, State};
use crate::lexeme::{EndChars, PartialChar};

/// The part of JSON's syntax that the next byte falls in, like a lexer's mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SyntaxMode {
    /// Between values and punctuation.
    Gap,
    /// After a byte of a number or a constant, which whitespace would end.
    Scalar,
    String,
    /// In a string, after a backslash.
    Escape,
}

impl SyntaxMode {
    pub const ALL: [Self; 4] = [Self::Gap, Self::Scalar, Self::String, Self::Escape];

    #[inline]
    pub fn of(state: &State) -> Self {
        match &state.lexeme {
            Lexeme::Gap { .. } => Self::Gap,
            Lexeme::Constant { .. } | Lexeme::Number(_) => Self::Scalar,
            Lexeme::String(_, cursor)
                if matches!(cursor.partial, PartialChar::Backslash { .. }) =>
            {
                Self::Escape
            }
            Lexeme::String(..) => Self::String,
        }
    }

    /// The mode after `byte`, if JSON can have that byte here.
    pub fn after(self, byte: u8) -> Option<Self> {
        Some(match (self, byte) {
            (Self::String | Self::Escape, ..0x20) => return None,
            (Self::String, b'"') => Self::Gap,
            (Self::String, b'\\') => Self::Escape,
            (Self::String, _)
            | (Self::Escape, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' | b'u') => {
                Self::String
            }
            (Self::Escape, _) => return None,
            (_, b'"') => Self::String,
            (_, b' ' | b'\t' | b'\n' | b'\r' | b'{' | b'}' | b'[' | b']' | b',' | b':') => {
                Self::Gap
            }
            _ if byte.is_ascii_digit() || b"+-.Etruefalsn".contains(&byte) => Self::Scalar,
            _ => return None,
        })
    }

    pub fn is_in_string(self) -> bool {
        matches!(self, Self::String | Self::Escape)
    }
}

/// The whitespace that was stripped from a token, and what the token does to the stack.
#[derive(Default)]
pub struct TokenShape {
    /// The length of the whitespace at its start, and of its longest later run.
    pub leading_whitespace: u32,
    pub later_whitespace: u32,
    /// How far below its starting depth it goes, and how far above.
    pub closes: u32,
    pub opens: u32,
    /// Its commas, where several in a row count as one.
    pub commas: u32,
    /// What it adds last to each string that it closes.
    pub last_chars: EndChars,
    /// What it adds first to each string that it opens after a comma.
    pub first_chars: EndChars,
    /// The bytes that it adds to the string that it starts in, if it closes that.
    pub last_bytes: u32,
    /// Where it would end a value that has begun: (the value's open containers, bytes to its end).
    pub value_ends: SmallVec<[(u32, usize); 2]>,
    /// Whether all of it can be JSON. If not, the other fields describe the prefix that can.
    pub is_whole: bool,
}

/// Appends the token's path: its text without the whitespace that means nothing.
pub fn strip_whitespace(text: &[u8], mut mode: SyntaxMode, path: &mut Vec<u8>) -> TokenShape {
    let mut shape = TokenShape::default();
    let (start, mut run, mut depth) = (path.len(), 0, 0_i64);
    let (mut last, mut is_in_first_string) = (EndChars::default(), mode.is_in_string());
    for (offset, &byte) in text.iter().enumerate() {
        let Some(next) = mode.after(byte) else { return shape };
        let before = std::mem::replace(&mut mode, next);
        if before.is_in_string() {
            path.push(byte);
            last = match (before, mode) {
                (_, SyntaxMode::Gap) => {
                    shape.last_chars = shape.last_chars.or(last);
                    if std::mem::take(&mut is_in_first_string) {
                        shape.last_bytes = offset as u32;
                        shape.value_ends.push((0, offset + 1));
                    }
                    EndChars::default()
                }
                _ if last == EndChars::ANY => last,
                (SyntaxMode::Escape, _) if byte == b'u' => EndChars::ANY,
                (SyntaxMode::Escape, _) => EndChars::ESCAPED,
                _ => EndChars::of(Some(&byte)),
            };
        } else if byte.is_ascii_whitespace() {
            run += 1;
            let longest = if run as usize > offset {
                &mut shape.leading_whitespace
            } else {
                &mut shape.later_whitespace
            };
            *longest = run.max(*longest);
            path.extend((before == SyntaxMode::Scalar).then_some(b' '));
        } else {
            run = 0;
            depth += i64::from(b"{[".contains(&byte)) - i64::from(b"}]".contains(&byte));
            if -depth > i64::from(shape.closes) {
                shape.closes += 1;
                shape.value_ends.push((shape.closes, offset + 1));
            }
            shape.opens = shape.opens.max(u32::try_from(depth).unwrap_or(0));
            shape.commas += u32::from(byte == b',' && path[start..].last() != Some(&b','));
            if byte == b'"' && shape.commas > 0 {
                shape.first_chars = shape.first_chars.or(first_char(&text[offset + 1..]));
            }
            path.push(byte);
        }
    }
    TokenShape { is_whole: true, ..shape }
}

/// The first character of a string that starts with `text`. A `\u` with digits may be any.
fn first_char(text: &[u8]) -> EndChars {
    match text {
        [] | [b'"', ..] => EndChars::EMPTY_STRING,
        [b'\\', b'u', _, ..] => EndChars::ANY,
        [b'\\', ..] => EndChars::ESCAPED,
        _ => EndChars::of(text.first()),
    }
}
