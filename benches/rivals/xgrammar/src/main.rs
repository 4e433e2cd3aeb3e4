//! XGrammar, with any whitespace and without strict mode: the settings nearest to the specification.

mod tokenizer_json;

use anyhow::{Result, ensure};
use dlpark::traits::TensorView;
use dlpark::versioned::SafeManagedTensorVersioned as Tensor;
use harness::{Engine, Job, Source, alternatives};
use xgrammar::{CompiledGrammar, Grammar, GrammarCompiler, GrammarMatcher, TokenizerInfo};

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

    fn compile(&self, source: &Source) -> Result<CompiledGrammar> {
        let (compiler, any_whitespace, strict) = (&self.compiler, Some(true), Some(false));
        let of_ebnf = |text: &str| compiler.compile_grammar(&Grammar::from_ebnf(text, None)?);
        Ok(match source {
            Source::JsonSchema(schema) => {
                compiler.compile_json_schema(schema, any_whitespace, None, None, strict, None, None)
            }
            Source::Regex(regex) => compiler.compile_regex(regex),
            Source::Choice(texts) => of_ebnf(&format!("root ::= {}", alternatives(texts))),
            Source::Lark(lark) => compiler.compile_lark(lark, None),
            // It refuses the empty first alternative in llama.cpp's grammars of JSON.
            Source::Gbnf { gbnf, .. } => of_ebnf(&gbnf.replace("::= |", r#"::= "" |"#)),
            Source::StructuralTag { tag, .. } => compiler.compile_structural_tag(tag),
        }?)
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
