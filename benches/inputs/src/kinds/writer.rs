//! Seeded random texts for the grammars.

use fastrand::Rng;

use crate::Words;

pub struct Writer<'a> {
    words: &'a Words,
    rng: Rng,
}

/// A tool's name, and those of its two arguments.
pub fn tool(words: &Words, index: usize) -> [String; 3] {
    [words.name(index), words.word(2 * index).into(), words.word(2 * index + 1).into()]
}

impl<'a> Writer<'a> {
    pub fn new(words: &'a Words, seed: u64) -> Self {
        Self { words, rng: Rng::with_seed(seed) }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(..bound)
    }

    pub fn word(&mut self) -> String {
        self.words.word(self.rng.usize(..)).into()
    }

    pub fn name(&mut self) -> String {
        self.joined(2, "_", Self::word)
    }

    pub fn prose(&mut self, words: usize) -> String {
        self.joined(words, " ", Self::word)
    }

    pub fn joined(
        &mut self,
        count: usize,
        separator: &str,
        part: impl Fn(&mut Self) -> String,
    ) -> String {
        Vec::from_iter((0..count).map(|_| part(self))).join(separator)
    }

    pub fn object(&mut self, depth: u32) -> String {
        let member = |w: &mut Self| format!(r#""{}": {}"#, w.name(), w.value(depth - 1));
        format!("{{{}}}", self.several(2, ", ", member))
    }

    pub fn select(&mut self, depth: u32) -> String {
        let mut text =
            format!("SELECT {} FROM {}", self.several(1, ", ", |w| w.sql_sum(2)), self.name());
        if self.rng.bool() {
            text += &format!("\nLEFT JOIN {} ON {} = {}", self.name(), self.field(), self.field());
        }
        text += &format!("\nWHERE {}", self.several(1, " AND ", |w| w.test(depth - 1)));
        if self.rng.bool() {
            text += &format!("\nORDER BY {} DESC LIMIT {}", self.field(), self.below(100));
        }
        text
    }

    pub fn function(&mut self) -> String {
        let parameters = self.several(0, ", ", |w| format!("int {}", w.name()));
        format!("void {}({parameters}) {}", self.name(), self.block(0))
    }

    pub fn answer_with_call(&mut self, tools: usize) -> String {
        let [name, text, count] = tool(self.words, self.below(tools));
        let arguments =
            format!(r#"{{"{text}": "{}", "{count}": {}}}"#, self.prose(6), self.below(999));
        let call = format!(r#"{{"name": "{name}", "arguments": {arguments}}}"#);
        format!("{}.\n<tool_call>\n{call}\n</tool_call>", self.prose(30))
    }

    fn several(
        &mut self,
        least: usize,
        separator: &str,
        part: impl Fn(&mut Self) -> String,
    ) -> String {
        let count = least + self.below(3);
        self.joined(count, separator, part)
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.below(options.len())]
    }

    fn value(&mut self, depth: u32) -> String {
        match self.below(if depth == 0 { 4 } else { 7 }) {
            0 => self.pick(&["true", "false", "null"]).into(),
            1 => self.below(100_000).to_string(),
            2 | 3 => format!(r#""{}""#, self.prose(5)),
            4 => format!("[{}]", self.several(0, ", ", |w| w.value(depth - 1))),
            _ => self.object(depth),
        }
    }

    fn field(&mut self) -> String {
        format!("{}.{}", self.word(), self.name())
    }

    fn sql_sum(&mut self, depth: u32) -> String {
        match self.below(if depth == 0 { 3 } else { 5 }) {
            0 | 1 => self.field(),
            2 => self.below(1000).to_string(),
            3 => format!("{}({})", self.pick(&["COUNT", "SUM", "MAX"]), self.sql_sum(depth - 1)),
            _ => format!("({} * {})", self.sql_sum(depth - 1), self.sql_sum(depth - 1)),
        }
    }

    fn test(&mut self, depth: u32) -> String {
        match self.below(if depth == 0 { 3 } else { 4 }) {
            0 | 1 => {
                format!("{} {} {}", self.field(), self.pick(&["=", "<", ">="]), self.sql_sum(1))
            }
            2 => format!("{} LIKE '%{}%'", self.field(), self.prose(2)),
            _ => format!("{} IN ({})", self.field(), self.select(depth)),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        let indent = "    ".repeat(depth);
        let line = |w: &mut Self| format!("{indent}    {}\n", w.statement(depth + 1));
        format!("{{\n{}{indent}}}", self.several(2, "", line))
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.below(if depth == 3 { 5 } else { 7 }) {
            0 => format!("int {} = {};", self.name(), self.expression(2)),
            1 => format!("{} = {};", self.name(), self.expression(2)),
            2 => format!("{}(\"{}\\n\", {});", self.name(), self.prose(4), self.expression(1)),
            3 => format!("return {};", self.expression(2)),
            4 => format!("// {}", self.prose(6)),
            _ => {
                let (keyword, left) = (self.pick(&["if", "while"]), self.expression(1));
                format!("{keyword} ({left} < {}) {}", self.expression(1), self.block(depth))
            }
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        let inner = |w: &mut Self| w.expression(depth - 1);
        match self.below(if depth == 0 { 2 } else { 6 }) {
            0 => self.name(),
            1 => self.below(1000).to_string(),
            2 => format!("{}({})", self.name(), self.several(0, ", ", inner)),
            3 => format!("{}[{}]", self.name(), inner(self)),
            4 => format!("({}) * {}", inner(self), inner(self)),
            _ => self.joined(2, " + ", inner),
        }
    }
}
