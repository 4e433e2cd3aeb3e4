//! A terminal as the lexer reads it: its texts, each with the guard that ends the match there.
//!
//! ```text
//! /[a-z]+/    one state with an end, whose guard is "no letter"
//! ```

use std::ops::Index;
use std::rc::Rc;
use std::sync::Arc;

use super::contexts::{Contexts, First, GuardId};
use super::{Kind, Terminal, TerminalId};
use crate::grammar::build::analysis::first_bytes;
use crate::grammar::build::rules::{Expr, Rules};
use crate::lexeme::string::{
    Alphabet, Ast, CharSet, Dfa, DfaState, FirstMatch, Language, PatternArena, StateGraph,
};
use crate::lexeme::{ByteSet, LookaheadSet};
use crate::support::{Count, Fuel, OutOfFuel, Text, index};

index!(LexemeId, "l");

#[derive(Clone)]
pub struct Lexeme {
    pub terminal: TerminalId,
    pub first: First,
    pub shape: Shape,
    /// Only these of its texts are written, at these lengths.
    pub written: Option<Arc<Dfa>>,
    pub length: Count,
}

#[derive(Clone)]
pub enum Shape {
    Word(Text, GuardId),
    /// One, or one for each [`Before`](super::contexts::Before) if it looks behind.
    Patterns(Vec<Rc<Pattern>>),
    /// Matches of these lexemes that are all whitespace, one after another or just one.
    Whitespace {
        ignored: Vec<LexemeId>,
        is_single: bool,
    },
    Whole(GuardId),
    Nothing,
}

pub struct Pattern {
    pub graph: Rc<StateGraph>,
    /// For each state, whether a match may end there.
    pub ends: Vec<Option<End>>,
    /// Whether it has all the plain texts of its terminal.
    pub is_plain: bool,
}

#[derive(Clone, Copy)]
pub struct End {
    pub guard: GuardId,
    /// Whether the guard is only the lexeme's own, and so lapses at its greatest length.
    pub is_own: bool,
}

/// Lexeme `i` is terminal `i` with no rivals.
pub struct Lexemes<'t> {
    pub terminals: &'t [Terminal],
    all: Vec<Lexeme>,
}

impl<'t> Lexemes<'t> {
    pub fn new(
        terminals: &'t [Terminal],
        contexts: &mut Contexts,
        rules: &mut Rules,
    ) -> Result<Self, OutOfFuel> {
        let each = (0..).map(TerminalId).zip(terminals);
        let all = each.map(|(id, terminal)| alone(id, terminal, contexts, rules));
        Ok(Self { terminals, all: all.collect::<Result<_, _>>()? })
    }

    pub fn of_terminal(&self, terminal: TerminalId) -> &Lexeme {
        &self.all[terminal.index()]
    }

    pub fn add(&mut self, lexeme: Lexeme) -> LexemeId {
        self.all.push(lexeme);
        LexemeId::new(self.all.len() - 1)
    }

    /// A run of ignored whitespace.
    pub fn whitespace(
        &mut self,
        ignored: Vec<LexemeId>,
        is_single: bool,
        longest: u64,
    ) -> LexemeId {
        let First { set, looks_behind } =
            ignored.iter().fold(First::default(), |all, &it| all.or(self[it].first));
        let bytes =
            ByteSet::new(set.bytes.ascii() & CharSet::python_space().ascii, set.bytes.has_wide);
        self.add(Lexeme {
            terminal: self[ignored[0]].terminal,
            first: First { set: LookaheadSet::of(bytes), looks_behind },
            shape: Shape::Whitespace { ignored, is_single },
            written: None,
            length: Count { min: 0, max: longest },
        })
    }

    /// The matches of an ignored lexeme that hold more than whitespace, such as comments, if it has any.
    /// They start with a run of at most `longest` characters.
    pub fn beyond_whitespace(
        &mut self,
        id: LexemeId,
        longest: u64,
        fuel: &mut Fuel,
    ) -> Result<Option<LexemeId>, OutOfFuel> {
        let (mut lexeme, space) = (self[id].clone(), CharSet::python_space());
        let Shape::Patterns(patterns) = &mut lexeme.shape else { return Ok(None) };
        let alphabet = patterns[0].graph.alphabet.clone();
        let sets = Vec::from_iter(alphabet.sets());
        fuel.spend(40 + alphabet.heap_bytes())?;
        let takes = |state: usize, test: &dyn Fn(&CharSet) -> bool| {
            patterns
                .iter()
                .filter(|it| state < it.ends.len())
                .any(|it| it.graph.edges(DfaState::new(state)).any(|(class, _)| test(&sets[class])))
        };
        let mut states = 0..patterns.iter().map(|it| it.ends.len()).max().unwrap_or(0);
        if !states.any(|state| takes(state, &|set| set.difference(&space) != CharSet::default())) {
            return Ok(None);
        }
        if takes(0, &|set| set.intersection(&space) != CharSet::default()) {
            let led = led_by_whitespace(longest, fuel)?;
            let written = lexeme.written.map_or(Ok(led.clone()), |it| it.intersect(&led, fuel))?;
            lexeme.written = Some(written.into());
            for pattern in patterns {
                *pattern = Pattern {
                    graph: pattern.graph.clone(),
                    ends: pattern.ends.clone(),
                    is_plain: false,
                }
                .into();
            }
        }
        lexeme.first.set.has_end = false;
        Ok(Some(self.add(lexeme)))
    }
}

