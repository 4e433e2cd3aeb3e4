//! Turns text into a model's tokens.

use std::collections::HashSet;
use std::path::Path;

use maskwright::{Vocabulary, VocabularyBuilder};
use serde_json::Value;
use tiktoken_rs::{CoreBPE, ENDOFTEXT};
use tokenizers::EncodeOptions;

use crate::diagnostic::Diagnostic;
use crate::input;

/// A tiktoken file does not say how to split text into words. This is how Llama 3 does.
const SPLIT_PATTERN: &str = concat!(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}",
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
);

/// `</s>` in a `tekken.json`.
const TEKKEN_STOP: u32 = 2;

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
    /// `special_tokens` are for a tiktoken file.
    pub fn load(path: &Path, special_tokens: &[(String, u32)]) -> Result<Self, Diagnostic> {
        let built_in = match path.to_str() {
            Some("o200k") => Some(tiktoken_rs::o200k_base()),
            Some("cl100k") => Some(tiktoken_rs::cl100k_base()),
            _ => None,
        };
        let text = match built_in {
            Some(_) => String::new(),
            None => input::read(path).map_err(|error| error.help(KINDS))?.text,
        };
        let loaded = match built_in {
            None if !text.trim_start().starts_with('{') => {
                Self::from_tiktoken(&text, special_tokens)
            }
            _ if !special_tokens.is_empty() => {
                Err("it has its own special tokens: --special-token is for a tiktoken file".into())
            }
            None => Self::from_json(&text),
            Some(encoder) => encoder.map_err(Error::from).and_then(Self::built_in),
        };
        loaded.map_err(|error| Diagnostic::new(format!("{}: {error}", path.display())).help(KINDS))
    }

    /// Tokens that decode to exactly `text`, as a whole output.
    pub fn encode_output(&self, text: &str, specials: Specials) -> Result<Vec<u32>, Diagnostic> {
        if !self.vocabulary.drops_leading_space() {
            return self.encode(text, specials);
        }
        let decodes_to_text = |tokens: &Vec<u32>| {
            let bytes = |(step, &id)| self.vocabulary.bytes_in_output(id, step == 0);
            tokens.iter().enumerate().flat_map(bytes).eq(text.as_bytes())
        };
        match self.encoder.encode(text, specials).ok().filter(decodes_to_text) {
            Some(tokens) => Ok(tokens),
            None => [text, &format!(" {text}")]
                .into_iter()
                .find_map(|text| self.encode(text, specials).ok().filter(decodes_to_text))
                .ok_or_else(|| Diagnostic::new(CHANGES_TEXT)),
        }
    }

    /// Tokens that spell exactly `text`, in the middle of an output.
    pub fn encode(&self, text: &str, specials: Specials) -> Result<Vec<u32>, Diagnostic> {
        // SentencePiece puts a space before a text, which is dropped only at the start.
        for lead in ["", "\n"] {
            let tokens = self.encoder.encode(&format!("{lead}{text}"), specials);
            let tokens =
                tokens.map_err(|error| Diagnostic::new(format!("cannot tokenize: {error}")))?;
            if let Some(tokens) = self.last_that_spell(&tokens, text.as_bytes()) {
                return Ok(tokens.to_vec());
            }
        }
        Err(Diagnostic::new(CHANGES_TEXT))
    }

    fn last_that_spell<'t>(&self, tokens: &'t [u32], mut text: &[u8]) -> Option<&'t [u32]> {
        let mut first = tokens.len();
        while !text.is_empty() {
            first = first.checked_sub(1)?;
            text = text.strip_suffix(self.vocabulary.bytes_in_output(tokens[first], false))?;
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

    fn from_tiktoken(text: &str, special_tokens: &[(String, u32)]) -> Result<Self, Error> {
        let ids =
            text.lines().filter_map(|line| line.split_whitespace().nth(1)?.parse::<u32>().ok());
        let last = ids.chain(special_tokens.iter().map(|&(_, id)| id)).max().unwrap_or(0);
        let builder = VocabularyBuilder::from_tiktoken(text)?.stop_tokens([last.saturating_add(1)]);
        let vocabulary = builder.named_special_tokens(special_tokens.to_vec()).build()?;
        Self::from_ranks(vocabulary, SPLIT_PATTERN)
    }

    /// Byte-pair encoding in which a token's id is its rank.
    fn from_ranks(vocabulary: Vocabulary, split_pattern: &str) -> Result<Self, Error> {
        let ids = 0..vocabulary.logits_width() as u32;
        let tokens = ids.filter_map(|id| Some((vocabulary.token_bytes(id)?.to_vec(), id)));
        let (special, ranks): (Vec<_>, Vec<_>) = tokens
            .filter(|(bytes, _)| !bytes.is_empty())
            .partition(|(_, id)| vocabulary.is_special(*id));
        let bytes: HashSet<_> =
            ranks.iter().map(|(bytes, _)| bytes).filter(|bytes| bytes.len() == 1).collect();
        if bytes.len() < 256 {
            return Err("the file needs a token for each of the 256 bytes".into());
        }
        let names = special.into_iter().filter_map(|(name, id)| Some((name.try_into().ok()?, id)));
        let encoder = CoreBPE::new(ranks.into_iter().collect(), names.collect(), split_pattern)?;
        Ok(Self { vocabulary, encoder: Encoder::Tiktoken(encoder.into()) })
    }

    fn from_json(text: &str) -> Result<Self, Error> {
        let file = serde_json::from_str::<Value>(text);
        if let Ok(Some(pattern)) = file.as_ref().map(|file| file["config"]["pattern"].as_str()) {
            let builder = VocabularyBuilder::from_tekken_json(text.as_bytes())?;
            return Self::from_ranks(builder.stop_tokens([TEKKEN_STOP]).build()?, pattern);
        }
        // The library's reader goes first, since it survives a damaged file.
        let builder = VocabularyBuilder::from_tokenizer_json(text.as_bytes())?;
        let mut file = file?;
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

const CHANGES_TEXT: &str = "the tokenizer changes the text: its tokens spell something else";
const KINDS: &str =
    "a tokenizer is a tokenizer.json, a tekken.json, a tiktoken file, o200k or cl100k";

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
