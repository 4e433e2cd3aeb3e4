//! A matcher that refuses all work once a panic may have left it half changed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use maskwright::GrammarMatcher;

use crate::boundary::catch;
use crate::status::{Failure, Outcome, mw_status};

pub struct Guarded {
    matcher: GrammarMatcher,
    /// Atomic, because calls that only read may run at once, and may panic too.
    poisoned: AtomicBool,
}

impl Guarded {
    pub fn new(matcher: GrammarMatcher) -> Self {
        Self { matcher, poisoned: AtomicBool::new(false) }
    }

    pub fn read<'a, T>(&'a self, body: impl FnOnce(&'a GrammarMatcher) -> T) -> Outcome<T> {
        self.check()?;
        catch(|| body(&self.matcher)).inspect_err(|_| self.poison())
    }

    pub fn change<T>(&mut self, body: impl FnOnce(&mut GrammarMatcher) -> T) -> Outcome<T> {
        self.check()?;
        catch(|| body(&mut self.matcher)).inspect_err(|_| self.poison())
    }

    /// Changes matchers that passed [`check`](Self::check). A panic poisons them all, because it
    /// does not say whose it was.
    pub fn change_all<T>(
        all: &mut [&mut Self],
        body: impl FnOnce(&mut [&mut GrammarMatcher]) -> T,
    ) -> Outcome<T> {
        let mut matchers: Vec<_> = all.iter_mut().map(|one| &mut one.matcher).collect();
        catch(|| body(&mut matchers)).inspect_err(|_| all.iter().for_each(|one| one.poison()))
    }

    pub fn check(&self) -> Outcome {
        if self.poisoned.load(Relaxed) {
            let message = "the matcher was poisoned by an earlier panic";
            return Err(Failure::Call(mw_status::MW_ERROR_POISONED, message.into()));
        }
        Ok(())
    }

    fn poison(&self) {
        self.poisoned.store(true, Relaxed);
    }
}
