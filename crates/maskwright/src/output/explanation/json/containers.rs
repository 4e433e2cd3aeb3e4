//! The validator's keywords about arrays and objects.

use std::collections::HashMap;

use super::instance::{self, Content, ElementId, Instance};
use super::validator::Validator;
use super::verdict::{Detail, Verdict, Violation, ViolationId};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};
use crate::lexeme::number::Decimal;
use crate::support::{Count, Text};

/// What looking at an item or a key costs in fuel.
const CHILD_WORK: usize = 5;

/// A value whose children are replaced by their canonical ids, so that equal values hash alike.
#[derive(PartialEq, Eq, Hash)]
enum Canonical<'d> {
    Constant(Kinds),
    Number(Decimal),
    String(&'d str),
    Array(Vec<ElementId>),
    Object(Vec<(&'d str, ElementId)>),
    Unknown(ElementId),
}

impl<'a> Validator<'a, '_> {
    pub fn array(&mut self, term: TermId, id: ElementId) -> Verdict {
        let items = &self.instance[id].children;
        if !self.spend(CHILD_WORK * items.len()) {
            return Verdict::Unknown;
        }
        match self.terms.get(term) {
            Term::PrefixItems(terms) => {
                let pairs = terms.iter().copied().zip(items.iter().copied()).collect();
                self.each(pairs, items.len() >= terms.len(), id)
            }
            Term::Items { from, item } => {
                let rest = items.iter().skip(*from as usize);
                self.each(rest.map(|&id| (*item, id)).collect(), false, id)
            }
            Term::Contains { item, count } => self.contains(term, *item, *count, id),
            Term::ItemCount(count) => self.size(term, *count, id),
            Term::UniqueItems => self.unique(term, id),
            _ => Verdict::Unknown,
        }
    }

    pub fn object(&mut self, term: TermId, id: ElementId) -> Verdict {
        let keys = &self.instance[id].children;
        if !self.spend(CHILD_WORK * keys.len()) {
            return Verdict::Unknown;
        }
        match self.terms.get(term) {
            Term::Properties(all) => {
                let Some(pairs) = self.named_members(all, id) else { return Verdict::Unknown };
                let is_all = pairs.len() >= all.len();
                self.each(pairs, is_all, id)
            }
            Term::PatternProperties { pattern, value } => self.patterned(pattern, *value, id),
            Term::OtherProperties { names, patterns, value } => {
                self.others(names, patterns, *value, id)
            }
            Term::PropertyNames(name) => {
                self.each(keys.iter().map(|&key| (*name, key)).collect(), false, id)
            }
            Term::Required(keys) => self.required(term, keys, id),
            Term::Dependency { key, then } => self.dependency(key, *then, id),
            Term::PropertyCount(count) => self.size(term, *count, id),
            _ => Verdict::Unknown,
        }
    }

    /// The members that `properties` names, each with its term.
    pub fn named_members(
        &mut self,
        properties: &[(Text, TermId)],
        id: ElementId,
    ) -> Option<Vec<(TermId, ElementId)>> {
        let members = self.members(id, properties.len())?;
        let named =
            properties.iter().filter_map(|(key, term)| Some((*term, *members.get(&**key)?)));
        Some(named.collect())
    }

    /// Applies terms to children of a container. `is_all` says that no later child can get a term, so
    /// that the verdict need not wait for the container's end.
    fn each(&mut self, pairs: Vec<(TermId, ElementId)>, is_all: bool, id: ElementId) -> Verdict {
        let mut verdict = if is_all { Verdict::Holds(0) } else { self.at_end(id) };
        for (term, child) in pairs {
            verdict = verdict.and(self.validate(term, child));
        }
        verdict.after(self.instance[id].span.start)
    }

    /// The verdict of a term that holds unless a later child breaks it.
    fn at_end(&self, id: ElementId) -> Verdict {
        let element = &self.instance[id];
        if element.is_finished { Verdict::Holds(element.span.end) } else { Verdict::Unknown }
    }

    fn size(&mut self, term: TermId, count: Count, id: ElementId) -> Verdict {
        let instance = self.instance;
        let (element, size) = (&instance[id], instance[id].children.len() as u64);
        if size > count.max {
            // The key that is one too many may also be wrong in itself, which says more.
            let excess = &instance[element.children[count.max as usize]];
            let since = if excess.is_key { excess.span.end } else { excess.span.start };
            return self.fail(term, id, since, Detail::None);
        }
        match element.is_finished {
            true => self.decide(size >= count.min, term, id, element.span.end),
            false => Verdict::Unknown,
        }
    }

    fn contains(&mut self, term: TermId, item: TermId, count: Count, id: ElementId) -> Verdict {
        let element = &self.instance[id];
        let (mut matches, mut is_settled) = (0, element.is_finished);
        for &child in &element.children {
            match self.validate(item, child) {
                Verdict::Holds(since) => {
                    matches += 1;
                    let since = since.max(self.instance[child].span.start);
                    if matches > count.max {
                        return self.fail(term, id, since, Detail::Matches(matches));
                    } else if matches >= count.min && count.max == u64::MAX {
                        return Verdict::Holds(since);
                    }
                }
                Verdict::Fails(..) => {}
                Verdict::Unknown => is_settled = false,
            }
        }
        match is_settled {
            true if matches < count.min => {
                self.fail(term, id, element.span.end, Detail::Matches(matches))
            }
            true => Verdict::Holds(element.span.end),
            false => Verdict::Unknown,
        }
    }

    fn unique(&mut self, term: TermId, id: ElementId) -> Verdict {
        let instance = self.instance;
        if self.canonical_ids.is_empty() {
            self.canonical_ids = canonical_ids(instance);
        }
        let mut positions = HashMap::new();
        for (index, &item) in instance[id].children.iter().enumerate() {
            let element = &instance[item];
            let is_whole = element.is_finished
                || matches!(element.content, Content::Constant(_) | Content::Number)
                || self.is_closed_string(item);
            if is_whole
                && let Some(earlier) = positions.insert(self.canonical_ids[item.index()], index)
            {
                return self.fail(term, id, element.span.end, Detail::Both(earlier, index));
            }
        }
        self.at_end(id)
    }

    fn patterned(&mut self, pattern: &Text, value: TermId, id: ElementId) -> Verdict {
        let mut pairs = Vec::new();
        for (key, member) in self.instance.members(id) {
            let Some(found) = self.search(pattern, key) else { return Verdict::Unknown };
            pairs.extend(found.holds.then_some((value, member)));
        }
        self.each(pairs, false, id)
    }

    fn others(
        &mut self,
        names: &[Text],
        patterns: &[Text],
        value: TermId,
        id: ElementId,
    ) -> Verdict {
        let (instance, mut pairs) = (self.instance, Vec::new());
        for &key in &instance[id].children {
            let text = instance.string(key).unwrap_or_default();
            let found = patterns.iter().map(|pattern| self.search(pattern, text));
            let Some(found) = found.collect::<Option<Vec<_>>>() else { return Verdict::Unknown };
            let from_here = &names[names.partition_point(|name| **name < *text)..];
            if instance[key].is_finished {
                let is_named = from_here.first().is_some_and(|name| **name == *text);
                let is_other = !is_named && !found.iter().any(|found| found.holds);
                pairs.extend(is_other.then_some((value, key.value())));
            } else if *self.terms.get(value) == Term::Kinds(Kinds::NONE) {
                let Some(used) = self.members(id, from_here.len()) else { return Verdict::Unknown };
                let mut begun = from_here.iter().take_while(|name| name.starts_with(text));
                let is_other = begun.all(|name| used.contains_key(&**name))
                    && !found.iter().any(|found| found.can_continue);
                pairs.extend(is_other.then_some((value, key)));
            }
        }
        self.each(pairs, false, id)
    }

    fn required(&mut self, term: TermId, keys: &[Text], id: ElementId) -> Verdict {
        let instance = self.instance;
        let Some(members) = self.members(id, keys.len()) else { return Verdict::Unknown };
        let ends = keys.iter().map(|key| Some(instance[members.get(&**key)?.key()].span.end));
        match ends.collect::<Option<Vec<_>>>() {
            Some(ends) => Verdict::Holds(ends.into_iter().max().unwrap_or(0)),
            None if instance[id].is_finished => {
                self.fail(term, id, instance[id].span.end, Detail::None)
            }
            None => Verdict::Unknown,
        }
    }

    fn dependency(&mut self, key: &str, then: TermId, id: ElementId) -> Verdict {
        let Some((_, value)) = self.instance.members(id).find(|(name, _)| *name == key) else {
            return self.at_end(id);
        };
        let is_barred = *self.terms.get(then) == Term::Kinds(Kinds::NONE);
        let mut verdict = self.validate(then, if is_barred { value } else { id });
        // On a copy, since the term may have other users, for which this key plays no part.
        if let Verdict::Fails(_, violation) = &mut verdict
            && !is_barred
        {
            let inner = self.violations[violation.index()].clone();
            *violation = ViolationId::new(self.violations.len());
            let trigger = inner.trigger.or(Some(value.key()));
            self.violations.push(Violation { trigger, ..inner });
        }
        verdict.after(self.instance[value.key()].span.end)
    }

    /// An object's values by their keys, paid for along with so many look-ups.
    fn members(&mut self, id: ElementId, lookups: usize) -> Option<HashMap<&'a str, ElementId>> {
        let instance = self.instance;
        let keys = instance[id].children.iter().map(|&key| instance.source(key).len() / 8);
        let work = keys.map(|work| work + CHILD_WORK).sum::<usize>() + CHILD_WORK * lookups;
        self.spend(work).then(|| instance.members(id).collect())
    }
}

/// For each element, one that stands for all of equal value.
fn canonical_ids(instance: &Instance) -> Vec<ElementId> {
    let (mut ids, mut seen) = (vec![ElementId::ROOT; instance.elements.len()], HashMap::new());
    for id in (0..ids.len()).rev().map(ElementId::new) {
        let element = &instance[id];
        let canonical = match &element.content {
            Content::Constant(kind) => Canonical::Constant(*kind),
            Content::String(text) => Canonical::String(text),
            Content::Array => {
                Canonical::Array(element.children.iter().map(|id| ids[id.index()]).collect())
            }
            Content::Object => {
                let members = instance.members(id).map(|(key, value)| (key, ids[value.index()]));
                let mut members = Vec::from_iter(members);
                members.sort_unstable();
                Canonical::Object(members)
            }
            _ => instance::number(instance.source(id))
                .map_or(Canonical::Unknown(id), Canonical::Number),
        };
        ids[id.index()] = *seen.entry(canonical).or_insert(id);
    }
    ids
}
