//! Finds a state's [`Recipe`], by walking the squeezed tries with the real stack.
//!
//! In a string, each strand's plan decides the tokens that leave the path of every word and every
//! taken string. Those tokens all close the string to the same effect, so one guess stands for them.
//! The few tokens that stay on such a path are then walked for real, and overrule the plans.

use super::plan::{Closers, Plans};
use super::recipe::{Inside, Recipe};
use super::tables::{Start, Tables};
use super::trie::{Span, TrieNode, TrieNodeId, Tries};
use crate::automaton::{Context, Cursor, Decoded, Digits, Lexeme, Partial, Quote, State, Strand};
use crate::number::Numeral;
use crate::schema::term::Count;

pub fn sketch(
    state: &State,
    start: &Start,
    tables: &Tables,
    plans: &Plans,
    cx: &mut Context,
    recipe: &mut Recipe,
) {
    recipe.clear();
    Sketcher { tables, tries: &tables.tries, plans, cx, recipe, sieve: None }
        .walk(tables.tries.node(start.root), state);
}

struct Sketcher<'a, 'c> {
    tables: &'a Tables,
    tries: &'a Tries,
    plans: &'a Plans,
    cx: &'a mut Context<'c>,
    recipe: &'a mut Recipe,
    /// While walking an opening's exits: which of them close this string.
    sieve: Option<Sieve<'a>>,
}

#[derive(Clone, Copy)]
struct Sieve<'a> {
    closers: &'a [Closers],
    written: u64,
    length: Count,
}

/// A string whose watched paths are being walked.
struct Watch<'s> {
    state: &'s State,
    quote: &'s Quote,
    /// Whether plans have painted these tokens already.
    has_plans: bool,
    /// Whether any token may stay inside, so that only closing ones can be wrong.
    is_free: bool,
}

