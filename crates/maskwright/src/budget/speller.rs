//! Spells a suffix in the fewest tokens.

use super::suffix::Suffix;
use super::text::Cost;
use crate::mask::Masker;

/// The work of finding the tokens that start at one byte.
const BYTE_WORK: u64 = 12;

const MOST_COUNTING_WORK: u64 = 10_000_000;

/// The cost of a text with a byte that has no token. A completion avoids it where it can.
const UNSPELLABLE: u64 = 1 << 16;

pub struct Speller<'a> {
    pub masker: &'a Masker,
    pub stop_tokens: &'a [u32],
    /// The latest text. Most of the next one is the same, counting from the end.
    text: Vec<u8>,
    /// For the last `n` bytes of that text: how many tokens they take, and the length and the id of
    /// the first.
    best: Vec<Option<(u32, usize, u32)>>,
    pub work: u64,
}

impl<'a> Speller<'a> {
    pub fn new(masker: &'a Masker) -> Self {
        let (stop_tokens, best) = (masker.vocabulary.stop_tokens(), vec![Some((0, 0, 0))]);
        Self { masker, stop_tokens, text: Vec::new(), best, work: 0 }
    }

    /// The tokens of the suffix, up to a stop token. `None` if the vocabulary lacks a byte. With
    /// `is_first`, they begin an output whose first token loses its leading space.
    pub fn spell(&mut self, suffix: &Suffix, is_first: bool) -> Option<Vec<u32>> {
        let (mut tokens, mut start) = (Vec::new(), 0);
        for &(end, whole) in suffix.tokens.iter().chain(&[(suffix.text.len(), None)]) {
            self.spell_text(&suffix.text[start..end], is_first && tokens.is_empty(), &mut tokens)?;
            tokens.extend(whole);
            start = end;
        }
        // A stop token that has text can only be the last.
        let ends =
            |it: &u32| self.stop_tokens.contains(it) && self.masker.vocabulary.text(*it).is_some();
        if tokens.iter().rev().skip(1).any(ends) {
            return None;
        }
        if tokens.last().is_none_or(|last| !self.stop_tokens.contains(last)) {
            tokens.push(self.stop_tokens[0]);
        }
        Some(tokens)
    }

    /// Once it has done much work, each byte counts as a token.
    pub fn cost(&mut self, text: &[u8]) -> Cost {
        if self.work + BYTE_WORK * text.len() as u64 > MOST_COUNTING_WORK {
            return Cost { whole: text.len() as u64, most: text.len() as u64 };
        }
        self.read(text);
        let count = |best: &Option<(u32, _, _)>| best.map_or(UNSPELLABLE, |best| best.0.into());
        Cost {
            whole: count(&self.best[text.len()]),
            most: self.best.iter().map(count).fold(0, u64::max),
        }
    }

    /// The labels of the characters at which a token ends that begins with the first.
    pub fn token_ends<T>(&self, chars: impl Iterator<Item = (char, T)>) -> impl Iterator<Item = T> {
        let (tries, root) = self.masker.raw_trie();
        let nodes = chars.scan(root, move |id, (c, label)| {
            let child = |id, byte| tries.child(tries.node(id), byte);
            *id = c.encode_utf8(&mut [0; 4]).bytes().try_fold(*id, child)?;
            Some((!tries.node(*id).own().is_empty()).then_some(label))
        });
        nodes.flatten()
    }

    pub fn is_token(&self, c: char) -> bool {
        self.token_ends([(c, ())].into_iter()).next().is_some()
    }

    fn read(&mut self, text: &[u8]) {
        let pairs = text.iter().rev().zip(self.text.iter().rev());
        let known = pairs.take_while(|(new, old)| new == old).count();
        self.work += text.len() as u64 + BYTE_WORK * (text.len() - known) as u64;
        text.clone_into(&mut self.text);
        self.best.truncate(known + 1);
        for left in known + 1..=text.len() {
            let best = self.best_of(self.tokens_at(&text[text.len() - left..]), left);
            self.best.push(best);
        }
    }

    fn spell_text(&mut self, text: &[u8], is_first: bool, tokens: &mut Vec<u32>) -> Option<()> {
        self.read(text);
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
}
