//! One state's mask, as a short description in place of its bits.
//!
//! It points to shared [`LexemeMask`]s, and lists the few tokens that they do not decide. That
//! takes a few hundred bytes, where the bits for 128,000 tokens take 16 KB.
//!
//! ```text
//! in the value of {"name":"Al   ->   the lexeme mask of a string's body, and allow `"}`
//! ```

use std::sync::Arc;

use smallvec::SmallVec;

use super::lexeme_mask::{LONGEST_LIST, LexemeMask, WordPrefixes};
use super::pool::MaskPool;
use super::tables::{CommonSpans, ModeTable, TokenSpan, TokenTables};
use super::token_mask::{MaskWriter, TokenMask};
use crate::grammar::parser::{Parser, Scan, Thread};
use crate::json::automaton::{Automaton, Lexeme, RuleId, State};
use crate::lexeme::string::StringRule;
use crate::support::Weigh;

/// To reach a list of tokens takes as long as to write this many.
const LIST_COST: usize = 30;

#[derive(Clone, Default)]
pub struct StateMask {
    /// Bit `i` is set if it allows all of [`CommonSpans::spans`]`[i]`.
    common_spans: usize,
    pub lexeme_masks: SmallVec<[(Arc<LexemeMask>, LengthLimit); 1]>,
    /// Set in a string that must be one of many words. Which of them are still allowed is read from
    /// the state when the mask is written.
    pub prefixes: Option<Arc<WordPrefixes>>,
    /// Applied in order after the lexeme masks, so a later edit overrides what came before.
    pub edits: Vec<Edit>,
    /// The special tokens that it allows.
    pub whole_tokens: SmallVec<[u32; 4]>,
    /// The control tokens to take out, which it allows only as a string's text.
    pub control_tokens: SmallVec<[u32; 4]>,
    /// Tokens that depend on more than the memo's key holds. They are tried one by one for each
    /// mask.
    pub undecided: Vec<TokenSpan>,
    /// For a JSON value, the work of building it. A hit is charged as much, so that no verdict
    /// depends on what the memo holds.
    pub work: u64,
}

/// Whose length limit a lexeme mask is cut to when it is written. The characters so far are read
/// from the state at that time, so states that differ only in them share a state mask.
#[derive(Clone)]
pub enum LengthLimit {
    /// That of a JSON string's rule.
    OfRule(RuleId),
    /// That of the terminal which a parse's thread, at this index, is in.
    OfThread(u32),
    /// That of this rule, after so many characters. The key then tells all counts apart that matter.
    Of(Arc<StringRule>, u64),
    None,
}

/// Allows or forbids a span of tokens.
#[derive(Clone, Copy)]
pub struct Edit {
    pub span: TokenSpan,
    pub is_allowed: bool,
}

impl StateMask {
    #[inline]
    pub fn has_common_spans(&self) -> bool {
        self.common_spans != 0
    }

    pub fn clear(&mut self) {
        self.common_spans = 0;
        self.prefixes = None;
        self.lexeme_masks.clear();
        self.edits.clear();
        self.whole_tokens.clear();
        self.control_tokens.clear();
        self.undecided.clear();
        self.work = 0;
    }

    #[inline]
    pub fn edit(&mut self, span: TokenSpan, is_allowed: bool) {
        match self.edits.last_mut() {
            _ if span.is_empty() => {}
            Some(last) if last.span.end == span.start && last.is_allowed == is_allowed => {
                last.span.end = span.end
            }
            _ => self.edits.push(Edit { span, is_allowed }),
        }
    }

    /// Takes common spans out of the edits that allow them.
    pub fn extract_common_spans(&mut self, all: &CommonSpans) {
        for (bit, common) in all.spans.iter().enumerate().filter(|(_, span)| !span.is_empty()) {
            let covers = |Edit { span, is_allowed }: &Edit| {
                *is_allowed && span.start <= common.start && common.end <= span.end
            };
            let Some(index) = self.edits.iter().position(covers) else { continue };
            let whole = self.edits[index].span;
            let before = TokenSpan { end: common.start, ..whole };
            let after = TokenSpan { start: common.end, ..whole };
            let rest = [before, after].into_iter().filter(|span| !span.is_empty());
            self.edits.splice(index..=index, rest.map(|span| Edit { span, is_allowed: true }));
            self.common_spans |= 1 << bit;
        }
    }

