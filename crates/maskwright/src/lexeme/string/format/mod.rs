//! The known values of `format`, each written as a pattern that follows its RFC's grammar.
//!
//! ```text
//! "format": "json-pointer"  -->  ^((/([^/~]|~[01])*)*)$  -->  Language
//! ```
//!
//! Where a format is not regular, or would take thousands of states, we generate a subset of it.
//! Such a format also has a superset. The complement of the superset is sound under `not`, and the
//! superset can show that two sets of strings are disjoint.
//!
//! # Adding a format
//!
//! 1. Add a variant to [`Format`], and its name to [`Format::ALL`]. Schemas can then name it.
//! 2. Give its pattern in [`Format::language`]: ECMA-262 without anchors, since it is matched
//!    whole. Build a long one from named pieces in a file of its own, as [`calendar`] does.
//! 3. If the pattern leaves out any valid string, add one that takes them all to
//!    [`Format::superset`]. Nothing forces this step, and without it `not` is unsound.
//! 4. Give it a sample value in `output/explanation`, where the compiler will ask for one.
//! 5. Test it at the end of this file, and list it in `docs/json-schema.md`.

mod calendar;
mod common;
mod host;
mod mail;
mod regex;
mod uri;

use self::common::{HEX, WIDE, at_most};
use super::language::Language;
use crate::support::Fuel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Date,
    Time,
    DateTime,
    Duration,
    Email,
    IdnEmail,
    Hostname,
    IdnHostname,
    Ipv4,
    Ipv6,
    Uri,
    UriReference,
    Iri,
    IriReference,
    UriTemplate,
    JsonPointer,
    RelativeJsonPointer,
    Uuid,
    Regex,
    /// OpenAPI's base64.
    Byte,
}

/// RFC 6901.
const POINTER: &str = "(/([^/~]|~[01])*)*";
const NATURAL: &str = r"(0|[1-9]\d*)";
/// RFC 4648, section 4.
const BASE64: &str = "[A-Za-z0-9+/]";

impl Format {
    /// Every format, with its name in a schema.
    pub const ALL: [(Self, &str); 20] = [
        (Self::Date, "date"),
        (Self::Time, "time"),
        (Self::DateTime, "date-time"),
        (Self::Duration, "duration"),
        (Self::Email, "email"),
        (Self::IdnEmail, "idn-email"),
        (Self::Hostname, "hostname"),
        (Self::IdnHostname, "idn-hostname"),
        (Self::Ipv4, "ipv4"),
        (Self::Ipv6, "ipv6"),
        (Self::Uri, "uri"),
        (Self::UriReference, "uri-reference"),
        (Self::Iri, "iri"),
        (Self::IriReference, "iri-reference"),
        (Self::UriTemplate, "uri-template"),
        (Self::JsonPointer, "json-pointer"),
        (Self::RelativeJsonPointer, "relative-json-pointer"),
        (Self::Uuid, "uuid"),
        (Self::Regex, "regex"),
        (Self::Byte, "byte"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|entry| entry.0 == self).expect("`ALL` lists every format").1
    }

    /// The strings that we generate: the whole format, or a subset of it. Built anew on each call.
    pub fn language(self) -> Language {
        whole(&match self {
            Self::Date => calendar::date(),
            Self::Time => calendar::time(),
            Self::DateTime => format!("{}[Tt]{}", calendar::date(), calendar::time()),
            Self::Duration => calendar::duration(),
            Self::Email => mail::address(),
            Self::IdnEmail => mail::international_address(),
            Self::Hostname => at_most(host::MAX_NAME, &host::name()),
            Self::IdnHostname => at_most(host::MAX_NAME, &host::international_name()),
            Self::Ipv4 => host::ipv4(),
            Self::Ipv6 => host::ipv6(),
            Self::Uri => uri::URI.absolute(),
            Self::UriReference => uri::URI.reference(),
            Self::Iri => uri::IRI.absolute(),
            Self::IriReference => uri::IRI.reference(),
            Self::UriTemplate => uri::template(),
            Self::JsonPointer => POINTER.into(),
            Self::RelativeJsonPointer => format!("{NATURAL}(#|{POINTER})"),
            Self::Uuid => format!("{HEX}{{8}}(-{HEX}{{4}}){{3}}-{HEX}{{12}}"),
            Self::Regex => regex::pattern(),
            Self::Byte => format!("({BASE64}{{4}})*({BASE64}{{2}}==|{BASE64}{{3}}=)?"),
        })
    }

    /// A language that holds every string of the format, or `None` if [`Self::language`] does.
    pub fn superset(self) -> Option<Language> {
        Some(whole(&match self {
            Self::Time => calendar::any_time(),
            Self::DateTime => format!("{}[Tt]{}", calendar::date(), calendar::any_time()),
            Self::Email => mail::any_address(""),
            Self::IdnEmail => mail::any_address(WIDE),
            Self::Hostname => host::any_name(""),
            Self::IdnHostname => host::any_name(WIDE),
            // Draft 2020-12 lets an index be moved, as in `0-1`. Earlier drafts do not.
            Self::RelativeJsonPointer => format!("{NATURAL}([+-]{NATURAL})?(#|{POINTER})"),
            Self::Regex => regex::ANY_PATTERN.into(),
            _ => return None,
        }))
    }
}

