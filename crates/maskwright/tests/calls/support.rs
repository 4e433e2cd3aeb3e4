//! What the tests of tags, tools and requests share.

use maskwright::{
    CompileError, CompiledGrammar, Constraint, GrammarChecker, GrammarCompiler, GrammarMatcher,
    Vocabulary,
};

pub const STOP: u32 = 256;

/// A token for each byte, a stop token, and then these special tokens.
pub fn compiler(special: &[&str]) -> GrammarCompiler {
    let mut tokens: Vec<_> = (0..=255).map(|byte| vec![byte]).collect();
    tokens.extend(["<|end|>"].iter().chain(special).map(|text| text.as_bytes().to_vec()));
    let special = STOP..tokens.len() as u32;
    let vocabulary = Vocabulary::builder(tokens).special_tokens(special).stop_tokens([STOP]);
    GrammarCompiler::new(vocabulary.build().unwrap())
}

/// Whether the grammar takes the text and then stops. `«text»` stands for that special token.
pub fn completes(grammar: &CompiledGrammar, text: &str) -> bool {
    let vocabulary = grammar.vocabulary();
    let special = |name: &str| {
        let mut ids = STOP..vocabulary.logits_width() as u32;
        ids.find(|&id| vocabulary.token_bytes(id) == Some(name.as_bytes())).unwrap()
    };
    let tokens = text.split(['«', '»']).enumerate().flat_map(|(index, piece)| match index % 2 {
        0 => piece.bytes().map(u32::from).collect(),
        _ => vec![special(piece)],
    });
    let mut matcher = GrammarMatcher::new(grammar);
    let mut mask = vec![0; vocabulary.mask_words()];
    for token in tokens {
        matcher.fill_next_token_bitmask(&mut mask).unwrap();
        let is_allowed = mask[token as usize / 32] >> (token % 32) & 1 == 1;
        assert_eq!(matcher.accept_token(token).is_ok(), is_allowed, "token {token} of {text:?}");
        if !is_allowed {
            return false;
        }
    }
    matcher.is_stopped() || matcher.can_stop()
}

#[track_caller]
pub fn check_with(special: &[&str], constraint: &Constraint, accept: &[&str], reject: &[&str]) {
    assert_eq!(GrammarChecker::new().check(constraint), Ok(()));
    let grammar = compiler(special).compile(constraint).unwrap();
    for text in accept {
        assert!(completes(&grammar, text), "should accept {text:?}");
    }
    for text in reject {
        assert!(!completes(&grammar, text), "should reject {text:?}");
    }
}

#[track_caller]
pub fn check(constraint: &Constraint, accept: &[&str], reject: &[&str]) {
    check_with(&[], constraint, accept, reject);
}

#[track_caller]
pub fn check_error<T>(outcome: Result<T, CompileError>, pointer: &str, mentions: &[&str]) {
    let Err(error) = outcome else { panic!("expected an error at {pointer}") };
    assert_eq!(error.location().unwrap().pointer, pointer, "{error}");
    for mention in mentions {
        assert!(error.to_string().contains(mention), "{error} should mention {mention}");
    }
}
