//! Files as editors save them, tokenizers' files, and the streams around the command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Map, Value, json};

use crate::{PROGRAM, in_crate, report};

fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A text, which has no final newline, in the ways that it may be saved.
fn saved_forms(text: &str) -> [Vec<u8>; 6] {
    let windows = format!("\u{feff}{text}\n").replace('\n', "\r\n");
    [
        text.into(),
        format!("{text}\n").into(),
        format!("\u{feff}{text}").into(),
        windows.clone().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ]
}

#[test]
fn a_saved_file_gives_the_result_of_a_clean_one() {
    let cases = [
        ("schema", "{\n\"items\": {\"const\": \"é\"}\n}", "[\n\"é\"\n]", "ok"),
        ("schema", "{\n\"items\": {\"const\": \"é\"}\n}", "[\n\"é\", 1\n]", "rejected"),
        ("schema", "{\n\"é\": 1, \"type\": 5\n}", "1", "error"),
        ("regex", "é[0-9]+", "é12", "ok"),
        ("regex", "é[0-9]{3}", "é12", "rejected"),
        ("gbnf", "root ::= a \"\\n\" a\na ::= \"é\"", "é\né", "ok"),
        ("ebnf", "root ::= a \"\\n\" a\na ::= \"é\"", "é\nx", "rejected"),
        ("lark", "start: A\nA: \"é\" B", "é", "error"),
        ("request", "{\n\"guided_choice\": [\"é\"]\n}", "é", "ok"),
    ];
    let folder = scratch("saved");
    for (kind, constraint, document, status) in cases {
        let forms = saved_forms(constraint).into_iter().zip(saved_forms(document));
        let reports = Vec::from_iter(forms.map(|(constraint, document)| {
            fs::write(folder.join("constraint"), constraint).unwrap();
            fs::write(folder.join("document"), document).unwrap();
            report(&folder, &["check", "constraint", "document", "--kind", kind], "")
        }));
        assert_eq!(reports[0]["status"], status, "{constraint}");
        assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
    }
}

