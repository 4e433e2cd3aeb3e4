//! A call's arguments: the objects that a schema allows, in one of the styles.

use super::xml;
use crate::constraint::ArgumentStyle;
use crate::error::{CompileError, Location};
use crate::grammar::build::{ExprId, Result, Rules, Trace};
use crate::json::automaton::{Automaton, NO_WORDS, Node};
use crate::json::kinds::Kinds;
use crate::support::Text;

pub fn expand(
    automaton: Automaton,
    style: ArgumentStyle,
    tool: Option<Text>,
    rules: &mut Rules,
) -> Result<ExprId> {
    let root = automaton.node(automaton.root);
    if !root.kinds.has(Kinds::OBJECT) {
        let reason = "arguments are an object, but the schema allows none".into();
        return rules.leave_out(CompileError::Invalid { at: Location::default(), reason });
    }
    let objects = root.objects;
    match style {
        ArgumentStyle::Json => {
            let node = Node { kinds: Kinds::OBJECT, words: NO_WORDS, objects, ..Node::default() };
            rules.json(Automaton { tool, ..automaton.with_root(node) })
        }
        ArgumentStyle::QwenXml => {
            if let Some(Trace { latest: Some(source), .. }) = &mut rules.trace {
                source.key_delimiters = Some((xml::OPEN, ">"));
            }
            xml::expand(&automaton, objects, rules)
        }
    }
}
