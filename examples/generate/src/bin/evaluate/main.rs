//! Counts the valid outputs of a real model, with masks and without.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use jsonschema::Validator;
use maskwright::{CompiledGrammar, GrammarCompiler, JsonOptions};
use maskwright_generate::{Model, Sampling, generate, prompt_with_schema};
use serde_json::{Deserializer, Value};

/// For each case: a line of prompt, a line of schema and a blank line.
const CASES: &str = include_str!("cases.txt");

/// Samples an answer to each of 50 prompts at temperature 1, with masks and without, and counts
/// those that an independent validator accepts. Both runs get the same prompt, with the schema in
/// it, the same seed and the same number of tokens.
#[derive(Parser)]
struct Args {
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

struct Case {
    prompt: String,
    grammar: CompiledGrammar,
    validator: Validator,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let model = Model::load(args.model.as_deref())?;
    let cases = compile_cases(&GrammarCompiler::new(model.vocabulary().clone()))?;

    let (mut masked_valid, mut free_valid, mut free_salvaged) = (0, 0, 0);
    for (number, case) in (1..).zip(&cases) {
        let sampling = Sampling {
            temperature: 1.0,
            seed: args.seed.wrapping_add(number),
            max_tokens: args.max_tokens,
        };
        let answer = |grammar| -> Result<String> {
            let mut text = Vec::new();
            generate(&model, &case.prompt, grammar, sampling, &mut text)
                .with_context(|| format!("case {number}"))?;
            Ok(String::from_utf8(text)?)
        };

        let masked = answer(Some(&case.grammar))?;
        let valid = is_valid(&masked, &case.validator);
        println!("{number:2} with masks, valid: {valid:5} {masked:?}");
        masked_valid += usize::from(valid);

        let free = answer(None)?;
        let valid = is_valid(&free, &case.validator);
        println!("{number:2}    without, valid: {valid:5} {free:?}");
        free_valid += usize::from(valid);
        free_salvaged += usize::from(valid || contains_valid(&free, &case.validator));
    }

    let total = cases.len();
    println!("\nValid with masks: {masked_valid} of {total}");
    println!("Valid without: {free_valid} of {total}");
    println!("Valid without, if the JSON may sit among other text: {free_salvaged} of {total}");
    ensure!(masked_valid == total, "an output with masks is invalid or was cut off");
    Ok(())
}

fn compile_cases(compiler: &GrammarCompiler) -> Result<Vec<Case>> {
    let compile = |prompt, schema| -> Result<Case> {
        Ok(Case {
            prompt: prompt_with_schema(prompt, schema),
            grammar: compiler.compile_json_schema(schema, &JsonOptions::default())?,
            validator: jsonschema::options()
                .should_validate_formats(true)
                .build(&serde_json::from_str(schema)?)?,
        })
    };
    let lines = Vec::from_iter(CASES.lines().filter(|line| !line.is_empty()));
    (1..)
        .zip(lines.as_chunks().0)
        .map(|(number, &[prompt, schema])| {
            compile(prompt, schema).with_context(|| format!("cannot compile case {number}"))
        })
        .collect()
}

fn is_valid(text: &str, validator: &Validator) -> bool {
    serde_json::from_str(text).is_ok_and(|value| validator.is_valid(&value))
}

/// Whether any object or array in the text is valid. A forgiving client would find one in a code
/// fence, among prose, or inside a wrapper that the model made up.
fn contains_valid(text: &str, validator: &Validator) -> bool {
    text.match_indices(['{', '[']).any(|(start, _)| {
        let mut values = Deserializer::from_str(&text[start..]).into_iter::<Value>();
        matches!(values.next(), Some(Ok(value)) if validator.is_valid(&value))
    })
}
