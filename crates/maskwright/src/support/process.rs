//! Tells a process from its forks, which copy memory but not threads.

pub fn process_id() -> u32 {
    // WebAssembly has no `fork()`, and asking for the id panics there.
    if cfg!(target_family = "wasm") { 0 } else { std::process::id() }
}
