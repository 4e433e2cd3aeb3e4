//! The parser's state at any byte, and its step.
//!
//! With no lexer, the text may be in several terminals at once: after `i`, in the word `if` and in
//! a name. Each is a [`Thread`], as in an NFA simulation. A byte advances every thread that takes
//! it. Where a thread's terminal can end before that byte, it also starts threads for the next
//! terminals.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{EarleySet, LookaheadSet, Parser, Terminal, TerminalId};
use crate::error::{Limit, Refusal};
use crate::json::automaton::{Context, Lexeme, State};
use crate::lexeme::string::{DfaState, StringRule, in_ranges};
use crate::lexeme::{CharEncoding, Decoded, PartialChar, WordRange};

/// What a thread costs in fuel.
const THREAD_WORK: u64 = 100;

/// All the ways in which the text so far can be parsed. There is at least one thread.
#[derive(Clone, Debug)]
pub struct Parse {
    pub threads: SmallVec<[Thread; 2]>,
}

/// One terminal that the text may be inside.
#[derive(Clone, Debug)]
pub struct Thread {
    /// Where its terminal began.
    pub set: Arc<EarleySet>,
    pub scan: Scan,
}

/// A thread's terminal, and how much of it has been read.
#[derive(Clone, Debug)]
pub enum Scan {
    /// No terminal has begun, as at the start and after a whole token.
    NotStarted,
    /// All of the set's words at once: the range of those that start with the bytes read.
    Words(WordRange),
    Pattern(TerminalId, PatternCursor),
    Json(TerminalId, Arc<State>),
}

/// How far a pattern has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PatternCursor {
    pub state: DfaState,
    pub partial: PartialChar,
    /// Whole characters. With no maximum it stops at the minimum, so that later states are equal.
    pub written: u64,
    /// Tokens so far, where they are capped.
    tokens: u32,
    /// Whether it has had all its tokens, and may only finish its character.
    pub is_spent: bool,
}

impl Parse {
    pub fn start(parser: &Parser) -> Self {
        Self { threads: smallvec![Thread { set: parser.first_set(), scan: Scan::NotStarted }] }
    }

    /// The state after `bytes`, or the offset of the first one that is not allowed.
    #[inline]
    pub fn after(&self, bytes: &[u8], parser: &Parser) -> Result<Self, (usize, Refusal)> {
        // `SmallVec`'s own `clone` is slow for the usual single thread.
        let mut parse = match &self.threads[..] {
            [only] => Self { threads: smallvec![only.clone()] },
            _ => self.clone(),
        };
        for (offset, &byte) in bytes.iter().enumerate() {
            parse.push(byte, parser).map_err(|refusal| (offset, refusal))?;
        }
        Ok(parse)
    }

    /// The state after the `text` of a token.
    #[inline]
    pub fn after_text(
        &self,
        token: u32,
        text: &[u8],
        parser: &Parser,
    ) -> Result<Self, (usize, Refusal)> {
        if parser.control_tokens.binary_search_by_key(&token, |(id, _)| *id).is_ok() {
            return self.after_control_token(text, parser);
        }
        self.after(text, parser)
    }

    #[cold]
    fn after_control_token(&self, text: &[u8], parser: &Parser) -> Result<Self, (usize, Refusal)> {
        let threads = self.threads.iter().filter(|thread| !thread.is_in_string());
        Self { threads: threads.cloned().collect() }.after(text, parser)
    }

