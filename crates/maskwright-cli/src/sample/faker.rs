//! Plausible values for an English key: `birth_date` is a date, and `age` is a small number. Names
//! and words come from `fake`. Hosts, addresses and phone numbers are those reserved for examples.

use fake::Fake;
use fake::faker::{address::en::*, company::en::*, name::en::*};
use fake::rand::{prelude::*, rngs::Xoshiro256PlusPlus};
use heck::ToSnakeCase;

/// Topics, and the template for their texts. In braces stands a choice `a|b`, a range `01-12`, a
/// count of hex digits `#8`, a word of [`Faker::field`], or the topic of another template.
type Templates = &'static [(&'static str, &'static str)];

/// What has a name, so that `city_name` is the same as `city`.
const NAMES: Templates = &[
    ("first given fore forename", "{Given}"),
    ("last family sur", "{Surname}"),
    ("full person author owner customer contact assignee artist director", "{Given} {Surname}"),
    ("employee student patient manager guest passenger attendee participant member", "{person}"),
    ("user login handle nick", "{Login}"),
    ("company organization organisation vendor publisher brand manufacturer", "{Company}"),
    ("city town location origin destination place", "{City}"),
    ("country nationality", "{Country}"),
    ("region province state", "{State}"),
    ("street address", "{1-199} {Street}"),
    ("host domain server", "{api|app|docs|mail|www}.example.com"),
    ("file attachment", "{Noun}.{txt|csv|json|pdf|png}"),
    ("product item", "{Desk Lamp|Notebook|Coffee Mug|Backpack|Keyboard|Office Chair}"),
    ("color colour background", "{red|green|blue|orange|purple|black}"),
];
const TEXTS: Templates = &[
    ("email emailaddress mail recipient sender", "{Login}@example.com"),
    ("url uri iri urireference href link website homepage", "https://example.com/{Noun}/{1-999}"),
    ("endpoint webhook image avatar logo icon", "{url}"),
    ("ip ipv4 ipaddress gateway", "192.0.2.{1-254}"),
    ("ipv6", "2001:db8::{#4}"),
    ("phone phonenumber telephone mobile tel fax", "{202|303|415|617}-555-01{00-99}"),
    ("uuid guid uid", "{#8}-{#4}-4{#3}-{8|9|a|b}{#3}-{#12}"),
    ("id identifier sku ref reference code serial number", "{AX|BN|KD|RT|WM}{1000-9999}"),
    ("hash sha checksum digest token secret commit signature password", "{#16}"),
    ("date day deadline due", "{Year}-{01-06}-{01-28}"),
    ("enddate duedate expirydate checkout", "{Year}-{07-12}-{01-28}"),
    ("birthday birthdate birth dob", "{1960-1999}-{01-12}-{01-28}"),
    ("at timestamp datetime created published started", "{date}T{time}"),
    ("updated updatedat modified expires expiresat ended endedat", "{enddate}T{time}"),
    ("time", "{clock}:00Z"),
    ("clock", "{07-19}:{00|15|30|45}"),
    ("duration timeout interval", "PT{5|15|30|45}M"),
    ("year", "{Year}"),
    ("timezone tz", "{TimeZone}"),
    ("zip zipcode postcode postalcode", "{10000-99999}"),
    ("countrycode", "{CountryCode}"),
    ("currency currencycode", "{USD|EUR|GBP|JPY|CAD}"),
    ("language languagecode lang locale", "{en|fr|de|es|ja|pt}"),
    ("rgb", "#{#6}"),
    ("status", "{active|pending|complete|draft|closed}"),
    ("type kind category mode class tier", "{standard|basic|premium|custom|internal}"),
    ("unit", "{kg|cm|km|ml|hours}"),
    ("version release", "{0-3}.{1-12}.{0-5}"),
    ("path pointer dir directory folder", "/{data|docs|srv}/{Noun}"),
    ("title subject label heading headline caption topic query keyword", "{Adjective} {Noun}"),
    ("text description summary note", "The {Noun} {arrived on time|changed today|passed review}."),
    ("comment message body content reason reasoning explanation detail bio answer error", "{text}"),
];
/// The topics whose texts a pattern often spells out. Those of a stricter shape come first.
const SHAPES: &str = "email url uuid at date time clock version ip phone rgb person host path";

/// Topics, and their usual numbers: the least, the most, and the decimals.
const RANGES: &[(&str, (f64, f64, i32))] = &[
    ("age", (18.0, 80.0, 0)),
    ("year", (1995.0, 2025.0, 0)),
    ("month day hour count quantity qty num number level page", (1.0, 9.0, 0)),
    ("timestamp at date created updated modified", (1.6e9, 1.75e9, 0)),
    ("price cost amount total balance fee tax", (2.0, 300.0, 2)),
    ("rating star priority retry replica version", (1.0, 5.0, 0)),
    ("probability confidence ratio rate opacity threshold", (0.01, 0.99, 2)),
    ("lat latitude lon lng longitude", (-60.0, 60.0, 4)),
    ("temperature", (5.0, 35.0, 1)),
    ("id port", (1000.0, 9000.0, 0)),
    ("zip zipcode salary income budget principal revenue", (20_000.0, 90_000.0, 0)),
];

