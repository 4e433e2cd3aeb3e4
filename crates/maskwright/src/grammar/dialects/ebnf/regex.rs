//! The pattern of xgrammar's macro `Regex`, which is a small dialect of its own.
//!
//! It has no assertions, so it is written as expressions while it is parsed. xgrammar skips a
//! lookahead and an inner anchor, and reads `\A` as `A`. No author means that, so they are refused.
//!
//! ```text
//! id\d+    -->  Sequence(Text("id"), Repeat(Class([0-9]), 1..))
//! ```

use super::characters::control_code;
use crate::error::CompileError;
use crate::grammar::build::{Expr, ExprId, Result, Rules};
use crate::grammar::dialects::cursor::SourceCursor;
use crate::lexeme::string::CharSet;
use crate::support::Count;

/// What it costs to work out one set of characters.
const SET_WORK: usize = 60;

/// The most digits that xgrammar reads in a count, and in `\u{...}`.
const COUNT_DIGITS: usize = 9;
const CODE_DIGITS: usize = 6;

#[derive(Clone, Copy)]
pub struct RegexOptions {
    /// Only ASCII letters have a case.
    pub ignores_case: bool,
    pub dot_takes_newline: bool,
    /// Whether to leave out the characters that a JSON string must escape.
    pub is_json_string: bool,
}

/// Errors point into the pattern.
pub fn read(pattern: &str, mut options: RegexOptions, rules: &mut Rules) -> Result<ExprId> {
    let mut at = SourceCursor::new(pattern);
    options.ignores_case |= at.eat("(?i)");
    let mut parser = RegexParser { at, options, rules };
    let regex = parser.alternatives(0)?;
    if parser.at.sees(")") { Err(parser.at.invalid("unmatched `)`")) } else { Ok(regex) }
}

struct RegexParser<'a, 'r, 'c> {
    at: SourceCursor<'a>,
    options: RegexOptions,
    rules: &'r mut Rules<'c>,
}

enum Member {
    /// It may bound a range.
    Char(char),
    Set(CharSet),
}

