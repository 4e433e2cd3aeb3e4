//! Indices as types of their own, so that one kind cannot be passed for another.

/// Declares a 32-bit index, which prints as a prefix and its number.
///
/// ```text
/// index!(NodeId, "n");    nodes[id.index()], NodeId::new(nodes.len()), and `n3` when printed
/// ```
macro_rules! index {
    ($(#[$attribute:meta])* $name:ident, $prefix:literal) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The limits on a constraint's size keep every table far below 2^32 entries.
            #[inline]
            pub const fn new(index: usize) -> Self {
                debug_assert!(index <= u32::MAX as usize);
                Self(index as u32)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}

pub(crate) use index;
