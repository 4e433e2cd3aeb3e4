//! The part of a styled walk that is inside a key or a string.
//!
//! As in JSON, the lexeme mask of each live rule says which tokens stay inside. The text is closed
//! once for all the tokens that leave, with a wildcard, and only their [suffixes](Suffixes) are
//! walked. The few tokens that spell a prefix of a listed string are stepped for real.

use super::{At, StyledWalker};
use crate::grammar::style::{AFTER_LINE_FEED, FRESH, IN_TEXT, TextOp, Way};
use crate::json::automaton::{Lexeme, ListedStrings, LiveRule, State, StringCursor, StringReader};
use crate::lexeme::{ByteSet, CharEncoding, EndChars, PartialChar, WordRange};
use crate::mask::lexeme_mask::{EntryPoint, LexemeMaskKey, Suffixes};
use crate::mask::state_mask::LengthLimit;
use crate::mask::tables::TrieNodeId;
use crate::support::Count;

/// A text that starts at a node with fewer tokens below it is stepped, with no lexeme mask.
const WORTH_A_LEXEME_MASK: usize = 12;

/// What a lexeme mask costs beyond the trie nodes that it tries.
const LEXEME_MASK_WORK: u64 = 1000;

impl StyledWalker<'_> {
    pub(super) fn read_text(&mut self, at: At, way: &Way, text: TextOp) {
        let (Lexeme::String(reader, cursor), At::Node(node)) = (&way.state.lexeme, at) else {
            return self.step_each(at, way, ByteSet::ALL);
        };
        let listed = reader.listed_strings(cursor, EndChars::ANY, &self.styled.automaton);
        if listed.excluded {
            self.stepper.cx.note_earlier();
        }
        let is_listed = listed.words || listed.excluded;
        let is_few = self.tries.node(node).all().len() < WORTH_A_LEXEME_MASK;
        if is_few || self.is_past_wildcard || is_listed && cursor.partial != PartialChar::None {
            return self.step_each(at, way, ByteSet::ALL);
        }
        let padding =
            at.child(b'\n', self.tries).filter(|_| text.is_padded && way.progress == FRESH);
        if !listed.has_rules {
            self.read_words(node, way, text, reader, cursor.word_range(), padding.is_some());
        } else {
            cursor.live_rules.iter().for_each(|live| self.read_rule(node, way, text, cursor, live));
            if is_listed {
                self.read_listed(node, way, text, listed);
            }
        }
        // The lexeme masks took that line feed for a character.
        let is_harmless = |live: &LiveRule| {
            let rule = &self.styled.automaton.string(live.rule).language;
            let after = rule.dfa().step(live.state, '\n');
            after.is_none()
                || after == Some(live.state) && rule.length() == Count::ANY && !is_listed
        };
        match padding {
            Some(padding) if cursor.live_rules.iter().all(is_harmless) => {
                self.step(padding, way, b'\n')
            }
            Some(padding) => self.leave_undecided(padding),
            None => {}
        }
    }

    fn read_rule(
        &mut self,
        node: TrieNodeId,
        way: &Way,
        text: TextOp,
        cursor: &StringCursor,
        live: &LiveRule,
    ) {
        let rule = &self.styled.automaton.string(live.rule).language;
        let (starts, follow) = (self.node_set(node), self.leaving_bytes(text));
        let entry_point = EntryPoint::Terminal { starts, follow, encoding: text.encoding };
        let masks = &self.masker.lexeme_masks;
        let mask = masks.get(entry_point.clone(), rule, live.state, cursor.partial);
        if self.stepper.cx.spend(LEXEME_MASK_WORK + mask.work as u64).is_none() {
            return;
        }
        if mask.exit_nodes.is_some() {
            let key = LexemeMaskKey::new(entry_point, rule, live.state, cursor.partial);
            let Count { min, max } = rule.length();
            let length =
                Count { min: min.saturating_sub(cursor.written), max: max - cursor.written };
            self.leave_by_wildcard(&masks.suffixes(key, &mask, follow), length, way, text, live);
        }
        self.state_mask.lexeme_masks.push((mask, LengthLimit::Of(rule.clone(), cursor.written)));
    }

    /// The tokens count that add a number of characters within `length`.
    fn leave_by_wildcard(
        &mut self,
        suffixes: &Suffixes,
        length: Count,
        way: &Way,
        text: TextOp,
        live: &LiveRule,
    ) {
        self.stepper.cx.spend(suffixes.tokens as u64);
        let keeps_text = matches!(&way.state.lexeme, Lexeme::String(it, _) if it.keeps_text());
        (self.is_past_wildcard, self.stepper.cx.has_wildcard) = (true, keeps_text);
        for (root, progress) in suffixes.roots.iter().zip([IN_TEXT, AFTER_LINE_FEED]) {
            if root.members.is_empty() {
                continue;
            }
            let at = At::Suffix(root, length);
            let left = self.stepper.leave_text(&Way { progress, ..way.clone() }, text, Some(live));
            if self.is_sure(at)
                && let Some(left) = left
            {
                self.descend(at, left);
            }
        }
        (self.is_past_wildcard, self.stepper.cx.has_wildcard) = (false, false);
    }

    /// Where the text can only be one of some words, a token's bytes are compared with theirs
    /// directly. A line feed that `is_padding` is left to the caller.
    fn read_words(
        &mut self,
        node: TrieNodeId,
        way: &Way,
        text: TextOp,
        reader: &StringReader,
        range: WordRange,
        is_padding: bool,
    ) {
        let (automaton, tries) = (&self.styled.automaton, self.tries);
        let way_at = |range: WordRange, progress| {
            let lexeme = Lexeme::String(reader.clone(), reader.cursor_at(range, automaton)?);
            let state = State { frame: way.state.frame.clone(), lexeme };
            Some(Way { progress, ..way.with(way.op, state) })
        };
        if text.encoding != CharEncoding::Raw
            && let Some(child) = tries.child(tries.node(node), b'\\')
            && let Some(way) = way_at(range, 0)
        {
            self.step(At::Node(child), &way, b'\\');
        }
        for (byte, range) in reader.branches(range, automaton) {
            let Some(id) = tries.child(tries.node(node), byte) else { continue };
            if is_padding && byte == b'\n' || text.encoding.escapes(byte) {
                continue;
            }
            let child = tries.node(id);
            self.state_mask.edit(child.own(), true);
            if child.height == 0 {
                continue;
            }
            let leaving = self.leaving_bytes(text);
            if reader.words(automaton).whole(range).is_some()
                && tries.child_bytes(child).iter().any(|&byte| leaving.has(byte))
                && let Some(way) =
                    way_at(range, if byte == b'\n' { AFTER_LINE_FEED } else { IN_TEXT })
                && let Some(left) = self.stepper.leave_text(&way, text, None)
            {
                self.descend(At::Node(id), left);
            }
            self.read_words(id, way, text, reader, range, false);
        }
    }

    /// Corrects the lexeme masks for the tokens below `node` that go on with a listed string.
    fn read_listed(&mut self, node: TrieNodeId, way: &Way, text: TextOp, listed: ListedStrings) {
        let Lexeme::String(reader, cursor) = &way.state.lexeme else { return };
        let (automaton, leaving) = (&self.styled.automaton, self.leaving_bytes(text));
        let mut wanted = reader.next_listed_byte(cursor, listed, 0, automaton);
        for (byte, id) in self.tries.edges(self.tries.node(node)) {
            if wanted.is_some_and(|wanted| wanted < byte) {
                wanted = reader.next_listed_byte(cursor, listed, byte, automaton);
            }
            let is_padding = text.is_padded && way.progress == FRESH && byte == b'\n';
            let is_escape = byte == b'\\' && text.encoding != CharEncoding::Raw;
            if is_padding || wanted != Some(byte) && !is_escape {
                continue;
            }
            // A character of several bytes is too rare to be worth following.
            let mut next = way.clone();
            if is_escape || !byte.is_ascii() || !self.stepper.read(&mut next, byte) {
                self.leave_undecided(At::Node(id));
                continue;
            }
            let child = self.tries.node(id);
            self.state_mask.edit(child.own(), true);
            for (_, below) in self.tries.edges(child).filter(|edge| leaving.has(edge.0)) {
                self.leave_undecided(At::Node(below));
            }
            self.read_listed(id, &next, text, listed);
        }
    }

    fn leaving_bytes(&self, text: TextOp) -> ByteSet {
        self.bytes_of(self.styled.program.first(text.next))
    }
}
