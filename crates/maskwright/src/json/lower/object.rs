//! From an object record to its rule: a *slot* for each named key, in sorted order, and then one for
//! each class of other keys.
//!
//! ```text
//! {"properties": {"b": B, "a": A}, "required": ["b"], "additionalProperties": C}
//!
//! slot 0: "a", A     slot 1: "b", B, required     slot 2: any other key, C
//! ```

use std::sync::Arc;

use super::clauses::ClauseTable;
use super::keys::{KeyClass, KeyConstraint, KeyOverlaps, KeySets, SlotKey};
use super::nodes::Lowering;
use super::slots::{SlotSpec, split_slots};
use super::spellable;
use crate::constraint::PropertyOrder;
use crate::json::algebra::{Algebra, Keys, Literal, ObjectRecord, Result};
use crate::json::automaton::{ObjectRule, RuleId, Slot, SlotId};
use crate::json::schema::term::TermId;
use crate::lexeme::string::DfaState;
use crate::support::{Bits, Count, Text};

/// A class with more keys than this is taken to be endless, unless a count asks for them all.
const ENDLESS_KEYS: u64 = 1 << 32;

impl Lowering<'_> {
    /// Lets each branch that will be closed keep the keys of the branches that it overlaps. Otherwise
    /// an `anyOf` of `{a}` and `{b}` would refuse an object with both keys.
    pub fn share_declarations(
        &self,
        records: Vec<ObjectRecord>,
        algebra: &mut Algebra,
    ) -> Result<Vec<ObjectRecord>> {
        if self.options.undeclared_keys
            || records.len() < 2
            || !records.iter().any(ObjectRecord::is_closable)
        {
            return Ok(records);
        }
        let overlaps = algebra.overlapping_objects(&records.iter().collect::<Vec<_>>())?;
        let mut shared = records.clone();
        for (record, others) in
            shared.iter_mut().zip(overlaps).filter(|(record, _)| record.is_closable())
        {
            for other in others {
                algebra.fuel.spend(4 * records[other].members.len() + record.members.len())?;
                record.declare_like(&records[other]);
            }
        }
        Ok(shared)
    }

    pub fn add_object(&mut self, mut record: ObjectRecord, algebra: &mut Algebra) -> Result<()> {
        let at = algebra.at;
        let is_closed = !self.options.undeclared_keys && record.is_closable();
        let table = ClauseTable::new(std::mem::take(&mut record.clauses), algebra)?;
        let sets = name_every_key(&mut record, &table, is_closed, algebra)?;
        let mut by_name: Vec<usize> = (0..record.members.len()).collect();
        let entries = record.members.as_slice();
        by_name.sort_unstable_by_key(|&index| entries.get_index(index).map(|(name, _)| name));
        let members: Vec<_> =
            by_name.iter().filter_map(|&index| entries.get_index(index)).collect();
        let names: Arc<[Text]> = members.iter().map(|(name, _)| (*name).clone()).collect();
        let list = self.word_list(names.clone());

        let tested = table.clauses.iter().flatten().filter_map(|literal| match literal {
            Literal::HasOneOf(keys, _) => Some(keys.term),
            _ => None,
        });
        let (constraints, tested) = (constraints(&record, is_closed), tested.collect());
        let (mut classes, mut class_rules) = (Vec::new(), Vec::new());
        let (all, overlaps) = sets.classes(record.names, &constraints, &tested, algebra)?;
        self.merged_keys.extend((overlaps == KeyOverlaps::Merged).then_some(at));
        let spellable = match self.automaton.nodes.is_empty() {
            true => &self.spellable.keys,
            false => &self.spellable.inner_keys,
        };
        for class in all {
            if let Some(strings) =
                spellable::narrowed(spellable, Count::ANY, &class.strings, algebra)?
                && let Some(rule) = self.string_rule(&strings, list, algebra)?
            {
                classes.push(class);
                class_rules.push(rule);
            }
        }
        let keys: Vec<SlotKey> =
            names.iter().map(SlotKey::Named).chain(classes.iter().map(SlotKey::In)).collect();
        algebra.fuel.spend(keys.len().saturating_mul(20 + 4 * record.others.len()))?;
        let mut specs = Vec::with_capacity(keys.len());
        for (slot, &key) in keys.iter().enumerate() {
            let value = match key {
                SlotKey::In(class) => class.value,
                SlotKey::Named(name) if !spellable::has(spellable, name) => {
                    self.unspellable
                        .extend(members[slot].1.is_declared.then(|| (at, name.clone())));
                    TermId::NEVER
                }
                SlotKey::Named(_) if !sets.has(record.names, key) => TermId::NEVER,
                SlotKey::Named(_) => (record.others.iter())
                    .filter(|(keys, _)| sets.is_among(keys, key))
                    .fold(members[slot].1.value, |value, (_, other)| algebra.both(value, *other)),
            };
            let member = members.get(slot).map(|(_, member)| member);
            specs.push(SlotSpec {
                value,
                is_named: member.is_some(),
                is_present: member.is_some_and(|member| member.is_present),
                conditions: Vec::new(),
                absent: Bits::default(),
            });
        }
        add_conditions(&mut specs, &table, &keys, &names, &sets, algebra)?;
        let cells = split_slots(&specs, &table, algebra)?;
        let slots: Vec<Slot> = (cells.into_iter().zip(specs))
            .map(|(cells, SlotSpec { absent, .. })| Slot { choices: self.choices(cells), absent })
            .collect();

        let slots_where = |test: &dyn Fn(usize) -> bool| {
            (0..members.len()).filter(|&slot| test(slot)).collect::<Bits>()
        };
        let required = slots_where(&|slot| members[slot].1.is_present);
        let order = self.options.property_order;
        let barriers = match order {
            PropertyOrder::Any => Bits::default(),
            PropertyOrder::AfterRequired => slots_where(&|slot| members[slot].1.is_barrier),
            PropertyOrder::Declared => required.clone(),
        };
        let (ranks, mut declared) =
            (ranks(&record), Vec::from_iter((0..members.len()).map(SlotId::new)));
        declared.sort_unstable_by_key(|&SlotId(slot)| {
            let index = by_name[slot as usize];
            (ranks[index], index)
        });
        self.declared_slots.push(is_closed.then(|| {
            let is_declared = |&slot: &usize| match keys[slot] {
                SlotKey::In(class) => class.is_declared,
                key => {
                    members[slot].1.is_declared
                        || members[slot].1.is_present
                        || record.intent.patterns.iter().any(|&pattern| sets.has(pattern, key))
                }
            };
            (0..keys.len()).filter(is_declared).collect()
        }));
        let capacities =
            self.capacities(&classes, &class_rules, &names, record.size.min, algebra)?;
        let rule = ObjectRule {
            names: list,
            capacities,
            classes: class_rules,
            usable: (0..slots.len()).filter(|&slot| !slots[slot].choices.is_empty()).collect(),
            wanted_absent: slots_where(&|slot| !slots[slot].absent.is_empty()),
            clauses: table.into_clauses(&slots),
            slots,
            required,
            size: record.size,
            order,
            declared,
            barriers,
        };
        self.automaton.objects.push(rule);
        Ok(())
    }

    /// How many keys each class has, or nothing if all are endless.
    fn capacities(
        &self,
        classes: &[KeyClass],
        rules: &[RuleId],
        names: &[Text],
        needed: u64,
        algebra: &mut Algebra,
    ) -> Result<Vec<u64>> {
        let endless = ENDLESS_KEYS.max(needed).min(u64::MAX / 2);
        let mut capacities = Vec::new();
        for (class, rule) in
            classes.iter().zip(rules.iter().map(|&rule| self.automaton.string(rule)))
        {
            let mut has_more_than =
                |count: u64| rule.language.has_more_than(DfaState::START, 0, count, algebra.fuel);
            if rule.is_free || has_more_than(endless)? {
                capacities.push(u64::MAX);
                continue;
            }
            let (mut fewer, mut enough) = (0, endless);
            while fewer + 1 < enough {
                let middle = fewer.midpoint(enough);
                *(if has_more_than(middle)? { &mut fewer } else { &mut enough }) = middle;
            }
            let is_counted =
                |name: &&Text| class.strings.contains(name) && rule.language.dfa().matches(name);
            capacities.push(enough - names.iter().filter(is_counted).count() as u64);
        }
        if capacities.iter().all(|&capacity| capacity == u64::MAX) {
            capacities.clear();
        }
        Ok(capacities)
    }
}

