//! The two tokenizers.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use harness::Vocabulary;
use tiktoken_rs::CoreBPE;

use crate::cache_folder;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum VocabularyName {
    Llama3,
    O200k,
}

pub struct Tokenizer {
    encoder: CoreBPE,
    stop_token: u32,
}

impl Tokenizer {
    pub fn load(name: VocabularyName) -> Result<(Self, Vocabulary)> {
        let vocabulary = match name {
            VocabularyName::Llama3 => llama3()?,
            VocabularyName::O200k => o200k()?,
        };
        let ranks = vocabulary.ordinary.iter().cloned().zip(0..).collect();
        let tokenizer = Self {
            encoder: CoreBPE::new(ranks, Default::default(), &vocabulary.split_pattern)?,
            stop_token: vocabulary.stop_token,
        };
        Ok((tokenizer, vocabulary))
    }

    pub fn encode_with_stop(&self, text: &str) -> Vec<u32> {
        let mut tokens = self.encoder.encode_ordinary(text);
        tokens.push(self.stop_token);
        tokens
    }
}

fn llama3() -> Result<Vocabulary> {
    let package = cache_folder().join("llama-models");
    let model = package.join("llama_models/llama3/tokenizer.model");
    if !model.exists() {
        eprintln!("Fetching the Llama 3 tokenizer");
        let status = Command::new("python3")
            .args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target"])
            .arg(&package)
            .arg("llama-models==0.3.0")
            .status()
            .context("cannot run python3")?;
        ensure!(status.success(), "pip could not fetch llama-models");
    }
    // Each line is a token in base64 and its id, and the ids count up from zero.
    let ordinary = fs::read_to_string(model)?
        .split_whitespace()
        .step_by(2)
        .map(|token| BASE64_STANDARD.decode(token))
        .collect::<Result<_, _>>()?;
    Ok(Vocabulary {
        ordinary,
        size: 128_256,
        stop_token: 128_009,
        split_pattern: concat!(
            r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}",
            r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
        )
        .to_owned(),
    })
}

fn o200k() -> Result<Vocabulary> {
    let encoder = tiktoken_rs::o200k_base()?;
    Ok(Vocabulary {
        ordinary: (0..).map_while(|id| encoder.decode_bytes(&[id]).ok()).collect(),
        size: 200_019,
        stop_token: 199_999,
        split_pattern: tiktoken_rs::O200K_BASE_PAT_STR.to_owned(),
    })
}
