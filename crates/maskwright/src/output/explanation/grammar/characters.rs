//! The characters that patterns take next, in words.
//!
//! ```text
//! [a-z0-9_]   ->   a lower-case letter, a digit or "_"
//! ```

use std::collections::BTreeSet;

use crate::grammar::parser::PatternCursor;
use crate::lexeme::string::{StringRule, bits};
use crate::output::explanation::prose::{self, quote};

const WHITESPACE: u128 = 1 << b' ' | 1 << b'\t' | 1 << b'\n' | 1 << b'\r';
const CONTROLS: u128 = span(0, 0x1F);
const DIGITS: u128 = span(b'0', b'9');
const LOWER: u128 = span(b'a', b'z');
const UPPER: u128 = span(b'A', b'Z');

const WIDE: [(u32, u32); 2] = [(0x80, 0xD7FF), (0xE000, 0x10FFFF)];

/// The most characters beyond ASCII that are spelled out.
const FEW: usize = 8;

/// The first digit and the first letter beyond ASCII, each with its like in ASCII.
const FIRST_WIDE: [(char, u128); 2] = [('\u{660}', DIGITS), ('ª', LOWER | UPPER)];

/// Sets that have a name, the larger before its parts.
const NAMED: [(u128, &str); 6] = [
    (LOWER | UPPER, "a letter"),
    (LOWER, "a lower-case letter"),
    (UPPER, "an upper-case letter"),
    (DIGITS, "a digit"),
    (CONTROLS | 1 << 0x7F, "a control character"),
    (CONTROLS, "a control character"),
];

#[derive(Default)]
pub struct Characters {
    ascii: u128,
    /// All of those beyond ASCII, unless they are more than a few.
    wide: BTreeSet<char>,
    has_all_wide: bool,
}

impl Characters {
    /// Adds those that a pattern takes next.
    pub fn add(&mut self, rule: &StringRule, cursor: &PatternCursor) {
        let dfa = rule.dfa();
        let edges = dfa.edges(cursor.state).filter(|&(_, to)| rule.viable(to, cursor.written + 1));
        let mut classes = Vec::from_iter(edges.map(|(class, _)| class));
        classes.sort_unstable();
        let is_taken = |class: usize| classes.binary_search(&class).is_ok();
        let ascii = dfa.ascii_of_classes().enumerate().filter(|&(class, _)| is_taken(class));
        self.ascii = ascii.fold(self.ascii, |all, (_, ascii)| all | ascii);
        let any_taken = |(first, last)| dfa.classes_between(first, last).any(is_taken);
        self.has_all_wide |= WIDE.iter().all(|&(a, b)| dfa.classes_between(a, b).all(is_taken));
        // Halving finds the first few without a look at each.
        let mut ranges = Vec::from_iter(WIDE.into_iter().rev());
        while let Some((first, last)) = ranges.pop().filter(|_| self.wide.len() <= FEW) {
            let middle = first.midpoint(last);
            match any_taken((first, last)) {
                true if first == last => self.wide.extend(char::from_u32(first)),
                true => ranges.extend([(middle + 1, last), (first, middle)]),
                false => {}
            }
        }
    }

    /// Whether they are all whitespace, or there are none.
    pub fn are_whitespace(&self) -> bool {
        let others = self.ascii & !WHITESPACE & !span(0xB, 0xC);
        others == 0 && (self.ascii & 1 << b' ' != 0 || self.ascii == 0 && self.wide.is_empty())
    }

    /// Whether they are all characters, or all but a few.
    pub fn are_free(&self) -> bool {
        self.has_all_wide && self.ascii.count_zeros() < 4
    }

    pub fn phrases(&self) -> Vec<String> {
        let is_most = self.ascii.count_ones() > 80;
        let all_but = |kind: &str| match prose::or(phrases(!self.ascii)) {
            missing if missing.is_empty() => vec![format!("any {kind}")],
            missing => vec![format!("any {kind} (except {missing})")],
        };
        if is_most && self.has_all_wide {
            return all_but("character");
        }
        let mut phrases = if is_most { all_but("ASCII character") } else { phrases(self.ascii) };
        let mut wide = self.wide.iter().map(|c| quote(&c.to_string()));
        // Unicode's digits and letters go without saying beside those of ASCII.
        let is_implied =
            FIRST_WIDE.iter().any(|(c, like)| self.wide.contains(c) && self.ascii & like == *like);
        match wide.len() {
            _ if self.has_all_wide => phrases.push("any character beyond ASCII".into()),
            ..=FEW => phrases.extend(wide),
            _ if is_most => phrases.push("some characters beyond ASCII".into()),
            _ if is_implied => {}
            _ => phrases.extend(wide.next().map(|first| format!("a character such as {first}"))),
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
    let rest = Vec::from_iter(bits(ascii & !WHITESPACE).map(|code| code as u8));
    let show = |&byte: &u8| quote(&char::from(byte).to_string());
    let is_ranged = |byte: &u8| byte.is_ascii_alphanumeric() || byte.is_ascii_control();
    for run in rest.chunk_by(|a, b| a + 1 == *b && is_ranged(a) && is_ranged(b)) {
        match run {
            [first, _, .., last] => phrases.push(format!("{} to {}", show(first), show(last))),
            _ => phrases.extend(run.iter().map(show)),
        }
    }
    // Whitespace tells the least, so it comes last, where a long list is cut.
    match ascii & WHITESPACE {
        WHITESPACE => phrases.push("a blank".into()),
        whitespace => phrases.extend(bits(whitespace).map(|code| show(&(code as u8)))),
    }
    phrases
}

const fn span(first: u8, last: u8) -> u128 {
    u128::MAX << first & u128::MAX >> (127 - last)
}
