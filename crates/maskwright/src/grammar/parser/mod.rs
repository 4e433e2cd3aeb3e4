//! The machine for every constraint but a lone JSON value: an Earley parser with no lexer.
//!
//! Its terminals are fixed words, DFAs, JSON values, styled values and whole tokens. A terminal may
//! end wherever it can, so the language is exactly the grammar's: Lark's lexer is written into the rules
//! beforehand. Every symbol derives some text, so a state that exists can be completed.
//!
//! An [`EarleySet`] says what may follow at a point between two terminals. The state at any byte is
//! a [`Parse`]: a [`Thread`] for each terminal that the text may be in the middle of, with the set
//! in which that terminal began. Most bytes only advance a thread. A new set is needed only where a
//! terminal can end and the byte can follow it.
//!
//! ```text
//! root ::= "(" root ")" | [0-9]+
//!
//! text    the thread's set      the thread is in
//!         S0: . root            no terminal yet
//! (       S0                    the word "("
//! (7      S1: "(" . root ")"    the DFA of [0-9]+
//! (75     S1                    the same: no digit can follow [0-9]+, so no set is made
//! (75)    S2: "(" root . ")"    the word ")"
//! ```
//!
//! [`state`] steps threads, [`completer`] finds the set after a terminal from the [`goto`]s of the sets
//! below, and [`prediction`] adds the rules that may begin in it. A [`Parser`] prints its tables with `{}`.

mod completer;
mod cursor;
mod display;
mod footprint;
mod goto;
mod prediction;
mod set;
mod state;
mod weak_interner;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use self::completer::{Predictions, SetCache};
pub use self::cursor::{PatternCursor, TokenCap};
pub use self::goto::Goto;
pub use self::prediction::{Core, Kernel, Origin};
pub use self::set::EarleySet;
pub use self::state::{Parse, Scan, Thread, ThreadIdentity};
use crate::constraint::Role;
use crate::error::Limits;
use crate::grammar::style::Styled;
use crate::json::automaton::Automaton;
use crate::lexeme::string::{StringRule, in_ranges};
use crate::lexeme::{LookaheadSet, WordRange, Words};
use crate::support::index;

index!(TerminalId, "t");
index!(NonterminalId, "r");
index!(
    /// A position in a production, as an index into [`Parser::symbols`]: the dot of an Earley item.
    Dot,
    "d"
);

