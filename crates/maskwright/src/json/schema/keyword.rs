//! The drafts, and which members of a schema object are keywords in each.

use smallvec::SmallVec;

use super::Result;
use super::lenient::{self, Reading};
use crate::error::CompileError;
use crate::support::json_tree::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
    /// 2020-12, with the older spellings that can mean only one thing.
    Unstated,
    /// The same, and draft 4's `id` as well.
    UnstatedWithOldId,
}

impl Draft {
    /// The draft that a `$schema` names. A meta-schema that we do not know names none.
    pub fn named(meta_schema: Value) -> Result<Option<Self>> {
        let uri = meta_schema.as_str().unwrap_or_default();
        let Some((_, path)) = uri.split_once("json-schema.org/draft") else {
            return Ok(None);
        };
        Ok(match path.trim_start_matches(['-', '/']).split(['/', '#']).next() {
            Some("00" | "01" | "02" | "03") => {
                return Err(CompileError::Unsupported {
                    at: meta_schema.location(),
                    reason: "drafts before 4 have keywords and meanings of their own".into(),
                    hint: "write the schema in draft 4 or later".into(),
                });
            }
            Some("04" | "05" | "4") => Some(Self::V4),
            Some("06" | "6") => Some(Self::V6),
            Some("07" | "7") => Some(Self::V7),
            Some("2019-09") => Some(Self::V2019),
            Some("2020-12") => Some(Self::V2020),
            _ => None,
        })
    }

    pub fn ref_hides_siblings(self) -> bool {
        self <= Self::V7
    }

    pub fn knows(self, keyword: Keyword) -> bool {
        use Keyword::*;
        match keyword {
            OldId => matches!(self, Self::V4 | Self::UnstatedWithOldId),
            Id | Const | Contains | PropertyNames => self >= Self::V6,
            If | Then | Else => self >= Self::V7,
            Anchor
            | DependentRequired
            | DependentSchemas
            | MinContains
            | MaxContains
            | UnevaluatedItems
            | UnevaluatedProperties => self >= Self::V2019,
            RecursiveRef | RecursiveAnchor => self == Self::V2019 || self >= Self::Unstated,
            DynamicRef | DynamicAnchor | PrefixItems => self >= Self::V2020,
            _ => true,
        }
    }
}

macro_rules! keywords {
    ($($variant:ident $name:literal)*; $($lenient:ident $lenient_name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword {
            $($variant,)*
            $($lenient,)*
        }

        impl Keyword {
            /// Those that count by the letter.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    $(Self::$lenient => $lenient_name,)*
                }
            }
        }
    };
}

keywords! {
    MetaSchema "$schema"  Id "$id"  OldId "id"
    Anchor "$anchor"  DynamicAnchor "$dynamicAnchor"  RecursiveAnchor "$recursiveAnchor"
    Ref "$ref"  DynamicRef "$dynamicRef"  RecursiveRef "$recursiveRef"

    AllOf "allOf"  AnyOf "anyOf"  OneOf "oneOf"  Not "not"  If "if"  Then "then"  Else "else"
    Type "type"  Nullable "nullable"  Enum "enum"  Const "const"  Format "format"

    Minimum "minimum"  ExclusiveMinimum "exclusiveMinimum"
    Maximum "maximum"  ExclusiveMaximum "exclusiveMaximum"  MultipleOf "multipleOf"

    MinLength "minLength"  MaxLength "maxLength"  Pattern "pattern"

    PrefixItems "prefixItems"  Items "items"  AdditionalItems "additionalItems"
    Contains "contains"  MinContains "minContains"  MaxContains "maxContains"
    MinItems "minItems"  MaxItems "maxItems"  UniqueItems "uniqueItems"
    UnevaluatedItems "unevaluatedItems"

    Properties "properties"  PatternProperties "patternProperties"
    AdditionalProperties "additionalProperties"  PropertyNames "propertyNames"  Required "required"
    Dependencies "dependencies"  DependentRequired "dependentRequired"
    DependentSchemas "dependentSchemas"  MinProperties "minProperties"  MaxProperties "maxProperties"
    UnevaluatedProperties "unevaluatedProperties";

    // Only a lenient reading finds this one.
    PropertyOrdering "propertyOrdering"
}

impl Keyword {
    /// Whether it only names a schema or its draft.
    pub fn is_identifier(self) -> bool {
        use Keyword::*;
        matches!(self, MetaSchema | Id | OldId | Anchor | DynamicAnchor | RecursiveAnchor)
    }

    /// Whether a member that is no keyword is one that the drafts or OpenAPI know, or is set aside.
    #[rustfmt::skip]
    pub fn is_annotation(name: &str) -> bool {
        matches!(
            name,
            "description" | "title" | "default" | "examples" | "example" | "definitions" | "$defs"
                | "defs" | "$comment" | "readOnly" | "writeOnly" | "deprecated" | "contentSchema"
                | "components"
        ) || name.starts_with("x-")
            || name.starts_with('_')
    }
}

/// The keywords of one object, in the order of its text.
pub struct Keywords<'d> {
    list: SmallVec<[(Keyword, Value<'d>); 6]>,
    /// One bit for each keyword in the list, since most look-ups are for absent ones.
    present: u64,
    /// The work that it took to gather and interpret them.
    pub cost: usize,
    /// Whether some member may deserve a warning.
    pub is_untidy: bool,
}

impl<'d> Keywords<'d> {
    /// The members that are keywords in any draft.
    pub fn of(object: Value<'d>, is_lenient: bool) -> Result<Self> {
        let mut keywords = Self { list: SmallVec::new(), present: 0, cost: 0, is_untidy: false };
        for (name, mut value) in object.entries() {
            keywords.cost += 4;
            let mut keyword = Keyword::named(name);
            if keyword.is_none() && Keyword::is_annotation(name) {
                continue;
            }
            match is_lenient.then(|| lenient::read(object, name, keyword, value)) {
                None | Some(Reading::AsWritten) => keywords.is_untidy |= keyword.is_none(),
                Some(Reading::Unset) => (keyword, keywords.is_untidy) = (None, true),
                Some(Reading::As(meant, mended)) => {
                    (keyword, value, keywords.is_untidy) = (Some(meant), mended, true);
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

    pub fn keep_those_of(&mut self, draft: Draft) {
        self.retain(|keyword| draft.knows(keyword));
    }

    pub fn retain(&mut self, keep: impl Fn(Keyword) -> bool) {
        self.list.retain(|&mut (keyword, _)| {
            let is_kept = keep(keyword);
            self.is_untidy |= !is_kept && !keyword.is_identifier();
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
