//! The cheapest way from a terminal's end to the end of the text, by Dijkstra's search.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Costs;
use crate::budget::Suffix;
use crate::grammar::parser::{Dot, EarleySet, Symbol, TerminalId};
use crate::support::Fuel;

/// What an item costs in fuel.
const ITEM_WORK: usize = 8;

pub struct Route {
    pub bytes: u64,
    /// The text is the rest of the production at each of these, in turn.
    pub dots: Vec<Dot>,
    /// That text, once it was asked for.
    pub written: OnceCell<Option<Suffix>>,
}

impl Route {
    pub fn find(
        set: &Arc<EarleySet>,
        terminal: TerminalId,
        costs: &Costs,
        fuel: &mut Fuel,
    ) -> Option<Self> {
        // Each item with the index of the one whose rule it awaited.
        let mut items = Vec::new();
        let (mut queue, mut finished) = (BinaryHeap::new(), FxHashSet::default());
        let mut latest = (0u64, None, set, Symbol::Terminal(terminal));
        loop {
            let (bytes, from, set, symbol) = latest;
            for (dot, caller) in set.moved_over(symbol) {
                fuel.spend(ITEM_WORK).ok()?;
                queue.push(Reverse((bytes.saturating_add(costs.rest(dot)), dot, items.len())));
                items.push((dot, caller, from));
            }
            latest = loop {
                let Reverse((bytes, _, index)) = queue.pop()?;
                match items[index].1 {
                    Some((rule, set)) if finished.insert((rule, set.number)) => {
                        break (bytes, Some(index), set, Symbol::Nonterminal(rule));
                    }
                    Some(_) => {}
                    None => {
                        let path = std::iter::successors(Some(index), |&index| items[index].2);
                        let mut dots = Vec::from_iter(path.map(|index| items[index].0));
                        dots.reverse();
                        return Some(Self { bytes, dots, written: OnceCell::new() });
                    }
                }
            };
        }
    }
}
