//! Reads C structures by their fields' offsets.

use std::marker::PhantomData;

/// A structure of CUPTI's or CUDA's, of which only some offsets are known.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    start: *const u8,
    lifetime: PhantomData<&'a u8>,
}

impl Fields<'_> {
    /// # Safety
    ///
    /// While the result lives, `start` points to a structure. Every offset that is read from it, or
    /// from what is reached by [`follow`](Self::follow), is that of a field of the type that is read.
    pub(crate) unsafe fn new(start: *const u8) -> Self {
        Self { start, lifetime: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn get<T: Copy>(self, offset: usize) -> T {
        // SAFETY: the promise made to `new`.
        unsafe { self.start.add(offset).cast::<T>().read_unaligned() }
    }

    /// What the pointer at `offset` points to, unless it is null.
    #[inline(always)]
    pub(crate) fn follow(self, offset: usize) -> Option<Self> {
        let start = self.get::<*const u8>(offset);
        (!start.is_null()).then_some(Self { start, ..self })
    }
}
