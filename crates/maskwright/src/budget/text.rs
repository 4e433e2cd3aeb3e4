//! What words and patterns cost in tokens.

use std::cmp::Reverse;
use std::sync::Arc;

use super::cache::{BudgetCache, Key};
use super::speller::Speller;
use crate::lexeme::string::{Dfa, DfaState, StringRule};
use crate::mask::Masker;
use crate::support::{Bits, Weigh};

/// A longer text's cost is only a bound.
const WORTH_SPELLING: u64 = 256;

/// The letters and digits, which a string takes first where it must differ from others.
const PLAINEST: u64 = 62;

/// A smaller class of characters spells few words.
const FEWEST_LETTERS: usize = 16;

/// The most bytes that end a character which a token has begun: as it is, as `\u0061`, and as a pair of those.
pub const REST_OF_UTF8: u64 = 3;
pub const REST_OF_ESCAPE: u64 = 5;
pub const REST_OF_PAIR: u64 = 11;

/// The tokens of a text, and the most that any rest of it takes.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub whole: u64,
    pub most: u64,
}

pub struct PatternCosts {
    pub whole: u64,
    rule: Arc<StringRule>,
    states: Arc<StateCosts>,
}

/// What all the rules with one automaton share.
struct StateCosts {
    /// It keeps the address in the cache's key its own.
    dfa: Arc<Dfa>,
    /// For each class, the characters that a completion takes in turn. See [`filler`].
    fillers: Vec<Vec<char>>,
    /// For each state, the dearest completion of any that it leads to.
    most: Vec<u64>,
    /// The most characters in a shortest completion, and the most bytes in one that it can pick.
    longest: u64,
    widest: u64,
    /// The fewest characters that a state can go on with.
    fan_out: u64,
    /// The longest run of `a` that is a token.
    run: u64,
    /// For each state, whether a token can take it into a character.
    may_split_char: Vec<bool>,
    rest_of_char: u64,
    /// Whether every state goes on with every character.
    is_total: bool,
}

impl Cost {
    /// That of a word in a string, in any style.
    pub fn of_word(word: &str, speller: &mut Speller) -> Self {
        let cost = speller.cost(word.as_bytes());
        if word.chars().all(is_plain) {
            return cost;
        }
        let bytes = word.chars().map(|c| width(c).max(3 * (c.len_utf8() as u64 - 1))).sum();
        // A byte may have no token.
        let bytes = cost.most.max(bytes);
        Self { whole: bytes, most: bytes }
    }
}

impl PatternCosts {
    pub fn new(rule: &Arc<StringRule>, speller: &mut Speller, cache: &BudgetCache) -> Self {
        let key = Key::of(Arc::as_ptr(rule.dfa()).addr());
        let states = cache
            .get_or_make(Some(key), || StateCosts::new(rule, &mut Speller::new(speller.masker)));
        let mut costs = Self { whole: 0, rule: rule.clone(), states };
        costs.whole = match rule.earliest_end(DfaState::START, 0).unwrap_or(0) {
            ..WORTH_SPELLING => {
                let text = String::from_iter(costs.completion(DfaState::START, 0));
                Cost::of_word(&text, speller).whole
            }
            _ => costs.most(DfaState::START, 0),
        };
        costs
    }

    /// The characters of a shortest completion.
    pub fn completion(&self, state: DfaState, written: u64) -> impl Iterator<Item = char> {
        let length = self.rule.earliest_end(state, written).map_or(0, |end| end - written);
        let path = self.rule.shortest_path(state, written).zip(1..);
        path.map(move |(class, nth)| {
            char_before(length.saturating_sub(nth), &self.states.fillers[class])
        })
    }

    /// The most tokens that end the text, whatever whole characters are added to it first.
    #[inline]
    pub fn most(&self, state: DfaState, written: u64) -> u64 {
        let StateCosts { ref most, run, .. } = *self.states;
        match self.rule.length().min.saturating_sub(written) {
            0 => most[state.index()],
            lack if self.rule.dfa().is_any() => lack / run + lack.min(run - 1),
            lack => self.bytes(lack).max(most[state.index()]),
        }
    }

