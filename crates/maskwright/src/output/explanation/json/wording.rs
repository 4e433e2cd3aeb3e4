//! Puts a schema's fault into words.

use indexmap::IndexSet;

use super::document::{Content, Document, NodeId};

use super::verdict::{Detail, Fault, FaultId, Verdicts};
use crate::error::Location;
use crate::json::kinds::Kinds;
use crate::json::schema::Schema;
use crate::json::schema::term::{LocationId, Term, TermId};
use crate::lexeme::string::Format;
use crate::output::explanation::words::{self, count, quote, short};
use crate::support::Count;
use crate::support::json_tree::{Shape, Value};

/// The most failed alternatives that are put into words.
const MOST_ALTERNATIVES: usize = 1000;

/// The most of their faults that one message spells out.
const MOST_STATEMENTS: usize = 3;

/// How deep and how wide a negated schema is searched for the keys that it is about.
const NEGATION_DEPTH: usize = 2;
const MOST_NEGATED_PARTS: usize = 16;

pub struct Wording<'a, 's> {
    pub schema: &'a Schema<'s>,
    pub document: &'a Document<'a>,
    pub faults: &'a [Fault],
    pub known: &'a Verdicts,
}

#[derive(PartialEq, Eq, Hash)]
enum Phrase {
    /// What could stand in the node's place.
    Wanted(Vec<String>),
    /// The one key that an object lacks.
    Missing(String),
    /// What else is wrong with the node.
    Statement(String),
}

impl Wording<'_, '_> {
    pub fn message(&self, id: FaultId) -> String {
        let (mut wanted, mut missing, mut statements) = (Vec::new(), Vec::new(), Vec::new());
        for phrase in self.phrases(id) {
            match phrase {
                Phrase::Wanted(phrases) => wanted.extend(phrases),
                Phrase::Missing(key) => missing.push(key),
                Phrase::Statement(statement) => statements.push(statement),
            }
        }
        let missing = match &missing[..] {
            [] => None,
            [key] => Some(format!("the required key {key} is missing")),
            _ => Some(format!("one of the keys {} is required", words::or(missing))),
        };
        let wanted = (!wanted.is_empty()).then(|| {
            let found = self.found(&self.faults[id]);
            format!("expected {}, found {found}", words::nearest(wanted, &found))
        });
        let mut statements = Vec::from_iter(wanted.into_iter().chain(missing).chain(statements));
        if statements.len() > MOST_STATEMENTS + 1 {
            let more = statements.drain(MOST_STATEMENTS..).len();
            statements.push(format!("one of {more} other faults must be mended"));
        }
        statements.join(", or ")
    }

    /// The keyword at fault. For alternatives that fail in different ways, that is their union.
    pub fn location(&self, id: FaultId) -> Location {
        let first = self.leaves(id).next().filter(|_| self.phrases(id).len() == 1);
        let fault = first.unwrap_or(&self.faults[id]);
        let mut location = self.schema.documents.locate(fault.origin.unwrap_or_default());
        // The keywords of a pair make one term.
        if let Some((parent, keyword)) = location.pointer.rsplit_once('/')
            && let Some(bound) = self.broken_bound(fault, keyword)
        {
            location.pointer = format!("{parent}/{bound}");
        }
        location
    }

    /// Whether the fault is a key that may not be there.
    pub fn bars_key(&self, id: FaultId) -> bool {
        let is_never = |fault: &Fault| *self.term(fault.term) == Term::Kinds(Kinds::NONE);
        self.document.nodes[self.faults[id].node].is_key && self.leaves(id).all(is_never)
    }

    fn phrases(&self, id: FaultId) -> IndexSet<Phrase> {
        // The parts of one `enum` fail together, and each would list all of it.
        let mut places = IndexSet::new();
        let faults = self.leaves(id).filter(|fault| places.insert(fault.origin));
        faults.map(|fault| self.phrase(fault)).collect()
    }

    fn leaves(&self, id: FaultId) -> impl Iterator<Item = &Fault> {
        let mut stack = vec![id];
        let faults = std::iter::from_fn(move || {
            let fault = &self.faults[stack.pop()?];
            if let Detail::Either(faults) = &fault.detail {
                stack.extend(faults.iter().take(MOST_ALTERNATIVES).rev());
            }
            Some(fault)
        });
        faults.take(MOST_ALTERNATIVES).filter(|fault| !matches!(fault.detail, Detail::Either(_)))
    }

