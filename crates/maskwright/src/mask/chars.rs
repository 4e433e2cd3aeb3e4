//! A 128-bit summary of a set of characters. If a string's automaton survives all the characters
//! below a trie node, the whole subtree is allowed without a walk.
//!
//! Each printable ASCII character has its own bit. A string holds no raw control characters, so
//! their bits stand for blocks of the rest of Unicode.

use super::trie::{TrieNodeId, Tries};
use crate::automaton::{Decoded, Partial};

pub type Chars = u128;

/// Quotes, escapes and broken UTF-8, which always need a walk.
pub const IRREGULAR: Chars = 1 << b'"' | 1 << b'\\';

pub const PLAIN_ASCII: Chars = u128::MAX << 0x20 & !IRREGULAR;

/// Where each block starts. The blanks and line ends that `\S` and `.` leave out have blocks of their
/// own, so that they do not spoil their neighbours.
const BLOCK_STARTS: [u32; 24] = [
    0x80, 0xA1, 0xC0, 0x100, 0x180, 0x370, 0x400, 0x500, 0x1680, 0x1681, 0x2000, 0x2060, 0x3000,
    0x3001, 0x3040, 0x3100, 0x4E00, 0x9FA6, 0xAC00, 0xD7A4, 0xE000, 0xFEFF, 0xFF00, 0x10000,
];

/// Each block's bit, and its first and last code point.
pub fn blocks() -> impl Iterator<Item = (Chars, u32, u32)> {
    let ends = BLOCK_STARTS[1..].iter().copied().chain([0x11_0000]);
    BLOCK_STARTS
        .into_iter()
        .zip(ends)
        .enumerate()
        .map(|(bit, (first, end))| (1 << bit, first, end - 1))
}

/// For each node, the characters below it, if it is at a character's boundary in a string.
pub fn below_each_node(tries: &Tries) -> Vec<Chars> {
    let mut below = vec![0; tries.node_count()];
    // Children come after their parents.
    for id in (0..below.len()).rev() {
        below[id] = below_node(tries, id as TrieNodeId, Partial::None, &below);
    }
    below
}

fn below_node(tries: &Tries, id: TrieNodeId, partial: Partial, below: &[Chars]) -> Chars {
    let of_edge = |(byte, child): (u8, TrieNodeId)| match partial.push(byte) {
        Decoded::Char(c, _) => of_range((c.into(), c.into())) | below[child as usize],
        Decoded::Pending(partial @ Partial::Utf8 { .. }) => {
            let unfinished = if tries.node(child).own().is_empty() {
                Default::default()
            } else {
                partial.ranges()
            };
            unfinished
                .into_iter()
                .map(of_range)
                .fold(below_node(tries, child, partial, below), |a, b| a | b)
        }
        _ => IRREGULAR,
    };
    tries.edges(tries.node(id)).map(of_edge).fold(0, |a, b| a | b)
}

/// The bits for one ASCII character, or for a range of other ones.
fn of_range((first, last): (u32, u32)) -> Chars {
    if last < 0x80 {
        return 1 << first;
    }
    let blocks_up_to = |code: u32| BLOCK_STARTS.partition_point(|&start| start <= code);
    (1 << blocks_up_to(last)) - (1 << (blocks_up_to(first) - 1))
}
