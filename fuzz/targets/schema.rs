//! JSON and JSON Schema. The input is a schema.
//!
//! A schema and its negation must split all documents between them, and a narrower option must
//! write nothing that `spec()` refuses.

#![no_main]

use libfuzzer_sys::fuzz_target;
use maskwright::{CompileError, JsonOptions, PropertyOrder};
use maskwright_fuzz::compilers::COMPILER;
use maskwright_fuzz::walk::Walker;
use maskwright_fuzz::{json_mutation, laws, mutate_as_json};
use serde_json::Value;

const NEGATION: &str = r#"{"not": {"$ref": "https://example.com/negated"}}"#;

mutate_as_json!();

fuzz_target!(|source: &str| {
    let compiled = COMPILER.compile_json_schema(source, &JsonOptions::spec());
    let Ok(schema) = serde_json::from_str::<Value>(source) else { return };
    match &compiled {
        Ok(_) | Err(CompileError::Unsatisfiable { .. }) => {}
        Err(error @ CompileError::Syntax { .. }) => panic!("{error}, but the text is JSON"),
        Err(error) => {
            // Of a repeated key, `schema` has only the last value.
            let is_whole = schema.to_string().len() == source.len();
            let place = schema.pointer(&error.location().unwrap().pointer);
            return assert!(place.is_some() || !is_whole, "no such place: {error}");
        }
    }

    let mut with_document = JsonOptions::spec();
    with_document.documents.insert("https://example.com/negated".into(), source.into());
    let negated = COMPILER.compile_json_schema(NEGATION, &with_document);

    let mut walker = Walker::new(source);
    let mut narrow = JsonOptions::default();
    narrow.openapi = false;
    if walker.rng.bool() {
        narrow.property_order = PropertyOrder::Declared;
    }
    let narrowed = COMPILER.compile_json_schema(source, &narrow);
    if let Err(error @ CompileError::Unsatisfiable { .. }) = &narrowed {
        assert!(compiled.is_err(), "only with narrower options, {error}");
    }

    // A doubtful string of a subset format may be on neither side, and so may `1.0` in draft 4.
    let has = |word| source.contains(word);
    let is_exact = !(has("format") || has("$schema") && has("integer"));
    let check_sides = |text: &str| match [&compiled, &negated].map(|it| laws::verdict(it, text)) {
        [Some(true), Some(true)] => panic!("the schema and its negation both take {text}"),
        [Some(false), Some(false)] if is_exact => panic!("neither side takes {text}"),
        [verdict, _] => verdict,
    };
    for (grammar, is_valid) in [(&compiled, true), (&narrowed, true), (&negated, false)] {
        let Ok(grammar) = grammar else { continue };
        let walk = walker.walk(grammar);
        if walk.is_complete {
            let text = str::from_utf8(&walk.text).unwrap();
            serde_json::from_str::<Value>(text).expect(text);
            assert_ne!(check_sides(text), Some(!is_valid), "{text}");
        }
    }
    // The schema's own bounds, constants and examples are the documents nearest to its edge.
    for part in walker.rng.choose_multiple(json_mutation::parts(&schema), 12) {
        check_sides(&part.to_string());
    }
});
