//! Lays out calls, free text and answers between the strings of one format.

use super::notation::{self, Piece};
use super::{LONGEST_GAP, Tool, ToolFormat};
use crate::constraint::{ArgumentStyle, Arguments, Constraint, FreeText, Owner, Part, Role, Turn};
use crate::support::Text;

/// What is wrong with a format.
type Fault = String;

pub struct Layout<'a> {
    format: &'a ToolFormat,
    runs: Vec<RunLayout>,
    /// Free text, in which no call opens.
    text: FreeText,
    around_answer: [Constraint; 2],
    around_preamble: Option<[Constraint; 2]>,
}

/// The parts around a run of calls, in the format's own layout or another that it `also` has.
struct RunLayout {
    openers: Vec<Opener>,
    before_calls: Constraint,
    before_name: Constraint,
    before_arguments: Constraint,
    after_arguments: Constraint,
    separator: Constraint,
    after_calls: Constraint,
    escapes_name: bool,
    has_end_marker: bool,
    /// Whether the separator is only the opener of another run.
    reopens: bool,
}

struct Opener {
    part: Constraint,
    /// Its text, if it has just one.
    text: Option<Text>,
}

/// The runs of calls of some tools, one for each layout.
pub struct Calls<'a> {
    layout: &'a Layout<'a>,
    calls: Vec<Constraint>,
    is_parallel: bool,
}

/// Reads the strings of one format.
#[derive(Clone, Copy)]
struct Strings {
    has_choices: bool,
    is_loose: bool,
}

impl<'a> Layout<'a> {
    pub fn new(format: &'a ToolFormat) -> Result<Self, Fault> {
        let barred = format.barred.iter().map(|pattern| pattern.as_str().into()).collect();
        let mut text = FreeText { barred, ..FreeText::default() };
        let mut runs = Vec::new();
        for layout in [format].into_iter().chain(&format.also) {
            runs.push(RunLayout::new(layout)?);
            for opener in layout.openers.iter().filter(|_| !format.calls_stand_alone) {
                Strings::of_openers(layout).bar(opener, &mut text)?;
            }
        }
        let strings = Strings::of(format);
        strings.bar(&format.after_answer, &mut text)?;
        strings.bar(&format.after_preamble, &mut text)?;
        let around = |before: &str, after: &str| -> Result<_, Fault> {
            Ok([strings.part(before)?, strings.part(after)?])
        };
        let around_answer = around(&format.before_answer, &format.after_answer)?;
        let is_wrapped = !format.before_preamble.is_empty() || !format.after_preamble.is_empty();
        let around_preamble = is_wrapped
            .then(|| around(&format.before_preamble, &format.after_preamble))
            .transpose()?;
        Ok(Self { format, runs, text, around_answer, around_preamble })
    }

    /// All that the model says when it makes no call: `answer`, or else free text.
    pub fn answer(&self, answer: Option<Constraint>) -> Constraint {
        let answer = answer.unwrap_or_else(|| self.text(None));
        if self.format.before_answer.is_empty() && self.format.after_answer.is_empty() {
            return answer;
        }
        let [before, after] = self.around_answer.clone();
        Constraint::sequence([before, answer, after])
    }

    /// The same answer, where an engine looks for calls in it. A schema's strings then hold no opener.
    pub fn beside_calls(&self, answer: &Constraint) -> Constraint {
        let unbroken = self.text.loose_excludes.iter().filter(|opener| !opener.contains(' '));
        match &*answer.part {
            Part::At(location, part) => self.beside_calls(part).at(location.clone()),
            Part::Warned(warnings, part) => {
                Part::Warned(warnings.clone(), self.beside_calls(part)).into()
            }
            Part::JsonSchema(schema, options) => Part::Arguments(Arguments {
                schema: schema.clone(),
                input: None,
                options: options.clone(),
                style: ArgumentStyle::Json,
                excludes: self.text.excludes.iter().chain(unbroken).cloned().collect(),
                owner: Owner::Answer { call_keys: self.call_keys() },
            })
            .into(),
            _ => answer.clone(),
        }
    }

    /// If a call is a JSON object with no marker before it, the keys that its arguments may have.
    fn call_keys(&self) -> Vec<Text> {
        let (format, strings) = (self.format, Strings::of(self.format));
        let is_bare = self.text.loose_excludes.iter().any(|opener| opener.starts_with('{'));
        let spellings = strings.spellings(&format.before_arguments).into_iter().flatten();
        let key = |before: String| before.rsplit('"').nth(1).map(Text::from);
        spellings.filter(|_| is_bare).filter_map(key).collect()
    }

