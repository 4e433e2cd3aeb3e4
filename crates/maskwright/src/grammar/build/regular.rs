//! Finds the regular parts of a grammar, and compiles them to DFAs.
//!
//! A mask is quick to find within one DFA and slower across many. But each state of a DFA costs a
//! mask of its own, so a rule with a loop, such as a name or a string, stays one terminal that all
//! its uses share. It is inlined only into a repeat, where the parser would otherwise have to
//! follow every way of splitting the text:
//!
//! ```text
//! name ::= [a-z]+
//! pair ::= name "=" name     -->  the DFA of `name`, the word "=", and the same DFA again
//! list ::= (name " "?)*      -->  one DFA
//! ```

use rustc_hash::FxHashMap;

use super::Result;
use super::rules::{Expr, ExprId, Rules};
use crate::lexeme::string::{
    Ast, CharSet, Language, PatternArena, UNROLLED_SIZE, move_counts_to_length,
};
use crate::support::{Count, Fuel, saturate};

/// An expression that is larger or deeper than this is matched in parts.
const LARGEST: u64 = 4000;
const DEEPEST: usize = 100;

/// What an automaton may cost before its expression is matched in parts: so much, and so much more
/// for each unit of size.
const BASE_WORK: u64 = 100_000;
const WORK_PER_UNIT: u64 = 100;

/// What is known of a regular expression.
#[derive(Clone, Copy, Default)]
pub struct RegularInfo {
    /// Its size with rules copied in, and repeats counted once.
    size: u64,
    depth: usize,
    /// Whether it is more than a few fixed texts, which are quicker as words.
    pub is_pattern: bool,
    has_loop: bool,
    /// Whether it calls a rule that has a loop, other than in a repeat.
    pub calls_looping_rule: bool,
}

/// What is known of each expression, or `None` if it is not regular. It is filled on demand.
#[derive(Default)]
pub struct RegularAnalysis {
    known: FxHashMap<ExprId, Option<RegularInfo>>,
}

impl RegularAnalysis {
    /// Treats an expression as not regular, so that nothing that holds it becomes a DFA.
    pub fn exclude(&mut self, id: ExprId) {
        self.known.insert(id, None);
    }

    pub fn of(&mut self, id: ExprId, rules: &Rules) -> Option<RegularInfo> {
        self.at_depth(id, 0, rules)
    }

    fn at_depth(&mut self, id: ExprId, depth: usize, rules: &Rules) -> Option<RegularInfo> {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        if depth == DEEPEST {
            return None;
        }
        // An expression that meets itself on the way down is recursive.
        self.known.insert(id, None);
        let mut of = |part: ExprId| self.at_depth(part, depth + 1, rules);
        let mut info = match rules.get(id) {
            Expr::Text(text) | Expr::Marker(text) => {
                RegularInfo { size: text.len() as u64, ..RegularInfo::default() }
            }
            Expr::Class(_) => RegularInfo { is_pattern: true, ..RegularInfo::default() },
            Expr::Sequence(parts) | Expr::Choice(parts) => parts
                .iter()
                .try_fold(RegularInfo::default(), |all, &part| Some(all.and(of(part)?)))?,
            Expr::Repeat(part, count) => {
                let loops = count.max > 1;
                let repeat =
                    RegularInfo { is_pattern: loops, has_loop: loops, ..Default::default() };
                let info = of(*part)?.and(repeat);
                RegularInfo { calls_looping_rule: info.calls_looping_rule && !loops, ..info }
            }
            Expr::Rule(number) => {
                let body = of(rules.named[number.index()].body?)?;
                RegularInfo { calls_looping_rule: body.has_loop, ..body }
            }
            Expr::Language(Language { dfa, length: Count::ANY }) => {
                let size = dfa.memory() as u64 / 32;
                let looping = RegularInfo { has_loop: true, size, ..RegularInfo::default() };
                RegularInfo { is_pattern: true, calls_looping_rule: true, ..looping }
            }
            Expr::Language(_)
            | Expr::Capped(..)
            | Expr::FreeText(_)
            | Expr::Tokens(_)
            | Expr::Json(_)
            | Expr::As(..) => return None,
        };
        (info.size, info.depth) = (info.size.saturating_add(1), info.depth + 1);
        let info = (info.depth < DEEPEST).then_some(info);
        self.known.insert(id, info);
        info
    }
}

