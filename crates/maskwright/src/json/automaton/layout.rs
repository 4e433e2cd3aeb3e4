//! Whitespace between JSON's tokens: the bound on a run, and the fixed layouts.
//!
//! A fixed layout allows just one whitespace string in a gap. That depends on the punctuation
//! around the gap and on its depth, never on the schema, so masks can apply it as a filter of their
//! own.
//!
//! ```text
//! Indent(2), after the `,` in `[[1,`    a line feed and four spaces, then a value
//! OneLine, after the same comma         one space, then a value
//! ```

use crate::constraint::Whitespace;

/// Under [`Whitespace::Bounded`], a run may have this many characters, and more for each open
/// container, so that text indented by up to eight spaces a level passes at any depth.
pub const MIN_WHITESPACE: u32 = 24;
pub const WHITESPACE_PER_LEVEL: u32 = 8;

/// Where a text stands in a gap between JSON's tokens, under a fixed layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayoutPosition {
    layout: Whitespace,
    after: After,
    depth: u32,
    /// The whitespace characters so far in this gap.
    pub whitespace: u32,
}

/// What came before a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum After {
    /// The start of the text, or a key.
    Nothing,
    Opener,
    Comma,
    Colon,
    Value,
}

impl LayoutPosition {
    #[inline]
    pub fn new(layout: Whitespace, after: After, depth: u32, whitespace: u32) -> Self {
        // Without indents all depths behave alike, so they share a position and what is cached for
        // it.
        let depth = if matches!(layout, Whitespace::Indent(_)) { depth } else { 0 };
        Self { layout, after, depth, whitespace }
    }

    /// The one whitespace character that may come, if any.
    #[inline]
    pub fn next_whitespace(self) -> Option<u8> {
        let starts_line = self.whitespace == 0
            && self.after != After::Colon
            && matches!(self.layout, Whitespace::Indent(_));
        (self.whitespace < self.width()).then_some(if starts_line { b'\n' } else { b' ' })
    }

    /// Whether the layout lets this byte come.
    #[inline]
    pub fn allows(self, byte: u8) -> bool {
        if byte.is_ascii_whitespace() {
            return self.next_whitespace() == Some(byte);
        }
        let is_bare = match self.after {
            After::Opener => matches!(byte, b']' | b'}'),
            After::Value => !matches!(byte, b']' | b'}'),
            _ => false,
        };
        self.whitespace == if is_bare { 0 } else { self.width() }
    }

    /// Whether the whitespace so far has decided if the container closes next: a line feed after
    /// `[` rules out `[]`, and one after a value rules out a comma. Only the schema can allow that.
    pub fn has_chosen(self) -> bool {
        self.whitespace > 0 && matches!(self.after, After::Opener | After::Value)
    }

    /// The position after a byte that is not inside a string, if the layout allows it.
    pub fn after(self, byte: u8) -> Option<Self> {
        let (after, depth, whitespace) = match byte {
            _ if !self.allows(byte) => return None,
            _ if byte.is_ascii_whitespace() => (self.after, self.depth, self.whitespace + 1),
            b'[' | b'{' => (After::Opener, self.depth.saturating_add(1), 0),
            b']' | b'}' => (After::Value, self.depth.saturating_sub(1), 0),
            b',' => (After::Comma, self.depth, 0),
            b':' => (After::Colon, self.depth, 0),
            _ => (After::Value, self.depth, 0),
        };
        Some(Self { after, depth, whitespace, ..self })
    }

    /// The length of the gap's whitespace, if it gets any: none comes before a comma, or inside
    /// `[]`.
    #[inline]
    fn width(self) -> u32 {
        use Whitespace::{Indent, OneLine};
        let line = |indent: u8, depth: u32| depth.saturating_mul(indent.into()).saturating_add(1);
        match (self.layout, self.after) {
            (OneLine | Indent(_), After::Colon) | (OneLine, After::Comma) => 1,
            (Indent(indent), After::Opener | After::Comma) => line(indent, self.depth),
            (Indent(indent), After::Value) if self.depth > 0 => line(indent, self.depth - 1),
            _ => 0,
        }
    }
}