    /// The same where the last character may be unfinished, and has no escape.
    #[inline]
    pub fn most_when_raw(&self, state: DfaState, written: u64) -> u64 {
        let rest = if self.states.may_split_char[state.index()] { REST_OF_UTF8 } else { 0 };
        self.most(state, written).saturating_add(rest)
    }

    /// The most bytes that end the text, if no characters that are added can rule that out.
    #[inline]
    pub fn bytes_after_any_text(&self, written: u64) -> Option<u64> {
        let length = self.rule.length();
        (self.states.is_total && length.max == u64::MAX)
            .then(|| self.bytes(length.min.saturating_sub(written)))
    }

    /// The most tokens that end a character of a JSON string, where no surrogate has begun.
    #[inline]
    pub fn rest_of_char(&self) -> u64 {
        self.states.rest_of_char
    }

    /// The most tokens that it takes to differ from so many other strings. Each character that is
    /// added for that has met as many of them as could have come in its place.
    #[inline]
    pub fn to_differ(&self, others: u64) -> u64 {
        match others {
            0 => 0,
            _ if self.rule.is_free_text() => to_differ_freely(others),
            _ => (others / self.states.fan_out + 1)
                .saturating_mul(self.bytes(self.rule.length().min).saturating_add(width('\0'))),
        }
    }

    /// The most bytes in a completion that needs so many characters.
    fn bytes(&self, lack: u64) -> u64 {
        let chars = lack.saturating_add(self.rule.widest_stride()).max(self.states.longest);
        chars.saturating_mul(self.states.widest)
    }
}

impl StateCosts {
    fn new(rule: &StringRule, speller: &mut Speller) -> Self {
        let (rule, dfa) = (rule.of_any_length(), rule.dfa().clone());
        let class_of = |code: u32| dfa.classes_between(code, code).next();
        let classes = 0..dfa.alphabet().classes().len();
        let fillers = Vec::from_iter(classes.map(|class| filler(class, &rule, speller)));
        let mut of_char =
            |&c: &char| width(c).max(speller.cost(c.encode_utf8(&mut [0; 4]).as_bytes()).whole);
        let widths = fillers.iter().map(|it| it.iter().map(&mut of_char).fold(0, u64::max));
        let widths = Vec::from_iter(widths);
        let mut states = Vec::from_iter(dfa.all_states());
        states.sort_unstable_by_key(|&state| dfa.remaining(state).shortest);
        let (mut own, mut next) = (vec![0; states.len()], vec![None; states.len()]);
        let (mut sources, mut widest, mut fan_out) = (vec![Vec::new(); states.len()], 1, PLAINEST);
        for &state in &states {
            let has_plain = |target| dfa.edges(state).any(|(c, t)| t == target && rule.is_plain(c));
            for (class, target) in dfa.edges(state) {
                sources[target.index()].push((state, class));
                if !rule.is_plain(class) && !has_plain(target) {
                    widest = widths[class].max(widest);
                }
            }
            let ascii =
                dfa.edges(state).map(|it| dfa.alphabet().classes()[it.0].ascii.count_ones());
            fan_out = ascii.reduce(|a, b| a + b).map_or(fan_out, |it| fan_out.min(it.into()));
            let step = rule.steps(state, 0).min().filter(|_| !dfa.accepts(state));
            let Some((_, class, target)) = step else { continue };
            next[state.index()] =
                Some((char_before(dfa.remaining(target).shortest.into(), &fillers[class]), target));
            let path = std::iter::successors(next[state.index()], |step| next[step.1.index()]);
            let ends = speller.token_ends(path.take_while(|step| is_plain(step.0)));
            let costs = ends.map(|end: DfaState| 1 + own[end.index()]);
            own[state.index()] = costs.fold(widths[class] + own[target.index()], u64::min);
        }
        let longest = states.last().map_or(0, |&state| dfa.remaining(state).shortest.into());
        states.sort_unstable_by_key(|state| Reverse(own[state.index()]));
        let mut most = vec![None; states.len()];
        for dearest in states {
            let mut pending = vec![dearest];
            while let Some(state) = pending.pop() {
                most[state.index()].get_or_insert_with(|| {
                    pending.extend(sources[state.index()].iter().map(|it| it.0));
                    own[dearest.index()]
                });
            }
        }
        let run = speller.token_ends((1..).map(|length| ('a', length))).last().unwrap_or(1);
        let (most, fan_out) = (Vec::from_iter(most.into_iter().flatten()), fan_out.max(2) - 1);
        let rest_of_char = match dfa
            .classes_between(0x1_0000, char::MAX.into())
            .all(|it| Some(it) == class_of(0xD000))
        {
            _ if speller.masker.reach().begins_surrogate => REST_OF_PAIR,
            _ if dfa.is_any() => speller.cost(b"0000").most.max(REST_OF_UTF8),
            true => REST_OF_ESCAPE,
            false => REST_OF_PAIR,
        };
        let wide = Bits::from_iter(dfa.classes_between(0x80, char::MAX.into()));
        let (mut may_split_char, ascii) =
            (vec![false; most.len()], speller.masker.reach().before_split_char);
        let mut pending = Vec::from_iter(
            dfa.all_states().filter(|&it| dfa.edges(it).any(|it| wide.contains(it.0))),
        );
        while let Some(state) = pending.pop() {
            let is_before = |it: &&(_, usize)| dfa.alphabet().classes()[it.1].ascii & ascii != 0;
            if !std::mem::replace(&mut may_split_char[state.index()], true) {
                pending.extend(sources[state.index()].iter().filter(is_before).map(|it| it.0));
            }
        }
        let is_total = dfa.all_states().all(|it| dfa.edges(it).count() == fillers.len());
        Self {
            dfa,
            fillers,
            most,
            longest,
            widest,
            fan_out,
            run,
            may_split_char,
            rest_of_char,
            is_total,
        }
    }
}

