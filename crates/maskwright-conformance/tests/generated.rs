//! The laws on generated schemas.

use fastrand::Rng;
use maskwright::{
    CompileError, CompiledGrammar, CompilerOptions, Constraint, GrammarCompiler, GrammarMatcher,
    JsonOptions, Precompute, PropertyOrder, Vocabulary, Whitespace,
};
use maskwright_conformance::layout::{skeleton, write};
use maskwright_conformance::stubborn::Stubborn;
use maskwright_conformance::walk::Walker;
use maskwright_conformance::{
    Floor, Validator, completes, generate, replay_with_oracle, seeds, vocabularies, with_caches,
};
use serde_json::{Value, json};

/// Seeded schemas, of every sort.
fn schemas(count: u64) -> impl Iterator<Item = (Value, Rng)> {
    seeds(count).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let depth = 1 + seed as u32 % 3;
        let schema = match seed % 16 {
            0 | 4 | 8 => generate::scarce_schema(&mut rng),
            1 | 5 | 9 => generate::record_schema(&mut rng, depth),
            12 => generate::bounded_schema(&mut rng),
            13 => generate::recursive_schema(&mut rng),
            // Each of their steps is a search, which makes the oracle slow.
            14 if seed % 128 == 14 => generate::conditional_schema(&mut rng),
            _ => generate::schema(&mut rng, depth),
        };
        (schema, rng)
    })
}

fn presets() -> [JsonOptions; 3] {
    let declared = JsonOptions::default().property_order(PropertyOrder::Declared);
    [JsonOptions::default(), JsonOptions::spec(), declared]
}

fn compile(
    compiler: &GrammarCompiler,
    schema: &Value,
    options: &JsonOptions,
) -> Result<CompiledGrammar, CompileError> {
    compiler.compile_json_schema(&schema.to_string(), options)
}

#[test]
fn spec_agrees_with_the_validator() {
    let compiler = GrammarCompiler::new(vocabularies::bytes());
    let mut judged = Floor::percent(98);
    for (schema, mut rng) in schemas(4000) {
        let verdict = match compile(&compiler, &schema, &JsonOptions::spec()) {
            Err(CompileError::Unsatisfiable { .. }) => Some(None),
            outcome => outcome.ok().map(Some),
        };
        let Some(grammar) = judged.count(verdict) else { continue };
        let validator = Validator::new(&schema).unwrap();
        for _ in 0..100 {
            let document = generate::document(&mut rng, 3);
            let text = generate::spell(&document, &mut rng);
            let is_accepted = grammar.as_ref().is_some_and(|grammar| completes(grammar, &text));
            assert_eq!(is_accepted, validator.accepts(&document), "{schema}\n{text}");
        }
    }
}

#[test]
fn narrowing_never_makes_a_schema_unsatisfiable() {
    let compiler = GrammarCompiler::new(vocabularies::bytes());
    for (schema, _) in schemas(4000) {
        let is_unsatisfiable = |options| {
            matches!(compile(&compiler, &schema, &options), Err(CompileError::Unsatisfiable { .. }))
        };
        let [default, spec, declared] = presets().map(is_unsatisfiable);
        assert_eq!((default, declared), (spec, spec), "{schema}");
    }
}

