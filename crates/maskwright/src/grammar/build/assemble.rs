//! Turns expressions into terminals and productions.
//!
//! From the root down, each expression becomes a terminal if it can, and otherwise a nonterminal,
//! whose parts are treated in the same way. Equal expressions become one symbol.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Result;
use super::analysis::Productions;
use super::regular::RegularAnalysis;
use super::rules::{AutomatonId, Expr, ExprId, NamedRuleId, Rules, Style};
use crate::constraint::Role;
use crate::error::CompileError;
use crate::grammar::parser::{NonterminalId, Parser, Symbol, Terminal, TerminalId, TokenCap};
use crate::grammar::style::{Program, Styled, Syntax};
use crate::json::automaton::Automaton;
use crate::lexeme::WordRange;
use crate::lexeme::string::{Language, StringRule};
use crate::support::{Count, Text};
use crate::vocabulary::Vocabulary;

/// What it costs to sort a word in and lay it out.
const WORD_WORK: usize = 80;

/// What it costs to build the program of a style.
const PROGRAM_WORK: usize = 4000;

/// A symbol whose number is not yet final, since words are numbered in their sorted order.
#[derive(Clone, Copy)]
enum DraftSymbol {
    Word(usize),
    Other(usize),
    Nonterminal(usize),
}

struct Assembler<'r, 'a> {
    rules: Rules<'a>,
    vocabulary: Option<&'r Vocabulary>,
    root: ExprId,
    regular: RegularAnalysis,
    /// The markers that spell special tokens, as their parts.
    split_markers: FxHashMap<ExprId, ExprId>,
    symbols: FxHashMap<(ExprId, Owner, Role), DraftSymbol>,
    words: IndexSet<(Role, Text), FxBuildHasher>,
    others: Vec<Terminal>,
    /// The role of each of those.
    roles: Vec<Role>,
    patterns: FxHashMap<(Language, Option<u32>, Role), DraftSymbol>,
    /// The terminal that took each automaton.
    values: FxHashMap<AutomatonId, usize>,
    styles: FxHashMap<Style, (Arc<Program>, Arc<StringRule>)>,
    /// The expression of each of the parser's rules, and its role.
    bodies: Vec<(ExprId, Role)>,
    /// The owner and the role of the expressions that are being assembled.
    owner: Owner,
    role: Role,
    provenance: Provenance,
}

/// The named rule that an expression is written in, for a traced parser. In any other it is `None`,
/// so that equal expressions in different rules share a symbol.
type Owner = Option<NamedRuleId>;

/// Where the parts of a traced parser came from.
#[derive(Default)]
pub(super) struct Provenance {
    /// For each of its rules.
    pub owners: Vec<Owner>,
    /// For the index of each JSON value among its other terminals, the number of the automaton.
    pub automata: FxHashMap<usize, AutomatonId>,
}

/// The parser of `root`. Without a vocabulary, markers are text and token names are not checked.
pub fn assemble(rules: Rules, root: ExprId, vocabulary: Option<&Vocabulary>) -> Result<Parser> {
    assemble_with(RegularAnalysis::default(), rules, root, vocabulary).map(|(parser, _)| parser)
}

/// What `regular` excludes is not folded into automata.
pub(super) fn assemble_with(
    regular: RegularAnalysis,
    mut rules: Rules,
    root: ExprId,
    vocabulary: Option<&Vocabulary>,
) -> Result<(Parser, Provenance)> {
    if let Some(undefined) = rules.named.iter().find(|named| named.body.is_none()) {
        return Err(CompileError::DanglingReference {
            at: undefined.at.clone(),
            reference: undefined.name.to_string(),
            reason: "no rule of this name is defined".into(),
        });
    }
    rules.unwind_recursion(0)?;
    let mut assembler = Assembler {
        rules,
        vocabulary,
        root,
        regular,
        split_markers: FxHashMap::default(),
        symbols: FxHashMap::default(),
        words: IndexSet::default(),
        others: Vec::new(),
        roles: Vec::new(),
        patterns: FxHashMap::default(),
        values: FxHashMap::default(),
        styles: FxHashMap::default(),
        role: Role::Content,
        bodies: Vec::new(),
        owner: None,
        provenance: Provenance::default(),
    };
    assembler.split_markers()?;
    let start = assembler.symbol(root)?;
    let mut productions = Vec::new();
    while let Some(&(body, role)) = assembler.bodies.get(productions.len()) {
        assembler.role = role;
        assembler.owner = assembler.provenance.owners.get(productions.len()).copied().flatten();
        productions.push(assembler.productions(body, DraftSymbol::Nonterminal(productions.len()))?);
    }
    let provenance = std::mem::take(&mut assembler.provenance);
    Ok((assembler.finish(start, productions)?, provenance))
}

