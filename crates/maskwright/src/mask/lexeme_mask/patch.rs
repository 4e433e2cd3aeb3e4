//! Derives a lexeme mask from the start state's, where they differ on only a few first characters.
//!
//! Free text that has begun to look like a marker falls back to its start on nearly any character,
//! so nearly all tokens fare as they do there.
//!
//! ```text
//! text up to `<tool>`, after `<to`   ->   the start's mask, but for the tokens that begin with `o`
//! ```

use super::{EntryPoint, Layering, LexemeMask, LexemeMaskKey};
use crate::lexeme::string::DfaState;
use crate::lexeme::{ByteSet, CharEncoding, PartialChar};
use crate::mask::tables::{TokenSpan, TokenTables, TrieNodeSet};
use crate::mask::token_mask::TokenMask;

const MOST_DIFFERENCES: u32 = 4;

/// The ASCII characters on which the key's state differs from the start, if they are few enough to
/// patch.
pub fn differences(key: &LexemeMaskKey, tables: &TokenTables) -> Option<u128> {
    let EntryPoint::Terminal { starts, encoding, .. } = &key.entry_point else { return None };
    let is_plain = key.partial == PartialChar::None && key.layering == Layering::Single;
    if key.state == DfaState::START || !is_plain || *starts != tables.raw_start {
        return None;
    }
    let ascii = Vec::from_iter(key.dfa.ascii_of_classes());
    let is_wide = |class| key.dfa.classes_between(0x80, char::MAX.into()).any(|wide| wide == class);
    let mut classes = key.dfa.differences(key.state, DfaState::START);
    let chars =
        classes.try_fold(0, |chars, class| (!is_wide(class)).then(|| chars | ascii[class]))?;
    // An escape can spell any of them.
    let backslash = u128::from(*encoding != CharEncoding::Raw) << b'\\';
    (chars.count_ones() <= MOST_DIFFERENCES).then_some(chars | backslash)
}

/// `base`, with the tokens that start with one of `chars` as in `own`.
pub fn apply(base: &LexemeMask, own: &LexemeMask, chars: u128, tables: &TokenTables) -> LexemeMask {
    let tries = &tables.tries;
    let edges = tries.edges(tries.node(tables.raw_root));
    let edges = edges.filter(|&(byte, _)| ByteSet::new(chars, false).has(byte));
    let replaced: Vec<TokenSpan> = edges.map(|(_, child)| tries.node(child).all()).collect();
    let mask = TokenMask::build(tables.mask_words, |out| {
        base.write_whole(out);
        replaced.iter().for_each(|&span| out.remove(tries.tokens(span)));
        own.write_whole(out);
    });
    let exits =
        |mask: &LexemeMask| mask.exit_nodes.as_ref().map_or(Vec::new(), |all| all.nodes.to_vec());
    let mut nodes = exits(base);
    nodes.retain(|&node| {
        let first = tries.node(node).all().start;
        !replaced.iter().any(|span| (span.start..span.end).contains(&first))
    });
    nodes.extend(exits(own));
    let exit_nodes = (!nodes.is_empty()).then(|| TrieNodeSet::new(nodes, tries));
    LexemeMask { exit_nodes, work: own.work, ..LexemeMask::of_mask(mask) }
}
