//! What follows a backslash and stands for one character.

use super::class::ClassItem;
use super::flags::ClassMode;
use super::{Parsed, PatternParser};
use crate::lexeme::string::charset::{
    CharSet, FIRST_SURROGATE, FIRST_WIDE, LAST_CHAR, LAST_SURROGATE,
};

const FIRST_LOW_SURROGATE: u32 = 0xDC00;

/// Work to look up a Unicode property, beside that for its ranges.
const PROPERTY_WORK: usize = 1000;

const PROPERTY_KEYS: [&str; 6] =
    ["General_Category", "gc", "Script", "sc", "Script_Extensions", "scx"];

impl PatternParser<'_> {
    /// Reads what follows a backslash.
    pub(super) fn escape(&mut self, is_in_class: bool) -> Parsed<ClassItem> {
        let Some(letter) = self.next() else {
            return self.invalid("nothing to escape");
        };
        let is_negated = letter.is_ascii_uppercase();
        let set = match letter.to_ascii_lowercase() {
            'd' => self.digits(),
            's' => self.space(),
            'w' => self.word(),
            'p' => {
                let set = self.property()?;
                // Only ECMA-262 folds case after the complement.
                if is_negated && !self.is_python() {
                    self.cased(set.complement())?.complement()
                } else {
                    self.cased(set)?
                }
            }
            _ => return self.escaped_code(letter, is_in_class).map(ClassItem::Code),
        };
        self.fuel.spend(2 * set.wide.len())?;
        Ok(ClassItem::Set(if is_negated { set.complement() } else { set }))
    }

    fn escaped_code(&mut self, letter: char, is_in_class: bool) -> Parsed<u32> {
        match letter {
            // Outside a class it is a word boundary, and does not get here.
            'b' => Ok(0x08),
            't' => Ok(0x09),
            'n' => Ok(0x0A),
            'v' => Ok(0x0B),
            'f' => Ok(0x0C),
            'r' => Ok(0x0D),
            'k' => self.backreference(),
            _ if !letter.is_ascii_alphanumeric() => Ok(letter.into()),
            _ if self.is_python() => self.python_code(letter, is_in_class),
            _ => self.ecma_code(letter),
        }
    }

    fn ecma_code(&mut self, letter: char) -> Parsed<u32> {
        match letter {
            'c' => match self.next() {
                Some(control) if control.is_ascii_alphabetic() => Ok(control as u32 % 32),
                _ => self.invalid(r"`\c` needs a letter"),
            },
            'x' => self.hex(2),
            'u' if self.eat("{") => self.braced_code(),
            'u' => self.utf16_code(),
            '0' if self.rest.starts_with(|c: char| c.is_ascii_digit()) => {
                self.unsupported("octal escapes differ between dialects", r"write `\xHH`")
            }
            '0' => Ok(0),
            '1'..='9' => self.backreference(),
            'A' | 'Z' | 'z' => {
                self.unsupported(r"`\A`, `\Z` and `\z` are not ECMA-262", "write `^` or `$`")
            }
            _ => self.unsupported(
                "an escaped letter has no meaning in ECMA-262, and others differ on it",
                "remove the backslash, or list the characters meant",
            ),
        }
    }

    fn python_code(&mut self, letter: char, is_in_class: bool) -> Parsed<u32> {
        let is_octal = |byte: &u8| matches!(byte, b'0'..=b'7');
        let more_octal = self.rest.bytes().take(2).take_while(is_octal).count();
        match letter {
            'a' => Ok(0x07),
            'x' | 'u' | 'U' if self.eat("{") => self.braced_code(),
            'x' => match self.hex(2)? {
                FIRST_WIDE.. if self.flags.class_mode == ClassMode::Bytes => self.unsupported(
                    "a byte beyond ASCII is not UTF-8",
                    "write the character, outside `(?-u)`",
                ),
                code => Ok(code),
            },
            'u' => self.hex(4),
            'U' => match self.hex(8)? {
                code @ ..=LAST_CHAR => Ok(code),
                _ => self.invalid("bad code point"),
            },
            'N' => self.unsupported(
                r"the names of characters in `\N{...}` are not known",
                r"write the character itself, or `\uHHHH`",
            ),
            '0'..='7' if letter == '0' || is_in_class || more_octal == 2 => {
                let digits = &self.source[self.offset() - 1..][..1 + more_octal];
                self.rest = &self.rest[more_octal..];
                let code = u8::from_str_radix(digits, 8).map(u32::from);
                code.or_else(|_| self.invalid(r"an octal escape is at most `\377`"))
            }
            '1'..='9' if !is_in_class => self.backreference(),
            _ => self.invalid("unknown escape"),
        }
    }

    fn braced_code(&mut self) -> Parsed<u32> {
        match u32::from_str_radix(self.take_while(|c| c.is_ascii_hexdigit()), 16) {
            Ok(code) if code <= LAST_CHAR && self.eat("}") => Ok(code),
            _ => self.invalid("bad code point"),
        }
    }

    /// Reads a code unit, or both of a surrogate pair.
    fn utf16_code(&mut self) -> Parsed<u32> {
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

    /// Reads what follows `\p`.
    fn property(&mut self) -> Parsed<CharSet> {
        let name = match self.rest.as_bytes() {
            [b'{', ..] => {
                self.next();
                let marks = if self.is_python() { "_=:!-. " } else { "_=" };
                let name = self.take_while(|c| c.is_ascii_alphanumeric() || marks.contains(c));
                self.eat("}").then_some(name)
            }
            [b'A'..=b'Z' | b'a'..=b'z', ..] if self.is_python() => {
                let letter = &self.rest[..1];
                self.next().map(|_| letter)
            }
            _ => None,
        };
        let Some(name) = name else { return self.invalid(r"`\p` needs a name in braces") };
        self.fuel.spend(PROPERTY_WORK)?;
        // Java gives these spellings to ASCII classes, and Perl to Unicode ones.
        let is_ambiguous = matches!(name, "Cntrl" | "Digit" | "Punct" | "Space");
        let is_ecma = name.split_once('=').is_none_or(|(key, _)| PROPERTY_KEYS.contains(&key));
        let is_known = self.is_python() || is_ecma && !is_ambiguous;
        let Some(set) = is_known.then(|| CharSet::property(name)).flatten() else {
            return self.unsupported(
                "unknown Unicode property",
                r"use a category or script, such as `\p{L}` or `\p{Script=Greek}`",
            );
        };
        self.fuel.spend(2 * set.wide.len())?;
        Ok(set)
    }

    fn digits(&mut self) -> CharSet {
        self.shorthands.has_met_digits |= self.has_unicode_classes();
        if self.has_unicode_classes() && !self.shorthands.has_ascii_digits {
            self.shorthands.digits.get_or_init(CharSet::python_digits).clone()
        } else {
            CharSet::digits()
        }
    }

    fn space(&self) -> CharSet {
        match self.is_python() {
            true if self.has_unicode_classes() => CharSet::python_space(),
            true => CharSet::ascii_space(),
            false => CharSet::space(),
        }
    }

    pub(super) fn word(&self) -> CharSet {
        if self.has_unicode_classes() {
            return self.shorthands.word.get_or_init(CharSet::python_word).clone();
        }
        let mut word = CharSet::word();
        if self.flags.ignore_case && !self.is_python() {
            // The long s and the Kelvin sign fold to ASCII letters.
            word.wide = vec![(0x17F, 0x17F), (0x212A, 0x212A)];
        }
        word
    }

    pub(super) fn has_unicode_classes(&self) -> bool {
        self.is_python() && self.flags.class_mode == ClassMode::Unicode
    }
}
