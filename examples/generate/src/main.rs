//! Streams a model's answer under a JSON Schema.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use maskwright::{GrammarCompiler, JsonOptions};
use maskwright_generate::{Model, Sampling, decode_text, generate, prompt_with_schema};

/// Its `null`s and its "unknown" let the model leave open what the message does not say.
const TICKET_SCHEMA: &str = include_str!("../ticket.schema.json");

const TICKET_PROMPT: &str = "Extract a support ticket from this message: \"Hi, I am Dana Reyes \
    (dana@example.com), and the lamp in my order 48213 arrived damaged.\"";

/// Streams a small language model's answer, which obeys a JSON Schema, to standard output.
#[derive(Parser)]
struct Args {
    /// What to ask the model, which is also shown the schema
    #[arg(long, default_value = TICKET_PROMPT)]
    prompt: String,
    /// A JSON Schema file [default: a support ticket]
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// A folder with the config.json, tokenizer.json and model.safetensors of a SmolLM2 chat model
    /// [default: download SmolLM2-135M-Instruct]
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// From 0, which always picks the likeliest token, to 100
    #[arg(long, default_value_t = 0.0, value_parser = parse_temperature, allow_negative_numbers = true)]
    temperature: f64,
    /// Seeds the random picks at a temperature above 0
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Cut the output off after this many tokens
    #[arg(long, default_value_t = 512)]
    max_tokens: usize,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let schema = match &args.schema {
        Some(path) => read_text(path).with_context(|| format!("cannot read {}", path.display()))?,
        None => TICKET_SCHEMA.to_owned(),
    };
    let model = Model::load(args.model.as_deref())?;

    let compiler = GrammarCompiler::new(model.vocabulary().clone());
    let start = Instant::now();
    let grammar = compiler
        .compile_json_schema(&schema, &JsonOptions::default())
        .context("cannot compile the schema")?;
    let compile_time = start.elapsed();

    eprintln!("{}\n", args.prompt);
    let prompt = prompt_with_schema(&args.prompt, &schema);
    let sampling =
        Sampling { temperature: args.temperature, seed: args.seed, max_tokens: args.max_tokens };
    let run = generate(&model, &prompt, Some(&grammar), sampling, &mut io::stdout())?;
    println!();

    eprintln!(
        "\n{} tokens in {:.1?}. Masks took {:.1?}, or {:.3}% of that. The schema compiled in {compile_time:.1?}.",
        run.tokens,
        run.time,
        run.mask_time,
        100.0 * run.mask_time.div_duration_f64(run.time),
    );
    ensure!(
        run.finished,
        "the output was cut off after {} tokens, before the model finished: raise --max-tokens, \
         or bound the schema with maxLength and maxItems",
        run.tokens
    );
    Ok(())
}

fn read_text(path: &Path) -> Result<String> {
    decode_text(&fs::read(path)?)
}

fn parse_temperature(text: &str) -> Result<f64> {
    let temperature = text.parse()?;
    ensure!((0.0..=100.0).contains(&temperature), "it must be from 0 to 100");
    Ok(temperature)
}
