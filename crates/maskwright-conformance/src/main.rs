//! The long runs, most of them over public corpora. A run exits with 1 unless its failures are
//! exactly those in `known-failures.txt`.

mod runs;

use std::process::ExitCode;

use clap::Parser;

use self::runs::corpus::Corpus;
use self::runs::{
    bfcl, budgets, explanations, headroom, hostile, jump_forward, labels, margins, samples,
    schemastore, soak, stream, tags, templates, walks,
};

#[derive(Parser)]
enum Command {
    /// Checks MaskBench's labelled instances under `spec()`, and that `default()` compiles too.
    Maskbench(Corpus),
    /// Checks each draft of the JSON Schema Test Suite under `spec()`.
    Suite {
        /// A checkout of the suite: the folder that holds `tests`.
        folder: std::path::PathBuf,
    },
    /// Compiles SchemaStore's schemas, its folder `src/schemas/json`, under both presets.
    Schemastore(Corpus),
    /// Compiles the Berkeley Function Calling Leaderboard's tool lists in each tool format.
    Bfcl {
        /// The folder `data` of the package `bfcl-eval`.
        folder: std::path::PathBuf,
    },
    /// Checks and compiles the constraints that serving engines build, and fills their first masks.
    Tags {
        /// A folder of `.jsonl` files, with `{name, kind, source}` on each line.
        folder: std::path::PathBuf,
    },
    /// Replays the Leaderboard's labelled calls as chat templates write them, and reads them back.
    Templates {
        /// What `render_turns.py` wrote.
        file: std::path::PathBuf,
    },
    /// Takes random walks through each MaskBench schema under both presets, and validates them.
    Walks {
        #[command(flatten)]
        corpus: Corpus,
        #[arg(long, default_value_t = 2)]
        walks: u64,
    },
    /// Replays MaskBench's instances on a real vocabulary, and compares masks with the slow oracle's.
    Masks {
        #[command(flatten)]
        corpus: Corpus,
        /// Compare one mask in so many.
        #[arg(long, default_value_t = 100)]
        one_in: u32,
    },
    /// Walks each MaskBench schema under token budgets, and validates the texts and completions.
    Budgets(budgets::Arguments),
    /// Follows each valid MaskBench instance under budgets that leave it the margin.
    Margins(Corpus),
    /// Streams walks through each MaskBench schema, and checks every prefix.
    Stream(Corpus),
    /// Compares the forced tokens in MaskBench's instances with the tokenizer's own.
    JumpForward(jump_forward::Arguments),
    /// Compares the explanations of MaskBench's instances with the validator's errors.
    Explanations(explanations::Arguments),
    /// Validates what `maskwright sample` writes for each MaskBench schema.
    Samples(samples::Arguments),
    /// Finds how much of each limit MaskBench needs.
    Headroom(Corpus),
    /// Times hostile input under a cap on memory and on the stack.
    Hostile(hostile::Arguments),
    /// Has many threads share one compiler with tiny caches.
    Soak(soak::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Maskbench(corpus) => labels::check_maskbench(&corpus),
        Command::Suite { folder } => labels::check_suite(&folder),
        Command::Schemastore(corpus) => schemastore::run(&corpus),
        Command::Bfcl { folder } => bfcl::run(&folder),
        Command::Tags { folder } => tags::run(&folder),
        Command::Templates { file } => templates::run(&file),
        Command::Walks { corpus, walks } => walks::validate(&corpus, walks),
        Command::Masks { corpus, one_in } => walks::compare_masks(&corpus, one_in),
        Command::Budgets(arguments) => budgets::run(&arguments),
        Command::Margins(corpus) => margins::run(&corpus),
        Command::Stream(corpus) => stream::run(&corpus),
        Command::JumpForward(arguments) => jump_forward::run(&arguments),
        Command::Explanations(arguments) => explanations::run(&arguments),
        Command::Samples(arguments) => samples::run(&arguments),
        Command::Headroom(corpus) => headroom::run(&corpus),
        Command::Hostile(arguments) => hostile::run(arguments),
        Command::Soak(arguments) => soak::run(arguments),
    };
    let has_passed = outcome.inspect_err(|error| eprintln!("error: {error}")).unwrap_or(false);
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
