//! The terminals of `%import common`.

macro_rules! float {
    () => {
        r"(?:(?:[0-9]+\.|\.[0-9])[0-9]*(?:[Ee][-+]?[0-9]+)?|[0-9]+[Ee][-+]?[0-9]+)"
    };
}

macro_rules! number {
    () => {
        r"(?:[0-9]+\.?|\.[0-9])[0-9]*(?:[Ee][-+]?[0-9]+)?"
    };
}

#[derive(Clone, Copy)]
pub struct Common {
    pub pattern: &'static str,
    /// In the `lark` package a string or a comment runs past its first closer, if what follows it in a
    /// longer terminal needs that.
    pub lark_pattern: &'static str,
    /// The length of that package's own source for it, which decides the order of alternatives.
    pub lark_length: usize,
}

pub fn terminal(name: &str) -> Option<Common> {
    let (pattern, lark_length) = match name {
        "DIGIT" => ("[0-9]", 5),
        "HEXDIGIT" => ("[[:xdigit:]]", 21),
        "INT" => ("[0-9]+", 10),
        "SIGNED_INT" => ("[-+]?[0-9]+", 24),
        "DECIMAL" => (r"(?:[0-9]+\.|\.[0-9])[0-9]*", 44),
        "_EXP" => ("[Ee][-+]?[0-9]+", 31),
        "FLOAT" => (float!(), 126),
        "SIGNED_FLOAT" => (concat!("[-+]?", float!()), 140),
        "NUMBER" => (number!(), 141),
        "SIGNED_NUMBER" => (concat!("[-+]?", number!()), 155),
        "ESCAPED_STRING" => (r#""(?:\\.|[^\\"])*""#, 20),
        "_STRING_INNER" => (".*?", 3),
        "_STRING_ESC_INNER" => (r"(?:\\.|[^\\\n])*?", 18),
        "LCASE_LETTER" => ("[[:lower:]]", 5),
        "UCASE_LETTER" => ("[[:upper:]]", 5),
        "LETTER" => ("[[:alpha:]]", 15),
        "WORD" => ("[[:alpha:]]+", 20),
        "CNAME" => ("[[:alpha:]_][[:word:]]*", 53),
        "WS_INLINE" => ("[[:blank:]]+", 13),
        "WS" => (r"[[:blank:]\n\f\r]+", 12),
        "CR" => (r"\r", 1),
        "LF" => (r"\n", 1),
        "NEWLINE" => (r"(?:\n|\r\n)+", 12),
        "SH_COMMENT" => ("#.*", 6),
        "CPP_COMMENT" => ("//.*", 9),
        "SQL_COMMENT" => ("--.*", 7),
        "C_COMMENT" => (r"/\*(?:[^*]|\*+[^*/])*\*+/", 13),
        _ => return None,
    };
    let lark_pattern = match name {
        "ESCAPED_STRING" => r#""(?:\\.|[^\\\n])*?""#,
        "C_COMMENT" => r"/\*(?s:.*?)\*/",
        _ => pattern,
    };
    Some(Common { pattern, lark_pattern, lark_length })
}
