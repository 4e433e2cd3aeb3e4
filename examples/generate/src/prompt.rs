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
    show("You have these tools", list)
        + &show(
            "To call one, write",
            &format!("{opener}{before_calls}{call}{}", format.after_calls),
        )
}
