//! The part of a JSON walk that is inside a string.
//!
//! The lexeme mask of each live rule says which tokens stay inside and which close the string.
//! Nearly all the closing ones leave the automaton in the same state, so it is closed once, with a
//! wildcard for its text, and only what follows the quote is walked.
//!
//! That is wrong for *listed* strings, whose exact text matters: an object's named keys, an enum's
//! values, and strings that an earlier key or item excludes. The few tokens that spell a prefix of
//! one are walked for real, and override the lexeme masks.
//!
//! ```text
//! in a key, where `id` is named and other keys are free:
//!     foo  bar":   decided by the lexeme mask and the wildcard
//!     id":         walked, since the value of `id` has a rule of its own
//! ```

use super::{ClosingFilter, JsonWalker};
use crate::json::automaton::{ListedStrings, LiveRule, State, StringCursor, StringReader};
use crate::lexeme::{Decoded, PartialChar, WordRange};
use crate::mask::lexeme_mask::EntryPoint;
use crate::mask::state_mask::LengthLimit;
use crate::mask::tables::{StringEntryId, TrieNode, TrieNodeId};

/// Past this many words, the tokens that start them are cached as `WordPrefixes`.
const MANY_WORDS: usize = 48;

/// What a lexeme mask costs beyond the trie nodes that it tries.
const LEXEME_MASK_WORK: u64 = 1000;

/// The string that the walk is in.
struct OpenString<'s> {
    state: &'s State,
    reader: &'s StringReader,
    listed: ListedStrings,
}

/// How the tokens with no quote and no escape get into the mask.
#[derive(Clone, Copy, PartialEq)]
enum PlainTokens {
    InPrefixes,
    Walked,
}

impl JsonWalker<'_, '_> {
    pub(super) fn walk_string(
        &mut self,
        node: &TrieNode,
        entry: StringEntryId,
        state: &State,
        reader: &StringReader,
        cursor: &StringCursor,
    ) {
        let last_chars = self.tables.token_bounds.last_chars;
        let listed = reader.listed_strings(cursor, last_chars, self.cx.automaton);
        let string = &OpenString { state, reader, listed };
        cursor.live_rules.iter().for_each(|live| self.walk_rule(entry, string, cursor, live));
        if listed.excluded {
            self.cx.note_earlier();
        }
        let is_at_start = std::ptr::eq(node, self.tries.node(self.tables.string_root()))
            && cursor.partial == PartialChar::None
            && cursor.written == 0;
        let many = reader.allowed_words().filter(|_| {
            is_at_start && !listed.has_rules && reader.words(self.cx.automaton).len() > MANY_WORDS
        });
        if let Some(prefixes) =
            many.and_then(|(list, _)| self.lexeme_masks.prefixes(self.cx.automaton, list))
        {
            self.state_mask.prefixes = Some(prefixes);
            self.walk_words(node, string, cursor.word_range(), PlainTokens::InPrefixes);
        } else if listed.words || listed.excluded {
            self.walk_listed(node, string, cursor);
        }
    }

    fn walk_rule(
        &mut self,
        entry: StringEntryId,
        &OpenString { state, reader, .. }: &OpenString,
        cursor: &StringCursor,
        live: &LiveRule,
    ) {
        if self.cx.is_spent() {
            return;
        }
        let rule = &self.cx.automaton.string(live.rule).language;
        let mask =
            self.lexeme_masks.get(EntryPoint::String(entry), rule, live.state, cursor.partial);
        if !mask.is_pinned && self.paid.insert((entry, live.rule, live.state, cursor.partial)) {
            self.cx.spend(LEXEME_MASK_WORK + mask.work as u64);
        }
        if !mask.closers.is_empty() {
            let (closers, written) = (&mask.closers, cursor.written);
            let closing = Some(ClosingFilter { closers, written, length: rule.length() });
            self.cx.has_wildcard = reader.keeps_text();
            let closed = state.after_wildcard(reader, cursor, live, self.cx);
            let (cx, state_mask, paid) = (&mut *self.cx, &mut *self.state_mask, &mut *self.paid);
            JsonWalker { closing, cx, state_mask, paid, ..*self }
                .descend(self.tables.string_entries[entry.index()].after_quote, closed.as_ref());
            self.cx.has_wildcard = false;
        }
        self.state_mask.lexeme_masks.push((mask, LengthLimit::OfRule(live.rule)));
    }

