//! Writes a JSON value: some of an object's keys, a few items, and values that suit their keys.
//! Each method gives the prefix after what it wrote, or `None` if the matcher refused.

use fake::rand::prelude::*;
use serde_json::{Value, json};

use super::faker::Faker;
use super::hints::{Hints, Outline};
use super::padding;
use super::prefix::Prefix;
use crate::pointer::first_value;

/// What may start a value, or end an array.
pub const STARTS: &[u8] = b"{[\"-0123456789tfn]";
/// From this depth or this many bytes on, what is optional is left out.
const FRUGAL: (usize, usize) = (5, 1500);
/// From this depth or this many bytes on, a value is the matcher's shortest.
const LIMIT: (usize, usize) = (12, 100_000);

/// Writes the value that stands under `key`. It is indented only if it starts the text.
pub fn write(at: &Prefix, key: &str, faker: &mut Faker, outline: &Outline) -> Option<Prefix> {
    let (hints, is_indented) = (outline.hints(&at.text), at.text.is_empty());
    let key = if key.is_empty() { hints.text("title") } else { key };
    Writer { faker, outline, is_indented, depth: 0, bytes: 0 }.value(at, hints, key)
}

struct Writer<'a> {
    faker: &'a mut Faker,
    outline: &'a Outline,
    is_indented: bool,
    depth: usize,
    /// The longest that the text has been. It never falls, so the work is bounded.
    bytes: usize,
}

impl<'a> Writer<'a> {
    fn value(&mut self, at: &Prefix, hints: Hints<'a>, key: &str) -> Option<Prefix> {
        self.bytes = self.bytes.max(at.text.len());
        let hints = hints.resolve(self.outline, self.is_past(FRUGAL), &mut self.faker.rng);
        let examples = ["examples", "example", "default"].into_iter().flat_map(|it| hints.all(it));
        let examples = examples.filter(|it| it.is_number() || it.is_string() && *it != "");
        let mut listed = Vec::from_iter(examples.filter(|_| self.faker.rng.random_ratio(2, 3)));
        listed.extend(hints.all("enum").chain(hints.all("const")));
        listed.shuffle(&mut self.faker.rng);
        if let Some(written) = listed.iter().find_map(|value| whole(at, &value.to_string())) {
            return Some(written);
        }
        let types = if self.is_past(LIMIT) { Vec::new() } else { self.types(&hints) };
        self.depth += 1;
        let written = types.into_iter().find_map(|kind| match kind {
            "object" => self.object(at.then("{")?, &hints, key),
            "array" => self.array(at.then("[")?, &hints, key),
            "string" => self.string(at, &hints, key),
            "number" => self.number(at, &hints, key),
            "boolean" => whole(at, &self.faker.rng.random::<bool>().to_string()),
            _ => whole(at, "null"),
        });
        self.depth -= 1;
        written.or_else(|| self.shortest(at, ""))
    }

