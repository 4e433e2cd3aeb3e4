//! `type`, with the names that tools bring from Python, SQL, Java and Gemini.
//!
//! `list[int]` is an array of integers, and `VARCHAR(8)` a string of at most eight characters.

use smallvec::SmallVec;

use super::documents::Result;
use super::keyword::{Draft, Keyword};
use super::term::{Term, TermId};
use super::traversal::{SchemaObject, Scoped, Translator};
use crate::error::WarningKind;
use crate::json::kinds::Kinds;
use crate::support::Count;
use crate::support::json_tree::{Shape, Value};

/// Names nest, as in `list[list[int]]`, so this bounds the recursion.
const LONGEST_NAME: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
    Any,
}

/// Each type, with its name in JSON Schema and then its others.
#[rustfmt::skip]
const NAMES: [(Type, &[&str]); 8] = [
    (Type::Null, &["null", "none", "nonetype", "nil"]),
    (Type::Boolean, &["boolean", "bool"]),
    (Type::Integer, &["integer", "int", "uint", "unsigned", "long", "short", "bigint", "biginteger",
        "mediumint", "smallint", "tinyint", "serial", "bigserial"]),
    (Type::Number, &["number", "num", "float", "double", "decimal", "bigdecimal", "numeric", "real"]),
    (Type::String, &["string", "str", "text", "char", "character", "varchar", "nchar", "nvarchar",
        "enum", "literal", "uuid", "date", "time", "datetime", "timestamp", "timestamptz", "bytes", "binary",
        "varbinary", "blob", "bytea"]),
    (Type::Array, &["array", "arr", "list", "arraylist", "sequence", "tuple", "set", "frozenset",
        "hashset"]),
    (Type::Object, &["object", "dict", "dictionary", "map", "mapping", "hashmap", "hashtable",
        "record", "struct"]),
    (Type::Any, &["any", "json", "jsonb", "type_unspecified"]),
];

/// One alternative of a type's name, such as `Dict[str, int]`.
struct Alias<'t> {
    meaning: Type,
    /// In lower case, without a width: `uint` for `UInt32`.
    word: &'static str,
    arguments: Vec<&'t str>,
}

impl Type {
    pub fn standard(name: &str) -> Option<Self> {
        NAMES.iter().find(|(kind, names)| names[0] == name && *kind != Self::Any).map(|row| row.0)
    }

    /// The one type but `null` that a schema's `type` names, in any spelling.
    fn of(object: &SchemaObject) -> Option<Self> {
        let value = object.keywords.get(Keyword::Type)?;
        let names = value.items().chain([value]).filter_map(Value::as_str);
        let types = names.flat_map(|name| match Self::standard(name) {
            Some(standard) => SmallVec::from_buf([standard]),
            None => aliases(name).iter().flatten().map(|alias| alias.meaning).collect(),
        });
        let mut types = types.filter(|&it| it != Self::Null);
        types.next().filter(|_| types.next().is_none())
    }

    fn name(self) -> &'static str {
        NAMES[self as usize].1[0]
    }

    fn kinds(self) -> Kinds {
        match self {
            Self::Null => Kinds::NULL,
            Self::Boolean => Kinds::BOOLEAN,
            Self::Integer | Self::Number => Kinds::NUMBER,
            Self::String => Kinds::STRING,
            Self::Array => Kinds::ARRAY,
            Self::Object => Kinds::OBJECT,
            Self::Any => Kinds::ALL,
        }
    }
}

