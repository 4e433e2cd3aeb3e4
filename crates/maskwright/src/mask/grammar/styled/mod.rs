//! The part of a grammar's walk that is inside a styled value.
//!
//! Each [`Way`] is followed through the raw trie by itself. Markers, keys and scalars take few
//! tokens, and are stepped. Whitespace and [`text`] take many, and use lexeme masks.
//!
//! ```text
//! in the string of <parameter=k>a      `bc`     stays inside, by the string's lexeme mask
//!                                      `</`     stays too, and is also stepped as the closing marker
//! ```
//!
//! Ways that come together at a marker lose all but the first. To follow them apart is wrong only for
//! tokens that hold such a marker and go on, and those are left undecided.

mod text;

use smallvec::SmallVec;

use crate::grammar::style::{Marker, Op, Stepper, Styled, Unit, Way, Ways};
use crate::json::automaton::{Lexeme, NumberReader};
use crate::lexeme::number::Numeral;
use crate::lexeme::string::DfaState;
use crate::lexeme::{ByteSet, CharEncoding, LookaheadSet, PartialChar};
use crate::mask::Masker;
use crate::mask::lexeme_mask::{EntryPoint, Suffix};
use crate::mask::state_mask::{LengthLimit, StateMask};
use crate::mask::tables::{LONGEST_PATH, TokenSpan, TrieNode, TrieNodeId, TrieNodeSet, Tries};
use crate::support::Count;

/// What it costs to step a way at one node.
const NODE_WORK: u64 = 20;

/// A suffix with so many members has one list of its tokens for all states.
const WORTH_SHARING: usize = 8;

pub struct StyledWalker<'a> {
    masker: &'a Masker,
    tries: &'a Tries,
    styled: &'a Styled,
    /// The bytes that can come after the value.
    follow: ByteSet,
    state_mask: &'a mut StateMask,
    pub stepper: Stepper<'a>,
    /// The nodes at which the value may end, with more of a token to come.
    pub ends: Vec<TrieNodeId>,
    /// Whether another way may read the bytes on the path, too.
    has_rivals: bool,
    /// Whether the path has left a text of which it knows only the rule.
    is_past_wildcard: bool,
}

/// Where in the tokens the walk stands.
#[derive(Clone, Copy)]
enum At<'s> {
    Node(TrieNodeId),
    /// After a text, in the tokens that add so many characters to it.
    Suffix(&'s Suffix, Count),
}

impl<'a> StyledWalker<'a> {
    pub fn new(
        masker: &'a Masker,
        styled: &'a Styled,
        follow: ByteSet,
        state_mask: &'a mut StateMask,
    ) -> Self {
        let (tries, mut stepper) = (&masker.tables.tries, Stepper::new(styled, 0));
        stepper.cx.fills_cache = masker.is_serving();
        let (ends, has_rivals, is_past_wildcard) = Default::default();
        Self {
            masker,
            tries,
            styled,
            follow,
            state_mask,
            stepper,
            ends,
            has_rivals,
            is_past_wildcard,
        }
    }

    /// Decides the tokens below a node, at which the value stands in these ways.
    pub fn walk_below(&mut self, node: TrieNodeId, ways: &Ways) {
        self.has_rivals = ways.0.len() > 1;
        for way in &ways.0 {
            if way.is_inside_json(&self.styled.program) {
                self.leave_json(way);
            } else {
                self.descend(At::Node(node), way.clone());
            }
        }
    }

    /// Decides the tokens at and below a point that leads to `way`.
    fn walk(&mut self, at: At, way: Way) {
        self.allow(at);
        self.descend(at, way);
    }

    fn descend(&mut self, at: At, way: Way) {
        let next = match at {
            At::Node(node) if node == self.masker.tables.raw_root => ByteSet::ALL,
            At::Node(node) => {
                self.tries.child_bytes(self.tries.node(node)).iter().copied().collect()
            }
            At::Suffix(suffix, _) => suffix.next,
        };
        if next == ByteSet::default() || self.stepper.cx.spend(NODE_WORK).is_none() {
            return;
        }
        // Whether a name is read depends on its text, which a memo's key lacks.
        self.stepper.cx.read_earlier |= self.styled.program.reaches_name(way.op);
        if self.is_past_wildcard && self.styled.program.reaches_name(way.op) {
            return self.leave_undecided(at);
        }
        let wanted = LookaheadSet { has_end: next.meets(self.follow), ..LookaheadSet::of(next) };
        let mut ready = SmallVec::<[_; 2]>::new();
        self.stepper.expand(way, wanted, &mut |way| ready.push(way));
        if self.is_sure(at) {
            ready.iter().for_each(|way| self.read(at, way));
        }
    }

