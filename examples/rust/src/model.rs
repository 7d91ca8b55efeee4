//! A safe type over the library that build.rs compiles.

use std::ffi::{c_void, CStr};
use std::os::raw::{c_char, c_int};
use std::ptr::NonNull;

extern "C" {
    fn digits_create(threads: c_int) -> *mut c_void;
    fn digits_run(
        model: *mut c_void,
        function: c_int,
        arguments: *const *const c_void,
        results: *const *mut c_void,
    ) -> c_int;
    fn digits_error(status: c_int) -> *const c_char;
    fn digits_free(model: *mut c_void);
}

pub struct Digits(NonNull<c_void>);

// Any thread may use an instance, and `&mut self` lets only one do so at a time.
unsafe impl Send for Digits {}

impl Digits {
    pub fn new(threads: c_int) -> Option<Self> {
        NonNull::new(unsafe { digits_create(threads) }).map(Self)
    }

    /// The probability of each digit, for 8 x 8 pixels from 0 (paper) to 16 (ink).
    pub fn run(&mut self, image: &[f32; 64]) -> Result<[f32; 10], String> {
        let mut probabilities = [0.0; 10];
        let arguments = [image.as_ptr().cast()];
        let results = [probabilities.as_mut_ptr().cast()];
        // The arrays have the types and sizes that `kiln inspect` shows for this model.
        match unsafe { digits_run(self.0.as_ptr(), 0, arguments.as_ptr(), results.as_ptr()) } {
            0 => Ok(probabilities),
            status => Err(unsafe { CStr::from_ptr(digits_error(status)) }
                .to_string_lossy()
                .into_owned()),
        }
    }
}

impl Drop for Digits {
    fn drop(&mut self) {
        unsafe { digits_free(self.0.as_ptr()) }
    }
}
