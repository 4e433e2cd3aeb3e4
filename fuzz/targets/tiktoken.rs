//! Tiktoken files, and masks over whatever vocabulary they hold. The input is a file.

#![no_main]

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use libfuzzer_sys::fuzz_target;
use maskwright::{
    Constraint, GrammarCompiler, GrammarMatcher, GrammarSyntax, JsonOptions, Vocabulary,
    VocabularyBuilder,
};
use maskwright_fuzz::{compilers, laws};

/// Ids from here to the library's own bound are valid, but slow: all below them get a place.
const SLOW_ID: usize = 256;

const SCHEMA: &str = r#"{
    "properties": {"a": {"pattern": "^[a-cé]+$", "maxLength": 3}, "b": {"maximum": 12}},
    "uniqueItems": true
}"#;
const GRAMMAR: &str = r#"start: (/[a-cé]+/ " " | "[" start "]" | %json {"type": "string"})*"#;

fuzz_target!(|file: &str| {
    let mut numbers = file.split_whitespace().filter_map(|field| field.parse().ok());
    if numbers.any(|id| (SLOW_ID..Vocabulary::MAX_LOGITS_WIDTH).contains(&id)) {
        return;
    }
    let file = file.trim_start_matches('\u{feff}');
    let vocabulary = read(file);
    let saved_on_windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
    assert_eq!(vocabulary, read(&saved_on_windows));
    let Ok(vocabulary) = vocabulary else { return };

    for field in Vec::from_iter(file.split_whitespace()).chunks(2) {
        let bytes = vocabulary.token_bytes(field[1].parse().unwrap()).unwrap();
        let spelling = field[0].trim_end_matches('=');
        assert!(spelling.is_empty() || BASE64_STANDARD_NO_PAD.encode(bytes) == spelling);
    }

    let compiler = GrammarCompiler::with_options(vocabulary, compilers::options(1 << 20));
    let mut rng = fastrand::Rng::with_seed(file.len() as u64);
    let constraint = match rng.u8(..3) {
        0 => Constraint::json_schema(SCHEMA, &JsonOptions::default()),
        1 => Constraint::json_schema(SCHEMA, &JsonOptions::spec()),
        _ => Constraint::grammar(GRAMMAR, GrammarSyntax::Lark),
    };
    let mut matcher = GrammarMatcher::new(&compiler.compile(&constraint).unwrap());
    for _ in 0..16 {
        let Ok(allowed) = laws::allowed(&mut matcher) else { break };
        laws::check_against_oracle(&matcher, &allowed);
        matcher.accept_token(rng.choice(allowed).unwrap()).unwrap();
    }
});

fn read(file: &str) -> Result<Vocabulary, String> {
    let builder = VocabularyBuilder::from_tiktoken(file).map_err(|error| error.to_string())?;
    Ok(builder.stop_tokens([0]).build().unwrap())
}
