//! A model's tokens.

use std::collections::BTreeMap;

use maskwright::{VocabularyBuilder, VocabularyError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyMapping, PyTuple};

use crate::errors::OrRaise;
use crate::inputs::{Bytes, Ids, Items, Token};
use crate::interpreter::release;
use crate::results::Object;

/// A model's tokens: the bytes of each id, and which ids are special or stop the output.
///
/// `token_bytes` is by id, with `b""` for an unused one. `stop_tokens` are allowed once the output
/// is complete. `special_tokens` never match text: they are ids, or a dict from names to ids.
/// `logits_width` is the number of logits that the model gives, by default just enough for all of
/// these.
///
/// `added_tokens` are text, but a JSON string does not take one that its constraint uses as a
/// marker. With `drops_leading_space`, an output's first token loses a leading space, as in
/// SentencePiece. `first_token_bytes` has the exceptions to that, by id.
#[pyclass(frozen, eq, module = "maskwright")]
#[derive(PartialEq)]
pub struct Vocabulary(pub maskwright::Vocabulary);

#[pymethods]
impl Vocabulary {
    #[new]
    #[pyo3(signature = (
        token_bytes, *, stop_tokens, special_tokens = None, logits_width = None,
        added_tokens = None, drops_leading_space = false, first_token_bytes = None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn new(
        py: Python<'_>,
        token_bytes: Items<PyBackedBytes>,
        stop_tokens: Ids,
        special_tokens: Option<SpecialTokens>,
        logits_width: Option<usize>,
        added_tokens: Option<Ids>,
        drops_leading_space: bool,
        first_token_bytes: Option<FirstTokenBytes>,
    ) -> PyResult<Self> {
        let first_token_bytes = first_token_bytes.unwrap_or_default();
        let added_tokens = added_tokens.unwrap_or_default();
        let pieces = Pieces { token_bytes, drops_leading_space, first_token_bytes, added_tokens };
        build(py, || Ok(pieces.builder()), stop_tokens, special_tokens, logits_width)
    }

    /// The vocabulary of a tokenizer of `transformers`, `tokenizers`, `tiktoken`, `mistral_common`,
    /// vLLM or mlx-lm, or of a `llama_cpp.Llama`, with its added and special tokens.
    ///
    /// The logits width and the stop tokens are those of `model`, or of its configuration, unless
    /// they are given. Without a model, they are the tokenizer's size and its end-of-sequence token.
    #[staticmethod]
    #[pyo3(signature = (
        tokenizer, model = None, *, stop_tokens = None, special_tokens = None, logits_width = None
    ))]
    fn from_tokenizer(
        tokenizer: &Object<'_>,
        model: Option<&Object<'_>>,
        stop_tokens: Option<Ids>,
        special_tokens: Option<SpecialTokens>,
        logits_width: Option<usize>,
    ) -> PyResult<Self> {
        let py = tokenizer.py();
        let facts =
            py.import("maskwright._tokenizers")?.call_method1("read", (tokenizer, model))?;
        let (tokens, own_stops, own_special, own_width): (_, Ids, Ids, _) = facts.extract()?;
        let start = || {
            let builder = match tokens {
                Tokens::Json(json) => VocabularyBuilder::from_tokenizer_json(&json.0)?,
                Tokens::Pieces(pieces) => pieces.builder(),
            };
            Ok(builder.special_tokens(own_special.0))
        };
        let stop_tokens = stop_tokens.unwrap_or(own_stops);
        build(py, start, stop_tokens, special_tokens, logits_width.or(own_width))
    }

    /// The vocabulary in the contents of a `tokenizer.json` file, which names no stop tokens.
    #[staticmethod]
    #[pyo3(signature = (json, *, stop_tokens, special_tokens = None, logits_width = None))]
    fn from_tokenizer_json(
        py: Python<'_>,
        json: Bytes,
        stop_tokens: Ids,
        special_tokens: Option<SpecialTokens>,
        logits_width: Option<usize>,
    ) -> PyResult<Self> {
        let start = || VocabularyBuilder::from_tokenizer_json(&json.0);
        build(py, start, stop_tokens, special_tokens, logits_width)
    }

    /// The vocabulary in the contents of Mistral's `tekken.json`, which names no stop tokens.
    #[staticmethod]
    #[pyo3(signature = (json, *, stop_tokens, special_tokens = None, logits_width = None))]
    fn from_tekken_json(
        py: Python<'_>,
        json: Bytes,
        stop_tokens: Ids,
        special_tokens: Option<SpecialTokens>,
        logits_width: Option<usize>,
    ) -> PyResult<Self> {
        let start = || VocabularyBuilder::from_tekken_json(&json.0);
        build(py, start, stop_tokens, special_tokens, logits_width)
    }

    /// The vocabulary in the text of a tiktoken file, which holds no special tokens. Give those as
    /// a dict from names to ids, so that markers can find them.
    #[staticmethod]
    #[pyo3(signature = (text, *, stop_tokens, special_tokens = None, logits_width = None))]
    fn from_tiktoken(
        py: Python<'_>,
        text: &str,
        stop_tokens: Ids,
        special_tokens: Option<SpecialTokens>,
        logits_width: Option<usize>,
    ) -> PyResult<Self> {
        let start = || VocabularyBuilder::from_tiktoken(text);
        build(py, start, stop_tokens, special_tokens, logits_width)
    }

    /// The number of logits that the model gives at each step, and so of bits in a mask.
    #[getter]
    fn logits_width(&self) -> usize {
        self.0.logits_width()
    }

    /// The number of 32-bit words in a mask.
    #[getter]
    fn mask_words(&self) -> usize {
        self.0.mask_words()
    }

    /// The tokens that end the output, in ascending order.
    #[getter]
    fn stop_tokens(&self) -> &[u32] {
        self.0.stop_tokens()
    }

    /// The token's bytes: empty for an unused id, and `None` outside the logits width.
    fn token_bytes(&self, token: Token) -> Option<&[u8]> {
        self.0.token_bytes(token.id())
    }

    /// The bytes that the token has as the first of an output, where it may lose a space.
    fn first_token_bytes(&self, token: Token) -> Option<&[u8]> {
        self.0.first_token_bytes(token.id())
    }

    /// Whether decoding drops the space that an output's first token begins with.
    #[getter]
    fn drops_leading_space(&self) -> bool {
        self.0.drops_leading_space()
    }

    /// Whether the token is special, and so never matches text that spells the same bytes.
    fn is_special(&self, token: Token) -> bool {
        self.0.is_special(token.id())
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (ids, keywords) = (0..self.0.logits_width() as u32, PyDict::new(py));
        let special_tokens = Vec::from_iter(ids.clone().filter(|&id| self.0.is_special(id)));
        keywords.set_item("stop_tokens", self.0.stop_tokens())?;
        keywords.set_item("special_tokens", special_tokens)?;
        keywords.set_item("added_tokens", self.0.added_tokens())?;
        keywords.set_item("drops_leading_space", self.0.drops_leading_space())?;
        let exceptions =
            self.0.irregular_first_tokens().map(|id| (id, self.0.first_token_bytes(id)));
        keywords.set_item("first_token_bytes", BTreeMap::from_iter(exceptions))?;
        ((Vec::from_iter(ids.filter_map(|id| self.0.token_bytes(id))),), keywords).into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        let (width, stops) = (self.0.logits_width(), self.0.stop_tokens());
        format!("<Vocabulary logits_width={width} stop_tokens={stops:?}>")
    }
}

