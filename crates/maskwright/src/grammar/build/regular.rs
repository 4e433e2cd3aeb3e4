//! Finds the parts of a grammar that an automaton can match, and builds those automata.
//!
//! A mask is quick to find within one automaton and slower across many. But each state of an
//! automaton costs a mask of its own, so a rule with a loop, such as a name or a string, stays
//! one terminal that all its uses share. It is copied only into a repeat, where the parser would
//! have to follow every way of splitting `(word " "?)*`.

use rustc_hash::FxHashMap;

use super::Result;
use super::rules::{Expr, ExprId, Rules};
use crate::constraint::FreeText;
use crate::lexeme::string::{self, CharSet, Language, Tables};
use crate::support::{Count, Fuel, Text};
use crate::vocabulary::Vocabulary;

/// An expression that is larger or deeper than this is matched in parts.
const LARGEST: u64 = 4000;
const DEEPEST: usize = 100;

/// What an automaton may cost before its expression is matched in parts: so much, and so much more
/// for each unit of size.
const BASE_WORK: u64 = 100_000;
const WORK_PER_UNIT: u64 = 100;

/// Up to this size, counts stay in a terminal's automaton. Its masks can then skip the tokens that
/// need not leave it.
const UNROLLED_SIZE: u64 = 64;

/// What is known of a regular expression.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// Its size with rules copied in, and repeats counted once.
    size: u64,
    depth: usize,
    /// Whether it is more than a few fixed texts, which are quicker as words.
    pub is_pattern: bool,
    has_loop: bool,
    /// Whether it calls a rule that has a loop, other than in a repeat.
    pub calls_lexeme: bool,
}

/// The shape of each expression, or `None` if it is not regular.
#[derive(Default)]
pub struct Shapes {
    known: FxHashMap<ExprId, Option<Shape>>,
}

impl Shapes {
    pub fn exclude(&mut self, id: ExprId) {
        self.known.insert(id, None);
    }

    pub fn of(&mut self, id: ExprId, rules: &Rules) -> Option<Shape> {
        self.at_depth(id, 0, rules)
    }

    fn at_depth(&mut self, id: ExprId, depth: usize, rules: &Rules) -> Option<Shape> {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        if depth == DEEPEST {
            return None;
        }
        // An expression that meets itself on the way down is recursive.
        self.known.insert(id, None);
        let mut of = |part: ExprId| self.at_depth(part, depth + 1, rules);
        let mut shape = match rules.get(id) {
            Expr::Text(text) | Expr::Marker(text) => {
                Shape { size: text.len() as u64, ..Shape::default() }
            }
            Expr::Class(_) => Shape { is_pattern: true, ..Shape::default() },
            Expr::Sequence(parts) | Expr::Choice(parts) => {
                parts.iter().try_fold(Shape::default(), |all, &part| Some(all.and(of(part)?)))?
            }
            Expr::Repeat(part, count) => {
                let loops = count.max > 1;
                let shape = of(*part)?.and(Shape {
                    is_pattern: loops,
                    has_loop: loops,
                    ..Shape::default()
                });
                Shape { calls_lexeme: shape.calls_lexeme && !loops, ..shape }
            }
            Expr::Rule(number) => {
                let body = of(rules.named[*number as usize].body?)?;
                Shape { calls_lexeme: body.has_loop, ..body }
            }
            Expr::Language(Language { dfa, length: Count::ANY }) => {
                let size = dfa.memory() as u64 / 32;
                Shape { size, depth: 0, is_pattern: true, has_loop: true, calls_lexeme: true }
            }
            Expr::Language(_) | Expr::FreeText(_) | Expr::Tokens(_) | Expr::Json(_) => return None,
        };
        (shape.size, shape.depth) = (shape.size.saturating_add(1), shape.depth + 1);
        let shape = (shape.depth < DEEPEST).then_some(shape);
        self.known.insert(id, shape);
        shape
    }
}

impl Shape {
    fn and(self, other: Self) -> Self {
        Self {
            size: self.size.saturating_add(other.size),
            depth: self.depth.max(other.depth),
            is_pattern: self.is_pattern || other.is_pattern,
            has_loop: self.has_loop || other.has_loop,
            calls_lexeme: self.calls_lexeme || other.calls_lexeme,
        }
    }
}