    /// The control tokens whose bits a mask must check one by one: inside a JSON string they are
    /// refused, though their text is not.
    #[inline]
    pub fn doubtful_tokens<'p>(&self, parser: &'p Parser) -> impl Iterator<Item = u32> + use<'p> {
        let all = &parser.control_tokens[..];
        let is_barred = !all.is_empty() && self.threads.iter().any(Thread::is_in_string);
        if is_barred { all } else { &[] }.iter().map(|(id, _)| *id)
    }

    /// The state after a token, read as its `text` if it has one, and as a whole.
    #[inline]
    pub fn after_token(
        &self,
        token: u32,
        text: Option<&[u8]>,
        is_stop: bool,
        parser: &Parser,
    ) -> Result<Self, Refusal> {
        let mut parse = match text.map(|text| self.after_text(token, text, parser)) {
            Some(Ok(parse)) => parse,
            Some(Err((_, limit @ Refusal::Limit(_)))) => return Err(limit),
            _ => Self { threads: SmallVec::new() },
        };
        parse.end_token(is_stop, parser);
        parse.leave_finished(parser);
        if !parser.has_whole_tokens {
            return parse.merge_threads(parser).map(|()| parse);
        }
        for set in self.sets_before(|follow| follow.has_token, parser)? {
            let takes = |&id: &TerminalId| match parser.terminal(id) {
                Terminal::Tokens { ranges, is_named } if *is_named || !is_stop => {
                    in_ranges(ranges, token)
                }
                _ => false,
            };
            let ended = set.core.others.iter().filter(|id| takes(id)).map(|&id| (&set, id));
            if let ended @ [_, ..] = &SmallVec::<[_; 2]>::from_iter(ended)[..] {
                parse
                    .threads
                    .push(Thread { set: parser.set_after(ended)?.set, scan: Scan::NotStarted });
            }
        }
        parse.merge_threads(parser)?;
        Ok(parse)
    }

    /// Keeps the threads in which a token's text may end here. There may be none.
    #[inline]
    pub fn end_token(&mut self, is_stop: bool, parser: &Parser) {
        // A stop token is text only where it ends a literal.
        let ends_literal = |Thread { set, scan }: &Thread| {
            matches!(scan, Scan::Words(_)) && scan.ended(set, parser).is_some()
        };
        self.threads
            .retain(|thread| (!is_stop || ends_literal(thread)) && thread.count_token(parser));
    }

    /// Whether the text is complete.
    #[inline]
    pub fn can_stop(&self, parser: &Parser) -> bool {
        let sets = self.sets_before(|follow| follow.has_end, parser);
        sets.is_ok_and(|sets| sets.iter().any(|set| set.is_complete))
    }

    /// The sets in which a terminal may begin here. A thread's terminal is ended for that only if
    /// its FOLLOW set `is_wanted`.
    #[inline]
    pub fn sets_before(
        &self,
        is_wanted: impl Fn(&LookaheadSet) -> bool,
        parser: &Parser,
    ) -> Result<SmallVec<[Arc<EarleySet>; 1]>, Limit> {
        let (mut sets, mut ended) = (SmallVec::new(), SmallVec::<[_; 2]>::new());
        for thread in &self.threads {
            if matches!(thread.scan, Scan::NotStarted) {
                sets.push(thread.set.clone());
            } else if let Some(end) = thread.end_before(&is_wanted, parser) {
                ended.push(end);
            }
        }
        if !ended.is_empty() {
            sets.push(parser.set_after(&ended)?.set);
        }
        Ok(sets)
    }

    /// The terminals that [`sets_before`](Self::sets_before) would end, each with its set.
    pub fn ends_before(
        &self,
        is_wanted: impl Fn(&LookaheadSet) -> bool,
        parser: &Parser,
    ) -> Vec<(&Arc<EarleySet>, TerminalId)> {
        self.threads.iter().filter_map(|thread| thread.end_before(&is_wanted, parser)).collect()
    }

    /// Reads a byte. After an error the state must be discarded.
    #[inline]
    pub fn push(&mut self, byte: u8, parser: &Parser) -> Result<(), Refusal> {
        let mut limit = None;
        // Most bytes only go on with the one terminal that the text is in.
        if let [Thread { set, scan }] = &mut self.threads[..]
            && !matches!(scan, Scan::NotStarted)
            && scan.ended(set, parser).is_none_or(|id| !parser.follow(id).bytes.has(byte))
        {
            let is_taken = scan.push(byte, set, parser, &mut limit);
            return if is_taken { Ok(()) } else { Err(Refusal::given(limit)) };
        }
        self.branch(byte, parser)
    }

    /// Reads a byte with which terminals may also begin.
    fn branch(&mut self, byte: u8, parser: &Parser) -> Result<(), Refusal> {
        let mut limit = None;
        let sets = self.sets_before(|follow| follow.bytes.has(byte), parser)?;
        self.threads.retain(|thread| thread.scan.push(byte, &thread.set, parser, &mut limit));
        for set in &sets {
            let words = (!parser.words.is_empty()).then(|| Scan::Words(parser.words.all()));
            let others = set.core.others.iter().copied();
            let others = others.filter(|&id| parser.firsts[id.index()].bytes.has(byte));
            for mut scan in words.into_iter().chain(others.map(|id| Scan::start(id, parser))) {
                if scan.push(byte, set, parser, &mut limit) {
                    self.threads.push(Thread { set: set.clone(), scan });
                }
            }
        }
        limit.map_or_else(|| self.merge_threads(parser), |limit| Err(limit.into()))
    }

    /// Moves a lone thread past a terminal that cannot go on. Many such states then become one.
    ///
    /// A mask does not look that far, so a limit there is left for the next step to meet.
    #[inline]
    fn leave_finished(&mut self, parser: &Parser) {
        let [Thread { set, scan }] = &self.threads[..] else { return };
        let may_go_on = match scan {
            Scan::Words(range) => range.indices().len() > 1,
            Scan::Json(_, state) => !matches!(state.lexeme, Lexeme::Gap { .. }),
            Scan::NotStarted | Scan::Pattern(..) => true,
        };
        if !may_go_on
            && let Some(id) = scan.ended(set, parser)
            && let Ok(next) = parser.set_after(&[(set, id)])
        {
            self.threads[0] = Thread { set: next.set, scan: Scan::NotStarted };
        }
    }

    /// Merges equal threads.
    #[inline]
    fn merge_threads(&mut self, parser: &Parser) -> Result<(), Refusal> {
        match self.threads.len() {
            0 => Err(Refusal::Rejected),
            1 => Ok(()),
            _ => {
                self.threads.sort_by_key(Thread::identity);
                self.threads.dedup_by(|a, b| a.identity() == b.identity() && !a.is_json());
                let work = THREAD_WORK * self.threads.len() as u64;
                if work > parser.limits.step_work {
                    return Err(Limit::StepWork.into());
                }
                self.check_footprint(parser).map_err(Refusal::Limit)
            }
        }
    }
}