    /// Follows the tokens whose next byte the way's own instruction reads.
    fn read(&mut self, at: At, way: &Way) {
        match *self.styled.program.op(way.op) {
            Op::Marker(ref marker) => self.read_marker(at, way, marker),
            Op::Gap(next) if matches!(at, At::Node(node) if node == self.masker.tables.raw_root) => {
                self.read_gap(way, self.styled.program.first(next))
            }
            Op::Text(text) => self.read_text(at, way, text),
            Op::Json(..) => self.read_json(at, way),
            Op::Done => self.ends.extend(at.nodes()),
            _ => self.step_each(at, way, self.stepper.own_lookahead(way).bytes),
        }
    }

    fn read_marker(&mut self, mut at: At, way: &Way, marker: &Marker) {
        for unit in &marker.units[way.progress as usize..] {
            let &Unit::Byte(byte) = unit else { return };
            let Some(child) = at.child(byte, self.tries) else { return };
            at = child;
            self.allow(at);
        }
        // Rivals may also have parted within this token, but only before a marker of several bytes.
        let had_rivals = self.has_rivals;
        self.has_rivals |= way.progress == 0 && marker.units.len() > 1;
        if marker.joins && way.progress == 0 && self.has_rivals {
            let nodes = at.nodes().map(|node| self.tries.node(node));
            let longer = nodes.map(|node| TokenSpan { start: node.own().end, ..node.all() });
            self.state_mask.undecided.extend(longer.filter(|span| !span.is_empty()));
        } else {
            self.descend(at, way.at(marker.next));
        }
        self.has_rivals = had_rivals;
    }

    /// Whitespace at the start of a token. What comes after it starts as `next` says.
    fn read_gap(&mut self, way: &Way, next: LookaheadSet) {
        let (tables, rule, written) = (&self.masker.tables, &self.styled.gap, way.progress.into());
        let (starts, follow) = (tables.raw_start.clone(), self.bytes_of(next));
        let entry_point = EntryPoint::Terminal { starts, follow, encoding: CharEncoding::Raw };
        let mask =
            self.masker.lexeme_masks.get(entry_point, rule, DfaState::START, PartialChar::None);
        let Op::Gap(next) = *self.styled.program.op(way.op) else { unreachable!("it is in a gap") };
        for (node, chars) in mask.counted_exits() {
            if rule.length().contains(written + u64::from(chars)) {
                self.descend(At::Node(node), way.at(next));
            }
        }
        self.state_mask.lexeme_masks.push((mask, LengthLimit::Of(rule.clone(), written)));
    }

    /// A scalar, or the start of a container.
    fn read_json(&mut self, at: At, way: &Way) {
        let mut own = self.stepper.own_lookahead(way).bytes;
        if way.progress == 0 {
            let starts = way.state.value_kinds(&mut self.stepper.cx).first_bytes();
            own = starts.filter(|&byte| own.has(byte)).collect();
        }
        let number = match (&way.state.lexeme, at) {
            (Lexeme::Number(number), At::Node(_)) => Some(number.clone()),
            (Lexeme::Gap { .. }, At::Node(_)) if way.progress == 0 && own.has(b'0') => {
                way.state.number_start(&mut self.stepper.cx)
            }
            _ => None,
        };
        let Some((number, At::Node(node))) = number.map(|number| (number, at)) else {
            return self.step_each(at, way, own);
        };
        if !self.is_sure(at) {
            return;
        }
        let next_digits = number.next_digits(&number.numeral, &self.styled.automaton);
        let wanted = if way.progress == 0 { own } else { NUMERIC.iter().copied().collect() };
        let wanted = if way.is_inside_json(&self.styled.program) { own } else { wanted };
        for (byte, child) in self.tries.edges(self.tries.node(node)).filter(|it| wanted.has(it.0)) {
            if !byte.is_ascii_digit() || !self.tries.node(child).has_only_digits {
                self.step(At::Node(child), way, byte);
            } else if next_digits >> (byte - b'0') & 1 == 1 {
                self.allow_digits(self.tries.node(child), byte, &number, &number.numeral);
            }
        }
    }

    /// Allows the tokens that have a `digit` which may follow `numeral`, and then only such digits.
    fn allow_digits(
        &mut self,
        node: &TrieNode,
        digit: u8,
        number: &NumberReader,
        numeral: &Numeral,
    ) {
        let automaton = &self.styled.automaton;
        let Some(numeral) = NumberReader::append(numeral, digit, &mut self.stepper.cx) else {
            return;
        };
        if node.height == 0 || number.takes_any_digits(&numeral, node.height.into(), automaton) {
            return self.state_mask.edit(node.all(), true);
        }
        self.state_mask.edit(node.own(), true);
        let next_digits = number.next_digits(&numeral, automaton);
        for (digit, child) in self.tries.edges(node) {
            if next_digits >> (digit - b'0') & 1 == 1 {
                self.allow_digits(self.tries.node(child), digit, number, &numeral);
            }
        }
    }

