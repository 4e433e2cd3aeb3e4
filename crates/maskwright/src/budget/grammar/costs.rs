//! The shortest text of each symbol, and a bound on the completions of all parses.

use rustc_hash::FxHashMap;

use crate::budget::json::{self, REST_OF_CHAR};
use crate::budget::{Stride, settle};
use crate::grammar::parser::{Parse, Parser, Scan, Symbol, Terminal, Thread};
use crate::support::{Fuel, OutOfFuel};

/// A grammar whose bound still grows after this many passes counts as recursive.
const PASSES: usize = 48;

/// Lengths are in bytes, and a whole token counts as one.
pub struct Costs {
    terminals: Vec<u64>,
    /// For each rule, its shortest text and the first slot of that production.
    rules: Vec<(u64, u32)>,
    /// For each slot, the shortest text from there to the end of its production.
    rests: Vec<u64>,
    json: FxHashMap<u32, json::Costs>,
}

/// A bound on the length of a completion that needs only the depth of the parse.
pub struct Reserve {
    outside_json: u64,
    /// 0 unless the grammar is recursive.
    for_each_set: u64,
    json: json::Reserve,
}

impl Costs {
    pub fn new(parser: &Parser, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let mut costs = Self {
            terminals: parser.words.iter().map(|word| word.len() as u64).collect(),
            rules: vec![(u64::MAX, 0); parser.productions.len()],
            rests: vec![0; parser.slots.len()],
            json: FxHashMap::default(),
        };
        for terminal in &parser.others {
            let bytes = match terminal {
                Terminal::Pattern { rule, .. } => {
                    fuel.spend(rule.memory() / 8)?;
                    rule.shortest_bytes(char::len_utf8)
                }
                Terminal::Json(automaton) => {
                    let json = json::Costs::new(automaton, fuel)?;
                    let bytes = json.least(automaton.root);
                    costs.json.insert(costs.terminals.len() as u32, json);
                    bytes
                }
                Terminal::Tokens { .. } => 1,
            };
            costs.terminals.push(bytes);
        }
        let mut users = vec![Vec::new(); parser.productions.len()];
        for (user, _, symbol) in parser.symbols() {
            if let Symbol::Rule(rule) = symbol {
                users[rule as usize].push(user as u32);
            }
        }
        settle(&users, |rule| {
            let before = costs.rules[rule].0;
            for &first in &parser.productions[rule] {
                let symbols = parser.production(first);
                fuel.spend(1 + symbols.len())?;
                // A text too long to count is still better than none.
                let lengths = symbols.iter().map(|&symbol| costs.symbol(symbol));
                let bytes = lengths.clone().fold(0, u64::saturating_add).min(u64::MAX - 1);
                if bytes < costs.rules[rule].0 && lengths.max() != Some(u64::MAX) {
                    costs.rules[rule] = (bytes, first);
                }
            }
            Ok(costs.rules[rule].0 < before)
        })?;
        for (slot, &symbol) in parser.slots.iter().enumerate().rev() {
            if symbol != Symbol::End {
                costs.rests[slot] = costs.symbol(symbol).saturating_add(costs.rests[slot + 1]);
            }
        }
        Ok(costs)
    }

    pub(super) fn terminal(&self, id: u32) -> u64 {
        self.terminals[id as usize]
    }

    pub(super) fn rest(&self, slot: u32) -> u64 {
        self.rests[slot as usize]
    }

    pub(super) fn cheapest_production(&self, rule: u32) -> u32 {
        self.rules[rule as usize].1
    }

    /// The costs within a terminal that is a JSON value.
    pub fn json(&self, id: u32) -> &json::Costs {
        &self.json[&id]
    }

    fn symbol(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Terminal(id) => self.terminal(id),
            Symbol::Rule(rule) => self.rules[rule as usize].0,
            Symbol::End => 0,
        }
    }
}

