//! A tool's arguments in Qwen's XML style, written as grammar rules from its schema's automaton.
//!
//! ```text
//! {"city": "Oslo", "days": 3}  is written  <parameter=city>Oslo</parameter>
//!                                          <parameter=days>3</parameter>
//! ```
//!
//! The automaton tracks the keys that an object has had in [`Registers`]. A grammar has none, so
//! each value that they can reach becomes a rule. A string is the raw text between its markers,
//! less one line feed at each end. Any other value is JSON.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::constraint::tools::LONGEST_GAP;
use crate::constraint::{FreeText, PropertyOrder, Whitespace};
use crate::error::{CompileError, Location};
use crate::grammar::build::{Expr, ExprId, Result, Rules};
use crate::json::automaton::{
    Automaton, JsonStringRule, NO_WORDS, Node, NodeId, ObjectRule, Registers, RuleId, RuleRange,
};
use crate::json::kinds::Kinds;
use crate::lexeme::string::{Dfa, Language};
use crate::support::Count;

pub(super) const OPEN: &str = "<parameter=";
const CLOSE: &str = "</parameter>";

/// Patterns for what cannot be written as a key, between line feeds, and without them.
const BAD_KEY: &str = r"^$|[<>\n]";
const BAD_LINES: &str = CLOSE;
const BAD_INLINE: &str = r"^\n|\n$|</parameter>";

/// Up to this many parameters may come in any order, at the cost of a rule for each subset.
const MOST_UNORDERED: usize = 6;

pub fn expand(automaton: &Automaton, objects: RuleRange, rules: &mut Rules) -> Result<ExprId> {
    let whitespace = rules.whitespace(match automaton.whitespace {
        Whitespace::AtMost(most) => most,
        Whitespace::Any => u32::MAX,
        // A fixed layout is for the JSON values inside.
        _ => LONGEST_GAP,
    })?;
    let mut writer = XmlWriter { automaton, rules, whitespace, values: FxHashMap::default() };
    let mut options = Vec::new();
    for rule in objects.iter() {
        options.extend(writer.object(automaton.object(rule))?);
    }
    let parameters = writer.choice(options)?.ok_or_else(|| {
        refusal(format!("the schema needs several undeclared keys, or a string with {CLOSE}"))
    })?;
    rules.add(Expr::Sequence(vec![whitespace, parameters]))
}

struct XmlWriter<'a, 'r> {
    automaton: &'a Automaton,
    rules: &'a mut Rules<'r>,
    whitespace: ExprId,
    values: FxHashMap<NodeId, Option<ExprId>>,
}

/// A transition: the parameter that it writes, if any, and the index of the registers after it.
type XmlStep = (Option<ExprId>, usize);

/// Each method gives `None` for what cannot be written.
impl XmlWriter<'_, '_> {
    fn object(&mut self, rule: &ObjectRule) -> Result<Option<ExprId>> {
        let declared = rule.declared.iter().map(|&slot| slot.index());
        let slots = declared.chain(rule.named()..rule.slots.len());
        // No grammar can tell whether two undeclared keys differ. Where nothing counts them, the
        // object is valid whichever of two equal ones a parser keeps. Elsewhere one is the most.
        let is_uncounted = rule.size == Count::ANY && rule.clauses.all().is_empty();
        let (loose, slots): (Vec<_>, Vec<_>) = slots
            .filter(|&slot| rule.usable.contains(slot))
            .partition(|&slot| is_uncounted && slot >= rule.named());
        let extras = self.any_number_of(rule, &loose)?;
        let is_ordered = rule.order == PropertyOrder::Declared || slots.len() > MOST_UNORDERED;

        let mut reached = IndexSet::<_, FxBuildHasher>::from_iter([rule.start()]);
        let mut steps: Vec<(bool, Vec<XmlStep>)> = Vec::new();
        while let Some(registers) = reached.get_index(steps.len()).cloned() {
            let cost = 40 + slots.len() / 4 + rule.clauses.all().len();
            self.rules.fuel.spend(cost)?;
            let open = slots.iter().filter(|&&slot| !registers.used_up.contains(slot));
            let next: Vec<_> = open.take(if is_ordered { 1 } else { usize::MAX }).collect();
            let can_close = (!is_ordered || next.is_empty()) && rule.can_close(&registers);
            let mut ways = Vec::new();
            for &slot in next {
                for (parameter, mut after) in self.ways(rule, slot, &registers, is_ordered)? {
                    after.used_up.insert(slot);
                    let parameter = parameter.map(|own| {
                        self.rules.add(Expr::Sequence([own].into_iter().chain(extras).collect()))
                    });
                    ways.push((parameter.transpose()?, reached.insert_full(after).0));
                }
            }
            steps.push((can_close, ways));
        }
        let all = self.join(steps)?.map(|declared| extras.into_iter().chain([declared]).collect());
        all.map(|parts| self.rules.add(Expr::Sequence(parts))).transpose()
    }

