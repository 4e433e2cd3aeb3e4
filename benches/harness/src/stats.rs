//! Means and percentiles.

/// Measurements, sorted. Every statistic of none is NaN.
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    pub fn median(&self) -> f64 {
        self.percentile(50.0)
    }

    /// The least measurement that `percent` of them do not exceed.
    pub fn percentile(&self, percent: f64) -> f64 {
        let rank = (percent * self.0.len() as f64 / 100.0).ceil() as usize;
        self.0.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

impl FromIterator<u64> for Samples {
    fn from_iter<I: IntoIterator<Item = u64>>(values: I) -> Self {
        values.into_iter().map(|value| value as f64).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_nearest_ranks() {
        let samples: Samples = (1..=1000_u64).rev().collect();
        let percentiles = [0.0, 50.0, 99.0, 99.9, 100.0].map(|percent| samples.percentile(percent));
        assert_eq!(percentiles, [1.0, 500.0, 990.0, 999.0, 1000.0]);
        assert_eq!(samples.mean(), 500.5);
    }
}
