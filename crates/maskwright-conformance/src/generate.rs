//! Seeded schemas and documents. They draw on few keys and values, so that they often meet.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 8] = ["a", "b", "ab", "c", "é\"", "", "ba", "_a"];
const STRINGS: [&str; 12] =
    ["", "a", "b", "ab", "abab", "ba", "c", "a\n", "é\"", "山🦀", "1.2.3.4", "2024-02-29"];
const NUMBERS: [&str; 12] =
    ["0", "1", "2", "3", "-1", "6", "10", "12", "0.5", "1.5", "-2.25", "100"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const PATTERNS: [&str; 10] =
    ["^a", "b$", "^(ab)+$", "^[ab]{1,2}$", "a", "^[a-c]$", "^(?!a)", "^.{2}$", "^$|^c$", "^[^a]*$"];

/// A schema that nests keywords up to `depth` deep.
pub fn schema(rng: &mut Rng, depth: u32) -> Value {
    let mut root = subschema(rng, depth, false);
    if let Value::Object(keywords) = &mut root {
        keywords.insert("$defs".into(), json!({"d": subschema(rng, 1, false)}));
    }
    root
}

/// A schema for arrays of distinct items, of which there are only a few.
pub fn scarce_schema(rng: &mut Rng) -> Value {
    let mut schema = json!({"type": "array", "uniqueItems": true, "items": scarce(rng, 2), "minItems": rng.u8(..4)});
    match rng.u8(..8) {
        0 => schema["contains"] = scarce(rng, 0),
        1 => schema["prefixItems"] = json!([scarce(rng, 1)]),
        2 => {
            schema = json!({"anyOf": [schema, {"type": "array", "items": scarce(rng, 1), "maxItems": 3}]})
        }
        _ => {}
    }
    schema
}

/// A schema whose values are hard to end: it nests `uniqueItems`, `contains`, counts, negative ranges and
/// recursion.
pub fn demanding_schema(rng: &mut Rng, depth: u32) -> Value {
    let child = |rng: &mut Rng| demanding_schema(rng, depth - 1);
    match rng.u8(if depth == 0 { 0..7 } else { 6..15 }) {
        0 => json!({"type": "integer", "minimum": -rng.i8(1..4), "maximum": rng.i8(-1..3)}),
        1 => {
            json!({"type": "number", "exclusiveMaximum": -rng.i8(0..12), "multipleOf": pick(rng, &[0.5, 1.0, 7.0])})
        }
        2 => json!({"enum": [0, -1, "", "a", null, [0]]}),
        3 => json!({"type": pick(rng, &TYPES)}),
        4 => json!({"type": "string", "minLength": rng.u8(..3), "maxLength": rng.u8(2..5)}),
        5 => json!({"anyOf": [{"$ref": "#"}, scarce(rng, 0)]}),
        6 => scarce(rng, 0),
        7 | 8 => {
            json!({"type": "array", "items": child(rng), "uniqueItems": true, "minItems": rng.u8(1..5)})
        }
        9 => {
            json!({"type": "array", "contains": child(rng), "minContains": rng.u8(1..4), "uniqueItems": rng.bool()})
        }
        10 => {
            json!({"type": "array", "items": child(rng), "contains": child(rng), "maxContains": rng.u8(1..3), "minItems": rng.u8(..3)})
        }
        11 => {
            json!({"type": "object", "properties": {"a": {"$ref": "#"}, "b": child(rng)}, "minProperties": rng.u8(1..4)})
        }
        12 => {
            json!({"type": "object", "additionalProperties": child(rng), "minProperties": rng.u8(1..4), "propertyNames": {"pattern": pick(rng, &PATTERNS)}})
        }
        13 => {
            json!({"type": "object", "properties": {"a": child(rng), "b": child(rng)}, "required": ["a"], "additionalProperties": false})
        }
        _ => json!({"anyOf": [child(rng), child(rng)]}),
    }
}

/// A schema of the usual sort: nested records, some of them in wide unions.
pub fn record_schema(rng: &mut Rng, depth: u32) -> Value {
    let child = |rng: &mut Rng| record_schema(rng, depth - 1);
    match rng.u8(if depth == 0 { 0..4 } else { 2..10 }) {
        0 => json!({"type": pick(rng, &TYPES)}),
        1 => json!({"enum": rng.choose_multiple(STRINGS, 3)}),
        2 => json!({"type": "string"}),
        3 => json!({"type": "string", "pattern": pick(rng, &PATTERNS)}),
        4 => json!({"type": "array", "items": child(rng)}),
        5 => json!({"anyOf": (0..rng.u8(2..12)).map(|_| child(rng)).collect::<Value>()}),
        _ => {
            let keys = rng.choose_multiple(KEYS, rng.clone().usize(1..5));
            let mut record = json!({
                "type": "object",
                "properties": keys.iter().map(|&key| (key, child(rng))).collect::<Value>(),
                "required": keys.iter().filter(|_| rng.bool()).collect::<Vec<_>>(),
            });
            match rng.u8(..6) {
                0 | 1 => record["additionalProperties"] = false.into(),
                2 => record["additionalProperties"] = child(rng),
                3 => record["patternProperties"] = json!({pick(rng, &PATTERNS): child(rng)}),
                _ => {}
            }
            record
        }
    }
}

/// A schema with both bounds of one size, which often contradict each other.
pub fn bounded_schema(rng: &mut Rng) -> Value {
    let (kind, min, max) = pick(
        rng,
        &[
            ("object", "minProperties", "maxProperties"),
            ("array", "minItems", "maxItems"),
            ("array", "minContains", "maxContains"),
            ("string", "minLength", "maxLength"),
            ("integer", "minimum", "maximum"),
            ("number", "exclusiveMinimum", "exclusiveMaximum"),
        ],
    );
    let mut schema = json!({"type": kind, min: rng.u8(..4), max: rng.u8(..3)});
    if min == "minContains" {
        schema["contains"] = scarce(rng, 0);
    }
    match rng.u8(..8) {
        0 => json!({"type": kind, "not": schema}),
        1 => json!({"type": "array", "items": schema}),
        2 => json!({"type": "object", "properties": {"a": schema}, "minProperties": 1}),
        3 => json!({"anyOf": [schema, scarce(rng, 0)]}),
        _ => schema,
    }
}

/// A schema of objects that refer to each other, and that need some key without naming it.
pub fn recursive_schema(rng: &mut Rng) -> Value {
    let object = |rng: &mut Rng| {
        let child = |rng: &mut Rng| {
            let reference = json!({"$ref": pick(rng, &["#", "#/$defs/d"])});
            match rng.u8(..8) {
                0 => scarce(rng, 0),
                1 => {
                    json!({"type": "array", "items": reference, "minItems": rng.u8(..2), "uniqueItems": rng.bool()})
                }
                _ => reference,
            }
        };
        let keys = rng.choose_multiple(KEYS, rng.clone().usize(1..3));
        let properties: Value = keys.iter().map(|&key| (key, child(rng))).collect();
        let (keyword, need) = match rng.u8(..6) {
            0 => ("not", json!({"maxProperties": 0})),
            1 => ("not", json!({"additionalProperties": false})),
            2 => ("not", json!({"properties": {keys[0]: false, pick(rng, &KEYS): false}})),
            3 => ("required", json!([pick(rng, &KEYS)])),
            _ => ("minProperties", rng.u8(1..3).into()),
        };
        json!({"type": "object", "properties": properties, keyword: need})
    };
    let mut root = object(rng);
    root["$defs"] = json!({"d": object(rng)});
    root
}

/// A schema with many conditions on one object: a chain of `oneOf`s, or `if`s that test one key.
pub fn conditional_schema(rng: &mut Rng) -> Value {
    let branch = |rng: &mut Rng| {
        let key = pick(rng, &KEYS);
        match rng.u8(..4) {
            0 => json!({"required": rng.choose_multiple(KEYS, 2)}),
            1 => json!({"properties": {key: {"type": "number"}}}),
            _ => json!({"properties": {key: {"type": "number"}}, "required": [key]}),
        }
    };
    let mut schema = if rng.bool() {
        (0..rng.u8(5..12)).fold(branch(rng), |inner, _| json!({"oneOf": [branch(rng), inner]}))
    } else {
        let is_deep = rng.bool();
        let condition = |rng: &mut Rng| {
            let (keyword, value) =
                if rng.bool() { string_keyword(rng) } else { number_keyword(rng) };
            let test = json!({"properties": {"a": {keyword: value}}});
            let then =
                if is_deep { json!({"properties": {"b": branch(rng)}}) } else { branch(rng) };
            match rng.u8(..3) {
                0 => json!({"if": test, "then": then}),
                _ => json!({"anyOf": [{"not": test}, then]}),
            }
        };
        json!({"allOf": (0..rng.u8(5..9)).map(|_| condition(rng)).collect::<Value>()})
    };
    schema["type"] = "object".into();
    if rng.bool() {
        schema[pick(rng, &["minProperties", "maxProperties"])] = rng.u8(1..4).into();
    }
    schema
}

pub fn document(rng: &mut Rng, depth: u32) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 | 3 => number(rng),
        4 | 5 => pick(rng, &STRINGS).into(),
        6..9 => (0..rng.u8(..4)).map(|_| document(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (pick(rng, &KEYS), document(rng, depth - 1))).collect(),
    }
}

