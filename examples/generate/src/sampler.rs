//! Picks a token from logits. A masked token's logit is minus infinity, so it is never picked.

use anyhow::Result;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub struct Sampler {
    random: StdRng,
    temperature: f32,
}

impl Sampler {
    pub fn new(seed: u64, temperature: f64) -> Self {
        Self { random: StdRng::seed_from_u64(seed), temperature: temperature as f32 }
    }

    pub fn pick(&mut self, logits: &[f32]) -> Result<u32> {
        let best = (0..logits.len()).fold(0, |a, b| if logits[b] > logits[a] { b } else { a });
        if self.temperature == 0.0 {
            return Ok(best as u32);
        }
        let weights = logits.iter().map(|logit| ((logit - logits[best]) / self.temperature).exp());
        Ok(self.random.sample(WeightedIndex::new(weights)?) as u32)
    }
}
