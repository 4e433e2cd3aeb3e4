//! A model's tokens.

use maskwright::{VocabularyBuilder, VocabularyError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyTuple};

use crate::errors::OrRaise;
use crate::inputs::{Bytes, Ids, Items, Token};
use crate::interpreter::release;
use crate::results::Object;

/// A model's tokens: the bytes of each id, and which ids are special or stop the output.
///
/// `token_bytes` is by id, with `b""` for an unused one. `stop_tokens` are allowed once the output
/// is complete. `special_tokens` never match text. `logits_width` is the number of logits that the
/// model gives, by default just enough for all of these.
#[pyclass(frozen, eq, module = "maskwright")]
#[derive(PartialEq)]
pub struct Vocabulary(pub maskwright::Vocabulary);

#[pymethods]
impl Vocabulary {
    #[new]
    #[pyo3(signature = (token_bytes, *, stop_tokens, special_tokens = None, logits_width = None))]
    fn new(
        py: Python<'_>,
        token_bytes: Items<PyBackedBytes>,
        stop_tokens: Ids,
        special_tokens: Option<Ids>,
        logits_width: Option<usize>,
    ) -> PyResult<Self> {
        let tokens = token_bytes.0.iter().map(|token| token.to_vec()).collect();
        let start = || Ok(maskwright::Vocabulary::builder(tokens));
        build(py, start, stop_tokens, special_tokens, logits_width)
    }

    /// The vocabulary of a `transformers` or `tokenizers` tokenizer, with its added tokens.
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
        special_tokens: Option<Ids>,
        logits_width: Option<usize>,
    ) -> PyResult<Self> {
        let py = tokenizer.py();
        let facts =
            py.import("maskwright._hugging_face")?.call_method1("read", (tokenizer, model))?;
        let (json, own_stop_tokens, own_special_tokens, own_width): (
            Bytes,
            Ids,
            Ids,
            Option<usize>,
        ) = facts.extract()?;
        let start = || {
            Ok(VocabularyBuilder::from_tokenizer_json(&json.0)?
                .special_tokens(own_special_tokens.0))
        };
        let stop_tokens = stop_tokens.unwrap_or(own_stop_tokens);
        build(py, start, stop_tokens, special_tokens, logits_width.or(own_width))
    }

    /// The vocabulary in the contents of a `tokenizer.json` file, which names no stop tokens.
    #[staticmethod]
    #[pyo3(signature = (json, *, stop_tokens, special_tokens = None, logits_width = None))]
    fn from_tokenizer_json(
        py: Python<'_>,
        json: Bytes,
        stop_tokens: Ids,
        special_tokens: Option<Ids>,
        logits_width: Option<usize>,
    ) -> PyResult<Self> {
        let start = || VocabularyBuilder::from_tokenizer_json(&json.0);
        build(py, start, stop_tokens, special_tokens, logits_width)
    }

    /// The vocabulary in the text of a tiktoken file, which holds no special tokens.
    #[staticmethod]
    #[pyo3(signature = (text, *, stop_tokens, special_tokens = None, logits_width = None))]
    fn from_tiktoken(
        py: Python<'_>,
        text: &str,
        stop_tokens: Ids,
        special_tokens: Option<Ids>,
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

    /// Whether the token is special, and so never matches text that spells the same bytes.
    fn is_special(&self, token: Token) -> bool {
        self.0.is_special(token.id())
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let (ids, keywords) = (0..self.0.logits_width() as u32, PyDict::new(py));
        let special_tokens = Vec::from_iter(ids.clone().filter(|&id| self.0.is_special(id)));
        keywords.set_item("stop_tokens", self.0.stop_tokens())?;
        keywords.set_item("special_tokens", special_tokens)?;
        ((Vec::from_iter(ids.filter_map(|id| self.0.token_bytes(id))),), keywords).into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        let (width, stops) = (self.0.logits_width(), self.0.stop_tokens());
        format!("<Vocabulary logits_width={width} stop_tokens={stops:?}>")
    }
}

fn build(
    py: Python<'_>,
    start: impl FnOnce() -> Result<VocabularyBuilder, VocabularyError> + Send,
    stop_tokens: Ids,
    special_tokens: Option<Ids>,
    logits_width: Option<usize>,
) -> PyResult<Vocabulary> {
    let built = release(py, || {
        let builder = start()?
            .stop_tokens(stop_tokens.0)
            .special_tokens(special_tokens.unwrap_or_default().0);
        logits_width.into_iter().fold(builder, VocabularyBuilder::logits_width).build()
    });
    built.map(Vocabulary).or_raise(py)
}
