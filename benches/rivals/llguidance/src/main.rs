//! llguidance, as servers use it: its `Matcher`, the default slices and a canonical tokenizer.

use std::sync::Arc;

use anyhow::Result;
use harness::{Engine, Job, Source, alternatives};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokRxInfo, TokTrie, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use tiktoken_rs::CoreBPE;

fn main() -> Result<()> {
    let job = Job::from_args()?;
    let vocabulary = job.vocabulary();
    let tokens = vocabulary.all_tokens(&[TokTrie::SPECIAL_TOKEN_MARKER]);
    let ranks = vocabulary.ordinary.iter().cloned().zip(0..).collect();
    let encoder = CoreBPE::new(ranks, Default::default(), &vocabulary.split_pattern)?;
    job.run(|| {
        let info = TokRxInfo::new(vocabulary.size as u32, vocabulary.stop_token);
        let trie = TokTrie::from(&info, &tokens);
        let mut factory =
            ParserFactory::new_simple(&(Arc::new(Tokenizer { trie, encoder }) as TokEnv))?;
        factory.quiet();
        Ok(Llguidance {
            factory,
            mask: vec![0; vocabulary.mask_words()],
            stop_token: vocabulary.stop_token,
        })
    })
}

/// With the real encoder, llguidance can skip its trie walk wherever the text is forced.
struct Tokenizer {
    trie: TokTrie,
    encoder: CoreBPE,
}

impl TokenizerEnv for Tokenizer {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        self.trie.tokenize_with_greedy_fallback(bytes, |text| self.encoder.encode_ordinary(text))
    }
}

struct Llguidance {
    factory: ParserFactory,
    mask: Vec<u32>,
    stop_token: u32,
}

impl Engine for Llguidance {
    type Grammar = Matcher;
    type Matcher<'grammar> = Matcher;

    fn compile(&self, source: &Source) -> Result<Matcher> {
        let grammar = match source {
            Source::JsonSchema(text) => {
                TopLevelGrammar::from_json_schema(serde_json::from_str(text)?)
            }
            Source::Regex(regex) => TopLevelGrammar::from_regex(regex),
            // As one terminal, the choice stays in the lexer, which is the quick way.
            Source::Choice(texts) => TopLevelGrammar::from_lark(format!(
                "start: CHOICE\nCHOICE: {}",
                alternatives(texts)
            )),
            Source::Lark(lark) | Source::Gbnf { lark, .. } | Source::StructuralTag { lark, .. } => {
                TopLevelGrammar::from_lark(lark.clone())
            }
        };
        let parser = self.factory.create_parser(grammar)?;
        Ok(Matcher::new(Ok(parser)))
    }

    /// A shallow clone shares the lexer's states, so each instance gains from those before it.
    fn start(&self, grammar: &Matcher) -> Matcher {
        grammar.clone()
    }

    fn fill_mask(&mut self, matcher: &mut Matcher) -> Result<()> {
        let words = self.mask.len();
        self.mask.copy_from_slice(&matcher.compute_mask_or_eos()?.as_slice()[..words]);
        Ok(())
    }

    fn accept(&self, matcher: &mut Matcher, token: u32) -> Result<()> {
        // A matcher stops by itself once nothing can follow, and then takes no token at all.
        if token == self.stop_token && matcher.is_stopped() {
            return Ok(());
        }
        matcher.consume_token(token)
    }

    fn mask_word(&self, index: usize) -> u32 {
        self.mask[index]
    }
}