    /// All types: first those that the schema names, and then those that it implies.
    fn types(&mut self, hints: &Hints) -> Vec<&'static str> {
        let mut named = Vec::from_iter(hints.all("type").filter_map(Value::as_str));
        named.shuffle(&mut self.faker.rng);
        named.sort_by_cached_key(|name| *name == "null" && self.faker.rng.random_ratio(3, 4));
        let implying = [("object", "properties"), ("array", "items"), ("number", "minimum")];
        named.extend(implying.iter().filter(|it| hints.all(it.1).count() > 0).map(|it| it.0));
        named.extend((self.depth == 0).then_some("object"));
        let mut types = vec!["string", "number", "boolean", "object", "array", "null"];
        let is_other = |name: &str, kind| name.replace("integer", "number") != kind;
        types.sort_by_key(|&kind| named.iter().take_while(|name| is_other(name, kind)).count());
        types
    }

    fn object(&mut self, mut at: Prefix, hints: &Hints<'a>, outer: &str) -> Option<Prefix> {
        let required = Vec::from_iter(hints.all("required").filter_map(Value::as_str));
        let declared = hints.all("properties").filter_map(Value::as_object).flatten();
        let mut unused = Vec::from_iter(declared.map(|(key, _)| key.as_str()));
        // Take fewer optional keys in a large or a deep object. `None` is a key to invent.
        let is_frugal = self.is_past(FRUGAL) && self.depth > 1;
        let share = if is_frugal { 0.0 } else { 8.0 / (self.depth * unused.len()) as f64 };
        let rng = &mut self.faker.rng;
        let is_wanted = |key: &mut _| required.contains(key) || rng.random_bool(share.min(0.7));
        let mut wanted = Vec::from_iter(unused.extract_if(.., is_wanted).map(Some));
        if wanted.is_empty() && !is_frugal {
            wanted = vec![unused.choose(rng).copied(); rng.random_range(1..=3)];
        }
        let names = hints.below(&["/propertyNames"]).resolve(self.outline, false, rng);
        loop {
            let (start, closed) = self.separator_or_end(&at, "}");
            let mut write = |key: Option<&str>| match key {
                Some(key) => start.as_ref()?.then(json!(key).to_string()),
                None => self.string(start.as_ref()?, &names, ""),
            };
            let next = (0..wanted.len()).find_map(|index| Some((write(wanted[index])?, index)));
            let after_key = match next {
                Some((after_key, index)) => {
                    wanted.remove(index);
                    after_key
                }
                None if closed.is_some() => return closed,
                // A key is missing. Under `minProperties` any may do, and the shortest is dull.
                None => {
                    let others = unused.iter().map(|key| Some(*key)).chain([None]);
                    let nearer = others.filter_map(write).find(|it| it.distance() < at.distance());
                    nearer.or_else(|| self.shortest(start.as_ref()?, "\""))?
                }
            };
            let key: String = serde_json::from_slice(&after_key.text[start?.text.len()..]).ok()?;
            at = self.member(&after_key, hints, outer, &key)?;
        }
    }

    /// Writes the colon and the value after `key`, in the object under the key `outer`.
    fn member(&mut self, at: &Prefix, hints: &Hints<'a>, outer: &str, key: &str) -> Option<Prefix> {
        let start = spaced(&spaced(at, "", |it| it.then(":"))?, " ", at_value)?;
        let has_email = !hints.below(&["/properties/email"]).is_empty();
        match (key, hints.member(key)) {
            ("arguments" | "parameters", inner) if inner.is_empty() => {
                self.value(&start, self.outline.hints(&start.text), key)
            }
            ("name", inner) if has_email || outer.is_empty() => self.value(&start, inner, "person"),
            ("name", inner) => self.value(&start, inner, &format!("{outer} name")),
            (_, inner) => self.value(&start, inner, key),
        }
    }

    fn array(&mut self, mut at: Prefix, hints: &Hints<'a>, key: &str) -> Option<Prefix> {
        let lengths = match self.depth {
            1 => 2..=5,
            _ if self.is_past(FRUGAL) => 0..=1,
            _ => usize::from(self.faker.rng.random_ratio(7, 8))..=3,
        };
        let tuple = hints.all("prefixItems").count().max(hints.all("items").count());
        let length = if tuple > 1 { tuple } else { self.faker.rng.random_range(lengths) };
        let least = hints.number(&["minItems"]).unwrap_or(0.0) as usize;
        let (outer_record, mut index) = (self.faker.record, 0);
        loop {
            let (start, closed) = self.separator_or_end(&at, "]");
            let Some(start) = start.filter(|_| index < length || closed.is_none()) else {
                self.faker.record = outer_record;
                return closed;
            };
            self.faker.record = self.faker.rng.random();
            let pointers = [&format!("/prefixItems/{index}"), &format!("/items/{index}"), "/items"];
            let item = self.value(&start, hints.below(&pointers), key);
            let item = item.filter(|it| index < length.max(least) || it.distance() < at.distance());
            at = item.or_else(|| self.shortest(&start, ""))?;
            index += 1;
        }
    }

    fn string(&mut self, at: &Prefix, hints: &Hints, key: &str) -> Option<Prefix> {
        at.then("\"")?;
        let quoted = |text: &str| at.then(json!(text).to_string());
        let is_telling = |it: &&str| ["email", "url", "date", "city", "country"].contains(it);
        let description = hints.text("description").to_lowercase();
        let described = description.split([' ', ',', '.']).take(5).find(is_telling).unwrap_or("");
        // The second try is for `uniqueItems`.
        let topics = [hints.text("format"), key, described, key];
        let mut texts = Vec::from_iter(topics.into_iter().filter_map(|it| self.faker.text(it)));
        let most = hints.number(&["maxLength"]).unwrap_or(f64::MAX) as usize;
        texts.extend((0..2).map(|_| self.faker.word().chars().take(most).collect()));
        if hints.is_empty() || !hints.text("pattern").is_empty() {
            texts.extend(self.faker.shapes());
        }
        let slug = |text: &str| text.to_lowercase().replace(' ', "-");
        let written = texts.iter().find_map(|text| quoted(text).or_else(|| quoted(&slug(text))));
        written.or_else(|| self.shortest(at, "\""))
    }

    fn number(&mut self, at: &Prefix, hints: &Hints, key: &str) -> Option<Prefix> {
        let least = hints.number(&["minimum", "exclusiveMinimum"]).unwrap_or(f64::MIN);
        let most = hints.number(&["maximum", "exclusiveMaximum"]).unwrap_or(f64::MAX);
        let steps = [hints.number(&["multipleOf"]), Some(1.0)].repeat(4).into_iter();
        steps.map(|step| self.faker.number(key, (least, most), step)).find_map(|it| whole(at, &it))
    }

    /// The matcher's own choice of a value that starts with `opener`.
    fn shortest(&mut self, at: &Prefix, opener: &str) -> Option<Prefix> {
        let start = at.then(opener)?;
        let completion = start.completion()?;
        let length = first_value(&[opener.as_bytes(), &completion].concat())?.len() - opener.len();
        padding::vary(&start, &completion, length, self.faker)
    }

    /// The start of a container's next entry, and the container's end, where each may come.
    fn separator_or_end(&self, at: &Prefix, bracket: &str) -> (Option<Prefix>, Option<Prefix>) {
        let is_empty = matches!(at.text.last(), Some(b'{' | b'['));
        let line = |depth| self.is_indented.then(|| format!("\n{}", "  ".repeat(depth)));
        let comma = if is_empty { Some(at.clone()) } else { spaced(at, "", |it| it.then(",")) };
        let gap = line(self.depth).unwrap_or(if is_empty { "" } else { " " }.into());
        let start = comma.and_then(|comma| spaced(&comma, &gap, at_value));
        let gap = line(self.depth - 1).filter(|_| !is_empty).unwrap_or_default();
        (start.filter(|_| self.bytes < LIMIT.1), spaced(at, &gap, |it| it.then(bracket)))
    }

    fn is_past(&self, (depth, bytes): (usize, usize)) -> bool {
        self.depth >= depth || self.bytes >= bytes
    }
}

/// Writes whitespace and then `next`. The whitespace is `usual`, or what the layout asks for.
fn spaced(at: &Prefix, usual: &str, next: impl Fn(Prefix) -> Option<Prefix>) -> Option<Prefix> {
    let after = |gap| next(at.then(gap)?.then_forced(u8::is_ascii_whitespace));
    [usual, "", " ", "\n"].into_iter().find_map(after)
}

fn at_value(at: Prefix) -> Option<Prefix> {
    (!at.is_followed_only_by(b"]}")).then_some(at)
}

/// Writes a value that must be whole: `1` may only be the start of `15`.
fn whole(at: &Prefix, text: &str) -> Option<Prefix> {
    let may_end = |it: &Prefix| it.next_bytes().iter().any(|byte| b",}]\n ".contains(byte));
    at.then(text).filter(|it| may_end(it) || it.is_complete())
}
