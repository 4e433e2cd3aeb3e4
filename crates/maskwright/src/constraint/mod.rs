//! What a caller asks for, as a tree of typed [`Part`]s. Nothing is compiled here.
//!
//! A [`request`], a list of [`tools`] and a structural [`tag`](tags) all become such a tree, so the
//! pipelines know of no API and no model family. Users' text stays a leaf of it, and is never spliced
//! into a regex or a grammar.
//!
//! ```text
//! {"response_format": {"type": "json_object"}}, for a model that reasons
//!     --> Sequence(FreeText, Marker("</think>"), Whitespace, JsonSchema({"type": "object"}))
//! ```
//!
//! A tree that is one `JsonSchema` goes to [`json`](crate::json), and any other to
//! [`grammar`](crate::grammar).

mod json_options;
mod part;
pub mod request;
mod style;
pub mod tags;
pub mod tools;

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

pub use self::json_options::{Escapes, JsonOptions, PropertyOrder, Whitespace};
pub use self::part::{
    Arguments, FreeText, GrammarSyntax, Owner, Part, Role, TokenName, TokenSet, Turn,
};
pub use self::style::ArgumentStyle;
use crate::error::{Location, Warning};
use crate::lexeme::string::Chunks;
use crate::support::json_tree::Field;
use crate::support::{Count, Weigh};

/// How deep parts may nest. Hashing, comparing and dropping them recurse.
pub const PART_DEPTH: usize = 256;

/// What a model may write, composed from typed parts. Nothing is checked until it is compiled.
///
/// Texts that are passed in mean themselves: `literal(".*")` is a dot and a star.
///
/// ```
/// use maskwright::{Constraint, GrammarChecker, JsonOptions};
///
/// let template = Constraint::sequence([
///     Constraint::text_until("</think>"),
///     Constraint::literal("Verdict: "),
///     Constraint::choice(["guilty", "not guilty"]),
///     Constraint::literal("\nScore: "),
///     Constraint::json_schema(r#"{"type": "integer", "minimum": 0}"#, &JsonOptions::default()),
/// ]);
/// assert_eq!(GrammarChecker::new().check(&template), Ok(()));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub(crate) part: Arc<Part>,
    depth: usize,
    /// With a shared part counted each time that it occurs.
    bytes: usize,
}

impl Constraint {
    /// No constraint.
    pub fn anything() -> Self {
        Part::Anything.into()
    }

    /// Exactly this text. Where it spells a special token, only that token matches.
    pub fn literal(text: &str) -> Self {
        Part::Marker(text.into()).into()
    }

    /// One of these texts. They never match a special token.
    pub fn choice<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Self {
        Self::one_of(texts.into_iter().map(|text| Part::Text(text.as_ref().into()).into()))
    }

    /// A text that the regex matches as a whole. The syntax is that of Python's `re`.
    pub fn regex(pattern: &str) -> Self {
        Part::Regex(pattern.into()).into()
    }

    /// Any run of the text's characters, the empty one included. It never matches a special token.
    pub fn substring(text: &str) -> Self {
        Part::Substring(Chunks::Chars(text.into())).into()
    }

    /// Like [`substring`](Self::substring), but it does not start or end within a word. Each run of
    /// whitespace, of alphanumerics and `_`, or of other characters counts as a word.
    pub fn substring_of_words(text: &str) -> Self {
        Part::Substring(Chunks::Words(text.into())).into()
    }

    /// Any contiguous run of the chunks, joined with nothing between them. The run may be empty.
    pub fn substring_of_chunks<T: AsRef<str>>(chunks: impl IntoIterator<Item = T>) -> Self {
        let chunks = chunks.into_iter().map(|chunk| chunk.as_ref().into());
        Part::Substring(Chunks::Listed(chunks.collect())).into()
    }

    /// A text that the context-free grammar derives.
    pub fn grammar(text: &str, syntax: GrammarSyntax) -> Self {
        Self::grammar_with_options(text, syntax, &JsonOptions::default())
    }

    /// Like [`grammar`](Self::grammar). The options are for the schemas inside, as in Lark's `%json`.
    pub fn grammar_with_options(text: &str, syntax: GrammarSyntax, options: &JsonOptions) -> Self {
        Part::Grammar(text.into(), syntax, options.clone()).into()
    }

    /// A JSON value that satisfies the schema. As a part of a larger constraint, it has no whitespace
    /// around it.
    pub fn json_schema(schema: &str, options: &JsonOptions) -> Self {
        Part::JsonSchema(schema.into(), options.clone()).into()
    }

    /// A structural tag, in xgrammar's JSON. The options are for the schemas inside.
    pub fn structural_tag(text: &str, options: &JsonOptions) -> Self {
        Part::StructuralTag(text.into(), options.clone()).into()
    }

    /// Any text, and then the first occurrence of `marker`.
    pub fn text_until(marker: &str) -> Self {
        Self::capped_text_until(marker, None)
    }

