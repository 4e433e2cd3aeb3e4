//! Fork and rollback, early and late in a long document.

use anyhow::Result;
use harness::table::{self, figure, times, verdict};
use harness::{Nanos, row, timed};
use inputs::Words;
use maskwright::{GrammarMatcher, JsonOptions};
use ours::{Maskwright, generate};

use crate::Bench;
use crate::shapes::{Example, free_keys, list};

const EARLY: usize = 10;
const LATE: usize = 10_000;
const FORKS: usize = 1000;
const TOKENS_UNDONE: usize = 8;
/// The ratio that still counts as the same time, given noise and the different tokens undone.
const TOLERANCE: f64 = 1.5;

pub fn print(bench: &Bench) -> Result<()> {
    let array = Example {
        schema: r#"{"type": "array", "items": {"type": "integer"}}"#.to_owned(),
        documents: vec![format!("[{}]", list(LATE, |index| (index % 100).to_string()))],
    };
    let map = free_keys(&Words::new(&bench.workload.vocabulary), LATE);
    let mut engine = Maskwright::new(&bench.workload.vocabulary, JsonOptions::spec())?;

    let mut rows = Vec::new();
    for (name, example) in [("an array", array), ("a map of free keys", map)] {
        let grammar = engine.compile_schema(&example.schema)?;
        let tokens = bench.tokenizer.encode_with_stop(&example.documents[0]);
        let (mut early, mut late) = (GrammarMatcher::new(&grammar), GrammarMatcher::new(&grammar));
        generate(&mut early, &tokens[..EARLY], &mut engine.mask)?;
        generate(&mut late, &tokens[..LATE], &mut engine.mask)?;

        let [early_fork, late_fork, early_rollback, late_rollback] = bench.medians(|| {
            let (early_fork, early_rollback) = fork_and_roll_back(&early, &tokens[EARLY..])?;
            let (late_fork, late_rollback) = fork_and_roll_back(&late, &tokens[LATE..])?;
            Ok([early_fork, late_fork, early_rollback, late_rollback])
        })?;
        rows.push(compare(format!("fork in {name}"), early_fork, late_fork));
        rows.push(compare(
            format!("`rollback({TOKENS_UNDONE})` in {name}"),
            early_rollback,
            late_rollback,
        ));
    }
    let header = ["ns", "at token 10", "at token 10,000", "ratio", "at most"];
    table::print("Fork and rollback", &header, &rows);
    Ok(())
}

/// The time to make all the forks, and to roll them all back after they took the `next` tokens.
fn fork_and_roll_back(matcher: &GrammarMatcher, next: &[u32]) -> Result<(Nanos, Nanos)> {
    // Filling the vector once first keeps its page faults out of the time.
    let mut forks = vec![matcher.clone(); FORKS];
    forks.clear();
    let ((), fork_time) = timed(|| forks.resize_with(FORKS, || matcher.clone()));
    for fork in &mut forks {
        next[..TOKENS_UNDONE].iter().try_for_each(|&token| fork.accept_token(token))?;
    }
    let (result, rollback_time) =
        timed(|| forks.iter_mut().try_for_each(|fork| fork.rollback(TOKENS_UNDONE)));
    result?;
    Ok((fork_time, rollback_time))
}

fn compare(name: String, early: f64, late: f64) -> Vec<String> {
    let each = |total| figure(total / FORKS as f64);
    let target = format!("{TOLERANCE}x {}", verdict(late <= TOLERANCE * early));
    row![name, each(early), each(late), times(late / early), target]
}
