//! Free text in which a trigger starts something constrained.

use super::{Result, TagEnd, TagReader, other_token, schema_in, token, token_field, token_name};
use crate::constraint::{Constraint, FreeText, Part};
use crate::support::json_tree::Field;

/// What may come, with the trigger that it starts with.
type Triggered<'j> = (&'j str, Constraint);

/// How many of the triggered parts come.
#[derive(Clone, Copy)]
struct Times {
    /// Whether one comes first, with no text before it.
    at_least_one: bool,
    /// Whether the first one is also the end.
    stop_after_first: bool,
}

impl TagReader<'_> {
    /// The older form of a structural tag.
    pub(super) fn structures(&mut self, structures: &Field, root: &Field) -> Result<Constraint> {
        let fields = ["type", "structures", "triggers", "at_least_one"];
        root.refuse_unknown("a structural tag", |key| fields.contains(&key))?;
        let triggers = root.need("triggers")?.filled_list(Field::filled_text)?;
        let tags = structures.filled_list(|structure| {
            structure
                .refuse_unknown("a structure", |key| matches!(key, "begin" | "schema" | "end"))?;
            let (begin, end) = (structure.need("begin")?, structure.need("end")?);
            let options = self.options_in(structure, false)?;
            let schema = schema_in(structure, "schema", |schema| {
                Part::JsonSchema(schema.into(), options).into()
            })?;
            let tag = Constraint::sequence([
                Constraint::literal(begin.text()?),
                Part::Tool(schema).into(),
                Constraint::literal(end.text()?),
            ]);
            Ok((self.trigger_of(&begin, &triggers)?, tag))
        })?;
        let times = Times { at_least_one: root.has("at_least_one")?, stop_after_first: false };
        self.amid_text(root, FreeText::default(), &triggers, tags, times)
    }

    pub(super) fn triggered_tags(&mut self, format: &Field, ends: &TagEnd) -> Result<Constraint> {
        let triggers = format.need("triggers")?.filled_list(Field::filled_text)?;
        let tags = format.need("tags")?.filled_list(|tag| {
            Ok((self.trigger_of(&tag.need("begin")?, &triggers)?, self.listed_tag(tag)?))
        })?;
        let text = self.free_text(format, ends)?;
        self.amid_text(format, text, &triggers, tags, Times::of_tags(format)?)
    }

    /// Unlike triggered tags, a dispatch's text runs past the end of a tag around it.
    pub(super) fn dispatch(&mut self, format: &Field, ends: &TagEnd) -> Result<Constraint> {
        let rules = format.need("rules")?.filled_list(|rule| {
            let [trigger, content] = pair(rule)?;
            let trigger = trigger.filled_text()?;
            let parts = [Constraint::literal(trigger), self.format(&content, ends)?];
            Ok((trigger, Constraint::sequence(parts)))
        })?;
        let triggers: Vec<_> = rules.iter().map(|rule| rule.0).collect();
        let text = self.free_text(format, &TagEnd::default())?;
        self.amid_text(format, text, &triggers, rules, Times::of_rules(format)?)
    }

    pub(super) fn token_triggered_tags(
        &mut self,
        format: &Field,
        ends: &TagEnd,
    ) -> Result<Constraint> {
        let triggers = format.need("trigger_tokens")?.filled_list(token_name)?;
        let tags = format.need("tags")?.filled_list(|tag| {
            let begin = tag.need("begin")?;
            self.spend(&begin, triggers.len())?;
            if !begin.value.is_object() || !triggers.contains(&token_name(&token_field(&begin)?)?) {
                return Err(begin.value.expected("one of trigger_tokens, named in the same way"));
            }
            self.listed_tag(tag)
        })?;
        let filler = other_token(format, triggers.into_iter().chain(ends.token.clone()))?;
        Ok(Times::of_tags(format)?.amid_tokens(filler, tags))
    }

    pub(super) fn token_dispatch(&mut self, format: &Field, ends: &TagEnd) -> Result<Constraint> {
        let mut triggers = Vec::new();
        let rules = format.need("rules")?.filled_list(|rule| {
            let [trigger, content] = pair(rule)?;
            triggers.push(token_name(&trigger)?);
            Ok(Constraint::sequence([token(&trigger)?, self.format(&content, ends)?]))
        })?;
        Ok(Times::of_rules(format)?.amid_tokens(other_token(format, triggers)?, rules))
    }

    fn trigger_of<'j>(&mut self, begin: &Field, triggers: &[&'j str]) -> Result<&'j str> {
        let text = begin.text()?;
        self.spend(begin, triggers.len().saturating_mul(1 + text.len() / 64))?;
        let mut found = triggers.iter().filter(|trigger| text.starts_with(**trigger));
        match (found.next(), found.next()) {
            (Some(trigger), None) => Ok(trigger),
            _ => Err(begin.value.expected("a text that starts with exactly one of the triggers")),
        }
    }

    fn amid_text(
        &mut self,
        format: &Field,
        mut text: FreeText,
        triggers: &[&str],
        mut parts: Vec<Triggered>,
        times: Times,
    ) -> Result<Constraint> {
        text.stops.extend(triggers.iter().map(|&trigger| trigger.into()));
        parts.sort_by_key(|part| part.0);
        let (mut bare, mut after_text) = (Vec::new(), Vec::new());
        for group in parts.chunk_by(|a, b| a.0 == b.0) {
            let part = Constraint::one_of(group.iter().map(|part| part.1.clone()));
            let text = self.text_before(format, &text, group[0].0)?;
            after_text.push(Constraint::sequence([text, part.clone()]));
            bare.push(part);
        }
        let [bare, after_text] = [bare, after_text].map(Constraint::one_of);
        Ok(times.arrange(bare, after_text, Part::FreeText(text).into()))
    }
}

impl Times {
    fn of_tags(format: &Field) -> Result<Self> {
        let at_least_one = format.has("at_least_one")?;
        Ok(Self { at_least_one, stop_after_first: format.has("stop_after_first")? })
    }

    fn of_rules(format: &Field) -> Result<Self> {
        let stop_after_first = format.read("loop", Field::boolean)? == Some(false);
        Ok(Self { at_least_one: false, stop_after_first })
    }

    fn amid_tokens(self, filler: Constraint, parts: Vec<Constraint>) -> Constraint {
        let (text, part) = (filler.repeat(0..), Constraint::one_of(parts));
        self.arrange(part.clone(), Constraint::sequence([text.clone(), part]), text)
    }

    /// Lays out a `bare` part, a part `after_text`, and the `text` that no part follows.
    fn arrange(self, bare: Constraint, after_text: Constraint, text: Constraint) -> Constraint {
        match (self.at_least_one, self.stop_after_first) {
            (true, true) => bare,
            (true, false) => Constraint::sequence([bare, after_text.repeat(0..), text]),
            (false, true) => Constraint::one_of([after_text, text]),
            (false, false) => Constraint::sequence([after_text.repeat(0..), text]),
        }
    }
}

fn pair<'j>(rule: &Field<'j>) -> Result<[Field<'j>; 2]> {
    let fault = || rule.value.expected("a trigger and a format");
    if rule.value.items().count() != 2 {
        return Err(fault());
    }
    rule.list(|item| Ok(item.clone()))?.try_into().map_err(|_| fault())
}
