//! What a refusal says. Each message is pinned, since its words are the product.

use maskwright::{
    ArgumentStyle, Cause, Constraint, Explanation, GrammarMatcher, JsonOptions, Limit, Limits,
    MatchError, RequestOptions, Tool, ToolCalls, ToolChoice, ToolFormat, Whitespace,
};

use crate::support::*;

const PERSON: &str = r##"{
    "type": "object",
    "properties": {
        "name": {"type": "string", "minLength": 2, "maxLength": 5},
        "age": {"$ref": "#/$defs/age"},
        "level": {"enum": ["low", "high"]},
        "tags": {"items": {"type": "string", "pattern": "^[a-z]+$"}, "maxItems": 2, "uniqueItems": true}
    },
    "required": ["name"],
    "$defs": {"age": {"type": "integer", "minimum": 0, "maximum": 120}}
}"##;

const SQL: &str = r#"root ::= select ";"
select ::= "SELECT " name (", " name)* " FROM " name limit?
limit ::= " LIMIT " [1-9] [0-9]*
name ::= [a-z_]+"#;

const TOOLS: &str = r#"{"tool_choice": "required", "tools": [
    {"type": "function", "function": {"name": "get_time"}},
    {"type": "function", "function": {"name": "get_weather", "parameters": {
        "properties": {"days": {"type": "integer", "maximum": 7}, "unit": {"enum": ["C", "F"]}},
        "required": ["days"]}}}]}"#;

/// Why the text is refused, or else why it may not end.
#[track_caller]
fn explain(mut matcher: GrammarMatcher, text: &[u8]) -> Explanation {
    matcher.explain_bytes(text).unwrap_or_else(|| {
        matcher.accept_bytes(text).unwrap();
        matcher.explain_stop().expect("the text is valid")
    })
}

/// Checks lines of `text => explanation`, in which `⏎` is a line feed.
#[track_caller]
fn check(constraint: &Constraint, cases: &str) {
    let cases = Vec::from_iter(cases.trim().lines().map(str::trim_start));
    let outcome = |case: &&str| {
        let text = case.split_once(" =>").unwrap().0;
        format!("{text} => {}", explain(start(constraint), text.replace('⏎', "\n").as_bytes()))
    };
    let outcomes = Vec::from_iter(cases.iter().map(outcome));
    assert!(outcomes == cases, "the explanations are:\n{}\n", outcomes.join("\n"));
}

fn tools(format: ToolFormat) -> Constraint {
    Constraint::from_request(TOOLS, &RequestOptions::default().tool_format(format)).unwrap()
}

#[test]
fn a_keyword_is_named_with_its_place() {
    check(
        &json_schema(PERSON),
        r#"
        {"name": "Al", "age": 150} => line 1, column 25, at /age: expected an integer of at most 120, found 150 (/$defs/age/maximum)
        {"name": "Al", "age": -1} => line 1, column 23, at /age: expected an integer of at least 0, found -1 (/$defs/age/minimum)
        {"name": "Al", "age": 1.5} => line 1, column 24, at /age: expected an integer, found 1.5 (/$defs/age/type)
        {"name": "Al", "age": "old"} => line 1, column 23, at /age: expected an integer, found "old" (/$defs/age/type)
        {"name": "A"} => line 1, column 12, at /name: expected a string of at least 2 characters, found "A" (/properties/name/minLength)
        {"name": "Alexander"} => line 1, column 16, at /name: expected a string of at most 5 characters, found "Alexander" (/properties/name/maxLength)
        {⏎  "name": "Zoë",⏎  "level": "medium"} => line 3, column 13, at /level: expected "low" or "high", found "medium" (/properties/level/enum)
        {"name": "Al", "tags": ["a", "B"]} => line 1, column 31, at /tags/1: expected a string that matches ^[a-z]+$, found "B" (/properties/tags/items/pattern)
        {"name": "Al", "tags": ["a", "b", "c"]} => line 1, column 33, at /tags: expected at most 2 items, found 3 (/properties/tags/maxItems)
        {"name": "Al", "tags": ["a", "a"]} => line 1, column 32, at /tags: the items must differ, but item 1 ("a") repeats item 0 (/properties/tags/uniqueItems)
        {} => line 1, column 2: the required key "name" is missing (/required)
        [] => line 1, column 1: expected an object, found an array (/type)
        "#,
    );
}

