//! The cheapest way from a symbol's end to the end of the text.
//!
//! Within a set it leads through the rules that began there, to a dot of the kernel. That part depends
//! on the grammar alone. What each dot then costs is kept with the set, so a route takes the same time
//! at any depth.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Costs;
use crate::budget::cache::{BudgetCache, Key};
use crate::budget::{NEVER, sum};
use crate::grammar::parser::{Dot, EarleySet, Kernel, NonterminalId, Origin, Parser, Symbol};
use crate::support::{Fuel, OutOfFuel, Weigh};

/// What an item costs in fuel.
const ITEM_WORK: usize = 8;

#[derive(Clone, Copy)]
pub struct Router<'a> {
    pub parser: &'a Parser,
    pub costs: &'a Costs,
    pub cache: &'a BudgetCache,
    /// The grammar's number in the cache.
    pub grammar: u64,
}

/// Each symbol that a rule may begin with, at any depth: the cost from its end to the rule's, and the
/// first step there, as a dot and the rule of that.
struct Corners(FxHashMap<Symbol, (u64, Dot, NonterminalId)>);

/// The ways out of one kernel's rules.
pub struct WaysOut<'a> {
    router: Router<'a>,
    /// Each dot, with the corners of the rule that it waits for.
    dots: SmallVec<[(Dot, Option<Arc<Corners>>); 8]>,
    /// What follows each dot's rule, where that counts.
    exits: &'a [u64],
}

impl<'a> Router<'a> {
    /// Past the work of one search, the later dots count only where they wait for the very symbol.
    pub fn ways_out(self, kernel: &Kernel, exits: &'a [u64]) -> WaysOut<'a> {
        let mut work = 0;
        let mut corners = |dot: Dot| {
            let Symbol::Nonterminal(rule) = self.parser.symbols[dot.index()] else { return None };
            let key =
                (work < self.parser.limits.step_work).then(|| Key::of((self.grammar, rule)))?;
            let corners = self.cache.get_or_make(Some(key), || self.corners(rule));
            work += 2 * corners.0.len() as u64;
            Some(corners)
        };
        WaysOut {
            router: self,
            dots: kernel.dots.iter().map(|&dot| (dot, corners(dot))).collect(),
            exits,
        }
    }

    /// The ways from a set to the end of the text.
    pub fn ways_to_end(self, set: &'a Arc<EarleySet>) -> Result<WaysOut<'a>, OutOfFuel> {
        Ok(self.ways_out(&set.core.kernel, self.exits(set)?))
    }

    /// They are worked out for the deepest sets first.
    pub fn exits(self, set: &Arc<EarleySet>) -> Result<&[u64], OutOfFuel> {
        let (mut pending, mut fuel) =
            (SmallVec::<[_; 8]>::from_iter([set]), Fuel::new(self.parser.limits.mask_work()));
        while let Some(&set) = pending.last() {
            if set.exits.get().is_some() {
                pending.pop();
                continue;
            }
            let (dots, before) = (0..set.core.kernel.dots.len() as u32, pending.len());
            let callers = || dots.clone().flat_map(|index| set.callers_of(Origin::Earlier(index)));
            fuel.spend(ITEM_WORK * callers().count())?;
            pending
                .extend(callers().flatten().map(|it| it.1).filter(|it| it.exits.get().is_none()));
            if pending.len() == before {
                let mut known = FxHashMap::default();
                let exits = dots.map(|index| self.cheapest_caller(set, index, &mut known).0);
                let exits = exits.collect();
                set.exits.get_or_init(|| exits);
            }
        }
        Ok(set.exits.get().expect("it was just worked out"))
    }

    /// The dots whose rests, in turn, end the text after a symbol that began in the set.
    pub fn dots(self, mut set: &'a Arc<EarleySet>, mut symbol: Symbol) -> Option<Vec<Dot>> {
        let mut dots = Vec::new();
        loop {
            let ways = self.ways_to_end(set).ok()?;
            let (_, index) = ways.cheapest(symbol)?;
            let (last, corners) = &ways.dots[index as usize];
            while symbol != self.parser.symbols[last.index()] {
                let &(_, dot, rule) = corners.as_ref()?.0.get(&symbol)?;
                dots.push(dot);
                symbol = Symbol::Nonterminal(rule);
            }
            dots.push(last.next());
            let (_, Some((rule, origin))) =
                self.cheapest_caller(set, index, &mut FxHashMap::default())
            else {
                return Some(dots);
            };
            (set, symbol) = (origin, Symbol::Nonterminal(rule));
        }
    }

    /// The exits of the callers' sets must be known. Many dots have the same caller.
    fn cheapest_caller<'s>(
        self,
        set: &'s Arc<EarleySet>,
        index: u32,
        known: &mut FxHashMap<(NonterminalId, u64), u64>,
    ) -> (u64, Option<(NonterminalId, &'s Arc<EarleySet>)>) {
        let each = set.callers_of(Origin::Earlier(index)).map(|caller| {
            let cost = caller.map_or(0, |(rule, origin)| {
                *known.entry((rule, origin.number)).or_insert_with(|| {
                    let exits = origin.exits.get().map_or(&[][..], |exits| exits);
                    self.ways_out(&origin.core.kernel, exits).cost(Symbol::Nonterminal(rule))
                })
            });
            (cost, caller)
        });
        // The order of callers depends on the caches, so it must not break a tie.
        let cheapest =
            each.min_by_key(|(cost, caller)| (*cost, caller.map(|it| (it.1.depth, it.0))));
        cheapest.unwrap_or((NEVER, None))
    }

    /// By Dijkstra's search.
    fn corners(self, rule: NonterminalId) -> Corners {
        let (mut corners, mut queue) = (FxHashMap::default(), BinaryHeap::new());
        queue.push(Reverse((0, Symbol::Nonterminal(rule), Dot(0), rule)));
        while let Some(Reverse((cost, symbol, dot, outer))) = queue.pop() {
            let Entry::Vacant(entry) = corners.entry(symbol) else { continue };
            entry.insert((cost, dot, outer));
            let Symbol::Nonterminal(inner) = symbol else { continue };
            for &first in &self.parser.productions[inner.index()] {
                for dot in (first.0..).map(Dot) {
                    let symbol = self.parser.symbols[dot.index()];
                    if symbol != Symbol::End && !corners.contains_key(&symbol) {
                        let cost = sum([cost, self.costs.rest(dot.next())]);
                        queue.push(Reverse((cost, symbol, dot.next(), inner)));
                    }
                    if !self.parser.is_nullable(symbol) {
                        break;
                    }
                }
            }
        }
        Corners(corners)
    }
}

impl WaysOut<'_> {
    /// The cost of the cheapest way after a symbol, and the index of the dot that it leads through.
    pub fn cheapest(&self, symbol: Symbol) -> Option<(u64, u32)> {
        let Router { parser, costs, .. } = self.router;
        let each = self.dots.iter().zip(0..).filter_map(|((dot, corners), index)| {
            let inside = match corners {
                Some(corners) => corners.0.get(&symbol)?.0,
                None => (parser.symbols[dot.index()] == symbol).then_some(0)?,
            };
            let exit = self.exits.get(index as usize).copied().unwrap_or(0);
            Some((sum([inside, costs.rest(dot.next()), exit]), index))
        });
        each.min()
    }

    pub fn cost(&self, symbol: Symbol) -> u64 {
        self.cheapest(symbol).map_or(NEVER, |(cost, _)| cost)
    }
}

impl Weigh for Corners {
    fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<(Symbol, (u64, Dot, NonterminalId))>()
    }
}
