//! Parses Lark's definitions and the operators of their bodies, by recursive descent.

use super::tree::{DefKind, Definition, LarkGrammar, Node, NodeKind, is_terminal};
use crate::error::{CompileError, Limits};
use crate::grammar::build::Result;
use crate::grammar::dialects::cursor::{SourceCursor, is_in_name};
use crate::support::{Count, Fuel};

/// The fuel charged for the memory of a node.
const NODE_WORK: usize = 20;

/// A `%lark` takes more stack than a group, and counts as this many.
const GRAMMAR_LEVELS: usize = 4;

pub fn parse<'a>(text: &'a str, limits: &Limits, fuel: &mut Fuel) -> Result<LarkGrammar<'a>> {
    let mut parser =
        LarkParser { at: SourceCursor::new(text), limits, fuel, depth: 0, is_grouped: false };
    let grammar = parser.grammar()?;
    parser.at.peek().map_or(Ok(grammar), |_| Err(parser.at.expected("a definition")))
}

pub struct LarkParser<'a, 'b> {
    pub at: SourceCursor<'a>,
    pub limits: &'b Limits,
    pub fuel: &'b mut Fuel,
    depth: usize,
    /// Whether a bracket is open, so that the end of a line does not end the definition.
    is_grouped: bool,
}

impl<'a> LarkParser<'a, '_> {
    fn grammar(&mut self) -> Result<LarkGrammar<'a>> {
        let mut grammar = LarkGrammar {
            start: Node { at: self.at, kind: NodeKind::Name("start") },
            definitions: Default::default(),
            ignored: Vec::new(),
            ignores_at_start: false,
            ignores_once: false,
        };
        loop {
            skip(&mut self.at, true);
            match self.at.peek() {
                None | Some('}') => return Ok(grammar),
                Some('%') => self.directive(&mut grammar)?,
                Some(_) => self.definition(&mut grammar)?,
            }
            self.skip_whitespace();
            if !matches!(self.at.peek(), None | Some('\n' | '}')) {
                return Err(self.at.expected("the end of the line"));
            }
        }
    }

    fn definition(&mut self, grammar: &mut LarkGrammar<'a>) -> Result<()> {
        // These prefixes shape a parse tree, and a priority picks among trees. We build none.
        self.at.take_while(|c| matches!(c, '!' | '?'));
        let (at, name) = (self.at, self.name("a rule, a terminal or a directive")?);
        self.refuse_parameters()?;
        if self.eat(".") {
            _ = self.eat("-") || self.eat("+");
            self.at.number::<u64>()?;
        }
        let suffix = if !is_terminal(name) && self.eat("[") { self.attributes()? } else { None };
        self.expect(":")?;
        let body = self.alternatives()?;
        let (kind, body) = match suffix {
            Some(suffix) => (DefKind::Lazy, self.node(at, NodeKind::Sequence(vec![body, suffix]))?),
            None => (if is_terminal(name) { DefKind::Terminal } else { DefKind::Rule }, body),
        };
        grammar.define(name, Definition { at, kind, body })
    }

    pub fn alternatives(&mut self) -> Result<Node<'a>> {
        let mut choices = Vec::new();
        loop {
            let mut conjuncts = vec![self.sequence()?];
            while self.eat("&") {
                conjuncts.push(self.sequence()?);
            }
            choices.push(self.join(conjuncts, NodeKind::And)?);
            if self.eat("->") {
                self.name("an alias")?;
            }
            let mut ahead = self.at;
            skip(&mut ahead, true);
            if !ahead.eat("|") {
                return self.join(choices, NodeKind::Choice);
            }
            self.at = ahead;
        }
    }

    fn sequence(&mut self) -> Result<Node<'a>> {
        let mut parts = Vec::new();
        loop {
            self.skip_whitespace();
            if matches!(self.at.peek(), None | Some('\n' | '|' | '&' | ')' | ']' | '}' | '-')) {
                return self.join(parts, NodeKind::Sequence);
            }
            parts.push(self.repeated()?);
        }
    }

    fn repeated(&mut self) -> Result<Node<'a>> {
        let at = self.at;
        let is_negated = self.eat("~");
        let mut node = self.item()?;
        if is_negated {
            node = self.node(at, NodeKind::Not(Box::new(node)))?;
        }
        match self.count()? {
            Some(count) => self.node(at, NodeKind::Repeat(Box::new(node), count)),
            None => Ok(node),
        }
    }

    fn count(&mut self) -> Result<Option<Count>> {
        self.skip_whitespace();
        let at = self.at;
        if self.at.sees("{") {
            return self.at.braced_count().map(Some);
        }
        if self.eat("~") && self.at.sees_digit() {
            let min = self.at.number()?;
            let max = if self.eat("..") { self.at.number()? } else { min };
            return at.count(min, max).map(Some);
        }
        self.at = at;
        Ok(self.at.quantifier())
    }

    fn item(&mut self) -> Result<Node<'a>> {
        let at = self.at;
        let kind = if self.at.eat("(") {
            return self.inside(")", Self::alternatives);
        } else if self.at.eat("[") {
            let body = self.inside("]", Self::alternatives)?;
            NodeKind::Repeat(Box::new(body), Count { min: 0, max: 1 })
        } else if self.eat("%lark") {
            self.expect("{")?;
            NodeKind::Nested(Box::new(self.inside("}", Self::grammar)?))
        } else {
            return self.value();
        };
        self.node(at, kind)
    }

    fn inside<T>(&mut self, closer: &str, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        let levels = if closer == "}" { GRAMMAR_LEVELS } else { 1 };
        self.depth += levels;
        self.at.check_depth(self.depth)?;
        let was_grouped = std::mem::replace(&mut self.is_grouped, closer != "}");
        let inside = read(self)?;
        self.skip_whitespace();
        self.at.expect(closer)?;
        (self.depth, self.is_grouped) = (self.depth - levels, was_grouped);
        Ok(inside)
    }

    /// Refuses `name{a, b}` and `name::_`, and leaves a counted repeat.
    pub fn refuse_parameters(&mut self) -> Result<()> {
        self.skip_whitespace();
        let is_count = |rest: &str| {
            rest.trim_start().starts_with(|c: char| c.is_ascii_digit() || matches!(c, ',' | '}'))
        };
        if self.at.sees("::=") {
            Err(self.at.invalid("expected `:`, found `::=`, which is GBNF or EBNF and not Lark"))
        } else if self.at.sees("::") {
            Err(parametric(self.at))
        } else if self.at.rest.strip_prefix('{').is_some_and(|rest| !is_count(rest)) {
            Err(self.at.unsupported("templates are not supported", "write a rule for each use"))
        } else {
            Ok(())
        }
    }

    pub fn name(&mut self, wanted: &str) -> Result<&'a str> {
        if !self.at.peek().is_some_and(|c| c.is_ascii_alphabetic() || c == '_') {
            return Err(self.at.expected(wanted));
        }
        let length = { self.at }.take_while(is_in_name).len();
        let is_before_arrow = self.at.rest[length - 1..].starts_with("->");
        Ok(self.at.take(length - usize::from(is_before_arrow)))
    }

    pub fn node(&mut self, at: SourceCursor<'a>, kind: NodeKind<'a>) -> Result<Node<'a>> {
        self.fuel.spend(NODE_WORK)?;
        Ok(Node { at, kind })
    }

    fn join(
        &mut self,
        parts: Vec<Node<'a>>,
        kind: fn(Vec<Node<'a>>) -> NodeKind<'a>,
    ) -> Result<Node<'a>> {
        match <[Node; 1]>::try_from(parts) {
            Ok([only]) => Ok(only),
            Err(parts) => self.node(parts.first().map_or(self.at, |first| first.at), kind(parts)),
        }
    }

    /// Takes this punctuation, if it comes next, with the whitespace around it.
    pub fn eat(&mut self, punctuation: &str) -> bool {
        self.skip_whitespace();
        let is_there = self.at.eat(punctuation);
        self.skip_whitespace();
        is_there
    }

    pub fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { self.at.expect(punctuation) }
    }

    pub fn skip_whitespace(&mut self) {
        skip(&mut self.at, self.is_grouped);
    }
}

pub fn parametric(at: SourceCursor) -> CompileError {
    at.unsupported("parametric rules are not supported", "write a rule for each value")
}

fn skip(at: &mut SourceCursor, skips_lines: bool) {
    loop {
        at.take_while(|c| c.is_ascii_whitespace() && (skips_lines || c != '\n'));
        if !at.sees("#") && !at.sees("//") {
            return;
        }
        at.take_while(|c| c != '\n');
    }
}
