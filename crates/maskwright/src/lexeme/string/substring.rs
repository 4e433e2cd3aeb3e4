//! The substrings of a text, as a DFA whose size is linear in the text.
//!
//! The text is cut into chunks, and a suffix automaton reads every contiguous run of them. It has
//! at most two states and three edges for each chunk. Spelling its edges out gives an NFA over
//! characters, since one chunk may start another, and that NFA is determinised.
//!
//! ```text
//! "a an"  -->  chunks "a", " ", "an"  -->  "", "a", " ", "an", "a ", " an", "a an"
//! ```

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::alphabet::Alphabet;
use super::charset::CharSet;
use super::dfa::Dfa;
use super::graph::StateGraph;
use super::suffix_automaton::{StateId, SuffixAutomaton};
use crate::support::{Fuel, OutOfFuel, Text, Weigh};

/// What it costs in fuel to number a chunk, and to read a character from one node of the NFA.
const CHUNK_WORK: usize = 4;
const MOVE_WORK: usize = 12;

/// A text, cut into the chunks at whose edges a substring may start and end.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Chunks {
    Chars(Text),
    /// Maximal runs of whitespace, of alphanumerics and `_`, or of other characters.
    Words(Text),
    Listed(Vec<Text>),
}

/// A state of the suffix automaton, and how many bytes of the chunk that leads to it are unread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Node {
    state: StateId,
    unread: u32,
}

/// A state of the DFA, sorted.
type Nodes = SmallVec<[Node; 2]>;

impl Chunks {
    /// The concatenations of any contiguous run of chunks, the empty text included.
    pub fn substrings(&self, fuel: &mut Fuel) -> Result<Dfa, OutOfFuel> {
        let mut distinct = IndexSet::<&str, FxBuildHasher>::default();
        let mut automaton = SuffixAutomaton::new();
        for chunk in self.iter() {
            u32::try_from(chunk.len()).map_err(|_| OutOfFuel)?;
            fuel.spend(CHUNK_WORK + chunk.len())?;
            if !chunk.is_empty() {
                automaton.push(distinct.insert_full(chunk).0 as u32, fuel)?;
            }
        }
        determinise(automaton, &Vec::from_iter(distinct), fuel)
    }

    /// The bytes of the whole text.
    pub fn text_len(&self) -> usize {
        match self {
            Self::Chars(text) | Self::Words(text) => text.len(),
            Self::Listed(chunks) => chunks.iter().map(|chunk| chunk.len()).sum(),
        }
    }

    fn iter(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        match self {
            Self::Chars(text) => Box::new(text.split_inclusive(|_| true)),
            Self::Words(text) => Box::new(words(text)),
            Self::Listed(chunks) => Box::new(chunks.iter().map(|chunk| &**chunk)),
        }
    }
}

impl Weigh for Chunks {
    fn bytes(&self) -> usize {
        // A listed chunk has a pointer, and the counts of its `Arc`.
        self.text_len()
            + if let Self::Listed(chunks) = self { 2 * size_of_val(&**chunks) } else { 0 }
    }
}

fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    let kind = |c: char| (c.is_whitespace(), c.is_alphanumeric() || c == '_');
    std::iter::from_fn(move || {
        let first = kind(rest.chars().next()?);
        let word;
        (word, rest) = rest.split_at(rest.find(|c| kind(c) != first).unwrap_or(rest.len()));
        Some(word)
    })
}

/// The DFA over characters of an automaton whose symbols are indices into `chunks`.
fn determinise(
    automaton: SuffixAutomaton,
    chunks: &[&str],
    fuel: &mut Fuel,
) -> Result<Dfa, OutOfFuel> {
    let alphabet = Rc::new(alphabet_of(chunks, fuel)?);
    let read_first = |text: &str, state| {
        let c = text.chars().next().expect("no chunk is empty");
        (alphabet.class_of(c.into()), Node { state, unread: (text.len() - c.len_utf8()) as u32 })
    };
    let start: Nodes = smallvec![Node { state: StateId::START, unread: 0 }];
    let mut moves = Vec::new();
    let (graph, states) =
        StateGraph::explore(alphabet.clone(), start, fuel, |from, edges, fuel| {
            moves.clear();
            for &Node { state, unread } in from {
                if unread == 0 {
                    let next = automaton.edges(state);
                    fuel.spend(MOVE_WORK * (1 + next.len()))?;
                    moves.extend(next.map(|(chunk, to)| read_first(chunks[chunk as usize], to)));
                } else {
                    fuel.spend(MOVE_WORK)?;
                    let chunk = chunks[automaton.last_symbol(state) as usize];
                    moves.push(read_first(&chunk[chunk.len() - unread as usize..], state));
                }
            }
            moves.sort_unstable();
            moves.dedup();
            let by_class = moves.chunk_by(|a, b| a.0 == b.0);
            edges.extend(by_class.map(|run| (run[0].0, run.iter().map(|it| it.1).collect())));
            Ok(())
        })?;
    drop(automaton);
    let accepting = states.into_iter().map(|nodes| nodes.iter().any(|node| node.unread == 0));
    graph.dfa(accepting.collect(), fuel)
}

