//! A context-free grammar under construction: what the dialects and `expand` write into.
//!
//! Its expressions are over characters, with no lexer. They are hash-consed: adding an equal
//! expression again gives the same [`ExprId`], so its uses later share one DFA and its masks.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Result;
use super::trace::{SchemaSource, Trace};
use crate::constraint::{ArgumentStyle, FreeText, JsonOptions, Role, TokenName, TokenSet};
use crate::error::{CompileError, Limits, Location, Warning, WarningKind, Warnings};
use crate::grammar::style::Root;
use crate::json::automaton::Automaton;
use crate::json::{self, LanguageMemo, PaidLanguages, Spellable};
use crate::lexeme::string::{CharSet, Language, Languages};
use crate::support::{Count, Fuel, Text, index};
use crate::vocabulary::Vocabulary;

/// What even the smallest schema costs as a part of a grammar, and the smallest named rule.
const SCHEMA_WORK: usize = 500;
const RULE_WORK: usize = 40;

pub struct Rules<'a> {
    pub limits: &'a Limits,
    pub fuel: &'a mut Fuel,
    /// It tells a lexer which literals are special tokens.
    pub vocabulary: Option<&'a Vocabulary>,
    /// Where the source that is being read stands in the whole constraint.
    pub location: Location,
    /// What can be written in a style, with some texts excluded. Many tools share it.
    pub spellable: FxHashMap<(ArgumentStyle, Arc<[Text]>), Spellable>,
    pub languages: &'a Languages,
    paid: PaidLanguages,
    /// Present only while the constraint is compiled a second time, to explain a refusal.
    pub trace: Option<Trace>,
    pub warnings: Warnings,
    /// How many tools' calls are being read, one inside another.
    pub open_tools: usize,
    /// Why the first tool was left out. It is the cause if the whole constraint has no text.
    pub first_left_out: Option<CompileError>,
    pub(super) exprs: IndexSet<Expr, FxBuildHasher>,
    pub(super) named: Vec<NamedRule>,
    pub(super) automata: Vec<(Automaton, Option<Style>)>,
}

/// How a value is written that is not JSON.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Style {
    pub style: ArgumentStyle,
    pub root: Root,
    /// The most whitespace between two markers. `u32::MAX` is no bound.
    pub longest_gap: u32,
}

index!(ExprId, "e");
index!(NamedRuleId, "rule");
index!(AutomatonId, "json");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// Never matches a special token.
    Text(Text),
    /// Matches a special token wherever it spells one.
    Marker(Text),
    /// One character.
    Class(CharSet),
    Language(Language),
    /// A language that is written in at most so many tokens.
    Capped(Language, u32),
    FreeText(FreeText),
    /// One whole token.
    Tokens(TokenSet),
    /// With no parts, the empty text.
    Sequence(Vec<ExprId>),
    /// With no parts, nothing.
    Choice(Vec<ExprId>),
    Repeat(ExprId, Count),
    /// Made by [`Rules::declare`].
    Rule(NamedRuleId),
    /// Made by [`Rules::json`] or [`Rules::styled`]. JSON has no whitespace around it.
    Json(AutomatonId),
    /// The same texts, with terminals of this role.
    As(Role, ExprId),
}

#[derive(Clone)]
pub(super) struct NamedRule {
    pub name: Text,
    pub at: Location,
    pub body: Option<ExprId>,
}

impl<'a> Rules<'a> {
    pub fn new(limits: &'a Limits, languages: &'a Languages, fuel: &'a mut Fuel) -> Self {
        Self {
            limits,
            fuel,
            vocabulary: None,
            location: Location::default(),
            spellable: FxHashMap::default(),
            languages,
            paid: PaidLanguages::default(),
            trace: None,
            warnings: Warnings::default(),
            open_tools: 0,
            first_left_out: None,
            exprs: IndexSet::default(),
            named: Vec::new(),
            automata: Vec::new(),
        }
    }

    /// Interns an expression, and charges fuel for its size.
    pub fn add(&mut self, mut expr: Expr) -> Result<ExprId> {
        let size = match &mut expr {
            Expr::Sequence(parts) | Expr::Choice(parts) if parts.len() == 1 => return Ok(parts[0]),
            Expr::Sequence(parts) | Expr::Choice(parts) => parts.len(),
            Expr::Text(text) | Expr::Marker(text) => text.len() / 8,
            // Repeating an option is ambiguous, and means no more than repeating up to as often.
            Expr::Repeat(part, count) if !count.is_empty() => {
                if let Expr::Repeat(inner, Count { min: 0, max: 1 }) = *self.get(*part) {
                    (*part, count.min) = (inner, 0);
                }
                0
            }
            Expr::Class(set) => set.wide.len(),
            Expr::Tokens(set) => {
                set.at = std::mem::take(&mut set.at).within(&self.location);
                let spelled = set.tokens.iter().map(|name| match name {
                    TokenName::Spelled(text) => text.len(),
                    TokenName::Ids(_) => 0,
                });
                set.tokens.len() + (set.at.pointer.len() + spelled.sum::<usize>()) / 8
            }
            Expr::FreeText(text) => text.texts().map(|text| 1 + text.len() / 8).sum(),
            _ => 0,
        };
        self.fuel.spend(40 + 2 * size)?;
        Ok(ExprId::new(self.exprs.insert_full(expr).0))
    }

