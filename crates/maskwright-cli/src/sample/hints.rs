//! What a constraint's source suggests. It is read loosely, since the matcher has the last word.

use fake::rand::prelude::*;
use maskwright::{ArgumentStyle, ToolFormat};
use serde_json::Value;

use crate::constraint_file::ConstraintFile;
use crate::kind::Kind;

/// How many subschemas are read for one value. References may form a cycle.
const MAX_SUBSCHEMAS: usize = 32;

/// How many words and marks may stand between a key and its value, as in `city" string="true">`.
const KEY_REACH: usize = 12;

/// The schemas and the fixed texts in a source.
#[derive(Default)]
pub struct Outline {
    /// Each with the name of its tool, or the start of its tag, if it has one.
    pub schemas: Vec<(Option<String>, Value)>,
    /// Keywords and openers, which chance would never spell where any word may stand.
    pub literals: Vec<String>,
    /// The starts of calls that no free text may precede, up to their arguments.
    pub lone_calls: Vec<String>,
    /// The tools' keys at any depth, if they stand in markup and not in JSON.
    styled_keys: Vec<String>,
    documents: Vec<(String, Value)>,
}

/// The subschemas that bear on one value, each with the root of its document.
pub struct Hints<'a>(Vec<(&'a Value, &'a Value)>);

impl Outline {
    pub fn of(constraint: &ConstraintFile) -> Self {
        let (mut outline, text) = (Self::default(), &constraint.source.text);
        let references = constraint.references.iter();
        outline.documents.extend(references.map(|(uri, it)| (uri.clone(), parse(&it.text))));
        match constraint.kind {
            Kind::Schema => outline.schemas.push((None, parse(text))),
            Kind::Regex => {}
            Kind::Gbnf | Kind::Ebnf | Kind::Lark => outline.read_grammar(text),
            Kind::Request => outline.read_request(&parse(text)),
        }
        constraint.tool_format.iter().for_each(|format| outline.read_format(format));
        outline
    }

    /// The key of the argument that `text` ends in, where a style has markup between the two.
    pub fn styled_key(&self, text: &[u8]) -> Option<&String> {
        let words = text.rsplit(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte));
        let declared = |word| self.styled_keys.iter().find(|key| key.as_bytes() == word);
        words.take(KEY_REACH).find_map(declared)
    }

    /// The hints for a JSON value after `text`: those of the tool named last, or of the answer.
    pub fn hints(&self, text: &[u8]) -> Hints<'_> {
        let text = String::from_utf8_lossy(text);
        let mention = |(name, _): &&(Option<String>, Value)| match name {
            Some(name) => text.rfind(name).map(|at| (at + name.len(), name.len())),
            None => Some((0, 0)),
        };
        let last = self.schemas.iter().filter_map(|it| mention(&it)).max();
        let meant = self.schemas.iter().filter(|it| last.is_some() && mention(it) == last);
        Hints(meant.map(|(_, schema)| (schema, schema)).collect())
    }

    /// Where a `$ref` leads, if it is a pointer into this document or a supplied one.
    fn target<'a>(&'a self, schema: &Value, root: &'a Value) -> Option<(&'a Value, &'a Value)> {
        let reference = schema["$ref"].as_str()?;
        let (uri, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let is_meant = |(name, document): &&(String, Value)| {
            name.ends_with(uri) || document["$id"].as_str().is_some_and(|id| id.ends_with(uri))
        };
        let root = if uri.is_empty() { root } else { &self.documents.iter().find(is_meant)?.1 };
        Some((root.pointer(pointer)?, root))
    }

    fn read_format(&mut self, format: &ToolFormat) {
        // The built-in formats' choices in these strings may all be left out.
        let plain = |text: &String| String::from_iter(text.split(['«', '»']).step_by(2));
        let mut opener = format.openers.first().map(plain).unwrap_or_default();
        opener.retain(|it| it != ' ' || !format.loose_blanks);
        let names = self.schemas.iter().filter_map(|(name, _)| name.as_ref());
        let call = |name| format!("{opener}{name}{}", format.before_arguments);
        self.lone_calls.extend(names.filter(|_| format.calls_stand_alone).map(call));
        self.literals.push(plain(&format.after_preamble) + &opener);
        if format.arguments != ArgumentStyle::Json {
            self.styled_keys = self.schemas.iter().flat_map(|(_, it)| declared_keys(it)).collect();
        }
    }

    fn read_grammar(&mut self, text: &str) {
        let is_word = |it: &&str| (2..40).contains(&it.len()) && !it.contains([' ', '\n', '\\']);
        self.literals.extend(text.split('"').filter(is_word).map(String::from));
        self.schemas.extend(text.split("%json").skip(1).map(|inline| (None, parse(inline))));
    }

    fn read_request(&mut self, value: &Value) {
        items(value).iter().for_each(|item| self.read_request(item));
        for (key, inner) in value.as_object().into_iter().flatten() {
            match (key.as_str(), inner.as_str()) {
                ("messages", _) => {}
                ("begin", Some(begin)) => self.literals.push(begin.into()),
                ("grammar" | "guided_grammar", Some(text)) => self.read_grammar(text),
                ("structural_tag", Some(text)) => self.read_request(&parse(text)),
                ("parameters" | "schema" | "json" | "guided_json" | "json_schema", text)
                    if inner.get("schema").is_none() =>
                {
                    let name = value[if key == "parameters" { "name" } else { "begin" }].as_str();
                    self.schemas.push((name.map(String::from), text.map_or(inner.clone(), parse)));
                }
                _ => self.read_request(inner),
            }
        }
    }
}

