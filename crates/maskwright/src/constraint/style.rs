//! The names of the ways in which a call's arguments are written. `grammar/style` has their syntax.

use std::str::FromStr;

use crate::error::UnknownName;

/// How a call's arguments are written. Each example is `{"city": "Oslo"}`.
///
/// Where the XML styles do not say otherwise, a string is raw text and any other value is JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ArgumentStyle {
    /// As a JSON object.
    #[default]
    Json,
    /// `<parameter=city>Oslo</parameter>`, where a line feed at each end of a value is padding.
    QwenXml,
    /// `<arg_key>city</arg_key><arg_value>Oslo</arg_value>`
    GlmXml,
    /// `<｜DSML｜parameter name="city" string="true">Oslo</｜DSML｜parameter>`
    DeepseekXml,
    /// `<｜DSML｜ parameter name="city" string="true">Oslo</｜DSML｜ parameter>`
    DeepseekV41Xml,
    /// `<parameter name="city">Oslo</parameter>`
    MinimaxXml,
    /// `]<]minimax[>[<city>Oslo]<]minimax[>[</city>`, at every depth.
    MinimaxM3Xml,
    /// `<|open|>argument key="city" type="string"<|sep|>Oslo<|close|>argument<|sep|>`
    KimiK3Xml,
    /// `<cofl:value name="city" type="raw">Oslo</cofl:value>`, at every depth.
    CohereXml,
    /// `{city:<|"|>Oslo<|"|>}`, at every depth.
    Gemma,
    /// `city='Oslo'`: Python's keyword arguments and literals.
    Pythonic,
    /// As [Qwen's](Self::QwenXml), but a string has no padding.
    MimoXml,
}

const NAMES: [(&str, ArgumentStyle); 12] = [
    ("json", ArgumentStyle::Json),
    ("qwen_xml", ArgumentStyle::QwenXml),
    ("glm_xml", ArgumentStyle::GlmXml),
    ("deepseek_xml", ArgumentStyle::DeepseekXml),
    ("deepseek_v4_1_xml", ArgumentStyle::DeepseekV41Xml),
    ("minimax_xml", ArgumentStyle::MinimaxXml),
    ("minimax_m3_xml", ArgumentStyle::MinimaxM3Xml),
    ("kimi_k3_xml", ArgumentStyle::KimiK3Xml),
    ("cohere_xml", ArgumentStyle::CohereXml),
    ("gemma", ArgumentStyle::Gemma),
    ("pythonic", ArgumentStyle::Pythonic),
    ("mimo_xml", ArgumentStyle::MimoXml),
];

impl ArgumentStyle {
    /// Every style.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(_, style)| style)
    }

    /// Its name in a structural tag, such as `qwen_xml`. [`str::parse`] finds it by that.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].0
    }
}

impl FromStr for ArgumentStyle {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        let unknown = || UnknownName::new("argument style", name, Self::all().map(Self::name));
        Self::all().find(|style| style.name() == name).ok_or_else(unknown)
    }
}
