//! Short lists packed into one vector, so that making an automaton allocates a few times in all
//! rather than once for each state.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Lists, numbered from 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lists<T> {
    items: Vec<T>,
    /// Where each list starts, and then where the last one ends.
    bounds: Vec<usize>,
}

impl<T: Copy + Default> Lists<T> {
    pub fn with_capacity(lists: usize) -> Self {
        let mut bounds = Vec::with_capacity(lists + 1);
        bounds.push(0);
        Self { items: Vec::with_capacity(4 * lists), bounds }
    }

    /// Sorts items into the lists that they name, keeping their order. `each` is called twice, and
    /// must pass the same pairs of list and item to its argument both times.
    pub fn grouped(lists: usize, each: impl Fn(&mut dyn FnMut(u32, T))) -> Self {
        let mut bounds = vec![0; lists + 2];
        each(&mut |list, _| bounds[list as usize + 2] += 1);
        for index in 2..bounds.len() {
            bounds[index] += bounds[index - 1];
        }
        let mut items = vec![T::default(); bounds[lists + 1]];
        each(&mut |list, item| {
            let end = &mut bounds[list as usize + 1];
            items[*end] = item;
            *end += 1;
        });
        bounds.pop();
        Self { items, bounds }
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.bounds.push(self.items.len());
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// How many items all the lists have.
    pub fn items(&self) -> usize {
        self.items.len()
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.items) + size_of_val(&*self.bounds)
    }
}

impl<T> Index<u32> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: u32) -> &[T] {
        &self.items[self.bounds[list as usize]..self.bounds[list as usize + 1]]
    }
}

/// Distinct lists, numbered in order of first appearance.
pub struct Interner<T> {
    lists: Lists<T>,
    /// The number of each list, hashed by its items.
    numbers: HashTable<u32>,
}

impl<T: Copy + Default + Eq + Hash> Interner<T> {
    pub fn with_capacity(lists: usize) -> Self {
        Self { lists: Lists::with_capacity(lists), numbers: HashTable::with_capacity(lists) }
    }

    /// The list's number, and whether it is new.
    #[inline]
    pub fn intern(&mut self, list: &[T]) -> (u32, bool) {
        let Self { lists, numbers } = self;
        let hash = FxBuildHasher.hash_one(list);
        if let Some(&known) = numbers.find(hash, |&number| lists[number].iter().eq(list)) {
            return (known, false);
        }
        let number = lists.len() as u32;
        numbers.insert_unique(hash, number, |&number| FxBuildHasher.hash_one(&lists[number]));
        lists.push(list.iter().copied());
        (number, true)
    }

    pub fn into_lists(self) -> Lists<T> {
        self.lists
    }
}

impl<T> Index<u32> for Interner<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: u32) -> &[T] {
        &self.lists[list]
    }
}
