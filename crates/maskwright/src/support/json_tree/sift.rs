//! Reads a few members of a large document, such as the constraints in a request's body. The rest
//! costs no memory, and no limit applies to it.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;

use super::Json;
use crate::error::{Limits, Result};

/// Says what to keep of an object. A sieve must not lead back to itself, since each level recurses.
pub trait Sieve: Copy {
    fn keep(self, key: &str) -> Keep<Self>;
}

pub enum Keep<S> {
    Nothing,
    Everything,
    /// What this keeps of an object, or of each object in an array, if that is anything.
    Sifted(S),
}

impl<'a> Json<'a> {
    /// Reads what `sieve` keeps of an object. Any other value is read whole.
    pub fn parse_sifted(text: &'a str, sieve: impl Sieve, limits: &Limits) -> Result<Self> {
        let mut json = Self::unread(text, None);
        if !json.text.trim_start().starts_with('{') {
            return Self::parse(text, None, limits);
        }
        json.check_size(0, limits)?;
        json.check_syntax()?;
        Sifter { json: &mut json, limits, at: 0, kept: 0, open: Vec::new() }.object(sieve)?;
        Ok(json)
    }
}

/// The text is known to be JSON.
struct Sifter<'s, 'a> {
    json: &'s mut Json<'a>,
    limits: &'s Limits,
    at: usize,
    /// The bytes of the members kept whole so far.
    kept: usize,
    open: Vec<usize>,
}

impl Sifter<'_, '_> {
    fn object<S: Sieve>(&mut self, sieve: S) -> Result<()> {
        self.bracket()?;
        while self.peek() != b'}' {
            let key = self.skip();
            let keep = sieve.keep(&decoded(&self.json.text[key.clone()]));
            match (keep, self.peek()) {
                (Keep::Everything, _) => {
                    let end = self.skip().end;
                    self.kept += end - key.start;
                    self.json.check_size(self.kept, self.limits)?;
                    self.lay_out(key.start..end)?;
                }
                (Keep::Sifted(inner), opener @ (b'{' | b'[')) => {
                    let (kept, nodes) = (self.kept, self.json.nodes.len());
                    self.lay_out(key)?;
                    if opener == b'{' { self.object(inner) } else { self.array(inner) }?;
                    if self.kept == kept {
                        self.json.nodes.truncate(nodes);
                    }
                }
                _ => drop(self.skip()),
            }
        }
        self.bracket()
    }

    fn array(&mut self, sieve: impl Sieve) -> Result<()> {
        self.bracket()?;
        loop {
            match self.peek() {
                b']' => return self.bracket(),
                b'{' => self.object(sieve)?,
                _ => drop(self.skip()),
            }
        }
    }

    /// Moves to the next key, value or closing bracket, and gives its first byte.
    fn peek(&mut self) -> u8 {
        let rest = self.json.text[self.at..].trim_start_matches([' ', '\t', '\n', '\r', ',', ':']);
        self.at = self.json.text.len() - rest.len();
        rest.as_bytes()[0]
    }

    /// Moves past one key or value, and gives its span.
    fn skip(&mut self) -> Range<usize> {
        let start = self.at;
        let mut values =
            serde_json::Deserializer::from_str(&self.json.text[start..]).into_iter::<IgnoredAny>();
        values.next();
        self.at += values.byte_offset();
        start..self.at
    }

    fn bracket(&mut self) -> Result<()> {
        self.peek();
        self.at += 1;
        self.lay_out(self.at - 1..self.at)
    }

    fn lay_out(&mut self, span: Range<usize>) -> Result<()> {
        self.json.lay_out(span, &mut self.open, self.limits.source_nesting)
    }
}

/// A key with a lone surrogate is none that a sieve knows.
fn decoded(quoted: &str) -> Cow<'_, str> {
    if quoted.contains('\\') {
        serde_json::from_str::<String>(quoted).unwrap_or_default().into()
    } else {
        quoted[1..quoted.len() - 1].into()
    }
}
