//! Spells a suffix in the fewest tokens.

use super::suffix::{Break, Suffix};
use crate::grammar::parser::{Terminal, TerminalId};
use crate::machine::Machine;
use crate::mask::Masker;

/// The work of finding the tokens that start at one byte.
const BYTE_WORK: u64 = 12;

pub struct Speller<'a> {
    machine: &'a Machine,
    masker: &'a Masker,
    pub stop_tokens: &'a [u32],
    /// The latest text. Most of the next one is the same, counting from the end.
    text: Vec<u8>,
    /// For the last `n` bytes of that text: how many tokens they take, and the length and the id of
    /// the first.
    best: Vec<Option<(u32, usize, u32)>>,
    pub work: u64,
}

impl<'a> Speller<'a> {
    pub fn new(machine: &'a Machine, masker: &'a Masker, stop_tokens: &'a [u32]) -> Self {
        Self {
            machine,
            masker,
            stop_tokens,
            text: Vec::new(),
            best: vec![Some((0, 0, 0))],
            work: 0,
        }
    }

    /// The tokens of the suffix, up to a stop token. `None` if the vocabulary lacks a byte. With
    /// `is_first`, they begin an output whose first token loses its leading space.
    pub fn spell(&mut self, suffix: &Suffix, is_first: bool) -> Option<Vec<u32>> {
        let (mut tokens, mut start) = (Vec::new(), 0);
        for &(end, whole) in suffix.tokens.iter().chain(&[(suffix.text.len(), Break::Boundary)]) {
            self.spell_text(&suffix.text[start..end], is_first && tokens.is_empty(), &mut tokens)?;
            match whole {
                Break::Boundary => {}
                Break::Terminal(terminal) => tokens.push(self.whole_token(terminal)?),
                Break::Token(token) => tokens.push(token),
            }
            start = end;
        }
        if tokens.last().is_none_or(|last| !self.stop_tokens.contains(last)) {
            tokens.push(self.stop_tokens[0]);
        }
        Some(tokens)
    }

    /// Whether no completion needs more tokens than it has bytes.
    pub fn has_every_byte(&self) -> bool {
        let mut bytes = (b' '..=b'~').chain([b'\n']).chain(0x80..0xC0).chain(0xC2..=0xF0);
        bytes.all(|byte| self.tokens_at(&[byte]).next().is_some())
    }

    fn spell_text(&mut self, text: &[u8], is_first: bool, tokens: &mut Vec<u32>) -> Option<()> {
        let pairs = text.iter().rev().zip(self.text.iter().rev());
        let known = pairs.take_while(|(new, old)| new == old).count();
        self.work += text.len() as u64 + BYTE_WORK * (text.len() - known) as u64;
        text.clone_into(&mut self.text);
        self.best.truncate(known + 1);
        for left in known + 1..=text.len() {
            let best = self.best_of(self.tokens_at(&text[text.len() - left..]), left);
            self.best.push(best);
        }
        let mut left = text.len();
        if is_first && left > 0 {
            let spaced = [b" ", text].concat();
            let firsts =
                self.tokens_at(&spaced).chain(self.tokens_at(text)).filter_map(|(_, id)| {
                    let bytes = self.masker.vocabulary.first_token_bytes(id)?;
                    text.starts_with(bytes).then_some((bytes.len(), id))
                });
            let (_, length, token) = self.best_of(firsts, left)?;
            tokens.push(token);
            left -= length;
        }
        while left > 0 {
            let (_, length, token) = self.best[left]?;
            tokens.push(token);
            left -= length;
        }
        Some(())
    }

    /// Of some tokens, each after its length, the best to start the last `left` bytes with.
    #[inline]
    fn best_of(
        &self,
        tokens: impl Iterator<Item = (usize, u32)>,
        left: usize,
    ) -> Option<(u32, usize, u32)> {
        let ways = tokens
            .filter_map(|(length, token)| Some((self.best[left - length]?.0 + 1, length, token)));
        ways.min_by_key(|&(count, length, _)| (count, std::cmp::Reverse(length)))
    }

    /// The tokens that `text` starts with, each after its length.
    fn tokens_at(&self, text: &[u8]) -> impl Iterator<Item = (usize, u32)> {
        let (tries, root) = self.masker.raw_trie();
        let nodes = text.iter().scan(root, move |id, &byte| {
            *id = tries.child(tries.node(*id), byte)?;
            Some(tries.node(*id))
        });
        // Of equal tokens, a tokenizer writes the later one, and keeps the earlier as a byte's fallback.
        (1..).zip(nodes).filter_map(move |(length, node)| {
            let mut tokens = tries.tokens(node.own()).iter();
            Some((length, *tokens.rfind(|token| !self.stop_tokens.contains(token))?))
        })
    }

    fn whole_token(&self, terminal: TerminalId) -> Option<u32> {
        let Machine::Grammar(parser) = self.machine else { return None };
        let Terminal::Tokens { ranges, is_named } = parser.terminal(terminal) else { return None };
        let width = self.masker.vocabulary.logits_width() as u32;
        let mut ids = ranges.iter().flat_map(|&(first, last)| first..=last.min(width - 1));
        let first = ids.clone().next().filter(|_| *is_named);
        ids.find(|id| !self.stop_tokens.contains(id)).or(first)
    }
}
