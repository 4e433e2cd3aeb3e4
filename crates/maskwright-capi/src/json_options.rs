//! How a JSON Schema's valid documents may be written.

use maskwright::{Escapes, JsonOptions, Numbers, PropertyOrder, Whitespace};

use crate::ffi::{self, mw_bytes};
use crate::status::{Failure, Outcome};
use {mw_escapes::*, mw_json_preset::*, mw_numbers::*, mw_property_order::*};
use {mw_switch::*, mw_whitespace::*};

/// The size of the struct before it had `lenient`.
const FIRST_SIZE: usize = std::mem::offset_of!(mw_json_options, lenient);

/// Which spellings of a schema's valid documents the model may write. Choose a preset, and set any
/// field that should differ from it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_json_options {
    /// `sizeof(mw_json_options)`.
    pub struct_size: usize,
    /// An `mw_json_preset`.
    pub preset: u32,
    /// An `mw_property_order`.
    pub property_order: u32,
    /// An `mw_switch`: whether to allow other keys where a schema lists `properties` and is silent
    /// on others. It is off in the default preset.
    pub undeclared_keys: u32,
    /// An `mw_whitespace`.
    pub whitespace: u32,
    /// Under `MW_WHITESPACE_INDENT`, the spaces for each level, up to 255. 0 means 2.
    pub indent: u32,
    /// An `mw_numbers`.
    pub numbers: u32,
    /// An `mw_escapes`.
    pub escapes: u32,
    /// An `mw_switch`: whether `nullable: true` adds `null`, and the formats `int32`, `int64`
    /// and `byte` are enforced. It is on in the default preset.
    pub openapi: u32,
    /// Other schema documents that references may lead to, each with its own URI. Nothing is
    /// fetched.
    pub documents: *const mw_document,
    /// The number of `documents`.
    pub document_count: usize,
    /// Under `MW_WHITESPACE_AT_MOST`, the characters in a run.
    pub longest_run: usize,
    /// An `mw_switch`: whether to read what is not JSON Schema but can mean only one thing, such as
    /// `"type": "dict"`, with a warning. It is on in the default preset.
    pub lenient: usize,
}

/// A schema document that references may lead to.
#[repr(C)]
pub struct mw_document {
    /// The URI that references know it by.
    pub uri: mw_bytes,
    /// Its JSON text.
    pub text: mw_bytes,
}

/// A starting point for `mw_json_options`.
#[repr(C)]
pub enum mw_json_preset {
    /// Tuned for generation: the model cannot ramble, invent keys or answer before it reasons.
    MW_JSON_PRESET_DEFAULT = 0,
    /// Accepts every valid document, as serialisers write it.
    MW_JSON_PRESET_SPEC = 1,
}

/// The order in which an object's keys may come.
#[repr(C)]
pub enum mw_property_order {
    /// As in the preset.
    MW_PROPERTY_ORDER_PRESET = 0,
    /// A key may come once every required key declared before it has. The default preset has this.
    MW_PROPERTY_ORDER_AFTER_REQUIRED = 1,
    /// Keys come in the order of their declaration. A skipped key is gone.
    MW_PROPERTY_ORDER_DECLARED = 2,
    /// Keys come in any order.
    MW_PROPERTY_ORDER_ANY = 3,
}

/// How much whitespace may stand between JSON's tokens. Compact, one line and indent are fixed
/// layouts, under which keys and punctuation are forced.
#[repr(C)]
pub enum mw_whitespace {
    /// As in the preset.
    MW_WHITESPACE_PRESET = 0,
    /// Enough for pretty-printed text at any depth, and no more. The default preset has this.
    MW_WHITESPACE_BOUNDED = 1,
    /// Any amount.
    MW_WHITESPACE_ANY = 2,
    /// None.
    MW_WHITESPACE_COMPACT = 3,
    /// A space after each colon and comma, as Python's `json.dumps` writes.
    MW_WHITESPACE_ONE_LINE = 4,
    /// A line for each item and key, indented as `indent` says, and a space after each colon.
    MW_WHITESPACE_INDENT = 5,
    /// Runs of at most `longest_run` characters.
    MW_WHITESPACE_AT_MOST = 6,
}

/// How numbers may be written.
#[repr(C)]
pub enum mw_numbers {
    /// As in the preset.
    MW_NUMBERS_PRESET = 0,
    /// Digit runs are bounded, integers are plain digits, and the value stays finite and within
    /// bounds when read as a double. A fraction of a second has at most nine digits. The default
    /// preset has this.
    MW_NUMBERS_BOUNDED = 1,
    /// In every spelling of a valid value.
    MW_NUMBERS_ANY = 2,
}

/// How declared keys and the strings of `enum` and `const` may be written.
#[repr(C)]
pub enum mw_escapes {
    /// As in the preset.
    MW_ESCAPES_PRESET = 0,
    /// With only the escapes that JSON requires. The default preset has this.
    MW_ESCAPES_USUAL = 1,
    /// In any spelling.
    MW_ESCAPES_ANY = 2,
}

