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
    /// For a person too, but apart from the output, which may go to a file.
    warnings: String,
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
    pub fn new() -> Self {
        let (data, text, warnings, fields) = Default::default();
        Self { status: Status::Ok, data, text, warnings, fields }
    }

    pub fn failure(error: Diagnostic) -> Self {
        let mut report = Self { status: Status::Error, ..Self::new() };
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

    pub fn warn(&mut self, warning: &Diagnostic) {
        self.warnings += &warning.render(Level::WARNING);
        let list = self.fields.entry("warnings").or_insert(Value::Array(Vec::new()));
        list.as_array_mut().into_iter().for_each(|list| list.push(warning.to_json()));
    }

    pub fn say(&mut self, text: &str) {
        self.text += text;
    }

    pub fn add_data(&mut self, data: &str) {
        self.data += data;
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.fields.insert(name.into(), value.into());
    }

    pub fn print(&self, is_json: bool) -> io::Result<()> {
        if is_json {
            let mut object = Map::from_iter([("status".into(), self.status.name().into())]);
            object.extend(self.fields.clone());
            writeln!(io::stdout(), "{}", Value::Object(object))?;
        } else if self.status == Status::Error {
            anstream::stderr().write_all(self.text.as_bytes())?;
        } else {
            anstream::stderr().write_all(self.warnings.as_bytes())?;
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
