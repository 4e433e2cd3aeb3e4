//! A terminal as the one regex that the `lark` package makes of it.
//!
//! It joins the sources of the parts. Python takes the first alternative that matches, so Lark puts those
//! of a terminal in order: by their longest match, their shortest, and the length of their source.
//!
//! ```text
//! NUMBER: INT | INT "." INT     -->     (?:[0-9]+\.[0-9]+|[0-9]+)
//! ```

use std::cmp::Reverse;

use super::common::Common;
use super::terminals::GROUP_NODES;
use super::tree::{DefKind, LarkGrammar, Node, NodeKind};
use crate::error::GROUP_DEPTH;
use crate::grammar::build::Result;
use crate::grammar::build::lexer::Lexing;
use crate::grammar::dialects::cursor::SourceCursor;
use crate::grammar::dialects::regex::error_at;
use crate::lexeme::string::{Ast, CharSet, DigitClass, PatternArena, RegexPart, TerminalRegex};
use crate::support::{Count, Fuel};

/// What `re.escape` puts a backslash before.
const SPECIAL: &str = "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c";

/// The length of `(?:)`, and of `(?i:)`.
const GROUP_LENGTH: usize = 4;
const FLAG_LENGTH: usize = 5;

struct Part<'a> {
    ast: Ast,
    /// The length of its source as Lark sorts by it, and as it stands in a larger regex.
    own_length: usize,
    joined_length: usize,
    /// A regex whose `|` would split the sequence around it.
    bare_choice: Option<SourceCursor<'a>>,
}

struct Joiner<'j, 'a> {
    grammar: &'j LarkGrammar<'a>,
    lexing: Lexing,
    digits: DigitClass,
    arena: PatternArena,
    fuel: &'j mut Fuel,
}

/// `None` for a terminal that is more than a regex, or is at fault in some other way than in one.
pub fn joined<'a>(
    node: &Node<'a>,
    grammar: &LarkGrammar<'a>,
    lexing: Lexing,
    digits: DigitClass,
    depth: usize,
    fuel: &mut Fuel,
) -> Result<Option<TerminalRegex>> {
    let mut joiner = Joiner { grammar, lexing, digits, arena: PatternArena::new(), fuel };
    Ok(joiner.part(node, depth)?.map(|part| TerminalRegex { ast: part.ast, arena: joiner.arena }))
}

