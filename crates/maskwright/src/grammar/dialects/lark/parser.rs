//! Parses Lark's definitions and the operators of their bodies, by recursive descent.

use rustc_hash::FxHashMap;

use super::tree::{DefKind, Definition, LarkGrammar, Node, NodeKind, is_terminal};
use crate::error::{CompileError, Limits};
use crate::grammar::build::Result;
use crate::grammar::dialects::cursor::{SourceCursor, is_in_name};
use crate::support::{Count, Fuel};

/// The fuel charged for the memory of a node.
const NODE_WORK: usize = 20;

/// A `%lark` takes more stack than a group, and counts as this many.
const GRAMMAR_LEVELS: usize = 4;

/// The grammar, and whether it has syntax that only llguidance reads.
pub fn parse<'a>(
    text: &'a str,
    limits: &Limits,
    fuel: &mut Fuel,
) -> Result<(LarkGrammar<'a>, bool)> {
    let mut reads_json_escapes = false;
    loop {
        let (depth, is_grouped, has_extensions, has_digit_class, has_json_escapes) =
            Default::default();
        let at = SourceCursor::new(text);
        let mut parser = LarkParser {
            at,
            limits,
            fuel,
            depth,
            is_grouped,
            has_extensions,
            has_digit_class,
            reads_json_escapes,
            has_json_escapes,
        };
        let grammar = parser.grammar()?;
        match parser.at.peek() {
            None if parser.has_extensions && parser.has_json_escapes => reads_json_escapes = true,
            None => return Ok((grammar, parser.has_extensions)),
            Some(_) => return Err(parser.at.expected("a definition")),
        }
    }
}

pub struct LarkParser<'a, 'b> {
    pub at: SourceCursor<'a>,
    pub limits: &'b Limits,
    pub fuel: &'b mut Fuel,
    depth: usize,
    /// Whether a bracket is open, so that the end of a line does not end the definition.
    is_grouped: bool,
    pub has_extensions: bool,
    pub has_digit_class: bool,
    /// `\b` and `\/` are escapes only to llguidance, so a file of its that has one is read again.
    pub reads_json_escapes: bool,
    pub has_json_escapes: bool,
}

impl<'a> LarkParser<'a, '_> {
    fn grammar(&mut self) -> Result<LarkGrammar<'a>> {
        let mut grammar = LarkGrammar {
            start: Node { at: self.at, kind: NodeKind::Name("start") },
            definitions: Default::default(),
            ignored: Vec::new(),
            ignores_at_start: false,
            ignores_once: false,
            has_digit_class: false,
        };
        loop {
            skip(&mut self.at, true);
            match self.at.peek() {
                None | Some('}') => {
                    return Ok(LarkGrammar { has_digit_class: self.has_digit_class, ..grammar });
                }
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
        let mut parameters = FxHashMap::default();
        if self.sees_template()? && !is_terminal(name) {
            for (at, parameter) in
                self.in_braces(|parser| Ok((parser.at, parser.name("a parameter")?)))?
            {
                if parameters.insert(parameter, parameters.len()).is_some() {
                    return Err(at.defined_twice(parameter));
                }
            }
        }
        if self.eat(".") {
            _ = self.eat("-") || self.eat("+");
            self.at.number::<u64>()?;
        }
        let (kind, suffix) = match is_terminal(name) {
            true => (DefKind::Terminal, None),
            false if parameters.is_empty() && self.eat("[") => self.attributes()?,
            false => (DefKind::Rule, None),
        };
        self.expect(":")?;
        let mut body = self.alternatives()?;
        if let Some(suffix) = suffix {
            body = self.node(at, NodeKind::Sequence(vec![body, suffix]))?;
        }
        grammar.define(name, Definition { at, kind, parameters, body })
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
            self.has_extensions = true;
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

    /// `{a, b}`.
    pub fn in_braces<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.depth += 1;
        self.at.check_depth(self.depth)?;
        self.expect("{")?;
        let mut items = Vec::new();
        while items.is_empty() || self.eat(",") {
            self.fuel.spend(NODE_WORK)?;
            items.push(read(self)?);
        }
        self.depth -= 1;
        self.at.expect("}").map(|()| items)
    }

    /// After a name, whether `{a, b}` comes, and not a counted repeat. It refuses `::_`.
    pub fn sees_template(&mut self) -> Result<bool> {
        self.skip_whitespace();
        let is_count = |rest: &str| {
            rest.trim_start()
                .starts_with(|c: char| c.is_ascii_digit() || matches!(c, ',' | '}' | '-'))
        };
        if self.at.sees("::=") {
            Err(self.at.invalid("expected `:`, found `::=`, which is GBNF or EBNF and not Lark"))
        } else if self.at.sees("::") {
            Err(parametric(self.at))
        } else {
            Ok(self.at.rest.strip_prefix('{').is_some_and(|rest| !is_count(rest)))
        }
    }

    pub fn name(&mut self, wanted: &str) -> Result<&'a str> {
        if !self.at.peek().is_some_and(|c| c.is_ascii_alphabetic() || c == '_') {
            return Err(self.at.expected(wanted));
        }
        let length = { self.at }.take_while(is_in_name).len();
        let is_before_arrow = self.at.rest[length - 1..].starts_with("->");
        let name = self.at.take(length - usize::from(is_before_arrow));
        self.has_extensions |= name.contains('-');
        Ok(name)
    }

    pub fn node(&mut self, at: SourceCursor<'a>, kind: NodeKind<'a>) -> Result<Node<'a>> {
        self.fuel.spend(NODE_WORK)?;
        match kind {
            NodeKind::Substring(_)
            | NodeKind::Tokens(_)
            | NodeKind::Json(_)
            | NodeKind::Nested(_)
            | NodeKind::And(_)
            | NodeKind::Not(_) => self.has_extensions = true,
            NodeKind::Regex { pattern, .. } => {
                self.has_digit_class |= pattern.contains(r"\d") || pattern.contains(r"\D")
            }
            _ => {}
        }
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

/// Whitespace, comments, and a backslash that joins two lines.
fn skip(at: &mut SourceCursor, skips_lines: bool) {
    loop {
        at.take_while(|c| c.is_ascii_whitespace() && (skips_lines || c != '\n'));
        if at
            .rest
            .strip_prefix('\\')
            .is_some_and(|rest| rest.trim_start_matches(' ').starts_with('\n'))
        {
            at.take_while(|c| c != '\n');
            at.take_char();
            continue;
        }
        if !at.sees("#") && !at.sees("//") {
            return;
        }
        at.take_while(|c| c != '\n');
    }
}