impl Thread {
    pub fn is_json(&self) -> bool {
        matches!(self.scan, Scan::Json(..))
    }

    #[inline]
    fn is_in_string(&self) -> bool {
        matches!(&self.scan, Scan::Json(_, state) if matches!(state.lexeme, Lexeme::String(..)))
    }

    /// Its set and its terminal, if that may end here and what follows it `is_wanted`.
    #[inline]
    fn end_before(
        &self,
        is_wanted: impl Fn(&LookaheadSet) -> bool,
        parser: &Parser,
    ) -> Option<(&Arc<EarleySet>, TerminalId)> {
        let id = self.scan.ended(&self.set, parser)?;
        is_wanted(parser.follow(id)).then_some((&self.set, id))
    }

    /// Counts a token towards its cap, and tells whether the thread can still go on or end.
    #[inline]
    fn count_token(&mut self, parser: &Parser) -> bool {
        let Scan::Pattern(id, cursor) = &mut self.scan else { return true };
        let (rule, Some(max_tokens)) = parser.pattern(*id) else { return true };
        cursor.tokens = cursor.tokens.saturating_add(1);
        cursor.is_spent = cursor.tokens >= max_tokens;
        !cursor.is_spent || cursor.partial != PartialChar::None || cursor.can_end(rule)
    }

