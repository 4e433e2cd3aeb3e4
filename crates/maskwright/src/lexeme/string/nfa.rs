//! A pattern as a graph of nodes, with repeats unrolled and a subgraph for each lookaround.
//!
//! Unrolling leaves copies of a node that differ only in how many repeats remain. In `a.{0,99}b`, a
//! thread with 90 to go matches whatever one with 50 does. Recording that [`Kin`]ship lets the
//! subset construction keep the better thread only: a hundred states instead of 2^99.

use super::dfa::Dfa;
use super::pattern::{Expr, Side, Tables};
use crate::support::{Count, Fuel, OutOfFuel};

/// The match is made, whatever follows. It reads any character and stays.
pub const MATCHED: u32 = 0;
/// A [`Node::Stop`].
pub const STOP: u32 = 1;

#[derive(Clone, Copy)]
pub enum Node {
    Char {
        set: u32,
        next: u32,
    },
    Fork(u32, u32),
    Start {
        next: u32,
    },
    End {
        next: u32,
    },
    Look {
        side: Side,
        negated: bool,
        body: u32,
        next: u32,
    },
    /// The match is made if the text ends here.
    Stop,
}

/// Of two nodes in a family, the one of lower rank matches all that the other does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kin {
    pub family: u32,
    pub rank: u32,
}

pub struct Nfa {
    pub nodes: Vec<Node>,
    /// For each node, its kin in the innermost and in the outermost repeat around it.
    pub kin: Vec<[Option<Kin>; 2]>,
    /// Where the search for the whole pattern begins.
    pub start: u32,
    /// Where each lookaround's body begins. That of a lookbehind is a search that ends in [`STOP`].
    pub body_starts: Vec<u32>,
    /// The bodies of lookbehinds, each after those nested in it.
    pub lookbehinds: Vec<u32>,
}

impl Nfa {
    pub fn new(expr: &Expr, tables: &Tables, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let mut builder = Builder {
            nodes: Vec::with_capacity(64),
            kin: Vec::with_capacity(64),
            is_used: vec![false; tables.bodies.len()],
            fuel,
        };
        builder.push(Node::Char { set: Tables::ANY_CHAR, next: MATCHED });
        builder.push(Node::Stop);
        let mut start = builder.add(expr, MATCHED)?;
        if !expr.is_anchored() {
            start = builder.anywhere(start);
        }

        let mut body_starts = vec![STOP; tables.bodies.len()];
        let mut lookbehinds = Vec::new();
        for (index, (side, body)) in tables.bodies.iter().enumerate().rev() {
            body_starts[index] = match side {
                _ if !builder.is_used[index] => continue,
                Side::Ahead => builder.add(body, MATCHED)?,
                Side::Behind => {
                    lookbehinds.push(index as u32);
                    let start = builder.add(body, STOP)?;
                    builder.anywhere(start)
                }
            };
        }
        lookbehinds.reverse();
        Ok(Self { nodes: builder.nodes, kin: builder.kin, start, body_starts, lookbehinds })
    }
}

struct Builder<'a> {
    nodes: Vec<Node>,
    kin: Vec<[Option<Kin>; 2]>,
    /// For each lookaround's body, whether a node refers to it.
    is_used: Vec<bool>,
    fuel: &'a mut Fuel,
}

/// The memory of a node and its kin, in units of work.
const NODE_WORK: usize = 6;

impl Builder<'_> {
    /// Adds nodes that match `expr` and go on to `next`, and returns where they begin. Copies of
    /// one expression have the same layout.
    fn add(&mut self, expr: &Expr, next: u32) -> Result<u32, OutOfFuel> {
        self.fuel.spend(NODE_WORK)?;
        Ok(match *expr {
            Expr::Set(set) => self.push(Node::Char { set, next }),
            Expr::Sequence(ref parts) => {
                parts.iter().try_rfold(next, |next, part| self.add(part, next))?
            }
            Expr::Either(ref choices) => {
                self.fuel.spend(NODE_WORK * choices.len())?;
                let mut start = self.add(&choices[0], next)?;
                for choice in &choices[1..] {
                    let other = self.add(choice, next)?;
                    start = self.push(Node::Fork(start, other));
                }
                start
            }
            Expr::Repeat(ref body, count) if count.max == u64::MAX => {
                self.at_least(body, count.min, next)?
            }
            Expr::Repeat(ref body, count) => self.between(body, count, next)?,
            Expr::Automaton(ref dfa, ref sets) => self.automaton(dfa, sets, next)?,
            Expr::Start => self.push(Node::Start { next }),
            Expr::End if next == MATCHED => self.push(Node::Stop),
            Expr::End => self.push(Node::End { next }),
            Expr::Look { side, negated, body } => {
                self.is_used[body as usize] = true;
                self.push(Node::Look { side, negated, body, next })
            }
        })
    }

    fn automaton(&mut self, dfa: &Dfa, sets: &[u32], next: u32) -> Result<u32, OutOfFuel> {
        self.fuel.spend(NODE_WORK * dfa.states() * (1 + 2 * sets.len()))?;
        let start = self.nodes.len() as u32;
        for _ in 0..dfa.states() {
            self.push(Node::Stop);
        }
        for state in 0..dfa.states() as u32 {
            // A fork back to its own state leads nowhere.
            let mut ways = if dfa.accepts(state) { next } else { start + state };
            for (class, target) in dfa.edges(state) {
                let way = self.push(Node::Char { set: sets[class], next: start + target });
                ways = self.push(Node::Fork(way, ways));
            }
            self.nodes[(start + state) as usize] = Node::Fork(ways, ways);
        }
        Ok(start)
    }

    fn at_least(&mut self, body: &Expr, min: u64, next: u32) -> Result<u32, OutOfFuel> {
        let again = self.push(Node::Stop);
        let original = self.nodes.len();
        let mut start = self.add(body, again)?;
        self.nodes[again as usize] = Node::Fork(start, next);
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

    fn between(&mut self, body: &Expr, count: Count, next: u32) -> Result<u32, OutOfFuel> {
        let optional = count.max - count.min;
        let original = self.nodes.len();
        let mut start = next;
        for remaining in 0..count.max {
            let copy = self.nodes.len();
            start = self.add(body, start)?;
            if remaining <= optional && optional > 0 && count.max > 1 {
                self.relate(copy, original, u32::MAX - remaining as u32)?;
            }
            if remaining < optional {
                self.fuel.spend(NODE_WORK)?;
                start = self.push(Node::Fork(start, next));
            }
        }
        Ok(start)
    }

    /// Makes the nodes from `copy` onwards kin of those from `original` onwards.
    fn relate(&mut self, copy: usize, original: usize, rank: u32) -> Result<(), OutOfFuel> {
        self.fuel.spend(self.nodes.len() - copy)?;
        for ([inner, outer], family) in self.kin[copy..].iter_mut().zip(original as u32..) {
            let level = if inner.is_none() { inner } else { outer };
            *level = Some(Kin { family, rank });
        }
        Ok(())
    }

    /// Lets any text come before `start`.
    fn anywhere(&mut self, start: u32) -> u32 {
        let fork = self.nodes.len() as u32 + 1;
        let skip = self.push(Node::Char { set: Tables::ANY_CHAR, next: fork });
        self.push(Node::Fork(start, skip))
    }

    fn push(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.kin.push([None; 2]);
        self.nodes.len() as u32 - 1
    }
}
