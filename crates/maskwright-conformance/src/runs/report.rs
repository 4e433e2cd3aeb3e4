//! What became of each case, and the totals.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// A walk ran out of patience, the validator cannot read the schema, or the corpus lacks a
    /// document that it refers to.
    Inconclusive,
    Refused,
    /// The validator agrees with us, against the label.
    Mislabelled,
    RejectedValid,
    Unsound,
}

/// A case's name, its outcome, and the details.
pub type Report = (String, Outcome, String);

/// Prints the failures and the totals, and tells whether they are good enough.
pub fn summarise(title: &str, reports: &[Report], least_share: f64) -> bool {
    let mut counts = BTreeMap::<Outcome, usize>::new();
    for (name, outcome, details) in reports {
        *counts.entry(*outcome).or_default() += 1;
        if *outcome > Outcome::Inconclusive {
            println!("{outcome:?}: {name}: {details:.600}");
        }
    }
    let share =
        counts.get(&Outcome::Passed).map_or(0.0, |&passed| passed as f64 / reports.len() as f64);
    println!("{title}: {:.2}% of {} pass: {counts:?}", 100.0 * share, reports.len());
    share >= least_share && !counts.contains_key(&Outcome::Unsound)
}
