//! Says in words what a state's mask is made of.

use super::Masker;
use super::token_mask::TokenMask;
use crate::machine::Position;

impl Masker {
    /// One line for each part of the position's [`StateMask`](super::state_mask::StateMask).
    pub fn describe(&self, position: &Position) -> Vec<String> {
        let Some((_, parts)) = self.fill_uncached(position.in_text()) else { return Vec::new() };
        let mut lines = Vec::from_iter(parts.lexeme_masks.iter().map(|(mask, _)| {
            let inside = TokenMask::build(self.tables.mask_words, |out| mask.write_whole(out));
            format!("lexeme mask, before any length limit: {}", inside.iter().count())
        }));
        let listed = |is_allowed| {
            let edits = parts.edits.iter().filter(|edit| edit.is_allowed == is_allowed);
            edits.map(|edit| edit.span.len()).sum::<usize>()
        };
        let counts = [
            ("listed as allowed", listed(true) + parts.whole_tokens.len()),
            ("listed as forbidden", listed(false)),
            ("tried one by one", parts.undecided.iter().map(|span| span.len()).sum::<usize>()),
        ];
        let counts = counts.iter().filter(|(_, count)| *count > 0);
        lines.extend(counts.map(|(what, count)| format!("{what}: {count}")));
        lines.extend(parts.has_common_spans().then(|| "shared whitespace or digits".into()));
        lines.extend(parts.prefixes.map(|_| "shared prefixes of keys or enum strings".into()));
        lines
    }
}
