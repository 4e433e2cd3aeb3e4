//! The syntax that matches no character. All but the ends of the text become lookaround.

use super::{Parsed, PatternParser};
use crate::lexeme::string::charset::CharSet;
use crate::lexeme::string::pattern::{Ast, Direction};

/// Lookbehinds form a chain that is walked by recursion.
pub const MAX_LOOKBEHINDS: usize = 64;

impl PatternParser<'_> {
    /// Reads an anchor or a word boundary, if one comes next.
    pub(super) fn assertion(&mut self) -> Parsed<Option<Ast>> {
        let multiline = self.flags.multiline;
        let is_python = self.is_python();
        let (length, assertion) = match self.rest.as_bytes() {
            [b'^', ..] if multiline => (1, self.line_edge(Direction::Behind, Ast::Start)?),
            [b'$', ..] if multiline => (1, self.line_edge(Direction::Ahead, Ast::End)?),
            [b'^', ..] => (1, Ast::Start),
            [b'$', ..] if is_python && self.may_end_in_newline => (1, self.end_of_last_line()?),
            [b'$', ..] => (1, Ast::End),
            [b'\\', b'A', ..] if is_python => (2, Ast::Start),
            [b'\\', b'Z' | b'z', ..] if is_python => (2, Ast::End),
            [b'\\', b'b', ..] => (2, self.word_boundary(true)?),
            [b'\\', b'B', ..] => (2, self.word_boundary(false)?),
            _ => return Ok(None),
        };
        self.rest = &self.rest[length..];
        Ok(Some(assertion))
    }

    /// A lookaround that the author wrote.
    pub(super) fn lookaround(
        &mut self,
        direction: Direction,
        negated: bool,
        body: Ast,
    ) -> Parsed<Ast> {
        let look = self.look(direction, negated, body)?;
        if let Ast::Look { body, .. } = look {
            self.offsets.lookarounds.entry(body).or_insert(self.item);
        }
        Ok(look)
    }

    fn look(&mut self, direction: Direction, negated: bool, body: Ast) -> Parsed<Ast> {
        let known = self.arena.bodies.len();
        let look = self.arena.look(direction, negated, body);
        self.lookbehinds +=
            usize::from(direction == Direction::Behind && self.arena.bodies.len() > known);
        if self.lookbehinds > MAX_LOOKBEHINDS {
            return self.unsupported(
                "there are more than 64 different lookbehinds",
                "join them as alternatives of one",
            );
        }
        Ok(look)
    }

    fn line_edge(&mut self, direction: Direction, text_edge: Ast) -> Parsed<Ast> {
        let line_break = self.arena.set(self.within_line().complement());
        Ok(Ast::Choice(vec![text_edge, self.look(direction, false, line_break)?]))
    }

    fn end_of_last_line(&mut self) -> Parsed<Ast> {
        let last_break = Ast::Sequence(vec![self.arena.set(CharSet::only('\n')), Ast::End]);
        Ok(Ast::Choice(vec![Ast::End, self.look(Direction::Ahead, false, last_break)?]))
    }

    fn word_boundary(&mut self, is_wanted: bool) -> Parsed<Ast> {
        let word = self.word();
        self.fuel.spend(2 * word.wide.len())?;
        let word = self.arena.set(word);
        let mut between = |is_behind: bool, is_ahead: bool| -> Parsed<_> {
            let behind = self.look(Direction::Behind, !is_behind, word.clone())?;
            Ok(vec![behind, self.look(Direction::Ahead, !is_ahead, word.clone())?])
        };
        let (after_word, mut after_other) =
            (between(true, !is_wanted)?, between(false, is_wanted)?);
        // Before Python 3.14, `\B` does not match in the empty text.
        if !is_wanted && self.is_python() {
            let empty_text = Ast::Sequence(vec![Ast::Start, Ast::End]);
            after_other.push(self.look(Direction::Ahead, true, empty_text)?);
        }
        Ok(Ast::Choice(vec![Ast::Sequence(after_word), Ast::Sequence(after_other)]))
    }
}
