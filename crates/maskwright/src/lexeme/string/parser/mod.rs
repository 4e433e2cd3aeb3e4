//! Parses a schema's pattern as ECMA-262 does with the `u` flag, and a regex as Python's `re` does.
//!
//! It is one recursive-descent parser for both. Flags, escapes and classes are resolved to sets of
//! characters as they are read, so nothing after it knows the dialect:
//!
//! ```text
//! ^(?i:a)\d+?  -->  Sequence(Start, Set([Aa]), Repeat(Set([0-9]), 1..))
//! ```
//!
//! Real patterns are written for many engines, so text that the dialect forbids is still taken when
//! it has one meaning: `[\w-.]` and both spellings of a named group, `\-` and a leading `(?i)` in a
//! schema, `\p{L}` and `\z` in a regex. Where engines differ on such text (`\A` or `a{,3}` in a
//! schema), it is refused by name.

mod assertion;
mod class;
mod escape;
mod flags;
mod group;

use rustc_hash::FxHashMap;

pub use self::assertion::MAX_LOOKBEHINDS;
use self::flags::{Flags, Shorthands};
use super::charset::CharSet;
use super::pattern::{Ast, Direction, PatternArena};
use crate::support::{Count, Fuel, OutOfFuel};

/// Reads a schema's pattern.
pub fn parse(source: &str, arena: &mut PatternArena, fuel: &mut Fuel) -> Parsed<Ast> {
    PatternParser::new(source, Dialect::Ecma, arena, fuel).whole("").map(|(ast, _)| ast)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Ecma,
    Python(DigitClass),
}

/// How to read Python's `\d`, which takes the digits of all scripts though authors mean `[0-9]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DigitClass {
    /// A class takes a character only if it does so with ASCII and with Unicode digits. So `\d` is
    /// `[0-9]`, and yet `\D` takes no digit of any script.
    Both,
    /// A class takes what it does with either. This is [`Self::Both`] inside a negative lookaround.
    Choice,
    /// As Python does.
    Unicode,
}

/// Why a pattern cannot be enforced. Each `offset` counts the bytes before the construct at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternError {
    Invalid { offset: usize, reason: &'static str },
    Unsupported { offset: usize, reason: &'static str, hint: &'static str },
    TooDeep { offset: usize },
    OutOfFuel,
}

/// Where the parts of a regex stand in its source.
#[derive(Default)]
pub struct Offsets {
    /// For each part of the outermost sequence.
    pub parts: Vec<usize>,
    /// For the body of each lookaround that is more than an anchor or a word boundary.
    pub lookarounds: FxHashMap<u32, usize>,
    /// Whether there is a `|` outside any group.
    pub has_bare_choice: bool,
}

type Parsed<T> = Result<T, PatternError>;

pub struct PatternParser<'a> {
    /// Whether the text may end in a line feed, before which Python's `$` also matches.
    pub may_end_in_newline: bool,
    pub keeps_non_greedy: bool,
    source: &'a str,
    rest: &'a str,
    /// The offset of the construct that is being read.
    item: usize,
    dialect: Dialect,
    flags: Flags,
    depth: usize,
    lookbehinds: usize,
    shorthands: Shorthands,
    offsets: Offsets,
    arena: &'a mut PatternArena,
    fuel: &'a mut Fuel,
}

impl<'a> PatternParser<'a> {
    pub fn new(
        source: &'a str,
        dialect: Dialect,
        arena: &'a mut PatternArena,
        fuel: &'a mut Fuel,
    ) -> Self {
        Self {
            may_end_in_newline: true,
            keeps_non_greedy: false,
            source,
            rest: source,
            item: 0,
            dialect,
            flags: Flags::default(),
            depth: 0,
            lookbehinds: 0,
            shorthands: Default::default(),
            offsets: Offsets::default(),
            arena,
            fuel,
        }
    }

    /// Reads all of the source, with the flags of these letters on.
    pub fn whole(mut self, flags: &str) -> Parsed<(Ast, Offsets)> {
        self.pay_for(self.source.len())?;
        self.flags.switch(flags, true);
        self.bare_flags()?;
        let ast = self.alternatives()?;
        self.item = self.offset();
        if self.rest.is_empty() { Ok((ast, self.offsets)) } else { self.invalid("unmatched `)`") }
    }

