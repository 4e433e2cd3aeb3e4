//! Explains a refusal inside a JSON value.
//!
//! The automaton refuses a byte as soon as no valid document starts that way. To name the keyword, a
//! validator checks the text as far as it goes, and notes from which byte on each verdict is certain.
//! If it finds no violation there, the cause is JSON's syntax, an option, or several keywords together.
//!
//! ```text
//! text --> instance --validator--> violation --wording--> the keyword at fault
//!                         or else: narrowing --> the option, or continuations --> what may come next
//! ```

mod containers;
mod continuations;
mod instance;
mod narrowing;
mod unwritable;
mod validator;
mod verdict;
mod wording;

use indexmap::IndexSet;

pub use self::continuations::Continuations;
use self::instance::{Content, ElementId, Instance, bare_len, is_whitespace};
use self::narrowing::Narrowing;
use self::unwritable::Written;
use self::validator::Validator;
use self::verdict::ViolationId;
use self::wording::Wording;
pub use self::wording::kind_names;
use super::diagnosis::{Cause, Diagnosis, Resources};
use super::output::{Obstacle, Output};
use super::prose;
use crate::constraint::{Arguments, JsonOptions};
use crate::error::Location;
use crate::json::automaton::{Automaton, Lexeme};
use crate::json::schema::term::{Sharing, Term, TermId};
use crate::json::schema::{self, Schema};
use crate::lexeme::PartialChar;
use crate::support::{Fuel, Text};

/// A JSON value in the output, which the automaton takes up to the output's offset.
pub struct RefusedValue<'a> {
    pub automaton: &'a Automaton,
    /// The schema that the automaton was compiled from, if it is known.
    pub source: Option<(&'a str, &'a JsonOptions)>,
    /// The part that has that schema, if it may narrow the keys and strings.
    pub arguments: Option<&'a Arguments>,
    /// Where it begins in the output.
    pub start: usize,
    /// Whether other text may follow it.
    pub is_embedded: bool,
}

/// Chooses among the reasons for one refusal.
struct Diagnoser<'a, 's, 'i> {
    value: &'a RefusedValue<'a>,
    output: &'a Output,
    schema: &'a Schema<'s>,
    instance: &'a Instance<'a>,
    validator: Validator<'a, 'i>,
    /// The output's offset within the value, and what the automaton takes there.
    offset: usize,
    next: Continuations<'a>,
}

pub fn diagnose(value: &RefusedValue, output: &Output, resources: &mut Resources) -> Diagnosis {
    let (vocabulary, limits) = (resources.vocabulary, resources.limits);
    let (mut text, offset) = (output.text[value.start..].to_vec(), output.offset - value.start);
    let read = |(schema, options), fuel: &mut Fuel| {
        schema::read(Sharing::ByLocation, schema, options, limits, fuel).ok()
    };
    // Without its schema, a value still has JSON's syntax and the automaton.
    let unknown = ("true", &JsonOptions::spec());
    let schema = value.source.and_then(|source| read(source, &mut resources.fuel));
    let schema = schema.or_else(|| read(unknown, &mut Fuel::new(u64::MAX)));
    let (Some(schema), Some(next)) = (schema, Continuations::new(value.automaton, &text[..offset]))
    else {
        return output.diagnosis("JSON", None, vocabulary);
    };
    // In `12-3`, a refused number ends where the grammar's own text begins.
    if let Some(len) =
        bare_len(&text).filter(|&len| value.is_embedded && offset < len && len < text.len())
    {
        text.splice(len.., [b' ']);
    }
    if output.obstacle == Obstacle::End {
        text.extend(closing_byte(&Instance::read(&text), &next));
    }
    let (schema, instance) = (&schema, &Instance::read(&text));
    let validator = Validator::new(&schema.terms, instance, offset, resources);
    Diagnoser { value, output, schema, instance, validator, offset, next }.diagnose()
}

/// The pointer of the innermost value that is open at the end of a prefix of JSON.
pub fn pointer_at_end(json: &[u8]) -> String {
    let instance = Instance::read(json);
    let open = instance.elements.iter().rposition(|element| !element.is_finished);
    instance.pointer(open.map_or(ElementId::ROOT, ElementId::new))
}

/// The byte that would end the innermost unfinished value, if the automaton refuses it. What is wrong
/// with that tells what a text that ends too soon still lacks.
fn closing_byte(instance: &Instance, next: &Continuations) -> Option<u8> {
    let container = instance.container_at(instance.text.len()).map(|id| &instance[id]);
    let bracket = container.map(|it| if it.content == Content::Array { b']' } else { b'}' });
    let byte = match &next.state.lexeme {
        Lexeme::Number(number) if number.numeral.is_complete() => bracket.unwrap_or(b' '),
        Lexeme::String(reader, cursor) if !reader.is_key && cursor.partial == PartialChar::None => {
            b'"'
        }
        Lexeme::Gap { .. } => bracket.filter(|&bracket| next.state.may_take(bracket))?,
        _ => return None,
    };
    (!next.takes(&[byte])).then_some(byte)
}

