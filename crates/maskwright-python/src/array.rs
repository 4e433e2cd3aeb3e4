//! Borrows the memory of a NumPy array or a CPU tensor, as rows.

use std::ptr::NonNull;

use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::{ffi, intern};

/// An array of one or two dimensions. A vector is a single row.
pub struct Array {
    name: &'static str,
    object: Py<PyAny>,
    /// Keeps the memory alive and in place.
    buffer: PyUntypedBuffer,
    pub rows: usize,
    pub columns: usize,
}

/// A stretch of memory: its address, and its length in bytes.
pub type Span = (usize, usize);

/// A type for which any bits are a value, and what an array calls it.
pub trait Element: Copy {
    const NAME: &'static str;
    const TYPE: ElementType;
}

impl Element for u32 {
    const NAME: &'static str = "int32";
    const TYPE: ElementType = ElementType::SignedInteger { bytes: 4 };
}

impl Element for u16 {
    const NAME: &'static str = "float16";
    const TYPE: ElementType = ElementType::Float { bytes: 2 };
}

impl Element for f32 {
    const NAME: &'static str = "float32";
    const TYPE: ElementType = ElementType::Float { bytes: 4 };
}

impl Element for f64 {
    const NAME: &'static str = "float64";
    const TYPE: ElementType = ElementType::Float { bytes: 8 };
}

impl Array {
    /// `name` is the argument's, for errors.
    pub fn of(name: &'static str, object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let buffer = buffer_of(object).map_err(|cause| {
            let error = PyTypeError::new_err(format!(
                "{name} must be a NumPy array or a CPU tensor, with one or two dimensions"
            ));
            error.set_cause(object.py(), Some(cause));
            error
        })?;
        let (rows, columns) = match *buffer.shape() {
            [columns] => (1, columns),
            [rows, columns] => (rows, columns),
            ref shape => {
                let message = format!("{name} must have one or two dimensions, not {shape:?}");
                return Err(PyValueError::new_err(message));
            }
        };
        Ok(Self { name, object: object.clone().unbind(), buffer, rows, columns })
    }

    pub fn is_of(&self, object: &Bound<'_, PyAny>) -> bool {
        self.object.is(object)
    }

    pub fn holds<T: Element>(&self) -> bool {
        // PyO3's own check takes the wrong byte order for the native one.
        let foreign: &[u8] = if cfg!(target_endian = "little") { b">!" } else { b"<" };
        let format = self.buffer.format();
        ElementType::from_format(format) == T::TYPE
            && self.buffer.item_size() == size_of::<T>()
            && !foreign.contains(&format.to_bytes()[0])
    }

    pub fn wrong_type(&self, expected: &str) -> PyErr {
        Python::attach(|py| {
            let object = self.object.bind(py);
            let given = object.getattr("dtype").unwrap_or(object.get_type().into_any());
            PyTypeError::new_err(format!("{} must hold {expected}, not {given}", self.name))
        })
    }

    /// The memory of its first row, and the bytes from one row to the next.
    pub fn first_row_and_stride(&self) -> (Span, isize) {
        let length = self.columns * self.buffer.item_size();
        ((self.buffer.buf_ptr().addr(), length), self.buffer.strides()[0])
    }

    /// All its rows, end to end.
    pub fn contiguous<T: Element>(&self) -> PyResult<&[T]> {
        // SAFETY: see `run`.
        Ok(unsafe { self.adjacent_rows(0, self.rows)?.as_ref() })
    }

    /// `count` rows from row `first`, end to end. Other threads may use the other rows.
    pub fn contiguous_mut<T: Element>(&mut self, first: isize, count: usize) -> PyResult<&mut [T]> {
        self.require(!self.buffer.readonly(), "be writable")?;
        // SAFETY: see `run`.
        Ok(unsafe { self.adjacent_rows(first, count)?.as_mut() })
    }

    /// Its rows, which may lie apart, as those of `logits[:, -1]` do.
    pub fn rows_mut<T: Element>(&mut self) -> PyResult<Vec<&mut [T]>> {
        self.require(!self.buffer.readonly(), "be writable")?;
        let strides = self.buffer.strides();
        let is_packed = self.columns < 2 || strides.last() == Some(&(size_of::<T>() as isize));
        let is_apart = self.rows < 2 || strides[0].unsigned_abs() >= self.columns * size_of::<T>();
        self.require(is_packed && is_apart, "have contiguous rows that do not overlap")?;
        let starts = (0..self.rows as isize).map(|row| row * strides[0]);
        // SAFETY: see `run`. The rows do not overlap.
        starts.map(|start| Ok(unsafe { self.run(start, self.columns)?.as_mut() })).collect()
    }

    fn adjacent_rows<T: Element>(&self, first: isize, count: usize) -> PyResult<NonNull<[T]>> {
        self.require(self.buffer.is_c_contiguous(), "be contiguous, row after row")?;
        if !usize::try_from(first).is_ok_and(|first| first + count <= self.rows) {
            let Self { name, rows, .. } = self;
            let message =
                format!("{count} row(s) from index {first} are needed, but {name} has {rows}");
            return Err(PyIndexError::new_err(message));
        }
        self.run(first * (self.columns * self.buffer.item_size()) as isize, count * self.columns)
    }

    /// The `length` adjacent elements at a byte offset, which the array must have.
    ///
    /// They are aligned, and valid while `self` lives. As with NumPy's own routines, it is for the
    /// caller not to use them from another thread during the call. A function that borrows two
    /// arrays must check that they do not overlap.
    fn run<T: Element>(&self, offset: isize, length: usize) -> PyResult<NonNull<[T]>> {
        if !self.holds::<T>() {
            return Err(self.wrong_type(T::NAME));
        }
        let start = self.buffer.buf_ptr().wrapping_byte_offset(offset).cast::<T>();
        self.require(start.is_aligned() && self.buffer.suboffsets().is_none(), "be aligned")?;
        let start = NonNull::new(start).unwrap_or(NonNull::dangling());
        Ok(NonNull::slice_from_raw_parts(start, length))
    }

    fn require(&self, holds: bool, demand: &str) -> PyResult<()> {
        let error = || PyValueError::new_err(format!("{} must {demand}", self.name));
        holds.then_some(()).ok_or_else(error)
    }
}

/// A tensor has no buffer of its own, but shares its memory with the array that `numpy()` gives.
fn buffer_of(object: &Bound<'_, PyAny>) -> PyResult<PyUntypedBuffer> {
    // SAFETY: the object is alive, and the interpreter lock is held. Asking is far cheaper than
    // an exception.
    if unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) } != 0 {
        return PyUntypedBuffer::get(object);
    }
    PyUntypedBuffer::get(&object.call_method0(intern!(object.py(), "numpy"))?)
}
