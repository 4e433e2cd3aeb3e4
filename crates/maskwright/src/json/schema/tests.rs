//! Schemas beside the formulas, or the errors, that they give. In the schemas, `'` stands for `"`.

use std::thread;

use super::Schema;
use super::documents::Result;
use super::term::{DefinitionId, Sharing, Term, TermId, Terms};
use crate::constraint::JsonOptions;
use crate::error::{CompileError, Limit, Limits};
use crate::json::kinds::Kinds;
use crate::support::Fuel;

const WORK: u64 = 10_000_000;

fn read<'a>(text: &'a str, options: &'a JsonOptions) -> Result<Schema<'a>> {
    super::read(Sharing::All, text, options, &Limits::default(), &mut Fuel::new(WORK))
}

fn formula_with(schema: &str, options: &JsonOptions) -> Result<String> {
    let text = schema.replace('\'', "\"");
    let schema = read(&text, options)?;
    Ok(show(&schema.terms, schema.root))
}

fn formula(schema: &str) -> Result<String> {
    formula_with(schema, &JsonOptions::default())
}

#[track_caller]
fn check(schema: &str, expected: &str) {
    assert_eq!(formula(schema).as_deref(), Ok(expected));
}

/// The members of a schema object, under the `$schema` of a draft.
fn in_draft(draft: &str, members: &str) -> String {
    format!("{{'$schema':'https://json-schema.org/draft{draft}/schema#',{members}}}")
}

