//! References within a schema, and to supplied documents.

use maskwright::{CompileError, JsonOptions, Location};

use crate::support::*;

const ADDRESS: &str = "https://example.com/schemas/address.json";

fn with_documents(documents: &[(&str, &str)]) -> JsonOptions {
    let owned = documents.iter().map(|&(uri, text)| (uri.into(), text.into()));
    JsonOptions::default().documents(owned.collect())
}

fn reference(uri: &str) -> String {
    format!(r#"{{"$ref": "{uri}"}}"#)
}

#[test]
fn pointers_are_unescaped() {
    let schema = r##"{"$defs": {"a/b~ é": [{"const": 1}]}, "$ref": "#/$defs/a~1b~0%20%C3%A9/0"}"##;
    check(schema, &JsonOptions::default(), &["1"], &["2"]);
}

#[test]
fn documents_refer_to_each_other_by_relative_uris() {
    let options = with_documents(&[
        (ADDRESS, r#"{"prefixItems": [{"$ref": "../common.json#zip"}], "items": {"$ref": ""}}"#),
        ("https://example.com/common.json", r#"{"$defs": {"z": {"$anchor": "zip", "const": 7}}}"#),
    ]);
    check(&reference(ADDRESS), &options, &["[7,[7]]"], &["[8]", "[7,[8]]"]);
    let relative = r#"{"$id": "https://example.com/schemas/main.json", "$ref": "address.json"}"#;
    check(relative, &options, &["[7]"], &["[8]"]);
}

#[test]
fn a_bare_file_name_can_name_a_document() {
    let options = with_documents(&[("types.json", r#"{"$defs": {"one": {"const": 1}}}"#)]);
    check(&reference("types.json#/$defs/one"), &options, &["1"], &["2"]);
}

#[test]
fn two_spellings_of_a_uri_may_not_name_different_documents() {
    let (one, two) = (r#"{"const": 1}"#, r#"{"const": 2}"#);
    for other in ["../a.json", "./a.json", "a.json#"] {
        let error =
            refusal(&reference("a.json"), &with_documents(&[("a.json", one), (other, two)]));
        assert!(matches!(error, CompileError::Invalid { .. }), "{error}");
        assert!(error.to_string().contains(&format!("{other:?}")), "{error}");
        let copies = with_documents(&[("a.json", one), (other, one)]);
        check(&reference("a.json"), &copies, &["1"], &["2"]);
    }
}

#[test]
fn a_document_keeps_its_own_draft() {
    let old = r#"{"$schema": "http://json-schema.org/draft-04/schema#", "const": 1, "maximum": 2}"#;
    check(&reference(ADDRESS), &with_documents(&[(ADDRESS, old)]), &["2"], &["3"]);
}

#[test]
fn other_documents_give_another_grammar() {
    for (text, other) in [("1", "2"), ("2", "1")] {
        let options = with_documents(&[(ADDRESS, &format!(r#"{{"const": {text}}}"#))]);
        check(&reference(ADDRESS), &options, &[text], &[other]);
    }
}

#[test]
fn an_unknown_uri_is_named() {
    for uri in [ADDRESS, "https://json-schema.org/draft/next/schema"] {
        let error = refusal(&reference(uri), &JsonOptions::default());
        assert!(matches!(error, CompileError::DanglingReference { .. }), "{error}");
        assert!(error.to_string().contains(uri), "{error}");
    }
}

#[test]
fn the_meta_schemas_are_built_in() {
    for uri in [
        "http://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft-06/schema",
        "https://json-schema.org/draft-07/schema#",
        "https://json-schema.org/draft/2019-09/schema",
        "https://json-schema.org/draft/2020-12/schema",
    ] {
        let valid = [r#"{"type":"string"}"#, r#"{"not":{"items":{"minLength":1}}}"#];
        let invalid = [r#"{"type":5}"#, r#"{"not":{"items":{"minLength":-1}}}"#];
        for options in presets() {
            check(&reference(uri), &options, &valid, &invalid);
            assert_eq!(compile(&reference(uri), &options).warnings(), []);
        }
    }
    let part =
        reference("https://json-schema.org/draft/2020-12/meta/validation#/$defs/simpleTypes");
    check(&part, &JsonOptions::default(), &[r#""null""#], &[r#""none""#]);
}

#[test]
fn a_meta_schema_can_be_extended_or_replaced() {
    for (draft, anchor) in
        [("2019-09", r#""$recursiveAnchor": true"#), ("2020-12", r#""$dynamicAnchor": "meta""#)]
    {
        let uri = format!("https://json-schema.org/draft/{draft}/schema");
        let titled = format!(r#"{{{anchor}, "$ref": "{uri}", "required": ["title"]}}"#);
        let (deep, shallow) = (r#"{"title":"","not":{"title":""}}"#, r#"{"title":"","not":{}}"#);
        check(&titled, &JsonOptions::spec(), &[deep], &[shallow]);
        check(&reference(&uri), &with_documents(&[(&uri, r#"{"const": 1}"#)]), &["1"], &["{}"]);
    }
}

#[test]
fn a_fault_in_a_document_names_it_and_counts_only_if_it_is_used() {
    let wrong = with_documents(&[(ADDRESS, r#"{"items": {"type": "whole"}}"#)]);
    let mut at = Location::default();
    (at.document, at.pointer) = (Some(ADDRESS.into()), "/items/type".into());
    assert_eq!(refusal(&reference(ADDRESS), &wrong).location(), Some(&at));

    let malformed = with_documents(&[(ADDRESS, "{")]);
    let error = refusal(&reference(ADDRESS), &malformed);
    assert!(matches!(error, CompileError::Syntax { document: Some(uri), .. } if uri == ADDRESS));
    check(r#"{"const": 1}"#, &malformed, &["1"], &["2"]);
}

#[test]
fn a_dynamic_reference_reaches_back_from_a_document() {
    let list =
        r##"{"items": {"$dynamicRef": "#item"}, "$defs": {"any": {"$dynamicAnchor": "item"}}}"##;
    let options = with_documents(&[("urn:list", list)]);
    let nulls =
        r#"{"$ref": "urn:list", "$defs": {"i": {"$dynamicAnchor": "item", "type": "null"}}}"#;
    check(nulls, &options, &["[null]"], &["[1]"]);
    check(&reference("urn:list"), &options, &["[1]"], &[]);
}