    fn any_number_of(&mut self, rule: &ObjectRule, slots: &[usize]) -> Result<Option<ExprId>> {
        let mut options = Vec::new();
        for &slot in slots {
            options.extend(self.parameter(rule, slot, rule.slots[slot].choices[0].node)?);
        }
        self.choice(options)?.map(|one| self.rules.add(Expr::Repeat(one, Count::ANY))).transpose()
    }

    /// The ways to fill a slot or, if it `may_skip` one, to pass it by.
    fn ways(
        &mut self,
        rule: &ObjectRule,
        slot: usize,
        registers: &Registers,
        may_skip: bool,
    ) -> Result<Vec<(Option<ExprId>, Registers)>> {
        let mut ways = Vec::new();
        if may_skip && !rule.required.contains(slot) {
            let mut after = registers.clone();
            rule.leave_out(&mut after, slot);
            ways.push((None, after));
        }
        let has_room = registers.count < rule.size.max;
        for choice in rule.slots[slot].choices.iter().filter(|_| has_room) {
            if let Some(parameter) = self.parameter(rule, slot, choice.node)? {
                let mut after = registers.clone();
                rule.put_in(&mut after, slot);
                after.satisfied.union_with(&choice.satisfies);
                ways.push((Some(parameter), after));
            }
        }
        Ok(ways)
    }

    /// Makes a rule of each value of the registers from which the object can be closed. `steps`
    /// says for each whether it can close at once, and its transitions, which only lead to later
    /// ones.
    fn join(&mut self, steps: Vec<(bool, Vec<XmlStep>)>) -> Result<Option<ExprId>> {
        let mut rests = vec![None; steps.len()];
        for (index, (can_close, ways)) in steps.into_iter().enumerate().rev() {
            let ways = ways.into_iter().filter_map(|(parameter, after)| {
                Some(parameter.into_iter().chain([rests[after]?]).collect())
            });
            let options = ways.chain(can_close.then(Vec::new));
            let options = options.map(|parts| self.rules.add(Expr::Sequence(parts)));
            let options = options.collect::<Result<_>>()?;
            if let Some(body) = self.choice(options)? {
                let rest = self.rules.declare("parameters", Location::default())?;
                self.rules.define(rest, body, Location::default());
                rests[index] = Some(rest);
            }
        }
        Ok(rests[0])
    }

    fn parameter(
        &mut self,
        rule: &ObjectRule,
        slot: usize,
        node: NodeId,
    ) -> Result<Option<ExprId>> {
        let key = match self.automaton.words(rule.names).get(slot) {
            Some(name) if name.is_empty() || name.contains(['<', '>', '\n']) => {
                return Err(refusal(format!("the key {name:?} cannot stand in {OPEN}…>")));
            }
            Some(name) => Some(self.rules.add(Expr::Text(name.clone()))?),
            None => self.strings(rule.classes[slot - rule.named()], BAD_KEY)?,
        };
        let value = match self.values.get(&node) {
            Some(&value) => value,
            None => self.value(self.automaton.node(node))?,
        };
        self.values.insert(node, value);
        let Some((key, value)) = key.zip(value) else { return Ok(None) };
        let (open, close) = (self.marker(OPEN)?, self.marker(CLOSE)?);
        let parts = vec![open, key, self.marker(">")?, value, close, self.whitespace];
        self.rules.add(Expr::Sequence(parts)).map(Some)
    }

