//! Counts the valid outputs of a real model.

mod schemas;
mod tools;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use jsonschema::Validator;
use maskwright::{CompiledGrammar, GrammarCompiler};
use maskwright_generate::{Chat, Model, Sampling, generate};
use serde_json::Value;

/// Samples an answer to each of 50 prompts at temperature 1, with masks and without, and counts
/// those that an independent validator accepts. Both runs get the same prompt, with the schema in
/// it, the same seed and the same number of tokens.
#[derive(Parser)]
struct Args {
    /// Require a call of one of 20 tools instead, with masks only
    #[arg(long)]
    tools: bool,
    /// A folder with the config.json, tokenizer.json and model.safetensors of a SmolLM2 chat model
    /// [default: download SmolLM2-135M-Instruct]
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// Seeds the random picks
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Cut each output off after this many tokens
    #[arg(long, default_value_t = 512)]
    max_tokens: usize,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let model = Model::load(args.model.as_deref())?;
    let compiler = GrammarCompiler::new(model.vocabulary().clone());
    let evaluate = if args.tools { tools::evaluate } else { schemas::evaluate };
    evaluate(&model, &compiler, &args)
}

impl Args {
    /// Samples the answer to case `number`, which has a seed of its own.
    fn answer(
        &self,
        chat: &Chat,
        number: u64,
        prompt: &str,
        grammar: Option<&CompiledGrammar>,
    ) -> Result<String> {
        let seed = self.seed.wrapping_add(number);
        let sampling = Sampling { temperature: 1.0, seed, max_tokens: self.max_tokens };
        let mut text = Vec::new();
        generate(chat.clone(), prompt, grammar, sampling, &mut text)
            .with_context(|| format!("case {number}"))?;
        Ok(String::from_utf8(text)?)
    }
}

fn validator(schema: &Value) -> Result<Validator> {
    Ok(jsonschema::options().should_validate_formats(true).build(schema)?)
}
