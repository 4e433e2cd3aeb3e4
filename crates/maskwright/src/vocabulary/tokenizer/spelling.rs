//! Turns a token, as a tokenizer spells it, into its bytes.
//!
//! The tokenizer's own `decode` will not do: it gives U+FFFD for a token that holds part of a
//! character. So we follow the decoder's steps ourselves, and refuse any step whose result depends
//! on the tokens around. Only a text's first token may differ: encoding puts a space before a text,
//! and the decoder takes it back.

use tokenizers::decoders::{Decode, Decoder, ReplaceDecoder};
use tokenizers::piece_normalizers::PrependScheme;

use super::{VocabularyError, unsupported};
use crate::vocabulary::without_leading_space;

/// A decoder, reduced to what it does to one token.
pub(super) struct Spelling<'a> {
    rewrites: Vec<Rewrite<'a>>,
    alphabet: TokenAlphabet,
    /// Whether one leading space is taken off the joined text.
    strips_space: bool,
}

enum Rewrite<'a> {
    Replace(&'a ReplaceDecoder),
    /// The character stands for a space. The first token may lose it, wherever in it that stands.
    Metaspace {
        space: char,
        is_dropped_first: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum TokenAlphabet {
    /// Tokens are text.
    Text,
    /// Tokens are text, but `<0xNN>` is one byte.
    ByteFallback,
    /// Each character stands for one byte.
    ByteLevel,
}

impl<'a> Spelling<'a> {
    pub(super) const BYTE_LEVEL: Self =
        Self { rewrites: Vec::new(), alphabet: TokenAlphabet::ByteLevel, strips_space: false };

    pub(super) fn of(decoder: Option<&'a Decoder>) -> Result<Self, VocabularyError> {
        let decoder = decoder.ok_or_else(|| unsupported("it has no decoder"))?;
        let mut rewrites = Vec::new();
        let mut alphabet = TokenAlphabet::Text;
        let (mut fused, mut stripped) = (false, 0_usize);
        let mut steps = vec![decoder];
        while let Some(step) = steps.pop() {
            // Once tokens are joined, a step could match across two of them.
            let apart = !fused && alphabet == TokenAlphabet::Text;
            match step {
                Decoder::Sequence(members) => steps.extend(members.iter().rev()),
                Decoder::Replace(replace) if apart => rewrites.push(Rewrite::Replace(replace)),
                Decoder::Metaspace(metaspace) if apart => {
                    rewrites.push(Rewrite::Metaspace {
                        space: metaspace.get_replacement(),
                        is_dropped_first: metaspace.prepend_scheme != PrependScheme::Never,
                    });
                }
                Decoder::ByteFallback(_) if apart => alphabet = TokenAlphabet::ByteFallback,
                Decoder::ByteLevel(_) if apart => {
                    (alphabet, fused) = (TokenAlphabet::ByteLevel, true)
                }
                Decoder::Fuse(_) => fused = true,
                Decoder::Strip(strip)
                    if fused
                        && (strip.content, strip.stop) == (' ', 0)
                        && strip.start <= 1 - stripped =>
                {
                    stripped += strip.start
                }
                _ => return Err(unsupported(refusal(step))),
            }
        }
        Ok(Self { rewrites, alphabet, strips_space: stripped > 0 })
    }

    pub(super) fn drops_leading_space(&self) -> bool {
        let drops = |it: &Rewrite| matches!(it, Rewrite::Metaspace { is_dropped_first: true, .. });
        self.strips_space || self.rewrites.iter().any(drops)
    }

    pub(super) fn is_byte_level(&self) -> bool {
        self.alphabet == TokenAlphabet::ByteLevel
    }

    pub(super) fn has_byte_tokens(&self) -> bool {
        self.alphabet == TokenAlphabet::ByteFallback
    }

    /// The token's bytes, at the start of a text or later.
    pub(super) fn bytes(&self, token: &str, is_first: bool) -> Result<Vec<u8>, VocabularyError> {
        let mut token = token.to_owned();
        for rewrite in &self.rewrites {
            token = match rewrite {
                Rewrite::Replace(replace) => replace.decode(vec![token]).map_err(unsupported)?,
                &Rewrite::Metaspace { space, is_dropped_first } => {
                    token.replace(space, if is_first && is_dropped_first { "" } else { " " })
                }
            };
        }
        let bytes = match self.alphabet {
            TokenAlphabet::Text => None,
            TokenAlphabet::ByteFallback => fallback_byte(&token).map(|byte| vec![byte]),
            TokenAlphabet::ByteLevel => token.chars().map(byte_level_byte).collect(),
        };
        let bytes = bytes.unwrap_or_else(|| token.into_bytes());
        Ok(if is_first && self.strips_space { without_leading_space(&bytes).into() } else { bytes })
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
        Decoder::Strip(_) => "its Strip decoder removes more than the text's leading space".into(),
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
