//! Writes the text of a regex or a grammar, a word or a punctuation mark at a time.
//!
//! The allowed bytes tell what may stand here. Where any letter will do, a word is written, and
//! where anything will, a sentence. At each step a few such moves are drawn, and the one with the
//! shortest completion wins. More are drawn as the text grows, which steers it to an end.

use fake::rand::prelude::*;
use heck::ToTitleCase;

use super::faker::Faker;
use super::hints::Outline;
use super::prefix::Prefix;
use super::{json, padding};
use crate::kind::Kind;

/// After this many moves, the matcher completes the text.
const MAX_MOVES: usize = 300;
/// The weight of a word or a number. Each of the many single bytes weighs about 1.
const LIKELY: f64 = 8.0;

/// A prefix one move further, and its weight.
type Move = (Prefix, f64);

pub fn write(start: &Prefix, faker: &mut Faker, outline: &Outline, kind: Kind) -> Prefix {
    // A regex may spell out a date, an e-mail address or the like.
    let whole = |text: &str| start.then(text).filter(Prefix::is_complete);
    let is_loose = whole("word").or(whole("12")).is_some();
    if let Some(text) = faker.shapes().iter().find_map(|text| whole(text).filter(|_| !is_loose)) {
        return text;
    }
    let length = faker.rng.random_range(if kind == Kind::Regex { 2..7 } else { 4..15 });
    let (mut at, mut choices, mut has_called) = (start.clone(), 0, false);
    let calls = Vec::from_iter(outline.lone_calls.iter().filter_map(|call| start.then(call)));
    if let Some(call) = calls.choose(&mut faker.rng).filter(|_| faker.rng.random_ratio(3, 4)) {
        at = call.clone();
    }
    for _ in 0..MAX_MOVES {
        let is_free = at.count_next(u8::is_ascii_graphic) >= 84;
        let is_enough = choices >= length || is_free && has_called && faker.rng.random_ratio(2, 3);
        if is_enough && at.is_complete() {
            break;
        }
        let is_in_word = at.text.last().is_some_and(u8::is_ascii_alphanumeric);
        if is_free && !is_in_word && !(has_called && at.is_complete()) {
            at = sentence(at, faker, outline);
            // What ends free text that could also have stopped opens a tool call or a tag.
            has_called |= at.is_complete();
        }
        let moves = if is_free { exits(&at, outline) } else { moves(&at, faker, outline) };
        choices += usize::from(moves.len() > 1 || at.is_complete());
        let drawn = moves.sample_weighted(&mut faker.rng, 1 + 2 * choices / length, |it| it.1);
        let best = drawn.into_iter().flatten().map(|it| &it.0).min_by_key(|it| it.distance());
        let Some(next) = best.cloned().or_else(|| padding::skip(&at, faker)) else { break };
        // A bracket is left to a move, which may write a whole JSON value.
        at = next.then_forced(|byte| !b"{[".contains(byte));
    }
    at
}

fn moves(at: &Prefix, faker: &mut Faker, outline: &Outline) -> Vec<Move> {
    let write = |text: &String| gap_before(at, text, false)?.then(text);
    let (key, word) = (key_before(at, outline), faker.word());
    let cased = [word.clone(), word.to_title_case(), word.to_uppercase()];
    let words = Vec::from_iter(faker.text(&key).into_iter().chain(cased));
    // In arithmetic, `2024-03-15` would be a subtraction. There a number has no fixed width.
    let mut numbers = if write(&"12345".into()).is_none() { faker.shapes() } else { Vec::new() };
    numbers.retain(|shape| shape.as_bytes()[0].is_ascii_digit());
    numbers.extend([None, Some(1.0)].map(|step| faker.number(&key, (f64::MIN, f64::MAX), step)));
    let name = words.iter().find_map(write).or_else(|| padding::character(at, false, faker));
    let likely = name.into_iter().chain(numbers.iter().find_map(write));
    let mut moves = Vec::from_iter(likely.map(|it| (it, LIKELY)));
    // A keyword comes with enough after it to show that it is no mere name: `if (count) {`.
    let sequels = ["", " _", " (_) {", " {", " ("].map(|sequel| sequel.replace('_', &word));
    let sequels = Vec::from_iter(sequels.iter().filter(|it| write(&(word.clone() + it)).is_none()));
    for keyword in outline.literals.iter().filter(|it| it.starts_with(char::is_alphabetic)) {
        let written = sequels.iter().find_map(|sequel| write(&format!("{keyword}{sequel}")));
        moves.extend(written.map(|it| (it, 2.0)));
    }
    moves.extend(at.next_specials().filter_map(|it| Some((at.then(it)?, 1.0))));
    moves.extend((b'!'..=b'~').filter_map(|byte| byte_move(at, byte, faker, outline)));
    // A gap can hide the way to the end: in DeepSeek V3's format, a line feed opens another call.
    if matches!(&moves[..], [(only, _)] if only.distance() > at.distance()) {
        moves.extend(padding::skip(at, faker).map(|it| (it, 1.0)));
    }
    moves
}

