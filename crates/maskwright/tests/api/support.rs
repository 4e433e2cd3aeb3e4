//! Small vocabularies, short names for constraints, and ways to ask what a constraint takes.

use std::sync::LazyLock;

use maskwright::{
    CompileError, CompiledGrammar, CompilerOptions, Constraint, GrammarCompiler, GrammarMatcher,
    GrammarSyntax, JsonOptions, Limit, Limits, MatchError, Vocabulary, VocabularyBuilder,
};

/// Each byte is the token of its own number, and these follow.
pub const STOP: u32 = 256;
pub const OTHER_STOP: u32 = 257;
pub const SPECIAL: u32 = 258;
const PIECES: [&str; 13] = [
    "</s>", "<end>", "<pad>", "true", "null", "{\"", "\":", "\": \"", "\", \"", "\"}", "],", "12",
    "\n  ",
];

pub const TOO_MUCH_WORK: MatchError = MatchError::LimitExceeded(Limit::StepWork);
pub const TOO_DEEP: MatchError = MatchError::LimitExceeded(Limit::OutputDepth);

pub static COMPILER: LazyLock<GrammarCompiler> = LazyLock::new(|| compiler_for(vocabulary()));

/// A token for each byte, and then the pieces, of which the first is [`STOP`].
pub fn bytes_and(pieces: &[&str]) -> VocabularyBuilder {
    let tokens = (0..=255).map(|byte| vec![byte]).chain(pieces.iter().map(|&piece| piece.into()));
    Vocabulary::builder(tokens.collect()).stop_tokens([STOP])
}

/// These tokens alone, of which the first stops.
pub fn only(tokens: &[&str]) -> VocabularyBuilder {
    Vocabulary::builder(tokens.iter().map(|&token| token.into()).collect()).stop_tokens([0])
}

pub fn vocabulary() -> VocabularyBuilder {
    bytes_and(&PIECES).special_tokens([SPECIAL]).stop_tokens([STOP, OTHER_STOP])
}

pub fn compiler_for(vocabulary: VocabularyBuilder) -> GrammarCompiler {
    GrammarCompiler::new(vocabulary.build().unwrap())
}

/// Its tokens are the bytes, a stop token, and then these special tokens.
pub fn compiler_with_special(special: &[&str]) -> GrammarCompiler {
    let vocabulary = bytes_and(&[&["<|end|>"], special].concat());
    compiler_for(vocabulary.special_tokens(STOP..=STOP + special.len() as u32))
}

/// Like [`COMPILER`], but with caches of its own.
pub fn compiler_with(options: CompilerOptions) -> GrammarCompiler {
    GrammarCompiler::with_options(vocabulary().build().unwrap(), options)
}

pub fn limited(limits: Limits) -> GrammarCompiler {
    compiler_with(CompilerOptions::default().limits(limits))
}

pub fn token_in(vocabulary: &Vocabulary, text: &str) -> u32 {
    let mut ids = 0..vocabulary.logits_width() as u32;
    ids.find(|&id| vocabulary.token_bytes(id) == Some(text.as_bytes())).unwrap()
}

pub fn token(text: &str) -> u32 {
    token_in(COMPILER.vocabulary(), text)
}

pub fn byte_tokens(text: &str) -> Vec<u32> {
    text.bytes().map(u32::from).collect()
}

/// Like many real tokenizers, this finds special tokens in any text.
pub fn longest_matches(vocabulary: &Vocabulary, text: &str) -> Vec<u32> {
    let (mut rest, mut tokens) = (text.as_bytes(), Vec::new());
    let (ids, bytes_of) = (0..vocabulary.logits_width() as u32, |id| vocabulary.token_bytes(id));
    while let Some(token) = ids.clone().rfind(|&id| rest.starts_with(bytes_of(id).unwrap())) {
        rest = &rest[bytes_of(token).unwrap().len()..];
        tokens.push(token);
    }
    tokens
}

pub fn presets() -> [JsonOptions; 2] {
    [JsonOptions::default(), JsonOptions::spec()]
}

pub fn json_schema(text: &str) -> Constraint {
    Constraint::json_schema(text, &JsonOptions::default())
}

pub fn spec_schema(text: &str) -> Constraint {
    Constraint::json_schema(text, &JsonOptions::spec())
}

pub fn gbnf(text: &str) -> Constraint {
    Constraint::grammar(text, GrammarSyntax::Gbnf)
}

pub fn ebnf(text: &str) -> Constraint {
    Constraint::grammar(text, GrammarSyntax::Ebnf)
}

