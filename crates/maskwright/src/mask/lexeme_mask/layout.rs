//! The tokens whose whitespace does not fit a fixed layout, such as an indent of two.
//!
//! State masks ignore whitespace, so they are the same under every layout. What a layout removes
//! does not depend on the schema, so all grammars share it.
//!
//! ```text
//! on one line, after `[1`:   `, ` and `]` fit;   `,2` and ` ]` are ruled out
//! ```

use crate::json::automaton::LayoutPosition;
use crate::mask::tables::{SyntaxMode, TokenTables};
use crate::mask::token_mask::{MaskWriter, TokenMask};
use crate::support::Weigh;
use crate::vocabulary::Vocabulary;

/// All of a state that decides which tokens fit.
pub type LayoutKey = (SyntaxMode, LayoutPosition);

pub struct LayoutFilter {
    /// The tokens that the layout rules out.
    ruled_out: TokenMask,
    /// The tokens that end in a line break before an item or a closing bracket. Only the schema can
    /// tell whether that may come.
    breaks: Vec<u32>,
}

impl LayoutFilter {
    pub fn new(key: LayoutKey, tables: &TokenTables, vocabulary: &Vocabulary) -> Self {
        let mut breaks = Vec::new();
        let ruled_out = TokenMask::build(tables.mask_words, |out| {
            for token in tokens_with_gaps(key.0, tables) {
                match layout_after(vocabulary.text(token).unwrap_or_default(), key) {
                    Some(end) => breaks.extend(end.has_chosen().then_some(token)),
                    None => out.set(token, true),
                }
            }
        });
        Self { ruled_out, breaks }
    }

    /// Removes the tokens that do not fit. `is_allowed` tries a token on the real state.
    #[inline]
    pub fn apply(&self, out: &mut MaskWriter, mut is_allowed: impl FnMut(u32) -> bool) {
        out.remove_mask(&self.ruled_out);
        for &token in &self.breaks {
            if out.contains(token) && !is_allowed(token) {
                out.set(token, false);
            }
        }
    }
}

/// A superset of the tokens of a mode that do not lie wholly in a string.
fn tokens_with_gaps(mode: SyntaxMode, tables: &TokenTables) -> Vec<u32> {
    let (tries, mut tokens) = (&tables.tries, Vec::new());
    let mut pending = vec![(tables.of_mode(mode).root, mode.is_in_string())];
    while let Some((id, is_in_string)) = pending.pop() {
        let node = tries.node(id);
        if !is_in_string {
            tokens.extend(tries.tokens(node.all()));
        } else if node.has_quote {
            pending.extend(tries.edges(node).map(|(byte, child)| (child, byte != b'"')));
        }
    }
    tokens
}

fn layout_after(text: &[u8], (mut mode, mut layout): LayoutKey) -> Option<LayoutPosition> {
    for &byte in text {
        if !mode.is_in_string() {
            layout = layout.after(byte)?;
        }
        mode = mode.after(byte)?;
    }
    Some(layout)
}

impl Weigh for LayoutFilter {
    fn bytes(&self) -> usize {
        self.ruled_out.bytes() + size_of_val(&*self.breaks)
    }
}

impl Weigh for LayoutKey {
    fn bytes(&self) -> usize {
        0
    }
}
