//! Structural tags: xgrammar's JSON for text with constrained parts, restated as a [`Constraint`].
//!
//! ```text
//! {"type": "tag", "begin": "<a>", "content": {"type": "any_text"}, "end": "</a>"}
//!     --> Sequence(Marker("<a>"), FreeText(stops at "</a>"), Marker("</a>"))
//! ```
//!
//! Each node of that JSON is a *format*, and [`kinds`] lists their types.

mod dispatch;
mod kinds;

use self::kinds::FormatKind;
use crate::constraint::{
    ArgumentStyle, Arguments, Constraint, FreeText, GrammarSyntax, JsonOptions, Owner, Part,
    PropertyOrder, TokenName, TokenSet, Whitespace,
};
use crate::error::{GROUP_DEPTH, Limit, Limits, Result, UnknownName};
use crate::support::json_tree::{Field, Json, Shape};
use crate::support::{Fuel, Text, Weigh};

/// About what the parts of one format take in memory.
const FORMAT_WORK: usize = 100;

pub fn read(
    text: &str,
    options: &JsonOptions,
    limits: &Limits,
    fuel: &mut Fuel,
) -> Result<Constraint> {
    let json = Json::parse(text, None, limits)?;
    let root = Field::root(json.root());
    if let Some(kind) = root.get("type")?
        && kind.text()? != "structural_tag"
    {
        return Err(kind.value.expected(r#""structural_tag""#));
    }
    let mut reader = TagReader { options, fuel, depth: 0 };
    match (root.get("format")?, root.get("structures")?) {
        (Some(format), None) => {
            root.refuse_unknown("a structural tag", |key| matches!(key, "type" | "format"))?;
            reader.format(&format, &TagEnd::default())
        }
        (None, Some(structures)) => reader.structures(&structures, &root),
        (None, None) => Err(root.value.invalid("format or structures is required")),
        (Some(_), Some(second)) => Err(second.value.invalid("format conflicts with structures")),
    }
}

struct TagReader<'a> {
    options: &'a JsonOptions,
    fuel: &'a mut Fuel,
    depth: usize,
}

/// What closes the innermost tag, and so stops the free text inside it.
#[derive(Default)]
struct TagEnd {
    markers: Vec<Text>,
    token: Option<TokenName>,
}

impl TagReader<'_> {
    fn format(&mut self, format: &Field, ends: &TagEnd) -> Result<Constraint> {
        if self.depth == GROUP_DEPTH {
            return Err(format.value.past(Limit::SourceNesting));
        }
        self.spend(format, FORMAT_WORK + 10 * self.depth)?;
        self.depth += 1;
        let constraint = self.format_of(FormatKind::of(format)?, format, ends);
        self.depth -= 1;
        constraint
    }

    fn format_of(&mut self, kind: FormatKind, format: &Field, ends: &TagEnd) -> Result<Constraint> {
        let mut content = || self.format(&format.need("content")?, ends);
        Ok(match kind {
            FormatKind::Optional => content()?.repeat(0..=1),
            FormatKind::Plus => content()?.repeat(1..),
            FormatKind::Star => content()?.repeat(0..),
            FormatKind::Repeat => content()?.repeat(times(format)?),
            FormatKind::Sequence => Constraint::sequence(self.elements(format, ends)?),
            FormatKind::Or => Constraint::one_of(self.elements(format, ends)?),
            FormatKind::ConstString => Constraint::literal(format.need("value")?.text()?),
            FormatKind::JsonSchema => self.schema(format, style(format)?, ends)?,
            FormatKind::QwenXmlParameter => self.schema(format, ArgumentStyle::QwenXml, ends)?,
            FormatKind::Grammar => self.grammar(format)?,
            FormatKind::Regex => {
                let pattern = format.need("pattern")?;
                Constraint::regex(pattern.text()?).at(pattern.at())
            }
            FormatKind::AnyText => Part::FreeText(self.free_text(format, ends)?).into(),
            FormatKind::Token => token(&format.need("token")?)?,
            FormatKind::ExcludeToken => other_token(format, ends.token.clone())?,
            FormatKind::AnyTokens => {
                let most = format.read("max_tokens", Field::count)?.map_or(u64::MAX, u64::from);
                other_token(format, ends.token.clone())?.repeat(0..=most)
            }
            FormatKind::Tag => self.tag(format)?,
            FormatKind::TagsWithSeparator => self.tags_with_separator(format)?,
            FormatKind::TriggeredTags => self.triggered_tags(format, ends)?,
            FormatKind::TokenTriggeredTags => self.token_triggered_tags(format, ends)?,
            FormatKind::Dispatch => self.dispatch(format, ends)?,
            FormatKind::TokenDispatch => self.token_dispatch(format, ends)?,
        })
    }

    fn elements(&mut self, format: &Field, ends: &TagEnd) -> Result<Vec<Constraint>> {
        format.need("elements")?.filled_list(|element| self.format(element, ends))
    }

    fn schema(
        &mut self,
        format: &Field,
        style: ArgumentStyle,
        ends: &TagEnd,
    ) -> Result<Constraint> {
        self.spend(format, 2 * ends.markers.len())?;
        let excludes = excludes(format)?;
        let mut options = self.options_in(format, format.has("any_order")?)?;
        if let Some(most) = format.read("max_whitespace_cnt", Field::count)? {
            options.whitespace = Whitespace::AtMost(most);
        }
        schema_in(format, "json_schema", |schema| match style {
            ArgumentStyle::Json if excludes.is_empty() => {
                Part::JsonSchema(schema.into(), options).into()
            }
            _ => {
                let (schema, excludes) = (schema.into(), excludes.into());
                let owner = Owner::Tag { ends: ends.markers.clone() };
                let input = None;
                Part::Arguments(Arguments { schema, input, options, style, excludes, owner }).into()
            }
        })
    }

    /// A tag itself says in what order keys come.
    fn options_in(&mut self, format: &Field, any_order: bool) -> Result<JsonOptions> {
        self.spend(format, FORMAT_WORK + self.options.bytes() / 8)?;
        let property_order = if any_order { PropertyOrder::Any } else { PropertyOrder::Declared };
        Ok(JsonOptions { property_order, ..self.options.clone() })
    }

    fn grammar(&mut self, format: &Field) -> Result<Constraint> {
        let syntax = format.read("syntax", |syntax| match syntax.text()? {
            "ebnf" => Ok(GrammarSyntax::Ebnf),
            "lark" => Ok(GrammarSyntax::Lark),
            _ => Err(syntax.value.expected(r#""ebnf" or "lark""#)),
        })?;
        let (grammar, options) = (format.need("grammar")?, self.options_in(format, false)?);
        let syntax = syntax.unwrap_or(GrammarSyntax::Ebnf);
        Ok(Constraint::from(Part::Grammar(grammar.text()?.into(), syntax, options))
            .at(grammar.at()))
    }

    fn free_text(&mut self, format: &Field, ends: &TagEnd) -> Result<FreeText> {
        self.spend(format, 2 * ends.markers.len())?;
        Ok(FreeText {
            stops: ends.markers.clone(),
            excludes: excludes(format)?,
            max_chars: format.read("max_chars", Field::count)?.map(u64::from),
            max_tokens: format.read("max_tokens", Field::count)?,
            ..FreeText::default()
        })
    }

    /// The free text that runs up to `marker`.
    fn text_before(&mut self, at: &Field, text: &FreeText, marker: &str) -> Result<Constraint> {
        self.spend(at, 2 * (text.stops.len() + text.excludes.len()))?;
        let before = (!marker.is_empty()).then(|| marker.into());
        Ok(Part::FreeText(FreeText { before, ..text.clone() }).into())
    }

    fn tag(&mut self, tag: &Field) -> Result<Constraint> {
        let (begin, content, end) = (tag.need("begin")?, tag.need("content")?, tag.need("end")?);
        let begin = match begin.value.as_str() {
            Some(marker) => Constraint::literal(marker),
            None => token(&token_field(&begin)?)?,
        };
        if end.value.is_object() {
            let end = token_field(&end)?;
            let ends = TagEnd { token: Some(token_name(&end)?), ..TagEnd::default() };
            return Ok(Constraint::sequence([begin, self.format(&content, &ends)?, token(&end)?]));
        }
        let markers =
            if end.value.is_array() { end.filled_list(Field::text)? } else { vec![end.text()?] };
        self.spend(&end, FORMAT_WORK * markers.len())?;
        let stops = markers.iter().filter(|marker| !marker.is_empty()).map(|&marker| marker.into());
        let ends = TagEnd { markers: stops.collect(), token: None };
        if FormatKind::of(&content)? != FormatKind::AnyText {
            let end = Constraint::one_of(markers.into_iter().map(Constraint::literal));
            return Ok(Constraint::sequence([begin, self.format(&content, &ends)?, end]));
        }
        let text = self.free_text(&content, &ends)?;
        let closed = markers.into_iter().map(|marker| {
            let text = self.text_before(&end, &text, marker)?;
            Ok(Constraint::sequence([text, Constraint::literal(marker)]))
        });
        Ok(Constraint::sequence([begin, Constraint::one_of(closed.collect::<Result<Vec<_>>>()?)]))
    }

    /// An item of a `tags` list.
    fn listed_tag(&mut self, tag: &Field) -> Result<Constraint> {
        if FormatKind::of(tag)? != FormatKind::Tag {
            return Err(tag.value.invalid(r#"expected a format of the type "tag""#));
        }
        Ok(Part::Tool(self.format(tag, &TagEnd::default())?).into())
    }

    fn tags_with_separator(&mut self, format: &Field) -> Result<Constraint> {
        let separator = Constraint::literal(format.need("separator")?.text()?);
        let tag = Constraint::one_of(format.need("tags")?.filled_list(|tag| self.listed_tag(tag))?);
        let tags = if format.has("stop_after_first")? { tag } else { tag.separated_by(separator) };
        Ok(if format.has("at_least_one")? { tags } else { tags.repeat(0..=1) })
    }

    fn spend(&mut self, at: &Field, units: usize) -> Result<()> {
        self.fuel.spend(units).map_err(|_| at.value.past(Limit::CompileWork))
    }
}

/// What `make` makes of the schema in a field. To SGLang, a `null` there is any value.
fn schema_in(
    format: &Field,
    key: &'static str,
    make: impl FnOnce(&str) -> Constraint,
) -> Result<Constraint> {
    if format.get(key)?.is_none() && format.value.entries().any(|entry| entry.0 == key) {
        return Ok(make("{}").at(format.at()));
    }
    Ok(Constraint::embedded(&format.need(key)?, make))
}

fn excludes(format: &Field) -> Result<Vec<Text>> {
    let texts = |list: &Field| list.list(|text| text.filled_text().map(Text::from));
    Ok(format.read("excludes", texts)?.unwrap_or_default())
}

fn style(format: &Field) -> Result<ArgumentStyle> {
    let style = format.read("style", |style| {
        style.text()?.parse().map_err(|UnknownName { name, known, .. }| {
            let reason = format!(r#"the style "{name:.60}" is not supported"#);
            style.unsupported(reason, &format!("use one of {}", known.join(", ")))
        })
    })?;
    Ok(style.unwrap_or(ArgumentStyle::Json))
}

fn times(repeat: &Field) -> Result<std::ops::RangeInclusive<u64>> {
    let (min, max) = (repeat.need("min")?.count()?.into(), repeat.need("max")?);
    let most =
        if max.value.shape() == Shape::Number("-1") { u64::MAX } else { max.count()?.into() };
    if most < min {
        return Err(max.value.expected("-1 or a number that is not below min"));
    }
    Ok(min..=most)
}

/// The id or text in a tag's `begin` or `end` that is a token.
fn token_field<'j>(format: &Field<'j>) -> Result<Field<'j>> {
    if !format.value.is_object() || FormatKind::of(format)? != FormatKind::Token {
        return Err(format.value.expected(r#"a string or a format of the type "token""#));
    }
    format.need("token")
}

fn token_name(name: &Field) -> Result<TokenName> {
    match name.value.shape() {
        Shape::Number(_) => name.count().map(|id| TokenName::Ids(id..=id)),
        Shape::String(text) if !text.is_empty() => Ok(TokenName::Spelled(text.into())),
        _ => Err(name.value.expected("a token's id or text")),
    }
}

fn token(name: &Field) -> Result<Constraint> {
    let tokens = vec![token_name(name)?];
    Ok(Part::Tokens(TokenSet { tokens, is_negated: false, at: name.at() }).into())
}

/// One token that is neither among the format's `exclude_tokens` nor `barred`.
fn other_token(format: &Field, barred: impl IntoIterator<Item = TokenName>) -> Result<Constraint> {
    let mut tokens =
        format.read("exclude_tokens", |list| list.list(token_name))?.unwrap_or_default();
    tokens.extend(barred);
    Ok(Part::Tokens(TokenSet { tokens, is_negated: true, at: format.at() }).into())
}