impl Dot {
    /// The position past the symbol that this one stands before.
    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub struct Parser {
    /// All productions, each closed by [`Symbol::End`]. The first derives the whole text.
    pub symbols: Vec<Symbol>,
    /// For each dot, one representative of all the dots that have the same symbols left. Items use
    /// only these, so productions that end alike lead to the same sets.
    pub canonical_dots: Vec<Dot>,
    /// For each nonterminal, the first dot of each of its productions.
    pub productions: Vec<Vec<Dot>>,
    /// What each nonterminal can start with.
    pub rule_firsts: Vec<LookaheadSet>,
    /// The terminals that are fixed text. Word `i` is terminal `i`.
    pub words: Words,
    /// The words of each role, which are sorted among themselves.
    pub word_lists: Vec<WordRange>,
    /// The other terminals, numbered on from the words.
    pub others: Vec<Terminal>,
    /// What each terminal is to the message that an output is read back as.
    pub roles: Vec<Role>,
    /// What each terminal can start with, and what can come after it.
    pub firsts: Vec<LookaheadSet>,
    pub follows: Vec<LookaheadSet>,
    /// The tokens that some terminal reads as a whole, as ascending ranges of ids.
    pub whole_tokens: Vec<(u32, u32)>,
    /// The control tokens that its markers spell, by id, each with its text. A JSON string takes
    /// that text only from other tokens, since an engine would act on the id.
    pub control_tokens: Vec<(u32, Box<[u8]>)>,
    pub limits: Limits,
    /// The compiler's cache of sets, and this grammar's number in it. It is set before any parse.
    pub sets: Option<(Arc<SetCache>, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Terminal(TerminalId),
    Nonterminal(NonterminalId),
    End,
}

impl Symbol {
    /// Its place in their order, as one word, which is quicker to compare.
    #[inline]
    fn rank(self) -> u32 {
        match self {
            Self::Terminal(id) => id.0,
            Self::Nonterminal(id) => 1 << 31 | id.0,
            Self::End => u32::MAX,
        }
    }
}

#[derive(Clone)]
pub enum Terminal {
    Pattern {
        rule: Arc<StringRule>,
        cap: Option<TokenCap>,
    },
    Json(Automaton),
    Styled(Styled),
    /// One whole token, from ascending ranges of ids. A stop token matches only if the set
    /// `is_named`: written as a list of its tokens, and not as all tokens but some.
    Tokens {
        ranges: Vec<(u32, u32)>,
        is_named: bool,
    },
}

impl Terminal {
    /// That of a JSON value or a styled one.
    #[inline]
    pub fn automaton(&self) -> Option<&Automaton> {
        match self {
            Self::Json(automaton) | Self::Styled(Styled { automaton, .. }) => Some(automaton),
            _ => None,
        }
    }

    /// Whether it is a whole token, and may be this one.
    #[inline]
    pub fn takes(&self, token: u32, is_stop: bool) -> bool {
        matches!(self, Self::Tokens { ranges, is_named }
            if (*is_named || !is_stop) && in_ranges(ranges, token))
    }

    /// The ranges of the tokens that it reads as a whole.
    pub fn whole_tokens(&self) -> impl Iterator<Item = (u32, u32)> {
        let (ranges, singles) = match self {
            Self::Tokens { ranges, .. } => (&ranges[..], &[][..]),
            Self::Styled(styled) => (&[][..], &styled.program.tokens[..]),
            _ => (&[][..], &[][..]),
        };
        ranges.iter().copied().chain(singles.iter().map(|&token| (token, token)))
    }
}

impl Parser {
    /// A terminal that is not a word.
    #[inline]
    pub fn terminal(&self, id: TerminalId) -> &Terminal {
        &self.others[id.index() - self.words.len()]
    }

    /// The rule of a terminal that is a pattern, and its cap in tokens.
    #[inline]
    pub fn pattern(&self, id: TerminalId) -> (&Arc<StringRule>, Option<TokenCap>) {
        match self.terminal(id) {
            Terminal::Pattern { rule, cap } => (rule, *cap),
            _ => unreachable!("a thread is of its terminal's kind"),
        }
    }

    /// The automaton of a terminal that is a JSON value or a styled one.
    #[inline]
    pub fn json(&self, id: TerminalId) -> &Automaton {
        self.terminal(id).automaton().expect("a thread is of its terminal's kind")
    }

    #[inline]
    pub fn styled(&self, id: TerminalId) -> &Styled {
        match self.terminal(id) {
            Terminal::Styled(styled) => styled,
            _ => unreachable!("a thread is of its terminal's kind"),
        }
    }

    #[inline]
    pub fn follow(&self, terminal: TerminalId) -> &LookaheadSet {
        &self.follows[terminal.index()]
    }

    #[inline]
    pub fn first(&self, symbol: Symbol) -> LookaheadSet {
        match symbol {
            Symbol::Terminal(id) => self.firsts[id.index()],
            Symbol::Nonterminal(id) => self.rule_firsts[id.index()],
            Symbol::End => LookaheadSet::default(),
        }
    }

    #[inline]
    pub fn is_nullable(&self, symbol: Symbol) -> bool {
        self.first(symbol).has_end
    }

    /// About how many bytes this keeps alive.
    pub fn memory(&self) -> usize {
        let of_terminal = |terminal: &Terminal| match terminal {
            Terminal::Pattern { rule, .. } => rule.memory(),
            Terminal::Json(automaton) | Terminal::Styled(Styled { automaton, .. }) => {
                automaton.memory()
            }
            Terminal::Tokens { ranges, .. } => size_of_val(&**ranges),
        };
        // Tools with the same formats share their DFAs.
        let (mut seen, automata) =
            (FxHashSet::default(), self.others.iter().flat_map(Terminal::automaton));
        let dfas = automata.flat_map(|it| &it.strings).map(|rule| rule.language.dfa());
        let repeats = dfas.filter(|&dfa| !seen.insert(dfa)).map(|dfa| dfa.memory()).sum::<usize>();
        3 * size_of_val(&*self.symbols)
            + size_of_val(&*self.productions)
            + size_of_val(&*self.rule_firsts)
            + 2 * size_of_val(&*self.follows)
            + self.words.memory()
            + size_of_val(&*self.others)
            + self.others.iter().map(of_terminal).sum::<usize>()
            - repeats
    }
}
