//! The tables of one automaton, which [ids](super::ids) point into.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{ArrayRule, NodeId, ObjectRule, RuleId, RuleRange, WordsId};
use crate::constraint::{Escapes, Whitespace};
use crate::json::automaton::cache::TransitionCache;
use crate::json::automaton::layout::MIN_WHITESPACE;
use crate::json::kinds::Kinds;
use crate::lexeme::Words;
use crate::lexeme::number::NumberRule;
use crate::lexeme::string::StringRule;
use crate::support::Text;

/// The rules of one schema. A [`State`](crate::json::automaton::State) is a position in them.
#[derive(Clone)]
pub struct Automaton {
    pub root: NodeId,
    pub nodes: Vec<Node>,
    /// Sorted lists of fixed strings: keys, `enum` values and exceptions. List
    /// [`NO_WORDS`](super::NO_WORDS) is empty.
    pub words: Vec<Words>,
    pub strings: Vec<JsonStringRule>,
    pub numbers: Vec<NumberRule>,
    pub arrays: Vec<ArrayRule>,
    pub objects: Vec<ObjectRule>,
    pub whitespace: Whitespace,
    pub escapes: Escapes,
    /// The limits of the same names, from [`Limits`](crate::Limits).
    pub step_work: u64,
    pub output_depth: u32,
    /// The tool whose arguments it reads.
    pub tool: Option<Text>,
    /// The compiler's transition cache, and this automaton's id in it.
    pub cache: Option<(Arc<TransitionCache>, u64)>,
}

/// A set of values: for each kind, a union of rules.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The kinds that have a value in the set.
    pub kinds: Kinds,
    /// The fixed strings in the set.
    pub words: WordsId,
    pub strings: SmallVec<[RuleId; 2]>,
    pub numbers: RuleRange,
    pub arrays: RuleRange,
    pub objects: RuleRange,
}

/// The strings of a language, less a list of words. The keys that `additionalProperties` covers are
/// all strings, less the names under `properties`.
#[derive(Clone)]
pub struct JsonStringRule {
    pub language: Arc<StringRule>,
    pub except: WordsId,
    /// Whether the language is that of all strings.
    pub is_free: bool,
    /// Whether every prefix has infinitely many completions, so that no exception can cause a dead
    /// end.
    pub is_endless: bool,
    /// The rule that runs in place of this one. Free rules differ only in their exceptions, which
    /// can wait for the closing quote, so one runs for them all. Any other rule is its own.
    pub canonical: RuleId,
}

impl Automaton {
    /// An automaton with no nodes yet.
    pub fn empty() -> Self {
        Self {
            root: NodeId(0),
            nodes: Vec::new(),
            words: vec![Words::default()],
            strings: Vec::new(),
            numbers: Vec::new(),
            arrays: Vec::new(),
            objects: Vec::new(),
            whitespace: Whitespace::Any,
            escapes: Escapes::Any,
            step_work: 0,
            output_depth: 0,
            tool: None,
            cache: None,
        }
    }

    /// The same tables, for the values of a new node.
    pub fn with_root(mut self, root: Node) -> Self {
        self.root = NodeId::new(self.nodes.len());
        self.nodes.push(root);
        self
    }

    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn words(&self, id: WordsId) -> &Words {
        &self.words[id.index()]
    }

    pub fn string(&self, id: RuleId) -> &JsonStringRule {
        &self.strings[id.index()]
    }

    pub fn number(&self, id: RuleId) -> &NumberRule {
        &self.numbers[id.index()]
    }

    pub fn array(&self, id: RuleId) -> &ArrayRule {
        &self.arrays[id.index()]
    }

    pub fn object(&self, id: RuleId) -> &ObjectRule {
        &self.objects[id.index()]
    }

    /// The longest run of whitespace that is allowed at every depth, leaving a fixed layout aside.
    pub fn safe_whitespace_run(&self) -> u32 {
        match self.whitespace {
            Whitespace::Bounded => MIN_WHITESPACE,
            Whitespace::AtMost(longest) => longest,
            _ => u32::MAX,
        }
    }

    /// The index of `text` in a list of words.
    pub fn find_word(&self, id: WordsId, text: &str) -> Option<usize> {
        self.words(id).binary_search_by(|word| (**word).cmp(text)).ok()
    }

    /// About how many bytes this keeps alive.
    pub fn memory(&self) -> usize {
        size_of_val(&*self.nodes)
            + self.words.iter().map(Words::memory).sum::<usize>()
            + self.strings.iter().map(|rule| rule.language.memory()).sum::<usize>()
            + self.numbers.iter().map(NumberRule::memory).sum::<usize>()
            + self.arrays.iter().map(ArrayRule::memory).sum::<usize>()
            + self.objects.iter().map(ObjectRule::memory).sum::<usize>()
    }
}
