//! Writes a JSON value: some of an object's keys, a few items, and values that suit their keys.

use fastrand::Rng;
use serde_json::Value;

use super::hints::{Hints, Outline};
use super::pen::Pen;
use super::prose::{self, Purpose};
use super::topics::{Label, Range};
use super::words::{self, Scene, Text};
use crate::pointer::first_value;

/// From this depth or this many bytes on, what is optional is left out.
const FRUGAL_DEPTH: usize = 4;
const FRUGAL_BYTES: usize = 1500;
/// From this depth on, a value is the matcher's shortest.
const MAX_DEPTH: usize = 12;
/// From this many bytes on, the matcher completes the whole text.
const MAX_BYTES: usize = 100_000;

/// Writes a value that is the whole text, with indents. `false` means that it gave up.
pub fn document(pen: &mut Pen, rng: &mut Rng, outline: &Outline) -> bool {
    let hints = outline.hints(pen.text());
    let title = hints.get("title").and_then(Value::as_str).unwrap_or_default();
    Writer::new(pen, rng, outline, true).value(hints, &Label::default().then(title))
}

/// Writes the object or array that `bracket` opens, on one line, as a part of a larger text.
pub fn inline(pen: &mut Pen, rng: &mut Rng, outline: &Outline, bracket: u8) -> bool {
    let (hints, label) = (outline.hints(pen.text()).settle(rng, false), Label::default());
    let mut writer = Writer::new(pen, rng, outline, false);
    writer.pen.write([bracket])
        && if bracket == b'{' {
            writer.object(&hints, &label)
        } else {
            writer.array(&hints, &label)
        }
}

struct Writer<'w, 'p> {
    pen: &'w mut Pen<'p>,
    rng: &'w mut Rng,
    outline: &'w Outline,
    is_indented: bool,
    depth: usize,
    scene: Scene,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Object,
    Array,
    String,
    Number,
    Boolean,
    Null,
}

impl<'w, 'p> Writer<'w, 'p> {
    fn new(
        pen: &'w mut Pen<'p>,
        rng: &'w mut Rng,
        outline: &'w Outline,
        is_indented: bool,
    ) -> Self {
        let scene = Scene::new(rng);
        Self { pen, rng, outline, is_indented, depth: 0, scene }
    }

    fn value(&mut self, hints: Hints, label: &Label) -> bool {
        if self.depth >= MAX_DEPTH {
            return self.shortest();
        }
        let is_frugal = self.is_frugal();
        let hints = hints.settle(self.rng, is_frugal);
        let mut choices = hints.listed("enum");
        choices.extend(hints.all("const"));
        self.rng.shuffle(&mut choices);
        if choices.iter().any(|choice| self.scalar(choice.to_string())) || self.example(&hints) {
            return true;
        }
        for kind in self.types(&hints, label) {
            let is_written = match kind {
                Type::Object if self.pen.write("{") => return self.object(&hints, label),
                Type::Array if self.pen.write("[") => return self.array(&hints, label),
                Type::Object | Type::Array => false,
                Type::String => self.string(&hints, label),
                Type::Number => self.number(&hints, label),
                Type::Boolean => {
                    let first = self.rng.bool();
                    self.scalar(first.to_string()) || self.scalar((!first).to_string())
                }
                Type::Null => self.scalar("null"),
            };
            if is_written {
                return true;
            }
        }
        self.shortest()
    }

    /// Now and then, a string or a number that the schema itself shows.
    fn example(&mut self, hints: &Hints) -> bool {
        let mut examples = hints.listed("examples");
        examples.extend(hints.all("example").chain(hints.all("default")));
        examples.retain(|value| value.is_number() || value.as_str().is_some_and(|s| !s.is_empty()));
        self.rng.u8(..3) > 0
            && self.rng.choice(examples).is_some_and(|example| self.scalar(example.to_string()))
    }

