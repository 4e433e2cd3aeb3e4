//! Schemas with many conditions, whose combinations must not be spelt out.

use maskwright::{GrammarMatcher, JsonOptions, WarningKind};
use serde_json::{Value, json};

use crate::support::*;

fn needs(key: String) -> Value {
    json!({"type": "object", "properties": {&key: {"type": "integer"}}, "required": [key]})
}

/// Sixty `if`s on `kind`, each of which asks for another key in `cfg`.
fn conditions(test: impl Fn(usize) -> Value, is_required: bool) -> String {
    let condition = |n| {
        let then = json!({"properties": {"cfg": needs(format!("p{n}"))}});
        json!({"if": {"properties": {"kind": test(n)}}, "then": then})
    };
    let required = if is_required { json!(["kind"]) } else { json!([]) };
    json!({"allOf": Value::from_iter((0..60).map(condition)), "required": required}).to_string()
}

#[test]
fn conditions_that_exclude_each_other_do_not_multiply() {
    type Test = fn(usize) -> Value;
    let tests: [(Test, &str); 5] = [
        (|n| json!({"pattern": format!("^[Kk]ind{n}$")}), r#""Kind42""#),
        (|n| json!({"type": "string", "pattern": format!("^v{n}[.]")}), r#""v42.1""#),
        (|n| json!({"minimum": n, "exclusiveMaximum": n + 1}), "42.5"),
        (|n| json!({"properties": {"id": {"const": n}}, "required": ["id"]}), r#"{"id":42}"#),
        (|n| json!({"prefixItems": [{"pattern": format!("^{n}$")}], "minItems": 1}), r#"["42"]"#),
    ];
    for (test, kind) in tests {
        let text = |cfg: &str| format!(r#"{{"kind":{kind},"cfg":{cfg}}}"#);
        let wrong = [r#"{"p41":1}"#, r#"{"p42":"x"}"#].map(text);
        for (options, is_required) in presets().iter().zip([true, false]) {
            let schema = conditions(test, is_required);
            check(&schema, options, &[&text(r#"{"p42":1}"#)], &[&wrong[0], &wrong[1]]);
        }
    }
}

#[test]
fn tags_by_pattern_do_not_multiply_however_they_are_written() {
    let test = |tag: &str, n| json!({"properties": {tag: {"pattern": format!("^k{n}$")}}});
    let then = |key: &str, n| json!({"properties": {key: needs(format!("p{n}"))}});
    let each = |schema: &dyn Fn(usize) -> Value| Value::from_iter((0..20).map(schema));
    let ifs =
        |tag, key| json!({"allOf": each(&|n| json!({"if": test(tag, n), "then": then(key, n)}))});
    let tags = json!({"properties": {"kind": {"type": "string"}}, "required": ["kind"]});
    for conditions in [
        json!({"allOf": [ifs("mode", "opt"), ifs("kind", "cfg")]}),
        json!({"allOf": each(&|n| json!({"anyOf": [{"not": test("kind", n)}, then("cfg", n)]}))}),
        json!({"oneOf": each(&|n| json!({"allOf": [tags, test("kind", n), then("cfg", n)]}))}),
    ] {
        let schema = json!({"allOf": [tags, conditions]}).to_string();
        let valid = [r#"{"kind":"k12","cfg":{"p12":1}}"#, r#"{"cfg":{"p3":1,"p4":1},"kind":"k4"}"#];
        let invalid = [r#"{"kind":"k12","cfg":{"p1":1}}"#, r#"{"cfg":{"p3":1},"kind":"k4"}"#];
        check(&schema, &JsonOptions::spec(), &valid, &invalid);
        check(&schema, &JsonOptions::default(), &valid[..1], &invalid);
    }
}

#[test]
fn a_pattern_is_paid_for_once_however_many_branches_share_it() {
    let names = Vec::from_iter((0..300).map(|n| format!("resource{}type{n}", n * 7919)));
    let branch = |name| json!({"properties": {"kind": {"const": name}}});
    let schema = json!({
        "properties": {"kind": {"pattern": format!("(?i)^({})$", names.join("|"))}},
        "anyOf": Value::from_iter(names.iter().map(branch)),
    });
    let (right, wrong) = (r#"{"kind":"resource7919type1"}"#, r#"{"kind":"resource7919type2"}"#);
    check(&schema.to_string(), &JsonOptions::default(), &[right], &[wrong]);
}

#[test]
fn a_chain_of_one_ofs_takes_an_odd_number_of_matches() {
    let link = |inner, n| json!({"oneOf": [needs(format!("k{n}")), inner]});
    let schema = (0..50).fold(json!({"type": "null"}), link).to_string();
    for options in presets() {
        let grammar = compile(&schema, &options);
        assert!(completes(&grammar, "null"));
        for count in 0..8 {
            let keys = (0..count).map(|n| (format!("k{}", 7 * n), Value::from(1)));
            let mut object = Value::from_iter(keys);
            object["k3"] = "no match".into();
            assert_eq!(completes(&grammar, &object.to_string()), count % 2 == 1, "{object}");
        }
        let mut matcher = after_bytes(GrammarMatcher::new(&grammar), r#"{"k0":1,"k49":1"#);
        assert!(!allowed(&mut matcher).contains(&b'}'.into()));
        matcher.accept_bytes(&matcher.completion().unwrap()).unwrap();
        assert!(matcher.can_stop());
    }
}

#[test]
fn a_tree_of_one_ofs_does_too() {
    fn tree(first: usize, size: usize) -> Value {
        let mut leaf = needs(format!("k{first}"));
        leaf["patternProperties"] = json!({"^x-": {"type": "null"}});
        if size == 1 {
            leaf
        } else {
            json!({"oneOf": [tree(first, size / 2), tree(first + size / 2, size / 2)]})
        }
    }
    let valid = [r#"{"k5":1,"x-":null}"#, r#"{"k0":1,"k9":1,"k31":1,"k7":""}"#];
    let invalid = [r#"{"k5":1,"x-":1}"#, r#"{"k0":1,"k9":1,"k7":""}"#];
    presets().iter().for_each(|options| check(&tree(0, 32).to_string(), options, &valid, &invalid));
}

/// Unanchored patterns, of which the `n`th has the schema `value(n)`.
fn key_patterns(count: u8, value: impl Fn(u8) -> Value) -> String {
    let pattern = |n| (format!("{0}x{0}.item.*", char::from(b'a' + n)), value(n));
    let patterns = Value::from_iter((0..count).map(pattern));
    json!({"patternProperties": patterns, "additionalProperties": {"type": "null"}}).to_string()
}

#[test]
fn unanchored_key_patterns_with_few_schemas_are_exact() {
    let kinds = ["string", "integer", "boolean"];
    let schema = key_patterns(20, |n| json!({"type": kinds[usize::from(n) % 3]}));
    let valid = [r#"{"bxb.item":1,"other":null}"#, r#"{"bxb.item exe.item":1}"#];
    let invalid = [r#"{"bxb.item":"x"}"#, r#"{"bxb.item axa.item":1}"#, r#"{"other":1}"#];
    presets().iter().for_each(|options| check(&schema, options, &valid, &invalid));
}

#[test]
fn a_key_with_two_of_many_patterns_satisfies_them_all() {
    let schema = |count| key_patterns(count, |n| json!({"type": "integer", "minimum": n}));
    let (below_all, above_all) = (r#"{"bxb.item cxc.item":2}"#, r#"{"bxb.item cxc.item":19}"#);
    let invalid = [r#"{"cxc.item":1}"#, r#"{"bxb.item cxc.item":1}"#, r#"{"other":1}"#];
    for options in presets() {
        assert_eq!(compile(&schema(7), &options).warnings(), []);
        let grammar = compile(&schema(20), &options);
        let [warning] = grammar.warnings() else { panic!("{:?}", grammar.warnings()) };
        assert_eq!(warning.kind, WarningKind::Narrowed);
        assert_eq!(warning.location.pointer, "");
        check(&schema(7), &options, &[below_all, above_all], &invalid);
        let valid = [r#"{"a cxc.item!":2,"other":null}"#, above_all];
        check(&schema(20), &options, &valid, &[&invalid[..], &[below_all]].concat());
    }
}

#[test]
fn a_chain_of_one_ofs_is_completed_through_one_branch() {
    let branch = |n: usize| {
        let (key, integer) = (format!("k{n}"), json!({"type": "integer"}));
        let properties = json!({&key: integer, "name": {"type": "string"}});
        json!({"type": "object", "properties": properties, "required": [key, "name"]})
    };
    let chain = (1..10).fold(branch(0), |rest, n| json!({"oneOf": [branch(n), rest]}));
    for options in presets() {
        let matcher = GrammarMatcher::new(&compile(&chain.to_string(), &options));
        assert_eq!(matcher.completion().unwrap().len(), r#"{"k0":0,"name":""}"#.len());
    }
}
