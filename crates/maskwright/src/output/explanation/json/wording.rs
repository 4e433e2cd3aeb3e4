//! Puts a violation into words, and finds the keyword to point at.
//!
//! ```text
//! ItemCount 1..=2 on []   ->   "expected at least 1 item, found 0", at /minItems
//! ```

use indexmap::IndexSet;

use super::instance::{Content, ElementId, Instance};

use super::verdict::{Detail, Verdicts, Violation, ViolationId};
use crate::error::Location;
use crate::json::kinds::Kinds;
use crate::json::schema::Schema;
use crate::json::schema::term::{LocationId, Term, TermId};
use crate::lexeme::string::Format;
use crate::output::explanation::prose::{self, count, quote, short};
use crate::support::Count;
use crate::support::json_tree::{Shape, Value};

/// The most failed alternatives that are put into words.
const MOST_ALTERNATIVES: usize = 1000;

/// The most of their violations that one message spells out.
const MOST_STATEMENTS: usize = 3;

/// How deep and how wide a negated schema is searched for the keys that it is about.
const NEGATION_DEPTH: usize = 2;
const MOST_NEGATED_PARTS: usize = 16;

pub struct Wording<'a, 's> {
    pub schema: &'a Schema<'s>,
    pub instance: &'a Instance<'a>,
    pub violations: &'a [Violation],
    pub verdicts: &'a Verdicts,
}

#[derive(PartialEq, Eq, Hash)]
enum Complaint {
    /// What could stand there instead.
    Wanted(Vec<String>),
    /// The one key that an object lacks.
    Missing(String),
    /// What else is wrong with the element.
    Statement(String),
}

impl Wording<'_, '_> {
    pub fn message(&self, id: ViolationId) -> String {
        let (mut wanted, mut missing, mut statements) = (Vec::new(), Vec::new(), Vec::new());
        for complaint in self.complaints(id) {
            match complaint {
                Complaint::Wanted(values) => wanted.extend(values),
                Complaint::Missing(key) => missing.push(key),
                Complaint::Statement(statement) => statements.push(statement),
            }
        }
        let missing = match &missing[..] {
            [] => None,
            [key] => Some(format!("the required key {key} is missing")),
            _ => Some(format!("one of the keys {} is required", prose::or(missing))),
        };
        let wanted = (!wanted.is_empty()).then(|| {
            let found = self.found(&self.violations[id.index()]);
            format!("expected {}, found {found}", prose::nearest(wanted, &found))
        });
        let mut statements = Vec::from_iter(wanted.into_iter().chain(missing).chain(statements));
        if statements.len() > MOST_STATEMENTS + 1 {
            let more = statements.drain(MOST_STATEMENTS..).len();
            statements.push(format!("one of {more} other faults must be mended"));
        }
        statements.join(", or ")
    }

    /// The keyword at fault. For alternatives that fail in different ways, that is their union.
    pub fn location(&self, id: ViolationId) -> Location {
        let first = self.leaves(id).next().filter(|_| self.complaints(id).len() == 1);
        let violation = first.unwrap_or(&self.violations[id.index()]);
        let mut location = self.schema.documents.locate(violation.location.unwrap_or_default());
        // `minItems` and `maxItems`, and pairs like them, share one term and so one location.
        if let Some((parent, keyword)) = location.pointer.rsplit_once('/')
            && let Some(bound) = self.broken_bound(violation, keyword)
        {
            location.pointer = format!("{parent}/{bound}");
        }
        location
    }

    /// Whether the violation is a key that may not be there.
    pub fn bars_key(&self, id: ViolationId) -> bool {
        let is_never = |it: &Violation| *self.term(it.term) == Term::Kinds(Kinds::NONE);
        self.instance[self.violations[id.index()].element].is_key && self.leaves(id).all(is_never)
    }

    fn complaints(&self, id: ViolationId) -> IndexSet<Complaint> {
        // The parts of one `enum` fail together, and each would list all of it.
        let mut locations = IndexSet::new();
        let violations = self.leaves(id).filter(|violation| locations.insert(violation.location));
        violations.map(|violation| self.complaint(violation)).collect()
    }

    fn leaves(&self, id: ViolationId) -> impl Iterator<Item = &Violation> {
        let mut stack = vec![id];
        let violations = std::iter::from_fn(move || {
            let violation = &self.violations[stack.pop()?.index()];
            if let Detail::Either(violations) = &violation.detail {
                stack.extend(violations.iter().take(MOST_ALTERNATIVES).rev());
            }
            Some(violation)
        });
        violations.take(MOST_ALTERNATIVES).filter(|it| !matches!(it.detail, Detail::Either(_)))
    }

