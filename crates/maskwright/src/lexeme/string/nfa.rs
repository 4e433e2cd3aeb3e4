//! A pattern as a Thompson NFA, with repeats unrolled and a subgraph for each lookaround.
//!
//! Unrolling leaves copies of a node that differ only in how many repeats remain. In `a.{0,99}b`, a
//! thread with 90 to go matches whatever one with 50 does. Recording that as a [`RepeatCopy`] lets
//! the subset construction keep only the better thread: a hundred states instead of 2^99.

use super::dfa::{Dfa, DfaState};
use super::pattern::{Ast, Direction, PatternArena};
use crate::support::{Count, Fuel, OutOfFuel};

/// The match is made, whatever follows. It reads any character and stays.
pub const MATCHED: u32 = 0;
/// A [`NfaNode::Stop`].
pub const STOP: u32 = 1;

#[derive(Clone, Copy)]
pub enum NfaNode {
    Char {
        set: u32,
        next: u32,
    },
    /// The first way is the preferred one.
    Fork(u32, u32),
    /// The fork before a turn of a greedy repeat. After the last turn, both ways are the same.
    Loop {
        /// The repeat's first such node.
        repeat: u32,
        body: u32,
        next: u32,
    },
    Start {
        next: u32,
    },
    End {
        next: u32,
    },
    Look {
        direction: Direction,
        negated: bool,
        body: u32,
        next: u32,
    },
    /// The match is made if the text ends here.
    Stop,
}

/// A node that unrolling copied from `original`. Of two such copies, the one of lower rank matches
/// all that the other does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RepeatCopy {
    pub original: u32,
    pub rank: u32,
}

pub struct Nfa {
    pub nodes: Vec<NfaNode>,
    /// For each node, which copy it is in the innermost and in the outermost repeat around it.
    pub copy_of: Vec<[Option<RepeatCopy>; 2]>,
    /// Where the search for the whole pattern begins.
    pub start: u32,
    /// Where each lookaround's body begins. That of a lookbehind is a search that ends in [`STOP`].
    pub body_starts: Vec<u32>,
    /// The bodies of lookbehinds, each after those nested in it.
    pub lookbehinds: Vec<u32>,
}

impl Nfa {
    /// A search for a match anywhere.
    pub fn new(ast: &Ast, arena: &PatternArena, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        Self::build(ast, arena, ast.is_anchored(), fuel)
    }

    /// A match that begins at once.
    pub fn anchored(ast: &Ast, arena: &PatternArena, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        Self::build(ast, arena, true, fuel)
    }

    fn build(
        ast: &Ast,
        arena: &PatternArena,
        is_anchored: bool,
        fuel: &mut Fuel,
    ) -> Result<Self, OutOfFuel> {
        let mut builder = NfaBuilder {
            nodes: Vec::with_capacity(64),
            copy_of: Vec::with_capacity(64),
            is_used: vec![false; arena.bodies.len()],
            fuel,
        };
        builder.push(NfaNode::Char { set: PatternArena::ANY_CHAR, next: MATCHED });
        builder.push(NfaNode::Stop);
        let mut start = builder.add(ast, MATCHED)?;
        if !is_anchored {
            start = builder.anywhere(start);
        }

        let mut body_starts = vec![STOP; arena.bodies.len()];
        let mut lookbehinds = Vec::new();
        for (index, (direction, body)) in arena.bodies.iter().enumerate().rev() {
            body_starts[index] = match direction {
                _ if !builder.is_used[index] => continue,
                Direction::Ahead => builder.add(body, MATCHED)?,
                Direction::Behind => {
                    lookbehinds.push(index as u32);
                    let start = builder.add(body, STOP)?;
                    builder.anywhere(start)
                }
            };
        }
        lookbehinds.reverse();
        Ok(Self { nodes: builder.nodes, copy_of: builder.copy_of, start, body_starts, lookbehinds })
    }
}

struct NfaBuilder<'a> {
    nodes: Vec<NfaNode>,
    copy_of: Vec<[Option<RepeatCopy>; 2]>,
    /// For each lookaround's body, whether a node refers to it.
    is_used: Vec<bool>,
    fuel: &'a mut Fuel,
}

/// The fuel charged for the memory of a node.
const NODE_WORK: usize = 6;