    fn broken_bound(&self, fault: &Fault, keyword: &str) -> Option<String> {
        let node = &self.document.nodes[fault.node];
        let (subject, size, count) = match (self.term(fault.term), &fault.detail) {
            (Term::Length(count), _) => ("Length", self.length(fault.node), count),
            (Term::ItemCount(count), _) => ("Items", node.children.len() as u64, count),
            (Term::PropertyCount(count), _) => ("Properties", node.children.len() as u64, count),
            (Term::Contains { count, .. }, &Detail::Matches(matches)) => {
                let bound = if matches > count.max { "maxContains" } else { "minContains" };
                return (matches > count.max || count.min > 1).then(|| bound.into());
            }
            _ => return None,
        };
        let side = if size > count.max { "max" } else { "min" };
        keyword.ends_with(subject).then(|| format!("{side}{subject}"))
    }

    fn phrase(&self, fault: &Fault) -> Phrase {
        let (node, term) = (&self.document.nodes[fault.node], self.term(fault.term));
        let statement = match (term, &fault.detail) {
            (Term::Kinds(Kinds::NONE), _) => self.barred(fault),
            (Term::Kinds(_) | Term::Strings(_) | Term::Numbers { .. } | Term::Enum(_), _) => {
                return Phrase::Wanted(self.values(fault));
            }
            (Term::Required(keys), _) => {
                let present =
                    IndexSet::<_>::from_iter(self.document.members(fault.node).map(|m| m.0));
                let missing = keys.iter().filter(|key| !present.contains(&***key));
                let missing = Vec::from_iter(missing.map(|key| quote(key)));
                let (noun, verb) = if missing.len() == 1 { ("key", "is") } else { ("keys", "are") };
                let (is_one, missing) = (missing.len() == 1, words::and(missing));
                match fault.trigger.and_then(|key| self.document.string(key)).map(quote) {
                    Some(key) => {
                        format!("the {noun} {missing}, which {key} requires, {verb} missing")
                    }
                    None if is_one => return Phrase::Missing(missing),
                    None => format!("the required {noun} {missing} {verb} missing"),
                }
            }
            (Term::ItemCount(allowed), _) => self.miscount(*allowed, "item", fault.node),
            (Term::PropertyCount(allowed), _) => self.miscount(*allowed, "key", fault.node),
            (Term::Contains { count: allowed, .. }, Detail::Matches(matches)) => {
                let wanted = bound(*allowed, *matches, "item");
                format!("expected {wanted} that \"contains\" allows, found {matches}")
            }
            (Term::UniqueItems, Detail::Both(earlier, later)) => {
                let item = self.shown(node.children[*later]);
                format!("the items must differ, but item {later} ({item}) repeats item {earlier}")
            }
            (Term::One(_), Detail::Both(a, b)) => {
                format!("exactly one alternative must match, but {a} and {b} both do")
            }
            (Term::Not(inner), _) => self.negated(*inner, fault.node),
            _ => return Phrase::Wanted(vec![self.scalar(fault)]),
        };
        Phrase::Statement(statement)
    }

    /// The values of an `enum` or a `const` in the order of the schema's text, or the kinds of a `type`.
    fn values(&self, fault: &Fault) -> Vec<String> {
        let origin = fault.origin.unwrap_or_default();
        match (self.term(fault.term), self.schema.documents.value(origin)) {
            (Term::Kinds(kinds), _) if !self.is_enum(origin) => {
                let is_whole =
                    self.siblings(fault).any(|term| matches!(term, Term::Integer { .. }));
                kind_names(*kinds, if is_whole { "an integer" } else { "a number" })
            }
            (Term::Numbers { .. } | Term::Kinds(_), Some(list))
                if self.schema.has_warning(origin) =>
            {
                list.items().map(Value::unquoted).map(written).collect()
            }
            (_, Some(list)) if self.is_enum(origin) => list.items().map(written).collect(),
            (_, value) => value.into_iter().map(written).collect(),
        }
    }

    fn is_enum(&self, origin: LocationId) -> bool {
        let before = LocationId { value: origin.value.saturating_sub(1), ..origin };
        self.schema.documents.value(before).and_then(Value::as_str) == Some("enum")
            && self.schema.documents.value(origin).is_some_and(Value::is_array)
    }