    fn walk_listed(&mut self, node: &TrieNode, string: &OpenString, cursor: &StringCursor) {
        let OpenString { reader, listed, .. } = *string;
        if cursor.partial != PartialChar::None {
            let needs_hex = cursor.partial == PartialChar::ESCAPE
                && !listed.has_rules
                && !reader.words(self.cx.automaton).has_escaped;
            let edges = self.tries.edges(node).filter(|&(byte, _)| !needs_hex || byte == b'u');
            return edges.for_each(|(byte, child)| self.step_listed(child, byte, string, cursor));
        }
        if !listed.has_rules {
            return self.walk_words(node, string, cursor.word_range(), PlainTokens::Walked);
        }
        let bytes = self.tries.child_bytes(node);
        for (byte, is_below) in [(b'"', node.has_quote), (b'\\', node.has_backslash)] {
            if is_below && let Some(child) = self.tries.child(node, byte) {
                self.step_listed(child, byte, string, cursor);
            }
        }
        // Both sides are sorted, so each can leap to the other's next byte.
        let mut index = 0;
        while let Some(&least) = bytes.get(index)
            && let Some(wanted) = reader.next_listed_byte(cursor, listed, least, self.cx.automaton)
        {
            index += bytes[index..].partition_point(|&byte| byte < wanted);
            if bytes.get(index) == Some(&wanted) {
                if !matches!(wanted, b'"' | b'\\') {
                    self.step_listed(node.nth_child(index), wanted, string, cursor);
                }
                index += 1;
            }
        }
    }

    /// Where the string can only be one of some words, a token's bytes are compared with theirs
    /// directly, which is quicker than stepping a cursor.
    fn walk_words(
        &mut self,
        node: &TrieNode,
        string: &OpenString,
        range: WordRange,
        plain: PlainTokens,
    ) {
        let (reader, automaton) = (string.reader, self.cx.automaton);
        for (byte, is_below) in [(b'"', node.has_quote), (b'\\', node.has_backslash)] {
            if is_below
                && let Some(child) = self.tries.child(node, byte)
                && let Some(cursor) = reader.cursor_at(range, automaton)
            {
                self.step_listed(child, byte, string, &cursor);
            }
        }
        for (byte, range) in reader.branches(range, automaton) {
            if !matches!(byte, b'"' | b'\\')
                && let Some(child) = self.tries.child(node, byte)
            {
                let child = self.tries.node(child);
                let is_done =
                    plain == PlainTokens::InPrefixes && !child.has_quote && !child.has_backslash;
                self.allow(child.own());
                if child.height > 0 && !is_done {
                    self.walk_words(child, string, range, plain);
                }
            }
        }
    }

    #[inline]
    fn step_listed(
        &mut self,
        child: TrieNodeId,
        byte: u8,
        string: &OpenString,
        cursor: &StringCursor,
    ) {
        let OpenString { state, reader, listed } = *string;
        let node = self.tries.node(child);
        match cursor.partial.push(byte) {
            Decoded::Invalid => {}
            Decoded::ClosingQuote if reader.may_be_listed(cursor, listed, self.cx.automaton) => {
                self.overrule(node, listed);
                let closed = state.after_string(reader, cursor, self.cx);
                self.descend(child, closed.as_ref());
            }
            Decoded::ClosingQuote => {}
            _ if listed.is_free && !node.has_quote => {}
            decoded => {
                let mut next = cursor.clone();
                if !reader.push(&mut next, decoded, self.cx) {
                    return self.overrule(node, listed);
                }
                if !listed.is_free {
                    self.allow(node.own());
                }
                if node.height > 0 && reader.is_listed_prefix(&next, listed) {
                    self.walk_listed(node, string, &next);
                }
            }
        }
    }

    /// Forbids again what the lexeme masks allowed at and below a node.
    #[inline]
    fn overrule(&mut self, node: &TrieNode, listed: ListedStrings) {
        if listed.has_rules {
            self.state_mask.edit(node.all(), false);
        }
    }
}
