//! Replays BFCL's labelled calls as chat templates write them, and reads them back.
//!
//! `render_turns.py` writes the input. A template is held to the format that is found for it. One for
//! which none is found must fit none.

use std::collections::BTreeMap;
use std::path::Path;

use maskwright::{
    GrammarCompiler, GrammarMatcher, JsonOptions, Message, PropertyOrder, RequestOptions,
    ToolFormat,
};
use maskwright_conformance::walk::is_set;
use maskwright_conformance::{Validator, completes};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Fallible;
use super::corpus::read_lines;
use super::markers::{Markers, Tokenizer};
use super::report::{Outcome, Report, summarise};

type Fault = (Outcome, String);

struct Model {
    tokenizer: Tokenizer,
    compiler: GrammarCompiler,
}

pub fn run(file: &Path) -> Fallible<bool> {
    let lines = read_lines(file)?;
    let Some((Value::Object(sources), cases)) = lines.split_first() else {
        return Err(format!("{} does not start with the templates", file.display()).into());
    };
    let mut models = Vec::new();
    for tokenizer in [Markers::Special, Markers::Plain, Markers::Added].map(Tokenizer::new) {
        let compiler = GrammarCompiler::new(tokenizer.vocabulary().build()?);
        models.push(Model { tokenizer, compiler });
    }
    let valid = Vec::from_par_iter(cases.par_iter().filter(|case| is_valid(case)));
    println!("{} of {} cases break their own schemas", cases.len() - valid.len(), cases.len());
    let labels = Vec::from_par_iter(valid.par_iter().map(|case| check_label(case, &models[0])));
    let mut has_passed = summarise("labels", &labels);

    let (mut unknown, mut counts) = (Vec::new(), BTreeMap::<_, usize>::new());
    for (template, source) in sources {
        let is_written = |&index: &usize| turns(valid[index], template).next().is_some();
        let written = Vec::from_iter((0..valid.len()).filter(is_written));
        let check = |format, index: usize| {
            match check(valid[index], template, format, &models, index) {
                // That is the label's failure, and is listed once for all templates.
                (id, Outcome::RejectedValid, _) if labels[index].1 != Outcome::Passed => {
                    (id, Outcome::Inconclusive, String::new())
                }
                report => report,
            }
        };
        let format = ToolFormat::name_for_chat_template(text(source));
        let kind = match format {
            _ if written.is_empty() => {
                println!("{template} writes no calls: {}", format.unwrap_or("no format"));
                "write no calls"
            }
            Some(format) => {
                let reports = Vec::from_par_iter(written.par_iter().map(|&it| check(format, it)));
                has_passed &= summarise(&format!("{template} as {format}"), &reports);
                "have a format"
            }
            None => {
                let fits = |format| {
                    written.iter().all(|&index| check(format, index).1 <= Outcome::Inconclusive)
                };
                unknown.push(match ToolFormat::names().find(|&format| fits(format)) {
                    Some(format) => (template.clone(), Outcome::Refused, format!("{format} fits")),
                    None => (template.clone(), Outcome::Passed, String::new()),
                });
                "have none"
            }
        };
        *counts.entry(kind).or_default() += 1;
    }
    has_passed &= unknown.is_empty() || summarise("templates with no format", &unknown);
    println!("templates: {counts:?}");
    Ok(has_passed && counts.contains_key("have a format"))
}

/// Checks that a case's arguments pass as plain JSON. If they do not, no format is to blame.
fn check_label(case: &Value, model: &Model) -> Report {
    let options = JsonOptions::default().property_order(PropertyOrder::Any);
    let refused = items(&case["calls"]).find(|call| {
        let grammar = model.compiler.compile_json_schema(&schema(case, call).to_string(), &options);
        !grammar.is_ok_and(|grammar| completes(&grammar, &call["arguments"].to_string()))
    });
    let outcome = if refused.is_some() { Outcome::RejectedValid } else { Outcome::Passed };
    (text(&case["id"]).into(), outcome, refused.map(Value::to_string).unwrap_or_default())
}

