//! The automaton before pruning: a node for each term that the root can reach.
//!
//! A child gets its [`NodeId`] when it is first mentioned and is built later, so a recursive schema
//! becomes a cycle of nodes, and depth costs no stack.
//!
//! ```text
//! {"type": "array", "items": {"$ref": "#"}}
//!
//! n0: arrays of n1     n1, for the reference: arrays of n1
//! ```

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::spellable::{self, Spellable};
use super::unique::DistinctItems;
use crate::constraint::JsonOptions;
use crate::error::Limits;
use crate::json::algebra::{
    Algebra, ArrayRecord, ObjectRecord, Result, StringRecord, Strings, sorted,
};
use crate::json::automaton::{
    Automaton, JsonStringRule, NO_WORDS, Node, NodeId, RuleId, RuleRange, WordsId,
};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{LocationId, TermId};
use crate::lexeme::Words;
use crate::lexeme::number::{NumberRule, NumberSet, Numbers};
use crate::lexeme::string::DfaState;
use crate::support::{Bits, Count, Text};

pub struct Lowering<'o> {
    pub options: &'o JsonOptions,
    pub spellable: &'o Spellable,
    pub automaton: Automaton,
    /// The term of each node, and whether its keys are the root's, where those differ from others.
    /// Those past the automaton's nodes are still to be built.
    pub terms: IndexSet<(TermId, bool), FxBuildHasher>,
    /// The declared keys and fixed strings that are left out, since they cannot be written.
    pub unspellable: IndexSet<(LocationId, Text), FxBuildHasher>,
    /// For each object rule that is to be closed, the slots that it keeps.
    pub declared_slots: Vec<Option<Bits>>,
    /// The array rules that need several distinct items.
    pub distinct_items: Vec<DistinctItems>,
    /// The objects whose keys with several matches were merged into one class.
    pub merged_keys: IndexSet<LocationId, FxBuildHasher>,
    word_lists: FxHashMap<Arc<[Text]>, WordsId>,
    string_rules: FxHashMap<(Strings, WordsId), Option<RuleId>>,
    /// The first rule that takes any string.
    free_rule: Option<RuleId>,
}

impl<'o> Lowering<'o> {
    pub fn new(
        root: TermId,
        options: &'o JsonOptions,
        spellable: &'o Spellable,
        limits: &Limits,
        algebra: &mut Algebra,
    ) -> Result<Self> {
        let automaton = Automaton {
            whitespace: options.whitespace,
            escapes: options.escapes,
            step_work: limits.step_work,
            output_depth: limits.output_depth,
            ..Automaton::empty()
        };
        let mut lowering = Self {
            options,
            spellable,
            automaton,
            terms: IndexSet::from_iter([(root, spellable.keys != spellable.inner_keys)]),
            unspellable: IndexSet::default(),
            declared_slots: Vec::new(),
            distinct_items: Vec::new(),
            merged_keys: IndexSet::default(),
            word_lists: FxHashMap::default(),
            string_rules: FxHashMap::default(),
            free_rule: None,
        };
        while let Some(&(term, _)) = lowering.terms.get_index(lowering.automaton.nodes.len()) {
            let node = lowering.build_node(term, algebra)?;
            lowering.automaton.nodes.push(node);
        }
        Ok(lowering)
    }

    pub fn node_of(&mut self, term: TermId) -> NodeId {
        NodeId::new(self.terms.insert_full((term, false)).0)
    }

    pub fn word_list(&mut self, words: Arc<[Text]>) -> WordsId {
        if words.is_empty() {
            return NO_WORDS;
        }
        debug_assert!(words.is_sorted_by(|a, b| a < b));
        let lists = &mut self.automaton.words;
        *self.word_lists.entry(words).or_insert_with_key(|words| {
            lists.push(Words::new(words.clone()));
            WordsId::new(lists.len() - 1)
        })
    }