fn show(terms: &Terms, id: TermId) -> String {
    let one = |id: &TermId| show(terms, *id);
    let list = |ids: &[TermId], separator| ids.iter().map(one).collect::<Vec<_>>().join(separator);
    match terms.get(id) {
        _ if id == TermId::ALWAYS => "true".into(),
        _ if id == TermId::NEVER => "false".into(),
        Term::All(parts) => list(parts, " & "),
        Term::Any(parts) => format!("({})", list(parts, " | ")),
        Term::One(parts) => format!("({})", list(parts, " ^ ")),
        Term::Not(inner) => format!("not({})", one(inner)),
        Term::Test(inner) => format!("test({})", one(inner)),
        Term::If { condition, then, otherwise } => {
            format!("if({})", list(&[*condition, *then, *otherwise], ", "))
        }
        Term::Reference(definition) => format!("@{}", definition.index()),
        Term::Kinds(kinds) => {
            let all = [
                Kinds::NULL,
                Kinds::TRUE,
                Kinds::FALSE,
                Kinds::NUMBER,
                Kinds::STRING,
                Kinds::ARRAY,
                Kinds::OBJECT,
            ];
            let named =
                all.into_iter().zip(["null", "yes", "no", "number", "string", "array", "object"]);
            named
                .filter_map(|(kind, name)| kinds.has(kind).then_some(name))
                .collect::<Vec<_>>()
                .join("/")
        }
        Term::Strings(strings) => format!("'{}'", strings.join("','")),
        Term::Numbers { values, plain } => {
            format!("{}{values:?}", if *plain { "plain" } else { "" })
        }
        Term::Integer { by_spelling } => if *by_spelling { "digits" } else { "whole" }.into(),
        Term::Minimum { bound, exclusive } => {
            format!(">{}{bound}", if *exclusive { "" } else { "=" })
        }
        Term::Maximum { bound, exclusive } => {
            format!("<{}{bound}", if *exclusive { "" } else { "=" })
        }
        Term::Length(count) => format!("length({}..{})", count.min, count.max),
        Term::ItemCount(count) => format!("count({}..{})", count.min, count.max),
        Term::PrefixItems(items) => format!("[{}]", list(items, ", ")),
        Term::Items { from, item } => format!("[{from}..: {}]", one(item)),
        Term::Contains { item, .. } => format!("contains({})", one(item)),
        Term::Properties(members) => {
            let members = members.iter().map(|(key, value)| format!("{key}: {}", one(value)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        Term::OtherProperties { names, patterns, value } => {
            format!("others({}: {})", [&names[..], patterns].concat().join(","), one(value))
        }
        Term::Required(keys) => format!("has({})", keys.join(",")),
        Term::Dependency { key, then } => format!("{key}->{}", one(then)),
        other => format!("{other:?}"),
    }
}

#[test]
fn keywords_keep_the_order_of_the_text() {
    check(
        "{'properties':{'z':true},'$ref':'#/$defs/a','required':['z','a','z'],'$defs':{'a':{'properties':{'a':false}}}}",
        "{z: true} & {a: false} & has(z,a)",
    );
    check(
        "{'maxLength':2.0,'type':['integer','string'],'minLength':1}",
        "length(1..2) & number/string & whole",
    );
}

#[test]
fn keywords_that_ask_for_nothing_leave_no_term() {
    check(
        "{'uniqueItems':false,'minLength':0,'properties':{},'required':[],'items':{},'if':{'type':'null'},
          'format':'colour','x-note':1,'$defs':{'unused':{'type':'strng'}}}",
        "true",
    );
    check("{'additionalProperties':true}", "others(: true)");
    check("{'unevaluatedProperties':true}", "others(: true)");
}

#[test]
fn literals_are_gathered_by_type() {
    check("{'enum':['b',2,null,'a',1.5,'b',true]}", "(null/yes | 'a','b' | plain[2] | [1.5])");
    check(
        "{'const':{'k':[false]}}",
        "object & {k: array & [no] & count(1..1)} & has(k) & others(k: false)",
    );
    check("{'enum':[]}", "false");
}

#[test]
fn openapi_additions_are_optional() {
    for (schema, with, without) in [
        (
            "{'type':'string','enum':['a'],'nullable':true}",
            "null/string & (null | 'a')",
            "string & 'a'",
        ),
        ("{'enum':['a'],'nullable':true}", "'a'", "'a'"),
        ("{'format':'int32'}", "whole & >=-2147483648 & <=2147483647", "true"),
        ("{'format':'byte'}", "Format(Byte)", "true"),
    ] {
        check(schema, with);
        assert_eq!(formula_with(schema, &JsonOptions::spec()).unwrap(), without);
    }
}

#[test]
fn each_draft_has_its_own_keywords() {
    let members = "'type':'integer','const':1,'if':{'minimum':0},'then':false,'dependentRequired':{'a':['b']},'prefixItems':[false]";
    let mut expected = "number & whole".to_owned();
    check(&in_draft("-04", members), "number & digits");
    for (draft, addition) in [
        ("-06", "plain[1]"),
        ("-07", "if(>=0, false, true)"),
        ("/2019-09", "a->has(b)"),
        ("/2020-12", "[false]"),
    ] {
        expected = format!("{expected} & {addition}");
        check(&in_draft(draft, members), &expected);
    }
    let members = "'$ref':'#/definitions/a','minimum':1,'definitions':{'a':{'maximum':2}}";
    check(&in_draft("-07", members), "<=2");
    check(&in_draft("/2019-09", members), "<=2 & >=1");
    assert!(matches!(formula(&in_draft("-03", members)), Err(CompileError::Unsupported { .. })));
}

#[test]
fn older_spellings_are_read_without_a_draft() {
    check("{'items':[{'type':'null'}],'additionalItems':false}", "[null] & [1..: false]");
    check("{'exclusiveMinimum':true,'minimum':1}", ">1");
    check("{'dependencies':{'a':['b'],'c':false}}", "a->has(b) & c->false");
    check("{'$ref':'#a','definitions':{'a':{'id':'#a','type':'null'}}}", "null");
    check("{'items':{'id':'row','$ref':'#/$defs/a'},'$defs':{'a':false}}", "[0..: false]");
}

#[test]
fn references_are_resolved_against_the_nearest_identifier() {
    check("{'$ref':'#/a~1~0%20b/1','a/~ b':[0,{'type':'null'}]}", "null");
    check(
        "{'$id':'https://example.com/a/root','$ref':'../b/inner','$defs':{'x':false,
          'inner':{'$id':'/b/inner','$ref':'#/$defs/x','$defs':{'x':{'type':'null'}}}}}",
        "null",
    );
    check(
        "{'$ref':'#a','x-old':{'$anchor':'a'},'default':{'$anchor':'a'},'$defs':{'a':{'$anchor':'a','type':'null'}}}",
        "null",
    );
    check("{'items':{'$ref':'#'}}", "[0..: @0]");
}

#[test]
fn draft_4_pointers_fall_back_on_the_document() {
    let members =
        "'items':{'id':'a','$id':'a','not':{'$ref':'#/definitions/b'}},'definitions':{'b':true}";
    check(&in_draft("-04", members), "[0..: false]");
    let error = formula(&in_draft("-07", members)).unwrap_err();
    assert!(matches!(error, CompileError::DanglingReference { .. }), "{error}");
}

