//! Random regexes in Python's syntax, and a naive matcher for them. The `regex` crate judges each
//! character. The Python package's tests hold the whole dialect against `re` itself.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

/// Each in Python's syntax and then, if that differs, in the `regex` crate's.
#[rustfmt::skip]
const CLASSES: &[&[&str]] = &[
    &["a"], &["a"], &["b"], &["1"], &[" "], &["é"], &["😀"], &[r"\n"], &[r"\r"], &["\""], &["."],
    &["[ab]"], &["[^a]"], &["[a-é]"], &["[a-z0-9]"], &[r#"[^"\\]"#], &[r"\p{Lu}"], &[r"\d"],
    &["[a-z--[b]]"], &["[[:upper:]1]"], &["[^[]", r"[^\[]"], &[r"\<", "<"],
    &[r"\s", r"[\s\x1C-\x1F]"], &[r"\w", r"(?-i:[\pL\pN_])"], &[r"\W", r"(?-i:[^\pL\pN_])"],
    &[r"(?a:\w)", "(?-i:[[:word:]])"], &[r"(?-u:\w)", "(?-i:[[:word:]])"],
];

/// Whether it holds between these two texts.
type Assertion = fn(&str, &str) -> bool;

const ASSERTIONS: &[(&str, Assertion)] = &[
    (r"\A", |before, _| before.is_empty()),
    (r"\Z", |_, after| after.is_empty()),
    ("(?-m:^)", |before, _| before.is_empty()),
    ("(?-m:$)", |_, after| matches!(after, "" | "\n")),
    ("(?m:^)", |before, _| before.is_empty() || before.ends_with('\n')),
    ("(?m:$)", |_, after| after.is_empty() || after.starts_with('\n')),
    (r"\b", |before, after| before.ends_with(is_word) != after.starts_with(is_word)),
    (r"\B", |before, after| {
        before.ends_with(is_word) == after.starts_with(is_word) && (before, after) != ("", "")
    }),
    (r"(?a:\b)", |before, after| {
        let is_word = |c: char| c.is_ascii() && is_word(c);
        before.ends_with(is_word) != after.starts_with(is_word)
    }),
];

const ANY: usize = usize::MAX;

#[rustfmt::skip]
const REPEATS: &[(&str, usize, usize)] = &[
    ("*", 0, ANY), ("+", 1, ANY), ("?", 0, 1), ("*?", 0, ANY), ("{2}", 2, 2), ("{,3}", 0, 3),
    ("{2,}", 2, ANY), ("{1,2}", 1, 2), ("{0}", 0, 0), ("{2,20}", 2, 20),
];

pub struct Pattern {
    pub source: String,
    node: Node,
}

enum Node {
    Class { class: Regex, folds_case: bool },
    Assertion(Assertion),
    Look { is_behind: bool, is_negated: bool, body: Box<Node> },
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat(Box<Node>, usize, usize),
}

/// What holds around a part.
#[derive(Clone, Copy, Default)]
struct Scope {
    ignores_case: bool,
    dot_all: bool,
    is_negated: bool,
}

impl Pattern {
    pub fn random(rng: &mut Rng) -> Self {
        Self::within(Scope::default(), 3, rng)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.node.ends(text, [0].into()).contains(&text.len())
    }

    fn within(scope: Scope, depth: u32, rng: &mut Rng) -> Self {
        let part = |scope, rng: &mut Rng| Self::within(scope, depth - 1, rng);
        let parts = |rng: &mut Rng| -> (Vec<_>, Vec<_>) {
            (0..rng.u8(2..4)).map(|_| part(scope, rng)).map(|it| (it.source, it.node)).unzip()
        };
        let (source, node) = match rng.u8(..if depth == 0 { 20 } else { 106 }) {
            0..2 => {
                let &(source, holds) = rng.choice(ASSERTIONS).unwrap();
                (source.into(), Node::Assertion(holds))
            }
            2 => (String::new(), Node::Sequence(Vec::new())),
            3..20 => return Self::class(rng.choice(CLASSES).unwrap(), scope),
            20..48 => {
                let (sources, nodes) = parts(rng);
                (sources.concat(), Node::Sequence(nodes))
            }
            48..68 => {
                let (sources, nodes) = parts(rng);
                (format!("({})", sources.join("|")), Node::Choice(nodes))
            }
            68..94 => {
                let (body, &(sign, min, max)) = (part(scope, rng), rng.choice(REPEATS).unwrap());
                (format!("(?:{}){sign}", body.source), Node::Repeat(body.node.into(), min, max))
            }
            94..100 => {
                let (flag, scope) = match rng.bool() {
                    true => ('i', Scope { ignores_case: true, ..scope }),
                    false => ('s', Scope { dot_all: true, ..scope }),
                };
                let body = part(scope, rng);
                (format!("(?{flag}:{})", body.source), body.node)
            }
            _ => {
                let opener = rng.choice(["=", "!", "<=", "<!"]).unwrap();
                let (is_behind, is_negated) = (opener.starts_with('<'), opener.ends_with('!'));
                let body = part(Scope { is_negated: scope.is_negated != is_negated, ..scope }, rng);
                let node = Node::Look { is_behind, is_negated, body: body.node.into() };
                (format!("(?{opener}{})", body.source), node)
            }
        };
        Self { source, node }
    }

    fn class(spellings: &[&str], scope: Scope) -> Self {
        let reference = match spellings[spellings.len() - 1] {
            r"\d" if !scope.is_negated => "[0-9]",
            "." if scope.dot_all => "(?s:.)",
            reference => reference,
        };
        let folds_case = scope.ignores_case && !reference.starts_with("(?-i");
        let class = Regex::new(&format!("(?{}i){reference}", if folds_case { "" } else { "-" }));
        Self {
            source: spellings[0].into(),
            node: Node::Class { class: class.unwrap(), folds_case },
        }
    }
}

impl Node {
    /// The offsets at which a match can end, if it begins at one of `starts`.
    fn ends(&self, text: &str, mut starts: BTreeSet<usize>) -> BTreeSet<usize> {
        match self {
            Self::Class { class, folds_case } => {
                let end = |start: usize| {
                    let c = text[start..].chars().next()?;
                    let judged = if *folds_case && matches!(c, 'İ' | 'ı') { 'i' } else { c };
                    class.is_match(judged.encode_utf8(&mut [0; 4])).then(|| start + c.len_utf8())
                };
                return starts.into_iter().filter_map(end).collect();
            }
            Self::Assertion(holds) => starts.retain(|&at| holds(&text[..at], &text[at..])),
            Self::Look { is_behind: true, is_negated, body } => {
                let anywhere = (0..=text.len()).filter(|&at| text.is_char_boundary(at));
                let ends = body.ends(text, anywhere.collect());
                starts.retain(|at| ends.contains(at) != *is_negated);
            }
            Self::Look { is_negated, body, .. } => {
                starts.retain(|&at| body.ends(text, [at].into()).is_empty() == *is_negated)
            }
            Self::Sequence(parts) => {
                return parts.iter().fold(starts, |starts, part| part.ends(text, starts));
            }
            Self::Choice(choices) => {
                return choices.iter().flat_map(|one| one.ends(text, starts.clone())).collect();
            }
            Self::Repeat(body, min, max) => {
                starts = (0..*min).fold(starts, |starts, _| body.ends(text, starts));
                let mut latest = starts.clone();
                for _ in *min..*max {
                    latest = &body.ends(text, latest) - &starts;
                    if latest.is_empty() {
                        break;
                    }
                    starts.extend(&latest);
                }
            }
        }
        starts
    }
}

fn is_word(c: char) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\pL\pN_]").unwrap());
    WORD.is_match(c.encode_utf8(&mut [0; 4]))
}
