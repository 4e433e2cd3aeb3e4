//! The shortest text of each symbol, and a bound on the completions of all parses.

use rustc_hash::FxHashMap;

use crate::budget::json::{self, REST_OF_CHAR, Tails};
use crate::budget::settle;
use crate::budget::styled::StyledFinisher;
use crate::grammar::parser::{
    Dot, NonterminalId, Parse, Parser, Scan, Symbol, Terminal, TerminalId, Thread,
};
use crate::grammar::style::{Styled, Way};
use crate::json::automaton::State;
use crate::mask::Stride;
use crate::support::{Fuel, OutOfFuel};

/// A grammar whose bound still grows after this many passes counts as recursive.
const PASSES: usize = 48;

/// The cost of a longer styled value is only a bound.
const WORTH_WRITING: usize = 4096;

/// Lengths are in bytes, and a whole token counts as one.
pub struct Costs {
    terminals: Vec<u64>,
    /// For each rule, its shortest text and the first slot of that production.
    rules: Vec<(u64, Dot)>,
    /// For each slot, the shortest text from there to the end of its production.
    rests: Vec<u64>,
    json: FxHashMap<TerminalId, json::Costs>,
}

/// A bound on the length of a completion that needs only the depth of the parse.
pub struct Reserve {
    outside_json: u64,
    /// 0 unless the grammar is recursive.
    for_each_set: u64,
    json: json::Reserve,
    /// That of styled values as JSON, and the most bytes that one byte of such JSON is spelt in.
    styled: json::Reserve,
    spelt_bytes: u64,
}

impl Costs {
    pub fn new(parser: &Parser, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let mut costs = Self {
            terminals: parser.words.iter().map(|word| word.len() as u64).collect(),
            rules: vec![(u64::MAX, Dot(0)); parser.productions.len()],
            rests: vec![0; parser.symbols.len()],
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
                    costs.json.insert(TerminalId::new(costs.terminals.len()), json);
                    bytes
                }
                Terminal::Styled(styled) => {
                    let (json, tails) =
                        (json::Costs::new(&styled.automaton, fuel)?, &mut Tails::default());
                    let finisher = StyledFinisher {
                        styled,
                        costs: &json,
                        control_tokens: &[],
                        longest: WORTH_WRITING,
                    };
                    let bytes = match finisher.completion(&styled.start(()), tails) {
                        Some(suffix) => (suffix.text.len() + suffix.tokens.len()) as u64,
                        None => json
                            .least(styled.automaton.root)
                            .saturating_mul(spelt_bytes(styled))
                            .min(u64::MAX - 1),
                    };
                    fuel.spend(tails.work as usize)?;
                    costs.json.insert(TerminalId::new(costs.terminals.len()), json);
                    bytes
                }
                Terminal::Tokens { .. } => 1,
            };
            costs.terminals.push(bytes);
        }
        let mut users = vec![Vec::new(); parser.productions.len()];
        for (user, _, symbol) in parser.occurrences() {
            if let Symbol::Nonterminal(rule) = symbol {
                users[rule.index()].push(user as u32);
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
        for (dot, &symbol) in parser.symbols.iter().enumerate().rev() {
            if symbol != Symbol::End {
                costs.rests[dot] = costs.symbol(symbol).saturating_add(costs.rests[dot + 1]);
            }
        }
        Ok(costs)
    }

    pub(super) fn terminal(&self, id: TerminalId) -> u64 {
        self.terminals[id.index()]
    }

    pub(super) fn rest(&self, dot: Dot) -> u64 {
        self.rests[dot.index()]
    }

    pub(super) fn cheapest_production(&self, rule: NonterminalId) -> Dot {
        self.rules[rule.index()].1
    }

    /// The costs within a terminal that is a JSON value.
    pub fn json(&self, id: TerminalId) -> &json::Costs {
        &self.json[&id]
    }

    fn symbol(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Terminal(id) => self.terminal(id),
            Symbol::Nonterminal(rule) => self.rules[rule.index()].0,
            Symbol::End => 0,
        }
    }
}

