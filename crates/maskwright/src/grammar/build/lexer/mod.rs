//! Writes a grammar that has a lexer as one that needs none.
//!
//! The parser lets a terminal end wherever it can, but a lexer takes one match: a name goes on to
//! its last letter. That is a condition on the text after the terminal, its *guard*. What is left of
//! the guards at a point between two terminals is a [context](contexts), and there are few of those.
//! So each rule is copied for the contexts that it begins and ends in, as in the intersection of a
//! grammar with an automaton:
//!
//! ```text
//! start: NAME NAME "="     -->  start = (NAME " "+) (NAME " "*) ("=" " "*)
//! %ignore " "
//! ```
//!
//! The result is a plain grammar of just the texts that the lexer reads. A way on which a terminal would
//! swallow what has to follow it has no text, and is dropped as any such production is.
//!
//! | Step | Gives |
//! |---|---|
//! | [`rivals`], [`race`] | Under [`Lexing::Together`], the terminals that start beside each use of one, and where it ends among them |
//! | [`lexeme`] | A terminal's texts, each with its guard |
//! | [`reading`] | Those that may come in a context, each with the context after it |
//! | [`product`] | The copies of the rules |

mod contexts;
mod lexeme;
mod product;
mod race;
mod reading;
mod rivals;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::contexts::{Contexts, First};
use self::lexeme::{Lexeme, LexemeId, Lexemes};
use self::product::Product;
use self::race::Races;
use self::rivals::Position;
use super::Result;
use super::rules::{Expr, ExprId, Rules};
use crate::error::Location;
use crate::lexeme::string::{Dfa, Language, TerminalRegex};
use crate::support::{Count, Text, index};

index!(TerminalId, "T");
index!(GapId, "gap");

/// How the terminals that the parser expects are matched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lexing {
    /// Each by itself, as by the Earley parser of the `lark` package.
    Apart,
    /// All at once, for as long as any can go on and no lazy one has matched, as by llguidance.
    Together,
}

pub struct Terminal {
    /// Its texts, with no regard to what is around them.
    pub plain: ExprId,
    /// Empty if it has none.
    pub name: Text,
    pub at: Location,
    pub kind: Kind,
    /// Only these of its matches are written. The others still decide where a match ends.
    pub written: Option<Arc<Dfa>>,
    pub max_tokens: Option<u32>,
    /// Whether it is only a piece of what was written as a terminal.
    pub is_piece: bool,
}

pub enum Kind {
    /// A fixed text, which is not the match if one of its `extensions` follows.
    Word { text: Text, extensions: Vec<Text> },
    /// A regex that is never empty, which ends where Python's `re.match` ends. `length` stands for a count in it.
    FirstMatch { regex: TerminalRegex, length: Count },
    /// A language, which ends where no terminal can go on or, if it `is_lazy`, at once.
    Longest { language: Language, is_lazy: bool },
    /// A whole token or a JSON value, which ends by itself.
    Whole,
}

impl Terminal {
    /// One with no name, that ends by itself.
    pub fn whole(plain: ExprId, at: Location) -> Self {
        Self {
            plain,
            name: Text::default(),
            at,
            kind: Kind::Whole,
            written: None,
            max_tokens: None,
            is_piece: false,
        }
    }
}

/// The text that may stand between two terminals.
struct Gap {
    rule: ExprId,
    ignored: Vec<TerminalId>,
    /// Whether it is at most one match.
    is_single: bool,
}

/// A terminal in a rule, and the gap after it.
struct Use {
    rule: ExprId,
    terminal: TerminalId,
    gap: Option<GapId>,
}

/// Gathers the terminals of a grammar while its rules are written.
pub struct Lexer {
    pub lexing: Lexing,
    /// The most characters in a run of ignored whitespace.
    longest_run: u64,
    terminals: Vec<Terminal>,
    gaps: Vec<Gap>,
    uses: Vec<Use>,
    /// Under [`Lexing::Apart`] all the uses of a terminal are alike, and share a rule.
    shared: FxHashMap<(TerminalId, Option<GapId>), ExprId>,
}

impl Lexer {
    pub fn new(lexing: Lexing, longest_run: u64) -> Self {
        let (terminals, gaps, uses, shared) = Default::default();
        Self { lexing, longest_run, terminals, gaps, uses, shared }
    }

    pub fn terminal(&mut self, terminal: Terminal) -> TerminalId {
        self.terminals.push(terminal);
        TerminalId::new(self.terminals.len() - 1)
    }

    pub fn has_empty_terminal(&self) -> bool {
        self.terminals.iter().filter(|terminal| !terminal.is_piece).any(|terminal| match &terminal
            .kind
        {
            Kind::Word { text, .. } => text.is_empty(),
            Kind::Longest { language, .. } => language.length.min == 0 && language.dfa.matches(""),
            Kind::FirstMatch { .. } | Kind::Whole => false,
        })
    }

    /// Any number of matches of the `ignored` terminals, none of which is a word or whole.
    pub fn gap(
        &mut self,
        ignored: Vec<TerminalId>,
        is_single: bool,
        rules: &mut Rules,
    ) -> Result<GapId> {
        self.gaps.push(Gap { rule: unnamed_rule(rules)?, ignored, is_single });
        Ok(GapId::new(self.gaps.len() - 1))
    }

    /// The expression for a gap that follows no terminal of its own grammar.
    pub fn lone_gap(&self, gap: GapId) -> ExprId {
        self.gaps[gap.index()].rule
    }

