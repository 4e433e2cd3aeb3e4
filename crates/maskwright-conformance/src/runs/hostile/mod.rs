//! Gives a compiler each hostile case, under a 1 GB cap on memory and on a 512 KB stack. It
//! fails if a compile or a step takes a second, or an ordinary schema is not served afterwards.

mod cases;

use std::process::Command;
use std::time::{Duration, Instant};

use fastrand::Rng;
use maskwright::{
    CompileError, CompiledGrammar, GrammarCompiler, GrammarMatcher, JsonOptions, MatchError,
    Reasoning, ReasoningStart, RequestOptions, ToolFormat, Vocabulary,
};
use maskwright_conformance::walk::is_set;
use maskwright_conformance::{replay_with_oracle, vocabularies};

use self::cases::{Case, Source};
use super::Fallible;

const CAP_IN_KIB: u32 = 1_000_000_000 / 1024;
const STACK_BYTES: usize = 512 << 10;
const ALLOWED: Duration = Duration::from_secs(1);

/// The steps of a case that brings no output of its own.
const RANDOM_STEPS: usize = 20;
const BUDGETED_STEPS: usize = 4;

#[derive(clap::Args)]
pub struct Arguments {
    /// Runs only the cases whose names hold one of these.
    filters: Vec<String>,
    /// Starts at the case of this number.
    #[arg(long, default_value_t = 0)]
    from: usize,
    /// Times the thread's own use of a processor, for a machine that is busy. It needs Linux.
    #[arg(long)]
    cpu_time: bool,
    /// Keeps one compiler for all cases. Its caches then take up to half of the cap.
    #[arg(long)]
    one_compiler: bool,
    #[arg(long, hide = true)]
    is_capped: bool,
}

/// The time since some fixed moment.
type Clock<'a> = &'a dyn Fn() -> Duration;

#[derive(Default)]
struct Times {
    compile: Duration,
    slowest_step: Duration,
    all_steps: Duration,
    steps: usize,
}

