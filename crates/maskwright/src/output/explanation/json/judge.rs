//! A validator for unfinished documents: the applicators, and the keywords about scalars.

use std::collections::HashMap;

use super::document::{self, Content, Document, NodeId};
use super::verdict::{Detail, Fault, FaultId, Verdict, Verdicts};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId, Terms};
use crate::lexeme::number::NumberSet;
use crate::lexeme::string::{DfaState, Language};
use crate::output::explanation::Inquiry;
use crate::support::{Count, Text};

/// How many terms may be open on the stack. A level of the document takes about three.
const MAX_DEPTH: usize = 200;

/// What a term costs in fuel on one node, memory included.
const TERM_WORK: usize = 30;

/// How many references and conjunctions are looked through for a branch's tag.
const TAG_DEPTH: usize = 4;

pub struct Judge<'a, 'i> {
    pub terms: &'a Terms,
    pub document: &'a Document<'a>,
    pub inquiry: &'a mut Inquiry<'i>,
    pub faults: Vec<Fault>,
    pub known: Verdicts,
    /// The terms that were applied to the nodes around the offset, outermost first.
    pub applied: Vec<(NodeId, TermId)>,
    /// For each node, the first that has an equal value. Empty until it is needed.
    pub(super) equals: Vec<NodeId>,
    /// Where the text is refused.
    offset: usize,
    /// Whether to take a string that breaks off as it stands.
    closes_strings: bool,
    /// Kept here, so that each is paid for once.
    patterns: HashMap<Text, Option<Language>>,
    depth: usize,
}

impl<'a, 'i> Judge<'a, 'i> {
    pub fn new(
        terms: &'a Terms,
        document: &'a Document<'a>,
        offset: usize,
        inquiry: &'a mut Inquiry<'i>,
    ) -> Self {
        let (faults, applied, equals, known, patterns, closes_strings, depth) = Default::default();
        Self {
            terms,
            document,
            inquiry,
            faults,
            known,
            applied,
            equals,
            offset,
            closes_strings,
            patterns,
            depth,
        }
    }

    /// From now on, a string that breaks off is judged as if it ended there.
    pub fn close_strings(&mut self) {
        self.closes_strings = true;
        self.known.clear();
    }

    pub fn judge(&mut self, term: TermId, id: NodeId) -> Verdict {
        if let Some(&known) = self.known.get(&(term, id)) {
            return known;
        }
        if self.depth == MAX_DEPTH || !self.spend(TERM_WORK) {
            return Verdict::Open;
        }
        let span = &self.document.nodes[id].span;
        if (span.start..=span.end).contains(&self.offset) && term != TermId::ALWAYS {
            self.applied.push((id, term));
        }
        self.depth += 1;
        let verdict = self.apply(term, id);
        self.depth -= 1;
        // All uses of this one are one term, so its fault takes the place of its user.
        if term != TermId::NEVER {
            if let Verdict::Fails(_, fault) = verdict {
                self.faults[fault].origin.get_or_insert(self.terms.location(term));
            }
            self.known.insert((term, id), verdict);
        }
        verdict
    }

    /// This is on the path of recursion, so each arm leaves its work, and its stack, to a function.
    fn apply(&mut self, term: TermId, id: NodeId) -> Verdict {
        let terms = self.terms;
        match terms.get(term) {
            Term::All(parts) => self.all(term, parts, id),
            Term::Any(parts) => self.alternatives(term, parts, false, id),
            Term::Enum(inner) => self.literal(term, *inner, id),
            Term::One(parts) => self.alternatives(term, parts, true, id),
            Term::Not(inner) => self.negation(term, *inner, id),
            Term::If { condition, then, otherwise } => {
                self.conditional(*condition, *then, *otherwise, id)
            }
            Term::Test(inner) => self.judge(*inner, id),
            Term::Reference(definition) => self.judge(terms.definition(*definition), id),
            Term::Kinds(kinds) => self.kinds(term, *kinds, id),
            other => {
                let (node, subject) = (&self.document.nodes[id], other.subject());
                match node.kind() {
                    None => Verdict::Open,
                    Some(Kinds::ARRAY) if subject == Kinds::ARRAY => self.array(term, id),
                    Some(Kinds::OBJECT) if subject == Kinds::OBJECT => self.object(term, id),
                    Some(Kinds::STRING) if subject == Kinds::STRING => self.string(term, id),
                    Some(Kinds::NUMBER) if subject == Kinds::NUMBER => self.number(term, id),
                    _ if is_list(other) => self.fail(term, id, node.span.start, Detail::None),
                    _ => Verdict::Holds(node.span.start),
                }
            }
        }
    }

    fn all(&mut self, term: TermId, parts: &[TermId], id: NodeId) -> Verdict {
        if !self.spend(2 * parts.len()) {
            return Verdict::Open;
        }
        let mut verdict = Verdict::Holds(0);
        for &part in parts {
            let next = self.judge(part, id);
            // A list of values says more than the type beside it.
            let is_telling = is_list(self.terms.get(part));
            verdict = if is_telling { next.and(verdict) } else { verdict.and(next) };
        }
        if let Some((_, fault)) = verdict.fails()
            && self.faults[fault].node == id
        {
            self.faults[fault].siblings.get_or_insert(term);
        }
        verdict
    }

