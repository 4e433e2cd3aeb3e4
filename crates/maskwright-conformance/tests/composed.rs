//! Typed composition: masks equal the oracle's where literals, JSON values and free text meet.

use std::path::Path;

use fastrand::Rng;
use maskwright::{
    CompileError, CompiledGrammar, CompilerOptions, Constraint, GrammarCompiler, GrammarMatcher,
    GrammarSyntax, JsonOptions, Vocabulary, Whitespace,
};
use maskwright_conformance::stubborn::Stubborn;
use maskwright_conformance::walk::{check_mask, is_set, tokens_in};
use maskwright_conformance::{Floor, completes, generate, replay_with_oracle, seeds, vocabularies};

const TEXTS: [&str; 12] = ["", ",", ", ", "]", "}", "\"", "\":", "\n", "a", "ab", "1", "山"];

fn constraint(rng: &mut Rng, depth: u32) -> Constraint {
    let text = |rng: &mut Rng| TEXTS[rng.usize(..TEXTS.len())];
    let parts =
        |rng: &mut Rng| Vec::from_iter((0..rng.u8(2..4)).map(|_| constraint(rng, depth - 1)));
    match rng.u8(if depth == 0 { 0..6 } else { 4..12 }) {
        0 => Constraint::literal(text(rng)),
        1 => Constraint::choice([text(rng), text(rng), text(rng)]),
        2 => Constraint::text_until(["ab", "aa", "\"", "山"][rng.usize(..4)]),
        3 => Constraint::text_until_within(["a\"", "11"][rng.usize(..2)], rng.u32(..4)),
        4 | 5 => {
            let schema =
                if rng.bool() { generate::record_schema(rng, 1) } else { generate::schema(rng, 1) };
            let options = if rng.bool() { JsonOptions::spec() } else { JsonOptions::default() };
            Constraint::json_schema(&schema.to_string(), &options)
        }
        6..9 => Constraint::sequence(parts(rng)),
        9 => Constraint::one_of(parts(rng)),
        10 => constraint(rng, depth - 1).repeat(rng.u64(..2)..),
        _ => constraint(rng, depth - 1).repeat(rng.u64(..3)..rng.u64(3..200)),
    }
}

fn with_mask_caches(vocabulary: Vocabulary, bytes: usize) -> GrammarCompiler {
    let options = CompilerOptions::default().mask_cache_bytes(bytes).lexeme_cache_bytes(bytes);
    GrammarCompiler::with_options(vocabulary, options)
}

fn masks_equal_the_oracle(vocabulary: Vocabulary, cache_bytes: usize, count: u64) {
    let compiler = with_mask_caches(vocabulary, cache_bytes);
    let mut mask = vec![0; compiler.vocabulary().mask_words()];
    let mut compiled = Floor::percent(80);
    for seed in seeds(count) {
        let rng = &mut Rng::with_seed(seed);
        let constraint = constraint(rng, 1 + seed as u32 % 2);
        let grammar = match compiler.compile(&constraint) {
            Err(CompileError::Unsatisfiable { .. } | CompileError::Unsupported { .. }) => None,
            outcome => Some(outcome.unwrap()),
        };
        let Some(grammar) = compiled.count(grammar) else { continue };
        for _ in 0..3 {
            let (mut matcher, mut text) = (GrammarMatcher::new(&grammar), Vec::new());
            while matcher.steps() < 25 && !matcher.is_stopped() {
                let filled =
                    matcher.fill_next_token_bitmask(&mut mask).map_err(|error| error.to_string());
                let verdict = filled.and_then(|()| check_mask(&matcher, &mask));
                assert_eq!(verdict, Ok(()), "{constraint:?}\nafter {}", text.escape_ascii());
                let bytes = |token: u32| compiler.vocabulary().token_bytes(token).unwrap();
                let mut allowed = tokens_in(&mask);
                // Closing punctuation leads out of strings and containers, to where parts meet.
                if rng.bool() && allowed.iter().any(|&token| b"\"]}".contains(&bytes(token)[0])) {
                    allowed.retain(|&token| b"\"]}".contains(&bytes(token)[0]));
                }
                let token = allowed[rng.usize(..allowed.len())];
                matcher.accept_token(token).unwrap();
                text.extend(bytes(token));
            }
        }
    }
}

fn judge(grammar: &CompiledGrammar, text: &[u8]) -> Result<(), String> {
    let is_valid = str::from_utf8(text).is_ok_and(|text| completes(grammar, text));
    is_valid.then_some(()).ok_or("the text is not complete".into())
}

#[test]
fn walks_through_the_example_grammars_end_within_their_budgets() {
    let compiler = GrammarCompiler::new(vocabularies::cl100k());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders =
        ["crates/maskwright-conformance/tests/examples", "crates/maskwright-cli/tests/files"];
    let mut count = 0;
    for entry in folders.iter().flat_map(|folder| root.join(folder).read_dir().unwrap()) {
        let path = entry.unwrap().path();
        let syntax = match path.extension().and_then(|extension| extension.to_str()) {
            Some("gbnf") => GrammarSyntax::Gbnf,
            Some("ebnf") => GrammarSyntax::Ebnf,
            Some("lark") => GrammarSyntax::Lark,
            _ => continue,
        };
        let constraint = Constraint::grammar(&std::fs::read_to_string(&path).unwrap(), syntax);
        let grammar = &compiler.compile(&constraint).unwrap();
        let walker = Stubborn { grammar, judge: &|text| judge(grammar, text), uses_oracle: false };
        assert_eq!(walker.walk_all(256, &mut Rng::with_seed(1)), Ok(()), "{}", path.display());
        count += 1;
    }
    assert!(count >= 9);
}

