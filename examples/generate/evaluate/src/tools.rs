//! Required tool calls in the Hermes format. The tools and the questions are model-written.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jsonschema::Validator;
use maskwright::{FinishReason, GrammarCompiler, Message, RequestOptions, ToolFormat};
use maskwright_generate::{Model, prompt};
use serde::Deserialize;
use serde_json::Value;

use crate::{Args, validator};

const TOOLS: &str = include_str!("tools.json");

/// One on each line. The last few fit no tool, or fight the format.
const QUESTIONS: &str = include_str!("questions.txt");

#[derive(Deserialize)]
struct Tool {
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    description: String,
    parameters: Value,
}

pub fn evaluate(model: &Model, compiler: &GrammarCompiler, args: &Args) -> Result<()> {
    let body =
        format!(r#"{{"tools": {TOOLS}, "tool_choice": "required", "parallel_tool_calls": false}}"#);
    let mut options = RequestOptions::default();
    options.json = args.layout.json_options();
    options.tool_format = Some(ToolFormat::hermes());
    let grammar = compiler.compile_request(&body, &options)?;

    // The model never sees the parameters, so valid arguments are the masks' work alone.
    let (mut list, mut validators) = (String::new(), BTreeMap::new());
    for Tool { function } in serde_json::from_str::<Vec<Tool>>(TOOLS)? {
        list += &format!("{}: {}\n", function.name, function.description);
        validators.insert(function.name, validator(&function.parameters)?);
    }
    let chat = model.chat(prompt::tools(&list, &ToolFormat::hermes()).trim_end())?;

    let mut called = Vec::new();
    for (number, question) in (1..).zip(QUESTIONS.lines()) {
        let (text, run) = args.answer(&chat.ask(question)?, number, Some(&grammar), false)?;
        let tool = called_tool(&run.message.context("no grammar was used")?, &validators);
        println!("{number:2} valid: {:5} {text:?}", tool.is_ok());
        called.extend(tool.inspect_err(|fault| println!("   {fault}")));
    }

    let total = QUESTIONS.lines().count();
    println!("\nValid calls: {} of {total}", called.len());
    println!("Tools called: {} of {}", BTreeSet::from_iter(&called).len(), validators.len());
    ensure!(called.len() == total, "a call is invalid or was cut off");
    Ok(())
}

/// The tool that the message calls, if it is one valid call and nothing else.
fn called_tool(message: &Message, validators: &BTreeMap<String, Validator>) -> Result<String> {
    ensure!(message.finish_reason == FinishReason::ToolCalls, "it did not stop after a call");
    let [call] = &message.tool_calls[..] else { bail!("it makes several calls") };
    ensure!(message.content.is_empty(), "it has text beside the call");
    let validator = validators.get(&call.name).context("no such tool")?;
    let arguments: Value = serde_json::from_str(&call.arguments)?;
    validator.validate(&arguments).map_err(|fault| anyhow!("{fault}"))?;
    Ok(call.name.clone())
}