    fn alternatives(
        &mut self,
        term: TermId,
        parts: &[TermId],
        is_one: bool,
        id: NodeId,
    ) -> Verdict {
        if !self.spend(2 * parts.len()) {
            return Verdict::Open;
        }
        let (mut holding, mut failing) = (Vec::new(), Vec::new());
        for (index, &part) in parts.iter().enumerate() {
            match self.judge(part, id) {
                Verdict::Holds(since) => holding.push((since, index)),
                Verdict::Fails(since, fault) => failing.push((since, fault, part)),
                Verdict::Open => {}
            }
        }
        holding.sort_unstable();
        let last_failure = failing.iter().map(|&(since, ..)| since).max().unwrap_or(0);
        let is_settled = holding.len() + failing.len() == parts.len();
        match holding[..] {
            [(since, _), ..] if !is_one => Verdict::Holds(since),
            [(_, a), (since, b), ..] => {
                self.fail(term, id, since, Detail::Both(a.min(b), a.max(b)))
            }
            [(since, _)] if is_settled => Verdict::Holds(since.max(last_failure)),
            [] if is_settled => self.blame(term, &failing, id).after(last_failure),
            _ => Verdict::Open,
        }
    }

    /// Of alternatives that all fail, blames the one that the writer meant: the one whose tags the
    /// value has, and then the one that got furthest.
    fn blame(&mut self, term: TermId, failing: &[(usize, FaultId, TermId)], id: NodeId) -> Verdict {
        let rank = |&(since, fault, part): &(usize, FaultId, TermId)| {
            ((self.tags(part, id, TAG_DEPTH), since), fault)
        };
        let ranked = Vec::from_iter(failing.iter().map(rank));
        let Some(&(best, first)) = ranked.iter().rev().max_by_key(|(rank, _)| *rank) else {
            return Verdict::Open;
        };
        let node = self.faults[first].node;
        let tied =
            ranked.iter().filter(|&&(rank, at)| rank == best && self.faults[at].node == node);
        match Vec::from_iter(tied.map(|&(_, fault)| fault)) {
            tied if tied.len() > 1 => self.fail(term, node, best.1, Detail::Either(tied.into())),
            _ => Verdict::Fails(best.1, first),
        }
    }

    /// How many of an object's members have one of the strings that `term` lists for them.
    fn tags(&mut self, term: TermId, id: NodeId, depth: usize) -> usize {
        let (terms, document) = (self.terms, self.document);
        match terms.get(term) {
            _ if depth == 0 || document.nodes[id].content != Content::Object => 0,
            Term::Reference(definition) => self.tags(terms.definition(*definition), id, depth - 1),
            Term::All(parts) if self.spend(parts.len()) => {
                parts.iter().map(|&part| self.tags(part, id, depth - 1)).sum()
            }
            Term::Properties(properties) => {
                let is_listed = |term: &TermId| matches!(terms.get(*term), Term::Strings(_));
                let is_tag = |term: TermId| match terms.get(term) {
                    Term::All(parts) => parts.iter().any(is_listed),
                    _ => is_listed(&term),
                };
                let named = self.named_members(properties, id).unwrap_or_default();
                let verdicts = named.into_iter().filter(|&(term, _)| is_tag(term));
                verdicts.filter_map(|pair| self.known.get(&pair)?.holds()).count()
            }
            _ => 0,
        }
    }

    /// An `enum` or a `const` fails as a whole, whichever part of a value differs.
    fn literal(&mut self, term: TermId, inner: TermId, id: NodeId) -> Verdict {
        match self.judge(inner, id) {
            Verdict::Fails(since, _) => self.fail(term, id, since, Detail::None),
            verdict => verdict,
        }
    }

    fn negation(&mut self, term: TermId, inner: TermId, id: NodeId) -> Verdict {
        match self.judge(inner, id) {
            Verdict::Holds(since) => self.fail(term, id, since, Detail::None),
            Verdict::Fails(since, _) => Verdict::Holds(since),
            Verdict::Open => Verdict::Open,
        }
    }

    fn conditional(
        &mut self,
        test: TermId,
        then: TermId,
        otherwise: TermId,
        id: NodeId,
    ) -> Verdict {
        match self.judge(test, id) {
            Verdict::Holds(since) => self.judge(then, id).after(since),
            Verdict::Fails(since, _) => self.judge(otherwise, id).after(since),
            Verdict::Open => match (self.judge(then, id), self.judge(otherwise, id)) {
                (verdict @ Verdict::Holds(_), Verdict::Holds(since)) => verdict.after(since),
                (Verdict::Fails(a, then), Verdict::Fails(b, otherwise)) => {
                    Verdict::Fails(a.max(b), if a < b { otherwise } else { then })
                }
                _ => Verdict::Open,
            },
        }
    }