pub fn lark(text: &str) -> Constraint {
    Constraint::grammar(text, GrammarSyntax::Lark)
}

pub fn tag_with_format(format: &str) -> Constraint {
    Constraint::structural_tag(&format!(r#"{{"format": {format}}}"#), &JsonOptions::default())
}

pub fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), middle, &close.repeat(depth)].concat()
}

/// `count` copies of the template, each with its number for `@` and the next one for `@+`.
pub fn numbered(template: &str, count: usize, separator: &str) -> String {
    let copy = |n: usize| template.replace("@+", &(n + 1).to_string()).replace('@', &n.to_string());
    Vec::from_iter((0..count).map(copy)).join(separator)
}

pub fn on_a_stack_of<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    std::thread::Builder::new().stack_size(bytes).spawn(work).unwrap().join().unwrap()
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

/// The limit that a compile ran into. It must not have failed for another reason.
#[track_caller]
pub fn limit_in<T>(outcome: Result<T, CompileError>) -> Option<Limit> {
    match outcome.err()? {
        CompileError::LimitExceeded { limit, .. } => Some(limit),
        error => panic!("{error}"),
    }
}

#[track_caller]
pub fn start_on(compiler: &GrammarCompiler, constraint: &Constraint) -> GrammarMatcher {
    GrammarMatcher::new(&compiler.compile(constraint).unwrap())
}

#[track_caller]
pub fn start(constraint: &Constraint) -> GrammarMatcher {
    start_on(&COMPILER, constraint)
}

/// The matcher once it has taken `text` as one step.
#[track_caller]
pub fn after_bytes(mut matcher: GrammarMatcher, text: impl AsRef<[u8]>) -> GrammarMatcher {
    matcher.accept_bytes(text.as_ref()).unwrap();
    matcher
}

/// A matcher under the default preset that has taken `text`, a token for each byte.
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

/// The tokens in the next mask.
pub fn next_mask(matcher: &mut GrammarMatcher) -> Result<Vec<u32>, MatchError> {
    let mut mask = vec![u32::MAX; matcher.grammar().vocabulary().mask_words()];
    matcher.fill_next_token_bitmask(&mut mask).map(|()| tokens_in(&mask))
}

/// The tokens in the next mask, which must be those that the matcher takes one by one.
#[track_caller]
pub fn allowed(matcher: &mut GrammarMatcher) -> Vec<u32> {
    let set = next_mask(matcher).unwrap();
    let ids = 0..32 * matcher.grammar().vocabulary().mask_words() as u32;
    assert_eq!(set, Vec::from_iter(ids.filter(|&id| matcher.allows_token(id))));
    set
}

/// Whether the matcher takes the text as one step, and may then stop. This fills no mask.
pub fn takes_bytes(matcher: &mut GrammarMatcher, text: &str) -> bool {
    matcher.accept_bytes(text.as_bytes()).is_ok() && matcher.can_stop()
}

/// Whether a sampler that obeys the masks can write the text and stop. Each byte is a token, but
/// `«text»` is the one token of that text.
pub fn completes(grammar: &CompiledGrammar, text: &str) -> bool {
    let step = |matcher: &mut GrammarMatcher, token| {
        let is_allowed = allowed(matcher).contains(&token);
        assert_eq!(matcher.accept_token(token).is_ok(), is_allowed, "token {token} of {text:?}");
        is_allowed
    };
    let mut tokens =
        text.split(['«', '»']).enumerate().flat_map(|(index, piece)| match index % 2 {
            0 => byte_tokens(piece),
            _ => vec![token_in(grammar.vocabulary(), piece)],
        });
    let mut matcher = GrammarMatcher::new(grammar);
    tokens.all(|token| step(&mut matcher, token)) && {
        let can_stop = matcher.is_stopped() || matcher.can_stop();
        assert_eq!(step(&mut matcher, STOP), can_stop, "the end of {text:?}");
        can_stop
    }
}

/// Each case, and whether it should pass.
pub fn verdicts<T: Copy>(accepted: &[T], rejected: &[T]) -> impl Iterator<Item = (T, bool)> {
    accepted.iter().map(|&case| (case, true)).chain(rejected.iter().map(|&case| (case, false)))
}

#[track_caller]
pub fn check(schema: &str, options: &JsonOptions, accepted: &[&str], rejected: &[&str]) {
    let grammar = compile(schema, options);
    for (text, verdict) in verdicts(accepted, rejected) {
        assert_eq!(completes(&grammar, text), verdict, "{text}\n{schema:.1000}\n{options:?}");
    }
}
