//! The laws on generated regexes, choices and grammars.

mod grammar;
mod pattern;
mod walk;

use fastrand::Rng;
use maskwright::{
    CompileError, CompiledGrammar, CompilerOptions, Constraint, GrammarCompiler, GrammarSyntax,
    Precompute, Vocabulary,
};
use maskwright_conformance::stubborn::Stubborn;
use maskwright_conformance::{Floor, completes, seeds, vocabularies, with_caches};

use self::grammar::Grammar;
use self::pattern::Pattern;
use self::walk::walk;

const SYNTAXES: [GrammarSyntax; 3] =
    [GrammarSyntax::Gbnf, GrammarSyntax::Ebnf, GrammarSyntax::Lark];

/// Characters of each width, which the test vocabularies' longer tokens also hold.
const LETTERS: [char; 10] = ['a', 'b', 'A', '1', ' ', '\n', '\r', '"', 'é', '😀'];

fn text(rng: &mut Rng, letters: &[char], longest: usize) -> String {
    (0..rng.usize(..=longest)).map(|_| letters[rng.usize(..letters.len())]).collect()
}

/// The text with one character added, dropped or replaced.
fn mutate(text: &str, rng: &mut Rng) -> String {
    let mut chars = Vec::from_iter(text.chars());
    let start = rng.usize(..=chars.len());
    let end = chars.len().min(start + rng.usize(..2));
    chars.splice(start..end, rng.choice(LETTERS).filter(|_| start == end || rng.bool()));
    chars.into_iter().collect()
}

/// A constraint, and an independent judge of its texts.
struct Case {
    constraint: Constraint,
    accepts: Box<dyn Fn(&str) -> bool>,
    /// Texts that were drawn from the constraint with no help from the library.
    samples: Vec<String>,
}

type Generator = fn(&mut Rng) -> Case;

impl Case {
    fn regex(rng: &mut Rng) -> Self {
        let pattern = Pattern::random(rng);
        let constraint = Constraint::regex(&pattern.source);
        let accepts = Box::new(move |text: &str| pattern.matches(text));
        Self { constraint, accepts, samples: Vec::new() }
    }

    fn choice(rng: &mut Rng) -> Self {
        let samples = Vec::from_iter((0..rng.usize(1..30)).map(|_| text(rng, &LETTERS, 5)));
        let texts = samples.clone();
        let accepts = Box::new(move |text: &str| texts.iter().any(|choice| choice == text));
        Self { constraint: Constraint::choice(&samples), accepts, samples }
    }

    fn grammar(rng: &mut Rng) -> Self {
        Self::of_grammar(Grammar::random(rng), rng)
    }

    /// A large count around an ambiguous rule makes each of the oracle's many steps slow.
    fn small_grammar(rng: &mut Rng) -> Self {
        Self::of_grammar(Grammar::random(rng).with_small_counts(), rng)
    }

    fn of_grammar(grammar: Grammar, rng: &mut Rng) -> Self {
        let syntax = rng.choice(SYNTAXES).unwrap();
        Self {
            constraint: Constraint::grammar(&grammar.print(syntax), syntax),
            samples: (0..15).filter_map(|_| grammar.sample(rng)).collect(),
            accepts: Box::new(move |text| grammar.accepts(text)),
        }
    }

    /// `None` if the library finds that nothing satisfies it.
    fn compile(&self, compiler: &GrammarCompiler) -> Option<CompiledGrammar> {
        match compiler.compile(&self.constraint) {
            Ok(grammar) => Some(grammar),
            Err(CompileError::Unsatisfiable { .. } | CompileError::EndlessRule { .. }) => None,
            Err(error) => panic!("{error}\n{:?}", self.constraint),
        }
    }

    fn walk(&self, grammar: &CompiledGrammar, rng: &mut Rng) -> Option<String> {
        let text = walk(grammar, rng).unwrap_or_else(|e| panic!("{e}\n{:?}", self.constraint))?;
        assert!((self.accepts)(&text), "a walk wrote {text:?}\n{:?}", self.constraint);
        Some(text)
    }
}

