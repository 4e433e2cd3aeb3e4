//! Documents in a fixed layout, as `serde_json` writes them.

use maskwright::Whitespace;
use serde_json::Value;

/// The document's text. Where the layout is not a fixed one, it is on one line.
pub fn write(document: &Value, layout: Whitespace) -> String {
    let indented = |width: u8| {
        let pretty = format!("{document:#}");
        let lines = pretty.lines().map(|line| {
            let text = line.trim_start_matches(' ');
            " ".repeat((line.len() - text.len()) / 2 * usize::from(width)) + text
        });
        Vec::from_iter(lines).join("\n")
    };
    match layout {
        Whitespace::Compact => document.to_string(),
        Whitespace::Indent(width) => indented(width),
        _ => indented(0).replace(",\n", ", ").replace('\n', ""),
    }
}

/// The text's whitespace and punctuation outside its strings, with the quotes of those.
pub fn skeleton(text: &[u8]) -> Vec<u8> {
    let (mut is_in_string, mut is_escaped) = (false, false);
    let mut is_kept = |&byte: &u8| {
        let is_quote = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_in_string ^= is_quote;
        is_quote || !is_in_string && b"{}[],: \t\r\n".contains(&byte)
    };
    text.iter().filter(|byte| is_kept(byte)).copied().collect()
}
