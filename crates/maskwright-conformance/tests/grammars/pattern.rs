//! Random regexes.

use fastrand::Rng;

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "a", "a", "b", "ab", "1", " ", "é", "😀", r"\n", r"\r", "\"", "", ".", "[ab]", "[^a]", "[a-é]",
    "[a-z0-9]", r#"[^"\\]"#, r"\d", r"\s", r"\w", r"\W", r"(?-u:\w)", r"\p{Lu}",
];

#[rustfmt::skip]
const ASSERTIONS: &[&str] = &[
    "^", "$", "(?m:^)", "(?m:$)", "(?mR:^)", "(?mR:$)", r"\b", r"\B", r"(?-u:\b)", r"\<", r"\>",
    r"\b{start-half}", r"(?-u:\b{end-half})",
];

const REPEATS: &[&str] = &["*", "+", "?", "*?", "{2}", "{0,3}", "{2,}", "{1,2}", "{0}", "{2,20}"];

pub fn pattern(rng: &mut Rng, depth: u32) -> String {
    let parts = |rng: &mut Rng| Vec::from_iter((0..rng.u8(2..4)).map(|_| pattern(rng, depth - 1)));
    match rng.u8(..if depth == 0 { 10 } else { 50 }) {
        0 => pick(rng, ASSERTIONS).into(),
        1..10 => pick(rng, ATOMS).into(),
        10..24 => parts(rng).concat(),
        24..34 => format!("({})", parts(rng).join("|")),
        34..47 => format!("(?:{}){}", pattern(rng, depth - 1), pick(rng, REPEATS)),
        _ => format!("(?{}:{})", pick(rng, &["i", "s", "m", "R"]), pattern(rng, depth - 1)),
    }
}

fn pick(rng: &mut Rng, options: &[&'static str]) -> &'static str {
    options[rng.usize(..options.len())]
}