    /// A named rule, first mentioned `at` this location. It is an error if it is never defined.
    pub fn declare(&mut self, name: &str, at: Location) -> Result<ExprId> {
        self.fuel.spend(RULE_WORK + self.location.pointer.len() / 4)?;
        self.named.push(NamedRule { name: name.into(), at: at.within(&self.location), body: None });
        self.add(Expr::Rule(NamedRuleId::new(self.named.len() - 1)))
    }

    /// Another rule with the name, the location and the body of this one.
    pub(super) fn duplicate(&mut self, rule: ExprId) -> Result<ExprId> {
        let rule = self.named[self.number_of(rule)].clone();
        self.fuel.spend(RULE_WORK + rule.at.pointer.len() / 4)?;
        self.named.push(rule);
        self.add(Expr::Rule(NamedRuleId::new(self.named.len() - 1)))
    }

    /// Gives a declared rule its body, which is written `at` this location.
    pub fn define(&mut self, rule: ExprId, body: ExprId, at: Location) {
        let number = self.number_of(rule);
        self.named[number].at = at.within(&self.location);
        self.set_body(rule, body);
    }

    pub(super) fn set_body(&mut self, rule: ExprId, body: ExprId) {
        let number = self.number_of(rule);
        self.named[number].body = Some(body);
    }

    fn number_of(&self, rule: ExprId) -> usize {
        let Expr::Rule(number) = self.get(rule) else { unreachable!("it was declared as a rule") };
        number.index()
    }

    /// While tracing, wraps `expr` in a rule, so that an explanation can point `at` its location.
    pub fn mark(&mut self, expr: ExprId, at: Location) -> Result<ExprId> {
        if self.trace.is_none() || matches!(self.get(expr), Expr::Rule(_)) {
            return Ok(expr);
        }
        let rule = self.declare("", Location::default())?;
        self.define(rule, expr, at);
        Ok(rule)
    }

    /// Compiles a JSON Schema within the constraint's fuel.
    pub fn automaton(&mut self, schema: &str, options: &JsonOptions) -> Result<Automaton> {
        self.narrowed_automaton(schema, options, &Spellable::ALL)
    }

    /// The same, with only the strings and keys that are `spellable`.
    pub fn narrowed_automaton(
        &mut self,
        schema: &str,
        options: &JsonOptions,
        spellable: &Spellable,
    ) -> Result<Automaton> {
        if let Some(trace) = &mut self.trace {
            let options = Rc::new(options.clone());
            trace.latest = Some(SchemaSource { schema: schema.into(), options, arguments: None });
        }
        let Self { limits, languages: cache, paid, fuel, warnings, location, .. } = self;
        let source = json::Source { schema, options, spellable };
        json::compile(source, limits, LanguageMemo { cache, paid }, fuel, warnings, location)
    }

    /// The expression for a schema's values as JSON, unless it is [left out](Self::leave_out).
    pub fn schema(&mut self, schema: &str, options: &JsonOptions) -> Result<ExprId> {
        match self.automaton(schema, options) {
            Err(error @ CompileError::Unsatisfiable { .. }) => self.leave_out(error),
            automaton => self.json(automaton?),
        }
    }

    /// Handles a schema that no value satisfies. In a tool's call, that is a warning and an
    /// expression that matches nothing, so that other tools stay usable. Elsewhere it is `error`.
    pub fn leave_out(&mut self, error: CompileError) -> Result<ExprId> {
        let message = "no arguments satisfy this schema, so calls that need it are left out";
        self.leave_out_with(error, message)
    }

    /// The same, with this message for the warning.
    pub fn leave_out_with(&mut self, error: CompileError, message: &str) -> Result<ExprId> {
        if self.open_tools == 0 {
            return Err(error);
        }
        let at = error.location().cloned().unwrap_or_default();
        self.warnings.extend([Warning::new(WarningKind::ToolLeftOut, at, message)], &self.location);
        self.first_left_out.get_or_insert_with(|| error.within(&self.location));
        self.add(Expr::Choice(Vec::new()))
    }

    /// The expression for any one JSON value that the automaton accepts.
    pub fn json(&mut self, automaton: Automaton) -> Result<ExprId> {
        self.value(automaton, None)
    }

    /// The same, written in a style.
    pub fn styled(&mut self, automaton: Automaton, style: Style) -> Result<ExprId> {
        self.value(automaton, Some(style))
    }

    fn value(&mut self, automaton: Automaton, style: Option<Style>) -> Result<ExprId> {
        self.fuel.spend(SCHEMA_WORK + automaton.memory() / 8)?;
        if let Some(trace) = &mut self.trace {
            trace.schemas.push(trace.latest.clone());
        }
        self.automata.push((automaton, style));
        self.add(Expr::Json(AutomatonId::new(self.automata.len() - 1)))
    }

    /// At most this many characters of JSON's whitespace. `u32::MAX` is no bound.
    pub fn whitespace(&mut self, most: u32) -> Result<ExprId> {
        let runs = self.runs_of_whitespace(most)?;
        self.add(Expr::Language(runs))
    }

    pub(super) fn runs_of_whitespace(&mut self, most: u32) -> Result<Language> {
        let run = self.languages.own_pattern(r"^[ \t\n\r]*$", self.fuel)?;
        let length = Count { min: 0, max: if most == u32::MAX { u64::MAX } else { most.into() } };
        Ok(Language { length, ..run })
    }

    /// A named rule's body. Any other expression is its own.
    pub(super) fn body_of(&self, id: ExprId) -> ExprId {
        let Expr::Rule(number) = self.get(id) else { return id };
        self.named[number.index()].body.unwrap_or(id)
    }

    pub fn get(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()]
    }
}
