//! Two threads against one: masks on a shared grammar, and full precompute.

use std::sync::Arc;
use std::thread;

use anyhow::{Result, anyhow};
use harness::table::{self, millis, times, verdict};
use harness::{Nanos, row, timed};
use inputs::Words;
use maskwright::{CompiledGrammar, CompilerOptions, GrammarMatcher, JsonOptions, Precompute};
use ours::{Maskwright, generate};
use rayon::ThreadPoolBuilder;

use crate::Bench;
use crate::shapes::closed_object;

const DOCUMENTS: usize = 4000;
const PATTERNS: usize = 64;

const TICKET_SCHEMA: &str = r#"{
    "type": "object",
    "properties": {
        "title": {"type": "string", "maxLength": 80},
        "priority": {"enum": ["low", "normal", "urgent"]},
        "opened": {"type": "string", "format": "date"},
        "order": {"type": "integer", "minimum": 1},
        "tags": {"type": "array", "items": {"type": "string"}},
        "details": {"type": "string"}
    },
    "required": ["title", "priority", "details"]
}"#;
const TICKET: &str = concat!(
    r#"{"title": "Parcel arrived damaged", "priority": "urgent", "opened": "2024-03-18", "#,
    r#""order": 480213, "tags": ["delivery", "refund"], "#,
    r#""details": "The box was crushed on one side, and two of the six glasses in it are broken."}"#,
);

pub fn print(bench: &Bench) -> Result<()> {
    let engine = Maskwright::new(&bench.workload.vocabulary, JsonOptions::spec())?;
    let grammar = engine.compile_schema(TICKET_SCHEMA)?;
    let tokens = bench.tokenizer.encode_with_stop(TICKET);
    let fill = |threads| time_masks(&grammar, &tokens, engine.mask.len(), threads);
    let masks = bench.medians(|| Ok([fill(1)?, fill(2)?]))?;

    let schema = many_patterns(&Words::new(&bench.workload.vocabulary));
    let precompute = |threads| time_precompute(bench, &schema, threads);
    let precomputes = bench.medians(|| Ok([precompute(1)?, precompute(2)?]))?;

    let rows = [
        compare(format!("{DOCUMENTS} documents on one shared grammar"), masks, 1.8),
        compare(format!("`Precompute::All` of {PATTERNS} patterns"), precomputes, 1.7),
    ];
    table::print("Threads", &["ms", "one thread", "two", "speed-up", "at least"], &rows);
    Ok(())
}

/// The time to generate all the documents, shared evenly among the threads.
fn time_masks(
    grammar: &CompiledGrammar,
    tokens: &[u32],
    mask_words: usize,
    threads: usize,
) -> Result<Nanos> {
    let work = || {
        let mut mask = vec![0; mask_words];
        (0..DOCUMENTS / threads)
            .try_for_each(|_| generate(&mut GrammarMatcher::new(grammar), tokens, &mut mask))
    };
    let (result, time) = timed(|| {
        thread::scope(|scope| {
            let workers = Vec::from_iter((0..threads).map(|_| scope.spawn(work)));
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().map_err(|_| anyhow!("a thread panicked"))?)
        })
    });
    result.map(|()| time)
}

fn time_precompute(bench: &Bench, schema: &str, threads: usize) -> Result<Nanos> {
    let mut options = CompilerOptions::default();
    options.precompute = Precompute::All;
    options.thread_pool = Some(Arc::new(ThreadPoolBuilder::new().num_threads(threads).build()?));
    let engine = Maskwright::prepare(&bench.workload.vocabulary, options, JsonOptions::spec())()?;
    let (grammar, time) = timed(|| engine.compile_schema(schema));
    grammar.map(|_| time)
}

/// Each pattern has a class and a word of its own, so that no two share their masks.
fn many_patterns(words: &Words) -> String {
    let strings = Vec::from_iter((0..PATTERNS).map(|index| {
        let (last_letter, last_digit) = (char::from(b'z' - index as u8 % 16), 9 - index / 16);
        let class = format!("[a-{last_letter}0-{last_digit} ]");
        let pattern = format!("^[A-Z]{class}{{2,8}}:{}-{class}+$", words.word(index));
        format!(r#"{{"type": "string", "pattern": "{pattern}"}}"#)
    }));
    let properties =
        strings.iter().enumerate().map(|(index, schema)| (words.word(index), schema.as_str()));
    closed_object(&Vec::from_iter(properties))
}

fn compare(name: String, [one, two]: [f64; 2], target: f64) -> Vec<String> {
    let speed_up = one / two;
    let target = format!("{target}x {}", verdict(speed_up >= target));
    row![name, millis(one), millis(two), times(speed_up), target]
}