impl Weigh for Cost {
    fn bytes(&self) -> usize {
        0
    }
}

impl Weigh for StateCosts {
    fn bytes(&self) -> usize {
        self.dfa.memory() + size_of_val(&*self.most)
    }
}

/// What a run of a class's characters is made of: its plainest, or failing that another that is a token. Beyond
/// ASCII it is the longest token, since a repeated letter there takes far more tokens than words do.
fn filler(class: usize, rule: &StringRule, speller: &Speller) -> Vec<char> {
    let (dfa, plainest) = (rule.dfa(), rule.plainest(class));
    let has =
        |c: char| is_plain(c) && dfa.classes_between(c.into(), c.into()).next() == Some(class);
    let has_over = |count| dfa.alphabet().chars(class).nth(count).is_some();
    let is_worth_a_scan = match speller.is_token(plainest) {
        true => !plainest.is_ascii() && has_over(FEWEST_LETTERS),
        false => has_over(1),
    };
    if dfa.is_sparse() || !is_worth_a_scan {
        return vec![plainest];
    }
    let Masker { vocabulary, .. } = speller.masker;
    let words = speller.masker.reach().words.iter().filter_map(|&token| vocabulary.text(token));
    let mut words = words.flat_map(str::from_utf8);
    let word = words.find(|word| word.chars().all(|c| has(c) && speller.is_token(c)));
    word.map_or_else(|| vec![plainest], |word| word.chars().collect())
}

/// The character of a run that has so many `later` ones. The text ends with the whole filler.
fn char_before(later: u64, filler: &[char]) -> char {
    filler[filler.len() - 1 - (later % filler.len() as u64) as usize]
}

/// The most tokens with which free text or an unbounded number differs from so many others.
pub fn to_differ_freely(others: u64) -> u64 {
    others / (PLAINEST - 1) + 2
}

/// Whether no style escapes it, no escape of it is a surrogate pair, and no control token starts with it.
fn is_plain(c: char) -> bool {
    !matches!(c, ..' ' | '"' | '\\' | '\'' | '<' | '[' | '\u{10000}'..)
}

/// Its most bytes in a string.
fn width(c: char) -> u64 {
    match c {
        '"' | '\'' | '\\' | '\u{8}' | '\u{C}' | '\n' | '\r' | '\t' => 2,
        ..' ' => 6,
        _ => c.len_utf8() as u64,
    }
}
