//! What a constraint's source suggests. It is read loosely, since the matcher has the last word.

use fastrand::Rng;
use serde_json::Value;

use crate::constraint_file::ConstraintFile;
use crate::kind::Kind;

/// How many subschemas are read for one value. References may form a circle.
const SUBSCHEMAS: usize = 32;

/// The schemas and the fixed texts in a source.
#[derive(Default)]
pub struct Outline {
    /// Each with the name of its tool, if it has one.
    schemas: Vec<(Option<String>, Value)>,
    documents: Vec<(String, Value)>,
    /// Keywords and openers, which chance would never spell where any word may stand.
    pub literals: Vec<String>,
}

/// The subschemas that bear on one value, each with the root of its document.
#[derive(Clone)]
pub struct Hints<'a> {
    outline: &'a Outline,
    schemas: Vec<(&'a Value, &'a Value)>,
}

impl Outline {
    pub fn of(constraint: &ConstraintFile) -> Self {
        let parse = |text: &str| serde_json::from_str(text).unwrap_or(Value::Null);
        let mut outline = Self::default();
        for (uri, document) in &constraint.references {
            outline.documents.push((uri.clone(), parse(&document.text)));
        }
        match constraint.kind {
            Kind::Schema => outline.schemas.push((None, parse(&constraint.source.text))),
            Kind::Regex => {}
            Kind::Gbnf | Kind::Ebnf | Kind::Lark => outline.read_grammar(&constraint.source.text),
            Kind::Request => {
                outline.read_request(&parse(&constraint.source.text));
                let opener =
                    constraint.tool_format.iter().filter_map(|format| format.openers.first());
                outline.literals.extend(opener.cloned());
            }
        }
        outline.literals.sort();
        outline.literals.dedup();
        outline
    }

    pub fn has_schemas(&self) -> bool {
        !self.schemas.is_empty()
    }

    /// The hints for a JSON value after `text`: those of the tool named last, or else of the answer.
    pub fn hints(&self, text: &[u8]) -> Hints<'_> {
        let text = String::from_utf8_lossy(text);
        let mention = |name: &Option<String>| match name {
            Some(name) => text.rfind(name).map(|at| (at + name.len(), name.len())),
            None => Some((0, 0)),
        };
        let last = self.schemas.iter().filter_map(|(name, _)| mention(name)).max();
        let meant = self.schemas.iter().filter(|(name, _)| last.is_some() && mention(name) == last);
        Hints { outline: self, schemas: meant.map(|(_, schema)| (schema, schema)).collect() }
    }

    fn read_grammar(&mut self, text: &str) {
        let is_word = |piece: &&str| {
            (2..40).contains(&piece.len())
                && !piece.contains(|c: char| c.is_whitespace() || c == '\\')
        };
        self.literals.extend(text.split('"').filter(is_word).map(String::from));
        for inline in text.split("%json").skip(1) {
            let schema = serde_json::Deserializer::from_str(inline).into_iter().next();
            self.schemas.extend(schema.and_then(Result::ok).map(|schema| (None, schema)));
        }
    }

    fn read_request(&mut self, value: &Value) {
        value.as_array().into_iter().flatten().for_each(|item| self.read_request(item));
        for (key, inner) in value.as_object().into_iter().flatten() {
            let embedded = || inner.as_str().and_then(|text| serde_json::from_str(text).ok());
            match (key.as_str(), inner) {
                ("messages", _) => {}
                ("begin", Value::String(begin)) => self.literals.push(begin.clone()),
                ("grammar" | "guided_grammar", Value::String(text)) => self.read_grammar(text),
                ("structural_tag", Value::String(_)) => {
                    self.read_request(&embedded().unwrap_or_default());
                }
                ("parameters" | "schema" | "json" | "guided_json" | "json_schema", _)
                    if inner.get("schema").is_none() =>
                {
                    let name = value["name"].as_str().filter(|_| key == "parameters");
                    let name = name.or(value["begin"].as_str()).map(String::from);
                    self.schemas.push((name, embedded().unwrap_or_else(|| inner.clone())));
                }
                _ => self.read_request(inner),
            }
        }
    }
}