impl<'a> Hints<'a> {
    /// Follows references, and takes one branch of each choice. If `is_frugal`, that is the one
    /// with the fewest references, which ends a recursion.
    pub fn resolve(mut self, outline: &'a Outline, is_frugal: bool, rng: &mut impl Rng) -> Self {
        for next in 0..MAX_SUBSCHEMAS {
            let Some(&(schema, root)) = self.0.get(next) else { break };
            self.0.extend(outline.target(schema, root));
            self.0.extend(items(&schema["allOf"]).iter().map(|part| (part, root)));
            let branches = items(schema.get("anyOf").unwrap_or(&schema["oneOf"]));
            let avoids_null = rng.random_ratio(3, 4);
            let cost = |branch: &&Value| {
                let target = outline.target(branch, root).map_or(*branch, |(target, _)| target);
                let references = is_frugal.then(|| target.to_string().matches("$ref").count());
                (references, avoids_null && branch["type"] == "null", rng.random::<u32>())
            };
            self.0.extend(branches.iter().min_by_key(cost).map(|branch| (branch, root)));
        }
        self
    }

    /// The values of a keyword. A list gives its items.
    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        let values = self.0.iter().filter_map(move |(schema, _)| schema.get(keyword));
        values.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), |items| items))
    }

    /// The first string under a keyword, or an empty one.
    pub fn text(&self, keyword: &str) -> &'a str {
        self.all(keyword).find_map(Value::as_str).unwrap_or_default()
    }

    /// The first number under any of the keywords.
    pub fn number(&self, keywords: &[&str]) -> Option<f64> {
        keywords.iter().flat_map(|keyword| self.all(keyword)).find_map(Value::as_f64)
    }

    /// For each schema, the first subschema that one of the JSON Pointers leads to.
    pub fn below(&self, pointers: &[&str]) -> Self {
        let below = self.0.iter().filter_map(|&(schema, root)| {
            Some((pointers.iter().find_map(|pointer| schema.pointer(pointer))?, root))
        });
        Self(below.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For the value of `key`. Of several patterns, the first stands for all.
    pub fn member(&self, key: &str) -> Self {
        let escaped = |key: &str| key.replace('~', "~0").replace('/', "~1");
        let pattern = self.all("patternProperties").find_map(|it| it.as_object()?.keys().next());
        let patterned = format!("/patternProperties/{}", escaped(pattern.map_or("", |it| it)));
        self.below(&[&format!("/properties/{}", escaped(key)), &patterned, "/additionalProperties"])
    }
}

/// The JSON value that `text` starts with, or else null.
fn parse(text: &str) -> Value {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    values.next().and_then(Result::ok).unwrap_or_default()
}

fn declared_keys(schema: &Value) -> Vec<String> {
    let own = schema["properties"].as_object().into_iter().flat_map(|it| it.keys().cloned());
    let inner = schema.as_object().into_iter().flat_map(|it| it.values()).chain(items(schema));
    own.chain(inner.flat_map(declared_keys)).collect()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], |items| items)
}
