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

    /// How many tokens of a span would still be written one by one.
    pub fn tokens_outside(&self, span: TokenSpan) -> usize {
        let covered = self.spans.iter().filter(|it| span.start <= it.start && it.end <= span.end);
        span.len() - covered.map(|it| it.len()).sum::<usize>()
    }
}
