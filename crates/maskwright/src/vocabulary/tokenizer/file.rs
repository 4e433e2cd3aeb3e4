//! Loads a `tokenizer.json` that may be damaged, for decoding only.

use std::collections::HashSet;
use std::panic;

use serde_json::Value;
use tokenizers::Tokenizer;

use super::unsupported;
use crate::vocabulary::VocabularyError;
use crate::vocabulary::builder::checked_index;

/// The parts that only encoding needs. They are slow to load, and `tokenizers` refuses some that
/// real files have.
const ENCODING_PARTS: [&str; 6] =
    ["normalizer", "piece_normalizer", "pre_tokenizer", "post_processor", "padding", "truncation"];

/// `tokenizers` recurses once for each byte of a Unigram piece. Real pieces are far shorter.
const MAX_UNIGRAM_PIECE_BYTES: usize = 1024;

pub(super) fn load(json: &[u8]) -> Result<Tokenizer, VocabularyError> {
    let text = str::from_utf8(json)
        .map_err(|error| malformed(format!("it is not JSON text in UTF-8: {error}")))?;
    let mut file: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(malformed)?;
    check_vocab(&file["model"]["vocab"])?;
    drop_encoding_parts(&mut file);
    let text = file.to_string();
    let tokenizer = panic::catch_unwind(|| tokenizers::from_str(&text))
        .map_err(|_| malformed("the tokenizers crate panicked on it"))?
        .map_err(malformed)?;
    check_added_ids(&file["added_tokens"], &tokenizer)?;
    Ok(tokenizer)
}

/// Refuses what `tokenizers` would take without a word, or would abort on.
fn check_vocab(vocab: &Value) -> Result<(), VocabularyError> {
    let mut seen = HashSet::new();
    for id in vocab.as_object().into_iter().flat_map(|ids| ids.values()) {
        let id = read_id(id)?;
        checked_index(id)?;
        if !seen.insert(id) {
            return Err(malformed(format!("two tokens have the id {id}")));
        }
    }
    for (id, piece) in vocab.as_array().into_iter().flatten().enumerate() {
        if piece[0].as_str().map_or(0, str::len) > MAX_UNIGRAM_PIECE_BYTES {
            return Err(malformed(format!(
                "token {id} is longer than {MAX_UNIGRAM_PIECE_BYTES} bytes"
            )));
        }
    }
    Ok(())
}

fn drop_encoding_parts(file: &mut Value) {
    if let Some(parts) = file.as_object_mut() {
        parts.retain(|name, _| !ENCODING_PARTS.contains(&name.as_str()));
    }
    if let Some(Value::Array(merges)) = file.pointer_mut("/model/merges") {
        merges.clear();
    }
    if let Some(dropout) = file.pointer_mut("/model/dropout") {
        dropout.take();
    }
}

/// `tokenizers` ignores the ids of added tokens and numbers them itself. Where the two differ, we
/// cannot know which the model means.
fn check_added_ids(added_tokens: &Value, tokenizer: &Tokenizer) -> Result<(), VocabularyError> {
    for added in added_tokens.as_array().into_iter().flatten() {
        let declared = read_id(&added["id"])?;
        if let Some(content) = added["content"].as_str()
            && let Some(assigned) = tokenizer.token_to_id(content)
            && assigned != declared
        {
            return Err(unsupported(format!(
                "the added token {content:?} has the id {declared} in the file, \
                 but the tokenizers crate gives it {assigned}"
            )));
        }
    }
    Ok(())
}

fn read_id(id: &Value) -> Result<u32, VocabularyError> {
    id.as_u64()
        .and_then(|id| u32::try_from(id).ok())
        .ok_or_else(|| malformed(format!("{id} is not a token id")))
}

fn malformed(reason: impl ToString) -> VocabularyError {
    VocabularyError::MalformedTokenizer { reason: reason.to_string() }
}
