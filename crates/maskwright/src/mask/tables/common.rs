//! Large spans of tokens of which a mask tends to allow all or none. One copy of a stored mask is
//! quicker than setting their bits.

use super::trie::{TokenSpan, Tries};
use crate::mask::token_mask::TokenMask;

#[derive(Default)]
pub struct CommonSpans {
    pub spans: [TokenSpan; 2],
    /// The masks of the first span, of the second, and of both.
    pub masks: Vec<TokenMask>,
}

impl CommonSpans {
    pub fn new(spans: [TokenSpan; 2], tries: &Tries, words: usize) -> Self {
        let [first, second] = spans.map(|span| tries.tokens(span));
        let sets = [first, second, &[first, second].concat()];
        Self { spans, masks: sets.map(|set| TokenMask::build(words, |out| out.add(set))).into() }
    }
}
