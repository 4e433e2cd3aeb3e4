//! Option structs, most of them valid.

use maskwright_capi::compiler_options::mw_compiler_options;
use maskwright_capi::json_options::{mw_document, mw_json_options};
use maskwright_capi::mw_bytes;
use maskwright_capi::reasoning::mw_reasoning;
use maskwright_capi::request_options::mw_request_options;
use maskwright_capi::tool_format::mw_tool_format;
use maskwright_fuzz::script::Script;

use crate::caller::{Caller, or_null};

const TEXTS: [&[u8]; 8] = [b"", b"<think>", b"</think>", b"</s>", b"a", b"aa", b"{", b"\""];

impl<'a> Caller<'a> {
    /// The limits on work are never 0, which would take the defaults and long executions.
    pub fn compiler_options(&mut self) -> mw_compiler_options {
        let script = &mut self.script;
        let mut tight = |usual: u32| if script.seldom() { 1 << script.below(12) } else { usual };
        mw_compiler_options {
            source_size: tight(0) as usize,
            source_nesting: tight(0),
            output_depth: tight(0),
            compile_work: tight(400_000).into(),
            step_work: tight(20_000).into(),
            grammar_cache_bytes: tight(0) as usize,
            pattern_cache_bytes: tight(0) as usize,
            lexeme_cache_bytes: tight(0) as usize,
            mask_cache_bytes: tight(0) as usize,
            // `MW_PRECOMPUTE_ALL` has no bound but the cache's.
            precompute: script.pick(&[0, 1]),
            threads: if script.seldom() { 2 } else { 0 },
            struct_size: size::<mw_compiler_options>(script),
            ..Default::default()
        }
    }

    /// Lends options whose pointers stay valid for the call.
    pub fn with_options<T>(&mut self, call: impl FnOnce(&mut Self, mw_request_options) -> T) -> T {
        let documents = [mw_document { uri: self.marker().into(), text: self.source.into() }];
        let openers = [self.marker().into(), self.marker().into()];
        let script = &mut self.script;
        let json = mw_json_options {
            struct_size: size::<mw_json_options>(script),
            preset: choice(2, script),
            property_order: choice(4, script),
            undeclared_keys: choice(3, script),
            whitespace: choice(7, script),
            indent: if script.seldom() { script.pick(&[1, 255, 256]) } else { 0 },
            numbers: choice(3, script),
            escapes: choice(3, script),
            openapi: choice(3, script),
            documents: or_null(documents.as_ptr(), script),
            document_count: script.seldom().into(),
            longest_run: script.seldom().into(),
            lenient: choice(3, script) as usize,
        };
        let cap = script.pick(&[0, 2, u32::MAX]);
        let reasoning = mw_reasoning {
            struct_size: size::<mw_reasoning>(script),
            start: choice(4, script),
            max_tokens: script.pick(&[std::ptr::null(), &raw const cap]),
            begin: self.marker().into(),
            end: self.marker().into(),
            prompt: self.rare_marker(),
        };
        let script = &mut self.script;
        let names =
            ["", "", "", "hermes", "qwen_xml", "mistral", "harmony", "pythonic", "none", ""];
        let name = script.pick(&names);
        let layout = name.is_empty().then(|| mw_tool_format {
            struct_size: size::<mw_tool_format>(&mut self.script),
            arguments: choice(11, &mut self.script),
            escapes_name: choice(3, &mut self.script),
            loose_blanks: choice(3, &mut self.script),
            call_ids: choice(3, &mut self.script),
            text_after_calls: choice(3, &mut self.script),
            openers: openers.as_ptr(),
            opener_count: self.script.below(3),
            before_calls: self.marker().into(),
            before_name: self.marker().into(),
            before_arguments: self.marker().into(),
            after_arguments: self.marker().into(),
            separator: self.marker().into(),
            after_calls: self.marker().into(),
            has_choices: choice(3, &mut self.script),
            calls_stand_alone: choice(3, &mut self.script),
            barred: openers.as_ptr(),
            barred_count: self.script.seldom().into(),
            excludes: openers[1..].as_ptr(),
            exclude_count: self.script.seldom().into(),
            before_answer: self.rare_marker(),
            after_answer: self.rare_marker(),
            before_preamble: self.rare_marker(),
            after_preamble: self.rare_marker(),
            reasoning: self.script.pick(&[std::ptr::null(), &raw const reasoning]),
            also: std::ptr::null(),
        });
        let format = layout.as_ref().map(|layout| mw_tool_format {
            also: self.script.pick(&[std::ptr::null(), std::ptr::from_ref(layout).cast()]),
            separator: self.marker().into(),
            ..*layout
        });
        let (prompt, script) = (self.rare_marker(), &mut self.script);
        let request = mw_request_options {
            struct_size: size::<mw_request_options>(script),
            json: or_null(&json, script),
            tool_format_name: name.as_bytes().into(),
            tool_format: format.as_ref().map_or(std::ptr::null(), std::ptr::from_ref),
            reasoning: script.pick(&[std::ptr::null(), std::ptr::null(), &raw const reasoning]),
            prompt,
        };
        call(self, request)
    }

    /// Most often NULL.
    pub fn rare_marker(&mut self) -> mw_bytes {
        if self.script.seldom() { self.marker().into() } else { mw_bytes::default() }
    }

    pub fn marker(&mut self) -> &'a [u8] {
        if self.script.seldom() {
            self.script.excerpt(self.source)
        } else {
            self.script.pick(&TEXTS)
        }
    }
}

/// A value of an enum that has `count`, or at times none of them.
pub fn choice(count: u32, script: &mut Script) -> u32 {
    match script.byte() {
        u8::MAX => count,
        byte => u32::from(byte) % count,
    }
}

pub fn size<T>(script: &mut Script) -> usize {
    size_of::<T>() - usize::from(script.byte() == u8::MAX)
}
