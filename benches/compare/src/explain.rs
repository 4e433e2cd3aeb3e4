//! Where an engine is slow, and why it fails.

use std::cmp::Reverse;

use harness::table::{self, micros, with_commas};
use harness::{Case, Failure, Outcome, Vocabulary, Workload, row};

use crate::results::Results;

/// How much of the text before a token is shown.
const CONTEXT_CHARS: usize = 50;
const CAUSE_CHARS: usize = 200;

pub fn print(workload: &Workload, results: &Results, top: usize) {
    let schemas = || workload.cases.iter().zip(&results.schemas);
    let compiled: Vec<_> =
        schemas().filter_map(|(case, result)| Some((case, result.as_ref().ok()?))).collect();
    print_slowest_steps(&workload.vocabulary, &compiled, top);
    print_slowest_first_masks(compiled, top);

    // A list, since causes are too long for a table's cells.
    println!("\n### Failures\n");
    for (case, result) in schemas() {
        let causes = match result {
            Ok(outcome) => wrong_verdicts(&workload.vocabulary, case, outcome),
            Err(Failure::Refused(error)) => vec![format!("refused: {}", one_line(error))],
            Err(Failure::Died(ending)) => vec![format!("died: {ending}")],
        };
        for cause in causes {
            println!("- {}: {cause}", case.name);
        }
    }
}

fn print_slowest_steps(vocabulary: &Vocabulary, compiled: &[(&Case, &Outcome)], top: usize) {
    let mut steps = Vec::new();
    for (case, outcome) in compiled {
        for (instance, replay) in outcome.valid.iter().enumerate() {
            let times = replay.steps.iter().enumerate();
            steps.extend(times.map(|(position, &time)| (time, case, instance, position)));
        }
    }
    steps.sort_by_key(|&(time, ..)| Reverse(time));
    let rows = steps.into_iter().take(top).map(|(time, case, instance, position)| {
        let text = excerpt(vocabulary, &case.valid[instance], position);
        row![micros(time as f64), case.name, instance, position, text]
    });
    let header = ["µs", "schema", "valid instance", "token", "text before ▸ token"];
    table::print("Slowest steps", &header, &Vec::from_iter(rows));
}

fn print_slowest_first_masks(mut compiled: Vec<(&Case, &Outcome)>, top: usize) {
    compiled.sort_by_key(|(_, outcome)| Reverse(outcome.first_mask));
    let rows = compiled.iter().take(top).map(|(case, outcome)| {
        row![micros(outcome.first_mask as f64), case.name, with_commas(case.source.bytes())]
    });
    table::print("Slowest first masks", &["µs", "schema", "bytes"], &Vec::from_iter(rows));
}

fn wrong_verdicts(vocabulary: &Vocabulary, case: &Case, outcome: &Outcome) -> Vec<String> {
    let rejected = outcome.valid.iter().enumerate().filter_map(|(instance, replay)| {
        let reason = one_line(replay.rejection.as_ref()?);
        let position = replay.steps.len();
        let text = excerpt(vocabulary, &case.valid[instance], position);
        Some(format!("rejects valid instance {instance} at token {position} ({reason}): {text}"))
    });
    let accepted = (0..outcome.invalid.len())
        .filter(|&instance| outcome.invalid[instance].accepted())
        .map(|instance| format!("ACCEPTS invalid instance {instance}"));
    rejected.chain(accepted).collect()
}

fn excerpt(vocabulary: &Vocabulary, tokens: &[u32], position: usize) -> String {
    let before = vocabulary.decode(&tokens[..position]);
    let start = before.char_indices().nth_back(CONTEXT_CHARS - 1).map_or(0, |(index, _)| index);
    let token = match tokens[position] {
        stop if stop == vocabulary.stop_token => "(stop)".to_owned(),
        token => vocabulary.decode(&[token]),
    };
    format!("`{}▸{token}`", &before[start..])
}

fn one_line(message: &str) -> String {
    message.replace('\n', " ").chars().take(CAUSE_CHARS).collect()
}
