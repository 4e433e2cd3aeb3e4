//! Small vocabularies that are harder than real ones, and limits that keep an execution short.

use std::sync::LazyLock;

use maskwright::{CompilerOptions, GrammarCompiler, Precompute, Vocabulary};

/// Each byte is the token of its own value. The markers follow, and this is the first of them.
pub const STOP: u32 = 256;
const MARKERS: [&str; 6] =
    ["</s>", "<think>", "</think>", "<tool_call>", "</tool_call>", "[TOOL_CALLS]"];

/// As real tokenizers split text. Masks take shortcuts if there are no others.
const WORDS: &[u8] = b"true|null|fal|ab|ba|aa|abc|foo|bar|name|aaaaaaaaaaaaaaaaaaaaaaaa|00|10|12|\
    255|2024| a|  |\n  |                              |{\"|\":|\": \"|\",\"|\", \"|\"}|\"]|\"\"|\
    [[|]]|[]|{}|}}|],|},{\"|\\\"|\\\\|</|\xC3\xA9|\xE2\x82\xAC|\xF0\x9F|\x98\x80";

/// Tokens that span several elements, or split a character or an escape.
const STRADDLERS: &[u8] = b"a\"|a\":|\"a\"|\"a\":1|b\",\"a|,\"b\":|1,|1,1|1]|0}|1.5|1e|e-1|-0|\
    [1,2]|null,null|e,t|\"a\",\"a\"|\\u|\\u00|61\"|\\ud83d|\\n\"|\xA9\"|a\xC3|\xAC\xE2|a b|a\n|\
    x<|><|>{\"|}<|</think|>a|a";

/// Its caches are small, so that a run also meets eviction.
pub static COMPILER: LazyLock<GrammarCompiler> = LazyLock::new(|| {
    GrammarCompiler::with_options(vocabulary(&[WORDS, STRADDLERS]), options(1 << 20))
});

/// The paths that [`COMPILER`] does not take: the shortcuts for words, and no caches at all.
pub static OTHER_COMPILERS: LazyLock<[GrammarCompiler; 2]> = LazyLock::new(|| {
    [
        GrammarCompiler::with_options(vocabulary(&[WORDS]), options(1 << 20)),
        GrammarCompiler::with_options(vocabulary(&[WORDS, STRADDLERS]), options(0)),
    ]
});

pub fn options(cache_bytes: usize) -> CompilerOptions {
    let mut options = CompilerOptions::default();
    options.precompute = Precompute::None;
    options.grammar_cache_bytes = cache_bytes;
    options.pattern_cache_bytes = cache_bytes;
    options.lexeme_cache_bytes = cache_bytes;
    options.mask_cache_bytes = cache_bytes;
    options.limits.compile_work = 400_000;
    options.limits.step_work = 20_000;
    options
}

fn vocabulary(lists: &[&[u8]]) -> Vocabulary {
    let bytes = (0..=255).map(|byte| vec![byte]);
    let pieces = lists.iter().flat_map(|list| list.split(|&byte| byte == b'|')).map(Vec::from);
    Vocabulary::builder(bytes.chain(MARKERS.map(Vec::from)).chain(pieces).collect())
        .special_tokens((STOP..).take(MARKERS.len()))
        .stop_tokens([STOP])
        .build()
        .unwrap()
}
