//! What a parser takes next, in words.

use std::sync::Arc;

use indexmap::IndexSet;

use super::characters::Characters;
use crate::grammar::parser::{
    EarleySet, Parse, Parser, PatternCursor, Scan, Terminal, TerminalId, Thread,
};
use crate::grammar::style::{Marker, Op, Stepper, Styled, Unit, Way, Ways};
use crate::json::automaton::Lexeme;
use crate::json::kinds::Kinds;
use crate::lexeme::LookaheadSet;
use crate::output::explanation::diagnosis::{Cause, Diagnosis};
use crate::output::explanation::json::{Continuations, kind_names};
use crate::output::explanation::output::{Obstacle, Output};
use crate::output::explanation::prose;
use crate::support::floor_char_boundary;
use crate::vocabulary::Vocabulary;

/// The most literals and patterns that are looked at.
const MOST_TERMINALS: usize = 10_000;

/// A terminal of more tokens than this is not spelled out.
const MOST_TOKENS: u32 = 8;

/// A literal of which more bytes are written is shown without them, to leave room for the rest.
const MOST_WRITTEN: usize = 40;

const KINDS: [Kinds; 7] = [
    Kinds::OBJECT,
    Kinds::ARRAY,
    Kinds::STRING,
    Kinds::NUMBER,
    Kinds::TRUE,
    Kinds::FALSE,
    Kinds::NULL,
];

pub struct Expected<'a> {
    parser: &'a Parser,
    vocabulary: &'a Vocabulary,
    /// Each with how many of its bytes are written.
    literals: IndexSet<(&'a str, usize)>,
    characters: Characters,
    /// The JSON values and the whole tokens that may begin.
    others: Vec<(Arc<EarleySet>, TerminalId)>,
    /// A cap in tokens that free text has reached.
    spent_cap: Option<u32>,
    /// What else may come in a value that has begun, or in a styled one.
    phrases: IndexSet<String>,
    can_stop: bool,
}

impl<'a> Expected<'a> {
    pub fn at(parse: &Parse, parser: &'a Parser, vocabulary: &'a Vocabulary) -> Self {
        let (literals, characters, others, spent_cap, phrases) = Default::default();
        let can_stop = parse.can_stop(parser);
        let mut this =
            Self { parser, vocabulary, literals, characters, others, spent_cap, phrases, can_stop };
        for Thread { set, scan } in &parse.threads {
            match scan {
                Scan::NotStarted => {}
                Scan::Words(range) => this.add_words(set, range.indices(), range.matched as usize),
                Scan::Pattern(id, cursor) if cursor.is_spent(parser.pattern(*id).0) => {
                    this.spent_cap = parser.pattern(*id).1.map(|cap| cap.max_tokens)
                }
                Scan::Pattern(id, cursor) => this.characters.add(parser.pattern(*id).0, cursor),
                Scan::Styled(id, ways) => this.add_styled(parser.styled(*id), Ways::clone(ways)),
                Scan::Json(id, state) if state.can_stop(parser.json(*id)) => {}
                Scan::Json(..) => _ = this.phrases.insert("more of the JSON value".into()),
            }
        }
        let mut seen = IndexSet::new();
        for set in parse.sets_before(|_| true, parser).unwrap_or_default() {
            this.add_words(&set, 0..parser.words.len(), 0);
            for &id in set.core.others.iter().take(MOST_TERMINALS).filter(|&&id| seen.insert(id)) {
                match parser.terminal(id) {
                    Terminal::Pattern { rule, .. } => {
                        this.characters.add(rule, &PatternCursor::default())
                    }
                    Terminal::Styled(styled) => this.add_styled(styled, styled.start(())),
                    _ => this.others.push((set.clone(), id)),
                }
            }
        }
        this
    }

    /// The JSON value that must come, after whitespace at most.
    pub fn only_value(&self) -> Option<(&EarleySet, TerminalId)> {
        let [(set, id)] = &self.others[..] else { return None };
        let is_alone = self.literals.is_empty()
            && self.phrases.is_empty()
            && self.characters.are_whitespace()
            && !self.can_stop;
        (is_alone && matches!(self.parser.terminal(*id), Terminal::Json(_))).then_some((set, *id))
    }