#[test]
fn an_option_is_named_where_the_schema_allows_the_text() {
    check(
        &json_schema(PERSON),
        r#"
        {"age": 1, "name": "Al"} => line 1, column 3: the key "age" is out of order: expected "name"; the schema allows this, but the option property_order does not
        {"name": "Al", "colour": 1} => line 1, column 17: the key "colour" is not declared: expected "age", "level" or "tags"; the schema allows this, but the option undeclared_keys does not
        {"name": "Al", "age": 1, "level": "low", "tags": [], "x": 1} => line 1, column 52: the key "x" is not declared; the schema allows this, but the option undeclared_keys does not
        {"name": "Al", "age": 1.0} => line 1, column 24, at /age: expected an integer in plain digits, found 1.0; the schema allows this, but the option numbers does not (/$defs/age)
        {"name": "Al", "level": "l\u006fw"} => line 1, column 27, at /level: expected this key or value with no escape that JSON does not require; the schema allows this, but the option escapes does not (/properties/level/enum)
        {"name":                                         "Al"} => line 1, column 41, at /name: expected a string, found " "; the schema allows this, but the option whitespace does not
        "#,
    );
    let cause = explain(start(&json_schema(PERSON)), br#"{"age": 1}"#).cause;
    assert_eq!(cause, Cause::JsonOption("property_order"));
}

#[test]
fn a_fixed_layout_says_which_blanks_it_needs() {
    let indented = JsonOptions::default().whitespace(Whitespace::Indent(1));
    check(
        &Constraint::json_schema(r#"{"items": {"type": "null"}, "minItems": 2}"#, &indented),
        r#"
        [null] => line 1, column 2, at /0: expected "\n " and then null, found "null"; the schema allows this, but the option whitespace does not (/items/type)
        [⏎ null,⏎ null] => line 3, column 6: expected "," or "\n" and then "]", found "]"; the schema allows this, but the option whitespace does not
        [⏎ null⏎] => line 2, column 6: expected at least 2 items, found 1 (/minItems)
        "#,
    );
}

#[test]
fn malformed_and_unfinished_json_says_what_comes_next() {
    check(
        &json_schema(PERSON),
        r#"
        Sure, here it is => line 1, column 1: expected an object, found "Sure", which is not JSON (/type)
        {name: "Al"} => line 1, column 2: expected a quoted key ("name"), found "name"
        {"name" "Al"} => line 1, column 9: expected ":", found "\""
        {"name": 'Al'} => line 1, column 10, at /name: expected a string, found "'", which is not JSON (/properties/name/type)
        {"name": "Al",} => line 1, column 15: expected a quoted key ("age", "level" or "tags"), found "}"
        {"name": "A⏎l"} => line 1, column 12, at /name: expected an escape such as \n in place of a control character, found "\n" (/properties/name)
        {"name": "A\l"} => line 1, column 13, at /name: expected one of " \ / b f n r t u after the backslash, found "l" (/properties/name)
        {"name": "Al", "name": "Bo"} => line 1, column 17: the key "name" appears twice
        {"name": "Al", "age": 007} => line 1, column 24, at /age: expected an integer, found "007", which is not JSON (/$defs/age/type)
        {"name": "Al"} Done. => line 1, column 16: expected the end of the text, found "Done"
        { => line 1, column 2: the text ends too soon: the required key "name" is missing (/required)
        {"name": => line 1, column 9, at /name: the text ends too soon: expected a string (/properties/name)
        {"name": "A => line 1, column 12, at /name: the text ends too soon: expected a string of at least 2 characters, found "A" (/properties/name/minLength)
        {"name": "Al => line 1, column 13, at /name: the text ends too soon: expected more of the string or its closing quote (/properties/name)
        {"name": "Al" => line 1, column 14: the text ends too soon: expected "," or "}"
        {"name": "Al", "level": "h => line 1, column 27, at /level: the text ends too soon: expected "low" or "high", found "h" (/properties/level/enum)
        "#,
    );
    let message = explain(start(&json_schema(PERSON)), b"{\"name\": \"\xC3(").message;
    assert_eq!(message, "expected the rest of a UTF-8 character, found the bytes 0xC3 0x28");
}

#[test]
fn of_several_alternatives_the_one_that_was_meant_is_blamed() {
    let pets = r#"{"oneOf": [
        {"properties": {"kind": {"const": "cat"}, "lives": {"maximum": 9}}, "required": ["kind"], "type": "object"},
        {"properties": {"kind": {"const": "dog"}, "bark": {"type": "boolean"}}, "required": ["kind", "bark"], "type": "object"},
        {"type": "null"}]}"#;
    check(
        &spec_schema(pets),
        r#"
        {"kind": "cow"} => line 1, column 12, at /kind: expected "cat" or "dog", found "cow" (/oneOf)
        {"kind": "dog"} => line 1, column 15: the required key "bark" is missing (/oneOf/1/required)
        {"lives": 10, "kind": "cat"} => line 1, column 24, at /lives: expected a number of at most 9, found 10 (/oneOf/0/properties/lives/maximum)
        7 => line 1, column 1: expected an object or null, found 7 (/oneOf)
        "#,
    );
}

#[test]
fn every_keyword_has_words() {
    let keywords = r#"{"properties": {
        "a": {"properties": {"x": {}, "y": {}}, "additionalProperties": false},
        "b": {"dependentRequired": {"card": ["address"]}},
        "c": {"if": {"required": ["x"]}, "then": {"properties": {"y": {"multipleOf": 5}}}},
        "d": {"not": {"required": ["x"]}},
        "e": {"oneOf": [{"minimum": 0}, {"exclusiveMaximum": 10}]},
        "f": {"contains": {"const": 1}, "maxContains": 1},
        "g": {"propertyNames": {"maxLength": 1}, "minProperties": 1},
        "h": {"format": "date"},
        "i": {"prefixItems": [{"enum": [1, "one", null]}], "items": false},
        "j/~": {"allOf": [{"properties": {"x": {}}}], "unevaluatedProperties": false},
        "k": {"patternProperties": {"^x": {"type": ["string", "null"]}}},
        "l": {"const": {"x": [1]}},
        "m": {"anyOf": [{"required": ["x"]}, {"required": ["y"]}]},
        "n": {"not": {"allOf": [{"required": ["x"]}, {"required": ["y"]}]}},
        "o": {"dependentSchemas": {"x": {"properties": {"y": {"not": {}}}}}},
        "p": {"not": {"enum": [1, 2]}}}}"#;
    check(
        &spec_schema(keywords),
        r#"
        {"a": {"x": 1, "z": 2}} => line 1, column 17, at /a: the key "z" is not allowed: expected "y" (/properties/a/additionalProperties)
        {"b": {"card": 1}} => line 1, column 17, at /b: the key "address", which "card" requires, is missing (/properties/b/dependentRequired/card)
        {"c": {"y": 7, "x": 1}} => line 1, column 18, at /c/y: expected a number that is a multiple of 5, found 7 (/properties/c/then/properties/y/multipleOf)
        {"d": {"x": 1}} => line 1, column 10, at /d: the key "x" is not allowed (/properties/d/not)
        {"e": 5} => line 1, column 8, at /e: exactly one alternative must match, but 0 and 1 both do (/properties/e/oneOf)
        {"f": [2]} => line 1, column 9, at /f: expected exactly 1 item that "contains" allows, found 0 (/properties/f/contains)
        {"f": [1, 1]} => line 1, column 12, at /f: expected exactly 1 item that "contains" allows, found 2 (/properties/f/maxContains)
        {"g": {"xy": 1}} => line 1, column 10, at /g: expected a key of at most 1 character, found "xy" (/properties/g/propertyNames/maxLength)
        {"g": {}} => line 1, column 8, at /g: expected at least 1 key, found 0 (/properties/g/minProperties)
        {"h": "2023-02-30"} => line 1, column 16, at /h: expected a string in the format date, such as "2024-12-31", found "2023-02-30" (/properties/h/format)
        {"i": [true]} => line 1, column 8, at /i/0: expected 1, "one" or null, found true (/properties/i/prefixItems/0/enum)
        {"i": [1, 2]} => line 1, column 9, at /i/1: the array takes at most 1 item (/properties/i/items)
        {"j/~": {"y": 1}} => line 1, column 11, at /j~1~0: the key "y" is not allowed: expected "x" (/properties/j~1~0/unevaluatedProperties)
        {"k": {"xy": 1}} => line 1, column 14, at /k/xy: expected a string or null, found 1 (/properties/k/patternProperties/^x/type)
        {"l": {"x": [2]}} => line 1, column 14, at /l: expected {"x": [1]}, found {"x": [2]} (/properties/l/const)
        {"m": {}} => line 1, column 8, at /m: one of the keys "x" or "y" is required (/properties/m/anyOf)
        {"n": {"x": 1, "y": 1}} => line 1, column 18, at /n: the keys "x" and "y" are not allowed together (/properties/n/not)
        {"o": {"y": 1, "x": 1}} => line 1, column 18, at /o: the key "y" is not allowed together with "x" (/properties/o/dependentSchemas/x/properties/y/not)
        {"p": 2} => line 1, column 8, at /p: 2 is ruled out (/properties/p/not)
        "#,
    );
}

#[test]
fn only_what_is_at_fault_is_named() {
    let keywords = r##"{"$defs": {"z": {"required": ["z"]}}, "properties": {
        "a": {"dependentSchemas": {"x": {"dependentRequired": {"y": ["z"]}}}},
        "b": {"anyOf": [{"dependentSchemas": {"x": {"$ref": "#/$defs/z"}}, "maxProperties": 0}, {"$ref": "#/$defs/z"}]},
        "c": {"not": {"anyOf": [{"properties": {"x": {"const": 1}}, "required": ["x"]}, {"required": ["y"]}]}},
        "d": {"const": ["x  y"]},
        "e": {"maximum": 5}}}"##;
    check(
        &spec_schema(keywords),
        r#"
        {"a": {"x": 1, "y": 1}} => line 1, column 22, at /a: the key "z", which "y" requires, is missing (/properties/a/dependentSchemas/x/dependentRequired/y)
        {"b": {"x": 1}} => line 1, column 14, at /b: the required key "z" is missing (/$defs/z/required)
        {"c": {"x": 2, "y": 1}} => line 1, column 18, at /c: the key "y" is not allowed (/properties/c/not)
        {"d": ["x y"]} => line 1, column 11, at /d: expected ["x  y"], found ["x y"] (/properties/d/const)
        {"e": 1e9999} => line 1, column 9, at /e: expected a number of at most 5, found 1e9999 (/properties/e/maximum)
        "#,
    );
}

#[test]
fn keywords_that_fail_only_together_are_all_named() {
    let tight = r#"{"properties": {
        "a": {"type": "integer", "minimum": 200, "maximum": 300},
        "b": {"pattern": "^(ab)+$", "maxLength": 5},
        "c": {"required": ["x"], "maxProperties": 1}}}"#;
    check(
        &json_schema(tight),
        r#"
        {"a": 4 => line 1, column 7, at /a: expected an integer of at least 200 and of at most 300, found 4 (/properties/a/minimum)
        {"b": "ababa => line 1, column 12, at /b: expected a string of at most 5 characters and that matches ^(ab)+$, found "ababa… (/properties/b/pattern)
        {"c": {"y => line 1, column 9, at /c: a key that starts with "y" is not allowed here: expected "x" (/properties/c)
        "#,
    );
}

#[test]
fn equal_subschemas_keep_their_own_places() {
    let twins =
        r#"{"properties": {"a": {"maximum": 1}, "b": {"maximum": 1}, "c": {"$ref": "far"}}}"#;
    let mut options = JsonOptions::spec();
    options.documents.insert("far".into(), r#"{"maximum": 1}"#.into());
    check(
        &Constraint::json_schema(twins, &options),
        r#"
        {"a": 2} => line 1, column 8, at /a: expected a number of at most 1, found 2 (/properties/a/maximum)
        {"b": 2} => line 1, column 8, at /b: expected a number of at most 1, found 2 (/properties/b/maximum)
        {"c": 2} => line 1, column 8, at /c: expected a number of at most 1, found 2 (far#/maximum)
        "#,
    );
}

#[test]
fn a_grammar_names_its_rule() {
    check(
        &gbnf(SQL),
        r#"
        SELEKT a => line 1, column 5: expected "SELECT ", found "SELEKT" (rule select at line 2, column 1)
        SELECT a FORM t; => line 1, column 11: expected " FROM ", found " FORM" (rule select at line 2, column 1)
        SELECT a, 1 => line 1, column 11: expected a lower-case letter or "_", found "1" (rule select at line 2, column 1)
        SELECT a FROM t LIMIT 0; => line 1, column 23: expected "1" to "9", found "0" (rule limit at line 3, column 1)
        SELECT a FROM t;; => line 1, column 17: expected the end of the text, found ";" (rule root at line 1, column 1)
        SELECT a => line 1, column 9: the text ends too soon: expected " FROM ", ", ", a lower-case letter or "_" (rule select at line 2, column 1)
        "#,
    );
    let text = "start: NAME \"=\" value\nvalue: NUMBER | %json {\"maxItems\": 1, \"type\": \"array\"}\n\
                NAME: /[a-z]+/\nNUMBER: /[0-9]+/\n%ignore \" \"";
    check(
        &lark(text),
        r#"
        a = b => line 1, column 5: expected an array, a digit or " ", found "b" (rule start at line 1, column 1)
        a = [1, 2] => line 1, column 7: expected at most 1 item, found 2 (rule value at line 2, column 1, /maxItems)
        1 => line 1, column 1: expected a lower-case letter, found "1" (rule start at line 1, column 1)
        "#,
    );
}

#[test]
fn a_regex_names_its_piece_and_a_choice_its_texts() {
    check(
        &Constraint::regex(r"^tel:\d{3}-[a-f]{2,}(ü|ö)$"),
        r#"
        fax:1 => line 1, column 1: expected "tel:", found "fax" (pattern at line 1, column 1)
        tel:12-a => line 1, column 7: expected a digit, found "-" (pattern at line 1, column 6)
        tel:1234 => line 1, column 8: expected "-", found "4" (pattern at line 1, column 11)
        tel:123-abä => line 1, column 11: expected "a" to "f", "ö" or "ü", found "ä" (pattern at line 1, column 21)
        tel:123-a => line 1, column 10: the text ends too soon: expected "a" to "f" (pattern at line 1, column 12)
        "#,
    );
    check(
        &Constraint::regex(r#"[^"\x00-\x1F]*"#),
        r#"
        a⏎ => line 1, column 2: expected any character (except a control character or "\"") or the end of the text, found "\n" (pattern at line 1, column 1)
        "#,
    );
    check(
        &Constraint::choice(["guilty", "not guilty", "not proven"]),
        r#"
        maybe => line 1, column 1: expected "guilty", "not guilty" or "not proven", found "maybe"
        not sure => line 1, column 5: expected "not guilty" or "not proven", found "not sure"
        guilty! => line 1, column 7: expected the end of the text, found "!"
        not => line 1, column 4: the text ends too soon: expected "not guilty" or "not proven"
        "#,
    );
}

#[test]
fn a_class_is_never_said_to_hold_what_it_refuses() {
    for (pattern, text, expected) in [
        (r"[\x00-\x7Fé]", "ü", r#"any ASCII character or "é""#),
        ("[^“”]", "”", "any ASCII character or some characters beyond ASCII"),
        ("[0-9α-ω]", "é", r#"a digit or a character such as "α""#),
        ("[a-zA-Zа-я]", "é", r#"a letter or a character such as "а""#),
        (r"\w", "-", r#"a letter, a digit or "_""#),
        (r"[\x00-\x08]", "a", r#""\u0000" to "\b""#),
    ] {
        let message = explain(start(&Constraint::regex(pattern)), text.as_bytes()).message;
        assert_eq!(message, format!("expected {expected}, found \"{text}\""));
    }
}

#[test]
fn a_value_in_a_grammar_ends_where_other_text_begins() {
    let text = "start: n (\"-\" n | \". \" | \"x\")\nn: %json {\"enum\": [1, 10, true]}";
    check(
        &lark(text),
        r#"
        12-1 => line 1, column 2: expected 1, 10 or true, found 12 (rule n at line 2, column 1, /enum)
        11. So => line 1, column 2: expected 1, 10 or true, found 11 (rule n at line 2, column 1, /enum)
        falsex => line 1, column 1: expected 1, 10 or true, found false (rule n at line 2, column 1, /enum)
        "#,
    );
}

#[test]
fn a_call_points_into_its_request() {
    check(
        &tools(ToolFormat::hermes()),
        r#"
        Hello => line 1, column 1: expected "<tool_call>", found "Hello"
        <tool_call>{"name": "get_wether", "arguments": {}} => line 1, column 28: expected "get_weather", found "get_wether"
        <tool_call>{"name": "get_weather", "arguments": {"days": 9}} => line 1, column 58, at /days: expected an integer of at most 7, found 9 (/tools/1/function/parameters/properties/days/maximum)
        <tool_call>{"name": "get_weather", "arguments": {}} => line 1, column 50: the required key "days" is missing (/tools/1/function/parameters/required)
        <tool_call>{"name": "get_weather", "arguments": "{}"} => line 1, column 49: expected an object, found "\"" (/tools/1/function/parameters)
        <tool_call>{"name": "get_time", "arguments": {}} => line 1, column 49: the text ends too soon: expected "</tool_call>"
        "#,
    );
    check(
        &tools(ToolFormat::qwen_xml()),
        r#"
        <tool_call>⏎<function=get_weather>⏎<parameter=days>⏎9⏎</parameter> => line 4, column 1, at /days: expected an integer of at most 7, found 9 (/tools/1/function/parameters/properties/days/maximum)
        <tool_call>⏎<function=get_weather>⏎<parameter=town> => line 3, column 12: the key "town" is not declared: expected "days" or "unit"; the schema allows this, but the option undeclared_keys does not (/tools/1/function/parameters)
        <tool_call>⏎<function=get_weather>⏎<parameter=days>1</parameter><parameter=unit>K => line 3, column 46, at /unit: expected "C" or "F", found "K… (/tools/1/function/parameters/properties/unit/enum)
        <tool_call>⏎<function=get_weather>⏎</function> => line 3, column 2: the required key "days" is missing (/tools/1/function/parameters/required)
        <tool_call>⏎<function=get_time>⏎<parameter=zone>UTC</parameter> => line 3, column 2: the key "zone" is not allowed (/tools/0/additionalProperties)
        "#,
    );
}

const ORDER: &str = r#"{
    "properties": {
        "zip": {"type": "string", "pattern": "^[0-9]{4}$"},
        "n": {"type": "integer", "maximum": 5},
        "note": {"type": "string"},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}}
    },
    "required": ["n"]
}"#;

/// One call of a tool `f`, as `@f(ARGUMENTS)`.
fn call_of(tool: Tool, style: &str, options: &JsonOptions) -> Constraint {
    let format = ToolFormat {
        openers: vec!["@".into()],
        before_arguments: "(".into(),
        after_arguments: ")".into(),
        arguments: style.parse().unwrap(),
        excludes: vec!["secret".into()],
        ..ToolFormat::default()
    };
    let calls = ToolCalls::new([tool]).choice(ToolChoice::Required).parallel(false);
    calls.constraint(&format, options).unwrap()
}

fn order(style: &str) -> Constraint {
    call_of(Tool::new("f", Some(ORDER)), style, &JsonOptions::default())
}

#[test]
fn each_style_names_the_pointer_and_the_keyword() {
    let texts = [
        r#"{"zip": "0150", "tags": ["a", "c"]}"#,
        "<parameter=zip>0150</parameter><parameter=tags>[\"a\", \"c\"]</parameter>",
        r#"<arg_key>zip</arg_key><arg_value>0150</arg_value><arg_key>tags</arg_key><arg_value>["a", "c"]"#,
        r#"<｜DSML｜parameter name="tags" string="false">["a", "c"]</｜DSML｜parameter>"#,
        r#"<｜DSML｜ parameter name="tags" string="false">["a", "c"]</｜DSML｜ parameter>"#,
        r#"<parameter name="zip">1234</parameter><parameter name="tags">["a", "c"]</parameter>"#,
        "]<]minimax[>[<tags>]<]minimax[>[<item>a]<]minimax[>[</item>]<]minimax[>[<item>c]<]minimax[>[</item>",
        r#"<|open|>argument key="tags" type="array"<|sep|>["a", "c"]<|close|>argument<|sep|>"#,
        r#"<cofl:value name="tags" type="list"><cofl:value type="raw">a</cofl:value><cofl:value type="raw">c</cofl:value>"#,
        r#"{tags:[<|"|>a<|"|>,<|"|>c<|"|>]}"#,
        "zip='1234', tags=['a', 'c']",
        r#"<parameter=zip>0150</parameter><parameter=tags>["a", "c"]</parameter>"#,
    ];
    assert_eq!(texts.len(), ArgumentStyle::all().count());
    for (style, text) in ArgumentStyle::all().zip(texts) {
        let why = explain(start(&order(style.name())), format!("@f({text}").as_bytes());
        assert_eq!(why.message, r#"expected "a" or "b", found "c""#, "{style:?}");
        assert_eq!(why.pointer.unwrap(), "/tags/1", "{style:?}");
        assert_eq!(why.location.unwrap().pointer, "/tools/0/parameters/properties/tags/items/enum");
    }
}

#[test]
fn a_styled_value_is_read_as_its_writer_meant_it() {
    check(
        &order("qwen_xml"),
        r#"
        @f(<parameter=zip>1234</parameter><parameter=n>⏎three⏎</parameter>) => line 2, column 1, at /n: expected an integer, found "three" (/tools/0/parameters/properties/n/type)
        @f(<parameter=n>1x</parameter>) => line 1, column 18, at /n: expected an integer, found "1x" (/tools/0/parameters/properties/n/type)
        @f(<parameter=n>True</parameter>) => line 1, column 17, at /n: expected an integer, found true (/tools/0/parameters/properties/n/type)
        @f(<parameter=zip>12</parameter>) => line 1, column 21, at /zip: expected a string that matches ^[0-9]{4}$, found "12" (/tools/0/parameters/properties/zip/pattern)
        @f(<parameter=zip>-1</parameter>) => line 1, column 19, at /zip: expected a string that matches ^[0-9]{4}$, found "-1" (/tools/0/parameters/properties/zip/pattern)
        @f(<parameter=n>1</parameter><parameter=n>2</parameter>) => line 1, column 42: the key "n" appears twice (/tools/0/parameters)
        @f(<parameter=note>hi</parameter>) => line 1, column 34: the required key "n" is missing (/tools/0/parameters/required)
        @f(<parameter=tags>["a",]</parameter>) => line 1, column 25, at /tags/1: expected "a" or "b", found "]", which is not JSON (/tools/0/parameters/properties/tags/items/enum)
        @f(<parameter=tags>["a" => line 1, column 24, at /tags: the text ends too soon: expected "," or "]" (/tools/0/parameters/properties/tags)
        "#,
    );
    check(
        &order("deepseek_xml"),
        r#"
        @f(<｜DSML｜parameter name="n" string="true">1</｜DSML｜parameter>) => line 1, column 38, at /n: expected an integer, found "1" (/tools/0/parameters/properties/n/type)
        @f(<｜DSML｜parameter name="note" string="false">1</｜DSML｜parameter>) => line 1, column 41, at /note: expected a string, found 1 (/tools/0/parameters/properties/note/type)
        "#,
    );
    check(
        &order("pythonic"),
        r#"
        @f(n=12) => line 1, column 7, at /n: expected an integer of at most 5, found 12 (/tools/0/parameters/properties/n/maximum)
        @f(n='1') => line 1, column 6, at /n: expected an integer, found "1" (/tools/0/parameters/properties/n/type)
        @f(n=1.0) => line 1, column 7, at /n: expected an integer in plain digits, found 1.0; the schema allows this, but the option numbers does not (/tools/0/parameters/properties/n)
        @f(zip='0150') => line 1, column 14: the required key "n" is missing (/tools/0/parameters/required)
        @f(1) => line 1, column 4: a key that starts with "1" is not declared: expected "zip", "n", "note" or "tags"; the schema allows this, but the option undeclared_keys does not (/tools/0/parameters)
        "#,
    );
    let tag = r#"{"begin": "<a>", "end": "</a>", "content":
        {"type": "json_schema", "style": "qwen_xml", "json_schema": {"type": "integer", "maximum": 5}}}"#;
    check(
        &tag_with_format(tag),
        r#"
        <a>9</a> => line 1, column 4: expected an integer of at most 5, found 9 (/format/content/json_schema/maximum)
        <a>1</b> => line 1, column 7: expected "</a>", found "</b"
        "#,
    );
    let spaced = JsonOptions::default().whitespace(Whitespace::OneLine);
    check(
        &call_of(Tool::new("f", Some(ORDER)), "qwen_xml", &spaced),
        r#"
        @f(<parameter=note>a</parameter><parameter=n>7</parameter>) => line 1, column 46, at /n: expected an integer of at most 5, found 7 (/tools/0/parameters/properties/n/maximum)
        @f(<parameter=tags>["a","b"]</parameter>) => line 1, column 25, at /tags/1: expected one space after each colon and comma, and no other whitespace; the schema allows this, but the option whitespace does not (/tools/0/parameters)
        "#,
    );
}

#[test]
fn a_fault_in_a_styles_syntax_names_the_markers() {
    check(
        &order("qwen_xml"),
        r#"
        @f(n=1) => line 1, column 4: expected "<parameter=", found "n" (/tools/0/parameters)
        @f(<param=n>1</param>) => line 1, column 10: expected "<parameter=", found "<param=" (/tools/0/parameters)
        @f(<parameter=n>1</param>) => line 1, column 25: expected "</parameter>", found "</param>" (/tools/0/parameters)
        @f(<parameter=n>1</param<eter>) => line 1, column 25: expected "</parameter>", found "</param<" (/tools/0/parameters)
        @f(<parameter=n>1</parameter>; => line 1, column 30: expected "<parameter=" or ")", found ";"
        @f(<parameter=note>hi => line 1, column 22, at /note: the text ends too soon: expected "</parameter>" or a string's text (/tools/0/parameters)
        @f(<parameter=n> => line 1, column 17, at /n: the text ends too soon: expected a number (/tools/0/parameters)
        "#,
    );
    check(
        &order("minimax_m3_xml"),
        r#"@f(]<]minimax[>[<n>1]<]minimax[>[</m>) => line 1, column 36: expected the key "n" again, found "m" (/tools/0/parameters)"#,
    );
    check(
        &order("gemma"),
        r#"@f({note:hi}) => line 1, column 10, at /note: expected "<|\"|>", found "hi" (/tools/0/parameters)"#,
    );
    check(
        &order("gemma"),
        r#"@f({n:<1>}) => line 1, column 7, at /n: expected a number, found "<" (/tools/0/parameters)"#,
    );

    let special = ["<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"];
    let (compiler, [key, key_end, value, value_end]) =
        (compiler_with_special(&special), [257, 258, 259, 260]);
    let mut matcher = start_on(&compiler, &order("glm_xml"));
    let tokens = [byte_tokens("@f("), vec![key], byte_tokens("zip"), vec![key_end]].concat();
    tokens.into_iter().for_each(|token| matcher.accept_token(token).unwrap());
    assert_eq!(
        matcher.explain_token(key).unwrap().to_string(),
        r#"line 1, column 26, at /zip: expected the special token "<arg_value>", found the special token "<arg_key>" (/tools/0/parameters)"#
    );
    [value, b'1'.into()].into_iter().for_each(|token| matcher.accept_token(token).unwrap());
    assert_eq!(
        matcher.explain_token(value_end).unwrap().to_string(),
        r#"line 1, column 38, at /zip: expected a string that matches ^[0-9]{4}$, found "1" (/tools/0/parameters/properties/zip/pattern)"#
    );
}

#[test]
fn a_text_that_cannot_be_written_is_named() {
    check(
        &order("qwen_xml"),
        r#"
        @f(<parameter=note>hi⏎<parameter=n>1</parameter>) => line 2, column 11, at /note: the style qwen_xml cannot write a string that holds "<parameter=" (/tools/0/parameters/properties/note/type)
        @f(<parameter=note>a secret word</parameter>) => line 1, column 27, at /note: the text "secret" is excluded from keys and strings (/tools/0/parameters/properties/note/type)
        @f(<parameter=tags>["secret"]</parameter>) => line 1, column 22, at /tags/0: expected "a" or "b", found "secret" (/tools/0/parameters/properties/tags/items/enum)
        "#,
    );
    check(
        &order("json"),
        r#"@f({"note": "a secret word"}) => line 1, column 21, at /note: the text "secret" is excluded from keys and strings (/tools/0/parameters/properties/note/type)"#,
    );
    let open = Tool::new("f", Some(r#"{"additionalProperties": true}"#));
    check(
        &call_of(open, "qwen_xml", &JsonOptions::default()),
        r#"
        @f(<parameter=a<b>1</parameter>) => line 1, column 16: the style qwen_xml cannot write a key that starts with "a<" (/tools/0/parameters/additionalProperties)
        @f(<parameter=>1</parameter>) => line 1, column 15: the style qwen_xml cannot write the key "" (/tools/0/parameters/additionalProperties)
        @f(<parameter=a>1</parameter><parameter=a>2</parameter>) => line 1, column 42: the key "a" appears twice (/tools/0/parameters/additionalProperties)
        @f(<parameter=a>["</function>"]</parameter>) => line 1, column 29, at /a/0: the style qwen_xml cannot write a string that holds "</function>" (/tools/0/parameters/additionalProperties)
        "#,
    );
}

#[test]
fn a_custom_tools_input_is_explained_by_its_grammar() {
    let custom =
        |input, style| call_of(Tool::custom("f", Some(input)), style, &JsonOptions::default());
    check(
        &custom(gbnf(SQL), "json"),
        r#"
        @f({"input": "SELECT a FORM t;"}) => line 1, column 25, at /input: expected " FROM ", found " FORM" (rule select at line 2, column 1, /tools/0/input)
        @f({"input": "SELECT a FROM t"}) => line 1, column 30, at /input: the input ends too soon: expected " LIMIT ", ";", a lower-case letter or "_" (rule root at line 1, column 1, /tools/0/input)
        @f({"query": "SELECT"}) => line 1, column 6: the key "query" is not allowed: expected "input" (/tools/0/input)
        @f({}) => line 1, column 5: the required key "input" is missing (/tools/0/input)
        "#,
    );
    check(
        &custom(Constraint::regex("id-[a-z]+"), "qwen_xml"),
        r#"
        @f(<parameter=input>⏎id-7⏎</parameter>) => line 2, column 4, at /input: expected a lower-case letter, found "7" (pattern at line 1, column 4, /tools/0/input)
        @f(<parameter=input>id-secret</parameter>) => line 1, column 29, at /input: the text "secret" is excluded from keys and strings (/tools/0/input)
        "#,
    );
    check(
        &custom(lark("start: pair\npair: \"(\" pair pair \")\" | \"x\""), "glm_xml"),
        r#"@f(<arg_key>input</arg_key><arg_value>(x)</arg_value>) => line 1, column 41: expected "(" or "x", found ")" (rule pair at line 2, column 1, /tools/0/input)"#,
    );
}

#[test]
fn a_tag_points_to_its_schema_or_its_regex() {
    let tag = r#"{"format": {"type": "sequence", "elements": [
        {"type": "tag", "begin": "<a>", "content": {"type": "any_text"}, "end": "</a>"},
        {"type": "json_schema", "json_schema": {"type": "integer", "maximum": 5}},
        {"type": "regex", "pattern": "!+"}]}}"#;
    check(
        &Constraint::structural_tag(tag, &JsonOptions::default()),
        r#"
        <b> => line 1, column 2: expected "<a>", found "<b"
        <a>text => line 1, column 8: the text ends too soon: expected "</a>"
        <a></a>55 => line 1, column 9: expected an integer of at most 5, found 55 (/format/elements/1/json_schema/maximum)
        <a></a>5? => line 1, column 9: expected "!", found "?" (pattern at line 1, column 1, /format/elements/2/pattern)
        "#,
    );
}

#[test]
fn a_token_is_placed_in_the_whole_output() {
    let mut matcher = matcher_after(PERSON, "{\n\"name\": \"Zoë\", \"age\": 1");
    assert_eq!(matcher.explain_token(token("12")), None);
    matcher.accept_token(token("3")).unwrap();
    let explanation = matcher.explain_token(token("12")).unwrap();
    assert_eq!((explanation.offset, explanation.line, explanation.column), (27, 2, 25));
    assert_eq!(explanation.pointer.as_deref(), Some("/age"));
    assert_eq!(explanation.location.unwrap().pointer, "/$defs/age/maximum");

    let cause = |matcher: &GrammarMatcher, token| matcher.explain_token(token).map(|e| e.cause);
    assert_eq!(matcher.explain_token(STOP), matcher.explain_stop());
    assert_eq!(cause(&matcher, STOP), Some(Cause::EndsTooSoon));
    assert_eq!(cause(&matcher, u32::MAX), Some(Cause::TokenOutOfRange));
    let special = matcher.explain_token(SPECIAL).unwrap().message;
    assert_eq!(special, r#"expected "," or "}", found the special token "<pad>""#);
    matcher.accept_token(token("}")).unwrap();
    assert_eq!((matcher.explain_stop(), cause(&matcher, STOP)), (None, None));
    matcher.accept_token(STOP).unwrap();
    assert_eq!(cause(&matcher, token(" ")), Some(Cause::Stopped));
}

#[test]
fn special_tokens_and_caps_are_named() {
    let marked = Constraint::sequence([Constraint::literal("<pad>"), json_schema(PERSON)]);
    let mut matcher = start(&marked);
    let message = matcher.explain_bytes(b"<pad>").unwrap().message;
    assert_eq!(message, r#"expected the special token "<pad>", found "<""#);
    matcher.accept_token(SPECIAL).unwrap();
    let explanation = matcher.explain_bytes(b"{}").unwrap();
    assert_eq!((explanation.offset, &*explanation.location.unwrap().pointer), (6, "/required"));

    let mut matcher = start(&Constraint::text_until_within("END", 2));
    "ab".bytes().for_each(|byte| matcher.accept_token(byte.into()).unwrap());
    let message =
        r#"expected "END", found "c"; the text before it has reached its cap of 2 tokens"#;
    assert_eq!(matcher.explain_token(token("c")).unwrap().message, message);
}

#[test]
fn a_limit_is_named() {
    let compiler = limited(Limits::default().output_depth(2));
    let matcher = start_on(&compiler, &json_schema("{}"));
    let explanation = explain(matcher, b"[0, [[]]]");
    assert_eq!(explanation.cause, Cause::Limit(Limit::OutputDepth));
    assert_eq!((explanation.offset, explanation.pointer.as_deref()), (5, Some("/1")));
}

#[test]
fn the_token_budget_is_named_only_where_the_text_is_fine() {
    let mut matcher = matcher_after(r#"{"items": {"type": "string"}}"#, r#"["a"#);
    matcher.set_token_budget(3).unwrap();
    let line = "line 1, column 4, at /0: the constraint allows this, but the text could then not be \
                finished within the token budget, which has 3 tokens left (/items/type)";
    assert_eq!(matcher.explain_token(token("b")).unwrap().to_string(), line);
    assert_eq!(matcher.explain_bytes(br#"", ""#), None);
    assert_eq!(matcher.explain_bytes(br"\u").unwrap().cause, Cause::TokenBudget);
    assert_eq!(matcher.explain_token(token("\n")).unwrap().cause, Cause::Constraint);
    assert_eq!(matcher.explain_token(token("\"")), None);
}

#[test]
fn past_its_bound_on_work_an_explanation_still_says_what_may_come() {
    let compiler = limited(Limits::default().compile_work(5000));
    let line = |constraint, text: String| {
        let matcher = start_on(&compiler, &constraint);
        explain(matcher, text.as_bytes()).to_string()
    };
    let nested = gbnf(r#"root ::= "(" root* ")""#);
    let expected = r#"line 1, column 2002: expected "(" or ")", found "x""#;
    assert_eq!(line(nested, format!("({}x", "()".repeat(1000))), expected);
    let nulls = json_schema(r#"{"items": {"type": "null"}}"#);
    let expected = r#"line 1, column 5002, at /1000: expected null, found "1" (/items)"#;
    assert_eq!(line(nulls, format!("[{}1", "null,".repeat(1000))), expected);
}

/// Every text that one wrong byte or a cut makes of a valid one.
#[test]
fn every_refusal_is_explained_at_its_byte() {
    let call = r#"<tool_call>{"name": "get_weather", "arguments": {"days": 1}}</tool_call>"#;
    let samples = [
        (json_schema(PERSON), r#"{"name":"é\ud83d\ude00","age":12,"tags":["a"]}"#),
        (json_schema("{}"), r#"[-1.5e3,{"":null},true]"#),
        (gbnf(SQL), "SELECT a FROM t;"),
        (Constraint::choice(["größer", "grün"]), "größer"),
        (tools(ToolFormat::hermes()), call),
    ];
    for (constraint, valid) in samples {
        let mut matcher = start(&constraint);
        for (at, &byte) in valid.as_bytes().iter().enumerate() {
            assert_eq!(matcher.explain_stop().map(|e| e.offset), Some(at), "{valid} at {at}");
            for wrong in *b"\"\\,}]-1e \n\xC3\xA4\xFF" {
                let text = [&[wrong], &valid.as_bytes()[at + 1..]].concat();
                let refused = matcher.clone().accept_bytes(&text).err();
                let offset = matcher.explain_bytes(&text).map(|e| e.offset - at);
                assert_eq!(offset.map(|offset| MatchError::BytesRejected { offset }), refused);
                let explained = matcher.explain_token(wrong.into());
                assert_eq!(explained.is_none(), matcher.allows_token(wrong.into()));
            }
            matcher.accept_token(byte.into()).unwrap();
        }
    }
}

#[test]
fn huge_inputs_give_short_messages_on_a_small_stack() {
    let long = "x".repeat(20_000);
    let words = Vec::from_iter((0..2000).map(|number| format!("{}{number}", &long[..100])));
    let nested = r##"{"type": "array", "items": {"$ref": "#"}}"##;
    // Each level doubles the paths to the last.
    let doubling = (0..40).map(|n| {
        let next = format!(r##"{{"$ref": "#/$defs/{}"}}"##, n + 1);
        format!(r#""{n}": {{"anyOf": [{next}, {{"allOf": [{next}, {{"type": "integer"}}]}}]}},"#)
    });
    let doubling = String::from_iter(doubling);
    let doubling =
        format!(r##"{{"$ref": "#/$defs/0", "$defs": {{{doubling} "40": {{"const": 1}}}}}}"##);
    let cases = [
        (json_schema(&format!(r#"{{"enum": {words:?}}}"#)), format!("\"{long}\"")),
        (json_schema(r#"{"additionalProperties": {"const": 1}}"#), format!("{{\"{long}\": 2}}")),
        (json_schema(nested), "[".repeat(9000) + "1"),
        (json_schema(&doubling), "2".into()),
        (Constraint::choice(&words), long.clone()),
        (gbnf(r#"root ::= "(" root? ")""#), "(".repeat(4000)),
    ];
    let explain_all = move || {
        for (matcher, text) in &cases.map(|(constraint, text)| (start(&constraint), text)) {
            let line = explain(matcher.clone(), text.as_bytes()).to_string();
            assert!(line.contains("expected") && line.chars().count() < 1500, "{line}");
        }
    };
    on_a_stack_of(512 << 10, explain_all);
}
