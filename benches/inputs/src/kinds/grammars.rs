//! llama.cpp's grammars and the grammar of Lark, with seeded texts.

use std::iter;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use harness::{Case, Source};

use super::{TEXTS, Write, Writer, read};
use crate::Tokenizer;

const TOKENS: RangeInclusive<usize> = 50..=300;

const GBNF: [(&str, Write); 8] = [
    ("arithmetic", |w| w.equations()),
    ("c", |w| w.c_functions()),
    ("chess", |w| w.chess_game()),
    ("english", |w| w.english()),
    ("japanese", |w| w.japanese()),
    ("json", |w| w.json()),
    ("json_arr", |w| w.json_array()),
    ("list", |w| w.list()),
];

pub fn cases(folder: &Path, writer: &mut Writer, tokenizer: &Tokenizer) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    let mut add = |name, source: Option<Source>, write: Write| {
        // Written even for a missing grammar, so that the others' texts stay the same.
        let texts = iter::repeat_with(|| tokenizer.encode_with_stop(&write(writer)));
        let valid = texts.filter(|tokens| TOKENS.contains(&tokens.len())).take(TEXTS).collect();
        cases.extend(source.map(|source| Case { name, source, valid, invalid: Vec::new() }));
    };
    for (name, write) in GBNF {
        add(format!("{name}.gbnf"), gbnf(folder, name)?, write);
    }
    add("lark.lark".into(), read(folder, "lark.lark")?.map(Source::Lark), |w| w.lark_grammar());
    Ok(cases)
}

pub fn gbnf(folder: &Path, name: &str) -> Result<Option<Source>> {
    let gbnf = read(folder, &format!("{name}.gbnf"))?;
    let lark = read(folder, &format!("{name}.lark"))?;
    Ok(gbnf.zip(lark).map(|(gbnf, lark)| Source::Gbnf { gbnf, lark }))
}
