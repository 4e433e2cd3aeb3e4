//! Reads a model's `config.json`, and refuses what `llama.rs` would run wrongly.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

/// The fields keep their names from the file.
#[derive(Deserialize)]
pub struct Config {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f32,
    #[serde(skip)]
    pub rope_theta: f32,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    eos_token_id: StopTokens,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "eos_token_id must be a token or a list of tokens")]
enum StopTokens {
    One(u32),
    Many(Vec<u32>),
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        let file: Value = serde_json::from_str(text)?;
        let kind = &file["model_type"];
        ensure!(kind == "llama", "model_type is {kind}, but this example runs only \"llama\"");

        // Version 5 of transformers saves the settings of RoPE in an object of their own.
        let rope = file.get("rope_parameters").unwrap_or(&file);
        ensure!(
            file["rope_scaling"].is_null()
                && rope.get("rope_type").is_none_or(|it| it == "default"),
            "the model scales its RoPE, but this example runs only the default kind"
        );
        let rope_theta = rope["rope_theta"].as_f64().unwrap_or(10_000.0) as f32;

        let config = Self { rope_theta, ..Self::deserialize(&file)? };
        let heads = config.num_attention_heads;
        ensure!(
            config.hidden_size.checked_rem(2 * heads) == Some(0)
                && heads.checked_rem(config.kv_heads()) == Some(0),
            "the numbers of heads do not fit hidden_size, or each other"
        );
        Ok(config)
    }

    pub fn stop_tokens(&self) -> Vec<u32> {
        match &self.eos_token_id {
            StopTokens::One(token) => vec![*token],
            StopTokens::Many(tokens) => tokens.clone(),
        }
    }

    pub fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }

    /// The heads that have keys and values. Each serves a group of query heads.
    pub fn kv_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }
}
