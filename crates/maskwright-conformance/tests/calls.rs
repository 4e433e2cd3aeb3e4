//! The laws for tool calls in every format, on seeded random walks that are then read back.

use fastrand::Rng;
use maskwright::{
    CompiledGrammar, FinishReason, GrammarCompiler, GrammarMatcher, JsonOptions, Message, Tool,
    ToolCalls, ToolChoice, ToolFormat, Vocabulary, Whitespace,
};
use maskwright_conformance::walk::checked_tokens;
use maskwright_conformance::{Floor, Validator, generate, seeds};
use regex::Regex;
use serde_json::{Value, json};

const STOP: u32 = 256;

/// One format for each style of arguments.
const STYLED: [&str; 11] = [
    "qwen_3_5",
    "glm_4_7",
    "deepseek_v4",
    "deepseek_v4_1",
    "minimax",
    "minimax_m3",
    "kimi_k3",
    "cohere",
    "gemma_4",
    "lfm2",
    "mimo",
];

/// What models have as one token, where a text has it.
const MARKER: &str = r"\]<\]minimax\[>\[|｜DSML｜|<[|｜][^<>]*>|<[a-z_]+\|>|</?(tool_call|think|arg_key|arg_value)>|\[[A-Z_]{4,}\]";

/// What a model with no idea of the constraint might write.
const SCRAPS: [&str; 16] =
    ["\n", " ", "<", "'", "\"", "é", "a", "ab", "item", "7", "null", "None", "[", "{", ",", "\\"];

fn schemas() -> Vec<Value> {
    vec![
        json!({"properties": {"q": {"type": "string"}, "n": {"type": "integer", "minimum": 1, "maximum": 50}}, "required": ["q"]}),
        json!({
            "properties": {
                "unit": {"enum": ["a", "ab", "\na'", "7\n", 7]},
                "code": {"type": "string", "pattern": "^[a<'\n]+$", "minLength": 2, "maxLength": 4},
                "tags": {"type": "array", "items": {"type": "string", "maxLength": 2}, "uniqueItems": true},
            },
            "dependentRequired": {"tags": ["code"]},
            "minProperties": 1,
        }),
        json!({"oneOf": [
            {"properties": {"a": {"type": "string"}, "b": {"type": "null"}}, "required": ["a", "b"]},
            {"properties": {"a": {"type": ["number", "array"]}, "c": {"type": "boolean"}}, "required": ["a", "c"]},
        ]}),
        json!({"properties": {"ab": {"type": "object"}}, "required": ["ab"], "additionalProperties": true}),
        json!({"additionalProperties": false}),
    ]
}

struct Setting {
    schemas: Vec<Value>,
    format: ToolFormat,
    choice: ToolChoice,
    options: JsonOptions,
}

impl Setting {
    fn new(format: &str, schemas: Vec<Value>, rng: &mut Rng) -> Self {
        let choice = if rng.u8(..4) == 0 { ToolChoice::Auto } else { ToolChoice::Required };
        let options = match rng.u8(..8) {
            0 => JsonOptions::spec(),
            1 => JsonOptions::default().whitespace(Whitespace::Indent(1)),
            2 => JsonOptions::default().whitespace(Whitespace::AtMost(1)),
            _ => JsonOptions::default(),
        };
        Self { schemas, format: format.parse().unwrap(), choice, options }
    }

    /// The tool `f0` has the first schema, and so on. `None` if no tool can be called.
    fn compile(&self, vocabulary: Vocabulary) -> Option<CompiledGrammar> {
        let tool = |(index, schema): (_, &Value)| {
            Tool::new(&format!("f{index}"), Some(&schema.to_string()))
        };
        let calls = ToolCalls::new(self.schemas.iter().enumerate().map(tool));
        let calls = calls.choice(self.choice.clone()).constraint(&self.format, &self.options);
        GrammarCompiler::new(vocabulary).compile(&calls.unwrap()).ok()
    }

