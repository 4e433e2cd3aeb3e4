//! The input that every engine gets, tokenised once.

use serde::{Deserialize, Serialize};

/// A vocabulary and the schemas to run with it, in order.
#[derive(Serialize, Deserialize)]
pub struct Workload {
    pub vocabulary: Vocabulary,
    pub cases: Vec<Case>,
}

/// A byte-pair vocabulary whose special ids follow the ordinary ones.
#[derive(Clone, Serialize, Deserialize)]
pub struct Vocabulary {
    /// The bytes of the ordinary tokens, by id. An id is also its token's merge rank.
    pub ordinary: Vec<Vec<u8>>,
    /// The number of ids, special ones included.
    pub size: usize,
    pub stop_token: u32,
    /// The regex that splits text before merging.
    pub split_pattern: String,
}

/// A constraint and its instances, each as tokens that end with the stop token.
#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    pub source: Source,
    pub valid: Vec<Vec<u32>>,
    pub invalid: Vec<Vec<u32>>,
}

/// A constraint. Where the engines read different notations, it is written in each.
#[derive(Clone, Serialize, Deserialize)]
pub enum Source {
    JsonSchema(String),
    Regex(String),
    Choice(Vec<String>),
    Lark(String),
    Gbnf { gbnf: String, lark: String },
    StructuralTag { tag: String, lark: String },
}

impl Source {
    /// The size of its first notation.
    pub fn bytes(&self) -> usize {
        match self {
            Self::JsonSchema(text)
            | Self::Regex(text)
            | Self::Lark(text)
            | Self::Gbnf { gbnf: text, .. }
            | Self::StructuralTag { tag: text, .. } => text.len(),
            Self::Choice(texts) => texts.iter().map(String::len).sum(),
        }
    }
}

/// A choice as alternatives of string literals, which EBNF and Lark write alike.
pub fn alternatives(texts: &[String]) -> String {
    Vec::from_iter(texts.iter().map(|text| serde_json::Value::from(&**text).to_string()))
        .join(" | ")
}

impl Vocabulary {
    pub fn mask_words(&self) -> usize {
        self.size.div_ceil(32)
    }

    /// The bytes of every id, where each special one has a made-up name after `special_prefix`.
    pub fn all_tokens(&self, special_prefix: &[u8]) -> Vec<Vec<u8>> {
        let special = (self.ordinary.len()..self.size)
            .map(|id| [special_prefix, format!("<|{id}|>").as_bytes()].concat());
        self.ordinary.iter().cloned().chain(special).collect()
    }

    /// The text of `tokens`, without the special ones.
    pub fn decode(&self, tokens: &[u32]) -> String {
        let pieces = tokens.iter().filter_map(|&id| self.ordinary.get(id as usize));
        let bytes: Vec<u8> = pieces.flatten().copied().collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
