//! Random context-free grammars, with any kind of recursion, and a naive recogniser for them.

use std::collections::BTreeSet;

use fastrand::Rng;
use maskwright::GrammarSyntax;

/// The body of each rule. The first is the start.
pub struct Grammar(Vec<Node>);

enum Node {
    Literal(&'static str),
    /// A character in the range or, if negated, outside it.
    Class(char, char, bool),
    Rule(usize),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Repeat(Box<Node>, usize, Option<usize>),
}

const LITERALS: [&str; 10] = ["a", "a", "b", "ab", "", "1", " ", "\"", "é", "😀\n"];
const RANGES: [(char, char); 5] = [('a', 'b'), ('a', 'z'), ('0', '9'), ('b', 'é'), (' ', '"')];
const COUNTS: [(usize, Option<usize>); 8] = [
    (0, None),
    (1, None),
    (2, None),
    (0, Some(1)),
    (2, Some(2)),
    (1, Some(3)),
    (0, Some(40)),
    (3, Some(1000)),
];

/// Positions in a text.
type Ends = BTreeSet<usize>;

impl Grammar {
    pub fn random(rng: &mut Rng) -> Self {
        let rules = rng.usize(1..5);
        let body = |_| {
            let mut choices =
                Vec::from_iter((0..rng.u8(1..3)).map(|_| Node::random(rng, rules, 2)));
            // A way out of the recursion, so that few rules are endless.
            choices.extend((rng.u8(..8) > 0).then(|| Node::random(rng, 0, 1)));
            Node::Choice(choices)
        };
        Self((0..rules).map(body).collect())
    }

    pub fn print(&self, syntax: GrammarSyntax) -> String {
        let sign = if syntax == GrammarSyntax::Lark { ":" } else { " ::=" };
        let line = |(rule, body): (_, &Node)| {
            format!("{}{sign} {}\n", Node::Rule(rule).print(syntax), body.print(syntax))
        };
        self.0.iter().enumerate().map(line).collect()
    }

    /// Caps each count at 4.
    pub fn with_small_counts(mut self) -> Self {
        let mut pending = Vec::from_iter(&mut self.0);
        while let Some(node) = pending.pop() {
            match node {
                Node::Sequence(parts) | Node::Choice(parts) => pending.extend(parts),
                Node::Repeat(body, _, max) => {
                    *max = max.map(|max| max.min(4));
                    pending.push(body);
                }
                Node::Literal(_) | Node::Class(..) | Node::Rule(_) => {}
            }
        }
        self
    }

    /// Finds where each rule can end from each start, by trying again until nothing is new.
    pub fn accepts(&self, text: &str) -> bool {
        let mut known = vec![vec![Ends::new(); text.len() + 1]; self.0.len()];
        for start in (0..=text.len()).rev().filter(|&start| text.is_char_boundary(start)) {
            let mut has_grown = true;
            while std::mem::take(&mut has_grown) {
                for (rule, body) in self.0.iter().enumerate() {
                    let ends = body.ends(text, &[start].into(), &known);
                    has_grown |= ends != known[rule][start];
                    known[rule][start] = ends;
                }
            }
        }
        known[0][0].contains(&text.len())
    }

    /// A random derivation, unless it runs long.
    pub fn sample(&self, rng: &mut Rng) -> Option<String> {
        let (mut text, mut pending) = (String::new(), vec![&self.0[0]]);
        for _ in 0..60 {
            match pending.pop() {
                None => return Some(text),
                Some(Node::Literal(literal)) => text.push_str(literal),
                Some(&Node::Class(first, last, false)) => text.push(rng.char(first..=last)),
                Some(Node::Class(..)) => text.push('A'),
                Some(&Node::Rule(rule)) => pending.push(&self.0[rule]),
                Some(Node::Sequence(parts)) => pending.extend(parts.iter().rev()),
                Some(Node::Choice(choices)) => pending.extend(rng.choice(choices)),
                Some(Node::Repeat(body, min, max)) => {
                    let times = rng.usize(*min..=max.unwrap_or(usize::MAX).min(min + 2));
                    pending.extend(vec![&**body; times]);
                }
            }
        }
        None
    }
}

impl Node {
    fn random(rng: &mut Rng, rules: usize, depth: u32) -> Self {
        let parts = |rng: &mut Rng| {
            (0..rng.u8(2..4)).map(|_| Self::random(rng, rules, depth - 1)).collect()
        };
        match rng.u8(..if depth == 0 { 9 } else { 24 }) {
            0..4 if rules > 0 => Self::Rule(rng.usize(..rules)),
            0..7 => Self::Literal(rng.choice(LITERALS).unwrap()),
            7..9 => {
                let (first, last) = rng.choice(RANGES).unwrap();
                Self::Class(first, last, rng.u8(..4) == 0)
            }
            9..18 => Self::Sequence(parts(rng)),
            18..20 => Self::Choice(parts(rng)),
            _ => {
                let (min, max) = rng.choice(COUNTS).unwrap();
                Self::Repeat(Box::new(Self::random(rng, rules, depth - 1)), min, max)
            }
        }
    }

