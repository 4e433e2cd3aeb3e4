//! A tool format: the strings that a family of models writes around its calls, as plain data.

use super::Reasoning;
use crate::constraint::ArgumentStyle;

/// How a model writes tool calls. A run of calls is
///
/// ```text
/// opener before_calls call (separator call)* after_calls
/// ```
///
/// and a call is `before_name NAME before_arguments ARGUMENTS after_arguments`. Where one of these
/// strings spells a special token, it matches that token.
///
/// More fields may be added, so start a format of your own from another, or from the default:
///
/// ```
/// use maskwright::ToolFormat;
///
/// // <function=now>{}</function>
/// let format = ToolFormat {
///     openers: vec!["<function=".into()],
///     before_arguments: ">".into(),
///     after_arguments: "</function>".into(),
///     separator: "<function=".into(),
///     ..ToolFormat::default()
/// };
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ToolFormat {
    /// The texts that end free text and open a run of calls. There must be at least one.
    pub openers: Vec<String>,
    /// What stands between the opener and the first call.
    pub before_calls: String,
    /// What a call starts with.
    pub before_name: String,
    /// What stands between the name and the arguments.
    pub before_arguments: String,
    /// What a call ends with.
    pub after_arguments: String,
    /// What stands between two calls. It repeats the opener if each call has its own.
    pub separator: String,
    /// What follows the last call.
    pub after_calls: String,
    /// How the arguments are written.
    pub arguments: ArgumentStyle,
    /// Whether the name stands inside a JSON string, and so is escaped.
    pub escapes_name: bool,
    /// Whether whitespace in these strings, the openers aside, stands for any short run of
    /// whitespace or none. That holds for an opener that `separator` repeats, too, and with
    /// `has_choices` for all openers.
    pub loose_blanks: bool,
    /// Whether `, "id": "…"`, with nine letters or digits, may follow the arguments.
    pub call_ids: bool,
    /// Whether free text may also stand between and after calls, where it may stand before them.
    pub text_after_calls: bool,
    /// Whether these strings hold choices and ids. `«a¦b¦»` is then `a`, `b` or nothing, and
    /// `«id=[0-9]+»` is a call's id, by a regex. A name between two parts of an id belongs to it.
    pub has_choices: bool,
    /// Whether no free text stands before calls. Free text may then hold an opener, such as `[`.
    pub calls_stand_alone: bool,
    /// Patterns, as a schema has them, that find no match in free text. They are for what an engine
    /// would read as a call, though it has no opener.
    pub barred: Vec<String>,
    /// Texts that no string in the arguments holds, beyond those that their style cannot write.
    pub excludes: Vec<String>,
    /// What stands before an answer: all that the model says when it makes no call.
    pub before_answer: String,
    /// What follows an answer.
    pub after_answer: String,
    /// What stands before a preamble: the free text before calls.
    pub before_preamble: String,
    /// What follows a preamble.
    pub after_preamble: String,
    /// How the family reasons. A constraint in this format allows that, unless it is given other
    /// reasoning.
    pub reasoning: Option<Reasoning>,
    /// Other layouts of a run of calls. Only their fields from `openers` to `has_choices` count, less
    /// `arguments` and `text_after_calls`.
    pub also: Vec<ToolFormat>,
    #[doc(hidden)]
    pub _more: MoreFields,
}

/// Callers cannot name it, so their literals end in `..ToolFormat::default()` and survive new fields.
/// `non_exhaustive` would bar that form too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MoreFields;

impl ToolFormat {
    /// The same, with its reasoning as it starts [after this prompt](Reasoning::after_prompt).
    #[must_use]
    pub fn after_prompt(self, prompt: &str) -> Self {
        Self { reasoning: self.reasoning.map(|it| it.after_prompt(prompt)), ..self }
    }
}
