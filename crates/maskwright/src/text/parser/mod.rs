//! Reads a pattern as ECMA-262 does with the `u` flag.
//!
//! Real schemas are written for many engines, so text that the `u` flag forbids is still taken
//! when it has one meaning: `\-`, a lone `]`, `[\w-.]`, `(?P<name>`, a leading `(?i)`. Where engines
//! read it differently (`\A`, `[[:alpha:]]`, `a{,3}`), it is refused by name.

mod class;

use super::charset::CharSet;
use super::pattern::{Expr, PatternError, Side, Tables};
use crate::number::Count;
use crate::work::Fuel;

/// Bounds the recursion of every pass over a pattern.
const MAX_NESTING: usize = 64;

type Parsed<T> = Result<T, PatternError>;

pub fn parse(source: &str, tables: &mut Tables, fuel: &mut Fuel) -> Parsed<Expr> {
    fuel.spend(source.len().saturating_mul(8))?;
    let mut parser =
        Parser { source, rest: source, flags: Flags::default(), depth: 0, tables, fuel };
    parser.leading_flags();
    let expr = parser.alternatives()?;
    if parser.rest.is_empty() { Ok(expr) } else { parser.invalid("unmatched `)`") }
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    flags: Flags,
    depth: usize,
    tables: &'a mut Tables,
    fuel: &'a mut Fuel,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_all: bool,
}

impl<'a> Parser<'a> {
    fn leading_flags(&mut self) {
        if !(self.eat("(?") && self.switch_flags(true) && self.eat(")")) {
            (self.rest, self.flags) = (self.source, Flags::default());
        }
    }

    fn alternatives(&mut self) -> Parsed<Expr> {
        let first = self.sequence()?;
        if !self.rest.starts_with('|') {
            return Ok(first);
        }
        let mut choices = vec![first];
        while self.eat("|") {
            choices.push(self.sequence()?);
        }
        Ok(Expr::Either(choices))
    }

