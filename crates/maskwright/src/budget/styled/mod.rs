//! Styled values: their JSON's costs with the style's markers in place of its punctuation, and a
//! [`writer`] that spells a completion in them.

mod writer;

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

pub use self::writer::StyledFinisher;
use super::cache::{self, BudgetCache};
use super::json::{FORMS, Gauge, Marks, Stride};
use super::speller::Speller;
use super::sum;
use super::text::Cost;
use crate::grammar::style::{
    Body, Form, GAP, Key, Op, OpId, Program, SPACE, SPLIT, Styled, Unit, Way,
};
use crate::json::automaton::Lexeme;
use crate::json::kinds::Kinds;
use crate::lexeme::{CharEncoding, EndChars};
use crate::mask::{KeyReach, Masker};

/// What all the values of one program share.
pub struct StyleCosts {
    /// Those of the arguments, and of the containers in them unless those are JSON.
    pub marks: (Marks, Option<Marks>),
    /// For each instruction, the most tokens of markers up to the next member or the end of the container.
    /// The automaton runs ahead of them, so they are owed beside what its state needs.
    lags: Vec<u64>,
}

impl StyleCosts {
    pub fn new(program: &Program, speller: &mut Speller) -> Self {
        let (units, syntax) = (program.markers().map(|it| (it.text, &it.units)), program.syntax);
        let (units, when_split) = (FxHashMap::from_iter(units), Cell::new(0));
        let speller = RefCell::new(speller);
        // A completion leaves out the whitespace between markers, so they may share a token.
        let cost = |notation: &str| -> u64 {
            let markers = notation.split([GAP, SPACE, SPLIT]).filter_map(|text| units.get(text));
            let units = Vec::from_iter(markers.flat_map(|units| units.iter()));
            let runs = units.split(|unit| matches!(unit, Unit::Token(_))).map(|run| {
                let bytes = Vec::from_iter(run.iter().flat_map(|unit| unit.byte()));
                let Cost { whole, most } = speller.borrow_mut().cost(&bytes);
                when_split.set(when_split.get().max(most - whole));
                1 + whole
            });
            runs.sum::<u64>() - 1
        };
        let most = |all: &mut dyn Iterator<Item = u64>| all.fold(0, u64::max);
        let keys = || syntax.keys.iter().chain(syntax.inner_keys);
        // A constant is written as JSON, where the style has another form for it too.
        let forms = syntax.forms.iter().filter(|form| !matches!(form.body, Body::Constant(_)));
        let after_name = most(&mut syntax.after_name.into_iter().flatten().map(cost));
        let after = |form: &Form| cost(form.after) + after_name;
        let is_styled = |form: &Form| matches!(form.body, Body::Items | Body::Members);
        let close = forms.clone().filter(|form| is_styled(form)).map(after).max();
        let forms = FORMS.map(|kinds| {
            let forms = forms.clone().filter(|form| form.body.kinds().has(kinds));
            most(
                &mut forms
                    .map(|form| cost(form.before) + if is_styled(form) { 0 } else { after(form) }),
            )
        });
        let (comma, around) = (cost(syntax.separator), syntax.around.map(cost));
        let sealed = KeyReach { last_chars: EndChars::ANY, ..KeyReach::default() };
        let after_key = most(&mut keys().map(|key| cost(key.after)));
        let strings = || syntax.forms.iter().filter(|it| it.body.kinds() == Kinds::STRING);
        let joint = |key: &Key, form: &Form| {
            cost(&format!("{}{SPLIT}{}", key.after, form.before)) + after(form)
        };
        let joint = most(&mut keys().flat_map(|key| strings().map(move |form| joint(key, form))));
        let lags = program.op_ids().map(|op| lag(op, program, &cost)).collect();
        let marks = Marks {
            before_key: comma.max(around[0]) + most(&mut keys().map(|key| cost(key.before))),
            after_key,
            before_item: comma + cost(syntax.item),
            close: around[1],
            empty: around[0] + around[1],
            when_split: when_split.get(),
            forms: Some(forms),
            followers: &[""],
            shared_quote: (after_key + forms[0]).saturating_sub(joint),
            key_times: 1 + u64::from(syntax.after_name.is_some()),
            keys: if program.has_sealed_keys { sealed } else { KeyReach::ANY },
        };
        let marks = (marks, close.map(|close| Marks { close, empty: close, ..marks }));
        Self { marks, lags }
    }

    pub fn lag(&self, op: OpId) -> u64 {
        self.lags[op.index()]
    }

    /// The most tokens that end the value after a token that stays in it, and keeps to the stride.
    pub fn ceiling(
        &self,
        way: &Way,
        stride: Stride,
        styled: &Styled,
        gauge: Gauge,
        masker: &Masker,
        cache: &BudgetCache,
    ) -> u64 {
        let (is_sealed, reach) = (masker.is_sealed(way, styled), masker.reach());
        let stride = match styled.program.op(way.op) {
            _ if stride == Stride::None => stride,
            Op::Marker(_) if is_sealed => Stride::None,
            Op::Text(text)
                if is_sealed && stride != Stride::Plain && text.encoding == CharEncoding::Raw =>
            {
                Stride::InRawText
            }
            Op::Text(text) if text.encoding != CharEncoding::Raw => stride,
            Op::Text(_) | Op::Marker(_) | Op::Name(_) if stride == Stride::Unquoted => Stride::Any,
            _ => stride,
        };
        // A key that closes its member is written again.
        let names = way.names.iter().flatten().map(|name| match name.is_declared {
            true => {
                let cost = || Cost::of_word(&name.text, &mut Speller::new(masker));
                cache.get_or_make(Some(cache::Key::of(&name.text)), cost).most
            }
            false => name.text.len() as u64,
        });
        let open = match &way.state.lexeme {
            Lexeme::String(reader, cursor) if reader.is_key && self.marks.0.key_times > 1 => {
                let unnamed =
                    cursor.text().len() as u64 + reach.bytes * u64::from(stride != Stride::None);
                if cursor.live_rules.is_empty() { cursor.matched.into() } else { unnamed }
            }
            _ => 0,
        };
        sum([
            gauge.ceiling(&way.state, stride, reach),
            self.lag(way.op),
            self.marks.0.when_split.saturating_sub(gauge.costs.marks.when_split),
            names.sum(),
            open,
        ])
    }
}

fn lag(op: OpId, program: &Program, cost: &impl Fn(&str) -> u64) -> u64 {
    let lag = |op| lag(op, program, cost);
    match *program.op(op) {
        Op::Done | Op::Emit("," | ":" | "{" | "}" | "[" | "]", _) => 0,
        Op::Fork(ref ops) => ops.iter().map(|it| lag(it.0)).fold(0, u64::max),
        Op::Within { arguments, object, array } => lag(arguments).max(lag(object)).max(lag(array)),
        Op::Marker(ref marker) => cost(marker.text) + lag(marker.next),
        Op::Text(text) => lag(text.next) + u64::from(text.is_padded),
        Op::Emit(_, next)
        | Op::Expect(_, next)
        | Op::Gap(next)
        | Op::Name(next)
        | Op::Json(_, next) => lag(next),
    }
}
