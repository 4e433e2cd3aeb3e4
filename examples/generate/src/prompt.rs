//! Tells the model its constraint. Masks make an answer valid, but only the prompt says what its
//! parts are for.

use maskwright::ToolFormat;

/// The system message of a chat that needs no other.
pub const SYSTEM: &str = "You are a helpful assistant.";

/// An instruction, with the text that it is about below it.
pub fn show(instruction: &str, text: &str) -> String {
    format!("{instruction}:\n{}\n\n", text.trim().replace("\r\n", "\n"))
}

/// Asks for JSON under a schema.
pub fn schema(schema: &str) -> String {
    show("Answer with JSON only, which must be valid under this JSON Schema", schema)
}

/// Offers the tools that `list` describes, and shows how to call one.
pub fn tools(list: &str, format: &ToolFormat) -> String {
    let ToolFormat { before_calls, before_name, before_arguments, after_arguments, .. } = format;
    let opener = format.openers.first().map_or("", String::as_str);
    let call = format!("{before_name}NAME{before_arguments}ARGUMENTS{after_arguments}");
    let mut run = format!("{opener}{before_calls}{call}{}", format.after_calls);
    if format.has_choices {
        run = first_choices(&run);
    }
    show("You have these tools", list) + &show("To call one, write", &run)
}

/// One spelling of a format's strings: `«a¦b»` becomes `a`, and `«id=[0-9]+»` becomes `ID`.
fn first_choices(text: &str) -> String {
    let mut text = text.to_owned();
    // The last to open has no other inside it.
    while let Some(start) = text.rfind('«')
        && let Some((inside, after)) = text[start + '«'.len_utf8()..].split_once('»')
    {
        let first = inside.split_once('¦').map_or(inside, |(first, _)| first);
        let shown = if inside.starts_with("id=") { "ID" } else { first };
        text = format!("{}{shown}{after}", &text[..start]);
    }
    text
}
