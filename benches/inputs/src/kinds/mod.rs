//! The workload for the other kinds of constraint: regexes, a long choice, grammars and tools.

mod writer;

use harness::{Case, Source, Workload};
use serde_json::{Value, json};

use self::writer::Writer;
use crate::{Tokenizer, Words};

/// How many texts each constraint gets.
const TEXTS: usize = 30;
/// Fewer for the grammars on which a rival takes milliseconds for each token.
const PROGRAMS: usize = 10;
const CHOICES: usize = 10_000;
const TOOLS: usize = 128;

/// The cases whose names start with this have one text of over 10,000 tokens.
pub const LONG: &str = "long ";

const JSON: [&str; 2] = [include_str!("json.ebnf"), include_str!("json.lark")];
const SQL: [&str; 2] = [include_str!("sql.ebnf"), include_str!("sql.lark")];
const C: [&str; 2] = [include_str!("c.ebnf"), include_str!("c.lark")];
const RIGHT_RECURSIVE: [&str; 2] = [
    "root ::= item rest\nrest ::= (\", \" root)?\nitem ::= [a-z]+ | \"(\" root \")\"",
    "start: item rest\nrest: [\", \" start]\nitem: /[a-z]+/ | \"(\" start \")\"",
];

type Write = fn(&mut Writer) -> String;

const REGEXES: [(&str, Write); 8] = [
    (r"[a-z0-9._]+@[a-z0-9-]+(\.[a-z]{2,6})+", |w| {
        format!("{}.{}@{}.org", w.word(), w.word(), w.word())
    }),
    (r"[0-9]{4}-[01][0-9]-[0-3][0-9]T[0-2][0-9]:[0-5][0-9]", |w| {
        format!(
            "{}-0{}-1{}T1{}:{}",
            1900 + w.below(200),
            w.below(10),
            w.below(10),
            w.below(10),
            10 + w.below(50)
        )
    }),
    (r"\(?[0-9]{3}\)? ?[0-9]{3}-[0-9]{4}", |w| {
        format!("({}) {}-{}", 100 + w.below(900), 100 + w.below(900), 1000 + w.below(9000))
    }),
    (r"https?://[a-z0-9.-]+(/[a-zA-Z0-9_-]+)*", |w| {
        format!("https://{}.com/{}/{}", w.word(), w.word(), w.name())
    }),
    (r"([0-9]{1,3}\.){3}[0-9]{1,3}", |w| w.joined(4, ".", |w| w.below(256).to_string())),
    (r"[a-z ]{1,400}", |w| w.prose(30)),
    (r"(Note: [^\n]+\n){1,3}Answer: (yes|no)", |w| {
        format!("Note: {}\nNote: {}\nAnswer: no", w.prose(12), w.prose(12))
    }),
    (r#"\{"name": "[a-zA-Z ]+", "age": [0-9]+\}"#, |w| {
        format!(r#"{{"name": "{}", "age": {}}}"#, w.prose(2), w.below(99))
    }),
];

/// A case's name is its group's, and several regexes share one.
pub fn workload(tokenizer: &Tokenizer, vocabulary: harness::Vocabulary, seed: u64) -> Workload {
    let words = Words::new(&vocabulary);
    let mut writer = Writer::new(&words, seed);
    let mut cases = Vec::new();
    let mut add = |name: &str, source, count, write: &dyn Fn(&mut Writer) -> String| {
        let valid = (0..count).map(|_| tokenizer.encode_with_stop(&write(&mut writer))).collect();
        cases.push(Case { name: name.into(), source, valid, invalid: Vec::new() });
    };
    let grammar = |[ebnf, lark]: [&str; 2]| Source::Grammar {
        ebnf: ebnf.into(),
        lark: lark.into(),
        is_json: ebnf == JSON[0],
    };

    for (regex, write) in REGEXES {
        add("8 regexes", Source::Regex(regex.into()), TEXTS, &write);
    }
    let choices = Source::Choice((0..CHOICES).map(|index| words.name(index)).collect());
    add("10,000-way choice", choices, TEXTS, &|w| words.name(w.below(CHOICES)));
    add("JSON grammar", grammar(JSON), TEXTS, &|w| w.object(3));
    add("SQL grammar", grammar(SQL), PROGRAMS, &|w| w.select(2) + ";");
    add("C-like grammar", grammar(C), PROGRAMS, &|w| w.function());
    add("128 tools in free text", tools(&words), TEXTS, &|w| w.answer_with_call(TOOLS));

    let long = |name| format!("{LONG}{name}");
    add(&long("JSON"), grammar(JSON), 1, &|w| {
        format!("[{}]", w.joined(600, ", ", |w| w.object(1)))
    });
    add(&long("C-like"), grammar(C), 1, &|w| w.joined(100, "\n", Writer::function));
    add(&long("right-recursive list"), grammar(RIGHT_RECURSIVE), 1, &|w| {
        w.joined(6000, ", ", Writer::word)
    });
    Workload { vocabulary, cases }
}

/// Calls in the Hermes format, anywhere in free text.
fn tools(words: &Words) -> Source {
    let tools = (0..TOOLS).map(|index| {
        let [name, text, count] = writer::tool(words, index);
        let schema = format!(
            r#"{{"type": "object", "properties": {{"{text}": {{"type": "string"}}, "{count}": {{"type": "integer"}}}}, "required": ["{text}", "{count}"], "additionalProperties": false}}"#
        );
        (Value::from(format!("\n{{\"name\": \"{name}\", \"arguments\": ")), schema)
    });
    let end = json!("}\n</tool_call>");
    let (mut tags, mut calls) = (Vec::new(), Vec::new());
    for (head, schema) in tools {
        let begin = json!(format!("<tool_call>{}", head.as_str().unwrap_or_default()));
        tags.push(format!(r#"{{"type": "tag", "begin": {begin}, "content": {{"type": "json_schema", "json_schema": {schema}}}, "end": {end}}}"#));
        calls.push(format!("{head} %json {schema}"));
    }
    let tags = tags.join(", ");
    Source::StructuralTag {
        tag: format!(
            r#"{{"type": "structural_tag", "format": {{"type": "triggered_tags", "triggers": ["<tool_call>"], "tags": [{tags}]}}}}"#
        ),
        lark: format!(
            "start: (opening call {end})* TEXT\nopening[lazy]: TEXT \"<tool_call>\"\nTEXT: /(.|\\n)*/\ncall: {}",
            calls.join(" | ")
        ),
    }
}