/// Each member's position in the order of keys. A declared key that no `properties` ranks goes by its
/// first mention, so that the key which an `if` tests comes before those that `then` requires.
fn ranks(record: &ObjectRecord) -> Vec<u32> {
    let mut ranks = vec![u32::MAX; record.members.len()];
    let mut least_later = u32::MAX;
    for (rank, member) in ranks.iter_mut().zip(record.members.values()).rev() {
        *rank = member.rank.unwrap_or(if member.is_declared { least_later } else { u32::MAX });
        least_later = least_later.min(*rank);
    }
    ranks
}

/// What the record says of the keys that it does not name.
fn constraints(record: &ObjectRecord, is_closed: bool) -> Vec<KeyConstraint> {
    let declared = if is_closed { &record.intent.patterns[..] } else { &[] };
    let values = record.others.iter().map(|(keys, value)| (keys.term, *value));
    let all = values.chain(declared.iter().map(|&keys| (keys, TermId::ALWAYS)));
    all.map(|(keys, value)| KeyConstraint { keys, value, declares: declared.contains(&keys) })
        .collect()
}

/// Gives a member to every key that the record mentions, so that classes need no exceptions of
/// their own, and returns the sets that tell other keys apart.
fn name_every_key(
    record: &mut ObjectRecord,
    table: &ClauseTable,
    is_closed: bool,
    algebra: &mut Algebra,
) -> Result<KeySets> {
    let mut sets = KeySets::default();
    let mut names: Vec<Text> = Vec::new();
    let mut several: Vec<&Keys> = record.others.iter().map(|(keys, _)| keys).collect();
    for literal in table.clauses.iter().flatten() {
        match literal {
            Literal::Lacks(key) | Literal::Has(key, _) => names.push(key.clone()),
            Literal::HasOneOf(keys, _) => several.push(keys),
            Literal::All(_) => {}
        }
    }
    sets.add(record.names, algebra)?;
    for keys in several {
        algebra.fuel.spend(2 * keys.except.len())?;
        names.extend(keys.except.iter().filter(|key| !record.members.contains_key(*key)).cloned());
        sets.add(keys.term, algebra)?;
    }
    for &pattern in record.intent.patterns.iter().filter(|_| is_closed) {
        sets.add(pattern, algebra)?;
    }
    for name in names.iter().chain(sets.words()) {
        record.member(name);
    }
    Ok(sets)
}

/// Notes what the clauses ask of each slot.
fn add_conditions(
    specs: &mut [SlotSpec],
    table: &ClauseTable,
    keys: &[SlotKey],
    names: &[Text],
    sets: &KeySets,
    algebra: &mut Algebra,
) -> Result<()> {
    let slot_of = |key: &Text| names.partition_point(|name| name < key);
    for (clause, literals) in table.clauses.iter().enumerate() {
        for literal in literals {
            match literal {
                Literal::Lacks(key) if specs[slot_of(key)].is_present => {}
                Literal::All(_) => {}
                Literal::Lacks(key) => specs[slot_of(key)].absent.insert(clause),
                Literal::Has(key, value) => specs[slot_of(key)].conditions.push((*value, clause)),
                Literal::HasOneOf(among, value) => {
                    algebra.fuel.spend(4 * keys.len())?;
                    let slots = specs.iter_mut().zip(keys);
                    for (spec, _) in slots.filter(|(_, key)| sets.is_among(among, **key)) {
                        spec.conditions.push((*value, clause));
                    }
                }
            }
        }
    }
    Ok(())
}
