//! The leaves of a body: literals, regexes, names, tokens and schemas.

use serde::de::IgnoredAny;

use super::parser::{LarkParser, parametric};
use super::tree::{Node, NodeKind};
use crate::constraint::{TokenName, TokenSet};
use crate::grammar::build::Result;
use crate::grammar::dialects::cursor::is_in_name;
use crate::lexeme::string::{CharSet, Chunks};
use crate::support::json_tree::{Json, Value, locate_error};
use crate::support::{Fuel, Text};

impl<'a> LarkParser<'a, '_> {
    pub fn value(&mut self) -> Result<Node<'a>> {
        let at = self.at;
        let kind = match at.peek() {
            Some('"') => self.literal()?,
            Some('/') => return self.regex(),
            Some('<') => NodeKind::Tokens(Box::new(self.tokens()?)),
            Some('%') => self.inline()?,
            Some('@') => {
                let reason = "a reference to another grammar is not supported";
                return Err(at.unsupported(reason, "put it in place with `%lark` or `%json`"));
            }
            _ => {
                let name = self.name("a literal, a regex, a group, a token or a name")?;
                match self.sees_template()? {
                    true => NodeKind::Template(
                        self.node(at, NodeKind::Name(name))?.into(),
                        self.in_braces(Self::value)?,
                    ),
                    false => NodeKind::Name(name),
                }
            }
        };
        self.node(at, kind)
    }

    /// `"text"`, `"text"i` or `"a".."z"`.
    fn literal(&mut self) -> Result<NodeKind<'a>> {
        let (at, text) = (self.at, self.string()?);
        if !self.flags("i").is_empty() {
            return Ok(NodeKind::Caseless(text));
        }
        if !self.eat("..") {
            self.has_extensions |= text.is_empty();
            return Ok(if text.is_empty() {
                NodeKind::Sequence(vec![])
            } else {
                NodeKind::Literal(text)
            });
        }
        match (text.parse::<char>(), self.string()?.parse::<char>()) {
            (Ok(first), Ok(last)) if first <= last => {
                Ok(NodeKind::Range(CharSet::range(first.into(), last.into())))
            }
            (Ok(_), Ok(_)) => Err(at.invalid("the range ends before it starts")),
            _ => Err(at.invalid("expected one character at each end of the range")),
        }
    }

    pub fn string(&mut self) -> Result<Text> {
        self.at.expect("\"")?;
        let mut text = String::new();
        loop {
            text.push_str(self.at.take_while(|c| !matches!(c, '"' | '\\' | '\n')));
            if !self.at.sees("\\") {
                return self.at.expect("\"").map(|()| text.into());
            }
            text.push(self.escape()?);
        }
    }

    fn escape(&mut self) -> Result<char> {
        let at = self.at;
        self.at.take_char();
        let letter = self.at;
        let code = match self.at.take_char() {
            Some('x') => self.at.hex(2)?,
            Some('U') => self.at.hex(8)?,
            Some('u') => match self.at.hex(4)? {
                high @ 0xD800..0xDC00 if self.at.eat("\\u") => match self.at.hex(4)? {
                    low @ 0xDC00..0xE000 => 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00),
                    _ => high,
                },
                code => code,
            },
            Some('b') if self.reads_json_escapes => 0x08,
            Some('/') if self.reads_json_escapes => '/'.into(),
            Some('t') => 0x09,
            Some('n') => 0x0A,
            Some('f') => 0x0C,
            Some('r') => 0x0D,
            Some(punctuation @ ('"' | '\\')) => punctuation.into(),
            None | Some('\n') => return Err(letter.expected("a character after `\\`")),
            // As in the `lark` package, the backslash then stands for itself.
            Some(c) => {
                self.has_json_escapes |= matches!(c, 'b' | '/');
                self.at = letter;
                '\\'.into()
            }
        };
        at.character(code)
    }

    fn regex(&mut self) -> Result<Node<'a>> {
        let opening = self.at;
        self.at.take_char();
        let start = self.at;
        while !self.at.sees("/") {
            self.at.eat("\\");
            self.at.take_char().ok_or_else(|| opening.invalid("expected a `/` to close this"))?;
        }
        let pattern = &start.rest[..start.rest.len() - self.at.rest.len()];
        self.at.take_char();
        let (at, flags) = (self.at, self.flags("imsuxl"));
        if flags.contains('l') {
            return Err(at.unsupported("the flag `l` depends on a locale", "leave it out"));
        }
        self.node(start, NodeKind::Regex { pattern, flags })
    }

    /// The word that comes next, if it is made of these letters. Another word is a name.
    fn flags(&mut self, letters: &str) -> &'a str {
        let word = { self.at }.take_while(|c| is_in_name(c) && c != '-');
        self.at.take(if word.chars().all(|c| letters.contains(c)) { word.len() } else { 0 })
    }

    /// `<name>`, `<[1,5-9]>`, `<[^1,5-9]>` or `<[*]>`.
    fn tokens(&mut self) -> Result<TokenSet> {
        let start = self.at;
        let mut set = TokenSet { tokens: Vec::new(), is_negated: false, at: start.location() };
        if self.at.eat("<[*]>") {
            set.is_negated = true;
        } else if self.at.eat("<[") {
            set.is_negated = self.at.eat("^");
            while set.tokens.is_empty() || self.eat(",") && !self.at.sees("]") {
                let (at, first) = (self.at, self.at.number()?);
                let last = if self.eat("-") { self.at.number()? } else { first };
                if first > last {
                    return Err(at.invalid("the range ends before it starts"));
                }
                self.fuel.spend(size_of::<TokenName>() / 8)?;
                set.tokens.push(TokenName::Ids(first..=last));
            }
            self.at.expect("]>")?;
        } else {
            self.at.take_char();
            let inside = self.at.take_while(|c| !c.is_whitespace() && !matches!(c, '<' | '>'));
            self.at.expect(">")?;
            set.tokens.push(TokenName::Spelled(start.rest[..inside.len() + 2].into()));
        }
        Ok(set)
    }

    /// A value that starts with `%`.
    fn inline(&mut self) -> Result<NodeKind<'a>> {
        let at = self.at;
        self.at.take_char();
        match self.name("`json`, `regex` or `lark`")? {
            "json" => self.json().map(NodeKind::Json),
            "regex" => {
                let json = Json::parse(self.json()?, None, self.limits);
                let chunks = json.and_then(|json| chunks(json.root(), self.fuel));
                chunks.map(NodeKind::Substring).map_err(|error| error.within(&at.location()))
            }
            "if" => Err(parametric(at)),
            "int_ranges" => Err(
                at.unsupported("`%int_ranges` is not supported", "write it as a regex or as rules")
            ),
            name => {
                Err(at.invalid(format!("expected `%json`, `%regex` or `%lark`, found `%{name}`")))
            }
        }
    }

    /// The text of the JSON value that comes next.
    pub fn json(&mut self) -> Result<&'a str> {
        self.at.take_while(char::is_whitespace);
        let mut values = serde_json::Deserializer::from_str(self.at.rest).into_iter::<IgnoredAny>();
        let error = match values.next() {
            Some(Ok(_)) => return Ok(self.at.take(values.byte_offset())),
            Some(Err(error)) => error,
            None => return Err(self.at.expected("JSON")),
        };
        let (offset, reason) = locate_error(self.at.rest, &error);
        self.at.take(offset);
        Err(self.at.invalid(format!("malformed JSON: {reason}")))
    }
}

/// The object after `%regex`.
fn chunks(object: Value, fuel: &mut Fuel) -> Result<Chunks> {
    let text =
        |value: Value| value.as_str().map(Text::from).ok_or_else(|| value.expected("a string"));
    let entries = object.is_object().then(|| object.entries()).into_iter().flatten();
    match Vec::from_iter(entries.take(2))[..] {
        [("substring_chars", value)] => text(value).map(Chunks::Chars),
        [("substring_words", value)] => text(value).map(Chunks::Words),
        [("substring_chunks", value)] if value.is_array() => {
            let each = value
                .items()
                .map(|item| fuel.spend(8).map_err(Into::into).and_then(|()| text(item)));
            each.collect::<Result<_>>().map(Chunks::Listed)
        }
        [("substring_chunks", value)] => Err(value.expected("an array of strings")),
        _ => Err(object.invalid(
            "expected one of `substring_chars`, `substring_words` and `substring_chunks`",
        )),
    }
}
