//! The pushdown automaton that reads JSON byte by byte.
//!
//! JSON nests visibly: every alternative pushes and pops at the same bytes. So one stack is enough,
//! and each frame holds the alternatives that are still alive. A child value is read once for all
//! of them, and reports which rules it satisfied. Lengths, counts and seen keys are registers,
//! never unrolled states.
//!
//! The invariant of every type here is that a state which exists can be completed.
//!
//! | Files | Job |
//! |---|---|
//! | This one, [`object`], [`array`](mod@array), [`clauses`] | The rules, which never change. |
//! | [`state`], [`spacing`] | JSON's syntax. Start at [`State::step`]. |
//! | [`frame`], [`crowd`] | The stack. A frame hands *goals* down, the sets of values that may come next, and is told what was [`found`]. |
//! | [`quote`], [`digits`] | One string or number, read for all of its goals at once. |
//! | [`distinct`], [`census`], [`value`] | `uniqueItems`, and the earlier keys and items that are *taken*. |
//! | [`fingerprint`] | The part of a state that one token can tell apart. |

mod array;
mod census;
mod clauses;
mod context;
mod crowd;
mod digits;
mod distinct;
mod fingerprint;
mod found;
mod frame;
mod object;
mod quote;
mod spacing;
mod state;
mod value;

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

pub use self::array::{ArrayRule, Repeats};
pub use self::census::{Census, Uncounted};
pub use self::clauses::Clauses;
pub use self::context::Context;
pub use self::crowd::Answers;
pub use self::digits::Digits;
pub use self::fingerprint::{Reach, distances, push_wide};
pub use self::frame::{Alternative, Frame};
pub use self::object::{ObjectRule, Slot};
pub use self::quote::{Cursor, Quote, Strand, Watch};
pub use self::spacing::Spacing;
pub use self::state::{Expect, Lexeme, State};
pub use self::value::Value;
use crate::constraint::{Escapes, Whitespace};
use crate::json::kinds::Kinds;
use crate::lexeme::Words;
use crate::lexeme::number::NumberRule;
use crate::lexeme::string::StringRule;
use crate::support::{Bits, Text};

/// The immutable half of the machine: the rules of one constraint.
#[derive(Clone)]
pub struct Automaton {
    pub root: NodeId,
    pub nodes: Vec<Node>,
    /// Sorted lists of fixed text. List [`NO_WORDS`] is empty.
    pub words: Vec<Words>,
    pub strings: Vec<TextRule>,
    pub numbers: Vec<NumberRule>,
    pub arrays: Vec<ArrayRule>,
    pub objects: Vec<ObjectRule>,
    pub whitespace: Whitespace,
    pub escapes: Escapes,
    pub step_work: u64,
    pub output_depth: u32,
    /// The tool whose arguments it reads.
    pub tool: Option<Text>,
    /// Where frames with many alternatives keep their answers, and its own number there.
    pub answers: Option<(Arc<Answers>, u64)>,
}

pub type NodeId = u32;
/// An index into the automaton's rules for one kind of value.
pub type RuleId = u32;
pub type WordsId = u32;

pub const NO_WORDS: WordsId = 0;

/// A set of values: for each kind, a union of rules.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// The kinds that have a value in the set.
    pub kinds: Kinds,
    pub words: WordsId,
    pub strings: SmallVec<[RuleId; 2]>,
    pub numbers: Range<RuleId>,
    pub arrays: Range<RuleId>,
    pub objects: Range<RuleId>,
}

/// The strings of a language, less some fixed ones.
#[derive(Clone)]
pub struct TextRule {
    pub language: Arc<StringRule>,
    pub except: WordsId,
    /// Whether the language is that of all strings.
    pub is_free: bool,
    /// Whether every prefix has endless completions, so that no exception can be a dead end.
    pub is_endless: bool,
    /// The rule that reads the string for this one. Free rules differ only in their exceptions,
    /// which can wait for the closing quote, so they share a reader.
    pub reader: RuleId,
}

/// One way to fill an item or a key: the values, and the conditions that they count towards.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub node: NodeId,
    pub marks: Bits,
}

pub type Choices = SmallVec<[Choice; 1]>;

/// The registers of one array or object rule.
#[derive(Clone, Debug, Default, Eq, Hash)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "it is the usual equality")]
pub struct Progress {
    /// Items or keys so far. It stops growing where the rule no longer cares.
    pub count: u64,
    /// An object's slots that can no longer be used.
    pub gone: Bits,
    /// An object's clauses that hold; for an array, whether it has had a repeat.
    pub marks: Bits,
    /// An array's counters, or how many keys an object has used of each class that can run out.
    pub tallies: Box<[u64]>,
}

impl PartialEq for Progress {
    /// `==` on the tallies would call `memcmp`, which is very slow on an empty slice's dangling
    /// address where it uses AVX-512.
    #[inline]
    fn eq(&self, Self { count, gone, marks, tallies }: &Self) -> bool {
        (self.count, &self.gone, &self.marks) == (*count, gone, marks)
            && self.tallies.iter().eq(tallies)
    }
}

impl Progress {
    fn heap_bytes(&self) -> usize {
        [self.gone.rest(), self.marks.rest(), &self.tallies].map(size_of_val).iter().sum()
    }
}

impl Automaton {
    /// An automaton with no nodes yet.
    pub fn empty() -> Self {
        Self {
            root: 0,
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
            answers: None,
        }
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn words(&self, id: WordsId) -> &Words {
        &self.words[id as usize]
    }

    pub fn string(&self, id: RuleId) -> &TextRule {
        &self.strings[id as usize]
    }

    pub fn number(&self, id: RuleId) -> &NumberRule {
        &self.numbers[id as usize]
    }

    pub fn array(&self, id: RuleId) -> &ArrayRule {
        &self.arrays[id as usize]
    }

    pub fn object(&self, id: RuleId) -> &ObjectRule {
        &self.objects[id as usize]
    }

    /// The longest run of blanks that is allowed at every depth, leaving a fixed layout aside.
    pub fn safe_run(&self) -> u32 {
        match self.whitespace {
            Whitespace::Bounded => state::MIN_BLANKS,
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
