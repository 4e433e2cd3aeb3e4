//! Token budgets and completions. The conformance crate walks generated constraints with them.

use maskwright::{
    CompiledGrammar, Constraint, GrammarMatcher, JsonOptions, Limits, MatchError, Vocabulary,
    Whitespace,
};

use crate::support::*;

const TICKET: &str = r#"{"type": "object", "required": ["title", "done"], "properties": {
    "title": {"type": "string"}, "done": {"type": "boolean"},
    "id": {"type": "string", "format": "uuid"}}}"#;

fn ticket() -> CompiledGrammar {
    compile(TICKET, &JsonOptions::default())
}

fn within(grammar: &CompiledGrammar, budget: usize, text: &str) -> GrammarMatcher {
    let mut matcher = GrammarMatcher::new(grammar);
    matcher.set_token_budget(budget).unwrap();
    text.bytes().for_each(|byte| matcher.accept_token(byte.into()).unwrap());
    matcher
}

fn needed(matcher: &GrammarMatcher) -> usize {
    match matcher.clone().set_token_budget(0) {
        Err(MatchError::BudgetTooSmall { given: 0, needed }) => needed,
        other => panic!("{other:?}"),
    }
}

/// Takes `favourite` where it may, or else the last token that is no stop, until only stops are left.
fn ramble(matcher: &mut GrammarMatcher, favourite: u8) -> String {
    let mut text = Vec::new();
    loop {
        let mut tokens = allowed(matcher);
        tokens.retain(|token| !matcher.stop_tokens().contains(token));
        tokens.sort_by_key(|&token| token == u32::from(favourite));
        let Some(&token) = tokens.last() else { break };
        matcher.accept_token(token).unwrap();
        text.extend(matcher.grammar().vocabulary().token_bytes(token).unwrap());
    }
    matcher.accept_token(matcher.stop_tokens()[0]).unwrap();
    String::from_utf8(text).unwrap()
}

#[track_caller]
fn completion(grammar: &CompiledGrammar, text: &[u8]) -> String {
    let mut matcher = after_bytes(GrammarMatcher::new(grammar), text);
    let completion = matcher.completion().unwrap();
    matcher.accept_tokens(&matcher.completion_tokens().unwrap()).unwrap();
    assert!(matcher.is_stopped());
    completion.escape_ascii().to_string().replace("\\\"", "\"")
}

/// After each prefix of `text`, compares the mask with the verdicts on single tokens, from the least
/// budget up. The vocabulary also has `pieces`.
#[track_caller]
fn check_masks(constraint: &Constraint, pieces: &[&str], text: &str) {
    let vocabulary = bytes_and(&[&["</s>", "<end>"], pieces].concat());
    let compiler = compiler_for(vocabulary.stop_tokens([STOP, OTHER_STOP]));
    for length in 0..=text.len() {
        let mut matcher = after_bytes(start_on(&compiler, constraint), &text.as_bytes()[..length]);
        for budget in (needed(&matcher)..).take(24) {
            matcher.set_token_budget(budget).unwrap();
            allowed(&mut matcher);
        }
    }
}

#[test]
fn a_budget_that_is_too_small_says_what_would_do_and_changes_nothing() {
    let mut matcher = GrammarMatcher::new(&ticket());
    // {" t i t l e ": " " , " d o n e ": true } and the stop token
    assert_eq!(needed(&matcher), 19);
    let refusal = matcher.set_token_budget(18).unwrap_err();
    assert_eq!(refusal.to_string(), "a budget of 18 tokens is too small: 19 would do");
    assert_eq!(matcher.remaining_tokens(), None);
    matcher.set_token_budget(19).unwrap();
    assert!(completes(&ticket(), &ramble(&mut matcher, b'x')));
    assert_eq!(matcher.remaining_tokens(), Some(0));
}

