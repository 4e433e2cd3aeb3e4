//! Each argument style as data: its markers, and how it spells each kind of value.
//!
//! In a marker, `·` stands for a short run of whitespace or none, `˽` for one space or none, and `¦`
//! only splits it in two.

use crate::constraint::ArgumentStyle;
use crate::json::kinds::Kinds;
use crate::lexeme::CharEncoding;

pub const GAP: char = '·';
pub const SPACE: char = '˽';
pub const SPLIT: char = '¦';

/// A pattern for the keys that no style can write. Parsers trim a key, and could then take it for another.
pub const BARRED_KEYS: &str = r"^$|^\s|\s$|[\x00-\x1F\x7F\x85]";

pub struct Syntax {
    /// What stands around all the arguments.
    pub around: [&'static str; 2],
    /// What stands after a container's start, and after each of its members or items.
    pub padding: &'static str,
    /// What stands between two members or items.
    pub separator: &'static str,
    /// How the arguments' own keys are written.
    pub keys: &'static [Key],
    /// The same within a value of [`Body::Members`].
    pub inner_keys: &'static [Key],
    /// What an item of [`Body::Items`] starts with.
    pub item: &'static str,
    /// Where two can read the same text, the earlier one counts.
    pub forms: &'static [Form],
    /// For a style whose values end in their key: what follows that key, and the key of an item.
    pub after_name: Option<[&'static str; 2]>,
    /// The markers in which two forms that read the same text come together.
    pub joins: &'static [&'static str],
    /// A pattern for the strings that a parser would cut short, which therefore cannot be written.
    pub barred: Option<&'static str>,
    /// The same for the arguments' own keys, beside [`BARRED_KEYS`]. It holds for inner keys that are not quoted, too.
    pub barred_keys: &'static str,
}

pub struct Key {
    pub before: &'static str,
    pub encoding: CharEncoding,
    pub after: &'static str,
}

/// One way to write a value.
pub struct Form {
    pub before: &'static str,
    pub body: Body,
    pub after: &'static str,
}

#[derive(Clone, Copy)]
pub enum Body {
    /// A string's characters.
    Text(CharEncoding),
    /// Raw text, less one line feed at each end.
    Lines,
    /// A value of one of these kinds, as JSON.
    Json(Kinds),
    /// Nothing: the markers alone stand for this JSON.
    Constant(&'static str),
    /// An empty item, which is `null`.
    EmptyItem,
    Members,
    Items,
}

impl Body {
    /// The kinds of value that it can stand for.
    pub fn kinds(self) -> Kinds {
        match self {
            Self::Text(_) | Self::Lines => Kinds::STRING,
            Self::Json(kinds) => kinds,
            Self::Constant("true") => Kinds::TRUE,
            Self::Constant("false") => Kinds::FALSE,
            Self::Constant(_) | Self::EmptyItem => Kinds::NULL,
            Self::Members => Kinds::OBJECT,
            Self::Items => Kinds::ARRAY,
        }
    }
}

const RAW: Body = Body::Text(CharEncoding::Raw);
const SCALAR: Kinds = Kinds::NULL.or(Kinds::BOOLEAN).or(Kinds::NUMBER);
const NOT_STRING: Body = Body::Json(Kinds::STRING.complement());

const fn key(before: &'static str, after: &'static str) -> Key {
    Key { before, encoding: CharEncoding::Raw, after }
}

const fn form(before: &'static str, body: Body, after: &'static str) -> Form {
    Form { before, body, after }
}

/// What the styles share whose arrays and objects are JSON.
const FLAT: Syntax = Syntax {
    around: ["", ""],
    padding: "·",
    separator: "",
    keys: &[],
    inner_keys: &[],
    item: "",
    forms: &[],
    after_name: None,
    joins: &[],
    barred: None,
    barred_keys: r#"["<>]"#,
};

const QWEN: Syntax = Syntax {
    keys: &[key("<parameter=", ">")],
    forms: &[
        form("·", NOT_STRING, "·</parameter>"),
        form("·True", Body::Constant("true"), "·</parameter>"),
        form("·False", Body::Constant("false"), "·</parameter>"),
        form("·None", Body::Constant("null"), "·</parameter>"),
        form("", Body::Lines, "</parameter>"),
    ],
    joins: &["</parameter>"],
    barred: Some(r"<\s*/\s*parameter\s*>|<\s*parameter\s*=|</function>|<function="),
    barred_keys: "[<>]",
    ..FLAT
};

const MIMO: Syntax = Syntax {
    forms: &[form("·", NOT_STRING, "·</parameter>"), form("", RAW, "</parameter>")],
    ..QWEN
};

const GLM: Syntax = Syntax {
    keys: &[key("<arg_key>", "</arg_key>·<arg_value>")],
    forms: &[form("·", NOT_STRING, "·</arg_value>"), form("", RAW, "</arg_value>")],
    joins: &["</arg_value>"],
    barred: Some("</arg_value>|</tool_call>"),
    barred_keys: "[<>]",
    ..FLAT
};

const DEEPSEEK: Syntax = Syntax {
    keys: &[key(r#"<｜DSML｜parameter name=""#, r#"" string=""#)],
    forms: &[
        form(r#"false">·"#, NOT_STRING, "·</｜DSML｜parameter>"),
        form(r#"true">"#, RAW, "</｜DSML｜parameter>"),
    ],
    barred: Some("</?｜DSML｜"),
    ..FLAT
};

const DEEPSEEK_V4_1: Syntax = Syntax {
    keys: &[key(r#"<｜DSML｜ parameter name=""#, r#"" string=""#)],
    forms: &[
        form(r#"false">·"#, NOT_STRING, "·</｜DSML｜ parameter>"),
        form(r#"true">"#, RAW, "</｜DSML｜ parameter>"),
    ],
    ..DEEPSEEK
};

const MINIMAX: Syntax = Syntax {
    keys: &[key(r#"<parameter name=""#, r#"">"#)],
    forms: &[form("·", NOT_STRING, "·</parameter>"), form("", RAW, "</parameter>")],
    joins: &["</parameter>"],
    barred: Some(r"<\s*/\s*parameter\s*>|<\s*parameter\s+name\s*=|</invoke>"),
    ..FLAT
};

const KIMI_K3: Syntax = Syntax {
    keys: &[key(r#"<|open|>argument key=""#, r#"" type=""#)],
    forms: &[
        form(r#"null"<|sep|>·"#, Body::Json(Kinds::NULL), "·<|close|>argument<|sep|>"),
        form(r#"boolean"<|sep|>·"#, Body::Json(Kinds::BOOLEAN), "·<|close|>argument<|sep|>"),
        form(r#"number"<|sep|>·"#, Body::Json(Kinds::NUMBER), "·<|close|>argument<|sep|>"),
        form(r#"array"<|sep|>·"#, Body::Json(Kinds::ARRAY), "·<|close|>argument<|sep|>"),
        form(r#"object"<|sep|>·"#, Body::Json(Kinds::OBJECT), "·<|close|>argument<|sep|>"),
        form(r#"string"<|sep|>"#, RAW, "<|close|>argument<|sep|>"),
    ],
    barred: Some(r"<\|(open|close|sep)\|>"),
    barred_keys: r#"["&]"#,
    ..FLAT
};

const MINIMAX_M3: Syntax = Syntax {
    keys: &[key("]<]minimax[>[<", ">")],
    inner_keys: &[key("]<]minimax[>[<", ">")],
    item: "]<]minimax[>[<item¦>",
    forms: &[
        form("·", Body::Json(SCALAR), "·]<]minimax[>[</"),
        form("", RAW, "]<]minimax[>[</"),
        form("", Body::Items, "]<]minimax[>[</"),
        form("", Body::Members, "]<]minimax[>[</"),
        form("", Body::EmptyItem, "]<]minimax[>[</"),
    ],
    after_name: Some([">", "item>"]),
    joins: &["]<]minimax[>[</", ">"],
    barred: Some(r"\]<\]minimax\[>\["),
    barred_keys: r"^/|[<>]|^(invoke|tool_call)(\s|$)",
    ..FLAT
};

const COHERE: Syntax = Syntax {
    keys: &[key(r#"<cofl:value name=""#, r#"" type=""#)],
    inner_keys: &[key(r#"<cofl:value name=""#, r#"" type=""#)],
    item: r#"<cofl:value type=""#,
    forms: &[
        form(r#"json">·"#, Body::Json(SCALAR), "·</cofl:value>"),
        form(r#"raw">"#, RAW, "</cofl:value>"),
        form(r#"list">"#, Body::Items, "</cofl:value>"),
        form(r#"dict">"#, Body::Members, "</cofl:value>"),
    ],
    barred: Some("</cofl:"),
    barred_keys: r#"["&<>]"#,
    ..FLAT
};

const GEMMA: Syntax = Syntax {
    around: ["{", "}"],
    padding: "˽",
    separator: ",˽",
    keys: &[key("", ":˽")],
    inner_keys: &[key("", ":˽")],
    forms: &[
        form("", Body::Json(SCALAR), ""),
        form("None", Body::Constant("null"), ""),
        form(r#"<|"|>"#, RAW, r#"<|"|>"#),
        form("[", Body::Items, "]"),
        form("{", Body::Members, "}"),
    ],
    barred: Some(r#"<\|"\|>|<\|tool_call>|<tool_call\|>"#),
    barred_keys: r#"^["']|[:,{}\[\]]"#,
    ..FLAT
};

const SINGLE: CharEncoding = CharEncoding::Python(b'\'');
const DOUBLE: CharEncoding = CharEncoding::Python(b'"');

/// Templates write `true` and `null` too, and the engines read them. Some of those split calls at line
/// feeds, or miss `f( )`.
const PYTHONIC: Syntax = Syntax {
    padding: "",
    separator: ",˽",
    keys: &[key("", "=˽")],
    inner_keys: &[
        Key { before: "'", encoding: SINGLE, after: "':˽" },
        Key { before: "\"", encoding: DOUBLE, after: "\":˽" },
    ],
    forms: &[
        form("", Body::Json(SCALAR), ""),
        form("True", Body::Constant("true"), ""),
        form("False", Body::Constant("false"), ""),
        form("None", Body::Constant("null"), ""),
        form("'", Body::Text(SINGLE), "'"),
        form("\"", Body::Text(DOUBLE), "\""),
        form("[", Body::Items, "]"),
        form("{", Body::Members, "}"),
    ],
    // Python reads the letters of the last class, such as `ｎ` and `ﬁ`, as ASCII ones.
    barred_keys: "^\\d|[\\s!-,./:-@\\[-^`{-~]|[ªºĲĳſǇ-ǌǱ-ǳʰ-ʸˡ-ˣᴬ-ᶻⁱ-ₜℂ-ⅿⱼⱽꟲ-ꟴﬀ-ﬆ︳-﹏０-ｚ𐞥𝐀-𝟿🯰-🯹]",
    ..FLAT
};

/// For a schema that allows no object, in a style with raw strings: the value alone.
pub const BARE_VALUE: [Form; 2] = [form("·", NOT_STRING, "·"), form("", RAW, "")];

impl Syntax {
    /// `None` for JSON, which the automaton reads by itself.
    pub fn of(style: ArgumentStyle) -> Option<&'static Self> {
        Some(match style {
            ArgumentStyle::Json => return None,
            ArgumentStyle::QwenXml => &QWEN,
            ArgumentStyle::GlmXml => &GLM,
            ArgumentStyle::DeepseekXml => &DEEPSEEK,
            ArgumentStyle::DeepseekV41Xml => &DEEPSEEK_V4_1,
            ArgumentStyle::MinimaxXml => &MINIMAX,
            ArgumentStyle::MinimaxM3Xml => &MINIMAX_M3,
            ArgumentStyle::KimiK3Xml => &KIMI_K3,
            ArgumentStyle::CohereXml => &COHERE,
            ArgumentStyle::Gemma => &GEMMA,
            ArgumentStyle::Pythonic => &PYTHONIC,
            ArgumentStyle::MimoXml => &MIMO,
        })
    }

    /// Whether the keys within values are raw text, as the arguments' own are.
    pub fn has_raw_inner_keys(&self) -> bool {
        self.inner_keys.iter().any(|key| key.encoding == CharEncoding::Raw)
    }

    /// Whether its strings have quotes and escapes.
    pub fn has_escapes(&self) -> bool {
        self.forms.iter().any(|form| matches!(form.body, Body::Text(CharEncoding::Python(_))))
    }

    /// What stands before and after the characters of the arguments' only member, a string. Of several
    /// quotes it has the last, which is JSON's.
    pub fn around_string(&self, key: &str) -> [String; 2] {
        let is_string = |form: &&Form| matches!(form.body, Body::Text(_) | Body::Lines);
        let form = self.forms.iter().rfind(is_string).expect("each style has strings");
        let padding = if matches!(form.body, Body::Lines) { "\n" } else { "" };
        let [name, after_name] = self.after_name.map_or(["", ""], |[after, _]| [key, after]);
        let ([open, close], Key { before, after, .. }) = (self.around, &self.keys[0]);
        let [gap, after] = [self.padding, after].map(|it| it.trim_end_matches(SPACE));
        let split = &SPLIT.to_string();
        [
            [open, gap, before, key, after, form.before, padding].join(split),
            [padding, form.after, name, after_name, gap, close].join(split),
        ]
    }
}
