//! Turns C's pointers into Rust's types, and back.
//!
//! `name` is always the argument's name in the header, for the error message.

use std::ffi::c_char;
use std::{slice, str};

use crate::status::{Failure, Outcome};

/// Borrowed bytes, with no terminating NUL.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mw_bytes {
    /// The first byte. It may be NULL if `length` is 0.
    pub data: *const c_char,
    /// The number of bytes.
    pub length: usize,
}

impl mw_bytes {
    /// # Safety
    ///
    /// As for [`array`].
    pub(crate) unsafe fn text<'a>(self, name: &str) -> Outcome<&'a str> {
        // SAFETY: the contract is the same.
        unsafe { text(name, self.data, self.length) }
    }

    /// NULL is no text, and differs from an empty one.
    ///
    /// # Safety
    ///
    /// As for [`array`].
    pub(crate) unsafe fn optional_text<'a>(self, name: &str) -> Outcome<Option<&'a str>> {
        let is_given = !self.data.is_null() || self.length > 0;
        // SAFETY: the contract is the same.
        is_given.then(|| unsafe { self.text(name) }).transpose()
    }
}

impl From<Option<&str>> for mw_bytes {
    fn from(text: Option<&str>) -> Self {
        text.map(|text| text.as_bytes().into()).unwrap_or_default()
    }
}

impl From<&[u8]> for mw_bytes {
    fn from(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr().cast(), length: bytes.len() }
    }
}

pub fn required<T>(name: &str, pointer: Option<T>) -> Outcome<T> {
    pointer.ok_or_else(|| Failure::argument(name, "is NULL"))
}

/// Lends an array to the caller. An absent one is NULL, with a count of 0.
pub fn lend<T>(items: Option<&[T]>, count: Option<&mut usize>) -> *const T {
    if let Some(count) = count {
        *count = items.map_or(0, <[T]>::len);
    }
    items.map(<[T]>::as_ptr).unwrap_or_default()
}

pub fn static_string(terminated: &'static str) -> *const c_char {
    terminated.as_ptr().cast()
}

/// # Safety
///
/// Unless it is NULL, `data` points to `count` items that nothing changes during `'a`.
pub unsafe fn array<'a, T>(name: &str, data: *const T, count: usize) -> Outcome<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(name, data, count)?;
    // SAFETY: the pointer and size were just checked, and the caller vouches for the memory.
    Ok(unsafe { slice::from_raw_parts(data, count) })
}

/// # Safety
///
/// Unless it is NULL, `data` points to `count` items that nothing else uses during `'a`.
pub unsafe fn array_mut<'a, T>(name: &str, data: *mut T, count: usize) -> Outcome<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(name, data, count)?;
    // SAFETY: the pointer and size were just checked, and the caller vouches for the memory.
    Ok(unsafe { slice::from_raw_parts_mut(data, count) })
}

/// # Safety
///
/// As for [`array`].
pub unsafe fn bytes<'a>(name: &str, data: *const c_char, length: usize) -> Outcome<&'a [u8]> {
    // SAFETY: the contract is the same, and `c_char` is one byte.
    unsafe { array(name, data.cast(), length) }
}

/// # Safety
///
/// As for [`array`].
pub unsafe fn text<'a>(name: &str, data: *const c_char, length: usize) -> Outcome<&'a str> {
    // SAFETY: the contract is the same.
    let bytes = unsafe { bytes(name, data, length) }?;
    str::from_utf8(bytes).map_err(|error| Failure::argument(name, format!("is not UTF-8: {error}")))
}

/// # Safety
///
/// As for [`array`], for the list and for each of its texts.
pub unsafe fn texts(name: &str, data: *const mw_bytes, count: usize) -> Outcome<Vec<String>> {
    // SAFETY: the contract covers the list and its texts.
    unsafe { array(name, data, count)?.iter().map(|item| Ok(item.text(name)?.into())).collect() }
}

/// # Safety
///
/// Unless it is NULL, `item` points to a `T` that nothing changes during `'a`.
pub unsafe fn optional<'a, T>(name: &str, item: *const T) -> Outcome<Option<&'a T>> {
    // SAFETY: a pointer that is not NULL is an array of one.
    Ok(unsafe { array(name, item, usize::from(!item.is_null())) }?.first())
}

/// Reads an option struct. NULL gives all zeros, which are the defaults.
///
/// # Safety
///
/// `T` begins with its `struct_size`. Unless it is NULL, `options` points to that many bytes.
pub unsafe fn options<T: Copy + Default>(options: *const T) -> Outcome<T> {
    // SAFETY: the contract is the same.
    unsafe { grown_options(options, size_of::<T>()) }
}

/// Reads an option struct that once had only `first_size` bytes. The later fields are then zeros.
///
/// # Safety
///
/// As for [`options`], and a field ends at `first_size`.
pub unsafe fn grown_options<T: Copy + Default>(options: *const T, first_size: usize) -> Outcome<T> {
    let mut read = T::default();
    if options.is_null() {
        return Ok(read);
    }
    check_array("options", options, 1)?;
    // SAFETY: every version of the struct begins with its size.
    let (given, known) = (unsafe { options.cast::<usize>().read() }, size_of::<T>());
    if given < known && given != first_size {
        return Err(Failure::argument("struct_size", format!("is {given}, but must be {known}")));
    }
    let (start, shared) = (options.cast::<u8>(), given.min(known));
    // SAFETY: the struct has `given` bytes, and these are its last.
    let tail = unsafe { array("options", start.add(shared), given - shared) }?;
    if tail.iter().any(|&byte| byte != 0) {
        return Err(Failure::argument("options", "sets a field that this version does not have"));
    }
    // SAFETY: both structs have `shared` bytes, which are whole fields.
    unsafe { start.copy_to_nonoverlapping((&raw mut read).cast(), shared) };
    Ok(read)
}

/// Reads an enum that C passed as an integer.
pub fn choice<T: Copy>(name: &str, value: u32, choices: &[(u32, T)]) -> Outcome<T> {
    let found = choices.iter().find(|(code, _)| *code == value).map(|&(_, choice)| choice);
    found.ok_or_else(|| Failure::argument(name, format!("has the unknown value {value}")))
}

fn check_array<T>(name: &str, data: *const T, count: usize) -> Outcome {
    let fault = if data.is_null() {
        "is NULL"
    } else if !data.is_aligned() {
        "is not aligned"
    } else if count > isize::MAX as usize / size_of::<T>() {
        "is longer than memory"
    } else {
        return Ok(());
    };
    Err(Failure::argument(name, fault))
}
