//! What a compile gives, and what every matcher of it shares.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::budget::{BudgetCache, Costs, Planner};
use crate::constraint::Constraint;
use crate::error::{Limit, Limits, MatchError, Warning};
use crate::lexeme::string::Languages;
use crate::machine::Machine;
use crate::mask::Masker;
use crate::support::{Fuel, Weigh};
use crate::vocabulary::Vocabulary;

/// A compiled constraint. It is cheap to clone, and outlives its compiler.
///
/// Each sequence gets a [`GrammarMatcher`](crate::GrammarMatcher) of its own:
///
/// ```
/// # use maskwright::{Constraint, GrammarCompiler, GrammarMatcher, Vocabulary};
/// # let bytes = (0..=255).map(|byte| vec![byte]).chain([b"<eos>".to_vec()]).collect();
/// # let compiler = GrammarCompiler::new(Vocabulary::builder(bytes).stop_tokens([256]).build()?);
/// let grammar = compiler.compile(&Constraint::regex("[0-9]{4}"))?;
/// let [mut first, second] = [(); 2].map(|()| GrammarMatcher::new(&grammar));
/// first.accept_bytes(b"2024")?;
/// assert!(first.can_stop() && !second.can_stop());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct CompiledGrammar(pub(crate) Arc<Compiled>);

pub(crate) struct Compiled {
    pub machine: Machine,
    pub masker: Arc<Masker>,
    /// The key of its memo.
    pub id: u64,
    /// The bytes that the machine and the warnings keep alive.
    pub memory: usize,
    pub warnings: Vec<Warning>,
    /// What it was compiled from, and with what. An explanation reads it again.
    pub constraint: Constraint,
    pub limits: Limits,
    pub languages: Arc<Languages>,
    pub budgets: Arc<BudgetCache>,
    pub costs: OnceLock<Option<Costs>>,
}

impl Compiled {
    /// For a sequence that may have stop tokens of its own. Most grammars are never asked for a completion,
    /// so the first that is pays for their costs.
    #[inline]
    pub fn planner<'a>(
        &'a self,
        stop_tokens: Option<&'a [u32]>,
    ) -> Result<Planner<'a>, MatchError> {
        let Self { machine, masker, budgets: cache, limits, .. } = self;
        let make = || Costs::new(machine, masker, cache, &mut Fuel::new(limits.compile_work)).ok();
        let costs = self.costs.get_or_init(make).as_ref();
        let costs = costs.ok_or(MatchError::LimitExceeded(Limit::CompileWork))?;
        let stop_tokens = stop_tokens.unwrap_or_else(|| masker.vocabulary.stop_tokens());
        Ok(Planner { machine, masker, costs, cache, grammar: self.id, limits, stop_tokens })
    }
}

impl CompiledGrammar {
    /// The vocabulary that masks are made for.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.0.masker.vocabulary
    }

    /// Where the constraint was read otherwise than it was written, and what in it has no effect.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// Whether it allows any text, so that an engine can do without masks. Its masks would
    /// still leave out special tokens.
    pub fn is_unconstrained(&self) -> bool {
        matches!(self.0.machine, Machine::Anything)
    }

    /// About how many bytes it keeps alive, its source included. Its masks are not counted, since
    /// the compiler's caches hold those within their own bounds.
    pub fn memory_bytes(&self) -> usize {
        Weigh::bytes(self) + self.0.constraint.bytes()
    }

    /// What it compiled to, as text for people: a schema's automaton, or a parser's terminals and
    /// productions. The format may change in any release.
    ///
    /// ```
    /// # use maskwright::{Constraint, GrammarCompiler, GrammarSyntax, Vocabulary};
    /// # let vocabulary = Vocabulary::builder(vec![b"<eos>".to_vec()]).stop_tokens([0]).build()?;
    /// # let compiler = GrammarCompiler::new(vocabulary);
    /// let nested = Constraint::grammar(r#"root ::= "(" root ")" | "x""#, GrammarSyntax::Gbnf);
    /// let dump = compiler.compile(&nested)?.dump();
    /// assert_eq!(dump.lines().last(), Some(r#"r2 -> "(" r0 ")""#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn dump(&self) -> String {
        match &self.0.machine {
            Machine::Anything => "any text\n".into(),
            Machine::Json(automaton) => automaton.to_string(),
            Machine::Grammar(parser) => parser.to_string(),
        }
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        self.masker.memos.forget(self.id);
    }
}

impl Weigh for CompiledGrammar {
    fn bytes(&self) -> usize {
        size_of::<Compiled>() + self.0.memory
    }
}

impl fmt::Debug for CompiledGrammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CompiledGrammar")
            .field("vocabulary", self.vocabulary())
            .finish_non_exhaustive()
    }
}
