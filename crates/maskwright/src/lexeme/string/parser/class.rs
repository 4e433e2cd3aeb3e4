//! The syntax that stands for one character: a literal, a dot, an escape or a bracketed class.

use smallvec::SmallVec;

use super::{Dialect, DigitClass, Parsed, PatternParser};
use crate::lexeme::string::charset::CharSet;

pub enum ClassItem {
    /// A code point, which may bound a range.
    Code(u32),
    /// A set that already takes case into account.
    Set(CharSet),
}

/// What `[`, `&&`, `--` and `~~` are inside a class.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Punctuation {
    Text,
    /// A nested class, an intersection, a difference and a symmetric difference.
    Operators,
}

impl PatternParser<'_> {
    /// A class that holds `\d` is parsed twice, with Unicode and with ASCII digits, and the two
    /// sets are combined as [`DigitClass`] says.
    pub(super) fn character(&mut self) -> Parsed<CharSet> {
        let start = self.rest;
        (self.shorthands.has_ascii_digits, self.shorthands.has_met_digits) = (false, false);
        let unicode = self.character_once()?;
        let Dialect::Python(digits) = self.dialect else { return Ok(unicode) };
        if !self.shorthands.has_met_digits || digits == DigitClass::Unicode {
            return Ok(unicode);
        }
        (self.rest, self.shorthands.has_ascii_digits) = (start, true);
        let ascii = self.character_once()?;
        Ok(match digits {
            DigitClass::Both => ascii.intersection(&unicode),
            _ => CharSet::union([ascii, unicode]),
        })
    }

    fn character_once(&mut self) -> Parsed<CharSet> {
        let member = match self.next().expect("a sequence stops at the end of the source") {
            '[' if self.is_python() && self.has_set_operation()? => {
                return self.class(Punctuation::Operators);
            }
            '[' => return self.class(Punctuation::Text),
            '.' if self.flags.dot_all => return Ok(CharSet::all()),
            '.' => return Ok(self.within_line()),
            '\\' => self.escape(false)?,
            literal => ClassItem::Code(literal.into()),
        };
        self.set_of(member)
    }

    /// Reads what follows `[`.
    fn class(&mut self, punctuation: Punctuation) -> Parsed<CharSet> {
        let opener = self.offset() - 1;
        let negated = self.eat("^");
        let mut set = self.members(punctuation, self.is_python())?;
        while !self.eat("]") {
            let Some(operator) = self.next().and(self.next()) else {
                self.item = opener;
                return self.invalid("unclosed class");
            };
            let other = self.members(punctuation, false)?;
            self.fuel.spend(20 + 8 * (set.wide.len() + other.wide.len()))?;
            set = match operator {
                '&' => set.intersection(&other),
                '-' => set.difference(&other),
                _ => CharSet::union([set.difference(&other), other.difference(&set)]),
            };
        }
        Ok(if negated { set.complement() } else { set })
    }

    /// Reads up to a `]`, an operator or the end of the source. If the first member `is_needed`, it
    /// is none of the first two.
    fn members(&mut self, punctuation: Punctuation, mut is_needed: bool) -> Parsed<CharSet> {
        let is_at_end = |rest: &str| {
            rest.starts_with(']')
                || punctuation == Punctuation::Operators && is_operator(rest.as_bytes())
        };
        let mut sets = SmallVec::<[CharSet; 4]>::new();
        while !self.rest.is_empty() && (std::mem::take(&mut is_needed) || !is_at_end(self.rest)) {
            let start = self.offset();
            let first = self.member(punctuation)?;
            // After a set, a regex's hyphen is a member, so that `[[:digit:]-a-z]` holds a range.
            let is_alone = self.is_python() && matches!(first, ClassItem::Set(_))
                || is_at_end(self.rest)
                || matches!(self.rest.as_bytes(), [b'-'] | [b'-', b']', ..]);
            if is_alone || !self.eat("-") {
                sets.push(self.set_of(first)?);
                continue;
            }
            match (first, self.member(punctuation)?) {
                (ClassItem::Code(first), ClassItem::Code(last)) if first > last => {
                    self.item = start;
                    return self.invalid("range out of order");
                }
                (ClassItem::Code(first), ClassItem::Code(last)) => {
                    sets.push(self.cased(CharSet::range(first, last))?)
                }
                // A set cannot bound a range, so the hyphen in `[\w-.]` is itself.
                (first, last) => {
                    for member in [first, ClassItem::Code('-'.into()), last] {
                        sets.push(self.set_of(member)?);
                    }
                }
            }
        }
        Ok(CharSet::union(sets))
    }

    fn member(&mut self, punctuation: Punctuation) -> Parsed<ClassItem> {
        self.item = self.offset();
        let first = self.next().expect("a member begins before the end of the source");
        if first == '['
            && let Some(set) = self.posix_class()?
        {
            return Ok(ClassItem::Set(set));
        }
        match first {
            '[' if punctuation == Punctuation::Operators => {
                self.descend()?;
                let set = self.class(punctuation)?;
                self.depth -= 1;
                self.fuel.spend(4 * set.wide.len())?;
                Ok(ClassItem::Set(set))
            }
            '\\' => self.escape(true),
            literal => Ok(ClassItem::Code(literal.into())),
        }
    }

    /// Reads the rest of `[:alpha:]` or `[:^alpha:]`, if that is what a `[` began.
    #[inline(never)]
    fn posix_class(&mut self) -> Parsed<Option<CharSet>> {
        let before = self.rest;
        if self.eat(":") {
            let negated = self.eat("^");
            let name = self.take_while(|c| c.is_ascii_lowercase());
            let is_closed = !name.is_empty() && self.eat(":]");
            if is_closed && !self.is_python() {
                return self.unsupported(
                    "POSIX classes such as `[:alpha:]` are not ECMA-262",
                    "write a range such as `A-Za-z`",
                );
            }
            if is_closed && let Some(set) = CharSet::posix(name) {
                let set = self.cased(set)?;
                return Ok(Some(if negated { set.complement() } else { set }));
            }
        }
        self.rest = before;
        Ok(None)
    }

    /// Whether the class that has just opened applies an operator to a nested class or a property,
    /// as `[a-z--[aeiou]]` does, or nests a class beside syntax that Python lacks, as
    /// `[\p{L}[0-9]]` does. In any other class, `[` and doubled punctuation are text.
    fn has_set_operation(&mut self) -> Parsed<bool> {
        #[derive(PartialEq)]
        enum Last {
            Opener,
            Operand,
            /// Such as `\w`. It cannot begin a range, so Python gives no meaning to `--` after it.
            Shorthand,
            Other,
        }
        let source = self.rest.strip_prefix('^').unwrap_or(self.rest).as_bytes();
        let (mut rest, mut last, mut depth, mut is_found) = (source, Last::Opener, 1, false);
        let (mut is_foreign, mut has_nested) = (false, false);
        while depth > 0 {
            match rest {
                [b'[', b':', ..] | [b'\\', b'p' | b'P', ..] => is_foreign = true,
                _ => has_nested |= rest.starts_with(b"["),
            }
            (last, rest) = match rest {
                [] => break,
                [b'[', b'^', rest @ ..] | [b'[', rest @ ..] => {
                    depth += 1;
                    (Last::Opener, rest)
                }
                [b']', rest @ ..] if last != Last::Opener => {
                    depth -= 1;
                    (Last::Operand, rest)
                }
                [b'\\', b'p' | b'P', b'{', name @ ..] => (
                    Last::Operand,
                    memchr::memchr(b'}', name).map_or(&[][..], |end| &name[end + 1..]),
                ),
                [b'\\', b'p' | b'P', _, rest @ ..] => (Last::Operand, rest),
                [b'\\', letter, rest @ ..] if b"dswDSW".contains(letter) => (Last::Shorthand, rest),
                [sign, _, next @ ..] if is_operator(rest) && last != Last::Opener => {
                    is_found |= match next {
                        [b'[', ..] | [b'\\', b'p' | b'P', ..] => true,
                        [b']', ..] => false,
                        _ => last == Last::Operand || last == Last::Shorthand && *sign == b'-',
                    };
                    (Last::Other, next)
                }
                [b'\\', _, rest @ ..] | [_, rest @ ..] => (Last::Other, rest),
            };
        }
        self.fuel.spend((source.len() - rest.len()) / 2)?;
        Ok((is_found || is_foreign && has_nested) && depth == 0)
    }

    fn set_of(&mut self, member: ClassItem) -> Parsed<CharSet> {
        match member {
            ClassItem::Code(code) => self.cased(CharSet::range(code, code)),
            ClassItem::Set(set) => Ok(set),
        }
    }

    pub(super) fn cased(&mut self, set: CharSet) -> Parsed<CharSet> {
        if !self.flags.ignore_case {
            return Ok(set);
        }
        self.fuel.spend(30 + set.code_points())?;
        Ok(match self.is_python() {
            true if self.has_unicode_classes() => set.in_any_python_case(),
            true => set.in_any_ascii_case(),
            false => set.in_any_case(),
        })
    }
}

fn is_operator(rest: &[u8]) -> bool {
    matches!(rest, [b'&', b'&', ..] | [b'-', b'-', ..] | [b'~', b'~', ..])
}
