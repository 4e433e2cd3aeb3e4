//! The language of free text: all texts but those that hold something barred.
//!
//! ```text
//! stops: ["</think>"]   -->   a DFA with a state for each prefix of the marker but the whole
//! ```

use super::Result;
use crate::constraint::FreeText;
use crate::error::{CompileError, Limit, Location};
use crate::lexeme::string::{Ast, CharSet, Language, Languages, PatternArena, PatternError};
use crate::support::{Count, Fuel, OutOfFuel, Text};
use crate::vocabulary::Vocabulary;

impl FreeText {
    /// The complement of the texts that hold a stop or an excluded text, or that end in the start
    /// of a stop which the next marker would complete.
    pub fn language(
        &self,
        vocabulary: Option<&Vocabulary>,
        languages: &Languages,
        fuel: &mut Fuel,
    ) -> Result<Language> {
        let first_special = |text: &str| Some(vocabulary?.find_marker(text)?.0.start);
        let stops = || self.stops.iter().filter(|stop| first_special(stop).is_none());
        let next = self
            .before
            .as_deref()
            .map_or("", |next| &next[..first_special(next).unwrap_or(next.len())]);
        let mut arena = PatternArena::new();
        let mut barred = Vec::new();
        for text in stops().chain(&self.excludes).filter(|text| !text.is_empty()) {
            fuel.spend(10 * text.len())?;
            barred.push(Ast::Sequence(arena.spell(text)));
        }
        for text in &self.loose_excludes {
            fuel.spend(10 * text.len())?;
            let gap = Ast::Repeat(Box::new(arena.set(CharSet::ascii_space())), Count::ANY);
            let words = Vec::from_iter(text.split_ascii_whitespace().map(|it| arena.spell(it)));
            barred.extend((!words.is_empty()).then(|| Ast::Sequence(words.join(&gap))));
        }
        for text in self.not_first.iter().filter(|text| !text.is_empty()) {
            fuel.spend(10 * text.len())?;
            barred.push(Ast::Sequence([vec![Ast::Start], arena.spell(text)].concat()));
        }
        // Each of a stop's tails is compared with `next`.
        for stop in stops() {
            fuel.spend(stop.len().saturating_mul(stop.len().min(next.len())) / 256)?;
        }
        for head in stops().flat_map(|stop| heads_before(stop, next)) {
            fuel.spend(10 * head.len())?;
            barred.push(Ast::Sequence([arena.spell(head), vec![Ast::End]].concat()));
        }
        barred.push(arena.set(CharSet::default()));
        let holding = Language::of_ast(&Ast::Choice(barred), &arena, Count::ANY, fuel)?;
        let length = Count { min: 0, max: self.max_chars.unwrap_or(u64::MAX) };
        let mut dfa = holding.dfa.complement(fuel)?.into();
        for pattern in &self.barred {
            let barred = languages.pattern(pattern, fuel).map_err(|error| match error {
                PatternError::OutOfFuel => OutOfFuel.into(),
                PatternError::TooDeep { .. } => CompileError::LimitExceeded {
                    limit: Limit::SourceNesting,
                    at: Location::default(),
                },
                PatternError::Invalid { reason, .. } | PatternError::Unsupported { reason, .. } => {
                    let reason =
                        format!(r#"the barred pattern "{pattern:.60}" is at fault: {reason}"#);
                    CompileError::Invalid { at: Location::default(), reason }
                }
            })?;
            dfa = languages.without(Some(&dfa), barred, fuel)?;
        }
        Ok(Language { dfa, length })
    }
}

/// The proper prefixes of `stop` that `next` would complete.
fn heads_before<'s>(stop: &'s Text, next: &str) -> impl Iterator<Item = &'s str> {
    let splits = stop.char_indices().skip(1).map(|(at, _)| stop.split_at(at));
    splits.filter(move |(_, tail)| next.starts_with(tail)).map(|(head, _)| head)
}