/// One of the many ways to write a document.
pub fn spell(document: &Value, rng: &mut Rng) -> String {
    let (comma, colon) = pick(rng, &[(",", ":"), (",", ":"), (", ", ": "), (" ,\n", "\t: ")]);
    match document {
        Value::String(text) => spell_string(text, rng),
        Value::Number(number) => {
            let is_whole = !number.to_string().contains('.');
            let suffix =
                pick(rng, &["", "", "", "", if is_whole { ".0" } else { "0" }, "e0", "E+00"]);
            format!("{number}{suffix}")
        }
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| spell(item, rng)).collect::<Vec<_>>().join(comma)
        ),
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(key, value)| spell_string(key, rng) + colon + &spell(value, rng));
            format!("{{{}}}", members.collect::<Vec<_>>().join(comma))
        }
        keyword => keyword.to_string(),
    }
}

fn spell_string(text: &str, rng: &mut Rng) -> String {
    if rng.u8(..8) > 0 {
        return Value::from(text).to_string();
    }
    format!("\"{}\"", text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect::<String>())
}

fn subschema(rng: &mut Rng, depth: u32, is_child: bool) -> Value {
    match rng.u8(..24) {
        0 => return true.into(),
        1 => return false.into(),
        2 if is_child => return json!({"$ref": "#"}),
        3 if is_child => return json!({"$ref": "#/$defs/d"}),
        _ => {}
    }
    let mut keywords = Map::new();
    let family = rng.usize(2..TYPES.len());
    match rng.u8(..4) {
        0 => {}
        1 => drop(keywords.insert("type".into(), json!([TYPES[rng.usize(..2)], TYPES[family]]))),
        _ => drop(keywords.insert("type".into(), TYPES[family].into())),
    }
    for _ in 0..rng.u8(..4) {
        let (keyword, value) = match TYPES[family] {
            _ if depth > 0 && rng.u8(..3) == 0 => {
                applicator(rng, depth - 1, is_child, &mut keywords)
            }
            _ if rng.u8(..10) == 0 => {
                ("enum", (0..rng.u8(1..5)).map(|_| document(rng, 1)).collect())
            }
            "string" => string_keyword(rng),
            "array" => array_keyword(rng, depth),
            "object" => object_keyword(rng, depth, is_child),
            _ => number_keyword(rng),
        };
        keywords.insert(keyword.into(), value);
    }
    keywords.into()
}