pub struct Faker {
    pub rng: Xoshiro256PlusPlus,
    /// The seed of the person and the year at hand, so that a name and an e-mail address agree.
    pub record: u64,
}

impl Faker {
    pub fn text(&mut self, key: &str) -> Option<String> {
        let key = key.to_snake_case();
        let template = match key.trim_end_matches('s').strip_suffix("name") {
            Some(owner) => find(NAMES, owner).unwrap_or("{title}"),
            None => find(&[NAMES, TEXTS].concat(), &key)?,
        };
        Some(self.expand(template))
    }

    pub fn shapes(&mut self) -> Vec<String> {
        SHAPES.split(' ').filter_map(|topic| self.text(topic)).collect()
    }

    /// A noun in lower-case letters.
    pub fn word(&mut self) -> String {
        let noun: &str = BuzzwordTail().fake_with_rng(&mut self.rng);
        noun.rsplit([' ', '-']).next().unwrap_or(noun).to_lowercase()
    }

    /// The text of a number for `key`, within the bounds and a multiple of `step`.
    pub fn number(&mut self, key: &str, (least, most): (f64, f64), step: Option<f64>) -> String {
        let plain = (1.0, 99.0, self.rng.random_range(0..=1));
        let (low, high, decimals) = find(RANGES, &key.to_snake_case()).unwrap_or(plain);
        // Where the bounds leave little of the usual range, take a stretch beside the nearer one.
        let (low, high) = match (low.max(least), high.min(most)) {
            (from, to) if to - from >= (high - low).min(2.0) / 2.0 => (from, to),
            _ if least >= low => (least, most.min(least + least.abs().max(100.0))),
            _ => (least.max(most - 100.0), most),
        };
        let mut steps = (decimals..12).map(|decimals| 1.0 / 10f64.powi(decimals));
        let step = step.or(steps.find(|step| high - low >= 4.0 * step)).unwrap_or(1.0);
        let number = ((low + self.rng.random::<f64>() * (high - low)) / step).round() * step;
        let decimals = step.to_string().split_once('.').map_or(0, |(_, tail)| tail.len());
        // Adding zero turns `-0` into `0`.
        format!("{:.decimals$}", number + 0.0)
    }

    fn expand(&mut self, template: &str) -> String {
        let pieces = template.split(['{', '}']).zip([false, true].into_iter().cycle());
        pieces.map(|(it, is_field)| if is_field { self.field(it) } else { it.into() }).collect()
    }

    fn field(&mut self, field: &str) -> String {
        let (rng, record) = (&mut self.rng, &mut Xoshiro256PlusPlus::seed_from_u64(self.record));
        let number = |digits: &str| digits.parse::<usize>().expect("the templates are well formed");
        match field {
            "Given" => FirstName().fake_with_rng(record),
            "Surname" => LastName().fake_with_rng(record),
            "Login" => self.expand("{Given}.{Surname}").to_lowercase().replace('\'', ""),
            "Year" => record.random_range(2019..2025).to_string(),
            "Company" => CompanyName().fake_with_rng(rng),
            "Street" => StreetName().fake_with_rng(rng),
            "City" => CityName().fake_with_rng(rng),
            "State" => StateName().fake_with_rng(rng),
            "Country" => CountryName().fake_with_rng(rng),
            "CountryCode" => CountryCode().fake_with_rng(rng),
            "TimeZone" => TimeZone().fake_with_rng(rng),
            "Adjective" => Buzzword().fake_with_rng(rng),
            "Noun" => self.word(),
            _ if field.contains('|') => field.split('|').choose(rng).unwrap_or_default().into(),
            _ if field.starts_with('#') => {
                format!("{:016x}", rng.random::<u64>())[..number(&field[1..])].into()
            }
            _ => match field.split_once('-') {
                Some((low, high)) => {
                    format!("{:01$}", rng.random_range(number(low)..=number(high)), low.len())
                }
                None => self.text(field).expect("the templates are well formed"),
            },
        }
    }
}

/// The entry for a key in snake case: that of its last two words as one, or else of the last word
/// that has one. A word may be in the plural.
fn find<T: Copy>(table: &[(&str, T)], key: &str) -> Option<T> {
    let words = Vec::from_iter(key.split_terminator('_'));
    let pair = words[words.len().saturating_sub(2)..].concat();
    [&*pair].into_iter().chain(words.iter().rev().copied()).find_map(|word| {
        let forms = [word, word.trim_end_matches('s'), &word.replace("ies", "y")];
        let row = table.iter().find(|(topics, _)| topics.split(' ').any(|it| forms.contains(&it)));
        row.map(|(_, entry)| *entry)
    })
}
