//! Requests that share a compiler: cancelling, compiling once, and the metrics that show it.

use std::sync::{Arc, Barrier};
use std::thread;

use maskwright::{
    Cancellation, CompileError, CompilerOptions, Constraint, GrammarChecker, GrammarCompiler,
    GrammarMatcher, Limits, Precompute, RequestOptions,
};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::support::*;

fn with_pattern(pattern: &str) -> Constraint {
    let schema = serde_json::json!({"type": "string", "pattern": pattern}).to_string();
    json_schema(&schema)
}

/// Only a limit or a cancellation ends its compile.
fn endless() -> Constraint {
    with_pattern("a.{100}b")
}

fn wait_until(holds: impl Fn() -> bool) {
    while !holds() {
        thread::yield_now();
    }
}

#[test]
fn every_entry_point_heeds_a_cancellation() {
    let (cancellation, json, request) = Default::default();
    let (compiler, checker) = (compiler_for(vocabulary()), GrammarChecker::new());
    let outcomes = |compiler: &GrammarCompiler, checker: &GrammarChecker| {
        let (format, body) = (r#"{"type": "json_object"}"#, r#"{"guided_regex": "a+"}"#);
        [
            compiler.compile(&Constraint::anything()).err(),
            compiler.compile_json_schema("{}", &json).err(),
            compiler.compile_response_format(format, &json).err(),
            compiler.compile_request(body, &request).err(),
            checker.check(&Constraint::anything()).err(),
            checker.check_json_schema("{}", &json).err(),
            checker.check_response_format(format, &json).err(),
            checker.check_request(body, &request).err(),
            checker.read_request(body, &RequestOptions::default()).err(),
        ]
    };
    let stoppable =
        (compiler.with_cancellation(&cancellation), checker.with_cancellation(&cancellation));
    assert_eq!(outcomes(&stoppable.0, &stoppable.1), [const { None }; 9]);
    Cancellation::cancel(&cancellation);
    assert_eq!(outcomes(&stoppable.0, &stoppable.1), [const { Some(CompileError::Cancelled) }; 9]);
    assert_eq!(outcomes(&compiler, &checker), [const { None }; 9]);
}

#[test]
fn a_compile_under_way_stops_and_blocks_nobody() {
    for constraint in [
        endless(),
        Constraint::regex(r"(a|b)*a(a|b){100}\b"),
        lark("start: A\nA: ~/(a|b)*a(a|b){100}/"),
    ] {
        let compiler = limited(Limits::default().compile_work(u64::MAX));
        let cancellation = Cancellation::new();
        thread::scope(|scope| {
            let slow =
                scope.spawn(|| compiler.with_cancellation(&cancellation).compile(&constraint));
            wait_until(|| compiler.metrics().grammars.misses == 1);
            let grammar = compiler.compile(&with_pattern("^a+$")).unwrap();
            let mut matchers = vec![GrammarMatcher::new(&grammar); 200];
            let words = compiler.vocabulary().mask_words();
            let (matchers, masks) = (&mut Vec::from_iter(&mut matchers), &mut vec![0; 200 * words]);
            let outcomes = compiler.fill_next_token_bitmasks(matchers, masks, words);
            let was_under_way = !slow.is_finished();
            cancellation.cancel();
            assert_eq!(slow.join().unwrap().err(), Some(CompileError::Cancelled));
            assert!(was_under_way && outcomes.iter().all(Result::is_ok));
        });
    }
}

#[test]
fn an_equal_request_takes_over_from_a_cancelled_one() {
    let compiler = limited(Limits::default().compile_work(u64::MAX));
    let [first, second] = [Cancellation::new(), Cancellation::new()];
    let compile = |cancellation| compiler.with_cancellation(cancellation).compile(&endless()).err();
    let compiles = || compiler.metrics().grammars.misses;
    thread::scope(|scope| {
        let leader = scope.spawn(|| compile(&first));
        wait_until(|| compiles() == 1);
        let follower = scope.spawn(|| compile(&second));
        // Time for the follower to join, as a rule. The outcome is the same if it is late.
        compiler.compile(&with_pattern("a.{9}b")).unwrap();
        let while_led = compiles();
        first.cancel();
        assert_eq!(leader.join().unwrap(), Some(CompileError::Cancelled));
        wait_until(|| compiles() == 3 || follower.is_finished());
        second.cancel();
        assert_eq!(follower.join().unwrap(), Some(CompileError::Cancelled));
        assert_eq!((while_led, compiles()), (2, 3));
    });
}

#[test]
fn a_cancelled_compile_leaves_the_caches_right() {
    let branches = numbered(r#"{"pattern": "^@x.*a.{4}$"}"#, 40, ",");
    let constraint = json_schema(&format!(r#"{{"type": "string", "anyOf": [{branches}]}}"#));
    for patterns in [1, 10, 30] {
        let (compiler, cancellation) = (compiler_for(vocabulary()), Cancellation::new());
        thread::scope(|scope| {
            scope.spawn(|| compiler.with_cancellation(&cancellation).compile(&constraint));
            wait_until(|| compiler.metrics().patterns.misses >= patterns);
            cancellation.cancel();
        });
        let grammar = compiler.compile(&constraint).unwrap();
        for n in [0, patterns - 1, patterns, 39] {
            assert!(completes(&grammar, &format!(r#""{n}xa1234""#)));
            assert!(!completes(&grammar, &format!(r#""{n}xa123""#)));
        }
    }
}

#[test]
fn equal_requests_compile_once() {
    let (compiler, barrier) = (compiler_for(vocabulary()), Barrier::new(8));
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                barrier.wait();
                compiler.compile(&with_pattern("a.{11}b")).unwrap()
            });
        }
    });
    let grammars = compiler.metrics().grammars;
    assert_eq!((grammars.hits, grammars.misses), (7, 1));
}

#[test]
fn equal_requests_on_the_compilers_own_pool_do_not_deadlock() {
    let pool = Arc::new(ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let options = CompilerOptions::default().thread_pool(pool.clone());
    let compiler = compiler_with(options.precompute(Precompute::All));
    let compile = || drop(compiler.compile(&with_pattern("a.{8}b")).unwrap());
    thread::scope(|scope| {
        scope.spawn(compile);
        wait_until(|| compiler.metrics().grammars.misses == 1);
        pool.install(|| (0..8).into_par_iter().for_each(|_| compile()));
    });
    assert_eq!(compiler.metrics().grammars.misses, 1);
}

#[test]
fn metrics_count_each_cache() {
    let compiler = compiler_for(vocabulary());
    assert_eq!(compiler.metrics(), Default::default());
    let in_string = |constraint: &Constraint| after_bytes(start_on(&compiler, constraint), "\"a");
    let mut matcher = in_string(&with_pattern("^a+$"));
    let mut mask = vec![0; compiler.vocabulary().mask_words()];
    (0..100).for_each(|_| matcher.fill_next_token_bitmask(&mut mask).unwrap());
    assert_eq!(compiler.metrics().masks.hits, 64);
    drop(matcher);
    let cold = compiler.metrics();
    assert_eq!((cold.masks.hits, cold.masks.misses), (99, 1));
    assert!([cold.grammars, cold.patterns, cold.lexemes, cold.masks].iter().all(|c| c.bytes > 0));

    // Another schema with the same pattern shares its automaton and its masks.
    let other = json_schema(r#"{"pattern": "^a+$"}"#);
    in_string(&other).fill_next_token_bitmask(&mut mask).unwrap();
    let warm = compiler.metrics();
    assert_eq!((warm.grammars.hits, warm.grammars.misses), (0, 2));
    assert!(warm.patterns.hits > cold.patterns.hits && warm.lexemes.hits > cold.lexemes.hits);
    assert_eq!(warm.lexemes.misses, cold.lexemes.misses);
}

#[test]
fn clearing_empties_each_cache_and_changes_no_mask() {
    let compiler = compiler_for(vocabulary());
    let union = r#"{"anyOf": [{"required": ["a"]}, {"required": ["b"]}], "type": "object"}"#;
    let constraints = [
        (with_pattern("^a+$"), "\"a"),
        (json_schema(union), "{\"a\":1"),
        (ebnf(r#"root ::= "(" root ")" | [a-z]+"#), "((a"),
    ];
    let started = constraints.iter().map(|(it, text)| after_bytes(start_on(&compiler, it), text));
    let mut matchers = Vec::from_iter(started);
    let before = Vec::from_iter(matchers.iter_mut().map(next_mask));

    compiler.clear_caches();
    let cleared = compiler.metrics();
    let bytes =
        [cleared.grammars, cleared.patterns, cleared.lexemes, cleared.masks].map(|c| c.bytes);
    assert_eq!((bytes, cleared.grammars.misses), ([0; 4], 3));
    assert_eq!(Vec::from_iter(matchers.iter_mut().map(next_mask)), before);
    compiler.compile(&constraints[0].0).unwrap();
    assert_eq!(compiler.metrics().grammars.misses, 4);
}

#[test]
fn a_grammar_reports_what_the_cache_counts_for_it() {
    let compiler = compiler_for(vocabulary());
    let size = |choices| {
        let choice = Constraint::choice((0..choices).map(|number| format!("{number}{number}")));
        compiler.compile(&choice).unwrap().memory_bytes()
    };
    let (small, large) = (size(10), size(1000));
    assert!(large > 10 * small);
    assert!((0..1000).contains(&(compiler.metrics().grammars.bytes - small - large)));
}

#[test]
fn threads_with_tiny_caches_get_the_masks_of_one_thread() {
    const BOUND: usize = 200_000;
    let masks = |compiler: &GrammarCompiler, number: usize| {
        let value = with_pattern(&format!("^[a-z]+-{number}$"));
        let sums = format!(r#"root ::= root "+" root | "{number}""#);
        let (constraint, lead) = match number % 2 {
            0 => (value, String::new()),
            _ => {
                (Constraint::sequence([ebnf(&sums), value]), format!("{number}+{number}+{number}"))
            }
        };
        let mut matcher = start_on(compiler, &constraint);
        let step = |byte: u8| {
            let mask = next_mask(&mut matcher).unwrap();
            matcher.accept_token(byte.into()).unwrap();
            mask
        };
        Vec::from_iter(format!(r#"{lead}"ab-{number}""#).bytes().map(step))
    };
    let options = CompilerOptions::default().grammar_cache_bytes(BOUND).pattern_cache_bytes(BOUND);
    let shared = compiler_with(options.lexeme_cache_bytes(BOUND).mask_cache_bytes(BOUND));
    let fullest = |compiler: &GrammarCompiler| {
        let metrics = compiler.metrics();
        [metrics.grammars, metrics.patterns, metrics.lexemes, metrics.masks]
            .map(|cache| cache.bytes)
    };
    let serve = |number| {
        assert!(fullest(&shared).iter().all(|&bytes| bytes <= BOUND));
        masks(&shared, number)
    };
    let threads = ThreadPoolBuilder::new().num_threads(16).build().unwrap();
    let together: Vec<_> = threads.install(|| (0..800).into_par_iter().map(serve).collect());
    let alone = compiler_for(vocabulary());
    assert!((0..800).all(|number| masks(&alone, number) == together[number]));
    assert!(fullest(&alone).iter().all(|&bytes| bytes > BOUND), "no cache had to evict");
}
