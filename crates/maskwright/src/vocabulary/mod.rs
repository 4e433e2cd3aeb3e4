//! The bytes that each token of a model stands for.
//!
//! This is plain data. Nothing here knows of grammars or masks.

mod builder;
mod error;
#[cfg(test)]
mod tests;
mod tiktoken;
#[cfg(feature = "tokenizers")]
mod tokenizer;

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
    roles: Vec<Role>,
    /// A copy of each text of up to seven bytes, with its length last, so that reading a token
    /// misses the CPU's cache once and not twice. The length of any other token is 0.
    short_texts: Vec<[u8; 8]>,
    stop_tokens: Vec<u32>,
    /// The special and stop tokens that have bytes, in the order of those.
    markers: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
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

    /// Whether the token is special, and so never matches text that spells the same bytes.
    #[inline]
    pub fn is_special(&self, id: u32) -> bool {
        self.role(id) == Some(Role::Special)
    }

    /// The tokens that end the output, in ascending order. There is at least one.
    #[inline]
    pub fn stop_tokens(&self) -> &[u32] {
        &self.0.stop_tokens
    }

    /// The token's bytes if it can match text: it is in range, and not special, a stop or empty.
    #[inline]
    pub(crate) fn text(&self, id: u32) -> Option<&[u8]> {
        match self.0.short_texts.get(id as usize)? {
            [.., 0] => (self.role(id)? == Role::Text).then(|| self.bytes_at(id as usize)),
            [text @ .., len] => text.get(..usize::from(*len)),
        }
    }

    /// The first place where `text` spells a special or stop token, the longest there, and the ids
    /// that have this spelling.
    pub(crate) fn find_marker(&self, text: &str) -> Option<(Range<usize>, &[u32])> {
        let bytes_of = |id: &u32| self.bytes_at(*id as usize);
        let markers = &self.0.markers;
        let firsts = bytes_of(markers.first()?)[0]..=bytes_of(markers.last()?)[0];
        text.bytes().enumerate().filter(|(_, byte)| firsts.contains(byte)).find_map(|(start, _)| {
            let rest = &text.as_bytes()[start..];
            let candidates = &markers[markers.partition_point(|id| bytes_of(id)[0] < rest[0])..];
            let candidates = &candidates[..candidates.partition_point(|id| bytes_of(id) <= rest)];
            let spellings = candidates.chunk_by(|a, b| bytes_of(a) == bytes_of(b)).rev();
            let mut spans = spellings.map(|ids| (start..start + bytes_of(&ids[0]).len(), ids));
            spans.find(|(span, ids)| {
                text.get(span.clone()).map(str::as_bytes) == Some(bytes_of(&ids[0]))
            })
        })
    }

    #[inline]
    fn role(&self, id: u32) -> Option<Role> {
        self.0.roles.get(id as usize).copied()
    }

    #[inline]
    fn bytes_at(&self, index: usize) -> &[u8] {
        let Tokens { bytes, offsets, .. } = &*self.0;
        &bytes[offsets[index] as usize..offsets[index + 1] as usize]
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocabulary")
            .field("logits_width", &self.logits_width())
            .field("stop_tokens", &self.stop_tokens())
            .finish_non_exhaustive()
    }
}