#[test]
fn supplied_documents_are_read_when_needed() {
    let mut options = JsonOptions::default();
    for (uri, text) in [
        ("https://example.com/a", r#"{"$ref":"b#/x"}"#),
        ("https://example.com/b", r#"{"x":{"type":"null"},"y":{"type":7}}"#),
        ("broken.json", "{"),
    ] {
        options.documents.insert(uri.into(), text.into());
    }
    let follow = |uri| formula_with(&format!("{{'$ref':'{uri}'}}"), &options);
    assert_eq!(follow("https://example.com/a").unwrap(), "null");
    let error = follow("https://example.com/b#/y").unwrap_err();
    assert_eq!(error.location().unwrap().to_string(), "https://example.com/b#/y/type");
    assert!(
        matches!(follow("broken.json"), Err(CompileError::Syntax { document: Some(uri), .. }) if uri == "broken.json")
    );
}

#[test]
fn a_schema_is_read_once_for_each_dynamic_scope() {
    check(
        "{'prefixItems':[{'$ref':'nulls'},{'$ref':'strings'},{'$ref':'list'}],'$defs':{
          'list':{'$id':'list','items':{'$dynamicRef':'#item'},'$defs':{'i':{'$dynamicAnchor':'item'}}},
          'nulls':{'$id':'nulls','$ref':'list','$defs':{'i':{'$dynamicAnchor':'item','type':'null'}}},
          'strings':{'$id':'strings','$ref':'list','$defs':{'i':{'$dynamicAnchor':'item','type':'string'}}}}}",
        "[[0..: null], [0..: string], true]",
    );
}

#[test]
fn recursive_references_need_an_anchor_at_both_ends() {
    for (outer, inner, reaches_outer) in
        [(true, true, true), (true, false, false), (false, true, false)]
    {
        let members = format!(
            "'$recursiveAnchor':{outer},'type':'array','$ref':'inner','$defs':{{'inner':
             {{'$id':'inner','$recursiveAnchor':{inner},'items':{{'$recursiveRef':'#'}}}}}}"
        );
        let text = in_draft("/2019-09", &members).replace('\'', "\"");
        let options = JsonOptions::default();
        let schema = read(&text, &options).unwrap();
        let item = show(&schema.terms, schema.terms.definition(DefinitionId(0)));
        assert_eq!(item.contains("array"), reaches_outer, "{outer} {inner}: {item}");
    }
}

#[test]
fn unevaluated_keywords_have_few_cases() {
    let leftover = |members: &str| {
        let rest = formula(&format!("{{{members}}}")).unwrap();
        let whole = formula(&format!("{{{members},'unevaluatedProperties':false}}")).unwrap();
        whole.strip_prefix(&format!("{rest} & ")).unwrap().to_owned()
    };
    let [a, b] = ["a", "b"].map(|key| format!("{{'properties':{{'{key}':true}}}}"));
    assert_eq!(leftover(&format!("'allOf':[{a},{b}]")), "others(a,b: false)");
    assert_eq!(leftover("'const':{'a':1}"), "others(: false)");
    assert_eq!(
        leftover(&format!("'anyOf':[{a},{{'allOf':[{a}],'required':['a']}}]")),
        "others(a: false)"
    );
    assert_eq!(
        leftover(&format!("'oneOf':[{a},{b}]")),
        "(test({a: true}) & others(a: false) | test({b: true}) & others(b: false))"
    );
    assert_eq!(
        leftover(&format!("'if':{a},'else':{b}")),
        "(test({a: true}) & others(a: false) | not({a: true}) & others(b: false))"
    );
    assert_eq!(
        leftover(&format!("'dependentSchemas':{{'p':{a},'q':{a},'r':{b},'s':{b}}}")),
        "others(a,b: false) & a->(has(p) | has(q)) & b->(has(r) | has(s))"
    );
}

#[test]
fn contains_evaluates_items_from_2020_on() {
    let members = "'contains':{'type':'null'},'unevaluatedItems':{'type':'string'}";
    check(&in_draft("/2020-12", members), "contains(null) & [0..: (null | string)]");
    check(&in_draft("/2019-09", members), "contains(null) & [0..: string]");
}

#[test]
fn invalid_values_are_named_and_located() {
    for (schema, pointer, mention) in [
        ("7", "", "a schema"),
        ("{'properties':{'a/b':{'type':['null','strng']}}}", "/properties/a~1b/type/1", "strng"),
        ("{'type':[]}", "/type", "an empty array"),
        ("{'minLength':1,'maxLength':-1}", "/maxLength", "-1"),
        ("{'minItems':1.5}", "/minItems", "1.5"),
        ("{'multipleOf':0}", "/multipleOf", "above zero"),
        ("{'minimum':'one'}", "/minimum", "a number"),
        ("{'exclusiveMaximum':true}", "/exclusiveMaximum", "no bound"),
        ("{'required':1}", "/required", "an array"),
        ("{'anyOf':[]}", "/anyOf", "at least one"),
        ("{'prefixItems':[],'items':[]}", "/items", "one schema"),
        ("{'$ref':1}", "/$ref", "URI"),
        ("{'minimum':1,'minimum':2}", "/minimum", "\"minimum\" appears twice"),
        ("{'properties':{'a':true,'\\u0061':false}}", "/properties/a", "\"a\" appears twice"),
        (
            "{'$ref':'#a','$defs':{'x':{'$anchor':'a'},'y':{'$anchor':'a','type':'null'}}}",
            "/$ref",
            "ambiguous",
        ),
        ("{'$ref':'#'}", "/$ref", "circle"),
        (
            "{'items':{'anyOf':[true,{'not':{'$ref':'#/items'}}]}}",
            "/items/anyOf/1/not/$ref",
            "circle",
        ),
        ("{'dependentSchemas':{'a':{'$ref':'#'}}}", "/dependentSchemas/a/$ref", "circle"),
        ("{'if':{'$ref':'#'},'unevaluatedItems':false}", "/if/$ref", "circle"),
    ] {
        let Err(CompileError::Invalid { at, reason }) = formula(schema) else {
            panic!("{schema} gave {:?}", formula(schema));
        };
        assert_eq!(at.pointer, pointer, "{schema}");
        assert!(reason.contains(mention), "{schema}: {reason}");
    }
    check("{'minimum':1,'minimum':1}", ">=1");
}

