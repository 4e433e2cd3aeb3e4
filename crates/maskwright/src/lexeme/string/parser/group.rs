//! The syntax in parentheses: groups, lookaround and flags.

use super::{Parsed, PatternError, PatternParser};
use crate::error::GROUP_DEPTH;
use crate::lexeme::string::pattern::{Ast, Direction};

/// Bounds the recursion of every pass over a schema's pattern, which may stand deep in its schema.
const PATTERN_DEPTH: usize = 64;

impl PatternParser<'_> {
    /// Reads what follows `(`.
    pub(super) fn group(&mut self) -> Parsed<Ast> {
        let (opener, outer_flags) = (self.item, self.flags);
        let look = if self.eat("?") { self.group_kind()? } else { None };
        self.descend()?;
        let body = match look {
            Some((_, true)) => self.negated(Self::alternatives),
            _ => self.alternatives(),
        }?;
        self.depth -= 1;
        (self.item, self.flags) = (opener, outer_flags);
        match look {
            _ if !self.eat(")") => self.invalid("unclosed group"),
            Some((direction, negated)) => self.lookaround(direction, negated, body),
            None => Ok(body),
        }
    }

    /// Enters a group or a nested class.
    pub(super) fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        let deepest = if self.is_python() { GROUP_DEPTH } else { PATTERN_DEPTH };
        if self.depth > deepest { Err(PatternError::TooDeep { offset: self.item }) } else { Ok(()) }
    }

    /// Reads what follows `(?`. For a lookaround, gives its side and whether it is negated.
    #[inline(never)]
    fn group_kind(&mut self) -> Parsed<Option<(Direction, bool)>> {
        for (opener, direction, negated) in [
            ("=", Direction::Ahead, false),
            ("!", Direction::Ahead, true),
            ("<=", Direction::Behind, false),
            ("<!", Direction::Behind, true),
        ] {
            if self.eat(opener) {
                return Ok(Some((direction, negated)));
            }
        }
        if self.eat("<") || self.eat("P<") {
            let name =
                self.take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '$' | '\u{80}'..));
            let is_named = name.starts_with(|c: char| !c.is_ascii_digit()) && self.eat(">");
            return if is_named { Ok(None) } else { self.invalid("bad group name") };
        }
        if self.eat("P=") {
            return self.backreference();
        }
        self.switch_flags()?;
        match (self.next(), self.is_python()) {
            (Some(':'), _) => Ok(None),
            (Some('>'), _) => {
                self.unsupported("atomic groups are not supported", "write `(?:...)`")
            }
            (Some('('), true) => self.unsupported(
                "a conditional depends on what a group captured",
                "spell out each alternative",
            ),
            (Some('L'), true) => {
                self.unsupported("the flag `L` depends on a locale", "leave it out")
            }
            (Some('#'), false) => {
                self.unsupported("comment groups are not ECMA-262", "remove the comment")
            }
            (Some(')'), false) => self.unsupported(
                "flags in mid-pattern are not ECMA-262",
                "write a group such as `(?i:...)`",
            ),
            _ => self.invalid("unknown flag or kind of group"),
        }
    }

    /// Reads flags such as `(?i)`, which hold to the end of their group, if they come next.
    pub(super) fn bare_flags(&mut self) -> Parsed<bool> {
        let before = (self.rest, self.flags);
        let is_there = self.eat("(?") && self.switch_flags()? && self.eat(")");
        if !is_there {
            (self.rest, self.flags) = before;
        }
        Ok(is_there)
    }

    /// Reads letters such as `i-s`, and says whether there were any.
    fn switch_flags(&mut self) -> Parsed<bool> {
        let known = if self.is_python() { "imsxau" } else { "ims" };
        let on = self.take_while(|c| known.contains(c));
        let off = if self.eat("-") { self.take_while(|c| known.contains(c)) } else { "" };
        if on.contains('a') && on.contains('u') {
            return self.invalid("the flags `a` and `u` exclude each other");
        }
        self.flags.switch(on, true);
        self.flags.switch(off, false);
        Ok(!on.is_empty() || !off.is_empty())
    }
}
