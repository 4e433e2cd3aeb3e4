//! `maskwright trace`: a document token by token, as an engine would see it.

use std::collections::VecDeque;

use anstyle::{AnsiColor, Style};
use maskwright::{CompiledGrammar, GrammarMatcher};
use serde_json::{Value, json};

use crate::arguments::Preset;
use crate::constraint_file::ConstraintFile;
use crate::diagnostic::Diagnostic;
use crate::document::{Document, Verdict};
use crate::report::Report;
use crate::tokenizer::{Specials, Tokenizer};

/// The most characters of a forced span that a row shows.
const SPAN_WIDTH: usize = 48;

struct Step<'a> {
    /// `None` for the stop token.
    token: Option<(u32, &'a [u8])>,
    offset: usize,
    /// How many tokens the mask held.
    allowed: u32,
    /// The forced span that starts here, if one does.
    forced_text: Vec<u8>,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Chosen,
    /// An engine may append it without asking the model.
    Forced,
    Rejected,
}

pub fn run(
    constraint: &ConstraintFile,
    tokenizer: &Tokenizer,
    preset: Preset,
    document: Document,
) -> Result<Report, Diagnostic> {
    let compiler = constraint.compiler(Some(tokenizer))?;
    let grammar = constraint.compile(&compiler, preset)?;
    let verdict = document.judge(&grammar, Some(tokenizer))?;
    let steps = replay(&grammar, tokenizer, &verdict)?;
    let mut report = constraint.report(grammar.warnings());
    report.say(&table(&steps));
    report.set("steps", Value::from_iter(steps.iter().map(Step::to_json)));
    match verdict.rejection(constraint) {
        Some(rejection) if verdict.is_refused_by_option() && preset != Preset::Spec => {
            report.reject(
                &rejection.help("--preset spec, with no --layout, takes every valid document"),
            );
        }
        Some(rejection) => report.reject(&rejection),
        None => {
            let forced = steps.iter().filter(|step| step.role == Role::Forced).count();
            report
                .pass(&format!("{forced} of {} steps are forced, and need no model", steps.len()));
        }
    }
    Ok(report)
}

fn replay<'a>(
    grammar: &CompiledGrammar,
    tokenizer: &'a Tokenizer,
    verdict: &Verdict,
) -> Result<Vec<Step<'a>>, Diagnostic> {
    let mut matcher = GrammarMatcher::new(grammar);
    let mut mask = vec![0; grammar.vocabulary().mask_words()];
    let (mut steps, mut forced_tokens) = (Vec::new(), VecDeque::new());
    let (mut offset, mut forced_until) = (0, 0);
    let stop = matcher.stop_tokens()[0];
    for token in verdict.tokens.iter().copied().map(Some).chain([None]) {
        matcher.fill_next_token_bitmask(&mut mask).map_err(|error| {
            Diagnostic::new(format!("there is no mask at byte {offset}: {error}"))
        })?;
        let allowed = mask.iter().map(|word| word.count_ones()).sum();
        let forced_text = if offset >= forced_until { matcher.forced_bytes() } else { Vec::new() };
        forced_until = forced_until.max(offset + forced_text.len());
        if forced_tokens.is_empty() {
            let encode =
                if steps.is_empty() { Tokenizer::encode_output } else { Tokenizer::encode };
            let encode = |text: &str| encode(tokenizer, text, Specials::AsText).unwrap_or_default();
            forced_tokens.extend(matcher.forced_tokens(encode));
        }
        let id = token.unwrap_or(stop);
        let role = match (matcher.accept_token(id), forced_tokens.pop_front() == Some(id)) {
            (Err(_), _) => Role::Rejected,
            (Ok(()), true) => Role::Forced,
            (Ok(()), false) => Role::Chosen,
        };
        if role != Role::Forced {
            forced_tokens.clear();
        }
        let token =
            token.map(|id| (id, tokenizer.vocabulary.bytes_in_output(id, steps.is_empty())));
        steps.push(Step { token, offset, allowed, forced_text, role });
        offset += token.map_or(0, |(_, bytes)| bytes.len());
        if role == Role::Rejected || matcher.is_stopped() {
            break;
        }
    }
    Ok(steps)
}

fn table(steps: &[Step]) -> String {
    let shown = |step: &Step| step.token.map_or("(stop)".into(), |(_, bytes)| visible(bytes));
    let width = steps.iter().map(|step| shown(step).chars().count()).fold(5, usize::max).min(24);
    let bold = Style::new().bold();
    let mut table =
        format!("{bold}     id  allowed  {:width$}            forced text{bold:#}\n", "token");
    for step in steps {
        let (style, role) = match step.role {
            Role::Chosen => (Style::new(), ""),
            Role::Forced => (AnsiColor::Cyan.on_default(), "forced"),
            Role::Rejected => (AnsiColor::Red.on_default().bold(), "rejected"),
        };
        let id = step.token.map(|(id, _)| id.to_string()).unwrap_or_default();
        let mut span = visible(&step.forced_text);
        if let Some((end, _)) = span.char_indices().nth(SPAN_WIDTH) {
            span.replace_range(end.., "…");
        }
        let row = format!("{id:>7}  {:>7}  {:width$}  {role:8}  {span}", step.allowed, shown(step));
        table += &format!("{style}{}{style:#}\n", row.trim_end());
    }
    table
}

/// The bytes with spaces, control characters and parts of characters made visible.
fn visible(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ' ' => text.push('·'),
                _ if character.is_control() => text.extend(character.escape_default()),
                _ => text.push(character),
            }
        }
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text
}

impl Step<'_> {
    fn to_json(&self) -> Value {
        json!({
            "id": self.token.map(|(id, _)| id),
            "text": self.token.map(|(_, bytes)| String::from_utf8_lossy(bytes)),
            "offset": self.offset,
            "allowed": self.allowed,
            "forced": self.role == Role::Forced,
            "forced_text": String::from_utf8_lossy(&self.forced_text),
            "rejected": self.role == Role::Rejected,
        })
    }
}
