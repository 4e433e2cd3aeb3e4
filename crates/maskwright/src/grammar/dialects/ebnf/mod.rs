//! llama.cpp's GBNF and xgrammar's EBNF.
//!
//! One recursive-descent parser takes the features of both. The dialect matters only where they
//! give the same text different meanings: long `\x` escapes, dots in names, empty classes and
//! macros.

mod characters;
mod macros;
mod regex;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::constraint::{GrammarSyntax, TokenName, TokenSet};
use crate::grammar::build::{Expr, ExprId, Result, Rules};
use crate::grammar::dialects::cursor::{SourceCursor, is_in_name};
use crate::lexeme::string::CharSet;

pub fn read(text: &str, syntax: GrammarSyntax, rules: &mut Rules) -> Result<ExprId> {
    rules.fuel.spend(text.len())?;
    let lines = text.lines().map(|line| SourceCursor::new(line.trim_start()));
    let mut parser = EbnfParser {
        at: SourceCursor::new(text),
        is_gbnf: syntax == GrammarSyntax::Gbnf,
        heads: lines.filter_map(|mut line| head(&mut line)).map(|(name, _)| name).collect(),
        named: FxHashMap::default(),
        defined: FxHashSet::default(),
        height: 0,
        rules,
    };
    skip_whitespace(&mut parser.at);
    while parser.at.peek().is_some() {
        parser.rule()?;
    }
    if !parser.defined.contains("root") {
        let reason = "a grammar starts at the rule of this name";
        return Err(SourceCursor::new(text).dangling("root", reason));
    }
    Ok(parser.named["root"])
}

struct EbnfParser<'a, 'r, 'c> {
    at: SourceCursor<'a>,
    is_gbnf: bool,
    /// The names that start a line with `::=`, known in advance to tell `a.b` from `a . b`, and a
    /// rule called `Token` from the macro.
    heads: FxHashSet<&'a str>,
    named: FxHashMap<&'a str, ExprId>,
    defined: FxHashSet<&'a str>,
    /// How deep the expressions of the innermost open group nest so far. `a**` nests without any
    /// parentheses, so the depth of recursion alone would not bound it.
    height: usize,
    rules: &'r mut Rules<'c>,
}

impl<'a> EbnfParser<'a, '_, '_> {
    fn rule(&mut self) -> Result<()> {
        let at = self.at;
        let Some((name, attributes)) = head(&mut self.at) else {
            if dotted_name(&mut self.at).is_empty() {
                return Err(at.expected("an item or the name of a rule"));
            }
            skip_whitespace(&mut self.at);
            return Err(self.at.expected("`::=`"));
        };
        if !attributes.is_empty() {
            let reason = format!("the rule's attributes `{attributes}` are not supported");
            return Err(at.unsupported(reason, "use a counted repeat, or `lazy` in a Lark grammar"));
        }
        if !self.defined.insert(name) {
            return Err(at.defined_twice(name));
        }
        let (rule, body) = (self.reference(name, at)?, self.alternatives(0)?);
        self.rules.define(rule, body, at.location());
        // xgrammar uses a lookahead only to speed up its masks. Its parser never checks one.
        if self.at.eat("(=") {
            self.alternatives(1)?;
            self.at.expect(")")?;
            skip_whitespace(&mut self.at);
        }
        Ok(())
    }

    fn alternatives(&mut self, depth: usize) -> Result<ExprId> {
        self.at.check_depth(depth)?;
        let mut choices = vec![self.sequence(depth)?];
        while self.at.eat("|") {
            choices.push(self.sequence(depth)?);
        }
        self.rules.add(Expr::Choice(choices))
    }

    fn sequence(&mut self, depth: usize) -> Result<ExprId> {
        let mut parts = Vec::new();
        skip_whitespace(&mut self.at);
        while !matches!(self.at.peek(), None | Some('|' | ')'))
            && !self.at.sees("(=")
            && head(&mut { self.at }).is_none()
        {
            parts.push(self.repeated(depth)?);
        }
        self.rules.add(Expr::Sequence(parts))
    }

