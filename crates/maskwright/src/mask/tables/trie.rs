//! Tries of token texts. They share one *pool* of token ids, in depth-first order. The tokens at
//! and below any node are then one span of the pool, so a whole subtree is allowed or forbidden at
//! once.
//!
//! ```text
//! tokens: 0 b   1 ab   2 a   3 ac      pool: [2, 1, 3, 0]      node `a`: own 0..1, all 0..3
//! ```

use std::ops::RangeInclusive;

use crate::support::index;

index!(TrieNodeId, "t");

/// The index of a [`StringEntry`](super::StringEntry). It is one byte to keep trie nodes small.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StringEntryId(pub u8);

impl StringEntryId {
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A range of the pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TokenSpan {
    pub start: u32,
    pub end: u32,
}

#[derive(Default)]
pub struct Tries {
    /// A node's children are adjacent, in the order of their bytes.
    nodes: Vec<TrieNode>,
    /// The byte that leads to each node, kept apart so that a scan of children reads little memory.
    bytes: Vec<u8>,
    pool: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct TrieNode {
    first_child: u32,
    children: u16,
    /// The most bytes on a path below, up to 255.
    pub height: u8,
    /// Whether every byte below is a digit.
    pub has_only_digits: bool,
    /// Whether some byte below is a quote.
    pub has_quote: bool,
    /// Whether some byte below is a backslash.
    pub has_backslash: bool,
    pub string_entry: Option<StringEntryId>,
    start: u32,
    own_end: u32,
    end: u32,
}

/// A token under its path. Among those with one path, the pool keeps them in order of `rank`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct TrieEntry<'k> {
    pub path: &'k [u8],
    pub rank: u32,
    pub token: u32,
}

impl TokenSpan {
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }
}

impl TrieNode {
    /// The tokens that end here.
    #[inline]
    pub fn own(&self) -> TokenSpan {
        TokenSpan { start: self.start, end: self.own_end }
    }

    /// The tokens that end here or below.
    #[inline]
    pub fn all(&self) -> TokenSpan {
        TokenSpan { start: self.start, end: self.end }
    }

    /// The tokens that go on from here.
    #[inline]
    pub fn below(&self) -> TokenSpan {
        TokenSpan { start: self.own_end, end: self.end }
    }

    #[inline]
    pub fn child_count(&self) -> usize {
        self.children.into()
    }

    #[inline]
    pub fn nth_child(&self, n: usize) -> TrieNodeId {
        TrieNodeId(self.first_child + n as u32)
    }

    #[inline]
    fn children(&self) -> impl Iterator<Item = TrieNodeId> + use<> {
        (self.first_child..self.first_child + u32::from(self.children)).map(TrieNodeId)
    }
}

impl Tries {
    /// Adds a trie and returns its root. `entries` is left in the order of the pool.
    pub fn add(&mut self, entries: &mut [TrieEntry]) -> TrieNodeId {
        entries.sort_unstable();
        let root = self.push_node(0);
        self.grow(root, entries, 0);
        root
    }

    #[inline]
    pub fn node(&self, id: TrieNodeId) -> &TrieNode {
        &self.nodes[id.index()]
    }

    pub fn mark_string_entry(&mut self, id: TrieNodeId, string_entry: StringEntryId) {
        self.nodes[id.index()].string_entry = Some(string_entry);
    }

    /// The byte that leads to a node.
    pub fn byte_before(&self, id: TrieNodeId) -> u8 {
        self.bytes[id.index()]
    }

    /// The bytes that lead to a node's children.
    #[inline]
    pub fn child_bytes(&self, node: &TrieNode) -> &[u8] {
        &self.bytes[node.first_child as usize..][..node.children.into()]
    }

    /// A node's children, each with the byte that leads to it.
    #[inline]
    pub fn edges(&self, node: &TrieNode) -> impl Iterator<Item = (u8, TrieNodeId)> + use<'_> {
        self.child_bytes(node).iter().copied().zip(node.children())
    }

    #[inline]
    pub fn child(&self, node: &TrieNode, byte: u8) -> Option<TrieNodeId> {
        let bytes = self.child_bytes(node);
        let index =
            if bytes.len() == 256 { byte.into() } else { bytes.binary_search(&byte).ok()? };
        Some(node.nth_child(index))
    }

    /// The tokens below a node that go on with one of `bytes`.
    pub fn span_below(&self, node: &TrieNode, bytes: RangeInclusive<u8>) -> TokenSpan {
        let children = self.edges(node).filter(|(byte, _)| bytes.contains(byte));
        let spans = children.map(|(_, child)| self.node(child).all());
        spans.reduce(|first, last| TokenSpan { end: last.end, ..first }).unwrap_or_default()
    }

    #[inline]
    pub fn tokens(&self, span: TokenSpan) -> &[u32] {
        &self.pool[span.start as usize..span.end as usize]
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    fn push_node(&mut self, byte: u8) -> TrieNodeId {
        self.nodes.push(TrieNode::default());
        self.bytes.push(byte);
        TrieNodeId::new(self.nodes.len() - 1)
    }

    fn grow(&mut self, id: TrieNodeId, entries: &[TrieEntry], depth: usize) {
        let (own, longer) =
            entries.split_at(entries.iter().take_while(|entry| entry.path.len() == depth).count());
        let start = self.pool.len() as u32;
        self.pool.extend(own.iter().map(|entry| entry.token));
        let mut node = TrieNode {
            first_child: self.nodes.len() as u32,
            has_only_digits: true,
            start,
            own_end: self.pool.len() as u32,
            ..TrieNode::default()
        };
        let groups = longer.chunk_by(|a, b| a.path[depth] == b.path[depth]);
        for group in groups.clone() {
            self.push_node(group[0].path[depth]);
            node.children += 1;
        }
        for (child, group) in node.children().zip(groups) {
            self.grow(child, group, depth + 1);
            let (byte, child) = (self.bytes[child.index()], self.node(child));
            node.height = node.height.max(child.height.saturating_add(1));
            node.has_only_digits &= byte.is_ascii_digit() && child.has_only_digits;
            node.has_quote |= byte == b'"' || child.has_quote;
            node.has_backslash |= byte == b'\\' || child.has_backslash;
        }
        node.end = self.pool.len() as u32;
        self.nodes[id.index()] = node;
    }
}