impl RegularInfo {
    fn and(self, other: Self) -> Self {
        Self {
            size: self.size.saturating_add(other.size),
            depth: self.depth.max(other.depth),
            is_pattern: self.is_pattern || other.is_pattern,
            has_loop: self.has_loop || other.has_loop,
            calls_looping_rule: self.calls_looping_rule || other.calls_looping_rule,
        }
    }
}

impl Rules<'_> {
    /// The automaton of an expression, or `None` if it is not regular. Markers count as text.
    pub fn language_of(&mut self, id: ExprId) -> Result<Option<Language>> {
        if let Expr::Language(language) = self.get(id) {
            return Ok(Some(language.clone()));
        }
        let Some(info) = RegularAnalysis::default().of(id, self) else { return Ok(None) };
        self.fuel.spend(saturate(info.size.saturating_mul(10)))?;
        let mut arena = PatternArena::new();
        let ast = self.whole_text(id, &mut arena);
        Ok(Some(Language::of_ast(&ast, &arena, Count::ANY, self.fuel)?))
    }

    /// The automaton of any expression that is regular and small enough to be matched as a whole.
    pub fn one_language(
        &mut self,
        id: ExprId,
        regular: &mut RegularAnalysis,
    ) -> Result<Option<Language>> {
        // Tracing wraps a regex in a rule.
        if let Expr::Language(language) = self.get(self.body_of(id)) {
            return Ok(Some(language.clone()));
        }
        regular.of(id, self).map_or(Ok(None), |info| self.small_language(id, info, false))
    }

    /// The automaton of a regular expression, unless it is better matched in parts.
    pub(super) fn small_language(
        &mut self,
        id: ExprId,
        info: RegularInfo,
        is_whole_text: bool,
    ) -> Result<Option<Language>> {
        if info.size > LARGEST {
            return Ok(None);
        }
        let mut arena = PatternArena::new();
        let mut ast = self.whole_text(id, &mut arena);
        let is_counted = is_whole_text || ast.unrolled_size() > UNROLLED_SIZE;
        let length =
            if is_counted { move_counts_to_length(&mut ast, &mut arena) } else { Count::ANY };
        let size = ast.unrolled_size();
        self.fuel.spend(saturate(10 * info.size))?;
        if size > LARGEST {
            return Ok(None);
        }
        let ranges = arena.sets.iter().map(|set| set.wide.len() as u64).sum::<u64>();
        let allowance = BASE_WORK + WORK_PER_UNIT * (size + ranges);
        let mut fuel = Fuel::new(allowance);
        let language = Language::of_ast(&ast, &arena, length, &mut fuel).ok();
        self.fuel.spend((allowance - fuel.left()) as usize)?;
        Ok(language)
    }

    fn whole_text(&self, id: ExprId, arena: &mut PatternArena) -> Ast {
        let mut parts = vec![Ast::Start];
        self.append(id, arena, &mut parts);
        parts.push(Ast::End);
        Ast::Sequence(parts)
    }

    fn append(&self, id: ExprId, arena: &mut PatternArena, out: &mut Vec<Ast>) {
        let mut alone = |part: ExprId| {
            let mut parts = Vec::new();
            self.append(part, arena, &mut parts);
            if parts.len() == 1 { parts.remove(0) } else { Ast::Sequence(parts) }
        };
        match self.get(id) {
            Expr::Text(text) | Expr::Marker(text) => out.extend(arena.spell(text)),
            Expr::Class(set) => out.push(arena.set(set.clone())),
            Expr::Language(language) => out.push(arena.automaton(&language.dfa)),
            Expr::Sequence(parts) => parts.iter().for_each(|&part| self.append(part, arena, out)),
            Expr::Choice(parts) if !parts.is_empty() => {
                out.push(Ast::Choice(parts.iter().map(|&part| alone(part)).collect()))
            }
            Expr::Repeat(part, count) if !count.is_empty() => {
                out.push(Ast::Repeat(Box::new(alone(*part)), *count))
            }
            Expr::Rule(number) => match self.named[number.index()].body {
                Some(body) => self.append(body, arena, out),
                None => out.push(arena.set(CharSet::default())),
            },
            _ => out.push(arena.set(CharSet::default())),
        }
    }
}