/// A walk that never ends only runs out of patience, so ask for the way out.
#[test]
fn every_schema_that_compiles_has_a_valid_document() {
    let compiler = GrammarCompiler::new(vocabularies::bytes());
    let mut faults = Vec::new();
    let mut compiled = Floor::percent(78);
    for (schema, _) in schemas(2000) {
        let validator = Validator::new(&schema).unwrap();
        for options in presets() {
            let Some(grammar) = compiled.count(compile(&compiler, &schema, &options).ok()) else {
                continue;
            };
            let text = GrammarMatcher::new(&grammar).completion();
            let verdict =
                text.map_err(|error| error.to_string()).and_then(|it| validator.check(&it));
            faults.extend(verdict.err().map(|fault| format!("{schema}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn walks_end_in_valid_documents() {
    let compiler = GrammarCompiler::new(vocabularies::byte_level(1500));
    let mut finished = Floor::percent(99);
    let mut compiled = Floor::percent(78);
    for (schema, mut rng) in schemas(1500) {
        for options in presets() {
            let Some(grammar) = compiled.count(compile(&compiler, &schema, &options).ok()) else {
                continue;
            };
            let (walker, validator) =
                (Walker::new(&grammar, &schema), Validator::new(&schema).unwrap());
            for _ in 0..4 {
                let walk = walker.walk(&mut rng);
                let walk = walk.unwrap_or_else(|fault| panic!("{schema}\n{options:?}\n{fault}"));
                let Some(text) = finished.count(walk) else { continue };
                let verdict = validator.check(&text);
                assert_eq!(verdict, Ok(()), "{schema}\n{options:?}\n{}", text.escape_ascii());
            }
        }
    }
}

fn budgets_hold(
    vocabulary: Vocabulary,
    uses_oracle: bool,
    schemas: impl Iterator<Item = (Value, Rng)>,
) {
    let compiler = GrammarCompiler::new(vocabulary);
    let mut faults = Vec::new();
    let mut compiled = Floor::percent(78);
    for (schema, mut rng) in schemas {
        let mut options = rng.choice(presets()).unwrap();
        if rng.u8(..4) == 0 {
            options.whitespace = [Whitespace::OneLine, Whitespace::Indent(2)][rng.usize(..2)];
        }
        let Some(grammar) = &compiled.count(compile(&compiler, &schema, &options).ok()) else {
            continue;
        };
        let validator = Validator::new(&schema).unwrap();
        let walker = Stubborn { grammar, judge: &|text| validator.check(text), uses_oracle };
        let ample = if uses_oracle { 24 } else { rng.usize(40..200) };
        let fault = walker.walk_all(ample, &mut rng).err();
        faults.extend(fault.map(|fault| format!("{schema}\n{options:?}\n{fault}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn walks_end_within_their_budgets() {
    budgets_hold(vocabularies::byte_level(300), false, schemas(500));
}

#[test]
fn masks_are_exact_under_a_budget() {
    budgets_hold(vocabularies::byte_level(500), true, schemas(100));
}

#[test]
fn walks_through_demanding_schemas_end_within_their_budgets() {
    let schemas = seeds(200).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        (generate::demanding_schema(&mut rng, 1 + seed as u32 % 3), rng)
    });
    budgets_hold(vocabularies::byte_level(300), false, schemas);
}

fn masks_equal_the_oracle(vocabulary: Vocabulary, options: CompilerOptions, count: u64) {
    let compiler = GrammarCompiler::with_options(vocabulary, options);
    let mut compiled = Floor::percent(78);
    for (schema, mut rng) in schemas(count) {
        for options in &presets() {
            let Some(grammar) = compiled.count(compile(&compiler, &schema, options).ok()) else {
                continue;
            };
            let mut walker = Walker::new(&grammar, &schema);
            (walker.uses_oracle, walker.patience) = (true, 60);
            for _ in 0..4 {
                assert_eq!(walker.walk(&mut rng).err(), None, "{schema}\n{options:?}");
            }
        }
    }
}

#[test]
fn masks_of_patterns_are_exact_on_a_real_vocabulary() {
    let compiler = GrammarCompiler::new(vocabularies::cl100k());
    for (pattern, text) in [
        (r"^(?:\S+\s+){0,4}\S+$", "Größe  der 山 ist-ok"),
        (r"^[a-z][a-z0-9_]*(\.[a-z]{2,3})?$", "ticket_number9.com"),
        (r"[0-9a-f]{6}", "id: 12af9c, more"),
        (r"^[\u4e00-\u9fa5 ]+\.$", "值得 注意."),
        (r"^.+\.(ts|js)$", "src/\"main\".test.ts"),
    ] {
        let length = text.chars().count();
        for (min, max) in [(0, 1000), (0, length + 2), (length - 2, length)] {
            let schema = json!({"pattern": pattern, "minLength": min, "maxLength": max});
            let grammar = compile(&compiler, &schema, &JsonOptions::default()).unwrap();
            let text = Value::from(text).to_string();
            assert!(completes(&grammar, &text), "{schema}");
            assert_eq!(replay_with_oracle(&grammar, &text, || true), Ok(()), "{schema}");
        }
    }
}

#[test]
fn masks_are_exact_among_many_keys() {
    let mut rng = Rng::with_seed(0);
    let letters = ["a", "b", "ab", "1", "é\"", "_", "山"];
    let key = |_| String::from_iter((0..rng.u8(..4)).map(|_| letters[rng.usize(..letters.len())]));
    let properties: Value =
        (0..200).map(key).map(|key| (key, json!({"enum": ["ab", 1]}))).collect();
    let schema = json!({"type": "object", "properties": properties, "additionalProperties": false});
    for vocabulary in [vocabularies::byte_level(1500), vocabularies::split_at_words(1500)] {
        let compiler = GrammarCompiler::new(vocabulary);
        for options in presets() {
            let grammar = compile(&compiler, &schema, &options).unwrap();
            let mut walker = Walker::new(&grammar, &schema);
            (walker.uses_oracle, walker.wander) = (true, 200);
            (0..20).for_each(|_| assert_eq!(walker.walk(&mut rng).err(), None, "{options:?}"));
        }
    }
}

#[test]
fn masks_are_exact_on_a_byte_level_vocabulary() {
    masks_equal_the_oracle(vocabularies::byte_level(3000), CompilerOptions::default(), 200);
}

#[test]
fn masks_are_exact_on_a_vocabulary_split_at_words() {
    masks_equal_the_oracle(vocabularies::split_at_words(3000), CompilerOptions::default(), 300);
}

#[test]
fn masks_are_exact_on_a_byte_fallback_vocabulary() {
    let options = with_caches(1 << 26, Precompute::All);
    masks_equal_the_oracle(vocabularies::byte_fallback(3000), options, 200);
}

#[test]
fn masks_are_exact_with_tiny_caches_and_with_none() {
    let (tiny, none) = (with_caches(20_000, Precompute::All), with_caches(0, Precompute::None));
    masks_equal_the_oracle(vocabularies::byte_level(1500), tiny, 100);
    masks_equal_the_oracle(vocabularies::byte_fallback(1500), none, 100);
}

const LAYOUTS: [Whitespace; 4] =
    [Whitespace::Compact, Whitespace::OneLine, Whitespace::Indent(1), Whitespace::Indent(2)];

/// One of the presets, under one of the fixed layouts.
fn laid_out(rng: &mut Rng) -> JsonOptions {
    rng.choice(presets()).unwrap().whitespace(rng.choice(LAYOUTS).unwrap())
}

/// The pieces of another vocabulary, and slices of text in each layout. With `is_split`, no slice
/// has a letter or a digit, as in real tokenizers.
fn with_layouts(base: &Vocabulary, is_split: bool) -> Vocabulary {
    let ids = 0..base.logits_width() as u32;
    let mut tokens = Vec::from_iter(ids.filter_map(|id| base.token_bytes(id)).map(Vec::from));
    let (rng, mut slices) = (&mut Rng::with_seed(4), std::collections::BTreeSet::new());
    while slices.len() < 700 {
        let document = json!([generate::document(rng, 3)]);
        let text = write(&document, rng.choice(LAYOUTS).unwrap()) + ")";
        let start = rng.usize(..text.len());
        let slice = text.bytes().skip(start).take(rng.usize(2..14));
        let is_punctuation = |byte: &u8| byte.is_ascii_punctuation() || byte.is_ascii_whitespace();
        slices.insert(Vec::from_iter(slice.take_while(|byte| !is_split || is_punctuation(byte))));
    }
    tokens.extend(slices.into_iter().filter(|slice| slice.len() > 1));
    Vocabulary::builder(tokens).stop_tokens(base.stop_tokens().iter().copied()).build().unwrap()
}

#[test]
fn a_layout_takes_the_valid_documents_as_a_serialiser_writes_them() {
    let compiler = GrammarCompiler::new(vocabularies::bytes());
    let mut compiled = Floor::percent(78);
    for (schema, mut rng) in schemas(600) {
        let options = JsonOptions::spec().whitespace(rng.choice(LAYOUTS).unwrap());
        let Some(grammar) = compiled.count(compile(&compiler, &schema, &options).ok()) else {
            continue;
        };
        let validator = Validator::new(&schema).unwrap();
        for _ in 0..50 {
            let document = generate::document(&mut rng, 3);
            let text = write(&document, options.whitespace);
            let is_valid = validator.accepts(&document);
            assert_eq!(completes(&grammar, &text), is_valid, "{schema}\n{text}");
        }
    }
}

#[test]
fn walks_under_a_layout_have_exact_masks_and_end_in_that_layout() {
    let mut finished = Floor::percent(80);
    let mut compiled = Floor::percent(78);
    for (vocabulary, cache_bytes, count) in [
        (with_layouts(&vocabularies::byte_level(500), false), 1 << 26, 60),
        (with_layouts(&vocabularies::split_at_words(500), true), 1 << 26, 60),
        (with_layouts(&vocabularies::byte_level(500), false), 0, 8),
    ] {
        let caches = with_caches(cache_bytes, Precompute::None);
        let compiler = GrammarCompiler::with_options(vocabulary, caches);
        for (schema, mut rng) in schemas(count) {
            let options = laid_out(&mut rng);
            let mut constraint = Constraint::json_schema(&schema.to_string(), &options);
            // In a grammar, tokens also leave the value.
            let is_embedded = rng.bool();
            if is_embedded {
                constraint = Constraint::sequence([constraint, Constraint::literal(")")]);
            }
            let Some(grammar) = compiled.count(compiler.compile(&constraint).ok()) else {
                continue;
            };
            let mut walker = Walker::new(&grammar, &schema);
            (walker.uses_oracle, walker.patience) = (true, 150);
            for _ in 0..4 {
                let walk = walker.walk(&mut rng);
                let walk = walk.unwrap_or_else(|fault| panic!("{schema}\n{options:?}\n{fault}"));
                let Some(text) = finished.count(walk) else { continue };
                let text = &text[..text.len() - usize::from(is_embedded)];
                assert_eq!(Validator::new(&schema).unwrap().check(text), Ok(()), "{schema}");
                let rewritten = write(&serde_json::from_slice(text).unwrap(), options.whitespace);
                let expected = skeleton(rewritten.as_bytes());
                assert_eq!(skeleton(text), expected, "{}", text.escape_ascii());
            }
        }
    }
}

#[test]
fn a_byte_is_forced_exactly_when_nothing_else_can_come() {
    let compiler = GrammarCompiler::new(vocabularies::bytes());
    let mut compiled = Floor::percent(78);
    for (schema, mut rng) in schemas(400) {
        let json = Constraint::json_schema(&schema.to_string(), &laid_out(&mut rng));
        let around =
            [Constraint::choice(["(", "(a", "[é"]), json.clone(), Constraint::regex("x?,y")];
        let constraint = if rng.bool() { json } else { Constraint::sequence(around) };
        let Some(grammar) = compiled.count(compiler.compile(&constraint).ok()) else { continue };
        let mut matcher = GrammarMatcher::new(&grammar);
        while matcher.steps() < 80 && !matcher.is_stopped() {
            let forced = matcher.forced_bytes();
            for index in 0..=forced.len() {
                let allowed = Vec::from_iter((0..=256).filter(|&id| matcher.allows_token(id)));
                let only = u8::try_from(allowed[0]).ok().filter(|_| allowed.len() == 1);
                assert_eq!(forced.get(index).copied(), only, "{constraint:?}");
                let is_closing = allowed.len() > 20 && allowed.contains(&b'"'.into()) && rng.bool();
                let token = if is_closing { b'"'.into() } else { rng.choice(allowed).unwrap() };
                matcher.accept_token(token).unwrap();
            }
        }
    }
}

#[test]
fn masks_under_a_layout_are_exact_on_a_real_vocabulary() {
    let compiler = GrammarCompiler::new(vocabularies::cl100k());
    let properties = json!({"a": {"minItems": 2, "maxItems": 3}, "b": {"maxProperties": 1}});
    let schema = json!({"properties": properties, "required": ["a", "b"]});
    for layout in [Whitespace::Compact, Whitespace::OneLine, Whitespace::Indent(4)] {
        let options = JsonOptions::default().whitespace(layout);
        let grammar = compile(&compiler, &schema, &options).unwrap();
        let text = write(&json!({"a": [-1, "x", []], "b": {"c": ["y"]}}), layout);
        assert!(completes(&grammar, &text), "{text}");
        assert_eq!(replay_with_oracle(&grammar, &text, || true), Ok(()));
    }
}

#[test]
fn the_budget_cases_pass_on_a_real_vocabulary() {
    let compiler = GrammarCompiler::new(vocabularies::cl100k());
    let mut mask = vec![0; compiler.vocabulary().mask_words()];
    for line in include_str!("../../maskwright/tests/cases/budgets.jsonl").lines() {
        let case: Value = line.parse().unwrap();
        let grammar = compile(&compiler, &case["schema"], &JsonOptions::default()).unwrap();
        let mut matcher = GrammarMatcher::new(&grammar);
        matcher.set_token_budget(case["budget"].as_u64().unwrap() as usize).unwrap();
        for token in
            tiktoken_rs::cl100k_base_singleton().encode_ordinary(case["text"].as_str().unwrap())
        {
            matcher.fill_next_token_bitmask(&mut mask).unwrap();
            assert_eq!(matcher.accept_token(token), Ok(()), "{}", case["id"]);
        }
        assert!(matcher.can_stop(), "{}", case["id"]);
    }
}
