//! The characters that patterns take next, in words.

use crate::explanation::words::{self, quote};
use crate::parser::Reading;
use crate::text::{StringRule, bits};

const BLANKS: u128 = 1 << b' ' | 1 << b'\t' | 1 << b'\n' | 1 << b'\r';
const CONTROLS: u128 = span(0, 0x1F) | 1 << 0x7F;
const LOWER: u128 = span(b'a', b'z');
const UPPER: u128 = span(b'A', b'Z');

/// Sets that have a name, the larger before its parts.
const NAMED: [(u128, &str); 6] = [
    (LOWER | UPPER, "a letter"),
    (LOWER, "a lower-case letter"),
    (UPPER, "an upper-case letter"),
    (span(b'0', b'9'), "a digit"),
    (CONTROLS & !BLANKS, "a control character"),
    (BLANKS, "a blank"),
];

#[derive(Default)]
pub struct Characters {
    ascii: u128,
    has_some_wide: bool,
    has_all_wide: bool,
}

impl Characters {
    /// Adds those that a pattern takes next.
    pub fn add(&mut self, rule: &StringRule, reading: &Reading) {
        let dfa = rule.dfa();
        let edges =
            dfa.edges(reading.state).filter(|&(_, to)| rule.viable(to, reading.written + 1));
        let mut classes = Vec::from_iter(edges.map(|(class, _)| class));
        classes.sort_unstable();
        let is_taken = |class: usize| classes.binary_search(&class).is_ok();
        let ascii = dfa.ascii_of_classes().enumerate().filter(|&(class, _)| is_taken(class));
        self.ascii = ascii.fold(self.ascii, |all, (_, ascii)| all | ascii);
        let wide = || [(0x80, 0xD7FF), (0xE000, 0x10FFFF)].into_iter();
        let wide = || wide().flat_map(|(first, last)| dfa.classes_between(first, last));
        self.has_some_wide = self.has_some_wide || wide().any(is_taken);
        self.has_all_wide = self.has_all_wide || wide().all(is_taken);
    }

    /// Whether they are blanks, or there are none.
    pub fn are_blanks(&self) -> bool {
        let others = self.ascii & !BLANKS & !span(0xB, 0xC);
        others == 0 && (self.ascii & 1 << b' ' != 0 || self.ascii == 0 && !self.has_some_wide)
    }

    /// Whether they are all characters, or all but a few.
    pub fn are_free(&self) -> bool {
        self.has_all_wide && self.ascii.count_zeros() < 4
    }

    pub fn phrases(&self) -> Vec<String> {
        if self.ascii.count_ones() > 80 {
            let kind = if self.has_some_wide { "character" } else { "ASCII character" };
            return vec![match words::or(phrases(!self.ascii)) {
                missing if missing.is_empty() => format!("any {kind}"),
                missing => format!("any {kind} but {missing}"),
            }];
        }
        let mut phrases = phrases(self.ascii);
        // Unicode's digits and letters are implied by their ASCII kin.
        if self.has_all_wide || self.has_some_wide && phrases.is_empty() {
            let article = if self.has_all_wide { "any" } else { "a certain" };
            phrases.push(format!("{article} character beyond ASCII"));
        }
        phrases
    }
}

fn phrases(mut ascii: u128) -> Vec<String> {
    let mut phrases = Vec::new();
    for (set, name) in NAMED {
        if ascii & set == set {
            ascii &= !set;
            phrases.push(name.into());
        }
    }
    let rest = Vec::from_iter(bits(ascii).map(|code| code as u8));
    let show = |&byte: &u8| quote(&char::from(byte).to_string());
    for run in
        rest.chunk_by(|a, b| a + 1 == *b && a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric())
    {
        match run {
            [first, _, .., last] => phrases.push(format!("{} to {}", show(first), show(last))),
            _ => phrases.extend(run.iter().map(show)),
        }
    }
    phrases
}

const fn span(first: u8, last: u8) -> u128 {
    u128::MAX << first & u128::MAX >> (127 - last)
}
