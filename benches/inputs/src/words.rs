//! Words to write texts with.

use harness::Vocabulary;

/// Common words, in no order, so that names and prose split into tokens as real ones do.
pub struct Words(Vec<String>);

impl Words {
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let mut words: Vec<String> = vocabulary
            .ordinary
            .iter()
            .filter_map(|token| token.strip_prefix(b" "))
            .filter(|word| word.len() >= 3 && word.iter().all(u8::is_ascii_lowercase))
            .map(|word| String::from_utf8_lossy(word).into_owned())
            .take(5000)
            .collect();
        fastrand::Rng::with_seed(0).shuffle(&mut words);
        Self(words)
    }

    pub fn word(&self, index: usize) -> &str {
        &self.0[index % self.0.len()]
    }

    /// A name of two words, different for each index.
    pub fn name(&self, index: usize) -> String {
        format!("{}_{}", self.word(index), self.word(7 * index + index / self.0.len() + 1))
    }

    pub fn prose(&self, characters: usize) -> String {
        let words = self.0.iter().cycle().flat_map(|word| word.chars().chain([' ']));
        words.take(characters).collect()
    }
}