    fn repeated(&mut self, depth: usize) -> Result<ExprId> {
        let beside = std::mem::take(&mut self.height);
        let mut expr = self.item(depth)?;
        for stacked in 0.. {
            skip_whitespace(&mut self.at);
            let count = match self.at.quantifier() {
                Some(count) => count,
                None if self.at.sees("{") => self.at.braced_count()?,
                None => break,
            };
            self.height += stacked.min(1);
            self.at.check_depth(self.height)?;
            expr = self.rules.add(Expr::Repeat(expr, count))?;
        }
        self.height = self.height.max(beside);
        Ok(expr)
    }

    fn item(&mut self, depth: usize) -> Result<ExprId> {
        let at = self.at;
        let expr = match at.peek() {
            Some('"') => match self.literal()? {
                text if text.is_empty() => Expr::Sequence(Vec::new()),
                text => Expr::Marker(text),
            },
            Some('[') => Expr::Class(self.class()?),
            Some('<' | '!') => Expr::Tokens(self.token()?),
            Some('(') => {
                self.at.take_char();
                let group = self.alternatives(depth + 1)?;
                self.height += 1;
                return self.at.expect(")").map(|()| group);
            }
            _ => match self.name() {
                "" if self.at.eat(".") => Expr::Class(CharSet::all()),
                "" => return Err(at.expected("a literal, a class, a group, a token or a name")),
                name if self.is_macro(name) => return self.call(name, at),
                name => return self.reference(name, at),
            },
        };
        self.rules.add(expr)
    }

    /// `<[5]>` or `<think>`, perhaps after `!`.
    fn token(&mut self) -> Result<TokenSet> {
        let at = self.at.location();
        let is_negated = self.at.eat("!");
        let start = self.at.rest;
        self.at.expect("<")?;
        let token = if self.at.eat("[") {
            let id = self.at.number()?;
            self.at.expect("]>")?;
            TokenName::Ids(id..=id)
        } else {
            let inside = self.at.take_while(|c| !matches!(c, '>' | '\n'));
            self.at.expect(">")?;
            TokenName::Spelled(start[..inside.len() + 2].into())
        };
        Ok(TokenSet { tokens: vec![token], is_negated, at })
    }

    fn name(&mut self) -> &'a str {
        let dotted = dotted_name(&mut { self.at });
        if !self.is_gbnf && self.heads.contains(dotted) {
            self.at.take(dotted.len())
        } else {
            self.at.take_while(is_in_name)
        }
    }

    fn reference(&mut self, name: &'a str, at: SourceCursor) -> Result<ExprId> {
        if let Some(&rule) = self.named.get(name) {
            return Ok(rule);
        }
        let rule = self.rules.declare(name, at.location())?;
        self.named.insert(name, rule);
        Ok(rule)
    }
}

/// Reads `name ::=` or `name[attributes] ::=`, and moves only if it is there.
fn head<'a>(at: &mut SourceCursor<'a>) -> Option<(&'a str, &'a str)> {
    let mut ahead = *at;
    let name = Some(dotted_name(&mut ahead)).filter(|name| !name.is_empty())?;
    let mut attributes = "";
    if ahead.eat("[") {
        attributes = ahead.take_while(|c| !matches!(c, ']' | '\n'));
        ahead.eat("]");
    }
    skip_whitespace(&mut ahead);
    ahead.eat("::=").then(|| *at = ahead).map(|()| (name, attributes))
}

/// A name with up to this many dots is seen whole. Looking further along `a.a.a` at each of its
/// items would take quadratic time.
const MAX_DOTS: usize = 16;

fn dotted_name<'a>(at: &mut SourceCursor<'a>) -> &'a str {
    let start = at.rest;
    for _ in 0..=MAX_DOTS {
        if at.take_while(is_in_name).is_empty() || !at.eat(".") {
            break;
        }
    }
    &start[..start.len() - at.rest.len()]
}

/// Skips comments and line ends too: a rule goes on until the next one starts.
fn skip_whitespace(at: &mut SourceCursor) {
    at.take_while(|c| c.is_ascii_whitespace());
    while at.eat("#") {
        at.take_while(|c| !matches!(c, '\n' | '\r'));
        at.take_while(|c| c.is_ascii_whitespace());
    }
}
