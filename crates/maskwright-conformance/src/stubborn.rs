//! Walks under a token budget, by a sampler that never wants to stop.

use fastrand::Rng;
use maskwright::{CompiledGrammar, GrammarMatcher, MatchError};

use crate::walk::{check_mask, is_set};

/// Why a text is not valid, if it is not.
pub type Judge<'a> = &'a dyn Fn(&[u8]) -> Result<(), String>;

pub struct Stubborn<'a> {
    pub grammar: &'a CompiledGrammar,
    pub judge: Judge<'a>,
    /// Whether to compare each mask with the slow oracle's.
    pub uses_oracle: bool,
}

impl Stubborn<'_> {
    /// Walks at the smallest budget that is accepted, a little above it, and at `ample` if that is
    /// enough. Each text must be valid and within its budget, and so must each prefix's completion.
    pub fn walk_all(&self, ample: usize, rng: &mut Rng) -> Result<(), String> {
        let needed = match GrammarMatcher::new(self.grammar).set_token_budget(0) {
            Err(MatchError::BudgetTooSmall { needed, .. }) => needed,
            other => return Err(format!("a budget of 0 gave {other:?}")),
        };
        let budgets = [needed, needed + rng.usize(1..=8)].into_iter();
        budgets.chain((ample >= needed).then_some(ample)).try_for_each(|budget| {
            let mut text = Vec::new();
            self.walk(budget, &mut text, rng).map_err(|fault| {
                format!("{fault}, with {budget} tokens, after {}", String::from_utf8_lossy(&text))
            })
        })
    }

    fn walk(&self, budget: usize, text: &mut Vec<u8>, rng: &mut Rng) -> Result<(), String> {
        let vocabulary = self.grammar.vocabulary();
        let mut mask = vec![0; vocabulary.mask_words()];
        let (mut matcher, mut unbudgeted) =
            (GrammarMatcher::new(self.grammar), GrammarMatcher::new(self.grammar));
        let show = |error: MatchError| error.to_string();
        matcher.set_token_budget(budget).map_err(show)?;
        for _ in 0..budget {
            let completed = [&text[..], &unbudgeted.completion().map_err(show)?].concat();
            (self.judge)(&completed).map_err(|fault| {
                format!("{fault} in the completion {}", completed[text.len()..].escape_ascii())
            })?;
            matcher.fill_next_token_bitmask(&mut mask).map_err(show)?;
            matcher.clone().accept_bytes(&matcher.forced_bytes()).map_err(show)?;
            if self.uses_oracle {
                check_mask(&matcher, &mask)?;
            }
            let token = self.choose(&mut mask, rng);
            matcher.accept_token(token).map_err(show)?;
            unbudgeted.accept_token(token).map_err(show)?;
            if matcher.is_stopped() {
                return (self.judge)(text);
            }
            let bytes = match matcher.steps() {
                1 => vocabulary.first_token_bytes(token),
                _ => vocabulary.token_bytes(token),
            };
            text.extend(bytes.unwrap_or_default());
        }
        Err("the budget ran out".into())
    }

    /// A stop token only if nothing else is allowed. Punctuation is likely, or no string
    /// would ever end.
    fn choose(&self, mask: &mut [u32], rng: &mut Rng) -> u32 {
        let vocabulary = self.grammar.vocabulary();
        let stops = vocabulary.stop_tokens();
        let stop = stops.iter().copied().find(|&stop| is_set(mask, stop));
        stops.iter().for_each(|&stop| mask[stop as usize / 32] &= !(1 << (stop % 32)));
        let is_punctuation = |&token: &u32| {
            is_set(mask, token)
                && matches!(vocabulary.token_bytes(token), Some([b'"' | b',' | b':' | b'[' | b'{']))
        };
        let punctuation = Vec::from_iter((0..256).filter(is_punctuation));
        if let Some(&token) = rng.choice(&punctuation).filter(|_| rng.u8(..3) == 0) {
            return token;
        }
        let words = Vec::from_iter((0u32..).zip(&*mask).filter(|(_, word)| **word != 0));
        let Some((index, word)) = rng.choice(words) else { return stop.unwrap_or(u32::MAX) };
        let turn = rng.u32(..32);
        32 * index + (turn + word.rotate_right(turn).trailing_zeros()) % 32
    }
}
