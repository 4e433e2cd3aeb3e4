//! Describes each terminal to the [`Lexer`]: its texts, and by which rule a match of it ends.
//!
//! `&`, `~` and `lazy` have no expression of their own, and are computed on DFAs.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::joined::joined;
use super::tree::{DefKind, LarkGrammar, Node, NodeKind};
use crate::error::{GROUP_DEPTH, Limit};
use crate::grammar::build::lexer::{Kind, Lexer, Lexing, Terminal, TerminalId};
use crate::grammar::build::{Expr, ExprId, Result, Rules};
use crate::grammar::dialects::cursor::SourceCursor;
use crate::grammar::dialects::regex;
use crate::lexeme::string::{CharSet, Dfa, DigitClass, Language, TerminalRegex};
use crate::support::{Fuel, Text};

/// A group is up to three nodes deep: a repeat, a choice and a sequence.
pub const GROUP_NODES: usize = 3;

pub struct Terminals<'g, 'a> {
    grammar: &'g LarkGrammar<'a>,
    lexing: Lexing,
    known: FxHashMap<Key<'a>, TerminalId>,
    /// How regexes read `\d` here.
    digits: DigitClass,
    /// `None` for a terminal that is being built.
    named: FxHashMap<(&'a str, DigitClass), Option<ExprId>>,
    automata: FxHashMap<ExprId, Arc<Dfa>>,
    /// How many nodes deep the recursion is. A terminal within a terminal counts as a group.
    depth: usize,
}

/// Equal for terminals that are written alike.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Name(&'a str),
    Word(Text, Vec<Text>),
    Piece(ExprId),
    Caseless(Text),
    Regex(&'a str, &'a str),
    Place(*const Node<'a>),
}

impl<'g, 'a> Terminals<'g, 'a> {
    pub fn new(grammar: &'g LarkGrammar<'a>, lexing: Lexing) -> Self {
        let (known, named, automata, depth) = Default::default();
        Self { grammar, lexing, known, digits: DigitClass::Both, named, automata, depth }
    }

    /// The words of a terminal that is only fixed texts. The longest of them that matches is taken.
    pub fn words(
        &mut self,
        node: &Node<'a>,
        lexer: &mut Lexer,
        rules: &mut Rules,
    ) -> Result<Option<Vec<TerminalId>>> {
        let mut texts = Vec::new();
        if !self.gather_words(node, 0, &mut texts, rules.fuel)? {
            return Ok(None);
        }
        texts.sort_unstable();
        texts.dedup();
        let mut words = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            // Together, the longer ones are its rivals anyway.
            let longer = texts[index + 1..].iter().take_while(|_| self.lexing == Lexing::Apart);
            let extensions =
                Vec::from_iter(longer.map_while(|it| it.strip_prefix(&**text)).map(Text::from));
            rules.fuel.spend(extensions.iter().map(|it| 10 + 10 * it.len()).sum())?;
            let key = Key::Word(text.clone(), extensions.clone());
            let plain = if text.is_empty() {
                Expr::Sequence(Vec::new())
            } else {
                Expr::Marker(text.clone())
            };
            let (plain, kind) = (rules.add(plain)?, Kind::Word { text: text.clone(), extensions });
            let terminal = || Terminal { kind, ..Terminal::whole(plain, node.at.location()) };
            words.push(*self.known.entry(key).or_insert_with(|| lexer.terminal(terminal())));
        }
        Ok(Some(words))
    }

