//! Checks and masks drafts without advancing.

use super::GrammarMatcher;
use crate::error::MatchError;
use crate::mask::MaskWriter;

/// One token of a draft tree. The token at index `i` leads to row `i + 1` of the masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DraftNode {
    /// The drafted token.
    pub token: u32,
    /// The row that it is drawn from: 0 for the text so far, or the row of an earlier node.
    pub parent: usize,
}

impl GrammarMatcher {
    /// How many leading tokens of the draft [`accept_token`](Self::accept_token) would take in turn.
    /// Padding, such as `-1 as u32`, ends the count as any rejected token does.
    pub fn validate_tokens(&self, draft: &[u32]) -> usize {
        let mut fork = self.clone();
        draft.iter().take_while(|&&token| fork.accept_token(token).is_ok()).count()
    }

    /// Fills `draft.len() + 1` rows of `masks`: row `i` is the mask after the first `i` tokens.
    /// Returns the length of the draft's valid prefix. The matcher ends as it began.
    ///
    /// No sampler can reach the rows after a rejected token or padding. They hold the stop tokens.
    pub fn fill_draft_bitmasks(
        &mut self,
        draft: &[u32],
        masks: &mut [u32],
        words_per_row: usize,
    ) -> Result<usize, MatchError> {
        let chain = draft.iter().enumerate().map(|(parent, &token)| DraftNode { token, parent });
        self.fill_draft_tree_bitmasks(&Vec::from_iter(chain), masks, words_per_row)
    }

    /// Fills `draft.len() + 1` rows of `masks`: row 0 is the next mask, and row `i + 1` the mask
    /// after the path to `draft[i]`. Returns how many nodes have a valid path. The matcher ends as
    /// it began.
    ///
    /// No sampler can reach the rows of the other nodes. They hold the stop tokens.
    pub fn fill_draft_tree_bitmasks(
        &mut self,
        draft: &[DraftNode],
        masks: &mut [u32],
        words_per_row: usize,
    ) -> Result<usize, MatchError> {
        let needed = self.grammar.vocabulary().mask_words();
        if words_per_row < needed {
            return Err(MatchError::MaskTooShort { given: words_per_row, needed });
        }
        let (given, needed) = (masks.len(), words_per_row.saturating_mul(draft.len() + 1));
        let masks = masks.get_mut(..needed).ok_or(MatchError::MaskTooShort { given, needed })?;
        let mut rows = Vec::from_iter(masks.chunks_exact_mut(words_per_row).map(Some));

        let start = self.steps();
        let filled = self.fill_reachable_rows(draft, &mut rows);
        self.rollback(self.steps() - start).and(filled)?;

        let mut valid = draft.len();
        for row in rows.into_iter().flatten() {
            MaskWriter::new(row).add(self.stop_tokens());
            valid -= 1;
        }
        Ok(valid)
    }

    /// Walks the tree depth first, and takes each row that it fills out of `rows`.
    fn fill_reachable_rows(
        &mut self,
        draft: &[DraftNode],
        rows: &mut [Option<&mut [u32]>],
    ) -> Result<(), MatchError> {
        let (mut first_child, mut next_sibling) = (vec![None; rows.len()], vec![None; rows.len()]);
        for (index, &DraftNode { parent, .. }) in draft.iter().enumerate() {
            if parent > index {
                return Err(MatchError::DraftOutOfOrder { index, parent });
            }
            next_sibling[index + 1] = first_child[parent].replace(index + 1);
        }
        // Each row, with the steps that its parent stands at.
        let mut pending = vec![(0_usize, self.steps())];
        while let Some((row, steps)) = pending.pop() {
            pending.extend(next_sibling[row].map(|sibling| (sibling, steps)));
            self.rollback(self.steps() - steps)?;
            if (row == 0 || self.accept_token(draft[row - 1].token).is_ok())
                && let Some(mask) = rows[row].take()
            {
                self.fill_next_token_bitmask(mask)?;
                pending.extend(first_child[row].map(|child| (child, self.steps())));
            }
        }
        Ok(())
    }
}