    /// All types, the likeliest first.
    fn types(&mut self, hints: &Hints, label: &Label) -> Vec<Type> {
        let named = hints.listed("type").into_iter().filter_map(|name| Type::named(name.as_str()?));
        let mut types = Vec::from_iter(named);
        self.rng.shuffle(&mut types);
        if self.rng.u8(..4) > 0 {
            types.sort_by_key(|kind| *kind == Type::Null);
        }
        let implied = [
            (
                Type::Object,
                &["properties", "required", "additionalProperties", "patternProperties"][..],
            ),
            (Type::Array, &["items", "prefixItems", "contains", "minItems"]),
            (Type::String, &["pattern", "format", "minLength", "maxLength"]),
            (Type::Number, &["minimum", "maximum", "multipleOf"]),
        ];
        let is_implied = |keywords: &[&str]| keywords.iter().any(|word| hints.get(word).is_some());
        types.extend(implied.iter().filter(|(_, words)| is_implied(words)).map(|(kind, _)| kind));
        types.extend((self.depth == 0).then_some(Type::Object));
        types.extend(label.range().filter(|_| label.text().is_none()).map(|_| Type::Number));
        types.extend([Type::String, Type::Number, Type::Boolean]);
        types.extend([Type::Object, Type::Array, Type::Null]);
        types
    }

    fn object(&mut self, hints: &Hints, label: &Label) -> bool {
        let declared = hints.keys();
        let mut wanted = self.some_keys(&declared);
        let mut invented =
            if declared.is_empty() && !self.is_frugal() { self.rng.usize(1..=3) } else { 0 };
        self.depth += 1;
        let mut is_first = true;
        let is_closed = loop {
            let before = self.pen.mark();
            let mut key = None;
            if self.separator(is_first) {
                let taken = wanted.iter().position(|key| self.pen.write(quoted(key)));
                key = taken.map(|index| wanted.remove(index).to_owned());
                if key.is_none() && invented > 0 {
                    invented -= 1;
                    key = self.invented_key(hints);
                }
            }
            if key.is_none() {
                self.pen.back_to(before);
                if self.close("}", is_first) {
                    break true;
                }
                key = self.separator(is_first).then(|| self.needed_key(hints, &declared)).flatten();
            }
            if !key.is_some_and(|key| self.member(hints, label, &key)) {
                break false;
            }
            is_first = false;
        };
        self.depth -= 1;
        is_closed
    }