impl<'a> Diagnoser<'a, '_, '_> {
    fn diagnose(mut self) -> Diagnosis {
        let violation = self.validator.validate(self.schema.root, ElementId::ROOT).fails();
        let is_closed = self.instance.text.len() > self.offset;
        match (self.output.obstacle, violation) {
            (Obstacle::Byte, _) => self.refused_byte(violation),
            (Obstacle::End, Some((_, violation))) if is_closed => {
                // An exponent could still make a number valid, but the model meant it as complete.
                let is_number = matches!(self.next.state.lexeme, Lexeme::Number(_));
                let is_whole = is_number && self.current() == ElementId::ROOT;
                let lead = if is_whole { "" } else { "the text ends too soon: " };
                let diagnosis = self.violation(violation);
                let message = format!("{lead}{}", diagnosis.message);
                Diagnosis { cause: Cause::EndsTooSoon, message, ..diagnosis }
            }
            _ => self.unexpected(),
        }
    }

    fn refused_byte(&mut self, violation: Option<(usize, ViolationId)>) -> Diagnosis {
        let (instance, offset) = (self.instance, self.offset);
        let is_in_gap = is_whitespace(instance.text[offset])
            && !matches!(self.next.state.lexeme, Lexeme::String(..));
        // The rest of the refused lexeme, or the lexeme after a refused comma, is part of the mistake.
        let horizon = if is_in_gap { offset } else { instance.lexeme_end(offset) };
        if let Some(key) = instance.repeated_key.filter(|&key| instance[key].span.end <= horizon) {
            return self.about(key, format!("{} appears twice", wording::key(instance, key)));
        }
        // Under a fixed layout, a line break is the start of a closing bracket.
        let is_closing = matches!(instance.text[offset..].trim_ascii_start(), [b']' | b'}', ..]);
        let end = if is_closing { instance.lexeme_end(offset) } else { horizon };
        if let Some((_, violation)) = violation.filter(|&(since, _)| since <= end) {
            return self.violation(violation);
        }
        if instance.syntax_error.is_some_and(|at| at <= offset) {
            return self.unexpected();
        }
        let text = &instance.text[..horizon.max(offset + 1)];
        if let Some(diagnosis) = self.unwritable(text) {
            return diagnosis;
        }
        let narrowing = self.value.source.and_then(|(schema, options)| {
            Narrowing::of(text, schema, options, self.validator.resources)
        });
        if let Some(narrowing) = narrowing {
            return self.narrowed(narrowing, horizon);
        }
        // The automaton refuses early, so the violation may show only later, or once the string ends.
        let foreseen = violation.or_else(|| {
            self.validator.close_strings();
            self.validator.validate(self.schema.root, ElementId::ROOT).fails()
        });
        match (foreseen, self.current()) {
            (Some((_, violation)), _) => self.violation(violation),
            (None, key) if instance[key].is_key => {
                let (words, others) = (wording::key(instance, key), self.keys_instead(key));
                self.about(key, format!("{words} is not allowed here{others}"))
            }
            _ => self.unexpected(),
        }
    }

    fn violation(&self, violation: ViolationId) -> Diagnosis {
        let Self { schema, instance, validator: Validator { violations, verdicts, .. }, .. } = self;
        let wording = Wording { schema, instance, violations, verdicts };
        let (element, mut message) =
            (violations[violation.index()].element, wording.message(violation));
        if wording.bars_key(violation) && instance[element].span.end > self.offset {
            message += &self.keys_instead(element);
        }
        Diagnosis { location: Some(wording.location(violation)), ..self.about(element, message) }
    }

    /// The diagnosis, if only what the arguments can spell keeps `text` out.
    fn unwritable(&mut self, text: &[u8]) -> Option<Diagnosis> {
        let current = self.current();
        let written = match self.instance.string(current) {
            Some(text) if self.instance[current].is_key => {
                Written::Key { text, is_whole: self.instance[current].is_finished }
            }
            text => text.map_or(Written::Neither, Written::String),
        };
        let (arguments, (_, options)) = self.value.arguments.zip(self.value.source)?;
        let arguments = &Arguments { options: options.clone(), ..arguments.clone() };
        let message = unwritable::message(text, written, arguments, self.validator.resources)?;
        Some(self.about(current, message))
    }

