//! Small vocabularies that are harder than real ones: their tokens span several JSON elements, and
//! split characters and escapes anywhere.

use fastrand::Rng;
use maskwright::{Vocabulary, VocabularyBuilder};
use serde_json::{Map, Value, json};

use crate::generate;

/// One token for each byte, and a stop token.
pub fn bytes() -> Vocabulary {
    with_pieces(Vec::new())
}

/// All bytes, and random slices of JSON text.
pub fn byte_level(pieces: usize) -> Vocabulary {
    with_pieces(slices(pieces, &mut Rng::with_seed(1)))
}

/// Like [`byte_level`], but split between words and punctuation as real tokenizers are. Masks take
/// shortcuts for such a vocabulary.
pub fn split_at_words(pieces: usize) -> Vocabulary {
    let is_wordy = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let mut pieces = slices(3 * pieces, &mut Rng::with_seed(3));
    pieces.retain(|piece| {
        let is_escape = piece.windows(2).any(|pair| pair == b"\\u");
        !is_escape && (piece[1..].iter().all(is_wordy) || !piece.iter().any(is_wordy))
    });
    with_pieces(pieces)
}

/// A SentencePiece-style `tokenizer.json`: whole characters, with a fallback token for each byte, so
/// that many ids share their bytes. Its logits are wider than its tokens.
pub fn byte_fallback(pieces: usize) -> Vocabulary {
    with_decoder(texts(pieces), json!([spaces(), {"type": "ByteFallback"}, {"type": "Fuse"}]))
}

/// Like [`byte_fallback`], with Llama 2's decoder, which strips the output's leading space.
pub fn stripping(pieces: usize) -> Vocabulary {
    let strip = json!({"type": "Strip", "content": " ", "start": 1, "stop": 0});
    let decoders = json!([spaces(), {"type": "ByteFallback"}, {"type": "Fuse"}, strip]);
    with_decoder(also_spaced(texts(pieces)), decoders)
}

/// Like [`byte_fallback`], with T5's decoder, which drops every `▁` of the first token.
pub fn metaspace(pieces: usize) -> Vocabulary {
    let metaspace = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"});
    with_decoder(also_spaced(texts(pieces)), json!([metaspace, {"type": "ByteFallback"}]))
}

fn spaces() -> Value {
    json!({"type": "Replace", "pattern": {"String": "▁"}, "content": " "})
}

fn texts(pieces: usize) -> impl Iterator<Item = String> {
    let slices = slices(pieces, &mut Rng::with_seed(2));
    slices.into_iter().filter_map(|piece| String::from_utf8(piece).ok())
}

fn also_spaced(texts: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    ('!'..='~').map(String::from).chain(texts).flat_map(|text| [format!(" {text}"), text])
}

fn with_decoder(texts: impl Iterator<Item = String>, decoders: Value) -> Vocabulary {
    let letters = (' '..='~').map(String::from);
    let mut ids = Map::new();
    let names = ["<unk>".to_owned(), "</s>".to_owned()]
        .into_iter()
        .chain((0..=255).map(|byte| format!("<0x{byte:02X}>")));
    for name in names.chain(letters.chain(texts).map(|text| text.replace(' ', "▁"))) {
        let id = ids.len();
        ids.entry(name).or_insert(id.into());
    }
    let special = |id: u32, content: &str| json!({"id": id, "content": content, "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false});
    let width = ids.len() + 45;
    let file = json!({
        "version": "1.0",
        "added_tokens": [special(0, "<unk>"), special(1, "</s>")],
        "decoder": {"type": "Sequence", "decoders": decoders},
        "model": {"type": "BPE", "unk_token": "<unk>", "byte_fallback": true, "vocab": Value::Object(ids), "merges": []},
    });
    let builder = VocabularyBuilder::from_tokenizer_json(file.to_string().as_bytes())
        .expect("the file is well formed");
    builder.stop_tokens([1]).logits_width(width).build().expect("the stop token is in range")
}

/// OpenAI's 100k vocabulary.
pub fn cl100k() -> Vocabulary {
    const END_OF_TEXT: u32 = 100_257;
    let encoding = tiktoken_rs::cl100k_base_singleton();
    let tokens = (0..=END_OF_TEXT).map(|id| encoding.decode_bytes(&[id]).unwrap_or_default());
    let builder = Vocabulary::builder(tokens.collect()).special_tokens([END_OF_TEXT]);
    builder.stop_tokens([END_OF_TEXT]).build().expect("the stop token is in range")
}

fn with_pieces(pieces: Vec<Vec<u8>>) -> Vocabulary {
    let mut tokens: Vec<Vec<u8>> = (0..=255).map(|byte| vec![byte]).collect();
    tokens.push(b"<stop>".into());
    tokens.extend(pieces);
    Vocabulary::builder(tokens).stop_tokens([256]).build().expect("the stop token is in range")
}

fn slices(count: usize, rng: &mut Rng) -> Vec<Vec<u8>> {
    let mut pieces: Vec<Vec<u8>> = vec![
        b" ".repeat(30),
        b"\n".repeat(45),
        b"a".repeat(300),
        [&b","[..], &b" ".repeat(36)].concat(),
    ];
    pieces.extend((0..120).map(|number: u32| (number * number % 1000).to_string().into()));
    while pieces.len() < count {
        let text = generate::spell(
            &Value::Array(vec![generate::document(rng, 3), generate::document(rng, 2)]),
            rng,
        );
        let start = rng.usize(..text.len());
        let longest = if rng.u8(..8) == 0 { 16 } else { 6 };
        pieces.push(text.as_bytes()[start..text.len().min(start + rng.usize(2..longest))].into());
    }
    pieces
}