    /// A number or a string with the broken condition. One that breaks off may fail by several
    /// conditions together, and gets them all.
    fn scalar(&self, fault: &Fault) -> String {
        let (node, term) = (&self.document.nodes[fault.node], self.term(fault.term));
        let is_alike = |other: &&Term| other.subject() == term.subject();
        let mut terms = Vec::from_iter(self.siblings(fault).filter(is_alike).chain([term]));
        let noun = match term.subject() {
            _ if node.is_key => "a key",
            Kinds::STRING => "a string",
            _ if terms.iter().any(|term| matches!(term, Term::Integer { .. })) => "an integer",
            _ => "a number",
        };
        if node.is_finished {
            terms = vec![term];
        }
        // Conditions that are clauses read better after those that are not.
        terms.sort_by_key(|term| matches!(term, Term::Pattern(_) | Term::MultipleOf(_)));
        let conditions = terms.into_iter().filter_map(|term| self.condition(term, fault.node));
        format!("{noun} {}", words::and(conditions)).trim_end().into()
    }

    fn condition(&self, term: &Term, id: NodeId) -> Option<String> {
        Some(match term {
            Term::Minimum { bound, exclusive } => {
                let relation = if *exclusive { "above" } else { "of at least" };
                format!("{relation} {}", short(&bound.to_string()))
            }
            Term::Maximum { bound, exclusive } => {
                let relation = if *exclusive { "below" } else { "of at most" };
                format!("{relation} {}", short(&bound.to_string()))
            }
            Term::MultipleOf(step) => format!("that is a multiple of {}", short(&step.to_string())),
            Term::Length(allowed) => {
                format!("of {}", bound(*allowed, self.length(id), "character"))
            }
            Term::Pattern(source) => format!("that matches {}", words::clip(source, 200)),
            Term::Format(format) => {
                let example = example(*format).map(|text| format!(", such as \"{text}\""));
                format!("in the format {}{}", format.name(), example.unwrap_or_default())
            }
            _ => return None,
        })
    }

    fn barred(&self, fault: &Fault) -> String {
        let trigger = fault.trigger.and_then(|key| self.document.string(key));
        let beside =
            trigger.map(|key| format!(" together with {}", quote(key))).unwrap_or_default();
        match self.document.index_of(fault.node) {
            _ if self.document.nodes[fault.node].is_key => {
                format!("{} is not allowed{beside}", key(self.document, fault.node))
            }
            Some(index) => {
                format!("the array takes {}", bound(Count { min: 0, max: index as u64 }, 0, "item"))
            }
            None => "no value is allowed here".into(),
        }
    }

    fn negated(&self, inner: TermId, id: NodeId) -> String {
        let mut keys = IndexSet::new();
        let is_all = self.document.nodes[id].content == Content::Object
            && self.gather_keys(inner, id, NEGATION_DEPTH, &mut keys);
        let named = words::and(keys.iter().map(|key| quote(key)));
        match (self.term(inner), keys.len(), is_all) {
            (_, 1, true) => format!("the key {named} is not allowed"),
            (_, 2.., true) => format!("the keys {named} are not allowed together"),
            (_, 1.., false) => format!("an object with {named} is ruled out with these values"),
            (Term::Pattern(source), ..) if self.document.string(id).is_some() => {
                format!("{} must not match {}", self.shown(id), words::clip(source, 200))
            }
            _ => format!("{} is ruled out", self.shown(id)),
        }
    }

