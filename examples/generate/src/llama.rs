//! Llama's forward pass on the CPU: tokens go in, and the next token's logits come out. It is
//! written on plain arrays because a tensor framework takes minutes to build.
//!
//! Activations are matrices with a row for each token.

use anyhow::{Result, bail, ensure};
use half::{bf16, f16};
use ndarray::linalg::{general_mat_mul, general_mat_vec_mul};
use ndarray::{Array, Array1, Array2, ArrayRef2, Axis, Dimension, IntoDimension, s};
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};

use crate::config::Config;

pub struct Llama {
    config: Config,
    embeddings: Array2<f32>,
    layers: Vec<Layer>,
    norm: Array1<f32>,
    /// Absent if the embeddings do its job.
    output: Option<Array2<f32>>,
}

struct Layer {
    attention_norm: Array1<f32>,
    query: Array2<f32>,
    key: Array2<f32>,
    value: Array2<f32>,
    attention_output: Array2<f32>,
    mlp_norm: Array1<f32>,
    gate: Array2<f32>,
    up: Array2<f32>,
    down: Array2<f32>,
}

/// What attention needs of the tokens read so far.
#[derive(Clone)]
pub struct KvCache {
    length: usize,
    /// The keys and the values of each layer.
    layers: Vec<(Array2<f32>, Array2<f32>)>,
}

impl Llama {
    /// Reads the weights from the bytes of a safetensors file.
    pub fn load(config: Config, bytes: &[u8]) -> Result<Self> {
        let file = &SafeTensors::deserialize(bytes)?;
        let Config { vocab_size, hidden_size: hidden, intermediate_size: inner, .. } = config;
        let kv_width = config.kv_heads() * config.head_size();
        let layer = |index| {
            let name = |part| format!("model.layers.{index}.{part}");
            Ok(Layer {
                attention_norm: weights(file, &name("input_layernorm"), hidden)?,
                query: weights(file, &name("self_attn.q_proj"), (hidden, hidden))?,
                key: weights(file, &name("self_attn.k_proj"), (kv_width, hidden))?,
                value: weights(file, &name("self_attn.v_proj"), (kv_width, hidden))?,
                attention_output: weights(file, &name("self_attn.o_proj"), (hidden, hidden))?,
                mlp_norm: weights(file, &name("post_attention_layernorm"), hidden)?,
                gate: weights(file, &name("mlp.gate_proj"), (inner, hidden))?,
                up: weights(file, &name("mlp.up_proj"), (inner, hidden))?,
                down: weights(file, &name("mlp.down_proj"), (hidden, inner))?,
            })
        };
        let per_token = |name| weights(file, name, (vocab_size, hidden));
        Ok(Self {
            embeddings: per_token("model.embed_tokens")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            norm: weights(file, "model.norm", hidden)?,
            output: (!config.tie_word_embeddings).then(|| per_token("lm_head")).transpose()?,
            config,
        })
    }

    pub fn new_cache(&self) -> KvCache {
        let empty = Array2::zeros((0, self.config.kv_heads() * self.config.head_size()));
        KvCache { length: 0, layers: vec![(empty.clone(), empty); self.layers.len()] }
    }

    /// Reads one token or more after those in the cache, and gives the logits of the next.
    pub fn forward(&self, tokens: &[u32], cache: &mut KvCache) -> Result<Vec<f32>> {
        let (start, context) = (cache.length, self.config.max_position_embeddings);
        ensure!(
            start + tokens.len() <= context,
            "the prompt and the output do not fit in the model's context of {context} tokens"
        );
        let rows = Vec::from_iter(tokens.iter().map(|&token| token as usize));
        ensure!(
            rows.iter().all(|&row| row < self.config.vocab_size),
            "the tokenizer has more tokens than the model"
        );
        cache.length += tokens.len();

        let mut hidden = self.embeddings.select(Axis(0), &rows);
        for (layer, (keys, values)) in self.layers.iter().zip(&mut cache.layers) {
            let input = self.rms_norm(&hidden, &layer.attention_norm);
            let queries = self.rope(linear(&input, &layer.query), start);
            keys.append(Axis(0), self.rope(linear(&input, &layer.key), start).view())?;
            values.append(Axis(0), linear(&input, &layer.value).view())?;
            hidden += &linear(&self.attention(&queries, keys, values), &layer.attention_output);

            let input = self.rms_norm(&hidden, &layer.mlp_norm);
            let gate = linear(&input, &layer.gate).mapv_into(silu);
            hidden += &linear(&(gate * linear(&input, &layer.up)), &layer.down);
        }
        let last = self.rms_norm(&hidden.slice(s![-1.., ..]), &self.norm);
        Ok(linear(&last, self.output.as_ref().unwrap_or(&self.embeddings)).row(0).to_vec())
    }

