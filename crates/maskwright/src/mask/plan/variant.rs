//! Plans that are the start state's, but for a few first characters.
//!
//! Free text that has begun to look like a marker falls back to its start on nearly any character,
//! so nearly all tokens fare as they do there.

use super::{Entrance, Plan, PlanKey};
use crate::grammar::parser::ByteSet;
use crate::lexeme::PartialChar;
use crate::mask::canvas::painted;
use crate::mask::tables::{Frontier, Span, Tables};

const MOST_DIFFERENCES: u32 = 4;

/// The few ASCII characters on which the key's state differs from the start, if its plan is best
/// made from the start's.
pub fn differences(key: &PlanKey, tables: &Tables) -> Option<u128> {
    let Entrance::Raw { frontier, .. } = &key.entrance else { return None };
    let is_plain = key.partial == PartialChar::None && key.layering.is_none();
    if key.state == 0 || !is_plain || *frontier != tables.raw_frontier {
        return None;
    }
    let ascii = Vec::from_iter(key.dfa.ascii_of_classes());
    let is_wide = |class| key.dfa.classes_between(0x80, char::MAX.into()).any(|wide| wide == class);
    let mut classes = key.dfa.differences(key.state, 0);
    let chars =
        classes.try_fold(0, |chars, class| (!is_wide(class)).then(|| chars | ascii[class]))?;
    (chars.count_ones() <= MOST_DIFFERENCES).then_some(chars)
}

/// `base`, with the tokens that start with one of `chars` as in `own`.
pub fn patch(base: &Plan, own: &Plan, chars: u128, tables: &Tables) -> Plan {
    let tries = &tables.tries;
    let edges = tries.edges(tries.node(tables.raw_root));
    let edges = edges.filter(|&(byte, _)| ByteSet::new(chars, false).has(byte));
    let replaced: Vec<Span> = edges.map(|(_, child)| tries.node(child).all()).collect();
    let mask = painted(tables.mask_words, |canvas| {
        base.paint_whole(canvas);
        replaced.iter().for_each(|&span| canvas.remove(tries.tokens(span)));
        own.paint_whole(canvas);
    });
    let exits = |plan: &Plan| plan.frontier.as_ref().map_or(Vec::new(), |all| all.nodes.to_vec());
    let mut nodes = exits(base);
    nodes.retain(|&node| {
        let first = tries.node(node).all().start;
        !replaced.iter().any(|span| (span.start..span.end).contains(&first))
    });
    nodes.extend(exits(own));
    let frontier = (!nodes.is_empty()).then(|| Frontier::new(nodes, tries));
    Plan { frontier, work: own.work, ..Plan::of_mask(mask) }
}
