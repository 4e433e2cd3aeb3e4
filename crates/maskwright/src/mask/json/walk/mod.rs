//! Builds the [`StateMask`] of a JSON value's state, by stepping the automaton through the trie of
//! the state's [syntax mode](crate::mask::tables::SyntaxMode). A byte that the automaton rejects
//! cuts off its whole subtree.
//!
//! ```text
//! state: after [1 in an array of integers     trie:  ,  ->  allow, go on to ,1 and ,"
//!                                                    }  ->  rejected, skip },  }] and }}
//! ```
//!
//! Outside strings that trie is small. Inside, it is nearly the whole vocabulary, so [`string`]
//! uses lexeme masks instead.

mod string;

use rustc_hash::FxHashSet;

use crate::json::automaton::{Context, Lexeme, NumberReader, RuleId, State};
use crate::lexeme::PartialChar;
use crate::lexeme::number::Numeral;
use crate::lexeme::string::DfaState;
use crate::mask::lexeme_mask::{ClosingTokens, LexemeMaskCache};
use crate::mask::state_mask::StateMask;
use crate::mask::tables::{
    ModeTable, StringEntryId, TokenSpan, TokenTables, TrieNode, TrieNodeId, Tries,
};
use crate::support::Count;

/// This many tokens are quicker to try at every mask than a state mask is to build again.
const FEW_TOKENS: usize = 4;

pub fn build_state_mask(
    state: &State,
    table: &ModeTable,
    tables: &TokenTables,
    lexeme_masks: &LexemeMaskCache,
    cx: &mut Context,
    state_mask: &mut StateMask,
) {
    state_mask.clear();
    let (before, paid) = (cx.work, &mut FxHashSet::default());
    JsonWalker { tables, tries: &tables.tries, lexeme_masks, cx, state_mask, paid, closing: None }
        .walk(tables.tries.node(table.root), state);
    state_mask.extract_common_spans(&table.common);
    state_mask.work = cx.work - before;
}

struct JsonWalker<'a, 'c> {
    tables: &'a TokenTables,
    tries: &'a Tries,
    lexeme_masks: &'a LexemeMaskCache,
    cx: &'a mut Context<'c>,
    state_mask: &'a mut StateMask,
    /// The lexeme masks whose work is already charged, by entry, rule and state.
    paid: &'a mut FxHashSet<(StringEntryId, RuleId, DfaState, PartialChar)>,
    /// Set while walking the trie of what follows a closing quote.
    closing: Option<ClosingFilter<'a>>,
}

/// That trie has every token with a closing quote. Only those count whose text before the quote
/// completes this string.
#[derive(Clone, Copy)]
struct ClosingFilter<'a> {
    closers: &'a [ClosingTokens],
    written: u64,
    length: Count,
}

impl JsonWalker<'_, '_> {
    /// Decides the tokens at and below a node that leads to `state`.
    fn walk(&mut self, node: &TrieNode, state: &State) {
        self.allow(node.own());
        if node.height == 0 {
            return;
        }
        match (&state.lexeme, node.string_entry) {
            (Lexeme::String(reader, cursor), Some(string_entry)) => {
                self.walk_string(node, string_entry, state, reader, cursor)
            }
            (Lexeme::Number(digits), _) => self.walk_number(node, state, digits, &digits.numeral),
            (Lexeme::Gap { .. }, _) => {
                let mut has_digits = false;
                for (byte, child) in self.tries.edges(node) {
                    has_digits |= byte.is_ascii_digit();
                    if state.may_take(byte) && !byte.is_ascii_digit() {
                        self.step(child, byte, state);
                    }
                }
                if has_digits
                    && let number = state.number_start(self.cx)
                    && self.is_sure(node)
                    && let Some(digits) = number
                {
                    self.walk_digits(node, state, &digits, &digits.numeral);
                }
            }
            _ => self.tries.edges(node).for_each(|(byte, child)| self.step(child, byte, state)),
        }
    }

