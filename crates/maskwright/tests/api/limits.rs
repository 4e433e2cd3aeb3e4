//! Each limit is an error that names it.

use maskwright::{
    CompileError, CompilerOptions, Constraint, GrammarChecker, GrammarCompiler, GrammarMatcher,
    GrammarSyntax, JsonOptions, Limit, Limits, MatchError, Reasoning, ReasoningStart,
    RequestOptions, Vocabulary,
};

use crate::support::*;

fn with_limits(change: fn(&mut Limits)) -> (GrammarCompiler, GrammarChecker) {
    let options = changed(CompilerOptions::default(), |options| change(&mut options.limits));
    (compiler_with(|options| change(&mut options.limits)), GrammarChecker::with_options(&options))
}

#[track_caller]
fn check_limit(expected: Limit, change: fn(&mut Limits), within: &str, past: &str) {
    let (compiler, checker) = with_limits(change);
    let options = JsonOptions::default();
    // The second round meets warm caches.
    for _ in 0..2 {
        assert_eq!(compiler.compile_json_schema(within, &options).err(), None);
        let error = compiler.compile_json_schema(past, &options).unwrap_err();
        assert!(matches!(error, CompileError::LimitExceeded { limit, .. } if limit == expected));
        assert_eq!(checker.check_json_schema(past, &options), Err(error));
    }
}

#[test]
fn source_size() {
    check_limit(Limit::SourceSize, |limits| limits.source_size = 4, "true", "true ");
}

