//! What a key says about its value: `birth_date` is a date, and `age` is a small number.

use fastrand::Rng;

use super::words::Text;

/// The words of a value's key, and those of the key above it.
#[derive(Default)]
pub struct Label {
    own: Vec<String>,
    outer: Vec<String>,
}

/// Plausible numbers.
#[derive(Clone, Copy)]
pub struct Range {
    low: f64,
    high: f64,
    decimals: usize,
}

const TEXTS: &[(&str, Text)] = &[
    ("email mail recipient sender", Text::Email),
    ("url uri href link website homepage endpoint webhook image avatar logo icon", Text::Url),
    ("host hostname domain server", Text::Host),
    ("ip ipv gateway", Text::Ipv4),
    ("uuid guid uid", Text::Uuid),
    ("id identifier sku ref reference code serial number", Text::Code),
    ("hash sha checksum digest token secret commit signature password", Text::Hex),
    ("date day birthday birthdate dob deadline due", Text::Date),
    (
        "at timestamp datetime created updated modified published expires started ended",
        Text::DateTime,
    ),
    ("time", Text::Clock),
    ("duration timeout interval", Text::Duration),
    ("year", Text::Year),
    ("phone telephone mobile tel fax", Text::Phone),
    ("firstname forename", Text::GivenName),
    ("lastname surname", Text::Surname),
    ("fullname author owner customer person contact assignee artist director", Text::Person),
    ("employee student patient manager guest passenger attendee participant member", Text::Person),
    ("username user login handle nickname", Text::Login),
    ("company organization organisation vendor publisher brand manufacturer", Text::Company),
    ("city town location origin place", Text::City),
    ("destination arrival", Text::Destination),
    ("country nationality", Text::Country),
    ("region province state", Text::Region),
    ("street address", Text::Street),
    ("zip zipcode postcode postal", Text::Postcode),
    ("timezone tz", Text::TimeZone),
    ("currency", Text::Currency),
    ("language lang locale", Text::Language),
    ("color colour background", Text::Colour),
    ("status", Text::Status),
    ("type kind category mode class tier", Text::Category),
    ("unit", Text::Unit),
    ("version release", Text::Version),
    ("file filename attachment", Text::File),
    ("path dir directory folder", Text::Path),
    ("product item", Text::Product),
    ("title subject label heading headline caption topic", Text::Title),
    ("query keyword search term", Text::Phrase),
    ("description desc summary comment message text note body content reason", Text::Sentence),
    ("reasoning explanation detail bio answer problem thought error instruction", Text::Sentence),
];

const COUNT: Range = Range::new(1.0, 9.0, 0);

const RANGES: &[(&str, Range)] = &[
    ("age", Range::new(18.0, 80.0, 0)),
    ("year", Range::new(1995.0, 2025.0, 0)),
    ("month", Range::new(1.0, 12.0, 0)),
    ("day hour", Range::new(1.0, 23.0, 0)),
    ("minute second duration timeout interval delay", Range::new(5.0, 59.0, 0)),
    ("timestamp at date created updated modified", Range::new(1.6e9, 1.75e9, 0)),
    ("price cost amount total balance fee tax", Range::new(2.0, 300.0, 2)),
    ("salary income budget principal revenue", Range::new(20_000.0, 90_000.0, 0)),
    ("count quantity qty num replica retries level priority page version", COUNT),
    ("rating star", Range::new(1.0, 5.0, 0)),
    ("probability confidence ratio rate opacity threshold", Range::new(0.01, 0.99, 2)),
    ("percent percentage score progress", Range::new(1.0, 100.0, 0)),
    ("lat latitude", Range::new(-60.0, 60.0, 4)),
    ("lon lng longitude", Range::new(-150.0, 150.0, 4)),
    ("temperature", Range::new(5.0, 35.0, 1)),
    ("port", Range::new(3000.0, 9000.0, 0)),
    ("id", Range::new(100.0, 9999.0, 0)),
    ("zip zipcode postcode", Range::new(10_000.0, 99_999.0, 0)),
];

impl Label {
    /// The label of a value under `key`, inside this one.
    pub fn then(&self, key: &str) -> Self {
        let mut spaced = String::new();
        let mut last = ' ';
        for character in key.chars() {
            spaced.extend((last.is_lowercase() && character.is_uppercase()).then_some(' '));
            spaced.extend(character.to_lowercase());
            last = character;
        }
        let words = spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        Self { own: words.map(String::from).collect(), outer: self.own.clone() }
    }