    /// A grammar whose tokens are cut from its own texts, so that they span all its borders. Its
    /// markers are special tokens, added tokens or plain text.
    fn grammar(&self, rng: &mut Rng) -> Option<CompiledGrammar> {
        let mut tokens = Vec::from_iter((0..=255).map(|byte| vec![byte]).chain([b"<eos>".into()]));
        let builder = |tokens: &Vec<_>| Vocabulary::builder(tokens.clone()).stop_tokens([STOP]);
        let of_bytes = self.compile(builder(&tokens).build().unwrap())?;
        let sample = String::from_iter((0..4).map(|_| sample(&of_bytes, rng)));
        let marker = Regex::new(MARKER).unwrap();
        let mut markers =
            Vec::from_iter(marker.find_iter(&sample).map(|it| Vec::from(it.as_str())));
        markers.sort();
        markers.dedup();
        let ids = STOP + 1..STOP + 1 + markers.len() as u32;
        tokens.extend(markers);
        tokens.extend((0..250).map(|_| {
            let (start, longest) = (rng.usize(..sample.len()), if rng.bool() { 6 } else { 48 });
            sample.as_bytes()[start..sample.len().min(start + rng.usize(2..longest))].to_vec()
        }));
        tokens.extend(
            (0..100).map(|_| [(); 3].map(|()| rng.choice(SCRAPS).unwrap()).concat().into()),
        );
        let vocabulary = match rng.u8(..3) {
            0 => builder(&tokens).special_tokens(ids),
            1 => builder(&tokens).added_tokens(ids),
            _ => builder(&tokens),
        };
        self.compile(vocabulary.drops_leading_space(rng.u8(..8) == 0).build().unwrap())
    }

    /// Returns how many calls it has.
    fn check(&self, message: &Message, text: &str) -> usize {
        for call in &message.tool_calls {
            let schema = &self.schemas[call.name[1..].parse::<usize>().unwrap()];
            let verdict = Validator::new(schema).unwrap().check(call.arguments.as_bytes());
            assert!(
                verdict.is_ok() && call.arguments.starts_with('{'),
                "{verdict:?} {call:?} {text:?} {schema}"
            );
        }
        assert!(self.choice == ToolChoice::Auto || !message.tool_calls.is_empty(), "{text:?}");
        message.tool_calls.len()
    }
}

/// A text of the grammar: scraps, single bytes, and the starts of its completions.
fn sample(grammar: &CompiledGrammar, rng: &mut Rng) -> String {
    let (mut matcher, mut text) = (GrammarMatcher::new(grammar), Vec::new());
    for turn in (0..60).rev() {
        let mut ending = matcher.completion().unwrap();
        let piece = match rng.u8(..3) {
            _ if turn == 0 => ending,
            0 => {
                ending.truncate(rng.usize(..16));
                ending
            }
            1 => rng.choice(SCRAPS).unwrap().into(),
            _ => vec![*rng.choice(&checked_tokens(&mut matcher).unwrap()).unwrap() as u8],
        };
        if matcher.accept_bytes(&piece).is_ok() {
            text.extend(piece);
        }
    }
    String::from_utf8(text).unwrap()
}

