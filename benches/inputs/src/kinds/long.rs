//! Long texts, which show whether a mask's cost grows with the text before it.

use harness::{Case, Source};

use super::{Writer, case};
use crate::Tokenizer;

/// Here a long text starts over, so that about the same code lies at tokens 1,000 and 10,000.
const PERIOD: usize = 9000;

/// Makes one valid text of several.
pub type Join = fn(&[String]) -> String;

/// As many of `texts` as make a long one, and then that one. With each part seen before, the start
/// of the long text is as warm as its end, so that cache misses there cannot hide growth.
pub fn joined(
    name: &str,
    source: Source,
    texts: &[String],
    join: Join,
    tokenizer: &Tokenizer,
) -> Case {
    let counts = Vec::from_iter(0..texts.len());
    let is_short =
        |&count: &usize| tokenizer.encode_with_stop(&join(&texts[..count])).len() < PERIOD;
    let parts = &texts[..counts.partition_point(is_short)];
    let long = join(&[parts, &parts[..parts.len() / 2]].concat());
    case(name, source, &[parts, &[long]].concat(), tokenizer)
}

pub fn json(source: Source, writer: &mut Writer, tokenizer: &Tokenizer) -> Case {
    let texts = Vec::from_iter((0..500).map(|_| writer.json()));
    let join: Join = |texts| format!(r#"{{"items": [{}]}}"#, texts.join(", "));
    joined("JSON", source, &texts, join, tokenizer)
}

pub fn right_recursive_list(writer: &mut Writer, tokenizer: &Tokenizer) -> Case {
    let gbnf = "root ::= item rest\nrest ::= (\", \" root)?\nitem ::= [a-z]+ | \"(\" root \")\"";
    let lark = "start: item rest\nrest: [\", \" start]\nitem: /[a-z]+/ | \"(\" start \")\"";
    let source = Source::Gbnf { gbnf: gbnf.into(), lark: lark.into() };
    let texts = Vec::from_iter((0..100).map(|_| writer.joined(100, ", ", Writer::word)));
    joined("right-recursive list", source, &texts, |texts| texts.join(", "), tokenizer)
}
