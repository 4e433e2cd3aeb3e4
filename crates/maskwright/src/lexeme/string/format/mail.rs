//! Mailboxes: RFC 5321, section 4.1.2, and RFC 6531.

use super::common::{WIDE, at_most};
use super::host;

const ATOM_CHARS: &str = r"A-Za-z0-9!#$%&'*+/=?^_`{|}~\-";
/// What may stand between quotes without a backslash.
const QUOTED_CHARS: &str = r" !#-\[\]-~";

const MAX_ADDRESS_BYTES: usize = 254;
const MAX_LOCAL_BYTES: usize = 64;
/// This many characters fit in a local part, however wide they are.
const MAX_WIDE_LOCAL: usize = MAX_LOCAL_BYTES / 4;

pub fn address() -> String {
    let literal = format!(r"\[({}|IPv6:{})\]", host::ipv4(), host::ipv6_with_at_most(6));
    at_most(
        MAX_ADDRESS_BYTES,
        &format!("{}@({}|{literal})", local_part("", MAX_LOCAL_BYTES), host::name()),
    )
}

pub fn international_address() -> String {
    let (ascii, wide) = (local_part("", MAX_LOCAL_BYTES), local_part(WIDE, MAX_WIDE_LOCAL));
    let longest = MAX_ADDRESS_BYTES - (MAX_LOCAL_BYTES - MAX_WIDE_LOCAL);
    at_most(longest, &format!("({ascii}|{wide})@{}", host::international_name()))
}

/// `extra` are the characters allowed beside ASCII.
pub fn any_address(extra: &str) -> String {
    format!(r"[\0-\x7F{extra}]+@[\0-\x7F{extra}]+")
}

fn local_part(extra: &str, longest: usize) -> String {
    let atom = format!("[{ATOM_CHARS}{extra}]+");
    let quoted = format!(r#""[{QUOTED_CHARS}{extra}]{{1,{}}}""#, longest - 2);
    format!(r"((?=[^@]{{1,{longest}}}@){atom}(\.{atom})*|{quoted})")
}
