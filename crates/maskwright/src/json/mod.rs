//! JSON itself: how its text is read, its kinds of value, and how a model may write it.

mod field;
mod kinds;
mod options;
mod tree;

pub use self::field::{Field, is_same_name};
pub use self::kinds::Kinds;
pub use self::options::{Escapes, JsonOptions, Numbers, PropertyOrder, Whitespace};
pub use self::tree::{
    Json, Keep, Locator, Members, Shape, Sieve, Value, escaped_for_pointer, locate_error,
};