impl Reserve {
    pub fn new(parser: &Parser, costs: &Costs, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let (mut json, mut styled, mut most_spelt) =
            <(json::Reserve, json::Reserve, u64)>::default();
        // The most that it takes to finish each terminal. JSON values have their own bound.
        let mut unfinished = costs.terminals.clone();
        for (id, terminal) in (parser.words.len()..).zip(&parser.others) {
            match terminal {
                Terminal::Pattern { rule, .. } => {
                    unfinished[id] =
                        rule.longest_completion(char::len_utf8).saturating_add(REST_OF_CHAR)
                }
                Terminal::Json(automaton) => {
                    json.cover(&json::Reserve::new(
                        automaton,
                        costs.json(TerminalId::new(id)),
                        fuel,
                    )?);
                    unfinished[id] = 0;
                }
                Terminal::Styled(value) => {
                    let costs = costs.json(TerminalId::new(id));
                    styled.cover(&json::Reserve::new(&value.automaton, costs, fuel)?);
                    most_spelt = spelt_bytes(value).max(most_spelt);
                    // Markers that were begun may have no JSON left to stand for.
                    unfinished[id] = value.program.syntax.longest_markers();
                }
                Terminal::Tokens { .. } => {}
            }
        }
        let mut most = vec![0; parser.productions.len()];
        let mut places = Vec::from_iter(parser.occurrences());
        // A list that starts with itself can end wherever that inner list does.
        places.retain(|&(rule, dot, symbol)| {
            symbol != Symbol::Nonterminal(NonterminalId::new(rule))
                || !parser.starts_production(dot)
        });
        let inside = |symbol: Symbol, most: &[u64]| match symbol {
            Symbol::Terminal(id) => unfinished[id.index()],
            Symbol::Nonterminal(inner) => most[inner.index()],
            Symbol::End => 0,
        };
        for _ in 0..PASSES {
            fuel.spend(places.len())?;
            let mut has_grown = false;
            for &(rule, dot, symbol) in &places {
                let bytes = costs.rest(dot.next()).saturating_add(inside(symbol, &most));
                has_grown |= bytes > most[rule];
                most[rule] = most[rule].max(bytes);
            }
            if !has_grown {
                // The whole text may be one terminal, which is then in no rule.
                let whole = inside(parser.symbols[0], &most).max(costs.rest(Dot(0)));
                let outside_json = most.into_iter().fold(whole, u64::max);
                return Ok(Self {
                    outside_json,
                    for_each_set: 0,
                    json,
                    styled,
                    spelt_bytes: most_spelt,
                });
            }
            places.reverse();
        }
        // Within one set, rules begin inside each other, each at most once, below one that began
        // earlier.
        let mut after_first = vec![0; parser.productions.len()];
        for (rule, dot, symbol) in places {
            let before = || parser.symbols[..dot.index()].iter().rev();
            let is_first =
                || before().take_while(|&&s| s != Symbol::End).all(|&s| parser.is_nullable(s));
            if matches!(symbol, Symbol::Nonterminal(_)) && is_first() {
                after_first[rule] = costs.rest(dot.next()).max(after_first[rule]);
            }
        }
        let longest_rest = costs.rests.iter().copied().max().unwrap_or(0);
        let for_each_set = after_first.into_iter().fold(longest_rest, u64::saturating_add);
        let outside_json = unfinished.into_iter().max().unwrap_or(0);
        Ok(Self { outside_json, for_each_set, json, styled, spelt_bytes: most_spelt })
    }

    /// The bound in tokens after any text within `stride`.
    #[inline]
    pub fn after(&self, parse: &Parse, stride: Stride) -> u64 {
        let of_thread = |Thread { set, scan }: &Thread| {
            let sets = u64::from(set.depth) + u64::from(stride.bytes) + 2;
            let outside = self.outside_json.saturating_add(self.for_each_set.saturating_mul(sets));
            let state = if let Scan::Json(_, state) = scan { Some(&**state) } else { None };
            self.json.tokens(state, outside, stride).saturating_add(self.in_style(scan, stride))
        };
        parse.threads.iter().map(of_thread).max().unwrap_or(0)
    }

    /// The bound for a styled value that is open, or that one token may open.
    #[inline]
    fn in_style(&self, scan: &Scan, stride: Stride) -> u64 {
        if self.spelt_bytes == 0 {
            return 0;
        }
        let stride = Stride { opens: stride.styled_opens, ..stride };
        let spelt = |state: Option<&State>| {
            self.styled.tokens(state, 0, stride).saturating_mul(self.spelt_bytes)
        };
        let ways = if let Scan::Styled(_, ways) = scan { &ways.0[..] } else { &[] };
        let of_way = |way: &Way| spelt(Some(&way.state)).saturating_add(way.bytes_of_names());
        ways.iter().map(of_way).fold(spelt(None), u64::max).saturating_add(stride.bytes.into())
    }
}

/// The most bytes that a byte of JSON is spelt in. A member takes at least five, and an item two.
fn spelt_bytes(styled: &Styled) -> u64 {
    let syntax = styled.program.syntax;
    2 + syntax.longest_markers() / if syntax.inner_keys.is_empty() { 5 } else { 2 }
}

impl Parser {
    /// The symbols from a slot to the end of its production.
    fn production(&self, first: Dot) -> &[Symbol] {
        let rest = &self.symbols[first.index()..];
        &rest[..rest.iter().take_while(|&&symbol| symbol != Symbol::End).count()]
    }

    fn starts_production(&self, dot: Dot) -> bool {
        self.symbols[..dot.index()].last().is_none_or(|&symbol| symbol == Symbol::End)
    }

    /// Every symbol of every rule, after that rule and its slot.
    fn occurrences(&self) -> impl Iterator<Item = (usize, Dot, Symbol)> {
        self.productions.iter().enumerate().flat_map(move |(rule, firsts)| {
            let dots = firsts.iter().flat_map(|&first| (first.0..).zip(self.production(first)));
            dots.map(move |(dot, &symbol)| (rule, Dot(dot), symbol))
        })
    }
}