fn applicator(
    rng: &mut Rng,
    depth: u32,
    is_child: bool,
    keywords: &mut Map<String, Value>,
) -> (&'static str, Value) {
    let next = |rng: &mut Rng| subschema(rng, depth, is_child);
    match pick(rng, &["allOf", "anyOf", "oneOf", "oneOf", "not", "if"]) {
        "not" => ("not", next(rng)),
        "if" => {
            for branch in ["then", "else"] {
                keywords.extend((rng.u8(..4) > 0).then(|| (branch.into(), next(rng))));
            }
            ("if", next(rng))
        }
        list => (list, (0..pick(rng, &[2, 2, 3, 3, 5])).map(|_| next(rng)).collect()),
    }
}

fn number_keyword(rng: &mut Rng) -> (&'static str, Value) {
    match pick(
        rng,
        &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "const"],
    ) {
        "multipleOf" => ("multipleOf", pick(rng, &[2.0, 3.0, 0.5, 0.25, 10.0]).into()),
        keyword => (keyword, number(rng)),
    }
}

fn string_keyword(rng: &mut Rng) -> (&'static str, Value) {
    match pick(rng, &["minLength", "maxLength", "pattern", "pattern", "format", "const"]) {
        "pattern" => ("pattern", pick(rng, &PATTERNS).into()),
        "format" => ("format", pick(rng, &["date", "ipv4"]).into()),
        "const" => ("const", pick(rng, &STRINGS).into()),
        keyword => (keyword, rng.u8(..6).into()),
    }
}

