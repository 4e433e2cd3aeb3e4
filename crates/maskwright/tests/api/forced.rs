//! Forced bytes, and the tokens that are safe to skip the model for.

use std::sync::LazyLock;

use maskwright::{Constraint, GrammarCompiler, GrammarMatcher, JsonOptions, Whitespace};

use crate::support::*;

const PIECES: [&str; 11] =
    ["</s>", "<call>", "{\"", "\":", "\":\"", ",\"", "order", "orderId", "name", "aaaa", "  "];

static COMPILER: LazyLock<GrammarCompiler> =
    LazyLock::new(|| compiler_for(bytes_and(&PIECES).special_tokens([257])));

fn bytes_of(token: u32) -> &'static [u8] {
    COMPILER.vocabulary().token_bytes(token).unwrap()
}

fn tokenize(text: &str) -> Vec<u32> {
    longest_matches(COMPILER.vocabulary(), text)
}

fn json(schema: &str, layout: Whitespace) -> Constraint {
    Constraint::json_schema(schema, &JsonOptions::default().whitespace(layout))
}

fn after(constraint: &Constraint, text: &str) -> GrammarMatcher {
    GrammarMatcher::resume(&COMPILER.compile(constraint).unwrap(), &tokenize(text)).unwrap()
}

/// The forced tokens with bars between them, once the matcher has taken them.
#[track_caller]
fn spelt(matcher: &GrammarMatcher, tokenize: impl FnMut(&str) -> Vec<u32>) -> String {
    let tokens = matcher.forced_tokens(tokenize);
    matcher.clone().accept_tokens(&tokens).unwrap();
    String::from_utf8_lossy(&Vec::from_iter(tokens.into_iter().map(bytes_of)).join(&b'|')).into()
}

#[track_caller]
fn check(constraint: &Constraint, text: &str, bytes: impl AsRef<[u8]>, tokens: &str) {
    let matcher = after(constraint, text);
    let escaped = |bytes: &[u8]| bytes.escape_ascii().to_string();
    assert_eq!(escaped(&matcher.forced_bytes()), escaped(bytes.as_ref()));
    assert_eq!(spelt(&matcher, tokenize), tokens);
}

const PERSON: &str = r#"{"type": "object", "required": ["name", "order"],
    "properties": {"name": {"type": "string"}, "order": {"type": "integer"}}}"#;

