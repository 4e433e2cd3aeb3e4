//! Both dialects of regex, each against another engine. The input is a pattern, and after it any
//! number of texts, each behind a NUL.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use maskwright::{Constraint, JsonOptions, Whitespace};
use maskwright_fuzz::compilers::COMPILER;
use maskwright_fuzz::laws;
use maskwright_fuzz::walk::Walker;
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_syntax::ast::{self, AssertionKind, Ast, ClassSet, ClassSetItem, Flag, Span};
use regex_syntax::hir::{Hir, Look};
use serde_json::json;

/// The oracle for ECMA-262 backtracks, so it gets only short texts.
const BACKTRACKED_CHARS: usize = 8;

/// Texts with a character that Python's `\w`, `\s` or case folding treats otherwise than the `regex`
/// crate's, or with a digit beyond ASCII.
static DISPUTED: LazyLock<PikeVM> =
    LazyLock::new(|| PikeVM::new(r"[[\w~~[\pL\pN_]][\d--[0-9]]İı\x1C-\x1F]").unwrap());

fuzz_target!(|input: &str| {
    let mut fields = input.split('\0');
    let pattern = fields.next().unwrap();
    let texts = Vec::from_iter(fields.map(String::from));
    check_regex(pattern, texts.clone());
    check_schema_pattern(pattern, texts);
});

fn check_regex(pattern: &str, mut texts: Vec<String>) {
    let compiled = COMPILER.compile(&Constraint::regex(pattern));
    match &compiled {
        Ok(grammar) => {
            let walk = Walker::new(pattern).walk(grammar);
            texts.extend(walk.is_complete.then(|| String::from_utf8(walk.text).unwrap()));
        }
        Err(error) => laws::check_position(error, pattern),
    }
    if laws::verdict(&compiled, "").is_some()
        && let Some(oracle) = whole_text_oracle(pattern.strip_prefix('\u{feff}').unwrap_or(pattern))
    {
        let mut cache = oracle.create_cache();
        let texts = texts.iter().flat_map(|text| neighbours(text));
        for text in texts.filter(|text| is_judged_alike(pattern, text)) {
            let is_match = oracle.is_match(&mut cache, &text);
            assert_ne!(laws::verdict(&compiled, &text), Some(!is_match), "the regex on {text:?}");
        }
    }
}

fn check_schema_pattern(pattern: &str, mut texts: Vec<String>) {
    let schema = json!({"type": "string", "pattern": pattern}).to_string();
    let mut options = JsonOptions::spec();
    options.whitespace = Whitespace::AtMost(0);
    let compiled = COMPILER.compile_json_schema(&schema, &options);
    if let Ok(grammar) = &compiled {
        let walk = Walker::new(pattern).walk(grammar);
        texts.extend(walk.is_complete.then(|| serde_json::from_slice(&walk.text).unwrap()));
    }
    if laws::verdict(&compiled, "").is_some()
        && is_quick_to_backtrack(pattern)
        && let Ok(oracle) = regress::Regex::with_flags(pattern, "u")
    {
        texts.retain(|text| text.chars().count() <= BACKTRACKED_CHARS);
        for text in texts.iter().flat_map(|text| neighbours(text)) {
            let is_match = oracle.find(&text).is_some();
            let verdict = laws::verdict(&compiled, &json!(text).to_string());
            assert_ne!(verdict, Some(!is_match), "the schema's pattern on {text:?}");
        }
    }
}

/// The `regex` crate's reading. `None` if it has none, if that is not Python's, or if the automaton
/// is too large.
fn whole_text_oracle(pattern: &str) -> Option<PikeVM> {
    let ast = ast::parse::ParserBuilder::new().nest_limit(1000).build().parse(pattern).ok()?;
    ast::visit(&ast, SharedSyntax { pattern, has_operators: false }).ok()?;
    let hir = regex_syntax::hir::translate::Translator::new().translate(pattern, &ast).ok()?;
    let whole = Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
    let config = thompson::Config::new().nfa_size_limit(Some(1 << 17));
    PikeVM::new_from_nfa(thompson::Compiler::new().configure(config).build_from_hir(&whole).ok()?)
        .ok()
}

fn is_judged_alike(pattern: &str, text: &str) -> bool {
    let is_disputed = DISPUTED.is_match(&mut DISPUTED.create_cache(), text);
    let has_classes = pattern.contains('\\') || pattern.contains("(?");
    !(is_disputed && has_classes
        || text.ends_with('\n') && pattern.contains('$')
        || text.is_empty() && pattern.contains(r"\B"))
}

/// Fails on syntax that means something else in Python.
struct SharedSyntax<'a> {
    pattern: &'a str,
    /// Whether the class at hand applies an operator to a nested class.
    has_operators: bool,
}

impl SharedSyntax<'_> {
    fn source(&self, span: &Span) -> &str {
        &self.pattern[span.start.offset..span.end.offset]
    }
}

impl ast::Visitor for SharedSyntax<'_> {
    type Output = ();
    type Err = ();

    fn finish(self) -> Result<(), ()> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), ()> {
        use AssertionKind::*;

        let is_terse = |flags: &ast::Flags| flags.flag_state(Flag::IgnoreWhitespace).is_none();
        let is_shared = match ast {
            Ast::Flags(set) => is_terse(&set.flags),
            Ast::Group(group) => group.flags().is_none_or(is_terse),
            Ast::Assertion(assertion) => matches!(
                assertion.kind,
                StartLine | EndLine | StartText | EndText | WordBoundary | NotWordBoundary
            ),
            Ast::Repetition(repeat) => {
                !matches!(*repeat.ast, Ast::Repetition(_))
                    && !self.source(&repeat.op.span).contains(char::is_whitespace)
            }
            Ast::ClassBracketed(class) => {
                self.has_operators = matches!(&class.kind, ClassSet::BinaryOp(operation)
                    if matches!(*operation.rhs, ClassSet::Item(ClassSetItem::Bracketed(_))));
                // Python begins a range with a leading `]` or `-` too.
                let starts = ["[]-", "[^]-", "[--", "[^--"];
                !starts.iter().any(|start| self.source(&class.span).contains(start))
            }
            _ => true,
        };
        is_shared.then_some(()).ok_or(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), ()> {
        let is_shared = match item {
            ClassSetItem::Bracketed(_) => self.has_operators,
            ClassSetItem::Range(range) => self.source(&range.end.span) != "[",
            ClassSetItem::Empty(_) => false,
            _ => true,
        };
        is_shared.then_some(()).ok_or(())
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ast::ClassSetBinaryOp) -> Result<(), ()> {
        self.has_operators.then_some(()).ok_or(())
    }
}

/// Whether it has few repeats, and small counts.
fn is_quick_to_backtrack(pattern: &str) -> bool {
    let is_count = |brace: &str| brace.bytes().take_while(u8::is_ascii_digit).count() > 1;
    pattern.matches(['*', '+', '{']).count() <= 4 && !pattern.split('{').skip(1).any(is_count)
}

/// The text, and those that lack or double one of its first characters.
fn neighbours(text: &str) -> impl Iterator<Item = String> {
    let edits = text.char_indices().take(6).flat_map(|(at, c)| {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        [format!("{before}{after}"), format!("{before}{c}{c}{after}")]
    });
    edits.chain([text.into()])
}
