//! The laws for tool calls, reasoning and structural tags, on seeded random walks.

use fastrand::Rng;
use maskwright::{
    CompiledGrammar, CompilerOptions, Constraint, GrammarCompiler, GrammarMatcher, JsonOptions,
    Reasoning, ReasoningStart, Tool, ToolCalls, ToolChoice, ToolFormat, Vocabulary, Whitespace,
};
use maskwright_conformance::Validator;
use maskwright_conformance::walk::checked_tokens;
use serde_json::{Deserializer, Map, Value, json};

const STOP: u32 = 256;
const WALKS: u64 = 4;
const WANDER: usize = 60;
const PATIENCE: usize = 600;

/// The formats that this file reads by itself, as a server would. `calls.rs` walks all formats.
const PARSED: [&str; 7] = [
    "hermes",
    "qwen_xml",
    "llama3_json",
    "mistral",
    "mistral_args",
    "deepseek_v3",
    "deepseek_v3_1",
];

const MARKERS: &[&str] = &[
    "<tool_call>",
    "</tool_call>",
    "<think>",
    "</think>",
    "<|python_tag|>",
    "[TOOL_CALLS]",
    "[ARGS]",
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁calls▁end｜>",
    "<｜tool▁call▁begin｜>",
    "<｜tool▁call▁end｜>",
    "<｜tool▁sep｜>",
];

/// Pieces of this text make tokens that span the borders between parts.
const SAMPLE: &str = "é.</think>\n\n<tool_call>\n{\"name\": \"find\", \"arguments\": {\"q\": \"名\", \"n\": 12}}\n</tool_call>\
    <function=set>\n<parameter=tags>\n[\"a\",  \"b\" ]\n</parameter>\n<parameter=unit>\nC\n</parameter>\n</function>\
    [TOOL_CALLS] [{\"name\":\"now\",\"parameters\":{}, \"id\": \"a\"}]; {\"name\": \n```json\n{}\n```";

/// Tokens that bring a walk nearer to a call or to its end.
const CLOSERS: &[&str] = &["</parameter>", "</function>", "{\"name\":", "\"", "}", "]", ">"];

fn schemas() -> Value {
    json!({
        "find": {"properties": {"q": {"type": "string"}, "n": {"type": "integer", "minimum": 1, "maximum": 50}}, "required": ["q"]},
        "set": {
            "properties": {
                "unit": {"enum": ["C", "F"]},
                "code": {"type": "string", "pattern": "^[a-c\n]+$", "minLength": 2, "maxLength": 4},
                "tags": {"$ref": "#/$defs/Tags"},
            },
            "required": ["unit"],
            "dependentRequired": {"tags": ["code"]},
            "$defs": {"Tags": {"type": "array", "items": {"type": "string", "maxLength": 3}, "maxItems": 2}},
        },
        "now": {"additionalProperties": false},
    })
}

fn calls(choice: ToolChoice, format: &ToolFormat) -> Constraint {
    let schemas = schemas();
    let tools = schemas.as_object().unwrap().iter();
    let tools = tools.map(|(name, schema)| Tool::new(name, Some(&schema.to_string())));
    ToolCalls::new(tools).choice(choice).constraint(format, &JsonOptions::default()).unwrap()
}

/// Markers as special tokens and as text, with caches of the usual size and of next to none.
fn compilers() -> Vec<GrammarCompiler> {
    let mut rng = Rng::with_seed(1);
    let mut tokens: Vec<Vec<u8>> = (0..=255).map(|byte| vec![byte]).collect();
    tokens.extend(
        ["<|end|>"].iter().chain(MARKERS).chain(CLOSERS).map(|text| text.as_bytes().to_vec()),
    );
    tokens.extend((0..400).map(|_| {
        let start = rng.usize(..SAMPLE.len() - 2);
        SAMPLE.as_bytes()[start..SAMPLE.len().min(start + rng.usize(2..14))].to_vec()
    }));
    let mut tiny = CompilerOptions::default();
    (tiny.lexeme_cache_bytes, tiny.mask_cache_bytes, tiny.pattern_cache_bytes) = (1, 1, 1);
    let setups = [MARKERS.len() as u32, 0]
        .map(|special| [(special, CompilerOptions::default()), (special, tiny.clone())]);
    let compiler = |(special, options)| {
        let vocabulary = Vocabulary::builder(tokens.clone()).special_tokens(STOP..=STOP + special);
        GrammarCompiler::with_options(vocabulary.stop_tokens([STOP]).build().unwrap(), options)
    };
    setups.into_iter().flatten().map(compiler).collect()
}

