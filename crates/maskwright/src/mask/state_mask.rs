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

use super::lexeme_mask::{LexemeMask, WordPrefixes};
use super::tables::{CommonSpans, ModeTable, TokenSpan, TokenTables};
use super::token_mask::MaskWriter;
use crate::grammar::parser::{Parser, Scan, Thread};
use crate::json::automaton::{Automaton, Lexeme, RuleId, State};
use crate::lexeme::string::StringRule;
use crate::support::Weigh;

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
        for (mask, limit) in &self.lexeme_masks {
            match limit {
                LengthLimit::OfThread(index) => match &threads[*index as usize].scan {
                    Scan::Pattern(id, cursor) => {
                        mask.write(parser.pattern(*id).0, cursor.written, tables, out)
                    }
                    _ => mask.write_whole(out),
                },
                LengthLimit::Of(rule, written) => mask.write(rule, *written, tables, out),
                _ => mask.write_whole(out),
            }
        }
        self.write_edits(tables, out);
        out.add(&self.whole_tokens);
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
}

impl Weigh for StateMask {
    fn bytes(&self) -> usize {
        let unpinned = self.lexeme_masks.iter().filter(|(mask, _)| !mask.is_pinned);
        size_of_val(&*self.edits)
            + self.prefixes.as_ref().map_or(0, Weigh::bytes)
            + size_of_val(&*self.whole_tokens)
            + size_of_val(&*self.control_tokens)
            + size_of_val(&*self.undecided)
            + size_of_val(&*self.lexeme_masks)
            + unpinned.map(|(mask, _)| mask.bytes()).sum::<usize>()
    }
}
