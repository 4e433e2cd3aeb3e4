//! Host names (RFC 1123 and RFC 5890) and IP addresses (RFC 3986, section 3.2.2).

use super::common::HEX;

pub const MAX_NAME: usize = 253;

/// Lower-case letters that IDNA allows in any context, that normalisation leaves alone, and that
/// run from left to right: Latin, Greek, Cyrillic, kana, Han and Hangul.
const SAFE_LETTERS: &str = concat!(
    "ß-öø-ÿāăąćčďđēėęěğīįıłńňōőœřśşšťūůűźżžșț",
    r"\u03AC-\u03CE\u0430-\u045F",
    r"\u3041-\u3096\u30A1-\u30FA\u30FC\u4E00-\u9FA5\uAC00-\uD7A3",
);

/// A name of any length, whose labels have at most 63 characters.
pub fn name() -> String {
    let label = label("A-Za-z0-9", 63);
    format!(r"{label}(\.{label})*")
}

/// The limits apply to a name's Punycode form, whose length is not regular. Eleven of the safe
/// letters never encode to more than 62 bytes, and four such labels fit in a name.
pub fn international_name() -> String {
    let label = label(&format!("a-z0-9{SAFE_LETTERS}"), 11);
    format!(r"({}|{label}(\.{label}){{0,3}})", name())
}

/// `letters` are those allowed beside ASCII's.
pub fn any_name(letters: &str) -> String {
    format!("[A-Za-z0-9{letters}][A-Za-z0-9{letters}.-]*")
}

/// Hyphens in third and fourth place announce an encoding such as `xn--`, which we cannot check.
fn label(letters: &str, longest: usize) -> String {
    format!("(?![^.]{{2}}--)[{letters}]([{letters}-]{{0,{}}}[{letters}])?", longest - 2)
}

pub fn ipv4() -> String {
    let octet = r"([1-9]?\d|1\d\d|2[0-4]\d|25[0-5])";
    format!(r"{octet}(\.{octet}){{3}}")
}

pub fn ipv6() -> String {
    ipv6_with_at_most(7)
}

/// An IPv6 address in which at most `written` groups stand beside a `::`.
pub fn ipv6_with_at_most(written: usize) -> String {
    let group = format!("{HEX}{{1,4}}");
    let last_two = format!("({group}:{group}|{})", ipv4());
    let mut forms = vec![format!("({group}:){{6}}{last_two}")];
    for before in 0..=written {
        let head = vec![group.as_str(); before].join(":");
        forms.push(match written - before {
            0 => format!("{head}::"),
            1 => format!("{head}::({group})?"),
            after => format!("{head}::({group}|({group}:){{0,{}}}{last_two})?", after - 2),
        });
    }
    format!("({})", forms.join("|"))
}