    fn sequence(&mut self) -> Parsed<Expr> {
        let mut parts = Vec::with_capacity(self.rest.len().min(8));
        while let Some(first) = self.peek().filter(|c| !matches!(c, '|' | ')')) {
            if self.quantifier()?.is_some() {
                return self.invalid("nothing to repeat");
            }
            self.next();
            let atom = self.atom(first)?;
            match (self.quantifier()?, atom) {
                (Some(_), _) if matches!(first, '^' | '$') => {
                    return self.invalid("nothing to repeat");
                }
                (Some(count), atom) => parts.push(Expr::Repeat(Box::new(atom), count)),
                (None, Expr::Sequence(inner)) => parts.extend(inner),
                (None, atom) => parts.push(atom),
            }
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expr::Sequence(parts) })
    }

    fn atom(&mut self, first: char) -> Parsed<Expr> {
        let set = match first {
            '(' => return self.group(),
            '^' if self.flags.multiline => return Ok(self.line_edge(Side::Behind)),
            '$' if self.flags.multiline => return Ok(self.line_edge(Side::Ahead)),
            '^' => return Ok(Expr::Start),
            '$' => return Ok(Expr::End),
            '\\' if self.eat("b") => return Ok(self.word_boundary(true)),
            '\\' if self.eat("B") => return Ok(self.word_boundary(false)),
            '\\' => {
                let member = self.escape()?;
                self.set_of(member)?
            }
            '[' => self.class()?,
            '.' if self.flags.dot_all => CharSet::all(),
            '.' => CharSet::within_line(),
            literal => self.cased(CharSet::only(literal))?,
        };
        self.fuel.spend(set.wide.len())?;
        Ok(self.tables.set(set))
    }

    fn group(&mut self) -> Parsed<Expr> {
        if self.depth == MAX_NESTING {
            return unsupported("groups nest more than 64 deep", "flatten the pattern");
        }
        let outer_flags = self.flags;
        let look = if self.eat("?") { self.group_kind()? } else { None };
        self.depth += 1;
        let body = self.alternatives()?;
        self.depth -= 1;
        self.flags = outer_flags;
        if !self.eat(")") {
            return self.invalid("unclosed group");
        }
        Ok(match look {
            Some((side, negated)) => self.tables.look(side, negated, body),
            None => body,
        })
    }

    /// Reads what follows `(?`. For a lookaround, gives its side and whether it is negated.
    fn group_kind(&mut self) -> Parsed<Option<(Side, bool)>> {
        for (opener, side, negated) in [
            ("=", Side::Ahead, false),
            ("!", Side::Ahead, true),
            ("<=", Side::Behind, false),
            ("<!", Side::Behind, true),
        ] {
            if self.eat(opener) {
                return Ok(Some((side, negated)));
            }
        }
        if self.eat("<") || self.eat("P<") {
            let name = self.take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '$'));
            let is_named = name.starts_with(|c: char| !c.is_ascii_digit()) && self.eat(">");
            return if is_named { Ok(None) } else { self.invalid("bad group name") };
        }
        if self.eat("P=") {
            return backreference();
        }
        self.switch_flags(true);
        if self.eat("-") {
            self.switch_flags(false);
        }
        match self.peek() {
            _ if self.eat(":") => Ok(None),
            Some('>') => unsupported("atomic groups are not ECMA-262", "write `(?:...)`"),
            Some('#') => unsupported("comment groups are not ECMA-262", "remove the comment"),
            Some(')') => unsupported(
                "flags in mid-pattern are not ECMA-262",
                "write a group such as `(?i:...)`",
            ),
            _ => self.invalid("unknown kind of group"),
        }
    }

    /// Reads flag letters, and says whether there were any.
    fn switch_flags(&mut self, on: bool) -> bool {
        let letters = self.take_while(|c| matches!(c, 'i' | 'm' | 's'));
        for letter in letters.chars() {
            match letter {
                'i' => self.flags.ignore_case = on,
                'm' => self.flags.multiline = on,
                _ => self.flags.dot_all = on,
            }
        }
        !letters.is_empty()
    }

    fn quantifier(&mut self) -> Parsed<Option<Count>> {
        let count = match self.peek() {
            Some('*') => Count::ANY,
            Some('+') => Count { min: 1, ..Count::ANY },
            Some('?') => Count { min: 0, max: 1 },
            Some('{') => match self.braced_count()? {
                Some(count) => count,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        self.next();
        if self.eat("+") {
            return unsupported(
                "possessive quantifiers are not ECMA-262",
                "remove the `+` after the quantifier",
            );
        }
        self.eat("?");
        Ok(Some(count))
    }

    /// Reads up to the closing brace of a count, or nothing if the opening brace is a literal.
    fn braced_count(&mut self) -> Parsed<Option<Count>> {
        let at_brace = self.rest;
        self.next();
        let min = self.number();
        let max = if self.eat(",") { self.number() } else { min };
        match (min, max.unwrap_or(u64::MAX)) {
            _ if !self.rest.starts_with('}') || min.or(max).is_none() => {
                self.rest = at_brace;
                Ok(None)
            }
            (None, _) => unsupported(
                "`{,n}` is a count in some dialects and text in others",
                r"write `{0,n}` or `\{,n\}`",
            ),
            (Some(min), max) if min > max => self.invalid("counts out of order"),
            (Some(min), max) => Ok(Some(Count { min, max })),
        }
    }

    /// A count beyond `u64` saturates: no text is that long.
    fn number(&mut self) -> Option<u64> {
        let digits = self.take_while(|c| c.is_ascii_digit());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u64::MAX))
    }

    fn line_edge(&mut self, side: Side) -> Expr {
        let within_line = self.tables.set(CharSet::within_line());
        self.tables.look(side, true, within_line)
    }

    fn word_boundary(&mut self, is_wanted: bool) -> Expr {
        let word = self.tables.set(self.word());
        let choices = [false, true].map(|negated| {
            Expr::Sequence(vec![
                self.tables.look(Side::Behind, negated, word.clone()),
                self.tables.look(Side::Ahead, negated != is_wanted, word.clone()),
            ])
        });
        Expr::Either(choices.into())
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
        Err(PatternError::Invalid { offset: self.source.len() - self.rest.len(), reason })
    }
}

fn unsupported<T>(reason: &'static str, hint: &'static str) -> Parsed<T> {
    Err(PatternError::Unsupported { reason, hint })
}

fn backreference<T>() -> Parsed<T> {
    unsupported("backreferences are not regular", "spell out each alternative")
}
