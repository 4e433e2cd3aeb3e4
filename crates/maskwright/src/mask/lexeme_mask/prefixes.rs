//! For each word of a long list, the tokens that are prefixes of it.
//!
//! Each key of an object leaves a new set of keys to come. Walking the trie for all of them again
//! would cost a wide object the square of its width.
//!
//! ```text
//! name  ->  the tokens `n`, `na` and `name`
//! ```

use crate::lexeme::Words;
use crate::mask::tables::{TrieNode, Tries};
use crate::mask::token_mask::MaskWriter;
use crate::support::{Bits, Weigh};

pub struct WordPrefixes {
    tokens: Vec<u32>,
    /// Where each word's tokens start, and where the last one's end.
    starts: Vec<usize>,
}

impl WordPrefixes {
    /// Only tokens without a quote or an escape are listed.
    pub fn new(words: &Words, root: &TrieNode, tries: &Tries) -> Self {
        let (mut tokens, mut starts) = (Vec::new(), vec![0]);
        for word in words.iter() {
            let mut node = root;
            for byte in word.bytes().take_while(|byte| !matches!(byte, b'"' | b'\\')) {
                let Some(child) = tries.child(node, byte) else { break };
                node = tries.node(child);
                tokens.extend_from_slice(tries.tokens(node.own()));
            }
            starts.push(tokens.len());
        }
        Self { tokens, starts }
    }

    pub fn write(&self, allowed: &Bits, out: &mut MaskWriter) {
        for word in allowed.iter().take_while(|word| word + 1 < self.starts.len()) {
            out.add(&self.tokens[self.starts[word]..self.starts[word + 1]]);
        }
    }
}

impl Weigh for WordPrefixes {
    fn bytes(&self) -> usize {
        size_of_val(&*self.tokens) + size_of_val(&*self.starts)
    }
}
