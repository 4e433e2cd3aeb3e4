//! A set of strings: an automaton, and a range of lengths kept beside it so that it is never
//! unrolled into states.

use std::sync::Arc;

use super::determinise::determinise;
use super::dfa::Dfa;
use super::parser::{PatternError, parse};
use super::pattern::{Ast, PatternArena};
use super::repeats::move_counts_to_length;
use crate::support::{Count, Fuel, OutOfFuel, Text};

/// The strings that `dfa` accepts and whose `length` in code points is in range.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Language {
    pub dfa: Arc<Dfa>,
    pub length: Count,
}

impl Language {
    /// The strings in which an ECMA-262 pattern, with the `u` flag, finds a match.
    pub fn of_pattern(source: &str, fuel: &mut Fuel) -> Result<Self, PatternError> {
        let mut arena = PatternArena::new();
        let mut ast = parse(source, &mut arena, fuel)?;
        let length = move_counts_to_length(&mut ast, &mut arena);
        Ok(Self::of_ast(&ast, &arena, length, fuel)?)
    }

    /// The strings of such a length in which `ast` matches somewhere.
    pub fn of_ast(
        ast: &Ast,
        arena: &PatternArena,
        length: Count,
        fuel: &mut Fuel,
    ) -> Result<Self, OutOfFuel> {
        Ok(Self { dfa: Arc::new(determinise(ast, arena, fuel)?), length })
    }

    #[cfg(test)]
    pub fn matches(&self, text: &str) -> bool {
        self.dfa.matches(text) && self.length.contains(text.chars().count() as u64)
    }
}

impl From<Dfa> for Language {
    fn from(dfa: Dfa) -> Self {
        Self { dfa: Arc::new(dfa), length: Count::ANY }
    }
}