    /// The rule for `strings` less the words of `except`, or `None` if that leaves nothing.
    pub fn string_rule(
        &mut self,
        strings: &Strings,
        except: WordsId,
        algebra: &mut Algebra,
    ) -> Result<Option<RuleId>> {
        // Bounded numbers limit the digits in a fraction of a second, unless no string would be left.
        if self.options.numbers == Numbers::Bounded
            && let Some(short) = strings.with_short_fraction(algebra)?
            && let Some(rule) = self.string_rule(&short, except, algebra)?
        {
            return Ok(Some(rule));
        }
        let key = (strings.clone(), except);
        if let Some(&known) = self.string_rules.get(&key) {
            return Ok(known);
        }
        let mut rule = None;
        if let Some(language) = strings.rule(algebra)? {
            let is_free = language.dfa().is_any() && language.length() == Count::ANY;
            let is_endless = language.is_endless();
            let excepted =
                self.automaton.words(except).iter().filter(|word| strings.contains(word)).count();
            let except = if excepted == 0 { NO_WORDS } else { except };
            if is_endless
                || language.has_more_than(DfaState::START, 0, excepted as u64, algebra.fuel)?
            {
                let id = RuleId::new(self.automaton.strings.len());
                let canonical = if is_free { *self.free_rule.get_or_insert(id) } else { id };
                self.automaton.strings.push(JsonStringRule {
                    language,
                    except,
                    is_free,
                    is_endless,
                    canonical,
                });
                rule = Some(id);
            }
        }
        self.string_rules.insert(key, rule);
        Ok(rule)
    }

    fn spellable_words(&mut self, words: Arc<[Text]>, at: LocationId) -> Arc<[Text]> {
        let is_spellable = |word: &Text| spellable::has(&self.spellable.strings, word);
        if words.iter().all(is_spellable) {
            return words;
        }
        let (kept, others): (Vec<_>, Vec<_>) = words.iter().cloned().partition(is_spellable);
        self.unspellable.extend(others.into_iter().map(|word| (at, word)));
        kept.into()
    }

    fn build_node(&mut self, term: TermId, algebra: &mut Algebra) -> Result<Node> {
        algebra.at = algebra.terms.location(term);
        algebra.fuel.spend(40)?;
        let mut node = Node {
            kinds: algebra.summary(term).may.and(Kinds::NULL.or(Kinds::BOOLEAN)),
            ..Node::default()
        };

        let mut lists = Vec::new();
        for record in algebra.union::<StringRecord>(term)? {
            match record {
                StringRecord::Words(words) => lists.push(self.spellable_words(words, algebra.at)),
                StringRecord::Except(strings, except) => {
                    let except = self.word_list(except.into());
                    let Spellable { strings: dfa, length, .. } = self.spellable;
                    let strings = spellable::narrowed(dfa, *length, &strings, algebra)?;
                    if let Some(strings) = strings {
                        node.strings.extend(self.string_rule(&strings, except, algebra)?);
                    }
                }
            }
        }
        node.words = match &lists[..] {
            [] => NO_WORDS,
            [only] => self.word_list(only.clone()),
            _ => self.word_list(sorted(lists.iter().flat_map(|words| words.iter())).into()),
        };
        if node.words != NO_WORDS || !node.strings.is_empty() {
            node.kinds = node.kinds.or(Kinds::STRING);
        }

        let numbers = &mut self.automaton.numbers;
        let first = RuleId::new(numbers.len());
        let sets = algebra.union::<NumberSet>(term)?;
        numbers.extend(sets.iter().map(|set| NumberRule::new(set, self.options.numbers)));
        node.numbers = RuleRange { start: first, end: RuleId::new(numbers.len()) };
        if !node.numbers.is_empty() {
            node.kinds = node.kinds.or(Kinds::NUMBER);
        }

        node.arrays.start = RuleId::new(self.automaton.arrays.len());
        for record in algebra.union::<ArrayRecord>(term)? {
            self.add_array(&record, algebra)?;
        }
        node.arrays.end = RuleId::new(self.automaton.arrays.len());

        node.objects.start = RuleId::new(self.automaton.objects.len());
        let records = algebra.union::<ObjectRecord>(term)?;
        for record in self.share_declarations(records, algebra)? {
            algebra.at = algebra.terms.location(term);
            self.add_object(record, algebra)?;
        }
        node.objects.end = RuleId::new(self.automaton.objects.len());
        Ok(node)
    }
}