    /// A regex's tree is copied into a grammar, and so costs more.
    fn pay_for(&mut self, bytes: usize) -> Parsed<()> {
        Ok(self.fuel.spend(bytes.saturating_mul(if self.is_python() { 30 } else { 8 }))?)
    }

    fn alternatives(&mut self) -> Parsed<Ast> {
        let first = self.sequence()?;
        if !self.rest.starts_with('|') {
            return Ok(first);
        }
        self.offsets.has_bare_choice |= self.depth == 0;
        let mut choices = vec![first];
        while self.eat("|") {
            choices.push(self.sequence()?);
        }
        Ok(Ast::Choice(choices))
    }

    fn sequence(&mut self) -> Parsed<Ast> {
        let mut parts = Vec::with_capacity(self.rest.len().min(8));
        loop {
            self.skip_comments()?;
            if self.is_python() && self.bare_flags()? {
                continue;
            }
            if matches!(self.peek(), None | Some('|' | ')')) {
                return Ok(if parts.len() == 1 { parts.remove(0) } else { Ast::Sequence(parts) });
            }
            let start = self.offset();
            if self.count()?.is_some() {
                return self.invalid("nothing to repeat");
            }
            let atom = self.atom()?;
            match self.repeated(atom, start)? {
                Ast::Sequence(inner) => parts.extend(inner),
                part => parts.push(part),
            }
            if self.depth == 0 && self.is_python() {
                self.offsets.parts.resize(parts.len(), start);
            }
        }
    }

    fn atom(&mut self) -> Parsed<Ast> {
        self.item = self.offset();
        if self.eat("(") { self.group() } else { self.leaf() }
    }

    /// Apart from [`Self::atom`], so that its locals take no room on the stack of nested groups.
    #[inline(never)]
    fn leaf(&mut self) -> Parsed<Ast> {
        if let Some(assertion) = self.assertion()? {
            return Ok(assertion);
        }
        let set = self.character()?;
        self.fuel.spend(set.wide.len())?;
        Ok(self.arena.set(set))
    }

    /// The atom that began at `start`, under the quantifier that follows it, if any.
    #[inline(never)]
    fn repeated(&mut self, atom: Ast, start: usize) -> Parsed<Ast> {
        self.skip_comments()?;
        let Some(count) = self.count()? else { return Ok(atom) };
        if self.source[start..].starts_with(['^', '$']) {
            return self.invalid("nothing to repeat");
        }
        let repeat = if self.eat("+") {
            self.possessive(atom, start, count)?
        } else {
            match self.eat("?") && self.keeps_non_greedy {
                true => Ast::NonGreedy(Box::new(atom), count),
                false => Ast::Repeat(Box::new(atom), count),
            }
        };
        self.skip_comments()?;
        match self.count()? {
            Some(_) => self.invalid("a repeat of a repeat needs a group"),
            None => Ok(repeat),
        }
    }

    /// A repeat that gives nothing back: it goes on to its maximum, or until the atom cannot match.
    fn possessive(&mut self, atom: Ast, start: usize, count: Count) -> Parsed<Ast> {
        let hint = "remove the `+` after the quantifier";
        if !self.is_python() {
            return self.unsupported("possessive quantifiers are not ECMA-262", hint);
        }
        self.pay_for(self.offset() - start)?;
        if atom.width().is_none_or(|width| width == 0) {
            return self.unsupported("a possessive repeat needs a part of fixed length", hint);
        }
        if count.min == count.max {
            return Ok(Ast::Repeat(Box::new(atom), count));
        }
        // The atom is read again, since it means more where it is negated.
        let (quantifier, rest) = (self.item, self.rest);
        self.rest = &self.source[start..];
        let another = self.negated(Self::atom)?;
        (self.item, self.rest) = (quantifier, rest);
        let stuck = self.lookaround(Direction::Ahead, true, another)?;
        let repeat = |count| Ast::Repeat(Box::new(atom.clone()), count);
        let until_stuck = Ast::Sequence(vec![repeat(count), stuck]);
        Ok(match count.max {
            u64::MAX => until_stuck,
            max => Ast::Choice(vec![repeat(Count { min: max, max }), until_stuck]),
        })
    }

