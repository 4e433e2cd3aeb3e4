//! How a JSON Schema's valid documents may be written.

use std::collections::BTreeMap;

use crate::lexeme::number::Numbers;
use crate::support::Weigh;

/// Which spellings of a schema's valid documents the model may write.
///
/// Start from [`JsonOptions::default`], which is tuned for generation, or [`JsonOptions::spec`],
/// which accepts every valid document, and change single fields.
///
/// ```
/// # use maskwright::{GrammarCompiler, GrammarMatcher, Vocabulary};
/// use maskwright::{JsonOptions, Whitespace};
///
/// # let bytes = (0..=255).map(|byte| vec![byte]).chain([b"<eos>".to_vec()]).collect();
/// # let compiler = GrammarCompiler::new(Vocabulary::builder(bytes).stop_tokens([256]).build()?);
/// let options = JsonOptions::default().whitespace(Whitespace::OneLine);
/// let schema = r#"{"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}"#;
/// let grammar = compiler.compile_json_schema(schema, &options)?;
/// assert_eq!(GrammarMatcher::new(&grammar).forced_bytes(), br#"{"age": "#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct JsonOptions {
    /// The order in which an object's keys may come.
    pub property_order: PropertyOrder,
    /// Whether to allow other keys where a schema lists `properties` and is silent on others.
    pub undeclared_keys: bool,
    /// How much whitespace may stand between tokens.
    pub whitespace: Whitespace,
    /// How numbers may be written.
    pub numbers: Numbers,
    /// How declared keys and the strings of `enum` and `const` may be written.
    pub escapes: Escapes,
    /// Whether to read OpenAPI's additions: `nullable: true` adds `null`, and the formats `int32`,
    /// `int64` and `byte` are enforced.
    pub openapi: bool,
    /// Whether to read what is not JSON Schema but can mean only one thing, such as `"type": "dict"`
    /// or `"maximum": "9"`. Each such reading gives a [`Warning`](crate::Warning).
    pub lenient: bool,
    /// The text of other schema documents that references may lead to, by URI. Nothing is fetched.
    pub documents: BTreeMap<String, String>,
}

setters!(JsonOptions {
    property_order: PropertyOrder,
    undeclared_keys: bool,
    whitespace: Whitespace,
    numbers: Numbers,
    escapes: Escapes,
    openapi: bool,
    lenient: bool,
    documents: BTreeMap<String, String>,
});

/// The order in which an object's keys may come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PropertyOrder {
    /// A key may come once every required key declared before it has. A skipped optional key stays
    /// available.
    AfterRequired,
    /// Keys come in the order of their declaration. A skipped key is gone.
    Declared,
    /// Keys come in any order.
    Any,
}

/// How much whitespace may stand between tokens.
///
/// The last three are fixed layouts. They leave the model no choice of whitespace, so that keys and
/// punctuation are [forced](crate::GrammarMatcher::forced_tokens).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Whitespace {
    /// Runs are long enough for pretty-printed text at any depth, and no longer.
    Bounded,
    /// Runs have at most this many characters.
    AtMost(u32),
    /// Runs have any length.
    Any,
    /// None at all: `{"a":[1,2]}`.
    Compact,
    /// A space after each colon and comma, as Python's `json.dumps` writes: `{"a": [1, 2]}`.
    OneLine,
    /// A line for each item and key, indented by this many spaces for each level, and a space after
    /// each colon. An empty container is `[]` or `{}`.
    Indent(u8),
}

/// How declared keys and the strings of `enum` and `const` may be written. Free text always takes
/// every escape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Escapes {
    /// In the one usual spelling, which escapes only what JSON requires.
    Usual,
    /// In any spelling.
    Any,
}

impl Whitespace {
    #[inline]
    pub(crate) fn is_fixed(self) -> bool {
        matches!(self, Self::Compact | Self::OneLine | Self::Indent(_))
    }
}

impl JsonOptions {
    /// Accepts every valid document, as serialisers write it.
    pub fn spec() -> Self {
        Self {
            property_order: PropertyOrder::Any,
            undeclared_keys: true,
            whitespace: Whitespace::Any,
            numbers: Numbers::Any,
            escapes: Escapes::Any,
            openapi: false,
            lenient: false,
            documents: BTreeMap::new(),
        }
    }
}

impl Default for JsonOptions {
    /// Tuned for generation: the model cannot ramble, invent keys or answer before it reasons.
    fn default() -> Self {
        Self {
            property_order: PropertyOrder::AfterRequired,
            undeclared_keys: false,
            whitespace: Whitespace::Bounded,
            numbers: Numbers::Bounded,
            escapes: Escapes::Usual,
            openapi: true,
            lenient: true,
            documents: BTreeMap::new(),
        }
    }
}

impl Weigh for JsonOptions {
    fn bytes(&self) -> usize {
        self.documents.iter().map(|(uri, text)| uri.len() + text.len()).sum()
    }
}