impl<'a> Hints<'a> {
    /// With references followed, and one branch of each choice: a plain one if `is_frugal`.
    pub fn settle(mut self, rng: &mut Rng, is_frugal: bool) -> Self {
        let mut next = 0;
        while let Some(&(schema, root)) = self.schemas.get(next).filter(|_| next < SUBSCHEMAS) {
            next += 1;
            self.schemas.extend(self.target(schema, root));
            self.schemas.extend(items(&schema["allOf"]).iter().map(|part| (part, root)));
            for keyword in ["anyOf", "oneOf"] {
                let mut branches = Vec::from_iter(items(&schema[keyword]));
                rng.shuffle(&mut branches);
                // An optional value shows more when it is there.
                let spares_null = rng.u8(..4) > 0;
                let cost = |branch: &&Value| {
                    let target = self.target(branch, root).map_or(*branch, |(target, _)| target);
                    let nested = if is_frugal { references(target) } else { 0 };
                    (nested, spares_null && branch["type"] == "null")
                };
                let branch = branches.into_iter().min_by_key(cost);
                self.schemas.extend(branch.map(|branch| (branch, root)));
            }
        }
        self
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.all(keyword).next()
    }

    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.schemas.iter().filter_map(move |(schema, _)| schema.get(keyword))
    }

    pub fn number(&self, keyword: &str) -> Option<f64> {
        self.all(keyword).find_map(Value::as_f64)
    }

    /// The items of each list under `keyword`, or the value itself where it is no list.
    pub fn listed(&self, keyword: &str) -> Vec<&'a Value> {
        let list = |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), |v| v);
        self.all(keyword).flat_map(list).collect()
    }

    /// The declared keys in their order, each with whether it is required.
    pub fn keys(&self) -> Vec<(&'a str, bool)> {
        let required =
            Vec::from_iter(self.listed("required").into_iter().filter_map(Value::as_str));
        let declared =
            self.all("properties").filter_map(Value::as_object).flat_map(|map| map.keys());
        let mut seen = std::collections::HashSet::new();
        let keys = declared.map(String::as_str).chain(required.iter().copied());
        keys.filter(|key| seen.insert(*key)).map(|key| (key, required.contains(&key))).collect()
    }

    pub fn member(&self, key: &str) -> Self {
        let declared = self.below(|schema| schema["properties"].get(key));
        if !declared.schemas.is_empty() {
            return declared;
        }
        self.below(|schema| {
            let patterned =
                schema["patternProperties"].as_object().and_then(|map| map.values().next());
            patterned.or(schema.get("additionalProperties"))
        })
    }

    pub fn names(&self) -> Self {
        self.below(|schema| schema.get("propertyNames"))
    }

    pub fn item(&self, index: usize) -> Self {
        self.below(|schema| {
            let leading = schema["prefixItems"].get(index).or(schema["items"].get(index));
            let others = schema.get("items").filter(|items| items.is_object());
            leading.or(others).or(schema.get("additionalItems"))
        })
    }

    /// For an item that `contains` may ask for.
    pub fn contained(&self) -> Self {
        let mut hints = self.below(|schema| schema.get("contains"));
        hints.schemas.extend(self.item(usize::MAX).schemas);
        hints
    }

    pub fn is_empty(&self) -> bool {
        self.schemas.is_empty()
    }

    fn below(&self, step: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        let schemas = self.schemas.iter().filter_map(|&(schema, root)| Some((step(schema)?, root)));
        Self { outline: self.outline, schemas: schemas.take(SUBSCHEMAS).collect() }
    }

    /// Where a `$ref` leads, if it is a pointer into this document or a supplied one.
    fn target(&self, schema: &Value, root: &'a Value) -> Option<(&'a Value, &'a Value)> {
        let reference = schema["$ref"].as_str()?;
        let (uri, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let is_meant = |name: &str| !uri.is_empty() && name.ends_with(uri);
        let supplied = self.outline.documents.iter().find(|(name, document)| {
            is_meant(name) || document["$id"].as_str().is_some_and(is_meant)
        });
        let root = supplied.map(|(_, document)| document).or(uri.is_empty().then_some(root))?;
        Some((root.pointer(pointer)?, root))
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], |items| items)
}

/// How many references stand inside a schema.
fn references(schema: &Value) -> usize {
    let members = schema.as_object().into_iter().flat_map(|map| map.values());
    let inner: usize = members.chain(items(schema)).map(references).sum();
    inner + usize::from(schema.get("$ref").is_some())
}
