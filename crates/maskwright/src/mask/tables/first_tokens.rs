//! The tokens that read differently at the start of an output, where decoding drops a leading
//! space.

use super::node_set::TrieNodeSet;
use super::trie::{TrieNodeId, Tries};
use crate::mask::token_mask::TokenMask;
use crate::vocabulary::Vocabulary;

#[derive(Default)]
pub struct FirstTokens {
    /// The raw trie's node after one space, and the tokens at or below it.
    pub after_space: Option<(TrieNodeSet, TokenMask)>,
    /// Those that a walk from that node misses or reads wrongly, which are tried one by one.
    pub singles: Vec<u32>,
}

impl FirstTokens {
    pub fn new(vocabulary: &Vocabulary, tries: &Tries, root: TrieNodeId, too_long: &[u32]) -> Self {
        if !vocabulary.drops_leading_space() {
            return Self::default();
        }
        let node = tries.child(tries.node(root), b' ');
        let lone_spaces = node.map_or(&[][..], |node| tries.tokens(tries.node(node).own()));
        let singles = lone_spaces.iter().chain(too_long).copied();
        let after_space = node.map(|node| {
            let tokens = tries.tokens(tries.node(node).all());
            let mask = TokenMask::build(vocabulary.mask_words(), |out| out.add(tokens));
            (TrieNodeSet::new(vec![node], tries), mask)
        });
        Self { after_space, singles: singles.chain(vocabulary.irregular_first_tokens()).collect() }
    }
}