    /// Like [`text_until`](Self::text_until), but after `max_tokens` tokens the marker must come.
    /// A character that the last of them splits may still be finished.
    pub fn text_until_within(marker: &str, max_tokens: u32) -> Self {
        Self::capped_text_until(marker, Some(max_tokens))
    }

    /// The parts, one after another.
    pub fn sequence(parts: impl IntoIterator<Item = Self>) -> Self {
        Part::Sequence(parts.into_iter().collect()).into()
    }

    /// Any one of the parts.
    pub fn one_of(parts: impl IntoIterator<Item = Self>) -> Self {
        Part::OneOf(parts.into_iter().collect()).into()
    }

    /// This, several times over: `0..=1`, `1..`, `3..=3`.
    pub fn repeat(self, times: impl RangeBounds<u64>) -> Self {
        let min = match times.start_bound() {
            Bound::Included(&min) => min,
            Bound::Excluded(&below) => below.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let max = match times.end_bound() {
            Bound::Included(&max) => max,
            Bound::Excluded(0) => return Self::one_of([]),
            Bound::Excluded(&above) => above - 1,
            Bound::Unbounded => u64::MAX,
        };
        Part::Repeat(self, Count { min, max }).into()
    }

    /// This once or more, with `separator` between each two.
    pub(crate) fn separated_by(self, separator: Self) -> Self {
        Self::sequence([self.clone(), Self::sequence([separator, self]).repeat(0..)])
    }

    /// Passes a field's JSON text to `make`, and locates the result at that field.
    pub(crate) fn embedded(field: &Field, make: impl FnOnce(&str) -> Self) -> Self {
        make(&field.embedded()).at(field.at())
    }

    /// The same, with warnings for the compiled grammar to report.
    pub(crate) fn with_warnings(self, warnings: Vec<Warning>) -> Self {
        if warnings.is_empty() { self } else { Part::Warned(warnings.into(), self).into() }
    }

    /// The same, read back in this role.
    pub(crate) fn in_role(self, role: Role) -> Self {
        Part::As(role, self).into()
    }

    /// The same, with errors that point from `location`.
    pub(crate) fn at(self, location: Location) -> Self {
        Part::At(location, self).into()
    }

    fn capped_text_until(marker: &str, max_tokens: Option<u32>) -> Self {
        let (stops, before) = (vec![marker.into()], Some(marker.into()));
        let text = FreeText { stops, before, max_tokens, ..FreeText::default() };
        Self::sequence([Part::FreeText(text).into(), Self::literal(marker)])
    }

    /// What is inside any [`Part::At`] and [`Part::Warned`] around it, and the location that those give
    /// it. `warn` gets their warnings, with the location from which those point.
    pub(crate) fn unwrapped(
        &self,
        mut warn: impl FnMut(&[Warning], &Location),
    ) -> (&Self, Location) {
        let (mut whole, mut location) = (self, Location::default());
        loop {
            match &*whole.part {
                Part::At(inner, part) => {
                    (location, whole) = (inner.clone().within(&location), part)
                }
                Part::Warned(warnings, part) => {
                    warn(warnings, &location);
                    whole = part;
                }
                _ => return (whole, location),
            }
        }
    }
}

impl From<Part> for Constraint {
    fn from(part: Part) -> Self {
        let (own_bytes, inner) = match &part {
            Part::Anything | Part::Whitespace(_) | Part::TooDeep => (0, &[][..]),
            Part::Text(text) | Part::Marker(text) | Part::Regex(text) => (text.len(), &[][..]),
            Part::Substring(chunks) => (chunks.bytes(), &[][..]),
            Part::Grammar(text, _, options)
            | Part::JsonSchema(text, options)
            | Part::StructuralTag(text, options) => (text.len() + options.bytes(), &[][..]),
            Part::Arguments(Arguments { schema, input, options, .. }) => {
                (schema.len() + options.bytes(), input.as_slice())
            }
            Part::FreeText(text) => (text.texts().map(|text| text.len()).sum(), &[][..]),
            Part::Tokens(set) => (size_of_val(&*set.tokens), &[][..]),
            Part::Sequence(parts) | Part::OneOf(parts) => (0, &parts[..]),
            Part::Repeat(part, _)
            | Part::Tool(part)
            | Part::As(_, part)
            | Part::Turn(Turn { answer: part, .. }) => (0, std::slice::from_ref(part)),
            Part::NotLedBy(marker, part) => (marker.len(), std::slice::from_ref(part)),
            Part::At(location, part) => (location.pointer.len(), std::slice::from_ref(part)),
            Part::Warned(warnings, part) => {
                (warnings.iter().map(Warning::bytes).sum(), std::slice::from_ref(part))
            }
        };
        let depth = 1 + inner.iter().map(|part| part.depth).max().unwrap_or(0);
        let bytes = inner
            .iter()
            .map(|part| part.bytes)
            .fold(size_of::<Part>() + own_bytes, usize::saturating_add);
        Self { part: Arc::new(if depth > PART_DEPTH { Part::TooDeep } else { part }), depth, bytes }
    }
}

impl Weigh for Constraint {
    fn bytes(&self) -> usize {
        self.bytes
    }
}
