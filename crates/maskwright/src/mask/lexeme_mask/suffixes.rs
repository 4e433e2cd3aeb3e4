//! What follows a lexeme in the tokens that leave it, as one trie.
//!
//! Thousands of tokens may leave a string, but they go on in only a few ways. Each of those is then
//! tried once, for all the tokens that share it.
//!
//! ```text
//! `.',`  `)',`  `/')`     -->     '  -->  ,    the first two
//!                                    -->  )    the third
//! ```

use std::sync::{Arc, OnceLock};

use super::LexemeMask;
use crate::lexeme::ByteSet;
use crate::mask::tables::{TrieNodeId, Tries};
use crate::support::Weigh;

/// About what one token adds to the trie, once all of it has been visited.
const TOKEN_BYTES: usize = 160;

pub struct Suffixes {
    /// For the tokens whose text in the lexeme does not end in a line feed, and for the others.
    pub roots: [Suffix; 2],
    /// How many tokens it holds.
    pub tokens: usize,
}

pub struct Suffix {
    /// The nodes of the raw trie that end in this suffix, each with the lexeme's characters before it.
    pub members: Vec<(TrieNodeId, u32)>,
    /// The bytes that lead on.
    pub next: ByteSet,
    children: OnceLock<Vec<(u8, Suffix)>>,
    tokens: OnceLock<Arc<LexemeMask>>,
}

impl Suffixes {
    /// The tokens leave with a byte of `follow`.
    pub fn new(mask: &LexemeMask, follow: ByteSet, tries: &Tries) -> Self {
        let exits = mask.counted_exits();
        let groups: (Vec<_>, Vec<_>) =
            exits.partition(|&(node, _)| tries.byte_before(node) != b'\n');
        let roots = <[_; 2]>::from(groups).map(|members| Suffix::new(members, follow, tries));
        let below = roots.iter().flat_map(|root| root.children(tries)).flat_map(|it| &it.1.members);
        let tokens = below.map(|&(node, _)| tries.node(node).all().len()).sum();
        Self { roots, tokens }
    }
}

impl Suffix {
    fn new(members: Vec<(TrieNodeId, u32)>, wanted: ByteSet, tries: &Tries) -> Self {
        let bytes = members.iter().flat_map(|&(node, _)| tries.child_bytes(tries.node(node)));
        let next = bytes.copied().filter(|&byte| wanted.has(byte)).collect();
        Self { members, next, children: OnceLock::new(), tokens: OnceLock::new() }
    }

    /// The tokens that end at its members.
    pub fn tokens(&self, tries: &Tries) -> &Arc<LexemeMask> {
        self.tokens.get_or_init(|| {
            let spans = self.members.iter().map(|&(node, _)| tries.node(node).own());
            Arc::new(LexemeMask::of_list(spans.flat_map(|it| tries.tokens(it)).copied().collect()))
        })
    }

    /// In the order of their bytes. They are found when they are first asked for.
    pub fn children(&self, tries: &Tries) -> &[(u8, Self)] {
        self.children.get_or_init(|| {
            let edges = self.members.iter().flat_map(|&(node, chars)| {
                tries.edges(tries.node(node)).map(move |(byte, child)| (byte, (child, chars)))
            });
            let mut edges = Vec::from_iter(edges.filter(|edge| self.next.has(edge.0)));
            edges.sort_unstable();
            let child = |group: &[(u8, _)]| {
                let members = group.iter().map(|edge| edge.1).collect();
                (group[0].0, Self::new(members, ByteSet::ALL, tries))
            };
            edges.chunk_by(|a, b| a.0 == b.0).map(child).collect()
        })
    }
}

impl Weigh for Suffixes {
    fn bytes(&self) -> usize {
        self.tokens * TOKEN_BYTES
            + self.roots.iter().map(|it| size_of_val(&*it.members)).sum::<usize>()
    }
}
