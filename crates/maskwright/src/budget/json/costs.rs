//! The shortest value of each node, and the most tokens that one can take.

use super::ceiling::Gauge;
use super::container::{Container, ContainerCloser};
use super::marks::{Marks, of_value_end};
use crate::budget::speller::Speller;
use crate::budget::text::{Cost, PatternCosts, REST_OF_ESCAPE};
use crate::budget::{BudgetCache, NEVER, settle};
use crate::constraint::Escapes;
use crate::json::automaton::{
    ArrayRule, Automaton, NodeId, ObjectRule, Repeats, RuleId, SlotChoice, StringReader, WordsId,
};
use crate::json::kinds::Kinds;
use crate::lexeme::Words;
use crate::lexeme::number::Numeral;
use crate::lexeme::string::DfaState;
use crate::support::{Bits, Fuel, OutOfFuel};

pub const CONSTANTS: [(Kinds, &str); 3] =
    [(Kinds::TRUE, "true"), (Kinds::NULL, "null"), (Kinds::FALSE, "false")];

pub struct Costs {
    pub nodes: Vec<NodeCosts>,
    /// Those of each list of words, and of each string rule, without quotes.
    pub(super) words: Vec<Vec<Cost>>,
    pub(super) strings: Vec<PatternCosts>,
    /// The longest completion of each number rule.
    pub(super) numbers: Vec<u64>,
    pub marks: Marks,
    /// Those of a style's arguments.
    pub(super) root_marks: Option<Marks>,
    quotes: Quotes,
    /// For each string rule, how many of its exceptions it could spell.
    pub(super) exceptions: Vec<u64>,
    /// The most tokens that end a character of a word, beyond the word's own cost.
    pub(super) rest_of_char: u64,
    /// The dearest child that a unique item may need in order to differ. There is no bound if an array
    /// that needs several unique items can hold itself.
    pub(super) deviation: u64,
    /// Whether such a child may be a unique item with no free spot.
    pub(super) nests_unique_items: bool,
    /// How deep any shortest value nests.
    pub(super) tallest: u64,
}

/// What the quotes around a string's text cost, and those of the empty string.
#[derive(Clone, Copy)]
struct Quotes {
    both: u64,
    empty: u64,
}

#[derive(Clone, Copy, Default)]
pub struct NodeCosts {
    /// About the tokens of its shortest value, by which the writer chooses.
    pub(super) least: u64,
    pub(super) pick: Pick,
    /// The most tokens that this value takes, and that end any value which a token has begun.
    pub whole: u64,
    pub(super) most: u64,
    /// The most tokens of a scalar, whichever must be taken.
    pub(super) any_scalar: u64,
    /// Whether its shortest value has free text or an unbounded number, and so can differ there.
    pub(super) has_free_spot: bool,
}