    /// Lark has none of llguidance's syntax, so each terminal is matched alone, and has one length.
    fn print(&self, syntax: GrammarSyntax) -> String {
        let is_lark = syntax == GrammarSyntax::Lark;
        let join = |parts: &[Self], between| {
            format!("({})", Vec::from_iter(parts.iter().map(|p| p.print(syntax))).join(between))
        };
        match self {
            Self::Literal("") if syntax != GrammarSyntax::Ebnf => "()".into(),
            Self::Literal(text) => format!("{text:?}"),
            Self::Class(first, last, true) if is_lark => format!("/[^{first}-{last}]/"),
            Self::Class(first, last, true) => format!("[^{first}-{last}]"),
            Self::Class(first, last, _) if is_lark => {
                format!("{:?}..{:?}", first.to_string(), last.to_string())
            }
            Self::Class(first, last, _) => format!("[{first}-{last}]"),
            Self::Rule(0) => if is_lark { "start" } else { "root" }.into(),
            Self::Rule(rule) => format!("r{rule}"),
            Self::Sequence(parts) => join(parts, " "),
            Self::Choice(choices) => join(choices, " | "),
            Self::Repeat(body, min, max) => {
                let count = match (min, max) {
                    (0, None) => "*".into(),
                    (1, None) => "+".into(),
                    (0, Some(1)) => "?".into(),
                    (_, None) if is_lark => format!("~{min} ({})*", body.print(syntax)),
                    (_, None) => format!("{{{min},}}"),
                    (_, Some(max)) if is_lark => format!("~{min}..{max}"),
                    (_, Some(max)) => format!("{{{min},{max}}}"),
                };
                format!("({}){count}", body.print(syntax))
            }
        }
    }

    /// Where this can end if it begins at one of the starts.
    fn ends(&self, text: &str, starts: &Ends, known: &[Vec<Ends>]) -> Ends {
        let read = |length: &dyn Fn(&str) -> Option<usize>| {
            starts.iter().filter_map(|&start| Some(start + length(&text[start..])?)).collect()
        };
        match self {
            Self::Literal(literal) => {
                read(&|rest| rest.starts_with(literal).then_some(literal.len()))
            }
            &Self::Class(first, last, is_negated) => read(&|rest| {
                let is_member = |c: &char| (first..=last).contains(c) != is_negated;
                rest.chars().next().filter(is_member).map(char::len_utf8)
            }),
            &Self::Rule(rule) => starts.iter().flat_map(|&at| &known[rule][at]).copied().collect(),
            Self::Sequence(parts) => {
                parts.iter().fold(starts.clone(), |starts, part| part.ends(text, &starts, known))
            }
            Self::Choice(choices) => {
                choices.iter().flat_map(|c| c.ends(text, starts, known)).collect()
            }
            Self::Repeat(body, min, max) => {
                let mut all = (0..*min).fold(starts.clone(), |at, _| body.ends(text, &at, known));
                let mut new = all.clone();
                for _ in *min..max.unwrap_or(usize::MAX) {
                    new = &body.ends(text, &new, known) - &all;
                    if new.is_empty() {
                        break;
                    }
                    all.extend(&new);
                }
                all
            }
        }
    }
}