#[test]
fn walks_end_within_their_budgets() {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(300));
    let mut compiled = Floor::percent(80);
    for seed in seeds(150) {
        let rng = &mut Rng::with_seed(seed);
        let constraint = constraint(rng, 1 + seed as u32 % 2);
        let Some(grammar) = &compiled.count(compiler.compile(&constraint).ok()) else { continue };
        let judge = &|text: &[u8]| judge(grammar, text);
        let uses_oracle = seed % 3 == 0;
        let ample = if uses_oracle { 16 } else { 80 };
        let walker = Stubborn { grammar, judge, uses_oracle };
        assert_eq!(walker.walk_all(ample, rng), Ok(()), "{constraint:?}");
    }
}

#[test]
fn masks_are_exact_on_a_byte_level_vocabulary() {
    masks_equal_the_oracle(vocabularies::byte_level(2000), 1 << 26, 150);
}

#[test]
fn masks_are_exact_on_a_vocabulary_split_at_words() {
    masks_equal_the_oracle(vocabularies::split_at_words(2000), 1 << 26, 150);
}

#[test]
fn masks_are_exact_without_caches() {
    masks_equal_the_oracle(vocabularies::byte_fallback(1000), 0, 40);
}

/// Constraints that differ in how they begin.
fn beginning(rng: &mut Rng) -> Constraint {
    const ATOMS: [&str; 9] = [" ", "a", ".", r"\S", r"\s", "[a-z]", "[^a]", "[0-9]", "(1|ab)"];
    const COUNTS: [&str; 8] = ["", "?", "*", "+", "{2}", "{0,3}", "{3,}", "{2,300}"];
    let (mut options, schema) = (JsonOptions::default(), generate::schema(rng, 1).to_string());
    let layouts = [Whitespace::Compact, Whitespace::AtMost(1), Whitespace::Bounded];
    options.whitespace = rng.choice(layouts).unwrap();
    let turns = (0..rng.u8(1..3)).flat_map(|_| [rng.choice(ATOMS), rng.choice(COUNTS)]);
    let pattern = Constraint::regex(&String::from_iter(turns.flatten()));
    match rng.u8(..7) {
        0 => Constraint::json_schema(&schema, &options),
        1 | 2 => pattern,
        3 | 4 => Constraint::sequence([pattern, constraint(rng, 0)]),
        _ => constraint(rng, 1),
    }
}

#[test]
fn a_first_token_is_allowed_exactly_if_the_text_that_it_decodes_to_is() {
    let mut compiled = Floor::percent(80);
    for (vocabulary, cache_bytes) in
        [(vocabularies::stripping(1000), 1 << 26), (vocabularies::metaspace(1000), 0)]
    {
        let compiler = with_mask_caches(vocabulary.clone(), cache_bytes);
        let mut mask = vec![0; vocabulary.mask_words()];
        for seed in seeds(100) {
            let constraint = beginning(&mut Rng::with_seed(seed));
            let Some(grammar) = compiled.count(compiler.compile(&constraint).ok()) else {
                continue;
            };
            let (mut matcher, reference) =
                (GrammarMatcher::new(&grammar), GrammarMatcher::after_prefix(&grammar));
            // The second mask comes from the cache.
            for _ in 0..2 {
                matcher.fill_next_token_bitmask(&mut mask).unwrap();
                assert_eq!(check_mask(&matcher, &mask), Ok(()), "{constraint:?}");
            }
            for token in 2..vocabulary.logits_width() as u32 {
                let text = vocabulary.first_token_bytes(token).unwrap();
                let is_used = vocabulary.token_bytes(token) != Some(b"");
                let expected = is_used && reference.clone().accept_bytes(text).is_ok();
                assert_eq!(is_set(&mask, token), expected, "{token} in {constraint:?}");
            }
        }
    }
}

#[test]
fn walks_end_within_their_budgets_where_the_first_token_loses_its_space() {
    let mut compiled = Floor::percent(80);
    for vocabulary in [vocabularies::stripping(300), vocabularies::metaspace(300)] {
        let compiler = GrammarCompiler::new(vocabulary);
        for seed in seeds(40) {
            let rng = &mut Rng::with_seed(seed);
            let constraint = beginning(rng);
            let Some(grammar) = &compiled.count(compiler.compile(&constraint).ok()) else {
                continue;
            };
            let walker =
                Stubborn { grammar, judge: &|text| judge(grammar, text), uses_oracle: true };
            assert_eq!(walker.walk_all(0, rng), Ok(()), "{constraint:?}");
        }
    }
}

#[test]
fn masks_are_exact_where_the_first_token_loses_its_space() {
    masks_equal_the_oracle(vocabularies::stripping(500), 1 << 26, 30);
}

#[test]
fn masks_of_free_text_are_exact_on_a_real_vocabulary() {
    let compiler = GrammarCompiler::new(vocabularies::cl100k());
    let answer = Constraint::json_schema(r#"{"required": ["a"]}"#, &JsonOptions::default());
    let parts = [Constraint::text_until("</end_of>\n"), answer, Constraint::literal(");\n")];
    let grammar = compiler.compile(&Constraint::sequence(parts)).unwrap();
    let text = "a </b> 山 </end</end_of> </end_of>\n{\"a\": [1, \"x\"]});\n";
    assert!(completes(&grammar, text));
    assert_eq!(replay_with_oracle(&grammar, text, || true), Ok(()));
}
