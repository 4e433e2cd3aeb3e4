//! The constraint that the user named: reads it, compiles it, and points into it.

use std::path::Path;

use clap::ValueEnum;
use maskwright::{
    CompileError, CompiledGrammar, Constraint, GrammarChecker, GrammarCompiler, GrammarSyntax,
    JsonOptions, Location, RequestOptions, ToolFormat, Vocabulary, Whitespace,
};
use serde_json::Value;

use crate::arguments::{ConstraintArguments, Preset};
use crate::diagnostic::Diagnostic;
use crate::pointer;
use crate::source::{Source, offset_of};
use crate::tokenizer::Tokenizer;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    /// A JSON Schema (.json, or no extension)
    Schema,
    /// A regex for the whole text (.regex, .re)
    Regex,
    /// llama.cpp's GBNF (.gbnf)
    Gbnf,
    /// xgrammar's EBNF (.ebnf)
    Ebnf,
    /// Lark as llguidance reads it (.lark)
    Lark,
    /// The body of an OpenAI-style request (.request.json, .request)
    Request,
}

pub struct Subject {
    pub kind: Kind,
    pub source: Source,
    /// The supplied documents, by URI.
    pub references: Vec<(String, Source)>,
    pub tool_format: Option<ToolFormat>,
    layout: Option<Whitespace>,
}

impl Kind {
    fn of(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match Vec::from_iter(name.split('.'))[..] {
            [.., "request", "json"] | [_, .., "request"] => Self::Request,
            [_] | [.., "json" | "schema"] => Self::Schema,
            [.., "regex" | "re"] => Self::Regex,
            [.., "gbnf"] => Self::Gbnf,
            [.., "ebnf"] => Self::Ebnf,
            [.., "lark"] => Self::Lark,
            _ => {
                let message = format!("cannot tell the kind of {} by its name", path.display());
                return Err(Diagnostic::new(message).help(GIVE_KIND));
            }
        })
    }

    pub fn is_json(self) -> bool {
        matches!(self, Self::Schema | Self::Request)
    }
}

const GIVE_KIND: &str = "give --kind: schema, regex, gbnf, ebnf, lark or request";

impl Subject {
    pub fn read(arguments: &ConstraintArguments) -> Result<Self, Diagnostic> {
        let path = &arguments.constraint;
        let mut source = Source::read_constraint(path)?;
        let kind = arguments.kind.map_or_else(|| Kind::of(path), Ok)?;
        if kind == Kind::Regex {
            source.text.truncate(source.text.trim_end_matches('\n').len());
        }
        // As a schema, a request is all unknown keywords, and would pass any document.
        if kind == Kind::Schema && arguments.kind.is_none() && is_request(&source.text) {
            let message = format!("{} looks like a request, not a schema", source.name);
            return Err(Diagnostic::new(message).help("give --kind request, or --kind schema"));
        }
        let references =
            arguments.references.iter().map(|reference| read_reference(reference, path));
        Ok(Self {
            kind,
            source,
            references: references.collect::<Result<_, _>>()?,
            tool_format: arguments.tool_format.clone(),
            layout: arguments.layout,
        })
    }

