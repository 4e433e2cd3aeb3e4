//! Reads Mistral's `tekken.json`. The special tokens have the first ids, and the others follow by
//! rank. The file lists more of those than the model has.

use serde_json::Value;

use super::tiktoken::decode_token;
use super::{Vocabulary, VocabularyBuilder, VocabularyError};

/// The special tokens of a file that does not list them, which it need not up to this version.
const LAST_VERSION_WITHOUT_NAMES: u32 = 7;
const EARLY_NAMES: &str = "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] \
    [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] \
    [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]";

impl VocabularyBuilder {
    /// Starts from the contents of Mistral's `tekken.json`, with its special tokens.
    ///
    /// ```no_run
    /// let json = std::fs::read("tekken.json")?;
    /// let vocabulary = maskwright::VocabularyBuilder::from_tekken_json(&json)?
    ///     .stop_tokens([2])
    ///     .build()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file is malformed.
    pub fn from_tekken_json(json: &[u8]) -> Result<Self, VocabularyError> {
        read(json).map_err(|reason| VocabularyError::MalformedTekken { reason })
    }
}

fn read(json: &[u8]) -> Result<VocabularyBuilder, String> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let file: Value = serde_json::from_slice(json).map_err(|error| error.to_string())?;
    let size = count(&file, "default_vocab_size", Vocabulary::MAX_LOGITS_WIDTH)?;
    let special = count(&file, "default_num_special_tokens", size)?;
    let mut tokens = Vec::from_iter(names(&file)?.into_iter().map(Vec::from));
    if tokens.len() > special {
        return Err(format!("it has {} special tokens, and room for {special}", tokens.len()));
    }
    tokens.extend((tokens.len()..special).map(|id| format!("<SPECIAL_{id}>").into_bytes()));
    for rank in 0..size - special {
        let base64 = entry(&file, "vocab", rank, "token_bytes")?;
        tokens.push(decode_token(base64).map_err(|reason| format!("at /vocab/{rank}, {reason}"))?);
    }
    Ok(VocabularyBuilder::new(tokens).special_tokens(0..special as u32))
}

fn count(file: &Value, name: &str, most: usize) -> Result<usize, String> {
    let count = file["config"][name].as_u64().filter(|&count| count <= most as u64);
    Ok(count.ok_or_else(|| format!("/config/{name} is not a count of at most {most}"))? as usize)
}

fn names(file: &Value) -> Result<Vec<&str>, String> {
    let version = file["config"]["version"].as_str().and_then(|it| it.strip_prefix('v'));
    let version = version.and_then(|number| number.parse::<u32>().ok());
    match &file["special_tokens"] {
        Value::Array(listed) => {
            (0..listed.len()).map(|rank| entry(file, "special_tokens", rank, "token_str")).collect()
        }
        Value::Null if version.is_some_and(|number| number <= LAST_VERSION_WITHOUT_NAMES) => {
            Ok(EARLY_NAMES.split(' ').collect())
        }
        _ => Err("/special_tokens is not a list".into()),
    }
}

/// A field of the entry that has this rank, which must be its place in the list.
fn entry<'f>(file: &'f Value, list: &str, rank: usize, field: &str) -> Result<&'f str, String> {
    let entry = &file[list][rank];
    let text = entry[field].as_str().filter(|_| entry["rank"] == rank);
    text.ok_or_else(|| format!("/{list}/{rank} is not an entry with that rank and a {field}"))
}
