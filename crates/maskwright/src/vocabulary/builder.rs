//! Gathers the parts of a vocabulary, checks them and packs them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::{TokenRole, Tokens, Vocabulary, VocabularyError, without_leading_space};

/// A [`Vocabulary`] in the making.
///
/// Stop tokens must always be given: they belong to the model, and a tokenizer's file does not
/// list them.
///
/// ```
/// use maskwright::Vocabulary;
///
/// let tokens = ["a", "b", "<|end|>"].map(Vec::from).to_vec();
/// let builder = Vocabulary::builder(tokens).special_tokens([2]).stop_tokens([2]);
/// let vocabulary = builder.logits_width(64).build()?;
/// assert_eq!(vocabulary.mask_words(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct VocabularyBuilder {
    token_bytes: Vec<Vec<u8>>,
    special_tokens: BTreeSet<u32>,
    stop_tokens: BTreeSet<u32>,
    added_tokens: BTreeSet<u32>,
    names: Vec<(String, u32)>,
    logits_width: Option<usize>,
    drops_leading_space: bool,
    first_token_bytes: BTreeMap<u32, Vec<u8>>,
}

impl VocabularyBuilder {
    pub(super) fn new(token_bytes: Vec<Vec<u8>>) -> Self {
        Self {
            token_bytes,
            special_tokens: BTreeSet::new(),
            stop_tokens: BTreeSet::new(),
            added_tokens: BTreeSet::new(),
            names: Vec::new(),
            logits_width: None,
            drops_leading_space: false,
            first_token_bytes: BTreeMap::new(),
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

    /// Adds special tokens that have no bytes yet, each as its name and its id. A marker such as
    /// `<|python_tag|>` finds its token by that name.
    pub fn named_special_tokens(
        mut self,
        tokens: impl IntoIterator<Item = (impl Into<String>, u32)>,
    ) -> Self {
        let ids = tokens.into_iter().map(|(name, id)| {
            self.names.push((name.into(), id));
            id
        });
        add_ids(&mut self.special_tokens, ids);
        self
    }

    /// Tells which tokens were added to the tokenizer after its training.
    ///
    /// They are text. But some are control tokens that are not flagged as special, such as Qwen3's
    /// `</think>`. So where a constraint uses one as a marker, its JSON strings do not take that token.
    pub fn added_tokens(mut self, ids: impl IntoIterator<Item = u32>) -> Self {
        add_ids(&mut self.added_tokens, ids);
        self
    }

    /// Sets whether decoding drops the space that an output's first token begins with, as
    /// SentencePiece does. `▁yes` then begins the output `yes`.
    ///
    /// A `tokenizer.json` tells this itself. Otherwise the default is `false`.
    pub fn drops_leading_space(mut self, drops: bool) -> Self {
        self.drops_leading_space = drops;
        self
    }

    /// Gives the exceptions to [`drops_leading_space`](Self::drops_leading_space): tokens that lose
    /// more spaces at the start of an output, or none, each with the bytes that are left of it.
    pub fn first_token_bytes(mut self, tokens: impl IntoIterator<Item = (u32, Vec<u8>)>) -> Self {
        self.first_token_bytes.extend(tokens);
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
    /// If there is no stop token, one is outside the logits width, the vocabulary is too large, or a
    /// name or a first token's bytes do not agree with the token.
    pub fn build(mut self) -> Result<Vocabulary, VocabularyError> {
        self.apply_names()?;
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
        let is_text = |id: &u32| roles.get(*id as usize) == Some(&TokenRole::Text);
        let added_tokens = Vec::from_iter(self.added_tokens.iter().copied().filter(is_text));
        let mut control_tokens = added_tokens.clone();
        control_tokens.retain(|id| spelling(id).is_some_and(|bytes| looks_like_marker(bytes)));
        control_tokens.sort_by_key(spelling);
        let irregular_first_tokens = self.irregular_first_tokens(is_text)?;
        let mut short_texts = vec![[0; 8]; roles.len()];
        for ((short, token), role) in short_texts.iter_mut().zip(&self.token_bytes).zip(&roles) {
            if *role == TokenRole::Text && token.len() < short.len() {
                short[..token.len()].copy_from_slice(token);
                short[7] = token.len() as u8;
            }
        }
        Ok(Vocabulary(Arc::new(Tokens {
            short_texts,
            markers,
            added_tokens,
            control_tokens,
            drops_leading_space: self.drops_leading_space,
            irregular_first_tokens,
            bytes,
            offsets,
            roles,
            stop_tokens: self.stop_tokens.into_iter().collect(),
        })))
    }

    fn apply_names(&mut self) -> Result<(), VocabularyError> {
        for (name, token) in std::mem::take(&mut self.names) {
            let bytes = self.token_mut(token)?;
            if !bytes.is_empty() && bytes != name.as_bytes() {
                return Err(VocabularyError::IdTaken { token, name });
            }
            *bytes = name.into_bytes();
        }
        Ok(())
    }

    fn irregular_first_tokens(
        &self,
        is_text: impl Fn(&u32) -> bool,
    ) -> Result<BTreeMap<u32, Vec<u8>>, VocabularyError> {
        let mut irregular = BTreeMap::new();
        let given = self.first_token_bytes.iter();
        for (&token, first) in given.filter(|(id, _)| self.drops_leading_space && is_text(id)) {
            let usual = &self.token_bytes[token as usize];
            let is_kept = |byte: &&u8| **byte != b' ';
            // The bounds on what one token can do are taken from the usual bytes.
            if first.len() > usual.len()
                || first.iter().filter(is_kept).ne(usual.iter().filter(is_kept))
            {
                return Err(VocabularyError::FirstTokenBytes { token });
            }
            if first != without_leading_space(usual) {
                irregular.insert(token, first.clone());
            }
        }
        Ok(irregular)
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

    fn role(&self, id: u32, token: &[u8]) -> TokenRole {
        if self.special_tokens.contains(&id) {
            TokenRole::Special
        } else if token.is_empty() || self.stop_tokens.contains(&id) {
            TokenRole::Silent
        } else {
            TokenRole::Text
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

/// Whether an added token stands between punctuation, as `</think>` does. Words, runs of whitespace and
/// lone punctuation marks are added too, and a marker holds those by chance.
fn looks_like_marker(bytes: &[u8]) -> bool {
    let is_sign = |c: char| !c.is_alphanumeric() && !c.is_whitespace();
    str::from_utf8(bytes).is_ok_and(|text| {
        text.starts_with(is_sign) && text.ends_with(is_sign) && text.chars().count() > 2
    })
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
