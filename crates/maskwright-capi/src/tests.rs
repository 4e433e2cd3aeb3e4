//! What C cannot provoke: panics. The C programs in `tests/` test the rest.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr;

use maskwright::{GrammarCompiler, GrammarMatcher, JsonOptions, Vocabulary};

use crate::batch::mw_compiler_fill_next_token_bitmasks;
use crate::boundary::query;
use crate::compiler::mw_compiler;
use crate::error::{call, mw_error_message};
use crate::guarded::Guarded;
use crate::matcher::*;
use crate::status::mw_status::*;

const DIGIT: u32 = 1;

fn set_up() -> (mw_compiler, [mw_matcher; 2]) {
    let vocabulary = Vocabulary::builder(vec![vec![], b"7".to_vec()]).stop_tokens([0]);
    let compiler = GrammarCompiler::new(vocabulary.build().unwrap());
    let grammar = compiler.compile_json_schema("true", &JsonOptions::default()).unwrap();
    let matchers = [(); 2].map(|()| mw_matcher(Guarded::new(GrammarMatcher::new(&grammar))));
    (mw_compiler(compiler), matchers)
}

#[test]
fn a_panic_becomes_a_status_with_its_message() {
    let mut error = ptr::null_mut();
    assert_eq!(call(Some(&mut error), || panic!("oh no")), MW_ERROR_PANIC);
    // SAFETY: a failed call gives a boxed error, and its message lives as long as it does.
    unsafe {
        let error = Box::from_raw(error);
        assert_eq!(CStr::from_ptr(mw_error_message(Some(&error))), c"a bug in Maskwright: oh no");
    }
    assert_eq!(query(Some(()), |()| -> usize { panic!() }), 0);
}

#[test]
fn a_panic_poisons_its_matcher() {
    let panics: [fn(&mut Guarded) -> _; 3] = [
        |matcher| matcher.read(|_| panic!()),
        |matcher| matcher.change(|_| panic!()),
        |matcher| Guarded::change_all(&mut [matcher], |_| panic!()),
    ];
    for panic in panics {
        let (_, [mut matcher, other]) = set_up();
        assert_eq!(call(None, || panic(&mut matcher.0)), MW_ERROR_PANIC);
        assert_eq!(mw_matcher_accept_token(Some(&mut matcher), DIGIT, None), MW_ERROR_POISONED);
        assert_eq!(mw_matcher_reset(Some(&mut matcher), None), MW_ERROR_POISONED);
        let mut fork = ptr::null_mut();
        assert_eq!(mw_matcher_fork(Some(&matcher), Some(&mut fork), None), MW_ERROR_POISONED);
        assert!(!mw_matcher_allows_token(Some(&matcher), DIGIT));
        assert!(mw_matcher_allows_token(Some(&other), DIGIT));
    }
}

#[test]
fn a_poisoned_matcher_fails_only_its_row() {
    let (compiler, mut matchers) = set_up();
    assert_eq!(call(None, || matchers[0].0.change(|_| panic!())), MW_ERROR_PANIC);
    let rows = matchers.each_mut().map(ptr::from_mut);
    let (mut masks, mut statuses) = ([0; 2], [MaybeUninit::new(MW_ERROR_OTHER); 2]);
    // SAFETY: each array has two items, and the statuses start initialised.
    let (status, statuses) = unsafe {
        let status = mw_compiler_fill_next_token_bitmasks(
            Some(&compiler),
            rows.as_ptr(),
            2,
            masks.as_mut_ptr(),
            1,
            statuses.as_mut_ptr(),
            None,
        );
        (status, statuses.map(|status| status.assume_init()))
    };
    assert_eq!((status, statuses), (MW_ERROR_ROW_FAILED, [MW_ERROR_POISONED, MW_OK]));
    assert_eq!(masks, [0, 1 << DIGIT]);
}
