//! Answers under JSON Schemas, with masks and without, or with a token budget and without.

use anyhow::{Context, Result, ensure};
use jsonschema::Validator;
use maskwright::{CompiledGrammar, GrammarCompiler, GrammarMatcher, JsonOptions};
use maskwright_generate::{Model, prompt};
use serde_json::{Deserializer, Value};

use crate::{Args, validator};

/// For each case: a line of prompt, a line of schema and a blank line.
const CASES: &str = include_str!("cases.txt");

struct Case {
    prompt: String,
    grammar: CompiledGrammar,
    validator: Validator,
}

pub fn evaluate(model: &Model, compiler: &GrammarCompiler, args: &Args) -> Result<()> {
    let cases = compile_cases(compiler, &args.layout.json_options())?;
    let chat = model.chat(prompt::SYSTEM)?;

    let (mut masked_valid, mut free_valid, mut free_salvaged) = (0, 0, 0);
    for (number, case) in (1..).zip(&cases) {
        let chat = chat.ask(&case.prompt)?;
        let answer = |grammar| args.answer(&chat, number, grammar, false).map(|(text, _)| text);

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

pub fn evaluate_budget(model: &Model, compiler: &GrammarCompiler, args: &Args) -> Result<()> {
    let cases = compile_cases(compiler, &args.layout.json_options())?;
    // The model is slow, so a budget that some case cannot meet is refused before it runs.
    for (number, case) in (1..).zip(&cases) {
        let budget = GrammarMatcher::new(&case.grammar).set_token_budget(args.max_tokens);
        budget.with_context(|| format!("case {number}"))?;
    }
    let chat = model.chat(prompt::SYSTEM)?;

    let (mut budgeted_valid, mut plain_valid, mut overridden) = (0, 0, 0);
    let (mut tokens, mut forced_tokens) = (0, 0);
    for (number, case) in (1..).zip(&cases) {
        let chat = chat.ask(&case.prompt)?;
        let answer = |has_budget| args.answer(&chat, number, Some(&case.grammar), has_budget);

        let (text, run) = answer(true)?;
        let valid = run.finished && is_valid(&text, &case.validator);
        println!("{number:2} with a budget, valid: {valid:5} {text:?}");
        budgeted_valid += usize::from(valid);
        overridden += usize::from(run.overridden.is_some());
        tokens += run.tokens;
        forced_tokens += run.forced_tokens;

        let (text, _) = answer(false)?;
        let valid = is_valid(&text, &case.validator);
        println!("{number:2}       without, valid: {valid:5} {text:?}");
        plain_valid += usize::from(valid);
    }

    let total = cases.len();
    println!("\nValid with a budget: {budgeted_valid} of {total}, {overridden} of them overridden");
    println!("Valid without: {plain_valid} of {total}");
    println!("Model steps saved by jump-forward, with a budget: {forced_tokens} of {tokens}");
    ensure!(budgeted_valid == total, "an output with a budget is invalid or was cut off");
    Ok(())
}

fn compile_cases(compiler: &GrammarCompiler, options: &JsonOptions) -> Result<Vec<Case>> {
    let compile = |question, schema| -> Result<Case> {
        Ok(Case {
            prompt: prompt::schema(schema) + question,
            grammar: compiler.compile_json_schema(schema, options)?,
            validator: validator(&serde_json::from_str(schema)?)?,
        })
    };
    let lines = Vec::from_iter(CASES.lines().filter(|line| !line.is_empty()));
    (1..)
        .zip(lines.as_chunks().0)
        .map(|(number, &[question, schema])| {
            compile(question, schema).with_context(|| format!("cannot compile case {number}"))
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
