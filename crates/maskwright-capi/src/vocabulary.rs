//! A model's tokens.

use std::ffi::c_char;

use maskwright::{Vocabulary, VocabularyBuilder, VocabularyError};

use crate::boundary::{call, free, query};
use crate::error::mw_error;
use crate::ffi::{self, mw_bytes};
use crate::status::{Outcome, mw_status};

/// The largest logits width.
pub const MW_MAX_LOGITS_WIDTH: usize = 1 << 22;
const _: () = assert!(MW_MAX_LOGITS_WIDTH == Vocabulary::MAX_LOGITS_WIDTH);

/// A model's tokens: the bytes of each id, and which ids are special or stop the output. It never
/// changes, so threads may share it.
pub struct mw_vocabulary(pub(crate) Vocabulary);

/// What a list of tokens does not say about a model. At least one stop token must be given.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_vocabulary_options {
    /// `sizeof(mw_vocabulary_options)`.
    pub struct_size: usize,
    /// The ids that end the output. They are allowed once it is complete, and never match text.
    pub stop_tokens: *const u32,
    /// The number of `stop_tokens`.
    pub stop_token_count: usize,
    /// The ids that never match text, besides those that a tokenizer.json marks.
    pub special_tokens: *const u32,
    /// The number of `special_tokens`.
    pub special_token_count: usize,
    /// The number of logits that the model gives. Tokens at or past it are dropped, and ids between
    /// the last token and it are never allowed. The default is just enough for every id given.
    pub logits_width: usize,
}

/// Makes a vocabulary from each token's bytes, by id. An unused id has no bytes.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_from_tokens(
    tokens: *const mw_bytes,
    token_count: usize,
    options: *const mw_vocabulary_options,
    out: Option<&mut *mut mw_vocabulary>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    // SAFETY: the caller vouches for the array, for each token in it, and for the options.
    let make = || unsafe {
        let tokens = ffi::array("tokens", tokens, token_count)?.iter();
        let tokens = tokens.map(|token| Ok(ffi::bytes("data", token.data, token.length)?.to_vec()));
        build(Vocabulary::builder(tokens.collect::<Outcome<_>>()?), options)
    };
    call(error, || ffi::give(out, make))
}

/// Makes a vocabulary from the contents of a tokenizer.json: byte-level BPE or SentencePiece.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_from_tokenizer_json(
    json: *const c_char,
    length: usize,
    options: *const mw_vocabulary_options,
    out: Option<&mut *mut mw_vocabulary>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    // SAFETY: the caller vouches for the text and the options.
    let make = || unsafe { build(read_tokenizer(ffi::bytes("json", json, length)?)?, options) };
    call(error, || ffi::give(out, make))
}

/// Makes a vocabulary from the contents of a tiktoken file, such as Llama 3's tokenizer.model. The
/// file holds no special tokens: give their ids in `options`.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_from_tiktoken(
    text: *const c_char,
    length: usize,
    options: *const mw_vocabulary_options,
    out: Option<&mut *mut mw_vocabulary>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    // SAFETY: the caller vouches for the text and the options.
    let make = || unsafe {
        build(VocabularyBuilder::from_tiktoken(ffi::text("text", text, length)?)?, options)
    };
    call(error, || ffi::give(out, make))
}

/// The number of logits that the model gives at each step, and so of bits in a mask.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_logits_width(vocabulary: Option<&mw_vocabulary>) -> usize {
    query(vocabulary, |vocabulary| vocabulary.0.logits_width())
}

/// The number of 32-bit words in a mask.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_mask_words(vocabulary: Option<&mw_vocabulary>) -> usize {
    query(vocabulary, |vocabulary| vocabulary.0.mask_words())
}

/// The token's bytes, which live until this handle is freed. `data` is NULL at or past the logits
/// width.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_token_bytes(
    vocabulary: Option<&mw_vocabulary>,
    token: u32,
) -> mw_bytes {
    query(vocabulary, |vocabulary| {
        vocabulary.0.token_bytes(token).map(mw_bytes::from).unwrap_or_default()
    })
}

/// Whether the token is special, and so never matches text that spells the same bytes.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_is_special(vocabulary: Option<&mw_vocabulary>, token: u32) -> bool {
    query(vocabulary, |vocabulary| vocabulary.0.is_special(token))
}

/// The `*count` tokens that end the output, in ascending order. They live until this handle is
/// freed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_stop_tokens(
    vocabulary: Option<&mw_vocabulary>,
    count: Option<&mut usize>,
) -> *const u32 {
    ffi::lend(query(vocabulary, |vocabulary| Some(vocabulary.0.stop_tokens())), count)
}

/// Frees the handle. Compilers made from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_free(vocabulary: Option<Box<mw_vocabulary>>) {
    free(vocabulary);
}

/// # Safety
///
/// `options` is NULL, or it and its arrays are as long as they say.
unsafe fn build(
    builder: VocabularyBuilder,
    options: *const mw_vocabulary_options,
) -> Outcome<mw_vocabulary> {
    // SAFETY: that is this function's contract.
    let (stop, special, width) = unsafe {
        let options = ffi::options(options)?;
        (
            ffi::array("stop_tokens", options.stop_tokens, options.stop_token_count)?,
            ffi::array("special_tokens", options.special_tokens, options.special_token_count)?,
            options.logits_width,
        )
    };
    let builder = builder.stop_tokens(stop.iter().copied()).special_tokens(special.iter().copied());
    let builder = if width == 0 { builder } else { builder.logits_width(width) };
    Ok(mw_vocabulary(builder.build()?))
}

#[cfg(feature = "tokenizers")]
fn read_tokenizer(json: &[u8]) -> Result<VocabularyBuilder, VocabularyError> {
    VocabularyBuilder::from_tokenizer_json(json)
}

#[cfg(not(feature = "tokenizers"))]
fn read_tokenizer(_: &[u8]) -> Result<VocabularyBuilder, VocabularyError> {
    let reason = "the library was built without its `tokenizers` feature".into();
    Err(VocabularyError::UnsupportedTokenizer { reason })
}
