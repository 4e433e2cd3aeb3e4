//! A 128-bit summary of a set of characters. If a string's automaton accepts all the characters
//! below a trie node in any order, the whole subtree is allowed without a walk.
//!
//! Each printable ASCII character has its own bit. Control characters always need a walk, so their
//! bits stand for blocks of the rest of Unicode.
//!
//! ```text
//! `né`  ->  bit 110 for `n`, and bit 3 for the block U+00C0..U+00FF
//! ```

use super::trie::{TrieNodeId, Tries};
use crate::lexeme::{Decoded, PartialChar};

pub type CharBits = u128;

pub const QUOTE: CharBits = 1 << b'"';

/// It also stands for control characters and broken UTF-8.
pub const BACKSLASH: CharBits = 1 << b'\\';

/// What always needs a walk.
pub const IRREGULAR: CharBits = QUOTE | BACKSLASH;

pub const PLAIN_ASCII: CharBits = u128::MAX << 0x20 & !IRREGULAR;

/// Every character beyond ASCII.
pub const WIDE: CharBits = (1 << 0x20) - 1;

/// Where each block starts. The spaces and line ends that `\S` and `.` leave out have blocks of
/// their own, so that those classes still hold the blocks around them whole.
const BLOCK_STARTS: [u32; 32] = [
    0x80, 0xA0, 0xA1, 0xC0, 0x100, 0x180, 0x370, 0x400, 0x500, 0x1680, 0x1681, 0x2000, 0x200B,
    0x2028, 0x202A, 0x202F, 0x2030, 0x205F, 0x2060, 0x3000, 0x3001, 0x3040, 0x3100, 0x4E00, 0x9FA6,
    0xAC00, 0xD7A4, 0xE000, 0xFEFF, 0xFF00, 0xFFFF, 0x10000,
];

/// Each block's bit, and its first and last code point.
pub fn blocks() -> impl Iterator<Item = (CharBits, u32, u32)> {
    let ends = BLOCK_STARTS[1..].iter().copied().chain([0x11_0000]);
    BLOCK_STARTS
        .into_iter()
        .zip(ends)
        .enumerate()
        .map(|(bit, (first, end))| (1 << bit, first, end - 1))
}

/// The 26 letters from `a` or from `A`.
pub const fn letters(first: char) -> CharBits {
    ((1 << 26) - 1) << first as u32
}

pub fn of_ascii(text: &str) -> CharBits {
    text.bytes().fold(0, |chars, byte| chars | 1 << byte)
}

/// The character that was decoded after `partial` or, if it is unfinished, all that it can become.
/// An escape counts as [`BACKSLASH`].
#[inline]
pub fn of_step(partial: PartialChar, decoded: Decoded) -> CharBits {
    match (partial, decoded) {
        (PartialChar::None | PartialChar::Utf8 { .. }, Decoded::Char(c, _)) => {
            of_range((c.into(), c.into()))
        }
        (_, Decoded::Pending(next)) => next.utf8_range().map_or(BACKSLASH, of_range),
        (_, Decoded::ClosingQuote) => QUOTE,
        _ => BACKSLASH,
    }
}

/// A token's first character, and its later ones.
pub fn chars_of_text(text: &[u8]) -> (CharBits, CharBits) {
    let (mut chars, mut is_later, mut partial) = ([0; 2], false, PartialChar::None);
    for (offset, &byte) in text.iter().enumerate() {
        match partial.push(byte) {
            Decoded::Pending(next @ PartialChar::Utf8 { .. }) if offset + 1 < text.len() => {
                partial = next
            }
            decoded => {
                chars[usize::from(is_later)] |= of_step(std::mem::take(&mut partial), decoded);
                is_later = true;
            }
        }
    }
    chars.into()
}

/// For each node in a string, the characters below it, with the one that it is in the middle of.
pub fn below_each_node(tries: &Tries) -> Vec<CharBits> {
    let mut below = vec![0; tries.node_count()];
    // Children are numbered after their parents, so this goes bottom up. A node in the middle of a
    // character is first read wrongly, and then corrected from the node where the character starts.
    for id in (0..below.len()).rev() {
        fill_below(tries, TrieNodeId::new(id), PartialChar::None, &mut below);
    }
    below
}

fn fill_below(tries: &Tries, id: TrieNodeId, partial: PartialChar, below: &mut [CharBits]) {
    let mut chars = 0;
    for (byte, child) in tries.edges(tries.node(id)) {
        let decoded = partial.push(byte);
        if let Decoded::Pending(next @ PartialChar::Utf8 { .. }) = decoded {
            fill_below(tries, child, next, below);
            if !tries.node(child).own().is_empty() {
                below[child.index()] |= of_step(partial, decoded);
            }
        } else {
            chars |= of_step(partial, decoded);
        }
        chars |= below[child.index()];
    }
    below[id.index()] = chars;
}

/// The bits for one ASCII character, or for a range of other ones.
#[inline]
fn of_range((first, last): (u32, u32)) -> CharBits {
    if last < 0x80 {
        return if first < 0x20 { BACKSLASH } else { 1 << first };
    }
    let blocks_up_to = |code: u32| BLOCK_STARTS.partition_point(|&start| start <= code);
    (1 << blocks_up_to(last)) - (1 << (blocks_up_to(first) - 1))
}