    /// The required keys and some others: fewer in a large or a deep object.
    fn some_keys<'k>(&mut self, declared: &[(&'k str, bool)]) -> Vec<&'k str> {
        let optional = declared.iter().filter(|(_, is_required)| !is_required).count();
        let percent =
            if self.is_frugal() { 0 } else { 70.min(800 / (1 + self.depth) / optional.max(1)) };
        let is_taken =
            |(_, is_required): &&(&str, bool)| *is_required || self.rng.usize(..100) < percent;
        let mut keys = Vec::from_iter(declared.iter().filter(is_taken).map(|(key, _)| *key));
        if keys.is_empty() && self.depth <= FRUGAL_DEPTH {
            keys.extend(self.rng.choice(declared).map(|(key, _)| *key));
        }
        keys
    }

    fn member(&mut self, hints: &Hints, label: &Label, key: &str) -> bool {
        let mut inner = hints.member(key);
        if inner.is_empty() && matches!(key, "arguments" | "parameters") {
            inner = self.outline.hints(self.pen.text());
        }
        let is_person =
            key == "name" && hints.all("properties").any(|keys| keys.get("email").is_some());
        let label = if is_person { label.then("person") } else { label.then(key) };
        self.token("", ":") && self.blanks(" ", is_at_value) && self.value(inner, &label)
    }

    /// A key of the writer's own, as for a map.
    fn invented_key(&mut self, hints: &Hints) -> Option<String> {
        let start = self.pen.text().len();
        let names = hints.names().settle(self.rng, false);
        let is_map = ["additionalProperties", "patternProperties", "propertyNames"]
            .iter()
            .any(|keyword| hints.all(keyword).any(Value::is_object));
        let is_written = (!is_map && (0..4).any(|_| self.pen.write(quoted(words::key(self.rng)))))
            || self.string(&names, &Label::default());
        is_written.then(|| serde_json::from_slice(&self.pen.text()[start..]).ok())?
    }

    /// A key that brings the object nearer to its end.
    fn needed_key(&mut self, hints: &Hints, declared: &[(&str, bool)]) -> Option<String> {
        let rest = self.pen.rest()?;
        let shortest: String = serde_json::from_slice(first_value(&rest)?).ok()?;
        // Where any key will do, as under `minProperties`, the shortest is a poor one.
        if declared.iter().all(|(key, _)| *key != shortest) {
            let (before, least) =
                (self.pen.mark(), self.pen.peek(quoted(&shortest), Pen::distance)?);
            let unused = declared.iter().find(|(key, _)| self.pen.write(quoted(key)));
            let key = unused.map(|(key, _)| key.to_string()).or_else(|| self.invented_key(hints));
            if key.is_some() && self.pen.distance() <= least {
                return key;
            }
            self.pen.back_to(before);
        }
        self.pen.write(quoted(&shortest)).then_some(shortest)
    }

    fn array(&mut self, hints: &Hints, label: &Label) -> bool {
        let lengths: &[usize] = match self.depth {
            _ if self.is_frugal() => &[0, 1],
            0 => &[2, 3, 3, 4, 5],
            1 => &[0, 1, 1, 2, 2, 2, 2, 3, 3, 4],
            _ => &[0, 1, 1, 1, 1, 2, 2, 3],
        };
        let tuple = hints.get("prefixItems").or(hints.get("items")).and_then(Value::as_array);
        let length = tuple.map_or(lengths[self.rng.usize(..lengths.len())], Vec::len);
        let least = hints.number("minItems").unwrap_or(0.0) as usize;
        let outer = self.scene;
        self.depth += 1;
        let mut index = 0;
        let is_closed = loop {
            let is_first = index == 0;
            if index >= length && self.close("]", is_first) {
                break true;
            }
            let before = self.pen.mark();
            if !self.separator(is_first) {
                self.pen.back_to(before);
                break self.close("]", is_first);
            }
            self.scene = Scene::new(self.rng);
            let is_written = match index < length.max(least) {
                true => self.value(hints.item(index), label),
                false => self.needed_item(hints.contained(), label),
            };
            if !is_written {
                break false;
            }
            index += 1;
        };
        self.depth -= 1;
        self.scene = outer;
        is_closed
    }

    /// An item that brings the array nearer to its end.
    fn needed_item(&mut self, hints: Hints, label: &Label) -> bool {
        let (before, distance) = (self.pen.mark(), self.pen.distance());
        self.value(hints, label) && self.pen.distance() < distance || {
            self.pen.back_to(before);
            self.shortest()
        }
    }

    fn string(&mut self, hints: &Hints, label: &Label) -> bool {
        if !self.pen.allows("\"") {
            return false;
        }
        let format = hints.get("format").and_then(Value::as_str).and_then(Text::of_format);
        let topic = label.text().or_else(|| Label::described(hints.get("description")?.as_str()?));
        let kinds = [format, format, topic, topic].into_iter().flatten();
        let mut scene = self.scene;
        scene.year += label.years_later();
        for kind in kinds.chain([Text::Word, Text::Word, Text::Phrase]) {
            let text = kind.draw(scene, self.rng);
            let slug = text.to_lowercase().replace(' ', "-");
            if self.pen.write(quoted(&text)) || self.pen.write(quoted(&slug)) {
                return true;
            }
            // The text may be taken, under `uniqueItems`.
            scene = Scene::new(self.rng);
        }
        let length = |keyword| hints.number(keyword).map(|length| length as usize);
        let least = length("minLength").unwrap_or(0).min(MAX_BYTES);
        let mut others = Vec::new();
        if hints.is_empty() || hints.get("pattern").is_some() {
            others.extend(Text::SHAPED.iter().map(|kind| kind.draw(self.scene, self.rng)));
        }
        others.push(words::sized(topic, self.scene, self.rng, least, length("maxLength")));
        let (rng, outline) = (&mut *self.rng, self.outline);
        others.iter().any(|text| self.pen.write(quoted(text)))
            || self.pen.attempt(|pen| {
                pen.write("\"")
                    && prose::write(pen, rng, outline, Purpose::String)
                    && pen.write("\"")
            })
    }

    fn number(&mut self, hints: &Hints, label: &Label) -> bool {
        let bound = |keywords: [&str; 2]| keywords.into_iter().find_map(|word| hints.number(word));
        let (low, high) =
            (bound(["minimum", "exclusiveMinimum"]), bound(["maximum", "exclusiveMaximum"]));
        let usual = label.range().unwrap_or_else(|| {
            let is_real = hints.listed("type").contains(&&Value::from("number"));
            Range::new(1.0, 100.0, usize::from(is_real && self.rng.bool()))
        });
        let (range, step) = (usual.within(low, high), hints.number("multipleOf"));
        (0..8).any(|_| {
            let number = range.draw(self.rng, step);
            let whole = number.split('.').next().filter(|whole| *whole != "-0").unwrap_or("0");
            self.scalar(&number) || self.scalar(whole)
        }) || [low, high].into_iter().flatten().any(|bound| self.scalar(bound.to_string()))
    }

    /// The matcher's own choice of a value.
    fn shortest(&mut self) -> bool {
        let rest = self.pen.rest().unwrap_or_default();
        first_value(&rest).is_some_and(|value| self.pen.write(value))
    }

    /// Writes a value that must be whole: `1` may only be the start of `15`.
    fn scalar(&mut self, text: impl AsRef<str>) -> bool {
        let may_end = |pen: &mut Pen| {
            pen.can_stop() || [",", "}", "]", "\n", " "].iter().any(|end| pen.allows(end))
        };
        self.pen.attempt(|pen| pen.write(text.as_ref()) && may_end(pen))
    }

    /// Writes what stands before a member or an item, if one may come.
    fn separator(&mut self, is_first: bool) -> bool {
        self.pen.text().len() < MAX_BYTES
            && (is_first || self.token("", ","))
            && self.blanks(&self.gap(self.depth, is_first), is_at_value)
    }

    fn close(&mut self, bracket: &str, is_empty: bool) -> bool {
        let gap = if is_empty { String::new() } else { self.gap(self.depth - 1, true) };
        self.token(&gap, bracket)
    }

    fn token(&mut self, gap: &str, token: &str) -> bool {
        self.blanks(gap, |pen| pen.write(token))
    }

    /// Writes blanks after which `then` succeeds: `gap`, or what the constraint's layout asks for.
    fn blanks(&mut self, gap: &str, then: impl Fn(&mut Pen) -> bool) -> bool {
        [gap, "", " ", "\n"].into_iter().any(|gap| {
            self.pen.attempt(|pen| {
                pen.write(gap)
                    && (then(pen)
                        || pen.write_forced(|byte| byte.is_ascii_whitespace()) && then(pen))
            })
        })
    }

    /// The blanks beside a bracket, or after a comma.
    fn gap(&self, depth: usize, is_at_bracket: bool) -> String {
        match (self.is_indented, is_at_bracket) {
            (true, _) => format!("\n{}", "  ".repeat(depth)),
            (false, true) => String::new(),
            (false, false) => " ".into(),
        }
    }

    fn is_frugal(&self) -> bool {
        self.depth >= FRUGAL_DEPTH || self.pen.text().len() >= FRUGAL_BYTES
    }
}

impl Type {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "object" => Self::Object,
            "array" => Self::Array,
            "string" => Self::String,
            "number" | "integer" => Self::Number,
            "boolean" => Self::Boolean,
            "null" => Self::Null,
            _ => return None,
        })
    }
}

fn is_at_value(pen: &mut Pen) -> bool {
    !pen.next_bytes().are_among(b"]}")
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
