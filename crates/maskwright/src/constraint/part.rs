//! The kinds of part that a constraint is made of.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::tools::Reasoning;
use super::{ArgumentStyle, Constraint, JsonOptions};
use crate::error::{Location, Warning};
use crate::lexeme::string::Chunks;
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
    /// Any contiguous run of the chunks. It never matches a special token.
    Substring(Chunks),
    /// The options are for the schemas inside.
    Grammar(Text, GrammarSyntax, JsonOptions),
    /// Whitespace may stand around it only if it is the whole constraint.
    JsonSchema(Text, JsonOptions),
    StructuralTag(Text, JsonOptions),
    Arguments(Arguments),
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
    /// A part that has this role, but for the parts in it that have their own.
    As(Role, Constraint),
    Turn(Turn),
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
    /// Texts that it does not hold, with any run of whitespace or none in place of each of theirs.
    pub loose_excludes: Vec<Text>,
    /// Patterns, as a schema has them, that find no match in it.
    pub barred: Vec<Text>,
    /// A text that it does not start with.
    pub not_first: Option<Text>,
    /// The marker that follows. No stop then starts in the text and runs on into that marker.
    pub before: Option<Text>,
    pub max_chars: Option<u64>,
    pub max_tokens: Option<u32>,
}

impl FreeText {
    /// All the texts and patterns in it.
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        let lists = [&self.stops, &self.excludes, &self.loose_excludes, &self.barred];
        lists.into_iter().flatten().chain(&self.not_first).chain(&self.before)
    }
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

/// The values that a schema allows, in a style.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arguments {
    pub schema: Text,
    /// For a custom tool, what the schema's one string satisfies.
    pub input: Option<Constraint>,
    pub options: JsonOptions,
    pub style: ArgumentStyle,
    /// Texts that no string and no key holds.
    pub excludes: Arc<[Text]>,
    pub owner: Owner,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The call of this tool, which takes only objects.
    Tool(Text),
    /// A structural tag, which one of these markers ends.
    Tag { ends: Vec<Text> },
    /// An answer in place of calls. Any of these keys would make it a call, unless it declares that.
    Answer { call_keys: Vec<Text> },
}

/// What a part is to the message that an output is read back as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    #[default]
    Content,
    Reasoning,
    /// Markers and whitespace, which are no part of the message.
    Markup,
    /// A tool's name, which may stand inside a JSON string.
    Name {
        is_escaped: bool,
    },
    Id,
    /// A call's arguments, whose end may be that of the call.
    Arguments {
        end_call: bool,
        is_custom: bool,
    },
    /// The markers before a custom tool's input, where that is a grammar's rules and no value.
    BeforeInput,
    /// Such an input, which may stand inside a JSON string.
    Input {
        is_escaped: bool,
    },
    /// The marker that ends a call, with its length in bytes.
    CallEnd(u32),
}

/// Reasoning, and then an answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Turn {
    pub reasoning: Option<Reasoning>,
    /// Whether the reasoning is only a tool format's, which the caller's own replaces.
    pub is_default: bool,
    /// The markers at which an engine would see a call begin, even within the reasoning.
    pub openers: Vec<Text>,
    pub answer: Constraint,
}

/// The notation of a context-free grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum GrammarSyntax {
    /// llama.cpp's GBNF, which starts at `root`.
    Gbnf,
    /// xgrammar's EBNF, which starts at `root`.
    Ebnf,
    /// Lark as the `lark` package reads it or, with syntax of llguidance's own, as that does. It starts at
    /// `start`.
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
