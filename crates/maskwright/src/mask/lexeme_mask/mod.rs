//! The second level: what the vocabulary does in one state of a pattern's DFA. It knows nothing of
//! a schema or a grammar, so all of them share it.
//!
//! ```text
//! ^[a-z]+$ in a JSON string, after `x`:   `abc`  stays inside
//!                                         `ab",` closes the string, and the state decides on `,`
//!                                         `a1`   is in neither set
//! ```
//!
//! Limits on length are applied when the mask is written, so one mask serves every length.
//!
//! The [`builder`] makes a lexeme mask, or [`patch`] derives it from a similar one, and the
//! [`cache`] keeps it.

mod builder;
mod cache;
mod layout;
mod patch;
mod prefixes;
mod safe_chars;
mod suffixes;

use std::sync::Arc;

pub use self::cache::LexemeMaskCache;
pub use self::prefixes::WordPrefixes;
pub use self::suffixes::{Suffix, Suffixes};
use super::tables::{StringEntryId, TokenSpan, TokenTables, TrieNodeId, TrieNodeSet};
use super::token_mask::{MaskWriter, TokenMask};
use crate::lexeme::ByteSet;
use crate::lexeme::string::{Dfa, DfaState, StringRule};
use crate::lexeme::{CharEncoding, PartialChar};
use crate::support::{Count, Weigh};

/// Setting more bits than this one by one takes longer than a pass over a mask.
pub const LONGEST_LIST: usize = 500;

pub struct LexemeMask {
    /// The tokens that stay inside. A rule with no bound on its length has at most one layer.
    pub layers: Vec<Layer>,
    /// In JSON: the tokens that close the string, as ascending spans of the entry's `after_quote`.
    pub closers: Vec<ClosingTokens>,
    /// In a grammar, under a length limit: the trie nodes at which tokens leave the terminal, each
    /// with the characters up to there.
    pub exits: Vec<(TrieNodeId, u32)>,
    /// In a grammar: all the nodes at which tokens leave, if there are any.
    pub exit_nodes: Option<TrieNodeSet>,
    pub encoding: CharEncoding,
    /// The characters of each token that come before the lexeme: 1 after a space, else 0.
    pub skipped: u32,
    /// The trie nodes that were tried in building it, which each use is charged for.
    pub work: usize,
    /// Whether it lives as long as the token tables, so that a memo is not charged for holding it.
    pub is_pinned: bool,
}

/// Tokens that lead to DFA states with the same *profile*: the numbers of further characters with
/// which the string can end. Whether such a token fits a length limit depends only on its length.
pub struct Layer {
    /// See [`StringRule::profile`].
    pub profile: u32,
    /// The characters in the longest of them, counting an unfinished one.
    pub most_chars: u32,
    pub tokens: LayerTokens,
}

pub enum LayerTokens {
    Mask(TokenMask),
    /// Sorted by length in characters. A group is such a length, and the index at which it ends.
    List {
        tokens: Vec<u32>,
        groups: Vec<(u32, usize)>,
    },
}

/// Tokens that close the string.
#[derive(Clone, Copy)]
pub struct ClosingTokens {
    pub span: TokenSpan,
    /// The characters that they add before the closing quote, where lengths matter.
    pub chars: u32,
}

/// The point in the tokens at which the lexeme takes over.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum EntryPoint {
    /// In a JSON string, at this [`StringEntry`](super::tables::StringEntry).
    String(StringEntryId),
    /// In a grammar's terminal. Only the bytes of `follow` can come after it.
    Terminal { starts: TrieNodeSet, follow: ByteSet, encoding: CharEncoding },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LexemeMaskKey {
    pub entry_point: EntryPoint,
    pub dfa: Arc<Dfa>,
    pub state: DfaState,
    pub partial: PartialChar,
    pub layering: Layering,
}

/// How tokens are sorted into [`Layer`]s. The limit on a string's length decides which way is
/// needed, but is not itself in the key, so `maxLength: 10` and `maxLength: 20` share a mask.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layering {
    /// The length is not limited, so one layer holds all.
    Single,
    /// By the fewest characters that complete the string after the token.
    ByShortestCompletion,
    /// By the set of all the numbers of characters that do.
    ByAllCompletions,
}

impl LexemeMaskKey {
    pub fn new(
        entry_point: EntryPoint,
        rule: &StringRule,
        state: DfaState,
        partial: PartialChar,
    ) -> Self {
        let layering = match rule.profiles_are_exact() {
            _ if rule.length() == Count::ANY => Layering::Single,
            false => Layering::ByShortestCompletion,
            true => Layering::ByAllCompletions,
        };
        Self { entry_point, dfa: rule.dfa().clone(), state, partial, layering }
    }
}

impl LexemeMask {
    /// A lexeme mask with these tokens inside, and none that leave.
    pub fn of_mask(mask: TokenMask) -> Self {
        let tokens = Vec::from_iter(mask.iter().take(LONGEST_LIST + 1));
        match tokens.len() > LONGEST_LIST {
            true => Self::of_layer(LayerTokens::Mask(mask)),
            false => Self::of_list(tokens),
        }
    }

