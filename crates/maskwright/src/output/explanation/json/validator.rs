//! A validator for unfinished JSON: the applicators, and the keywords about scalars.
//!
//! It works on terms, in three-valued logic: see [`Verdict`]. Where all branches of a union fail, it
//! blames the one that the model most likely meant.
//!
//! ```text
//! oneOf: [{kind: "cat", lives: integer}, {kind: "dog"}]    and    {"kind": "cat", "lives": "x
//!
//! the violation is the type of "lives", and not that "kind" should be "dog"
//! ```

use std::collections::HashMap;

use super::instance::{self, Content, ElementId, Instance};
use super::verdict::{Detail, Verdict, Verdicts, Violation, ViolationId};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId, Terms};
use crate::lexeme::number::NumberSet;
use crate::lexeme::string::{DfaState, Language};
use crate::output::explanation::diagnosis::Resources;
use crate::support::Text;

/// How many terms may be open on the stack. A level of the document takes about three.
const MAX_DEPTH: usize = 200;

/// What a term costs in fuel on one element, memory included.
const TERM_WORK: usize = 30;

/// How many references and conjunctions are looked through for a branch's tag.
const TAG_DEPTH: usize = 4;

pub struct Validator<'a, 'i> {
    pub terms: &'a Terms,
    pub instance: &'a Instance<'a>,
    pub resources: &'a mut Resources<'i>,
    pub violations: Vec<Violation>,
    pub verdicts: Verdicts,
    /// The terms that were applied to the elements around the offset, outermost first.
    pub applied: Vec<(ElementId, TermId)>,
    /// For each element, one that stands for all of equal value. Empty until it is needed.
    pub canonical_ids: Vec<ElementId>,
    /// Where the text is refused.
    offset: usize,
    /// Whether to take a string that breaks off as it stands.
    closes_strings: bool,
    /// Kept here, so that each is paid for once.
    patterns: HashMap<Text, Option<Language>>,
    depth: usize,
}

/// Whether a string passes as it stands, and whether one that starts with it may.
pub struct TextMatch {
    pub holds: bool,
    pub can_continue: bool,
}

impl<'a, 'i> Validator<'a, 'i> {
    pub fn new(
        terms: &'a Terms,
        instance: &'a Instance<'a>,
        offset: usize,
        resources: &'a mut Resources<'i>,
    ) -> Self {
        let (violations, applied, canonical_ids, verdicts, patterns, closes_strings, depth) =
            Default::default();
        Self {
            terms,
            instance,
            resources,
            violations,
            verdicts,
            applied,
            canonical_ids,
            offset,
            closes_strings,
            patterns,
            depth,
        }
    }

    /// From now on, a string that breaks off is checked as if it ended there.
    pub fn close_strings(&mut self) {
        self.closes_strings = true;
        self.verdicts.clear();
    }

    pub fn validate(&mut self, term: TermId, id: ElementId) -> Verdict {
        if let Some(&known) = self.verdicts.get(&(term, id)) {
            return known;
        }
        if self.depth == MAX_DEPTH || !self.spend(TERM_WORK) {
            return Verdict::Unknown;
        }
        let span = &self.instance[id].span;
        if (span.start..=span.end).contains(&self.offset) && term != TermId::ALWAYS {
            self.applied.push((id, term));
        }
        self.depth += 1;
        let verdict = self.apply(term, id);
        self.depth -= 1;
        // `NEVER` has no location of its own, so its violation takes that of the term that uses it.
        if term != TermId::NEVER {
            if let Verdict::Fails(_, violation) = verdict {
                let location = self.terms.location(term);
                self.violations[violation.index()].location.get_or_insert(location);
            }
            self.verdicts.insert((term, id), verdict);
        }
        verdict
    }

    /// This recurses, so each arm calls a function of its own to keep the stack frame small.
    fn apply(&mut self, term: TermId, id: ElementId) -> Verdict {
        let terms = self.terms;
        match terms.get(term) {
            Term::All(parts) => self.all(term, parts, id),
            Term::Any(parts) | Term::One(parts) => self.alternatives(term, parts, id),
            Term::Enum(inner) => self.literal(term, *inner, id),
            Term::Not(inner) => self.negation(term, *inner, id),
            &Term::If { condition, then, otherwise } => {
                self.conditional([condition, then, otherwise], id)
            }
            Term::Test(inner) => self.validate(*inner, id),
            Term::Reference(definition) => self.validate(terms.definition(*definition), id),
            Term::Kinds(kinds) => self.kinds(term, *kinds, id),
            other => {
                let (element, subject) = (&self.instance[id], other.subject());
                match element.kind() {
                    None => Verdict::Unknown,
                    Some(Kinds::ARRAY) if subject == Kinds::ARRAY => self.array(term, id),
                    Some(Kinds::OBJECT) if subject == Kinds::OBJECT => self.object(term, id),
                    Some(Kinds::STRING) if subject == Kinds::STRING => self.string(term, id),
                    Some(Kinds::NUMBER) if subject == Kinds::NUMBER => self.number(term, id),
                    _ if is_list(other) => self.fail(term, id, element.span.start, Detail::None),
                    _ => Verdict::Holds(element.span.start),
                }
            }
        }
    }