impl Sketcher<'_, '_> {
    /// Decides the tokens at and below a node that leads to `state`.
    fn walk(&mut self, node: &TrieNode, state: &State) {
        self.allow(node.own());
        if node.height == 0 {
            return;
        }
        match (&state.lexeme, node.opening) {
            (Lexeme::String(quote, cursor), Some(opening)) => {
                self.walk_string(node, opening, state, quote, cursor)
            }
            (Lexeme::Number(digits), _) => self.walk_number(node, state, digits, &digits.numeral),
            (Lexeme::Gap { .. }, _) => {
                let mut has_digits = false;
                for (byte, child) in self.tries.edges(node) {
                    has_digits |= byte.is_ascii_digit();
                    if state.may_take(byte) && !byte.is_ascii_digit() {
                        let next = state.step(byte, self.cx);
                        self.descend(child, next.as_ref());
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
            _ => {
                for (byte, child) in self.tries.edges(node) {
                    let next = state.step(byte, self.cx);
                    self.descend(child, next.as_ref());
                }
            }
        }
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

    /// Whether the last step holds for all that a guess stands for. If not, the node's tokens are
    /// left to be tried one by one.
    #[inline]
    fn is_sure(&mut self, node: &TrieNode) -> bool {
        let is_unsure = std::mem::take(&mut self.cx.is_unsure);
        if is_unsure {
            self.recipe.doubtful.push(node.all());
        }
        !is_unsure
    }

    fn walk_number(&mut self, node: &TrieNode, state: &State, digits: &Digits, numeral: &Numeral) {
        self.walk_digits(node, state, digits, numeral);
        if node.has_only_digits {
            return;
        }
        // The number ends the same way whatever ends it.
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

    fn walk_digits(&mut self, node: &TrieNode, state: &State, digits: &Digits, numeral: &Numeral) {
        let automaton = self.cx.automaton;
        let mut allowed = None;
        for (byte, child) in self.tries.edges(node).filter(|(byte, _)| byte.is_ascii_digit()) {
            if *allowed.get_or_insert_with(|| digits.next_digits(numeral, automaton))
                >> (byte - b'0')
                & 1
                == 0
            {
                continue;
            }
            let Some(next) = Digits::append(numeral, byte, self.cx) else { continue };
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

    fn walk_string(
        &mut self,
        node: &TrieNode,
        opening: u8,
        state: &State,
        quote: &Quote,
        cursor: &Cursor,
    ) {
        for strand in &cursor.strands {
            self.walk_strand(opening, state, quote, cursor, strand);
        }
        if quote.is_watched(cursor, self.cx) {
            let is_free =
                cursor.strands.iter().any(|strand| self.cx.automaton.string(strand.rule).is_free);
            self.walk_watched(
                node,
                &Watch { state, quote, has_plans: !cursor.strands.is_empty(), is_free },
                cursor,
            );
        }
    }

    fn walk_strand(
        &mut self,
        opening: u8,
        state: &State,
        quote: &Quote,
        cursor: &Cursor,
        strand: &Strand,
    ) {
        let rule = &self.cx.automaton.string(strand.rule).language;
        let plan = self.plans.get(opening, rule, strand.state, cursor.partial, self.tables);
        if !plan.closers.is_empty() {
            let Self { tables, tries, plans, .. } = *self;
            let sieve = Some(Sieve {
                closers: &plan.closers,
                written: cursor.written,
                length: rule.length(),
            });
            self.cx.is_guessing = quote.keeps_text();
            let closed = state.after_guess(quote, cursor, strand, self.cx);
            let exits = tables.openings[usize::from(opening)].exits;
            Sketcher { tables, tries, plans, cx: self.cx, recipe: self.recipe, sieve }
                .descend(exits, closed.as_ref());
            self.cx.is_guessing = false;
        }
        self.recipe.insides.push(Inside { plan, rule: strand.rule });
    }

    fn walk_watched(&mut self, node: &TrieNode, watch: &Watch, cursor: &Cursor) {
        if cursor.partial != Partial::None {
            return self
                .tries
                .edges(node)
                .for_each(|(byte, child)| self.step_watched(child, byte, watch, cursor));
        }
        let bytes = self.tries.child_bytes(node);
        if node.has_quote || !watch.is_free {
            for byte in [b'"', b'\\'] {
                if let Some(child) = self.tries.child(node, byte) {
                    self.step_watched(child, byte, watch, cursor);
                }
            }
        }
        // Both sides are sorted, so each can leap to the other's next byte.
        let mut index = 0;
        while let Some(&least) = bytes.get(index)
            && let Some(watched) = watch.quote.next_watched_byte(cursor, least, self.cx)
        {
            index += bytes[index..].partition_point(|&byte| byte < watched);
            if bytes.get(index) == Some(&watched) {
                if !matches!(watched, b'"' | b'\\') {
                    self.step_watched(node.children().start + index as u32, watched, watch, cursor);
                }
                index += 1;
            }
        }
    }

    #[inline]
    fn step_watched(&mut self, child: TrieNodeId, byte: u8, watch: &Watch, cursor: &Cursor) {
        let node = self.tries.node(child);
        match cursor.partial.push(byte) {
            Decoded::Invalid => {}
            Decoded::ClosingQuote if watch.quote.may_end_watched(cursor, self.cx.automaton) => {
                self.overrule(node, watch);
                let closed = watch.state.after_string(watch.quote, cursor, self.cx);
                self.descend(child, closed.as_ref());
            }
            Decoded::ClosingQuote => {}
            _ if watch.is_free && !node.has_quote => {}
            decoded => {
                let mut next = cursor.clone();
                if !watch.quote.push(&mut next, decoded, self.cx) {
                    return self.overrule(node, watch);
                }
                if !watch.is_free {
                    self.allow(node.own());
                }
                if node.height > 0 && watch.quote.is_watched(&next, self.cx) {
                    self.walk_watched(node, watch, &next);
                }
            }
        }
    }

    /// Takes back what the plans allowed at and below a node.
    #[inline]
    fn overrule(&mut self, node: &TrieNode, watch: &Watch) {
        if watch.has_plans {
            self.recipe.stroke(node.all(), false);
        }
    }

    #[inline]
    fn allow(&mut self, span: Span) {
        let Some(Sieve { closers, written, length }) = self.sieve.filter(|_| !span.is_empty())
        else {
            return self.recipe.stroke(span, true);
        };
        let first = closers.partition_point(|closers| closers.span.end <= span.start);
        for closers in closers[first..].iter().take_while(|closers| closers.span.start < span.end) {
            if length.contains(written + u64::from(closers.chars)) {
                self.recipe.stroke(
                    Span {
                        start: closers.span.start.max(span.start),
                        end: closers.span.end.min(span.end),
                    },
                    true,
                );
            }
        }
    }
}