impl Index<LexemeId> for Lexemes<'_> {
    type Output = Lexeme;

    fn index(&self, id: LexemeId) -> &Lexeme {
        &self.all[id.index()]
    }
}

fn alone(
    id: TerminalId,
    terminal: &Terminal,
    contexts: &mut Contexts,
    rules: &mut Rules,
) -> Result<Lexeme, OutOfFuel> {
    let (mut length, mut looks_behind) = (Count::ANY, false);
    let (shape, set) = match &terminal.kind {
        Kind::Word { text, extensions } => {
            let guard = match extensions[..] {
                [] => GuardId::FREE,
                _ => contexts.guard(not_starting_with(extensions, rules.fuel)?.into()),
            };
            match text.bytes().next() {
                Some(byte) => (Shape::Word(text.clone(), guard), LookaheadSet::of_byte(byte)),
                None => (Shape::Nothing, LookaheadSet::END),
            }
        }
        Kind::FirstMatch { regex, length: counted } => {
            (length, looks_behind) = (*counted, regex.reach_behind() > 0);
            let alphabet = contexts.behind.clone().filter(|_| looks_behind);
            let lasts = alphabet
                .iter()
                .flat_map(|it| (0..it.classes().len()).map(|class| it.chars(class).next()));
            let mut patterns = Vec::new();
            for before in [None].into_iter().chain(lasts) {
                let found = FirstMatch::new(&regex.ast, &regex.arena, before, rules.fuel)?;
                let end = |follows: Option<_>| {
                    Some(End { guard: contexts.guard(follows?), is_own: true })
                };
                let ends = found.follows.into_iter().map(end).collect();
                patterns.push(Rc::new(Pattern {
                    graph: found.graph.into(),
                    ends,
                    is_plain: regex.is_plain() && !found.has_dropped_threads,
                }));
            }
            let classes = patterns.iter().map(|it| &it.graph).flat_map(|graph| {
                graph
                    .edges(DfaState::START)
                    .map(|(class, _)| ByteSet::of_class(&graph.alphabet, class))
            });
            let bytes = classes.fold(ByteSet::default(), ByteSet::or);
            (Shape::Patterns(patterns), LookaheadSet::of(bytes))
        }
        // It gets its texts from the race that it runs in.
        Kind::Longest { language: Language { dfa, length: counted }, .. } => {
            length = *counted;
            let has_end = length.min == 0 && dfa.accepts(DfaState::START);
            (Shape::Nothing, LookaheadSet { has_end, ..LookaheadSet::of(ByteSet::first_of(dfa)) })
        }
        Kind::Whole => match rules.get(terminal.plain) {
            Expr::Json(number) => {
                let first = first_bytes(&rules.automata[number.index()].0);
                // A number takes all the digits that follow it.
                let guard = match b"-0123456789".iter().any(|&byte| first.has(byte)) {
                    true => contexts
                        .guard(Dfa::not_starting_with(&CharSet::digits(), rules.fuel)?.into()),
                    false => GuardId::FREE,
                };
                (Shape::Whole(guard), LookaheadSet::of(first))
            }
            _ => (Shape::Whole(GuardId::FREE), LookaheadSet::TOKEN),
        },
    };
    let (first, written) = (First { set, looks_behind }, terminal.written.clone());
    Ok(Lexeme { terminal: id, first, shape, written, length })
}

/// The texts that start with none of these.
fn not_starting_with(texts: &[Text], fuel: &mut Fuel) -> Result<Dfa, OutOfFuel> {
    let mut arena = PatternArena::new();
    let texts = Ast::Choice(texts.iter().map(|text| Ast::Sequence(arena.spell(text))).collect());
    Language::of_ast(&Ast::Sequence(vec![Ast::Start, texts]), &arena, Count::ANY, fuel)?
        .dfa
        .complement(fuel)
}

/// The texts that have another character after at most `longest` of whitespace.
fn led_by_whitespace(longest: u64, fuel: &mut Fuel) -> Result<Dfa, OutOfFuel> {
    let space = CharSet::python_space();
    let alphabet = Rc::new(Alphabet::separating([&space].into_iter(), fuel)?);
    // A state is the whitespace so far, until another character has come.
    let (graph, states) =
        StateGraph::explore(alphabet.clone(), Some(0), fuel, |&run, edges, _| {
            for (class, chars) in alphabet.classes().iter().enumerate() {
                match run.filter(|_| space.contains(chars.first)) {
                    None => edges.push((class, None)),
                    Some(run) if longest == u64::MAX => edges.push((class, Some(run))),
                    Some(run) => edges.extend((run < longest).then_some((class, Some(run + 1)))),
                }
            }
            Ok(())
        })?;
    graph.dfa(states.iter().map(Option::is_none).collect(), fuel)
}