    fn gather_words(
        &self,
        node: &Node<'a>,
        depth: usize,
        texts: &mut Vec<Text>,
        fuel: &mut Fuel,
    ) -> Result<bool> {
        fuel.spend(4)?;
        let inner = match &node.kind {
            _ if depth > GROUP_DEPTH => return Ok(false),
            NodeKind::Literal(text) => {
                texts.push(text.clone());
                &[]
            }
            NodeKind::Sequence(parts) if parts.is_empty() => {
                texts.push("".into());
                &[]
            }
            NodeKind::Choice(choices) => &choices[..],
            NodeKind::Name(name) if self.grammar.kind_of(node) == Some(DefKind::Terminal) => {
                std::slice::from_ref(&self.grammar.definitions[name].body)
            }
            _ => return Ok(false),
        };
        inner
            .iter()
            .try_fold(true, |all, node| Ok(all && self.gather_words(node, depth + 1, texts, fuel)?))
    }

    /// Any terminal, as one automaton. `depth` is that of its use.
    pub fn pattern(
        &mut self,
        node: &Node<'a>,
        depth: usize,
        lexer: &mut Lexer,
        rules: &mut Rules,
    ) -> Result<TerminalId> {
        let key = match node.kind {
            NodeKind::Name(name) => Key::Name(name),
            NodeKind::Caseless(ref text) => Key::Caseless(text.clone()),
            NodeKind::Regex { pattern, flags } => Key::Regex(pattern, flags),
            _ => Key::Place(node),
        };
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        self.depth = depth;
        let definition = node.name().and_then(|name| self.grammar.definitions.get(name));
        let at = definition.map_or(node.at, |it| it.at);
        let terminal = match definition.map(|it| (it.kind, &it.body)) {
            Some((DefKind::Special { is_lazy, max_tokens }, body)) => {
                self.special(body, is_lazy, max_tokens, at, rules)?
            }
            _ => self.ordinary(node, at, rules)?,
        };
        let terminal =
            lexer.terminal(Terminal { name: node.name().unwrap_or_default().into(), ..terminal });
        Ok(*self.known.entry(key).or_insert(terminal))
    }

    /// The plain texts of a terminal, or of a part of one, whose use is at this depth.
    pub fn texts(&mut self, node: &Node<'a>, depth: usize, rules: &mut Rules) -> Result<ExprId> {
        self.depth = depth;
        self.part(node, rules)
    }

    /// A special token in a terminal or, if it `is_text`, what stands between two.
    pub fn piece(
        &mut self,
        plain: ExprId,
        is_text: bool,
        at: SourceCursor,
        lexer: &mut Lexer,
        rules: &mut Rules,
    ) -> Result<TerminalId> {
        if let Some(&known) = self.known.get(&Key::Piece(plain)) {
            return Ok(known);
        }
        let mut terminal = Terminal { is_piece: true, ..Terminal::whole(plain, at.location()) };
        if is_text {
            terminal.kind =
                Kind::Longest { language: self.language(plain, at, rules)?, is_lazy: false };
        }
        Ok(*self.known.entry(Key::Piece(plain)).or_insert(lexer.terminal(terminal)))
    }

    fn ordinary(
        &mut self,
        node: &Node<'a>,
        at: SourceCursor,
        rules: &mut Rules,
    ) -> Result<Terminal> {
        let Some(regex) =
            joined(node, self.grammar, self.lexing, DigitClass::Unicode, self.depth, rules.fuel)?
        else {
            let terminal = self.longest(node, at, rules)?;
            return if self.lexing == Lexing::Apart {
                Err(at.past(Limit::SourceNesting))
            } else {
                Ok(terminal)
            };
        };
        // llguidance has neither lookaround nor non-greedy repeats, so those mean what they do in Lark.
        match regex.ast.widths().min == 0 || self.lexing == Lexing::Together && regex.is_plain() {
            true => self.longest(node, at, rules),
            false => self.first_match(regex, node, at, rules),
        }
    }