fn verdicts_agree(case: Generator, count: u64) {
    let compiler = GrammarCompiler::new(vocabularies::bytes());
    let (mut valid, mut total) = (0, 0);
    for mut rng in seeds(count).map(Rng::with_seed) {
        let case = case(&mut rng);
        let grammar = case.compile(&compiler);
        let mut texts = case.samples.clone();
        texts.extend((0..4).filter_map(|_| case.walk(grammar.as_ref()?, &mut rng)));
        texts.extend(texts.clone().iter().cycle().take(30).map(|text| mutate(text, &mut rng)));
        texts.extend((0..30).map(|n| text(&mut rng, &LETTERS[..2 + n % 9], 4)));
        for text in texts {
            let is_taken = grammar.as_ref().is_some_and(|grammar| completes(grammar, &text));
            assert_eq!(is_taken, (case.accepts)(&text), "{text:?}\n{:?}", case.constraint);
            (valid, total) = (valid + usize::from(is_taken), total + 1);
        }
    }
    println!("{valid} of {total} texts were valid");
    assert!((total / 10..total * 9 / 10).contains(&valid), "the texts are too one-sided");
}

#[test]
fn regexes_agree_with_a_naive_matcher() {
    verdicts_agree(Case::regex, 1500);
}

#[test]
fn grammars_agree_with_a_naive_recogniser() {
    verdicts_agree(Case::grammar, 1500);
}

#[test]
fn walks_end_within_their_budgets() {
    let compiler = GrammarCompiler::new(shortened(&vocabularies::byte_level(300)));
    let mut compiled = Floor::percent(90);
    for mut rng in seeds(100).map(Rng::with_seed) {
        for case in [Case::regex, Case::choice, Case::small_grammar] {
            let case = case(&mut rng);
            let Some(grammar) = &compiled.count(case.compile(&compiler)) else { continue };
            let judge = &|text: &[u8]| match str::from_utf8(text).is_ok_and(&case.accepts) {
                true => Ok(()),
                false => Err("the text is not valid".to_owned()),
            };
            let walker = Stubborn { grammar, judge, uses_oracle: rng.u8(..3) == 0 };
            assert_eq!(walker.walk_all(0, &mut rng), Ok(()), "{:?}", case.constraint);
        }
    }
}

/// The same tokens, cut to 6 bytes. An ambiguous grammar takes cubic time in a token's length, and
/// the oracle reads every token at every step.
fn shortened(vocabulary: &Vocabulary) -> Vocabulary {
    let ids = 0..vocabulary.logits_width() as u32;
    let text =
        |id| vocabulary.token_bytes(id).unwrap_or_default().iter().copied().take(6).collect();
    let builder = Vocabulary::builder(ids.map(text).collect());
    builder.stop_tokens(vocabulary.stop_tokens().iter().copied()).build().unwrap()
}

fn masks_equal_the_oracle(vocabulary: Vocabulary, options: CompilerOptions, count: u64) {
    let short = GrammarCompiler::with_options(shortened(&vocabulary), options.clone());
    let whole = GrammarCompiler::with_options(vocabulary, options);
    let kinds: [(Generator, _); 3] =
        [(Case::regex, &whole), (Case::choice, &whole), (Case::small_grammar, &short)];
    let mut finished = Floor::percent(80);
    let mut compiled = Floor::percent(90);
    for mut rng in seeds(count).map(Rng::with_seed) {
        for (case, compiler) in kinds {
            let case = case(&mut rng);
            let Some(grammar) = compiled.count(case.compile(compiler)) else { continue };
            (0..3).for_each(|_| _ = finished.count(case.walk(&grammar, &mut rng)));
        }
    }
}

#[test]
fn masks_are_exact_on_a_byte_level_vocabulary() {
    masks_equal_the_oracle(vocabularies::byte_level(1500), CompilerOptions::default(), 100);
}

#[test]
fn masks_are_exact_on_a_vocabulary_split_at_words() {
    masks_equal_the_oracle(vocabularies::split_at_words(1500), CompilerOptions::default(), 100);
}

#[test]
fn masks_are_exact_on_a_byte_fallback_vocabulary() {
    let options = with_caches(1 << 26, Precompute::All);
    masks_equal_the_oracle(vocabularies::byte_fallback(1500), options, 100);
}

#[test]
fn masks_are_exact_with_tiny_caches_and_with_none() {
    let (tiny, none) = (with_caches(20_000, Precompute::All), with_caches(0, Precompute::None));
    masks_equal_the_oracle(vocabularies::byte_level(1000), tiny, 40);
    masks_equal_the_oracle(vocabularies::byte_fallback(1000), none, 40);
}
