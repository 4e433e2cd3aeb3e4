//! Short lists packed into one vector, so that making an automaton allocates a few times in all
//! rather than once for each state.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use rustc_hash::FxBuildHasher;

/// Lists, numbered from 0.
#[derive(Clone, Debug)]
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
    /// An open-addressed table of list numbers, at most half full.
    slots: Vec<u32>,
}

const VACANT: u32 = u32::MAX;

impl<T: Copy + Default + Eq + Hash> Interner<T> {
    pub fn with_capacity(lists: usize) -> Self {
        Self {
            lists: Lists::with_capacity(lists),
            slots: vec![VACANT; (2 * lists + 1).next_power_of_two()],
        }
    }

    /// The list's number, and whether it is new.
    #[inline]
    pub fn intern(&mut self, list: &[T]) -> (u32, bool) {
        let slot = self.slot_of(list);
        if self.slots[slot] != VACANT {
            return (self.slots[slot], false);
        }
        let number = self.lists.len() as u32;
        self.slots[slot] = number;
        self.lists.push(list.iter().copied());
        if 2 * self.lists.len() > self.slots.len() {
            self.grow();
        }
        (number, true)
    }

    pub fn into_lists(self) -> Lists<T> {
        self.lists
    }

    #[inline]
    fn slot_of(&self, list: &[T]) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = FxBuildHasher.hash_one(list) as usize & mask;
        while self.slots[slot] != VACANT && !self.lists[self.slots[slot]].iter().eq(list) {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = vec![VACANT; 4 * self.slots.len()];
        for number in 0..self.lists.len() as u32 {
            let slot = self.slot_of(&self.lists[number]);
            self.slots[slot] = number;
        }
    }
}

impl<T> Index<u32> for Interner<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: u32) -> &[T] {
        &self.lists[list]
    }
}