impl Assembler<'_, '_> {
    fn split_markers(&mut self) -> Result<()> {
        let Some(vocabulary) = self.vocabulary else { return Ok(()) };
        for id in (0..self.rules.exprs.len()).map(ExprId::new) {
            if let Expr::Marker(marker) = self.rules.get(id)
                && let Some(parts) = self.rules.split_marker(&marker.clone(), vocabulary)?
            {
                self.regular.exclude(id);
                self.split_markers.insert(id, parts);
            }
        }
        Ok(())
    }

    fn symbol(&mut self, id: ExprId) -> Result<DraftSymbol> {
        if let Expr::As(role, part) = *self.rules.get(id) {
            let outer = std::mem::replace(&mut self.role, role);
            let symbol = self.symbol(part);
            self.role = outer;
            return symbol;
        }
        let id = self.split_markers.get(&id).copied().unwrap_or(id);
        let is_traced = self.rules.trace.is_some();
        let owner = match self.rules.get(id) {
            Expr::Rule(number) if is_traced => Some(*number),
            Expr::Json(_) => None,
            _ => self.owner,
        };
        if let Some(&known) = self.symbols.get(&(id, owner, self.role)) {
            return Ok(known);
        }
        let symbol = self.terminal(id)?.unwrap_or_else(|| {
            self.bodies.push((id, self.role));
            self.provenance.owners.extend(is_traced.then_some(owner));
            DraftSymbol::Nonterminal(self.bodies.len() - 1)
        });
        self.symbols.insert((id, owner, self.role), symbol);
        Ok(symbol)
    }

    /// The terminal for an expression, or `None` if it needs a nonterminal. So do the empty text
    /// and an expression that matches nothing.
    fn terminal(&mut self, id: ExprId) -> Result<Option<DraftSymbol>> {
        let (language, max_tokens) = match self.rules.get(id).clone() {
            Expr::Text(text) | Expr::Marker(text) => {
                self.rules.fuel.spend(WORD_WORK)?;
                return Ok((!text.is_empty())
                    .then(|| DraftSymbol::Word(self.words.insert_full((self.role, text)).0)));
            }
            Expr::Json(number) => {
                let is_traced = self.rules.trace.is_some();
                self.provenance.automata.extend(is_traced.then_some((self.others.len(), number)));
                let terminal = self.value(number)?;
                return Ok(Some(self.other(terminal)));
            }
            Expr::Tokens(set) => {
                self.rules.fuel.spend(set.search_work())?;
                return Ok(set.terminal(self.vocabulary)?.map(|terminal| self.other(terminal)));
            }
            Expr::FreeText(text) if text.max_tokens == Some(0) => return Ok(None),
            Expr::FreeText(text) => (
                Some(text.language(self.vocabulary, self.rules.languages, self.rules.fuel)?),
                text.max_tokens,
            ),
            Expr::Capped(language, max_tokens) => (Some(language), Some(max_tokens)),
            Expr::Language(_) | Expr::Class(_) => (self.rules.language_of(id)?, None),
            Expr::Rule(_) => (None, None),
            _ => match self.regular.of(id, &self.rules) {
                Some(info) if info.is_pattern && !info.calls_looping_rule => {
                    (self.rules.small_language(id, info, id == self.root)?, None)
                }
                _ => (None, None),
            },
        };
        language.map_or(Ok(None), |language| self.pattern(language, max_tokens))
    }