/// Ids, or a mapping from names to ids.
#[derive(Default)]
struct SpecialTokens {
    ids: Ids,
    names: Vec<(String, u32)>,
}

/// What `_tokenizers.py` finds.
#[derive(FromPyObject)]
enum Tokens {
    Json(Bytes),
    Pieces(Pieces),
}

#[derive(FromPyObject)]
struct Pieces {
    token_bytes: Items<PyBackedBytes>,
    drops_leading_space: bool,
    first_token_bytes: FirstTokenBytes,
    added_tokens: Ids,
}

type FirstTokenBytes = BTreeMap<u32, PyBackedBytes>;

impl FromPyObject<'_, '_> for SpecialTokens {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match object.cast::<PyMapping>() {
            Ok(names) => Self { names: names.items()?.extract()?, ..Self::default() },
            Err(_) => Self { ids: object.extract()?, ..Self::default() },
        })
    }
}

impl Pieces {
    fn builder(&self) -> VocabularyBuilder {
        let tokens = self.token_bytes.0.iter().map(|token| token.to_vec());
        let exceptions = self.first_token_bytes.iter().map(|(&id, bytes)| (id, bytes.to_vec()));
        maskwright::Vocabulary::builder(tokens.collect())
            .drops_leading_space(self.drops_leading_space)
            .first_token_bytes(exceptions)
            .added_tokens(self.added_tokens.0.iter().copied())
    }
}

fn build(
    py: Python<'_>,
    start: impl FnOnce() -> Result<VocabularyBuilder, VocabularyError> + Send,
    stop_tokens: Ids,
    special_tokens: Option<SpecialTokens>,
    logits_width: Option<usize>,
) -> PyResult<Vocabulary> {
    let built = release(py, || {
        let SpecialTokens { ids, names } = special_tokens.unwrap_or_default();
        let builder = start()?.stop_tokens(stop_tokens.0);
        let builder = builder.special_tokens(ids.0).named_special_tokens(names);
        logits_width.into_iter().fold(builder, VocabularyBuilder::logits_width).build()
    });
    built.map(Vocabulary).or_raise(py)
}