    fn first_match(
        &mut self,
        mut regex: TerminalRegex,
        node: &Node<'a>,
        at: SourceCursor,
        rules: &mut Rules,
    ) -> Result<Terminal> {
        if regex.reach_behind() > 1 {
            return Err(at.unsupported(
                "a lookbehind may see more than one character before this terminal",
                "shorten it, or put what it looks at in the terminal",
            ));
        }
        // The plain texts of any other regex are never written.
        let plain = if regex.is_plain() {
            self.part(node, rules)?
        } else {
            rules.add(Expr::Class(CharSet::all()))?
        };
        let (length, mut written) = (regex.take_length(), None);
        if self.grammar.has_digit_class
            && let Some(mut narrow) =
                joined(node, self.grammar, self.lexing, DigitClass::Both, self.depth, rules.fuel)?
            && narrow.take_length() == length
            && narrow.arena.sets != regex.arena.sets
        {
            written = Some(narrow.outline(rules.fuel)?);
        }
        Ok(Terminal {
            kind: Kind::FirstMatch { regex, length },
            written,
            ..Terminal::whole(plain, at.location())
        })
    }

    fn longest(
        &mut self,
        node: &Node<'a>,
        at: SourceCursor,
        rules: &mut Rules,
    ) -> Result<Terminal> {
        let plain = self.part(node, rules)?;
        let (mut language, mut written) = (self.language(plain, at, rules)?, None);
        if self.grammar.has_digit_class && !matches!(node.kind, NodeKind::Substring(_)) {
            let wide = self.part_to_rule_out(node, rules)?;
            let narrow = std::mem::replace(&mut language, self.language(wide, at, rules)?);
            written = (narrow != language).then_some(narrow.dfa);
        }
        Ok(Terminal {
            kind: Kind::Longest { language, is_lazy: false },
            written,
            ..Terminal::whole(plain, at.location())
        })
    }

    /// A rule that is lazy, or has a cap in tokens.
    fn special(
        &mut self,
        body: &Node<'a>,
        is_lazy: bool,
        max_tokens: Option<u32>,
        at: SourceCursor,
        rules: &mut Rules,
    ) -> Result<Terminal> {
        let all =
            if is_lazy { self.part_to_rule_out(body, rules)? } else { self.part(body, rules)? };
        let language = match is_lazy {
            true => Language::from(self.automaton(all, at, rules)?.shortest_matches(rules.fuel)?),
            false => self.language(all, at, rules)?,
        };
        let plain = rules.add(match max_tokens {
            Some(most) => Expr::Capped(language.clone(), most),
            None => Expr::Language(language.clone()),
        })?;
        Ok(Terminal {
            kind: Kind::Longest { language, is_lazy },
            max_tokens,
            ..Terminal::whole(plain, at.location())
        })
    }

