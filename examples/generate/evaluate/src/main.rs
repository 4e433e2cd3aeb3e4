//! Counts the valid outputs of a real model.

mod schemas;
mod tools;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use jsonschema::Validator;
use maskwright::{CompiledGrammar, GrammarCompiler};
use maskwright_generate::{Chat, Generation, Layout, Model, Sampling, generate};
use serde_json::Value;

/// Samples an answer to each of 50 prompts at temperature 1, with masks and without, and counts
/// those that an independent validator accepts. Both runs get the same prompt, with the schema in
/// it, the same seed and the same number of tokens.
#[derive(Parser)]
struct Args {
    /// Require a call of one of 20 tools instead, with masks only
    #[arg(long)]
    tools: bool,
    /// Compare masks with a token budget and without one instead. Give a tight --max-tokens
    #[arg(long, conflicts_with = "tools")]
    budget: bool,
    /// Where JSON has its blanks
    #[arg(long, default_value = "free")]
    layout: Layout,
    /// A folder with the config.json, tokenizer.json and model.safetensors of a SmolLM2 chat model
    /// [default: download SmolLM2-135M-Instruct]
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// Seeds the random picks
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Cut each output off after this many tokens, the stop token included
    #[arg(long, default_value_t = 512)]
    max_tokens: usize,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let model = Model::load(args.model.as_deref())?;
    let compiler = GrammarCompiler::new(model.vocabulary().clone());
    let evaluate = match args {
        Args { tools: true, .. } => tools::evaluate,
        Args { budget: true, .. } => schemas::evaluate_budget,
        _ => schemas::evaluate,
    };
    evaluate(&model, &compiler, &args)
}

impl Args {
    /// Samples the answer to case `number`, which has a seed of its own.
    fn answer(
        &self,
        chat: &Chat,
        number: u64,
        grammar: Option<&CompiledGrammar>,
        has_budget: bool,
    ) -> Result<(String, Generation)> {
        let seed = self.seed.wrapping_add(number);
        let sampling = Sampling { temperature: 1.0, seed, max_tokens: self.max_tokens, has_budget };
        let mut text = Vec::new();
        let run = generate(chat.clone(), grammar, sampling, &mut text)
            .with_context(|| format!("case {number}"))?;
        Ok((String::from_utf8(text)?, run))
    }
}

fn validator(schema: &Value) -> Result<Validator> {
    Ok(jsonschema::options().should_validate_formats(true).build(schema)?)
}
