//! Tekken's files, and names for the special tokens that a tiktoken file lacks.

use maskwright::{
    Constraint, GrammarCompiler, GrammarMatcher, Vocabulary, VocabularyBuilder, VocabularyError,
};
use serde_json::{Value, json};

use crate::support::*;

fn tekken() -> Value {
    let tokens = ["YQ==", "ww==", "IGI=", "Yw=="].into_iter().enumerate();
    let vocab = Value::from_iter(tokens.map(|(rank, it)| json!({"rank": rank, "token_bytes": it})));
    let config =
        json!({"default_vocab_size": 25, "default_num_special_tokens": 22, "version": "v7"});
    json!({"config": config, "vocab": vocab})
}

fn read(file: &Value) -> Result<Vocabulary, VocabularyError> {
    VocabularyBuilder::from_tekken_json(file.to_string().as_bytes())?.stop_tokens([2]).build()
}

#[test]
fn tekken_has_its_special_tokens_first() {
    let vocabulary = read(&tekken()).unwrap();
    assert_eq!(vocabulary.logits_width(), 25);
    let expected: [&[u8]; 6] =
        [b"[TOOL_CALLS]", b"[TOOL_CONTENT]", b"<SPECIAL_21>", b"a", b"\xc3", b" b"];
    assert_eq!([9, 19, 21, 22, 23, 24].map(|id| vocabulary.token_bytes(id).unwrap()), expected);
    assert!(vocabulary.is_special(21) && !vocabulary.is_special(22));

    let mut file = tekken();
    file["special_tokens"] = json!([{"rank": 0, "token_str": "[THINK]"}]);
    let vocabulary = read(&file).unwrap();
    let expected: [&[u8]; 2] = [b"[THINK]", b"<SPECIAL_1>"];
    assert_eq!([0, 1].map(|id| vocabulary.token_bytes(id).unwrap()), expected);
}

#[test]
fn a_damaged_tekken_file_is_refused_with_the_location() {
    for (pointer, value, expected) in [
        ("/config/version", json!("v11"), "/special_tokens"),
        ("/config/default_vocab_size", json!(1_u64 << 40), "/config/default_vocab_size"),
        ("/config/default_vocab_size", json!(27), "/vocab/4"),
        ("/config/default_num_special_tokens", json!(26), "/config/default_num_special_tokens"),
        ("/config/default_num_special_tokens", json!(3), "room for 3"),
        ("/vocab/1/rank", json!(2), "/vocab/1"),
        ("/vocab/1/token_bytes", json!("?"), "/vocab/1, the token is not Base64"),
        ("", json!([]), "/config"),
    ] {
        let mut file = tekken();
        *file.pointer_mut(pointer).unwrap() = value;
        let message = read(&file).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_marker_finds_a_special_token_by_its_name() {
    let build = |id| {
        let builder = VocabularyBuilder::from_tiktoken("PA== 0\n").unwrap().stop_tokens([1]);
        builder.named_special_tokens([("<|python_tag|>", id)]).build()
    };
    let compiler = GrammarCompiler::new(build(5).unwrap());
    let grammar = compiler.compile(&Constraint::literal("<|python_tag|>")).unwrap();
    assert_eq!(allowed(&mut GrammarMatcher::new(&grammar)), [5]);
    assert_eq!(build(0), Err(VocabularyError::IdTaken { token: 0, name: "<|python_tag|>".into() }));
    assert_eq!(build(u32::MAX), Err(VocabularyError::IdTooLarge { token: u32::MAX }));
}