    fn value(&mut self, node: &Node) -> Result<Option<ExprId>> {
        let automaton = self.automaton;
        let mut strings = node.strings.iter().map(|&rule| automaton.string(rule));
        if strings.any(|rule| rule.is_free && rule.except == NO_WORDS) {
            let (stops, before) = (vec![CLOSE.into()], Some(CLOSE.into()));
            let text = FreeText { stops, before, ..FreeText::default() };
            return self.rules.add(Expr::FreeText(text)).map(Some);
        }
        let (mut lines, mut options) = (Vec::new(), Vec::new());
        for word in automaton.words(node.words).iter().filter(|word| !word.contains(CLOSE)) {
            let text = self.rules.add(Expr::Text(word.clone()))?;
            lines.push(text);
            options.extend((word.trim_matches('\n') == &**word).then_some(text));
        }
        for &rule in &node.strings {
            lines.extend(self.strings(rule, BAD_LINES)?);
            options.extend(self.strings(rule, BAD_INLINE)?);
        }
        if let Some(text) = self.choice(lines)? {
            let line_feed = self.rules.add(Expr::Text("\n".into()))?;
            options.push(self.rules.add(Expr::Sequence(vec![line_feed, text, line_feed]))?);
        }
        let kinds = node.kinds.and(Kinds::STRING.complement());
        if kinds != Kinds::NONE {
            let root = Node { kinds, words: NO_WORDS, strings: Default::default(), ..node.clone() };
            let json = self.rules.json(automaton.clone().with_root(root))?;
            options.push(self.rules.add(Expr::Sequence(vec![
                self.whitespace,
                json,
                self.whitespace,
            ]))?);
        }
        self.choice(options)
    }

    /// A rule's strings, less those in which the pattern `barred` finds a match.
    fn strings(&mut self, rule: RuleId, barred: &'static str) -> Result<Option<ExprId>> {
        let rule = self.automaton.string(rule);
        if rule.except != NO_WORDS {
            return self.narrowed(rule, barred);
        }
        let key =
            (Language { dfa: rule.language.dfa().clone(), length: rule.language.length() }, barred);
        if let Some(&known) = self.rules.derived.get(&key) {
            return Ok(known);
        }
        let strings = self.narrowed(rule, barred)?;
        self.rules.derived.insert(key, strings);
        Ok(strings)
    }

    fn narrowed(&mut self, rule: &JsonStringRule, barred: &'static str) -> Result<Option<ExprId>> {
        let Rules { languages, fuel, .. } = &mut *self.rules;
        let mut barred = vec![languages.own_pattern(barred, fuel)?.dfa];
        if rule.except != NO_WORDS {
            barred.push(Arc::new(Dfa::of_words(self.automaton.words(rule.except), fuel)?));
        }
        let (mut dfa, length) = (rule.language.dfa().clone(), rule.language.length());
        for barred in barred {
            let allowed = languages.complement(&barred, fuel)?;
            dfa = languages.intersection(&dfa, &allowed, fuel)?;
        }
        if languages.rule(Some(&dfa), length, fuel)?.is_none() {
            return Ok(None);
        }
        self.rules.add(Expr::Language(Language { dfa, length })).map(Some)
    }

    fn marker(&mut self, text: &str) -> Result<ExprId> {
        self.rules.add(Expr::Marker(text.into()))
    }

    fn choice(&mut self, options: Vec<ExprId>) -> Result<Option<ExprId>> {
        (!options.is_empty()).then(|| self.rules.add(Expr::Choice(options))).transpose()
    }
}

fn refusal(reason: String) -> CompileError {
    let hint = "declare plain keys, or use a format with JSON arguments".into();
    CompileError::Unsupported { at: Location::default(), reason, hint }
}