pub fn run(arguments: Arguments) -> Fallible<bool> {
    let has_passed = if arguments.is_capped {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let vocabulary = vocabularies::cl100k();
        thread.spawn(move || run_all(&vocabulary, &arguments))?.join().unwrap_or(false)
    } else {
        Command::new("sh")
            .args(["-c", &format!(r#"ulimit -v {CAP_IN_KIB} && exec "$0" "$@" --is-capped"#)])
            .arg(std::env::current_exe()?)
            .args(std::env::args_os().skip(1))
            .status()?
            .success()
    };
    Ok(has_passed)
}

fn run_all(vocabulary: &Vocabulary, arguments: &Arguments) -> bool {
    let Arguments { filters, from, cpu_time, one_compiler, .. } = arguments;
    let start = Instant::now();
    let clock: Clock = &|| if *cpu_time { time_on_processor() } else { start.elapsed() };
    println!("{:56}{:>9}{:>9}{:>9}{:>8}", "in ms", "compile", "slowest", "all", "steps");
    let is_wanted = |name: &str| filters.is_empty() || filters.iter().any(|f| name.contains(f));
    let (mut kept, mut count, mut failures) = (None, 0, 0);
    for (number, (name, make)) in cases::all().into_iter().enumerate().skip(*from) {
        if !is_wanted(name) {
            continue;
        }
        kept.take_if(|_| !one_compiler);
        let compiler = kept.get_or_insert_with(|| GrammarCompiler::new(vocabulary.clone()));
        let times = &mut Times::default();
        let outcome = run_case(compiler, make(), clock, times);
        let served = serve_ordinary(compiler, number);
        let is_slow = times.compile.max(times.slowest_step) >= ALLOWED;
        let [compile, slowest, all] =
            [times.compile, times.slowest_step, times.all_steps].map(|time| time.as_millis());
        let (steps, flag) = (times.steps, if is_slow { "SLOW " } else { "" });
        println!("{number:3} {name:52}{compile:9}{slowest:9}{all:9}{steps:8}  {flag}{outcome:.70}");
        if let Err(fault) = &served {
            println!("    An ordinary schema then FAILED: {fault}");
        }
        count += 1;
        failures += usize::from(is_slow || served.is_err());
    }
    println!("{} of {count} cases passed", count - failures);
    count > 0 && failures == 0
}

fn run_case(compiler: &GrammarCompiler, case: Case, clock: Clock, times: &mut Times) -> String {
    let start = clock();
    let grammar = match &case.source {
        Source::Constraint(constraint) => compiler.compile(constraint),
        Source::Request(body) => compiler.compile_request(body, &request_options()),
    };
    times.compile = clock() - start;
    grammar.iter().for_each(|grammar| hurry(grammar, clock, times));
    match grammar.map(|grammar| generate(&grammar, case.output.as_deref(), clock, times)) {
        Ok(Ok(())) => "works".into(),
        Ok(Err(error)) => error.to_string(),
        Err(CompileError::LimitExceeded { limit, .. }) => format!("past the {limit} limit"),
        Err(error) => error.to_string(),
    }
}

/// Takes a few steps under a budget that is nearly too small. Any of them may be refused.
fn hurry(grammar: &CompiledGrammar, clock: Clock, times: &mut Times) {
    let mut matcher = GrammarMatcher::new(grammar);
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    for step in 0..BUDGETED_STEPS {
        let start = clock();
        let outcome = matcher.completion_tokens().and_then(|tokens| {
            if step == 0 {
                return matcher.set_token_budget(tokens.len() + BUDGETED_STEPS);
            }
            matcher.fill_next_token_bitmask(&mut mask)?;
            tokens.first().map_or(Ok(()), |&token| matcher.accept_token(token))
        });
        times.slowest_step = times.slowest_step.max(clock() - start);
        if outcome.is_err() {
            break;
        }
    }
}

/// Fills a mask and accepts a token at each step.
fn generate(
    grammar: &CompiledGrammar,
    output: Option<&str>,
    clock: Clock,
    times: &mut Times,
) -> Result<(), MatchError> {
    // In pieces, since the tokenizer takes quadratic time over a long word.
    let encode = |piece| tiktoken_rs::cl100k_base_singleton().encode_ordinary(piece);
    let pieces = output.map(|text| text.as_bytes().chunks(256).flat_map(str::from_utf8));
    let tokens = pieces.map(|pieces| Vec::from_iter(pieces.flat_map(encode)));
    let (mut mask, mut rng) = (vec![0; grammar.vocabulary().mask_words()], Rng::with_seed(1));
    let width = grammar.vocabulary().logits_width() as u32;
    let start = clock();
    let mut matcher = GrammarMatcher::new(grammar);
    for step in 0..tokens.as_ref().map_or(RANDOM_STEPS, Vec::len) {
        let outcome = matcher.fill_next_token_bitmask(&mut mask).and_then(|()| {
            let first = rng.u32(..width);
            let any = || (first..width).chain(0..first).find(|&token| is_set(&mask, token));
            let token = tokens.as_ref().map_or_else(any, |tokens| Some(tokens[step]));
            matcher.accept_token(token.expect("a mask is never empty"))
        });
        let time = clock() - start - times.all_steps;
        times.slowest_step = times.slowest_step.max(time);
        (times.all_steps, times.steps) = (times.all_steps + time, step + 1);
        outcome?;
    }
    Ok(())
}

/// A schema that the compiler has not seen, with its last mask held against the oracle.
fn serve_ordinary(compiler: &GrammarCompiler, number: usize) -> Result<(), String> {
    let schema = serde_json::json!({"properties": {"age": {"type": "integer", "minimum": number}}});
    let grammar = compiler.compile_json_schema(&schema.to_string(), &JsonOptions::default());
    let grammar = grammar.map_err(|error| error.to_string())?;
    let text = format!(r#"{{"age": {number}}}"#);
    let mut steps = (0..tiktoken_rs::cl100k_base_singleton().encode_ordinary(&text).len()).rev();
    replay_with_oracle(&grammar, &text, || steps.next() == Some(0))?;
    if steps.next().is_none() { Ok(()) } else { Err(format!("{text} is rejected")) }
}

fn time_on_processor() -> Duration {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    let nanoseconds = statistics.split(' ').next().and_then(|field| field.parse().ok());
    Duration::from_nanos(nanoseconds.expect("--cpu-time needs /proc/thread-self/schedstat"))
}

fn request_options() -> RequestOptions {
    let reasoning = Reasoning::default().start(ReasoningStart::Optional);
    RequestOptions::default().tool_format(ToolFormat::hermes()).reasoning(reasoning)
}
