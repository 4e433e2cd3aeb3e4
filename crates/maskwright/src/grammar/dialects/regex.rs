//! Regexes as expressions of a grammar.
//!
//! A regex with assertions becomes one automaton. Any other keeps its shape, so that the parser can
//! match it in parts if its automaton would be too large.

use super::{Cursor, Result};
use crate::error::Limit;
use crate::grammar::build::{Expr, ExprId, Rules};
use crate::lexeme::string::{self, CharSet, Digits, ParseError, Regex, Tables};
use crate::support::{Count, OutOfFuel};

/// Reads a regex that is matched alone. Each piece of its outermost sequence is marked with its
/// location, for explanations.
pub fn read(pattern: &str, rules: &mut Rules) -> Result<ExprId> {
    let mut at = Cursor::new(pattern);
    let regex = parse(pattern, "", Digits::Both, at, rules)?;
    let parts = match &regex.expr {
        string::Expr::Sequence(parts) if rules.trace.is_some() && !regex.has_assertions => parts,
        _ => {
            let whole = write_whole(regex, rules)?;
            return rules.mark(whole, at.location());
        }
    };
    let (mut pieces, mut done) = (Vec::new(), 0);
    for run in runs(parts, &regex.tables) {
        at.take(regex.offsets.parts[done] - (pattern.len() - at.rest.len()));
        let piece = write_run(run, &regex.tables, rules)?;
        pieces.push(rules.mark(piece, at.location())?);
        done += run.len();
    }
    rules.add(Expr::Sequence(pieces))
}

/// Reads a regex that starts `at` some place of a Lark grammar.
pub fn read_terminal(
    pattern: &str,
    flags: &str,
    digits: Digits,
    mut at: Cursor,
    rules: &mut Rules,
) -> Result<ExprId> {
    let regex = parse(pattern, flags, digits, at, rules)?;
    // Lark would let it see the neighbouring terminals.
    if let Some(offset) = regex.lookaround_past_the_edge() {
        at.take(offset);
        return Err(at.unsupported(
            "this lookaround may see text outside its regex",
            "spell out what may come, or use `&` and `~`",
        ));
    }
    write_whole(regex, rules)
}

fn parse(
    pattern: &str,
    flags: &str,
    digits: Digits,
    start: Cursor,
    rules: &mut Rules,
) -> Result<Regex> {
    let at = |offset| {
        let mut at = start;
        at.take(offset);
        at
    };
    Regex::parse(pattern, flags, digits, rules.fuel).map_err(|error| match error {
        ParseError::Invalid { offset, reason } => {
            at(offset).invalid(format!("malformed regex: {reason}"))
        }
        ParseError::Unsupported { offset, reason, hint } => at(offset).unsupported(reason, hint),
        ParseError::TooDeep { offset } => at(offset).past(Limit::SourceNesting),
        ParseError::OutOfFuel => OutOfFuel.into(),
    })
}

fn write_whole(regex: Regex, rules: &mut Rules) -> Result<ExprId> {
    if !regex.has_assertions {
        return write(&regex.expr, &regex.tables, rules);
    }
    let language = regex.into_language(rules.fuel)?;
    rules.add(Expr::Language(language))
}

fn write(expr: &string::Expr, tables: &Tables, rules: &mut Rules) -> Result<ExprId> {
    let written = match expr {
        string::Expr::Set(set) => of_set(tables.sets[*set as usize].clone()),
        string::Expr::Sequence(parts) => {
            let runs = runs(parts, tables).map(|run| write_run(run, tables, rules));
            Expr::Sequence(runs.collect::<Result<_>>()?)
        }
        string::Expr::Either(choices) if choices.iter().all(|one| set(one, tables).is_some()) => {
            of_set(CharSet::union(choices.iter().filter_map(|one| set(one, tables)).cloned()))
        }
        string::Expr::Either(choices) => Expr::Choice(
            choices.iter().map(|one| write(one, tables, rules)).collect::<Result<_>>()?,
        ),
        string::Expr::Repeat(body, Count { min: 1, max: 1 }) => return write(body, tables, rules),
        string::Expr::Repeat(body, count) => Expr::Repeat(write(body, tables, rules)?, *count),
        _ => unreachable!("a regex with assertions is one automaton"),
    };
    rules.add(written)
}

/// The parts of a sequence, with neighbouring literals together.
fn runs<'a>(
    parts: &'a [string::Expr],
    tables: &'a Tables,
) -> impl Iterator<Item = &'a [string::Expr]> {
    parts.chunk_by(|a, b| literal(a, tables).is_some() && literal(b, tables).is_some())
}

fn write_run(run: &[string::Expr], tables: &Tables, rules: &mut Rules) -> Result<ExprId> {
    if let [part] = run {
        return write(part, tables, rules);
    }
    let text = String::from_iter(run.iter().filter_map(|part| literal(part, tables)));
    rules.add(Expr::Text(text.into()))
}

fn of_set(set: CharSet) -> Expr {
    set.only_char().map_or(Expr::Class(set), |only| Expr::Text(only.to_string().into()))
}

fn set<'a>(expr: &string::Expr, tables: &'a Tables) -> Option<&'a CharSet> {
    if let string::Expr::Set(set) = expr { Some(&tables.sets[*set as usize]) } else { None }
}

fn literal(expr: &string::Expr, tables: &Tables) -> Option<char> {
    set(expr, tables)?.only_char()
}
