//! The constraint that the user named: reads it, compiles it, and points into it.

mod errors;

use maskwright::{
    CompileError, CompiledGrammar, Constraint, GrammarChecker, GrammarCompiler, GrammarSyntax,
    JsonOptions, Location, RequestOptions, ToolFormat, Vocabulary, Warning, Whitespace,
};

use crate::arguments::{ConstraintArguments, Preset};
use crate::diagnostic::Diagnostic;
use crate::kind::Kind;
use crate::report::Report;
use crate::source::Source;
use crate::tokenizer::Tokenizer;
use crate::{chat_template, input, pointer};

const GIVE_TOKENIZER: &str = "give the model's tokenizer with --tokenizer";

pub struct ConstraintFile {
    pub kind: Kind,
    pub source: Source,
    /// The supplied documents, by URI.
    pub references: Vec<(String, Source)>,
    pub tool_format: Option<ToolFormat>,
    /// The tool format's name, if a chat template gave it.
    pub found_format: Option<&'static str>,
    layout: Option<Whitespace>,
}

impl ConstraintFile {
    pub fn read(arguments: &ConstraintArguments) -> Result<Self, Diagnostic> {
        let path = &arguments.constraint;
        let mut source = input::read_constraint(path)?;
        let kind = arguments.kind.map_or_else(|| Kind::of(path, &source), Ok)?;
        if kind == Kind::Regex {
            source.text.truncate(source.text.trim_end_matches('\n').len());
        }
        let references = arguments.references.iter().map(|reference| reference.read(path));
        let found_format =
            arguments.chat_template.as_deref().map(chat_template::format_name).transpose()?;
        Ok(Self {
            kind,
            source,
            references: references.collect::<Result<_, _>>()?,
            tool_format: found_format.and_then(ToolFormat::named).or(arguments.tool_format.clone()),
            found_format,
            layout: arguments.layout,
        })
    }

    fn constraint(&self, preset: Preset) -> Result<Constraint, Diagnostic> {
        let (text, json) = (&self.source.text, self.json_options(preset));
        Ok(match self.kind {
            Kind::Schema => Constraint::json_schema(text, &json),
            Kind::Regex => Constraint::regex(text),
            Kind::Gbnf => Constraint::grammar(text, GrammarSyntax::Gbnf),
            Kind::Ebnf => Constraint::grammar(text, GrammarSyntax::Ebnf),
            Kind::Lark => Constraint::grammar_with_options(text, GrammarSyntax::Lark, &json),
            Kind::Request => {
                let mut options = RequestOptions::default();
                (options.json, options.tool_format) = (json, self.tool_format.clone());
                Constraint::from_request(text, &options).map_err(|error| self.diagnose(&error))?
            }
        })
    }

    /// Its warnings if it compiles, whatever the tokenizer.
    pub fn check(&self, preset: Preset) -> Result<Vec<Warning>, Diagnostic> {
        let warnings = GrammarChecker::new().warnings(&self.constraint(preset)?);
        warnings.map_err(|error| self.diagnose(&error))
    }

    /// A report that starts with these warnings, each pointing into the source.
    pub fn report(&self, warnings: &[Warning]) -> Report {
        let point = |it: &Warning| self.point(Diagnostic::new(&it.message), &it.location, "");
        let mut report = Report::new(warnings.iter().map(point).collect());
        self.found_format.inspect(|&name| report.set("tool_format", name));
        report
    }

    pub fn compile(
        &self,
        compiler: &GrammarCompiler,
        preset: Preset,
    ) -> Result<CompiledGrammar, Diagnostic> {
        compiler.compile(&self.constraint(preset)?).map_err(|error| {
            let needs_tokens = self.check(preset).is_ok();
            let diagnostic = self.diagnose(&error);
            if needs_tokens { diagnostic.help(GIVE_TOKENIZER) } else { diagnostic }
        })
    }

    /// With no tokenizer, its tokens are single bytes, and the constraint may name none.
    pub fn compiler(&self, tokenizer: Option<&Tokenizer>) -> Result<GrammarCompiler, Diagnostic> {
        if let Some(tokenizer) = tokenizer {
            return Ok(GrammarCompiler::new(tokenizer.vocabulary.clone()));
        }
        let compiler = |tokens: Vec<Vec<u8>>| {
            let stop = tokens.len() as u32;
            let vocabulary = Vocabulary::builder(tokens).stop_tokens([stop]).build();
            GrammarCompiler::new(vocabulary.expect("the stop token is in range"))
        };
        // Among bytes, the token `<[65]>` would quietly be "A". Among no tokens, it is an error.
        if !matches!(self.kind, Kind::Schema | Kind::Regex)
            && let Err(CompileError::DanglingReference { at, .. }) =
                compiler(Vec::new()).compile(&self.constraint(Preset::Either)?)
        {
            self.check(Preset::Either)?;
            let error = Diagnostic::new("the constraint names a token, and there is no tokenizer");
            return Err(self.point(error, &at, "").help(GIVE_TOKENIZER));
        }
        Ok(compiler((0..=u8::MAX).map(|byte| vec![byte]).collect()))
    }

    /// What to tell the user if every document passes, as it does when the file is not the one meant.
    pub fn note_if_unconstrained(&self) -> Option<Diagnostic> {
        match self.kind {
            Kind::Request if self.constraint(Preset::Either).ok()? == Constraint::anything() => {
                Some(Diagnostic::new("the request constrains nothing, so any text passes"))
            }
            Kind::Schema if self.takes_any_json() => Some(
                Diagnostic::new("the schema constrains nothing, so any JSON passes")
                    .help("unknown keywords are ignored: is this a document, and not its schema?"),
            ),
            _ => None,
        }
    }

    /// It does if its negation takes none.
    fn takes_any_json(&self) -> bool {
        let mut options = self.json_options(Preset::Either);
        options.documents.insert("urn:constraint".into(), self.source.text.clone());
        let negation = r#"{"not": {"$ref": "urn:constraint"}}"#;
        let verdict = GrammarChecker::new().check_json_schema(negation, &options);
        matches!(verdict, Err(CompileError::Unsatisfiable { .. }))
    }

    /// Adds a location in the constraint or in a supplied document.
    pub fn point(&self, diagnostic: Diagnostic, location: &Location, label: &str) -> Diagnostic {
        let is_json = self.kind.is_json() || location.document.is_some();
        if !is_json && location.position.is_none() {
            return diagnostic;
        }
        let source = self.source_of(location.document.as_deref());
        let pointer = (is_json || !location.pointer.is_empty()).then_some(&*location.pointer);
        diagnostic
            .at(source, pointer::span(&source.text, is_json, location), label)
            .pointer(pointer)
    }

    fn source_of(&self, uri: Option<&str>) -> &Source {
        let supplied = self.references.iter().find(|(name, _)| Some(name.as_str()) == uri);
        supplied.map_or(&self.source, |(_, source)| source)
    }

    fn json_options(&self, preset: Preset) -> JsonOptions {
        let mut options = match preset {
            Preset::Default => JsonOptions::default(),
            Preset::Spec | Preset::Either => JsonOptions::spec(),
        };
        // Only by how it reads a schema may a model write more than `spec` takes.
        options.openapi |= preset == Preset::Either;
        options.lenient |= preset == Preset::Either;
        options.whitespace = self.layout.unwrap_or(options.whitespace);
        let documents =
            self.references.iter().map(|(uri, source)| (uri.clone(), source.text.clone()));
        options.documents.extend(documents);
        options
    }
}
