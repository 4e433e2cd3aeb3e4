//! A document, and a grammar's verdict on it.

use std::cmp::Reverse;
use std::path::Path;

use maskwright::{Cause, CompiledGrammar, Explanation, GrammarMatcher};

use crate::constraint_file::ConstraintFile;
use crate::diagnostic::Diagnostic;
use crate::input;
use crate::kind::Kind;
use crate::source::Source;
use crate::tokenizer::{Specials, Tokenizer};

/// The texts that a file may stand for. An editor adds a final newline and may write CRLF, but a
/// grammar may also ask for either.
pub struct Document {
    name: String,
    /// The cleanest first.
    variants: Vec<String>,
}

pub struct Verdict {
    /// The variant that passed, or else the one that came furthest.
    pub source: Source,
    /// With a tokenizer, the tokens up to and including a refused one.
    pub tokens: Vec<u32>,
    pub refusal: Option<Explanation>,
}

impl Document {
    pub fn read(
        path: &Path,
        constraint: &ConstraintFile,
        is_exact: bool,
    ) -> Result<Self, Diagnostic> {
        let Source { name, text } = input::read(path)?;
        let unix = text.replace("\r\n", "\n");
        let unended = |text: &str| {
            let line = text.strip_suffix("\r\n").or(text.strip_suffix('\n'));
            line.unwrap_or(text).to_owned()
        };
        let mut variants = match constraint.kind {
            _ if is_exact => vec![text],
            Kind::Schema => vec![unix.trim_end_matches('\n').into()],
            _ if unix == text => vec![unended(&text), text],
            _ => vec![unended(&unix), unix, unended(&text), text],
        };
        variants.dedup();
        Ok(Self { name, variants })
    }

    pub fn judge(
        &self,
        grammar: &CompiledGrammar,
        tokenizer: Option<&Tokenizer>,
    ) -> Result<Verdict, Diagnostic> {
        let mut rejections = Vec::new();
        for text in &self.variants {
            let mut matcher = GrammarMatcher::new(grammar);
            let mut tokens = Vec::new();
            let refusal = match tokenizer {
                Some(tokenizer) => feed(&mut matcher, text, tokenizer, &mut tokens)?,
                None => matcher
                    .accept_bytes(text.as_bytes())
                    .err()
                    .and_then(|_| matcher.explain_bytes(text.as_bytes())),
            };
            let refusal = refusal.or_else(|| matcher.explain_stop());
            let source = Source { name: self.name.clone(), text: text.clone() };
            let verdict = Verdict { source, tokens, refusal };
            if verdict.refusal.is_none() {
                return Ok(verdict);
            }
            rejections.push(verdict);
        }
        let progress =
            |verdict: &Verdict| Reverse(verdict.refusal.as_ref().map(|at| (at.line, at.column)));
        Ok(rejections.into_iter().min_by_key(progress).expect("a document has a variant"))
    }
}

impl Verdict {
    /// Why the document was rejected, with carets into it and into the constraint.
    pub fn rejection(&self, constraint: &ConstraintFile) -> Option<Diagnostic> {
        let refusal = self.refusal.as_ref()?;
        let label =
            if refusal.pointer.as_deref().is_some_and(|at| !at.is_empty()) { "at" } else { "" };
        let mut diagnostic = Diagnostic::new(&refusal.message)
            .at(&self.source, refusal.offset..refusal.offset, label)
            .pointer(refusal.pointer.as_deref());
        if let Some(location) = refusal.location.as_ref().filter(|at| **at != Default::default()) {
            let rule = refusal.rule.as_ref().map(|rule| format!("in the rule {rule}"));
            diagnostic = constraint.point(diagnostic, location, &rule.unwrap_or_default());
        }
        Some(diagnostic)
    }

    /// Whether the schema allows the text, and only the preset or the layout does not.
    pub fn is_refused_by_option(&self) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| matches!(refusal.cause, Cause::JsonOption(_)))
    }
}

/// Accepts the tokens of `text`, and explains the first that is refused.
fn feed(
    matcher: &mut GrammarMatcher,
    text: &str,
    tokenizer: &Tokenizer,
    fed: &mut Vec<u32>,
) -> Result<Option<Explanation>, Diagnostic> {
    let mut pending = tokenizer.encode_output(text, Specials::AsTokens)?;
    pending.reverse();
    let mut offset = 0;
    while let Some(token) = pending.pop() {
        let bytes = tokenizer.vocabulary.bytes_in_output(token, fed.is_empty());
        // In a string, `<|endoftext|>` is only text.
        if tokenizer.vocabulary.is_special(token)
            && !matcher.allows_token(token)
            && matcher.clone().accept_bytes(bytes).is_ok()
            && let spelled = tokenizer.encode(&String::from_utf8_lossy(bytes), Specials::AsText)?
            && spelled != [token]
        {
            pending.extend(spelled.into_iter().rev());
            continue;
        }
        fed.push(token);
        if matcher.accept_token(token).is_err() {
            // The text after the token makes for a better message.
            let in_text = matcher.explain_bytes(&text.as_bytes()[offset..]);
            let is_here = |refusal: &Explanation| refusal.offset < offset + bytes.len();
            return Ok(in_text.filter(is_here).or_else(|| matcher.explain_token(token)));
        }
        offset += bytes.len();
    }
    Ok(None)
}
