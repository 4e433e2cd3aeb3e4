//! A call as a family's chat template writes it.

use serde_json::{Map, Value};

type Arguments = Map<String, Value>;
type Spell = fn(&str, &Arguments) -> String;

/// One family for each style of arguments, by the name of its format.
pub const FAMILIES: [(&str, Spell); 12] = [
    ("qwen_3", |name, all| {
        let all = json(&all.clone().into());
        format!("<tool_call>\n{{\"name\": \"{name}\", \"arguments\": {all}}}\n</tool_call>")
    }),
    ("qwen_3_5", |name, all| {
        let all =
            each(all, "", |key, it| format!("<parameter={key}>\n{}\n</parameter>\n", raw(it)));
        format!("<tool_call>\n<function={name}>\n{all}</function>\n</tool_call>")
    }),
    ("mimo", |name, all| {
        let all = each(all, "", |key, it| format!("<parameter={key}>{}</parameter>", raw(it)));
        format!("<tool_call><function={name}>{all}</function></tool_call>")
    }),
    ("glm_4_7", |name, all| {
        let member = |key: &str, value: &Value| {
            format!("<arg_key>{key}</arg_key><arg_value>{}</arg_value>", raw(value))
        };
        format!("<tool_call>{name}{}</tool_call>", each(all, "", member))
    }),
    ("deepseek_v4", |name, all| dsml("tool_calls", "", name, all)),
    ("deepseek_v4_1", |name, all| dsml("calls", " ", name, all)),
    ("minimax", |name, all| {
        let all =
            each(all, "", |key, it| format!("<parameter name=\"{key}\">{}</parameter>\n", raw(it)));
        format!(
            "<minimax:tool_call>\n<invoke name=\"{name}\">\n{all}</invoke>\n</minimax:tool_call>"
        )
    }),
    ("minimax_m3", |name, all| {
        let all = each(all, "", minimax_m3);
        format!("<tool_call>\n<invoke name=\"{name}\">{all}</invoke>\n</tool_call>")
            .replace('<', "]<]minimax[>[<")
    }),
    ("kimi_k3", |name, all| {
        let call = kimi_k3(
            "call",
            &format!(" tool=\"{name}\" index=\"1\""),
            &each(all, "", kimi_k3_argument),
        );
        format!("<|close|>response<|sep|>{}<|close|>message<|sep|>", kimi_k3("tools", "", &call))
    }),
    ("cohere", |name, all| {
        let all = each(all, "", |key, value| cohere(Some(key), value));
        let call = format!("<cofl:tool_call id=\"0\" name=\"{name}\">{all}</cofl:tool_call>");
        format!("<cofl:tool_calls>{call}</cofl:tool_calls>")
    }),
    ("gemma_4", |name, all| {
        format!("<|tool_call>call:{name}{}<tool_call|>", gemma(&all.clone().into()))
    }),
    ("lfm2", |name, all| {
        let all = each(all, ", ", |key, value| format!("{key}={}", json(value)));
        format!("<|tool_call_start|>[{name}({all})]<|tool_call_end|>")
    }),
];

/// With a space after each comma and colon.
pub fn json(value: &Value) -> String {
    let compact = serde_json::value::to_raw_value(value).expect("a value is JSON");
    crate::python_json::dumps(&compact).expect("a value is JSON")
}

/// A string as it is, and anything else as JSON.
fn raw(value: &Value) -> String {
    value.as_str().map_or_else(|| json(value), str::to_owned)
}

fn each(members: &Arguments, separator: &str, spell: impl Fn(&str, &Value) -> String) -> String {
    Vec::from_iter(members.iter().map(|(key, value)| spell(key, value))).join(separator)
}

fn dsml(section: &str, blank: &str, name: &str, all: &Arguments) -> String {
    let element = |tag: &str, attributes: String, content: String| {
        format!("<｜DSML｜{blank}{tag}{attributes}>{content}</｜DSML｜{blank}{tag}>\n")
    };
    let all = each(all, "", |key, it| {
        element("parameter", format!(" name=\"{key}\" string=\"{}\"", it.is_string()), raw(it))
    });
    let call = element("invoke", format!(" name=\"{name}\""), format!("\n{all}"));
    format!("\n\n{}", element(section, String::new(), format!("\n{call}")).trim_end())
}

fn minimax_m3(key: &str, value: &Value) -> String {
    let content = match value {
        Value::Array(items) => items.iter().map(|item| minimax_m3("item", item)).collect(),
        Value::Object(members) => each(members, "", minimax_m3),
        _ => raw(value),
    };
    format!("<{key}>{content}</{key}>")
}

fn kimi_k3(tag: &str, attributes: &str, content: &str) -> String {
    format!("<|open|>{tag}{attributes}<|sep|>{content}<|close|>{tag}<|sep|>")
}

fn kimi_k3_argument(key: &str, value: &Value) -> String {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    kimi_k3("argument", &format!(" key=\"{key}\" type=\"{kind}\""), &raw(value))
}

fn cohere(key: Option<&str>, value: &Value) -> String {
    let (kind, content) = match value {
        Value::Array(items) => ("list", items.iter().map(|item| cohere(None, item)).collect()),
        Value::Object(members) => ("dict", each(members, "", |key, it| cohere(Some(key), it))),
        Value::String(text) => ("raw", text.clone()),
        _ => ("json", json(value)),
    };
    let name = key.map(|key| format!(" name=\"{key}\"")).unwrap_or_default();
    format!("<cofl:value{name} type=\"{kind}\">{content}</cofl:value>")
}

fn gemma(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(gemma)).join(",")),
        Value::Object(members) => {
            format!("{{{}}}", each(members, ",", |key, value| format!("{key}:{}", gemma(value))))
        }
        Value::String(text) => format!("<|\"|>{text}<|\"|>"),
        _ => json(value),
    }
}
