//! Plausible texts of each kind. Hosts, addresses and phone numbers are those reserved for examples.

use fastrand::Rng;

/// The person, place and year that a record is about, so that its name and its e-mail agree.
#[derive(Clone, Copy)]
pub struct Scene {
    given_name: &'static str,
    surname: &'static str,
    place: &'static Place,
    pub year: i16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Text {
    Base64,
    Category,
    City,
    Clock,
    Code,
    Colour,
    Company,
    Country,
    CountryCode,
    Currency,
    Date,
    DateTime,
    Destination,
    Duration,
    Email,
    File,
    GivenName,
    Hex,
    HexColour,
    Host,
    Ipv4,
    Ipv6,
    Language,
    Login,
    Path,
    Person,
    Phone,
    Phrase,
    Postcode,
    Product,
    Region,
    Sentence,
    Status,
    Street,
    Surname,
    Time,
    TimeZone,
    Title,
    Unit,
    Url,
    Uuid,
    Version,
    Word,
    Year,
}

/// A city, its region, country, country code, currency, language and time zone.
type Place = [&'static str; 7];

const PLACES: &[Place] = &[
    ["Lyon", "Rhône", "France", "FR", "EUR", "fr", "Europe/Paris"],
    ["Osaka", "Kansai", "Japan", "JP", "JPY", "ja", "Asia/Tokyo"],
    ["Denver", "Colorado", "United States", "US", "USD", "en", "America/Denver"],
    ["Toronto", "Ontario", "Canada", "CA", "CAD", "en", "America/Toronto"],
    ["Munich", "Bavaria", "Germany", "DE", "EUR", "de", "Europe/Berlin"],
    ["Pune", "Maharashtra", "India", "IN", "INR", "hi", "Asia/Kolkata"],
    ["Leeds", "Yorkshire", "United Kingdom", "GB", "GBP", "en", "Europe/London"],
    ["Recife", "Pernambuco", "Brazil", "BR", "BRL", "pt", "America/Recife"],
    ["Seville", "Andalusia", "Spain", "ES", "EUR", "es", "Europe/Madrid"],
    ["Hobart", "Tasmania", "Australia", "AU", "AUD", "en", "Australia/Hobart"],
];
const GIVEN_NAMES: &str = "Alice Amara Carlos Chen Daniel Elena Fatima Hugo Ingrid James Kenji Lucia Maya Noah Omar Priya";
const SURNAMES: &str =
    "Adams Becker Costa Dubois Evans Garcia Haddad Ito Kim Larsen Moreau Novak Okafor Patel Rossi";
const NOUNS: &str = "account archive basket bridge budget channel garden harbor invoice journal \
    ledger market meadow network order package project record report river route schedule signal \
    station summit ticket window";
const ADJECTIVES: &str = "annual basic central daily early final green latest local main monthly new quiet shared weekly";
const PREDICATES: &str = "is ready for review,was updated today,needs more detail,arrived on time,\
    has been approved,will open next week,was sent to the team,is still in progress";
const PRODUCTS: &str =
    "Desk Lamp,Notebook,Coffee Mug,Backpack,Keyboard,Water Bottle,Headphones,Office Chair";
const KEYS: &str = "name title city status count date email note price color version";

impl Scene {
    pub fn new(rng: &mut Rng) -> Self {
        let place = &PLACES[rng.usize(..PLACES.len())];
        Self {
            given_name: pick(rng, GIVEN_NAMES),
            surname: pick(rng, SURNAMES),
            place,
            year: rng.i16(2019..2025),
        }
    }
}

impl Text {
    /// The kinds that a pattern often spells out. Those of a stricter shape come first.
    pub const SHAPED: &[Self] = &[
        Self::Email,
        Self::Url,
        Self::Uuid,
        Self::DateTime,
        Self::Date,
        Self::Time,
        Self::Clock,
        Self::Version,
        Self::Ipv4,
        Self::Phone,
        Self::HexColour,
        Self::Person,
        Self::Host,
        Self::Path,
    ];

    pub fn of_format(format: &str) -> Option<Self> {
        Some(match format {
            "date" => Self::Date,
            "date-time" => Self::DateTime,
            "time" => Self::Time,
            "duration" => Self::Duration,
            "email" | "idn-email" => Self::Email,
            "hostname" | "idn-hostname" => Self::Host,
            "ipv4" => Self::Ipv4,
            "ipv6" => Self::Ipv6,
            "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => Self::Url,
            "uuid" => Self::Uuid,
            "json-pointer" | "path" => Self::Path,
            "byte" => Self::Base64,
            "color" => Self::HexColour,
            "phone" => Self::Phone,
            _ => return None,
        })
    }

    /// Whether it names something, so that `city_name` is the same as `city`.
    pub fn is_name(self) -> bool {
        use Text::*;
        matches!(
            self,
            Person
                | Login
                | Company
                | City
                | Country
                | Region
                | Street
                | Host
                | File
                | Product
                | Colour
        )
    }

    pub fn draw(self, scene: Scene, rng: &mut Rng) -> String {
        let Scene { given_name, surname, place, year } = scene;
        let [city, region, country, country_code, currency, language, time_zone] = *place;
        match self {
            Self::Base64 => pick(rng, "aGVsbG8= d29ybGQ= c2FtcGxl").into(),
            Self::Category => pick(rng, "standard basic premium custom general internal").into(),
            Self::City => city.into(),
            Self::Clock => format!("{:02}:{:02}", rng.u8(7..20), 5 * rng.u8(..12)),
            Self::Code => {
                format!("{}{}{}", rng.uppercase(), rng.uppercase(), rng.u16(1000..10_000))
            }
            Self::Colour => pick(rng, "red green blue orange purple teal black").into(),
            Self::Company => {
                format!("{} {}", capitalised(noun(rng)), pick(rng, "Labs Works Group"))
            }
            Self::Country => country.into(),
            Self::CountryCode => country_code.into(),
            Self::Currency => currency.into(),
            Self::Date => {
                format!("{year}-{:02}-{:02}", rng.u8(1..=12), rng.u8(1..=28))
            }
            Self::DateTime => {
                format!("{}T{}", Self::Date.draw(scene, rng), Self::Time.draw(scene, rng))
            }
            Self::Destination => Scene::new(rng).place[0].into(),
            Self::Duration => format!("PT{}M", 5 * rng.u8(1..12)),
            Self::Email => format!("{given_name}.{surname}@example.com").to_lowercase(),
            Self::File => format!("{}.{}", noun(rng), pick(rng, "txt csv json pdf png")),
            Self::GivenName => given_name.into(),
            Self::Hex => hex(rng, 16),
            Self::HexColour => format!("#{}", hex(rng, 6)),
            Self::Host => format!("{}.example.com", pick(rng, "api app docs mail shop www")),
            Self::Ipv4 => format!("192.0.2.{}", rng.u8(1..255)),
            Self::Ipv6 => format!("2001:db8::{}", hex(rng, 4)),
            Self::Language => language.into(),
            Self::Login => format!("{}{surname}", &given_name[..1]).to_lowercase(),
            Self::Path => format!("/{}/{}", pick(rng, "data docs home srv"), noun(rng)),
            Self::Person => format!("{given_name} {surname}"),
            Self::Phone => format!("{}-555-01{:02}", pick(rng, "202 303 415 617"), rng.u8(..100)),
            Self::Phrase => format!("{} {}", pick(rng, ADJECTIVES), noun(rng)),
            Self::Postcode => rng.u32(10_000..100_000).to_string(),
            Self::Product => pick(rng, PRODUCTS).into(),
            Self::Region => region.into(),
            Self::Sentence => {
                format!("The {} {}.", Self::Phrase.draw(scene, rng), pick(rng, PREDICATES))
            }
            Self::Status => pick(rng, "active pending complete draft closed").into(),
            Self::Street => {
                let (number, name) = (rng.u8(1..200), capitalised(noun(rng)));
                format!("{number} {name} {}", pick(rng, "Street Road Avenue Lane"))
            }
            Self::Surname => surname.into(),
            Self::Time => format!("{}:00Z", Self::Clock.draw(scene, rng)),
            Self::TimeZone => time_zone.into(),
            Self::Title => capitalised(&Self::Phrase.draw(scene, rng)),
            Self::Unit => pick(rng, "kg cm km ml hours").into(),
            Self::Url => format!("https://example.com/{}/{}", noun(rng), rng.u16(1..1000)),
            Self::Uuid => {
                let [a, b, c, d, e] = [8, 4, 3, 3, 12].map(|digits| hex(rng, digits));
                format!("{a}-{b}-4{c}-{}{d}-{e}", pick(rng, "8 9 a b"))
            }
            Self::Version => format!("{}.{}.{}", rng.u8(..4), rng.u8(1..13), rng.u8(..6)),
            Self::Word => noun(rng).into(),
            Self::Year => year.to_string(),
        }
    }
}

pub fn noun(rng: &mut Rng) -> &'static str {
    pick(rng, NOUNS)
}

/// A key for an object that may hold anything.
pub fn key(rng: &mut Rng) -> &'static str {
    pick(rng, KEYS)
}

