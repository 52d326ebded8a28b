//! What a walk finds.

/// A thread's frames, innermost first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stack {
    addresses: Vec<u64>,
    pointers: Vec<u64>,
}

impl Stack {
    /// Where each frame is in its code. A caller's is its return address less one, which lies in the call.
    #[inline]
    pub fn addresses(&self) -> &[u64] {
        &self.addresses
    }

    /// The stack pointer in each frame. A frame's own data lies between that and the next one's.
    #[inline]
    pub fn pointers(&self) -> &[u64] {
        &self.pointers
    }

    /// Keeps only the innermost `count`.
    #[inline]
    pub fn truncate(&mut self, count: usize) {
        self.addresses.truncate(count);
        self.pointers.truncate(count);
    }

    /// Becomes equal to `other`, in the memory that it has.
    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.addresses.clone_from(&other.addresses);
        self.pointers.clone_from(&other.pointers);
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.addresses.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, address: u64, pointer: u64) {
        self.addresses.push(address);
        self.pointers.push(pointer);
    }
}
