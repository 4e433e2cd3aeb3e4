//! Maskwright as the harness drives it.

use anyhow::{Result, ensure};
use harness::{Engine, Source, Vocabulary};
use maskwright::{
    CompiledGrammar, CompilerOptions, Constraint, GrammarCompiler, GrammarMatcher, GrammarSyntax,
    JsonOptions,
};

/// A compiler and the preset that it is used with.
pub struct Maskwright {
    pub compiler: GrammarCompiler,
    pub preset: JsonOptions,
    /// Whether to take the Lark form of a constraint that has one.
    pub reads_lark: bool,
    pub mask: Vec<u32>,
}

impl Maskwright {
    /// Copies the tokens now, so that the function returned does the vocabulary set-up and no more.
    pub fn prepare(
        vocabulary: &Vocabulary,
        options: CompilerOptions,
        preset: JsonOptions,
    ) -> impl FnOnce() -> Result<Self> {
        let tokens = vocabulary.all_tokens(b"");
        move || {
            let vocabulary = maskwright::Vocabulary::builder(tokens)
                .special_tokens(vocabulary.ordinary.len() as u32..vocabulary.size as u32)
                .stop_tokens([vocabulary.stop_token])
                .build()?;
            let mask = vec![0; vocabulary.mask_words()];
            let compiler = GrammarCompiler::with_options(vocabulary, options);
            Ok(Self { compiler, preset, reads_lark: false, mask })
        }
    }

    pub fn compile_schema(&self, schema: &str) -> Result<CompiledGrammar> {
        Ok(self.compiler.compile_json_schema(schema, &self.preset)?)
    }

    /// A cold compiler with the default settings.
    pub fn new(vocabulary: &Vocabulary, preset: JsonOptions) -> Result<Self> {
        Self::prepare(vocabulary, CompilerOptions::default(), preset)()
    }
}

impl Engine for Maskwright {
    type Grammar = CompiledGrammar;
    type Matcher<'grammar> = GrammarMatcher;

    fn compile(&self, source: &Source) -> Result<CompiledGrammar> {
        Ok(self.compiler.compile(&match source {
            Source::JsonSchema(schema) => return self.compile_schema(schema),
            Source::Regex(regex) => Constraint::regex(regex),
            Source::Choice(texts) => Constraint::choice(texts),
            Source::Lark(lark) => Constraint::grammar(lark, GrammarSyntax::Lark),
            Source::Gbnf { lark, .. } | Source::StructuralTag { lark, .. } if self.reads_lark => {
                Constraint::grammar(lark, GrammarSyntax::Lark)
            }
            Source::Gbnf { gbnf, .. } => Constraint::grammar(gbnf, GrammarSyntax::Gbnf),
            Source::StructuralTag { tag, .. } => Constraint::structural_tag(tag, &self.preset),
        })?)
    }

    fn start(&self, grammar: &CompiledGrammar) -> GrammarMatcher {
        GrammarMatcher::new(grammar)
    }

    #[inline]
    fn fill_mask(&mut self, matcher: &mut GrammarMatcher) -> Result<()> {
        Ok(matcher.fill_next_token_bitmask(&mut self.mask)?)
    }

    #[inline]
    fn accept(&self, matcher: &mut GrammarMatcher, token: u32) -> Result<()> {
        Ok(matcher.accept_token(token)?)
    }

    fn mask_word(&self, index: usize) -> u32 {
        self.mask[index]
    }
}

/// Fills a mask before each of `tokens` and accepts it, as a sampler does.
pub fn generate(matcher: &mut GrammarMatcher, tokens: &[u32], mask: &mut [u32]) -> Result<()> {
    for &token in tokens {
        matcher.fill_next_token_bitmask(mask)?;
        matcher.accept_token(token)?;
    }
    Ok(())
}

/// Keeps this thread, and those that it starts, on one core.
pub fn pin_to_one_core() -> Result<()> {
    let core = core_affinity::get_core_ids().and_then(|cores| cores.first().copied());
    ensure!(core.is_some_and(core_affinity::set_for_current), "cannot pin to a core");
    Ok(())
}
