//! What a container's punctuation costs in tokens, in a layout or a style.

use crate::budget::speller::Speller;
use crate::constraint::Whitespace;
use crate::json::kinds::Kinds;
use crate::mask::KeyReach;

/// The kinds of value that styles write alike.
pub const FORMS: [Kinds; 3] = [
    Kinds::STRING,
    Kinds::ARRAY.or(Kinds::OBJECT),
    Kinds::NUMBER.or(Kinds::BOOLEAN).or(Kinds::NULL),
];

/// The most that an end of a value saves by sharing a token with the punctuation beside it.
const SHARED: u64 = 1;

#[derive(Clone, Copy)]
pub struct Marks {
    /// An opening bracket or a comma, with the quote of a key.
    pub before_key: u64,
    pub after_key: u64,
    pub before_item: u64,
    pub close: u64,
    /// A container with nothing in it.
    pub empty: u64,
    /// How many more the rest of any of these may take, after a token that ends within it.
    pub when_split: u64,
    /// A style's markers around a value of each of [`FORMS`]. Its strings have no quotes.
    pub forms: Option<[u64; 3]>,
    /// What may follow a value. A closing quote may share a token with that.
    pub followers: &'static [&'static str],
    /// What a member's string saves where its opening quote shares a token with the colon.
    pub shared_quote: u64,
    /// How many times a key is written.
    pub key_times: u64,
    pub keys: KeyReach,
}

impl Marks {
    /// An indent counts as one token. Within a style, a value may be followed by a marker.
    pub fn of_json(whitespace: Whitespace, is_styled: bool, speller: &mut Speller) -> Self {
        let (keys, is_indented) =
            (speller.masker.reach().keys, matches!(whitespace, Whitespace::Indent(_)));
        let followers: &[_] = match whitespace {
            _ if is_styled => &[""],
            Whitespace::Indent(_) => &[",\n", "\n"],
            Whitespace::OneLine => &[", \"", ",", "}", "]"],
            _ => &[",\"", ",", "}", "]"],
        };
        // A bracket that is not on a line of its own may already share a token with the value before it.
        let mut ending = |texts: &[&str]| {
            let followers = if is_indented { followers } else { &[""] };
            texts.iter().map(|it| of_value_end(it, followers, speller)).fold(0, u64::max)
        };
        let space = if whitespace.is_fixed() { " " } else { "" };
        let empty = ending(&["{}", "[]", &format!("{space}{{}}"), &format!("{space}[]")]);
        let (bracket, mut when_split) = (ending(&["}", "]"]), 0);
        // Under a layout, a value or a key takes the last space before it.
        let mut most = |texts: &[&str]| {
            let spaced =
                texts.iter().filter(|it| it.starts_with(['{', '['])).map(|it| [space, it].concat());
            let each = texts
                .iter()
                .map(|&it| it.into())
                .chain(spaced)
                .map(|it| speller.cost(it.as_bytes()));
            let each = each.inspect(|it| when_split = when_split.max(it.most - it.whole));
            each.map(|cost| cost.whole).fold(0, u64::max)
        };
        let (before_key, before_item, close) = match whitespace {
            Whitespace::Indent(_) => {
                let line = most(&[",\n", "{\n", "[\n"]) + 1;
                (line + 1, line, 2 + bracket)
            }
            _ => (most(&[&format!(",{space}\""), "{\""]), most(&["["]), 1),
        };
        let (after_key, forms) = (most(&["\":"]), None);
        let is_shared = !is_styled && !whitespace.is_fixed() && most(&["\":\""]) <= after_key;
        let (shared_quote, when_split) =
            (SHARED * u64::from(is_shared), when_split + SHARED * u64::from(!is_styled));
        Self {
            before_key,
            after_key,
            before_item,
            close,
            empty,
            when_split,
            forms,
            followers,
            shared_quote,
            key_times: 1,
            keys,
        }
    }

    /// For a rule that may also be written with other marks.
    pub fn covering(self, other: &Self) -> Self {
        let (before_key, close) =
            (self.before_key.max(other.before_key), self.close.max(other.close));
        let (after_key, empty) = (self.after_key.max(other.after_key), self.empty.max(other.empty));
        let forms = self.forms.map(|[text, container, scalar]| [text.max(3), container, scalar]);
        Self {
            before_key,
            after_key,
            close,
            empty,
            forms,
            shared_quote: 0,
            keys: KeyReach::ANY,
            ..self
        }
    }
}

/// The tokens that the end of a value adds to any of its followers, or at most [`SHARED`] more to none.
pub fn of_value_end(text: &str, followers: &[&str], speller: &mut Speller) -> u64 {
    let mut cost = |parts: [&str; 2]| speller.cost(parts.concat().as_bytes()).whole;
    let least = cost([text, ""]).saturating_sub(SHARED);
    followers
        .iter()
        .map(|next| cost([text, next]).saturating_sub(cost(["", next])))
        .fold(least, u64::max)
}
