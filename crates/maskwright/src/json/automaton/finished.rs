//! A finished key or value, as its container sees it.
//!
//! A container seldom needs the value itself, only which rules it satisfied. From those, each of
//! the container's alternatives works out whether the value was in the node that it asked for.

use smallvec::SmallVec;

use super::cache::Query;
use super::value::Value;
use super::{Automaton, NodeId, RuleId, RuleRange, WordsId};
use crate::json::kinds::Kinds;
use crate::support::{Text, Weigh};

#[derive(Clone, Default)]
pub struct FinishedValue<'a> {
    pub kind: Kinds,
    /// The rules of that kind that it satisfied. They are sorted, except for a string's.
    pub rules: SmallVec<[RuleId; 4]>,
    /// A string's text, if it is one of the words that its reader knew.
    pub word: Option<&'a Text>,
    /// Whether a string is spelt as a word may be: with no escapes but those that the options
    /// allow.
    pub is_fixed_spelling: bool,
    /// The value itself, where the container asked for it.
    pub value: Option<Value>,
}

impl FinishedValue<'_> {
    /// Whether the value belongs to the node.
    pub fn is_in(&self, id: NodeId, automaton: &Automaton) -> bool {
        let node = automaton.node(id);
        let any_of = |rules: RuleRange| {
            let first = self.rules.partition_point(|&rule| rule < rules.start);
            self.rules.get(first).is_some_and(|&rule| rule < rules.end)
        };
        match self.kind {
            Kinds::NUMBER => any_of(node.numbers),
            Kinds::ARRAY => any_of(node.arrays),
            Kinds::OBJECT => any_of(node.objects),
            Kinds::STRING => {
                node.strings.iter().any(|&rule| self.satisfies(rule, automaton))
                    || self.is_fixed_spelling && self.index_in(node.words, automaton).is_some()
            }
            constant => node.kinds.has(constant),
        }
    }

    /// The transition cache's key for a container's step over this value.
    pub fn query(&self, is_key: bool) -> Query {
        let word = self.word.map(|word| (word.clone(), self.is_fixed_spelling));
        Query::After { is_key, kind: self.kind, rules: self.rules.to_vec(), word }
    }

    fn satisfies(&self, string: RuleId, automaton: &Automaton) -> bool {
        let rule = automaton.string(string);
        self.rules.contains(&rule.canonical) && self.index_in(rule.except, automaton).is_none()
    }

    /// Its index in a list of words, if it is a string of that list.
    pub fn index_in(&self, words: WordsId, automaton: &Automaton) -> Option<usize> {
        automaton.find_word(words, self.word?)
    }
}

impl Weigh for FinishedValue<'_> {
    fn bytes(&self) -> usize {
        size_of_val(&*self.rules)
    }
}