/// How a node's shortest value is made.
#[derive(Clone, Copy, Default)]
pub enum Pick {
    #[default]
    None,
    Constant(&'static str),
    /// An index into the node's words.
    Word(usize),
    String(RuleId),
    Number(RuleId),
    Container(Container),
}

impl Costs {
    pub fn new(
        automaton: &Automaton,
        style: Option<(Marks, Option<Marks>)>,
        speller: &mut Speller,
        cache: &BudgetCache,
        fuel: &mut Fuel,
    ) -> Result<Self, OutOfFuel> {
        fuel.spend(automaton.memory() / 8)?;
        let reach = speller.masker.reach();
        let strings = automaton.strings.iter();
        let strings =
            Vec::from_iter(strings.map(|it| PatternCosts::new(&it.language, speller, cache)));
        let exceptions = automaton.strings.iter().map(|rule| {
            let words = automaton.words(rule.except).iter();
            words.filter(|word| rule.language.dfa().matches(word)).count() as u64
        });
        let marks = style.and_then(|it| it.1);
        let marks =
            marks.unwrap_or_else(|| Marks::of_json(automaton.whitespace, style.is_some(), speller));
        let roots = automaton.node(automaton.root).objects;
        let is_root =
            |it| automaton.node(it).objects.iter().any(|it| (roots.start..roots.end).contains(&it));
        let root_recurs = automaton.node_ids().flat_map(|it| children(it, automaton)).any(is_root);
        let is_spaced = automaton.whitespace.is_fixed();
        let ends = ["\"", "\"\"", if is_spaced { " \"\"" } else { "" }];
        let [end, bare, spaced] = ends.map(|it| of_value_end(it, marks.followers, speller));
        let both = of_value("\"", is_spaced, speller).whole + end;
        let quotes =
            Quotes { both, empty: if marks.shared_quote > 0 { both } else { bare.max(spaced) } };
        let of_list = |list: &Words| list.iter().map(|it| Cost::of_word(it, speller)).collect();
        let mut costs = Self {
            nodes: Vec::new(),
            words: automaton.words.iter().map(of_list).collect(),
            strings,
            numbers: automaton.numbers.iter().map(|rule| rule.longest_completion()).collect(),
            marks,
            root_marks: style
                .map(|(root, _)| if root_recurs { root.covering(&marks) } else { root }),
            quotes,
            exceptions: exceptions.collect(),
            rest_of_char: if automaton.escapes == Escapes::Any { REST_OF_ESCAPE } else { 0 },
            deviation: 0,
            nests_unique_items: false,
            tallest: 0,
        };
        let mut users = vec![Vec::new(); automaton.nodes.len()];
        for node in automaton.node_ids() {
            fuel.spend(10 + 50 * automaton.node(node).numbers.len())?;
            costs.nodes.push(costs.of_scalars(node, automaton, speller));
            children(node, automaton).for_each(|child| users[child.index()].push(node.0));
        }
        settle(&users, |node| costs.lower(NodeId::new(node), automaton, fuel))?;
        costs.bound_wholes(automaton);
        let is_unique = |it: &&ArrayRule| it.repeats == Repeats::Forbidden;
        let in_items = within_items(automaton.arrays.iter().filter(is_unique), automaton, fuel)?;
        if !in_items.is_empty() {
            let gauge = Gauge { automaton, costs: &costs };
            let containers = in_items.iter().flat_map(|&node| Container::of_node(node, automaton));
            let mut deviation = containers.map(|it| gauge.dearest_child(it)).fold(0, u64::max);
            let must_grow = |it: &SlotChoice| {
                !costs.of(it.node).has_free_spot && children(it.node, automaton).next().is_some()
            };
            let mut nests = false;
            for &node in &in_items {
                let rules = automaton.node(node).arrays.iter().map(|it| automaton.array(it));
                for rule in
                    rules.filter(is_unique).filter(|it| it.slots.iter().flatten().any(must_grow))
                {
                    let least = rule.counters.iter().map(|it| it.min).fold(0, u64::saturating_add);
                    if least.max(rule.length.min) > 1
                        && within_items([rule], automaton, fuel)?.contains(&node)
                    {
                        deviation = NEVER;
                    }
                    nests = true;
                }
            }
            (costs.deviation, costs.nests_unique_items) = (deviation, nests);
            costs.bound_wholes(automaton);
        }
        // Each round lets the token open one more container.
        for _ in 0..reach.opens + u64::from(style.is_some()) {
            fuel.spend(users.iter().map(|it| 4 + 8 * it.len()).sum())?;
            let gauge = Gauge { automaton, costs: &costs };
            let most = Vec::from_iter(automaton.node_ids().map(|node| gauge.once_begun(node)));
            costs.nodes.iter_mut().zip(most).for_each(|(node, most)| node.most = most);
        }
        Ok(costs)
    }

    #[inline]
    pub fn of(&self, node: NodeId) -> &NodeCosts {
        &self.nodes[node.index()]
    }

    /// The shortest key of a slot, where it must differ from so many `others`.
    #[inline]
    pub(super) fn key(&self, rule: &ObjectRule, slot: usize, others: u64) -> u64 {
        let Some(class) = slot.checked_sub(rule.named()) else {
            return self.words[rule.names.index()][slot].whole;
        };
        self.strings[rule.classes[class].index()]
            .whole
            .saturating_add(self.to_differ(rule.classes[class], others))
    }

    /// What it takes for a string of this rule to differ from its exceptions, and from so many `others`.
    #[inline]
    pub(super) fn to_differ(&self, rule: RuleId, others: u64) -> u64 {
        self.strings[rule.index()].to_differ(others.saturating_add(self.exceptions[rule.index()]))
    }

    /// The most that the rest of one of a reader's words takes, after so many bytes.
    #[inline]
    pub(super) fn rest_of_word(
        &self,
        reader: &StringReader,
        index: usize,
        matched: usize,
        automaton: &Automaton,
    ) -> u64 {
        let words = reader.words(automaton);
        let bytes = (words[index].len() - matched) as u64 * if words.has_escaped { 6 } else { 2 };
        reader.list().map_or(bytes, |list| self.words[list.index()][index].most.min(bytes))
    }

    pub(super) fn cheapest_first(&self, list: WordsId) -> Vec<usize> {
        let words = &self.words[list.index()];
        let mut indices = Vec::from_iter(0..words.len());
        indices.sort_by_key(|&index| words[index].whole);
        indices
    }

