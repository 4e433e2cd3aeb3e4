//! What a command found, in both of its forms, and the one place that prints.

use std::io::{self, Write};
use std::process::ExitCode;

use annotate_snippets::Level;
use anstyle::AnsiColor;
use serde_json::{Map, Value};

use crate::diagnostic::Diagnostic;

pub struct Report {
    pub status: Status,
    /// Samples, which are printed exactly as they are.
    data: String,
    /// For a person, with colours that only a terminal gets.
    text: String,
    /// They are printed apart from the output, which may go to a file.
    warnings: Vec<Diagnostic>,
    /// For a script.
    fields: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Ok = 0,
    Rejected = 1,
    Error = 2,
}

impl Report {
    pub fn new(warnings: Vec<Diagnostic>) -> Self {
        let (data, text, fields) = Default::default();
        Self { status: Status::Ok, data, text, warnings, fields }
    }

    pub fn failure(error: Diagnostic) -> Self {
        let mut report = Self { status: Status::Error, ..Self::new(Vec::new()) };
        report.say(&error.render(Level::ERROR));
        report.set("error", error.to_json());
        report
    }

    pub fn pass(&mut self, message: &str) {
        let green = AnsiColor::Green.on_default().bold();
        self.say(&format!("{green}ok{green:#}: {message}\n"));
    }

    pub fn reject(&mut self, rejection: &Diagnostic) {
        self.status = Status::Rejected;
        self.say(&rejection.render(Level::ERROR.with_name("rejected")));
        self.set("rejection", rejection.to_json());
    }

    pub fn note(&mut self, note: &Diagnostic) {
        self.say(&note.render(Level::NOTE));
        self.set("note", note.to_json());
    }

    pub fn say(&mut self, text: &str) {
        self.text += text;
    }

    pub fn add_sample(&mut self, sample: &str) {
        self.data += sample;
        self.data += if sample.ends_with('\n') { "" } else { "\n" };
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.fields.insert(name.into(), value.into());
    }

    pub fn print(&self, is_json: bool) -> io::Result<()> {
        if is_json {
            let mut object = Map::from_iter([("status".into(), self.status.name().into())]);
            object.extend(self.fields.clone());
            if !self.warnings.is_empty() {
                object.insert(
                    "warnings".into(),
                    self.warnings.iter().map(Diagnostic::to_json).collect(),
                );
            }
            writeln!(io::stdout(), "{}", Value::Object(object))?;
        } else if self.status == Status::Error {
            anstream::stderr().write_all(self.text.as_bytes())?;
        } else {
            let warnings = self.warnings.iter().map(|warning| warning.render(Level::WARNING));
            anstream::stderr().write_all(String::from_iter(warnings).as_bytes())?;
            io::stdout().write_all(self.data.as_bytes())?;
            anstream::stdout().write_all(self.text.as_bytes())?;
        }
        io::stdout().flush()
    }
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Rejected => "rejected",
            Self::Error => "error",
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}