impl Reserve {
    pub fn new(parser: &Parser, costs: &Costs, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let mut json = json::Reserve::default();
        // The most that it takes to finish each terminal. JSON values have their own bound.
        let mut unfinished = costs.terminals.clone();
        for (id, terminal) in (parser.words.len()..).zip(&parser.others) {
            match terminal {
                Terminal::Pattern { rule, .. } => {
                    unfinished[id] =
                        rule.longest_completion(char::len_utf8).saturating_add(REST_OF_CHAR)
                }
                Terminal::Json(automaton) => {
                    json.cover(&json::Reserve::new(automaton, costs.json(id as u32), fuel)?);
                    unfinished[id] = 0;
                }
                Terminal::Tokens { .. } => {}
            }
        }
        let mut most = vec![0; parser.productions.len()];
        let mut places = Vec::from_iter(parser.symbols());
        // A list that starts with itself can end wherever that inner list does.
        places.retain(|&(rule, slot, symbol)| {
            symbol != Symbol::Rule(rule as u32) || !parser.starts_production(slot)
        });
        let inside = |symbol: Symbol, most: &[u64]| match symbol {
            Symbol::Terminal(id) => unfinished[id as usize],
            Symbol::Rule(inner) => most[inner as usize],
            Symbol::End => 0,
        };
        for _ in 0..PASSES {
            fuel.spend(places.len())?;
            let mut has_grown = false;
            for &(rule, slot, symbol) in &places {
                let bytes = costs.rest(slot + 1).saturating_add(inside(symbol, &most));
                has_grown |= bytes > most[rule];
                most[rule] = most[rule].max(bytes);
            }
            if !has_grown {
                // The whole text may be one terminal, which is then in no rule.
                let whole = inside(parser.slots[0], &most).max(costs.rest(0));
                let outside_json = most.into_iter().fold(whole, u64::max);
                return Ok(Self { outside_json, for_each_set: 0, json });
            }
            places.reverse();
        }
        // Within one set, rules begin inside each other, each at most once, below one that began earlier.
        let mut after_first = vec![0; parser.productions.len()];
        for (rule, slot, symbol) in places {
            let before = || parser.slots[..slot as usize].iter().rev();
            let is_first =
                || before().take_while(|&&s| s != Symbol::End).all(|&s| parser.is_nullable(s));
            if matches!(symbol, Symbol::Rule(_)) && is_first() {
                after_first[rule] = costs.rest(slot + 1).max(after_first[rule]);
            }
        }
        let longest_rest = costs.rests.iter().copied().max().unwrap_or(0);
        let for_each_set = after_first.into_iter().fold(longest_rest, u64::saturating_add);
        let outside_json = unfinished.into_iter().max().unwrap_or(0);
        Ok(Self { outside_json, for_each_set, json })
    }

    /// The bound in tokens after any text within `stride`.
    #[inline]
    pub fn after(&self, parse: &Parse, stride: Stride) -> u64 {
        let of_thread = |Thread { set, scan }: &Thread| {
            let sets = u64::from(set.depth) + u64::from(stride.bytes) + 2;
            let outside = self.outside_json.saturating_add(self.for_each_set.saturating_mul(sets));
            let state = if let Scan::Json(_, state) = scan { Some(&**state) } else { None };
            self.json.tokens(state, outside, stride)
        };
        parse.threads.iter().map(of_thread).max().unwrap_or(0)
    }
}

impl Parser {
    /// The symbols from a slot to the end of its production.
    fn production(&self, first: u32) -> &[Symbol] {
        let rest = &self.slots[first as usize..];
        &rest[..rest.iter().take_while(|&&symbol| symbol != Symbol::End).count()]
    }

    fn starts_production(&self, slot: u32) -> bool {
        self.slots[..slot as usize].last().is_none_or(|&symbol| symbol == Symbol::End)
    }

    /// Every symbol of every rule, after that rule and its slot.
    fn symbols(&self) -> impl Iterator<Item = (usize, u32, Symbol)> {
        self.productions.iter().enumerate().flat_map(move |(rule, firsts)| {
            let slots = firsts.iter().flat_map(|&first| (first..).zip(self.production(first)));
            slots.map(move |(slot, &symbol)| (rule, slot, symbol))
        })
    }
}
