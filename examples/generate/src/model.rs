//! A Llama-architecture chat model and its tokenizer, on the CPU.

use std::fs;
use std::path::Path;

use anyhow::{Context, Error, Result, bail, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Cache, Config, Llama, LlamaConfig, LlamaEosToks};
use maskwright::{Vocabulary, VocabularyBuilder};
use serde_json::Value;
use tokenizers::{DecodeOptions, DecodeStream, EncodeOptions, Tokenizer};

use crate::hub;

/// A loaded model.
pub struct Model {
    network: Llama,
    config: Config,
    tokenizer: Tokenizer,
    vocabulary: Vocabulary,
}

impl Model {
    /// Loads the model in `folder`, or else SmolLM2-135M-Instruct from the Hugging Face hub.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        let config = load_file(folder, "config.json", parse_config)?;
        let tokenizer = load_file(folder, "tokenizer.json", parse_tokenizer)?;
        let stop_tokens = match config.eos_token_id.clone() {
            Some(LlamaEosToks::Single(id)) => vec![id],
            Some(LlamaEosToks::Multiple(ids)) => ids,
            None => bail!("config.json has no eos_token_id"),
        };
        let vocabulary = VocabularyBuilder::from_tokenizer(&tokenizer)?
            .stop_tokens(stop_tokens)
            .logits_width(config.vocab_size)
            .build()?;
        let network = load_file(folder, "model.safetensors", |bytes| {
            let weights = VarBuilder::from_buffered_safetensors(bytes, DType::F32, &Device::Cpu)?;
            Ok(Llama::load(weights, &config)?)
        })?;
        Ok(Self { network, config, tokenizer, vocabulary })
    }

    /// The model's tokens, as Maskwright needs them.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Opens a chat with a system message.
    pub fn chat(&self, system: &str) -> Result<Chat<'_>> {
        let cache = Cache::new(true, DType::F32, &self.config, &Device::Cpu)?;
        let mut chat = Chat { model: self, cache, length: 0, logits: Vec::new() };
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
    cache: Cache,
    length: usize,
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
        if tokens.is_empty() {
            return Ok(());
        }
        let context = self.model.config.max_position_embeddings;
        ensure!(
            self.length + tokens.len() <= context,
            "the prompt and the output do not fit in the model's context of {context} tokens"
        );
        let input = Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?;
        let logits = self.model.network.forward(&input, self.length, &mut self.cache)?;
        self.length += tokens.len();
        self.logits = logits.squeeze(0)?.to_vec1()?;
        Ok(())
    }
}

fn load_file<T>(
    folder: Option<&Path>,
    name: &str,
    parse: impl FnOnce(Vec<u8>) -> Result<T>,
) -> Result<T> {
    let path = match folder {
        Some(folder) => folder.join(name),
        None => hub::download(name)?,
    };
    fs::read(&path)
        .map_err(Error::from)
        .and_then(parse)
        .with_context(|| format!("cannot load {}", path.display()))
}

fn parse_config(bytes: Vec<u8>) -> Result<Config> {
    let config: Value = serde_json::from_str(&crate::decode_text(&bytes)?)?;
    let kind = &config["model_type"];
    ensure!(kind == "llama", "model_type is {kind}, but this example runs only \"llama\"");
    Ok(serde_json::from_value::<LlamaConfig>(config)?.into_config(false))
}

fn parse_tokenizer(bytes: Vec<u8>) -> Result<Tokenizer> {
    let tokenizer =
        tokenizers::from_str(&crate::decode_text(&bytes)?).map_err(Error::from_boxed)?;
    ensure!(
        tokenizer.token_to_id("<|im_start|>").is_some(),
        "there is no <|im_start|> token, but this example prompts only in the ChatML format"
    );
    Ok(tokenizer)
}
