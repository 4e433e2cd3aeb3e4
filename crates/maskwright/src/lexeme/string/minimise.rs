//! Brings an automaton to its one canonical form: no dead states, the fewest states and classes,
//! and states numbered breadth first.
//!
//! States merge by Hopcroft's partition refinement. It starts from blocks of equal distance to
//! acceptance, which for most patterns are single states already.

use smallvec::SmallVec;

use super::alphabet::Alphabet;
use super::dfa::{DEAD, Dfa, ENDLESS, Remaining, ReverseEdge, reverse_edges};
use super::interner::{Interner, Lists};
use crate::support::{Fuel, OutOfFuel};

/// An automaton that is not yet minimal. State 0 is its start.
pub(super) struct RawDfa {
    pub alphabet: Alphabet,
    pub table: Vec<u32>,
    pub accepting: Vec<bool>,
}

impl RawDfa {
    pub fn minimise(self, fuel: &mut Fuel) -> Result<Dfa, OutOfFuel> {
        fuel.spend(2 * self.table.len() + 8 * self.accepting.len())?;
        let classes = self.alphabet.classes().len();
        let reverse_edges = reverse_edges(&self.table, classes);
        let (live, remaining) = measure(&self.accepting, &reverse_edges);
        if remaining[0].shortest == ENDLESS {
            return Ok(Dfa::none());
        }
        let mut partition = Partition::by_distance(live, &remaining);
        partition.refine(&reverse_edges, fuel)?;

        // One state of each block stands for it. Their table is gathered by columns, to compare
        // them.
        let states = partition.blocks.len();
        let mut chosen = Vec::with_capacity(states);
        let mut numbers = vec![DEAD; states];
        let mut columns = vec![DEAD; states * classes];
        chosen.push(0);
        numbers[partition.block_of[0] as usize] = 0;
        let mut done = 0;
        while let Some(&state) = chosen.get(done) {
            for (class, &target) in self.table[state * classes..][..classes].iter().enumerate() {
                let block = partition.block_of.get(target as usize);
                let Some(number) = block.and_then(|&block| numbers.get_mut(block as usize)) else {
                    continue;
                };
                if *number == DEAD {
                    *number = chosen.len() as u32;
                    chosen.push(target as usize);
                }
                columns[class * states + done] = *number;
            }
            done += 1;
        }

        let mut distinct = Interner::with_capacity(classes);
        let labels: SmallVec<[usize; 32]> = columns
            .chunks_exact(states)
            .map(|column| distinct.intern(&column[..done]).0 as usize)
            .collect();
        let alphabet = self.alphabet.merged(&labels);
        let classes = alphabet.classes().len();
        let mut table = vec![DEAD; done * classes];
        for class in 0..classes {
            for (state, &target) in distinct[class as u32].iter().enumerate() {
                table[state * classes + class] = target;
            }
        }
        Ok(Dfa::new(alphabet, table, chosen.iter().map(|&state| remaining[state]).collect()))
    }
}

/// The states that can reach acceptance, nearest first, and how far each state is from it.
pub(super) fn measure(
    accepting: &[bool],
    reverse_edges: &Lists<ReverseEdge>,
) -> (Vec<u32>, Vec<Remaining>) {
    let mut remaining = vec![Remaining { shortest: ENDLESS, longest: ENDLESS }; accepting.len()];
    let mut live = Vec::with_capacity(accepting.len());
    for state in (0..accepting.len()).filter(|&state| accepting[state]) {
        remaining[state].shortest = 0;
        live.push(state as u32);
    }
    let mut unmeasured_exits = vec![0u32; accepting.len()];
    let mut done = 0;
    while let Some(&state) = live.get(done) {
        for &ReverseEdge { source, .. } in &reverse_edges[state] {
            unmeasured_exits[source as usize] += 1;
            if remaining[source as usize].shortest == ENDLESS {
                remaining[source as usize].shortest = remaining[state as usize].shortest + 1;
                live.push(source);
            }
        }
        done += 1;
    }

    // Peel off layers of states whose successors are all measured. Those that reach a loop remain.
    let mut layer: SmallVec<[u32; 8]> =
        live.iter().copied().filter(|&state| unmeasured_exits[state as usize] == 0).collect();
    let mut longest = 0;
    while !layer.is_empty() {
        for state in std::mem::take(&mut layer) {
            remaining[state as usize].longest = longest;
            for &ReverseEdge { source, .. } in &reverse_edges[state] {
                unmeasured_exits[source as usize] -= 1;
                if unmeasured_exits[source as usize] == 0 {
                    layer.push(source);
                }
            }
        }
        longest += 1;
    }
    (live, remaining)
}