/// Checks a template's turns for one case. The models take turns, so that the run stays short.
fn check(case: &Value, template: &str, format: &str, models: &[Model], index: usize) -> Report {
    let models = models.iter().cycle().skip(index % models.len());
    let verdict = turns(case, template).zip(models).try_for_each(|(turn, model)| {
        model.check(case, turn, format).map_err(|(outcome, fault)| {
            let (markers, choice) = (model.tokenizer.markers, text(&turn["choice"]));
            (outcome, format!("{choice}, {markers:?} markers: {fault}"))
        })
    });
    let (outcome, details) = verdict.err().unwrap_or((Outcome::Passed, String::new()));
    (text(&case["id"]).into(), outcome, details)
}

impl Model {
    fn check(&self, case: &Value, turn: &Value, format: &str) -> Result<(), Fault> {
        let mut options = RequestOptions::default();
        options.tool_format =
            ToolFormat::named(format).map(|it| it.after_prompt(text(&turn["prompt"])));
        let body = json!({"tools": case["tools"], "tool_choice": turn["choice"]}).to_string();
        let grammar = self.compiler.compile_request(&body, &options);
        let grammar = grammar.map_err(|error| (Outcome::Refused, error.to_string()))?;
        let message = self.replay(GrammarMatcher::new(&grammar), text(&turn["text"]))?;

        let calls = message.tool_calls.iter().filter(|call| call.is_complete).map(
            |call| json!({"name": call.name, "arguments": call.arguments.parse::<Value>().ok()}),
        );
        let labels = items(&case["calls"]).take(turn["count"].as_u64().unwrap_or(0) as usize);
        // Some templates write whitespace before the content, and a message keeps that.
        let read =
            json!([message.reasoning, message.content.trim_start(), Value::from_iter(calls)]);
        let said = json!([turn["reasoning"], turn["content"], Value::from_iter(labels.cloned())]);
        if read != said {
            return Err((Outcome::Misread, format!("{read} is not {said}")));
        }
        Ok(())
    }

    /// The message, if each token is in its mask and the deltas add up.
    fn replay(&self, mut matcher: GrammarMatcher, text: &str) -> Result<Message, Fault> {
        let vocabulary = self.compiler.vocabulary();
        let (mut mask, mut sum) = (vec![0; vocabulary.mask_words()], Message::default());
        let failed = |error: maskwright::MatchError| (Outcome::Refused, error.to_string());
        for token in self.tokenizer.encode_turn(text) {
            matcher.fill_next_token_bitmask(&mut mask).map_err(failed)?;
            if !is_set(&mask, token) {
                let why = matcher.explain_token(token).map(|it| it.to_string()).unwrap_or_default();
                return Err((Outcome::RejectedValid, format!("{why:.250}, in {text:?}")));
            }
            matcher.accept_token(token).map_err(failed)?;
            sum.apply(&matcher.take_message_delta().map_err(failed)?);
        }
        let message = matcher.message().map_err(failed)?;
        if sum != message {
            return Err((Outcome::Misread, format!("the deltas give {sum:?}, not {message:?}")));
        }
        Ok(message)
    }
}

/// Whether the validator accepts each labelled call.
fn is_valid(case: &Value) -> bool {
    items(&case["calls"]).all(|call| {
        let validator = Validator::new(&standard(schema(case, call)));
        validator.is_some_and(|validator| validator.accepts(&call["arguments"]))
    })
}

fn schema<'a>(case: &'a Value, call: &Value) -> &'a Value {
    let tool = items(&case["tools"]).find(|tool| tool["name"] == call["name"]);
    tool.map_or(&Value::Null, |tool| &tool["parameters"])
}

/// One of BFCL's schemas with JSON Schema's names for its types.
fn standard(schema: &Value) -> Value {
    let Value::Object(mut keywords) = schema.clone() else { return schema.clone() };
    match schema["type"].as_str() {
        Some("dict") => keywords.insert("type".into(), "object".into()),
        Some("float") => keywords.insert("type".into(), "number".into()),
        Some("tuple") => keywords.insert("type".into(), "array".into()),
        Some("any") => keywords.remove("type"),
        _ => None,
    };
    if let Some(items) = keywords.get_mut("items") {
        *items = standard(items);
    }
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        properties.values_mut().for_each(|property| *property = standard(property));
    }
    keywords.into()
}

fn turns<'a>(case: &'a Value, template: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&case["turns"]).filter(move |turn| turn["template"] == template)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
