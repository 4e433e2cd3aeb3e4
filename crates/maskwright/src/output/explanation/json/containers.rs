//! The validator's keywords about arrays and objects.

use std::collections::HashMap;

use super::document::{self, Content, Document, NodeId};
use super::judge::Judge;
use super::verdict::{Detail, Fault, Verdict};
use crate::json::kinds::Kinds;
use crate::json::schema::term::{Term, TermId};
use crate::lexeme::number::Decimal;
use crate::support::{Count, Text};

/// What looking at an item or a key costs in fuel.
const CHILD_WORK: usize = 5;

/// A value, with its parts numbered so that equal values are equal here.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'d> {
    Keyword(Kinds),
    Number(Decimal),
    String(&'d str),
    Array(Vec<NodeId>),
    Object(Vec<(&'d str, NodeId)>),
    Unknown(NodeId),
}

impl<'a> Judge<'a, '_> {
    pub(super) fn array(&mut self, term: TermId, id: NodeId) -> Verdict {
        let items = &self.document.nodes[id].children;
        if !self.spend(CHILD_WORK * items.len()) {
            return Verdict::Open;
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
            _ => self.unique(term, id),
        }
    }

    pub(super) fn object(&mut self, term: TermId, id: NodeId) -> Verdict {
        let keys = &self.document.nodes[id].children;
        if !self.spend(CHILD_WORK * keys.len()) {
            return Verdict::Open;
        }
        match self.terms.get(term) {
            Term::Properties(properties) => match self.named_members(properties, id) {
                Some(pairs) => {
                    let is_all = pairs.len() >= properties.len();
                    self.each(pairs, is_all, id)
                }
                None => Verdict::Open,
            },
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
            _ => Verdict::Open,
        }
    }

    /// The members that `properties` names, each with its term.
    pub(super) fn named_members(
        &mut self,
        properties: &[(Text, TermId)],
        id: NodeId,
    ) -> Option<Vec<(TermId, NodeId)>> {
        let members = self.members(id, properties.len())?;
        let named =
            properties.iter().filter_map(|(key, term)| Some((*term, *members.get(&**key)?)));
        Some(named.collect())
    }

    /// Applies terms to children of a container. Unless those are all that can come, more may.
    fn each(&mut self, pairs: Vec<(TermId, NodeId)>, is_all: bool, id: NodeId) -> Verdict {
        let mut verdict = if is_all { Verdict::Holds(0) } else { self.at_end(id) };
        for (term, child) in pairs {
            verdict = verdict.and(self.judge(term, child));
        }
        verdict.after(self.document.nodes[id].span.start)
    }

    /// The verdict of a term that holds unless a later child breaks it.
    fn at_end(&self, id: NodeId) -> Verdict {
        let node = &self.document.nodes[id];
        if node.is_finished { Verdict::Holds(node.span.end) } else { Verdict::Open }
    }

    fn size(&mut self, term: TermId, count: Count, id: NodeId) -> Verdict {
        let nodes = &self.document.nodes;
        let (node, size) = (&nodes[id], nodes[id].children.len() as u64);
        if size > count.max {
            // The key that is one too many may also be wrong in itself, which says more.
            let excess = &nodes[node.children[count.max as usize]];
            let since = if excess.is_key { excess.span.end } else { excess.span.start };
            return self.fail(term, id, since, Detail::None);
        }
        match node.is_finished {
            true => self.decide(size >= count.min, term, id, node.span.end),
            false => Verdict::Open,
        }
    }

    fn contains(&mut self, term: TermId, item: TermId, count: Count, id: NodeId) -> Verdict {
        let node = &self.document.nodes[id];
        let (mut matches, mut is_settled) = (0, node.is_finished);
        for &child in &node.children {
            match self.judge(item, child) {
                Verdict::Holds(since) => {
                    matches += 1;
                    let since = since.max(self.document.nodes[child].span.start);
                    if matches > count.max {
                        return self.fail(term, id, since, Detail::Matches(matches));
                    } else if matches >= count.min && count.max == u64::MAX {
                        return Verdict::Holds(since);
                    }
                }
                Verdict::Fails(..) => {}
                Verdict::Open => is_settled = false,
            }
        }
        match is_settled {
            true if matches < count.min => {
                self.fail(term, id, node.span.end, Detail::Matches(matches))
            }
            true => Verdict::Holds(node.span.end),
            false => Verdict::Open,
        }
    }

    fn unique(&mut self, term: TermId, id: NodeId) -> Verdict {
        let document = self.document;
        if self.equals.is_empty() {
            self.equals = equals(document);
        }
        let mut positions = HashMap::new();
        for (index, &item) in document.nodes[id].children.iter().enumerate() {
            let node = &document.nodes[item];
            let is_whole = node.is_finished
                || matches!(node.content, Content::Keyword(_) | Content::Number)
                || self.is_closed_string(item);
            if is_whole && let Some(earlier) = positions.insert(self.equals[item], index) {
                return self.fail(term, id, node.span.end, Detail::Both(earlier, index));
            }
        }
        self.at_end(id)
    }

    fn patterned(&mut self, pattern: &Text, value: TermId, id: NodeId) -> Verdict {
        let mut pairs = Vec::new();
        for (key, member) in self.document.members(id) {
            match self.search(pattern, key) {
                Some((true, _)) => pairs.push((value, member)),
                Some(_) => {}
                None => return Verdict::Open,
            }
        }
        self.each(pairs, false, id)
    }

    fn others(&mut self, names: &[Text], patterns: &[Text], value: TermId, id: NodeId) -> Verdict {
        let (document, mut pairs) = (self.document, Vec::new());
        for &key in &document.nodes[id].children {
            let text = document.string(key).unwrap_or_default();
            let found = patterns.iter().map(|pattern| self.search(pattern, text));
            let Some(found) = found.collect::<Option<Vec<_>>>() else { return Verdict::Open };
            let from_here = &names[names.partition_point(|name| **name < *text)..];
            if document.nodes[key].is_finished {
                let is_named = from_here.first().is_some_and(|name| **name == *text);
                let is_other = !is_named && !found.iter().any(|&(matches, _)| matches);
                pairs.extend(is_other.then_some((value, key + 1)));
            } else if *self.terms.get(value) == Term::Kinds(Kinds::NONE) {
                let Some(used) = self.members(id, from_here.len()) else { return Verdict::Open };
                let mut begun = from_here.iter().take_while(|name| name.starts_with(text));
                let is_other = begun.all(|name| used.contains_key(&**name))
                    && !found.iter().any(|&(_, may_match)| may_match);
                pairs.extend(is_other.then_some((value, key)));
            }
        }
        self.each(pairs, false, id)
    }

    fn required(&mut self, term: TermId, keys: &[Text], id: NodeId) -> Verdict {
        let nodes = &self.document.nodes;
        let Some(members) = self.members(id, keys.len()) else { return Verdict::Open };
        let ends = keys.iter().map(|key| Some(nodes[members.get(&**key)? - 1].span.end));
        match ends.collect::<Option<Vec<_>>>() {
            Some(ends) => Verdict::Holds(ends.into_iter().max().unwrap_or(0)),
            None if nodes[id].is_finished => self.fail(term, id, nodes[id].span.end, Detail::None),
            None => Verdict::Open,
        }
    }

    fn dependency(&mut self, key: &str, then: TermId, id: NodeId) -> Verdict {
        let Some((_, value)) = self.document.members(id).find(|(name, _)| *name == key) else {
            return self.at_end(id);
        };
        let is_barred = *self.terms.get(then) == Term::Kinds(Kinds::NONE);
        let mut verdict = self.judge(then, if is_barred { value } else { id });
        // On a copy, since the term may have other users, for which this key plays no part.
        if let Verdict::Fails(_, fault) = &mut verdict
            && !is_barred
        {
            let inner = self.faults[*fault].clone();
            *fault = self.faults.len();
            self.faults.push(Fault { trigger: inner.trigger.or(Some(value - 1)), ..inner });
        }
        verdict.after(self.document.nodes[value - 1].span.end)
    }

    /// An object's values by their keys, paid for along with so many look-ups.
    fn members(&mut self, id: NodeId, lookups: usize) -> Option<HashMap<&'a str, NodeId>> {
        let document = self.document;
        let keys = document.nodes[id].children.iter().map(|&key| document.source(key).len() / 8);
        let work = keys.map(|work| work + CHILD_WORK).sum::<usize>() + CHILD_WORK * lookups;
        self.spend(work).then(|| document.members(id).collect())
    }
}

/// For each node, one that stands for all of equal value.
fn equals(document: &Document) -> Vec<NodeId> {
    let (mut equals, mut known) = (vec![0; document.nodes.len()], HashMap::new());
    for (id, node) in document.nodes.iter().enumerate().rev() {
        let identity = match &node.content {
            Content::Keyword(kind) => Identity::Keyword(*kind),
            Content::String(text) => Identity::String(text),
            Content::Array => Identity::Array(node.children.iter().map(|&id| equals[id]).collect()),
            Content::Object => {
                let members = document.members(id).map(|(key, value)| (key, equals[value]));
                let mut members = Vec::from_iter(members);
                members.sort_unstable();
                Identity::Object(members)
            }
            _ => document::number(document.source(id))
                .map_or(Identity::Unknown(id), Identity::Number),
        };
        equals[id] = *known.entry(identity).or_insert(id);
    }
    equals
}
