//! Explains a refusal by the parser.
//!
//! The compiled parser has folded whole rules into DFAs, and lost their names. So the output is parsed
//! again by one that keeps them apart. If that is too much work, the compiled one still tells what was
//! expected.
//!
//! ```text
//! root ::= "a" ("b" | "c")    and the text    ax
//!
//! line 1, column 2: expected "b" or "c", found "x" (rule root at line 1, column 1)
//! ```

mod characters;
mod expected;
mod replay;

use self::expected::Expected;
use self::replay::{OpenValue, Replay};
use super::diagnosis::{Diagnosis, Resources};
use super::json;
use super::output::Output;
use crate::constraint::Constraint;
use crate::grammar::build::{Label, Rules, Trace, Traced};
use crate::grammar::expand::expand;
use crate::grammar::parser::{Dot, Parse, Parser, Scan, Symbol, TerminalId, Thread};
use crate::json::automaton::{Context, Lexeme};

/// The bound on the Earley sets that are kept while the output is read again.
const CACHE_BYTES: usize = 16 << 20;

/// `parse` is where the accepted part of the output stands in the compiled `parser`.
pub fn diagnose(
    constraint: &Constraint,
    parser: &Parser,
    parse: &Parse,
    output: &Output,
    resources: &mut Resources,
) -> Diagnosis {
    let traced = trace(constraint, resources);
    traced.and_then(|traced| diagnose_traced(&traced, output, resources)).unwrap_or_else(|| {
        let offered = output.text.get(output.accepted()..output.character_start());
        let parse = parse.after(offered.unwrap_or_default(), parser).unwrap_or(parse.clone());
        Expected::at(&parse, parser, resources.vocabulary).diagnosis(output)
    })
}

fn trace(constraint: &Constraint, resources: &mut Resources) -> Option<Traced> {
    let mut rules = Rules::new(resources.limits, resources.languages, &mut resources.fuel);
    rules.trace = Some(Trace::default());
    let root = expand(constraint, &mut rules).ok()?;
    Traced::new(rules, root, resources.vocabulary, CACHE_BYTES).ok()
}

fn diagnose_traced(
    traced: &Traced,
    output: &Output,
    resources: &mut Resources,
) -> Option<Diagnosis> {
    let Replay { parse, values } = Replay::of(output, &traced.parser, resources)?;
    let expected = Expected::at(&parse, &traced.parser, resources.vocabulary);
    let refused = output.text.get(output.offset);
    // A whole value is no longer at fault, but for a number that the refused byte would go on with.
    let is_at_fault = |value: &OpenValue| match value.state.lexeme {
        Lexeme::Number(_) if refused.is_some_and(|byte| b"0123456789.eE".contains(byte)) => true,
        _ => !value.state.can_stop(traced.parser.json(value.terminal)),
    };
    let is_alive = |value: &OpenValue| {
        let cx = &mut Context::new(traced.parser.json(value.terminal));
        value.state.after(&output.text[output.character_start()..output.offset], cx).is_ok()
    };
    let unstarted = expected.only_value().filter(|_| !refused.is_some_and(u8::is_ascii_whitespace));
    let unstarted =
        unstarted.and_then(|(set, id)| OpenValue::new(set, id, output.character_start()));
    let value =
        values.into_iter().find(|value| is_at_fault(value) && is_alive(value)).or(unstarted);
    if let Some(value) = value {
        return Some(diagnose_value(&value, traced, output, resources));
    }
    Some(located(expected.diagnosis(output), rule_in_force(&parse, traced)))
}

fn diagnose_value(
    value: &OpenValue,
    traced: &Traced,
    output: &Output,
    resources: &mut Resources,
) -> Diagnosis {
    let source = traced.schema(value.terminal);
    let refused_value = json::RefusedValue {
        automaton: traced.parser.json(value.terminal),
        source: source.map(|source| (&*source.schema, &*source.options)),
        key: None,
        start: value.start,
        is_embedded: true,
    };
    let diagnosis = json::diagnose(&refused_value, output, resources);
    match label_at(value.dot, traced) {
        Some(label) => Diagnosis { rule: name_of(label), ..diagnosis.within(&label.at) },
        None => diagnosis,
    }
}

fn located(diagnosis: Diagnosis, label: Option<&Label>) -> Diagnosis {
    Diagnosis {
        location: label.map(|label| label.at.clone()),
        rule: label.and_then(name_of),
        ..diagnosis
    }
}

/// The name of a rule that has a line in some grammar's text.
fn name_of(label: &Label) -> Option<String> {
    (!label.name.is_empty() && label.at.position.is_some()).then(|| label.name.to_string())
}

/// The rule that the text is in the middle of: by a terminal that has to go on, by a symbol that has
/// to come, or else by anything that may.
fn rule_in_force<'t>(parse: &Parse, traced: &'t Traced) -> Option<&'t Label> {
    let parser = &traced.parser;
    let dot_before = |Thread { set, scan }: &Thread| match scan {
        Scan::NotStarted => None,
        Scan::Words(range) => {
            set.core.dot_before(TerminalId::new(set.core.words.first_in(range.indices())?))
        }
        Scan::Pattern(id, _) | Scan::Json(id, _) | Scan::Styled(id, _) => set.core.dot_before(*id),
    };
    let is_unfinished = |thread: &&Thread| thread.scan.ended(&thread.set, parser).is_none();
    let unfinished = parse.threads.iter().filter(is_unfinished).filter_map(dot_before);
    let sets = parse.sets_before(|_| true, parser).unwrap_or_default();
    let begun = || sets.iter().flat_map(|set| set.core.begun());
    let is_next_repeat = |dot: Dot| {
        let Some((first, rule)) = traced.production(dot) else { return false };
        dot == first.next() && parser.symbols[first.index()] == Symbol::Nonterminal(rule)
    };
    let needed = begun()
        .filter(|&dot| !parser.is_nullable(parser.symbols[dot.index()]) && !is_next_repeat(dot));
    let possible = begun().chain(parse.threads.iter().filter_map(dot_before));
    label_at(unfinished.chain(needed).chain(possible).next()?, traced)
}

/// The rule that a dot is written in. Outside a grammar's rules, the part after the dot is
/// the more precise location.
fn label_at(dot: Dot, traced: &Traced) -> Option<&Label> {
    let own = traced.production(dot).and_then(|(_, rule)| traced.label(rule));
    let (mut awaited, mut label) = (traced.parser.symbols[dot.index()], own);
    // No rule's only production starts with the rule itself, or it would derive no text.
    while let Symbol::Nonterminal(rule) = awaited
        && label.and_then(name_of).is_none()
    {
        label = traced.label(rule).or(label);
        let &[only] = &traced.parser.productions[rule.index()][..] else { break };
        awaited = traced.parser.symbols[only.index()];
    }
    label
}
