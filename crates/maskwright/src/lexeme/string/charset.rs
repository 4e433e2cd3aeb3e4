//! Sets of characters: a bit for each ASCII character, and ranges for the rest.
//!
//! Text holds no surrogates, so they are free to go wherever U+D7FF goes. That way each set of
//! scalar values has one representation, and no range is cut in two by the gap.

use std::fmt;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

pub const FIRST_WIDE: u32 = 0x80;
pub const FIRST_SURROGATE: u32 = 0xD800;
pub const LAST_SURROGATE: u32 = 0xDFFF;
pub const LAST_CHAR: u32 = char::MAX as u32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CharSet {
    pub ascii: u128,
    /// Inclusive ranges beyond ASCII: sorted, and never touching.
    pub wide: Vec<(u32, u32)>,
}

impl CharSet {
    pub fn all() -> Self {
        Self::default().complement()
    }

    pub fn digits() -> Self {
        Self::of_chars(&[('0', '9')])
    }

    pub fn word() -> Self {
        Self::of_chars(&[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')])
    }

    /// ECMA-262's white space and line terminators.
    pub fn space() -> Self {
        Self::of_chars(&[
            ('\t', '\r'),
            (' ', ' '),
            ('\u{A0}', '\u{A0}'),
            ('\u{1680}', '\u{1680}'),
            ('\u{2000}', '\u{200A}'),
            ('\u{2028}', '\u{2029}'),
            ('\u{202F}', '\u{202F}'),
            ('\u{205F}', '\u{205F}'),
            ('\u{3000}', '\u{3000}'),
            ('\u{FEFF}', '\u{FEFF}'),
        ])
    }

    pub fn ascii_space() -> Self {
        Self::of_chars(&[('\t', '\r'), (' ', ' ')])
    }

    /// The characters of Python's `str.isspace`.
    pub fn python_space() -> Self {
        let more = Self::of_chars(&[('\u{1C}', '\u{1F}'), ('\u{85}', '\u{85}')]);
        Self::union([Self::space().difference(&Self::only('\u{FEFF}')), more])
    }

    /// The characters of Python's `str.isalnum`, and `_`. Combining marks are not among them.
    pub fn python_word() -> Self {
        Self::union([Self::category("L"), Self::category("N"), Self::only('_')])
    }

    pub fn python_digits() -> Self {
        Self::category("Nd")
    }

    /// The set that `[:name:]` stands for in a class.
    pub fn posix(name: &str) -> Option<Self> {
        Some(Self::of_chars(match name {
            "alnum" => &[('0', '9'), ('A', 'Z'), ('a', 'z')],
            "alpha" => &[('A', 'Z'), ('a', 'z')],
            "ascii" => &[('\0', '\x7F')],
            "blank" => &[('\t', '\t'), (' ', ' ')],
            "cntrl" => &[('\0', '\x1F'), ('\x7F', '\x7F')],
            "digit" => return Some(Self::digits()),
            "graph" => &[('!', '~')],
            "lower" => &[('a', 'z')],
            "print" => &[(' ', '~')],
            "punct" => &[('!', '/'), (':', '@'), ('[', '`'), ('{', '~')],
            "space" => return Some(Self::ascii_space()),
            "upper" => &[('A', 'Z')],
            "word" => return Some(Self::word()),
            "xdigit" => &[('0', '9'), ('A', 'F'), ('a', 'f')],
            _ => return None,
        }))
    }

    /// Everything but ECMA-262's line terminators.
    pub fn within_line() -> Self {
        Self::of_chars(&[('\n', '\n'), ('\r', '\r'), ('\u{2028}', '\u{2029}')]).complement()
    }

    /// The set that `\p{name}` stands for.
    pub fn property(name: &str) -> Option<Self> {
        match regex_syntax::parse(&format!(r"\p{{{name}}}")).ok()?.kind() {
            HirKind::Class(Class::Unicode(class)) => Some(Self::of_class(class)),
            HirKind::Literal(bytes) => {
                let only = str::from_utf8(&bytes.0).ok()?.chars().next()?;
                Some(Self::only(only))
            }
            _ => None,
        }
    }

    fn category(name: &str) -> Self {
        Self::property(name).expect("the Unicode tables are a default feature")
    }

    pub fn only(c: char) -> Self {
        Self::range(c.into(), c.into())
    }

    pub fn range(first: u32, last: u32) -> Self {
        let mut set = Self::default();
        set.append(first, last);
        set
    }

    /// Adds a range that starts no earlier than any wide range so far.
    fn append(&mut self, mut first: u32, mut last: u32) {
        if first < FIRST_WIDE {
            self.ascii |= (u128::MAX << first) & (u128::MAX >> (127 - last.min(127)));
            first = FIRST_WIDE;
        }
        if (FIRST_SURROGATE..=LAST_SURROGATE).contains(&first) {
            first = LAST_SURROGATE + 1;
        }
        if (FIRST_SURROGATE - 1..LAST_SURROGATE).contains(&last) {
            last = LAST_SURROGATE;
        }
        debug_assert!(first > last || self.wide.last().is_none_or(|range| range.0 <= first));
        match self.wide.last_mut() {
            _ if first > last => {}
            Some((_, end)) if first <= *end + 1 => *end = last.max(*end),
            _ => self.wide.push((first, last)),
        }
    }

    fn of_sorted(ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut set = Self::default();
        for (first, last) in ranges {
            set.append(first, last);
        }
        set
    }

    fn of_chars(ranges: &[(char, char)]) -> Self {
        Self::of_sorted(ranges.iter().map(|&(first, last)| (first as u32, last as u32)))
    }

    fn of_class(class: &ClassUnicode) -> Self {
        Self::of_sorted(class.iter().map(|range| (range.start() as u32, range.end() as u32)))
    }

    pub fn union(sets: impl IntoIterator<Item = Self>) -> Self {
        let (mut ascii, mut ranges) = (0, Vec::new());
        for set in sets {
            ascii |= set.ascii;
            ranges.extend(set.wide);
        }
        // A stable sort merges the runs that are in order already.
        ranges.sort();
        Self { ascii, ..Self::of_sorted(ranges) }
    }

    pub fn complement(&self) -> Self {
        let firsts = [FIRST_WIDE].into_iter().chain(self.wide.iter().map(|range| range.1 + 1));
        let lasts = self.wide.iter().map(|range| range.0 - 1).chain([LAST_CHAR]);
        Self {
            ascii: !self.ascii,
            wide: firsts.zip(lasts).filter(|(first, last)| first <= last).collect(),
        }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.difference(&other.complement())
    }

    pub fn difference(&self, other: &Self) -> Self {
        Self::union([self.complement(), other.clone()]).complement()
    }

    /// This set and every character that simple case folding makes equal to one in it.
    pub fn in_any_case(&self) -> Self {
        let ascii = bits(self.ascii).map(|code| (code, code));
        let mut class = ClassUnicode::new(ascii.chain(self.wide.iter().copied()).filter_map(
            |(first, last)| {
                let last = char::from_u32(last).unwrap_or('\u{D7FF}');
                Some(ClassUnicodeRange::new(char::from_u32(first)?, last))
            },
        ));
        class.case_fold_simple();
        Self::of_class(&class)
    }

    /// As Python's `re` folds case: it also takes the Turkish `İ` and `ı` for `i`.
    pub fn in_any_python_case(&self) -> Self {
        let forms_of_i = ['I', 'i', 'İ', 'ı'];
        let has_i = forms_of_i.iter().any(|&form| self.contains(form.into()));
        let set = self.in_any_case();
        if has_i { Self::union(forms_of_i.map(Self::only).into_iter().chain([set])) } else { set }
    }

    pub fn in_any_ascii_case(mut self) -> Self {
        let letters = (self.ascii >> b'A' | self.ascii >> b'a') & ((1 << 26) - 1);
        self.ascii |= letters << b'A' | letters << b'a';
        self
    }

    /// Its character, if it has exactly one.
    pub fn only_char(&self) -> Option<char> {
        match self.wide[..] {
            [] if self.ascii.is_power_of_two() => char::from_u32(self.ascii.trailing_zeros()),
            [(first, last)] if self.ascii == 0 && first == last => char::from_u32(first),
            _ => None,
        }
    }

    pub fn contains(&self, code: u32) -> bool {
        if code < FIRST_WIDE {
            return self.ascii >> code & 1 == 1;
        }
        in_ranges(&self.wide, code)
    }

    pub fn code_points(&self) -> usize {
        let wide: u32 = self.wide.iter().map(|(first, last)| last - first + 1).sum();
        (self.ascii.count_ones() + wide) as usize
    }
}

/// As in `[0-9_…]`, where the ellipsis stands for any members beyond ASCII.
impl fmt::Display for CharSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ascii = Vec::from_iter(bits(self.ascii).map(|code| code as u8));
        let runs = ascii.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, _, .., last] => format!("{}-{}", first.escape_ascii(), last.escape_ascii()),
            _ => run.escape_ascii().to_string(),
        });
        write!(f, "[{}{}]", String::from_iter(runs), if self.wide.is_empty() { "" } else { "…" })
    }
}

/// Whether one of these ascending, inclusive ranges holds `value`.
#[inline]
pub fn in_ranges(ranges: &[(u32, u32)], value: u32) -> bool {
    let below = ranges.partition_point(|range| range.1 < value);
    ranges.get(below).is_some_and(|range| range.0 <= value)
}

/// The positions of the set bits, from the lowest.
pub fn bits(mut mask: u128) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(lowest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surrogates_make_no_difference() {
        let around = CharSet::union([CharSet::range(0, 0xD7FF), CharSet::range(0xE000, LAST_CHAR)]);
        assert_eq!(around, CharSet::all());
        assert_eq!(CharSet::range(0xD800, 0xDFFF), CharSet::default());
        assert_eq!(CharSet::range(0xDC00, 0xE005), CharSet::range(0xE000, 0xE005));
    }
}