    /// `answer`, after any reasoning that the format has.
    pub fn turn(&self, answer: Constraint) -> Constraint {
        let reasoning = self.format.reasoning.clone();
        let openers = self.runs[0].openers.iter().filter(|_| !self.format.calls_stand_alone);
        let openers = openers.filter_map(|opener| opener.text.clone()).collect();
        Part::Turn(Turn { reasoning, is_default: true, openers, answer }).into()
    }

    /// The calls of some tools, each with its arguments.
    pub fn calls<'t>(
        &self,
        tools: impl Iterator<Item = (&'t Tool, Constraint)>,
        is_parallel: bool,
    ) -> Calls<'_> {
        let tools = Vec::from_iter(tools.map(|(tool, it)| (tool, Part::Tool(it).into())));
        let calls = self.runs.iter().map(|run| run.call(&tools)).collect();
        Calls { layout: self, calls, is_parallel }
    }

    fn text(&self, before: Option<Text>) -> Constraint {
        Part::FreeText(FreeText { before, ..self.text.clone() }).into()
    }

    /// What stands before the first opener, if `text` does.
    fn preamble(&self, text: Constraint) -> Constraint {
        match self.around_preamble.clone() {
            Some([before, after]) => Constraint::sequence([before, text, after]).repeat(0..=1),
            None => text,
        }
    }
}

impl Calls<'_> {
    /// Calls and nothing else.
    pub fn alone(&self) -> Constraint {
        let runs = self.each(false, |run| {
            Constraint::one_of(run.openers.iter().map(|opener| opener.part.clone()))
        });
        // Whitespace follows reasoning, even where the prompt has ended that.
        let gap_first = self.layout.format.reasoning.is_some().then(gap);
        let preamble = self.layout.preamble(Constraint::sequence([]));
        Constraint::sequence(gap_first.into_iter().chain([preamble, runs, gap()]))
    }

    /// Calls that may follow free text, or else the answer.
    pub fn amid_text(&self, answer: Constraint) -> Constraint {
        let Self { layout, is_parallel, .. } = *self;
        let has_text_after = layout.format.text_after_calls;
        let runs = self.each(has_text_after, |run| {
            Constraint::one_of(run.openers.iter().map(|Opener { part, text }| {
                Constraint::sequence([layout.preamble(layout.text(text.clone())), part.clone()])
            }))
        });
        if !has_text_after {
            return Constraint::one_of([Constraint::sequence([runs, gap()]), answer]);
        }
        Constraint::sequence([runs.repeat(0..=if is_parallel { u64::MAX } else { 1 }), answer])
    }

    /// One run in any layout, after what `opening` gives for that. Where another run `may_follow`, a
    /// separator that opens one would give calls two parses.
    fn each(&self, may_follow: bool, opening: impl Fn(&RunLayout) -> Constraint) -> Constraint {
        Constraint::one_of(self.layout.runs.iter().zip(self.calls.clone()).map(|(run, call)| {
            let has_several = self.is_parallel && !(may_follow && run.reopens);
            let calls = if has_several { call.separated_by(run.separator.clone()) } else { call };
            let (before, after) = (run.before_calls.clone(), run.after_calls.clone());
            Constraint::sequence([opening(run), before, calls, after])
        }))
    }
}

