//! Spells a suffix in the fewest tokens.

use crate::automaton::Suffix;
use crate::machine::Machine;
use crate::mask::Masker;
use crate::parser::Terminal;

#[derive(Clone, Copy)]
pub struct Speller<'a> {
    pub machine: &'a Machine,
    pub masker: &'a Masker,
    pub stop_tokens: &'a [u32],
}

impl Speller<'_> {
    /// The tokens of the suffix, up to a stop token. `None` if the vocabulary lacks a byte.
    pub fn spell(self, suffix: &Suffix) -> Option<Vec<u32>> {
        let (mut tokens, mut start) = (Vec::new(), 0);
        for &(end, terminal) in &suffix.tokens {
            self.spell_text(&suffix.text[start..end], &mut tokens)?;
            tokens.push(self.whole_token(terminal)?);
            start = end;
        }
        self.spell_text(&suffix.text[start..], &mut tokens)?;
        if tokens.last().is_none_or(|last| !self.stop_tokens.contains(last)) {
            tokens.push(self.stop_tokens[0]);
        }
        Some(tokens)
    }

    /// Whether no ending needs more tokens than it has bytes.
    pub fn has_every_byte(self) -> bool {
        let mut bytes = (b' '..=b'~').chain([b'\n']).chain(0x80..0xC0).chain(0xC2..=0xF0);
        bytes.all(|byte| self.tokens_at(&[byte]).next().is_some())
    }

    fn spell_text(self, text: &[u8], tokens: &mut Vec<u32>) -> Option<()> {
        // For each offset, how many tokens the rest takes, and the length and the id of the first.
        let mut best = vec![None; text.len() + 1];
        best[text.len()] = Some((0u32, 0, 0));
        for start in (0..text.len()).rev() {
            let ways = self
                .tokens_at(&text[start..])
                .filter_map(|(length, token)| Some((best[start + length]?.0 + 1, length, token)));
            best[start] = ways.min_by_key(|&(count, length, _)| (count, std::cmp::Reverse(length)));
        }
        let mut start = 0;
        while start < text.len() {
            let (_, length, token) = best[start]?;
            tokens.push(token);
            start += length;
        }
        Some(())
    }

    /// The tokens that `text` starts with, each after its length.
    fn tokens_at(self, text: &[u8]) -> impl Iterator<Item = (usize, u32)> {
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

    fn whole_token(self, terminal: u32) -> Option<u32> {
        let Machine::Grammar(parser) = self.machine else { return None };
        let Terminal::Tokens { ranges, is_named } = parser.terminal(terminal) else { return None };
        let width = self.masker.vocabulary.logits_width() as u32;
        let mut ids = ranges.iter().flat_map(|&(first, last)| first..=last.min(width - 1));
        let first = ids.clone().next().filter(|_| *is_named);
        ids.find(|id| !self.stop_tokens.contains(id)).or(first)
    }
}
