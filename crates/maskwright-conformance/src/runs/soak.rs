//! Many threads share one compiler with tiny caches, for requests that are all different. It
//! fails if a mask differs from a single thread's, a cache passes its bound, or memory keeps growing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::repeat_with;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use maskwright::{
    CompilerOptions, Constraint, GrammarCompiler, GrammarMatcher, GrammarSyntax, JsonOptions,
};
use maskwright_conformance::{generate, vocabularies, with_caches};
use serde_json::json;

use super::Fallible;

const STEPS: usize = 24;
const ROUNDS: usize = 10;

/// How much resident memory may grow over the second half of the run: the allocator's slack.
const SLACK: f64 = 1.05;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 100_000)]
    requests: usize,
    #[arg(long, default_value_t = 16)]
    threads: usize,
    /// The bound on each of the four caches.
    #[arg(long, default_value_t = 1 << 20)]
    cache_bytes: usize,
}

pub fn run(Arguments { requests, threads, cache_bytes }: Arguments) -> Fallible<bool> {
    let vocabulary = vocabularies::cl100k();
    let options = with_caches(cache_bytes, CompilerOptions::default().precompute);
    let shared = GrammarCompiler::with_options(vocabulary.clone(), options);
    let digests = vec![OnceLock::new(); requests];
    let (fullest, mut resident) = (AtomicUsize::new(0), Vec::new());

    println!("{:>9}{:>14}{:>14}", "requests", "cached, MB", "resident, MB");
    println!("{:9}{:14.1}{:14.1}", 0, 0.0, resident_megabytes()?);
    for round in 0..ROUNDS {
        let next = AtomicUsize::new(requests * round / ROUNDS);
        let end = requests * (round + 1) / ROUNDS;
        let work = || {
            for number in repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&n| n < end) {
                digests[number].get_or_init(|| serve(&shared, number));
                fullest.fetch_max(cached(&shared).into_iter().fold(0, usize::max), Relaxed);
            }
        };
        std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
        resident.push(resident_megabytes()?);
        let cached = cached(&shared).iter().sum::<usize>() as f64 / 1e6;
        println!("{end:9}{cached:14.1}{:14.1}", resident[round]);
    }
    let metrics = shared.metrics();
    println!("{metrics:?}");

    let alone = GrammarCompiler::new(vocabulary);
    let differs = |&number: &usize| digests[number].get() != Some(&serve(&alone, number));
    let different = (0..requests).filter(differs).count();
    let peak = |rounds: &[f64]| rounds.iter().copied().fold(0.0, f64::max);
    let (first_half, second_half) = resident.split_at(ROUNDS / 2);
    let (fullest, growth) = (fullest.into_inner(), peak(second_half) / peak(first_half));
    println!("Requests whose masks differ from a single thread's: {different} of {requests}");
    println!("The fullest that any cache was: {fullest} of {cache_bytes} bytes");
    println!("Resident memory in the second half, against the first: {growth:.3}x");
    Ok(different == 0 && fullest <= cache_bytes && growth <= SLACK)
}

/// A schema with a key of its own. Some also have a pattern of their own, or stand in a grammar.
fn request(number: usize, rng: &mut Rng) -> Constraint {
    let id = match number % 4 {
        0 => json!({"type": "string", "pattern": format!("^[a-z]+-{number}$")}),
        _ => json!({"type": "integer", "maximum": number}),
    };
    let (key, record) = (format!("id{number}"), generate::record_schema(rng, 2));
    let schema = json!({"type": "object", "required": [key, "record"], "properties": {key: id, "record": record}});
    let schema = Constraint::json_schema(&schema.to_string(), &JsonOptions::default());
    let sums = format!(r#"root ::= "(" root ")" | root "+" root | "{number}""#);
    match number % 5 {
        0 => {
            Constraint::sequence([Constraint::literal("<a>"), schema, Constraint::literal("</a>")])
        }
        1 => Constraint::sequence([Constraint::grammar(&sums, GrammarSyntax::Ebnf), schema]),
        _ => schema,
    }
}

/// A digest of each mask and outcome of a seeded walk.
fn serve(compiler: &GrammarCompiler, number: usize) -> u64 {
    let (rng, mut digest) = (&mut Rng::with_seed(number as u64), DefaultHasher::new());
    let grammar = compiler.compile(&request(number, rng));
    let Ok(mut matcher) = grammar.as_ref().map(GrammarMatcher::new) else {
        grammar.map(drop).map_err(|error| error.to_string()).hash(&mut digest);
        return digest.finish();
    };
    let vocabulary = compiler.vocabulary();
    let mut mask = vec![0u32; vocabulary.mask_words()];
    for _ in 0..STEPS {
        let filled = matcher.fill_next_token_bitmask(&mut mask);
        (filled.is_ok(), &mask).hash(&mut digest);
        let (first, turn) = (rng.usize(..mask.len()), rng.u32(..32));
        let tokens =
            (first..mask.len()).chain(0..first).filter(|&word| mask[word] != 0).map(|word| {
                32 * word as u32 + (mask[word].rotate_right(turn).trailing_zeros() + turn) % 32
            });
        // Most tokens between values are whitespace, which would keep the walk at its start.
        let is_whitespace = |&token: &u32| {
            vocabulary.token_bytes(token).unwrap_or_default().trim_ascii().is_empty()
        };
        let token = tokens.clone().find(|token| !is_whitespace(token)).or(tokens.clone().next());
        token.map(|token| matcher.accept_token(token).is_ok()).hash(&mut digest);
    }
    digest.finish()
}

fn cached(compiler: &GrammarCompiler) -> [usize; 4] {
    let metrics = compiler.metrics();
    [metrics.grammars, metrics.patterns, metrics.lexemes, metrics.masks].map(|cache| cache.bytes)
}

/// On Linux.
fn resident_megabytes() -> Fallible<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}