/// Walks to a stop token, with each mask compared with the oracle's. Returns the message, which the
/// deltas must add up to, and the text.
fn walk(mut matcher: GrammarMatcher, rng: &mut Rng) -> (Message, String) {
    let (vocabulary, mut sum) = (matcher.grammar().vocabulary().clone(), Message::default());
    let (mut taken, mut planned) = (Vec::<u32>::new(), Vec::new());
    let show = |taken: &[u32]| {
        let bytes = taken.iter().flat_map(|&token| vocabulary.token_bytes(token).unwrap());
        String::from_utf8_lossy(&Vec::from_iter(bytes.copied())).into_owned()
    };
    for step in 0.. {
        let fail = |fault: String| -> ! { panic!("{fault} after {:?}", show(&taken)) };
        let allowed = checked_tokens(&mut matcher).unwrap_or_else(|fault| fail(fault));
        if planned.is_empty() && (step >= 80 || rng.u8(..6) == 0) {
            planned = matcher.completion_tokens().unwrap_or_else(|error| fail(error.to_string()));
            planned.truncate(if step >= 80 {
                usize::MAX
            } else {
                rng.usize(..4).min(planned.len() - 1)
            });
            planned.reverse();
        }
        let long = Vec::from_iter(allowed.iter().copied().filter(|&token| token > STOP));
        let scrap = rng.choice(SCRAPS).map(|scrap| u32::from(scrap.as_bytes()[0]));
        let chosen =
            if rng.bool() { rng.choice(long) } else { scrap.filter(|it| allowed.contains(it)) };
        let token = planned.pop().or(chosen).or_else(|| rng.choice(allowed)).unwrap();
        matcher.accept_token(token).unwrap_or_else(|error| fail(error.to_string()));
        taken.push(token);
        sum.apply(&matcher.take_message_delta().unwrap());
        if matcher.is_stopped() {
            break;
        }
        if step < 80 && rng.u8(..20) == 0 {
            let kept = rng.usize(taken.len().saturating_sub(5)..taken.len());
            matcher.rollback(taken.len() - kept).unwrap();
            (taken, planned) = (taken[..kept].into(), Vec::new());
        }
    }
    let (message, text) = (matcher.message().unwrap(), show(&taken));
    assert_eq!(sum, message, "{text:?}");
    for (document, call) in message.tool_calls.iter().enumerate() {
        let snapshot = matcher.json_snapshot(document).unwrap().unwrap();
        let [events, read] = [&snapshot.text, &call.arguments].map(|it| it.parse::<Value>().ok());
        assert_eq!((events, snapshot.unfinished), (read, None), "{text:?}");
    }
    (message, text)
}

#[test]
fn walks_in_each_format_read_back_to_valid_calls() {
    for format in ToolFormat::names() {
        let mut calls = 0;
        for seed in seeds(if STYLED.contains(&format) { 6 } else { 2 }) {
            let rng = &mut Rng::with_seed(seed + 1000 * format.len() as u64);
            let mut setting = Setting::new(format, schemas(), rng);
            setting.schemas.rotate_left(seed as usize % 5);
            let grammar = setting.grammar(rng).unwrap();
            for _ in 0..3 {
                let (message, text) = walk(GrammarMatcher::new(&grammar), rng);
                calls += setting.check(&message, &text);
                assert!(message.tool_calls.iter().all(|call| call.is_complete), "{text:?}");
                assert_ne!(message.finish_reason, FinishReason::Length);
            }
        }
        assert!(calls > 0, "{format}");
    }
}

#[test]
fn generated_schemas_hold_in_each_style() {
    let mut floor = Floor::percent(60);
    for seed in seeds(100) {
        let rng = &mut Rng::with_seed(seed);
        let schema = match seed % 4 {
            0 => generate::record_schema(rng, 2),
            1 => generate::conditional_schema(rng),
            2 => json!({"properties": {"v": generate::scarce_schema(rng)}, "required": ["v"]}),
            _ => json!({"properties": {"v": generate::schema(rng, 2)}, "required": ["v"]}),
        };
        let is_judged = Validator::new(&schema).is_some();
        let setting = Setting::new(STYLED[seed as usize % STYLED.len()], vec![schema], rng);
        let setting = Setting { choice: ToolChoice::Required, ..setting };
        if let Some(grammar) = floor.count(setting.grammar(rng).filter(|_| is_judged)) {
            let (message, text) = walk(GrammarMatcher::new(&grammar), rng);
            setting.check(&message, &text);
        }
    }
}

#[test]
fn a_budget_ends_each_style_in_time_with_exact_masks() {
    for seed in seeds(30) {
        let rng = &mut Rng::with_seed(seed);
        let mut setting = Setting::new(STYLED[seed as usize % STYLED.len()], schemas(), rng);
        setting.schemas = vec![setting.schemas.swap_remove(rng.usize(..4))];
        let mut matcher = GrammarMatcher::new(&setting.grammar(rng).unwrap());
        let budget = matcher.completion_tokens().unwrap().len() + rng.usize(..30);
        matcher.set_token_budget(budget).unwrap();
        let (message, text) = walk(matcher, rng);
        setting.check(&message, &text);
    }
}