impl Dfa {
    /// Exactly these texts, of which there is at least one.
    pub fn of_words(words: &[Text], fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let mut arena = PatternArena::new();
        let words = words.iter().map(|word| Ast::Sequence(arena.spell(word)));
        let words = Ast::Choice(words.collect());
        determinise(&Ast::Sequence(vec![Ast::Start, words, Ast::End]), &arena, fuel)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn fuel() -> Fuel {
        Fuel::new(30_000_000)
    }

    pub fn language(pattern: &str) -> Language {
        Language::of_pattern(pattern, &mut fuel())
            .unwrap_or_else(|error| panic!("{pattern}: {error:?}"))
    }

    fn refusal(pattern: &str) -> PatternError {
        Language::of_pattern(pattern, &mut fuel()).expect_err(pattern)
    }

    #[track_caller]
    fn check(pattern: &str, matching: &[&str], failing: &[&str]) {
        let language = language(pattern);
        for text in matching {
            assert!(language.matches(text), "{pattern} should match {text:?}");
        }
        for text in failing {
            assert!(!language.matches(text), "{pattern} should not match {text:?}");
        }
    }

    #[test]
    fn a_pattern_is_a_search() {
        check(r"\d{2}", &["a12b", "\n00"], &["1a2", "١٢"]);
        check(
            "^open$|^ajar-|shut$",
            &["open", "ajar-1", "is shut"],
            &["open\n", "xajar-", "shut "],
        );
        check("(^|,)a($|,)", &["a", "b,a,c"], &["ba", "ab"]);
        check("$^", &[""], &["\n"]);
    }

    #[test]
    fn characters_are_code_points() {
        check("^.$", &["😀", "\u{85}"], &["\n", "\r", "\u{2028}", ""]);
        check(r"^\s\w$", &["\u{FEFF}_"], &["\u{85}a", " é"]);
        check(r"^\uD83D\uDE00\u{1F601}\x41\cJ\0[\b]$", &["😀😁A\n\0\u{8}"], &[""]);
        check(r"^\p{Lu}\P{L}\p{Script=Greek}\p{Zl}?$", &["É1λ", "A-λ\u{2028}"], &["é1λ", "A1a"]);
        check(r"\uD83D", &[], &["😀"]);
    }

    #[test]
    fn lenient_spellings_have_their_plain_meaning() {
        check(r"^\-\_\:]}{a{1,x}$", &["-_:]}{a{1,x}"], &["-_:"]);
        check(r"^[\w-.]+$", &["a-."], &[","]);
        check("^(?P<a>x)(?<b>y)+?$", &["xyy"], &["x"]);
    }

    #[test]
    fn flags_apply_within_their_group() {
        check("^(?i:k[^b])c$", &["Kac", "\u{212A}ac"], &["kBc", "kaC"]);
        check("(?is)^a.(?-i:b)$", &["A\nb"], &["A\nB"]);
        check("(?m:^a$)", &["b\na\rc"], &["ba\n"]);
    }

    #[test]
    fn lookaround_works_anywhere() {
        check(r"\bcat\B", &["a cats", "écat1"], &["cat", "scats"]);
        check("^((?!ab).)*$", &["ba", "aa"], &["cabc"]);
        check(r"^(?=.*\d)(?!.*(?=a).b).{3,}$", &["1ba"], &["1ab", "bba", "1b"]);
        check("(?<!^a+)b", &["b", "cab"], &["aab"]);
        check("(?<=a(?=.c)(?<!xa))b", &["abc"], &["abd", "xabc"]);
        check("a(?=b(?<=^ab))", &["ab"], &["aab"]);
    }

    #[test]
    fn counts_become_lengths() {
        for (pattern, loosened, min, max) in [
            ("^[a-z][a-z0-9]{0,62}$", "^[a-z][a-z0-9]*$", 1, 63),
            ("^.{1,65535}$", "^.*$", 1, 65535),
            ("^x(ab|cd){2,}y$", "^x(ab|cd)*y$", 6, u64::MAX),
            ("^0x[a-f]{40}$", "^0x[a-f]*$", 42, 42),
            (r"^\d{4}$", r"^\d\d\d\d$", 0, u64::MAX),
            ("^(?=.{1,253}$)a+b+$", "^a+b+$", 1, 253),
        ] {
            assert_eq!(
                language(pattern),
                Language { length: Count { min, max }, ..language(loosened) }
            );
        }
        check("^a{1,2}b{1,2}$", &["abb"], &["aaab"]);
        check("^(?=.{0,19}$)a{0,18}b?$", &[&"a".repeat(18)], &[&"a".repeat(19)]);
        check("^(?!.{2,3}$)", &["a", "aaaa"], &["aa"]);
    }

    #[test]
    fn ambiguous_repeats_take_linear_work() {
        for pattern in [
            r"^(?:\S+\s+){0,299}\S+$",
            r"^(\w+\s?){1,300}$",
            "a.{0,300}b",
            "(?=.*a)(?=.*b).{50,99}",
            r"^(?=.{1,255}$)(.{1,63}\.){1,127}\w+$",
        ] {
            assert!(Language::of_pattern(pattern, &mut Fuel::new(400_000)).is_ok(), "{pattern}");
        }
    }

    #[test]
    fn refusals_name_their_cause() {
        for (pattern, cause) in [
            (r"(a)\1", "backreference"),
            (r"(?<a>.)\k<a>", "backreference"),
            (r"\Aa", r"`\A`"),
            (r"\h", "escaped letter"),
            ("[[:alpha:]]", "POSIX"),
            ("a++", "possessive"),
            ("(?>a)", "atomic"),
            ("a{,3}", "`{,n}`"),
            ("a(?i)b", "flags"),
            (r"\p{Nonsense}", "property"),
        ] {
            assert!(
                matches!(refusal(pattern), PatternError::Unsupported { reason, .. } if reason.contains(cause)),
                "{pattern}"
            );
        }
        for pattern in
            ["(", "a)", "[a", "[b-a]", "*", "a**", "a{2,1}", "\\", r"\u12", r"\u{110000}", "(?x)"]
        {
            assert!(matches!(refusal(pattern), PatternError::Invalid { .. }), "{pattern}");
        }
    }

    #[test]
    fn huge_patterns_run_out_of_fuel() {
        for pattern in ["(a|b)*a(a|b){40}$", "((a{1000}){1000}){1000}", "(){99999999999999999999}"]
        {
            assert_eq!(refusal(pattern), PatternError::OutOfFuel);
        }
    }

    #[test]
    fn deep_patterns_fit_a_small_stack() {
        let nested = |open: &str, close: &str, depth| {
            format!("{}a{}", open.repeat(depth), close.repeat(depth))
        };
        let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(move || {
            assert!(matches!(refusal(&nested("(", ")", 100_000)), PatternError::TooDeep { .. }));
            check(&nested("(b|c", ")+", 64), &["b"], &["a"]);
            check(&nested("(?=", ")", 64), &["a"], &["b"]);
            check(&nested("(?<=", ")", 64), &["a"], &["b"]);
        });
        thread.unwrap().join().unwrap();
    }
}
