//! What can go wrong with no threads, no operating system and a `usize` of 32 bits. These tests and
//! those of `cases` also run as WebAssembly.

use maskwright::{CompilerOptions, Constraint, JsonOptions, Limit, Limits, Precompute, Whitespace};
#[cfg(target_family = "wasm")]
use wasm_bindgen_test::wasm_bindgen_test as test;

use crate::support::*;

#[test]
fn each_kind_of_constraint_masks_logits() {
    let compact = JsonOptions::default().whitespace(Whitespace::Compact);
    for constraint in [
        Constraint::json_schema(r#"{"enum": [7, 8]}"#, &compact),
        Constraint::regex("[78]"),
        gbnf("root ::= [78]"),
        lark("start: \"7\" | \"8\""),
    ] {
        let mut mask = vec![0; COMPILER.vocabulary().mask_words()];
        start(&constraint).fill_next_token_bitmask(&mut mask).unwrap();
        let mut logits = vec![0.0; COMPILER.vocabulary().logits_width()];
        maskwright::apply_token_bitmask(&mut logits, &mask);
        let left = (0..logits.len()).filter(|&token| logits[token] == 0.0);
        assert_eq!(Vec::from_iter(left), [b'7', b'8'].map(usize::from));
    }
}

#[test]
fn work_for_a_pool_is_done_with_or_without_threads() {
    let compiler = compiler_with(CompilerOptions::default().precompute(Precompute::All));
    let schema = json_schema(r#"{"type": "string", "pattern": "^[a-c]{2}[0-9]+$"}"#);
    let mut matcher = after_bytes(start_on(&compiler, &schema), "\"");
    let (mut matchers, words) = (vec![matcher.clone(); 256], compiler.vocabulary().mask_words());
    let mut masks = vec![0; matchers.len() * words];
    let outcomes =
        compiler.fill_next_token_bitmasks(&mut Vec::from_iter(&mut matchers), &mut masks, words);
    assert!(outcomes.iter().all(Result::is_ok));
    let expected = allowed(&mut matcher);
    assert!(
        expected.contains(&token("a")) && masks.chunks(words).all(|it| tokens_in(it) == expected)
    );
}

#[test]
#[cfg(feature = "tokenizers")]
fn a_tokenizer_file_is_read() {
    let file = r#"{"version": "1.0", "decoder": {"type": "ByteLevel", "add_prefix_space": false},
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
        "model": {"type": "BPE", "vocab": {"!": 0, "a": 1, "Ġb": 2}, "merges": []}}"#;
    let builder = maskwright::VocabularyBuilder::from_tokenizer_json(file.as_bytes()).unwrap();
    let mut matcher = start_on(&compiler_for(builder.stop_tokens([0])), &Constraint::regex(" b"));
    assert_eq!(allowed(&mut matcher), [2]);
}

#[test]
fn counts_past_32_bits_do_not_wrap() {
    let options = JsonOptions::spec();
    check(r#"{"maxLength": 4294967297}"#, &options, &[r#""ab""#], &[]);
    check(r#"{"maxItems": 4294967297}"#, &options, &["[1,2]"], &[]);
    check(r#"{"minLength": 4294967297}"#, &options, &[], &[r#""ab""#]);
    check(r#"{"minItems": 4294967297}"#, &options, &[], &["[1,2]"]);
    check(r#"{"minProperties": 4294967296}"#, &options, &[], &["{}"]);
}

#[test]
fn a_limit_past_32_bits_does_not_wrap() {
    let compiler = limited(Limits::default().step_work(1 << 32));
    let matcher = start_on(&compiler, &json_schema(r#"{"type": "array", "minItems": 1}"#));
    assert_eq!(matcher.completion().map(|text| text.len()), Ok("[0]".len()));
}

#[test]
fn work_past_32_bits_does_not_wrap() {
    let items = numbered("true", 1 << 16, ",");
    let schema = format!(r#"{{"not": {{"prefixItems": [{items}, false]}}, "type": "array"}}"#);
    assert_eq!(limit_in(COMPILER.compile(&spec_schema(&schema))), Some(Limit::CompileWork));
}
