//! Schemas that grow with one number, each with documents that use its size.

use inputs::Words;

pub struct Shape {
    pub name: &'static str,
    /// The number at 1x.
    pub size: usize,
    pub build: fn(&Words, usize) -> Example,
}

pub struct Example {
    pub schema: String,
    pub documents: Vec<String>,
}

pub const CLIFFS: [Shape; 9] = [
    Shape { name: "enum values", size: 2000, build: enumeration },
    Shape { name: "`maxLength`", size: 2000, build: long_string },
    Shape { name: "`maxItems`", size: 500, build: long_array },
    Shape { name: "optional keys", size: 100, build: optional_keys },
    Shape { name: "`anyOf` tools", size: 128, build: tools },
    Shape { name: "free keys in a map", size: 200, build: free_keys },
    Shape { name: "levels of nesting", size: 10, build: nesting },
    Shape { name: "character class, `maxLength`", size: 300, build: character_class },
    Shape { name: "words counted by a pattern", size: 30, build: counted_words },
];

fn enumeration(words: &Words, size: usize) -> Example {
    let value = |index| format!(r#""{}""#, words.name(index));
    Example {
        schema: format!(r#"{{"enum": [{}]}}"#, list(size, value)),
        documents: spread(size).map(value).collect(),
    }
}

fn long_string(words: &Words, size: usize) -> Example {
    Example {
        schema: format!(r#"{{"type": "string", "maxLength": {size}}}"#),
        documents: vec![format!(r#""{}""#, words.prose(size))],
    }
}

fn long_array(words: &Words, size: usize) -> Example {
    Example {
        schema: format!(
            r#"{{"type": "array", "items": {{"type": "string"}}, "maxItems": {size}}}"#
        ),
        documents: vec![format!("[{}]", list(size, |index| format!(r#""{}""#, words.word(index))))],
    }
}

fn optional_keys(words: &Words, size: usize) -> Example {
    let properties =
        list(size, |index| format!(r#""{}": {{"type": "integer"}}"#, words.name(index)));
    Example {
        schema: format!(r#"{{"type": "object", "properties": {{{properties}}}}}"#),
        documents: vec![numbered_keys(words, size)],
    }
}

fn tools(words: &Words, size: usize) -> Example {
    let names = |index| (words.name(index), words.word(2 * index), words.word(2 * index + 1));
    let tool = |index| {
        let (name, text, count) = names(index);
        let arguments =
            closed_object(&[(text, r#"{"type": "string"}"#), (count, r#"{"type": "integer"}"#)]);
        closed_object(&[("name", &format!(r#"{{"const": "{name}"}}"#)), ("arguments", &arguments)])
    };
    let call = |index| {
        let (name, text, count) = names(index);
        format!(
            r#"{{"name": "{name}", "arguments": {{"{text}": "{}", "{count}": {index}}}}}"#,
            words.prose(30)
        )
    };
    Example {
        schema: format!(r#"{{"anyOf": [{}]}}"#, list(size, tool)),
        documents: spread(size).map(call).collect(),
    }
}

pub fn free_keys(words: &Words, size: usize) -> Example {
    Example {
        schema: r#"{"type": "object", "additionalProperties": {"type": "integer"}}"#.to_owned(),
        documents: vec![numbered_keys(words, size)],
    }
}

fn nesting(words: &Words, size: usize) -> Example {
    let (mut schema, mut document) = (r#"{"type": "null"}"#.to_owned(), "null".to_owned());
    for level in 0..size {
        let key = words.name(level);
        schema = closed_object(&[("id", r#"{"type": "integer"}"#), (&key, &schema)]);
        document = format!(r#"{{"id": {level}, "{key}": {document}}}"#);
    }
    Example { schema, documents: vec![document] }
}

fn character_class(words: &Words, size: usize) -> Example {
    Example {
        schema: format!(
            r#"{{"type": "string", "pattern": "^[A-Za-z0-9 ,.-]+$", "maxLength": {size}}}"#
        ),
        documents: vec![format!(r#""{}""#, words.prose(size))],
    }
}

fn counted_words(words: &Words, size: usize) -> Example {
    let text = Vec::from_iter((0..size).map(|index| words.word(index))).join(" ");
    Example {
        schema: format!(
            r#"{{"type": "string", "pattern": "^(?:\\S+\\s+){{0,{}}}\\S+$"}}"#,
            size - 1
        ),
        documents: vec![format!(r#""{text}""#)],
    }
}

/// The schema of an object with just these properties, all required.
pub fn closed_object(properties: &[(&str, &str)]) -> String {
    let key = |index: usize| format!(r#""{}""#, properties[index].0);
    format!(
        r#"{{"type": "object", "properties": {{{}}}, "required": [{}], "additionalProperties": false}}"#,
        list(properties.len(), |index| format!("{}: {}", key(index), properties[index].1)),
        list(properties.len(), key),
    )
}

fn numbered_keys(words: &Words, count: usize) -> String {
    format!("{{{}}}", list(count, |index| format!(r#""{}": {index}"#, words.name(index))))
}

pub fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(item)).join(", ")
}

/// Fifty choices out of `size`, from first to last. A fixed number keeps caches as cold at 10x as at 1x.
fn spread(size: usize) -> impl Iterator<Item = usize> {
    (0..50).map(move |choice| choice * (size - 1) / 49)
}