impl<'d> Translator<'d, '_> {
    pub fn types(&mut self, object: &SchemaObject<'d>, at: Scoped<'d>) -> Result<TermId> {
        let value = at.value();
        let (mut kinds, mut has_integer) = (self.nullable_kinds(object), false);
        let mut branches = Vec::new();
        let is_list = value.items().next().is_some();
        for name in value.items().chain((!is_list).then_some(value)) {
            match name.as_str().and_then(Type::standard) {
                Some(Type::Integer) => has_integer = true,
                Some(other) => kinds = kinds.or(other.kinds()),
                None => branches.push(self.other_type(at.child(name))?),
            }
        }
        let standard = match has_integer && !kinds.has(Kinds::NUMBER) {
            true => {
                let parts = [Term::Kinds(kinds.or(Kinds::NUMBER)), integer(at)];
                let parts = parts.map(|term| self.add(term, at));
                self.all(&parts, at)?
            }
            false => self.add(Term::Kinds(kinds), at),
        };
        if branches.is_empty() {
            return Ok(standard);
        }
        branches.extend((has_integer || kinds != Kinds::NONE).then_some(standard));
        Ok(self.any(&branches, at))
    }

    fn other_type(&mut self, at: Scoped<'d>) -> Result<TermId> {
        let found = match at.value().shape() {
            _ if !at.located.is_lenient => None,
            Shape::Null => aliases("null"),
            Shape::String("") => aliases("any"),
            Shape::String(name) => aliases(name),
            _ => None,
        };
        let wanted = "a type (null, boolean, integer, number, string, array or object)";
        let found = found.ok_or_else(|| at.value().expected(wanted))?;
        let meaning = Vec::from_iter(found.iter().map(|alias| alias.meaning.name())).join(" or ");
        let message = format!("the type {} is read as {meaning}", at.value().source());
        self.warn(WarningKind::Reinterpreted, at, message)?;
        self.any_alias(&found, at)
    }

    fn any_alias(&mut self, aliases: &[Alias], at: Scoped) -> Result<TermId> {
        let branches = aliases.iter().map(|alias| self.alias(alias, at));
        let branches = branches.collect::<Result<Vec<_>>>()?;
        Ok(self.any(&branches, at))
    }

    fn alias(&mut self, alias: &Alias, at: Scoped) -> Result<TermId> {
        self.spend(100, at)?;
        // The name of a class, as in `list[User]`, says nothing that could be enforced.
        let mut inner = |name| aliases(name).map_or(Ok(TermId::ALWAYS), |a| self.any_alias(&a, at));
        let mut terms = vec![Term::Kinds(alias.meaning.kinds())];
        terms.extend(alias.word.ends_with("set").then_some(Term::UniqueItems));
        match (alias.meaning, alias.word, &alias.arguments[..]) {
            (Type::Integer, "uint" | "unsigned", _) => {
                terms
                    .extend([integer(at), Term::Minimum { bound: 0_u64.into(), exclusive: false }]);
            }
            (Type::Integer, ..) => terms.push(integer(at)),
            (Type::String, "enum" | "literal", words @ [_, ..]) => {
                terms.push(Term::Strings(self.sorted(words.to_vec(), at)?));
            }
            (Type::String, word, [length]) if word.contains("char") => {
                terms.extend(length.parse().map(|max| Term::Length(Count { min: 0, max })));
            }
            (Type::Array, _, [item] | [item, "..."]) => {
                terms.push(Term::Items { from: 0, item: inner(item)? });
            }
            (Type::Array, "tuple", items @ [_, ..]) => {
                let length = items.len() as u64;
                let items = items.iter().map(|item| inner(item)).collect::<Result<_>>()?;
                let length = Term::ItemCount(Count { min: length, max: length });
                terms.extend([Term::PrefixItems(items), length]);
            }
            (Type::Object, _, [_, value]) => {
                let (names, patterns) = ([].into(), [].into());
                terms.push(Term::OtherProperties { names, patterns, value: inner(value)? });
            }
            _ => {}
        }
        let parts = Vec::from_iter(terms.into_iter().map(|term| self.add(term, at)));
        self.all(&parts, at)
    }

    /// What an `enum` of strings means beside a `type` that has no strings, which strictly allows no
    /// value. Gemini lists numbers in quotes, and tools list the items of an array.
    pub fn enum_of_other_type(
        &mut self,
        object: &SchemaObject<'d>,
        at: Scoped<'d>,
    ) -> Result<Option<TermId>> {
        let (list, null) = (at.value(), self.nullable_kinds(object));
        let Some(kind) =
            Type::of(object).filter(|&kind| at.located.is_lenient && kind != Type::String)
        else {
            return Ok(None);
        };
        let fits = |value: Value| match value.unquoted().shape() {
            Shape::Number(_) => kind.kinds() == Kinds::NUMBER,
            Shape::Boolean(_) => kind == Type::Boolean,
            _ => false,
        };
        let is_about_items = kind == Type::Array && object.keywords.has(Keyword::Items);
        let is_null = |value: &Value| value.shape() == Shape::Null;
        let strings = || list.items().filter(|value| !is_null(value));
        if !strings().any(|value| is_about_items || fits(value))
            || strings().any(|value| value.as_str().is_none())
        {
            return Ok(None);
        }
        let (term, message) = if is_about_items {
            let item = self.literals(strings(), Kinds::NONE, at)?;
            (self.items_from(0, item, at), "these strings are read as the items of the array")
        } else {
            let values = list.items().filter(|value| fits(*value) || is_null(value));
            let term = self.literals(values.map(Value::unquoted), null, at)?;
            (term, "these values are read without their quotes")
        };
        self.warn(WarningKind::Reinterpreted, at, message.into())?;
        Ok(Some(term))
    }
}

