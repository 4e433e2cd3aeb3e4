//! Turns a token, as a tokenizer spells it, into its bytes.
//!
//! The tokenizer's own `decode` will not do: it gives U+FFFD for a token that holds part of a
//! character, and trims the start of the text. So we follow the decoder's steps ourselves, and
//! refuse any step whose result depends on the tokens around.

use tokenizers::decoders::{Decode, Decoder, ReplaceDecoder};

use super::{VocabularyError, unsupported};

/// A decoder, reduced to what it does to one token.
pub(super) struct Spelling<'a> {
    rewrites: Vec<Rewrite<'a>>,
    alphabet: Alphabet,
}

enum Rewrite<'a> {
    Replace(&'a ReplaceDecoder),
    /// This character stands for a space.
    Metaspace(char),
}

#[derive(Clone, Copy, PartialEq)]
enum Alphabet {
    /// Tokens are text.
    Text,
    /// Tokens are text, but `<0xNN>` is one byte.
    ByteFallback,
    /// Each character stands for one byte.
    ByteLevel,
}

impl<'a> Spelling<'a> {
    pub(super) const BYTE_LEVEL: Self =
        Self { rewrites: Vec::new(), alphabet: Alphabet::ByteLevel };

    pub(super) fn of(decoder: Option<&'a Decoder>) -> Result<Self, VocabularyError> {
        let decoder = decoder.ok_or_else(|| unsupported("it has no decoder"))?;
        let mut rewrites = Vec::new();
        let mut alphabet = Alphabet::Text;
        let mut fused = false;
        let mut steps = vec![decoder];
        while let Some(step) = steps.pop() {
            // Once tokens are joined, a step could match across two of them.
            let apart = !fused && alphabet == Alphabet::Text;
            match step {
                Decoder::Sequence(members) => steps.extend(members.iter().rev()),
                Decoder::Replace(replace) if apart => rewrites.push(Rewrite::Replace(replace)),
                Decoder::Metaspace(metaspace) if apart => {
                    rewrites.push(Rewrite::Metaspace(metaspace.get_replacement()));
                }
                Decoder::ByteFallback(_) if apart => alphabet = Alphabet::ByteFallback,
                Decoder::ByteLevel(_) if apart => (alphabet, fused) = (Alphabet::ByteLevel, true),
                Decoder::Fuse(_) => fused = true,
                // This only takes back the space that encoding put before the whole text.
                Decoder::Strip(strip) if fused && strip.content == ' ' && strip.stop == 0 => {}
                _ => return Err(unsupported(refusal(step))),
            }
        }
        Ok(Self { rewrites, alphabet })
    }

    pub(super) fn is_byte_level(&self) -> bool {
        self.alphabet == Alphabet::ByteLevel
    }

    pub(super) fn has_byte_tokens(&self) -> bool {
        self.alphabet == Alphabet::ByteFallback
    }

    pub(super) fn bytes(&self, mut token: String) -> Result<Vec<u8>, VocabularyError> {
        for rewrite in &self.rewrites {
            token = match rewrite {
                Rewrite::Replace(replace) => replace.decode(vec![token]).map_err(unsupported)?,
                Rewrite::Metaspace(space) => token.replace(*space, " "),
            };
        }
        let bytes = match self.alphabet {
            Alphabet::Text => None,
            Alphabet::ByteFallback => fallback_byte(&token).map(|byte| vec![byte]),
            Alphabet::ByteLevel => token.chars().map(byte_level_byte).collect(),
        };
        Ok(bytes.unwrap_or_else(|| token.into_bytes()))
    }
}

fn refusal(step: &Decoder) -> String {
    let late = |name| format!("its {name} decoder runs after tokens are joined");
    let contextual = |name| format!("its {name} decoder decodes a token by its neighbours");
    match step {
        Decoder::Replace(_) => late("Replace"),
        Decoder::Metaspace(_) => late("Metaspace"),
        Decoder::ByteFallback(_) => late("ByteFallback"),
        Decoder::ByteLevel(_) => late("ByteLevel"),
        Decoder::BPE(_) => contextual("BPE"),
        Decoder::WordPiece(_) => contextual("WordPiece"),
        Decoder::CTC(_) => contextual("CTC"),
        Decoder::Strip(_) => "its Strip decoder removes more than the text's leading spaces".into(),
        _ => format!("it has an unknown decoder, {step:?}"),
    }
}

fn fallback_byte(token: &str) -> Option<u8> {
    let hex = token.strip_prefix("<0x")?.strip_suffix('>')?;
    u8::from_str_radix(hex, 16).ok().filter(|_| hex.len() == 2)
}

/// GPT-2's alphabet: a printable Latin-1 character stands for its own code, and the other 68 bytes
/// are numbered in order from U+0100.
fn byte_level_byte(character: char) -> Option<u8> {
    let code = u32::from(character);
    let byte = match code {
        0x21..=0x7e | 0xa1..=0xac | 0xae..=0xff => code,
        0x100..=0x120 => code - 0x100,
        0x121..=0x142 => code - 0x121 + 0x7f,
        0x143 => 0xad,
        _ => return None,
    };
    Some(byte as u8)
}