/// An alphabet with a class for each character of the chunks.
fn alphabet_of(chunks: &[&str], fuel: &mut Fuel) -> Result<Alphabet, OutOfFuel> {
    let chars = FxHashSet::from_iter(chunks.iter().flat_map(|chunk| chunk.chars()));
    fuel.spend(40 * chars.len())?;
    let sets = Vec::from_iter(chars.into_iter().map(CharSet::only));
    Alphabet::separating(sets.iter(), fuel)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::error::Limits;
    use crate::lexeme::string::DfaState;

    /// Numbers below a bound, which are the same on every run.
    fn random(mut seed: u64) -> impl FnMut(usize) -> usize {
        move |bound| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) as usize % bound
        }
    }

    fn compile(chunks: &Chunks) -> Result<Dfa, OutOfFuel> {
        chunks.substrings(&mut Fuel::new(Limits::default().compile_work))
    }

    /// Every text of a finite language.
    fn texts(dfa: &Dfa) -> BTreeSet<String> {
        let (mut texts, mut open) = (BTreeSet::new(), vec![(String::new(), DfaState::START)]);
        while let Some((text, state)) = open.pop() {
            assert!(dfa.accepts(state) || dfa.edges(state).next().is_some(), "a dead end");
            for (class, target) in dfa.edges(state) {
                open.extend(dfa.alphabet().chars(class).map(|c| (format!("{text}{c}"), target)));
            }
            texts.extend(dfa.accepts(state).then_some(text));
        }
        texts
    }

    fn naive(chunks: &[&str]) -> BTreeSet<String> {
        let runs = (0..=chunks.len()).flat_map(|end| (0..=end).map(move |start| start..end));
        runs.map(|run| chunks[run].concat()).collect()
    }

    #[test]
    fn words_are_runs_of_one_kind() {
        let cut = Vec::from_iter(words("It's  a_1,\u{A0}\nnaïve 東京?!"));
        assert_eq!(cut, ["It", "'", "s", "  ", "a_1", ",", "\u{A0}\n", "naïve", " ", "東京", "?!"]);
    }

    #[test]
    fn the_texts_are_those_of_a_naive_matcher() {
        let pieces = ["a", "b", "ab", "", "aa", " ", "é", "ba.", "\u{D7FF}", "😀a", "xyz", "0123"];
        let (mut below, mut sparse) = (random(1), 0);
        for _ in 0..200 {
            let kinds = 1 + below(pieces.len());
            let listed = Vec::from_iter((0..below(100)).map(|_| pieces[below(kinds)]));
            let text = listed.concat();
            let chars = Vec::from_iter(text.chars().map(String::from));
            for (chunks, cut) in [
                (Chunks::Chars(text.as_str().into()), chars.iter().map(|c| &**c).collect()),
                (Chunks::Words(text.as_str().into()), words(&text).collect()),
                (Chunks::Listed(listed.iter().map(|&it| it.into()).collect()), listed.clone()),
            ] {
                let dfa = compile(&chunks).unwrap();
                assert_eq!(texts(&dfa), naive(&cut), "{chunks:?}");
                sparse += usize::from(dfa.is_sparse());
            }
        }
        assert!((20..500).contains(&sparse), "both forms are tested");
    }

    /// Words of a vocabulary of 8,000, the first of which are the most frequent.
    fn prose(bytes: usize) -> String {
        let mut below = random(2);
        let mut word =
            || String::from_iter((0..2 + below(8)).map(|_| char::from(b'a' + below(26) as u8)));
        let vocabulary = Vec::from_iter((0..8000).map(|_| word()));
        let mut text = String::new();
        while text.len() < bytes {
            let rarest = 8000 >> below(12);
            text += &vocabulary[below(rarest)];
            text += [", ", ".\n", " ", " ", " ", " ", " ", " "][below(8)];
        }
        text
    }

    #[test]
    fn long_texts_fit_the_default_limits() {
        let mut below = random(3);
        let chinese = (0..50_000).filter_map(|_| char::from_u32(0x4E00 + below(6000) as u32));
        let (prose, chinese) = (Text::from(prose(200_000)), Text::from(String::from_iter(chinese)));
        for (chunks, text) in [
            (Chunks::Chars(prose.clone()), &prose),
            (Chunks::Words(prose.clone()), &prose),
            (Chunks::Chars(chinese.clone()), &chinese),
            (Chunks::Words(chinese.clone()), &chinese),
        ] {
            let dfa = compile(&chunks).unwrap();
            assert!(dfa.matches(text) && !dfa.matches(&text.repeat(2)));
            assert!(dfa.memory() < Limits::default().automaton_memory / 4);
        }
    }

    #[test]
    fn huge_texts_run_out_of_fuel() {
        let (prose, word) = (Text::from(prose(16 << 20)), Text::from("a".repeat(16 << 20)));
        // Chunks that start one another have many parses, so the sets of nodes grow.
        let mut below = random(4);
        let ambiguous = (0..100_000).map(|_| ["a", "aa"][below(2)].into());
        for chunks in [
            Chunks::Chars(prose.clone()),
            Chunks::Words(prose),
            Chunks::Words(word),
            Chunks::Listed(ambiguous.collect()),
        ] {
            assert_eq!(compile(&chunks).err(), Some(OutOfFuel));
        }
    }
}
