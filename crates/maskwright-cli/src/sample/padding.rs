//! Makes the matcher's completion look like data. A completion is padded with the lowest letter
//! or digit, so each run of one character is swapped for words or random characters, if the rest of
//! the completion can still follow.
//!
//! ```text
//! [A-Z][a-z]+-[0-9]{4}   Aa-0000   ->   Portal-6759
//! ```

use fake::rand::prelude::*;
use heck::ToTitleCase;

use super::faker::Faker;
use super::prefix::Prefix;

/// Each run is checked against the whole completion, so only this many are swapped.
const MAX_RUNS: usize = 100;

/// Writes the first `length` bytes of the `completion` of `start`, with its padding swapped.
pub fn vary(start: &Prefix, completion: &[u8], length: usize, faker: &mut Faker) -> Option<Prefix> {
    let characters = Vec::from_iter(str::from_utf8(&completion[..length]).ok()?.chars());
    let (mut prefix, mut done) = (start.clone(), 0);
    for run in characters.chunk_by(char::eq_ignore_ascii_case).take(MAX_RUNS) {
        let original = String::from_iter(run);
        done += original.len();
        let fits = |new: &Prefix| new.then(&completion[done..]).is_some_and(|it| it.is_complete());
        let words = std::iter::repeat_with(|| faker.word() + " ").flat_map(String::into_bytes);
        let words = String::from_iter(words.take(run.len().max(2)).map(char::from));
        let texts = [faker.word(), words.clone(), words.replace(' ', "s")];
        let cased = texts.into_iter().flat_map(|it| [it.clone(), it.to_title_case()]);
        let swapped = cased.filter_map(|text| prefix.then(text)).find(fits).or_else(|| {
            let next = |at: Prefix, old: &char| character(&at, old.is_ascii(), faker);
            run.iter().try_fold(prefix.clone(), next).filter(fits)
        });
        prefix = swapped.or_else(|| prefix.then(original))?;
    }
    prefix.then(&completion[done..length])
}

/// Writes the completion up to where other bytes may come next. `None` if it is empty.
pub fn skip(start: &Prefix, faker: &mut Faker) -> Option<Prefix> {
    let (completion, next) = (start.completion().filter(|it| !it.is_empty())?, start.next_bytes());
    let mut heads = (1..MAX_RUNS).filter_map(|end| str::from_utf8(completion.get(..end)?).ok());
    let head = heads.find(|head| start.then(head).is_some_and(|it| it.next_bytes() != next));
    vary(start, &completion, head.map_or(completion.len(), str::len), faker)
}

/// Writes a random letter or digit. Beyond ASCII, it is from where the allowed ones are densest.
pub fn character(start: &Prefix, is_ascii: bool, faker: &mut Faker) -> Option<Prefix> {
    let mut prefix = start.clone();
    loop {
        let mut bytes = prefix.next_bytes();
        bytes.retain(|byte| if is_ascii { byte.is_ascii_alphanumeric() } else { !byte.is_ascii() });
        let drawn = bytes.sample(&mut faker.rng, if is_ascii { 1 } else { 8 });
        let density = |at: &Prefix| at.count_next(|byte| byte & 0xC0 == 0x80);
        prefix = drawn.filter_map(|byte| prefix.then([*byte])).max_by_key(density)?;
        if let Ok(character) = str::from_utf8(&prefix.text[start.text.len()..]) {
            return character.chars().all(char::is_alphanumeric).then_some(prefix);
        }
    }
}
