//! The last step: from productions to a [`Parser`].
//!
//! It drops productions that derive no text, so that the parser cannot enter a dead end, and
//! computes the bytes that can start each terminal (FIRST) and come after it (FOLLOW).

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Result;
use super::rules::NamedRule;
use super::tokens::merged;
use crate::error::{CompileError, Limits};
use crate::grammar::parser::{Dot, NonterminalId, Parser, Symbol, Terminal};
use crate::json::automaton::{Automaton, Context, State};
use crate::json::kinds::Kinds;
use crate::lexeme::Words;
use crate::lexeme::string::DfaState;
use crate::lexeme::{ByteSet, LookaheadSet};
use crate::support::{Bits, Fuel, Text};

pub struct Productions {
    pub start: Symbol,
    /// Each rule's productions. A rule mostly comes before those that it calls.
    pub rules: Vec<Vec<Vec<Symbol>>>,
}

impl Productions {
    /// Keeps the productions that derive some text. It is an error if the start derives none.
    pub fn without_dead<'n>(
        mut self,
        name_of: impl Fn(NonterminalId) -> Option<&'n NamedRule>,
        fuel: &mut Fuel,
    ) -> Result<Self> {
        let is_live = |live: &[bool], symbol: &Symbol| match symbol {
            Symbol::Nonterminal(rule) => live[rule.index()],
            _ => true,
        };
        let live = self.fixpoint(
            false,
            fuel,
            |live, symbols| symbols.iter().all(|s| is_live(live, s)),
            |a, b| a || b,
        )?;
        if !is_live(&live, &self.start) {
            return Err(self.blame(&live, name_of));
        }
        for productions in &mut self.rules {
            productions.retain(|symbols| symbols.iter().all(|symbol| is_live(&live, symbol)));
        }
        Ok(self)
    }

    pub fn into_parser(
        self,
        words: Arc<[Text]>,
        others: Vec<Terminal>,
        limits: &Limits,
        fuel: &mut Fuel,
    ) -> Result<Parser> {
        let of_word = |word: &Text| LookaheadSet::of(word.bytes().take(1).collect());
        let firsts = Vec::from_iter(words.iter().map(of_word).chain(others.iter().map(first_of)));
        let first = |of_rules: &[LookaheadSet], symbol: Symbol| match symbol {
            Symbol::Terminal(id) => firsts[id.index()],
            Symbol::Nonterminal(id) => of_rules[id.index()],
            Symbol::End => LookaheadSet::END,
        };
        let of_all = |of_rules: &[LookaheadSet], symbols: &[Symbol]| {
            let each = symbols.iter().map(|&symbol| first(of_rules, symbol));
            each.fold(LookaheadSet::END, LookaheadSet::then)
        };
        let rule_firsts = self.fixpoint(LookaheadSet::default(), fuel, of_all, LookaheadSet::or)?;
        let follows = self.follows(firsts.len(), |symbol| first(&rule_firsts, symbol), fuel)?;

        let mut laid_out = vec![self.start, Symbol::End];
        let mut lay_out = |symbols: Vec<Symbol>| {
            let first = Dot::new(laid_out.len());
            laid_out.extend(symbols.into_iter().chain([Symbol::End]));
            first
        };
        let productions =
            self.rules.into_iter().map(|rule| rule.into_iter().map(&mut lay_out).collect());
        let productions = productions.collect();
        Ok(Parser {
            productions,
            canonical_dots: canonical_dots(&laid_out),
            symbols: laid_out,
            rule_firsts,
            words: Words::new(words),
            whole_tokens: merged(BTreeSet::from_iter(
                others.iter().flat_map(Terminal::whole_tokens),
            )),
            others,
            word_lists: Vec::new(),
            roles: Vec::new(),
            firsts,
            follows,
            control_tokens: Vec::new(),
            limits: *limits,
            sets: None,
        })
    }

    /// The least values for the rules such that each is the `join` of its productions' values.
    fn fixpoint<T: Copy + PartialEq>(
        &self,
        least: T,
        fuel: &mut Fuel,
        of_production: impl Fn(&[T], &[Symbol]) -> T,
        join: impl Fn(T, T) -> T,
    ) -> Result<Vec<T>> {
        let mut values = vec![least; self.rules.len()];
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (rule, productions) in self.rules.iter().enumerate().rev() {
                fuel.spend(1 + productions.iter().map(Vec::len).sum::<usize>())?;
                let each = productions.iter().map(|symbols| of_production(&values, symbols));
                let value = each.fold(least, &join);
                has_grown |= std::mem::replace(&mut values[rule], value) != value;
            }
        }
        Ok(values)
    }

    /// What can follow each terminal.
    fn follows(
        &self,
        terminals: usize,
        first: impl Fn(Symbol) -> LookaheadSet,
        fuel: &mut Fuel,
    ) -> Result<Vec<LookaheadSet>> {
        let index = |symbol: Symbol| match symbol {
            Symbol::Terminal(id) => id.index(),
            Symbol::Nonterminal(id) => terminals + id.index(),
            Symbol::End => unreachable!("productions are not closed yet"),
        };
        let mut follows = vec![LookaheadSet::default(); terminals + self.rules.len()];
        follows[index(self.start)] = LookaheadSet::END;
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (rule, productions) in self.rules.iter().enumerate() {
                for symbols in productions {
                    fuel.spend(1 + symbols.len())?;
                    let mut next = follows[terminals + rule];
                    for &symbol in symbols.iter().rev() {
                        let follow = &mut follows[index(symbol)];
                        has_grown |= follow.or(next) != *follow;
                        *follow = follow.or(next);
                        next = first(symbol).then(next);
                    }
                }
            }
        }
        follows.truncate(terminals);
        Ok(follows)
    }

    /// The error for a start that derives no text. It follows such rules down to the cause: one
    /// that needs itself, or one that has no production.
    fn blame<'n>(
        &self,
        live: &[bool],
        name_of: impl Fn(NonterminalId) -> Option<&'n NamedRule>,
    ) -> CompileError {
        let dead = |symbol: &Symbol| match *symbol {
            Symbol::Nonterminal(rule) if !live[rule.index()] => Some(rule),
            _ => None,
        };
        let (mut path, mut named, mut next) = (Bits::default(), None, dead(&self.start));
        while let Some(rule) = next {
            named = name_of(rule).or(named);
            if let Some(NamedRule { name, at, .. }) = named.filter(|_| path.contains(rule.index()))
            {
                return CompileError::EndlessRule { name: name.to_string(), at: at.clone() };
            }
            let needed = self.rules[rule.index()].iter().flatten().filter_map(dead);
            next = needed.min_by_key(|&next| next == rule);
            next = next.filter(|_| !path.contains(rule.index()));
            path.insert(rule.index());
        }
        CompileError::Unsatisfiable { at: named.map(|named| named.at.clone()).unwrap_or_default() }
    }
}

