//! Each limit is an error that names it.

use maskwright::{
    CompileError, CompilerOptions, Constraint, GrammarChecker, GrammarCompiler, GrammarMatcher,
    JsonOptions, Limit, Limits, MatchError, Reasoning, ReasoningStart, RequestOptions, Vocabulary,
    VocabularyBuilder,
};

use crate::support::*;

fn with_limits(limits: Limits) -> (GrammarCompiler, GrammarChecker) {
    let options = CompilerOptions::default().limits(limits);
    (compiler_with(options.clone()), GrammarChecker::with_options(&options))
}

fn with_step_work(vocabulary: VocabularyBuilder, step_work: u64) -> GrammarCompiler {
    let options = CompilerOptions::default().limits(Limits::default().step_work(step_work));
    GrammarCompiler::with_options(vocabulary.build().unwrap(), options)
}

#[track_caller]
fn check_limit(expected: Limit, limits: Limits, within: &str, past: &str) {
    let (compiler, checker) = with_limits(limits);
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
    check_limit(Limit::SourceSize, Limits::default().source_size(4), "true", "true ");
}

#[test]
fn source_size_holds_for_every_kind_of_text() {
    let (compiler, checker) = with_limits(Limits::default().source_size(9));
    let (text, body) = ("root ::= .", r#"{"guided_regex": "a"}"#);
    let limits = [
        limit_in(compiler.compile(&Constraint::literal(text))),
        limit_in(compiler.compile(&Constraint::choice([text]))),
        limit_in(compiler.compile(&Constraint::regex(text))),
        limit_in(compiler.compile(&gbnf(text))),
        limit_in(compiler.compile_request(body, &RequestOptions::default())),
        limit_in(checker.read_request(body, &RequestOptions::default())),
    ];
    assert_eq!(limits, [Some(Limit::SourceSize); 6]);
}

#[test]
fn a_tag_that_needs_raised_limits_still_caps_the_reasoning_before_it() {
    let compiler = limited(Limits::default().source_nesting(2000));
    let deep = "[".repeat(1500) + &"]".repeat(1500);
    let tag = format!(r#"{{"format": {{"type": "any_text"}}, "note": {deep}}}"#);
    let reasoning = Reasoning::default().start(ReasoningStart::Optional).max_tokens(3);
    let answer = Constraint::structural_tag(&tag, &JsonOptions::default());
    let grammar = compiler.compile(&reasoning.then(answer)).unwrap();
    assert!(completes(&grammar, "<think>abc</think>yes") && completes(&grammar, "yes"));
    assert!(!completes(&grammar, "<think>abcd</think>yes"));
}

#[test]
fn source_nesting() {
    let (within, past) = (r#"{"const": [1]}"#, r#"{"const": [[1]]}"#);
    check_limit(Limit::SourceNesting, Limits::default().source_nesting(2), within, past);
}

#[test]
fn compile_work() {
    let (within, past) = (r#"{"pattern": "a.b$"}"#, r#"{"pattern": "a.{12}b$"}"#);
    check_limit(Limit::CompileWork, Limits::default().compile_work(100_000), within, past);
}

#[test]
fn automaton_memory() {
    let (within, past) = (r#"{"pattern": "a.b$"}"#, r#"{"pattern": "a.{12}b$"}"#);
    check_limit(Limit::AutomatonMemory, Limits::default().automaton_memory(20_000), within, past);
}

#[test]
fn number_size() {
    let maximum = |number: &str| format!(r#"{{"maximum": {number}}}"#);
    let digits = "7".repeat(1001);
    for (within, past) in [(&digits[1..], &*digits), ("1e1000", "1e1001"), ("1e-1000", "1e-1001")] {
        check_limit(Limit::NumberSize, Limits::default(), &maximum(within), &maximum(past));
    }
}

#[test]
fn a_token_past_the_output_depth_is_masked_and_named() {
    let compiler = limited(Limits::default().output_depth(2));
    let after = |schema, text| after_bytes(start_on(&compiler, &json_schema(schema)), text);
    let mut matcher = after("{}", b"[[");
    assert!(!allowed(&mut matcher).contains(&token("[")));
    assert_eq!(matcher.accept_token(token("[")), Err(TOO_DEEP));
    assert_eq!(matcher.accept_bytes(b"1]]"), Ok(()));

    // Where only blanks would be left, the mask itself is the error.
    let mut stuck = after(r#"{"items": {"minItems": 1, "items": {"type": "array"}}}"#, b"[[");
    assert_eq!(next_mask(&mut stuck), Err(TOO_DEEP));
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
    assert_eq!(matcher.accept_token(token("[")), Err(TOO_DEEP));
}

/// How many `[` the masks allow. Each of them must be accepted, and the next be past the limit.
fn deepest_nesting(mut matcher: GrammarMatcher) -> usize {
    let open = token("[");
    while matcher.steps() < 2000 && next_mask(&mut matcher).is_ok_and(|it| it.contains(&open)) {
        matcher.accept_token(open).unwrap();
    }
    assert_eq!(matcher.accept_token(open), Err(TOO_DEEP));
    matcher.steps()
}

#[test]
fn levels_with_many_alternatives_nest_less_deep() {
    let arrays = numbered(r##"{"items": {"$ref": "#"}, "maxItems": 10@}"##, 1000, ",");
    let rules = numbered(r#"r@ ::= r@+ "," | "{" root "}""#, 5000, "\n");
    let rules = format!("root ::= \"[\" (root | r0)? \"]\"\n{rules}\nr5000 ::= [a]");
    for constraint in [json_schema(&format!(r#"{{"anyOf": [{arrays}]}}"#)), ebnf(&rules)] {
        assert!((100..2000).contains(&deepest_nesting(start(&constraint))));
    }
}

#[test]
fn masks_are_exact_up_to_the_depth_limit() {
    let compiler = limited(Limits::default().output_depth(20));
    assert_eq!(deepest_nesting(start_on(&compiler, &json_schema("{}"))), 20);
    // The first `[` is in no level, and the last is taken since its mask had it.
    assert_eq!(deepest_nesting(start_on(&compiler, &ebnf(r#"root ::= "[" root? "]""#))), 23);
}

#[test]
fn the_json_values_of_all_readings_share_the_room_for_levels() {
    let open = |readings| {
        let values = numbered(r#"%json {"maxItems": 1@}"#, readings, "|");
        let mut matcher = start(&lark(&format!("start: {values}")));
        matcher.accept_bytes(&[b'['; 5000])
    };
    assert_eq!(open(2), Ok(()));
    assert_eq!(open(300), Err(TOO_DEEP));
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
    let first = start(&ebnf(&text));
    for round in ["[".into(), "[".repeat(64) + "}"] {
        let mut matcher = first.clone();
        let mut steps = round.bytes().cycle().take(1000);
        let refusal = steps.find_map(|byte| matcher.accept_bytes(&[byte]).err());
        assert_eq!(refusal, Some(TOO_DEEP));
        assert!((160..180).contains(&matcher.steps()), "{} steps", matcher.steps());
    }
}

#[test]
fn levels_that_many_readings_share_count_once() {
    // Each level holds the two before it, so there are exponentially many chains.
    let text = r#"root ::= "[" root "]" | "[[" root "}" | "[[[" root ")" | "a""#;
    let mut matcher = start(&ebnf(text));
    assert_eq!(matcher.accept_bytes(&[b'['; 9000]), Ok(()));
    assert!(allowed(&mut matcher).contains(&token("[")));
}

#[test]
fn a_chain_of_rules_is_paid_for_once_by_all_its_items() {
    let compiler = limited(Limits::default().step_work(10_000));
    let step = |rules| {
        let chain = numbered(r#"r@ ::= r@+ | "(" root ")""#, rules, "\n");
        let ways = numbered(r#""a" root "x@""#, 100, "|");
        let text = format!("root ::= r0\n{chain}\nr{rules} ::= \"b\" | {ways}");
        let grammar = compiler.compile(&ebnf(&text)).unwrap();
        GrammarMatcher::new(&grammar).accept_bytes(b"ab")
    };
    assert_eq!(step(1000), Ok(()));
    assert_eq!(step(3000), Err(TOO_MUCH_WORK));
}

#[test]
fn a_mask_pays_for_each_way_into_many_rules() {
    let tokens = (0..100).map(|n| format!("{n:02}(").into());
    let tokens = tokens.chain((0..128).map(|byte| vec![byte])).chain([b"<stop>".into()]);
    let compiler = with_step_work(Vocabulary::builder(tokens.collect()).stop_tokens([228]), 2000);
    let start = |text: String| start_on(&compiler, &ebnf(&text));
    let rules = |count| numbered(r#"r@ ::= r@+ "," | "(" root ")""#, count, "\n");

    let ways = Vec::from_iter((0..100).map(|n| format!(r#""{n:02}" r0 "x{n}""#))).join("|");
    let fill = |count| {
        start(format!("root ::= {ways}\n{}\nr{count} ::= [a]", rules(count)))
            .fill_next_token_bitmask(&mut [0; 8])
    };
    assert_eq!((fill(10), fill(300)), (Ok(()), Err(TOO_MUCH_WORK)));

    // Here all ways lead to one set.
    let words = Vec::from_iter((0..100).map(|n| format!(r#""{n:02}""#))).join("|");
    let mut matcher = start(format!("root ::= ({words}) r0\n{}\nr300 ::= [a]", rules(300)));
    assert_eq!(matcher.fill_next_token_bitmask(&mut [0; 8]), Ok(()));

    // An ending leads through each rule once, however many ways there are into it.
    let ways = numbered(r#""x@" r0?"#, 300, "|");
    let matcher = start(format!("root ::= r0\n{}\nr80 ::= {ways}", rules(80)));
    assert!(matcher.completion().is_ok_and(|text| !text.is_empty()));
}

#[test]
fn a_token_past_the_step_work_is_named_by_the_next_mask() {
    let ambiguous = ebnf(r#"root ::= root root root | root root | "a""#);
    let tokens = ["a", &"a".repeat(150), "<stop>"].map(Vec::from).to_vec();
    let compiler = with_step_work(Vocabulary::builder(tokens).stop_tokens([2]), 2000);
    let mut matcher = start_on(&compiler, &ambiguous);

    assert_eq!(next_mask(&mut matcher), Ok(vec![0, 1]));
    assert_eq!(matcher.accept_bytes(&[b'a'; 150]), Err(TOO_MUCH_WORK));
    assert_eq!(matcher.accept_token(1), Ok(()));
    assert_eq!(next_mask(&mut matcher), Err(TOO_MUCH_WORK));

    matcher.rollback(1).unwrap();
    assert_eq!(matcher.accept_token(0), Ok(()));
    assert_eq!(next_mask(&mut matcher), Ok(vec![0, 1, 2]));
}

#[test]
fn the_step_that_is_past_the_limit_does_not_depend_on_the_caches() {
    let steps = |grammar: &str, cache_bytes| {
        let options = CompilerOptions::default().limits(Limits::default().step_work(2000));
        let mut matcher =
            start_on(&compiler_with(options.mask_cache_bytes(cache_bytes)), &ebnf(grammar));
        let step = |byte: u8| (next_mask(&mut matcher), matcher.accept_token(byte.into()));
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
    let mirrored = ebnf(r#"root ::= ("0" root "0" | "1" root "1")?"#);
    let tokens = (0..1024).map(|bits| format!("{bits:010b}").into()).chain([b"<stop>".into()]);
    let vocabulary = Vocabulary::builder(tokens.collect()).stop_tokens([1024]);
    let fill = |step_work| {
        let compiler = with_step_work(vocabulary.clone(), step_work);
        start_on(&compiler, &mirrored).fill_next_token_bitmask(&mut [0; 33])
    };
    assert_eq!(fill(100_000), Ok(()));
    assert_eq!(fill(300), Err(TOO_MUCH_WORK));
}

#[test]
fn a_mask_with_too_many_patterns_is_an_error_in_warm_caches_too() {
    let branch = r#"{"items": {"type": "string", "pattern": "^[a-z]*@$"}}"#;
    let union = |count| json_schema(&format!(r#"{{"anyOf": [{}]}}"#, numbered(branch, count, ",")));
    let compiler = limited(Limits::default().step_work(1000));
    let fill = |constraint: Constraint| {
        next_mask(&mut after_bytes(start_on(&compiler, &constraint), r#"["a"#)).map(drop)
    };
    for _ in 0..2 {
        assert_eq!(fill(union(30)), Ok(()));
        assert_eq!(fill(union(60)), Err(TOO_MUCH_WORK));
        let all_in_one = Constraint::one_of([union(30), union(31)]);
        assert_eq!(fill(all_in_one), Err(TOO_MUCH_WORK));
    }
}

#[test]
fn the_searches_of_one_step_are_bounded_together() {
    let compiler = limited(Limits::default().step_work(300));
    let open_key = |count: usize| {
        let keys = numbered(r#""a@": ["b@"]"#, count, ",");
        let schema = json_schema(&format!(r#"{{"dependentRequired": {{{keys}}}}}"#));
        let mut matcher = start_on(&compiler, &schema);
        (next_mask(&mut matcher).map(drop), matcher.accept_token(token("{\"")))
    };

    for _ in 0..2 {
        assert_eq!(open_key(10), (Ok(()), Ok(())));
        assert_eq!(open_key(1000), (Err(TOO_MUCH_WORK), Err(TOO_MUCH_WORK)));
    }
}

#[test]
fn typed_parts_may_be_nested_or_shared_without_bound() {
    let compiler = limited(Limits::default());
    let nested = (0..100_000).fold(Constraint::literal("a"), |part, _| part.repeat(1..=1));
    assert_eq!(limit_in(compiler.compile(&nested)), Some(Limit::SourceNesting));

    let doubled = (0..100)
        .fold(Constraint::literal("a"), |part, _| Constraint::sequence([part.clone(), part]));
    let mut matcher = start_on(&compiler, &doubled);
    assert_eq!(matcher.accept_bytes(b"aaaab"), Err(MatchError::BytesRejected { offset: 4 }));
}
