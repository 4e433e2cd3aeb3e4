//! A small vocabulary, and ways to ask what a schema takes.

use std::sync::LazyLock;

use maskwright::{
    CompileError, CompiledGrammar, CompilerOptions, Constraint, GrammarCompiler, GrammarMatcher,
    JsonOptions, Vocabulary, VocabularyBuilder,
};

/// Each byte is the token of its own number, and these follow.
pub const STOP: u32 = 256;
pub const OTHER_STOP: u32 = 257;
pub const SPECIAL: u32 = 258;
const PIECES: [&str; 13] = [
    "</s>", "<end>", "<pad>", "true", "null", "{\"", "\":", "\": \"", "\", \"", "\"}", "],", "12",
    "\n  ",
];

pub static COMPILER: LazyLock<GrammarCompiler> =
    LazyLock::new(|| GrammarCompiler::new(vocabulary().build().unwrap()));

pub fn vocabulary() -> VocabularyBuilder {
    let tokens = (0..=255).map(|byte| vec![byte]).chain(PIECES.map(Vec::from));
    Vocabulary::builder(tokens.collect()).special_tokens([SPECIAL]).stop_tokens([STOP, OTHER_STOP])
}

/// A compiler with caches of its own.
pub fn compiler_with(change: impl FnOnce(&mut CompilerOptions)) -> GrammarCompiler {
    let options = changed(CompilerOptions::default(), change);
    GrammarCompiler::with_options(vocabulary().build().unwrap(), options)
}

pub fn token(text: &str) -> u32 {
    let vocabulary = COMPILER.vocabulary();
    let mut ids = 0..vocabulary.logits_width() as u32;
    ids.find(|&id| vocabulary.token_bytes(id) == Some(text.as_bytes())).unwrap()
}

pub fn presets() -> [JsonOptions; 2] {
    [JsonOptions::default(), JsonOptions::spec()]
}

pub fn changed<T>(mut options: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut options);
    options
}

#[track_caller]
pub fn compile(schema: &str, options: &JsonOptions) -> CompiledGrammar {
    match COMPILER.compile_json_schema(schema, options) {
        Ok(grammar) => grammar,
        Err(error) => panic!("{error}\n{schema:.1000}"),
    }
}

#[track_caller]
pub fn refusal(schema: &str, options: &JsonOptions) -> CompileError {
    COMPILER.compile_json_schema(schema, options).expect_err(schema)
}

#[track_caller]
pub fn start(constraint: &Constraint) -> GrammarMatcher {
    GrammarMatcher::new(&COMPILER.compile(constraint).unwrap())
}

/// A matcher under the default preset that has taken `text`.
#[track_caller]
pub fn matcher_after(schema: &str, text: &str) -> GrammarMatcher {
    let mut matcher = GrammarMatcher::new(&compile(schema, &JsonOptions::default()));
    text.bytes().for_each(|byte| matcher.accept_token(byte.into()).unwrap());
    matcher
}

pub fn tokens_in(mask: &[u32]) -> Vec<u32> {
    let ids = 0..32 * mask.len() as u32;
    ids.filter(|&id| mask[id as usize / 32] >> (id % 32) & 1 == 1).collect()
}

/// The tokens in the next mask, which must be those that the matcher takes one by one.
#[track_caller]
pub fn allowed(matcher: &mut GrammarMatcher) -> Vec<u32> {
    let mut mask = vec![u32::MAX; matcher.grammar().vocabulary().mask_words()];
    matcher.fill_next_token_bitmask(&mut mask).unwrap();
    let (set, ids) = (tokens_in(&mask), 0..32 * mask.len() as u32);
    assert_eq!(set, Vec::from_iter(ids.filter(|&id| matcher.allows_token(id))));
    set
}

/// Whether a sampler that obeys the masks can write the text and stop.
#[track_caller]
pub fn completes(grammar: &CompiledGrammar, text: &str) -> bool {
    let mut matcher = GrammarMatcher::new(grammar);
    text.bytes()
        .map(u32::from)
        .chain([STOP])
        .all(|token| allowed(&mut matcher).contains(&token) && matcher.accept_token(token).is_ok())
}

#[track_caller]
pub fn check(schema: &str, options: &JsonOptions, accepted: &[&str], rejected: &[&str]) {
    let grammar = compile(schema, options);
    for (texts, verdict) in [(accepted, true), (rejected, false)] {
        for text in texts {
            assert_eq!(completes(&grammar, text), verdict, "{text}\n{schema:.1000}\n{options:?}");
        }
    }
}
