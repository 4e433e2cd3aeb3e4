//! xgrammar's macros: sets of tokens, substrings, regexes, and free text in which a trigger starts
//! a rule.
//!
//! ```text
//! TagDispatch(("<a>", call))  -->  (text without "<a>", "<a>", call)*, text without "<a>"
//! ```

use super::regex::{self, RegexOptions};
use super::{EbnfParser, dotted_name, skip_whitespace};
use crate::constraint::{FreeText, TokenName, TokenSet};
use crate::error::Limit;
use crate::grammar::build::{Expr, ExprId, Result};
use crate::grammar::dialects::cursor::{SourceCursor, is_in_name};
use crate::lexeme::string::Chunks;
use crate::support::{Count, Text};

const MACROS: [&str; 6] =
    ["Token", "ExcludeToken", "TagDispatch", "TokenTagDispatch", "Regex", "Substring"];

/// The arguments of a dispatch, whose triggers are texts or tokens.
struct Dispatch<T> {
    triggers: Vec<T>,
    /// The rule after each trigger.
    rules: Vec<ExprId>,
    excludes: Vec<T>,
    loops: bool,
}

impl EbnfParser<'_, '_, '_> {
    pub(super) fn is_macro(&self, name: &str) -> bool {
        !self.is_gbnf && MACROS.contains(&name) && !self.heads.contains(name)
    }

    pub(super) fn call(&mut self, name: &str, at: SourceCursor) -> Result<ExprId> {
        match name {
            "Token" | "ExcludeToken" => {
                let tokens = self.tuple(Self::id)?;
                if tokens.is_empty() {
                    return Err(at.invalid(format!("`{name}` needs at least one id")));
                }
                self.tokens(tokens, name == "ExcludeToken", at)
            }
            "TagDispatch" => self.text_dispatch(),
            "TokenTagDispatch" => self.token_dispatch(at),
            "Substring" => self.substring(at),
            _ => self.regex(at),
        }
    }

    fn substring(&mut self, at: SourceCursor) -> Result<ExprId> {
        let chunks = Chunks::Listed(self.tuple(Self::literal)?);
        let dfa = chunks.substrings(self.rules.fuel).map_err(|_| at.past(Limit::CompileWork))?;
        self.rules.add(Expr::Language(dfa.into()))
    }

    fn regex(&mut self, at: SourceCursor) -> Result<ExprId> {
        let (mut pattern, mut flags, mut is_json_string) = (None, None, None);
        self.tuple(|parser| {
            let (at, name) = (parser.at, parser.at.take_while(is_in_name));
            let is_repeated = match name {
                "" if at.sees("\"") && pattern.is_none() => {
                    return parser.literal().map(|text| pattern = Some((text, at)));
                }
                "flags" => {
                    parser.expect("=")?;
                    flags.replace(parser.flags()?).is_some()
                }
                "json_string" => {
                    parser.expect("=")?;
                    is_json_string.replace(parser.boolean()?).is_some()
                }
                _ => return Err(at.expected("one pattern, `flags` or `json_string`")),
            };
            if is_repeated { Err(at.defined_twice(name)) } else { Ok(()) }
        })?;
        let (pattern, opening) = pattern.ok_or_else(|| at.invalid("`Regex` needs a pattern"))?;
        let options = RegexOptions {
            ignores_case: flags.as_ref().is_some_and(|flags| flags.contains('i')),
            dot_takes_newline: flags.is_none_or(|flags| flags.contains('s')),
            is_json_string: is_json_string == Some(true),
        };
        regex::read(&pattern, options, self.rules)
            .map_err(|error| error.map_location(|at| self.locate(&at, &pattern, opening)))
    }

    fn flags(&mut self) -> Result<Text> {
        let (at, flags) = (self.at, self.literal()?);
        match flags.chars().find(|&flag| !"isu".contains(flag)) {
            Some(flag) => Err(at.invalid(format!("expected `i`, `s` or `u`, found {flag:?}"))),
            None => Ok(flags),
        }
    }

    fn text_dispatch(&mut self) -> Result<ExprId> {
        let Dispatch { triggers, rules, excludes, loops } = self.dispatch(Self::marker)?;
        let free = FreeText { stops: triggers.clone(), excludes, ..FreeText::default() };
        let mut calls = Vec::new();
        for (trigger, rule) in triggers.into_iter().zip(rules) {
            let size = free.stops.iter().chain(&free.excludes).map(|text| 2 + text.len() / 8).sum();
            self.rules.fuel.spend(size)?;
            let text = FreeText { before: Some(trigger.clone()), ..free.clone() };
            let text = self.rules.add(Expr::FreeText(text))?;
            let trigger = self.rules.add(Expr::Marker(trigger))?;
            calls.push(self.rules.add(Expr::Sequence(vec![text, trigger, rule]))?);
        }
        let free = self.rules.add(Expr::FreeText(free))?;
        self.calls_and_then(calls, free, loops)
    }

    fn token_dispatch(&mut self, at: SourceCursor) -> Result<ExprId> {
        let Dispatch { triggers, rules, excludes, loops } = self.dispatch(Self::id)?;
        let other = self.tokens([&triggers[..], &excludes].concat(), true, at)?;
        let free = self.rules.add(Expr::Repeat(other, Count::ANY))?;
        let mut calls = Vec::new();
        for (trigger, rule) in triggers.into_iter().zip(rules) {
            let trigger = self.tokens(vec![trigger], false, at)?;
            calls.push(self.rules.add(Expr::Sequence(vec![free, trigger, rule]))?);
        }
        self.calls_and_then(calls, free, loops)
    }

    /// Any number of calls and then free text or, with no loop, one call or only free text.
    fn calls_and_then(&mut self, calls: Vec<ExprId>, free: ExprId, loops: bool) -> Result<ExprId> {
        let call = self.rules.add(Expr::Choice(calls))?;
        if !loops {
            return self.rules.add(Expr::Choice(vec![call, free]));
        }
        let calls = self.rules.add(Expr::Repeat(call, Count::ANY))?;
        self.rules.add(Expr::Sequence(vec![calls, free]))
    }

    fn dispatch<T>(&mut self, trigger: fn(&mut Self) -> Result<T>) -> Result<Dispatch<T>> {
        let mut all = Dispatch { triggers: vec![], rules: vec![], excludes: vec![], loops: true };
        self.tuple(|parser| {
            if parser.eat("(") {
                all.triggers.push(trigger(parser)?);
                parser.expect(",")?;
                let at = parser.at;
                all.rules.push(match dotted_name(&mut parser.at) {
                    "" => return Err(at.expected("the name of a rule")),
                    name => parser.reference(name, at)?,
                });
                parser.eat(",");
                parser.expect(")")
            } else if parser.eat("excludes") {
                parser.expect("=")?;
                parser.tuple(trigger).map(|excludes| all.excludes.extend(excludes))
            } else if parser.eat("loop_after_dispatch") {
                parser.expect("=")?;
                parser.boolean().map(|loops| all.loops = loops)
            } else {
                Err(parser.at.expected("`(trigger, rule)`, `excludes` or `loop_after_dispatch`"))
            }
        })?;
        Ok(all)
    }

    fn tuple<T>(&mut self, mut element: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut elements = Vec::new();
        while !self.eat(")") {
            self.rules.fuel.spend(8)?;
            elements.push(element(self)?);
            if !self.eat(",") && !self.at.sees(")") {
                return Err(self.at.expected("`,` or `)`"));
            }
        }
        Ok(elements)
    }

    fn boolean(&mut self) -> Result<bool> {
        if self.eat("false") { Ok(false) } else { self.expect("true").map(|()| true) }
    }

    fn id(&mut self) -> Result<TokenName> {
        self.at.number().map(|id| TokenName::Ids(id..=id))
    }

    fn marker(&mut self) -> Result<Text> {
        let (at, text) = (self.at, self.literal()?);
        if text.is_empty() { Err(at.invalid("the text must not be empty")) } else { Ok(text) }
    }

    fn tokens(
        &mut self,
        tokens: Vec<TokenName>,
        is_negated: bool,
        at: SourceCursor,
    ) -> Result<ExprId> {
        self.rules.add(Expr::Tokens(TokenSet { tokens, is_negated, at: at.location() }))
    }

    /// Takes this punctuation, if it comes next, with the whitespace around it.
    fn eat(&mut self, punctuation: &str) -> bool {
        skip_whitespace(&mut self.at);
        let is_there = self.at.eat(punctuation);
        skip_whitespace(&mut self.at);
        is_there
    }

    fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { self.at.expect(punctuation) }
    }
}