    fn broken_bound(&self, violation: &Violation, keyword: &str) -> Option<String> {
        let element = &self.instance[violation.element];
        let (subject, size, count) = match (self.term(violation.term), &violation.detail) {
            (Term::Length(count), _) => ("Length", self.length(violation.element), count),
            (Term::ItemCount(count), _) => ("Items", element.children.len() as u64, count),
            (Term::PropertyCount(count), _) => ("Properties", element.children.len() as u64, count),
            (Term::Contains { count, .. }, &Detail::Matches(matches)) => {
                let bound = if matches > count.max { "maxContains" } else { "minContains" };
                return (matches > count.max || count.min > 1).then(|| bound.into());
            }
            _ => return None,
        };
        let side = if size > count.max { "max" } else { "min" };
        matches!(keyword.strip_suffix(subject), Some("min" | "max"))
            .then(|| format!("{side}{subject}"))
    }

    fn complaint(&self, violation: &Violation) -> Complaint {
        let (element, term) = (&self.instance[violation.element], self.term(violation.term));
        let statement = match (term, &violation.detail) {
            (Term::Kinds(Kinds::NONE), _) => self.barred(violation),
            (Term::Kinds(_) | Term::Strings(_) | Term::Numbers { .. } | Term::Enum(_), _) => {
                return Complaint::Wanted(self.values(violation));
            }
            (Term::Required(keys), _) => {
                let present =
                    IndexSet::<_>::from_iter(self.instance.members(violation.element).map(|m| m.0));
                let missing = keys.iter().filter(|key| !present.contains(&***key));
                let missing = Vec::from_iter(missing.map(|key| quote(key)));
                let (noun, verb) = if missing.len() == 1 { ("key", "is") } else { ("keys", "are") };
                let (is_one, missing) = (missing.len() == 1, prose::and(missing));
                match violation.trigger.and_then(|key| self.instance.string(key)).map(quote) {
                    Some(key) => {
                        format!("the {noun} {missing}, which {key} requires, {verb} missing")
                    }
                    None if is_one => return Complaint::Missing(missing),
                    None => format!("the required {noun} {missing} {verb} missing"),
                }
            }
            (Term::ItemCount(allowed), _) => self.miscount(*allowed, "item", violation.element),
            (Term::PropertyCount(allowed), _) => self.miscount(*allowed, "key", violation.element),
            (Term::Contains { count: allowed, .. }, Detail::Matches(matches)) => {
                let wanted = bound(*allowed, *matches, "item");
                format!("expected {wanted} that \"contains\" allows, found {matches}")
            }
            (Term::UniqueItems, Detail::Both(earlier, later)) => {
                let item = self.shown(element.children[*later]);
                format!("the items must differ, but item {later} ({item}) repeats item {earlier}")
            }
            (Term::One(_), Detail::Both(a, b)) => {
                format!("exactly one alternative must match, but {a} and {b} both do")
            }
            (Term::Not(inner), _) => self.negated(*inner, violation.element),
            _ => return Complaint::Wanted(vec![self.scalar(violation)]),
        };
        Complaint::Statement(statement)
    }

    /// The values of an `enum` or a `const` in the order of the schema's text, or the kinds of a `type`.
    fn values(&self, violation: &Violation) -> Vec<String> {
        let location = violation.location.unwrap_or_default();
        match (self.term(violation.term), self.schema.documents.value(location)) {
            (Term::Kinds(kinds), _) if !self.is_enum(location) => {
                let is_whole =
                    self.siblings(violation).any(|term| matches!(term, Term::Integer { .. }));
                kind_names(*kinds, if is_whole { "an integer" } else { "a number" })
            }
            (Term::Numbers { .. } | Term::Kinds(_), Some(list))
                if self.schema.has_warning(location) =>
            {
                list.items().map(Value::unquoted).map(written).collect()
            }
            (_, Some(list)) if self.is_enum(location) => list.items().map(written).collect(),
            (_, value) => value.into_iter().map(written).collect(),
        }
    }

    /// Whether the value is the array of an `enum`. A key comes just before its value in the tree.
    fn is_enum(&self, location: LocationId) -> bool {
        let before = LocationId { value: location.value.saturating_sub(1), ..location };
        self.schema.documents.value(before).and_then(Value::as_str) == Some("enum")
            && self.schema.documents.value(location).is_some_and(Value::is_array)
    }

    /// A number or a string with the broken condition. One that breaks off may fail by several
    /// conditions together, and gets them all.
    fn scalar(&self, violation: &Violation) -> String {
        let (element, term) = (&self.instance[violation.element], self.term(violation.term));
        let is_alike = |other: &&Term| other.subject() == term.subject();
        let mut terms = Vec::from_iter(self.siblings(violation).filter(is_alike).chain([term]));
        let noun = match term.subject() {
            _ if element.is_key => "a key",
            Kinds::STRING => "a string",
            _ if terms.iter().any(|term| matches!(term, Term::Integer { .. })) => "an integer",
            _ => "a number",
        };
        if element.is_finished {
            terms = vec![term];
        }
        // Conditions that are clauses read better after those that are not.
        terms.sort_by_key(|term| matches!(term, Term::Pattern(_) | Term::MultipleOf(_)));
        let conditions =
            terms.into_iter().filter_map(|term| self.condition(term, violation.element));
        format!("{noun} {}", prose::and(conditions)).trim_end().into()
    }