    /// The expression for one use of a terminal in a rule, with the gap after it.
    pub fn use_of(
        &mut self,
        terminal: TerminalId,
        gap: Option<GapId>,
        rules: &mut Rules,
    ) -> Result<ExprId> {
        if let Some(&rule) = self.shared.get(&(terminal, gap)) {
            return Ok(rule);
        }
        let rule = unnamed_rule(rules)?;
        self.uses.push(Use { rule, terminal, gap });
        self.shared.extend((self.lexing == Lexing::Apart).then_some(((terminal, gap), rule)));
        Ok(rule)
    }

    /// The texts of `root` that the lexer reads, from the start of a text to its end.
    pub fn finish(self, root: ExprId, rules: &mut Rules) -> Result<ExprId> {
        let mut contexts = Contexts::new(&self.terminals, rules.fuel)?;
        let mut lexemes = Lexemes::new(&self.terminals, &mut contexts, rules)?;
        let mut races = Races::default();
        let positions = match self.lexing {
            Lexing::Apart => Vec::new(),
            Lexing::Together => rivals::positions(&self, root, &lexemes, rules)?,
        };
        let mut lexeme_at = |id: TerminalId, position: Option<&Position>, rules: &mut Rules| {
            let runs_alone = position.is_none() && self.terminals[id.index()].is_piece;
            match position.or(runs_alone.then(|| Position::among(&[id])).as_ref()) {
                Some(position) => {
                    races.lexeme(id, position, &mut lexemes, &mut contexts, rules.fuel)
                }
                None => Ok(LexemeId(id.0)),
            }
        };
        let mut placed = Vec::new();
        for (index, &Use { terminal, .. }) in self.uses.iter().enumerate() {
            placed.push(lexeme_at(terminal, positions.get(index), rules)?);
        }
        let mut ignored = Vec::new();
        for gap in &self.gaps {
            let position = (self.lexing == Lexing::Together).then(|| Position::among(&gap.ignored));
            let each = gap.ignored.iter().map(|&it| lexeme_at(it, position.as_ref(), rules));
            ignored.push(each.collect::<std::result::Result<Vec<_>, _>>()?);
        }

        let mut slots = Slots::default();
        for (index, (&Use { rule, gap, .. }, lexeme)) in self.uses.iter().zip(placed).enumerate() {
            let is_last = positions.get(index).is_some_and(Position::is_last);
            let gap = gap.filter(|_| !is_last).map(|gap| self.lone_gap(gap));
            let parts = [slots.of(lexeme, &lexemes, rules)?].into_iter().chain(gap).collect();
            let body = rules.add(Expr::Sequence(parts))?;
            rules.define(rule, body, Location::default());
        }
        for (gap, ignored) in self.gaps.iter().zip(ignored) {
            let body = self.write_gap(gap, ignored, &mut slots, &mut lexemes, rules)?;
            rules.define(gap.rule, body, Location::default());
        }
        let inlined = self.uses.iter().map(|it| it.rule).collect();
        Product::new(slots.lexemes, inlined, lexemes, contexts, rules).whole_text(root)
    }

    /// Whitespace is one lexeme for each run, so that its length can be bounded, and so that a token
    /// of many spaces stays within one terminal: `run? (comment run?)*`.
    fn write_gap(
        &self,
        gap: &Gap,
        ignored: Vec<LexemeId>,
        slots: &mut Slots,
        lexemes: &mut Lexemes,
        rules: &mut Rules,
    ) -> Result<ExprId> {
        let optional = Count { min: 0, max: 1 };
        let mut comments = Vec::new();
        for &lexeme in &ignored {
            if let Some(comment) =
                lexemes.beyond_whitespace(lexeme, self.longest_run, rules.fuel)?
            {
                comments.push(slots.of(comment, lexemes, rules)?);
            }
        }
        let run = lexemes.whitespace(ignored, gap.is_single, self.longest_run);
        let (run, comment) = (slots.of(run, lexemes, rules)?, rules.add(Expr::Choice(comments))?);
        if gap.is_single {
            let either = rules.add(Expr::Choice(vec![run, comment]))?;
            return rules.add(Expr::Repeat(either, optional));
        }
        let run = rules.add(Expr::Repeat(run, optional))?;
        let turn = rules.add(Expr::Sequence(vec![comment, run]))?;
        let turns = rules.add(Expr::Repeat(turn, Count::ANY))?;
        rules.add(Expr::Sequence(vec![run, turns]))
    }
}

/// The rules that stand for lexemes. Their bodies are the plain texts, so that a grammar which has no
/// text even then can be blamed as any other.
#[derive(Default)]
struct Slots {
    rules: FxHashMap<LexemeId, ExprId>,
    lexemes: FxHashMap<ExprId, LexemeId>,
}

impl Slots {
    fn of(&mut self, lexeme: LexemeId, lexemes: &Lexemes, rules: &mut Rules) -> Result<ExprId> {
        if let Some(&rule) = self.rules.get(&lexeme) {
            return Ok(rule);
        }
        let Lexeme { terminal, first, .. } = lexemes[lexeme];
        let Terminal { plain, at, .. } = &lexemes.terminals[terminal.index()];
        let rule = unnamed_rule(rules)?;
        let body = if first == First::default() { rules.body_of(rule) } else { *plain };
        rules.define(rule, body, at.clone());
        self.rules.insert(lexeme, rule);
        self.lexemes.insert(rule, lexeme);
        Ok(rule)
    }
}

/// It has no text until it is defined.
fn unnamed_rule(rules: &mut Rules) -> Result<ExprId> {
    let (rule, nothing) =
        (rules.declare("", Location::default())?, rules.add(Expr::Choice(Vec::new()))?);
    rules.define(rule, nothing, Location::default());
    Ok(rule)
}
