//! The calls on matchers.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use maskwright_capi::batch::*;
use maskwright_capi::budget::*;
use maskwright_capi::explanation::*;
use maskwright_capi::forced::*;
use maskwright_capi::logits::*;
use maskwright_capi::matcher::*;
use maskwright_capi::message::*;
use maskwright_capi::mw_bytes;
use maskwright_capi::speculation::*;
use maskwright_capi::status::mw_status::*;
use maskwright_capi::stream::*;
use maskwright_fuzz::laws;
use maskwright_fuzz::script::Script;

use crate::caller::{Caller, c_string, call, free_text, make, or_null, own};

/// Enough for a mask of any vocabulary here.
const WORDS: usize = 16;

impl Caller<'_> {
    pub fn make_matcher(&mut self) {
        let script = &mut self.script;
        let matcher = make(|out, error| match script.below(16) {
            15 | 14 => mw_matcher_fork(self.matchers.get(script), out, error),
            13 => unsafe {
                let (grammar, ids, stops) = (self.grammars.get(script), ids(script), ids(script));
                let (tokens, count) = (ids.as_ptr(), ids.len());
                mw_matcher_resume(grammar, tokens, count, stops.as_ptr(), stops.len(), out, error)
            },
            _ => mw_matcher_new(self.grammars.get(script), out, error),
        });
        self.matchers.0.extend(matcher);
    }

    /// One turn of a sampler.
    pub fn step(&mut self) {
        let script = &mut self.script;
        let mut matcher = self.matchers.get_mut(script);
        let mut mask = vec![u32::MAX; words(script)];
        let (data, words) = (or_null(mask.as_mut_ptr(), script).cast_mut(), mask.len());
        let status = call(|error| unsafe {
            mw_matcher_fill_next_token_bitmask(matcher.as_deref_mut(), data, words, error)
        });
        if status != MW_OK {
            return;
        }
        let allowed = laws::tokens_in(&mask);
        let mut logits = vec![1.0_f32; script.below(32 * WORDS + 40)];
        let (data, count) = (logits.as_mut_ptr(), logits.len());
        call(|error| unsafe { mw_apply_token_bitmask(data, count, mask.as_ptr(), words, error) });
        let kept = (0..).zip(logits).filter(|(_, logit)| *logit == 1.0).map(|(id, _): (u32, _)| id);
        assert!(kept.eq(allowed.iter().copied().filter(|&id| (id as usize) < count)));

        let token = script.pick(&allowed);
        let status = call(|error| mw_matcher_accept_token(matcher, token, error));
        assert_eq!(status, MW_OK);
    }

    /// A call that fails must change nothing.
    pub fn change(&mut self) {
        let script = &mut self.script;
        let mut handle = self.matchers.get_mut(script);
        let before = view(handle.as_deref());
        let (ids, bytes) = (ids(script), script.excerpt(self.source));
        let (tokens, text) = (or_null(ids.as_ptr(), script), bytes.as_ptr().cast());
        let matcher = handle.as_deref_mut();
        let status = call(|error| unsafe {
            match script.below(8) {
                0 => mw_matcher_accept_token(matcher, id(script), error),
                1 => mw_matcher_accept_tokens(matcher, tokens, ids.len(), error),
                2 => mw_matcher_accept_bytes(matcher, text, bytes.len(), error),
                3 => mw_matcher_rollback(matcher, count(script), error),
                4 => mw_matcher_reset(matcher, error),
                5 => mw_matcher_set_stop_tokens(matcher, tokens, ids.len(), error),
                _ => mw_matcher_set_token_budget(matcher, count(script), error),
            }
        });
        assert!(status == MW_OK || view(handle.as_deref()) == before);
    }

    pub fn look_ahead(&mut self) {
        let script = &mut self.script;
        let matcher = self.matchers.get(script);
        let mut tokens = vec![0; script.below(40)];
        let (data, capacity, mut count) = (tokens.as_mut_ptr(), tokens.len(), 0);
        match script.below(5) {
            0 => free_text(make(|out, error| mw_matcher_forced_bytes(matcher, out, error))),
            1 => free_text(make(|out, error| mw_matcher_completion(matcher, out, error))),
            2 => _ = mw_matcher_was_cut_short(matcher),
            3 => {
                let count = Some(&mut count);
                call(|error| unsafe {
                    mw_matcher_completion_tokens(matcher, data, capacity, count, error)
                });
            }
            _ => {
                let (context, count) = (ptr::from_mut(script).cast(), Some(&mut count));
                call(|error| unsafe {
                    mw_matcher_forced_tokens(
                        matcher,
                        Some(tokenize),
                        context,
                        data,
                        capacity,
                        count,
                        error,
                    )
                });
            }
        }
        let (count, mut valid) = (count.min(capacity), 0);
        call(|error| unsafe {
            mw_matcher_validate_tokens(matcher, data, count, Some(&mut valid), error)
        });
        // A completion is valid, but stepping through it may pass a limit.
        let mut fork = make(|out, error| mw_matcher_fork(matcher, out, error));
        let status = unsafe { mw_matcher_accept_tokens(fork.as_deref_mut(), data, count, None) };
        assert!(valid == count || status == MW_ERROR_LIMIT_EXCEEDED);
    }

    pub fn speculate(&mut self) {
        let script = &mut self.script;
        let mut handle = self.matchers.get_mut(script);
        let before = view(handle.as_deref());
        let (ids, words) = (ids(script), words(script));
        let parents = Vec::from_iter(ids.iter().map(|_| script.pick(&[0, 0, 1, 2, u32::MAX])));
        let mut rows = vec![0; words * (ids.len() + 1)];
        let (draft, parents) = (or_null(ids.as_ptr(), script), or_null(parents.as_ptr(), script));
        let (matcher, count, masks) = (handle.as_deref_mut(), ids.len(), rows.as_mut_ptr());
        call(|error| unsafe {
            match script.below(2) {
                0 => {
                    mw_matcher_fill_draft_bitmasks(matcher, draft, count, masks, words, None, error)
                }
                _ => mw_matcher_fill_draft_tree_bitmasks(
                    matcher, draft, parents, count, masks, words, None, error,
                ),
            }
        });
        assert!(view(handle.as_deref()) == before);
    }

    /// The rows may repeat a matcher, and hold NULLs and matchers of other compilers.
    pub fn fill_batch(&mut self) {
        let script = &mut self.script;
        let mut handles = Vec::from_iter(self.matchers.0.iter_mut().map(|it| &raw mut **it));
        handles.push(ptr::null_mut());
        let (rows, words) = (script.below(5), words(script));
        let matchers = Vec::from_iter((0..rows).map(|_| script.pick(&handles)));
        let (mut masks, mut statuses) = (vec![0; rows * words], vec![MaybeUninit::uninit(); rows]);
        let (compiler, matchers) = (self.compilers.get(script), matchers.as_ptr());
        let (masks, statuses) = (masks.as_mut_ptr(), statuses.as_mut_ptr());
        call(|error| unsafe {
            mw_compiler_fill_next_token_bitmasks(
                compiler, matchers, rows, masks, words, statuses, error,
            )
        });
    }

    pub fn stream(&mut self) {
        let script = &mut self.script;
        let mut matcher = self.matchers.get_mut(script);
        let list =
            make(|out, error| mw_matcher_take_json_events(matcher.as_deref_mut(), out, error));
        let (events, index) = (list.as_deref(), count(script));
        let pointer = make(|out, error| mw_json_events_pointer(events, index, out, error));
        assert_eq!(pointer.is_some(), index < mw_json_events_count(events));
        assert_eq!(pointer.is_some(), mw_json_events_at(events, index).is_some());
        free_text(pointer);
        mw_json_events_free(list);

        let (document, mut unfinished) = (script.pick(&[0, 1, usize::MAX]), ptr::null_mut());
        free_text(make(|out, error| {
            mw_matcher_json_snapshot(matcher, document, out, Some(&mut unfinished), error)
        }));
        free_text(own(unfinished));
    }

    /// Each text must be UTF-8, and a second delta must be empty.
    pub fn read_back(&mut self) {
        let mut matcher = self.matchers.get_mut(&mut self.script);
        let [message, delta, again] =
            [mw_matcher_message, mw_matcher_take_message_delta, mw_matcher_take_message_delta]
                .map(|read| make(|out, error| read(matcher.as_deref_mut(), out, error)));
        assert_eq!(mw_message_is_empty(again.as_deref()), again.is_some());
        for read in [message.as_deref(), delta.as_deref(), mw_message_retracted(delta.as_deref())] {
            let calls = Vec::from_iter((0..).map_while(|it| mw_message_tool_call_at(read, it)));
            assert_eq!(calls.len(), mw_message_tool_call_count(read));
            let texts = calls.iter().flat_map(|it| [it.name, it.id, it.arguments, it.input]);
            let texts = texts.chain([mw_message_reasoning(read), mw_message_content(read)]);
            for mw_bytes { data, length } in texts.filter(|text| text.length > 0) {
                str::from_utf8(unsafe { slice::from_raw_parts(data.cast(), length) }).unwrap();
            }
        }
        [message, delta, again].into_iter().for_each(|it| mw_message_free(it));
    }

    pub fn explain(&mut self) {
        let script = &mut self.script;
        let (matcher, bytes) = (self.matchers.get(script), script.excerpt(self.source));
        let (text, length) = (or_null(bytes.as_ptr().cast(), script), bytes.len());
        let explanation = make(|out, error| match script.below(3) {
            0 => mw_matcher_explain_token(matcher, id(script), out, error),
            1 => unsafe { mw_matcher_explain_bytes(matcher, text, length, out, error) },
            _ => mw_matcher_explain_stop(matcher, out, error),
        });
        let summary = c_string(mw_explanation_summary(explanation.as_deref()));
        assert_eq!(summary.is_some(), explanation.is_some());
        c_string(mw_explanation_pointer(explanation.as_deref()));
        mw_explanation_free(explanation);
    }
}

