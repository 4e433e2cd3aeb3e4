//! A model's tokens.

use std::ffi::c_char;
use std::mem::offset_of;

use maskwright::{Vocabulary, VocabularyBuilder, VocabularyError};

use crate::boundary::{free, query};
use crate::error::{give, mw_error};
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
    /// Whether decoding drops the space that an output's first token begins with, as SentencePiece
    /// does. A tokenizer.json tells this itself.
    pub drops_leading_space: bool,
    /// NULL, or the name of each of the `special_tokens`, for those that have no bytes yet. A marker
    /// finds its token by that name. An empty one names nothing.
    pub special_token_names: *const mw_bytes,
    /// The ids that were added to the tokenizer after its training, besides those that a
    /// tokenizer.json lists. Where a constraint uses one as a marker, such as Qwen3's `</think>`,
    /// its JSON strings do not take that token.
    pub added_tokens: *const u32,
    /// The number of `added_tokens`.
    pub added_token_count: usize,
}

/// The size of the options in version 0.1.0.
const FIRST_OPTIONS_SIZE: usize = offset_of!(mw_vocabulary_options, drops_leading_space);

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
    give(out, error, || unsafe {
        let tokens = ffi::array("tokens", tokens, token_count)?.iter();
        let tokens = tokens.map(|token| Ok(ffi::bytes("data", token.data, token.length)?.to_vec()));
        build(Vocabulary::builder(tokens.collect::<Outcome<_>>()?), options)
    })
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
    give(out, error, || unsafe {
        build(read_tokenizer(ffi::bytes("json", json, length)?)?, options)
    })
}

/// Makes a vocabulary from the contents of a tiktoken file, such as Llama 3's tokenizer.model. The
/// file holds no special tokens: give their ids and names in `options`.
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
    give(out, error, || unsafe {
        build(VocabularyBuilder::from_tiktoken(ffi::text("text", text, length)?)?, options)
    })
}

/// Makes a vocabulary from the contents of Mistral's tekken.json, with its special tokens.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mw_vocabulary_from_tekken_json(
    json: *const c_char,
    length: usize,
    options: *const mw_vocabulary_options,
    out: Option<&mut *mut mw_vocabulary>,
    error: Option<&mut *mut mw_error>,
) -> mw_status {
    // SAFETY: the caller vouches for the text and the options.
    give(out, error, || unsafe {
        build(VocabularyBuilder::from_tekken_json(ffi::bytes("json", json, length)?)?, options)
    })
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
    query(vocabulary, |it| it.0.token_bytes(token).map(mw_bytes::from).unwrap_or_default())
}

/// Like `mw_vocabulary_token_bytes`, for the first token of an output, which may lose a space.
#[unsafe(no_mangle)]
pub extern "C" fn mw_vocabulary_first_token_bytes(
    vocabulary: Option<&mw_vocabulary>,
    token: u32,
) -> mw_bytes {
    query(vocabulary, |it| it.0.first_token_bytes(token).map(mw_bytes::from).unwrap_or_default())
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
    let options = unsafe { ffi::grown_options(options, FIRST_OPTIONS_SIZE) }?;
    let name_count =
        if options.special_token_names.is_null() { 0 } else { options.special_token_count };
    // SAFETY: the contract covers the arrays.
    let (stop, special, added, names) = unsafe {
        (
            ffi::array("stop_tokens", options.stop_tokens, options.stop_token_count)?,
            ffi::array("special_tokens", options.special_tokens, options.special_token_count)?,
            ffi::array("added_tokens", options.added_tokens, options.added_token_count)?,
            ffi::texts("special_token_names", options.special_token_names, name_count)?,
        )
    };
    let named = names.into_iter().zip(special.iter().copied()).filter(|(name, _)| !name.is_empty());
    let mut builder = builder
        .stop_tokens(stop.iter().copied())
        .special_tokens(special.iter().copied())
        .named_special_tokens(named)
        .added_tokens(added.iter().copied());
    if options.drops_leading_space {
        builder = builder.drops_leading_space(true);
    }
    if options.logits_width != 0 {
        builder = builder.logits_width(options.logits_width);
    }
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
