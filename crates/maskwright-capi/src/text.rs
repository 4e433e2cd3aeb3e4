//! Text that the caller owns.

use std::ffi::c_char;

use crate::boundary::free;

/// Bytes that a call made. They never change, and any thread may read them.
pub struct mw_text(Vec<u8>);

impl mw_text {
    pub(crate) fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        bytes.push(0);
        Self(bytes)
    }

    /// A handle for the caller to free, or NULL for no text.
    pub(crate) fn or_null(text: Option<String>) -> *mut Self {
        text.map(|text| Box::into_raw(Box::new(Self::new(text)))).unwrap_or_default()
    }
}

/// The bytes, with a NUL after them. They may hold NULs too, and live until the text is freed.
#[unsafe(no_mangle)]
pub extern "C" fn mw_text_data(text: Option<&mw_text>) -> *const c_char {
    text.map_or(std::ptr::null(), |text| text.0.as_ptr().cast())
}

/// How many bytes there are, without the NUL after them.
#[unsafe(no_mangle)]
pub extern "C" fn mw_text_length(text: Option<&mw_text>) -> usize {
    text.map_or(0, |text| text.0.len() - 1)
}

/// Frees the text.
#[unsafe(no_mangle)]
pub extern "C" fn mw_text_free(text: Option<Box<mw_text>>) {
    free(text);
}