#[test]
fn source_size_holds_for_every_kind_of_text() {
    let (compiler, checker) = with_limits(|limits| limits.source_size = 9);
    let (text, body) = ("root ::= .", r#"{"guided_regex": "a"}"#);
    let errors = [
        compiler.compile(&Constraint::literal(text)).err(),
        compiler.compile(&Constraint::choice([text])).err(),
        compiler.compile(&Constraint::regex(text)).err(),
        compiler.compile(&Constraint::grammar(text, GrammarSyntax::Gbnf)).err(),
        compiler.compile_request(body, &RequestOptions::default()).err(),
        checker.read_request(body, &RequestOptions::default()).err(),
    ];
    for error in errors {
        assert!(matches!(
            error,
            Some(CompileError::LimitExceeded { limit: Limit::SourceSize, .. })
        ));
    }
}

#[test]
fn a_tag_that_needs_raised_limits_still_caps_the_reasoning_before_it() {
    let (compiler, _) = with_limits(|limits| limits.source_nesting = 2000);
    let deep = "[".repeat(1500) + &"]".repeat(1500);
    let tag = format!(r#"{{"format": {{"type": "any_text"}}, "note": {deep}}}"#);
    let mut reasoning = Reasoning::default();
    (reasoning.start, reasoning.max_tokens) = (ReasoningStart::Optional, Some(3));
    let answer = Constraint::structural_tag(&tag, &JsonOptions::default());
    let grammar = compiler.compile(&reasoning.then(answer)).unwrap();
    assert!(completes(&grammar, "<think>abc</think>yes") && completes(&grammar, "yes"));
    assert!(!completes(&grammar, "<think>abcd</think>yes"));
}

#[test]
fn source_nesting() {
    let (within, past) = (r#"{"const": [1]}"#, r#"{"const": [[1]]}"#);
    check_limit(Limit::SourceNesting, |limits| limits.source_nesting = 2, within, past);
}

#[test]
fn compile_work() {
    let (within, past) = (r#"{"pattern": "a.b$"}"#, r#"{"pattern": "a.{12}b$"}"#);
    check_limit(Limit::CompileWork, |limits| limits.compile_work = 100_000, within, past);
}

#[test]
fn automaton_memory() {
    let (within, past) = (r#"{"pattern": "a.b$"}"#, r#"{"pattern": "a.{12}b$"}"#);
    check_limit(Limit::AutomatonMemory, |limits| limits.automaton_memory = 20_000, within, past);
}

#[test]
fn number_size() {
    let maximum = |number: &str| format!(r#"{{"maximum": {number}}}"#);
    let digits = "7".repeat(1001);
    for (within, past) in [(&digits[1..], &*digits), ("1e1000", "1e1001"), ("1e-1000", "1e-1001")] {
        check_limit(Limit::NumberSize, |_| (), &maximum(within), &maximum(past));
    }
}

#[test]
fn a_token_past_the_output_depth_is_masked_and_named() {
    let (compiler, _) = with_limits(|limits| limits.output_depth = 2);
    let after = |schema, text| {
        let grammar = compiler.compile_json_schema(schema, &JsonOptions::default()).unwrap();
        let mut matcher = GrammarMatcher::new(&grammar);
        matcher.accept_bytes(text).unwrap();
        matcher
    };
    let mut matcher = after("{}", b"[[");
    assert!(!allowed(&mut matcher).contains(&token("[")));
    assert_eq!(
        matcher.accept_token(token("[")),
        Err(MatchError::LimitExceeded(Limit::OutputDepth))
    );
    assert_eq!(matcher.accept_bytes(b"1]]"), Ok(()));

    // Where only blanks would be left, the mask itself is the error.
    let mut stuck = after(r#"{"items": {"minItems": 1, "items": {"type": "array"}}}"#, b"[[");
    let filled = stuck.fill_next_token_bitmask(&mut vec![0; compiler.vocabulary().mask_words()]);
    assert_eq!(filled, Err(MatchError::LimitExceeded(Limit::OutputDepth)));
}

#[test]
fn a_constrained_numeral_has_at_most_4096_digits() {
    let mut matcher = GrammarMatcher::new(&compile(r#"{"multipleOf": 7}"#, &JsonOptions::spec()));
    matcher.accept_bytes(&[b'7'; 4096]).unwrap();
    assert!(!allowed(&mut matcher).contains(&token("7")));
    assert_eq!(matcher.accept_token(token("7")), Err(MatchError::LimitExceeded(Limit::NumberSize)));
    assert!(matcher.can_stop());
}

#[test]
fn items_of_a_unique_array_nest_at_most_64_deep() {
    let mut matcher = matcher_after(r#"{"uniqueItems": true}"#, &"[".repeat(1 + 64));
    assert!(!allowed(&mut matcher).contains(&token("[")));
    assert_eq!(
        matcher.accept_token(token("[")),
        Err(MatchError::LimitExceeded(Limit::OutputDepth))
    );
}

/// `count` copies of the template, each with its number for `@` and the next one for `@+`.
fn numbered(template: &str, count: usize, separator: &str) -> String {
    let copy = |n: usize| template.replace("@+", &(n + 1).to_string()).replace('@', &n.to_string());
    Vec::from_iter((0..count).map(copy)).join(separator)
}

/// How many `[` the masks allow. Each of them must be accepted, and the next be past the limit.
fn deepest_nesting(mut matcher: GrammarMatcher) -> usize {
    let (mut mask, open) = (vec![0; matcher.grammar().vocabulary().mask_words()], token("["));
    while matcher.steps() < 2000
        && matcher.fill_next_token_bitmask(&mut mask).is_ok()
        && tokens_in(&mask).contains(&open)
    {
        matcher.accept_token(open).unwrap();
    }
    assert_eq!(matcher.accept_token(open), Err(MatchError::LimitExceeded(Limit::OutputDepth)));
    matcher.steps()
}

#[test]
fn levels_with_many_alternatives_nest_less_deep() {
    let arrays = numbered(r##"{"items": {"$ref": "#"}, "maxItems": 10@}"##, 1000, ",");
    let rules = numbered(r#"r@ ::= r@+ "," | "{" root "}""#, 5000, "\n");
    let rules = format!("root ::= \"[\" (root | r0)? \"]\"\n{rules}\nr5000 ::= [a]");
    for constraint in [
        Constraint::json_schema(&format!(r#"{{"anyOf": [{arrays}]}}"#), &JsonOptions::default()),
        Constraint::grammar(&rules, GrammarSyntax::Ebnf),
    ] {
        assert!((100..2000).contains(&deepest_nesting(start(&constraint))));
    }
}

#[test]
fn masks_are_exact_up_to_the_depth_limit() {
    let (compiler, _) = with_limits(|limits| limits.output_depth = 20);
    for constraint in [
        Constraint::json_schema("{}", &JsonOptions::default()),
        Constraint::grammar(r#"root ::= "[" root? "]""#, GrammarSyntax::Ebnf),
    ] {
        let matcher = GrammarMatcher::new(&compiler.compile(&constraint).unwrap());
        assert!((20..=22).contains(&deepest_nesting(matcher)));
    }
}

#[test]
fn the_json_values_of_all_readings_share_the_room_for_levels() {
    let open = |readings| {
        let values = numbered(r#"%json {"maxItems": 1@}"#, readings, "|");
        let mut matcher =
            start(&Constraint::grammar(&format!("start: {values}"), GrammarSyntax::Lark));
        matcher.accept_bytes(&[b'['; 5000])
    };
    assert_eq!(open(2), Ok(()));
    assert_eq!(open(300), Err(MatchError::LimitExceeded(Limit::OutputDepth)));
}

#[test]
fn readings_side_by_side_share_the_room_for_levels() {
    // Each `[` opens a level in one of 16 readings, by turns, and `}` joins them all. A level takes
    // 800 KB, for the rules that may begin there, so 128 MiB hold 168.
    let ways = (1..=16).map(|n| format!(r#""{}" x "p{n}""#, "[".repeat(n)));
    let (ways, turn) = (Vec::from_iter(ways).join("|"), "[".repeat(16));
    let rules = numbered(r#"r@ ::= r@+ "," | "{" root "}""#, 10_000, "\n");
    let level = format!(r#"x ::= r0 | "{turn}" x "0" | "["{{0,15}} "}}" root "1""#);
    let text = format!("root ::= {ways}\n{level}\n{rules}\nr10000 ::= [a]");
    let first = start(&Constraint::grammar(&text, GrammarSyntax::Ebnf));
    for round in ["[".into(), "[".repeat(64) + "}"] {
        let mut matcher = first.clone();
        let mut steps = round.bytes().cycle().take(1000);
        let refusal = steps.find_map(|byte| matcher.accept_bytes(&[byte]).err());
        assert_eq!(refusal, Some(MatchError::LimitExceeded(Limit::OutputDepth)));
        assert!((160..180).contains(&matcher.steps()), "{} steps", matcher.steps());
    }
}

#[test]
fn levels_that_many_readings_share_count_once() {
    // Each level holds the two before it, so there are exponentially many chains.
    let text = r#"root ::= "[" root "]" | "[[" root "}" | "[[[" root ")" | "a""#;
    let mut matcher = start(&Constraint::grammar(text, GrammarSyntax::Ebnf));
    assert_eq!(matcher.accept_bytes(&[b'['; 9000]), Ok(()));
    assert!(allowed(&mut matcher).contains(&token("[")));
}

#[test]
fn a_chain_of_rules_is_paid_for_once_by_all_its_items() {
    let (compiler, _) = with_limits(|limits| limits.step_work = 10_000);
    let step = |rules| {
        let chain = numbered(r#"r@ ::= r@+ | "(" root ")""#, rules, "\n");
        let ways = numbered(r#""a" root "x@""#, 100, "|");
        let text = format!("root ::= r0\n{chain}\nr{rules} ::= \"b\" | {ways}");
        let grammar = compiler.compile(&Constraint::grammar(&text, GrammarSyntax::Ebnf)).unwrap();
        GrammarMatcher::new(&grammar).accept_bytes(b"ab")
    };
    assert_eq!(step(1000), Ok(()));
    assert_eq!(step(3000), Err(MatchError::LimitExceeded(Limit::StepWork)));
}

#[test]
fn a_mask_and_an_ending_pay_for_each_way_into_many_rules() {
    let tokens = (0..100).map(|n| format!("{n:02}(").into());
    let tokens = tokens.chain((0..128).map(|byte| vec![byte])).chain([b"<stop>".into()]);
    let vocabulary = Vocabulary::builder(tokens.collect()).stop_tokens([228]).build().unwrap();
    let mut options = CompilerOptions::default();
    options.limits.step_work = 2000;
    let compiler = GrammarCompiler::with_options(vocabulary, options);
    let start = |text: String| {
        GrammarMatcher::new(
            &compiler.compile(&Constraint::grammar(&text, GrammarSyntax::Ebnf)).unwrap(),
        )
    };
    let rules = |count| numbered(r#"r@ ::= r@+ "," | "(" root ")""#, count, "\n");
    let past = Err(MatchError::LimitExceeded(Limit::StepWork));

    let ways = Vec::from_iter((0..100).map(|n| format!(r#""{n:02}" r0 "x{n}""#))).join("|");
    let fill = |count| {
        start(format!("root ::= {ways}\n{}\nr{count} ::= [a]", rules(count)))
            .fill_next_token_bitmask(&mut [0; 8])
    };
    assert_eq!((fill(10), fill(300)), (Ok(()), past.clone()));

    // Here all ways lead to one set.
    let words = Vec::from_iter((0..100).map(|n| format!(r#""{n:02}""#))).join("|");
    let mut matcher = start(format!("root ::= ({words}) r0\n{}\nr300 ::= [a]", rules(300)));
    assert_eq!(matcher.fill_next_token_bitmask(&mut [0; 8]), Ok(()));

    let end = |count| {
        let ways = numbered(r#""x@" r0?"#, count, "|");
        start(format!("root ::= r0\n{}\nr80 ::= {ways}", rules(80))).completion().map(|_| ())
    };
    assert_eq!((end(10), end(300)), (Ok(()), past));
}

#[test]
fn a_token_past_the_step_work_is_masked_and_named() {
    let ambiguous =
        Constraint::grammar(r#"root ::= root root root | root root | "a""#, GrammarSyntax::Ebnf);
    let tokens = ["a", &"a".repeat(150), "<stop>"].map(Vec::from).to_vec();
    let mut options = CompilerOptions::default();
    options.limits.step_work = 2000;
    let vocabulary = Vocabulary::builder(tokens).stop_tokens([2]).build().unwrap();
    let grammar = GrammarCompiler::with_options(vocabulary, options).compile(&ambiguous).unwrap();
    let mut matcher = GrammarMatcher::new(&grammar);
    let past = Err(MatchError::LimitExceeded(Limit::StepWork));
    assert_eq!(matcher.accept_token(1), past);
    assert_eq!(matcher.accept_token(0), Ok(()));
    let mut mask = [0];
    assert_eq!(matcher.fill_next_token_bitmask(&mut mask).map(|()| mask), Ok([0b101]));
}

#[test]
fn the_step_that_is_past_the_limit_does_not_depend_on_the_caches() {
    let steps = |grammar: &str, cache_bytes| {
        let compiler = compiler_with(|options| {
            (options.limits.step_work, options.mask_cache_bytes) = (2000, cache_bytes)
        });
        let grammar = compiler.compile(&Constraint::grammar(grammar, GrammarSyntax::Ebnf));
        let mut matcher = GrammarMatcher::new(&grammar.unwrap());
        let mut mask = vec![0; compiler.vocabulary().mask_words()];
        let step = |byte: u8| {
            let filled = matcher.fill_next_token_bitmask(&mut mask).map(|()| mask.clone());
            (filled, matcher.accept_token(byte.into()))
        };
        Vec::from_iter(b"aab".repeat(50).into_iter().map(step))
    };
    for grammar in [
        r#"root ::= root root root | root root | [ab]"#,
        r#"root ::= (word | "(" root ")")* ; word ::= [ab]+ ("<" root ">")?"#,
        r#"root ::= (x x)* ; x ::= [ab]* ("(" root ")")?"#,
    ] {
        let grammar = grammar.replace(" ; ", "\n");
        let warm = steps(&grammar, 1 << 28);
        for cache_bytes in [1, 20_000] {
            assert!(steps(&grammar, cache_bytes) == warm, "{grammar} with {cache_bytes} bytes");
        }
    }
}

#[test]
fn a_mask_with_too_many_ways_through_its_tokens_is_an_error() {
    let mirrored =
        Constraint::grammar(r#"root ::= ("0" root "0" | "1" root "1")?"#, GrammarSyntax::Ebnf);
    let tokens = (0..1024).map(|bits| format!("{bits:010b}").into()).chain([b"<stop>".into()]);
    let vocabulary = Vocabulary::builder(tokens.collect()).stop_tokens([1024]).build().unwrap();
    let fill = |step_work| {
        let mut options = CompilerOptions::default();
        options.limits.step_work = step_work;
        let compiler = GrammarCompiler::with_options(vocabulary.clone(), options);
        GrammarMatcher::new(&compiler.compile(&mirrored).unwrap())
            .fill_next_token_bitmask(&mut [0; 33])
    };
    assert_eq!(fill(100_000), Ok(()));
    assert_eq!(fill(300), Err(MatchError::LimitExceeded(Limit::StepWork)));
}

#[test]
fn a_mask_with_too_many_patterns_is_an_error_in_warm_caches_too() {
    let pattern = |n| format!(r#"{{"type": "string", "pattern": "^[a-z]*{n}$"}}"#);
    let union = |count| {
        let keys = (0..count).map(|n| format!(r#"{{"items": {}}}"#, pattern(n)));
        let schema = format!(r#"{{"anyOf": [{}]}}"#, Vec::from_iter(keys).join(","));
        Constraint::json_schema(&schema, &JsonOptions::default())
    };
    let (compiler, _) = with_limits(|limits| limits.step_work = 1000);
    let fill = |constraint: Constraint| {
        let mut matcher = GrammarMatcher::new(&compiler.compile(&constraint).unwrap());
        matcher.accept_bytes(br#"["a"#).unwrap();
        matcher.fill_next_token_bitmask(&mut vec![0; compiler.vocabulary().mask_words()])
    };
    for _ in 0..2 {
        assert_eq!(fill(union(30)), Ok(()));
        assert_eq!(fill(union(60)), Err(MatchError::LimitExceeded(Limit::StepWork)));
        let all_in_one = Constraint::one_of([union(30), union(31)]);
        assert_eq!(fill(all_in_one), Err(MatchError::LimitExceeded(Limit::StepWork)));
    }
}

#[test]
fn the_searches_of_one_step_are_bounded_together() {
    let (compiler, _) = with_limits(|limits| limits.step_work = 300);
    let open_key = |count: usize| {
        let keys = Vec::from_iter((0..count).map(|n| format!(r#""a{n}": ["b{n}"]"#)));
        let schema = format!(r#"{{"dependentRequired": {{{}}}}}"#, keys.join(","));
        let grammar = compiler.compile_json_schema(&schema, &JsonOptions::default()).unwrap();
        let mut matcher = GrammarMatcher::new(&grammar);
        let mut mask = vec![0; compiler.vocabulary().mask_words()];
        (matcher.fill_next_token_bitmask(&mut mask), matcher.accept_token(token("{\"")))
    };
    let past = Err(MatchError::LimitExceeded(Limit::StepWork));
    for _ in 0..2 {
        assert_eq!(open_key(10), (Ok(()), Ok(())));
        assert_eq!(open_key(1000), (past.clone(), past.clone()));
    }
}

#[test]
fn typed_parts_may_be_nested_or_shared_without_bound() {
    let (compiler, _) = with_limits(|_| ());
    let nested = (0..100_000).fold(Constraint::literal("a"), |part, _| part.repeat(1..=1));
    let outcome = compiler.compile(&nested);
    assert!(matches!(
        outcome,
        Err(CompileError::LimitExceeded { limit: Limit::SourceNesting, .. })
    ));

    let doubled = (0..100)
        .fold(Constraint::literal("a"), |part, _| Constraint::sequence([part.clone(), part]));
    let mut matcher = GrammarMatcher::new(&compiler.compile(&doubled).unwrap());
    assert_eq!(matcher.accept_bytes(b"aaaab"), Err(MatchError::BytesRejected { offset: 4 }));
}