    fn all(&mut self, term: TermId, parts: &[TermId], id: ElementId) -> Verdict {
        if !self.spend(2 * parts.len()) {
            return Verdict::Unknown;
        }
        let mut verdict = Verdict::Holds(0);
        for &part in parts {
            let next = self.validate(part, id);
            // An `enum` makes a clearer message than the `type` beside it, so it wins a tie.
            let is_clearer = is_list(self.terms.get(part));
            verdict = if is_clearer { next.and(verdict) } else { verdict.and(next) };
        }
        if let Some((_, violation)) = verdict.fails()
            && self.violations[violation.index()].element == id
        {
            self.violations[violation.index()].siblings.get_or_insert(term);
        }
        verdict
    }

    fn alternatives(&mut self, term: TermId, parts: &[TermId], id: ElementId) -> Verdict {
        if !self.spend(2 * parts.len()) {
            return Verdict::Unknown;
        }
        let (mut holding, mut failing) = (Vec::new(), Vec::new());
        for (index, &part) in parts.iter().enumerate() {
            match self.validate(part, id) {
                Verdict::Holds(since) => holding.push((since, index)),
                Verdict::Fails(since, violation) => failing.push((since, violation, part)),
                Verdict::Unknown => {}
            }
        }
        holding.sort_unstable();
        let last_failure = failing.iter().map(|&(since, ..)| since).max().unwrap_or(0);
        let is_settled = holding.len() + failing.len() == parts.len();
        match holding[..] {
            [(since, _), ..] if matches!(self.terms.get(term), Term::Any(_)) => {
                Verdict::Holds(since)
            }
            [(_, a), (since, b), ..] => {
                self.fail(term, id, since, Detail::Both(a.min(b), a.max(b)))
            }
            [(since, _)] if is_settled => Verdict::Holds(since.max(last_failure)),
            [] if is_settled => self.blame(term, &failing, id).after(last_failure),
            _ => Verdict::Unknown,
        }
    }

    /// Of alternatives that all fail, blames the one that the model meant: the one whose tags the
    /// value has, and then the one that got furthest.
    fn blame(
        &mut self,
        term: TermId,
        failing: &[(usize, ViolationId, TermId)],
        id: ElementId,
    ) -> Verdict {
        let rank = |&(since, violation, part): &(usize, ViolationId, TermId)| {
            ((self.tags(part, id, TAG_DEPTH), since), violation)
        };
        let ranked = Vec::from_iter(failing.iter().map(rank));
        let Some(&(best, first)) = ranked.iter().rev().max_by_key(|(rank, _)| *rank) else {
            return Verdict::Unknown;
        };
        let element = self.violations[first.index()].element;
        let is_here = |id: ViolationId| self.violations[id.index()].element == element;
        let tied = ranked.iter().filter(|&&(rank, id)| rank == best && is_here(id));
        match Vec::from_iter(tied.map(|&(_, violation)| violation)) {
            tied if tied.len() > 1 => self.fail(term, element, best.1, Detail::Either(tied.into())),
            _ => Verdict::Fails(best.1, first),
        }
    }