    pub fn of_list(tokens: Vec<u32>) -> Self {
        Self::of_layer(LayerTokens::List { tokens, groups: Vec::new() })
    }

    fn of_layer(tokens: LayerTokens) -> Self {
        let layers = vec![Layer { profile: 0, most_chars: 0, tokens }];
        let (closers, exits, exit_nodes, skipped, work, is_pinned) = Default::default();
        let encoding = CharEncoding::Raw;
        Self { layers, closers, exits, exit_nodes, encoding, skipped, work, is_pinned }
    }

    /// The nodes at which tokens leave, each with the characters up to there where those matter.
    pub fn counted_exits(&self) -> impl Iterator<Item = (TrieNodeId, u32)> {
        let nodes = self.exit_nodes.iter().filter(|_| self.exits.is_empty());
        let uncounted = nodes.flat_map(|all| all.nodes.iter().map(|&node| (node, 0)));
        self.exits.iter().copied().chain(uncounted)
    }

    /// How many tokens it has, if they are a short list.
    pub fn listed_tokens(&self) -> Option<usize> {
        let each = self.layers.iter().map(|layer| match &layer.tokens {
            LayerTokens::List { tokens, .. } => Some(tokens.len()),
            LayerTokens::Mask(_) => None,
        });
        each.sum::<Option<usize>>().filter(|&count| count <= LONGEST_LIST)
    }

    pub fn is_dense(&self) -> bool {
        self.layers.iter().any(|layer| matches!(layer.tokens, LayerTokens::Mask(_)))
    }

    /// Adds the tokens that stay inside, where lengths do not matter.
    #[inline]
    pub fn write_whole(&self, out: &mut MaskWriter) {
        self.layers.iter().for_each(|layer| layer.write_whole(out));
    }

    /// Adds the tokens that stay inside a string of `rule` which has `written` characters.
    #[inline]
    pub fn write(
        &self,
        rule: &StringRule,
        written: u64,
        tables: &TokenTables,
        out: &mut MaskWriter,
    ) {
        for layer in &self.layers {
            let fits_up_to = |chars: u32| {
                rule.viable_throughout(layer.profile, written, written + u64::from(chars))
            };
            let all_fit = rule.length() == Count::ANY || fits_up_to(layer.most_chars);
            match &layer.tokens {
                _ if all_fit => layer.write_whole(out),
                LayerTokens::Mask(mask) => {
                    let at_most = &tables.at_most_chars(self.encoding)[self.skipped as usize..];
                    layer.write_by_length(mask, rule, written, at_most, out);
                }
                LayerTokens::List { tokens, groups } => {
                    let mut start = 0;
                    for &(chars, end) in groups {
                        if rule.viable_profile(layer.profile, written + u64::from(chars)) {
                            out.add(&tokens[start..end]);
                        }
                        start = end;
                    }
                }
            }
        }
    }
}

impl Layer {
    #[inline]
    fn write_whole(&self, out: &mut MaskWriter) {
        match &self.tokens {
            LayerTokens::Mask(mask) => out.add_mask(mask),
            LayerTokens::List { tokens, .. } => out.add(tokens),
        }
    }

    /// For each range of lengths that fits, adds the AND of `mask` with the tokens of those
    /// lengths.
    fn write_by_length(
        &self,
        mask: &TokenMask,
        rule: &StringRule,
        written: u64,
        at_most_chars: &[TokenMask],
        out: &mut MaskWriter,
    ) {
        let most = (self.most_chars as usize).min(at_most_chars.len() - 1);
        let fits = |chars: usize| rule.viable_profile(self.profile, written + chars as u64);
        let mut first = 1;
        while first <= most {
            let end = (first..=most).find(|&chars| !fits(chars)).unwrap_or(most + 1);
            if end > first {
                let at_most = |chars: usize| at_most_chars[chars].words();
                let short = mask.words().iter().zip(at_most(end - 1)).map(|(a, b)| a & b);
                match first {
                    1 => out.add_words(short),
                    _ => out.add_words(short.zip(at_most(first - 1)).map(|(a, b)| a & !b)),
                }
            }
            if written + end as u64 >= rule.length().max || !rule.profiles_are_exact() {
                break;
            }
            first = end + 1;
        }
    }
}

impl Weigh for LexemeMaskKey {
    fn bytes(&self) -> usize {
        // The keys of all its states share the DFA, but any one may be the last to keep it alive.
        self.dfa.memory()
            + match &self.entry_point {
                EntryPoint::String(_) => 0,
                EntryPoint::Terminal { starts, .. } => size_of_val(&*starts.nodes),
            }
    }
}

impl Weigh for LexemeMask {
    fn bytes(&self) -> usize {
        let of_layer = |layer: &Layer| match &layer.tokens {
            LayerTokens::Mask(mask) => mask.bytes(),
            LayerTokens::List { tokens, groups } => size_of_val(&**tokens) + size_of_val(&**groups),
        };
        size_of_val(&*self.layers)
            + self.layers.iter().map(of_layer).sum::<usize>()
            + size_of_val(&*self.closers)
            + 2 * size_of_val(&*self.exits)
    }
}
