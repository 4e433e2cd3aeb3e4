//! Values that the text has had, kept where a later one must differ from them: an object's keys,
//! and the items of an array with `uniqueItems`.

use std::ops::Bound;
use std::sync::Arc;

use crate::lexeme::EndChars;
use crate::lexeme::number::Decimal;
use crate::support::Text;

/// How deep the items of an array with `uniqueItems` may nest.
pub const RECORDED_DEPTH: usize = 64;

/// How many values a [`ValueSet`] gathers before it sorts them in.
const RECENT: usize = 12;

/// A JSON value, ordered and compared by JSON's equality.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Null,
    Boolean(bool),
    Number(Decimal),
    String(Text),
    /// Any of many strings that start with this prefix. A mask closes a string with one wildcard in
    /// place of the thousands of texts that its tokens would give.
    Wildcard(Text),
    Array(Arc<[Value]>),
    /// Sorted by key.
    Object(Arc<[(Text, Value)]>),
}

/// A member of an object, or an array's item with an empty key.
pub type Child = (Text, Value);

impl Value {
    pub fn container(is_object: bool, mut children: Vec<Child>) -> Self {
        if is_object {
            children.sort();
            Self::Object(children.into())
        } else {
            Self::Array(children.into_iter().map(|(_, item)| item).collect())
        }
    }

    pub fn as_number(&self) -> Option<&Decimal> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// The member with this key, or the item at this index.
    pub fn child(&self, key: &str, index: usize) -> Option<&Self> {
        match self {
            Self::Array(items) => items.get(index),
            Self::Object(members) => {
                let index = members.binary_search_by(|(name, _)| (**name).cmp(key)).ok()?;
                Some(&members[index].1)
            }
            _ => None,
        }
    }

    /// Equality, with each [`Value::Wildcard`] standing for any string that it could be.
    pub fn could_equal(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Wildcard(prefix), Self::String(text))
            | (Self::String(text), Self::Wildcard(prefix)) => text.starts_with(&**prefix),
            (Self::Array(a), Self::Array(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.could_equal(b))
            }
            (Self::Object(a), Self::Object(b)) => {
                a.len() == b.len()
                    && a.iter().zip(&**b).all(|(a, b)| a.0 == b.0 && a.1.could_equal(&b.1))
            }
            _ => self == other,
        }
    }
}

/// A persistent set of values: a copy is a pointer, and an insertion leaves other copies alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValueSet(Option<Arc<Values>>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Values {
    /// The latest few, so that most insertions cost the same at any size.
    recent: rpds::ListSync<Value>,
    older: rpds::RedBlackTreeSetSync<Value>,
    last_chars: EndChars,
}

impl ValueSet {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// An upper bound on the size that seldom changes: a power of two. A verdict that depends on
    /// the set only through this can be memoised.
    #[inline]
    pub fn size_class(&self) -> usize {
        if self.is_empty() { 0 } else { self.len().next_power_of_two().max(8) }
    }

    /// The last characters of its strings.
    #[inline]
    pub fn last_chars(&self) -> EndChars {
        self.0.as_ref().map_or_else(EndChars::default, |set| set.last_chars)
    }

    pub fn insert(&mut self, value: Value) {
        let set = Arc::make_mut(self.0.get_or_insert_default());
        match &value {
            Value::String(text) => {
                set.last_chars = set.last_chars.or(EndChars::of(text.as_bytes().last()))
            }
            Value::Wildcard(_) => set.last_chars = EndChars::ANY,
            _ => {}
        }
        // A wildcard lasts for one mask, so it is not worth a merge.
        if set.recent.len() >= RECENT && !matches!(value, Value::Wildcard(_)) {
            let recent = std::mem::take(&mut set.recent);
            recent.iter().for_each(|value| set.older.insert_mut(value.clone()));
        }
        set.recent.push_front_mut(value);
    }

    pub fn contains(&self, value: &Value) -> bool {
        let has = |set: &Values| set.recent.iter().any(|v| v == value) || set.older.contains(value);
        self.0.as_deref().is_some_and(has)
    }

    /// Whether the set holds `value`, or would for some string that a wildcard in either stands
    /// for. It is `false` for scalars other than strings, which no wildcard can affect.
    pub fn may_hold(&self, value: &Value) -> bool {
        let Some(set) = &self.0 else { return false };
        let could_equal = |other: &Value| other.could_equal(value);
        match value {
            Value::Null | Value::Boolean(_) | Value::Number(_) => false,
            Value::String(_) => {
                let older = set.older.range(Value::Wildcard(Text::default())..);
                let wildcards = older.take_while(|other| matches!(other, Value::Wildcard(_)));
                set.recent.iter().chain(wildcards).any(could_equal)
            }
            _ => self.iter().any(could_equal),
        }
    }

    /// The values, in no order and perhaps with repeats.
    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().flat_map(|set| set.recent.iter().chain(&set.older))
    }

    /// The least string that is not below `text`.
    pub fn string_from(&self, text: &str) -> Option<&str> {
        let set = self.0.as_ref()?;
        let bounds = || (Bound::Included(Value::String(text.into())), Bound::Unbounded);
        let older = (!set.older.is_empty()).then(|| set.older.range(bounds()).next()).flatten();
        let strings = set.recent.iter().chain(older).filter_map(|value| match value {
            Value::String(found) if **found >= *text => Some(&**found),
            _ => None,
        });
        strings.min()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |set| set.recent.len() + set.older.size())
    }
}
