//! A location in a document, which shares its path with its parent's.

use std::fmt::{self, Write};
use std::iter::successors;
use std::sync::Arc;

/// A JSON Pointer (RFC 6901). The default is the root's.
///
/// Making or cloning one costs the same at any depth. `to_string` spells it out, and `==` compares
/// it with a spelling: `pointer == "/items/0"`.
#[derive(Clone, Default)]
pub struct JsonPointer(Option<Arc<Link>>);

/// A value's key or index in its parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum JsonSegment {
    /// An object's key, unescaped.
    Key(Arc<str>),
    /// An array's index.
    Index(usize),
}

struct Link {
    parent: JsonPointer,
    segment: JsonSegment,
    depth: usize,
}

impl JsonPointer {
    /// How many containers the value is in.
    pub fn depth(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.depth)
    }

    /// The value's key or index in its parent, unless it is the root.
    pub fn last(&self) -> Option<&JsonSegment> {
        self.0.as_ref().map(|link| &link.segment)
    }

    /// The pointer of the value's parent, unless it is the root.
    pub fn parent(&self) -> Option<&Self> {
        self.0.as_ref().map(|link| &link.parent)
    }

    /// The path from the root.
    pub fn segments(&self) -> Vec<&JsonSegment> {
        let mut segments = Vec::from_iter(self.outwards());
        segments.reverse();
        segments
    }

    /// The path from the value to the root.
    pub(super) fn outwards(&self) -> impl Iterator<Item = &JsonSegment> {
        successors(Some(self), |pointer| pointer.parent()).filter_map(Self::last)
    }

    pub(super) fn child(&self, segment: JsonSegment) -> Self {
        Self(Some(Arc::new(Link { parent: self.clone(), segment, depth: self.depth() + 1 })))
    }
}

impl fmt::Display for JsonPointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.segments().iter().try_for_each(|segment| write!(f, "/{segment}"))
    }
}

impl fmt::Display for JsonSegment {
    /// As it is spelt in a pointer.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Key(key) => key.chars().try_for_each(|c| match c {
                '~' => f.write_str("~0"),
                '/' => f.write_str("~1"),
                _ => f.write_char(c),
            }),
        }
    }
}

impl fmt::Debug for JsonPointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

impl PartialEq for JsonPointer {
    fn eq(&self, other: &Self) -> bool {
        self.depth() == other.depth() && self.outwards().eq(other.outwards())
    }
}

impl Eq for JsonPointer {}

impl PartialEq<str> for JsonPointer {
    /// The cost is bounded by the spelling's length, however long the pointer is.
    fn eq(&self, spelling: &str) -> bool {
        /// Text that is used up by writing the same text to it.
        struct Expected<'a>(&'a str);
        impl Write for Expected<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0 = self.0.strip_prefix(text).ok_or(fmt::Error)?;
                Ok(())
            }
        }
        let mut rest = Expected(spelling);
        self.depth() <= spelling.len() && write!(rest, "{self}").is_ok() && rest.0.is_empty()
    }
}

impl PartialEq<&str> for JsonPointer {
    fn eq(&self, spelling: &&str) -> bool {
        self == *spelling
    }
}

impl Drop for Link {
    /// Unlinks in a loop: deep output must not overflow the stack.
    fn drop(&mut self) {
        let mut parent = self.parent.0.take();
        while let Some(mut link) = parent.and_then(Arc::into_inner) {
            parent = link.parent.0.take();
        }
    }
}