    fn value(&mut self, number: AutomatonId) -> Result<Terminal> {
        // The same value may stand in two roles.
        let first = *self.values.entry(number).or_insert(self.others.len());
        if let Some(terminal) = self.others.get(first) {
            return Ok(terminal.clone());
        }
        let (automaton, style) = &mut self.rules.automata[number.index()];
        let automaton = std::mem::replace(automaton, Automaton::empty());
        let Some((style, syntax)) = style.and_then(|it| Some((it, Syntax::of(it.style)?))) else {
            return Ok(Terminal::Json(automaton));
        };
        if !self.styles.contains_key(&style) {
            self.rules.fuel.spend(PROGRAM_WORK)?;
            let Language { dfa, length } = self.rules.runs_of_whitespace(style.longest_gap)?;
            let gap = self.rules.languages.rule(Some(&dfa), length, self.rules.fuel)?;
            let program = Program::new(syntax, style.root, self.vocabulary);
            self.styles.insert(style, (program.into(), gap.expect("a run may be empty")));
        }
        let (program, gap) = self.styles[&style].clone();
        Ok(Terminal::Styled(Styled { automaton, program, gap }))
    }

    fn pattern(
        &mut self,
        language: Language,
        max_tokens: Option<u32>,
    ) -> Result<Option<DraftSymbol>> {
        let key = (language, max_tokens, self.role);
        if let Some(&known) = self.patterns.get(&key) {
            return Ok(Some(known));
        }
        let rule = self.rules.languages.rule(Some(&key.0.dfa), key.0.length, self.rules.fuel)?;
        let Some(rule) = rule else { return Ok(None) };
        self.rules.fuel.spend(max_tokens.map_or(0, |_| rule.memory() / 8))?;
        let cap = max_tokens.map(|max_tokens| TokenCap::new(max_tokens, &rule));
        let symbol = self.other(Terminal::Pattern { rule, cap });
        self.patterns.insert(key, symbol);
        Ok(Some(symbol))
    }

    fn other(&mut self, terminal: Terminal) -> DraftSymbol {
        self.others.push(terminal);
        self.roles.push(self.role);
        DraftSymbol::Other(self.others.len() - 1)
    }

    fn productions(&mut self, id: ExprId, own: DraftSymbol) -> Result<Vec<Vec<DraftSymbol>>> {
        let expr = match self.rules.get(id).clone() {
            Expr::Repeat(part, count) => match self.rules.halve(part, count)? {
                Some(smaller) => smaller,
                None => return self.loop_productions(part, count, own),
            },
            expr => expr,
        };
        Ok(match expr {
            Expr::Rule(number) => {
                let body = self.rules.named[number.index()].body;
                vec![body.into_iter().map(|body| self.symbol(body)).collect::<Result<_>>()?]
            }
            Expr::Choice(parts) => {
                parts.into_iter().map(|part| Ok(vec![self.symbol(part)?])).collect::<Result<_>>()?
            }
            Expr::Sequence(parts) => vec![self.sequence(&parts)?],
            Expr::Text(_) | Expr::Marker(_) | Expr::FreeText(_) => vec![Vec::new()],
            _ => Vec::new(),
        })
    }

    /// Adjacent parts that are all regular become one terminal.
    fn sequence(&mut self, parts: &[ExprId]) -> Result<Vec<DraftSymbol>> {
        let flagged = Vec::from_iter(parts.iter().map(|&part| (part, self.can_join(part))));
        let mut symbols = Vec::new();
        for run in flagged.chunk_by(|a, b| a.1 && b.1) {
            let run = Vec::from_iter(run.iter().map(|&(part, _)| part));
            let mut joined = None;
            if (2..parts.len()).contains(&run.len()) {
                let id = self.rules.add(Expr::Sequence(run.clone()))?;
                joined = self.terminal(id)?;
            }
            match joined {
                Some(symbol) => symbols.push(symbol),
                None => symbols.extend(
                    run.into_iter().map(|part| self.symbol(part)).collect::<Result<Vec<_>>>()?,
                ),
            }
        }
        Ok(symbols)
    }

