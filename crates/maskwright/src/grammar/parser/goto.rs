//! What a core's items do when a symbol is complete, as in an LR parser's table.
//!
//! The items that waited for the symbol move past it. One that reaches its end completes its rule. If
//! that began in the same core, the items that waited for it move in turn: in a programming language,
//! through twenty levels of operators. None of that depends on the stack, so it is done once.
//!
//! Where a rule is the last symbol of its only caller, completing it can only complete that caller.
//! An item then records the caller's caller, as in a tail call (Leo's optimisation), so right
//! recursion builds no chain of sets.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::prediction::{Core, Kernel, Origin};
use super::{NonterminalId, Parser, Symbol};
use crate::support::{Bits, Fuel, OutOfFuel, Weigh};

/// What an item costs in fuel.
pub(super) const ITEM_WORK: usize = 4;

pub struct Goto {
    pub moves: Moves,
    pub work: usize,
}

/// Equal for symbols after which the parser goes on alike.
#[derive(PartialEq, Eq)]
pub struct Moves {
    /// The dots of the items that wait for more.
    pub kernel: Kernel,
    /// Each of those items, in order: an index into `kernel`, and its origin in the core.
    pub items: Box<[(u32, Origin)]>,
    /// The dots in the core's own kernel whose rules are complete, by their indices.
    pub finished: Box<[u32]>,
}

impl Parser {
    pub(super) fn find_goto(&self, core: &Core, symbol: Symbol) -> Result<Goto, OutOfFuel> {
        let mut fuel = Fuel::new(self.limits.step_work);
        let moved_over = |symbol| core.awaiting(symbol).map(|item| (item.dot.next(), item.origin));
        let (mut stack, mut waiting, mut finished) =
            (Vec::from_iter(moved_over(symbol)), Vec::new(), Vec::new());
        let (mut completed, mut seen, mut outermost) = <(Bits, FxHashSet<_>, _)>::default();
        while let Some((dot, origin)) = stack.pop() {
            fuel.spend(ITEM_WORK)?;
            let dot = self.canonical_dots[dot.index()];
            match (self.symbols[dot.index()], origin) {
                (Symbol::End, Origin::Earlier(index)) => finished.push(index),
                (Symbol::End, Origin::Here(rule)) if !completed.contains(rule.index()) => {
                    completed.insert(rule.index());
                    stack.extend(moved_over(Symbol::Nonterminal(rule)))
                }
                (Symbol::End, _) => {}
                (symbol, origin) => {
                    let origin = self.outermost(core, origin, &mut outermost, &mut fuel)?;
                    waiting.push((dot, origin));
                    if self.is_nullable(symbol) && seen.insert((dot, origin)) {
                        stack.push((dot.next(), origin));
                    }
                }
            }
        }
        finished.sort_unstable();
        finished.dedup();
        waiting.sort_unstable();
        waiting.dedup();
        let groups = || waiting.chunk_by(|a, b| a.0 == b.0);
        let kernel = Kernel::new(groups().map(|group| group[0].0));
        let items = (0..)
            .zip(groups())
            .flat_map(|(index, group)| group.iter().map(move |it| (index, it.1)));
        let moves = Moves { kernel, items: items.collect(), finished: finished.into() };
        Ok(Goto { moves, work: (self.limits.step_work - fuel.left()) as usize })
    }

    /// Follows tail calls as far as they go in the core. Each link is followed, and paid for, once.
    fn outermost(
        &self,
        core: &Core,
        mut origin: Origin,
        known: &mut FxHashMap<NonterminalId, Origin>,
        fuel: &mut Fuel,
    ) -> Result<Origin, OutOfFuel> {
        let mut passed = SmallVec::<[_; 8]>::new();
        while let Origin::Here(rule) = origin
            && let Some(item) = core.only_awaiting(Symbol::Nonterminal(rule))
            && self.symbols[item.dot.next().index()] == Symbol::End
        {
            if let Some(&end) = known.get(&rule) {
                origin = end;
                break;
            }
            fuel.spend(ITEM_WORK)?;
            passed.push(rule);
            origin = item.origin;
        }
        known.extend(passed.into_iter().map(|rule| (rule, origin)));
        Ok(origin)
    }
}

impl Moves {
    /// The origins of the items at one of the kernel's dots.
    pub fn origins(&self, index: u32) -> impl Iterator<Item = Origin> {
        let rest = &self.items[self.items.partition_point(|item| item.0 < index)..];
        rest.iter().take_while(move |item| item.0 == index).map(|item| item.1)
    }
}

/// It leaves out the long list, in which few differ that are otherwise equal.
impl Hash for Moves {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.kernel, self.items.first(), &self.finished).hash(state);
    }
}

impl Weigh for Goto {
    fn bytes(&self) -> usize {
        let Moves { kernel, items, finished } = &self.moves;
        size_of::<Self>() + kernel.bytes() + size_of_val(&**items) + size_of_val(&**finished)
    }
}
