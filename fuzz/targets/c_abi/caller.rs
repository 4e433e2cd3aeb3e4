//! A C program's handles, and the conventions that every call keeps.

use std::ffi::{CStr, c_char};
use std::ptr;

use maskwright_capi::compiler::{mw_compiler, mw_compiler_free};
use maskwright_capi::constraint::{mw_constraint, mw_constraint_free};
use maskwright_capi::error::*;
use maskwright_capi::grammar::{mw_grammar, mw_grammar_free};
use maskwright_capi::matcher::{mw_matcher, mw_matcher_free};
use maskwright_capi::status::mw_status::{self, *};
use maskwright_capi::text::*;
use maskwright_capi::vocabulary::{mw_vocabulary, mw_vocabulary_free};
use maskwright_fuzz::script::Script;

pub type Out<'a, T> = Option<&'a mut *mut T>;

pub struct Caller<'a> {
    pub source: &'a [u8],
    pub script: Script<'a>,
    pub vocabularies: Pool<mw_vocabulary>,
    pub compilers: Pool<mw_compiler>,
    pub constraints: Pool<mw_constraint>,
    pub grammars: Pool<mw_grammar>,
    pub matchers: Pool<mw_matcher>,
}

pub struct Pool<T>(pub Vec<Box<T>>);

impl<'a> Caller<'a> {
    pub fn new(source: &'a [u8], script: Script<'a>) -> Self {
        Self {
            source,
            script,
            vocabularies: Pool(Vec::new()),
            compilers: Pool(Vec::new()),
            constraints: Pool(Vec::new()),
            grammars: Pool(Vec::new()),
            matchers: Pool(Vec::new()),
        }
    }

    /// Most often the source, and at times a piece of it.
    pub fn text(&mut self) -> (*const c_char, usize) {
        let text =
            if self.script.seldom() { self.script.excerpt(self.source) } else { self.source };
        (or_null(text.as_ptr().cast(), &mut self.script), text.len())
    }

    pub fn free_one(&mut self) {
        let script = &mut self.script;
        match script.below(5) {
            0 => mw_vocabulary_free(self.vocabularies.take(script)),
            1 => mw_compiler_free(self.compilers.take(script)),
            2 => mw_constraint_free(self.constraints.take(script)),
            3 => mw_grammar_free(self.grammars.take(script)),
            _ => mw_matcher_free(self.matchers.take(script)),
        }
    }
}

impl<T> Pool<T> {
    pub fn get(&self, script: &mut Script) -> Option<&T> {
        self.index(script).map(|index| &*self.0[index])
    }

    pub fn get_mut(&mut self, script: &mut Script) -> Option<&mut T> {
        self.index(script).map(|index| &mut *self.0[index])
    }

    fn take(&mut self, script: &mut Script) -> Option<Box<T>> {
        self.index(script).map(|index| self.0.remove(index))
    }

    /// Most often the latest handle, and at times another one or NULL.
    fn index(&self, script: &mut Script) -> Option<usize> {
        let age = script.below(32).saturating_sub(28);
        self.0.len().checked_sub(1 + age)
    }
}

/// Makes a call. It must give an error exactly if it fails, and with the same status.
pub fn call(function: impl FnOnce(Out<mw_error>) -> mw_status) -> mw_status {
    let mut error = ptr::null_mut();
    let status = function(Some(&mut error));
    let error = own(error);
    assert_eq!(error.is_some(), status != MW_OK);
    assert_eq!(mw_error_status(error.as_deref()), status);
    if let Some(message) = c_string(mw_error_message(error.as_deref())) {
        let is_bug = matches!(status, MW_ERROR_PANIC | MW_ERROR_POISONED | MW_ERROR_OTHER);
        assert!(!is_bug && !message.is_empty(), "{status:?}: {message}");
    }
    c_string(mw_error_pointer(error.as_deref()));
    mw_error_free(error);
    status
}

/// Makes a call that gives a handle. It must leave `out` alone if it fails.
pub fn make<T>(function: impl FnOnce(Out<T>, Out<mw_error>) -> mw_status) -> Option<Box<T>> {
    let mut out = ptr::dangling_mut();
    let status = call(|error| function(Some(&mut out), error));
    assert_eq!(out == ptr::dangling_mut(), status != MW_OK);
    (status == MW_OK).then(|| own(out)).flatten()
}

pub fn own<T>(handle: *mut T) -> Option<Box<T>> {
    (!handle.is_null()).then(|| unsafe { Box::from_raw(handle) })
}

/// A text must end in a NUL.
pub fn free_text(text: Option<Box<mw_text>>) {
    let (data, length) = (mw_text_data(text.as_deref()), mw_text_length(text.as_deref()));
    assert!(data.is_null() || unsafe { data.add(length).read() } == 0);
    mw_text_free(text);
}

/// A string that the library lends must be UTF-8.
pub fn c_string(data: *const c_char) -> Option<String> {
    (!data.is_null()).then(|| unsafe { CStr::from_ptr(data) }.to_str().unwrap().into())
}

pub fn or_null<T>(pointer: *const T, script: &mut Script) -> *const T {
    if script.byte() >= 250 { ptr::null() } else { pointer }
}
