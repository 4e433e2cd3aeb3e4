//! A Llama-architecture chat model and its tokenizer, on the CPU.

use std::fs;
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use maskwright::{Vocabulary, VocabularyBuilder};
use tokenizers::{DecodeOptions, DecodeStream, EncodeOptions, Tokenizer};

use crate::config::Config;
use crate::hub;
use crate::llama::{KvCache, Llama};

/// A loaded model.
pub struct Model {
    network: Llama,
    tokenizer: Tokenizer,
    vocabulary: Vocabulary,
}

impl Model {
    /// Loads the model in `folder`, or else SmolLM2-135M-Instruct from the Hugging Face hub.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let config =
            load_file(folder, "config.json", |bytes| Config::parse(&crate::decode_text(bytes)?))?;
        let tokenizer = load_file(folder, "tokenizer.json", parse_tokenizer)?;
        let vocabulary = VocabularyBuilder::from_tokenizer(&tokenizer)?
            .stop_tokens(config.stop_tokens())
            .logits_width(config.vocab_size)
            .build()?;
        let network = load_file(folder, "model.safetensors", |bytes| Llama::load(config, bytes))?;
        Ok(Self { network, tokenizer, vocabulary })
    }

    /// The model's tokens, as Maskwright needs them.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Opens a chat with a system message.
    pub fn chat(&self, system: &str) -> Result<Chat<'_>> {
        let mut chat = Chat { model: self, cache: self.network.new_cache(), logits: Vec::new() };
        chat.read(&format!("<|im_start|>system\n{system}<|im_end|>\n"))?;
        Ok(chat)
    }

    /// The tokens of a text, with no special ones added or found in it.
    pub(crate) fn tokenize(&self, text: &str) -> Result<Vec<u32>> {
        self.encode(text, &EncodeOptions::no_specials().with_encode_special_tokens(true))
    }

    fn encode(&self, text: &str, options: &EncodeOptions) -> Result<Vec<u32>> {
        let encodings = self.tokenizer.encode(text, options).wait().map_err(Error::from_boxed)?;
        Ok(encodings[0].ids().to_vec())
    }

    /// Turns tokens into text, and holds back a character until all its bytes have come. Special
    /// tokens are kept, since a constraint may spell them.
    pub(crate) fn decode_stream(&self) -> DecodeStream {
        self.tokenizer.decode_stream(Vec::new(), DecodeOptions::keep_specials())
    }
}

/// What the model has read so far. A clone goes on from there without reading it again.
#[derive(Clone)]
pub struct Chat<'a> {
    pub(crate) model: &'a Model,
    cache: KvCache,
    /// For the next token.
    pub(crate) logits: Vec<f32>,
}

impl Chat<'_> {
    /// The chat after the user says this, up to the start of the answer.
    pub fn ask(&self, prompt: &str) -> Result<Self> {
        let mut chat = self.clone();
        chat.read(&format!("<|im_start|>user\n{prompt}<|im_end|>\n<|im_start|>assistant\n"))?;
        Ok(chat)
    }

    fn read(&mut self, text: &str) -> Result<()> {
        self.extend(&self.model.encode(text, &EncodeOptions::default())?)
    }

    /// Appends tokens, in one step of the model.
    pub(crate) fn extend(&mut self, tokens: &[u32]) -> Result<()> {
        if !tokens.is_empty() {
            self.logits = self.model.network.forward(tokens, &mut self.cache)?;
        }
        Ok(())
    }
}

fn load_file<T>(
    folder: Option<&Path>,
    name: &str,
    parse: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    let path = match folder {
        Some(folder) => folder.join(name),
        None => hub::download(name)?,
    };
    fs::read(&path)
        .map_err(Error::from)
        .and_then(|bytes| parse(&bytes))
        .with_context(|| format!("cannot load {}", path.display()))
}

fn parse_tokenizer(bytes: &[u8]) -> Result<Tokenizer> {
    let tokenizer = tokenizers::from_str(&crate::decode_text(bytes)?).map_err(Error::from_boxed)?;
    ensure!(
        tokenizer.token_to_id("<|im_start|>").is_some(),
        "there is no <|im_start|> token, but this example prompts only in the ChatML format"
    );
    Ok(tokenizer)
}
