//! glrmask, with its default strategy or the one that compiles quickest.

use anyhow::{Result, bail, ensure};
use glrmask::{
    CompileOptions, Constraint, ConstraintState, Expr, Grammar, MaskStrategy, TokenSet, Vocab,
};
use harness::{Engine, Job, Source, alternatives};

/// glrmask analyses a vocabulary when it first compiles for it. That belongs to set-up.
const WARM_UP_SCHEMA: &str =
    r#"{"properties": {"a": {"type": "string"}, "b": {"type": "number"}}}"#;

fn main() -> Result<()> {
    let job = Job::from_args()?;
    let vocabulary = job.vocabulary();
    let tokens = (0..).zip(vocabulary.ordinary.iter().cloned()).collect();
    let options = match job.engine.as_str() {
        "glrmask" => CompileOptions::default(),
        "glrmask-fast-compile" => {
            CompileOptions::default().mask_strategy(MaskStrategy::FAST_COMPILE)
        }
        other => bail!("unknown engine {other}"),
    };
    job.run(|| {
        let engine = Glrmask {
            vocabulary: Vocab::new(tokens),
            options,
            mask: vec![0; vocabulary.mask_words()],
            stop_token: vocabulary.stop_token,
        };
        engine.compile(&Source::JsonSchema(WARM_UP_SCHEMA.into()))?;
        Ok(engine)
    })
}

struct Glrmask {
    vocabulary: Vocab,
    options: CompileOptions,
    mask: Vec<u32>,
    stop_token: u32,
}

impl Engine for Glrmask {
    type Grammar = Constraint;
    type Matcher<'grammar> = ConstraintState<'grammar>;

    fn compile(&self, source: &Source) -> Result<Constraint> {
        let value = Expr::from(match source {
            Source::JsonSchema(schema) => Grammar::from_json_schema(schema),
            Source::Regex(regex) => {
                Grammar::from_lark(format!("start: TEXT\nTEXT: /{}/", regex.replace('/', r"\/")))
            }
            Source::Choice(texts) => {
                Grammar::from_lark(format!("start: CHOICE\nCHOICE: {}", alternatives(texts)))
            }
            Source::Lark(lark) | Source::StructuralTag { lark, .. } => Grammar::from_lark(lark),
            // Its EBNF reader is not public. The converter's header means nothing to it.
            Source::Gbnf { lark, .. } => {
                Grammar::from_lark(lark.trim_start_matches("%llguidance {}"))
            }
        }?);
        let stop = Expr::from(TokenSet::new([self.stop_token]));
        let grammar = Grammar::from_expr(Expr::sequence([value, stop]))?;
        Ok(grammar.compile_with(&self.vocabulary, self.options.clone())?)
    }

    fn start<'grammar>(&self, grammar: &'grammar Constraint) -> ConstraintState<'grammar> {
        grammar.start()
    }

    fn fill_mask(&mut self, matcher: &mut ConstraintState<'_>) -> Result<()> {
        matcher.fill_mask(&mut self.mask);
        Ok(())
    }

    fn accept(&self, matcher: &mut ConstraintState<'_>, token: u32) -> Result<()> {
        ensure!(matcher.commit_token(token), "rejected");
        Ok(())
    }

    fn mask_word(&self, index: usize) -> u32 {
        self.mask[index]
    }
}
