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

pub fn pattern(name: &str) -> Option<&'static str> {
    Some(match name {
        "DIGIT" => "[0-9]",
        "HEXDIGIT" => "[[:xdigit:]]",
        "INT" => "[0-9]+",
        "SIGNED_INT" => "[-+]?[0-9]+",
        "DECIMAL" => r"(?:[0-9]+\.|\.[0-9])[0-9]*",
        "_EXP" => "[Ee][-+]?[0-9]+",
        "FLOAT" => float!(),
        "SIGNED_FLOAT" => concat!("[-+]?", float!()),
        "NUMBER" => number!(),
        "SIGNED_NUMBER" => concat!("[-+]?", number!()),
        "ESCAPED_STRING" => r#""(?:\\.|[^\\"])*""#,
        "LCASE_LETTER" => "[[:lower:]]",
        "UCASE_LETTER" => "[[:upper:]]",
        "LETTER" => "[[:alpha:]]",
        "WORD" => "[[:alpha:]]+",
        "CNAME" => "[[:alpha:]_][[:word:]]*",
        "WS_INLINE" => "[[:blank:]]+",
        "WS" => r"[[:blank:]\n\f\r]+",
        "CR" => r"\r",
        "LF" => r"\n",
        "NEWLINE" => r"(?:\n|\r\n)+",
        "SH_COMMENT" => "#.*",
        "CPP_COMMENT" => "//.*",
        "SQL_COMMENT" => "--.*",
        "C_COMMENT" => r"/\*(?:[^*]|\*+[^*/])*\*+/",
        _ => return None,
    })
}