/// A text for a length that the usual ones miss: a short code, a long key, or several sentences.
pub fn sized(
    topic: Option<Text>,
    scene: Scene,
    rng: &mut Rng,
    least: usize,
    most: Option<usize>,
) -> String {
    let most = most.unwrap_or(usize::MAX);
    if matches!(topic, Some(Text::Hex | Text::Uuid | Text::Code)) {
        return hex(rng, least.max(most.min(8)));
    }
    if most <= 12 {
        let text = topic.unwrap_or(Text::Code).draw(scene, rng) + &hex(rng, least);
        return text.to_uppercase().chars().take(most).collect();
    }
    let mut text = Text::Sentence.draw(scene, rng);
    while text.len() < least {
        text = text + " " + &Text::Sentence.draw(scene, rng);
    }
    text.truncate(most);
    text
}

/// One entry of a list, which commas separate if it has any, and else blanks.
fn pick(rng: &mut Rng, list: &'static str) -> &'static str {
    let entries = Vec::from_iter(list.split(if list.contains(',') { ',' } else { ' ' }));
    entries[rng.usize(..entries.len())]
}

fn hex(rng: &mut Rng, digits: usize) -> String {
    (0..digits).map(|_| rng.digit(16)).collect()
}

fn capitalised(text: &str) -> String {
    text[..1].to_uppercase() + &text[1..]
}