/// An option that is on or off. `true` means on, but `false` means as in the preset.
#[repr(C)]
pub enum mw_switch {
    /// As in the preset.
    MW_SWITCH_PRESET = 0,
    /// On.
    MW_SWITCH_ON = 1,
    /// Off.
    MW_SWITCH_OFF = 2,
}

/// # Safety
///
/// `options` is NULL, or it and all that it points to are as long as they say.
pub(crate) unsafe fn read(options: *const mw_json_options) -> Outcome<JsonOptions> {
    // SAFETY: that is this function's contract.
    let given = unsafe { ffi::grown_options(options, FIRST_SIZE) }?;
    let mut options = given.spellings()?;
    // SAFETY: the contract covers the array.
    for document in unsafe { ffi::array("documents", given.documents, given.document_count) }? {
        // SAFETY: the contract covers each document's texts.
        let (uri, text) = unsafe { (document.uri.text("uri")?, document.text.text("text")?) };
        if options.documents.insert(uri.to_owned(), text.to_owned()).is_some() {
            return Err(Failure::argument("documents", format!("has the URI {uri} twice")));
        }
    }
    Ok(options)
}

impl mw_json_options {
    fn spellings(&self) -> Outcome<JsonOptions> {
        let presets: [(_, fn() -> _); 2] = [
            (MW_JSON_PRESET_DEFAULT as u32, JsonOptions::default),
            (MW_JSON_PRESET_SPEC as u32, JsonOptions::spec),
        ];
        let mut options = ffi::choice("preset", self.preset, &presets)?();
        let orders = [
            (MW_PROPERTY_ORDER_PRESET as u32, options.property_order),
            (MW_PROPERTY_ORDER_AFTER_REQUIRED as u32, PropertyOrder::AfterRequired),
            (MW_PROPERTY_ORDER_DECLARED as u32, PropertyOrder::Declared),
            (MW_PROPERTY_ORDER_ANY as u32, PropertyOrder::Any),
        ];
        let indent = match u8::try_from(self.indent) {
            Ok(0) => 2,
            Ok(indent) if self.whitespace == MW_WHITESPACE_INDENT as u32 => indent,
            Ok(_) => return Err(Failure::argument("indent", "needs MW_WHITESPACE_INDENT")),
            Err(_) => return Err(Failure::argument("indent", "is more than 255")),
        };
        if self.longest_run > 0 && self.whitespace != MW_WHITESPACE_AT_MOST as u32 {
            return Err(Failure::argument("longest_run", "needs MW_WHITESPACE_AT_MOST"));
        }
        let longest_run = self.longest_run.try_into().unwrap_or(u32::MAX);
        let whitespace = [
            (MW_WHITESPACE_PRESET as u32, options.whitespace),
            (MW_WHITESPACE_BOUNDED as u32, Whitespace::Bounded),
            (MW_WHITESPACE_ANY as u32, Whitespace::Any),
            (MW_WHITESPACE_COMPACT as u32, Whitespace::Compact),
            (MW_WHITESPACE_ONE_LINE as u32, Whitespace::OneLine),
            (MW_WHITESPACE_INDENT as u32, Whitespace::Indent(indent)),
            (MW_WHITESPACE_AT_MOST as u32, Whitespace::AtMost(longest_run)),
        ];
        let numbers = [
            (MW_NUMBERS_PRESET as u32, options.numbers),
            (MW_NUMBERS_BOUNDED as u32, Numbers::Bounded),
            (MW_NUMBERS_ANY as u32, Numbers::Any),
        ];
        let escapes = [
            (MW_ESCAPES_PRESET as u32, options.escapes),
            (MW_ESCAPES_USUAL as u32, Escapes::Usual),
            (MW_ESCAPES_ANY as u32, Escapes::Any),
        ];
        options.property_order = ffi::choice("property_order", self.property_order, &orders)?;
        options.whitespace = ffi::choice("whitespace", self.whitespace, &whitespace)?;
        options.numbers = ffi::choice("numbers", self.numbers, &numbers)?;
        options.escapes = ffi::choice("escapes", self.escapes, &escapes)?;
        options.undeclared_keys =
            switch("undeclared_keys", self.undeclared_keys, options.undeclared_keys)?;
        options.openapi = switch("openapi", self.openapi, options.openapi)?;
        let lenient = self.lenient.try_into().unwrap_or(u32::MAX);
        options.lenient = switch("lenient", lenient, options.lenient)?;
        Ok(options)
    }
}

pub(crate) fn switch(name: &str, value: u32, preset: bool) -> Outcome<bool> {
    let choices = [
        (MW_SWITCH_PRESET as u32, preset),
        (MW_SWITCH_ON as u32, true),
        (MW_SWITCH_OFF as u32, false),
    ];
    ffi::choice(name, value, &choices)
}
