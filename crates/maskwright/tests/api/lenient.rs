//! Schemas as clients send them, and the warnings that they give.

use maskwright::WarningKind::{self, IgnoredKeyword, Reinterpreted, TooMany, UnknownFormat};
use maskwright::{CompileError, Constraint, GrammarChecker, GrammarSyntax, JsonOptions};

use crate::support::*;

/// Tests write JSON with single quotes.
fn json(text: &str) -> String {
    text.replace('\'', "\"")
}

fn warnings(schema: &str, options: &JsonOptions) -> Vec<(WarningKind, String)> {
    let found = compile(schema, options).warnings().to_vec();
    let checked = GrammarChecker::new().warnings(&Constraint::json_schema(schema, options));
    assert_eq!(checked.as_ref(), Ok(&found));
    found.into_iter().map(|warning| (warning.kind, warning.location.pointer)).collect()
}

/// The default preset reads the schema so, and warns at `pointer` alone.
#[track_caller]
fn reads(schema: &str, pointer: &str, accepted: &[&str], rejected: &[&str]) {
    let (schema, options) = (json(schema), JsonOptions::default());
    for text in accepted {
        check(&schema, &options, &[&json(text)], &[]);
    }
    for text in rejected {
        check(&schema, &options, &[], &[&json(text)]);
    }
    assert_eq!(warnings(&schema, &options), [(Reinterpreted, pointer.into())], "{schema}");
}

#[test]
fn names_of_types() {
    for (name, accepted, rejected) in [
        ("dict", "{}", "[]"),
        ("OBJECT", "{}", "1"),
        ("float", "1.5", "'1'"),
        ("DOUBLE PRECISION", "1.5", "null"),
        ("decimal(10,2)", "1.25", "true"),
        ("Int64", "-1", "1.5"),
        ("uint8", "1", "-1"),
        ("int unsigned", "1", "-1"),
        ("VARCHAR(2)", "'ab'", "'abc'"),
        ("List[int]", "[1,2]", "['1']"),
        ("ArrayList<User>", "[{}]", "{}"),
        ("string[]", "['a']", "[1]"),
        ("tuple[int, str]", "[1,'a']", "[1]"),
        ("tuple[int, ...]", "[1,2,3]", "['a']"),
        ("Dict[str, list[bool]]", "{'a':[true]}", "{'a':[1]}"),
        ("Optional[str]", "null", "1"),
        ("int | None", "null", "1.5"),
        ("string, array", "[]", "1"),
        ("[str]", "['a']", "[1]"),
        ("set[int]", "[1,2]", "[1,1]"),
        (r"list[Literal[\u0027a\u0027, \u0027b\u0027]]", "['b']", "['c']"),
        ("any", "1", "x"),
    ] {
        let schema = format!("{{'type':'{name}'}}");
        reads(&schema, "/type", &[accepted], &[rejected]);
        let strict = refusal(&json(&schema), &JsonOptions::spec());
        assert_eq!(strict.location().unwrap().pointer, "/type");
    }
    reads("{'type':['integer',null]}", "/type/1", &["null", "1"], &["1.5"]);
    reads("{'type':null}", "/type", &["null"], &["1"]);
    for name in ["strng", "internal", "list[int", "str, User", "str|", "enum(a)"] {
        refusal(&json(&format!("{{'type':'{name}'}}")), &JsonOptions::default());
    }
}

#[test]
fn null_is_an_unset_keyword() {
    reads("{'type':'integer','enum':null}", "/enum", &["1"], &["null"]);
    reads("{'type':null,'minimum':1}", "/type", &["'a'"], &["0"]);
    reads("{'type':'object','properties':[]}", "/properties", &["{}"], &["[]"]);
    let options = JsonOptions::default();
    check(&json("{'const':null,'description':null}"), &options, &["null"], &["1"]);
    check(&json("{'type':'integer','const':null,'enum':null}"), &options, &["1"], &["null"]);
    refusal(&json("{'enum':null}"), &JsonOptions::spec());
}

#[test]
fn numbers_and_flags_lose_their_quotes() {
    reads("{'maximum':'9.5'}", "/maximum", &["9.5"], &["10"]);
    reads("{'maxItems':'1'}", "/maxItems", &["[1]"], &["[1,2]"]);
    reads("{'additionalProperties':'False'}", "/additionalProperties", &["{}"], &["{'a':1}"]);
    reads("{'type':'integer','enum':['101','x']}", "/enum", &["101"], &["'101'", "1"]);
    reads("{'type':['integer','null'],'enum':['1',null]}", "/enum", &["1", "null"], &["2"]);
    let matcher = matcher_after(&json("{'type':'integer','enum':['1','2']}"), "");
    assert_eq!(matcher.explain_bytes(b"3 ").unwrap().message, "expected 1 or 2, found 3");
    reads("{'type':'boolean','enum':['True']}", "/enum", &["true"], &["false"]);
    reads("{'type':'array','items':{},'enum':['a']}", "/enum", &["['a']"], &["['b']", "'a'"]);
    check(&json("{'type':'integer','enum':[1,'2']}"), &JsonOptions::default(), &["1"], &["2"]);
    refusal(&json("{'maximum':'9'}"), &JsonOptions::spec());
    for schema in ["{'maximum':'nine'}", "{'maximum':'1 2'}", "{'maxItems':'-1'}"] {
        refusal(&json(schema), &JsonOptions::default());
    }
}

