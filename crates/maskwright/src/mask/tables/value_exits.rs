//! The tokens that end a JSON value and go on. Syntax alone tells where in a token the value ends.

use super::trie::{TrieNodeId, Tries};
use crate::grammar::parser::ByteSet;

/// For the values that stand at one place and depth.
#[derive(Default)]
pub struct ValueExits {
    pub ends: Vec<ValueExit>,
    /// Those that go on with blanks alone, which a lone value's mask allows.
    pub before_whitespace: Vec<u32>,
}

/// A start of tokens after which the value is over.
pub struct ValueExit {
    pub text: Box<[u8]>,
    /// Its node in the raw trie, and the bytes that lead on from there.
    pub node: TrieNodeId,
    pub next: ByteSet,
}

impl ValueExits {
    /// Adds a token in which the value ends after `len` bytes.
    pub fn add(&mut self, token: u32, text: &[u8], len: usize, root: TrieNodeId, tries: &Tries) {
        let (text, rest) = text.split_at(len);
        if rest.iter().all(u8::is_ascii_whitespace) {
            self.before_whitespace.push(token);
        }
        let node = text.iter().try_fold(root, |id, &byte| tries.child(tries.node(id), byte));
        if let Some(node) = node.filter(|&node| self.ends.iter().all(|end| end.node != node)) {
            let next = tries.child_bytes(tries.node(node)).iter().copied().collect();
            self.ends.push(ValueExit { text: text.into(), node, next });
        }
    }
}