    /// Equal for equal threads, and for no others but those in JSON values.
    fn identity(&self) -> (u64, u32, Option<WordRange>, Option<PatternCursor>) {
        let number = self.set.number;
        match self.scan {
            Scan::NotStarted => (number, 0, None, None),
            Scan::Words(range) => (number, 0, Some(range), None),
            Scan::Pattern(id, cursor) => (number, id.0, None, Some(cursor)),
            Scan::Json(id, _) => (number, id.0 + 1, None, None),
        }
    }
}

impl Scan {
    /// A terminal that is not a word, before its first byte.
    #[inline]
    pub fn start(id: TerminalId, parser: &Parser) -> Self {
        match parser.terminal(id) {
            Terminal::Pattern { .. } => Self::Pattern(id, PatternCursor::default()),
            Terminal::Json(_) => Self::Json(id, Arc::new(State::start())),
            Terminal::Tokens { .. } => Self::NotStarted,
        }
    }

    /// Its terminal, if that may end here.
    #[inline]
    pub fn ended(&self, set: &EarleySet, parser: &Parser) -> Option<TerminalId> {
        match self {
            Self::NotStarted => None,
            Self::Words(range) => {
                let word = parser.words.whole(*range).filter(|&word| set.core.words.contains(word));
                word.map(TerminalId::new)
            }
            Self::Pattern(id, cursor) => cursor.can_end(parser.pattern(*id).0).then_some(*id),
            Self::Json(id, state) => state.can_stop(parser.json(*id)).then_some(*id),
        }
    }

    /// A quick test: `false` only for a byte that cannot come.
    #[inline]
    pub fn may_take(&self, byte: u8) -> bool {
        !matches!(self, Self::Json(_, state) if !state.may_take(byte))
    }

    /// Reads a byte of the same terminal. On `false` it must be discarded, and `limit` is set if
    /// one was the cause.
    #[inline]
    pub fn push(
        &mut self,
        byte: u8,
        set: &EarleySet,
        parser: &Parser,
        limit: &mut Option<Limit>,
    ) -> bool {
        match self {
            Self::NotStarted => false,
            Self::Words(range) => parser
                .words
                .after(*range, byte, &set.core.words)
                .map(|next| *range = next)
                .is_some(),
            Self::Pattern(id, cursor) => cursor.push(byte, parser.pattern(*id).0),
            Self::Json(_, state) if byte.is_ascii_whitespace() && state.is_outside() => false,
            Self::Json(id, state) => {
                let mut cx = Context::bounded(parser.json(*id), 1);
                let is_taken = Arc::make_mut(state).push(byte, &mut cx) && !cx.is_spent();
                *limit = limit.or(cx.limit.filter(|_| !is_taken));
                is_taken
            }
        }
    }
}

impl PatternCursor {
    #[inline]
    fn can_end(&self, rule: &StringRule) -> bool {
        self.partial == PartialChar::None && rule.accepts(self.state, self.written)
    }

    #[inline]
    pub fn push(&mut self, byte: u8, rule: &StringRule) -> bool {
        if self.is_spent && self.partial == PartialChar::None {
            return false;
        }
        let length = rule.length();
        let written =
            (self.written + 1).min(if length.max == u64::MAX { length.min } else { u64::MAX });
        match CharEncoding::Raw.decode(self.partial, byte) {
            Decoded::Char(c, _) => rule.dfa().step(self.state, c).is_some_and(|state| {
                *self = Self { state, partial: PartialChar::None, written, ..*self };
                rule.viable(state, written)
            }),
            Decoded::Pending(partial) => partial.utf8_range().is_some_and(|(first, last)| {
                self.partial = partial;
                rule.dfa().targets(self.state, first, last).any(|state| rule.viable(state, written))
            }),
            Decoded::ClosingQuote | Decoded::Invalid => false,
        }
    }
}
