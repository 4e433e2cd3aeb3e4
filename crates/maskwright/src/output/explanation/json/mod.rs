//! Explains a refusal inside a JSON value.
//!
//! The automaton refuses a byte as soon as no valid document starts that way. To name the keyword, a
//! validator judges the text as far as it goes, and notes from which byte on each verdict is certain.
//! If it finds no fault there, the cause is JSON's syntax, an option, or several keywords together.
//!
//! ```text
//! text --> document --judge--> verdict --wording--> the keyword at fault
//!                         or else: narrowing --> the option, or probe --> what may come next
//! ```

mod containers;
mod document;
mod judge;
mod narrowing;
mod probe;
mod verdict;
mod wording;

use indexmap::IndexSet;

use self::document::{Content, Document, NodeId, bare_len, is_blank, step};
use self::judge::Judge;
use self::narrowing::Narrowing;
pub use self::probe::Probe;
use self::verdict::FaultId;
use self::wording::Wording;
use super::{Cause, Finding, Inquiry, Obstacle, Output, words};
use crate::constraint::JsonOptions;
use crate::error::Location;
use crate::json::automaton::{Automaton, Lexeme};
use crate::json::schema::term::{Sharing, Term, TermId, Terms};
use crate::json::schema::{self, Schema};
use crate::lexeme::PartialChar;
use crate::support::{Fuel, Text};

/// How many references and conjunctions are looked through for a member's schema.
const MEMBER_DEPTH: usize = 3;

/// A JSON value in the output, which the automaton takes up to the output's offset.
pub struct Subject<'a> {
    pub automaton: &'a Automaton,
    /// The schema that the automaton was compiled from, if it is known.
    pub source: Option<(&'a str, &'a JsonOptions)>,
    /// The key, if the value is just one member of that schema's object.
    pub key: Option<&'a str>,
    /// Where it begins in the output.
    pub start: usize,
    /// Whether other text may follow it.
    pub is_embedded: bool,
}

/// Chooses among the reasons for one refusal.
struct Examiner<'a, 's, 'i> {
    subject: &'a Subject<'a>,
    output: &'a Output,
    schema: &'a Schema<'s>,
    document: &'a Document<'a>,
    judge: Judge<'a, 'i>,
    /// The output's offset within the value, and the automaton's state there.
    offset: usize,
    probe: Probe<'a>,
}

pub fn examine(subject: &Subject, output: &Output, inquiry: &mut Inquiry) -> Finding {
    let (vocabulary, limits) = (inquiry.vocabulary, inquiry.limits);
    let (mut text, offset) = (output.text[subject.start..].to_vec(), output.offset - subject.start);
    let read = |(schema, options), fuel: &mut Fuel| {
        schema::read(Sharing::ByLocation, schema, options, limits, fuel).ok()
    };
    // Without its schema, a value still has JSON's syntax and the automaton.
    let unknown = ("true", &JsonOptions::spec());
    let schema = subject.source.and_then(|source| read(source, &mut inquiry.fuel));
    let schema = schema.or_else(|| read(unknown, &mut Fuel::new(u64::MAX)));
    let (Some(mut schema), Some(probe)) = (schema, Probe::new(subject.automaton, &text[..offset]))
    else {
        return output.finding("JSON", None, vocabulary);
    };
    if let Some(key) = subject.key {
        schema.root =
            member(&schema.terms, schema.root, key, MEMBER_DEPTH).unwrap_or(TermId::ALWAYS);
    }
    // In `12-3`, a refused number ends where the grammar's own text begins.
    if let Some(len) =
        bare_len(&text).filter(|&len| subject.is_embedded && offset < len && len < text.len())
    {
        text.splice(len.., [b' ']);
    }
    if output.obstacle == Obstacle::End {
        text.extend(closer(&Document::read(&text), &probe));
    }
    let (schema, document) = (&schema, &Document::read(&text));
    let judge = Judge::new(&schema.terms, document, offset, inquiry);
    Examiner { subject, output, schema, document, judge, offset, probe }.examine()
}

/// A term that the member `key` of every object of `term` satisfies.
fn member(terms: &Terms, term: TermId, key: &str, depth: usize) -> Option<TermId> {
    let inner = |term| member(terms, term, key, depth.checked_sub(1)?);
    match terms.get(term) {
        Term::Properties(properties) => properties.iter().find(|p| *p.0 == *key).map(|p| p.1),
        Term::All(parts) => parts.iter().copied().find_map(inner),
        Term::Reference(definition) => inner(terms.definition(*definition)),
        _ => None,
    }
}

