//! The cases for the other kinds of constraint: regexes, a long choice, tools and grammars.

mod grammars;
pub mod languages;
mod long;
mod writer;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use harness::{Case, Source, Vocabulary};
use serde_json::{Value, json};

use self::writer::Writer;
use crate::{Tokenizer, Words};

/// The language on which llguidance's mean mask is the unit of the languages' targets.
pub const JAVA: &str = "Java";

/// How many texts each constraint gets, unless it comes with its own.
const TEXTS: usize = 30;
const CHOICES: usize = 10_000;
const TOOLS: usize = 128;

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

#[derive(Default)]
pub struct Kinds {
    /// Cases with seeded texts. A case's name is its group's, and several regexes share one.
    pub seeded: Vec<Case>,
    /// Programming languages, with real texts.
    pub languages: Vec<Case>,
    /// Cases whose last text joins the others, and has over 10,000 tokens.
    pub long: Vec<Case>,
}

impl Kinds {
    /// Takes those of the grammars that `folder` holds.
    pub fn load(
        folder: Option<&Path>,
        tokenizer: &Tokenizer,
        vocabulary: &Vocabulary,
        seed: u64,
    ) -> Result<Self> {
        let words = Words::new(vocabulary);
        let mut writer = Writer::new(&words, seed);
        let mut kinds = Self::default();
        let mut add = |name: &str, source, write: &dyn Fn(&mut Writer) -> String| {
            let texts = Vec::from_iter((0..TEXTS).map(|_| write(&mut writer)));
            kinds.seeded.push(case(name, source, &texts, tokenizer));
        };

        for (regex, write) in REGEXES {
            add("8 regexes", Source::Regex(regex.into()), &write);
        }
        let choices = Source::Choice((0..CHOICES).map(|index| words.name(index)).collect());
        add("10,000-way choice", choices, &|w| words.name(w.below(CHOICES)));
        add("128 tools in free text", tools(&words), &|w| w.answer_with_call(TOOLS));

        let Some(folder) = folder else { return Ok(kinds) };
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        kinds.seeded.extend(grammars::cases(folder, &mut writer, tokenizer)?);
        for language in languages::read(folder)? {
            let languages::Language { name, source, texts, join } = language;
            if let Some(join) = join {
                kinds.long.push(long::joined(name, source.clone(), &texts, join, tokenizer));
            }
            kinds.languages.push(case(name, source, &texts, tokenizer));
        }
        if let Some(source) = grammars::gbnf(folder, "json")? {
            kinds.long.push(long::json(source, &mut writer, tokenizer));
        }
        kinds.long.push(long::right_recursive_list(&mut writer, tokenizer));
        Ok(kinds)
    }
}

fn case(name: &str, source: Source, texts: &[String], tokenizer: &Tokenizer) -> Case {
    let valid = texts.iter().map(|text| tokenizer.encode_with_stop(text)).collect();
    Case { name: name.into(), source, valid, invalid: Vec::new() }
}

/// A file's text, or `None` if the folder lacks it.
fn read(folder: &Path, file: &str) -> Result<Option<String>> {
    let path = folder.join(file);
    let text = path.exists().then(|| fs::read_to_string(&path)).transpose();
    text.with_context(|| format!("cannot read {}", path.display()))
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
