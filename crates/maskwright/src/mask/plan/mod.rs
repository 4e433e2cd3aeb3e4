//! What a vocabulary does in one state of a string's automaton: which tokens stay inside the string,
//! and which leave it. A plan knows nothing of a schema, so all grammars share it.
//!
//! The [`planner`] makes a plan, or [`variant`] patches a similar one, and the [`store`] keeps it.

mod fit;
mod planner;
mod prefixes;
mod runs;
mod store;
mod variant;

use std::sync::Arc;

pub use self::prefixes::Prefixes;
pub use self::store::Plans;
use super::canvas::Canvas;
use super::tables::{Frontier, Span, Tables, TrieNodeId};
use crate::grammar::parser::ByteSet;
use crate::lexeme::string::{Dfa, StringRule, bits};
use crate::lexeme::{CharEncoding, PartialChar};
use crate::support::{Count, Weigh};

/// Setting more bits than this one by one takes longer than a pass over a mask.
pub const LONGEST_LIST: usize = 500;

pub struct Plan {
    /// The tokens that stay inside. A rule with no bound on its length has at most one layer.
    pub layers: Vec<Layer>,
    /// The tokens that close the string, as ascending spans of the opening's exits.
    pub closers: Vec<Closers>,
    /// In a grammar: the nodes at which tokens leave, with the characters up to there, and all of
    /// those nodes if there are any.
    pub exits: Vec<(TrieNodeId, u32)>,
    pub frontier: Option<Frontier>,
    pub encoding: CharEncoding,
    /// The characters that all tokens of a mask have before the automaton takes over.
    pub skipped: u32,
    /// The trie nodes that were tried in making it.
    pub work: usize,
    /// Whether it lives as long as the vocabulary's tables, so that holding it costs nothing.
    pub is_pinned: bool,
}

/// Tokens after which the string can still have the same lengths.
pub struct Layer {
    /// See [`StringRule::profile`].
    pub profile: u32,
    /// The most characters that any of them starts.
    pub most_chars: u32,
    pub tokens: Tokens,
}

pub enum Tokens {
    Mask(Box<[u32]>),
    /// Grouped by how many characters they start, with the end of each group.
    List {
        tokens: Vec<u32>,
        groups: Vec<(u32, usize)>,
    },
}

/// Tokens that close the string.
#[derive(Clone, Copy)]
pub struct Closers {
    pub span: Span,
    /// The characters that they add before the closing quote, where lengths matter.
    pub chars: u32,
}

/// Where in tokens the automaton takes over.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Entrance {
    /// In a JSON string, at this [`Opening`](super::tables::Opening).
    Opening(u8),
    /// In a grammar's terminal, which one of the bytes of `follow` can come after.
    Raw { frontier: Frontier, follow: ByteSet },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PlanKey {
    pub entrance: Entrance,
    pub dfa: Arc<Dfa>,
    pub state: u32,
    pub partial: PartialChar,
    /// Whether lengths matter, and if so whether profiles are exact.
    pub layering: Option<bool>,
}

impl PlanKey {
    pub fn new(entrance: Entrance, rule: &StringRule, state: u32, partial: PartialChar) -> Self {
        let layering = (rule.length() != Count::ANY).then(|| rule.profiles_are_exact());
        Self { entrance, dfa: rule.dfa().clone(), state, partial, layering }
    }
}

impl Plan {
    /// A plan that only paints these tokens.
    pub fn of_mask(mask: Box<[u32]>) -> Self {
        let count =
            mask.iter().filter(|&&word| word != 0).map(|word| word.count_ones()).sum::<u32>();
        let tokens = if count as usize > LONGEST_LIST {
            Tokens::Mask(mask)
        } else {
            let words = (0..).step_by(32).zip(&mask).filter(|(_, word)| **word != 0);
            let tokens =
                words.flat_map(|(first, &word)| bits(word.into()).map(move |bit| first + bit));
            Tokens::List { tokens: tokens.collect(), groups: Vec::new() }
        };
        let layers = vec![Layer { profile: 0, most_chars: 0, tokens }];
        let (closers, exits, frontier) = Default::default();
        Self {
            layers,
            closers,
            exits,
            frontier,
            encoding: CharEncoding::Raw,
            skipped: 0,
            work: 0,
            is_pinned: false,
        }
    }

