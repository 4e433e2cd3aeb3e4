//! A text that the user named, and positions in it.

#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// The line and the column in characters, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..self.char_start(offset)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }

    /// Where the character that holds `offset` starts, or the end of the text.
    pub fn char_start(&self, offset: usize) -> usize {
        (0..=offset.min(self.text.len())).rfind(|&at| self.text.is_char_boundary(at)).unwrap_or(0)
    }
}

/// The offset of a line and a column in characters, both from 1.
pub fn offset_of(text: &str, (line, column): (u32, u32)) -> usize {
    let lines = text.split_inclusive('\n').take((line as usize).saturating_sub(1));
    let start: usize = lines.map(str::len).sum();
    let before = text[start..].chars().take((column as usize).saturating_sub(1));
    start + before.map(char::len_utf8).sum::<usize>()
}
