//! Looks up in the vocabulary the tokens that a grammar spells or names.
//!
//! A special token has no bytes to match, so where a marker spells one, it is matched by its id:
//!
//! ```text
//! Marker("<think>\n")  -->  Sequence(Tokens(the id of <think>), Text("\n"))
//! ```

use std::collections::BTreeSet;
use std::ops::Range;

use super::Result;
use super::rules::{Expr, ExprId, Rules};
use crate::constraint::{TokenName, TokenSet};
use crate::error::{CompileError, Location};
use crate::grammar::parser::Terminal;
use crate::lexeme::string::in_ranges;
use crate::vocabulary::Vocabulary;

/// The cost of one pass over a vocabulary.
const SEARCH_WORK: usize = 30_000;

impl Rules<'_> {
    /// Where a marker first spells a special token. With no vocabulary, any word in brackets may be one.
    pub fn find_token(&self, marker: &str) -> Option<Range<usize>> {
        if let Some(vocabulary) = self.vocabulary {
            return vocabulary.find_marker(marker).map(|(span, _)| span);
        }
        let start = marker.find(['<', '['])?;
        let length = marker[start..].find(['>', ']'])? + 1;
        (length > 2).then_some(start..start + length)
    }

    /// A marker as its texts and special tokens, or `None` if it spells none.
    pub(super) fn split_marker(
        &mut self,
        marker: &str,
        vocabulary: &Vocabulary,
    ) -> Result<Option<ExprId>> {
        let (mut parts, mut rest) = (Vec::new(), marker);
        while let Some((span, ids)) = vocabulary.find_marker(rest) {
            let tokens = ids.iter().map(|&id| TokenName::Ids(id..=id)).collect();
            let set = TokenSet { tokens, is_negated: false, at: Location::default() };
            if span.start > 0 {
                parts.push(self.add(Expr::Text(rest[..span.start].into()))?);
            }
            parts.push(self.add(Expr::Tokens(set))?);
            rest = &rest[span.end..];
        }
        if parts.is_empty() {
            return Ok(None);
        }
        if !rest.is_empty() {
            parts.push(self.add(Expr::Text(rest.into()))?);
        }
        self.add(Expr::Sequence(parts)).map(Some)
    }

    /// The control tokens that a marker spells, here or in a style, or that a set names singly. Each
    /// comes with its text.
    pub(super) fn control_tokens<'m>(
        &self,
        markers: impl Iterator<Item = &'m str>,
        vocabulary: &Vocabulary,
    ) -> Vec<(u32, Box<[u8]>)> {
        let text_of = |id: u32| vocabulary.text(id).unwrap_or_default();
        let mut ids = BTreeSet::from_iter(markers.flat_map(|it| vocabulary.control_tokens_in(it)));
        for expr in &self.exprs {
            match expr {
                Expr::Marker(marker) => ids.extend(vocabulary.control_tokens_in(marker)),
                Expr::Tokens(set) if !set.is_negated => {
                    let texts = set.tokens.iter().filter_map(|name| match name {
                        TokenName::Spelled(text) => Some(&**text),
                        TokenName::Ids(ids) if ids.start() != ids.end() => None,
                        TokenName::Ids(ids) => str::from_utf8(text_of(*ids.start())).ok(),
                    });
                    ids.extend(texts.flat_map(|text| vocabulary.control_tokens_in(text)));
                }
                _ => {}
            }
        }
        ids.into_iter().map(|id| (id, text_of(id).into())).collect()
    }
}

impl TokenSet {
    /// About what looking the tokens up costs. It is the same without a vocabulary.
    pub(super) fn search_work(&self) -> usize {
        let of_name = |name: &TokenName| match name {
            TokenName::Ids(ids) => ids.size_hint().0.min(Vocabulary::MAX_LOGITS_WIDTH) / 4,
            TokenName::Spelled(_) => SEARCH_WORK,
        };
        self.tokens.iter().map(of_name).sum::<usize>()
            + if self.is_negated { SEARCH_WORK } else { 0 }
    }

    /// The terminal, or `None` if no token is in the set. Without a vocabulary, some token is.
    pub(super) fn terminal(&self, vocabulary: Option<&Vocabulary>) -> Result<Option<Terminal>> {
        let is_named = !self.is_negated;
        let Some(vocabulary) = vocabulary else {
            let has_tokens = self.is_negated || !self.tokens.is_empty();
            return Ok(has_tokens.then(|| Terminal::Tokens { ranges: Vec::new(), is_named }));
        };
        let mut named = Vec::new();
        for name in &self.tokens {
            named.extend(self.ranges_of(name, vocabulary)?);
        }
        named.sort_unstable();
        let mut ranges = merged(named);
        if self.is_negated {
            let is_usable = |id: &u32| {
                vocabulary.token_bytes(*id).is_some_and(|bytes| !bytes.is_empty())
                    && vocabulary.stop_tokens().binary_search(id).is_err()
            };
            let others = (0..vocabulary.logits_width() as u32).filter(is_usable);
            ranges = merged(others.filter(|&id| !in_ranges(&ranges, id)).map(|id| (id, id)));
        }
        Ok((!ranges.is_empty()).then_some(Terminal::Tokens { ranges, is_named }))
    }

    fn ranges_of(&self, name: &TokenName, vocabulary: &Vocabulary) -> Result<Vec<(u32, u32)>> {
        let dangling = |reference: String, reason: String| CompileError::DanglingReference {
            at: self.at.clone(),
            reference,
            reason,
        };
        let width = vocabulary.logits_width() as u32;
        match name {
            TokenName::Ids(ids) if ids.is_empty() => Ok(Vec::new()),
            TokenName::Ids(ids) if *ids.end() < width => {
                let is_token = |&id: &u32| {
                    vocabulary.token_bytes(id).is_some_and(|bytes| !bytes.is_empty())
                        || vocabulary.is_special(id)
                        || vocabulary.stop_tokens().contains(&id)
                };
                Ok(merged(ids.clone().filter(is_token).map(|id| (id, id))))
            }
            TokenName::Ids(ids) => {
                Err(dangling(ids.end().to_string(), format!("the logits width is {width}")))
            }
            TokenName::Spelled(text) => {
                let special =
                    vocabulary.find_marker(text).filter(|(span, _)| span.len() == text.len());
                let spells = |&id: &u32| vocabulary.text(id) == Some(text.as_bytes());
                let ids = special
                    .map_or_else(|| (0..width).filter(spells).collect(), |(_, ids)| ids.to_vec());
                match ids.is_empty() && !self.is_negated {
                    true => Err(dangling(text.to_string(), "no token has this text".into())),
                    false => Ok(ids.into_iter().map(|id| (id, id)).collect()),
                }
            }
        }
    }
}

/// Ranges in the order of their starts, with those that touch joined.
pub(super) fn merged(ranges: impl IntoIterator<Item = (u32, u32)>) -> Vec<(u32, u32)> {
    let mut merged: Vec<(u32, u32)> = Vec::new();
    for (first, last) in ranges {
        match merged.last_mut() {
            Some((_, end)) if first <= *end + 1 => *end = last.max(*end),
            _ => merged.push((first, last)),
        }
    }
    merged
}
