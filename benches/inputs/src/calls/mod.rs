//! Calls of a list of tools, with seeded arguments, as each family of models writes them.

mod spelling;

use anyhow::{Context, Result};
use fastrand::Rng;
use serde_json::{Map, Value};

pub use self::spelling::{FAMILIES, json};
use crate::Words;

pub struct Call {
    pub name: String,
    /// The tool's schema.
    pub parameters: String,
    pub arguments: Map<String, Value>,
}

/// So many rounds of one call for each tool. The tools are in OpenAI's shape.
pub fn calls(tools: &[Value], rounds: usize, words: &Words, seed: u64) -> Result<Vec<Call>> {
    let mut writer = ValueWriter { rng: Rng::with_seed(seed), words };
    let call = |tool: &Value| {
        let (name, schema) = (&tool["function"]["name"], &tool["function"]["parameters"]);
        let name = name.as_str().context("a tool has no function.name")?.into();
        Ok(Call { name, parameters: schema.to_string(), arguments: writer.object(schema) })
    };
    tools.iter().cycle().take(rounds * tools.len()).map(call).collect()
}

/// It knows the keywords that tools commonly have. A value that breaks another one is refused later.
struct ValueWriter<'w> {
    rng: Rng,
    words: &'w Words,
}

impl ValueWriter<'_> {
    /// The required members, and half of the others.
    fn object(&mut self, schema: &Value) -> Map<String, Value> {
        let is_required = |key: &str| items(&schema["required"]).iter().any(|it| it == key);
        let mut object = Map::new();
        for (key, schema) in schema["properties"].as_object().into_iter().flatten() {
            if is_required(key) || self.rng.bool() {
                object.insert(key.clone(), self.value(schema));
            }
        }
        object
    }

    fn value(&mut self, schema: &Value) -> Value {
        if let Some(value) = self.rng.choice(items(&schema["enum"])) {
            return value.clone();
        }
        if let Some(branch) = items(&schema["anyOf"]).iter().chain(items(&schema["oneOf"])).next() {
            return self.value(branch);
        }
        let bound = |keyword: &str, otherwise| schema[keyword].as_i64().unwrap_or(otherwise);
        match items(&schema["type"]).first().unwrap_or(&schema["type"]).as_str() {
            Some("object") => self.object(schema).into(),
            Some("array") => (0..self.rng.u8(1..4)).map(|_| self.value(&schema["items"])).collect(),
            Some("boolean") => self.rng.bool().into(),
            Some("null") => Value::Null,
            Some("integer" | "number") => {
                let least = bound("minimum", 0);
                self.rng.i64(least..=bound("maximum", least + 9999)).into()
            }
            _ => self
                .text()
                .chars()
                .take(bound("maxLength", 1000) as usize)
                .collect::<String>()
                .into(),
        }
    }

    /// Mostly a name, and sometimes a sentence.
    fn text(&mut self) -> String {
        if self.rng.u8(..5) > 0 {
            return self.words.name(self.rng.usize(..5000));
        }
        let words = (0..self.rng.u8(4..24)).map(|_| self.words.word(self.rng.usize(..5000)));
        Vec::from_iter(words).join(" ") + "."
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
