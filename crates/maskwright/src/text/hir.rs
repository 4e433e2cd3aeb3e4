//! The language of a regex that `regex-syntax` has read. Its assertions become lookaround.

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

use super::charset::CharSet;
use super::language::Language;
use super::pattern::{Expr, Side, Tables};
use super::repeats::loosen;
use crate::number::Count;
use crate::work::{Fuel, OutOfFuel};

impl Language {
    /// The strings that the regex matches as a whole. It must match only UTF-8.
    pub fn of_hir(hir: &Hir, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let mut tables = Tables::new();
        let mut expr = sequence([Expr::Start, convert(hir, &mut tables, fuel)?, Expr::End]);
        let length = loosen(&mut expr, &mut tables);
        Self::of_expr(&expr, &tables, length, fuel)
    }
}

impl CharSet {
    /// A class of bytes must hold only ASCII.
    pub fn of_hir(class: &Class) -> Self {
        match class {
            Class::Unicode(class) => Self::of_class(class),
            Class::Bytes(class) => Self::union(
                class.iter().map(|range| Self::range(range.start().into(), range.end().into())),
            ),
        }
    }

    fn unicode_word() -> Self {
        match regex_syntax::parse(r"\w").map(Hir::into_kind) {
            Ok(HirKind::Class(class)) => Self::of_hir(&class),
            _ => unreachable!("the Unicode tables are a default feature"),
        }
    }
}

impl From<&Repetition> for Count {
    fn from(repeat: &Repetition) -> Self {
        Self { min: repeat.min.into(), max: repeat.max.map_or(u64::MAX, u64::from) }
    }
}

/// Looking up the characters of words.
const ASSERTION_WORK: usize = 2000;

fn convert(hir: &Hir, tables: &mut Tables, fuel: &mut Fuel) -> Result<Expr, OutOfFuel> {
    let mut all = |parts: &[Hir]| -> Result<Vec<_>, _> {
        parts.iter().map(|part| convert(part, tables, fuel)).collect()
    };
    Ok(match hir.kind() {
        HirKind::Empty => sequence([]),
        HirKind::Literal(literal) => {
            Expr::Sequence(tables.spell(&String::from_utf8_lossy(&literal.0)))
        }
        HirKind::Class(class) => tables.set(CharSet::of_hir(class)),
        HirKind::Look(look) => {
            fuel.spend(ASSERTION_WORK)?;
            assertion(*look, tables)
        }
        HirKind::Capture(group) => convert(&group.sub, tables, fuel)?,
        HirKind::Repetition(repeat) => {
            Expr::Repeat(Box::new(convert(&repeat.sub, tables, fuel)?), repeat.into())
        }
        HirKind::Alternation(choices) => Expr::Either(all(choices)?),
        HirKind::Concat(parts) => sequence(all(parts)?),
    })
}

fn assertion(look: Look, tables: &mut Tables) -> Expr {
    use Look::*;
    use Side::{Ahead, Behind};

    let mut next_to = |side, is_there: bool, set: &CharSet| {
        let body = tables.set(set.clone());
        tables.look(side, !is_there, body)
    };
    // Each way to hold: whether a word's character stands behind, and whether one stands ahead.
    let ways: &[&[(Side, bool)]] = match look {
        Start => return Expr::Start,
        End => return Expr::End,
        StartLF => return next_to(Behind, false, &CharSet::only('\n').complement()),
        EndLF => return next_to(Ahead, false, &CharSet::only('\n').complement()),
        StartCRLF | EndCRLF => {
            let side = if look == StartCRLF { Behind } else { Ahead };
            let (cr, lf) = (CharSet::only('\r'), CharSet::only('\n'));
            let outside_pair = vec![next_to(Behind, false, &cr), next_to(Ahead, false, &lf)];
            let at_edge = next_to(side, false, &CharSet::union([cr, lf]).complement());
            return sequence([at_edge, Expr::Either(outside_pair)]);
        }
        WordAscii | WordUnicode => {
            &[&[(Behind, false), (Ahead, true)], &[(Behind, true), (Ahead, false)]]
        }
        WordAsciiNegate | WordUnicodeNegate => {
            &[&[(Behind, false), (Ahead, false)], &[(Behind, true), (Ahead, true)]]
        }
        WordStartAscii | WordStartUnicode => &[&[(Behind, false), (Ahead, true)]],
        WordEndAscii | WordEndUnicode => &[&[(Behind, true), (Ahead, false)]],
        WordStartHalfAscii | WordStartHalfUnicode => &[&[(Behind, false)]],
        WordEndHalfAscii | WordEndHalfUnicode => &[&[(Ahead, false)]],
    };
    let is_ascii = regex_syntax::hir::LookSet::singleton(look).contains_word_ascii();
    let word = if is_ascii { CharSet::word() } else { CharSet::unicode_word() };
    let ways =
        ways.iter().map(|way| sequence(way.iter().map(|&(side, is)| next_to(side, is, &word))));
    Expr::Either(ways.collect())
}

fn sequence(parts: impl IntoIterator<Item = Expr>) -> Expr {
    let flat = parts.into_iter().flat_map(|part| match part {
        Expr::Sequence(inner) => inner,
        part => vec![part],
    });
    Expr::Sequence(flat.collect())
}
