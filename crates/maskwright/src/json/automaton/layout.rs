//! The blanks of a fixed layout. They depend on the signs around a gap and on its depth, never on
//! the schema.

use crate::constraint::Whitespace;

/// Under [`Whitespace::Bounded`], a run may have this many blanks, and more for each open
/// container, so that text indented by up to eight passes at any depth.
pub const MIN_WHITESPACE: u32 = 24;
pub const WHITESPACE_PER_LEVEL: u32 = 8;

/// Where a text stands in a gap between JSON's tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayoutPosition {
    layout: Whitespace,
    after: After,
    depth: u32,
    /// The blanks so far.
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
        // Where depth plays no part, the gaps at all depths are one.
        let depth = if matches!(layout, Whitespace::Indent(_)) { depth } else { 0 };
        Self { layout, after, depth, whitespace }
    }

    /// The one blank that may come, if any.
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

    /// Whether its blanks have settled if the container closes next, which is the schema's to allow.
    pub fn has_chosen(self) -> bool {
        self.whitespace > 0 && matches!(self.after, After::Opener | After::Value)
    }

    /// The spacing after a byte that is not inside a string, if the layout allows it.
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

    /// How many blanks the gap has, unless it has none.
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