    fn rms_norm(&self, input: &ArrayRef2<f32>, weights: &Array1<f32>) -> Array2<f32> {
        let mut output = input.to_owned();
        for mut row in output.rows_mut() {
            row /= (row.dot(&row) / row.len() as f32 + self.config.rms_norm_eps).sqrt();
        }
        output * weights
    }

    /// Rotary position embedding: each element in the first half of a head and its twin in the
    /// second half turn by an angle that grows with the token's position.
    fn rope(&self, mut input: Array2<f32>, start: usize) -> Array2<f32> {
        let (size, half) = (self.config.head_size(), self.config.head_size() / 2);
        for (position, mut row) in (start..).zip(input.rows_mut()) {
            for pair in 0..half {
                let frequency = self.config.rope_theta.powf(-(pair as f32) / half as f32);
                let (sin, cos) = (position as f32 * frequency).sin_cos();
                for first in (pair..row.len()).step_by(size) {
                    let (x, y) = (row[first], row[first + half]);
                    (row[first], row[first + half]) = (x * cos - y * sin, x * sin + y * cos);
                }
            }
        }
        input
    }

    /// Causal attention. The queries belong to the last tokens of those that have keys and values.
    fn attention(
        &self,
        queries: &Array2<f32>,
        keys: &Array2<f32>,
        values: &Array2<f32>,
    ) -> Array2<f32> {
        let (size, start) = (self.config.head_size(), keys.nrows() - queries.nrows());
        let group = self.config.num_attention_heads / self.config.kv_heads();
        let columns = |head: usize| s![.., head * size..(head + 1) * size];
        let mut output = Array2::zeros(queries.dim());
        let heads = output.axis_chunks_iter_mut(Axis(1), size).into_par_iter();
        heads.enumerate().for_each(|(head, mut output)| {
            let (own, shared) = (columns(head), columns(head / group));
            let mut scores = queries.slice(own).dot(&keys.slice(shared).t()) / (size as f32).sqrt();
            for (position, mut row) in (start..).zip(scores.rows_mut()) {
                row.slice_mut(s![position + 1..]).fill(f32::NEG_INFINITY);
                let max = row.fold(f32::NEG_INFINITY, |max, &score| max.max(score));
                row.mapv_inplace(|score| (score - max).exp());
                row /= row.sum();
            }
            output.assign(&scores.dot(&values.slice(shared)));
        });
        output
    }
}

/// `input` times the transpose of `weights`, whose rows are shared out among the threads.
fn linear(input: &Array2<f32>, weights: &Array2<f32>) -> Array2<f32> {
    let share = weights.nrows().div_ceil(rayon::current_num_threads());
    let mut output = Array2::zeros((input.nrows(), weights.nrows()));
    let parts = output.axis_chunks_iter_mut(Axis(1), share).into_par_iter();
    parts.zip(weights.axis_chunks_iter(Axis(0), share)).for_each(|(mut output, weights)| {
        // A matrix product first copies the weights into tiles, which one token does not repay.
        if input.nrows() == 1 {
            general_mat_vec_mul(1.0, &weights, &input.row(0), 0.0, &mut output.row_mut(0));
        } else {
            general_mat_mul(1.0, input, &weights.t(), 0.0, &mut output);
        }
    });
    output
}

fn silu(x: f32) -> f32 {
    x / (1.0 + (-x).exp())
}

/// The weights of the module `name`, widened to `f32`.
fn weights<D: Dimension>(
    file: &SafeTensors,
    name: &str,
    shape: impl IntoDimension<Dim = D>,
) -> Result<Array<f32, D>> {
    let (tensor, shape) = (file.tensor(&format!("{name}.weight"))?, shape.into_dimension());
    let (found, expected) = (tensor.shape(), shape.as_array_view().to_vec());
    ensure!(found == expected, "{name} has the shape {found:?}, but config.json says {expected:?}");
    let values = match tensor.dtype() {
        Dtype::BF16 => decode(tensor.data(), |bytes| bf16::from_le_bytes(bytes).to_f32()),
        Dtype::F16 => decode(tensor.data(), |bytes| f16::from_le_bytes(bytes).to_f32()),
        Dtype::F32 => decode(tensor.data(), f32::from_le_bytes),
        other => bail!("{name} holds {other}, but this example reads only BF16, F16 and F32"),
    };
    Ok(Array::from_shape_vec(shape, values)?)
}

fn decode<const N: usize>(bytes: &[u8], number: impl Fn([u8; N]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(number).collect()
}
