//! Seeded random texts for the grammars.

use fastrand::Rng;
use serde_json::Value;

use crate::Words;

const ADVERBS: &str = "今日 昨日 しかし そして また 最近 例えば そのため 毎朝 来週";
const NOUNS: &str = "私 先生 学生 会社 東京 電車 天気 友達 図書館 問題 時間 日本語 研究 料理 映画 家族 \
    子供たち 新しい本 大きな町 コンピュータ データ システム ニュース レストラン プログラム";
const VERBS: &str = "行きました 見ています 考えます 使いました 説明します 作りたいです 読みませんでした \
    話しましょう 始まります 必要です 確認してください 変わりました";
const PATTERNS: &str =
    r"/[a-zA-Z_]\w*/ /[0-9]+(\.[0-9]+)?/ /0x[0-9a-f]+/i /'[^']*'/ /[<>]=?|[!=]=/";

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

    /// An object on one line, or indented.
    pub fn json(&mut self) -> String {
        let text = self.object(3);
        let value: Value = serde_json::from_str(&text).expect("an object is JSON");
        if self.rng.bool() { text } else { format!("{value:#}") }
    }

    pub fn json_array(&mut self) -> String {
        format!("[\n{}\n]", self.several(2, ",\n", |w| w.object(2)))
    }

    pub fn equations(&mut self) -> String {
        self.several(5, "", |w| format!("{} = {}\n", w.expression(3, ""), w.below(1000)))
    }

    /// llama.cpp's C has no optional whitespace: each space here is required.
    pub fn c_functions(&mut self) -> String {
        self.several(1, "", |w| format!("{}({}){}", w.c_variable(), w.c_variable(), w.c_block(2)))
    }

    /// Well-formed moves, which need not be legal.
    pub fn chess_game(&mut self) -> String {
        let turns = 1..8 + self.below(25);
        turns.map(|turn| format!("{turn}. {}\n", self.joined(2, " ", Self::chess_move))).collect()
    }

    pub fn english(&mut self) -> String {
        self.several(2, "\n", |w| w.several(1, " ", Self::sentence))
    }

    pub fn japanese(&mut self) -> String {
        let clause = |w: &mut Self| format!("{}{}", w.pick(NOUNS), w.pick("は が を に で と の"));
        let sentence = |w: &mut Self| {
            format!("{}、{}{}。", w.pick(ADVERBS), w.several(2, "", clause), w.pick(VERBS))
        };
        self.several(2, "\n", |w| w.several(1, "", sentence))
    }

    pub fn list(&mut self) -> String {
        self.several(4, "", |w| format!("- {}\n", w.sentence()))
    }

    pub fn lark_grammar(&mut self) -> String {
        let (comment, rules) = (self.sentence(), self.several(3, "\n", Self::lark_rule));
        let terminals = self.several(2, "", |w| {
            let name = w.word().to_uppercase();
            match w.rng.bool() {
                true => format!("{name}: {}\n", w.lark_string()),
                // After a space, llguidance takes a slash for the start of a comment.
                false => format!("{name}:{}\n", w.pick(PATTERNS)),
            }
        });
        // llguidance takes no ignored text at the start, so the comment comes later.
        format!("{rules}\n// {comment}\n{terminals}\n%import common.WS\n%ignore WS\n")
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

    /// One of the options, which spaces separate.
    fn pick(&mut self, options: &'static str) -> &'static str {
        let options = Vec::from_iter(options.split(' '));
        options[self.below(options.len())]
    }

    fn object(&mut self, depth: u32) -> String {
        let member = |w: &mut Self| format!(r#""{}": {}"#, w.name(), w.value(depth - 1));
        format!("{{{}}}", self.several(2, ", ", member))
    }

    fn value(&mut self, depth: u32) -> String {
        match self.below(if depth == 0 { 4 } else { 7 }) {
            0 => self.pick("true false null").into(),
            1 => self.below(100_000).to_string(),
            2 | 3 => format!(r#""{}""#, self.prose(5)),
            4 => format!("[{}]", self.several(0, ", ", |w| w.value(depth - 1))),
            _ => self.object(depth),
        }
    }

    /// `padding` goes inside parentheses.
    fn expression(&mut self, depth: u32, padding: &str) -> String {
        let operation = |w: &mut Self| {
            let operator = w.pick("+ - * /");
            w.joined(2, operator, |w| w.expression(depth - 1, padding))
        };
        match self.below(if depth == 0 { 2 } else { 5 }) {
            0 => self.word(),
            1 => self.below(1000).to_string(),
            2 => format!("({padding}{}{padding})", operation(self)),
            _ => operation(self),
        }
    }

    fn c_variable(&mut self) -> String {
        format!("{} {}", self.pick("int float char"), self.name())
    }

    fn c_block(&mut self, depth: u32) -> String {
        format!("{{{}}}", self.several(2, "", |w| w.c_statement(depth)))
    }

    fn c_statement(&mut self, depth: u32) -> String {
        let value = |w: &mut Self| w.expression(2, " ");
        let test = |w: &mut Self| format!("{}{}{}", w.name(), w.pick("< <= == !="), value(w));
        let block = |w: &mut Self| w.c_block(depth - 1);
        match self.below(if depth == 0 { 6 } else { 9 }) {
            0 => format!("{} = {};", self.c_variable(), value(self)),
            1 => format!("{} = {}({});", self.name(), self.name(), value(self)),
            2 => format!("{} ({});", self.name(), self.several(0, ", ", value)),
            3 => format!("return {};", value(self)),
            4 => format!("// {}\n", self.prose(6)),
            5 => format!("/* {} */", self.prose(6)),
            6 => format!("while({}){}", test(self), block(self)),
            7 => format!("for(int i = 0; i<{}; i = i+1){}", self.name(), block(self)),
            _ => format!("if({}){}else{}", test(self), block(self), block(self)),
        }
    }

    fn chess_move(&mut self) -> String {
        let (file, piece) = (|w: &mut Self| w.pick("a b c d e f g h"), self.pick("N B R Q K"));
        let square = format!("{}{}", file(self), 2 + self.below(6));
        match self.below(16) {
            0 => self.pick("O-O O-O-O").into(),
            1 => format!("{piece}{square}+"),
            2 => format!("{}{}{square}", self.pick("N R"), file(self)),
            3 => format!("{}x{square}", file(self)),
            4..6 => format!("{piece}x{square}"),
            6..10 => square,
            _ => format!("{piece}{square}"),
        }
    }

    fn sentence(&mut self) -> String {
        let word = |w: &mut Self| match w.below(20) {
            0 => w.below(2000).to_string(),
            1..8 => w.pick("the a of to in is and it's").into(),
            _ => w.word(),
        };
        let mut text = self.several(1, ", ", |w| w.several(5, " ", word));
        text[..1].make_ascii_uppercase();
        text + self.pick(". . . ? !")
    }

    fn lark_rule(&mut self) -> String {
        // llguidance reads the grammar's `".*?"` as greedy, so a line with a string must end in one.
        let alternative = |w: &mut Self| match (w.below(4), w.several(1, " ", |w| w.lark_item(1))) {
            (0, items) => format!("{} {items} \"{}\"", w.lark_string(), w.pick("; ) end")),
            (1, items) => format!("{items} -> {}", w.name()),
            (_, items) => items,
        };
        format!("{}: {}\n", self.name(), self.several(1, "\n    | ", alternative))
    }

    fn lark_item(&mut self, depth: u32) -> String {
        let inner = |w: &mut Self| w.lark_item(depth - 1);
        match self.below(if depth == 0 { 3 } else { 6 }) {
            0 => self.word(),
            1 => self.name(),
            2 => self.word().to_uppercase(),
            3 => format!("{}{}", self.word(), self.pick("? * +")),
            4 => format!("({})*", self.joined(2, " | ", inner)),
            _ => format!("[{}]", self.several(1, " ", inner)),
        }
    }

    fn lark_string(&mut self) -> String {
        format!("\"{}\"", self.word())
    }
}