    pub fn text(&self) -> Option<Text> {
        let words = Vec::from_iter(self.own.iter().map(String::as_str));
        let is_qualifier = |word: &str| {
            ["email", "ip", "phone", "telephone", "zip", "postal", "currency", "language"]
                .contains(&word)
        };
        Some(match words[..] {
            [.., "first" | "given" | "middle", "name"] => Text::GivenName,
            [.., "last" | "family", "name"] => Text::Surname,
            [.., "full", "name"] => Text::Person,
            [.., "time", "zone"] => Text::TimeZone,
            [.., "country", "code"] => Text::CountryCode,
            [.., qualifier, "address" | "number" | "code"] if is_qualifier(qualifier) => {
                find(TEXTS, &self.own[..words.len() - 1])?
            }
            [.., "name" | "names"] => self.name(),
            [.., last] if last.ends_with("url") => Text::Url,
            _ => find(TEXTS, &self.own)?,
        })
    }

    pub fn range(&self) -> Option<Range> {
        match self.own.first().map(String::as_str) {
            Some("number" | "num") => Some(COUNT),
            _ => find(RANGES, &self.own),
        }
    }

    /// How many years a date lies after the others of its record, so that an end follows a start.
    pub fn years_later(&self) -> i16 {
        let offsets =
            [("birth birthday birthdate dob", -35), ("end ended until to due updated expires", 1)];
        find(&offsets, &self.own).unwrap_or(0)
    }

    /// What the first words of a description speak of, if that has a shape of its own.
    pub fn described(description: &str) -> Option<Text> {
        use Text::*;
        let words = Self::default().then(description).own;
        let mut kinds = words.chunks(1).take(5).filter_map(|word| find(TEXTS, word));
        kinds.find(|kind| {
            matches!(kind, Email | Url | Date | City | Country | Currency | Path | Uuid)
        })
    }

    /// A name is that of whatever the words before it, or the key above, speak of.
    fn name(&self) -> Text {
        let (own, outer) = (&self.own[..self.own.len() - 1], &self.outer[..]);
        match find(TEXTS, if own.is_empty() { outer } else { own }) {
            Some(Text::Login) if own.is_empty() => Text::Person,
            Some(kind) if kind.is_name() => kind,
            None if own.is_empty() && outer.is_empty() => Text::Person,
            _ => Text::Title,
        }
    }
}

/// The entry of the last word that has one, in the singular or the plural.
fn find<T: Copy>(table: &[(&str, T)], words: &[String]) -> Option<T> {
    words.iter().rev().find_map(|word| {
        let means = |known: &str| match word.strip_prefix(known) {
            Some(ending) => matches!(ending, "" | "s" | "es"),
            None => {
                known.strip_suffix('y').is_some_and(|stem| word.strip_prefix(stem) == Some("ies"))
            }
        };
        table.iter().find(|(known, _)| known.split(' ').any(means)).map(|(_, entry)| *entry)
    })
}

impl Range {
    pub const fn new(low: f64, high: f64, decimals: usize) -> Self {
        Self { low, high, decimals }
    }

    /// The part within a schema's bounds, or else a stretch beside the nearer bound.
    pub fn within(self, low: Option<f64>, high: Option<f64>) -> Self {
        let (least, most) = (low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX));
        let (low, high) = match (self.low.max(least), self.high.min(most)) {
            (low, high) if high - low >= (self.high - self.low).min(2.0) / 2.0 => (low, high),
            _ if most - least <= 100.0 => (least, most),
            _ if least >= self.low => (least, most.min(least + least.abs().max(100.0))),
            _ => (most - 100.0, most),
        };
        let needed = (0..12).find(|&decimals| (high - low) * 10f64.powi(decimals) >= 5.0);
        Self { low, high, decimals: self.decimals.max(needed.unwrap_or(0) as usize) }
    }

    /// A number's text, and a multiple of `step` if there is one.
    pub fn draw(self, rng: &mut Rng, step: Option<f64>) -> String {
        let number = self.low + rng.f64() * (self.high - self.low);
        let text = match step {
            Some(step) => {
                let decimals = step.to_string().split_once('.').map_or(0, |(_, tail)| tail.len());
                format!("{:.decimals$}", (number / step).ceil() * step)
            }
            None => format!("{number:.0$}", self.decimals),
        };
        match text.parse::<f64>() {
            // Adding zero turns `-0` into `0`.
            Ok(number) => (number + 0.0).to_string(),
            Err(_) => text,
        }
    }
}
