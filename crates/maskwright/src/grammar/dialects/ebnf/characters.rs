//! Literals, classes and their escapes.

use super::EbnfParser;
use crate::error::Location;
use crate::grammar::build::Result;
use crate::grammar::dialects::cursor::SourceCursor;
use crate::lexeme::string::CharSet;
use crate::support::Text;

/// The fuel for the memory of one member of a class, in a list that grows by doubling.
const MEMBER_WORK: usize = 30;

impl<'a> EbnfParser<'a, '_, '_> {
    pub(super) fn literal(&mut self) -> Result<Text> {
        let opening = self.at;
        self.at.expect("\"")?;
        let mut text = String::new();
        while !self.at.eat("\"") {
            let at = self.at;
            text.push(at.character(self.code_point(opening, '"')?)?);
        }
        Ok(text.into())
    }

    /// Where the character that is at `inner` in a literal's `text` is written. The literal begins
    /// at `opening`, and has been read before.
    pub(super) fn locate(
        &mut self,
        inner: &Location,
        text: &str,
        opening: SourceCursor<'a>,
    ) -> Location {
        let (after, mut text) = (std::mem::replace(&mut self.at, opening), SourceCursor::new(text));
        self.at.take_char();
        while text.location().position < inner.position && text.take_char().is_some() {
            _ = self.code_point(opening, '"');
        }
        std::mem::replace(&mut self.at, after).location()
    }

    pub(super) fn class(&mut self) -> Result<CharSet> {
        let opening = self.at;
        self.at.expect("[")?;
        let is_negated = self.at.eat("^");
        if self.is_gbnf && self.at.sees("]") {
            return Err(self.at.expected("a character in the class"));
        }
        let mut ranges = Vec::new();
        while !self.at.eat("]") {
            self.rules.fuel.spend(MEMBER_WORK)?;
            let at = self.at;
            let first = self.code_point(opening, ']')?;
            let is_range = !self.at.sees("-]") && self.at.eat("-");
            let last = if is_range { self.code_point(opening, ']')? } else { first };
            if first > last {
                return Err(at.invalid("the range ends before it starts"));
            }
            // A range may run past the last character, as in `[\x80-\UFFFFFFFF]`.
            ranges.push(CharSet::range(first, last.min(char::MAX.into())));
        }
        let set = CharSet::union(ranges);
        Ok(if is_negated { set.complement() } else { set })
    }

    fn code_point(&mut self, opening: SourceCursor, closer: char) -> Result<u32> {
        let at = self.at;
        let unclosed = || opening.invalid(format!("expected a `{closer}` to close this"));
        match self.at.take_char().ok_or_else(unclosed)? {
            '\\' => {}
            plain => return Ok(plain.into()),
        }
        Ok(match self.at.take_char().ok_or_else(unclosed)? {
            'x' => self.at.hex(self.digits_after_x())?,
            'u' => self.at.hex(4)?,
            'U' => self.at.hex(8)?,
            '0' => 0,
            punctuation if punctuation.is_ascii_punctuation() => punctuation.into(),
            other => control_code(other)
                .ok_or_else(|| at.invalid(format!("`\\{other}` is not a known escape")))?,
        })
    }

    /// GBNF reads two digits. EBNF reads them all, so a run that is no character must be GBNF.
    fn digits_after_x(&self) -> usize {
        let run = { self.at }.take_while(|c| c.is_ascii_hexdigit());
        let is_character = u32::from_str_radix(run, 16).is_ok_and(|code| code <= char::MAX.into());
        if is_character && !self.is_gbnf { run.len() } else { 2 }
    }
}

/// The control character that a letter stands for after a backslash.
pub(super) fn control_code(letter: char) -> Option<u32> {
    Some(match letter {
        'a' => 0x07,
        'b' => 0x08,
        't' => 0x09,
        'n' => 0x0A,
        'v' => 0x0B,
        'f' => 0x0C,
        'r' => 0x0D,
        'e' => 0x1B,
        _ => return None,
    })
}
