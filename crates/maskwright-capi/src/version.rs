//! The version of the header, and that of the library.

use std::ffi::c_char;

/// The major version of this header.
pub const MW_VERSION_MAJOR: u32 = 0;
/// The minor version of this header.
pub const MW_VERSION_MINOR: u32 = 1;
/// The patch version of this header.
pub const MW_VERSION_PATCH: u32 = 0;
/// The version of this header as one number: 1.2.3 is 1002003.
pub const MW_VERSION: u32 = (MW_VERSION_MAJOR * 1000 + MW_VERSION_MINOR) * 1000 + MW_VERSION_PATCH;

/// The version of the linked library, in the form of `MW_VERSION`.
#[unsafe(no_mangle)]
pub extern "C" fn mw_version() -> u32 {
    MW_VERSION
}

/// The version of the linked library, such as "1.2.3". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn mw_version_string() -> *const c_char {
    crate::ffi::static_string(concat!(env!("CARGO_PKG_VERSION"), "\0"))
}
