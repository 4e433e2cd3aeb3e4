//! A real vocabulary with every family's markers, as each kind of token that tokenizers make of them.

use maskwright::{Vocabulary, VocabularyBuilder};
use regex::Regex;

const END_OF_TEXT: u32 = 100_257;

/// The texts that are one token in some family's tokenizer.
const MARKERS: &str = r#"<think> </think> <tool_call> </tool_call> <arg_key> </arg_key> <arg_value>
    </arg_value> <|python_tag|> <|python_start|> <|python_end|> [TOOL_CALLS] [ARGS] [CALL_ID] [THINK]
    [/THINK] <｜tool▁calls▁begin｜> <｜tool▁calls▁end｜> <｜tool▁call▁begin｜> <｜tool▁call▁end｜>
    <｜tool▁sep｜> ｜DSML｜ <minimax:tool_call> </minimax:tool_call> ]<]minimax[>[ <mm:think> </mm:think>
    <|tool_calls_section_begin|> <|tool_calls_section_end|> <|tool_call_begin|> <|tool_call_end|>
    <|tool_call_argument_begin|> <|open|> <|close|> <|sep|> <|tool_call> <tool_call|> <|"|> <|channel>
    <channel|> <|START_THINKING|> <|END_THINKING|> <|START_TEXT|> <|END_TEXT|> <|start|> <|end|>
    <|channel|> <|message|> <|constrain|> <|call|> <|return|> <|tool_call_start|> <function_calls>
    </function_calls> <ctrl3> <ctrl4>"#;

/// gpt-oss stops at these.
const STOPS: [&str; 2] = ["<|call|>", "<|return|>"];

#[derive(Clone, Copy, Debug)]
pub enum Markers {
    /// Ordinary tokens spell them.
    Plain,
    /// Each is an added token, which is text.
    Added,
    Special,
}

/// OpenAI's 100k tokenizer, and after its tokens the markers.
pub struct Tokenizer {
    pub markers: Markers,
    pattern: Regex,
}

impl Tokenizer {
    pub fn new(markers: Markers) -> Self {
        let pattern = Vec::from_iter(MARKERS.split_whitespace().map(regex::escape)).join("|");
        Self { markers, pattern: Regex::new(&pattern).expect("the markers are escaped") }
    }

    pub fn vocabulary(&self) -> VocabularyBuilder {
        let encoding = tiktoken_rs::cl100k_base_singleton();
        let ordinary = (0..=END_OF_TEXT).map(|id| encoding.decode_bytes(&[id]).unwrap_or_default());
        let markers =
            MARKERS.split_whitespace().filter(|_| !matches!(self.markers, Markers::Plain));
        let tokens = ordinary.chain(markers.clone().map(Vec::from)).collect();
        let builder = Vocabulary::builder(tokens).special_tokens([END_OF_TEXT]);
        match self.markers {
            Markers::Special => {
                builder.special_tokens(markers.map(id_of)).stop_tokens(STOPS.map(id_of))
            }
            _ => builder.added_tokens(markers.map(id_of)),
        }
        .stop_tokens([END_OF_TEXT])
    }

    /// The text's tokens, of which the last is a stop token.
    pub fn encode_turn(&self, text: &str) -> Vec<u32> {
        let encoding = tiktoken_rs::cl100k_base_singleton();
        let (mut tokens, mut start) = (Vec::new(), 0);
        let found = self.pattern.find_iter(text);
        for marker in found.filter(|_| !matches!(self.markers, Markers::Plain)) {
            tokens.extend(encoding.encode_ordinary(&text[start..marker.start()]));
            tokens.push(id_of(marker.as_str()));
            start = marker.end();
        }
        tokens.extend(encoding.encode_ordinary(&text[start..]));
        let has_stop = STOPS.iter().any(|stop| text.ends_with(stop));
        if !(has_stop && matches!(self.markers, Markers::Special)) {
            tokens.push(END_OF_TEXT);
        }
        tokens
    }
}

fn id_of(marker: &str) -> u32 {
    let index = MARKERS.split_whitespace().position(|it| it == marker).expect("it is a marker");
    END_OF_TEXT + 1 + index as u32
}