    /// Adds the keys by which a term holds for an object. Returns whether it asks for nothing else.
    fn gather_keys<'k>(
        &'k self,
        term: TermId,
        id: NodeId,
        depth: usize,
        keys: &mut IndexSet<&'k str>,
    ) -> bool {
        match self.term(term) {
            Term::Required(required) => {
                keys.extend(required.iter().map(|key| &**key));
                true
            }
            Term::Kinds(_) => true,
            Term::Properties(all) => all.iter().all(|(_, term)| *term == TermId::ALWAYS),
            Term::All(parts) if depth > 0 => {
                let gathered = parts.iter().take(MOST_NEGATED_PARTS);
                let plain = gathered.filter(|&&part| self.gather_keys(part, id, depth - 1, keys));
                plain.count() == parts.len()
            }
            Term::Any(parts) if depth > 0 => {
                let held = |&part: &TermId| Some((self.known.get(&(part, id))?.holds()?, part));
                let first = parts.iter().filter_map(held).min_by_key(|&(since, _)| since);
                first.is_some_and(|(_, part)| self.gather_keys(part, id, depth - 1, keys))
            }
            _ => false,
        }
    }

    fn miscount(&self, allowed: Count, noun: &str, id: NodeId) -> String {
        let node = &self.document.nodes[id];
        let size = node.children.len() as u64;
        let found = if node.is_finished { size.to_string() } else { "more".into() };
        format!("expected {}, found {found}", bound(allowed, size, noun))
    }

    /// The node at fault. An array or an object is spelled out only beside others.
    fn found(&self, fault: &Fault) -> String {
        let is_literal = matches!(self.term(fault.term), Term::Enum(_));
        match self.document.nodes[fault.node].content {
            Content::Array if !is_literal => "an array".into(),
            Content::Object if !is_literal => "an object".into(),
            _ => self.shown(fault.node),
        }
    }

    fn shown(&self, id: NodeId) -> String {
        let node = &self.document.nodes[id];
        let source = short(&String::from_utf8_lossy(self.document.source(id)));
        match node.content {
            Content::Awaited => "nothing".into(),
            Content::Array | Content::Object => {
                one_line(&String::from_utf8_lossy(self.document.source(id)))
            }
            Content::Malformed => {
                let last = node.span.len().saturating_sub(1);
                format!(
                    "{}, which is not JSON",
                    words::found(&self.document.text[node.span.start..], last)
                )
            }
            Content::String(_) if source.is_empty() => "another key".into(),
            Content::String(_) if !node.is_finished && !source.ends_with('…') => source + "…",
            _ => source,
        }
    }

    fn length(&self, id: NodeId) -> u64 {
        self.document.string(id).map_or(0, |text| text.chars().count() as u64)
    }

    fn siblings(&self, fault: &Fault) -> impl Iterator<Item = &Term> {
        let parts = match fault.siblings.map(|all| self.term(all)) {
            Some(Term::All(parts)) => &parts[..parts.len().min(MOST_ALTERNATIVES)],
            _ => &[],
        };
        parts.iter().map(|&part| self.term(part))
    }

    fn term(&self, id: TermId) -> &Term {
        self.schema.terms.get(id)
    }
}

/// A key, as far as it is written.
pub fn key(document: &Document, id: NodeId) -> String {
    match document.string(id).unwrap_or_default() {
        text if document.nodes[id].is_finished => format!("the key {}", quote(text)),
        "" => "a further key".into(),
        text => format!("a key that starts with {}", quote(text)),
    }
}

pub fn kind_names(kinds: Kinds, number: &str) -> Vec<String> {
    let names = [
        (Kinds::OBJECT, "an object"),
        (Kinds::ARRAY, "an array"),
        (Kinds::STRING, "a string"),
        (Kinds::NUMBER, number),
        (Kinds::TRUE, "true"),
        (Kinds::FALSE, "false"),
        (Kinds::NULL, "null"),
    ];
    names.into_iter().filter(|(kind, _)| kinds.has(*kind)).map(|(_, name)| name.into()).collect()
}

/// The side of a range that `size` is on, or all of it if `size` is inside.
fn bound(allowed: Count, size: u64, noun: &str) -> String {
    let Count { min, max } = allowed;
    match () {
        _ if max == 0 => format!("no {noun}s"),
        _ if min == max => format!("exactly {}", count(max, noun)),
        _ if size > max || min == 0 => format!("at most {}", count(max, noun)),
        _ if size < min || max == u64::MAX => format!("at least {}", count(min, noun)),
        _ => format!("{min} to {}", count(max, noun)),
    }
}

/// A value of the schema, on one line.
fn written(value: Value) -> String {
    match value.shape() {
        Shape::String(text) => quote(text),
        _ => one_line(&value.source()),
    }
}

/// No JSON string holds a line break, so the blanks in strings stay.
fn one_line(json: &str) -> String {
    let lines = json.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    short(&Vec::from_iter(lines.take(words::ITEM_LENGTH)).join(" "))
}

fn example(format: Format) -> Option<&'static str> {
    Some(match format {
        Format::Date => "2024-12-31",
        Format::Time => "23:59:00Z",
        Format::DateTime => "2024-12-31T23:59:00Z",
        Format::Duration => "P1DT12H",
        Format::Email | Format::IdnEmail => "name@example.com",
        Format::Hostname | Format::IdnHostname => "example.com",
        Format::Ipv4 => "192.0.2.1",
        Format::Ipv6 => "2001:db8::1",
        Format::Uri | Format::Iri => "https://example.com/a",
        Format::UriReference | Format::IriReference => "../a?b",
        Format::JsonPointer => "/a/0",
        Format::RelativeJsonPointer => "1/a",
        Format::Uuid => "123e4567-e89b-12d3-a456-426614174000",
        Format::Byte => "aGk=",
        Format::UriTemplate | Format::Regex => return None,
    })
}
