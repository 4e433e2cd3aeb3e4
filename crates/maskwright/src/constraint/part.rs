//! The kinds of part that a constraint is made of.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Constraint, JsonOptions};
use crate::error::{Location, Warning};
use crate::support::{Count, Text};

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Any bytes as the whole constraint, and any text as a part of one.
    Anything,
    /// Never matches a special token.
    Text(Text),
    /// Matches a special token wherever it spells one.
    Marker(Text),
    Regex(Text),
    /// The options are for the schemas inside.
    Grammar(Text, GrammarSyntax, JsonOptions),
    /// Whitespace may stand around it only if it is the whole constraint.
    JsonSchema(Text, JsonOptions),
    StructuralTag(Text, JsonOptions),
    /// The objects that a schema allows, as a tool call writes them, and the tool's name.
    Arguments(Text, ArgumentStyle, JsonOptions, Option<Text>),
    /// At most this many characters of JSON's whitespace.
    Whitespace(u32),
    FreeText(FreeText),
    Tokens(TokenSet),
    Sequence(Vec<Constraint>),
    OneOf(Vec<Constraint>),
    Repeat(Constraint, Count),
    /// A part that came from this location in a larger source. Its errors are reported from there.
    At(Location, Constraint),
    /// A part with the warnings that came up while its request was read.
    Warned(Arc<[Warning]>, Constraint),
    /// The call of one tool among others. If no value satisfies its schema, it is left out.
    Tool(Constraint),
    /// A part whose leading free text does not hold this marker.
    NotLedBy(Text, Constraint),
    /// Stands for parts that nest too deep, which compiling refuses.
    TooDeep,
}

/// Any text, with no special token in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FreeText {
    /// Markers that it does not hold. One that spells a special token bars only that token.
    pub stops: Vec<Text>,
    /// Texts that it does not hold.
    pub excludes: Vec<Text>,
    /// The marker that follows. No stop then starts in the text and runs on into that marker.
    pub before: Option<Text>,
    pub max_chars: Option<u64>,
    pub max_tokens: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TokenSet {
    pub tokens: Vec<TokenName>,
    /// Whether it means all other tokens, special ones too, but no stop token.
    pub is_negated: bool,
    /// Where to report a token that the vocabulary lacks. A grammar makes it absolute.
    pub at: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TokenName {
    Ids(RangeInclusive<u32>),
    /// The token with exactly this text, the special one if there is one.
    Spelled(Text),
}

/// How a call's arguments are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgumentStyle {
    /// As a JSON object.
    #[default]
    Json,
    /// As `<parameter=key>value</parameter>` for each, with strings as raw text and other values as
    /// JSON.
    QwenXml,
}

/// The notation of a context-free grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GrammarSyntax {
    /// llama.cpp's GBNF, which starts at `root`.
    Gbnf,
    /// xgrammar's EBNF, which starts at `root`.
    Ebnf,
    /// Lark as llguidance reads it, which starts at `start`.
    Lark,
}

impl GrammarSyntax {
    /// The notation that a grammar is in: EBNF if its first rule is defined with `::=`, and else
    /// Lark. A `::=` in a comment, a literal or a regex does not count.
    pub fn of(text: &str) -> Self {
        let mut rest = text;
        while let Some(at) = rest.find(['#', '/', '"', '%', ':']) {
            rest = &rest[at..];
            if !rest.starts_with('#') && !rest.starts_with("//") {
                break;
            }
            rest = rest.trim_start_matches(|c| !matches!(c, '\n' | '\r'));
        }
        if rest.starts_with("::=") { Self::Ebnf } else { Self::Lark }
    }
}