    fn of_scalars(&self, id: NodeId, automaton: &Automaton, speller: &mut Speller) -> NodeCosts {
        let (node, is_spaced) = (automaton.node(id), automaton.whitespace.is_fixed());
        let Quotes { both, empty } = self.quotes;
        let quoted = |body: u64| if body == 0 { empty } else { body.saturating_add(both) };
        // Each with its cost, the most for any other that it stands for, and the most for a rest.
        let numbers = node.numbers.iter().map(|id| {
            let (rule, rest) = (automaton.number(id), self.numbers[id.index()]);
            let text = rule.completion(&Numeral::new(true), &[]).unwrap_or_default();
            let space = u64::from(is_spaced);
            (Pick::Number(id), text.len() as u64 + space, rule.longest_member() + space, rest)
        });
        let strings = node.strings.iter().map(|&id| {
            let (rule, spare) = (&self.strings[id.index()], self.to_differ(id, 0));
            let most = rule.most(DfaState::START, 0).saturating_add(spare);
            let rest = most.saturating_add(1 + rule.rest_of_char());
            (Pick::String(id), quoted(rule.whole.saturating_add(spare)), quoted(most), rest)
        });
        let constants = CONSTANTS.into_iter().filter(|(kind, _)| node.kinds.has(*kind));
        let constants = constants.map(|(_, word)| {
            let Cost { whole, most } = of_value(word, is_spaced, speller);
            (Pick::Constant(word), whole, whole, most)
        });
        let words = self.words[node.words.index()].iter().enumerate().map(|(index, word)| {
            let whole = quoted(word.whole);
            (Pick::Word(index), whole, whole, word.most + 1 + self.rest_of_char)
        });
        let mut costs = NodeCosts { least: NEVER, ..NodeCosts::default() };
        for (pick, whole, any, rest) in numbers.chain(strings).chain(constants).chain(words) {
            if whole < costs.least {
                (costs.least, costs.whole, costs.pick) = (whole, whole, pick);
            }
            costs.any_scalar = costs.any_scalar.max(whole).max(any);
            costs.most = costs.most.max(whole).max(rest);
        }
        costs
    }

    fn lower(
        &mut self,
        node: NodeId,
        automaton: &Automaton,
        fuel: &mut Fuel,
    ) -> Result<bool, OutOfFuel> {
        let before = self.of(node).least;
        for container in Container::of_node(node, automaton) {
            let below = self.of(node).least;
            let closer = ContainerCloser { automaton, costs: self, container, below };
            // The comma of the first child stands for the opening bracket.
            let least = closer.rest(&container.start(automaton), fuel)?.saturating_add(1);
            if least < below {
                let costs = &mut self.nodes[node.index()];
                (costs.least, costs.pick) = (least, Pick::Container(container));
            }
        }
        Ok(self.of(node).least < before)
    }

    /// The parts of a shortest value are shorter, so they come before it.
    fn bound_wholes(&mut self, automaton: &Automaton) {
        let mut nodes = Vec::from_iter(automaton.node_ids());
        nodes.sort_by_key(|&node| self.of(node).least);
        let mut heights = vec![0; nodes.len()];
        for node in nodes {
            let NodeCosts { least, pick, mut whole, most, .. } = *self.of(node);
            let gauge = Gauge { automaton, costs: self };
            let has_free_spot = match pick {
                Pick::String(rule) => automaton.string(rule).language.is_free_text(),
                Pick::Number(rule) => automaton.number(rule).counts_freely(),
                Pick::Container(container) => {
                    whole = gauge.whole(container, least);
                    let parts = container.choices(automaton).map(|it| heights[it.1.node.index()]);
                    heights[node.index()] = 1 + parts.max().unwrap_or(0);
                    gauge.has_free_spot(container)
                }
                _ => false,
            };
            let costs = &mut self.nodes[node.index()];
            (costs.whole, costs.most, costs.has_free_spot) =
                (whole, most.max(whole), has_free_spot);
        }
        self.tallest = heights.into_iter().max().unwrap_or(0);
    }
}

/// That of a value's start, which under a layout may have a space before it.
fn of_value(text: &str, is_spaced: bool, speller: &mut Speller) -> Cost {
    let (bare, space) = (speller.cost(text.as_bytes()), if is_spaced { " " } else { "" });
    let spaced = speller.cost([space, text].concat().as_bytes());
    Cost { whole: bare.whole.max(spaced.whole), most: spaced.most }
}

fn children(node: NodeId, automaton: &Automaton) -> impl Iterator<Item = NodeId> {
    Container::of_node(node, automaton).flat_map(|it| it.choices(automaton)).map(|it| it.1.node)
}

/// All the nodes that these arrays can hold, at any depth.
fn within_items<'a>(
    rules: impl IntoIterator<Item = &'a ArrayRule>,
    automaton: &Automaton,
    fuel: &mut Fuel,
) -> Result<Vec<NodeId>, OutOfFuel> {
    let items = rules.into_iter().flat_map(|it| &it.slots).flatten();
    let (mut pending, mut seen) = (Vec::from_iter(items.map(|it| it.node)), Bits::default());
    while let Some(node) = pending.pop() {
        fuel.spend(2)?;
        if !seen.contains(node.index()) {
            seen.insert(node.index());
            pending.extend(children(node, automaton));
        }
    }
    Ok(seen.iter().map(NodeId::new).collect())
}