/// See [`Parser::canonical_dots`].
fn canonical_dots(laid_out: &[Symbol]) -> Vec<Dot> {
    let (mut known, mut canonical) = (FxHashMap::default(), vec![Dot(0); laid_out.len()]);
    for (dot, &symbol) in laid_out.iter().enumerate().rev() {
        let rest = (symbol != Symbol::End).then(|| canonical[dot + 1]);
        canonical[dot] = *known.entry((symbol, rest)).or_insert(Dot::new(dot));
    }
    canonical
}

fn first_of(terminal: &Terminal) -> LookaheadSet {
    match terminal {
        Terminal::Pattern { rule, .. } => {
            let has_end = rule.accepts(DfaState::START, 0);
            LookaheadSet { has_end, ..LookaheadSet::of(ByteSet::first_of(rule.dfa())) }
        }
        Terminal::Json(automaton) => LookaheadSet::of(first_bytes(automaton)),
        Terminal::Styled(styled) => styled.first(),
        Terminal::Tokens { .. } => LookaheadSet::TOKEN,
    }
}

pub(super) fn first_bytes(automaton: &Automaton) -> ByteSet {
    let start = State::start();
    let starts = |byte: &u8| start.step(*byte, &mut Context::new(automaton)).is_some();
    Kinds::ALL.first_bytes().filter(starts).collect()
}