    /// Takes one edge. If it depends on earlier keys or items and has few tokens below it, they are
    /// left undecided, so that the state mask can still be memoised.
    #[inline]
    fn step(&mut self, child: TrieNodeId, byte: u8, state: &State) {
        let had_read_earlier = std::mem::take(&mut self.cx.read_earlier);
        let next = state.step(byte, self.cx);
        if self.cx.read_earlier && self.tries.node(child).all().len() <= FEW_TOKENS {
            (self.cx.read_earlier, self.cx.is_unsure) = (false, true);
        }
        self.cx.read_earlier |= had_read_earlier;
        self.descend(child, next.as_ref());
    }

    #[inline]
    fn descend(&mut self, child: TrieNodeId, next: Option<&State>) {
        let node = self.tries.node(child);
        if self.is_sure(node)
            && let Some(next) = next
        {
            self.walk(node, next);
        }
    }

    /// Whether the last step's verdict holds for every state and token that it stood for. If not,
    /// the node's tokens are left undecided.
    #[inline]
    fn is_sure(&mut self, node: &TrieNode) -> bool {
        let is_unsure = std::mem::take(&mut self.cx.is_unsure);
        if is_unsure {
            self.state_mask.undecided.push(node.all());
        }
        !is_unsure
    }

    fn walk_number(
        &mut self,
        node: &TrieNode,
        state: &State,
        digits: &NumberReader,
        numeral: &Numeral,
    ) {
        self.walk_digits(node, state, digits, numeral);
        if node.has_only_digits {
            return;
        }
        // The state after the number is the same whichever byte ends it, so it is found once.
        let mut ended = None;
        for (byte, child) in self.tries.edges(node) {
            let next = match byte {
                b'.' | b'e' | b'E' | b'+' | b'-' => {
                    state.step_in_number(digits, numeral, byte, self.cx)
                }
                b',' | b']' | b'}' | b' ' => {
                    let (after, is_unsure) = ended.get_or_insert_with(|| {
                        (state.after_number(digits, numeral, self.cx), self.cx.is_unsure)
                    });
                    self.cx.is_unsure = *is_unsure;
                    after.as_ref().and_then(|after| after.step(byte, self.cx))
                }
                _ => continue,
            };
            self.descend(child, next.as_ref());
        }
    }

    fn walk_digits(
        &mut self,
        node: &TrieNode,
        state: &State,
        digits: &NumberReader,
        numeral: &Numeral,
    ) {
        let automaton = self.cx.automaton;
        let mut allowed = None;
        for (byte, child) in self.tries.edges(node).filter(|(byte, _)| byte.is_ascii_digit()) {
            let allowed = *allowed.get_or_insert_with(|| digits.next_digits(numeral, automaton));
            if allowed >> (byte - b'0') & 1 == 0 {
                continue;
            }
            let Some(next) = NumberReader::append(numeral, byte, self.cx) else { continue };
            let child = self.tries.node(child);
            if child.height == 0
                || child.has_only_digits
                    && digits.takes_any_digits(&next, child.height.into(), automaton)
            {
                self.allow(child.all());
            } else {
                self.allow(child.own());
                self.walk_number(child, state, digits, &next);
            }
        }
    }

    #[inline]
    fn allow(&mut self, span: TokenSpan) {
        let Some(ClosingFilter { closers, written, length }) =
            self.closing.filter(|_| !span.is_empty())
        else {
            return self.state_mask.edit(span, true);
        };
        let first = closers.partition_point(|closers| closers.span.end <= span.start);
        for closers in closers[first..].iter().take_while(|closers| closers.span.start < span.end) {
            if length.contains(written + u64::from(closers.chars)) {
                let TokenSpan { start, end } = closers.span;
                let both = TokenSpan { start: start.max(span.start), end: end.min(span.end) };
                self.state_mask.edit(both, true);
            }
        }
    }
}