    /// Adds the tokens of another mask of a grammar. Such masks only allow, so order does not matter.
    pub fn add(&mut self, other: &Self) {
        self.lexeme_masks.extend(other.lexeme_masks.iter().cloned());
        self.edits.extend_from_slice(&other.edits);
        self.undecided.extend_from_slice(&other.undecided);
    }

    /// Sorts a grammar's edits, and joins those that touch.
    fn join_edits(&mut self) {
        self.edits.sort_by_key(|edit| edit.span.start);
        self.edits.dedup_by(|next, last| {
            let touches = next.span.start <= last.span.end;
            last.span.end = last.span.end.max(if touches { next.span.end } else { 0 });
            touches
        });
    }

    /// Whether a grammar's edits allow all the tokens of these spans.
    pub fn has_spans(&mut self, mut spans: impl Iterator<Item = TokenSpan>) -> bool {
        self.join_edits();
        spans.all(|span| {
            let before =
                &self.edits[..self.edits.partition_point(|it| it.span.start <= span.start)];
            span.is_empty() || before.last().is_some_and(|edit| span.end <= edit.span.end)
        })
    }

    /// Drops what a grammar's mask has twice, and merges its parts if they would be slow to write.
    pub fn simplify(&mut self, pool: &MaskPool, tables: &TokenTables) {
        self.join_edits();
        self.undecided.sort_unstable_by_key(|span| (span.start, span.end));
        self.undecided.dedup();
        let masks = &mut self.lexeme_masks;
        masks.sort_unstable_by_key(|(mask, limit)| (Arc::as_ptr(mask), limit.identity()));
        masks.dedup_by_key(|(mask, limit)| (Arc::as_ptr(mask), limit.identity()));

        let is_fixed = |limit: &LengthLimit| !matches!(limit, LengthLimit::OfThread(_));
        let fixed = || masks.iter().filter(|it| is_fixed(&it.1)).map(|it| it.0.listed_tokens());
        let edited = self.edits.iter().map(|edit| tables.raw_digits.tokens_outside(edit.span));
        // Which lexeme masks are one depends on the caches, so they have no say in the edits that stay.
        let merges_edits = edited.sum::<usize>() > LONGEST_LIST;
        let listed = fixed().flatten().map(|tokens| tokens + LIST_COST).sum::<usize>();
        let merges_lists = merges_edits || listed > LONGEST_LIST;
        if merges_lists || fixed().filter(Option::is_none).count() > 1 {
            let mut parts = Self::default();
            (parts.lexeme_masks, *masks) = masks.drain(..).partition(|(mask, limit)| {
                is_fixed(limit) && (merges_lists || mask.listed_tokens().is_none())
            });
            if merges_edits {
                parts.edits = std::mem::take(&mut self.edits);
            }
            let write = |out: &mut MaskWriter| parts.write_parts(|_| None, tables, out);
            let build = || LexemeMask::of_mask(TokenMask::build(tables.mask_words, write));
            masks.push((pool.union(&parts, build), LengthLimit::None));
        }
        // The first is copied to the buffer, which need not be cleared then.
        masks.sort_by_key(|(mask, _)| !mask.is_dense());
    }

    /// Equal for a grammar's masks with the same lexeme masks and edits, while those masks live.
    pub fn identity(&self) -> Vec<u64> {
        let mut words = Vec::with_capacity(1 + 3 * self.lexeme_masks.len() + self.edits.len());
        words.push(self.edits.len() as u64);
        words.extend(
            self.edits.iter().map(|it| u64::from(it.span.start) << 32 | u64::from(it.span.end)),
        );
        for (mask, limit) in &self.lexeme_masks {
            words.push(Arc::as_ptr(mask).addr() as u64);
            words.extend(limit.identity());
        }
        words
    }

