//! Finds how much of a forced text can be turned into tokens without the model.
//!
//! If the text's end could merge with what follows into one token, forcing it would split the text
//! in a way that the model never saw in training. That end is left for the model to write.
//!
//! ```text
//! forced: {"age":   a token that may come: ":-   ->   only {"age is safe to force
//! ```

use super::Masker;
use super::tables::{LONGEST_PATH, TrieNodeId};
use crate::error::Refusal;
use crate::machine::Position;

impl Masker {
    /// The length of `text` before the first byte at which an allowed token could start and reach
    /// past its end. `end` is the position after the text.
    pub fn len_before_crossing_tokens(&self, text: &[u8], end: &Position) -> usize {
        let tries = &self.tables.tries;
        let starts_token = |&start: &usize| {
            let descend = |id, &byte| tries.child(tries.node(id), byte);
            let node = text[start..].iter().try_fold(self.tables.raw_root, descend);
            node.is_some_and(|node| self.allows_token_below(node, end))
        };
        (text.len().saturating_sub(LONGEST_PATH)..text.len())
            .find(starts_token)
            .unwrap_or(text.len())
    }

    fn allows_token_below(&self, node: TrieNodeId, position: &Position) -> bool {
        let tries = &self.tables.tries;
        let mut pending = vec![(node, position.clone())];
        while let Some((node, position)) = pending.pop() {
            for (byte, child) in tries.edges(tries.node(node)) {
                match position.after(&[byte]) {
                    Err((_, Refusal::Rejected)) => {}
                    Ok(next) if tries.node(child).own().is_empty() => pending.push((child, next)),
                    // A token ends here, or a limit hides whether one does.
                    _ => return true,
                }
            }
        }
        false
    }
}