impl<'a> Joiner<'_, 'a> {
    fn part(&mut self, node: &Node<'a>, depth: usize) -> Result<Option<Part<'a>>> {
        self.fuel.spend(10)?;
        let nodes = match &node.kind {
            _ if depth / GROUP_NODES > GROUP_DEPTH + 1 => return Ok(None),
            NodeKind::Name(name) if self.grammar.kind_of(node) == Some(DefKind::Terminal) => {
                return self.part(&self.grammar.definitions[name].body, depth + GROUP_NODES);
            }
            NodeKind::Sequence(nodes) | NodeKind::Choice(nodes) => nodes,
            NodeKind::Repeat(body, _) => std::slice::from_ref(&**body),
            _ => return self.leaf(node),
        };
        let mut parts = Vec::new();
        for node in nodes {
            let Some(part) = self.part(node, depth + 1)? else { return Ok(None) };
            parts.push(part);
        }
        self.join(&node.kind, parts).map(Some)
    }

    #[inline(never)]
    fn join(&mut self, kind: &NodeKind, mut parts: Vec<Part<'a>>) -> Result<Part<'a>> {
        let length = parts.iter().map(|part| part.joined_length).sum::<usize>();
        let (ast, more) = match *kind {
            NodeKind::Choice(_) => {
                self.fuel.spend(length)?;
                parts.sort_by_cached_key(|part| {
                    let Count { min, max } = part.ast.widths();
                    Reverse((max, min, part.own_length))
                });
                let bars = parts.len() - 1;
                (Ast::Choice(parts.into_iter().map(|part| part.ast).collect()), GROUP_LENGTH + bars)
            }
            NodeKind::Repeat(_, count) => {
                let operator = match count {
                    Count { min: 0 | 1, max: u64::MAX } | Count { min: 0, max: 1 } => 1,
                    Count { min, max } if min == max => format!("{{{min}}}").len(),
                    Count { min, max } => format!("{{{min},{max}}}").len(),
                };
                (Ast::Repeat(parts.remove(0).ast.into(), count), GROUP_LENGTH + operator)
            }
            _ => {
                let bare = parts.iter().find_map(|part| part.bare_choice);
                if let Some(at) = bare.filter(|_| self.lexing == Lexing::Apart) {
                    return Err(at.unsupported(
                        "Lark lets this regex's `|` split the whole terminal, and llguidance does not",
                        "put the regex in a group, as in `/(a|b)/`",
                    ));
                }
                let each = parts.into_iter().flat_map(|part| match part.ast {
                    Ast::Sequence(inner) => inner,
                    ast => vec![ast],
                });
                (Ast::Sequence(each.collect()), 0)
            }
        };
        Ok(Part { ast, own_length: length + more, joined_length: length + more, bare_choice: None })
    }

    #[inline(never)]
    fn leaf(&mut self, node: &Node<'a>) -> Result<Option<Part<'a>>> {
        let escaped_length =
            |text: &str| text.chars().map(|c| 1 + usize::from(SPECIAL.contains(c))).sum::<usize>();
        let mut bare_choice = None;
        let (ast, own_length, joined_length) = match &node.kind {
            NodeKind::Literal(text) => {
                self.fuel.spend(10 * text.len())?;
                (Ast::Sequence(self.arena.spell(text)), text.chars().count(), escaped_length(text))
            }
            NodeKind::Caseless(text) => {
                self.fuel.spend(40 * text.len())?;
                let sets = text.chars().map(|c| self.arena.set(CharSet::only(c).in_any_case()));
                (
                    Ast::Sequence(sets.collect()),
                    text.chars().count(),
                    escaped_length(text) + FLAG_LENGTH,
                )
            }
            NodeKind::Range(set) => (self.arena.set(set.clone()), "[a-z]".len(), "[a-z]".len()),
            NodeKind::Regex { pattern, flags } => {
                let regex = self.regex(pattern, flags, node.at)?;
                bare_choice = (regex.has_bare_choice && flags.is_empty()).then_some(node.at);
                let length = unescaped_length(pattern);
                (regex.ast, length, length + FLAG_LENGTH * flags.len())
            }
            &NodeKind::Common(Common { pattern, lark_pattern, lark_length }) => {
                let pattern = if self.lexing == Lexing::Apart { lark_pattern } else { pattern };
                (self.regex(pattern, "", node.at)?.ast, lark_length, lark_length)
            }
            _ => return Ok(None),
        };
        Ok(Some(Part { ast, own_length, joined_length, bare_choice }))
    }

    fn regex(&mut self, pattern: &str, flags: &str, at: SourceCursor) -> Result<RegexPart> {
        // In Lark such a `^` could match only at the very start, so it is meant as llguidance reads it.
        let drops_anchors =
            !flags.contains('m') && (self.lexing == Lexing::Together || pattern.starts_with('^'));
        RegexPart::parse(pattern, flags, self.digits, drops_anchors, &mut self.arena, self.fuel)
            .map_err(|error| error_at(error, at))
    }
}

/// Lark turns some escapes into their characters before it hands a regex on.
fn unescaped_length(pattern: &str) -> usize {
    let (mut chars, mut length) = (pattern.chars(), 0);
    while let Some(c) = chars.next() {
        length += 1;
        match (c == '\\').then(|| chars.next()).flatten() {
            Some('x') => _ = chars.nth(1),
            Some('u') => _ = chars.nth(3),
            Some('U') => _ = chars.nth(7),
            None | Some('n' | 'f' | 't' | 'r' | '"') => {}
            Some(_) => length += 1,
        }
    }
    length
}
