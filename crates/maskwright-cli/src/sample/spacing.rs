//! The blanks that a person would write where a grammar leaves the choice.

/// What usually stands between `text` and the byte `next`.
pub fn usual_gap(text: &[u8], next: u8) -> &'static str {
    let is_operator = |byte: u8| b"<>=!&|*".contains(&byte);
    let is_tag_end = |pair: &[u8]| matches!(pair, [last, b'>'] if last.is_ascii_alphanumeric());
    let line = text.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    match (text.last().copied().unwrap_or(b' '), next) {
        (b' ' | b'\n' | b'(' | b'[' | b'.' | b'!', _) => "",
        (_, b',' | b';' | b':' | b'.' | b')' | b']' | b'?') => "",
        (_, b'}') if open_braces(line) > 0 => "",
        (b';' | b'{' | b'}', _) => "\n",
        _ if text.last_chunk::<2>().is_some_and(|pair| is_tag_end(pair)) => "\n",
        (_, b'<') if text.windows(2).any(is_tag_end) => "\n",
        (last, b'(' | b'[') if last.is_ascii_lowercase() => "",
        (last, next) if is_operator(last) && is_operator(next) => "",
        _ => " ",
    }
}

pub fn open_braces(text: &[u8]) -> usize {
    let count = |brace: u8| text.iter().filter(|&&byte| byte == brace).count();
    count(b'{').saturating_sub(count(b'}'))
}
