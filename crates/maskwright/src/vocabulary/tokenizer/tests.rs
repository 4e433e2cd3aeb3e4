use serde_json::{Value, json};

use crate::vocabulary::{Vocabulary, VocabularyBuilder, VocabularyError};

const STOP: u32 = 1000;

fn added(id: u32, content: &str, special: bool) -> Value {
    json!({
        "id": id, "content": content, "special": special,
        "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
    })
}

fn bpe(tokens: impl IntoIterator<Item = impl Into<String>>) -> Value {
    let vocab: Value = tokens.into_iter().zip(0..).collect();
    json!({ "type": "BPE", "vocab": vocab, "merges": [] })
}

fn byte_level() -> Value {
    let step = json!({ "type": "ByteLevel", "add_prefix_space": false });
    json!({
        "version": "1.0",
        "model": bpe(["a", "Ġb", "Ã", "Ã©", "Ċ", "<|end|>"]),
        "added_tokens": [added(5, "<|end|>", true), added(6, "café", false), added(7, "<|x|>", true)],
        "pre_tokenizer": step,
        "decoder": step,
    })
}

/// Ids 0 to 255 are the byte tokens.
fn byte_fallback() -> Value {
    let bytes = (0..=255).map(|byte| format!("<0x{byte:02X}>"));
    let mut model = bpe(bytes.chain(["<unk>", "▁a▁b", "A", "<0x4>"].map(String::from)));
    model["byte_fallback"] = true.into();
    model["unk_token"] = "<unk>".into();
    json!({
        "version": "1.0",
        "model": model,
        "added_tokens": [added(260, "▁▁", false)],
        "decoder": { "type": "Sequence", "decoders": [
            { "type": "Replace", "pattern": { "String": "▁" }, "content": " " },
            { "type": "ByteFallback" },
            { "type": "Fuse" },
            { "type": "Strip", "content": " ", "start": 1, "stop": 0 },
        ] },
    })
}

fn metaspace() -> Value {
    json!({ "type": "Metaspace", "replacement": "▁", "prepend_scheme": "always" })
}

