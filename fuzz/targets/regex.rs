//! Both dialects of regex, each against another engine. The input is a pattern, and after it any
//! number of texts, each behind a NUL.

#![no_main]

use libfuzzer_sys::fuzz_target;
use maskwright::{Constraint, JsonOptions, Whitespace};
use maskwright_fuzz::compilers::COMPILER;
use maskwright_fuzz::laws;
use maskwright_fuzz::walk::Walker;
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_syntax::hir::{Hir, Look};
use serde_json::json;

/// The oracle for ECMA-262 backtracks, so it gets only short texts.
const BACKTRACKED_CHARS: usize = 8;

fuzz_target!(|input: &str| {
    let mut fields = input.split('\0');
    let pattern = fields.next().unwrap();
    let texts = Vec::from_iter(fields.map(String::from));
    check_regex(pattern, texts.clone());
    check_schema_pattern(pattern, texts);
});

fn check_regex(pattern: &str, mut texts: Vec<String>) {
    let compiled = COMPILER.compile(&Constraint::regex(pattern));
    match &compiled {
        Ok(grammar) => {
            let walk = Walker::new(pattern).walk(grammar);
            texts.extend(walk.is_complete.then(|| String::from_utf8(walk.text).unwrap()));
        }
        Err(error) => laws::check_position(error, pattern),
    }
    if laws::verdict(&compiled, "").is_some()
        && let Some(oracle) = whole_text_oracle(pattern.strip_prefix('\u{feff}').unwrap_or(pattern))
    {
        let mut cache = oracle.create_cache();
        for text in texts.iter().flat_map(|text| neighbours(text)) {
            let is_match = oracle.is_match(&mut cache, &text);
            assert_ne!(laws::verdict(&compiled, &text), Some(!is_match), "the regex on {text:?}");
        }
    }
}

fn check_schema_pattern(pattern: &str, mut texts: Vec<String>) {
    let schema = json!({"type": "string", "pattern": pattern}).to_string();
    let mut options = JsonOptions::spec();
    options.whitespace = Whitespace::AtMost(0);
    let compiled = COMPILER.compile_json_schema(&schema, &options);
    if let Ok(grammar) = &compiled {
        let walk = Walker::new(pattern).walk(grammar);
        texts.extend(walk.is_complete.then(|| serde_json::from_slice(&walk.text).unwrap()));
    }
    if laws::verdict(&compiled, "").is_some()
        && is_quick_to_backtrack(pattern)
        && let Ok(oracle) = regress::Regex::with_flags(pattern, "u")
    {
        texts.retain(|text| text.chars().count() <= BACKTRACKED_CHARS);
        for text in texts.iter().flat_map(|text| neighbours(text)) {
            let is_match = oracle.find(&text).is_some();
            let verdict = laws::verdict(&compiled, &json!(text).to_string());
            assert_ne!(verdict, Some(!is_match), "the schema's pattern on {text:?}");
        }
    }
}

/// `None` if the automaton is too large.
fn whole_text_oracle(pattern: &str) -> Option<PikeVM> {
    let hir = regex_syntax::ParserBuilder::new().nest_limit(1000).build().parse(pattern).unwrap();
    let whole = Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
    let config = thompson::Config::new().nfa_size_limit(Some(1 << 17));
    PikeVM::new_from_nfa(thompson::Compiler::new().configure(config).build_from_hir(&whole).ok()?)
        .ok()
}

/// Whether it has few repeats, and small counts.
fn is_quick_to_backtrack(pattern: &str) -> bool {
    let is_count = |brace: &str| brace.bytes().take_while(u8::is_ascii_digit).count() > 1;
    pattern.matches(['*', '+', '{']).count() <= 4 && !pattern.split('{').skip(1).any(is_count)
}

/// The text, and those that lack or double one of its first characters.
fn neighbours(text: &str) -> impl Iterator<Item = String> {
    let edits = text.char_indices().take(6).flat_map(|(at, c)| {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        [format!("{before}{after}"), format!("{before}{c}{c}{after}")]
    });
    edits.chain([text.into()])
}
