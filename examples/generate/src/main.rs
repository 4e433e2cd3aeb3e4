//! Streams a model's answer under a constraint.

mod task;

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use maskwright::GrammarCompiler;
use maskwright_generate::{Model, Sampling, generate, prompt};

use crate::task::TaskArgs;

/// Streams a small language model's answer, which obeys a constraint, to standard output.
#[derive(Parser)]
struct Args {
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
    /// End the output within this many tokens, the stop token included
    #[arg(long, default_value_t = 512)]
    max_tokens: usize,
    /// Cut the output off at --max-tokens, instead of steering it to a valid end
    #[arg(long)]
    no_budget: bool,
    /// Succeed even if ending in time overrode the model, which may cut values or make them up
    #[arg(long, conflicts_with = "no_budget")]
    keep_overridden: bool,
    #[command(flatten)]
    task: TaskArgs,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let task = args.task.read()?;
    let model = Model::load(args.model.as_deref())?;

    let compiler = GrammarCompiler::new(model.vocabulary().clone());
    let start = Instant::now();
    let grammar = compiler.compile(&task.constraint).context("cannot compile the constraint")?;
    let compile_time = start.elapsed();

    eprintln!("{}\n", task.question);
    let chat = model.chat(prompt::SYSTEM)?.ask(&(task.instructions + &task.question))?;
    let Args { temperature, seed, max_tokens, no_budget, keep_overridden, .. } = args;
    let sampling = Sampling { temperature, seed, max_tokens, has_budget: !no_budget };
    let run = generate(chat, Some(&grammar), sampling, &mut io::stdout())?;
    println!();

    eprintln!(
        "\n{} tokens in {:.1?}. Jump-forward saved {} of their model steps.\n\
         Masks took {:.1?}, or {:.3}% of the time. The constraint compiled in {compile_time:.1?}.",
        run.tokens,
        run.time,
        run.forced_tokens,
        run.mask_time,
        100.0 * run.mask_time.div_duration_f64(run.time),
    );
    if let Some(values) = &run.overridden {
        for value in values {
            eprintln!("Cut or made up: {:?}", value.pointer);
        }
        let warning = "the budget overrode the model, so the answer is valid but may be wrong";
        ensure!(keep_overridden, "{warning}: raise --max-tokens, or add --keep-overridden");
        eprintln!("Warning: {warning}.");
    }
    ensure!(
        run.finished,
        "the output was cut off after {} tokens, before the model finished: raise --max-tokens, \
         or leave out --no-budget",
        run.tokens
    );
    Ok(())
}

fn parse_temperature(text: &str) -> Result<f64> {
    let temperature = text.parse()?;
    ensure!((0.0..=100.0).contains(&temperature), "it must be from 0 to 100");
    Ok(temperature)
}