    pub fn is_dense(&self) -> bool {
        self.layers.iter().any(|layer| matches!(layer.tokens, Tokens::Mask(_)))
    }

    /// Adds the tokens that stay inside, where lengths do not matter.
    #[inline]
    pub fn paint_whole(&self, canvas: &mut Canvas) {
        self.layers.iter().for_each(|layer| layer.paint_whole(canvas));
    }

    /// Adds the tokens that stay inside a string of `rule` which has `written` characters.
    #[inline]
    pub fn paint(&self, rule: &StringRule, written: u64, tables: &Tables, canvas: &mut Canvas) {
        for layer in &self.layers {
            let fits_up_to = |chars: u32| {
                rule.viable_throughout(layer.profile, written, written + u64::from(chars))
            };
            let all_fit = rule.length() == Count::ANY || fits_up_to(layer.most_chars);
            match &layer.tokens {
                _ if all_fit => layer.paint_whole(canvas),
                Tokens::Mask(mask) => layer.paint_by_length(
                    mask,
                    rule,
                    written,
                    &tables.at_most_chars(self.encoding)[self.skipped as usize..],
                    canvas,
                ),
                Tokens::List { tokens, groups } => {
                    let mut start = 0;
                    for &(chars, end) in groups {
                        if rule.viable_profile(layer.profile, written + u64::from(chars)) {
                            canvas.add(&tokens[start..end]);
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
    fn paint_whole(&self, canvas: &mut Canvas) {
        match &self.tokens {
            Tokens::Mask(mask) => canvas.add_mask(mask),
            Tokens::List { tokens, .. } => canvas.add(tokens),
        }
    }

    /// A length limit is an AND with the mask of the tokens that are short enough.
    fn paint_by_length(
        &self,
        mask: &[u32],
        rule: &StringRule,
        written: u64,
        at_most_chars: &[Box<[u32]>],
        canvas: &mut Canvas,
    ) {
        let most = (self.most_chars as usize).min(at_most_chars.len() - 1);
        let fits = |chars: usize| rule.viable_profile(self.profile, written + chars as u64);
        let mut first = 1;
        while first <= most {
            let end = (first..=most).find(|&chars| !fits(chars)).unwrap_or(most + 1);
            if end > first {
                let short_enough = mask.iter().zip(&at_most_chars[end - 1]).map(|(a, b)| a & b);
                match first {
                    1 => canvas.add_words(short_enough),
                    _ => canvas.add_words(
                        short_enough.zip(&at_most_chars[first - 1]).map(|(a, b)| a & !b),
                    ),
                }
            }
            if written + end as u64 >= rule.length().max || !rule.profiles_are_exact() {
                break;
            }
            first = end + 1;
        }
    }
}

impl Weigh for PlanKey {
    fn bytes(&self) -> usize {
        // The states of an automaton share it, and each may be the last to keep it alive.
        self.dfa.memory()
            + match &self.entrance {
                Entrance::Opening(_) => 0,
                Entrance::Raw { frontier, .. } => size_of_val(&*frontier.nodes),
            }
    }
}

impl Weigh for Plan {
    fn bytes(&self) -> usize {
        let of_layer = |layer: &Layer| match &layer.tokens {
            Tokens::Mask(mask) => size_of_val(&**mask),
            Tokens::List { tokens, groups } => size_of_val(&**tokens) + size_of_val(&**groups),
        };
        size_of_val(&*self.layers)
            + self.layers.iter().map(of_layer).sum::<usize>()
            + size_of_val(&*self.closers)
            + 2 * size_of_val(&*self.exits)
    }
}
