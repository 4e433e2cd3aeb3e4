//! Turns text into a model's tokens.

use std::collections::HashSet;
use std::path::Path;

use maskwright::{Vocabulary, VocabularyBuilder};
use serde_json::Value;
use tiktoken_rs::{CoreBPE, ENDOFTEXT};
use tokenizers::EncodeOptions;

use crate::diagnostic::Diagnostic;
use crate::source::Source;

/// A tiktoken file does not say how to split text into words. This is how Llama 3 does.
const SPLIT_PATTERN: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

type Error = Box<dyn std::error::Error + Send + Sync>;

pub struct Tokenizer {
    pub vocabulary: Vocabulary,
    encoder: Encoder,
}

enum Encoder {
    Tiktoken(Box<CoreBPE>),
    HuggingFace(tokenizers::Tokenizer),
}

/// Whether text that spells a special token becomes that token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Specials {
    AsTokens,
    AsText,
}

impl Tokenizer {
    pub fn load(path: &Path) -> Result<Self, Diagnostic> {
        let loaded = match path.to_str() {
            Some("o200k") => {
                tiktoken_rs::o200k_base().map_err(Error::from).and_then(Self::built_in)
            }
            Some("cl100k") => {
                tiktoken_rs::cl100k_base().map_err(Error::from).and_then(Self::built_in)
            }
            _ => match Source::read(path).map_err(|error| error.help(KINDS))?.text {
                text if text.trim_start().starts_with('{') => Self::from_json(&text),
                text => Self::from_tiktoken(&text),
            },
        };
        loaded.map_err(|error| Diagnostic::new(format!("{}: {error}", path.display())).help(KINDS))
    }

    /// Tokens that spell exactly `text`.
    pub fn encode(&self, text: &str, specials: Specials) -> Result<Vec<u32>, Diagnostic> {
        // SentencePiece puts a space before a text, which an answer that follows a prompt lacks.
        for lead in ["", "\n"] {
            let tokens = self.encoder.encode(&format!("{lead}{text}"), specials);
            let tokens =
                tokens.map_err(|error| Diagnostic::new(format!("cannot tokenize: {error}")))?;
            if let Some(tokens) = self.last_that_spell(&tokens, text.as_bytes()) {
                return Ok(tokens.to_vec());
            }
        }
        Err(Diagnostic::new("the tokenizer changes the text: its tokens spell something else"))
    }

    pub fn bytes(&self, token: u32) -> &[u8] {
        self.vocabulary.token_bytes(token).unwrap_or_default()
    }

    fn last_that_spell<'t>(&self, tokens: &'t [u32], mut text: &[u8]) -> Option<&'t [u32]> {
        let mut first = tokens.len();
        while !text.is_empty() {
            first = first.checked_sub(1)?;
            text = text.strip_suffix(self.bytes(tokens[first]))?;
        }
        Some(&tokens[first..])
    }

    fn built_in(encoder: CoreBPE) -> Result<Self, Error> {
        let id = |text: &str| encoder.encode_with_special_tokens(text)[0];
        let specials = Vec::from_iter(encoder.special_tokens().into_iter().map(id));
        let ids = 0..=specials.iter().copied().max().unwrap_or(0);
        let tokens = ids.map(|id| encoder.decode_bytes(&[id]).unwrap_or_default());
        let builder = Vocabulary::builder(tokens.collect()).special_tokens(specials);
        let vocabulary = builder.stop_tokens([id(ENDOFTEXT)]).build()?;
        Ok(Self { vocabulary, encoder: Encoder::Tiktoken(encoder.into()) })
    }

    fn from_tiktoken(text: &str) -> Result<Self, Error> {
        let ids =
            text.lines().filter_map(|line| line.split_whitespace().nth(1)?.parse::<u32>().ok());
        let stop = ids.max().unwrap_or(0).saturating_add(1);
        let vocabulary = VocabularyBuilder::from_tiktoken(text)?.stop_tokens([stop]).build()?;
        let ranks = Vec::from_iter(
            (0..stop).filter_map(|id| Some((vocabulary.token_bytes(id)?.to_vec(), id))),
        );
        let bytes: HashSet<_> =
            ranks.iter().map(|(bytes, _)| bytes).filter(|bytes| bytes.len() == 1).collect();
        if bytes.len() < 256 {
            return Err("a tiktoken file needs a token for each of the 256 bytes".into());
        }
        let encoder = CoreBPE::new(ranks.into_iter().collect(), Default::default(), SPLIT_PATTERN)?;
        Ok(Self { vocabulary, encoder: Encoder::Tiktoken(encoder.into()) })
    }

    fn from_json(text: &str) -> Result<Self, Error> {
        // The library's reader goes first, since it survives a damaged file.
        let builder = VocabularyBuilder::from_tokenizer_json(text.as_bytes())?;
        let mut file: Value = serde_json::from_str(text)?;
        drop_unicode_normalizers(&mut file["normalizer"]);
        let encoder = tokenizers::from_str(&file.to_string())?;
        // The file names no stop token, so it gets an id of its own.
        let stop = encoder.get_vocab(true).map(|(_, id)| id + 1).max().unwrap_or(0);
        Ok(Self {
            vocabulary: builder.stop_tokens([stop]).build()?,
            encoder: Encoder::HuggingFace(encoder),
        })
    }
}

const KINDS: &str = "a tokenizer is a tokenizer.json, a tiktoken file, o200k or cl100k";

impl Encoder {
    fn encode(&self, text: &str, specials: Specials) -> Result<Vec<u32>, Error> {
        match self {
            Self::Tiktoken(encoder) => {
                let allowed = encoder.special_tokens();
                Ok(match specials == Specials::AsText || allowed.is_empty() {
                    true => encoder.encode_ordinary(text),
                    false => encoder.encode(text, &allowed)?.0,
                })
            }
            Self::HuggingFace(encoder) => {
                let options = EncodeOptions::no_specials().without_padding().without_truncation();
                let options = options.with_encode_special_tokens(specials == Specials::AsText);
                let encodings = encoder.encode(text, &options).wait()?;
                Ok(encodings.iter().flat_map(|encoding| encoding.ids()).copied().collect())
            }
        }
    }
}

/// They are for prompts. A model's output is taken as it is.
fn drop_unicode_normalizers(normalizer: &mut Value) {
    let is_unicode = |normalizer: &Value| {
        matches!(
            normalizer["type"].as_str(),
            Some("NFC" | "NFD" | "NFKC" | "NFKD" | "Nmt" | "Precompiled")
        )
    };
    if is_unicode(normalizer) {
        *normalizer = Value::Null;
    } else if let Some(Value::Array(sequence)) = normalizer.get_mut("normalizers") {
        sequence.retain(|normalizer| !is_unicode(normalizer));
    }
}
