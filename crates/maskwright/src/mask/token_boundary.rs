//! Finds the tokens that start in a forced text and reach past its end.

use super::Masker;
use super::tables::{LONGEST_KEY, TrieNodeId};
use crate::error::Refusal;
use crate::machine::Position;

impl Masker {
    /// How much of `text`, which leads to `end`, lies before the start of every such token.
    pub fn len_before_crossing_tokens(&self, text: &[u8], end: &Position) -> usize {
        let tries = &self.tables.tries;
        let starts_token = |&start: &usize| {
            let descend = |id, &byte| tries.child(tries.node(id), byte);
            let node = text[start..].iter().try_fold(self.tables.raw_root, descend);
            node.is_some_and(|node| self.allows_token_below(node, end))
        };
        (text.len().saturating_sub(LONGEST_KEY)..text.len())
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
                    // Behind a limit there may be a token too.
                    _ => return true,
                }
            }
        }
        false
    }
}