fn array_keyword(rng: &mut Rng, depth: u32) -> (&'static str, Value) {
    let child = |rng: &mut Rng| subschema(rng, depth.saturating_sub(1), true);
    let keywords = [
        "items",
        "items",
        "prefixItems",
        "contains",
        "contains",
        "unevaluatedItems",
        "uniqueItems",
        "minItems",
        "maxItems",
        "minContains",
        "maxContains",
    ];
    match pick(rng, &keywords) {
        keyword @ ("items" | "contains" | "unevaluatedItems") => (keyword, child(rng)),
        "prefixItems" => ("prefixItems", (0..rng.u8(1..3)).map(|_| child(rng)).collect()),
        "uniqueItems" => ("uniqueItems", true.into()),
        keyword => (keyword, rng.u8(..4).into()),
    }
}

fn object_keyword(rng: &mut Rng, depth: u32, is_child: bool) -> (&'static str, Value) {
    let child = |rng: &mut Rng| subschema(rng, depth.saturating_sub(1), true);
    let keys = |rng: &mut Rng| rng.choose_multiple(KEYS, rng.clone().usize(1..3));
    let keywords = [
        "properties",
        "properties",
        "properties",
        "required",
        "required",
        "patternProperties",
        "additionalProperties",
        "unevaluatedProperties",
        "propertyNames",
        "dependentRequired",
        "dependentSchemas",
        "minProperties",
        "maxProperties",
    ];
    let keyword = pick(rng, &keywords);
    let value = match keyword {
        "properties" => keys(rng).into_iter().map(|key| (key, child(rng))).collect(),
        "required" => keys(rng).into(),
        "patternProperties" => {
            (0..rng.u8(1..3)).map(|_| (pick(rng, &PATTERNS), child(rng))).collect()
        }
        "additionalProperties" | "unevaluatedProperties" if rng.bool() => false.into(),
        "additionalProperties" | "unevaluatedProperties" => child(rng),
        "propertyNames" => [string_keyword(rng)].into_iter().collect(),
        "dependentRequired" => keys(rng).into_iter().map(|key| (key, keys(rng))).collect(),
        "dependentSchemas" => {
            json!({pick(rng, &KEYS): subschema(rng, depth.saturating_sub(1), is_child)})
        }
        _ => rng.u8(..4).into(),
    };
    (keyword, value)
}

fn scarce(rng: &mut Rng, depth: u32) -> Value {
    let child = |rng: &mut Rng| scarce(rng, depth - 1);
    match rng.u8(..if depth == 0 { 6 } else { 13 }) {
        0 => json!({"type": ["boolean", "null"]}),
        1 => json!({"type": "integer", "minimum": 0, "maximum": rng.u8(..4)}),
        2 => json!({"enum": ["a", "ab", "é\"", 1, 1.5]}),
        3 => {
            json!({"type": "string", "pattern": pick(rng, &["^[ab]{1,2}$", "^[aé]?$", "^(a|b.*)$"])})
        }
        4 => json!({"type": "string", "pattern": "^(ab)*$", "maxLength": 5}),
        5 => json!({"const": document(rng, 1)}),
        6 => json!({"anyOf": [child(rng), child(rng)]}),
        7 | 8 => {
            json!({"type": "array", "items": child(rng), "maxItems": rng.u8(1..3), "uniqueItems": rng.bool()})
        }
        9 => {
            json!({"type": "object", "propertyNames": {"pattern": "^[ab]$"}, "additionalProperties": child(rng)})
        }
        10 => json!({"type": "object", "maxProperties": 1, "additionalProperties": child(rng)}),
        _ => json!({
            "type": "object",
            "properties": {"a": child(rng), "b": child(rng)},
            "required": rng.choose_multiple(["a", "b"], rng.clone().usize(..3)),
            "additionalProperties": false,
        }),
    }
}

fn number(rng: &mut Rng) -> Value {
    pick(rng, &NUMBERS).parse().expect("a JSON number")
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}