    /// Reads a part whose matches are ruled out.
    fn negated(&mut self, read: fn(&mut Self) -> Parsed<Ast>) -> Parsed<Ast> {
        let outer = self.dialect;
        self.dialect = match outer {
            Dialect::Python(DigitClass::Both) => Dialect::Python(DigitClass::Choice),
            Dialect::Python(DigitClass::Choice) => Dialect::Python(DigitClass::Both),
            exact => exact,
        };
        let part = read(self);
        self.dialect = outer;
        part
    }

    /// Reads `*`, `+`, `?` or a count in braces.
    fn count(&mut self) -> Parsed<Option<Count>> {
        self.item = self.offset();
        let count = match self.peek() {
            Some('*') => Count::ANY,
            Some('+') => Count { min: 1, ..Count::ANY },
            Some('?') => Count { min: 0, max: 1 },
            Some('{') => return self.braced_count(),
            _ => return Ok(None),
        };
        self.next();
        Ok(Some(count))
    }

    /// Reads nothing if the opening brace is a literal.
    fn braced_count(&mut self) -> Parsed<Option<Count>> {
        let at_brace = self.rest;
        self.next();
        let min = self.number();
        let has_comma = self.eat(",");
        let max = if has_comma { self.number() } else { min };
        if !self.eat("}") || min.or(max).is_none() && !(has_comma && self.is_python()) {
            self.rest = at_brace;
            return Ok(None);
        }
        let count = Count { min: min.unwrap_or(0), max: max.unwrap_or(u64::MAX) };
        match self.dialect {
            _ if count.is_empty() => self.invalid("counts out of order"),
            Dialect::Ecma if min.is_none() => self.unsupported(
                "`{,n}` is a count in some dialects and text in others",
                r"write `{0,n}` or `\{,n\}`",
            ),
            Dialect::Python(_) if min.max(max) > Some(u32::MAX.into()) => {
                self.invalid("the count is too large")
            }
            _ => Ok(Some(count)),
        }
    }

    /// A count beyond `u64` saturates: no text is that long.
    fn number(&mut self) -> Option<u64> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u64::MAX))
    }

    /// Skips Python's `(?#...)` and, under the flag `x`, whitespace and `#` to the end of the line.
    fn skip_comments(&mut self) -> Parsed<()> {
        while self.is_python() {
            if self.flags.verbose {
                self.take_while(|c| matches!(c, '\t'..='\r' | ' '));
            }
            self.item = self.offset();
            if self.flags.verbose && self.eat("#") {
                self.skip_past('\n');
            } else if !self.eat("(?#") {
                break;
            } else if !self.skip_past(')') {
                return self.invalid("unclosed comment");
            }
        }
        Ok(())
    }

    /// Says whether `end` came. Even in a comment, a backslash escapes it.
    fn skip_past(&mut self, end: char) -> bool {
        loop {
            match self.next() {
                Some('\\') => _ = self.next(),
                Some(other) if other != end => {}
                last => return last.is_some(),
            }
        }
    }

    /// What `.` takes without the flag `s`.
    fn within_line(&self) -> CharSet {
        if self.is_python() { CharSet::only('\n').complement() } else { CharSet::within_line() }
    }

    fn is_python(&self) -> bool {
        self.dialect != Dialect::Ecma
    }

    fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    #[inline]
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len());
        let taken;
        (taken, self.rest) = self.rest.split_at(end);
        taken
    }

    fn invalid<T>(&self, reason: &'static str) -> Parsed<T> {
        Err(PatternError::Invalid { offset: self.item, reason })
    }

    fn unsupported<T>(&self, reason: &'static str, hint: &'static str) -> Parsed<T> {
        Err(PatternError::Unsupported { offset: self.item, reason, hint })
    }

    fn backreference<T>(&self) -> Parsed<T> {
        self.unsupported("backreferences are not regular", "spell out each alternative")
    }
}

impl From<OutOfFuel> for PatternError {
    fn from(_: OutOfFuel) -> Self {
        Self::OutOfFuel
    }
}
