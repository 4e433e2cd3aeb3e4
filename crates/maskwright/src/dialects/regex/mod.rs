//! Regexes in the `regex` crate's syntax, matched against a whole text.

mod cost;

use std::fmt::Display;

use regex_syntax::ast::parse::ParserBuilder;
use regex_syntax::ast::{self, Ast, ErrorKind, Span};
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{Hir, HirKind, Look};

use super::{Cursor, Result};
use crate::error::CompileError;
use crate::grammar::{Expr, ExprId, Rules};
use crate::limits::{GROUP_DEPTH, Limit};
use crate::number::Count;
use crate::text::{CharSet, Language};
use crate::work::Fuel;

/// `regex-syntax` counts a level each for a group, its alternatives and their sequences.
const NEST_LIMIT: u32 = 3 * GROUP_DEPTH as u32;

/// Reads a pattern that starts `at` some place. The flags are letters among `imsx`.
pub fn read(pattern: &str, flags: &str, at: Cursor, rules: &mut Rules) -> Result<ExprId> {
    let hir = parse(pattern, flags, at, rules.fuel)?;
    if asserts_nothing(&hir, true, true) {
        return write(&hir, rules);
    }
    let language = Language::of_hir(&hir, rules.fuel)?;
    rules.add(Expr::Language(language))
}

/// The same language, with each piece of the pattern's outermost sequence marked with its place.
pub fn read_in_pieces(pattern: &str, rules: &mut Rules) -> Result<ExprId> {
    let mut at = Cursor::new(pattern);
    let ast = ParserBuilder::new().nest_limit(NEST_LIMIT).build().parse(pattern);
    let is_flags = |ast: &Ast| matches!(ast, Ast::Flags(_));
    let (flags, items) = match &ast {
        Ok(Ast::Concat(concat)) => concat.asts.split_at(is_flags(&concat.asts[0]).into()),
        _ => Default::default(),
    };
    // A piece would lose the flags or the neighbours that it depends on.
    let is_plain = asserts_nothing(&parse(pattern, "", at, rules.fuel)?, true, true);
    if items.is_empty() || items.iter().any(is_flags) || !is_plain {
        let whole = read(pattern, "", at, rules)?;
        return rules.mark(whole, at.location());
    }
    let flags = flags.first().map_or("", |flags| &pattern[..flags.span().end.offset]);
    let mut pieces = Vec::new();
    for run in items.chunk_by(|a, b| matches!((a, b), (Ast::Literal(_), Ast::Literal(_)))) {
        let span = run[0].span().start.offset..run[run.len() - 1].span().end.offset;
        at.take(span.start - (pattern.len() - at.rest.len()));
        let piece = format!("{flags}{}", &pattern[span]);
        let piece = read(&piece, "", Cursor::new(&piece), rules)?;
        pieces.push(rules.mark(piece, at.location())?);
    }
    rules.add(Expr::Sequence(pieces))
}

fn parse(pattern: &str, flags: &str, at: Cursor, fuel: &mut Fuel) -> Result<Hir> {
    let place = |span: &Span| {
        let mut place = at;
        place.take(span.start.offset);
        place
    };
    cost::charge_parsing(pattern, fuel)?;
    let mut parser =
        ParserBuilder::new().nest_limit(NEST_LIMIT).ignore_whitespace(flags.contains('x')).build();
    let ast = parser.parse(pattern).map_err(|error| refusal(&error, place(error.span())))?;
    cost::charge(&ast, flags.contains('i'), fuel)?;
    let mut translator = TranslatorBuilder::new()
        .case_insensitive(flags.contains('i'))
        .multi_line(flags.contains('m'))
        .dot_matches_new_line(flags.contains('s'))
        .build();
    translator.translate(pattern, &ast).map_err(|error| invalid(error.kind(), place(error.span())))
}

fn refusal(error: &ast::Error, at: Cursor) -> CompileError {
    match error.kind() {
        ErrorKind::NestLimitExceeded(_) => at.past(Limit::SourceNesting),
        ErrorKind::UnsupportedLookAround => at.unsupported(
            "lookaround is not part of this regex syntax",
            "spell out what may come, or use `&` and `~` in a Lark terminal",
        ),
        ErrorKind::UnsupportedBackreference => at.unsupported(
            "a backreference is not regular",
            "write an alternative for each text that the group can match",
        ),
        kind => invalid(kind, at),
    }
}

fn invalid(reason: impl Display, at: Cursor) -> CompileError {
    at.invalid(format!("malformed regex: {reason}"))
}

/// Whether each assertion is an anchor at its own edge of the text, where it always holds.
fn asserts_nothing(hir: &Hir, is_first: bool, is_last: bool) -> bool {
    match hir.kind() {
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) => true,
        HirKind::Look(Look::Start | Look::StartLF | Look::StartCRLF) => is_first,
        HirKind::Look(Look::End | Look::EndLF | Look::EndCRLF) => is_last,
        HirKind::Look(_) => false,
        HirKind::Capture(group) => asserts_nothing(&group.sub, is_first, is_last),
        HirKind::Repetition(repeat) => {
            let is_single = repeat.max == Some(1);
            asserts_nothing(&repeat.sub, is_first && is_single, is_last && is_single)
        }
        HirKind::Alternation(choices) => {
            choices.iter().all(|choice| asserts_nothing(choice, is_first, is_last))
        }
        HirKind::Concat(parts) => parts.iter().enumerate().all(|(index, part)| {
            asserts_nothing(part, is_first && index == 0, is_last && index + 1 == parts.len())
        }),
    }
}

fn write(hir: &Hir, rules: &mut Rules) -> Result<ExprId> {
    let mut all =
        |parts: &[Hir]| -> Result<Vec<_>> { parts.iter().map(|part| write(part, rules)).collect() };
    let expr = match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Expr::Sequence(Vec::new()),
        HirKind::Literal(literal) => Expr::Text(String::from_utf8_lossy(&literal.0).into()),
        HirKind::Class(class) => Expr::Class(CharSet::of_hir(class)),
        HirKind::Capture(group) => return write(&group.sub, rules),
        HirKind::Repetition(repeat) => {
            Expr::Repeat(write(&repeat.sub, rules)?, Count::from(repeat))
        }
        HirKind::Alternation(choices) => Expr::Choice(all(choices)?),
        HirKind::Concat(parts) => Expr::Sequence(all(parts)?),
    };
    rules.add(expr)
}