    /// The tokens that end an array or an object that is written as JSON. Those that stay inside are
    /// the JSON walk's.
    fn leave_json(&mut self, way: &Way) {
        let Op::Json(_, next) = *self.styled.program.op(way.op) else { return };
        let automaton = &self.styled.automaton;
        let Some(exits) = self.masker.value_exits(&way.state, way.progress - 1, automaton) else {
            return;
        };
        let follow = self.bytes_of(self.styled.program.first(next));
        for end in exits.ends.iter().filter(|end| end.next.meets(follow)) {
            if let Ok(state) = way.state.after(&end.text, &mut self.stepper.cx) {
                self.descend(At::Node(end.node), way.with(next, state));
            }
        }
    }

    fn step_each(&mut self, at: At, way: &Way, wanted: ByteSet) {
        let is_wanted = |byte: u8| wanted.has(byte) && way.may_read(byte, &self.styled.program);
        match at {
            At::Node(node) => {
                let edges = self.tries.edges(self.tries.node(node));
                for (byte, child) in
                    SmallVec::<[_; 16]>::from_iter(edges.filter(|it| is_wanted(it.0)))
                {
                    self.step(At::Node(child), way, byte);
                }
            }
            At::Suffix(suffix, length) => {
                let edges = suffix.children(self.tries).iter();
                for (byte, child) in
                    SmallVec::<[_; 16]>::from_iter(edges.filter(|it| is_wanted(it.0)))
                {
                    self.step(At::Suffix(child, length), way, *byte);
                }
            }
        }
    }

    /// Takes the edge that leads to `child`.
    #[inline]
    fn step(&mut self, child: At, way: &Way, byte: u8) {
        let mut next = way.clone();
        let is_taken = self.stepper.read(&mut next, byte);
        if self.is_sure(child) && is_taken {
            self.walk(child, next);
        }
    }

    /// The bytes of a FIRST set within the value, and of what follows the value if it may end there.
    fn bytes_of(&self, first: LookaheadSet) -> ByteSet {
        first.then(LookaheadSet::of(self.follow)).bytes
    }

    fn node_set(&self, node: TrieNodeId) -> TrieNodeSet {
        match node == self.masker.tables.raw_root {
            true => self.masker.tables.raw_start.clone(),
            false => TrieNodeSet::new(vec![node], self.tries),
        }
    }

    /// Whether the last step's verdict holds for every token that it stood for. If not, the tokens at
    /// and below the point are left undecided.
    #[inline]
    fn is_sure(&mut self, at: At) -> bool {
        let is_unsure = std::mem::take(&mut self.stepper.cx.is_unsure);
        if is_unsure {
            self.leave_undecided(at);
        }
        !is_unsure
    }

    fn leave_undecided(&mut self, at: At) {
        self.state_mask.undecided.extend(at.nodes().map(|node| self.tries.node(node).all()));
    }

    #[inline]
    fn allow(&mut self, at: At) {
        if let At::Suffix(suffix, Count { min: 0, max }) = at
            && max >= LONGEST_PATH as u64
            && suffix.members.len() >= WORTH_SHARING
        {
            let tokens = suffix.tokens(self.tries).clone();
            return self.state_mask.lexeme_masks.push((tokens, LengthLimit::None));
        }
        at.nodes().for_each(|node| self.state_mask.edit(self.tries.node(node).own(), true));
    }
}

/// The bytes that can go on with a number.
const NUMERIC: &[u8] = b"+-.0123456789Ee";

impl At<'_> {
    #[inline]
    fn nodes(self) -> impl Iterator<Item = TrieNodeId> {
        let (node, members, length) = match self {
            Self::Node(node) => (Some(node), &[][..], Count::ANY),
            Self::Suffix(suffix, length) => (None, &suffix.members[..], length),
        };
        let members = members.iter().filter(move |&&(_, chars)| length.contains(chars.into()));
        node.into_iter().chain(members.map(|&(node, _)| node))
    }

    #[inline]
    fn child(self, byte: u8, tries: &Tries) -> Option<Self> {
        match self {
            Self::Node(node) => tries.child(tries.node(node), byte).map(Self::Node),
            Self::Suffix(suffix, length) => {
                let child = suffix.children(tries).iter().find(|child| child.0 == byte);
                child.map(|(_, child)| Self::Suffix(child, length))
            }
        }
    }
}
