//! Gathers the parts of a vocabulary, checks them and packs them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::{Role, Tokens, Vocabulary, VocabularyError};

/// A [`Vocabulary`] in the making.
///
/// Stop tokens must always be given: they belong to the model, and a tokenizer's file does not
/// list them.
#[derive(Clone)]
#[must_use]
pub struct VocabularyBuilder {
    token_bytes: Vec<Vec<u8>>,
    special_tokens: BTreeSet<u32>,
    stop_tokens: BTreeSet<u32>,
    logits_width: Option<usize>,
}

impl VocabularyBuilder {
    pub(super) fn new(token_bytes: Vec<Vec<u8>>) -> Self {
        Self {
            token_bytes,
            special_tokens: BTreeSet::new(),
            stop_tokens: BTreeSet::new(),
            logits_width: None,
        }
    }

    /// The bytes of a token that a file names by id. Ids that it skips stay empty.
    pub(super) fn token_mut(&mut self, id: u32) -> Result<&mut Vec<u8>, VocabularyError> {
        let index = checked_index(id)?;
        if index >= self.token_bytes.len() {
            self.token_bytes.resize(index + 1, Vec::new());
        }
        Ok(&mut self.token_bytes[index])
    }

    /// Adds special tokens, such as `<|im_start|>`. They never match text.
    pub fn special_tokens(mut self, ids: impl IntoIterator<Item = u32>) -> Self {
        add_ids(&mut self.special_tokens, ids);
        self
    }

    /// Adds tokens that end the output. They are allowed once it is complete, and never match text.
    pub fn stop_tokens(mut self, ids: impl IntoIterator<Item = u32>) -> Self {
        add_ids(&mut self.stop_tokens, ids);
        self
    }

    /// Sets the number of logits that the model gives, often `vocab_size` in its `config.json`.
    ///
    /// Tokens at or past it are dropped, and ids between the last token and it are never allowed.
    /// The default is just enough for all tokens, special tokens and stop tokens.
    pub fn logits_width(mut self, width: usize) -> Self {
        self.logits_width = Some(width);
        self
    }

    /// Builds the vocabulary.
    ///
    /// # Errors
    ///
    /// If there is no stop token, one is outside the logits width, or the vocabulary is too large.
    pub fn build(self) -> Result<Vocabulary, VocabularyError> {
        let width = self.checked_width()?;
        let mut bytes = Vec::new();
        let mut offsets = vec![0];
        let mut roles = Vec::with_capacity(width);
        for id in 0..width as u32 {
            let token = self.token_bytes.get(id as usize);
            let token = token.map_or(&[][..], Vec::as_slice);
            bytes.extend_from_slice(token);
            offsets.push(u32::try_from(bytes.len()).map_err(|_| VocabularyError::TooManyBytes)?);
            roles.push(self.role(id, token));
        }
        let spelling =
            |id: &u32| self.token_bytes.get(*id as usize).filter(|bytes| !bytes.is_empty());
        let markers = self.special_tokens.union(&self.stop_tokens).copied();
        let mut markers = Vec::from_iter(
            markers.filter(|id| (*id as usize) < roles.len() && spelling(id).is_some()),
        );
        markers.sort_by_key(spelling);
        let mut short_texts = vec![[0; 8]; roles.len()];
        for ((short, token), role) in short_texts.iter_mut().zip(&self.token_bytes).zip(&roles) {
            if *role == Role::Text && token.len() < short.len() {
                short[..token.len()].copy_from_slice(token);
                short[7] = token.len() as u8;
            }
        }
        Ok(Vocabulary(Arc::new(Tokens {
            short_texts,
            markers,
            bytes,
            offsets,
            roles,
            stop_tokens: self.stop_tokens.into_iter().collect(),
        })))
    }

    fn checked_width(&self) -> Result<usize, VocabularyError> {
        let Some(&last_stop) = self.stop_tokens.last() else {
            return Err(VocabularyError::NoStopToken);
        };
        let last_marked = last_stop.max(self.special_tokens.last().copied().unwrap_or(0));
        let needed = self.token_bytes.len().max(checked_index(last_marked)? + 1);
        let width = self.logits_width.unwrap_or(needed);
        if width > Vocabulary::MAX_LOGITS_WIDTH {
            return Err(VocabularyError::TooWide { width });
        }
        if last_stop as usize >= width {
            return Err(VocabularyError::StopTokenOutOfRange { token: last_stop, width });
        }
        Ok(width)
    }

    fn role(&self, id: u32, token: &[u8]) -> Role {
        if self.special_tokens.contains(&id) {
            Role::Special
        } else if token.is_empty() || self.stop_tokens.contains(&id) {
            Role::Silent
        } else {
            Role::Text
        }
    }
}

impl fmt::Debug for VocabularyBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VocabularyBuilder")
            .field("tokens", &self.token_bytes.len())
            .field("stop_tokens", &self.stop_tokens)
            .field("logits_width", &self.logits_width)
            .finish_non_exhaustive()
    }
}

/// Stops at the first id that `build` will refuse, so that an open range cannot fill the memory.
fn add_ids(set: &mut BTreeSet<u32>, ids: impl IntoIterator<Item = u32>) {
    for id in ids {
        set.insert(id);
        if checked_index(id).is_err() {
            break;
        }
    }
}

pub(super) fn checked_index(token: u32) -> Result<usize, VocabularyError> {
    Some(token as usize)
        .filter(|&index| index < Vocabulary::MAX_LOGITS_WIDTH)
        .ok_or(VocabularyError::IdTooLarge { token })
}
