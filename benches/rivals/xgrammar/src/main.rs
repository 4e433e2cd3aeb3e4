//! XGrammar, with any whitespace and without strict mode: the settings nearest to the specification.

mod tokenizer_json;

use anyhow::{Result, ensure};
use dlpark::traits::TensorView;
use dlpark::versioned::SafeManagedTensorVersioned as Tensor;
use harness::{Engine, Job};
use xgrammar::{CompiledGrammar, GrammarCompiler, GrammarMatcher, TokenizerInfo};

fn main() -> Result<()> {
    let job = Job::from_args()?;
    let vocabulary = job.vocabulary();
    let tokenizer = tokenizer_json::write(vocabulary);
    job.run(|| {
        let stop_tokens = vec![vocabulary.stop_token as i32];
        let info = TokenizerInfo::from_backend_str(&tokenizer, Some(vocabulary.size), stop_tokens)?;
        Ok(Xgrammar {
            compiler: GrammarCompiler::new(&info),
            mask: Tensor::new(vec![0_i32; vocabulary.mask_words()])?,
        })
    })
}

struct Xgrammar {
    compiler: GrammarCompiler,
    mask: Tensor,
}

impl Engine for Xgrammar {
    type Grammar = CompiledGrammar;
    type Matcher<'grammar> = GrammarMatcher;

    fn compile(&self, schema: &str) -> Result<CompiledGrammar> {
        let (any_whitespace, strict) = (Some(true), Some(false));
        Ok(self.compiler.compile_json_schema(
            schema,
            any_whitespace,
            None,
            None,
            strict,
            None,
            None,
        )?)
    }

    fn start(&self, grammar: &CompiledGrammar) -> GrammarMatcher {
        let terminate_without_stop_token = Some(false);
        GrammarMatcher::with(grammar, None, terminate_without_stop_token, None)
    }

    fn fill_mask(&mut self, matcher: &mut GrammarMatcher) -> Result<()> {
        matcher.fill_next_token_bitmask(&mut self.mask, None, None)?;
        Ok(())
    }

    fn accept(&self, matcher: &mut GrammarMatcher, token: u32) -> Result<()> {
        ensure!(matcher.accept_token(token as i32, None), "rejected");
        Ok(())
    }

    fn mask_word(&self, index: usize) -> u32 {
        u32::from_ne_bytes(self.mask.as_slice_untyped().as_chunks().0[index])
    }
}
