//! For each of many keys, the tokens that it starts with.
//!
//! Each key of an object leaves a new set of keys to come. Walking the trie for all of them again
//! would cost a wide object the square of its width.

use crate::lexeme::Words;
use crate::mask::canvas::Canvas;
use crate::mask::tables::{TrieNode, Tries};
use crate::support::{Bits, Weigh};

pub struct Prefixes {
    tokens: Vec<u32>,
    /// Where each word's tokens start, and where the last one's end.
    starts: Vec<usize>,
}

impl Prefixes {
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

    pub fn paint(&self, allowed: &Bits, canvas: &mut Canvas) {
        for word in allowed.iter().take_while(|word| word + 1 < self.starts.len()) {
            canvas.add(&self.tokens[self.starts[word]..self.starts[word + 1]]);
        }
    }
}

impl Weigh for Prefixes {
    fn bytes(&self) -> usize {
        size_of_val(&*self.tokens) + size_of_val(&*self.starts)
    }
}
