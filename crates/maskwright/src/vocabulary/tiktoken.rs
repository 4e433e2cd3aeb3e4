//! Reads tiktoken's format: on each line, a token's bytes in Base64 and its id.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::{VocabularyBuilder, VocabularyError};

impl VocabularyBuilder {
    /// Starts from the text of a tiktoken file, such as Llama 3's `tokenizer.model`.
    ///
    /// The file holds no special tokens. Give those that a marker may spell to
    /// [`named_special_tokens`](Self::named_special_tokens).
    ///
    /// ```
    /// use maskwright::VocabularyBuilder;
    ///
    /// let vocabulary = VocabularyBuilder::from_tiktoken("ew== 0\nfQ== 1\n")?
    ///     .named_special_tokens([("<|eot_id|>", 2), ("<|python_tag|>", 3)])
    ///     .stop_tokens([2])
    ///     .build()?;
    /// assert_eq!(vocabulary.token_bytes(0), Some(&b"{"[..]));
    /// assert_eq!(vocabulary.logits_width(), 4);
    /// # Ok::<(), maskwright::VocabularyError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a line is malformed or repeats an id, or the file has no tokens.
    pub fn from_tiktoken(text: &str) -> Result<Self, VocabularyError> {
        let text = text.trim_start_matches('\u{feff}');
        let malformed = |line, reason| VocabularyError::MalformedTiktoken { line, reason };
        if text.trim().is_empty() {
            return Err(malformed(1, "the file has no tokens".into()));
        }
        let mut builder = Self::new(Vec::new());
        for (number, line) in (1..).zip(text.lines()) {
            if !line.trim().is_empty() {
                read_line(line, &mut builder).map_err(|reason| malformed(number, reason))?;
            }
        }
        Ok(builder)
    }
}

fn read_line(line: &str, builder: &mut VocabularyBuilder) -> Result<(), String> {
    let mut fields = line.split_whitespace();
    let (Some(base64), Some(id), None) = (fields.next(), fields.next(), fields.next()) else {
        return Err("expected a token in Base64, a space and its id".into());
    };
    let bytes = decode_token(base64)?;
    let id = id.parse().map_err(|error| format!("bad id: {error}"))?;
    let token = builder.token_mut(id).map_err(|error| error.to_string())?;
    if !token.is_empty() {
        return Err(format!("id {id} is already taken"));
    }
    *token = bytes;
    Ok(())
}

pub(super) fn decode_token(base64: &str) -> Result<Vec<u8>, String> {
    // Padding is ignored because some files write the empty token as a lone `=`.
    BASE64_STANDARD_NO_PAD
        .decode(base64.trim_end_matches('='))
        .map_err(|error| format!("the token is not Base64: {error}"))
}