    pub fn diagnosis(&self, output: &Output) -> Diagnosis {
        let mut options = Vec::from_iter(self.others.iter().flat_map(|&(_, id)| self.other(id)));
        options.extend(self.phrases.iter().cloned());
        // Whitespace and free text may come almost anywhere, and bring a text no closer to its end.
        let is_filler = self.characters.are_whitespace()
            || self.characters.are_free() && output.obstacle == Obstacle::End;
        if !is_filler || options.is_empty() && self.literals.is_empty() && !self.can_stop {
            options.extend(self.characters.phrases());
        }
        options.extend(self.can_stop.then(|| "the end of the text".into()));

        // Literals that all began at one offset are shown whole, and any others from here on.
        let first = self.literals.first().map_or(0, |&(_, written)| written);
        let is_shared = self.literals.iter().all(|&(_, written)| written == first);
        let shown =
            if is_shared && options.is_empty() && first <= MOST_WRITTEN { first } else { 0 };
        let start = output.character_start().saturating_sub(shown);
        let literals = self.literals.iter().map(|&(literal, written)| {
            prose::quote(&literal[floor_char_boundary(literal, written - shown)..])
        });
        let found = prose::found(&output.text[start..], output.offset - start);
        let expected = prose::nearest(literals.chain(options).collect(), &found);
        let mut diagnosis = output.diagnosis(&expected, Some(start), self.vocabulary);
        if let (Some(cap), Cause::Constraint) = (self.spent_cap, diagnosis.cause) {
            let cap = prose::count(cap.into(), "token");
            diagnosis.message += &format!("; the text before it has reached its cap of {cap}");
        }
        diagnosis
    }

    fn add_words(&mut self, set: &EarleySet, range: std::ops::Range<usize>, written: usize) {
        let next = |&word: &usize| set.core.words.first_in(word + 1..range.end);
        let allowed = std::iter::successors(set.core.words.first_in(range.clone()), next);
        let words =
            allowed.map(|word| &*self.parser.words[word]).filter(|word| word.len() > written);
        let room = MOST_TERMINALS - self.literals.len();
        self.literals.extend(words.take(room).map(|word| (word, written)));
    }

    fn add_styled(&mut self, styled: &'a Styled, mut ways: Ways) {
        let stepper = &mut Stepper::new(styled, 0);
        ways.expand(LookaheadSet::ANY, stepper);
        for way in &ways.0 {
            let mut goes_on = || (0..=u8::MAX).any(|byte| stepper.read(&mut Way::clone(way), byte));
            let phrase = match (styled.program.op(way.op), &way.state.lexeme) {
                (Op::Marker(marker), _) => {
                    self.add_marker(marker, way.progress as usize);
                    continue;
                }
                (Op::Name(_), _) => format!("the key {} again", prose::quote(&way.name().text)),
                (Op::Json(starts, _), _) if way.progress == 0 => {
                    let kinds =
                        KINDS.into_iter().filter(|it| it.first_bytes().all(|it| starts.has(it)));
                    let kinds = kinds.filter(|&kind| way.state.may_start(kind, &mut stepper.cx));
                    self.phrases.extend(kind_names(kinds.fold(Kinds::NONE, Kinds::or), "a number"));
                    continue;
                }
                (Op::Json(..), Lexeme::Constant { kind, .. }) => prose::or(kind_names(*kind, "")),
                (Op::Json(..), _) if goes_on() => "more of the value".into(),
                (Op::Text(_), Lexeme::String(reader, _)) if goes_on() => {
                    if reader.is_key { "a key's text" } else { "a string's text" }.into()
                }
                _ => continue,
            };
            self.phrases.insert(phrase);
        }
    }

    /// A marker of a style, of which so many units are written.
    fn add_marker(&mut self, marker: &Marker, units: usize) {
        let spelling = |unit: &Unit| self.vocabulary.token_bytes(*unit.ids().first()?);
        let written = marker.units[..units].iter().map(|it| spelling(it).map_or(1, <[u8]>::len));
        match marker.units[units].ids() {
            [token, ..] => _ = self.phrases.insert(prose::token(*token, self.vocabulary)),
            // A line feed or a space that may pad a value says no more than a gap would.
            [] if marker.text.trim_ascii().is_empty() => {}
            [] => _ = self.literals.insert((marker.text, written.sum())),
        }
    }

    fn other(&self, id: TerminalId) -> Vec<String> {
        match self.parser.terminal(id) {
            Terminal::Tokens { ranges, .. } => {
                let ids = ranges.iter().flat_map(|&(first, last)| first..=last);
                match ids.clone().nth(MOST_TOKENS as usize) {
                    Some(_) => vec!["one of the allowed tokens".into()],
                    None => ids.map(|id| prose::token(id, self.vocabulary)).collect(),
                }
            }
            Terminal::Json(automaton) => Continuations::new(automaton, &[])
                .map(|continuations| continuations.values())
                .unwrap_or_default(),
            Terminal::Styled(_) | Terminal::Pattern { .. } => Vec::new(),
        }
    }
}
