//! Respells JSON as Python's `json.dumps(data, ensure_ascii=False)` does.

use anyhow::Result;
use serde_json::Deserializer;
use serde_json::value::RawValue;

pub fn dumps(value: &RawValue) -> Result<String> {
    let mut rest = value.get();
    let mut out = String::new();
    while let Some(next) = rest.chars().next() {
        let (spelling, length) = match next {
            '"' => string(rest)?,
            '-' | '0'..='9' => number(rest)?,
            ',' | ':' => (format!("{next} "), 1),
            _ if next.is_whitespace() => (String::new(), 1),
            _ => (next.to_string(), 1),
        };
        out += &spelling;
        rest = &rest[length..];
    }
    Ok(out)
}

/// Respells the string that `text` starts with, and gives the length that it had.
fn string(text: &str) -> Result<(String, usize)> {
    let mut values = Deserializer::from_str(text).into_iter::<String>();
    let value = values.next().transpose()?;
    Ok((serde_json::to_string(&value)?, values.byte_offset()))
}

/// Respells the number that `text` starts with, and gives the length that it had.
fn number(text: &str) -> Result<(String, usize)> {
    let length = text.bytes().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    let spelling = match &text[..length] {
        "-0" => "0".to_owned(),
        integer if !integer.contains(['.', 'e', 'E']) => integer.to_owned(),
        float => {
            // `Debug` turns to an exponent where Python does, but does not sign or pad it.
            let shortest = format!("{:?}", float.parse::<f64>()?);
            match shortest.split_once('e') {
                Some((mantissa, exponent)) => {
                    format!("{mantissa}e{:+03}", exponent.parse::<i32>()?)
                }
                None => shortest,
            }
        }
    };
    Ok((spelling, length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_as_python_does() {
        let cases = [
            (r#"{ "b":[1,true],"a":{ } }"#, r#"{"b": [1, true], "a": {}}"#),
            (r#""\u00e9\/,:\u001F\"\n""#, r#""é/,:\u001f\"\n""#),
            ("[1.50,1E2,1e-7,0.0001,1e16,-0]", "[1.5, 100.0, 1e-07, 0.0001, 1e+16, 0]"),
            ("123456789012345678901234567890", "123456789012345678901234567890"),
        ];
        for (text, expected) in cases {
            assert_eq!(dumps(serde_json::from_str(text).unwrap()).unwrap(), expected);
        }
    }
}
