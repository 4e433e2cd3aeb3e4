//! The bytes that each token of a model stands for.
//!
//! Tokenizers spell tokens in their own ways. The readers of `tokenizer`, [`tiktoken`] and
//! [`tekken`] files undo that, so that the rest of the library sees only bytes:
//!
//! ```text
//! `Ġyes` (byte-level), `▁yes` (SentencePiece), `IHllcw==` (tiktoken)  -->  b" yes"
//! `<0x0A>` (byte fallback)                                            -->  b"\n"
//! ```
//!
//! This is plain data. Nothing here knows of grammars or masks.

mod builder;
mod error;
mod tekken;
#[cfg(test)]
mod tests;
mod tiktoken;
#[cfg(feature = "tokenizers")]
mod tokenizer;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use builder::VocabularyBuilder;
pub use error::VocabularyError;

/// A model's tokens: the bytes of each id, and which ids are special or stop the output.
///
/// Clones share their storage. Several ids may have the same bytes.
///
/// ```
/// use maskwright::Vocabulary;
///
/// let vocabulary = Vocabulary::builder(vec![b"{".to_vec(), b"}".to_vec(), b"</s>".to_vec()])
///     .special_tokens([2])
///     .stop_tokens([2])
///     .logits_width(64)
///     .build()?;
/// assert_eq!(vocabulary.token_bytes(1), Some(&b"}"[..]));
/// assert_eq!(vocabulary.mask_words(), 2);
/// # Ok::<(), maskwright::VocabularyError>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Vocabulary(Arc<Tokens>);

#[derive(PartialEq, Eq)]
struct Tokens {
    /// The bytes of all tokens, end to end.
    bytes: Vec<u8>,
    /// Token `id` is `bytes[offsets[id]..offsets[id + 1]]`.
    offsets: Vec<u32>,
    /// One for each id below the logits width.
    roles: Vec<TokenRole>,
    /// A copy of each text of up to seven bytes, with its length last, so that reading a token
    /// misses the CPU's cache once and not twice. The length of any other token is 0.
    short_texts: Vec<[u8; 8]>,
    stop_tokens: Vec<u32>,
    /// The special and stop tokens that have bytes, in the order of those.
    markers: Vec<u32>,
    /// In ascending order.
    added_tokens: Vec<u32>,
    /// The added tokens that are text and look like markers, in the order of their bytes.
    control_tokens: Vec<u32>,
    drops_leading_space: bool,
    /// The tokens that begin an output with other bytes than their own less a leading space.
    irregular_first_tokens: BTreeMap<u32, Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TokenRole {
    Text,
    Special,
    /// Not marked special, yet never text: an empty token or a stop token.
    Silent,
}

impl Vocabulary {
    /// The largest logits width. It keeps a mistyped id from claiming gigabytes.
    pub const MAX_LOGITS_WIDTH: usize = 1 << 22;

    /// Starts a vocabulary from each token's bytes, by id. An unused id has no bytes.
    ///
    /// [`VocabularyBuilder`] can also start from a tokenizer's file.
    pub fn builder(token_bytes: Vec<Vec<u8>>) -> VocabularyBuilder {
        VocabularyBuilder::new(token_bytes)
    }

    /// The number of logits that the model gives at each step, and so of bits in a mask.
    #[inline]
    pub fn logits_width(&self) -> usize {
        self.0.roles.len()
    }

    /// The number of 32-bit words in a mask.
    #[inline]
    pub fn mask_words(&self) -> usize {
        self.logits_width().div_ceil(32)
    }

    /// The token's bytes: empty for an unused id, and `None` at or past the logits width.
    #[inline]
    pub fn token_bytes(&self, id: u32) -> Option<&[u8]> {
        self.role(id).map(|_| self.bytes_at(id as usize))
    }

    /// Whether decoding drops the space that an output's first token begins with, as SentencePiece
    /// does.
    #[inline]
    pub fn drops_leading_space(&self) -> bool {
        self.0.drops_leading_space
    }

    /// The bytes that the token has as the first of an output. They differ from its
    /// [usual ones](Self::token_bytes) only where decoding [drops a space](Self::drops_leading_space).
    pub fn first_token_bytes(&self, id: u32) -> Option<&[u8]> {
        match self.text(id).filter(|_| self.drops_leading_space()) {
            Some(text) => match self.0.irregular_first_tokens.get(&id) {
                Some(bytes) => Some(bytes),
                None => Some(without_leading_space(text)),
            },
            None => self.token_bytes(id),
        }
    }

    /// The [exceptions](VocabularyBuilder::first_token_bytes) to dropping one leading space, in
    /// ascending order.
    pub fn irregular_first_tokens(&self) -> impl Iterator<Item = u32> {
        self.0.irregular_first_tokens.keys().copied()
    }

