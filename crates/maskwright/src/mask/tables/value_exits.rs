//! The tokens that end a JSON value and go on into the grammar around it. Syntax alone tells where
//! in a token the value ends, so the tables can list them.
//!
//! ```text
//! with one object open:   `}</`  ->  the value ends after `}`, and `</` is the grammar's
//! ```

use super::trie::{TrieNodeId, Tries};
use crate::lexeme::ByteSet;

/// For the values in one syntax mode, with one number of open containers.
#[derive(Default)]
pub struct ValueExits {
    pub ends: Vec<ValueExit>,
    /// The tokens with only whitespace after the value. A lone value's mask allows them, but in a
    /// grammar that whitespace is not the value's.
    pub before_whitespace: Vec<u32>,
    /// All the tokens that go on after the value.
    pub leaving: Vec<u32>,
}

/// A prefix of some tokens, after which the value is over.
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
        self.leaving.push(token);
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
