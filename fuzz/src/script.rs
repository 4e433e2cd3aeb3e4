//! An input as a text and a list of choices.

/// The bytes after an input's first NUL. Past their end, each choice is the first.
pub struct Script<'a>(&'a [u8]);

impl<'a> Script<'a> {
    /// The text before the first NUL, and the script after it.
    pub fn split(input: &'a [u8]) -> (&'a [u8], Self) {
        let mut halves = input.splitn(2, |&byte| byte == 0);
        (halves.next().unwrap(), Self(halves.next().unwrap_or_default()))
    }

    pub fn is_over(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, count: usize) -> usize {
        let high = if count > 256 { self.byte() } else { 0 };
        usize::from(u16::from_be_bytes([high, self.byte()])) % count
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// True for one value in 16, so that most scripts get far.
    pub fn seldom(&mut self) -> bool {
        self.below(16) == 15
    }

    /// A few bytes of the source, or of the script itself.
    pub fn excerpt(&mut self, source: &'a [u8]) -> &'a [u8] {
        let length = self.below(12);
        match self.below(2) {
            0 => self.0.split_off(..length.min(self.0.len())).unwrap(),
            _ => {
                let rest = &source[self.below(source.len() + 1)..];
                &rest[..length.min(rest.len())]
            }
        }
    }
}
