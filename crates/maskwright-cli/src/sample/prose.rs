//! Writes the text of a regex, a pattern or a grammar, a word or a sign at a time.
//!
//! The allowed bytes tell what kind of place this is. Where any letter will do, a word is written,
//! and where anything will, a phrase. Elsewhere a few moves are drawn, and the one that leaves least
//! to complete wins. More are drawn as the text grows, which steers it to an end.

use std::iter;

use fastrand::Rng;

use super::hints::Outline;
use super::json;
use super::pen::{Bytes, Pen};
use super::spacing::{open_braces, usual_gap};
use super::topics::{Label, Range};
use super::words::{self, Scene, Text};

/// After this many moves, the matcher completes the text.
const MAX_MOVES: usize = 600;
/// A JSON value counts as this many choices.
const VALUE_CHOICES: usize = 4;
/// The blanks that may stand before a move.
const GAPS: [&str; 3] = ["", " ", "\n"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The inside of a JSON string, up to its closing quote.
    String,
    Regex,
    Grammar,
}

/// Writes up to a point where the text may end. `false` means that it gave up.
pub fn write(pen: &mut Pen, rng: &mut Rng, outline: &Outline, purpose: Purpose) -> bool {
    let length = match purpose {
        Purpose::String => 1,
        Purpose::Regex => rng.usize(2..=6),
        Purpose::Grammar => rng.usize(4..=14),
    };
    let scene = Scene::new(rng);
    let mut writer =
        Writer { pen, rng, outline, purpose, scene, length, made: Vec::new(), has_called: false };
    purpose != Purpose::String && writer.whole_value() || writer.run()
}

