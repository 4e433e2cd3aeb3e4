//! The tokens whose blanks fit a fixed layout.
//!
//! Recipes know nothing of blanks, so they are the same under every layout. What a layout takes away
//! knows nothing of the schema, so all grammars share it.

use crate::json::automaton::LayoutPosition;
use crate::mask::canvas::{Canvas, painted};
use crate::mask::tables::{Place, Tables};
use crate::support::Weigh;
use crate::vocabulary::Vocabulary;

pub struct Fit {
    /// The tokens that the layout rules out.
    misfits: Box<[u32]>,
    /// The tokens that end in a line break before an item or a closing bracket. Only the schema can
    /// tell whether that may come.
    breaks: Vec<u32>,
}

impl Fit {
    pub fn new(
        place: Place,
        layout: LayoutPosition,
        tables: &Tables,
        vocabulary: &Vocabulary,
    ) -> Self {
        let mut breaks = Vec::new();
        let misfits = painted(tables.mask_words, |canvas| {
            for token in tokens_with_gaps(place, tables) {
                match layout_after(vocabulary.text(token).unwrap_or_default(), place, layout) {
                    Some(end) => breaks.extend(end.has_chosen().then_some(token)),
                    None => canvas.put(token, true),
                }
            }
        });
        Self { misfits, breaks }
    }

    /// Takes away the tokens that do not fit. `is_allowed` tries one for real.
    #[inline]
    pub fn apply(&self, canvas: &mut Canvas, mut is_allowed: impl FnMut(u32) -> bool) {
        let words = canvas.words();
        words.iter_mut().zip(&self.misfits).for_each(|(word, misfits)| *word &= !misfits);
        for &token in &self.breaks {
            let (word, bit) = (&mut words[token as usize / 32], 1 << (token % 32));
            if *word & bit != 0 && !is_allowed(token) {
                *word &= !bit;
            }
        }
    }
}

/// At least the tokens that can come at a place and do not lie wholly in a string.
fn tokens_with_gaps(place: Place, tables: &Tables) -> Vec<u32> {
    let (tries, mut tokens) = (&tables.tries, Vec::new());
    let mut pending = vec![(tables.start(place).root, place.is_in_string())];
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

fn layout_after(
    text: &[u8],
    mut place: Place,
    mut layout: LayoutPosition,
) -> Option<LayoutPosition> {
    for &byte in text {
        if !place.is_in_string() {
            layout = layout.after(byte)?;
        }
        place = place.after(byte)?;
    }
    Some(layout)
}

impl Weigh for Fit {
    fn bytes(&self) -> usize {
        size_of_val(&*self.misfits) + size_of_val(&*self.breaks)
    }
}

impl Weigh for (Place, LayoutPosition) {
    fn bytes(&self) -> usize {
        0
    }
}
