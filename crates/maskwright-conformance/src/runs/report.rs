//! What became of each case, and whether the run passes.
//!
//! A run passes if its failures are exactly those that `known-failures.txt` lists for it, among the
//! cases that it ran. A failure is printed as its line for that file, with the details after a colon:
//!
//! ```text
//! Refused tslint.json: cannot enforce /definitions/rules/properties/ban/allOf/1/…
//! ```

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// The case could not be judged: a walk ran out of patience, the validator cannot read the
    /// schema, or the corpus lacks a document. So is a schema that does not compile, in the runs
    /// that leave its refusal to the `maskbench` run.
    Inconclusive,
    /// Forced tokens are not those that the tokenizer would give.
    OtherTokens,
    /// An explanation has the pointer of one of the validator's errors, but not its keyword.
    OtherKeyword,
    /// An explanation has a pointer that none of the validator's errors has.
    OtherPointer,
    Refused,
    /// The validator agrees with us, against the label.
    Mislabelled,
    RejectedValid,
    /// An output passes, but reads back as another message.
    Misread,
    Unsound,
}

/// A case's name, its outcome, and the details.
pub type Report = (String, Outcome, String);

/// Prints the failures and the totals of a run, and tells whether it passes.
pub fn summarise(run: &str, reports: &[Report]) -> bool {
    let mut counts = BTreeMap::<Outcome, usize>::new();
    for (name, outcome, details) in reports {
        *counts.entry(*outcome).or_default() += 1;
        if *outcome > Outcome::Inconclusive {
            println!("{outcome:?} {name}: {details:.600}");
        }
    }
    let passed = counts.get(&Outcome::Passed).unwrap_or(&0);
    let percent = 100.0 * *passed as f64 / reports.len() as f64;
    println!("{run}: {percent:.2}% of {} pass: {counts:?}", reports.len());
    let faults = faults(include_str!("../../known-failures.txt"), run, reports);
    faults.iter().for_each(|fault| eprintln!("error: {run}: {fault}"));
    faults.is_empty()
}

/// Why the run fails, given the text of the list of known failures.
fn faults(list: &str, run: &str, reports: &[Report]) -> Vec<String> {
    let heading = format!("[{run}]");
    let section = list.lines().skip_while(|line| *line != heading).skip(1);
    let lines = section.take_while(|line| !line.starts_with('['));
    let entries = lines.filter(|line| !line.starts_with('#')).filter_map(|it| it.split_once(' '));
    let known = BTreeMap::from_iter(entries.map(|(outcome, name)| (name, outcome)));

    let mut faults = Vec::from_iter(reports.iter().filter_map(|(name, outcome, _)| {
        let is_expected = match known.get(name.as_str()) {
            Some(listed) => *listed == format!("{outcome:?}"),
            None => *outcome <= Outcome::Inconclusive,
        };
        (!is_expected).then(|| format!("{name} is {outcome:?}, against known-failures.txt"))
    }));
    // Chance decides which walks run out of patience, so these have a bound in place of names.
    let judged = reports.iter().filter(|report| report.1 != Outcome::Inconclusive).count();
    if judged == 0 || judged * 10 < reports.len() * 9 {
        faults.push(format!("only {judged} of {} cases could be judged", reports.len()));
    }
    faults
}

#[test]
fn a_run_passes_with_exactly_its_known_failures() {
    use Outcome::*;
    let list = "[first]\n# Why.\nRefused a 1\nRefused absent\n\n[second]\nRefused b\n";
    for (a, b, count) in [
        (Refused, Passed, 0),
        (Refused, Refused, 1),
        (Passed, Passed, 1),
        (Unsound, Passed, 1),
        (Refused, Inconclusive, 1),
    ] {
        let reports = [("a 1".into(), a, String::new()), ("b".into(), b, String::new())];
        assert_eq!(faults(list, "first", &reports).len(), count, "{a:?} {b:?}");
    }
    assert_eq!(faults(list, "first", &[]).len(), 1);
}
