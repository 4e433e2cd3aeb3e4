//! Fixed text: an object's keys, or the strings of an `enum`.

use std::ops::Deref;
use std::sync::Arc;

use super::Ends;
use crate::schema::term::Text;

/// A sorted list without repeats.
#[derive(Clone, Debug, Default)]
pub struct Words {
    list: Arc<[Text]>,
    pub firsts: Ends,
    pub lasts: Ends,
    /// Whether some word has a character that a letter after a backslash can stand for.
    pub has_escaped: bool,
}

impl Words {
    pub fn new(list: Arc<[Text]>) -> Self {
        let ends = |end: fn(&[u8]) -> Option<&u8>| {
            list.iter().map(|word| Ends::of(end(word.as_bytes()))).fold(Ends::default(), Ends::or)
        };
        let is_escaped = |byte: u8| matches!(byte, ..0x20 | b'"' | b'/' | b'\\');
        let has_escaped = list.iter().any(|word| word.bytes().any(is_escaped));
        Self { has_escaped, firsts: ends(<[u8]>::first), lasts: ends(<[u8]>::last), list }
    }
}

impl Deref for Words {
    type Target = [Text];

    #[inline]
    fn deref(&self) -> &[Text] {
        &self.list
    }
}
