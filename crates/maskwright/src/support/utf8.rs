//! Positions in UTF-8 text.

/// The last boundary between characters at or before `offset`. `str` has it from Rust 1.91 on.
pub fn floor_char_boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}
