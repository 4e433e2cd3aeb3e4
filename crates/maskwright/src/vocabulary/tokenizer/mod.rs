//! Reads a tokenizer of the `tokenizers` crate.

mod file;
mod spelling;
#[cfg(test)]
mod tests;

use tokenizers::Tokenizer;
use tokenizers::pipeline::Model;

use super::{VocabularyBuilder, VocabularyError};
use spelling::Spelling;

impl VocabularyBuilder {
    /// Starts from the contents of a `tokenizer.json` file, as
    /// [`from_tokenizer`](Self::from_tokenizer) does from a loaded one.
    ///
    /// ```no_run
    /// let json = std::fs::read("tokenizer.json")?;
    /// let vocabulary = maskwright::VocabularyBuilder::from_tokenizer_json(&json)?
    ///     .stop_tokens([2])
    ///     .build()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file is malformed, or the exact bytes of its tokens cannot be told.
    pub fn from_tokenizer_json(json: &[u8]) -> Result<Self, VocabularyError> {
        Self::from_tokenizer(&file::load(json)?)
    }

    /// Starts from a byte-level BPE or a SentencePiece tokenizer, with its added tokens.
    ///
    /// Its special, control and unknown tokens become special. Its decoder tells whether an
    /// output's first token [loses its space](Self::drops_leading_space).
    ///
    /// # Errors
    ///
    /// If a token's bytes depend on its neighbours, as with WordPiece or an end-of-word suffix.
    pub fn from_tokenizer(tokenizer: &Tokenizer) -> Result<Self, VocabularyError> {
        let model = ModelFacts::of(tokenizer.get_model())?;
        let spelling = if model.byte_level {
            Spelling::BYTE_LEVEL
        } else {
            Spelling::of(tokenizer.get_decoder())?
        };
        if model.byte_fallback
            && !spelling.has_byte_tokens()
            && tokenizer.token_to_id("<0x80>").is_some()
        {
            return Err(unsupported(
                "the model has byte tokens such as <0x80>, but its decoder has no ByteFallback",
            ));
        }

        let drops_space = spelling.drops_leading_space();
        let mut builder = Self::new(Vec::new()).drops_leading_space(drops_space);
        let mut first_token_bytes = Vec::new();
        let mut spell = |token: &str, id: u32| {
            if drops_space {
                first_token_bytes.push((id, spelling.bytes(token, true)?));
            }
            spelling.bytes(token, false)
        };
        for (token, id) in tokenizer.get_vocab(false) {
            *builder.token_mut(id)? = spell(&token, id)?;
        }
        let (mut special, mut plain) = (Vec::from_iter(model.unknown_token), Vec::new());
        for (id, added) in tokenizer.get_added_vocabulary().get_added_tokens_decoder() {
            if added.special || added.control { &mut special } else { &mut plain }.push(id);
            let bytes = builder.token_mut(id)?;
            let text = tokenizer.id_to_token(id).unwrap_or(added.content);
            if !spelling.is_byte_level() {
                *bytes = spell(&text, id)?;
            } else if bytes.is_empty() {
                // Only the model's own tokens are written in the byte-level alphabet.
                *bytes = text.into_bytes();
            }
        }
        Ok(builder.special_tokens(special).added_tokens(plain).first_token_bytes(first_token_bytes))
    }
}

/// What a supported model says about its tokens.
struct ModelFacts {
    byte_level: bool,
    byte_fallback: bool,
    unknown_token: Option<u32>,
}

impl ModelFacts {
    fn of(model: &Model) -> Result<Self, VocabularyError> {
        match model {
            Model::BPE(bpe) => {
                let config = bpe.to_config().map_err(unsupported)?;
                if let Some(affix) = config.end_of_word_suffix.or(config.continuing_subword_prefix)
                {
                    return Err(unsupported(format!(
                        "its BPE model marks word boundaries with {affix:?} instead of spelling spaces"
                    )));
                }
                Ok(Self {
                    byte_level: config.byte_level,
                    byte_fallback: config.byte_fallback,
                    unknown_token: config
                        .unk_token
                        .and_then(|name| config.vocab.get(&name).copied()),
                })
            }
            Model::Unigram(unigram) => Ok(Self {
                byte_level: false,
                byte_fallback: unigram.byte_fallback(),
                unknown_token: unigram.unk_id(),
            }),
            Model::WordPiece(_) => Err(unsupported("a WordPiece model does not spell spaces")),
            Model::WordLevel(_) => Err(unsupported("a WordLevel model does not spell spaces")),
            _ => Err(unsupported("its model is neither BPE nor Unigram")),
        }
    }
}

fn unsupported(reason: impl ToString) -> VocabularyError {
    VocabularyError::UnsupportedTokenizer { reason: reason.to_string() }
}
