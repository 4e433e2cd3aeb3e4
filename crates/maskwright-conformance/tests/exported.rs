//! Schemas that Pydantic 2.14 and Zod 4.6 exported from model-written classes, one a line.

use fastrand::Rng;
use maskwright::{GrammarCompiler, JsonOptions};
use maskwright_conformance::walk::Walker;
use maskwright_conformance::{Validator, vocabularies};

fn walks_end_in_valid_documents(lines: &str) {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1000));
    for line in lines.lines() {
        let schema = serde_json::from_str(line).unwrap();
        let grammar = compiler.compile_json_schema(line, &JsonOptions::default()).expect(line);
        let (walker, validator) =
            (Walker::new(&grammar, &schema), Validator::new(&schema).unwrap());
        for seed in 0..100 {
            let text = walker.walk(&mut Rng::with_seed(seed)).expect(line).expect(line);
            assert_eq!(validator.check(&text), Ok(()), "{line}\n{}", text.escape_ascii());
        }
    }
}

#[test]
fn pydantic() {
    walks_end_in_valid_documents(include_str!("exported/pydantic.jsonl"));
}

#[test]
fn zod() {
    walks_end_in_valid_documents(include_str!("exported/zod.jsonl"));
}