/// The move that writes `byte`, or the whole JSON value that it opens. A byte weighs less with use.
fn byte_move(at: &Prefix, byte: u8, faker: &mut Faker, outline: &Outline) -> Option<Move> {
    let start = gap_before(at, &char::from(byte).to_string(), true)?;
    let mut after = start.then([byte])?;
    let is_noise = match byte {
        // A word or a number covers these. In hexadecimal, the padding does.
        b'0'..=b'9' => start.count_next(u8::is_ascii_digit) > 1,
        b'a'..=b'z' => start.count_next(u8::is_ascii_alphanumeric) >= 16,
        b'A'..=b'Z' => start.count_next(|it| it.is_ascii_uppercase() || it.is_ascii_digit()) >= 16,
        // As `%` in `[a-z%]+`, it is one more letter.
        _ => [&start, &after].iter().all(|it| it.then([byte, byte, b'e', byte]).is_some()),
    };
    let entry_starts = if byte == b'{' { b"\"}" } else { json::STARTS };
    if b"{[".contains(&byte) && after.is_followed_only_by(entry_starts) {
        after = json::write(&start, &key_before(at, outline), faker, outline)?;
    }
    let uses = at.text.iter().filter(|it| **it == byte).count() as f64;
    (!is_noise).then_some((after, 0.2 + 1.0 / (1.0 + 2.0 * uses)))
}

fn sentence(at: Prefix, faker: &mut Faker, outline: &Outline) -> Prefix {
    let is_field = at.text.last().is_some_and(|byte| b"\"',|".contains(byte));
    let topics = [&*key_before(&at, outline), if is_field { "title" } else { "text" }, "status"];
    topics.iter().find_map(|topic| at.then(faker.text(topic)?)).unwrap_or(at)
}

/// The moves that end free text: they change what may come next, and a letter does not.
fn exits(at: &Prefix, outline: &Outline) -> Vec<Move> {
    let next = at.next_bytes();
    let is_free = |it: &Prefix| it.next_bytes() == next;
    let start = at.then("\n").filter(|it| is_free(it) && at.is_complete()).unwrap_or(at.clone());
    let marks = if at.then("e").iter().any(is_free) { "\n\"'`,;:|)]}<>*" } else { "" };
    let exits = marks.chars().map(String::from).chain(outline.literals.iter().cloned());
    let exits = exits.chain(at.next_specials()).filter_map(|it| start.then(it));
    exits.filter(|it| !is_free(it)).map(|it| (it, 1.0)).collect()
}

/// The prefix after the whitespace that a person would put before `text`, or else after any that
/// is allowed. A word runs into the last one only if it `may_join`.
fn gap_before(at: &Prefix, text: &str, may_join: bool) -> Option<Prefix> {
    let (last, first) = (at.text.last().copied().unwrap_or(b' '), text.as_bytes()[0]);
    let count = |brace: u8| at.text.iter().filter(|byte| **byte == brace).count();
    let depth = count(b'{').saturating_sub(count(b'}') + usize::from(first == b'}'));
    let line = format!("\n{}", "  ".repeat(depth));
    let is_tag_start = |pair: &[u8]| pair[0] == b'<' && pair[1].is_ascii_alphabetic();
    let has_tags = at.text.windows(2).any(|pair| is_tag_start(pair) || pair == b"\">");
    let usual = match (last, first) {
        (b' ' | b'\n' | b'(' | b'[' | b'.' | b'!', _) | (b'a'..=b'z', b'(' | b'[') => "",
        (_, b',' | b';' | b':' | b'.' | b')' | b']' | b'?') => "",
        (b'<' | b'>' | b'=' | b'&' | b'|', b'=' | b'&' | b'|') => "",
        (_, b'}') if at.text.iter().rfind(|byte| b"{\n".contains(byte)) == Some(&b'{') => "",
        (b';' | b'{' | b'}', _) => &line,
        (b'>', b'0'..=b'9') | (b'0'..=b'9', b'<') if has_tags => "",
        (b'>', _) | (_, b'<') if has_tags => "\n",
        (b'=', _) if at.text.iter().nth_back(1).is_some_and(u8::is_ascii_alphanumeric) => "",
        _ => " ",
    };
    let gaps = [usual, "", " ", "\n"].into_iter().filter(|gap| gap.as_bytes() != [last]);
    let gaps = gaps.filter(|gap| may_join || !gap.is_empty() || !last.is_ascii_alphanumeric());
    gaps.filter_map(|gap| at.then(gap)).find(|it| it.then(text).is_some())
}

/// The key that the text ends with, as in `City: ` or `<parameter=city>`, or an empty one.
fn key_before(at: &Prefix, outline: &Outline) -> String {
    if let Some(key) = outline.styled_key(&at.text) {
        return key.into();
    }
    let text = String::from_utf8_lossy(&at.text);
    let text = text.trim_end_matches([' ', '\n', '"']).strip_suffix([':', '=', '>']).unwrap_or("");
    let is_break = |it: char| !it.is_alphanumeric() && it != '_';
    text.trim_end_matches([' ', '"']).rsplit(is_break).next().unwrap_or_default().into()
}