/// What a caller can see of a matcher.
fn view(matcher: Option<&mw_matcher>) -> impl PartialEq + use<> {
    let (mut fork, mut mask) =
        (make(|out, error| mw_matcher_fork(matcher, out, error)), [0; WORDS]);
    let status = unsafe {
        mw_matcher_fill_next_token_bitmask(fork.as_deref_mut(), mask.as_mut_ptr(), WORDS, None)
    };
    let flags = (mw_matcher_can_stop(matcher), mw_matcher_is_stopped(matcher));
    (status, mask, mw_matcher_steps(matcher), mw_matcher_remaining_tokens(matcher), flags)
}

/// A token for each byte. At times it gives wrong ids, or a wrong count.
unsafe extern "C" fn tokenize(
    script: *mut c_void,
    text: *const c_char,
    length: usize,
    tokens: *mut u32,
    capacity: usize,
) -> usize {
    let script = unsafe { &mut *script.cast::<Script>() };
    let text = unsafe { slice::from_raw_parts(text.cast::<u8>(), length) };
    let tokens = unsafe { slice::from_raw_parts_mut(tokens, capacity) };
    tokens.iter_mut().zip(text).for_each(|(token, &byte)| *token = byte.into());
    if script.seldom() {
        tokens[script.below(capacity)] = id(script);
    }
    if script.seldom() { count(script) } else { length }
}

fn id(script: &mut Script) -> u32 {
    if script.seldom() { u32::MAX } else { script.below(400) as u32 }
}

fn ids(script: &mut Script) -> Vec<u32> {
    (0..script.below(4)).map(|_| id(script)).collect()
}

fn count(script: &mut Script) -> usize {
    if script.seldom() { usize::MAX } else { script.below(16) }
}

fn words(script: &mut Script) -> usize {
    if script.seldom() { script.below(WORDS) } else { WORDS }
}
