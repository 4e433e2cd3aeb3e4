//! The tokens of each symbol's shortest text.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::budget::json::{self, Gauge, Stride};
use crate::budget::speller::Speller;
use crate::budget::styled::StyleCosts;
use crate::budget::text::{Cost, PatternCosts};
use crate::budget::{BudgetCache, NEVER, settle};
use crate::grammar::parser::{Dot, NonterminalId, Parser, Symbol, Terminal, TerminalId};
use crate::json::automaton::State;
use crate::lexeme::string::DfaState;
use crate::mask::Masker;
use crate::support::{Fuel, OutOfFuel};

pub struct Costs {
    /// The most is that after any token in which the terminal begins.
    pub(super) terminals: Vec<Cost>,
    /// For each terminal that is not a word.
    pub(super) insides: Vec<Inside>,
    /// For each rule, its cost and the first dot of its cheapest production.
    rules: Vec<(u64, Dot)>,
    /// For each dot, the cost from there to the end of its production.
    rests: Vec<u64>,
    /// The size of the smallest unnamed set of tokens. Such a set takes no stop token.
    pub fewest_tokens: usize,
}

pub(super) enum Inside {
    Pattern(PatternCosts),
    Json(Box<json::Costs>, Option<Arc<StyleCosts>>),
    Token,
}

impl Costs {
    pub fn new(
        parser: &Parser,
        speller: &mut Speller,
        cache: &BudgetCache,
        fuel: &mut Fuel,
    ) -> Result<Self, OutOfFuel> {
        let mut costs = Self {
            terminals: parser.words.iter().map(|word| speller.cost(word.as_bytes())).collect(),
            insides: Vec::new(),
            rules: vec![(NEVER, Dot(0)); parser.productions.len()],
            rests: vec![0; parser.symbols.len()],
            fewest_tokens: usize::MAX,
        };
        let (masker, mut styles) = (speller.masker, FxHashMap::default());
        for terminal in &parser.others {
            let (whole, most, inside) = match terminal {
                Terminal::Pattern { rule, .. } => {
                    fuel.spend(rule.memory() / 8)?;
                    let pattern = PatternCosts::new(rule, speller, cache);
                    let most = pattern.most_when_raw(DfaState::START, 0);
                    (pattern.whole, most, Inside::Pattern(pattern))
                }
                Terminal::Json(automaton) => {
                    let costs = json::Costs::new(automaton, None, speller, cache, fuel)?;
                    let gauge = Gauge { automaton, costs: &costs };
                    let most = gauge.ceiling(&State::start(), Stride::Any, masker.reach());
                    (gauge.whole_value(masker.reach()), most, Inside::Json(costs.into(), None))
                }
                Terminal::Styled(styled) => {
                    let (automaton, program) = (&styled.automaton, &styled.program);
                    let style = styles.entry(Arc::as_ptr(program));
                    let style: &Arc<_> =
                        style.or_insert_with(|| StyleCosts::new(program, speller).into());

                    let costs =
                        json::Costs::new(automaton, Some(style.marks), speller, cache, fuel)?;
                    let gauge = Gauge { automaton, costs: &costs };
                    let whole =
                        gauge.whole_value(masker.reach()).saturating_add(style.lag(program.start));
                    let most = style.ceiling(
                        &styled.start(()).0[0],
                        Stride::Any,
                        styled,
                        gauge,
                        masker,
                        cache,
                    );
                    (whole, most, Inside::Json(costs.into(), Some(style.clone())))
                }
                Terminal::Tokens { is_named: true, .. } => (1, 0, Inside::Token),
                Terminal::Tokens { ranges, .. } => {
                    costs.fewest_tokens = costs.fewest_tokens.min(ids(ranges, masker).count());
                    (1, 0, Inside::Token)
                }
            };
            costs.terminals.push(Cost { whole: whole.min(NEVER - 1), most });
            costs.insides.push(inside);
        }
        let mut users = vec![Vec::new(); parser.productions.len()];
        for (user, firsts) in (0..).zip(&parser.productions) {
            for symbol in firsts.iter().flat_map(|&first| production(first, parser)) {
                if let Symbol::Nonterminal(rule) = symbol {
                    users[rule.index()].push(user);
                }
            }
        }
        settle(&users, |rule| {
            let before = costs.rules[rule].0;
            for &first in &parser.productions[rule] {
                fuel.spend(1 + production(first, parser).count())?;
                // A text too long to count is still better than none.
                let each = production(first, parser).map(|symbol| costs.symbol(symbol));
                let cost = each.clone().fold(0, u64::saturating_add).min(NEVER - 1);
                if cost < costs.rules[rule].0 && each.max() != Some(NEVER) {
                    costs.rules[rule] = (cost, first);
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

    pub(super) fn rest(&self, dot: Dot) -> u64 {
        self.rests[dot.index()]
    }

    pub(super) fn cheapest_production(&self, rule: NonterminalId) -> Dot {
        self.rules[rule.index()].1
    }

    /// The most that the rest of a word takes, after so many bytes.
    pub(super) fn rest_of_word(&self, word: usize, matched: u32, parser: &Parser) -> u64 {
        self.terminals[word].most.min((parser.words[word].len() - matched as usize) as u64)
    }

    pub(super) fn inside(&self, id: TerminalId) -> &Inside {
        &self.insides[id.index() + self.insides.len() - self.terminals.len()]
    }

    /// The costs within a terminal that is a JSON value or a styled one.
    pub(super) fn json(&self, id: TerminalId) -> &json::Costs {
        let Inside::Json(costs, _) = self.inside(id) else {
            unreachable!("a thread is of its terminal's kind")
        };
        costs
    }

    fn symbol(&self, symbol: Symbol) -> u64 {
        match symbol {
            Symbol::Terminal(id) => self.terminals[id.index()].whole,
            Symbol::Nonterminal(rule) => self.rules[rule.index()].0,
            Symbol::End => 0,
        }
    }
}

/// Those of the ranges that the vocabulary has.
pub(super) fn ids(ranges: &[(u32, u32)], masker: &Masker) -> impl Iterator<Item = u32> + Clone {
    let width = masker.vocabulary.logits_width() as u32;
    ranges.iter().flat_map(move |&(first, last)| first..width.min(last.saturating_add(1)))
}

/// The symbols from a dot to the end of its production.
fn production(first: Dot, parser: &Parser) -> impl Iterator<Item = Symbol> + Clone {
    parser.symbols[first.index()..].iter().copied().take_while(|&symbol| symbol != Symbol::End)
}
