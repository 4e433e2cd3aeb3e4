//! Numbers a record's clauses, and those that are nested in them, as the automaton's rule does.
//!
//! ```text
//! [Has a, or All [[Has b], [Has c]]]
//!
//! clause 0: Has a, or conjunction 0    clause 1: Has b    clause 2: Has c    conjunction 0: [1, 2]
//! ```

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::json::algebra::{Algebra, Clause, ClauseListId, Literal, Result};
use crate::json::automaton::{ClauseId, Clauses, ConjunctionId, Slot};

pub struct ClauseTable {
    /// The `required` ones, which must hold, and then the nested ones.
    pub clauses: Vec<Clause>,
    required: usize,
    /// The algebra's id of each conjunction, in order, and the numbers of its clauses.
    ids: Vec<ClauseListId>,
    conjunctions: Vec<Vec<ClauseId>>,
}

impl ClauseTable {
    pub fn new(mut clauses: Vec<Clause>, algebra: &mut Algebra) -> Result<Self> {
        let mut reached = BTreeSet::new();
        let mut stack: Vec<_> = clauses.iter().flat_map(conjunctions_in).collect();
        while let Some(id) = stack.pop() {
            if reached.insert(id) {
                let inner = &algebra.conjunctions[id.index()];
                algebra.fuel.spend(20 + inner.iter().map(|it| 10 * it.len()).sum::<usize>())?;
                stack.extend(inner.iter().flat_map(conjunctions_in));
            }
        }
        let (required, mut nested) = (clauses.len(), IndexSet::<_, FxBuildHasher>::default());
        let mut number_clause = |clause| ClauseId::new(required + nested.insert_full(clause).0);
        let conjunctions = (reached.iter())
            .map(|&id| algebra.conjunctions[id.index()].iter().map(&mut number_clause).collect())
            .collect();
        clauses.extend(nested.into_iter().cloned());
        Ok(Self { clauses, required, ids: Vec::from_iter(reached), conjunctions })
    }

    /// Whether the clause must hold, and has no nested conjunction.
    pub fn is_flat(&self, clause: usize) -> bool {
        clause < self.required && conjunctions_in(&self.clauses[clause]).next().is_none()
    }

    /// The clauses as the automaton reads them, once the slots say which of them they satisfy.
    pub fn into_clauses(self, slots: &[Slot]) -> Clauses {
        let index = |id| ConjunctionId::new(self.ids.partition_point(|&other| other < id));
        let nested = self.clauses.iter().map(|clause| conjunctions_in(clause).map(index).collect());
        Clauses::new(nested.collect(), self.required, self.conjunctions, slots)
    }
}

fn conjunctions_in(clause: &Clause) -> impl Iterator<Item = ClauseListId> {
    clause.iter().filter_map(|literal| match *literal {
        Literal::All(id) => Some(id),
        _ => None,
    })
}