/// The byte that would end the innermost unfinished value, if the automaton refuses it. What is wrong
/// with that tells what a text that ends too soon still lacks.
fn closer(document: &Document, probe: &Probe) -> Option<u8> {
    let container = document.container_at(document.text.len()).map(|id| &document.nodes[id]);
    let bracket = container.map(|node| if node.content == Content::Array { b']' } else { b'}' });
    let closer = match &probe.state.lexeme {
        Lexeme::Number(number) if number.numeral.is_complete() => bracket.unwrap_or(b' '),
        Lexeme::String(reader, cursor) if !reader.is_key && cursor.partial == PartialChar::None => {
            b'"'
        }
        Lexeme::Gap { .. } => bracket.filter(|&bracket| probe.state.may_take(bracket))?,
        _ => return None,
    };
    (!probe.takes(&[closer])).then_some(closer)
}

impl<'a> Examiner<'a, '_, '_> {
    fn examine(mut self) -> Finding {
        let fault = self.judge.judge(self.schema.root, 0).fails();
        let is_closed = self.document.text.len() > self.offset;
        match (self.output.obstacle, fault) {
            (Obstacle::Byte, _) => self.refused_byte(fault),
            (Obstacle::End, Some((_, fault))) if is_closed => {
                // A number could still be mended by an exponent, but its writer takes it as whole.
                let is_number = matches!(self.probe.state.lexeme, Lexeme::Number(_));
                let lead =
                    if is_number && self.focus() == 0 { "" } else { "the text ends too soon: " };
                let finding = self.fault(fault);
                let message = format!("{lead}{}", finding.message);
                Finding { cause: Cause::EndsTooSoon, message, ..finding }
            }
            _ => self.unexpected(),
        }
    }

    fn refused_byte(&mut self, fault: Option<(usize, FaultId)>) -> Finding {
        let (document, offset) = (self.document, self.offset);
        let is_in_gap = is_blank(document.text[offset])
            && !matches!(self.probe.state.lexeme, Lexeme::String(..));
        // The rest of the refused lexeme, or the lexeme after a refused comma, is part of the mistake.
        let horizon = if is_in_gap { offset } else { document.lexeme_end(offset) };
        if let Some(key) =
            document.repeated_key.filter(|&key| document.nodes[key].span.end <= horizon)
        {
            return self.about(key, format!("{} appears twice", wording::key(document, key)));
        }
        // Under a fixed layout, a line break is the start of a closing bracket.
        let is_closing = matches!(document.text[offset..].trim_ascii_start(), [b']' | b'}', ..]);
        let reach = if is_closing { document.lexeme_end(offset) } else { horizon };
        if let Some((_, fault)) = fault.filter(|&(since, _)| since <= reach) {
            return self.fault(fault);
        }
        if document.flaw.is_some_and(|flaw| flaw <= offset) {
            return self.unexpected();
        }
        let text = &document.text[..horizon.max(offset + 1)];
        let narrowing =
            self.subject.source.filter(|_| self.subject.key.is_none()).and_then(
                |(schema, options)| Narrowing::of(text, schema, options, self.judge.inquiry),
            );
        if let Some(narrowing) = narrowing {
            return self.narrowed(narrowing, horizon);
        }
        // The automaton saw it coming.
        let foreseen = fault.or_else(|| {
            self.judge.close_strings();
            self.judge.judge(self.schema.root, 0).fails()
        });
        match (foreseen, self.focus()) {
            (Some((_, fault)), _) => self.fault(fault),
            (None, key) if document.nodes[key].is_key => {
                let (words, others) = (wording::key(document, key), self.in_place_of(key));
                self.about(key, format!("{words} is not allowed here{others}"))
            }
            _ => self.unexpected(),
        }
    }

    fn fault(&self, fault: FaultId) -> Finding {
        let Self { schema, document, judge: Judge { faults, known, .. }, .. } = self;
        let wording = Wording { schema, document, faults, known };
        let (node, mut message) = (faults[fault].node, wording.message(fault));
        if wording.bars_key(fault) && document.nodes[node].span.end > self.offset {
            message += &self.in_place_of(node);
        }
        Finding { location: Some(wording.location(fault)), ..self.about(node, message) }
    }