fn whole(pattern: &str) -> Language {
    Language::of_pattern(&format!("^({pattern})$"), &mut Fuel::new(u64::MAX))
        .expect("the formats' patterns are valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(name: &str, valid: &[&str], invalid: &[&str]) {
        let language = Format::named(name).unwrap().language();
        for text in valid {
            assert!(language.matches(text), "{name} should take {text:?}");
        }
        for text in invalid {
            assert!(!language.matches(text), "{name} should refuse {text:?}");
        }
    }

    #[test]
    fn supersets_hold_what_we_generate() {
        let fuel = &mut Fuel::new(u64::MAX);
        for (format, _) in Format::ALL {
            assert_eq!(Format::named(format.name()), Some(format));
            let Some(superset) = format.superset() else {
                continue;
            };
            let language = format.language();
            let outside = superset.dfa.complement(fuel).unwrap();
            assert!(language.dfa.intersect(&outside, fuel).unwrap().is_empty(), "{format:?}");
            assert_eq!(language.length.and(superset.length), language.length);
        }
    }

    #[test]
    fn dates_follow_the_calendar() {
        let date = Format::Date.language();
        let days = |year: u32| {
            let candidates = (0..14)
                .flat_map(|month| (0..33).map(move |day| format!("{year:04}-{month:02}-{day:02}")));
            candidates.filter(|text| date.matches(text)).count()
        };
        assert_eq!([1900, 1996, 2000, 2023, 2024, 2100].map(days), [365, 366, 366, 365, 366, 365]);
    }

    #[test]
    fn times() {
        check(
            "time",
            &["07:05:09.25-03:30", "23:59:60z"],
            &["07:05:09", "24:00:00Z", "23:59:60+01:00"],
        );
        check("date-time", &["2031-03-04t05:06:07Z"], &["2031-03-04 05:06:07Z"]);
        check(
            "duration",
            &["P3Y1M", "P6W", "P2DT5M1S"],
            &["P", "P3DT", "P3Y1D", "P6W1D", "PT1.5S"],
        );
    }

    #[test]
    fn hosts() {
        let label = "a".repeat(63);
        let name = |last| format!("{label}.{label}.{label}.{}", "b".repeat(last));
        check(
            "hostname",
            &["a--b.c", &name(61)],
            &["a.", "-a", "a-.b", "xn--a", &name(62), &"a".repeat(64)],
        );
        check("idn-hostname", &["bücher.example", "例え.jp"], &["Ü.de", "ü-.de", &"語".repeat(60)]);
        check("ipv4", &["10.0.249.255"], &["10.0.0.256", "10.0.0.01", "10.0.0"]);
        check(
            "ipv6",
            &["::", "1:2:3:4:5:6:7::", "::ffff:10.0.0.1"],
            &["1::2::3", "1:2:3:4::5:6:7:8", "12345::"],
        );
    }

    #[test]
    fn mail() {
        let address = |local| format!("{}@b.c", "a".repeat(local));
        check(
            "email",
            &["a.b+c@d.org", "\"a b\"@c", "a@[10.0.0.1]", &address(64)],
            &["a..b@c", "é@c", "a@", &address(65)],
        );
        check("idn-email", &["zoë@bücher.example"], &[&format!("{}@b.c", "語".repeat(22))]);
    }

    #[test]
    fn identifiers() {
        check(
            "uri",
            &["https://u:p@[::1]:80/a%20b?q#f", "urn:a:b", "a:"],
            &["/a", "a://b:c", "a:%2", "a:é"],
        );
        check("uri-reference", &["", "../a:b", "//h", "#f"], &["1:b", "a b", "#a#"]);
        check("iri", &["http://é.fr/ü?\u{E000}"], &["é:a", "a:\u{E000}"]);
        check("uri-template", &["/a{?b,c.d*}{e:30}"], &["{", "{}", "{a:0}", "a b"]);
        check("json-pointer", &["", "/a~0//~1"], &["a", "/~2"]);
        check("relative-json-pointer", &["0#", "12/a"], &["", "01", "1#/a"]);
        check(
            "uuid",
            &["01234567-89ab-CDEF-0123-456789abcdef"],
            &["0123456789abCDEF0123456789abcdef"],
        );
        check("byte", &["", "YQ==", "YWI=", "YWJj"], &["YQ", "YQ==YQ==", "Y-_j"]);
    }

    #[test]
    fn regexes() {
        let valid = [r"^[A-Za-z0-9_.-]{3,16}$", r"^(?!x)(a|(?:b(\d+?))*)\.\b"];
        check(
            "regex",
            &valid,
            &["(", "a)", "*", "a**", "[z-a]", "a{3,2}", "a{20,19}", r"\q", "(?=a)+"],
        );
    }
}