#[test]
fn dangling_references_say_what_is_missing() {
    for (reference, mention) in [
        ("#/$defs/Gone", "/$defs has no \"Gone\""),
        ("#gone", "anchor \"gone\""),
        ("other.json#/a", "https://example.com/other.json"),
    ] {
        let schema = format!(
            "{{'$id':'https://example.com/root','$defs':{{}},'not':{{'$ref':'{reference}'}}}}"
        );
        let Err(CompileError::DanglingReference { at, reference: written, reason }) =
            formula(&schema)
        else {
            panic!("{reference} gave {:?}", formula(&schema));
        };
        assert_eq!((&*at.pointer, &*written), ("/not/$ref", reference));
        assert!(reason.contains(mention), "{reason}");
    }
}

#[test]
fn terms_lead_back_to_their_keywords() {
    let options = JsonOptions::default();
    let text = r#"{"items":{"type":"string","pattern":"a"}}"#;
    let mut schema = read(text, &options).unwrap();
    let Term::Items { item, .. } = *schema.terms.get(schema.root) else {
        panic!("the root is not `items`")
    };
    let pattern = schema.terms.add(Term::Pattern("a".into()), Default::default());
    let pointers =
        [item, pattern].map(|term| schema.documents.locate(schema.terms.location(term)).pointer);
    assert_eq!(pointers, ["/items", "/items/pattern"]);
}

/// The limit, if any, that a schema runs into on a thread with little stack.
fn limit_on_a_small_stack(schema: String) -> Option<Limit> {
    let work = move || {
        let text = schema.replace('\'', "\"");
        match read(&text, &JsonOptions::default()) {
            Ok(_) => None,
            Err(CompileError::LimitExceeded { limit, .. }) => Some(limit),
            Err(error) => panic!("{error}"),
        }
    };
    thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap()
}

#[test]
fn depth_costs_no_stack() {
    let nested = |open: &str, close: &str, times| {
        format!("{}true{}", open.repeat(times), close.repeat(times))
    };
    for (schema, limit) in [
        (nested("{'not':", "}", 1000), None),
        (nested("{'properties':{'a':", "}}", 500), None),
        (nested("{'unevaluatedItems':false,'oneOf':[{'if':true,'then':", "},false]}", 333), None),
        (format!("{{'const':{}}}", nested("[", "]", 999)), None),
        (nested("{'not':", "}", 100_000), Some(Limit::SourceNesting)),
    ] {
        assert_eq!(limit_on_a_small_stack(schema), limit);
    }
}

#[test]
fn long_chains_of_references_cost_no_stack() {
    let chain = |length: usize, link: &str, root: &str| {
        let link = |n: usize| {
            link.replace("NEXT", &format!("{{'$ref':'#/$defs/{}'}}", n + 1))
                .replace("KEY", &n.to_string())
        };
        let links: String = (0..length).map(|n| format!("'{n}':{},", link(n))).collect();
        format!("{{{root}'$ref':'#/$defs/0','$defs':{{{links}'{length}':true}}}}")
    };
    let closed = "'unevaluatedProperties':false,";
    let branching = "{'oneOf':[NEXT,{'properties':{'KEY':true}}]}";
    assert_eq!(limit_on_a_small_stack(chain(100_000, "NEXT", "")), None);
    assert_eq!(limit_on_a_small_stack(chain(30, branching, closed)), None);
    assert_eq!(limit_on_a_small_stack(chain(1000, branching, closed)), Some(Limit::SourceNesting));
    let doubling = "{'anyOf':[NEXT,NEXT,{'patternProperties':{'KEY':true}}]}";
    assert_eq!(limit_on_a_small_stack(chain(30, doubling, closed)), Some(Limit::CompileWork));
}