    fn narrowed(&self, narrowing: Narrowing, horizon: usize) -> Finding {
        let (document, focus) = (self.document, self.focus());
        let mut reached = document.nodes.iter().map(|node| node.is_key && node.span.end == horizon);
        let key = reached.rposition(|is_reached| is_reached);
        let (node, what) = match (narrowing, key) {
            (Narrowing::UndeclaredKeys | Narrowing::PropertyOrder, Some(key)) => {
                let is_order = narrowing == Narrowing::PropertyOrder;
                let wrong = if is_order { "is out of order" } else { "is not declared" };
                (key, format!("{} {wrong}{}", wording::key(document, key), self.in_place_of(key)))
            }
            (Narrowing::Numbers, _) if document.nodes[focus].content == Content::Number => {
                let number = words::short(&String::from_utf8_lossy(document.source(focus)));
                let is_whole = |term| matches!(self.schema.terms.get(term), Term::Integer { .. });
                let wanted = match self.applied_to(Some(focus)).any(is_whole) {
                    true => "an integer in plain digits",
                    false => "a number in plain digits, and no more of them than an f64 needs",
                };
                (focus, format!("expected {wanted}, found {number}"))
            }
            (Narrowing::Numbers, _) if document.source(focus).starts_with(b"\"") => {
                (focus, "expected at most nine digits in a fraction of a second".into())
            }
            // An earlier key has left only alternatives that refuse this.
            (Narrowing::PropertyOrder, None) => (
                focus,
                "this fits only an alternative in which an earlier key is out of order".into(),
            ),
            (Narrowing::UndeclaredKeys, None) => {
                (focus, "this fits only an alternative that does not declare an earlier key".into())
            }
            (Narrowing::Escapes, _) => (
                focus,
                "expected this key or value with no escape that JSON does not require".into(),
            ),
            _ => (focus, self.unexpected().message),
        };
        let name = narrowing.name();
        let message = format!("{what}; the schema allows this, but the option {name} does not");
        Finding { cause: Cause::JsonOption(name), ..self.about(node, message) }
    }

    /// Says what may come at the offset, in terms of JSON's syntax.
    fn unexpected(&self) -> Finding {
        let (focus, container) = (self.focus(), self.document.container_at(self.offset));
        let node = &self.document.nodes[focus];
        let mut expected = self.probe.expected(&self.names(container));
        if let Lexeme::String(_, cursor) = &self.probe.state.lexeme
            && cursor.partial == PartialChar::None
            && self.document.text.get(self.offset).is_some_and(|&byte| byte < b' ')
        {
            expected = "an escape such as \\n in place of a control character".into();
        }
        let is_bare = matches!(node.content, Content::Malformed) && node.span.start < self.offset;
        let start = is_bare.then_some(self.subject.start + node.span.start);
        let finding = self.output.finding(&expected, start, self.judge.inquiry.vocabulary);
        Finding { cause: finding.cause, ..self.about(focus, finding.message) }
    }

    /// The node that is being written at the offset.
    fn focus(&self) -> NodeId {
        let (nodes, container) = (&self.document.nodes, self.document.container_at(self.offset));
        let next = nodes.partition_point(|node| node.span.start < self.offset);
        match self.probe.state.lexeme {
            Lexeme::Gap { .. } if self.probe.awaits_value() && next < nodes.len() => {
                if nodes[next].parent == container { next } else { container.unwrap_or(0) }
            }
            Lexeme::Gap { .. } => container.unwrap_or(0),
            _ => next.saturating_sub(1),
        }
    }

    /// The end of a message about a refused key: what could stand in its place.
    fn in_place_of(&self, key: NodeId) -> String {
        let node = &self.document.nodes[key];
        let Some(probe) =
            Probe::new(self.subject.automaton, &self.document.text[..node.span.start])
        else {
            return String::new();
        };
        match probe.keys(&self.names(node.parent)) {
            keys if keys.is_empty() => String::new(),
            keys => {
                let found = words::quote(self.document.string(key).unwrap_or_default());
                format!(": expected {}", words::nearest(keys, &found))
            }
        }
    }

    /// The keys that the schema names for an object.
    fn names(&self, object: Option<NodeId>) -> Vec<&'a Text> {
        let names = self.applied_to(object).flat_map(|term| {
            let (properties, required) = match self.schema.terms.get(term) {
                Term::Properties(properties) => (&properties[..], &[][..]),
                Term::Required(keys) => (&[][..], &keys[..]),
                _ => (&[][..], &[][..]),
            };
            properties.iter().map(|(key, _)| key).chain(required)
        });
        Vec::from_iter(IndexSet::<_>::from_iter(names))
    }

    fn applied_to(&self, node: Option<NodeId>) -> impl Iterator<Item = TermId> {
        self.judge.applied.iter().filter(move |(to, _)| Some(*to) == node).map(|&(_, term)| term)
    }

    /// A finding about a node, at the innermost schema that is in force there.
    fn about(&self, node: NodeId, message: String) -> Finding {
        let mut path = std::iter::successors(Some(node), |&id| self.document.nodes[id].parent);
        let innermost =
            self.judge.applied.iter().map(|&(node, _)| node).filter(|&to| to <= node).max();
        let term =
            path.find(|&id| Some(id) <= innermost).and_then(|id| self.applied_to(Some(id)).next());
        let locate = |term| self.schema.documents.locate(self.schema.terms.location(term));
        Finding {
            pointer: Some(
                self.subject.key.map(step).unwrap_or_default() + &self.document.pointer(node),
            ),
            location: Some(term.map_or_else(Location::default, locate)),
            ..Finding::new(Cause::Constraint, message)
        }
    }
}