    fn condition(&self, term: &Term, id: ElementId) -> Option<String> {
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
            Term::Pattern(source) => format!("that matches {}", prose::clip(source, 200)),
            Term::Format(format) => {
                let example = example(*format).map(|text| format!(", such as \"{text}\""));
                format!("in the format {}{}", format.name(), example.unwrap_or_default())
            }
            _ => return None,
        })
    }

    fn barred(&self, violation: &Violation) -> String {
        let trigger = violation.trigger.and_then(|key| self.instance.string(key));
        let beside =
            trigger.map(|key| format!(" together with {}", quote(key))).unwrap_or_default();
        match self.instance.index_of(violation.element) {
            _ if self.instance[violation.element].is_key => {
                format!("{} is not allowed{beside}", key(self.instance, violation.element))
            }
            Some(index) => {
                format!("the array takes {}", bound(Count { min: 0, max: index as u64 }, 0, "item"))
            }
            None => "no value is allowed here".into(),
        }
    }

    fn negated(&self, inner: TermId, id: ElementId) -> String {
        let mut keys = IndexSet::new();
        let is_all = self.instance[id].content == Content::Object
            && self.gather_keys(inner, id, NEGATION_DEPTH, &mut keys);
        let named = prose::and(keys.iter().map(|key| quote(key)));
        match (self.term(inner), keys.len(), is_all) {
            (_, 1, true) => format!("the key {named} is not allowed"),
            (_, 2.., true) => format!("the keys {named} are not allowed together"),
            (_, 1.., false) => format!("an object with {named} is ruled out with these values"),
            (Term::Pattern(source), ..) if self.instance.string(id).is_some() => {
                format!("{} must not match {}", self.shown(id), prose::clip(source, 200))
            }
            _ => format!("{} is ruled out", self.shown(id)),
        }
    }

    /// Adds the keys by which a term holds for an object. Returns whether it asks for nothing else.
    fn gather_keys<'k>(
        &'k self,
        term: TermId,
        id: ElementId,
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
                let held = |&part: &TermId| Some((self.verdicts.get(&(part, id))?.holds()?, part));
                let first = parts.iter().filter_map(held).min_by_key(|&(since, _)| since);
                first.is_some_and(|(_, part)| self.gather_keys(part, id, depth - 1, keys))
            }
            _ => false,
        }
    }

    fn miscount(&self, allowed: Count, noun: &str, id: ElementId) -> String {
        let element = &self.instance[id];
        let size = element.children.len() as u64;
        let found = if element.is_finished { size.to_string() } else { "more".into() };
        format!("expected {}, found {found}", bound(allowed, size, noun))
    }

    /// The element at fault. An array or an object is spelled out only beside others.
    fn found(&self, violation: &Violation) -> String {
        let is_literal = matches!(self.term(violation.term), Term::Enum(_));
        match self.instance[violation.element].content {
            Content::Array if !is_literal => "an array".into(),
            Content::Object if !is_literal => "an object".into(),
            _ => self.shown(violation.element),
        }
    }

    fn shown(&self, id: ElementId) -> String {
        let element = &self.instance[id];
        let source = short(&String::from_utf8_lossy(self.instance.source(id)));
        match element.content {
            Content::Awaited => "nothing".into(),
            Content::Array | Content::Object => {
                one_line(&String::from_utf8_lossy(self.instance.source(id)))
            }
            Content::Malformed => {
                let last = element.span.len().saturating_sub(1);
                let found = prose::found(&self.instance.text[element.span.start..], last);
                format!("{found}, which is not JSON")
            }
            Content::String(_) if source.is_empty() => "another key".into(),
            Content::String(_) if !element.is_finished && !source.ends_with('…') => source + "…",
            _ => source,
        }
    }

    fn length(&self, id: ElementId) -> u64 {
        self.instance.string(id).map_or(0, |text| text.chars().count() as u64)
    }

    fn siblings(&self, violation: &Violation) -> impl Iterator<Item = &Term> {
        let parts = match violation.siblings.map(|all| self.term(all)) {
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
pub fn key(instance: &Instance, id: ElementId) -> String {
    match instance.string(id).unwrap_or_default() {
        text if instance[id].is_finished => format!("the key {}", quote(text)),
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

/// No JSON string holds a line break, so the whitespace in strings stays.
fn one_line(json: &str) -> String {
    let lines = json.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    short(&Vec::from_iter(lines.take(prose::ITEM_LENGTH)).join(" "))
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
