//! Deep, wide, long and explosive input for every front end.

use maskwright::GrammarSyntax::{Ebnf, Gbnf, Lark};
use maskwright::{Constraint, GrammarSyntax, JsonOptions, Reasoning, ReasoningStart};
use serde_json::json;

const DEEP: usize = 100_000;
const LONG: usize = 1_000_000;
/// Just within the limit on source size.
const HUGE: usize = 16_000_000;

pub struct Case {
    pub source: Source,
    /// What the model writes. Without it, it writes at random.
    pub output: Option<String>,
}

pub enum Source {
    Constraint(Constraint),
    Request(String),
}

/// A case is made when its turn comes, since all together would not fit under the cap.
type Named = (&'static str, fn() -> Case);

pub fn all() -> Vec<Named> {
    [SCHEMAS, REGEXES, GRAMMARS, TAGS, REQUESTS, PARTS, OUTPUTS].concat()
}

#[rustfmt::skip]
const SCHEMAS: &[Named] = &[
    ("schema: 100,000 levels of items", || schema(nest(r#"{"items":"#, "{}", "}", DEEP))),
    ("schema: 100,000 levels of allOf", || schema(nest(r#"{"allOf":["#, "{}", "]}", DEEP))),
    ("schema: 100,000 levels in a const", || members(r#""const": ALL"#, nest("[", "", "]", DEEP))),
    ("schema: 100,000 levels in a pattern", || pattern(&nest("(", "a", ")", DEEP))),
    ("schema: 990 levels of properties", || schema(nest(r#"{"required":["a"],"properties":{"a":"#, "{}", "}}", 495))),
    ("schema: $ref to itself", || schema(r##"{"$ref": "#"}"##.into())),
    ("schema: $ref cycle through allOf and not", || schema(r##"{"allOf": [{"not": {"$ref": "#"}}]}"##.into())),
    ("schema: $ref cycle with no way out", || schema(r##"{"type": "array", "minItems": 1, "items": {"$ref": "#"}}"##.into())),
    ("schema: $ref cycle of 1,000", || chain("{NEXT}", 1000, r##"{"$ref": "#"}"##)),
    ("schema: $ref cycle of 100,000", || chain("{NEXT}", DEEP, r##"{"$ref": "#"}"##)),
    ("schema: $ref chain of 100,000", || chain("{NEXT}", DEEP, r#"{"type": "integer"}"#)),
    ("schema: $ref chain of 100,000 arrays", || chain(r#"{"type": "array", "minItems": 1, "items": {NEXT}}"#, DEEP, "{}")),
    ("schema: $ref chain of 30,000 objects", || chain(r#"{"type": "object", "required": ["a"], "properties": {"a": {NEXT}}}"#, 30_000, "false")),
    ("schema: $ref chain of 30,000 unique arrays", || chain(r#"{"type": "array", "uniqueItems": true, "minItems": 1, "items": {NEXT}}"#, 30_000, r#"{"type": "null"}"#)),
    ("schema: $refs that double", || chain(r#"{"oneOf": [{NEXT, "minimum": @}, {NEXT, "maximum": 100@}]}"#, 60, "{}")),
    ("schema: $dynamicRefs with many scopes", || members(r##""$id": "x:r", "$ref": "x:0", "$defs": {ALL, "end": {"$id": "x:40"}}"##, list(r##""@": {"$id": "x:@", "anyOf": [{"$ref": "x:@+"}, {"$id": "x:v@", "$dynamicAnchor": "a@", "$ref": "x:@+", "items": {"$dynamicRef": "#a@"}}]}"##, 40))),
    ("schema: a long $id under many $refs", || members(&format!(r#""$id": "http://x/{}/", "prefixItems": [ALL]"#, "a".repeat(LONG)), list(r#"{"$id": "@", "items": {"$ref": "@"}}"#, DEEP))),
    ("schema: many $refs to one long enum", || members(&format!(r#""$defs": {{"e": {{"enum": [{}]}}}}, "prefixItems": [ALL]"#, list(r#""k@""#, DEEP)), list(r##"{"$ref": "#/$defs/e", "maxLength": 1@}"##, 10_000))),
    ("schema: many $refs to one long const", || members(&format!(r#""$defs": {{"e": {{"const": "{}"}}}}, "prefixItems": [ALL]"#, "a".repeat(4 * LONG)), list(r##"{"$ref": "#/$defs/e", "maxLength": 9999999@}"##, 50_000))),
    ("schema: many $refs to one long pattern", || members(&format!(r#""$defs": {{"e": {{"pattern": "^{}"}}}}, "prefixItems": [ALL]"#, "a".repeat(10_000)), list(r##"{"$ref": "#/$defs/e", "maxLength": 9999999@}"##, 50_000))),
    ("schema: 40 anyOf pairs of keys", || all_of(r#"{"anyOf": [{"required": ["a@"]}, {"required": ["b@"]}]}"#, 40)),
    ("schema: 40 anyOf pairs of properties", || all_of(r#"{"anyOf": [{"properties": {"a@": {"type": "null"}}}, {"properties": {"b@": {"type": "string"}}}]}"#, 40)),
    ("schema: 40 anyOf pairs of patterns", || all_of(r#"{"anyOf": [{"pattern": "a@x"}, {"pattern": "b@x"}]}"#, 40)),
    ("schema: 40 anyOf pairs of numbers", || all_of(r#"{"anyOf": [{"multipleOf": 1@1}, {"multipleOf": 1@3}]}"#, 40)),
    ("schema: 40 anyOf pairs of contains", || all_of(r#"{"anyOf": [{"contains": {"const": @}}, {"contains": {"const": "@"}}]}"#, 40)),
    ("schema: 40 oneOf pairs of keys", || all_of(r#"{"oneOf": [{"required": ["a@"]}, {"required": ["a@+"]}]}"#, 40)),
    ("schema: 13 pigeons in 12 holes", || schema(pigeons(13).to_string())),
    ("schema: 5,000 keys that each need pigeons", || members(&format!(r#""type": "object", "allOf": [{{"anyOf": [{{"not": {{"required": ["p", "q"]}}}}, {}]}}], "dependentRequired": {{ALL}}"#, pigeons(9)), list(r#""k@": ["p"]"#, 5000)).writing(r#"{"q": 1, "k1": 1"#.into())),
    ("schema: (a|b)*a(a|b){40}", || pattern("^(a|b)*a(a|b){40}$")),
    ("schema: ((a{1000}){1000}){1000}", || pattern("^((a{1000}){1000}){1000}$")),
    ("schema: 10,000 Unicode classes", || pattern(&r"[\p{L}\p{N}]\P{Lu}".repeat(5000))),
    ("schema: 10,000 lookaheads", || pattern(&format!("^{}", repeat("(?=.*@)", 10_000, "")))),
    ("schema: a pattern of 16 MB", || pattern(&"a|".repeat(HUGE / 2))),
    ("schema: a class of 300,000 characters", || pattern(&format!("[{}]", String::from_iter((0x10000..0x10000 + 600_000).rev().step_by(2).flat_map(char::from_u32))))),
    ("schema: cycles of prime lengths", || pattern("^(a(.{97})*|b(.{101})*|c(.{103})*|d(.{107})*|e(.{109})*)$")),
    ("schema: 2,000 patterns for one string", || members(r#""type": "string", "anyOf": [ALL]"#, list(r#"{"pattern": "^([^e]|e[^t]){0,9}x@"}"#, 2000))),
    ("schema: 2,000 patterns for one property", || members(r#""type": "object", "anyOf": [ALL]"#, list(r#"{"required": ["a", "k@"], "properties": {"a": {"pattern": "^([^e]|e[^t])*x@$"}}}"#, 2000)).writing(r#"{"a": "some more words"#.into())),
    ("schema: 2,000 patterns for one key", || members(r#""type": "object", "anyOf": [ALL]"#, list(r#"{"propertyNames": {"pattern": "^([^e]|e[^t])*x@$"}}"#, 2000)).writing(r#"{"some more words"#.into())),
    ("schema: 10,000 ranges for one number", || members(r#""type": "array", "anyOf": [ALL]"#, list(r#"{"items": {"type": "number", "multipleOf": 1@.7}}"#, 10_000)).writing("[123456789012345".into())),
    ("schema: minItems of a billion", || schema(r#"{"type": "array", "minItems": 1000000000}"#.into())),
    ("schema: a billion unique integers", || schema(r#"{"type": "array", "minItems": 1000000000, "uniqueItems": true, "items": {"type": "integer", "minimum": 0, "maximum": 2000000000}}"#.into())),
    ("schema: a billion unique strings", || schema(r#"{"type": "array", "minItems": 1000000000, "uniqueItems": true, "items": {"type": "string", "pattern": "^[a-z]{7}$"}}"#.into())),
    ("schema: minContains of a billion", || schema(r#"{"type": "array", "contains": {"const": 1}, "minContains": 1000000000, "maxItems": 1000000001}"#.into())),
    ("schema: minProperties of a billion", || schema(r#"{"type": "object", "minProperties": 1000000000, "propertyNames": {"pattern": "^[a-z]{7}$"}}"#.into())),
    ("schema: minLength of a billion", || schema(r#"{"type": "string", "minLength": 1000000000, "format": "uri"}"#.into())),
    ("schema: multipleOf 1e-300", || schema(r#"{"type": "number", "multipleOf": 1e-300}"#.into())),
    ("schema: multipleOf 1e-300 within 1e300", || schema(r#"{"type": "number", "multipleOf": 7e-300, "minimum": -1e300, "maximum": 1e300}"#.into())),
    ("schema: multipleOf 1e-1000000000", || schema(r#"{"multipleOf": 1e-1000000000}"#.into())),
    ("schema: 60 negated multipleOf", || members(r#""type": "integer", "allOf": [ALL]"#, list(r#"{"not": {"multipleOf": 1@7}}"#, 60))),
    ("schema: an enum of a million strings", || members(r#""enum": [ALL]"#, list(r#""k@""#, LONG))),
    ("schema: an enum of a million numbers", || members(r#""enum": [ALL]"#, list("@.5", LONG))),
    ("schema: an enum of 100,000 huge numbers", || members(r#""enum": [ALL]"#, list("1@e900, 1@e-900", DEEP / 2))),
    ("schema: an enum of 100,000 objects", || members(r#""enum": [ALL]"#, list(r#"{"a": [@]}"#, DEEP))),
    ("schema: a const of 8 million items", || members(r#""const": [ALL]"#, list("0", HUGE / 2))),
    ("schema: a const of 16 MB", || members(r#""const": "ALL""#, "a".repeat(HUGE))),
    ("schema: 100,000 required properties", || members(&format!(r#""type": "object", "required": [{}], "properties": {{ALL}}"#, list(r#""k@""#, DEEP)), list(r#""k@": {}"#, DEEP))),
    ("schema: a chain of 50,000 dependencies", || members(r#""type": "object", "dependentRequired": {ALL}"#, list(r#""k@": ["k@+"]"#, 50_000)).writing(r#"{"k0": 1, "k1": 1"#.into())),
    ("schema: a million repeats of a key", || members("ALL", list(r#""minimum": 1"#, LONG))),
    ("schema: past the source size", || members(r#""title": "ALL""#, "a".repeat(2 * HUGE))),
];

#[rustfmt::skip]
const REGEXES: &[Named] = &[
    ("regex: 100,000 levels of groups", || regex(nest("(", "a", ")", DEEP))),
    ("regex: 100,000 levels of classes", || regex(nest("[", "a", "]", DEEP))),
    ("regex: 100,000 stacked repeats", || regex(nest("", "a", "{2}", DEEP))),
    ("regex: 100,000 class operators", || regex(format!("[{}]", nest("", "a", "&&a", DEEP)))),
    ("regex: 100,000 operations on large classes", || regex(format!(r"[\w{}]", "~~[é]".repeat(DEEP)))),
    ("regex: 100,000 levels of set operations", || regex(nest("[a--", "[b]", "]", DEEP))),
    ("regex: 100,000 classes that hold a bracket", || regex("[[a]".repeat(DEEP))),
    ("regex: 100 nested repeats", || regex(nest("(", "a", "){1,2}", 100))),
    ("regex: 100 nested repeats and a boundary", || regex(nest("(", "a", "){1,2}", 100) + r"\b")),
    ("regex: 100 levels of lookahead", || regex(nest("(?=.", "a", ")", 100) + ".*")),
    ("regex: 100,000 lookaheads", || regex(repeat("(?!.*@)", DEEP, "") + ".*")),
    ("regex: 100,000 boundaries", || regex(r"\b.".repeat(DEEP))),
    ("regex: 50 levels of possessive repeats", || regex(nest("(a(?=", "a", "))++", 50))),
    ("regex: 99 levels of loops", || regex(nest("(b|c", "a", ")*", 99))),
    ("regex: (a|b)*a(a|b){40}", || regex("(a|b)*a(a|b){40}".into()).writing("ab".repeat(500))),
    ("regex: ((a{1000}){1000}){1000}", || regex("((a{1000}){1000}){1000}".into()).writing("a".repeat(5000))),
    ("regex: ((a{0,1000}){0,1000}){0,1000}", || regex("((a{0,1000}){0,1000}){0,1000}".into()).writing("a".repeat(100))),
    ("regex: .*a.{1000}", || regex(".*a.{1000}".into())),
    ("regex: (.*a){1000}", || regex("(.*a){1000}".into())),
    (r"regex: (\w{1,100} ?){1,1000}", || regex(r"(\w{1,100} ?){1,1000}".into())),
    ("regex: 10,000 optional parts", || regex("[a-y]?[b-z]?".repeat(5000))),
    ("regex: 100,000 caseless classes", || regex(format!("(?i){}", r"\p{L}".repeat(DEEP)))),
    ("regex: 100,000 named groups", || regex(repeat("(?<n@>a)", DEEP, ""))),
    ("regex: 100,000 alternatives", || regex(repeat("[a-z]@", DEEP, "|"))),
    ("regex: 1.6 MB of dots", || regex(".".repeat(HUGE / 10))),
    ("regex: 350 KB of dots", || regex(".".repeat(350_000))),
    ("regex: 1.6 MB of open groups", || regex("(".repeat(HUGE / 10))),
    ("regex: 1.6 MB of open classes", || regex("[".repeat(HUGE / 10))),
    ("regex: 1.6 MB of letters", || regex("a".repeat(HUGE / 10))),
];

#[rustfmt::skip]
const GRAMMARS: &[Named] = &[
    ("grammar: 100,000 levels in GBNF", || grammar(Gbnf, format!("root ::= {}", nest("(", "[a]", ")", DEEP)))),
    ("grammar: 100,000 levels in EBNF", || grammar(Ebnf, format!("root ::= {}", nest("(", "[a]", ")*", DEEP)))),
    ("grammar: 100,000 levels in a macro", || grammar(Ebnf, format!("root ::= TagDispatch{}", nest("(", "", ")", DEEP)))),
    ("grammar: 100,000 levels in Lark", || grammar(Lark, format!("start: {}", nest("[", "/a/", "]", DEEP)))),
    ("grammar: 100,000 levels of %lark", || grammar(Lark, nest("start: %lark {\n", "start: /a/", "}", DEEP))),
    ("grammar: 100,000 levels in %json", || grammar(Lark, format!("start: %json {}", nest(r#"{"not":"#, "{}", "}", DEEP)))),
    ("grammar: 100,000 stacked repeats", || grammar(Gbnf, format!("root ::= {}", nest("", "[a]", "+", DEEP)))),
    ("grammar: 100,000 negations", || grammar(Lark, format!("start: A\nA: {}/a/", "~".repeat(DEEP)))),
    ("grammar: a regex at the bottom of Lark", || grammar(Lark, format!("start: A\nA: {}", nest("(/b/ | /c/ ", &format!(r"/{}\b/", nest("(b|c", "a", ")*", 70)), ")*", 95)))),
    ("grammar: a schema at the bottom of Lark", || grammar(Lark, format!("start: {}", nest("(/b/ | /c/ ", &format!("%json {}", deep_schema()), ")*", 98)))),
    ("grammar: a chain of 100,000 rules", || rules("r@ ::= r@+", DEEP, "[a]")),
    ("grammar: a cycle of 100,000 rules", || rules(r#"r@ ::= r@+ "b" | "a""#, DEEP, "r0")),
    ("grammar: a chain of 100,000 empty rules", || rules(r#"r@ ::= r@+ r@+ | """#, DEEP, "[a] r0")),
    ("grammar: 20,000 choices under a long chain", || rules(r#"r@ ::= r@+ | "(" root ")""#, 20_000, &format!(r#""b" | {}"#, repeat(r#""a" root "x@""#, 20_000, "|"))).writing("abx1".into())),
    ("grammar: 2,000 ways into 50,000 rules", || rules(r#"r@ ::= r@+ "," | "(" root ")""#, 50_000, &format!("[ -~] | {}", Vec::from_iter((0..2000).map(|n| format!(r#""{}{}" r0 "x{n}""#, letter(n / 52), letter(n % 52)))).join("|")))),
    ("grammar: a chain of 100,000 terminals", || grammar(Lark, format!("start: T0\n{}\nT{DEEP}: /a/", repeat("T@: T@+", DEEP, "\n")))),
    ("grammar: rules that double", || rules("r@ ::= r@+ r@+", 1000, "[ab]?")),
    ("grammar: terminals that double", || grammar(Lark, format!("start: N\nN: ~T0\n{}\nT30: /a/", repeat("T@: T@+ T@+", 30, "\n")))),
    ("grammar: ambiguous, over one letter", || ambiguous(r#"root ::= root root root | root root | "a""#, "a")),
    ("grammar: ambiguous, over any text", || ambiguous(r#"root ::= root root root | root root | [^\n] | """#, "some words ")),
    ("grammar: ambiguous sums", || ambiguous(r#"root ::= root "+" root | root "*" root | "(" root ")" | [0-9]+"#, "1+2*")),
    ("grammar: ambiguous brackets", || ambiguous("root ::= [^!] root [^!] | [^!] root | \"\"", "some words ")),
    ("grammar: palindromes", || grammar(Ebnf, format!("root ::= {} | \"\"", Vec::from_iter(('a'..='z').map(|c| format!(r#""{c}" root "{c}""#))).join("|")))),
    ("grammar: JSON values that overlap", || of(Constraint::json_schema(r#"{"type": "integer"}"#, &JsonOptions::default()).repeat(1..)).writing("1".repeat(600))),
    ("grammar: counts of counts", || grammar(Ebnf, format!("root ::= {}", nest("(", "root? [a]", "){2,18446744073709551614}", 90)))),
    ("grammar: 5,000 patterns at once", || grammar(Ebnf, format!("root ::= {}\n{}", repeat("r@", 5000, "|"), repeat(r#"r@ ::= ([^e] | "e" [^t])* "x@""#, 5000, "\n")))),
    ("grammar: 5,000 schemas at once", || grammar(Lark, format!("start: {}", repeat(r#"%json {"type": "string", "pattern": "^([^e]|e[^t])*x@$"}"#, 4000, "|"))).writing(r#""some more words"#.into())),
    ("grammar: 2,000 long completions at once", || grammar(Lark, format!("start: {}", repeat(r#"%json {"type": "array", "minItems": 10@}"#, 2000, "|"))).writing("[1,".into())),
    ("grammar: 500,000 literals", || grammar(Gbnf, format!("root ::= ({})+", repeat(r#""@""#, 500_000, "|")))),
    ("grammar: 16 MB of empty alternatives", || grammar(Gbnf, format!("root ::= {}", "|".repeat(HUGE)))),
    ("grammar: 16 MB of one class", || grammar(Gbnf, format!("root ::= [{}]", "ace".repeat(HUGE / 3)))),
    ("grammar: 16 MB of one literal", || grammar(Gbnf, format!(r#"root ::= "{}""#, "<|".repeat(HUGE / 2)))),
    ("grammar: 16 MB of rule heads", || grammar(Gbnf, repeat("r@::=", LONG, "\n"))),
    ("grammar: 16 MB of a caseless literal", || grammar(Lark, format!(r#"start: "{}"i"#, "k".repeat(HUGE)))),
    ("grammar: 16 MB of a comment in Lark", || grammar(Lark, format!("start: {}", nest("(", "/a/", ")", 99)) + &"\n#".repeat(HUGE / 2))),
    ("grammar: 100,000 %ignore", || grammar(Lark, format!("start: /a/+\n{}", repeat("%ignore /x@/", DEEP, "\n")))),
    ("grammar: 100,000 %import", || grammar(Lark, format!("start: W1\n{}", repeat("%import common.NUMBER -> W@", DEEP, "\n")))),
    ("grammar: 3,000 lazy rivals", || grammar(Lark, format!("start: {}\n{}", repeat("r@", 3000, "|"), repeat("r@[lazy]: /.*x@y/", 3000, "\n")))),
    ("grammar: 3,000 greedy rivals", || grammar(Lark, format!("%llguidance {{}}\nstart: ({})+", repeat("/[a-z]+x@/", 3000, "|")))),
    ("grammar: 50,000 words beside a name", || grammar(Lark, format!("%llguidance {{}}\nstart: (/[a-z0-9]+/ | {})+\n%ignore \" \"", repeat(r#""k@" "=@""#, 50_000, "|")))),
    ("grammar: 5,000 literals that may touch", || grammar(Lark, format!("start: ({})+\n%ignore \" \"", repeat(r#""@""#, 5000, "|")))),
    ("grammar: 300 guards in a row", || grammar(Lark, format!("start: x x x\nx: ({})+", repeat("/[a-z](.*x@y)?/", 300, "|")))),
    ("grammar: a long lookahead", || grammar(Lark, "start: (/[ab](?!.{30}a)/)+".into())),
    ("grammar: 70 levels of empty turns", || grammar(Lark, format!("start: /x{}/", nest("(b?|", "a*", ")+", 70)))),
    ("grammar: templates that double", || grammar(Lark, "start: t{\"a\"}\nt{x}: x | t{p{x}} t{q{x}}\np{x}: x x\nq{x}: x?".into())),
    ("grammar: special tokens that double", || grammar(Lark, format!("start: T0\n{}\nT90: \"<|endoftext|>\"", repeat("T@: T@+ T@+", 90, "\n")))),
    ("grammar: substrings of 16 MB", || grammar(Lark, format!(r#"start: %regex {{"substring_chars": "{}"}}"#, repeat("@", 2 * LONG, " ")))),
    ("grammar: 100,000 sets of tokens", || grammar(Gbnf, format!("root ::= {}", repeat("!<[@]>", DEEP, "|")))),
    ("grammar: 1,500 sets of tokens", || grammar(Gbnf, format!("root ::= ({})*", repeat("!<[@]>", 1500, "|")))),
];

#[rustfmt::skip]
const TAGS: &[Named] = &[
    ("tag: 100,000 levels", || tag(nest(r#"{"type": "star", "content":"#, TEXT, "}", DEEP))),
    ("tag: 900 levels", || tag(nest(r#"{"type": "star", "content":"#, TEXT, "}", 900))),
    ("tag: 99 levels of loops", || tag(nest(r#"{"type": "plus", "content":"#, TEXT, "}", 99))),
    ("tag: 30 levels of triggers", || tag(nest(r#"{"type": "triggered_tags", "at_least_one": true, "triggers": ["<"], "tags": [{"type": "tag", "begin": "<a", "end": ">", "content":"#, TEXT, "}]}", 30))),
    ("tag: 100,000 levels in a schema", || tag(format!(r#"{{"type": "json_schema", "json_schema": {}}}"#, json!(nest(r#"{"not":"#, "{}", "}", DEEP))))),
    ("tag: a deep schema at the bottom", || at_the_bottom(json!({"type": "json_schema", "json_schema": deep_schema()}))),
    ("tag: a deep grammar at the bottom", || at_the_bottom(json!({"type": "grammar", "syntax": "lark", "grammar": nest("start: %lark {\n", &format!(r"start: /{}\b/", nest("(b|c", "a", ")*", 70)), "}", 24)}))),
    ("tag: deep lookaround at the bottom", || at_the_bottom(json!({"type": "regex", "pattern": nest("(?<=(?=.", "a", "))", 50) + ".*"}))),
    ("tag: deep set operations at the bottom", || at_the_bottom(json!({"type": "regex", "pattern": nest("[a--", "[b]", "]", 99)}))),
    ("tag: a million rules at the bottom", || at_the_bottom(json!({"type": "grammar", "grammar": format!("root ::= {}", repeat("r@", 900_000, " "))}))),
    ("tag: 500,000 tokens at the bottom", || at_the_bottom(json!({"type": "grammar", "grammar": format!("root ::= {}", "<[1]>".repeat(LONG))}))),
    ("tag: 20,000 triggers", || tag(format!(r#"{{"type": "dispatch", "rules": [{}]}}"#, list(&format!(r#"["<@>", {TEXT}]"#), 20_000)))),
    ("tag: 300 triggers", || tag(format!(r#"{{"type": "dispatch", "rules": [{}]}}"#, list(&format!(r#"["<@>", {TEXT}]"#), 300)))),
    ("tag: a million excludes", || tag(format!(r#"{{"type": "any_text", "excludes": [{}]}}"#, list(r#""x@""#, LONG)))),
    ("tag: 100,000 ends", || tag(format!(r#"{{"type": "tag", "begin": "", "content": {TEXT}, "end": [{}]}}"#, list(r#""x@""#, DEEP)))),
    ("tag: an end of 1 MB", || tag(format!(r#"{{"type": "tag", "begin": "", "content": {TEXT}, "end": "{}b"}}"#, "a".repeat(LONG)))),
    ("tag: a long end after many texts", || tag(format!(r#"{{"type": "tag", "begin": "", "end": "{}", "content": {{"type": "or", "elements": [{}]}}}}"#, "a".repeat(4 * LONG), list(TEXT, DEEP)))),
    ("tag: a long end token after many sets", || tag(format!(r#"{{"type": "tag", "begin": "", "end": {{"type": "token", "token": "{}"}}, "content": {{"type": "or", "elements": [{}]}}}}"#, "a".repeat(4 * LONG), list(r#"{"type": "any_tokens"}"#, DEEP)))),
    ("tag: 3,000 texts in a row", || tag(format!(r#"{{"type": "sequence", "elements": [{}]}}"#, list(r#"{"type": "any_text", "max_chars": 1@}"#, 3000)))),
    ("tag: a billion repeats", || tag(format!(r#"{{"type": "repeat", "min": 1000000000, "max": 4000000000, "content": {TEXT}}}"#))),
    ("tag: 20,000 XML parameters", || tag(format!(r#"{{"type": "qwen_xml_parameter", "json_schema": {{"properties": {{{}}}}}}}"#, list(r#""k@": {"maxLength": @}"#, 20_000)))),
];

#[rustfmt::skip]
const REQUESTS: &[Named] = &[
    ("request: 100,000 levels in messages", || request(r#""messages": ALL"#, nest("[", "", "]", DEEP))),
    ("request: 100,000 levels in guided_json", || request(r#""guided_json": ALL"#, nest(r#"{"not":"#, "{}", "}", DEEP))),
    ("request: a million choices", || request(r#""guided_choice": [ALL]"#, list(r#""@""#, LONG))),
    ("request: 200,000 tools", || request(r#""tools": [ALL]"#, list(r#"{"name": "f@"}"#, 200_000))),
    ("request: 5,000 tools", || request(r#""tool_choice": "required", "tools": [ALL]"#, list(r#"{"name": "f@", "parameters": {"properties": {"a": {"format": "email"}}}}"#, 5000))),
    ("request: a tool's name of 16 MB", || request(r#""tools": [{"name": "ALL"}]"#, "a".repeat(HUGE))),
    ("request: a million repeats of a field", || request("ALL", list(r#""tools": []"#, LONG))),
];

#[rustfmt::skip]
const PARTS: &[Named] = &[
    ("parts: 100,000 levels", || of((0..DEEP).fold(Constraint::literal("a"), |part, _| part.repeat(1..)))),
    ("parts: a deep schema under 250 levels", || of((0..250).fold(Constraint::json_schema(&deep_schema(), &JsonOptions::default()), |part, _| Constraint::sequence([part, Constraint::regex("b?")])))),
    ("parts: shared 100 ways on 10 levels", || of(shared())),
    ("parts: the same, after reasoning", || of(after_reasoning(shared()))),
    ("parts: reasoning 40 times over", || of((0..40).fold(Constraint::anything(), |answer, _| after_reasoning(answer)))),
];

#[rustfmt::skip]
const OUTPUTS: &[Named] = &[
    ("output: 100,000 levels of arrays", || schema("{}".into()).writing("[".repeat(DEEP))),
    ("output: 100,000 levels of objects", || schema("{}".into()).writing(r#"{"a":"#.repeat(DEEP))),
    ("output: 100,000 levels of a recursive schema", || schema(r##"{"anyOf": [{"items": {"$ref": "#"}, "maxItems": 1}, {"items": {"$ref": "#"}, "minItems": 2}]}"##.into()).writing("[".repeat(DEEP))),
    ("output: 100,000 levels under uniqueItems", || schema(r#"{"uniqueItems": true}"#.into()).writing("[".repeat(DEEP))),
    ("output: 100,000 levels of a grammar", || grammar(Gbnf, r#"root ::= "(" root ")" | "a""#.into()).writing("(".repeat(DEEP))),
    ("output: 100,000 levels of 20,000 choices", || grammar(Ebnf, format!(r#"root ::= "a" | {}"#, repeat(r#""(" root "x@""#, 20_000, "|"))).writing("(".repeat(DEEP))),
    ("output: 10,000 levels of 50,000 rules", || rules(r#"r@ ::= r@+ "," | "[" r0 "]""#, 50_000, &format!("s0\n{}\ns9999 ::= [b]", repeat(r#"s@ ::= "(" (s@+ | r0) ")""#, 9999, "\n"))).writing("(".repeat(9999))),
    ("output: 10,000 levels of 5,000 counts", || members(r#""anyOf": [ALL]"#, list(r##"{"items": {"$ref": "#"}, "maxItems": 10000@}"##, 5000)).writing("[".repeat(10_000))),
    ("output: 10,000 levels in 500 schemas at once", || grammar(Lark, format!("start: {}", repeat(r#"%json {"maxItems": 1@}"#, 500, "|"))).writing("[".repeat(10_000))),
    ("output: 64 parses of 5,000 choices side by side", || side_by_side("a".repeat(DEEP))),
    ("output: the same, joined now and then", || side_by_side(("a".repeat(128) + "!").repeat(1000))),
    ("output: 10,000 items under 5,000 counts", || members(r#""anyOf": [ALL]"#, list(r#"{"items": {"minimum": -@}, "maxItems": 10000@}"#, 5000)).writing(format!("[{}", "1,".repeat(10_000)))),
    ("output: 3,000 steps among 50,000 rules", || rules(r#"r@ ::= r@+ "," | "[" r0 "]""#, 50_000, &format!("[b] | \"!\" s0\n{}\ns3000 ::= [b]", repeat(r#"s@ ::= " a" s@+ | r0"#, 3000, "\n"))).writing(format!("!{}", " a".repeat(3000)))),
    ("output: 100,000 levels of right recursion", || grammar(Gbnf, "root ::= \"(\" x | \"[\" root \"]\"\nx ::= root | \"a\"".into()).writing("(".repeat(DEEP))),
    ("output: 100,000 levels in a tag", || tag(r#"{"type": "json_schema", "json_schema": {}}"#.into()).writing("[".repeat(DEEP))),
    ("output: 10,000 keys", || schema("{}".into()).writing(format!("{{{}}}", list(r#""k@": 1"#, 10_000)))),
    ("output: 10,000 unique items", || schema(r#"{"uniqueItems": true}"#.into()).writing(format!("[{}]", list("[@]", 10_000)))),
    ("output: a key of 25,000 characters", || schema("{}".into()).writing(format!(r#"{{"{0}": 1, "{0}"#, "word ".repeat(5000)))),
    ("output: a number of 100,000 digits", || of(Constraint::json_schema(r#"{"multipleOf": 7}"#, &JsonOptions::spec())).writing("7".repeat(DEEP))),
];

const TEXT: &str = r#"{"type": "any_text"}"#;

impl Case {
    fn writing(self, output: String) -> Self {
        Self { output: Some(output), ..self }
    }
}

fn of(constraint: Constraint) -> Case {
    Case { source: Source::Constraint(constraint), output: None }
}

fn schema(text: String) -> Case {
    of(Constraint::json_schema(&text, &JsonOptions::default()))
}

/// An object schema with these members, in which `ALL` stands for `all`.
fn members(members: &str, all: String) -> Case {
    schema(format!("{{{}}}", members.replace("ALL", &all)))
}

fn all_of(template: &str, count: usize) -> Case {
    members(r#""allOf": [ALL]"#, list(template, count))
}

fn pattern(pattern: &str) -> Case {
    schema(json!({"type": "string", "pattern": pattern}).to_string())
}

/// Definitions in which `NEXT` refers to the next one.
fn chain(link: &str, length: usize, last: &str) -> Case {
    let link = format!(r#""@": {}"#, link.replace("NEXT", r##""$ref": "#/$defs/@+""##));
    let all = format!(r##""$ref": "#/$defs/0", "$defs": {{ALL, "{length}": {last}}}"##);
    members(&all, list(&link, length))
}

/// Conditions on keys that nothing meets, which takes a search exponential time to find out.
fn pigeons(count: usize) -> serde_json::Value {
    let key = |pigeon, hole| format!("{pigeon} in {hole}");
    let housed = (0..count).map(|pigeon| {
        json!({"anyOf": Vec::from_iter((1..count).map(|hole| json!({"required": [key(pigeon, hole)]})))})
    });
    let pairs = (0..count).flat_map(|first| (0..first).map(move |second| (first, second)));
    let apart = pairs.flat_map(|(first, second)| {
        (1..count)
            .map(move |hole| json!({"not": {"required": [key(first, hole), key(second, hole)]}}))
    });
    json!({"type": "object", "allOf": Vec::from_iter(housed.chain(apart))})
}

/// Just within the bounds on nesting.
fn deep_schema() -> String {
    let pattern = json!({"pattern": nest("(?=", "a", ")", 64)}).to_string();
    nest(r#"{"anyOf": [{"type": "null"},"#, &pattern, "]}", 120)
}

fn regex(pattern: String) -> Case {
    of(Constraint::regex(&pattern))
}

fn grammar(syntax: GrammarSyntax, text: String) -> Case {
    of(Constraint::grammar(&text, syntax))
}

fn rules(template: &str, count: usize, last: &str) -> Case {
    grammar(Ebnf, format!("root ::= r0\n{}\nr{count} ::= {last}", repeat(template, count, "\n")))
}

fn ambiguous(text: &str, piece: &str) -> Case {
    grammar(Ebnf, text.into()).writing(piece.repeat(2000 / piece.len()))
}

/// Each `a` opens a level in one of 64 parses, by turns. A `!` joins them.
fn side_by_side(output: String) -> Case {
    let ways = Vec::from_iter((1..=64).map(|n| format!(r#""{}" x "p{n}""#, "a".repeat(n))));
    let (ways, turn) = (ways.join("|"), "a".repeat(64));
    let levels = repeat(r#"t x "@""#, 5000, "|");
    let level = format!(r#"x ::= "." | "a"{{0,63}} "!" root "?" | {levels}"#);
    grammar(Ebnf, format!("root ::= {ways}\nt ::= \"{turn}\"\n{level}")).writing(output)
}

fn tag(format: String) -> Case {
    let text = format!(r#"{{"type": "structural_tag", "format": {format}}}"#);
    of(Constraint::structural_tag(&text, &JsonOptions::default()))
}

fn at_the_bottom(format: serde_json::Value) -> Case {
    tag(nest(r#"{"type": "sequence", "elements": ["#, &format.to_string(), "]}", 99))
}

fn request(members: &str, all: String) -> Case {
    Case { source: Source::Request(format!("{{{}}}", members.replace("ALL", &all))), output: None }
}

fn shared() -> Constraint {
    (0..10).fold(Constraint::anything(), |part, _| Constraint::one_of(vec![part; 100]))
}

fn after_reasoning(answer: Constraint) -> Constraint {
    Reasoning::default().start(ReasoningStart::Optional).then(answer)
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), core, &close.repeat(depth)].concat()
}

/// Copies of `template`, in which `@` counts up and `@+` is one more.
fn repeat(template: &str, count: usize, separator: &str) -> String {
    let mut text = String::new();
    for n in 0..count {
        text += if n == 0 { "" } else { separator };
        text += &template.replace("@+", &(n + 1).to_string()).replace('@', &n.to_string());
    }
    text
}

fn letter(index: usize) -> char {
    ('a'..='z').chain('A'..='Z').nth(index).expect("there are 52 letters")
}

fn list(template: &str, count: usize) -> String {
    repeat(template, count, ",")
}