    /// How many of an object's members have one of the strings that `term` lists for them.
    fn tags(&mut self, term: TermId, id: ElementId, depth: usize) -> usize {
        let (terms, instance) = (self.terms, self.instance);
        match terms.get(term) {
            _ if depth == 0 || instance[id].content != Content::Object => 0,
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
                verdicts.filter_map(|pair| self.verdicts.get(&pair)?.holds()).count()
            }
            _ => 0,
        }
    }

    /// An `enum` or a `const` fails as a whole, whichever part of a value differs.
    fn literal(&mut self, term: TermId, inner: TermId, id: ElementId) -> Verdict {
        match self.validate(inner, id) {
            Verdict::Fails(since, _) => self.fail(term, id, since, Detail::None),
            verdict => verdict,
        }
    }

    fn negation(&mut self, term: TermId, inner: TermId, id: ElementId) -> Verdict {
        match self.validate(inner, id) {
            Verdict::Holds(since) => self.fail(term, id, since, Detail::None),
            Verdict::Fails(since, _) => Verdict::Holds(since),
            Verdict::Unknown => Verdict::Unknown,
        }
    }

    fn conditional(&mut self, [test, then, otherwise]: [TermId; 3], id: ElementId) -> Verdict {
        match self.validate(test, id) {
            Verdict::Holds(since) => self.validate(then, id).after(since),
            Verdict::Fails(since, _) => self.validate(otherwise, id).after(since),
            Verdict::Unknown => match (self.validate(then, id), self.validate(otherwise, id)) {
                (verdict @ Verdict::Holds(_), Verdict::Holds(since)) => verdict.after(since),
                (Verdict::Fails(a, then), Verdict::Fails(b, otherwise)) => {
                    Verdict::Fails(a.max(b), if a < b { otherwise } else { then })
                }
                _ => Verdict::Unknown,
            },
        }
    }

    fn kinds(&mut self, term: TermId, kinds: Kinds, id: ElementId) -> Verdict {
        let instance = self.instance;
        let start = instance[id].span.start;
        match (kinds, instance[id].kind(), instance.key_of(id)) {
            (Kinds::ALL, ..) => Verdict::Holds(0),
            // A member that can have no value is at fault by its key.
            (Kinds::NONE, _, Some(key)) => {
                self.fail(term, key, instance[key].span.end, Detail::None)
            }
            (Kinds::NONE, ..) => self.fail(term, id, start, Detail::None),
            (_, None, _) => Verdict::Unknown,
            (_, Some(kind), _) => self.decide(kinds.has(kind), term, id, start),
        }
    }

    fn number(&mut self, term: TermId, id: ElementId) -> Verdict {
        let element = &self.instance[id];
        // A refused number is checked as far as it is written, and a lone minus as some negative one.
        let source = str::from_utf8(self.instance.source(id)).unwrap_or_default();
        let digits = source.trim_end_matches(|c: char| !c.is_ascii_digit());
        let digits = if digits.is_empty() { "-1" } else { digits };
        let is_checked = element.is_finished || element.span.start <= self.offset;
        if !is_checked || !self.spend(10 * source.len()) {
            return Verdict::Unknown;
        }
        let Some(value) = instance::number(digits.as_bytes()) else { return Verdict::Unknown };
        let holds = match self.terms.get(term) {
            Term::Numbers { values, .. } => values.binary_search(&value).is_ok(),
            Term::Integer { by_spelling: true } => !source.contains(['.', 'e', 'E']),
            Term::Integer { .. } => value.is_integer(),
            Term::Minimum { bound, exclusive } => value > *bound || !exclusive && value == *bound,
            Term::Maximum { bound, exclusive } => value < *bound || !exclusive && value == *bound,
            Term::MultipleOf(step) => NumberSet::multiple_of(step.clone()).contains(&value),
            _ => true,
        };
        self.decide(holds, term, id, element.span.end)
    }

    fn string(&mut self, term: TermId, id: ElementId) -> Verdict {
        let (element, text) = (&self.instance[id], self.instance.string(id).unwrap_or_default());
        if !self.spend(text.len()) {
            return Verdict::Unknown;
        }
        let length = text.chars().count() as u64;
        let outcome = match self.terms.get(term) {
            Term::Strings(words) => {
                let next = words.get(words.partition_point(|word| **word < *text));
                let holds = next.is_some_and(|word| **word == *text);
                let can_continue = next.is_some_and(|word| word.starts_with(text));
                Some(TextMatch { holds, can_continue })
            }
            Term::Length(count) => {
                Some(TextMatch { holds: count.contains(length), can_continue: length <= count.max })
            }
            Term::Pattern(source) => self.search(source, text),
            Term::Format(format) => {
                Some(match_of(&self.resources.languages.format(*format, false), text))
            }
            _ => None,
        };
        match outcome {
            Some(it) if element.is_finished || self.closes_strings || !it.can_continue => {
                self.decide(it.holds, term, id, element.span.end)
            }
            _ => Verdict::Unknown,
        }
    }

    /// `None` if the fuel has run out.
    pub fn search(&mut self, pattern: &Text, text: &str) -> Option<TextMatch> {
        self.spend(TERM_WORK + text.len() + pattern.len() / 8).then_some(())?;
        let Resources { languages, fuel, .. } = self.resources;
        let build = || languages.pattern(pattern, fuel).ok();
        Some(match_of(self.patterns.entry(pattern.clone()).or_insert_with(build).as_ref()?, text))
    }

    /// Whether an element is a string that is checked as if it were finished.
    pub fn is_closed_string(&self, id: ElementId) -> bool {
        self.closes_strings && self.instance.string(id).is_some()
    }

    pub fn decide(&mut self, holds: bool, term: TermId, id: ElementId, since: usize) -> Verdict {
        if holds { Verdict::Holds(since) } else { self.fail(term, id, since, Detail::None) }
    }

    pub fn fail(
        &mut self,
        term: TermId,
        element: ElementId,
        since: usize,
        detail: Detail,
    ) -> Verdict {
        self.violations.push(Violation { term, element, detail, ..Violation::default() });
        Verdict::Fails(since, ViolationId::new(self.violations.len() - 1))
    }

    pub fn spend(&mut self, units: usize) -> bool {
        self.resources.fuel.spend(units).is_ok()
    }
}

fn match_of(Language { dfa, length }: &Language, text: &str) -> TextMatch {
    let state = text.chars().try_fold(DfaState::START, |state, c| dfa.step(state, c));
    let written = text.chars().count() as u64;
    let holds = state.is_some_and(|state| dfa.accepts(state)) && length.contains(written);
    TextMatch { holds, can_continue: state.is_some() && written <= length.max }
}

/// Whether the term is that of an `enum` or a `const`, which no other kind of value passes.
fn is_list(term: &Term) -> bool {
    matches!(term, Term::Strings(_) | Term::Numbers { .. })
}
