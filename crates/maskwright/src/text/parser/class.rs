//! The syntax that stands for one character: escapes and bracketed classes.

use super::{Parsed, Parser, backreference, unsupported};
use crate::text::charset::{CharSet, FIRST_SURROGATE, LAST_CHAR, LAST_SURROGATE};

const FIRST_LOW_SURROGATE: u32 = 0xDC00;

/// Work to look up a Unicode property, beside that for its ranges.
const PROPERTY_WORK: usize = 1000;

const PROPERTY_KEYS: [&str; 6] =
    ["General_Category", "gc", "Script", "sc", "Script_Extensions", "scx"];

pub enum Member {
    /// A code point, which may bound a range.
    Code(u32),
    /// A set that already takes case into account.
    Set(CharSet),
}

impl Parser<'_> {
    /// Reads what follows `[`.
    pub(super) fn class(&mut self) -> Parsed<CharSet> {
        let negated = self.eat("^");
        let mut sets = smallvec::SmallVec::<[CharSet; 8]>::new();
        while !self.eat("]") {
            let first = self.member()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                sets.push(self.set_of(first)?);
                continue;
            }
            match (first, self.member()?) {
                (Member::Code(first), Member::Code(last)) if first > last => {
                    return self.invalid("range out of order");
                }
                (Member::Code(first), Member::Code(last)) => {
                    sets.push(self.cased(CharSet::range(first, last))?)
                }
                // A set cannot bound a range, so the hyphen in `[\w-.]` is itself.
                (first, last) => {
                    for member in [first, Member::Code('-' as u32), last] {
                        sets.push(self.set_of(member)?);
                    }
                }
            }
        }
        let set = CharSet::union(sets);
        Ok(if negated { set.complement() } else { set })
    }

    fn member(&mut self) -> Parsed<Member> {
        match self.next() {
            None => self.invalid("unclosed class"),
            Some('[') if self.is_at_posix_class() => unsupported(
                "POSIX classes such as `[:alpha:]` are not ECMA-262",
                "write a range such as `A-Za-z`",
            ),
            Some('\\') if self.eat("b") => Ok(Member::Code(0x08)),
            Some('\\') => self.escape(),
            Some(literal) => Ok(Member::Code(literal as u32)),
        }
    }

    fn is_at_posix_class(&self) -> bool {
        self.rest.strip_prefix(':').is_some_and(|name| {
            let after = name.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '^');
            after.len() < name.len() && after.starts_with(":]")
        })
    }

    /// Reads what follows a backslash.
    pub(super) fn escape(&mut self) -> Parsed<Member> {
        let Some(letter) = self.next() else {
            return self.invalid("nothing to escape");
        };
        let set = match letter.to_ascii_lowercase() {
            'd' => CharSet::digits(),
            's' => CharSet::space(),
            'w' => self.word(),
            'p' => self.property()?,
            _ => return self.escaped_code(letter).map(Member::Code),
        };
        let set = if letter.is_ascii_uppercase() { set.complement() } else { set };
        self.fuel.spend(4 * set.wide.len())?;
        Ok(Member::Set(if matches!(letter, 'p' | 'P') { self.cased(set)? } else { set }))
    }

    fn escaped_code(&mut self, letter: char) -> Parsed<u32> {
        match letter {
            't' => Ok(0x09),
            'n' => Ok(0x0A),
            'v' => Ok(0x0B),
            'f' => Ok(0x0C),
            'r' => Ok(0x0D),
            'c' => match self.next() {
                Some(control) if control.is_ascii_alphabetic() => Ok(control as u32 % 32),
                _ => self.invalid(r"`\c` needs a letter"),
            },
            'x' => self.hex(2),
            'u' => self.unicode_escape(),
            '0' if self.rest.starts_with(|c: char| c.is_ascii_digit()) => {
                unsupported("octal escapes differ between dialects", r"write `\xHH`")
            }
            '0' => Ok(0),
            '1'..='9' | 'k' => backreference(),
            'A' | 'Z' | 'z' => {
                unsupported(r"`\A`, `\Z` and `\z` are not ECMA-262", "write `^` or `$`")
            }
            'a'..='z' | 'A'..='Z' => unsupported(
                "an escaped letter has no meaning in ECMA-262, and others differ on it",
                "remove the backslash, or list the characters meant",
            ),
            itself => Ok(itself as u32),
        }
    }

    fn unicode_escape(&mut self) -> Parsed<u32> {
        if self.eat("{") {
            return match u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit()), 16) {
                Ok(code) if code <= LAST_CHAR && self.eat("}") => Ok(code),
                _ => self.invalid("bad code point"),
            };
        }
        let high = self.hex(4)?;
        let after_high = self.rest;
        if (FIRST_SURROGATE..FIRST_LOW_SURROGATE).contains(&high)
            && self.eat(r"\u")
            && let Ok(low @ FIRST_LOW_SURROGATE..=LAST_SURROGATE) = self.hex(4)
        {
            return Ok(0x10000 + ((high - FIRST_SURROGATE) << 10) + (low - FIRST_LOW_SURROGATE));
        }
        self.rest = after_high;
        Ok(high)
    }

    fn hex(&mut self, digits: usize) -> Parsed<u32> {
        (0..digits).try_fold(0, |code, _| match self.next().and_then(|c| c.to_digit(16)) {
            Some(digit) => Ok(code * 16 + digit),
            None => self.invalid("bad hexadecimal escape"),
        })
    }

    fn property(&mut self) -> Parsed<CharSet> {
        let is_open = self.eat("{");
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '='));
        if !is_open || !self.eat("}") {
            return self.invalid(r"`\p` needs a name in braces");
        }
        self.fuel.spend(PROPERTY_WORK)?;
        // Java gives these spellings to ASCII classes, and Perl to Unicode ones.
        let is_ambiguous = matches!(name, "Cntrl" | "Digit" | "Punct" | "Space");
        let is_ecma = name.split_once('=').is_none_or(|(key, _)| PROPERTY_KEYS.contains(&key));
        match (is_ecma && !is_ambiguous).then(|| CharSet::property(name)).flatten() {
            Some(set) => Ok(set),
            None => unsupported(
                "unknown Unicode property",
                r"use a category or script, such as `\p{L}` or `\p{Script=Greek}`",
            ),
        }
    }

    pub(super) fn word(&self) -> CharSet {
        let mut word = CharSet::word();
        if self.flags.ignore_case {
            // The long s and the Kelvin sign fold to ASCII letters.
            word.wide = vec![(0x17F, 0x17F), (0x212A, 0x212A)];
        }
        word
    }

    pub(super) fn set_of(&mut self, member: Member) -> Parsed<CharSet> {
        match member {
            Member::Code(code) => self.cased(CharSet::range(code, code)),
            Member::Set(set) => Ok(set),
        }
    }

    pub(super) fn cased(&mut self, set: CharSet) -> Parsed<CharSet> {
        if !self.flags.ignore_case {
            return Ok(set);
        }
        self.fuel.spend(30 + set.code_points())?;
        Ok(set.in_any_case())
    }
}