    fn narrowed(&self, narrowing: Narrowing, horizon: usize) -> Diagnosis {
        let (instance, current) = (self.instance, self.current());
        let key = instance.elements.iter().rposition(|it| it.is_key && it.span.end == horizon);
        let (element, what) = match (narrowing, key.map(ElementId::new)) {
            (Narrowing::UndeclaredKeys | Narrowing::PropertyOrder, Some(key)) => {
                let is_order = narrowing == Narrowing::PropertyOrder;
                let wrong = if is_order { "is out of order" } else { "is not declared" };
                (key, format!("{} {wrong}{}", wording::key(instance, key), self.keys_instead(key)))
            }
            (Narrowing::Numbers, _) if instance[current].content == Content::Number => {
                let number = prose::short(&String::from_utf8_lossy(instance.source(current)));
                let is_whole = |term| matches!(self.schema.terms.get(term), Term::Integer { .. });
                let wanted = match self.applied_to(Some(current)).any(is_whole) {
                    true => "an integer in plain digits",
                    false => "a number in plain digits, and no more of them than an f64 needs",
                };
                (current, format!("expected {wanted}, found {number}"))
            }
            (Narrowing::Numbers, _) if instance.source(current).starts_with(b"\"") => {
                (current, "expected at most nine digits in a fraction of a second".into())
            }
            // An earlier key has left only alternatives that refuse this.
            (Narrowing::PropertyOrder, None) => (
                current,
                "this fits only an alternative in which an earlier key is out of order".into(),
            ),
            (Narrowing::UndeclaredKeys, None) => (
                current,
                "this fits only an alternative that does not declare an earlier key".into(),
            ),
            (Narrowing::Escapes, _) => (
                current,
                "expected this key or value with no escape that JSON does not require".into(),
            ),
            _ => (current, self.unexpected().message),
        };
        let name = narrowing.name();
        let message = format!("{what}; the schema allows this, but the option {name} does not");
        Diagnosis { cause: Cause::JsonOption(name), ..self.about(element, message) }
    }

    /// Says what may come at the offset, in terms of JSON's syntax.
    fn unexpected(&self) -> Diagnosis {
        let (current, container) = (self.current(), self.instance.container_at(self.offset));
        let element = &self.instance[current];
        let mut expected = self.next.expected(&self.names(container));
        if let Lexeme::String(_, cursor) = &self.next.state.lexeme
            && cursor.partial == PartialChar::None
            && self.instance.text.get(self.offset).is_some_and(|&byte| byte < b' ')
        {
            expected = "an escape such as \\n in place of a control character".into();
        }
        let is_bare = element.content == Content::Malformed && element.span.start < self.offset;
        let start = is_bare.then_some(self.value.start + element.span.start);
        let diagnosis =
            self.output.diagnosis(&expected, start, self.validator.resources.vocabulary);
        Diagnosis { cause: diagnosis.cause, ..self.about(current, diagnosis.message) }
    }

    /// The element that is being written at the offset.
    fn current(&self) -> ElementId {
        let (elements, open) = (&self.instance.elements, self.instance.container_at(self.offset));
        let around = open.unwrap_or(ElementId::ROOT);
        let later = elements.partition_point(|element| element.span.start < self.offset);
        match self.next.state.lexeme {
            Lexeme::Gap { .. } if self.next.awaits_value() && later < elements.len() => {
                if elements[later].parent == open { ElementId::new(later) } else { around }
            }
            Lexeme::Gap { .. } => around,
            _ => ElementId::new(later.saturating_sub(1)),
        }
    }

    /// The end of a message about a refused key: the keys that could come instead.
    fn keys_instead(&self, key: ElementId) -> String {
        let element = &self.instance[key];
        let Some(next) =
            Continuations::new(self.value.automaton, &self.instance.text[..element.span.start])
        else {
            return String::new();
        };
        match next.keys(&self.names(element.parent)) {
            keys if keys.is_empty() => String::new(),
            keys => {
                let found = prose::quote(self.instance.string(key).unwrap_or_default());
                format!(": expected {}", prose::nearest(keys, &found))
            }
        }
    }

    /// The keys that the schema names for an object.
    fn names(&self, object: Option<ElementId>) -> Vec<&'a Text> {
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

    fn applied_to(&self, element: Option<ElementId>) -> impl Iterator<Item = TermId> {
        self.validator
            .applied
            .iter()
            .filter(move |(to, _)| Some(*to) == element)
            .map(|&(_, term)| term)
    }

    /// A diagnosis about an element, located at the innermost schema that applies to it.
    fn about(&self, element: ElementId, message: String) -> Diagnosis {
        let mut path = std::iter::successors(Some(element), |&id| self.instance[id].parent);
        let innermost = self
            .validator
            .applied
            .iter()
            .map(|&(element, _)| element)
            .filter(|&to| to <= element)
            .max();
        let term =
            path.find(|&id| Some(id) <= innermost).and_then(|id| self.applied_to(Some(id)).next());
        let locate = |term| self.schema.documents.locate(self.schema.terms.location(term));
        Diagnosis {
            pointer: Some(self.instance.pointer(element)),
            location: Some(term.map_or_else(Location::default, locate)),
            ..Diagnosis::new(Cause::Constraint, message)
        }
    }
}
