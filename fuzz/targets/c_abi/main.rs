//! The C ABI, called in any order, with NULLs, wrong sizes, unknown enum values and bad UTF-8. The
//! input is a text, a NUL, and a script that chooses the calls.
//!
//! libFuzzer's panic hook aborts, so a panic is a finding before the boundary can catch it.
//!
//! Each `unsafe` block keeps the ABI's one contract: a pointer that is not NULL is valid for the
//! length that goes with it.

#![no_main]

mod building;
mod caller;
mod matching;
mod options;

use libfuzzer_sys::fuzz_target;
use maskwright_fuzz::script::Script;

use self::caller::Caller;

const CALLS: usize = 64;

fuzz_target!(|input: &[u8]| {
    let (source, script) = Script::split(input);
    let mut caller = Caller::new(source, script);
    let building = [
        Caller::make_vocabulary,
        Caller::make_compiler,
        Caller::make_constraint,
        Caller::compile,
        Caller::make_matcher,
    ];
    building.iter().for_each(|call| call(&mut caller));
    for _ in 0..CALLS {
        if caller.script.is_over() {
            break;
        }
        match caller.script.below(23) {
            0..3 => caller.script.pick(&building)(&mut caller),
            3 => caller.compose(),
            4 => caller.check(),
            5 => caller.free_one(),
            6 | 7 => caller.change(),
            8 | 9 => caller.look_ahead(),
            10 => caller.speculate(),
            11 => caller.fill_batch(),
            12 => caller.stream(),
            13 => caller.explain(),
            14 => caller.offer_tools(),
            15 | 16 => caller.read_back(),
            _ => caller.step(),
        }
    }
});