#[test]
fn a_fixed_layout_forces_keys_and_punctuation() {
    let compact = &json(PERSON, Whitespace::Compact);
    // The string might start with a colon, and `":` would then span the end.
    check(compact, "", r#"{"name":""#, r#"{"|name"#);
    check(compact, r#"{"name":"x"#, "", "");
    check(compact, r#"{"name":"x""#, r#","order":"#, r#","|order|":"#);
    check(compact, r#"{"name":"x","order":1}"#, "", "</s>");
    check(compact, r#"{"name":"x","order":1}</s>"#, "", "");
    let indented = &json(PERSON, Whitespace::Indent(2));
    check(indented, "", "{\n  \"name\": \"", "{|\n|  |\"|name|\":| ");

    let loose = &json(PERSON, Whitespace::Bounded);
    check(loose, "", "", "");
    check(loose, r#"{""#, r#"name""#, "name");
}

#[test]
fn no_token_is_forced_that_a_longer_one_could_replace() {
    check(&Constraint::choice(["nameorderId", "nameorderNo"]), "", "nameorder", "name");
    // The longer token is not allowed here.
    check(&Constraint::choice(["nameorderIs", "nameorderNo"]), "", "nameorder", "name|order");
}

#[test]
fn nothing_is_forced_where_the_text_may_end() {
    check(&Constraint::regex("name(order)?"), "", "name", "name");
    check(&Constraint::regex("name(order)?"), "name", "", "");
    check(&Constraint::anything(), "", "", "");
}

#[test]
fn forced_text_may_start_or_end_inside_a_character() {
    check(&Constraint::choice(["nameé", "nameè"]), "", b"name\xC3", "name|\u{FFFD}");
    let mut matcher = after(&Constraint::regex("[éÿ]éname[12]"), "é");
    matcher.accept_token(0xC3).unwrap();
    assert_eq!(matcher.forced_tokens(tokenize), [0xA9, tokenize("name")[0]]);
}

#[test]
fn special_tokens_are_forced_as_themselves() {
    check(&Constraint::literal("name<call>order"), "", "name", "name|<call>|order|</s>");
    let either = Constraint::one_of(["name", "<call>"].map(Constraint::literal));
    check(&either, "", "", "");
    let grammar = lark(r#"start: "name" <[97-98]>"#);
    check(&grammar, "", "name", "name");
    // In JSON this is text, whatever the tokenizer makes of it.
    check(&json(r#"{"const": "a<call>"}"#, Whitespace::Compact), "", "\"a<call>\"", "\"|a");
}

#[test]
fn a_spent_cap_forces_its_marker() {
    let capped = |marker| {
        Constraint::sequence([Constraint::text_until_within(marker, 2), Constraint::regex("[12]")])
    };
    check(&capped("<call>"), "x", "", "");
    check(&capped("<call>"), "xy", "", "<call>");
    check(&capped("name"), "xy", "name", "name");
}

#[test]
fn a_sequences_own_stop_token_is_not_forced_as_text() {
    let mut matcher = after(&Constraint::literal("nameordername"), "");
    matcher.set_stop_tokens(tokenize("order")).unwrap();
    assert_eq!(spelt(&matcher, tokenize), "name");
}

#[test]
fn an_endless_run_is_cut() {
    let matcher = after(&Constraint::regex("a{1000000000}"), "");
    assert_eq!(matcher.forced_bytes(), [b'a'; 1024]);
    assert_eq!(matcher.forced_tokens(tokenize), tokenize(&"a".repeat(1020)));
    let markers = after(&Constraint::literal("<call>").repeat(1_000_000_000..=1_000_000_000), "");
    assert_eq!(markers.forced_tokens(tokenize), [257; 1024]);
}

#[test]
fn a_tokenizer_that_looks_ahead_is_shown_what_may_come() {
    // It leaves the last blank before a digit on its own.
    let looking_ahead = |text: &str| match text.find(|c: char| c.is_ascii_digit()) {
        Some(digit) => [tokenize(&text[..digit - 1]), tokenize(&text[digit - 1..])].concat(),
        None => tokenize(text),
    };
    assert_eq!(spelt(&after(&Constraint::regex("name  [12]"), ""), looking_ahead), "name| | ");
    assert_eq!(spelt(&after(&Constraint::regex("name  [1x]"), ""), looking_ahead), "name");
}

#[test]
fn a_tokenizer_may_add_a_space_or_fail() {
    let matcher = after(&Constraint::regex("[xy]nameorder[12]"), "x");
    assert_eq!(spelt(&matcher, |text| tokenize(&format!(" {text}"))), "name|order");
    assert_eq!(spelt(&matcher, |text| tokenize(&text.to_uppercase())), "");
    assert_eq!(spelt(&matcher, |_| vec![u32::MAX]), "");
    assert_eq!(spelt(&matcher, |_| Vec::new()), "");
}

#[test]
fn a_token_that_the_model_split_is_finished() {
    check(&Constraint::regex("nameorder[12]"), "na", "meorder", "m|e|order");
}

#[test]
fn forced_tokens_keep_within_a_budget() {
    // A token for each byte is more than the shortest spelling needs.

    let mut matcher = after(&Constraint::regex("xynameorder[12]"), "");
    assert_eq!(matcher.forced_tokens(byte_tokens).len(), 11);
    matcher.set_token_budget(6).unwrap();
    assert_eq!(spelt(&matcher, byte_tokens), "x|y");
    assert_eq!(spelt(&matcher, tokenize), "x|y|name|order");
}
