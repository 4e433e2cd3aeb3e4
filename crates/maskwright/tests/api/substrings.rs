//! Quoting a text by characters, words or chunks.

use maskwright::{Constraint, GrammarChecker, GrammarMatcher, Limit, Limits, MatchError};

use crate::support::*;

const TEXT: &str = "The café opens at 12, and the cafés close at 10.";

#[track_caller]
fn check(constraint: &Constraint, valid: &[&str], invalid: &[&str]) {
    let grammar = COMPILER.compile(constraint).unwrap();
    for (text, is_valid) in verdicts(valid, invalid) {
        assert_eq!(completes(&grammar, text), is_valid, "{text:?}");
    }
}

/// Its automaton is large enough to be sparse.
fn long_text(entries: usize) -> String {
    numbered("Entry @ is followed by №@+, quite obviously.", entries, "\n")
}

#[test]
fn a_run_starts_and_ends_between_chunks() {
    check(&Constraint::substring(TEXT), &["", TEXT, "fé op", "at «12», a"], &["The cafés", "x"]);
    let words = Constraint::substring_of_words(TEXT);
    check(&words, &["", TEXT, " café ", "cafés", ", and"], &["caf", "2,", "the café", "at 1"]);
    let chunks = Constraint::substring_of_chunks(["a", "", "ab", "b.", "a"]);
    check(&chunks, &["", "a", "aab", "abb.a", "b."], &["aa", "b", "ab.", "aba"]);
}

#[test]
fn an_empty_text_has_one_substring() {
    check(&Constraint::substring(""), &[""], &["a"]);
    check(&Constraint::substring_of_words(""), &[""], &["a"]);
    check(&Constraint::substring_of_chunks([""; 0]), &[""], &["a"]);
}

#[test]
fn the_text_means_itself() {
    check(&Constraint::substring(".*<pad>"), &[".*", "<pad>"], &["ab", "«<pad>»"]);
}

#[test]
fn a_substring_is_a_part_like_any_other() {
    let quote = Constraint::substring_of_words(&long_text(50));
    let line = Constraint::sequence([Constraint::literal("> "), quote, Constraint::literal(";")]);
    let valid = ["> ;", "> 7 is followed;> №«12», quite;"];
    check(&line.repeat(1..=2), &valid, &["> 7 is followed by №9;", "> ;> ;> ;"]);
}

#[test]
fn the_rest_of_a_chunk_is_forced() {
    let forced = |constraint, text| after_bytes(start(constraint), text).forced_bytes();
    let words = &Constraint::substring_of_words(&long_text(50));
    assert_eq!(forced(words, "quite o"), b"bviously");
    assert_eq!(forced(words, "quite"), b"");
    assert_eq!(forced(&Constraint::substring(TEXT), "op"), b"");
}

#[test]
fn a_budget_keeps_out_the_chunks_that_would_not_fit() {
    let mut matcher = start(&Constraint::substring_of_words(&long_text(50)));
    matcher.set_token_budget("quite obviously".len()).unwrap();
    matcher.accept_tokens(&byte_tokens("quite ")).unwrap();
    assert_eq!(allowed(&mut matcher), [STOP, OTHER_STOP]);

    let sentences = Constraint::substring_of_chunks(["It is late. ", "Go home."]);
    let mut matcher = after_bytes(start(&sentences), "It is");
    assert_eq!(matcher.completion().unwrap(), b" late. ");
    assert_eq!(
        matcher.set_token_budget(7),
        Err(MatchError::BudgetTooSmall { given: 7, needed: 8 })
    );
}

#[test]
fn a_long_text_compiles_within_the_default_limits() {
    let prose = long_text(4200);
    let chinese = (0..50_000u32).map(|n| 0x4E00 + (n.wrapping_mul(n).wrapping_mul(40_503) >> 20));
    let chinese = String::from_iter(chinese.filter_map(char::from_u32));
    assert!(prose.len() > 200_000);
    for (constraint, text) in [
        (Constraint::substring(&prose), "try 4000 is"),
        (Constraint::substring_of_words(&prose), "Entry 4000 is"),
        (Constraint::substring(&chinese), &chinese[90_000..90_030]),
    ] {
        let grammar = COMPILER.compile(&constraint).unwrap();
        assert!(completes(&grammar, text));
        assert!(!takes_bytes(&mut GrammarMatcher::new(&grammar), &text.repeat(2)));
    }
}

#[test]
fn a_huge_text_meets_a_limit() {
    let huge = Constraint::substring(&"a".repeat(16 << 20));
    assert_eq!(limit_in(GrammarChecker::new().check(&huge)), Some(Limit::CompileWork));
    let compiler = limited(Limits::default().source_size(3));
    let limit = |chunks| limit_in(compiler.compile(&Constraint::substring_of_chunks(chunks)));
    assert_eq!((limit(["a", "bc"]), limit(["ab", "cd"])), (None, Some(Limit::SourceSize)));
}