    /// Whether the token is special, and so never matches text that spells the same bytes.
    #[inline]
    pub fn is_special(&self, id: u32) -> bool {
        self.role(id) == Some(TokenRole::Special)
    }

    /// The tokens that end the output, in ascending order. There is at least one.
    #[inline]
    pub fn stop_tokens(&self) -> &[u32] {
        &self.0.stop_tokens
    }

    /// The [added tokens](VocabularyBuilder::added_tokens) that are text, in ascending order.
    pub fn added_tokens(&self) -> &[u32] {
        &self.0.added_tokens
    }

    /// The token's bytes if it can match text: it is in range, and not special, a stop or empty.
    #[inline]
    pub(crate) fn text(&self, id: u32) -> Option<&[u8]> {
        match self.0.short_texts.get(id as usize)? {
            [.., 0] => (self.role(id)? == TokenRole::Text).then(|| self.bytes_at(id as usize)),
            [text @ .., len] => text.get(..usize::from(*len)),
        }
    }

    /// The token's [text](Self::text), at the start of an output or later. A first one may be empty.
    #[inline]
    pub(crate) fn text_in_output(&self, id: u32, is_first: bool) -> Option<&[u8]> {
        let text = self.text(id)?;
        if is_first { self.first_token_bytes(id) } else { Some(text) }
    }

    /// What the token adds to an output, at its start or later. A special token is spelt out.
    pub fn bytes_in_output(&self, id: u32, is_first: bool) -> &[u8] {
        if is_first { self.first_token_bytes(id) } else { self.token_bytes(id) }.unwrap_or_default()
    }

    /// The first place where `text` spells a special or stop token, the longest there, and the ids
    /// that have this spelling.
    pub(crate) fn find_marker(&self, text: &str) -> Option<(Range<usize>, &[u32])> {
        self.find(&self.0.markers, text)
    }

    /// Whether some token holds `text`, which is not empty, and more after it.
    pub(crate) fn has_token_past(&self, text: &[u8]) -> bool {
        let Tokens { bytes, offsets, .. } = &*self.0;
        let (finder, mut from) = (memchr::memmem::Finder::new(text), 0);
        while let Some(start) = finder.find(&bytes[from..]).map(|at| from + at) {
            let end = offsets[offsets.partition_point(|&offset| offset as usize <= start)];
            if start + text.len() < end as usize {
                return true;
            }
            from = start + 1;
        }
        false
    }

    /// The control tokens that `text` spells: added tokens such as `</think>` that are not special.
    pub(crate) fn control_tokens_in(&self, mut text: &str) -> impl Iterator<Item = u32> {
        let spellings = std::iter::from_fn(move || {
            let (span, ids) = self.find(&self.0.control_tokens, text)?;
            text = &text[span.end..];
            Some(ids)
        });
        spellings.flatten().copied()
    }

    /// Like [`Self::find_marker`], among `tokens`, which are in the order of their bytes.
    fn find<'t>(&self, tokens: &'t [u32], text: &str) -> Option<(Range<usize>, &'t [u32])> {
        let bytes_of = |id: &u32| self.bytes_at(*id as usize);
        let firsts = bytes_of(tokens.first()?)[0]..=bytes_of(tokens.last()?)[0];
        let starts = text.char_indices().map(|(start, _)| start);
        starts.filter(|&start| firsts.contains(&text.as_bytes()[start])).find_map(|start| {
            let (mut candidates, mut longest) = (tokens, None);
            for (depth, byte) in text.as_bytes()[start..].iter().enumerate() {
                let order = |id: &u32| bytes_of(id).get(depth).cmp(&Some(byte));
                candidates = &candidates[candidates.partition_point(|id| order(id).is_lt())..];
                candidates = &candidates[..candidates.partition_point(|id| order(id).is_eq())];
                let whole = candidates.partition_point(|id| bytes_of(id).len() == depth + 1);
                if candidates.is_empty() {
                    break;
                } else if whole > 0 && text.is_char_boundary(start + depth + 1) {
                    longest = Some((start..start + depth + 1, &candidates[..whole]));
                }
            }
            longest
        })
    }

    #[inline]
    fn role(&self, id: u32) -> Option<TokenRole> {
        self.0.roles.get(id as usize).copied()
    }

    #[inline]
    fn bytes_at(&self, index: usize) -> &[u8] {
        let Tokens { bytes, offsets, .. } = &*self.0;
        &bytes[offsets[index] as usize..offsets[index + 1] as usize]
    }
}

fn without_leading_space(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b" ").unwrap_or(bytes)
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocabulary")
            .field("logits_width", &self.logits_width())
            .field("stop_tokens", &self.stop_tokens())
            .finish_non_exhaustive()
    }
}