fn unigram(piece: &str) -> Value {
    json!({
        "version": "1.0",
        "model": { "type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0.0], [piece, -1.0]] },
        "decoder": metaspace(),
    })
}

fn with(mut file: Value, path: &[&str], value: Value) -> Value {
    *path.iter().fold(&mut file, |part, key| &mut part[key]) = value;
    file
}

fn read(json: impl AsRef<[u8]>) -> Result<Vocabulary, VocabularyError> {
    VocabularyBuilder::from_tokenizer_json(json.as_ref())?.stop_tokens([STOP]).build()
}

/// Reads the file both as text and as a loaded tokenizer, which must agree.
fn vocabulary(file: &Value) -> Vocabulary {
    let tokenizer = tokenizers::from_str(&file.to_string()).unwrap();
    let builder = VocabularyBuilder::from_tokenizer(&tokenizer).unwrap();
    let vocabulary = builder.stop_tokens([STOP]).build().unwrap();
    assert_eq!(read(file.to_string()).unwrap(), vocabulary);
    vocabulary
}

#[track_caller]
fn assert_refused(json: impl AsRef<[u8]>, expected: &str) {
    let message = read(json).unwrap_err().to_string();
    assert!(message.contains(expected), "{expected:?} is not in: {message}");
}

#[test]
fn byte_level_tokens_are_bytes_and_added_tokens_are_text() {
    let vocabulary = vocabulary(&byte_level());
    let texts: Vec<_> = (0..8).filter_map(|id| vocabulary.text(id)).collect();
    let expected: [&[u8]; 6] = [b"a", b" b", b"\xc3", "é".as_bytes(), b"\n", "café".as_bytes()];
    assert_eq!(texts, expected);
    assert!(vocabulary.is_special(5) && vocabulary.is_special(7));
    assert_eq!(vocabulary.token_bytes(7), Some(&b"<|x|>"[..]));
}

#[test]
fn the_byte_level_alphabet_covers_every_byte() {
    let mut stand_ins = '\u{100}'..;
    let alphabet = (0..=255).map(|byte| match byte {
        0..=32 | 127..=160 | 173 => stand_ins.next().unwrap(),
        _ => char::from(byte),
    });
    let file = with(byte_level(), &["model"], bpe(alphabet));
    let vocabulary = vocabulary(&with(file, &["added_tokens"], json!([])));
    for byte in 0..=255 {
        assert_eq!(vocabulary.text(byte.into()), Some(&[byte][..]));
    }
}

#[test]
fn a_decoder_may_sit_in_a_sequence() {
    let sequence = json!({ "type": "Sequence", "decoders": [byte_level()["decoder"]] });
    let file = with(byte_level(), &["decoder"], sequence);
    assert_eq!(vocabulary(&file), vocabulary(&byte_level()));
}

#[test]
fn byte_fallback_tokens_are_single_bytes() {
    let vocabulary = vocabulary(&byte_fallback());
    assert_eq!(vocabulary.text(0xe9), Some(&[0xe9][..]));
    assert_eq!(vocabulary.text(0x41), vocabulary.text(258));
    assert!(vocabulary.is_special(256));
    assert_eq!(vocabulary.text(257), Some(&b" a b"[..]));
    assert_eq!(vocabulary.text(259), Some(&b"<0x4>"[..]));
    assert_eq!(vocabulary.text(260), Some(&b"  "[..]));
}

#[test]
fn metaspace_is_a_space() {
    let vocabulary = vocabulary(&unigram("▁é"));
    assert!(vocabulary.is_special(0));
    assert_eq!(vocabulary.text(1), Some(" é".as_bytes()));
}

#[test]
fn a_first_token_has_the_bytes_that_it_decodes_to() {
    let decoders = |steps| json!({ "type": "Sequence", "decoders": steps });
    let with_decoder = |decoder| with(byte_fallback(), &["decoder"], decoder);
    let never = with(metaspace(), &["prepend_scheme"], json!("never"));
    let fallback = json!({ "type": "ByteFallback" });
    let mut unstripped = byte_fallback();
    unstripped["decoder"]["decoders"][3]["start"] = 0.into();
    for (file, drops) in [
        (byte_fallback(), true),
        (with_decoder(decoders(json!([metaspace(), fallback]))), true),
        (with_decoder(decoders(json!([never, fallback]))), false),
        (unstripped, false),
    ] {
        let (vocabulary, tokenizer) =
            (vocabulary(&file), tokenizers::from_str(&file.to_string()).unwrap());
        assert_eq!(vocabulary.drops_leading_space(), drops);
        for id in [0x20, 0x41, 257, 258, 260] {
            let text = tokenizer.decode(&[id, id], &Default::default()).unwrap();
            let spelt = [vocabulary.first_token_bytes(id), vocabulary.token_bytes(id)];
            assert_eq!(spelt.map(Option::unwrap).concat(), text.as_bytes(), "{id}");
        }
    }
    assert!(!vocabulary(&byte_level()).drops_leading_space());
}

#[test]
fn added_tokens_that_are_not_special_are_noted() {
    assert_eq!(vocabulary(&byte_level()).added_tokens(), [6]);
}

#[test]
fn skipped_ids_are_empty() {
    let file = with(byte_level(), &["model", "vocab"], json!({ "a": 0, "b": 3 }));
    let vocabulary = vocabulary(&with(file, &["added_tokens"], json!([])));
    assert_eq!(vocabulary.token_bytes(2), Some(&[][..]));
    assert_eq!(vocabulary.text(3), Some(&b"b"[..]));
}

#[test]
fn parts_that_only_encoding_needs_do_not_matter() {
    let file = with(byte_level(), &["normalizer"], json!({ "type": "NFC" }));
    let file = with(file, &["model", "dropout"], json!(0.1));
    assert_eq!(read(file.to_string()).unwrap(), vocabulary(&byte_level()));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let saved = format!("\u{feff}{:#}\n\n", byte_level()).replace('\n', "\r\n");
    assert_eq!(read(&saved).unwrap(), vocabulary(&byte_level()));
    let utf16: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(utf16, "not JSON text in UTF-8");
}

#[test]
fn inexact_models_are_refused_by_name() {
    let word_piece = json!({
        "type": "WordPiece", "vocab": { "?": 0 }, "unk_token": "?",
        "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
    });
    let word_level = json!({ "type": "WordLevel", "vocab": { "?": 0 }, "unk_token": "?" });
    let suffixed = with(bpe(["a</w>"]), &["end_of_word_suffix"], json!("</w>"));
    for (model, expected) in
        [(word_piece, "WordPiece"), (word_level, "WordLevel"), (suffixed, "</w>")]
    {
        assert_refused(with(unigram("a"), &["model"], model).to_string(), expected);
    }
}

#[test]
fn inexact_decoders_are_refused_by_name() {
    let late = json!({ "type": "Sequence", "decoders": [{ "type": "Fuse" }, metaspace()] });
    for (decoder, expected) in [
        (json!(null), "no decoder"),
        (json!({ "type": "Novel" }), "Novel"),
        (json!({ "type": "BPEDecoder", "suffix": "</w>" }), "BPE decoder"),
        (json!({ "type": "Strip", "content": " ", "start": 1, "stop": 0 }), "Strip decoder"),
        (late, "Metaspace decoder runs after"),
        (metaspace(), "no ByteFallback"),
    ] {
        assert_refused(with(byte_fallback(), &["decoder"], decoder).to_string(), expected);
    }
}

#[test]
fn damaged_files_are_refused_with_the_cause() {
    let with_id = |id| with(byte_level(), &["model", "vocab", "z"], id).to_string();
    assert_refused("{\n\"model\": ", "line 2");
    assert_refused("{}", "model");
    assert_refused("[]", "object");
    assert_refused(with_id(json!(0)), "two tokens have the id 0");
    assert_refused(with_id(json!(-1)), "-1 is not a token id");
    assert_refused(with_id(json!(u32::MAX)), "too large");
    assert_refused(unigram(&"a".repeat(100_000)).to_string(), "token 1 is longer");
    let renumbered = with(byte_level(), &["added_tokens"], json!([added(9, "<x>", true)]));
    assert_refused(renumbered.to_string(), "has the id 9 in the file");
}