    /// The constraint under a preset. With none, it takes whatever either preset takes.
    pub fn constraint(&self, preset: Option<Preset>) -> Result<Constraint, Diagnostic> {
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

    /// Whether it compiles, whatever the tokenizer.
    pub fn check(&self, preset: Option<Preset>) -> Result<(), Diagnostic> {
        GrammarChecker::new()
            .check(&self.constraint(preset)?)
            .map_err(|error| self.diagnose(&error))
    }

    pub fn compile(
        &self,
        compiler: &GrammarCompiler,
        preset: Option<Preset>,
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
                compiler(Vec::new()).compile(&self.constraint(None)?)
        {
            self.check(None)?;
            let error = Diagnostic::new("the constraint names a token, and there is no tokenizer");
            return Err(self.point(error, &at, "").help(GIVE_TOKENIZER));
        }
        Ok(compiler((0..=u8::MAX).map(|byte| vec![byte]).collect()))
    }

    /// Adds a place in the constraint or in a supplied document.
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

    fn diagnose(&self, error: &CompileError) -> Diagnostic {
        let diagnostic = match error {
            CompileError::Syntax { document, line, column, reason } => {
                let source = self.source_of(document.as_deref());
                // Past the last character, no line is left to show.
                let at = offset_of(&source.text, (*line as u32, *column as u32))
                    .min(source.text.trim_end().len());
                let error = Diagnostic::new(format!("malformed JSON: {reason}"));
                let error = error.at(source, at..at, "");
                let is_other_kind =
                    !source.text.trim_start().starts_with('{') && document.is_none();
                return if is_other_kind { error.help(GIVE_KIND) } else { error };
            }
            CompileError::Invalid { reason, .. } => Diagnostic::new(reason),
            CompileError::DanglingReference { reference, reason, .. } => {
                let error = Diagnostic::new(format!("\"{reference}\" leads nowhere: {reason}"));
                let is_remote = self.kind.is_json()
                    && reference.contains(['/', '.'])
                    && !reference.starts_with('#');
                if is_remote {
                    error.help("supply another document with --ref [URI=]FILE")
                } else {
                    error
                }
            }
            CompileError::Unsupported { reason, hint, .. } if hint.contains("tool_format") => {
                let formats = Vec::from_iter(ToolFormat::names()).join(", ");
                Diagnostic::new(reason).help(format!("give --tool-format: {formats}"))
            }
            CompileError::Unsupported { reason, hint, .. } => {
                Diagnostic::new(format!("cannot enforce this: {reason}")).help(hint)
            }
            CompileError::Unsatisfiable { .. } => {
                Diagnostic::new("nothing satisfies the constraint")
            }
            CompileError::EndlessRule { name, .. } => Diagnostic::new(format!(
                "nothing satisfies the grammar: the rule \"{name}\" is endless"
            )),
            CompileError::LimitExceeded { limit, .. } => {
                Diagnostic::new(format!("the constraint is past the {limit} limit"))
            }
            _ => Diagnostic::new(error),
        };
        match error.location() {
            Some(location) => self.point(diagnostic, location, ""),
            None => diagnostic,
        }
    }

    fn source_of(&self, uri: Option<&str>) -> &Source {
        let supplied = self.references.iter().find(|(name, _)| Some(name.as_str()) == uri);
        supplied.map_or(&self.source, |(_, source)| source)
    }

    fn json_options(&self, preset: Option<Preset>) -> JsonOptions {
        let mut options = match preset {
            Some(Preset::Default) => JsonOptions::default(),
            Some(Preset::Spec) | None => JsonOptions::spec(),
        };
        // `nullable` is the one way in which a model may write more than `spec` takes.
        options.openapi |= preset.is_none();
        options.whitespace = self.layout.unwrap_or(options.whitespace);
        let documents =
            self.references.iter().map(|(uri, source)| (uri.clone(), source.text.clone()));
        options.documents.extend(documents);
        options
    }
}

const GIVE_TOKENIZER: &str = "give the model's tokenizer with --tokenizer";

fn is_request(text: &str) -> bool {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let has = |keys: &[&str]| keys.iter().any(|key| body.get(key).is_some());
    has(&["messages", "tools", "response_format", "structured_outputs", "structural_tag"])
        | has(&["guided_json", "guided_regex", "guided_choice", "guided_grammar"])
        && !has(&["$schema", "$ref", "type", "properties", "allOf", "anyOf", "oneOf"])
}

/// Reads `URI=FILE`, or a `FILE` that goes by its `$id`, or else by its path from the constraint.
fn read_reference(argument: &str, constraint: &Path) -> Result<(String, Source), Diagnostic> {
    let (uri, file) =
        argument.rsplit_once('=').map_or((None, argument), |(uri, file)| (Some(uri), file));
    let file = Path::new(file);
    let source = Source::read_constraint(file)?;
    let schema: Value = serde_json::from_str(&source.text).unwrap_or_default();
    let near =
        constraint.parent().and_then(|folder| file.strip_prefix(folder).ok()).unwrap_or(file);
    let uri =
        uri.or(schema["$id"].as_str()).map_or_else(|| near.display().to_string(), String::from);
    Ok((uri, source))
}