#[test]
fn masks_change_only_once_a_token_leaves_no_room() {
    let (mut free, mut budgeted) = (GrammarMatcher::new(&ticket()), within(&ticket(), 200, ""));
    let text = format!(r#"{{"title": "{}"#, "x".repeat(160));
    for byte in text.bytes() {
        assert_eq!(allowed(&mut budgeted), allowed(&mut free));
        free.accept_token(byte.into()).and_then(|()| budgeted.accept_token(byte.into())).unwrap();
    }
    assert!(!budgeted.was_cut_short());
    let rest = ramble(&mut budgeted, b'x');
    assert_eq!(rest.replace([' ', '\n'], ""), r#"xxxxxxxxxxxxxxxxxx","done":true}"#);
    assert!(budgeted.was_cut_short() && budgeted.steps() == 200);
}

#[test]
fn only_what_does_not_fit_is_kept_out() {
    let text = r#"{"title":"","done":true"#;
    let has_comma = |spare| allowed(&mut within(&ticket(), text.len() + spare, text)).contains(&44);
    // , " i d ": then 37 tokens to the closing quote, "} and the stop token
    assert!(!has_comma(10) && has_comma(60));
    let mut matcher = within(&ticket(), text.len() + 10, text);
    assert_eq!(matcher.accept_token(44), Err(MatchError::TokenRejected { token: 44 }));
    assert!(allowed(&mut matcher).contains(&token("\n  ")));
}

#[test]
fn masks_are_exact_where_a_token_ends_a_string_that_later_ones_must_differ_from() {
    let pieces = [r#"a""#, r#"a","#, r#"a",""#, r#"a","a"#, r#"b":0"#, r#"a":0,"a"#, r#"\u0061","#];
    for (schema, text) in [
        (r#"{"items": {"type": "string"}, "uniqueItems": true, "minItems": 4}"#, r#"["","é","é\n"#),
        (r#"{"items": {"pattern": "^[ab]$", "type": "string"}, "uniqueItems": true}"#, r#"["b",""#),
        (
            r#"{"type": "object", "properties": {"ab": {}}, "minProperties": 4}"#,
            r#"{"":0,"b":0,"a"#,
        ),
        (
            r#"{"items": {"type": "object"}, "uniqueItems": true, "minItems": 3}"#,
            r#"[{},{"a":0},{""#,
        ),
    ] {
        check_masks(&spec_schema(schema), &pieces, text);
    }
}

#[test]
fn a_token_that_splits_a_character_needs_room_for_its_rest() {
    let tokens = [&b"ab"[..], b"a\xC3\xA9", b"ab\xC3\xA9", b"b\xC3\xA9\xC3", b"b\xC3\xA9\xE5"];
    let tokens = (0..=255).map(|byte| vec![byte]).chain(tokens.map(Vec::from)).collect();
    let compiler = compiler_for(Vocabulary::builder(tokens).stop_tokens([0]));
    let grammar = compiler.compile_json_schema(r#"{"type": "string"}"#, &JsonOptions::default());
    for (budget, last) in [(3, 34), (4, 258), (5, 259), (6, 260)] {
        let mut matcher = within(grammar.as_ref().unwrap(), budget, "\"");
        assert_eq!(allowed(&mut matcher).last(), Some(&last));
    }
}

#[test]
fn a_token_gets_no_ending_from_a_reading_that_refuses_it() {
    let options = JsonOptions::default();
    let short = json_schema(r#"{"type": "string", "maxLength": 2}"#);
    let long = Constraint::regex(r#""a*"0{9}"#);
    check_masks(&Constraint::one_of([short, long]), &["aaa"], r#""aa"#);

    let any_token = r#"{"type": "exclude_token", "exclude_tokens": []}"#;
    let tag = |first: &str, second: &str| {
        let format = format!(
            r#"{{"type": "or", "elements": [{{"type": "sequence", "elements": [{first},
                {{"type": "regex", "pattern": "0{{20}}"}}]}}, {second}]}}"#
        );
        let tag = format!(r#"{{"type": "structural_tag", "format": {format}}}"#);
        Constraint::structural_tag(&tag, &options)
    };
    let string = r#"{"type": "json_schema", "json_schema": {"type": "string"}}"#;
    check_masks(&tag(any_token, string), &["\"\t"], "");

    // A stop token comes only where it is named.
    let mut matcher = start(&tag(r#"{"type": "token", "token": "<pad>"}"#, any_token));
    matcher.set_stop_tokens([STOP, SPECIAL]).unwrap();
    matcher.set_token_budget(9).unwrap();
    assert!(!allowed(&mut matcher).contains(&SPECIAL));
}

#[test]
fn whether_it_was_cut_short_does_not_depend_on_filling_masks() {
    let text = r#"{"title":"","done":true}"#;
    assert!(within(&ticket(), 40, text).was_cut_short());
    assert!(!within(&ticket(), 110, text).was_cut_short());
    assert!(!GrammarMatcher::new(&ticket()).was_cut_short());
}

#[test]
fn rollback_forks_and_reset_restore_the_budget() {
    let mut matcher = within(&ticket(), 120, r#"{"title": ""#);
    let mut seen = Vec::new();
    while !matcher.is_stopped() {
        let tokens = allowed(&mut matcher);
        seen.push((tokens.clone(), matcher.remaining_tokens(), matcher.was_cut_short()));
        let next =
            if tokens.contains(&120) { 120 } else { matcher.completion_tokens().unwrap()[0] };
        matcher.accept_token(next).unwrap();
    }
    let mut fork = matcher.clone();
    for expected in seen.into_iter().rev() {
        fork.rollback(1).unwrap();
        assert_eq!((allowed(&mut fork), fork.remaining_tokens(), fork.was_cut_short()), expected);
    }
    assert!(matcher.was_cut_short());
    matcher.reset();
    assert_eq!((matcher.remaining_tokens(), matcher.was_cut_short()), (Some(120), false));
}

#[test]
fn a_budget_set_late_survives_a_rollback_past_it() {
    let mut matcher = GrammarMatcher::resume(&ticket(), &[token("{\""), 116, 105]).unwrap();
    let budget = needed(&matcher);
    matcher.set_token_budget(budget).unwrap();
    matcher.rollback(2).unwrap();
    assert_eq!(matcher.remaining_tokens(), Some(budget + 2));
    ramble(&mut matcher, b'x');
    assert_eq!(matcher.remaining_tokens(), Some(0));
}

#[test]
fn a_budget_that_is_set_after_the_stop_holds_after_a_rollback() {
    let mut matcher = within(&ticket(), 30, r#"{"title":"","done":true}"#);
    matcher.accept_token(STOP).unwrap();
    matcher.set_stop_tokens([STOP]).unwrap();
    assert_eq!(matcher.remaining_tokens(), Some(5));
    matcher.set_token_budget(0).unwrap();
    matcher.rollback(1).unwrap();
    assert_eq!(allowed(&mut matcher), [STOP]);
    matcher.reset();
    assert_eq!(matcher.remaining_tokens(), Some(25));
}

#[test]
fn bytes_cost_no_token_but_must_leave_room() {
    let mut matcher = within(&ticket(), 19, "");
    matcher.accept_bytes(br#"{"title": "a long title", "done": true"#).unwrap();
    assert_eq!(matcher.remaining_tokens(), Some(19));
    let refusal = matcher.accept_bytes(br#", "id"#);
    assert!(matches!(refusal, Err(MatchError::BudgetTooSmall { given: 19, .. })), "{refusal:?}");
    matcher.rollback(1).unwrap();
    assert_eq!(matcher.remaining_tokens(), Some(19));
}

#[test]
fn endings_avoid_a_sequences_own_stop_tokens() {
    let mut matcher = within(&compile("{\"const\": true}", &JsonOptions::default()), 4, "");
    let refusal = matcher.set_stop_tokens([token("true")]);
    assert_eq!(refusal, Err(MatchError::BudgetTooSmall { given: 4, needed: 5 }));
    assert_eq!(matcher.stop_tokens(), [STOP, OTHER_STOP]);
    matcher.set_stop_tokens([OTHER_STOP]).unwrap();
    assert_eq!(matcher.completion_tokens().unwrap(), [token("true"), OTHER_STOP]);
}

#[test]
fn reasoning_ends_in_time_for_the_answer() {
    let answer = json_schema(r#"{"const": [12]}"#);
    let parts = [Constraint::text_until("<pad>"), answer];
    let mut matcher = within(&COMPILER.compile(&Constraint::sequence(parts)).unwrap(), 9, "hmmm");
    assert_eq!(allowed(&mut matcher), [SPECIAL]);
    assert_eq!(matcher.completion().unwrap(), b"<pad>[12]");
    assert_eq!(ramble(&mut matcher, b'x'), "<pad>[12]");
}

#[test]
fn a_marker_that_stops_needs_no_other_stop_token() {
    let grammar = gbnf(r#"root ::= [a-z]+ "<end>""#);
    let matcher = start(&grammar);
    assert_eq!(matcher.completion_tokens().unwrap(), [97, OTHER_STOP]);
    assert_eq!((needed(&matcher), matcher.completion().unwrap()), (2, b"a<end>".to_vec()));
}

#[test]
fn deep_text_is_closed_in_time() {
    let brackets = gbnf(r#"root ::= "(" root ")" | "x""#);
    let arrays = json_schema(r##"{"type": "array", "items": {"$ref": "#"}}"##);
    for (constraint, opener) in [(brackets, b'('), (arrays, b'[')] {
        let mut matcher = within(&COMPILER.compile(&constraint).unwrap(), 300, "");
        let text = ramble(&mut matcher, opener);
        assert_eq!(text.bytes().take_while(|&byte| byte == opener).count(), 149, "{text}");
    }
}

#[test]
fn there_is_room_to_differ_from_every_earlier_item() {
    let schema = r#"{"items": {"type": "string", "pattern": "^a+$"}, "uniqueItems": true}"#;
    let items = Vec::from_iter((1..=80).map(|length| format!("\"{}\"", "a".repeat(length))));
    let mut matcher = after_bytes(start(&json_schema(schema)), format!("[{}", items.join(",")));
    for (budget, has_comma) in [(80, false), (90, true)] {
        matcher.set_token_budget(budget).unwrap();
        assert_eq!(allowed(&mut matcher).contains(&44), has_comma);
    }
}

#[test]
fn runs_of_unique_values_stay_short() {
    for (kind, most_bytes) in [("number", 5), ("integer", 4), ("string", 5)] {
        let schema =
            format!(r#"{{"items": {{"type": "{kind}"}}, "uniqueItems": true, "minItems": 400}}"#);
        let matcher = after_bytes(start(&json_schema(&schema)), "[");
        assert!(matcher.completion().unwrap().len() <= 400 * most_bytes, "{kind}");
    }
}

#[test]
fn free_text_is_stopped() {
    let grammar = COMPILER.compile_response_format(r#"{"type": "text"}"#, &JsonOptions::default());
    assert_eq!(ramble(&mut within(&grammar.unwrap(), 4, ""), b'x'), "xxx");
}

#[test]
fn completions_are_short() {
    let tree = r##"{"anyOf": [
        {"properties": {"kind": {"const": "a"}, "next": {"$ref": "#"}}, "required": ["kind", "next"], "type": "object"},
        {"properties": {"kind": {"const": "leaf"}}, "required": ["kind"], "type": "object"}]}"##;
    let cases: [(&str, &[u8], &str); 13] = [
        (TICKET, br#"{"title": "cut o"#, r#"","done":true}"#),
        (TICKET, br#"{"title": "", "done": f"#, "alse}"),
        (TICKET, br#"{"title": "", "done": true} "#, ""),
        (r#"{"type": "string"}"#, b"\"\xE5\xB1", r#"\x80""#),
        (r#"{"type": "string"}"#, br#""\ud83d"#, r#"\\udc00""#),
        (r#"{"enum": ["high", "highest", "low"]}"#, br#""h"#, r#"igh""#),
        (r#"{"type": "integer", "minimum": 1500}"#, b"1", "500"),
        (r#"{"type": "integer", "multipleOf": 86400}"#, b"7", "77600"),
        (r#"{"exclusiveMinimum": 0, "maximum": 0.002}"#, b"0.", "001"),
        (
            r#"{"items": {"type": "string"}, "minItems": 3, "uniqueItems": true}"#,
            br#"["a""#,
            r#","","b"]"#,
        ),
        (r#"{"dependentRequired": {"a": ["b"]}}"#, br#"{"a": 1"#, r#","b":0}"#),
        (r#"{"contains": {"const": null}}"#, b"[1", ",null]"),
        (tree, br#"{"kind": "a""#, r#","next":{"kind":"leaf"}}"#),
    ];
    for (schema, text, expected) in cases {
        for options in presets() {
            assert_eq!(completion(&compile(schema, &options), text), expected, "{schema}");
        }
    }
}

#[test]
fn a_completion_minds_what_a_value_costs_its_parent() {
    let schema = r#"{"oneOf": [
        {"required": ["a"], "properties": {"a": {"type": "object", "required": ["b"]}}},
        {"required": ["a much longer key"]}], "type": "object"}"#;
    assert_eq!(completion(&compile(schema, &JsonOptions::spec()), br#"{"a":{"#), r#""b":0}}"#);
}

#[test]
fn each_schema_of_a_grammar_is_finished_by_its_own_rules() {
    let object = |keys: &str, remark: &str| {
        let schema = format!(r#"{{"type": "object", "required": {keys}}}"#);
        let object = json_schema(&schema);
        Constraint::sequence([object, Constraint::literal(remark)])
    };
    let (one, two) = (object(r#"["a"]"#, " and a long remark"), object(r#"["a", "b"]"#, "."));
    for parts in [[one.clone(), two.clone()], [two, one]] {
        let grammar = COMPILER.compile(&Constraint::one_of(parts)).unwrap();
        assert_eq!(completion(&grammar, br#"{"a":0"#), r#","b":0}."#);
    }
}

#[test]
fn a_completion_past_a_limit_is_an_error() {
    let compiler = limited(Limits::default().step_work(2_000));
    let ambiguous = gbnf(r#"root ::= root root | "a" | "ab""#);
    let mut matcher = start_on(&compiler, &ambiguous);
    while matcher.accept_token(97).is_ok() && matcher.can_stop() {
        assert_eq!(matcher.completion(), Ok(Vec::new()));
    }
    assert_eq!(matcher.completion(), Err(TOO_MUCH_WORK));
}

#[test]
fn a_number_that_is_too_large_is_finished_by_an_exponent() {
    let grammar = compile(r#"{"type": "integer", "maximum": 100}"#, &JsonOptions::spec());
    assert_eq!(completion(&grammar, b"5000"), "e-2");
    assert_eq!(completion(&grammar, b"1.5"), "e1");
}

#[test]
fn a_completion_keeps_the_layout() {
    let indented = JsonOptions::default().whitespace(Whitespace::Indent(1));
    let completion = completion(&compile(TICKET, &indented), b"{");
    assert_eq!(completion, r#"\n "title": "",\n "done": true\n}"#);
}

#[test]
fn where_an_exact_mask_is_too_much_work_the_text_still_ends_in_time() {
    let compiler = limited(Limits::default().step_work(20_000));
    let schema = r#"{"type": "array", "uniqueItems": true, "minItems": 150}"#;
    let grammar = compiler.compile_json_schema(schema, &JsonOptions::default()).unwrap();
    let mut matcher = within(&grammar, needed(&GrammarMatcher::new(&grammar)) + 2, "[");
    assert!(completes(&grammar, &format!("[{}", ramble(&mut matcher, b'7'))));
    assert!(matcher.was_cut_short());
}

#[test]
fn unique_items_of_a_recursive_schema_have_a_completion() {
    let inner = r##"{"anyOf": [{"$ref": "#"}, {"type": "integer", "minimum": 0, "maximum": 3}]}"##;
    let unique = |items: &str| {
        format!(r#"{{"type": "array", "uniqueItems": true, "minItems": 4, "items": {items}}}"#)
    };
    let grammar = compile(&unique(&unique(inner)), &JsonOptions::default());
    assert_eq!(completion(&grammar, b""), "[[0,1,2,3],[1,0,2,3],[2,0,1,3],[3,0,1,2]]");
}

#[test]
fn a_unique_item_does_not_differ_by_nesting_for_ever() {
    let unique = |items: &str| {
        format!(r#"{{"type": "array", "uniqueItems": true, "minItems": 4, "items": {items}}}"#)
    };
    let pairs = r##"{"type": "array", "minItems": 2, "contains": {"type": "integer"}, "maxContains": 2,
        "items": {"anyOf": [{"$ref": "#"}, {"type": "integer", "minimum": 0, "maximum": 1}]}}"##;
    let records = r##"{"type": "object", "required": ["a"], "additionalProperties": false,
        "properties": {"a": {"enum": [0, 1]}, "b": {"anyOf": [{"$ref": "#"}, {"const": {"c": 0}}]}}}"##;
    let either = format!(
        r#"{{"anyOf": [{}, {{"type": "array", "minItems": 2, "items": {{"type": "integer"}}}}]}}"#,
        unique(r##"{"anyOf": [{"$ref": "#"}, {"const": null}]}"##)
    );
    for (items, text) in [(pairs, ""), (records, ""), (&either, "[[[[[")] {
        let grammar = compile(&unique(items), &JsonOptions::spec());
        let mut matcher = after_bytes(GrammarMatcher::new(&grammar), text);
        matcher.set_token_budget(needed(&matcher) + 3).unwrap();
        assert!(completes(&grammar, &(text.to_owned() + &ramble(&mut matcher, b'['))), "{items}");
    }
}

#[test]
fn nested_unique_arrays_lose_no_token_while_there_is_room() {
    let pairs = r##"{"type": "array", "uniqueItems": true, "minItems": 4, "items": {
        "type": "array", "minItems": 2, "contains": {"type": "integer"}, "maxContains": 2,
        "items": {"anyOf": [{"$ref": "#"}, {"type": "integer", "minimum": 0, "maximum": 1}]}}}"##;
    let mut matcher =
        within(&compile(pairs, &JsonOptions::default()), 1000, "[[1,1],[1,0],[0,1],[0,0]]");
    assert_eq!(matcher.accept_token(STOP), Ok(()));

    let nodes = r#"{"type": "array", "uniqueItems": true, "items": {"type": "object",
        "required": ["name", "edges"], "properties": {"name": {"type": "string"}, "edges": {
            "type": "array", "uniqueItems": true, "items": {"enum": [[0], [1]]}}}}}"#;
    let compiler = limited(Limits::default().step_work(2_000));
    let grammar = compiler.compile_json_schema(nodes, &JsonOptions::default()).unwrap();
    assert!(!within(&grammar, 1000, r#"[{"name":"a","edges":[]},{"name":"Z"#).was_cut_short());
}

#[test]
fn a_string_keeps_to_the_rule_that_it_is_written_for() {
    let schema = r#"{"type": "array", "uniqueItems": true, "minContains": 3,
        "contains": {"type": "string", "pattern": "^(a|b.*)$"}}"#;
    assert_eq!(completion(&compile(schema, &JsonOptions::spec()), b"["), r#""a","b","bc"]"#);
}

#[test]
fn a_key_that_is_made_up_is_no_name_of_any_branch() {
    let branch = |kind: &str| {
        format!(r#"{{"type": "object", "properties": {{"a": {{"const": "a long {kind}"}}}}}}"#)
    };
    let schema = format!(r#"{{"anyOf": [{}, {}]}}"#, branch("word"), branch("text"));
    assert_eq!(completion(&compile(&schema, &JsonOptions::spec()), br#"{"":0,""#), r#"b":0}"#);
}

#[test]
fn masks_are_exact_where_digits_change_what_a_number_needs() {
    let pieces = ["12", "99", "100", "999", "1000", "0,", "5e"];
    for bounds in [r#""maximum": 500"#, r#""minimum": 1"#, r#""multipleOf": 3"#] {
        let schema = format!(r#"{{"items": {{"type": "integer", {bounds}}}, "minItems": 2}}"#);
        check_masks(&spec_schema(&schema), &pieces, "[12");
        let grammar = compiler_for(bytes_and(&[&["</s>"], &pieces[..]].concat()));
        let matcher = after_bytes(start_on(&grammar, &spec_schema(&schema)), "[3,");
        let mut tight = matcher.clone();
        tight.set_token_budget(3).unwrap();
        for token in allowed(&mut matcher.clone()) {
            let mut next = matcher.clone();
            next.accept_token(token).unwrap();
            assert_eq!(tight.allows_token(token), needed(&next) <= 2, "{bounds} {token}");
        }
    }
}

#[test]
fn unique_rows_differ_in_their_first_value() {
    let schema = r#"{"uniqueItems": true, "minItems": 3, "items": {"type": "object",
        "required": ["a", "b"], "properties": {"a": {"type": "integer"}, "b": {"type": "array"}}}}"#;
    let grammar = compile(schema, &JsonOptions::default());
    assert_eq!(completion(&grammar, b"["), r#"{"a":0,"b":[]},{"a":1,"b":[]},{"a":2,"b":[]}]"#);
}

#[test]
fn forced_bytes_never_split_a_token_that_the_budget_needs() {
    let compiler = compiler_for(bytes_and(&["</s>", "abcd"]).stop_tokens([STOP]));
    let mut matcher = start_on(&compiler, &Constraint::regex("a(bcd|xyz)"));
    assert_eq!(matcher.forced_bytes(), b"a");
    matcher.set_token_budget(2).unwrap();
    assert_eq!(matcher.forced_bytes(), b"");
    assert_eq!(matcher.accept_bytes(b""), Ok(()));
    assert_eq!(ramble(&mut matcher, b'x'), "abcd");
}

#[test]
fn a_second_request_finds_its_narrowed_masks_in_the_cache() {
    let compiler = compiler_for(bytes_and(&["</s>"]).stop_tokens([STOP]));
    let grammar = compiler.compile_json_schema(TICKET, &JsonOptions::default()).unwrap();
    let request = || {
        let before = compiler.metrics().masks;
        let mut matcher = within(&grammar, 26, r#"{"title":"a","done":true}"#);
        assert!(matcher.accept_token(STOP).is_ok() && matcher.was_cut_short());
        drop(matcher);
        let after = compiler.metrics().masks;
        after.hits + after.misses - before.hits - before.misses
    };
    // It takes a plain mask to narrow one.
    assert!(request() > 0);
    assert_eq!(request(), 0);
}

#[test]
fn requests_share_a_sift_though_their_strings_and_budgets_differ() {
    let compiler = compiler_for(bytes_and(&["</s>", r#"","id"#]).stop_tokens([STOP]));
    let schema = TICKET.replace(r#"["title", "done"]"#, r#"["title"]"#);
    let schema = schema.replace(r#""string"},"#, r#""string", "maxLength": 500},"#);
    let grammar = compiler.compile_json_schema(&schema, &JsonOptions::default()).unwrap();
    let request = |title: &str, budget| {
        let before = compiler.metrics().masks;
        let text = format!(r#"{{"title":"{title}"#);
        let mut matcher = after_bytes(GrammarMatcher::new(&grammar), text);
        matcher.set_token_budget(budget).unwrap();
        let has_id = matcher.allows_token(257);
        drop(matcher);
        let after = compiler.metrics().masks;
        (has_id, after.hits + after.misses > before.hits + before.misses)
    };
    assert_eq!(request("one", 41), (false, true));
    assert_eq!(request("another", 42), (false, false));
    assert_eq!(request("a third", 43), (true, false));
}

#[test]
fn a_key_that_could_be_too_long_for_its_pattern_needs_no_sift() {
    let compiler = compiler_for(bytes_and(&["</s>"]));
    let schema = r#"{"patternProperties": {"^[a-z]{1,255}$": {"type": "null"}}}"#;
    let grammar = compiler.compile_json_schema(schema, &JsonOptions::spec()).unwrap();
    drop(within(&grammar, 100, r#"{"key":null,"other":null}"#));
    assert_eq!(compiler.metrics().masks.misses, 0);
}

#[test]
fn an_empty_key_ends_as_the_name_with_the_fewest_tokens() {
    let schema = r#"{"type": "object", "properties": {"description": {}, "ab": {}}}"#;
    let compiler = compiler_for(bytes_and(&["</s>", "description"]));
    let matcher = after_bytes(start_on(&compiler, &json_schema(schema)), r#"{""#);
    assert_eq!(matcher.completion().unwrap(), br#"description":0}"#);
}

#[test]
fn a_character_that_has_begun_may_lead_to_a_name() {
    let schema = r#"{"type": "object", "properties": {"é": {"const": "a long word"}}}"#;
    let compiler = compiler_for(bytes_and(&["</s>", "é\"", "è\""]));
    let mut matcher = after_bytes(start_on(&compiler, &spec_schema(schema)), r#"{""#);
    matcher.set_token_budget(8).unwrap();
    assert_eq!([257, 258].map(|token| matcher.allows_token(token)), [false, true]);
}

#[test]
fn a_first_token_with_no_text_needs_room_too() {
    let compiler = compiler_for(
        bytes_and(&["</s>", "<pad>"])
            .special_tokens([257])
            .stop_tokens([STOP])
            .drops_leading_space(true),
    );
    let mut matcher = start_on(&compiler, &gbnf(r#"root ::= "<pad>" "x""#));
    assert_eq!(allowed(&mut matcher), [32, 257]);
    matcher.set_token_budget(3).unwrap();
    assert_eq!(allowed(&mut matcher), [257]);
}

#[test]
fn a_plan_does_not_repeat_what_has_become_a_stop_token() {
    let compiler = compiler_for(bytes_and(&["</s>", "ab"]).stop_tokens([STOP]));
    let mut matcher = start_on(&compiler, &Constraint::regex("abc"));
    matcher.set_token_budget(3).and_then(|()| matcher.accept_token(257)).unwrap();
    matcher.set_stop_tokens([STOP, 257]).unwrap();
    matcher.reset();
    assert_eq!(ramble(&mut matcher, b'x'), "abc");
}

#[test]
fn a_pattern_is_finished_with_characters_that_are_tokens() {
    let compiler = compiler_for(only(&["", "x", "y", "я"]));
    let completion = |regex| start_on(&compiler, &Constraint::regex(regex)).completion().unwrap();
    assert_eq!([completion("[a-z]{3}"), completion("[а-я]{2}")], ["xxx", "яя"].map(Vec::from));
}

#[test]
fn a_run_of_letters_beyond_ascii_is_made_of_words() {
    let compiler = compiler_for(bytes_and(&["</s>", "а", "д", "о", "в", "вода", "да"]));
    let completion = |regex| start_on(&compiler, &Constraint::regex(regex)).completion().unwrap();
    assert_eq!(String::from_utf8(completion("[а-я]{10}")).unwrap(), "даводавода");
    let schema = r#"{"type": "string", "pattern": "^[а-я]+$", "minLength": 40}"#;
    assert_eq!(needed(&start_on(&compiler, &json_schema(schema))), 13);
}

#[test]
fn a_byte_with_no_token_gives_no_ceiling() {
    let bytes = (0..=255).map(|byte| if byte == b'\r' { Vec::new() } else { vec![byte] });
    let compiler = compiler_for(Vocabulary::builder(bytes.collect()).stop_tokens([0]));
    let mut matcher = start_on(&compiler, &Constraint::regex(r"y+\r"));
    assert_eq!(matcher.set_token_budget(20), Err(MatchError::VocabularyLacksByte));
}

#[test]
fn new_stop_tokens_do_not_hide_that_it_was_cut_short() {
    let mut matcher = within(&ticket(), 25, r#"{"title":"","done":true}"#);
    matcher.set_stop_tokens([OTHER_STOP]).unwrap();
    matcher.set_token_budget(500).unwrap();
    assert!(matcher.was_cut_short());
}

#[test]
fn what_cannot_be_written_is_an_error() {
    let huge = compile(r#"{"type": "array", "minItems": 1000000000}"#, &JsonOptions::default());

    assert_eq!(GrammarMatcher::new(&huge).set_token_budget(100), Err(TOO_MUCH_WORK));
    assert_eq!(GrammarMatcher::new(&huge).completion(), Err(TOO_MUCH_WORK));
    assert_eq!(within(&huge, usize::MAX, "[").completion(), Err(TOO_MUCH_WORK));

    let compiler = compiler_for(only(&["", "n", "u"]));
    let mut null = start_on(&compiler, &json_schema(r#"{"type": "null"}"#));
    assert_eq!(null.set_token_budget(9), Err(MatchError::VocabularyLacksByte));
}

/// What an engine reports for a model that wants to write `text`, and follows the budget once that
/// overrides it: the answer, and the values that were cut or made up.
fn overridden(
    grammar: &CompiledGrammar,
    budget: usize,
    text: &str,
) -> Option<(String, Vec<String>)> {
    let mut matcher = within(grammar, budget, "");
    let mut wanted = text.bytes().map(u32::from).chain([STOP]);
    let step = wanted.position(|token| {
        assert!(allowed(&mut matcher.without_budget()).contains(&token));
        matcher.accept_token(token).is_err()
    })?;
    let answer = [&text.as_bytes()[..step], &matcher.completion().unwrap()].concat();
    matcher.accept_tokens(&matcher.completion_tokens().unwrap()).unwrap();
    let values = matcher.json_values_since(step).unwrap();
    let values = values.iter().map(|value| format!("{}#{}", value.document, value.pointer));
    Some((String::from_utf8(answer).unwrap(), values.collect()))
}

#[test]
fn an_override_names_the_values_that_were_cut_or_made_up() {
    let amount = r#"{"properties": {"amount": {"type": "integer"}}, "required": ["amount"]}"#;
    let claim = r#"{"type": "object", "required": ["why", "verdict"], "properties": {
        "why": {"type": "string"}, "verdict": {"enum": ["investigate", "approve"]}}}"#;
    let number = json_schema(r#"{"type": "integer"}"#);
    let two = Constraint::sequence([number.clone(), Constraint::literal(";"), number.clone()]);
    let cases: [(_, _, _, _, &[&str]); 8] = [
        (json_schema(amount), 13, r#"{"amount":1284500}"#, r#"{"amount":1}"#, &["0#/amount"]),
        (
            json_schema(claim),
            33,
            r#"{"why":"it is a fraud","verdict":"investigate"}"#,
            r#"{"why":"it i","verdict":"approve"}"#,
            &["0#/why", "0#/verdict"],
        ),
        (json_schema("{}"), 12, r#"[1,["a"],["b","c"]]"#, r#"[1,["a"],0]"#, &["0#/2"]),
        (json_schema("{}"), 10, r#"[1,["a","b"]]"#, r#"[1,["a"]]"#, &["0#/1"]),
        (json_schema("{}"), 9, r#"[["abcdef"]]"#, r#"[["ab"]]"#, &["0#/0/0", "0#/0"]),
        (number, 3, "1284500", "12", &["0#"]),
        (two, 5, "1284;500", "12;0", &["0#", "1#"]),
        (Constraint::regex("[a-z]+"), 3, "fraud", "fr", &[]),
    ];
    for (constraint, budget, wanted, answer, values) in cases {
        let grammar = COMPILER.compile(&constraint).unwrap();
        let found = overridden(&grammar, budget, wanted).unwrap();
        assert_eq!(found, (answer.into(), values.iter().map(|&it| it.into()).collect()));
    }
}

#[test]
fn an_answer_that_just_fits_is_not_overridden_though_masks_lost_tokens() {
    let text = r#"{"title":"a","done":true}"#;
    assert!(within(&ticket(), text.len() + 1, text).was_cut_short());
    assert_eq!(overridden(&ticket(), text.len() + 1, text), None);
}

#[test]
fn listing_values_takes_no_events() {
    let mut matcher = within(&ticket(), 99, r#"{"title":"a","done":true}"#);
    let events = matcher.clone().take_json_events().unwrap();
    assert_eq!(matcher.json_values_since(0).unwrap().len(), 2);
    assert_eq!(matcher.json_values_since(usize::MAX).unwrap(), []);
    assert_eq!(matcher.take_json_events().unwrap(), events);
}

#[test]
fn a_set_of_tokens_that_are_all_stops_is_no_way_to_the_end() {
    let grammar = lark(r#"start: "a" <[^0-256]> | /b{9}/"#);
    let compiler =
        compiler_for(bytes_and(&["</s>", "<pad>"]).special_tokens([257]).stop_tokens([STOP]));
    let mut matcher = start_on(&compiler, &grammar);
    assert_eq!(matcher.completion_tokens().unwrap(), [97, 257, STOP]);
    matcher.set_stop_tokens([STOP, 257]).unwrap();
    matcher.accept_token(97).unwrap();
    assert!(matcher.set_token_budget(500).is_err());
}