struct Writer<'w, 'p> {
    pen: &'w mut Pen<'p>,
    rng: &'w mut Rng,
    outline: &'w Outline,
    purpose: Purpose,
    scene: Scene,
    /// How many choices to make before the text may end.
    length: usize,
    /// The choices so far.
    made: Vec<Move<'w>>,
    /// Whether free text has given way to a tool call or a tag.
    has_called: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Move<'w> {
    Word,
    Number,
    Phrase,
    /// A literal of the source that starts like a word.
    Keyword(&'w str),
    Marker(&'w str),
    Byte(u8),
    /// A character beyond ASCII.
    Foreign,
}

impl<'w, 'p: 'w> Writer<'w, 'p> {
    /// Writes a date, an address or the like, if the whole text is one.
    fn whole_value(&mut self) -> bool {
        let mut is_whole = |text: &str| self.pen.peek(text, |pen| pen.can_stop()) == Some(true);
        if is_whole("word") || is_whole("12") {
            return false;
        }
        let mut values = Text::SHAPED.iter().map(|kind| kind.draw(self.scene, self.rng));
        values.find(|value| is_whole(value)).is_some_and(|value| self.pen.write(value))
    }

    fn run(&mut self) -> bool {
        for _ in 0..MAX_MOVES {
            if self.made.len() >= self.length && self.may_end() {
                return true;
            }
            let is_going_on = match self.pen.next_bytes().take_anything() {
                true => self.free_text(),
                false => self.choose(),
            };
            if !is_going_on && (self.may_end() || !self.follow_rest(|_| true)) {
                break;
            }
        }
        self.may_end()
    }

    fn may_end(&mut self) -> bool {
        match self.purpose {
            Purpose::String => !self.is_in_escape() && self.pen.allows("\""),
            Purpose::Regex | Purpose::Grammar => self.pen.is_at_end(),
        }
    }

    /// Makes the best of a few moves, and says whether there was any.
    fn choose(&mut self) -> bool {
        let (mut moves, is_joining) = self.moves();
        // Where any JSON value may come, the schema lacks a `type`, and most likely means an object.
        if b"{[\"tfn".iter().all(|&start| moves.iter().any(|(made, _)| *made == Move::Byte(start)))
        {
            moves.retain(|(made, _)| *made == Move::Byte(b'{'));
        }
        let is_choice = moves.len() > 1 || self.may_end();
        let is_greedy = is_joining || self.purpose == Purpose::String;
        let draws = if is_greedy { moves.len() } else { 1 + 2 * self.made.len() / self.length };
        let start = self.pen.mark();
        let before = (self.pen.next_bytes(), self.pen.distance());
        let mut drawn = Vec::new();
        while drawn.len() < draws && !moves.is_empty() {
            let (made, gap) = moves.swap_remove(self.draw(&moves));
            let seed = self.rng.fork();
            if self.make(made, gap, &mut seed.clone()) {
                let after = (self.pen.next_bytes(), self.pen.distance());
                // A sign that changes nothing, such as `%` in `[a-z%]+`, is noise.
                let is_noise = matches!(made, Move::Byte(sign) if sign.is_ascii_punctuation())
                    && before.0.take_words()
                    && after == before;
                drawn.extend((!is_noise).then_some((after.1, made, gap, seed)));
            }
            self.pen.back_to(start);
        }
        let Some((_, made, gap, mut seed)) = drawn.into_iter().min_by_key(|drawn| drawn.0) else {
            return false;
        };
        self.made.extend(is_choice.then_some(made));
        let is_value = self.json(made, gap);
        self.made.extend(iter::repeat_n(made, if is_value { VALUE_CHOICES } else { 0 }));
        is_value || self.make(made, gap, &mut seed)
    }

    /// The moves that may come next, each with the blank that suits it best, and whether they all
    /// run into the last word. They do only where nothing else may come, as in `[A-Z]{12}`.
    fn moves(&mut self) -> (Vec<(Move<'w>, &'static str)>, bool) {
        let last = self.pen.text().last().copied();
        let is_in_word = last.is_some_and(|byte| byte.is_ascii_alphanumeric());
        let (mut moves, mut joined) = (Vec::new(), Vec::new());
        for gap in GAPS {
            if gap == " " && matches!(last, None | Some(b' ')) && !moves.is_empty() {
                continue;
            }
            let Some((next, markers)) = self.pen.peek(gap, |pen| (pen.next_bytes(), pen.markers()))
            else {
                continue;
            };
            for made in self.moves_among(&next).chain(markers.into_iter().map(Move::Marker)) {
                let is_wordy = matches!(made, Move::Word | Move::Number | Move::Keyword(_));
                let list =
                    if is_in_word && is_wordy && gap.is_empty() { &mut joined } else { &mut moves };
                list.push((made, gap));
            }
        }
        let is_joining = moves.is_empty() && !self.may_end();
        let text = self.pen.text();
        moves.sort_by_key(|&(made, gap)| (gap != usual_gap(text, made.first_byte()), gap == "\n"));
        let mut distinct: Vec<(Move, &str)> = Vec::new();
        for (made, gap) in if is_joining { joined } else { moves } {
            if distinct.iter().all(|(other, _)| *other != made) {
                distinct.push((made, gap));
            }
        }
        (distinct, is_joining)
    }

    fn moves_among(&self, next: &Bytes) -> impl Iterator<Item = Move<'w>> + use<'w> {
        let mut moves = Vec::new();
        if next.take_anything() {
            return vec![Move::Phrase].into_iter();
        }
        let has_words = next.take_words();
        // Among a few letters, as in hexadecimal, a digit is one more letter.
        let has_numbers = next.count(u8::is_ascii_digit) > 1
            && (has_words || next.count(u8::is_ascii_hexdigit) < 16);
        if has_words {
            let starts_well = |word: &&String| {
                word.as_bytes()
                    .first()
                    .is_some_and(|b| b.is_ascii_alphabetic() && next.0.contains(b))
            };
            let keywords = self.outline.literals.iter().filter(starts_well);
            moves.push(Move::Word);
            moves.extend(keywords.map(|word| Move::Keyword(word)));
        }
        moves.extend(has_numbers.then_some(Move::Number));
        moves.extend((!has_words && !has_numbers && !next.0.is_ascii()).then_some(Move::Foreign));
        let is_own_move = |&byte: &u8| match byte {
            b'"' | b'\\' => self.purpose != Purpose::String,
            b'0'..=b'9' => !has_numbers,
            b'a'..=b'z' => next.count(u8::is_ascii_lowercase) < 20,
            b'A'..=b'Z' => next.count(u8::is_ascii_uppercase) < 20,
            b'_' => !has_words,
            _ => byte.is_ascii_graphic(),
        };
        moves.extend(next.0.iter().copied().filter(is_own_move).map(Move::Byte));
        moves.into_iter()
    }

    /// The index of a random move. Words and numbers are likelier than signs, and new signs than old.
    fn draw(&mut self, moves: &[(Move, &str)]) -> usize {
        let weight = |made: Move| match made {
            Move::Word if self.made.last() == Some(&made) => 1,
            Move::Word | Move::Number | Move::Phrase | Move::Foreign => 48,
            _ => {
                let fresh = if made.first_byte().is_ascii_alphanumeric() { 12 } else { 5 };
                1 + fresh / (1 + 2 * self.made.iter().filter(|old| **old == made).count())
            }
        };
        let mut lot = self.rng.usize(..moves.iter().map(|&(made, _)| weight(made)).sum::<usize>());
        let is_drawn = |&(made, _): &(Move, &str)| {
            lot.checked_sub(weight(made)).map(|left| lot = left).is_none()
        };
        moves.iter().position(is_drawn).expect("the lot is below the sum of the weights")
    }

    fn make(&mut self, made: Move, gap: &str, rng: &mut Rng) -> bool {
        if !self.pen.write(gap) {
            return false;
        }
        if self.pen.text().ends_with(b"\n") && made != Move::Phrase {
            let closing = usize::from(made == Move::Byte(b'}'));
            let indent = "  ".repeat(open_braces(self.pen.text()).saturating_sub(closing));
            let next = self.pen.next_bytes();
            self.pen.attempt(|pen| pen.write(indent) && pen.next_bytes() == next);
        }
        let is_made = match made {
            Move::Word => self.word(rng),
            Move::Number => self.number(rng),
            Move::Phrase => true,
            Move::Keyword(word) => self.keyword(word, rng),
            Move::Marker(marker) => self.pen.write(marker),
            Move::Byte(byte) => self.pen.write([byte]),
            Move::Foreign => self.foreign(rng),
        };
        let is_string = self.purpose == Purpose::String;
        self.pen.write_forced(|byte| !(b"{[".contains(&byte) || is_string && byte == b'"'));
        is_made
    }

    /// Writes a whole JSON value, if the move opens one.
    fn json(&mut self, made: Move, gap: &str) -> bool {
        let (Move::Byte(bracket @ (b'{' | b'[')), false) = (made, self.purpose == Purpose::String)
        else {
            return false;
        };
        let (rng, outline) = (&mut *self.rng, self.outline);
        let is_json = |next: Bytes| match bracket {
            b'{' => next.are_among(b"\"}"),
            _ => next.are_json_starts(),
        };
        self.pen.attempt(|pen| {
            pen.write(gap)
                && pen.peek([bracket], Pen::next_bytes).is_some_and(is_json)
                && json::inline(pen, rng, outline, bracket)
        })
    }

    fn word(&mut self, rng: &mut Rng) -> bool {
        let kind = self.label().text();
        let is_address = self.pen.allows("ann@example.");
        let text =
            kind.or(is_address.then_some(Text::Email)).map(|kind| kind.draw(self.scene, rng));
        if text.as_ref().is_some_and(|text| self.pen.write(text)) {
            return true;
        }
        let text = text.unwrap_or_else(|| Text::Word.draw(self.scene, rng));
        let letters = text.bytes().take_while(u8::is_ascii_alphabetic);
        let mut fits = |letter: &u8| self.pen.write([*letter]) || self.pen.write([letter ^ 0x20]);
        letters.take_while(|letter| fits(letter)).count() > 0
    }

    fn number(&mut self, rng: &mut Rng) -> bool {
        // In arithmetic, `2024-03-15` would be a subtraction. There a number has no fixed width.
        let mut shapes = [Text::DateTime, Text::Date, Text::Time, Text::Clock, Text::Ipv4].iter();
        if !self.pen.allows("12345")
            && shapes.any(|kind| self.pen.write(kind.draw(self.scene, rng)))
        {
            return true;
        }
        let number = self.label().range().unwrap_or(Range::new(1.0, 99.0, 0)).draw(rng, None);
        self.pen.write(&number) || {
            let mut digits = self.pen.next_bytes().0;
            digits.retain(u8::is_ascii_digit);
            rng.choice(digits).is_some_and(|digit| self.pen.write([digit]))
        }
    }

    /// Writes a keyword, and enough after it to show that it is no mere name: `if (count) {`.
    fn keyword(&mut self, keyword: &str, rng: &mut Rng) -> bool {
        let name = keyword.replace(char::is_lowercase, "q").replace(char::is_uppercase, "Q");
        let word = Text::Word.draw(self.scene, rng);
        let sequels = [String::new(), " ".into(), format!(" ({word})"), format!("({word})")];
        for sequel in sequels {
            let mut after =
                |start: &str| self.pen.peek(format!("{start}{sequel}"), Pen::next_bytes);
            let (Some(mut own), usual) = (after(keyword), after(&name)) else { continue };
            own.0.retain(|byte| {
                byte.is_ascii_graphic()
                    && usual.as_ref().is_none_or(|usual| !usual.0.contains(byte))
            });
            if !own.0.is_empty() || usual.is_none() {
                self.pen.write(format!("{keyword}{sequel}"));
                if sequel == " " && own.take_words() {
                    self.pen.write(&word);
                } else if let Some(sign) = rng.choice(own.0).filter(|_| sequel.ends_with(')')) {
                    _ = self.pen.write([b' ', sign]) || self.pen.write([sign]);
                }
                return true;
            }
        }
        false
    }

    /// Writes a few letters of another script, or else one sign.
    fn foreign(&mut self, rng: &mut Rng) -> bool {
        let is_letter = |character: char| character.is_alphabetic() && !character.is_uppercase();
        let is_sign = |character: char| !character.is_whitespace() && !character.is_control();
        let mut write = |is_wanted: fn(char) -> bool, rng: &mut Rng| {
            (0..4)
                .any(|_| self.pen.attempt(|pen| foreign_character(pen, rng).is_some_and(is_wanted)))
        };
        let letters = (0..rng.u8(3..7)).take_while(|_| write(is_letter, rng)).count();
        letters > 0 || write(is_sign, rng)
    }

    /// Writes a phrase and what ends it, and says whether the text goes on.
    fn free_text(&mut self) -> bool {
        let is_after_call = self.has_called && self.pen.can_stop();
        if is_after_call && self.rng.u8(..3) > 0 {
            return false;
        }
        if !is_after_call {
            self.phrase();
        }
        self.made.extend([Move::Phrase; 2]);
        self.scene = Scene::new(self.rng);
        let (next, exits) = (self.pen.next_bytes(), self.exits());
        let is_hurried = self.made.len() > 3 * self.length;
        match self.rng.choice(exits).filter(|_| !is_hurried) {
            Some(exit) => {
                let is_opener = exit.len() > 1 && self.pen.can_stop();
                self.has_called |= is_opener;
                is_opener && self.pen.write(format!("\n{exit}")) || self.pen.write(exit)
            }
            None => !self.may_end() && self.follow_rest(|pen| pen.next_bytes() != next),
        }
    }

    fn phrase(&mut self) {
        let is_field = matches!(self.pen.text().last(), Some(b'"' | b'\'' | b',' | b'|'))
            || self.pen.peek("e", Pen::rest).flatten().is_some_and(|rest| rest.starts_with(b","));
        let usual = match self.purpose {
            Purpose::String => Text::Word,
            _ if is_field => Text::Phrase,
            _ => Text::Sentence,
        };
        let text = self.label().text().unwrap_or(usual).draw(self.scene, self.rng);
        text.split_inclusive(' ')
            .all(|word| self.pen.write(word) || self.pen.write(word.trim_end()));
        // A least length may ask for more.
        for _ in 0..MAX_MOVES {
            let (before, word) = (self.pen.distance(), words::noun(self.rng));
            let is_nearer = |pen: &mut Pen| pen.distance() < before;
            let mut words = [format!(" {word}"), word.into(), word[..1].into()].into_iter();
            if !words.any(|word| self.pen.attempt(|pen| pen.write(word) && is_nearer(pen))) {
                break;
            }
        }
    }

    /// The texts that end free text here: they change what may come next, and a letter does not.
    fn exits(&mut self) -> Vec<String> {
        let next = self.pen.next_bytes();
        let signs = (b'!'..=b'~').filter(|byte| byte.is_ascii_punctuation() && *byte != b'\\');
        let signs = signs.chain([b'\n']).map(|byte| char::from(byte).to_string());
        let literals = self.outline.literals.iter().cloned();
        let markers = self.pen.markers().into_iter().map(String::from);
        let mut is_exit =
            |text: &String| self.pen.peek(text, Pen::next_bytes).is_some_and(|after| after != next);
        if self.purpose == Purpose::String || is_exit(&"e".into()) {
            return Vec::new();
        }
        let signs = Vec::from_iter(signs.filter(&mut is_exit));
        let is_new = |text: &String| !signs.iter().any(|sign| text.contains(sign));
        let texts = Vec::from_iter(literals.chain(markers).filter(is_new).filter(is_exit));
        [signs, texts].concat()
    }

    /// Writes the matcher's completion until `is_enough`. Where it only fills a place, with a zero
    /// or a lone letter, a random digit or a word stands in.
    fn follow_rest(&mut self, mut is_enough: impl FnMut(&mut Pen) -> bool) -> bool {
        let rest = self.pen.rest().unwrap_or_default();
        for (at, &byte) in rest.iter().enumerate() {
            let after = &rest[at + 1..];
            let stand_in = match byte {
                b'0' => Some(self.rng.digit(10).to_string()),
                b'a' if after.first() != Some(&b'a') => Some(words::noun(self.rng).into()),
                _ => None,
            };
            let keeps_course = |pen: &mut Pen| {
                stand_in.is_some_and(|text| pen.write(text))
                    && pen.peek(after, |pen| pen.can_stop()) == Some(true)
            };
            if !(self.pen.attempt(keeps_course) || self.pen.write([byte])) {
                return false;
            }
            let is_in_character =
                after.first().is_some_and(|next| next & 0xC0 == 0x80) || self.is_in_escape();
            if !is_in_character && (is_enough(self.pen) || self.may_end()) {
                break;
            }
        }
        !rest.is_empty()
    }

    /// Whether a JSON string's text ends in the middle of `\n` or `\u00e9`.
    fn is_in_escape(&self) -> bool {
        let text = self.pen.text();
        let opens_escape = |end: usize| {
            text[..end].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
        };
        let mut last_four = text.len().saturating_sub(4)..text.len();
        self.purpose == Purpose::String
            && (opens_escape(text.len())
                || last_four.any(|at| text[at] == b'u' && opens_escape(at)))
    }

    /// The label that the text ends with, as in `City: ` or `<parameter=city>`.
    fn label(&self) -> Label {
        let text = self.pen.text();
        let tail = String::from_utf8_lossy(&text[text.len().saturating_sub(40)..]);
        let tail = tail.trim_end_matches([' ', '\n', '"', '\'']);
        let label =
            tail.strip_suffix([':', '=', '>']).unwrap_or_default().trim_end_matches([' ', '"']);
        let is_break = |c: char| !c.is_alphanumeric() && c != '_';
        Label::default().then(label.rsplit(is_break).next().unwrap_or_default())
    }
}

impl Move<'_> {
    /// A byte like the one that it starts with.
    fn first_byte(self) -> u8 {
        match self {
            Self::Byte(byte) => byte,
            Self::Marker(_) => b'<',
            _ => b'a',
        }
    }
}

/// Writes a character beyond ASCII, from where the allowed ones are densest.
fn foreign_character(pen: &mut Pen, rng: &mut Rng) -> Option<char> {
    let start = pen.text().len();
    loop {
        let mut bytes = pen.next_bytes().0;
        bytes.retain(|byte| !byte.is_ascii());
        rng.shuffle(&mut bytes);
        let density = |pen: &mut Pen| pen.next_bytes().count(|byte| (0x80..0xC0).contains(byte));
        let byte = bytes.into_iter().take(8).max_by_key(|&byte| pen.peek([byte], density))?;
        pen.write([byte]).then_some(())?;
        if let Ok(character) = str::from_utf8(&pen.text()[start..]) {
            return character.chars().next();
        }
    }
}
