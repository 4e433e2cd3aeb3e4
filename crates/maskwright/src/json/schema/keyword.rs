//! The drafts, and which members of a schema object are keywords in each.

use crate::error::CompileError;
use crate::support::json_tree::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
    /// No `$schema`: 2020-12, with the older spellings that can mean only one thing.
    Unstated,
    /// The same, and draft 4's `id` as well.
    UnstatedWithOldId,
}

impl Draft {
    /// The draft that a `$schema` names. A meta-schema that we do not know names none.
    pub fn named(meta_schema: Value) -> Result<Option<Self>, CompileError> {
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

    /// Whether the keywords beside a `$ref` are ignored.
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
            /// Those that some draft or OpenAPI defines.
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

    // Gemini's, which is a keyword only under the option `lenient`.
    PropertyOrdering "propertyOrdering"
}

// `Keywords` has a bit of one `u64` for each, and this is the last.
const _: () = assert!((Keyword::PropertyOrdering as u32) < u64::BITS);

impl Keyword {
    /// Whether it only names a schema or its draft.
    pub fn is_identifier(self) -> bool {
        use Keyword::*;
        matches!(self, MetaSchema | Id | OldId | Anchor | DynamicAnchor | RecursiveAnchor)
    }

    /// Whether a member that is no keyword deserves no warning: the drafts or OpenAPI know it, or
    /// its prefix marks it as private.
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