impl RunLayout {
    fn new(format: &ToolFormat) -> Result<Self, Fault> {
        const NO_OPENER: &str = "a tool format needs openers, none of them empty";
        let (strings, of_openers) = (Strings::of(format), Strings::of_openers(format));
        let mut openers = Vec::new();
        for opener in &format.openers {
            let spellings = of_openers.spellings(opener)?;
            if spellings
                .iter()
                .any(|it| it.is_empty() || of_openers.is_loose && it.trim().is_empty())
            {
                return Err(NO_OPENER.into());
            }
            let text = of_openers.is_plain(opener).then(|| opener.as_str().into());
            openers.push(Opener { part: of_openers.part(opener)?, text });
        }
        if openers.is_empty() {
            return Err(NO_OPENER.into());
        }
        let (mut after_arguments, has_end_marker) = strings.end_of_call(&format.after_arguments)?;
        if format.call_ids {
            let id = Constraint::regex("[0-9A-Za-z]{9}").in_role(Role::Id);
            let id = Constraint::sequence([strings.part(r#", "id": ""#)?, id, strings.part("\"")?]);
            after_arguments = Constraint::sequence([id.repeat(0..=1), after_arguments]);
        }
        Ok(Self {
            openers,
            before_calls: strings.part(&format.before_calls)?,
            before_name: strings.part(&format.before_name)?,
            before_arguments: strings.part(&format.before_arguments)?,
            after_arguments,
            separator: strings.part(&format.separator)?,
            after_calls: strings.part(&format.after_calls)?,
            escapes_name: format.escapes_name,
            has_end_marker,
            reopens: format.after_calls.is_empty()
                && format.openers.iter().any(|opener| format.separator.ends_with(opener)),
        })
    }

    /// One call of any of the tools.
    fn call(&self, tools: &[(&Tool, Constraint)]) -> Constraint {
        let (is_escaped, end_call) = (self.escapes_name, !self.has_end_marker);
        let named = tools.iter().map(|(tool, arguments)| {
            let (name, is_custom) = (tool.name.as_str(), tool.is_custom());
            let quoted = is_escaped.then(|| serde_json::Value::from(name).to_string());
            let name = quoted.as_ref().map_or(name, |quoted| &quoted[1..quoted.len() - 1]);
            Constraint::sequence([
                Constraint::from(Part::Text(name.into())).in_role(Role::Name { is_escaped }),
                self.before_arguments.clone(),
                arguments.clone().in_role(Role::Arguments { end_call, is_custom }),
            ])
        });
        let (before, after) = (self.before_name.clone(), self.after_arguments.clone());
        Constraint::sequence([before, Constraint::one_of(named), after])
    }
}

impl Strings {
    fn of(format: &ToolFormat) -> Self {
        Self { has_choices: format.has_choices, is_loose: format.loose_blanks }
    }

    fn of_openers(format: &ToolFormat) -> Self {
        Self { is_loose: format.loose_blanks && format.has_choices, ..Self::of(format) }
    }

    fn part(self, text: &str) -> Result<Constraint, Fault> {
        Ok(Constraint::sequence(self.parts(&self.pieces(text)?)).in_role(Role::Markup))
    }

    /// The string after a call's arguments, and whether it has a marker that must come. The last such
    /// marker ends the call.
    fn end_of_call(self, text: &str) -> Result<(Constraint, bool), Fault> {
        let mut parts = self.parts(&self.pieces(text)?);
        let marker = parts.iter_mut().rev().find_map(|part| match &*part.part {
            Part::Marker(text) => Some((text.len().try_into().ok()?, part)),
            _ => None,
        });
        let has_marker = marker.is_some();
        if let Some((len, part)) = marker {
            *part = part.clone().in_role(Role::CallEnd(len));
        }
        Ok((Constraint::sequence(parts).in_role(Role::Markup), has_marker))
    }

    /// Keeps a string out of free text, even where ordinary tokens spell it: engines look for text.
    fn bar(self, string: &str, text: &mut FreeText) -> Result<(), Fault> {
        let spellings = self.spellings(string)?.into_iter().filter(|it| !it.is_empty());
        let spellings = Vec::from_iter(spellings.map(Text::from));
        if self.is_plain(string) {
            text.stops.extend(spellings.clone());
        }
        if self.is_loose { &mut text.loose_excludes } else { &mut text.excludes }.extend(spellings);
        Ok(())
    }

    fn is_plain(self, text: &str) -> bool {
        !text.contains(|c: char| self.has_choices && c == '«' || self.is_gap(c))
    }

    fn is_gap(self, c: char) -> bool {
        self.is_loose && c.is_ascii_whitespace()
    }

    fn spellings(self, text: &str) -> Result<Vec<String>, Fault> {
        notation::spellings(&self.pieces(text)?).map_err(|reason| fault(text, reason))
    }

    fn pieces(self, text: &str) -> Result<Vec<Piece<'_>>, Fault> {
        if !self.has_choices {
            return Ok(vec![Piece::Text(text)]);
        }
        notation::parse(text).map_err(|reason| fault(text, reason))
    }

    fn parts(self, pieces: &[Piece]) -> Vec<Constraint> {
        let (mut parts, gap) = (Vec::new(), gap());
        for piece in pieces {
            match piece {
                Piece::Text(text) => {
                    for (index, word) in text.split(|c| self.is_gap(c)).enumerate() {
                        if index > 0 && parts.last() != Some(&gap) {
                            parts.push(gap.clone());
                        }
                        parts.extend((!word.is_empty()).then(|| Constraint::literal(word)));
                    }
                }
                Piece::Choice(options) => {
                    let filled = options.iter().filter(|option| !option.is_empty());
                    let one =
                        Constraint::one_of(filled.map(|it| Constraint::sequence(self.parts(it))));
                    parts.push(if options.iter().any(Vec::is_empty) {
                        one.repeat(0..=1)
                    } else {
                        one
                    });
                }
                Piece::Id(regex) => parts.push(Constraint::regex(regex).in_role(Role::Id)),
            }
        }
        parts
    }
}

fn gap() -> Constraint {
    Constraint::from(Part::Whitespace(LONGEST_GAP)).in_role(Role::Markup)
}

fn fault(text: &str, reason: &str) -> Fault {
    format!(r#"the tool format's string "{text:.60}" {reason}"#)
}
