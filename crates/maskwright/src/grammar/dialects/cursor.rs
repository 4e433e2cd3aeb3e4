//! A position in a grammar's text, with the scanning and the errors that all dialects share.
//!
//! It is `Copy`: keep a copy to look ahead, or to report an error where a construct began.

use std::str::FromStr;

use crate::error::{CompileError, GROUP_DEPTH, Limit, Location};
use crate::grammar::build::Result;
use crate::support::Count;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SourceCursor<'a> {
    pub rest: &'a str,
    line: u32,
    column: u32,
}

impl<'a> SourceCursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, column: 1 }
    }

    pub fn peek(self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn sees(self, prefix: &str) -> bool {
        self.rest.starts_with(prefix)
    }

    pub fn sees_digit(self) -> bool {
        self.peek().is_some_and(|c| c.is_ascii_digit())
    }

    pub fn take(&mut self, bytes: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        for c in taken.chars() {
            (self.line, self.column) =
                if c == '\n' { (self.line + 1, 1) } else { (self.line, self.column + 1) };
        }
        taken
    }

    pub fn take_char(&mut self) -> Option<char> {
        self.peek().inspect(|c| _ = self.take(c.len_utf8()))
    }

    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()))
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.sees(prefix) && !self.take(prefix.len()).is_empty()
    }

    pub fn expect(&mut self, prefix: &str) -> Result<()> {
        if self.eat(prefix) { Ok(()) } else { Err(self.expected(&format!("`{prefix}`"))) }
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let at = *self;
        match self.take_while(|c| c.is_ascii_digit()) {
            "" => Err(at.expected("a number")),
            digits => digits.parse().map_err(|_| at.invalid("the number is too large")),
        }
    }

    /// A number of exactly this many hexadecimal digits.
    pub fn hex(&mut self, digits: usize) -> Result<u32> {
        let is_hex = |text: &&str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let text = self.rest.get(..digits).filter(is_hex);
        let code = text.and_then(|text| u32::from_str_radix(text, 16).ok());
        let code = code.ok_or_else(|| self.expected(&format!("{digits} hexadecimal digits")))?;
        self.take(digits);
        Ok(code)
    }

    /// `{n}`, `{m,n}`, `{m,}` or `{,n}`.
    pub fn braced_count(&mut self) -> Result<Count> {
        let at = *self;
        self.expect("{")?;
        self.take_while(char::is_whitespace);
        let min = if self.sees(",") { 0 } else { self.number()? };
        let mut max = min;
        self.take_while(char::is_whitespace);
        if self.eat(",") {
            self.take_while(char::is_whitespace);
            // xgrammar prints a missing maximum as -1.
            max = if self.sees("}") || self.eat("-1") { u64::MAX } else { self.number()? };
            self.take_while(char::is_whitespace);
        }
        self.expect("}")?;
        at.count(min, max)
    }

    /// `?`, `*` or `+`, if one comes next.
    pub fn quantifier(&mut self) -> Option<Count> {
        let all = [("?", 0, 1), ("*", 0, u64::MAX), ("+", 1, u64::MAX)];
        all.into_iter().find(|(text, ..)| self.eat(text)).map(|(_, min, max)| Count { min, max })
    }

    pub fn count(self, min: u64, max: u64) -> Result<Count> {
        if min > max {
            return Err(self.invalid(format!("the minimum {min} is above the maximum {max}")));
        }
        Ok(Count { min, max })
    }

    /// The character that an escape at this location stands for.
    pub fn character(self, code: u32) -> Result<char> {
        char::from_u32(code).ok_or_else(|| self.invalid(format!("U+{code:04X} is no character")))
    }

    /// Bounds nesting, so that no source text can overflow the stack.
    pub fn check_depth(self, depth: usize) -> Result<()> {
        if depth > GROUP_DEPTH { Err(self.past(Limit::SourceNesting)) } else { Ok(()) }
    }

    pub fn location(self) -> Location {
        Location { position: Some((self.line, self.column)), ..Location::default() }
    }

    pub fn expected(self, wanted: &str) -> CompileError {
        let found = match self.peek() {
            None => "the end of the text".into(),
            Some('\n') => "the end of the line".into(),
            Some(c) if c.is_ascii_graphic() => format!("`{c}`"),
            Some(c) => format!("`{}`", c.escape_debug()),
        };
        self.invalid(format!("expected {wanted}, found {found}"))
    }

    pub fn invalid(self, reason: impl Into<String>) -> CompileError {
        CompileError::Invalid { at: self.location(), reason: reason.into() }
    }

    pub fn defined_twice(self, name: &str) -> CompileError {
        self.invalid(format!("`{name}` is defined twice"))
    }

    pub fn dangling(self, name: &str, reason: &str) -> CompileError {
        let (reference, reason) = (name.into(), reason.into());
        CompileError::DanglingReference { at: self.location(), reference, reason }
    }

    pub fn unsupported(self, reason: impl Into<String>, hint: &str) -> CompileError {
        CompileError::Unsupported { at: self.location(), reason: reason.into(), hint: hint.into() }
    }

    /// The error for a limit that is exceeded here.
    pub fn past(self, limit: Limit) -> CompileError {
        CompileError::LimitExceeded { limit, at: self.location() }
    }
}

/// Whether a character may be part of a rule's name.
pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
}
