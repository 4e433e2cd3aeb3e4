//! The calls that change a matcher, each with what it promises.

use maskwright::{CompiledGrammar, Explanation, GrammarMatcher, JsonEvent, MatchError, Message};
use maskwright_fuzz::compilers::STOP;
use maskwright_fuzz::laws;
use maskwright_fuzz::script::Script;
use maskwright_fuzz::walk::Walker;

use crate::Kind;

pub struct Session<'a> {
    pub script: Script<'a>,
    pub kind: Kind,
    source: &'a str,
    walker: Walker<'a>,
    pub matcher: GrammarMatcher,
    /// Takes the same steps, but has no budget, and meets no refusal and no other call.
    pub plain: GrammarMatcher,
    pub now: View,
    past: Vec<Step>,
    /// The events that a client holds.
    pub events: Vec<JsonEvent>,
    /// The message that a client holds.
    pub message: Message,
}

/// What a caller can see of a matcher.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub allowed: Result<Vec<u32>, MatchError>,
    steps: usize,
    can_stop: bool,
    is_stopped: bool,
    remaining_tokens: Option<usize>,
}

struct Step {
    text: Vec<u8>,
    /// `None` once a setting has changed, which a rollback keeps.
    before: Option<View>,
}

impl<'a> Session<'a> {
    pub fn new(source: &'a str, kind: Kind, grammar: &CompiledGrammar, script: Script<'a>) -> Self {
        let (mut matcher, plain) = (GrammarMatcher::new(grammar), GrammarMatcher::new(grammar));
        let (walker, now) = (Walker::new(source), View::of(&mut matcher));
        let (past, events, message) = (Vec::new(), Vec::new(), Message::default());
        Self { script, kind, source, walker, matcher, plain, now, past, events, message }
    }

    pub fn text(&self) -> Vec<u8> {
        self.past.iter().flat_map(|step| step.text.clone()).collect()
    }

    /// Any id, also past the logits width.
    pub fn any_token(&mut self) -> u32 {
        self.script.below(self.matcher.grammar().vocabulary().logits_width() + 2) as u32
    }

    pub fn step(&mut self) {
        let Ok(allowed) = &self.now.allowed else { return };
        let token = match self.script.below(4) {
            0 => self.script.pick(allowed),
            choice => self.walker.choose(allowed, choice == 1),
        };
        self.accept(token);
    }

    pub fn accept(&mut self, token: u32) {
        let (left, was_stopped) = (self.matcher.remaining_tokens(), self.matcher.is_stopped());
        self.matcher.accept_token(token).unwrap();
        self.plain.accept_token(token).unwrap();
        assert!(was_stopped || left != Some(0), "the budget is overrun");
        assert_eq!(self.matcher.remaining_tokens(), left.map(|left| left.saturating_sub(1)));
        let text = self.matcher.grammar().vocabulary().token_bytes(token).unwrap();
        self.record(if self.matcher.is_stopped() { Vec::new() } else { text.into() });
    }

    pub fn offer_token(&mut self) {
        let token = self.any_token();
        let explanation = self.matcher.explain_token(token);
        if self.matcher.allows_token(token) {
            assert_eq!(explanation, None);
            return self.accept(token);
        }
        self.matcher.accept_token(token).unwrap_err();
        let offered = self.matcher.grammar().vocabulary().token_bytes(token);
        self.check_refusal(explanation, offered.map_or(0, <[u8]>::len));
    }

    pub fn offer_bytes(&mut self) {
        let bytes = self.script.excerpt(self.source.as_bytes());
        let explanation = self.matcher.explain_bytes(bytes);
        if self.matcher.accept_bytes(bytes).is_err() {
            return self.check_refusal(explanation, bytes.len());
        }
        assert_eq!(explanation, None);
        // Bytes cost no token, unless the count of steps leaves the largest budget no room.
        let near = |left: Option<usize>| left.map(|left| left.min(usize::MAX / 2));
        assert_eq!(near(self.matcher.remaining_tokens()), near(self.now.remaining_tokens));
        self.plain.accept_bytes(bytes).unwrap();
        self.record(bytes.into());
    }

