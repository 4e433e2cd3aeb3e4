//! Regexes as expressions of a grammar.
//!
//! [`Regex`] parses the text, and this file translates its tree. A grammar cannot express an anchor
//! or a lookaround, so a regex that has one is compiled to a DFA at once. Any other keeps its
//! structure, so that the parser can match it in parts if its DFA would be too large.
//!
//! ```text
//! ab|[0-9]+      -->  Choice(Text("ab"), Repeat(Class([0-9]), 1..))
//! (?!0)[0-9]+    -->  Language(the DFA of [1-9][0-9]*)
//! ```

use super::cursor::SourceCursor;
use crate::error::{CompileError, Limit};
use crate::grammar::build::{Expr, ExprId, Result, Rules};
use crate::lexeme::string::{Ast, CharSet, DigitClass, PatternArena, PatternError, Regex};
use crate::support::{Count, OutOfFuel};

/// Reads a regex that is matched alone. Each piece of its outermost sequence is marked with its
/// location, for explanations.
pub fn read(pattern: &str, rules: &mut Rules) -> Result<ExprId> {
    let mut at = SourceCursor::new(pattern);
    let regex = parse(pattern, "", DigitClass::Both, at, rules)?;
    let parts = match &regex.ast {
        Ast::Sequence(parts) if rules.trace.is_some() && !regex.has_assertions => parts,
        _ => {
            let whole = write_whole(regex, rules)?;
            return rules.mark(whole, at.location());
        }
    };
    let (mut pieces, mut done) = (Vec::new(), 0);
    for run in runs(parts, &regex.arena) {
        at.take(regex.offsets.parts[done] - (pattern.len() - at.rest.len()));
        let piece = write_run(run, &regex.arena, rules)?;
        pieces.push(rules.mark(piece, at.location())?);
        done += run.len();
    }
    rules.add(Expr::Sequence(pieces))
}

/// Reads a regex that is a terminal of a grammar. `at` is the location of its first character.
pub fn read_terminal(
    pattern: &str,
    flags: &str,
    digits: DigitClass,
    mut at: SourceCursor,
    rules: &mut Rules,
) -> Result<ExprId> {
    let regex = parse(pattern, flags, digits, at, rules)?;
    // A regex that is matched alone cannot see its neighbours.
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
    digits: DigitClass,
    start: SourceCursor,
    rules: &mut Rules,
) -> Result<Regex> {
    Regex::parse(pattern, flags, digits, rules.fuel).map_err(|error| error_at(error, start))
}

/// The error of a regex whose first character is at `start`.
pub fn error_at(error: PatternError, start: SourceCursor) -> CompileError {
    let at = |offset| {
        let mut at = start;
        at.take(offset);
        at
    };
    match error {
        PatternError::Invalid { offset, reason } => {
            at(offset).invalid(format!("malformed regex: {reason}"))
        }
        PatternError::Unsupported { offset, reason, hint } => at(offset).unsupported(reason, hint),
        PatternError::TooDeep { offset } => at(offset).past(Limit::SourceNesting),
        PatternError::OutOfFuel => OutOfFuel.into(),
    }
}

fn write_whole(regex: Regex, rules: &mut Rules) -> Result<ExprId> {
    if !regex.has_assertions {
        return write(&regex.ast, &regex.arena, rules);
    }
    let language = regex.into_language(rules.fuel)?;
    rules.add(Expr::Language(language))
}

fn write(ast: &Ast, arena: &PatternArena, rules: &mut Rules) -> Result<ExprId> {
    let written = match ast {
        Ast::Set(set) => of_set(arena.sets[*set as usize].clone()),
        Ast::Sequence(parts) => {
            let runs = runs(parts, arena).map(|run| write_run(run, arena, rules));
            Expr::Sequence(runs.collect::<Result<_>>()?)
        }
        Ast::Choice(choices) if choices.iter().all(|one| set(one, arena).is_some()) => {
            of_set(CharSet::union(choices.iter().filter_map(|one| set(one, arena)).cloned()))
        }
        Ast::Choice(choices) => {
            Expr::Choice(choices.iter().map(|one| write(one, arena, rules)).collect::<Result<_>>()?)
        }
        Ast::Repeat(body, Count { min: 1, max: 1 }) => return write(body, arena, rules),
        Ast::Repeat(body, count) => Expr::Repeat(write(body, arena, rules)?, *count),
        _ => unreachable!("a regex with assertions is one automaton"),
    };
    rules.add(written)
}

/// The parts of a sequence, with neighbouring literals together.
fn runs<'a>(parts: &'a [Ast], arena: &'a PatternArena) -> impl Iterator<Item = &'a [Ast]> {
    parts.chunk_by(|a, b| literal(a, arena).is_some() && literal(b, arena).is_some())
}

fn write_run(run: &[Ast], arena: &PatternArena, rules: &mut Rules) -> Result<ExprId> {
    if let [part] = run {
        return write(part, arena, rules);
    }
    let text = String::from_iter(run.iter().filter_map(|part| literal(part, arena)));
    rules.add(Expr::Text(text.into()))
}

fn of_set(set: CharSet) -> Expr {
    set.only_char().map_or(Expr::Class(set), |only| Expr::Text(only.to_string().into()))
}

fn set<'a>(ast: &Ast, arena: &'a PatternArena) -> Option<&'a CharSet> {
    if let Ast::Set(set) = ast { Some(&arena.sets[*set as usize]) } else { None }
}

fn literal(ast: &Ast, arena: &PatternArena) -> Option<char> {
    set(ast, arena)?.only_char()
}
