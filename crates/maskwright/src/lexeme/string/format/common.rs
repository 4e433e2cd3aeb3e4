//! Pieces of pattern that several formats use.

pub const HEX: &str = "[0-9A-Fa-f]";

/// The range of all that is not ASCII, for use in a class.
pub const WIDE: &str = r"\x80-\u{10FFFF}";

/// Limits a pattern that runs from the start of the string to its end.
pub fn at_most(length: usize, pattern: &str) -> String {
    format!("(?=[^]{{0,{length}}}$){pattern}")
}