impl NfaBuilder<'_> {
    /// Adds nodes that match `ast` and go on to `next`, and returns where they begin. Copies of
    /// one expression have the same layout.
    fn add(&mut self, ast: &Ast, next: u32) -> Result<u32, OutOfFuel> {
        self.fuel.spend(NODE_WORK)?;
        Ok(match *ast {
            Ast::Set(set) => self.push(NfaNode::Char { set, next }),
            Ast::Sequence(ref parts) => {
                parts.iter().try_rfold(next, |next, part| self.add(part, next))?
            }
            Ast::Choice(ref choices) => {
                self.fuel.spend(NODE_WORK * choices.len())?;
                let mut start = self.add(&choices[0], next)?;
                for choice in &choices[1..] {
                    let other = self.add(choice, next)?;
                    start = self.push(NfaNode::Fork(start, other));
                }
                start
            }
            Ast::Repeat(ref body, count) | Ast::NonGreedy(ref body, count) => {
                let is_greedy = matches!(ast, Ast::Repeat(..));
                match count.max {
                    u64::MAX => self.at_least(body, count.min, is_greedy, next)?,
                    _ => self.between(body, count, is_greedy, next)?,
                }
            }
            Ast::Automaton(ref dfa, ref sets) => self.automaton(dfa, sets, next)?,
            Ast::Start => self.push(NfaNode::Start { next }),
            Ast::End if next == MATCHED => self.push(NfaNode::Stop),
            Ast::End => self.push(NfaNode::End { next }),
            Ast::Look { direction, negated, body } => {
                self.is_used[body as usize] = true;
                self.push(NfaNode::Look { direction, negated, body, next })
            }
        })
    }

    fn automaton(&mut self, dfa: &Dfa, sets: &[u32], next: u32) -> Result<u32, OutOfFuel> {
        self.fuel.spend(NODE_WORK.saturating_mul(dfa.states()))?;
        let start = self.nodes.len() as u32;
        for _ in 0..dfa.states() {
            self.push(NfaNode::Stop);
        }
        for state in 0..dfa.states() as u32 {
            self.fuel.spend(if dfa.is_sparse() { 0 } else { sets.len() })?;
            // A fork back to its own state leads nowhere.
            let mut ways = if dfa.accepts(DfaState(state)) { next } else { start + state };
            for (class, target) in dfa.edges(DfaState(state)) {
                self.fuel.spend(2 * NODE_WORK)?;
                let way = self.push(NfaNode::Char { set: sets[class], next: start + target.0 });
                ways = self.push(NfaNode::Fork(way, ways));
            }
            self.nodes[(start + state) as usize] = NfaNode::Fork(ways, ways);
        }
        Ok(start)
    }

    fn at_least(
        &mut self,
        body: &Ast,
        min: u64,
        is_greedy: bool,
        next: u32,
    ) -> Result<u32, OutOfFuel> {
        let again = self.push(NfaNode::Stop);
        let original = self.nodes.len();
        let mut start = self.add(body, again)?;
        self.nodes[again as usize] = if is_greedy {
            NfaNode::Loop { repeat: again, body: start, next }
        } else {
            NfaNode::Fork(next, start)
        };
        if min > 1 {
            self.relate(original, original, 0)?;
        }
        for owed in 1..min {
            let copy = self.nodes.len();
            start = self.add(body, start)?;
            self.relate(copy, original, owed as u32)?;
        }
        Ok(if min == 0 { again } else { start })
    }

    fn between(
        &mut self,
        body: &Ast,
        count: Count,
        is_greedy: bool,
        next: u32,
    ) -> Result<u32, OutOfFuel> {
        let optional = count.max - count.min;
        // Only where a turn can be empty does it matter which repeat a fork is of.
        let (repeat, mut start) = (self.nodes.len() as u32, next);
        let is_loop = is_greedy && optional > 1 && body.widths().min == 0;
        if is_loop {
            start = self.push(NfaNode::Loop { repeat, body: next, next });
        }
        let original = self.nodes.len();
        for remaining in 0..count.max {
            let copy = self.nodes.len();
            start = self.add(body, start)?;
            if remaining <= optional && optional > 0 && count.max > 1 {
                self.relate(copy, original, u32::MAX - remaining as u32)?;
            }
            if remaining < optional {
                self.fuel.spend(NODE_WORK)?;
                start = self.push(if is_loop {
                    NfaNode::Loop { repeat, body: start, next }
                } else if is_greedy {
                    NfaNode::Fork(start, next)
                } else {
                    NfaNode::Fork(next, start)
                });
            }
        }
        Ok(start)
    }

    /// Records the nodes from `copy` onwards as copies of those from `original` onwards.
    fn relate(&mut self, copy: usize, original: usize, rank: u32) -> Result<(), OutOfFuel> {
        self.fuel.spend(self.nodes.len() - copy)?;
        for ([inner, outer], original) in self.copy_of[copy..].iter_mut().zip(original as u32..) {
            let level = if inner.is_none() { inner } else { outer };
            *level = Some(RepeatCopy { original, rank });
        }
        Ok(())
    }

    /// Lets any text come before `start`.
    fn anywhere(&mut self, start: u32) -> u32 {
        let fork = self.nodes.len() as u32 + 1;
        let skip = self.push(NfaNode::Char { set: PatternArena::ANY_CHAR, next: fork });
        self.push(NfaNode::Fork(start, skip))
    }

    fn push(&mut self, node: NfaNode) -> u32 {
        self.nodes.push(node);
        self.copy_of.push([None; 2]);
        self.nodes.len() as u32 - 1
    }
}
