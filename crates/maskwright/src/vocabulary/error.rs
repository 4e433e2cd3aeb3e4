//! Why a vocabulary could not be read or built.

use super::Vocabulary;

/// Why a vocabulary could not be read or built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VocabularyError {
    /// Without a stop token no output could ever finish.
    #[error("no stop token was given: pass the model's end-of-sequence ids")]
    NoStopToken,
    /// The model could never choose this stop token.
    #[error("stop token {token} is out of range: the logits width is {width}")]
    StopTokenOutOfRange {
        /// The id.
        token: u32,
        /// The logits width.
        width: usize,
    },
    /// An id is not below [`Vocabulary::MAX_LOGITS_WIDTH`].
    #[error("token id {token} is too large: ids must be below {max}", max = Vocabulary::MAX_LOGITS_WIDTH)]
    IdTooLarge {
        /// The id.
        token: u32,
    },
    /// The logits width is above [`Vocabulary::MAX_LOGITS_WIDTH`].
    #[error("the logits width {width} is too large: the most is {max}", max = Vocabulary::MAX_LOGITS_WIDTH)]
    TooWide {
        /// The logits width.
        width: usize,
    },
    /// The tokens hold 4 GiB or more between them.
    #[error("the tokens hold 4 GiB or more between them")]
    TooManyBytes,
    /// A special token was named, but its id stands for other bytes.
    #[error("cannot name token {token} {name:?}: that id already has other bytes")]
    IdTaken {
        /// The id.
        token: u32,
        /// The name.
        name: String,
    },
    /// What was given as a first token's bytes is not the token less some of its spaces.
    #[error("as a first token, token {token} may only lose spaces")]
    FirstTokenBytes {
        /// The id.
        token: u32,
    },
    /// A line of a tiktoken file is wrong.
    #[error("malformed tiktoken file at line {line}: {reason}")]
    MalformedTiktoken {
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        reason: String,
    },
    /// The text could not be loaded as a `tekken.json`.
    #[error("cannot load the tekken.json: {reason}")]
    MalformedTekken {
        /// What is wrong, and where.
        reason: String,
    },
    /// The text could not be loaded as a `tokenizer.json`.
    #[error("cannot load the tokenizer.json: {reason}")]
    MalformedTokenizer {
        /// What is wrong, and where if that is known.
        reason: String,
    },
    /// The tokenizer is valid, but does not give each token the same bytes wherever it stands.
    #[error("cannot tell the exact bytes of this tokenizer's tokens: {reason}")]
    UnsupportedTokenizer {
        /// The part of the tokenizer that is the cause.
        reason: String,
    },
}
