//! Statements that start with `%`, and the attributes of rules.

use super::common;
use super::parser::LarkParser;
use super::tree::{DefKind, Definition, LarkGrammar, Node, NodeKind};
use crate::grammar::build::Result;
use crate::grammar::dialects::cursor::SourceCursor;
use crate::support::json_tree::{Json, Shape};

impl<'a> LarkParser<'a, '_> {
    pub fn directive(&mut self, grammar: &mut LarkGrammar<'a>) -> Result<()> {
        let at = self.at;
        self.at.take_char();
        match self.name("a directive")? {
            "ignore" => self.alternatives().map(|node| grammar.ignored.push(node)),
            "import" => self.import(grammar),
            "llguidance" => self.options(grammar, at),
            name @ ("declare" | "override" | "extend") => Err(at.unsupported(
                format!("`%{name}` is not supported"),
                "define each rule and terminal once, in full",
            )),
            name => Err(at.invalid(format!(
                "expected `%ignore`, `%import` or `%llguidance`, found `%{name}`"
            ))),
        }
    }

    /// `common.NAME`, `common.NAME -> ALIAS` or `common (NAME, NAME)`.
    fn import(&mut self, grammar: &mut LarkGrammar<'a>) -> Result<()> {
        self.skip_whitespace();
        let at = self.at;
        if !self.name("`common`").is_ok_and(|module| module == "common") {
            return Err(at.unsupported("only `common` can be imported", "copy the definitions in"));
        }
        if !self.eat("(") {
            self.expect(".")?;
            return self.import_terminal(grammar);
        }
        self.import_terminal(grammar)?;
        while self.eat(",") {
            self.import_terminal(grammar)?;
        }
        self.expect(")")
    }

    fn import_terminal(&mut self, grammar: &mut LarkGrammar<'a>) -> Result<()> {
        let (at, name) = (self.at, self.name("a terminal")?);
        let common = common::terminal(name)
            .ok_or_else(|| at.dangling(name, "`common` has no such terminal"))?;
        let name = if self.eat("->") { self.name("an alias")? } else { name };
        let body = self.node(at, NodeKind::Common(common))?;
        grammar.define(
            name,
            Definition { at, kind: DefKind::Terminal, parameters: Default::default(), body },
        )
    }

    fn options(&mut self, grammar: &mut LarkGrammar, at: SourceCursor) -> Result<()> {
        self.has_extensions = true;
        let json = Json::parse(self.json()?, None, self.limits);
        let json = json.map_err(|error| error.within(&at.location()))?;
        if !json.root().is_object() {
            return Err(at.invalid("expected an object of options"));
        }
        for (name, value) in json.root().entries() {
            match (name, value.shape()) {
                ("allow_initial_skip", Shape::Boolean(is_on)) => grammar.ignores_at_start = is_on,
                ("ignore_once", Shape::Boolean(is_on)) => grammar.ignores_once = is_on,
                // Masks never force one tokenisation, and text is always UTF-8.
                ("no_forcing", Shape::Boolean(_))
                | ("allow_invalid_utf8", Shape::Boolean(false)) => {}
                _ => {
                    let reason = format!("the option `{name}` is not supported with this value");
                    let hint = "set only `allow_initial_skip`, `ignore_once` and `no_forcing`, \
                                to true or false";
                    return Err(at.unsupported(reason, hint));
                }
            }
        }
        Ok(())
    }

    /// Reads up to the closing `]`. Gives the kind of rule, and the suffix that follows its body.
    pub fn attributes(&mut self) -> Result<(DefKind, Option<Node<'a>>)> {
        self.has_extensions = true;
        let (mut is_lazy, mut suffix, mut max_tokens) = (false, None, None);
        while !self.eat("]") {
            let (at, name) = (self.at, self.name("an attribute")?);
            let refuse = |why, hint| Err(at.unsupported(format!("`{name}` {why}"), hint));
            match name {
                "lazy" => is_lazy = true,
                "suffix" if suffix.is_some() => return Err(at.defined_twice(name)),
                "suffix" => suffix = Some(self.expect("=").and_then(|()| self.value())?),
                // A capture names a part of the output, and does not constrain it.
                "capture" | "stop_capture" if self.eat("=") => _ = self.string()?,
                "capture" => {}
                "stop" => return refuse("takes back text that was written", "use `suffix`"),
                "max_tokens" => match self.expect("=").and_then(|()| self.at.number())? {
                    0 => return Err(at.invalid("`max_tokens` must be at least 1")),
                    most => max_tokens = Some(most),
                },
                "temperature" => return refuse("cannot be set by a mask", "set it in the sampler"),
                _ => return Err(at.invalid(format!("`{name}` is not a known attribute"))),
            }
            if !self.eat(",") && !self.at.sees("]") {
                return Err(self.at.expected("`,` or `]`"));
            }
        }
        is_lazy |= suffix.is_some();
        let is_special = is_lazy || max_tokens.is_some();
        Ok((
            if is_special { DefKind::Special { is_lazy, max_tokens } } else { DefKind::Rule },
            suffix,
        ))
    }
}