#[test]
fn required_may_be_a_flag_on_a_property() {
    let with = |flag| format!("{{'properties':{{'a':{{'required':{flag}}}}}}}");
    reads(&with(true), "/properties/a/required", &["{'a':1}"], &["{}"]);
    reads(&with(false), "/properties/a/required", &["{}"], &[]);
    refusal(&json(&with(true)), &JsonOptions::spec());
}

#[test]
fn nullable_counts_beside_a_reference_or_a_combination() {
    let draft_7 = "'$schema':'http://json-schema.org/draft-07/schema#','$ref':'#/definitions/a'";
    let all_of = "'type':'integer','allOf':[{'$ref':'#/definitions/a'}]";
    for members in [draft_7, all_of, "'anyOf':[{'const':1}]", "'oneOf':[{'const':1},{'const':3}]"] {
        let schema = format!("{{{members},'nullable':true,'definitions':{{'a':{{'const':1}}}}}}");
        reads(&schema, "/nullable", &["null", "1"], &["2"]);
        check(&json(&schema), &JsonOptions::spec(), &["1"], &["null"]);
    }
}

#[test]
fn geminis_keywords() {
    let ordered =
        "{'properties':{'a':{},'b':{}},'required':['a','b'],'propertyOrdering':['b','c']}";
    for name in ["propertyOrdering", "property_ordering"] {
        let schema = ordered.replace("propertyOrdering", name);
        reads(&schema, &format!("/{name}"), &["{'b':1,'a':1}"], &["{'a':1,'b':1}"]);
    }
    reads("{'max_length':'1'}", "/max_length", &["'a'"], &["'ab'"]);
    reads("{'any_of':[{'const':1}]}", "/any_of", &["1"], &["2"]);
    reads("{'ref':'#/defs/a','defs':{'a':{'const':1}}}", "/ref", &["1"], &["2"]);
    check(&json("{'maxLength':2,'max_length':1}"), &JsonOptions::default(), &["\"ab\""], &[]);
    check(&json("{'max_length':1}"), &JsonOptions::spec(), &["\"ab\""], &[]);
}

#[test]
fn a_wrapper_is_not_any_value() {
    for (schema, pointer) in [
        ("{'name':'a','strict':true,'schema':{'type':'object'}}", "/schema"),
        ("{'type':'json_schema','json_schema':{'name':'a'}}", "/json_schema"),
        ("{'type':'function','function':{'name':'a'}}", "/function"),
        ("{'name':'a','parameters':{},'required':['n']}", "/parameters"),
        ("{'type':'object','inputSchema':{}}", "/inputSchema"),
        ("{'guided_decoding':{'json':{'type':'null'}}}", "/guided_decoding"),
        ("{'structural_tag':{'format':{'type':'any_text'}}}", "/structural_tag"),
        ("{'name':'now','description':'The time'}", "/name"),
    ] {
        let error = refusal(&json(schema), &JsonOptions::default());
        assert!(
            matches!(&error, CompileError::Invalid { at, .. } if at.pointer == pointer),
            "{error}"
        );
    }
    check(&json("{'name':'a','schema':{}}"), &JsonOptions::spec(), &["1"], &[]);
    let unwrapped = json("{'name':'a','properties':{'schema':{}},'parameters':{}}");
    check(&unwrapped, &JsonOptions::default(), &["{}"], &[]);
}

#[test]
fn what_has_no_effect_gives_a_warning() {
    let old = "'$schema':'http://json-schema.org/draft-07/schema#'";
    for options in &presets() {
        for (members, kind, pointer) in [
            ("'maxlength':1", IgnoredKeyword, "/maxlength"),
            ("'require':['a']", IgnoredKeyword, "/require"),
            ("'requried':['a']", IgnoredKeyword, "/requried"),
            ("'items':{'min':1}", IgnoredKeyword, "/items/min"),
            ("'city':{'type':'string'}", IgnoredKeyword, "/city"),
            (&format!("{old},'prefixItems':[]"), IgnoredKeyword, "/prefixItems"),
            (&format!("{old},'$ref':'#/x-a','x-a':{{}},'minimum':1"), IgnoredKeyword, "/minimum"),
            ("'format':'colour'", UnknownFormat, "/format"),
        ] {
            let schema = json(&format!("{{{members}}}"));
            assert_eq!(warnings(&schema, options), [(kind, pointer.into())], "{schema}");
        }
        let tidy = "{'title':'a','id':'b','note':'c','when':1,'any_of':null,'x-max':1,'format':'double','$defs':{}}";
        assert_eq!(warnings(&json(tidy), options), []);
    }
}

#[test]
fn a_warning_points_into_a_grammar_and_a_document() {
    let mut options = JsonOptions::default();
    options.documents.insert("urn:a".into(), json("{'type':'int'}"));
    let text = json("start: 'a'\n  | %json {'$ref':'urn:a','maximum':'1'}");
    let grammar = Constraint::grammar_with_options(&text, GrammarSyntax::Lark, &options);
    let grammar = COMPILER.compile(&grammar).unwrap();
    let places = Vec::from_iter(grammar.warnings().iter().map(|it| it.location.to_string()));
    assert_eq!(places, ["line 2, column 5, /maximum", "urn:a#/type"]);
}

#[test]
fn warnings_are_bounded_in_size() {
    let properties = Vec::from_iter((0..1000).map(|key| format!("'{key}':{{'type':'int'}}")));
    let (key, properties) = ("k".repeat(100_000), properties.join(","));
    let schema = json(&format!("{{'properties':{{'{key}':{{'properties':{{{properties}}}}}}}}}"));
    let found = warnings(&schema, &JsonOptions::default());
    assert_eq!((found.len(), found[10].0), (11, TooMany));
}
