//! URIs (RFC 3986), IRIs (RFC 3987) and URI templates (RFC 6570).

use super::common::HEX;
use super::host;

/// `unreserved` and `sub-delims`.
const PLAIN: &str = r"A-Za-z0-9._~\-!$&'()*+,;=";
const UCSCHAR: &str = concat!(
    r"\xA0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF",
    r"\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}\u{30000}-\u{3FFFD}\u{40000}-\u{4FFFD}",
    r"\u{50000}-\u{5FFFD}\u{60000}-\u{6FFFD}\u{70000}-\u{7FFFD}\u{80000}-\u{8FFFD}",
    r"\u{90000}-\u{9FFFD}\u{A0000}-\u{AFFFD}\u{B0000}-\u{BFFFD}\u{C0000}-\u{CFFFD}",
    r"\u{D0000}-\u{DFFFD}\u{E1000}-\u{EFFFD}",
);
const IPRIVATE: &str = r"\uE000-\uF8FF\u{F0000}-\u{FFFFD}\u{100000}-\u{10FFFD}";
const SCHEME: &str = "[A-Za-z][A-Za-z0-9+.-]*";

/// URIs and IRIs have one grammar, and differ in what they allow beside ASCII.
pub struct UriChars {
    anywhere: &'static str,
    in_query: &'static str,
}

pub const URI: UriChars = UriChars { anywhere: "", in_query: "" };
pub const IRI: UriChars = UriChars { anywhere: UCSCHAR, in_query: IPRIVATE };

impl UriChars {
    pub fn absolute(&self) -> String {
        self.identifier(&format!("{SCHEME}:"))
    }

    pub fn reference(&self) -> String {
        // Without a scheme, a colon in the first segment would pass for the end of one.
        let has_no_false_scheme = "(?![^/?#]*:)";
        self.identifier(&format!("({SCHEME}:|{has_no_false_scheme})"))
    }

    fn identifier(&self, scheme: &str) -> String {
        let literal = format!(r"\[({}|[Vv]{HEX}+\.[{PLAIN}:]+)\]", host::ipv6());
        let authority =
            format!(r"({}*@)?({literal}|{}*)(:\d*)?", self.char_or(":"), self.char_or(""));
        let path = self.char_or(":@/");
        let query = self.char_or(&format!(":@/?{}", self.in_query));
        let fragment = self.char_or(":@/?");
        format!(r"{scheme}(//{authority}(/{path}*)?|(?!//){path}*)(\?{query}*)?(#{fragment}*)?")
    }

    /// A plain or percent-encoded character, or one of `others`.
    fn char_or(&self, others: &str) -> String {
        format!("([{PLAIN}{}{others}]|%{HEX}{HEX})", self.anywhere)
    }
}

pub fn template() -> String {
    let literal = IRI.char_or(&format!(r":/?#\[\]@{IPRIVATE}"));
    let name = format!(r"(\w|%{HEX}{HEX})+");
    let variable = format!(r"{name}(\.{name})*(:[1-9]\d{{0,3}}|\*)?");
    format!(r"({literal}|\{{[+#./;?&=,!@|]?{variable}(,{variable})*\}})*")
}
