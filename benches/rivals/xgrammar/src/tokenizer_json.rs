//! A vocabulary as a byte-level `tokenizer.json`, which is the form that the bindings take.

use harness::Vocabulary;
use serde_json::{Map, json};

/// Special ids are left out: XGrammar takes an id without text to be special.
pub fn write(vocabulary: &Vocabulary) -> String {
    let alphabet = alphabet();
    let spell = |token: &Vec<u8>| token.iter().map(|&byte| alphabet[usize::from(byte)]).collect();
    let ids = (0..).map(|id: u32| json!(id));
    let tokens: Map<_, _> = vocabulary.ordinary.iter().map(spell).zip(ids).collect();
    json!({
        "model": {"type": "BPE", "vocab": tokens, "merges": []},
        "decoder": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false},
    })
    .to_string()
}

/// A printable byte stands for itself, and the others take the characters from U+0100 in turn.
fn alphabet() -> Vec<char> {
    let mut stand_ins = '\u{100}'..;
    (0..=u8::MAX)
        .filter_map(|byte| match byte {
            b'!'..=b'~' | 0xA1..=0xAC | 0xAE.. => Some(char::from(byte)),
            _ => stand_ins.next(),
        })
        .collect()
}
