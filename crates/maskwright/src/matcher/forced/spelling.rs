//! Turns forced bytes into the tokens that the model's tokenizer would make of the whole text.

use super::run::{Run, next_bytes};
use crate::compiled::Compiled;
use crate::vocabulary::Vocabulary;

/// What a tokenizer sees before a run.
pub enum Lead {
    /// The end of the text so far.
    Text(Vec<u8>),
    /// The space that it puts before an output, and that decoding drops.
    DroppedSpace,
}

/// The tokens at the start of a run that do not depend on how the text goes on.
///
/// No longer token may span their end. Nor is that enough: a tokenizer that looks ahead splits an
/// indent one way before a digit and another way at the end. So the run is tokenised with two of its
/// possible continuations, which must agree.
pub fn safe_tokens(
    run: &Run,
    lead: &Lead,
    grammar: &Compiled,
    tokenize: &mut impl FnMut(&str) -> Vec<u32>,
) -> Vec<u32> {
    let vocabulary = &grammar.masker.vocabulary;
    let is_first = matches!(lead, Lead::DroppedSpace);
    let unspanned = |text: &[u8]| grammar.masker.len_before_crossing_tokens(text, &run.end);
    let safe = match lead {
        Lead::Text(_) => unspanned(&run.bytes),
        Lead::DroppedSpace => unspanned(&[b" ", &run.bytes[..]].concat()).saturating_sub(1),
    };
    if safe == 0 {
        return Vec::new();
    }
    let mut continuations = next_bytes(&run.end).map(|(byte, _)| byte);
    let [first, second] = [continuations.next(), continuations.next()].map(|next| {
        let text = [&run.bytes, next.as_slice()].concat();
        let tokens = match lead {
            // The model may have ended its last token where the tokenizer would not have.
            Lead::Text(context) => tokens_after(context, &text, vocabulary, tokenize)
                .or_else(|| tokens_after(&[], &text, vocabulary, tokenize)),
            Lead::DroppedSpace => first_tokens(&text, vocabulary, tokenize),
        };
        tokens.unwrap_or_default()
    });
    let agreed = first.into_iter().zip(second).map_while(|(a, b)| (a == b).then_some(a));
    let within_safe = agreed.enumerate().scan(safe, |room, (index, token)| {
        *room =
            room.checked_sub(vocabulary.bytes_in_output(token, is_first && index == 0).len())?;
        Some(token)
    });
    within_safe.collect()
}

/// The tokens of the whole characters of `text`, if they decode to that at the start of an output.
fn first_tokens(
    text: &[u8],
    vocabulary: &Vocabulary,
    tokenize: &mut impl FnMut(&str) -> Vec<u32>,
) -> Option<Vec<u32>> {
    let text = text.utf8_chunks().next()?.valid();
    let tokens = tokenize(text);
    let rest = tokens.iter().enumerate().try_fold(text.as_bytes(), |rest, (index, &token)| {
        rest.strip_prefix(vocabulary.bytes_in_output(token, index == 0))
    });
    rest?.is_empty().then_some(tokens)
}

/// The tokens of the whole characters of `text`, if one of them starts where `context` ends.
///
/// They are matched from the end, as some tokenizers put a space before the start.
fn tokens_after(
    context: &[u8],
    text: &[u8],
    vocabulary: &Vocabulary,
    tokenize: &mut impl FnMut(&str) -> Vec<u32>,
) -> Option<Vec<u32>> {
    let joined = [context, text].concat();
    let joined = joined.utf8_chunks().next()?.valid();
    let mut tokens = tokenize(joined);
    let (mut rest, mut first) = (joined.as_bytes(), tokens.len());
    while rest.len() > context.len() {
        first = first.checked_sub(1)?;
        rest = rest.strip_suffix(vocabulary.token_bytes(tokens[first])?)?;
    }
    (rest.len() == context.len()).then(|| tokens.split_off(first))
}