/// Blocks of states that may yet prove equal.
struct Partition {
    /// The live states, block by block.
    states: Vec<u32>,
    position: Vec<u32>,
    /// [`DEAD`] for a state that is not live.
    block_of: Vec<u32>,
    blocks: Vec<PartitionBlock>,
}

/// A range of `Partition::states`, whose first few are marked to be split off.
#[derive(Clone, Copy)]
struct PartitionBlock {
    start: u32,
    end: u32,
    marked: u32,
}

impl Partition {
    fn by_distance(states: Vec<u32>, remaining: &[Remaining]) -> Self {
        let mut position = vec![0; remaining.len()];
        let mut block_of = vec![DEAD; remaining.len()];
        let mut blocks = Vec::with_capacity(states.len());
        for (&state, index) in states.iter().zip(0..) {
            let distance = remaining[state as usize].shortest;
            if distance as usize == blocks.len() {
                blocks.push(PartitionBlock { start: index, end: index, marked: 0 });
            }
            blocks[distance as usize].end += 1;
            block_of[state as usize] = distance;
            position[state as usize] = index;
        }
        Self { states, position, block_of, blocks }
    }

    /// Splits blocks by each block in turn. The smaller half of a split goes to the end of the
    /// list, so a state is visited at most log n times.
    fn refine(
        &mut self,
        reverse_edges: &Lists<ReverseEdge>,
        fuel: &mut Fuel,
    ) -> Result<(), OutOfFuel> {
        let mut incoming = Vec::new();
        let mut touched = Vec::new();
        let mut splitter = 0;
        while splitter < self.blocks.len() && self.blocks.len() < self.states.len() {
            let PartitionBlock { start, end, .. } = self.blocks[splitter];
            incoming.clear();
            for &state in &self.states[start as usize..end as usize] {
                fuel.spend(1 + reverse_edges[state].len())?;
                incoming.extend(
                    reverse_edges[state].iter().copied().filter(|edge| !self.is_alone(edge.source)),
                );
            }
            incoming.sort_unstable_by_key(|edge| edge.class);
            for same_class in incoming.chunk_by(|one, other| one.class == other.class) {
                touched.extend(same_class.iter().filter_map(|edge| self.mark(edge.source)));
                touched.drain(..).for_each(|block| self.split(block));
            }
            splitter += 1;
        }
        Ok(())
    }

    fn is_alone(&self, state: u32) -> bool {
        let block = self.blocks[self.block_of[state as usize] as usize];
        block.end - block.start == 1
    }

    /// Marks a state, and returns its block if that had no marks before.
    fn mark(&mut self, state: u32) -> Option<usize> {
        let number = self.block_of[state as usize] as usize;
        let block = &mut self.blocks[number];
        let (from, to) = (self.position[state as usize], block.start + block.marked);
        self.position.swap(state as usize, self.states[to as usize] as usize);
        self.states.swap(from as usize, to as usize);
        block.marked += 1;
        (block.marked == 1).then_some(number)
    }

    fn split(&mut self, number: usize) {
        let block = &mut self.blocks[number];
        let middle = block.start + std::mem::take(&mut block.marked);
        let mut smaller = *block;
        if middle == block.end {
            return;
        } else if middle - block.start <= block.end - middle {
            (smaller.end, block.start) = (middle, middle);
        } else {
            (smaller.start, block.end) = (middle, middle);
        }
        for &state in &self.states[smaller.start as usize..smaller.end as usize] {
            self.block_of[state as usize] = self.blocks.len() as u32;
        }
        self.blocks.push(smaller);
    }
}