/// The finished text, unless patience ran out. Every mask is compared with the oracle's.
fn walk(grammar: &CompiledGrammar, rng: &mut Rng) -> Option<String> {
    let vocabulary = grammar.vocabulary();
    let mut matcher = GrammarMatcher::new(grammar);
    let mut text = Vec::new();
    for step in 0..PATIENCE {
        let so_far = String::from_utf8_lossy(&text).into_owned();
        let allowed =
            checked_tokens(&mut matcher).unwrap_or_else(|e| panic!("{e} after {so_far:?}"));
        let telling = STOP + 1..=STOP + (MARKERS.len() + CLOSERS.len()) as u32;
        let telling: Vec<_> = telling.filter(|token| allowed.contains(token)).collect();
        let token = match rng.choice(telling) {
            _ if step > WANDER && allowed.contains(&STOP) => STOP,
            Some(token) if rng.u8(..4) <= u8::from(step > WANDER) => token,
            _ => rng.choice(allowed).unwrap(),
        };
        matcher.accept_token(token).unwrap();
        if matcher.is_stopped() {
            return Some(so_far);
        }
        text.extend(vocabulary.token_bytes(token).unwrap());
    }
    None
}

/// The texts of walks under each compiler. Most walks must finish.
fn walks(constraint: &Constraint) -> Vec<String> {
    let grammars: Vec<_> =
        compilers().iter().map(|compiler| compiler.compile(constraint).unwrap()).collect();
    let seeds = 0..WALKS * grammars.len() as u64;
    let walk = |seed| walk(&grammars[(seed / WALKS) as usize], &mut Rng::with_seed(seed));
    let texts: Vec<_> = seeds.clone().filter_map(walk).collect();
    assert!(texts.len() * 4 >= seeds.count() * 3, "only {} walks finished", texts.len());
    texts
}

/// Takes one JSON value off the front of a text.
fn take_json(text: &mut &str) -> Value {
    let mut values = Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap().unwrap_or_else(|error| panic!("{error} in {text:?}"));
    *text = &text[values.byte_offset()..];
    value
}

/// Takes the text up to a marker, and the marker.
fn take_until<'t>(text: &mut &'t str, marker: &str) -> Option<&'t str> {
    let taken;
    (taken, *text) = text.split_once(marker)?;
    Some(taken)
}

/// Reads the next call's name and arguments, as a server's parser would.
fn take_call(format: &str, text: &mut &str) -> Option<(String, Value)> {
    let named = |text: &mut &str, before, after| {
        take_until(text, before)?;
        take_until(text, after).map(str::to_owned)
    };
    let name = match format {
        "qwen_xml" => {
            let name = named(text, "<function=", ">")?;
            let arguments = take_parameters(&schemas()[&name], text);
            return Some((name, arguments));
        }
        "mistral_args" => named(text, "[TOOL_CALLS]", "[ARGS]")?.split('[').next()?.into(),
        "deepseek_v3" => named(text, "function<｜tool▁sep｜>", "\n```json\n")?,
        "deepseek_v3_1" => named(text, "<｜tool▁call▁begin｜>", "<｜tool▁sep｜>")?,
        _ => {
            *text = &text[text.find('{')?..];
            let call = take_json(text);
            let key = if call.get("parameters").is_some() { "parameters" } else { "arguments" };
            return Some((call["name"].as_str().unwrap().into(), call[key].clone()));
        }
    };
    Some((name, take_json(text)))
}

fn take_parameters(schema: &Value, text: &mut &str) -> Value {
    let mut arguments = Map::new();
    while let Some(rest) = text.trim_start().strip_prefix("<parameter=") {
        *text = rest;
        let (key, raw) =
            (take_until(text, ">").unwrap(), take_until(text, "</parameter>").unwrap());
        let raw = raw.strip_prefix('\n').unwrap_or(raw);
        let raw = raw.strip_suffix('\n').unwrap_or(raw);
        let declared = &schema["properties"][key];
        let is_string = declared["type"] == "string" || declared["enum"].is_array();
        let value = if is_string { raw.into() } else { serde_json::from_str(raw).unwrap() };
        assert_eq!(arguments.insert(key.into(), value), None, "{key} came twice");
    }
    arguments.into()
}

