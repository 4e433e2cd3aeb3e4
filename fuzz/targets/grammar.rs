//! GBNF, EBNF and Lark. The input is a grammar, which is read in each notation.

#![no_main]

use libfuzzer_sys::fuzz_target;
use maskwright::{Constraint, GrammarSyntax};
use maskwright_fuzz::compilers::COMPILER;
use maskwright_fuzz::laws;
use maskwright_fuzz::walk::Walker;

fuzz_target!(|source: &str| {
    let mut walker = Walker::new(source);
    for syntax in [GrammarSyntax::Gbnf, GrammarSyntax::Ebnf, GrammarSyntax::Lark] {
        match COMPILER.compile(&Constraint::grammar(source, syntax)) {
            Ok(grammar) => drop(walker.walk(&grammar)),
            Err(error) => laws::check_position(&error, source),
        }
    }
});