    fn parts(&mut self, nodes: &[Node<'a>], rules: &mut Rules) -> Result<Vec<ExprId>> {
        nodes.iter().map(|node| self.part(node, rules)).collect()
    }

    /// The plain texts of a terminal or of a part of one.
    fn part(&mut self, node: &Node<'a>, rules: &mut Rules) -> Result<ExprId> {
        node.at.check_depth((self.depth / GROUP_NODES).saturating_sub(1))?;
        self.depth += 1;
        let part = match &node.kind {
            NodeKind::Sequence(parts) => self.parts(parts, rules).map(Expr::Sequence),
            NodeKind::Choice(choices) => self.parts(choices, rules).map(Expr::Choice),
            NodeKind::Repeat(body, count) => {
                self.part(body, rules).map(|it| Expr::Repeat(it, *count))
            }
            _ => self.item(node, rules).map(|item| Expr::Sequence(vec![item])),
        };
        self.depth -= 1;
        rules.add(part?)
    }

    fn item(&mut self, node: &Node<'a>, rules: &mut Rules) -> Result<ExprId> {
        let expr = match &node.kind {
            NodeKind::Literal(text) => Expr::Marker(text.clone()),
            NodeKind::Caseless(text) => {
                let classes =
                    text.chars().map(|c| rules.add(Expr::Class(CharSet::only(c).in_any_case())));
                Expr::Sequence(classes.collect::<Result<_>>()?)
            }
            NodeKind::Range(set) => Expr::Class(set.clone()),
            NodeKind::Regex { pattern, flags } => {
                return regex::read_terminal(pattern, flags, self.digits, node.at, rules);
            }
            NodeKind::Common(common) => {
                return regex::read_terminal(common.pattern, "", self.digits, node.at, rules);
            }
            NodeKind::Substring(chunks) => {
                Expr::Language(Language::from(chunks.substrings(rules.fuel)?))
            }
            NodeKind::Name(name)
                if matches!(self.grammar.kind_of(node), None | Some(DefKind::Terminal)) =>
            {
                return self.named(name, node.at, rules);
            }
            NodeKind::And(parts) => {
                let mut common = Dfa::any();
                for part in self.parts(parts, rules)? {
                    common =
                        common.intersect(&*self.automaton(part, node.at, rules)?, rules.fuel)?;
                }
                Expr::Language(Language::from(common))
            }
            NodeKind::Not(part) => {
                let part = self.part_to_rule_out(part, rules)?;
                Expr::Language(Language::from(
                    self.automaton(part, node.at, rules)?.complement(rules.fuel)?,
                ))
            }
            _ => {
                return Err(node.at.invalid(
                    "expected a literal, a regex or a terminal: a rule, a token, `%json` or `%lark` cannot \
                     stand in a terminal, in a rule with `lazy`, `suffix` or `max_tokens`, or under `&` or `~`",
                ));
            }
        };
        rules.add(expr)
    }

    /// Builds a terminal whose matches are excluded, as under `~`. Its `\d` takes all of Unicode's
    /// digits: the usual narrowing to `[0-9]` would exclude too few texts.
    fn part_to_rule_out(&mut self, node: &Node<'a>, rules: &mut Rules) -> Result<ExprId> {
        let outer = std::mem::replace(&mut self.digits, DigitClass::Unicode);
        let part = self.part(node, rules);
        self.digits = outer;
        part
    }

    fn named(&mut self, name: &'a str, at: SourceCursor, rules: &mut Rules) -> Result<ExprId> {
        if let Some(known) = self.named.get(&(name, self.digits)) {
            let reason = || format!("the terminal `{name}` refers to itself, as only a rule may");
            return known.ok_or_else(|| at.invalid(reason()));
        }
        let Some(definition) = self.grammar.definitions.get(name) else {
            return Err(at.dangling(name, "no rule or terminal has this name"));
        };
        self.named.insert((name, self.digits), None);
        self.depth += GROUP_NODES;
        let body = self.part(&definition.body, rules)?;
        self.depth -= GROUP_NODES;
        let rule = rules.declare(name, definition.at.location())?;
        rules.define(rule, body, definition.at.location());
        self.named.insert((name, self.digits), Some(rule));
        Ok(rule)
    }

    /// One automaton, with a large count as a length if it can be.
    fn language(&mut self, expr: ExprId, at: SourceCursor, rules: &mut Rules) -> Result<Language> {
        let small = rules.one_language(expr, &mut Default::default())?;
        small.map_or_else(|| whole_language(expr, at, rules), Ok)
    }

    /// One automaton, with any counted length unrolled.
    fn automaton(&mut self, expr: ExprId, at: SourceCursor, rules: &mut Rules) -> Result<Arc<Dfa>> {
        if let Some(dfa) = self.automata.get(&expr) {
            return Ok(dfa.clone());
        }
        let Language { dfa, length } = whole_language(expr, at, rules)?;
        let dfa = Arc::new(Dfa::of_length(length, rules.fuel)?.intersect(&dfa, rules.fuel)?);
        self.automata.insert(expr, dfa.clone());
        Ok(dfa)
    }
}

fn whole_language(expr: ExprId, at: SourceCursor, rules: &mut Rules) -> Result<Language> {
    rules.language_of(expr)?.ok_or_else(|| {
        at.unsupported(
            "a terminal is one automaton, and this one is too large",
            "lower its counts, or simplify it",
        )
    })
}