fn check_calls(format: &str, whole: &str) {
    let mut text = whole;
    let calls: Vec<_> = std::iter::from_fn(|| take_call(format, &mut text)).collect();
    assert!(!calls.is_empty(), "{whole:?}");
    for (name, arguments) in calls {
        let validator = Validator::new(&schemas()[&name]).unwrap();
        assert!(arguments.is_object() && validator.accepts(&arguments), "{whole:?}");
    }
}

#[test]
fn required_calls_parse_and_are_valid() {
    for name in PARSED {
        let format = ToolFormat { reasoning: None, ..ToolFormat::named(name).unwrap() };
        let constraint = calls(ToolChoice::Required, &format);
        walks(&constraint).iter().for_each(|text| check_calls(name, text));
    }
}

#[test]
fn calls_amid_text_have_exact_masks() {
    for name in PARSED {
        let texts = walks(&calls(ToolChoice::Auto, &ToolFormat::named(name).unwrap()));
        let opener = match name {
            "hermes" | "qwen_xml" => "<tool_call>",
            "llama3_json" => r#""name""#,
            "mistral" | "mistral_args" => "[TOOL_CALLS]",
            _ => "<｜tool▁calls▁begin｜>",
        };
        assert!(texts.iter().any(|text| text.contains(opener)), "{name}");
    }
}

#[test]
fn reasoning_ends_in_valid_calls() {
    for (start, max_tokens) in [
        (ReasoningStart::InPrompt, None),
        (ReasoningStart::Required, Some(5)),
        (ReasoningStart::Optional, Some(0)),
    ] {
        let mut reasoning = Reasoning::default();
        (reasoning.start, reasoning.max_tokens) = (start, max_tokens);
        for text in walks(&reasoning.then(calls(ToolChoice::Required, &ToolFormat::hermes()))) {
            // Ordinary tokens may spell the marker too, so the answer is the first rest that opens a call.
            let rests =
                text.match_indices("</think>").map(|(at, end)| text[at + end.len()..].trim_start());
            let mut rests =
                (start == ReasoningStart::Optional).then_some(&*text).into_iter().chain(rests);
            check_calls("hermes", rests.find(|rest| rest.starts_with("<tool_call>")).unwrap());
        }
    }
}

#[test]
fn capped_whitespace_has_exact_masks() {
    for most in 0..3 {
        let options = JsonOptions::default().whitespace(Whitespace::AtMost(most));
        let schema = r#"{"type": "array", "items": {"enum": ["a", "b", 12]}}"#;
        for text in walks(&Constraint::json_schema(schema, &options)) {
            let mut runs = text.split(|c: char| !c.is_ascii_whitespace());
            assert!(runs.all(|run| run.len() <= most as usize), "{text:?}");
        }
    }
}

#[test]
fn tags_have_exact_masks() {
    let token = |text| json!({"type": "token", "token": text});
    let tag = |begin: Value, content: Value, end: Value| json!({"begin": begin, "content": content, "end": end});
    let schema = |most| json!({"json_schema": schemas()["set"], "any_order": true, "max_whitespace_cnt": most});
    let text = json!({"type": "any_text", "excludes": ["<think>", "a"], "max_chars": 9});
    let open_xml = json!({"type": "qwen_xml_parameter", "json_schema": true});
    let few_tokens = json!({"type": "any_tokens", "max_tokens": 4});
    for format in [
        json!({"triggers": ["<tool_call>", "]"], "excludes": ["</think>"], "tags": [
            tag("<tool_call>\n".into(), schema(1), "\n</tool_call>".into()),
            tag("]".into(), schema(0), "".into()),
        ]}),
        json!({"separator": "\n", "at_least_one": true, "tags": [
            tag("".into(), text, json!(["</think>", "}"])),
            tag("<tool_call>".into(), open_xml, "<|end|>".into()),
        ]}),
        json!({"type": "dispatch", "rules": [["\"", {"pattern": "[0-9]+"}], ["[ARGS]", schema(3)]]}),
        json!({"trigger_tokens": ["<think>"], "tags": [tag(token("<think>"), few_tokens, token("</think>"))]}),
    ] {
        let text = json!({"format": format}).to_string();
        let tag = Constraint::structural_tag(&text, &JsonOptions::default());
        assert!(walks(&tag).iter().any(|text| !text.is_empty()));
    }
}