    fn kinds(&mut self, term: TermId, kinds: Kinds, id: NodeId) -> Verdict {
        let nodes = &self.document.nodes;
        let start = nodes[id].span.start;
        match (kinds, nodes[id].kind(), self.document.key_of(id)) {
            (Kinds::ALL, ..) => Verdict::Holds(0),
            // A member that can have no value is at fault by its key.
            (Kinds::NONE, _, Some(key)) => self.fail(term, key, nodes[key].span.end, Detail::None),
            (Kinds::NONE, ..) => self.fail(term, id, start, Detail::None),
            (_, None, _) => Verdict::Open,
            (_, Some(kind), _) => self.decide(kinds.has(kind), term, id, start),
        }
    }

    fn number(&mut self, term: TermId, id: NodeId) -> Verdict {
        let node = &self.document.nodes[id];
        // A refused number is judged as far as it is written, and a lone minus as some negative one.
        let source = str::from_utf8(self.document.source(id)).unwrap_or_default();
        let digits = source.trim_end_matches(|c: char| !c.is_ascii_digit());
        let digits = if digits.is_empty() { "-1" } else { digits };
        let is_judged = node.is_finished || node.span.start <= self.offset;
        if !is_judged || !self.spend(10 * source.len()) {
            return Verdict::Open;
        }
        let Some(value) = document::number(digits.as_bytes()) else {
            return Verdict::Open;
        };
        let holds = match self.terms.get(term) {
            Term::Numbers { values, .. } => values.binary_search(&value).is_ok(),
            Term::Integer { by_spelling: true } => !source.contains(['.', 'e', 'E']),
            Term::Integer { .. } => value.is_integer(),
            Term::Minimum { bound, exclusive } => value > *bound || !exclusive && value == *bound,
            Term::Maximum { bound, exclusive } => value < *bound || !exclusive && value == *bound,
            Term::MultipleOf(step) => NumberSet::multiple_of(step.clone()).contains(&value),
            _ => true,
        };
        self.decide(holds, term, id, node.span.end)
    }

    fn string(&mut self, term: TermId, id: NodeId) -> Verdict {
        let (node, text) = (&self.document.nodes[id], self.document.string(id).unwrap_or_default());
        if !self.spend(text.len()) {
            return Verdict::Open;
        }
        let length = text.chars().count() as u64;
        let outcome = match self.terms.get(term) {
            Term::Strings(words) => {
                let next = words.get(words.partition_point(|word| **word < *text));
                Some(next.map_or((false, false), |word| (**word == *text, word.starts_with(text))))
            }
            Term::Length(Count { min, max }) => {
                Some(((*min..=*max).contains(&length), length <= *max))
            }
            Term::Pattern(source) => self.search(source, text),
            Term::Format(format) => {
                Some(match_of(&self.inquiry.languages.format(*format, false), text))
            }
            _ => None,
        };
        match outcome {
            Some((holds, can_go_on)) if node.is_finished || self.closes_strings || !can_go_on => {
                self.decide(holds, term, id, node.span.end)
            }
            _ => Verdict::Open,
        }
    }

    /// Whether a pattern matches the text, and whether it could if the text went on.
    pub(super) fn search(&mut self, pattern: &Text, text: &str) -> Option<(bool, bool)> {
        self.spend(TERM_WORK + text.len() + pattern.len() / 8).then_some(())?;
        let Inquiry { languages, fuel, .. } = self.inquiry;
        let build = || languages.pattern(pattern, fuel).ok();
        Some(match_of(self.patterns.entry(pattern.clone()).or_insert_with(build).as_ref()?, text))
    }

    /// Whether a node is a string that is judged as if it were finished.
    pub(super) fn is_closed_string(&self, id: NodeId) -> bool {
        self.closes_strings && self.document.string(id).is_some()
    }

    pub(super) fn decide(
        &mut self,
        holds: bool,
        term: TermId,
        id: NodeId,
        since: usize,
    ) -> Verdict {
        if holds { Verdict::Holds(since) } else { self.fail(term, id, since, Detail::None) }
    }

    pub(super) fn fail(
        &mut self,
        term: TermId,
        node: NodeId,
        since: usize,
        detail: Detail,
    ) -> Verdict {
        self.faults.push(Fault { term, node, origin: None, siblings: None, trigger: None, detail });
        Verdict::Fails(since, self.faults.len() - 1)
    }

    pub(super) fn spend(&mut self, units: usize) -> bool {
        self.inquiry.fuel.spend(units).is_ok()
    }
}

/// Whether a language holds the text, and whether it may hold one that starts so.
fn match_of(Language { dfa, length }: &Language, text: &str) -> (bool, bool) {
    let state = text.chars().try_fold(DfaState::START, |state, c| dfa.step(state, c));
    let written = text.chars().count() as u64;
    let holds = state.is_some_and(|state| dfa.accepts(state)) && length.contains(written);
    (holds, state.is_some() && written <= length.max)
}

/// Whether the term is that of an `enum` or a `const`, which no other kind of value passes.
fn is_list(term: &Term) -> bool {
    matches!(term, Term::Strings(_) | Term::Numbers { .. })
}
