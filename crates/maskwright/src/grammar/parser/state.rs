//! The parser's state at any byte, and its step.
//!
//! With no lexer, the text may be in several terminals at once: after `i`, in the word `if` and in
//! a name. Each is a [`Thread`], as in an NFA simulation. A byte advances every thread that takes
//! it. Where a thread's terminal can end before that byte, it also starts threads for the next
//! terminals.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::{Core, EarleySet, Parser, PatternCursor, Terminal, TerminalId};
use crate::error::{Limit, Refusal};
use crate::grammar::style::{Stepper, Ways};
use crate::json::automaton::{Context, Lexeme, State};
use crate::lexeme::LookaheadSet;
use crate::lexeme::WordRange;
use crate::lexeme::string::in_ranges;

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

/// A set's number, a terminal's, and how much of that terminal has been read.
pub type ThreadIdentity = (u64, u32, Option<WordRange>, Option<PatternCursor>);

/// A thread's terminal, and how much of it has been read.
#[derive(Clone, Debug)]
pub enum Scan {
    /// No terminal has begun, as at the start and after a whole token.
    NotStarted,
    /// All of the set's words of one role at once: the range of those that start with the bytes read.
    Words(WordRange),
    Pattern(TerminalId, PatternCursor),
    Json(TerminalId, Arc<State>),
    Styled(TerminalId, Arc<Ways>),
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
        let mut parse = self.clone();
        parse.leave_strings(text, parser);
        parse.after(text, parser)
    }

    /// Drops the threads in which a token with this text would go on with a string.
    pub fn leave_strings(&mut self, text: &[u8], parser: &Parser) {
        self.threads.retain(|thread| match &mut thread.scan {
            Scan::Styled(id, ways) => {
                let (ways, stepper) =
                    (Arc::make_mut(ways), &mut Stepper::new(parser.styled(*id), 1));
                text.first().into_iter().for_each(|&byte| ways.leave_strings(byte, stepper));
                !ways.0.is_empty()
            }
            _ => !thread.may_be_in_string(parser),
        });
    }

    /// The control tokens whose bits a mask must check one by one: inside a string they are
    /// refused, though their text is not.
    #[inline]
    pub fn doubtful_tokens<'p>(&self, parser: &'p Parser) -> impl Iterator<Item = u32> + use<'p> {
        let all = &parser.control_tokens[..];
        let is_barred =
            !all.is_empty() && self.threads.iter().any(|it| it.may_be_in_string(parser));
        if is_barred { all } else { &[] }.iter().map(|(id, _)| *id)
    }

    /// The special tokens that may come next as a part of a styled value.
    pub fn styled_tokens(&self, parser: &Parser) -> SmallVec<[u32; 2]> {
        let mut tokens = SmallVec::new();
        if parser.whole_tokens.is_empty() {
            return tokens;
        }
        for thread in &self.threads {
            if let Scan::Styled(id, ways) = &thread.scan {
                tokens.extend(ways.next_tokens(parser.styled(*id)));
            }
        }
        for set in self.sets_before(|follow| follow.has_token, parser).unwrap_or_default() {
            for &id in set.core.others.iter().filter(|id| parser.firsts[id.index()].has_token) {
                if let Terminal::Styled(styled) = parser.terminal(id) {
                    tokens.extend(styled.start(()).next_tokens(styled));
                }
            }
        }
        tokens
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
        if !in_ranges(&parser.whole_tokens, token) {
            return parse.merge_threads(parser).map(|()| parse);
        }
        for Thread { set, scan } in &self.threads {
            parse.threads.extend(scan.after_token(token, parser).map(|it| it.began_in(set)));
        }
        for set in self.sets_before(|follow| follow.has_token, parser)? {
            let others = || set.core.others.iter().copied();
            let takes = |&id: &TerminalId| parser.terminal(id).takes(token, is_stop);
            let ended = SmallVec::<[_; 2]>::from_iter(others().filter(takes).map(|id| (&set, id)));
            if !ended.is_empty() {
                parse.threads.push(Scan::NotStarted.began_in(&parser.set_after(&ended)?.set));
            }
            let starts = others().filter(|id| parser.firsts[id.index()].has_token);
            let begun = starts.filter_map(|id| Scan::start(id, parser).after_token(token, parser));
            parse.threads.extend(begun.map(|scan| scan.began_in(&set)));
        }
        parse.merge_threads(parser)?;
        Ok(parse)
    }

    /// Keeps the threads in which a token's text may end here. There may be none.
    #[inline]
    pub fn end_token(&mut self, is_stop: bool, parser: &Parser) {
        // A stop token is text only where it ends a literal.
        let ends_literal = |Thread { set, scan }: &Thread| {
            matches!(scan, Scan::Words(_)) && scan.ended(&set.core, parser).is_some()
        };
        if is_stop {
            self.threads.retain(|thread| ends_literal(thread));
        }
        for thread in &mut self.threads {
            if let Scan::Pattern(id, cursor) = &mut thread.scan {
                parser.pattern(*id).1.into_iter().for_each(|cap| cursor.count_token(cap));
            }
        }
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
            if thread.is_between_terminals() {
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
            && scan.must_stay(byte, set, parser)
        {
            let is_taken = scan.push(byte, &set.core, parser, &mut limit);
            return if is_taken { Ok(()) } else { Err(Refusal::given(limit)) };
        }
        self.branch(byte, parser)
    }

    /// Reads a byte with which terminals may also begin.
    fn branch(&mut self, byte: u8, parser: &Parser) -> Result<(), Refusal> {
        let mut limit = None;
        let sets = self.sets_before(|follow| follow.bytes.has(byte), parser)?;
        self.threads.retain(|thread| thread.scan.push(byte, &thread.set.core, parser, &mut limit));
        for set in sets.into_iter().filter(|set| set.core.first.bytes.has(byte)) {
            let set = parser.set_before(byte, set)?;
            for mut scan in Scan::starts(byte, &set, parser) {
                if scan.push(byte, &set.core, parser, &mut limit) {
                    self.threads.push(scan.began_in(&set));
                }
            }
        }
        limit.map_or_else(|| self.merge_threads(parser), |limit| Err(limit.into()))
    }

    /// Moves a lone thread past a terminal that cannot go on, or into a styled value that can begin in
    /// just one form. Many such states then become one.
    ///
    /// A limit there is left for the next step to meet.
    #[inline]
    pub fn leave_finished(&mut self, parser: &Parser) {
        let [Thread { set, scan }] = &mut self.threads[..] else { return };
        if let Scan::Styled(id, ways) = scan
            && let [way] = &ways.0[..]
            && let Some(way) = Stepper::new(parser.styled(*id), 1).in_only_form(way)
        {
            Arc::make_mut(ways).0[0] = way;
        }
        let may_go_on = match scan {
            Scan::Words(range) => range.indices().len() > 1,
            Scan::Json(_, state) => !matches!(state.lexeme, Lexeme::Gap { .. }),
            Scan::NotStarted | Scan::Pattern(..) | Scan::Styled(..) => true,
        };
        if !may_go_on
            && let Some(id) = scan.ended(&set.core, parser)
            && let Ok(next) = parser.set_after(&[(set, id)])
        {
            self.threads[0] = Thread { set: next.set, scan: Scan::NotStarted };
        }
    }

    /// Merges equal threads.
    #[inline]
    pub fn merge_threads(&mut self, parser: &Parser) -> Result<(), Refusal> {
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
    /// Whether it is in a JSON value or a styled one.
    pub fn is_json(&self) -> bool {
        matches!(self.scan, Scan::Json(..) | Scan::Styled(..))
    }

    #[inline]
    fn may_be_in_string(&self, parser: &Parser) -> bool {
        match &self.scan {
            Scan::Json(_, state) => matches!(state.lexeme, Lexeme::String(..)),
            Scan::Styled(id, ways) => ways.may_be_in_string(&parser.styled(*id).program),
            _ => false,
        }
    }

    /// Its set and its terminal, if that may end here and what follows it `is_wanted`.
    #[inline]
    fn end_before(
        &self,
        is_wanted: impl Fn(&LookaheadSet) -> bool,
        parser: &Parser,
    ) -> Option<(&Arc<EarleySet>, TerminalId)> {
        // Whether a styled value can end takes longer to find than whether that matters.
        if let Scan::Styled(id, _) = self.scan
            && !is_wanted(parser.follow(id))
        {
            return None;
        }
        let id = self.scan.ended(&self.set.core, parser)?;
        is_wanted(parser.follow(id)).then_some((&self.set, id))
    }

    pub fn is_between_terminals(&self) -> bool {
        matches!(self.scan, Scan::NotStarted)
    }

    /// Equal for equal threads, and for no others but those in JSON values.
    pub fn identity(&self) -> ThreadIdentity {
        let number = self.set.number;
        match self.scan {
            Scan::NotStarted => (number, 0, None, None),
            Scan::Words(range) => (number, 0, Some(range), None),
            Scan::Pattern(id, cursor) => (number, id.0, None, Some(cursor)),
            Scan::Json(id, _) | Scan::Styled(id, _) => (number, id.0 + 1, None, None),
        }
    }
}

impl Scan {
    /// A terminal that is not a word, before its first byte.
    #[inline]
    pub fn start(id: TerminalId, parser: &Parser) -> Self {
        match parser.terminal(id) {
            Terminal::Pattern { cap, .. } => Self::Pattern(id, PatternCursor::start(*cap)),
            Terminal::Json(_) => Self::Json(id, Arc::new(State::start())),
            Terminal::Styled(styled) => Self::Styled(id, Arc::new(styled.start(()))),
            Terminal::Tokens { .. } => Self::NotStarted,
        }
    }

    /// At least the terminals of a set that can begin with `byte`, before that byte.
    #[inline]
    pub fn starts(byte: u8, set: &EarleySet, parser: &Parser) -> impl Iterator<Item = Self> {
        let others = set.core.others.iter().copied();
        let others = others.filter(move |&id| parser.firsts[id.index()].bytes.has(byte));
        let words = set.core.word_lists.iter().copied().map(Self::Words);
        words.chain(others.map(|id| Self::start(id, parser)))
    }

    #[inline]
    pub fn began_in(self, set: &Arc<EarleySet>) -> Thread {
        Thread { set: set.clone(), scan: self }
    }

    /// The states of the JSON automaton that it holds.
    pub fn states(&self) -> impl Iterator<Item = &State> {
        let (json, ways) = match self {
            Self::Json(_, state) => (Some(&**state), &[][..]),
            Self::Styled(_, ways) => (None, &ways.0[..]),
            _ => (None, &[][..]),
        };
        json.into_iter().chain(ways.iter().map(|way| &way.state))
    }

    /// Whether `byte` can only go on with this terminal, and begin no other.
    #[inline]
    pub fn must_stay(&self, byte: u8, set: &EarleySet, parser: &Parser) -> bool {
        match self {
            Self::NotStarted => false,
            Self::Styled(id, _) if !parser.follow(*id).bytes.has(byte) => true,
            _ => self.ended(&set.core, parser).is_none_or(|id| !parser.follow(id).bytes.has(byte)),
        }
    }

    /// The same terminal after a special token, which only a style's markers can hold.
    #[inline]
    pub fn after_token(&self, token: u32, parser: &Parser) -> Option<Self> {
        let Self::Styled(id, ways) = self else { return None };
        let styled = parser.styled(*id);
        let mut ways = styled.program.tokens.contains(&token).then(|| Ways::clone(ways))?;
        ways.push_token(token, &mut Stepper::new(styled, 1)).then(|| Self::Styled(*id, ways.into()))
    }

    /// Its terminal, if that may end here.
    #[inline]
    pub fn ended(&self, core: &Core, parser: &Parser) -> Option<TerminalId> {
        match self {
            Self::NotStarted => None,
            Self::Words(range) => {
                let word = parser.words.whole(*range).filter(|&word| core.words.contains(word));
                word.map(TerminalId::new)
            }
            Self::Pattern(id, cursor) => cursor.can_end(parser.pattern(*id).0).then_some(*id),
            Self::Json(id, state) => state.can_stop(parser.json(*id)).then_some(*id),
            Self::Styled(id, ways) => ways.can_end(parser.styled(*id)).then_some(*id),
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
        core: &Core,
        parser: &Parser,
        limit: &mut Option<Limit>,
    ) -> bool {
        match self {
            Self::NotStarted => false,
            Self::Words(range) => {
                parser.words.after(*range, byte, &core.words).map(|next| *range = next).is_some()
            }
            Self::Pattern(id, cursor) => cursor.push(byte, parser.pattern(*id).0),
            Self::Json(_, state) if byte.is_ascii_whitespace() && state.is_outside() => false,
            Self::Json(id, state) => {
                let mut cx = Context::bounded(parser.json(*id), 1);
                let is_taken = Arc::make_mut(state).push(byte, &mut cx) && !cx.is_spent();
                *limit = limit.or(cx.limit.filter(|_| !is_taken));
                is_taken
            }
            Self::Styled(id, ways) => {
                let stepper = &mut Stepper::new(parser.styled(*id), 1);
                let is_taken = Arc::make_mut(ways).push(byte, stepper) && !stepper.cx.is_spent();
                *limit = limit.or(stepper.cx.limit.filter(|_| !is_taken));
                is_taken
            }
        }
    }
}