    pub fn roll_back(&mut self) {
        let steps = if self.script.seldom() { self.past.len() } else { self.script.below(10) };
        let Some(kept) = self.past.len().checked_sub(steps) else {
            self.matcher.rollback(steps).unwrap_err();
            return self.check_unchanged();
        };
        match kept == 0 && self.script.below(2) == 0 {
            true => self.matcher.reset(),
            false => self.matcher.rollback(steps).unwrap(),
        }
        self.plain.rollback(steps).unwrap();
        let undone = self.past.drain(kept..).next();
        let expected = undone.map_or(Some(self.now.clone()), |step| step.before);
        self.look();
        if let Some(expected) = expected {
            assert_eq!(self.now, expected, "the rollback is not exact");
        }
    }

    /// Goes on with a fork, whatever becomes of its parent.
    pub fn fork(&mut self) {
        let fork = self.matcher.clone();
        let mut parent = std::mem::replace(&mut self.matcher, fork);
        parent.rollback(parent.steps() / 2).unwrap();
        if let Ok(allowed) = laws::allowed(&mut parent) {
            _ = parent.accept_token(self.script.pick(&allowed));
        }
        self.check_unchanged();
    }

    pub fn set_budget(&mut self) {
        let most = self.script.pick(&[8, 32, 32, 256]);
        let tokens = if self.script.seldom() { usize::MAX } else { self.script.below(most) };
        match self.matcher.set_token_budget(tokens) {
            Ok(()) => {}
            Err(MatchError::BudgetTooSmall { needed, .. }) => {
                self.check_unchanged();
                self.matcher.set_token_budget(needed).expect("the error says that this would do");
            }
            Err(MatchError::LimitExceeded(_)) => return self.check_unchanged(),
            Err(error) => panic!("a budget failed: {error}"),
        }
        self.note_setting();
    }

    pub fn set_stop_tokens(&mut self) {
        // The markers `</think>` and `</tool_call>`, and an id out of range.
        let lists: [&[u32]; 5] = [&[STOP], &[STOP + 2, STOP], &[STOP + 4], &[], &[STOP, u32::MAX]];
        let tokens = self.script.pick(&lists).iter().copied();
        if self.matcher.set_stop_tokens(tokens.clone()).is_err() {
            return self.check_unchanged();
        }
        self.plain.set_stop_tokens(tokens).unwrap();
        self.note_setting();
    }

    #[track_caller]
    pub fn check_unchanged(&mut self) {
        assert_eq!(View::of(&mut self.matcher), self.now, "the matcher changed");
    }

    fn check_refusal(&mut self, explanation: Option<Explanation>, offered_bytes: usize) {
        let explanation = explanation.expect("a refusal has an explanation");
        let (start, line) = (self.text().len(), explanation.to_string());
        assert!((start..=start + offered_bytes).contains(&explanation.offset), "{line}");
        assert!((1..=1000).contains(&explanation.message.chars().count()), "{line}");
        assert!(!line.contains('\n'), "{line}");
        assert_eq!(self.matcher.explain_stop().is_none(), self.now.can_stop);
        self.check_unchanged();
    }

    fn record(&mut self, text: Vec<u8>) {
        self.past.push(Step { text, before: Some(self.now.clone()) });
        self.look();
    }

    fn note_setting(&mut self) {
        self.past.iter_mut().for_each(|step| step.before = None);
        self.look();
    }

    /// Checks the new state against the oracle, and against the plain matcher.
    fn look(&mut self) {
        self.now = View::of(&mut self.matcher);
        assert_eq!(self.now.steps, self.past.len());
        let plain = View::of(&mut self.plain);
        match self.now.remaining_tokens {
            None => assert_eq!(self.now, plain),
            Some(left) => {
                let ending = self.matcher.completion_tokens().unwrap_or_default();
                assert!(ending.len() <= left, "the end is out of reach");
            }
        }
        if let (Ok(allowed), Ok(plain)) = (&self.now.allowed, &plain.allowed) {
            laws::check_against_oracle(&self.matcher, allowed);
            assert!(allowed.iter().all(|token| plain.binary_search(token).is_ok()));
            assert!(allowed == plain || self.matcher.was_cut_short());
        }
    }
}

impl View {
    fn of(matcher: &mut GrammarMatcher) -> Self {
        Self {
            allowed: laws::allowed(matcher),
            steps: matcher.steps(),
            can_stop: matcher.can_stop(),
            is_stopped: matcher.is_stopped(),
            remaining_tokens: matcher.remaining_tokens(),
        }
    }
}