    /// Adds the tokens of a JSON value's state, except the undecided ones.
    #[inline]
    pub fn write(
        &self,
        state: &State,
        automaton: &Automaton,
        table: &ModeTable,
        tables: &TokenTables,
        out: &mut MaskWriter,
    ) {
        if self.has_common_spans() {
            out.add_mask(&table.common.masks[self.common_spans - 1]);
        }
        // Outside a string, the lexeme masks are for strings that a token opens, which are empty.
        let written =
            if let Lexeme::String(_, cursor) = &state.lexeme { cursor.written } else { 0 };
        for (mask, limit) in &self.lexeme_masks {
            let LengthLimit::OfRule(rule) = limit else { unreachable!("JSON has only rules") };
            mask.write(&automaton.string(*rule).language, written, tables, out);
        }
        if let (Some(prefixes), Lexeme::String(reader, _)) = (&self.prefixes, &state.lexeme)
            && let Some((_, allowed)) = reader.allowed_words()
        {
            prefixes.write(allowed, out);
        }
        self.write_edits(tables, out);
    }

    /// Adds the tokens of a parse with these threads, except the undecided ones.
    #[inline]
    pub fn write_parse(
        &self,
        threads: &[Thread],
        parser: &Parser,
        tables: &TokenTables,
        out: &mut MaskWriter,
    ) {
        if self.has_common_spans() {
            out.add_mask(&tables.raw_digits.masks[self.common_spans - 1]);
        }
        let length_of = |index: u32| match &threads[index as usize].scan {
            Scan::Pattern(id, cursor) => Some((&**parser.pattern(*id).0, cursor.written)),
            _ => None,
        };
        self.write_parts(length_of, tables, out);
        out.add(&self.whole_tokens);
    }

    /// `length_of` gives a thread's rule, and the characters that it has.
    #[inline]
    fn write_parts<'r>(
        &'r self,
        length_of: impl Fn(u32) -> Option<(&'r StringRule, u64)>,
        tables: &TokenTables,
        out: &mut MaskWriter,
    ) {
        for (mask, limit) in &self.lexeme_masks {
            let length = match limit {
                LengthLimit::OfThread(index) => length_of(*index),
                LengthLimit::Of(rule, written) => Some((&**rule, *written)),
                LengthLimit::OfRule(_) | LengthLimit::None => None,
            };
            match length {
                Some((rule, written)) => mask.write(rule, written, tables, out),
                None => mask.write_whole(out),
            }
        }
        self.write_edits(tables, out);
    }

    #[inline]
    pub fn undecided_tokens(&self, tables: &TokenTables) -> impl Iterator<Item = u32> {
        self.undecided.iter().flat_map(|span| tables.tries.tokens(*span)).copied()
    }

    #[inline]
    pub fn write_edits(&self, tables: &TokenTables, out: &mut MaskWriter) {
        // Even with no token to write, the caller's buffer must be cleared.
        out.words();
        for &Edit { span, is_allowed } in &self.edits {
            let tokens = tables.tries.tokens(span);
            if is_allowed { out.add(tokens) } else { out.remove(tokens) }
        }
    }

    /// The bytes that it holds beyond its lexeme masks.
    pub fn own_bytes(&self) -> usize {
        size_of_val(&*self.edits)
            + self.prefixes.as_ref().map_or(0, Weigh::bytes)
            + size_of_val(&*self.whole_tokens)
            + size_of_val(&*self.control_tokens)
            + size_of_val(&*self.undecided)
            + size_of_val(&*self.lexeme_masks)
    }
}

impl LengthLimit {
    /// Equal for a grammar's limits that cut a mask alike.
    fn identity(&self) -> [u64; 2] {
        match self {
            Self::Of(rule, written) => [Arc::as_ptr(rule).addr() as u64, *written],
            Self::OfThread(index) => [1, u64::from(*index)],
            Self::OfRule(_) | Self::None => [0, 0],
        }
    }
}
