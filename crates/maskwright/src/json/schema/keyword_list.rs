//! The members of one schema object that are keywords, after any lenient interpretation.
//!
//! ```text
//! {"title": "Age", "minimum": "1", "colour": 2}   ->   [(Minimum, 1)], and needs_lint
//! ```

use smallvec::SmallVec;

use super::keyword::Keyword;
use super::lenient::{self, Interpretation};
use crate::error::CompileError;
use crate::support::json_tree::Value;

/// The keywords of one object, in the order of its text.
pub struct Keywords<'d> {
    list: SmallVec<[(Keyword, Value<'d>); 6]>,
    /// One bit for each keyword in the list, since most look-ups are for absent ones.
    present: u64,
    /// What gathering them cost in fuel, for the caller to pay.
    pub cost: usize,
    /// Whether some member may deserve a warning.
    pub needs_lint: bool,
}

impl<'d> Keywords<'d> {
    /// The members that are keywords in any draft.
    pub fn of(object: Value<'d>, is_lenient: bool) -> Result<Self, CompileError> {
        let mut keywords = Self { list: SmallVec::new(), present: 0, cost: 0, needs_lint: false };
        for (name, mut value) in object.entries() {
            keywords.cost += 4;
            let mut keyword = Keyword::named(name);
            if keyword.is_none() && Keyword::is_annotation(name) {
                continue;
            }
            match is_lenient.then(|| lenient::interpret(object, name, keyword, value)) {
                None | Some(Interpretation::AsWritten) => keywords.needs_lint |= keyword.is_none(),
                Some(Interpretation::Unset) => (keyword, keywords.needs_lint) = (None, true),
                Some(Interpretation::As(meant, mended)) => {
                    (keyword, value, keywords.needs_lint) = (Some(meant), mended, true);
                }
            }
            let Some(keyword) = keyword else { continue };
            let earlier = keywords.get(keyword);
            if earlier.is_some()
                || matches!(keyword, Keyword::MetaSchema | Keyword::Id | Keyword::OldId)
            {
                keywords.cost += value.size() / 4;
            }
            match earlier {
                Some(earlier) => value.check_repeat_of(earlier)?,
                None => keywords.list.push((keyword, value)),
            }
            keywords.present |= 1 << keyword as u8;
        }
        Ok(keywords)
    }

    pub fn retain(&mut self, keep: impl Fn(Keyword) -> bool) {
        self.list.retain(|&mut (keyword, _)| {
            let is_kept = keep(keyword);
            self.needs_lint |= !is_kept && !keyword.is_identifier();
            is_kept
        });
    }

    #[inline]
    pub fn get(&self, wanted: Keyword) -> Option<Value<'d>> {
        if self.present & (1 << wanted as u8) == 0 {
            return None;
        }
        self.iter().find_map(|(keyword, value)| (keyword == wanted).then_some(value))
    }

    pub fn has(&self, keyword: Keyword) -> bool {
        self.get(keyword).is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Keyword, Value<'d>)> {
        self.list.iter().copied()
    }

    /// The identifier, as its URI and its fragment.
    pub fn id(&self) -> Option<(&'d str, &'d str)> {
        let id = self.get(Keyword::Id).or(self.get(Keyword::OldId))?.as_str()?;
        Some(id.split_once('#').unwrap_or((id, "")))
    }

    /// The schemas of an array's first items, in either spelling.
    pub fn tuple(&self) -> Option<Value<'d>> {
        let old_spelling = || self.get(Keyword::Items).filter(|items| items.is_array());
        self.get(Keyword::PrefixItems).or_else(old_spelling)
    }

    /// The keyword that holds the schema of the items after the tuple.
    pub fn rest_of_items(&self) -> Option<Keyword> {
        if self.get(Keyword::Items)?.is_array() {
            Some(Keyword::AdditionalItems).filter(|&keyword| self.has(keyword))
        } else {
            Some(Keyword::Items)
        }
    }
}