impl Rules<'_> {
    /// The automaton of an expression, or `None` if it is not regular. Markers count as text.
    pub fn language_of(&mut self, id: ExprId) -> Result<Option<Language>> {
        if let Expr::Language(language) = self.get(id) {
            return Ok(Some(language.clone()));
        }
        let Some(shape) = Shapes::default().of(id, self) else { return Ok(None) };
        self.fuel.spend(shape.size.saturating_mul(10) as usize)?;
        let mut tables = Tables::new();
        let expr = self.whole_text(id, &mut tables);
        Ok(Some(Language::of_expr(&expr, &tables, Count::ANY, self.fuel)?))
    }

    /// The automaton of a regular expression, unless it is better matched in parts.
    pub(super) fn small_language(
        &mut self,
        id: ExprId,
        shape: Shape,
        is_whole_text: bool,
    ) -> Result<Option<Language>> {
        if shape.size > LARGEST {
            return Ok(None);
        }
        let mut tables = Tables::new();
        let mut expr = self.whole_text(id, &mut tables);
        let is_counted = is_whole_text || expr.unrolled_size() > UNROLLED_SIZE;
        let length = if is_counted { string::loosen(&mut expr, &mut tables) } else { Count::ANY };
        let size = expr.unrolled_size();
        self.fuel.spend(10 * shape.size as usize)?;
        if size > LARGEST {
            return Ok(None);
        }
        let ranges = tables.sets.iter().map(|set| set.wide.len() as u64).sum::<u64>();
        let allowance = BASE_WORK + WORK_PER_UNIT * (size + ranges);
        let mut fuel = Fuel::new(allowance);
        let language = Language::of_expr(&expr, &tables, length, &mut fuel).ok();
        self.fuel.spend((allowance - fuel.left()) as usize)?;
        Ok(language)
    }

    fn whole_text(&self, id: ExprId, tables: &mut Tables) -> string::Expr {
        let mut parts = vec![string::Expr::Start];
        self.append(id, tables, &mut parts);
        parts.push(string::Expr::End);
        string::Expr::Sequence(parts)
    }

    fn append(&self, id: ExprId, tables: &mut Tables, out: &mut Vec<string::Expr>) {
        let mut alone = |part: ExprId| {
            let mut parts = Vec::new();
            self.append(part, tables, &mut parts);
            if parts.len() == 1 { parts.remove(0) } else { string::Expr::Sequence(parts) }
        };
        match self.get(id) {
            Expr::Text(text) | Expr::Marker(text) => out.extend(tables.spell(text)),
            Expr::Class(set) => out.push(tables.set(set.clone())),
            Expr::Language(language) => out.push(tables.automaton(&language.dfa)),
            Expr::Sequence(parts) => parts.iter().for_each(|&part| self.append(part, tables, out)),
            Expr::Choice(parts) if !parts.is_empty() => {
                out.push(string::Expr::Either(parts.iter().map(|&part| alone(part)).collect()))
            }
            Expr::Repeat(part, count) if !count.is_empty() => {
                out.push(string::Expr::Repeat(Box::new(alone(*part)), *count))
            }
            Expr::Rule(number) if let Some(body) = self.named[*number as usize].body => {
                self.append(body, tables, out)
            }
            _ => out.push(tables.set(CharSet::default())),
        }
    }
}

impl FreeText {
    pub(super) fn language(
        &self,
        vocabulary: Option<&Vocabulary>,
        fuel: &mut Fuel,
    ) -> Result<Language> {
        let first_special = |text: &str| Some(vocabulary?.find_marker(text)?.0.start);
        let stops = || self.stops.iter().filter(|stop| first_special(stop).is_none());
        let next = self
            .before
            .as_deref()
            .map_or("", |next| &next[..first_special(next).unwrap_or(next.len())]);
        let mut tables = Tables::new();
        let mut barred = Vec::new();
        for text in stops().chain(&self.excludes).filter(|text| !text.is_empty()) {
            fuel.spend(10 * text.len())?;
            barred.push(string::Expr::Sequence(tables.spell(text)));
        }
        // Each of a stop's tails is compared with `next`.
        for stop in stops() {
            fuel.spend(stop.len().saturating_mul(stop.len().min(next.len())) / 256)?;
        }
        for head in stops().flat_map(|stop| heads_before(stop, next)) {
            fuel.spend(10 * head.len())?;
            barred.push(string::Expr::Sequence(
                [tables.spell(head), vec![string::Expr::End]].concat(),
            ));
        }
        barred.push(tables.set(CharSet::default()));
        let holding = Language::of_expr(&string::Expr::Either(barred), &tables, Count::ANY, fuel)?;
        let length = Count { min: 0, max: self.max_chars.unwrap_or(u64::MAX) };
        Ok(Language { dfa: holding.dfa.complement(fuel)?.into(), length })
    }
}

/// The proper prefixes of `stop` that `next` would complete.
fn heads_before<'s>(stop: &'s Text, next: &str) -> impl Iterator<Item = &'s str> {
    let splits = stop.char_indices().skip(1).map(|(at, _)| stop.split_at(at));
    splits.filter(move |(_, tail)| next.starts_with(tail)).map(|(head, _)| head)
}