#[test]
fn a_grammar_may_ask_for_its_line_ends() {
    let folder = scratch("line-ends");
    let status = |grammar: &str, document: &str, options: &[&str]| {
        fs::write(folder.join("a.gbnf"), grammar).unwrap();
        report(&folder, &[&["check", "a.gbnf", "-"], options].concat(), document)["status"].take()
    };
    assert_eq!(status(r#"root ::= "a\n""#, "a\n", &[]), "ok");
    assert_eq!(status(r#"root ::= "a\n""#, "a", &[]), "rejected");
    assert_eq!(status(r#"root ::= "a\r\nb""#, "a\r\nb\r\n", &[]), "ok");
    assert_eq!(status(r#"root ::= "a\r\nb""#, "a\nb", &[]), "rejected");
    assert_eq!(status(r#"root ::= "a""#, "a\n\n", &[]), "rejected");
    assert_eq!(status(r#"root ::= "a""#, "a\n", &["--exact"]), "rejected");
}

#[test]
fn a_supplied_schema_goes_by_its_path_however_that_is_spelled_and_by_its_id() {
    let folder = scratch("references");
    fs::create_dir_all(folder.join("v=1/parts")).unwrap();
    let items = r#"[{"$ref": "parts/a.json"}, {"$ref": "https://example.com/a"}]"#;
    fs::write(folder.join("v=1/main.json"), format!(r#"{{"prefixItems": {items}}}"#)).unwrap();
    let part = folder.join("v=1/parts/a.json");
    fs::write(&part, r#"{"$id": "https://example.com/a", "type": "null"}"#).unwrap();
    for main in ["v=1/main.json", "./v=1/parts/../main.json"] {
        for part in ["v=1/parts/a.json", "./v=1/parts/a.json", part.to_str().unwrap()] {
            let statuses = ["[null, null]", "[1, null]", "[null, 1]"].map(|document| {
                report(&folder, &["check", main, "-", "--ref", part], document)["status"].take()
            });
            assert_eq!(statuses, ["ok", "rejected", "rejected"], "{main} {part}");
        }
    }
}

#[test]
fn a_tokenizer_json_gives_its_own_tokens_and_no_leading_space() {
    let pieces = ["<unk>", "<think>", "▁", "\n", "a", "b", "ab", "▁ab"];
    let ids = Map::from_iter((0..).zip(pieces).map(|(id, piece)| (piece.into(), id.into())));
    let special = |id: usize| {
        json!({"id": id, "content": pieces[id], "special": true, "single_word": false,
            "lstrip": false, "rstrip": false, "normalized": false})
    };
    let file = json!({
        "version": "1.0",
        "added_tokens": [special(0), special(1)],
        "normalizer": {"type": "NFC"},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": true},
        "decoder": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": true},
        "model": {"type": "BPE", "unk_token": "<unk>", "vocab": ids, "merges": ["a b", "▁ ab"]},
    });
    let folder = scratch("tokenizer-json");
    fs::write(folder.join("tokenizer.json"), file.to_string()).unwrap();
    fs::write(folder.join("a.gbnf"), r#"root ::= "ab ab" <think>"#).unwrap();
    let run = |arguments: &[&str], input: &str| {
        report(&folder, &[arguments, &["--tokenizer", "tokenizer.json"]].concat(), input)
    };
    assert_eq!(token_ids(&run(&["trace", "a.gbnf", "-"], "ab ab<think>")), json!([7, 7, 1, null]));
    assert_eq!(run(&["sample", "a.gbnf"], "")["samples"], json!(["ab ab<think>"]));
    assert_eq!(run(&["check", "a.gbnf", "-"], "ab ab<think>")["status"], "ok");
    assert_eq!(run(&["trace", "a.gbnf", "-"], "é")["status"], "error");
}

#[test]
fn a_tiktoken_file_gives_its_own_tokens() {
    let line = |byte: usize| format!("{} {byte}\n", base64(byte));
    let folder = scratch("tiktoken");
    fs::write(folder.join("whole"), String::from_iter((0..256).map(line)) + "YWI= 256\n").unwrap();
    fs::write(folder.join("short"), line(97)).unwrap();
    fs::write(folder.join("a.regex"), "[a-c]+").unwrap();
    let trace =
        |file: &str| report(&folder, &["trace", "a.regex", "-", "--tokenizer", file], "abc");
    assert_eq!(token_ids(&trace("whole")), json!([256, 99, null]));
    assert_eq!(trace("whole")["steps"][0]["allowed"], 4);
    assert_eq!(trace("short")["status"], "error");

    fs::write(folder.join("a.gbnf"), r#"root ::= "<|go|>ab""#).unwrap();
    let trace = |file: &str, token: &str| {
        let arguments = ["trace", "a.gbnf", "-", "--tokenizer", file, "--special-token", token];
        report(&folder, &arguments, "<|go|>ab")
    };
    assert_eq!(token_ids(&trace("whole", "<|go|>=300")), json!([300, 256, null]));
    assert_eq!(trace("whole", "<|go|>=256")["status"], "error");
    assert_eq!(trace("o200k", "<|go|>=300")["status"], "error");
}

#[test]
fn a_tekken_file_gives_its_own_tokens() {
    let tokens = (0..256).map(base64).chain(["YWI=".into()]).enumerate();
    let vocab = Value::from_iter(tokens.map(|(rank, it)| json!({"rank": rank, "token_bytes": it})));
    let config = json!({
        "pattern": r"\w+|\W", "version": "v3",
        "default_vocab_size": 357, "default_num_special_tokens": 100,
    });
    let folder = scratch("tekken");
    fs::write(folder.join("tekken.json"), json!({"config": config, "vocab": vocab}).to_string())
        .unwrap();
    fs::write(folder.join("a.gbnf"), r#"root ::= "[TOOL_CALLS]abc""#).unwrap();
    let arguments = ["trace", "a.gbnf", "-", "--tokenizer", "tekken.json"];
    let trace = report(&folder, &arguments, "[TOOL_CALLS]abc");
    assert_eq!(token_ids(&trace), json!([9, 356, 199, null]));
}

fn base64(byte: usize) -> String {
    let digits = Vec::from_iter(('A'..='Z').chain('a'..='z').chain('0'..='9').chain(['+', '/']));
    format!("{}{}==", digits[byte / 4], digits[byte % 4 * 16])
}

fn token_ids(trace: &Value) -> Value {
    assert_eq!(trace["status"], "ok", "{trace}");
    Value::from_iter(trace["steps"].as_array().unwrap().iter().map(|step| step["id"].clone()))
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_says_nothing() {
    for (arguments, code) in
        [(&["sample", "order.json"][..], 0), (&["check", "order.json", "too-many.json"], 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(PROGRAM);
        command.current_dir(in_crate("tests/files")).args(arguments);
        let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(code), Vec::new()));
    }
}

#[test]
fn a_pipe_gets_colours_only_on_request() {
    let has_colours = |force: &str| {
        let mut command = Command::new(PROGRAM);
        command.current_dir(in_crate("tests/files")).args(["check", "order.json", "too-many.json"]);
        let command = command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", force);
        command.output().unwrap().stdout.contains(&0x1B)
    };
    assert_eq!((has_colours(""), has_colours("1")), (false, true));
}