impl RegexParser<'_, '_, '_> {
    fn alternatives(&mut self, depth: usize) -> Result<ExprId> {
        self.at.check_depth(depth)?;
        let mut choices = vec![self.sequence(depth)?];
        while self.at.eat("|") {
            choices.push(self.sequence(depth)?);
        }
        self.rules.add(Expr::Choice(choices))
    }

    /// Neighbouring literals become one text. An anchor at the edge of the match always holds.
    fn sequence(&mut self, depth: usize) -> Result<ExprId> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        _ = depth == 0 && self.at.eat("^");
        loop {
            _ = depth == 0 && (self.at.rest == "$" || self.at.sees("$|")) && self.at.eat("$");
            let is_over = matches!(self.at.peek(), None | Some('|' | ')'));
            let part = if is_over { None } else { Some(self.repeated(depth)?) };
            if let Some(Expr::Text(literal)) = part.map(|part| self.rules.get(part)) {
                text.push_str(literal);
                continue;
            }
            if !text.is_empty() {
                parts.push(self.rules.add(Expr::Text(std::mem::take(&mut text).into()))?);
            }
            let Some(part) = part else { return self.rules.add(Expr::Sequence(parts)) };
            parts.push(part);
        }
    }

    fn repeated(&mut self, depth: usize) -> Result<ExprId> {
        let atom = if self.at.sees("(") { self.group(depth)? } else { self.character()? };
        let Some(count) = self.count()? else { return Ok(atom) };
        self.at.eat("?");
        if let (at, Some(_)) = (self.at, self.count()?) {
            let reason = "possessive and stacked repeats are not supported";
            return Err(at.unsupported(reason, "put the first repeat in a group"));
        }
        self.rules.add(Expr::Repeat(atom, count))
    }

    fn count(&mut self) -> Result<Option<Count>> {
        let at = self.at;
        if !self.at.eat("{") {
            return Ok(self.at.quantifier());
        }
        let min = self.bound().ok_or_else(|| at.invalid(r"expected a count, or `\{`"))?;
        let max = if self.at.eat(",") { self.bound().unwrap_or(u64::MAX) } else { min };
        self.at.expect("}")?;
        at.count(min, max).map(Some)
    }

    /// A number in a count, with the spaces around it.
    fn bound(&mut self) -> Option<u64> {
        self.at.take_while(|c| c == ' ');
        let digits = { self.at }.take_while(|c| c.is_ascii_digit());
        let bound = self.at.take(digits.len().min(COUNT_DIGITS)).parse().ok();
        self.at.take_while(|c| c == ' ');
        bound
    }

    fn group(&mut self, depth: usize) -> Result<ExprId> {
        let at = self.at;
        self.at.take_char();
        let is_plain = if self.at.eat("?<") || self.at.eat("?P<") {
            let name = self.at.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
            !name.is_empty() && self.at.eat(">")
        } else {
            self.at.eat("?:") || !self.at.sees("?")
        };
        if !is_plain {
            let reason = "xgrammar does not enforce this kind of group";
            return Err(at.unsupported(reason, "use no lookaround, and pass flags in `flags`"));
        }
        let group = self.alternatives(depth + 1)?;
        if self.at.eat(")") { Ok(group) } else { Err(at.invalid("unclosed group")) }
    }

    /// xgrammar's `\s` has been ASCII, and is ECMA-262's in 0.2.9. A set takes a character only if
    /// it does so under both.
    #[inline(never)]
    fn character(&mut self) -> Result<ExprId> {
        let start = self.at;
        let mut set = self.set(&CharSet::ascii_space())?;
        if matches!(start.peek(), Some('[' | '\\')) {
            self.at = start;
            set = set.intersection(&self.set(&CharSet::space())?);
        }
        if self.options.is_json_string {
            set.ascii &= !(0xFFFF_FFFF | 1 << b'"' | 1 << b'\\');
        }
        let literal = set.only_char().map(|only| Expr::Text(only.to_string().into()));
        self.rules.add(literal.unwrap_or(Expr::Class(set)))
    }

    fn set(&mut self, space: &CharSet) -> Result<CharSet> {
        let at = self.at;
        match at.peek() {
            Some('[') => self.class(space),
            Some(']') => Err(at.invalid("unmatched `]`")),
            Some('*' | '+' | '?' | '{') => Err(at.invalid("nothing to repeat")),
            Some('^' | '$') => {
                let reason = "xgrammar does not enforce an inner anchor";
                Err(at.unsupported(reason, "escape it, or leave it out"))
            }
            Some('.') => {
                self.at.take_char();
                let line = CharSet::only('\n').complement();
                Ok(if self.options.dot_takes_newline { CharSet::all() } else { line })
            }
            _ if at.sees(r"\b") => Err(unknown_escape(at)),
            _ => self.member(space).map(|member| self.cased(member.into())),
        }
    }

    fn class(&mut self, space: &CharSet) -> Result<CharSet> {
        let opening = self.at;
        self.at.take_char();
        let is_negated = self.at.eat("^");
        let mut sets = Vec::new();
        while !self.at.eat("]") {
            let at = self.at;
            if at.rest.is_empty() {
                return Err(opening.invalid("unclosed class"));
            }
            sets.push(match self.member(space)? {
                Member::Char(first) if !self.at.sees("-]") && self.at.eat("-") => {
                    match self.member(space)? {
                        Member::Char(last) if first <= last => {
                            CharSet::range(first.into(), last.into())
                        }
                        _ => return Err(at.invalid("a range needs two characters, in order")),
                    }
                }
                member => member.into(),
            });
        }
        if sets.is_empty() {
            return Err(opening.invalid("the class is empty"));
        }
        let set = self.cased(CharSet::union(sets));
        Ok(if is_negated { set.complement() } else { set })
    }

    fn member(&mut self, space: &CharSet) -> Result<Member> {
        self.rules.fuel.spend(SET_WORK)?;
        let (at, is_escaped) = (self.at, self.at.eat("\\"));
        let letter = self.at.take_char().ok_or_else(|| self.at.expected("a character"))?;
        if !is_escaped || !letter.is_ascii_alphanumeric() {
            return Ok(Member::Char(letter));
        }
        let set = match letter.to_ascii_lowercase() {
            'd' => CharSet::digits(),
            's' => space.clone(),
            'w' => CharSet::word(),
            _ => return at.character(self.code_point(letter, at)?).map(Member::Char),
        };
        Ok(Member::Set(if letter.is_ascii_uppercase() { set.complement() } else { set }))
    }

    /// Reads the rest of the escape that is `at`.
    fn code_point(&mut self, letter: char, at: SourceCursor) -> Result<u32> {
        Ok(match letter {
            'x' => self.at.hex(2)?,
            'u' if self.at.eat("{") => {
                let digits = { self.at }.take_while(|c| c.is_ascii_hexdigit()).len();
                let code = self.at.hex(digits.clamp(1, CODE_DIGITS))?;
                self.at.expect("}").map(|()| code)?
            }
            'u' => self.at.hex(4)?,
            'c' => match self.at.take_char() {
                Some(control) if control.is_ascii_alphabetic() => u32::from(control) % 32,
                _ => return Err(at.invalid(r"`\c` needs a letter")),
            },
            '0' if !self.at.sees_digit() => 0,
            _ => control_code(letter).ok_or_else(|| unknown_escape(at))?,
        })
    }

    fn cased(&self, set: CharSet) -> CharSet {
        if self.options.ignores_case { set.in_any_ascii_case() } else { set }
    }
}

impl From<Member> for CharSet {
    fn from(member: Member) -> Self {
        match member {
            Member::Char(only) => Self::only(only),
            Member::Set(set) => set,
        }
    }
}

fn unknown_escape(at: SourceCursor) -> CompileError {
    at.unsupported("xgrammar does not have this escape", "write the characters that it stands for")
}
