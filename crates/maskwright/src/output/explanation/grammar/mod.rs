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
mod input;
mod replay;
mod styled;

use self::expected::Expected;
use self::replay::{OpenValue, Replay};
use self::styled::RefusedArguments;
use super::diagnosis::{Cause, Diagnosis, Resources};
use super::json;
use super::output::{Obstacle, Output};
use crate::constraint::{Arguments, Constraint, JsonOptions, Whitespace};
use crate::grammar::build::{Label, Rules, Trace, Traced};
use crate::grammar::expand::expand;
use crate::grammar::parser::{Dot, Parse, Parser, Scan, Symbol, TerminalId, Thread};
use crate::json::automaton::{Automaton, Context, Lexeme, State};

/// The bound on the Earley sets that are kept while the output is read again.
const CACHE_BYTES: usize = 16 << 20;

/// How many of the latest points at which styled arguments could begin are tried.
const MOST_STARTS: usize = 32;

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
    (rules.vocabulary, rules.trace) = (Some(resources.vocabulary), Some(Trace::default()));
    let root = expand(constraint, &mut rules).ok()?;
    Traced::new(rules, root, resources.vocabulary, CACHE_BYTES).ok()
}

fn diagnose_traced(
    traced: &Traced,
    output: &Output,
    resources: &mut Resources,
) -> Option<Diagnosis> {
    let Replay { parse, values, styled } = Replay::of(output, &traced.parser, resources)?;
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
    let (mut pointer, mut tried) = (None, Vec::new());
    for start in styled.iter().rev().take(MOST_STARTS) {
        // Earlier starts of one value differ only in whitespace.
        if tried.contains(&start.terminal) {
            continue;
        }
        let arguments = traced.schema(start.terminal)?.arguments.as_deref()?;
        let loose = styled::loose(traced.parser.styled(start.terminal), arguments, resources)?;
        let Some(refused) = RefusedArguments::new(start, &traced.parser, &loose, output, resources)
        else {
            continue;
        };
        let automaton = &traced.parser.styled(start.terminal).automaton;
        if let Some(diagnosis) = diagnose_styled(&refused, automaton, arguments, output, resources)
        {
            return Some(within_part(
                diagnosis,
                start.set.core.dot_before(start.terminal)?,
                traced,
            ));
        }
        pointer = pointer.or_else(|| refused.pointer());
        tried.push(start.terminal);
    }
    Some(Diagnosis {
        pointer,
        ..located(expected.diagnosis(output), rule_in_force(&parse, traced))
    })
}

fn diagnose_value(
    value: &OpenValue,
    traced: &Traced,
    output: &Output,
    resources: &mut Resources,
) -> Diagnosis {
    let source = traced.schema(value.terminal);
    let refused = json::RefusedValue {
        automaton: traced.parser.json(value.terminal),
        source: source.map(|source| (&*source.schema, &*source.options)),
        arguments: source.and_then(|source| source.arguments.as_deref()),
        start: value.start,
        is_embedded: true,
    };
    within_part(diagnose_json(&refused, output, resources), value.dot, traced)
}

/// `None` if the fault is in the style's syntax, and not in what that stands for.
fn diagnose_styled(
    refused: &RefusedArguments,
    automaton: &Automaton,
    arguments: &Arguments,
    output: &Output,
    resources: &mut Resources,
) -> Option<Diagnosis> {
    let before = refused.before_inner_json();
    let json = match (output.obstacle, &before) {
        (Obstacle::Byte | Obstacle::End, Some(json)) => {
            [json, &output.text[output.offset..]].concat()
        }
        (Obstacle::Byte | Obstacle::Token(_), None) => refused.meant(&mut resources.fuel)?,
        _ => return None,
    };
    // The translation is compact, whatever layout the JSON within it must have.
    let is_spaced = automaton.whitespace == Whitespace::OneLine;
    let whitespace = if is_spaced { Whitespace::Any } else { automaton.whitespace };
    let options = JsonOptions { whitespace, ..arguments.options.clone() };
    let automaton = &Automaton { whitespace, cache: None, ..automaton.clone() };
    let offset = State::start().after(&json, &mut Context::new(automaton)).err();
    let source = Some((&*arguments.schema, &options));
    let value = json::RefusedValue {
        automaton,
        source,
        arguments: Some(arguments),
        start: 0,
        is_embedded: false,
    };
    Some(match before.map(|before| before.len()) {
        Some(len) if output.obstacle == Obstacle::Byte && offset != Some(len) => {
            let message = "expected one space after each colon and comma, and no other whitespace; \
                the schema allows this, but the option whitespace does not";
            let pointer = refused.pointer();
            Diagnosis { pointer, ..Diagnosis::new(Cause::JsonOption("whitespace"), message.into()) }
        }
        Some(len) => diagnose_json(&value, &Output::alone(&json, len, output.obstacle), resources),
        None => diagnose_json(&value, &Output::alone(&json, offset?, Obstacle::Byte), resources),
    })
}

fn diagnose_json(
    value: &json::RefusedValue,
    output: &Output,
    resources: &mut Resources,
) -> Diagnosis {
    let Some(input) = value.arguments.and_then(|arguments| arguments.input.as_ref()) else {
        return json::diagnose(value, output, resources);
    };
    let (text, offset) = (&output.text[value.start..], output.offset - value.start);
    let by_grammar = (output.obstacle == Obstacle::Byte)
        .then(|| input::diagnose(input, text, offset, resources));
    // A custom tool's schema is not the caller's, so no location points into it.
    by_grammar
        .flatten()
        .unwrap_or_else(|| Diagnosis { location: None, ..json::diagnose(value, output, resources) })
}

/// The same, for a value that an item at `dot` waits for.
fn within_part(mut diagnosis: Diagnosis, dot: Dot, traced: &Traced) -> Diagnosis {
    let Some(label) = label_at(dot, traced) else { return diagnosis };
    diagnosis.rule = diagnosis.rule.or_else(|| name_of(label));
    diagnosis.within(&label.at)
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
    let is_unfinished = |thread: &&Thread| thread.scan.ended(&thread.set.core, parser).is_none();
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