pub fn integer(at: Scoped) -> Term {
    Term::Integer { by_spelling: at.located.draft == Draft::V4 }
}

/// The alternatives in a name such as `str | None`, `Optional[str]` or Ollama's `string, array`.
fn aliases(name: &str) -> Option<Vec<Alias<'_>>> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let mut found = Vec::new();
    for name in split(name, &[',', '|']) {
        if let Some(item) =
            name.strip_suffix("[]").or_else(|| name.strip_prefix('[')?.strip_suffix(']'))
        {
            found.push(Alias { meaning: Type::Array, word: "array", arguments: vec![item] });
            continue;
        }
        let (head, inside) = match name.split_once(['[', '<', '(']) {
            Some((head, rest)) => (head, Some(rest.strip_suffix([']', '>', ')'])?)),
            None => (name, None),
        };
        let head = head.trim().trim_start_matches("typing.").to_ascii_lowercase();
        match (head.as_str(), inside) {
            ("union", Some(inside)) => found.extend(aliases(inside)?),
            ("optional", Some(inside)) => {
                found.extend(aliases(inside)?.into_iter().chain(aliases("null")?))
            }
            _ => {
                let (meaning, word) = word(&head)?;
                let mut arguments = inside.map_or_else(Vec::new, |inside| split(inside, &[',']));
                if matches!(word, "enum" | "literal") {
                    arguments = arguments.into_iter().map(in_quotes).collect::<Option<_>>()?;
                }
                found.push(Alias { meaning, word, arguments });
            }
        }
    }
    Some(found)
}

/// Finds a word, with or without a width (`int64`). Of several words, as in `double precision` and
/// `int unsigned`, the one about the sign counts, and else the first.
fn word(name: &str) -> Option<(Type, &'static str)> {
    let word = match Vec::from_iter(name.split_whitespace())[..] {
        ["unsigned", _] | [_, "unsigned"] => "unsigned",
        [first @ ("double" | "character"), "precision" | "varying"] => first,
        _ => name,
    };
    let bare = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let word = if matches!(bare, "int" | "uint" | "float" | "varchar") { bare } else { word };
    NAMES.iter().find_map(|(kind, names)| Some((*kind, *names.iter().find(|name| **name == word)?)))
}

/// The plain text between two quotes.
fn in_quotes(literal: &str) -> Option<&str> {
    let text = literal.strip_prefix(['\'', '"'])?.strip_suffix(['\'', '"'])?;
    (!text.contains(['\'', '"', '\\'])).then_some(text)
}

/// Splits at the separators that are outside all brackets.
fn split<'t>(text: &'t str, separators: &[char]) -> Vec<&'t str> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from("[<(".contains(c)) - i32::from("]>)".contains(c));
        depth == 0 && separators.contains(&c)
    };
    text.split(is_separator).map(str::trim).collect()
}