    /// The left-recursive productions of `part*` or `part+`. `([a-z] | call)*` is first rewritten
    /// as `(call | [a-z]+)*`, so that a token does not cross a terminal at each of its letters.
    fn loop_productions(
        &mut self,
        part: ExprId,
        count: Count,
        own: DraftSymbol,
    ) -> Result<Vec<Vec<DraftSymbol>>> {
        let mut body = part;
        if let (Expr::Rule(number), None) = (self.rules.get(part), &self.rules.trace) {
            body = self.rules.named[number.index()].body.unwrap_or(part);
        }
        let mut turn = part;
        if let Expr::Choice(choices) = self.rules.get(body).clone() {
            let (simple, mut others): (Vec<_>, Vec<_>) =
                choices.into_iter().partition(|&choice| self.can_join(choice));
            if !simple.is_empty() && !others.is_empty() {
                let simple = self.rules.add(Expr::Choice(simple))?;
                others.push(self.rules.add(Expr::Repeat(simple, Count { min: 1, max: u64::MAX }))?);
                turn = self.rules.add(Expr::Choice(others))?;
            }
        }
        let turn = self.symbol(turn)?;
        Ok(vec![if count.min == 0 { Vec::new() } else { vec![turn] }, vec![own, turn]])
    }

    fn can_join(&mut self, id: ExprId) -> bool {
        self.regular.of(id, &self.rules).is_some_and(|info| !info.calls_looping_rule)
    }

    fn finish(self, start: DraftSymbol, productions: Vec<Vec<Vec<DraftSymbol>>>) -> Result<Parser> {
        let mut sorted = Vec::from_iter(self.words.into_iter().enumerate());
        sorted.sort_unstable_by(|a, b| a.1.cmp(&b.1));
        let mut ranks = vec![0; sorted.len()];
        (0..).zip(&sorted).for_each(|(rank, (index, _))| ranks[*index] = rank);
        let number = |symbol: DraftSymbol| match symbol {
            DraftSymbol::Word(index) => Symbol::Terminal(TerminalId(ranks[index])),
            DraftSymbol::Other(index) => Symbol::Terminal(TerminalId::new(ranks.len() + index)),
            DraftSymbol::Nonterminal(index) => Symbol::Nonterminal(NonterminalId::new(index)),
        };
        let of_rule = |rule: Vec<Vec<DraftSymbol>>| {
            rule.into_iter().map(|symbols| symbols.into_iter().map(number).collect()).collect()
        };
        let productions = Productions {
            start: number(start),
            rules: productions.into_iter().map(of_rule).collect(),
        };
        let vocabulary = self.vocabulary.filter(|_| !self.rules.automata.is_empty());
        let markers = self.styles.values().flat_map(|(it, _)| it.markers()).map(|it| it.text);
        let control_tokens =
            vocabulary.map(|it| self.rules.control_tokens(markers, it)).unwrap_or_default();
        let Rules { limits, fuel, exprs, named, .. } = self.rules;
        let name_of = |rule: NonterminalId| match exprs[self.bodies[rule.index()].0.index()] {
            Expr::Rule(number) => Some(&named[number.index()]),
            _ => None,
        };
        let mut end = 0;
        let word_lists = sorted.chunk_by(|a, b| a.1.0 == b.1.0).map(|list| {
            let start = end;
            end += list.len() as u32;
            WordRange { start, end, matched: 0 }
        });
        let word_lists = word_lists.collect();
        let roles = sorted.iter().map(|(_, (role, _))| *role).chain(self.roles).collect();
        let words = sorted.into_iter().map(|(_, (_, word))| word).collect();
        let productions = productions.without_dead(name_of, fuel)?;
        let parser = productions.into_parser(words, self.others, limits, fuel)?;
        Ok(Parser { control_tokens, word_lists, roles, ..parser })
    }
}
