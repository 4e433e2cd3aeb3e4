//! The syntax that matches no character. All but the ends of the text become lookaround.

use super::{Parsed, Parser};
use crate::lexeme::string::charset::CharSet;
use crate::lexeme::string::pattern::{Expr, Side};

/// Lookbehinds form a chain that is walked by recursion.
const MAX_LOOKBEHINDS: usize = 64;

impl Parser<'_> {
    /// Reads an anchor or a word boundary, if one comes next.
    pub(super) fn assertion(&mut self) -> Parsed<Option<Expr>> {
        let multiline = self.flags.multiline;
        let is_python = self.is_python();
        let (length, assertion) = match self.rest.as_bytes() {
            [b'^', ..] if multiline => (1, self.line_edge(Side::Behind, Expr::Start)?),
            [b'$', ..] if multiline => (1, self.line_edge(Side::Ahead, Expr::End)?),
            [b'^', ..] => (1, Expr::Start),
            [b'$', ..] if is_python && self.may_end_in_newline => (1, self.end_of_last_line()?),
            [b'$', ..] => (1, Expr::End),
            [b'\\', b'A', ..] if is_python => (2, Expr::Start),
            [b'\\', b'Z' | b'z', ..] if is_python => (2, Expr::End),
            [b'\\', b'b', ..] => (2, self.word_boundary(true)?),
            [b'\\', b'B', ..] => (2, self.word_boundary(false)?),
            _ => return Ok(None),
        };
        self.rest = &self.rest[length..];
        Ok(Some(assertion))
    }

    /// A lookaround that the author wrote.
    pub(super) fn lookaround(&mut self, side: Side, negated: bool, body: Expr) -> Parsed<Expr> {
        let look = self.look(side, negated, body)?;
        if let Expr::Look { body, .. } = look {
            self.offsets.lookarounds.entry(body).or_insert(self.item);
        }
        Ok(look)
    }

    fn look(&mut self, side: Side, negated: bool, body: Expr) -> Parsed<Expr> {
        let known = self.tables.bodies.len();
        let look = self.tables.look(side, negated, body);
        self.lookbehinds += usize::from(side == Side::Behind && self.tables.bodies.len() > known);
        if self.lookbehinds > MAX_LOOKBEHINDS {
            return self.unsupported(
                "there are more than 64 different lookbehinds",
                "join them as alternatives of one",
            );
        }
        Ok(look)
    }

    fn line_edge(&mut self, side: Side, text_edge: Expr) -> Parsed<Expr> {
        let line_break = self.tables.set(self.within_line().complement());
        Ok(Expr::Either(vec![text_edge, self.look(side, false, line_break)?]))
    }

    fn end_of_last_line(&mut self) -> Parsed<Expr> {
        let last_break = Expr::Sequence(vec![self.tables.set(CharSet::only('\n')), Expr::End]);
        Ok(Expr::Either(vec![Expr::End, self.look(Side::Ahead, false, last_break)?]))
    }

    fn word_boundary(&mut self, is_wanted: bool) -> Parsed<Expr> {
        let word = self.word();
        self.fuel.spend(2 * word.wide.len())?;
        let word = self.tables.set(word);
        let mut between = |is_behind: bool, is_ahead: bool| -> Parsed<_> {
            let behind = self.look(Side::Behind, !is_behind, word.clone())?;
            Ok(vec![behind, self.look(Side::Ahead, !is_ahead, word.clone())?])
        };
        let (after_word, mut after_other) =
            (between(true, !is_wanted)?, between(false, is_wanted)?);
        // Before Python 3.14, `\B` does not match in the empty text.
        if !is_wanted && self.is_python() {
            let empty_text = Expr::Sequence(vec![Expr::Start, Expr::End]);
            after_other.push(self.look(Side::Ahead, true, empty_text)?);
        }
        Ok(Expr::Either(vec![Expr::Sequence(after_word), Expr::Sequence(after_other)]))
    }
}
