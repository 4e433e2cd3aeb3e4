//! The calls from a vocabulary to a grammar.

use maskwright_capi::cancellation::*;
use maskwright_capi::checker::*;
use maskwright_capi::compiler::*;
use maskwright_capi::composition::*;
use maskwright_capi::constraint::*;
use maskwright_capi::grammar::*;
use maskwright_capi::tool_calls::*;
use maskwright_capi::vocabulary::*;
use maskwright_fuzz::compilers::{COMPILER, STOP};

use crate::caller::{Caller, call, make, or_null};
use crate::options::{choice, size};

impl Caller<'_> {
    pub fn make_vocabulary(&mut self) {
        let known = COMPILER.vocabulary();
        let ids = 0..known.logits_width() as u32;
        let mut tokens =
            Vec::from_iter(ids.clone().map(|id| known.token_bytes(id).unwrap().into()));
        let special = Vec::from_iter(ids.filter(|&id| known.is_special(id)));
        let mut stops = vec![STOP];
        let mut logits_width = 0;
        if self.script.seldom() {
            let id = self.script.below(tokens.len());
            tokens[id] = self.marker().into();
            stops.push(self.script.pick(&[id as u32, 500, u32::MAX]));
            logits_width = self.script.pick(&[0, 1, 257, 512, usize::MAX]);
        }
        let options = mw_vocabulary_options {
            struct_size: size::<mw_vocabulary_options>(&mut self.script),
            stop_tokens: or_null(stops.as_ptr(), &mut self.script),
            stop_token_count: stops.len(),
            special_tokens: special.as_ptr(),
            special_token_count: special.len(),
            logits_width,
            ..Default::default()
        };
        let script = &mut self.script;
        self.vocabularies.0.extend(make(|out, error| match script.below(32) {
            31 => mw_grammar_vocabulary(self.grammars.get(script), out, error),
            30 => mw_compiler_vocabulary(self.compilers.get(script), out, error),
            _ => unsafe {
                mw_vocabulary_from_tokens(tokens.as_ptr(), tokens.len(), &options, out, error)
            },
        }));
    }

    pub fn make_compiler(&mut self) {
        let options = self.compiler_options();
        let script = &mut self.script;
        let compiler = make(|out, error| {
            if !script.seldom() {
                let vocabulary = self.vocabularies.get(script);
                return unsafe { mw_compiler_new(vocabulary, &options, out, error) };
            }
            let cancellation = make(|out, error| mw_cancellation_new(out, error));
            let (compiler, cancellation) = (self.compilers.get(script), cancellation.as_deref());
            mw_cancellation_cancel(cancellation.filter(|_| script.below(2) == 0));
            mw_compiler_with_cancellation(compiler, cancellation, out, error)
        });
        self.compilers.0.extend(compiler);
    }

    pub fn make_constraint(&mut self) {
        let kind = self.script.below(8);
        let (text, length) = self.text();
        let constraint = self.with_options(|caller, request| {
            let (marker, script) = (caller.marker(), &mut caller.script);
            make(|out, error| unsafe {
                match kind {
                    0 => mw_constraint_json_schema(text, length, request.json, out, error),
                    1 => mw_constraint_regex(text, length, out, error),
                    2 => {
                        let (syntax, json) = (choice(3, script), request.json);
                        mw_constraint_grammar_with_options(text, length, syntax, json, out, error)
                    }
                    3 => mw_constraint_structural_tag(text, length, request.json, out, error),
                    4 => mw_constraint_from_request(text, length, &request, out, error),
                    5 => mw_constraint_literal(marker.as_ptr().cast(), marker.len(), out, error),
                    6 => {
                        let texts = [marker.into(), script.excerpt(caller.source).into()];
                        mw_constraint_choice(texts.as_ptr(), script.below(3), out, error)
                    }
                    _ => {
                        let cap = script.pick(&[None, Some(&0), Some(&2), Some(&u32::MAX)]);
                        let (text, length) = (marker.as_ptr().cast(), marker.len());
                        mw_constraint_text_until(text, length, cap, out, error)
                    }
                }
            })
        });
        self.constraints.0.extend(constraint);
    }

    /// Builds on earlier constraints, and goes on with a matcher of the result.
    pub fn compose(&mut self) {
        let constraint = self.with_options(|Caller { script, constraints, .. }, request| {
            let parts = [(); 3].map(|()| constraints.get(script));
            let [min, max] = [(); 2].map(|()| script.pick(&[0, 1, 2, 3, 1 << 32, u64::MAX]));
            make(|out, error| unsafe {
                match script.below(5) {
                    0 => mw_constraint_sequence(parts.as_ptr(), script.below(4), out, error),
                    1 => mw_constraint_one_of(parts.as_ptr(), script.below(4), out, error),
                    2 => mw_constraint_repeat(parts[0], min, max, out, error),
                    3 => mw_constraint_after_reasoning(parts[0], request.reasoning, out, error),
                    _ => mw_constraint_anything(out, error),
                }
            })
        });
        self.constraints.0.extend(constraint);
        self.compile();
        self.make_matcher();
    }

    /// Offers a function and a custom tool, and goes on with a matcher of the result.
    pub fn offer_tools(&mut self) {
        let constraint = self.with_options(|caller, request| {
            let (name, chosen_name) = (caller.marker().into(), caller.rare_marker());
            let Caller { script, constraints, source, .. } = caller;
            let [input, answer] = [(); 2].map(|()| {
                let part = constraints.get(script).filter(|_| script.seldom());
                part.map_or(std::ptr::null(), std::ptr::from_ref)
            });
            let (parameters, kind) = ((*source).into(), choice(2, script));
            let tools = [
                mw_tool { name: b"a"[..].into(), parameters, ..Default::default() },
                mw_tool { name, kind, input, ..Default::default() },
            ];
            let calls = mw_tool_calls {
                struct_size: size::<mw_tool_calls>(script),
                tools: or_null(tools.as_ptr(), script),
                tool_count: script.pick(&[1, 2, 2, 0]),
                choice: choice(4, script),
                parallel: choice(3, script),
                chosen_name,
                answer,
            };
            make(|out, error| unsafe { mw_constraint_tool_calls(&calls, &request, out, error) })
        });
        self.constraints.0.extend(constraint);
        self.compile();
        self.make_matcher();
    }

    pub fn compile(&mut self) {
        let grammar = if self.script.seldom() {
            let (text, length) = self.text();
            self.with_options(|Caller { script, compilers, .. }, request| {
                let (compiler, json) = (compilers.get(script), request.json);
                make(|out, error| unsafe {
                    match script.below(3) {
                        0 => mw_compiler_compile_json_schema(
                            compiler, text, length, json, out, error,
                        ),
                        1 => mw_compiler_compile_request(
                            compiler, text, length, &request, out, error,
                        ),
                        _ => mw_compiler_compile_response_format(
                            compiler, text, length, json, out, error,
                        ),
                    }
                })
            })
        } else {
            let compiler = self.compilers.get(&mut self.script);
            let constraint = self.constraints.get(&mut self.script);
            make(|out, error| mw_compiler_compile(compiler, constraint, out, error))
        };
        self.grammars.0.extend(grammar);
    }

    pub fn check(&mut self) {
        let options = self.compiler_options();
        let checker = make(|out, error| unsafe { mw_checker_new(&options, out, error) });
        let (text, length) = self.text();
        self.with_options(|Caller { script, constraints, .. }, request| {
            let (checker, json) = (checker.as_deref(), request.json);
            call(|error| unsafe {
                match script.below(4) {
                    0 => mw_checker_check(checker, constraints.get(script), error),
                    1 => mw_checker_check_json_schema(checker, text, length, json, error),
                    2 => mw_checker_check_request(checker, text, length, &request, error),
                    _ => mw_checker_check_response_format(checker, text, length, json, error),
                }
            })
        });
        mw_checker_free(checker);
    }
}
