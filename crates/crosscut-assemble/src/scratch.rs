//! A nameless file for the rows that assembly has no memory for.

use std::{
    cell::{Cell, OnceCell},
    fs::File,
    io,
    os::unix::fs::FileExt,
    rc::Rc,
};

/// The file and the memory allowance that all [`Paged`](crate::paged::Paged) lists share. By default
/// there is no file, and so no limit.
#[derive(Clone, Default)]
pub(crate) struct Scratch(Option<Rc<Shared>>);

struct Shared {
    file: File,
    file_bytes: Cell<u64>,
    /// How much more may be kept in memory. It is negative once the allowance is overdrawn.
    spare_bytes: Cell<i64>,
    failure: OnceCell<io::ErrorKind>,
}

/// Where some bytes are in that file.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    offset: u64,
    length: usize,
}

impl Scratch {
    pub(crate) fn new(file: File, allowance_bytes: u32) -> Self {
        Self(Some(Rc::new(Shared {
            file,
            file_bytes: Cell::new(0),
            spare_bytes: Cell::new(allowance_bytes.into()),
            failure: OnceCell::new(),
        })))
    }

    pub(crate) fn is_memory_short(&self) -> bool {
        self.0.as_ref().is_some_and(|shared| shared.spare_bytes.get() <= 0)
    }

    /// Counts memory that has been taken or, if negative, given back.
    pub(crate) fn count_memory(&self, bytes: i64) {
        if let Some(shared) = &self.0 {
            shared.spare_bytes.set(shared.spare_bytes.get() - bytes);
        }
    }

    /// `None` if the bytes could not be written, and so must stay in memory.
    pub(crate) fn write(&self, bytes: &[u8]) -> Option<Extent> {
        let shared = self.0.as_ref()?;
        let offset = shared.file_bytes.get();
        shared.file.write_all_at(bytes, offset).ok()?;
        shared.file_bytes.set(offset + bytes.len() as u64);
        Some(Extent { offset, length: bytes.len() })
    }

    /// Gives what `decode` makes of the bytes. A failure is also kept for [`check`](Self::check).
    pub(crate) fn read<T>(
        &self,
        extent: Extent,
        decode: impl FnOnce(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let shared = self.0.as_ref()?;
        let mut bytes = vec![0; extent.length];
        let decoded = match shared.file.read_exact_at(&mut bytes, extent.offset) {
            Ok(()) => decode(&bytes).ok_or(io::ErrorKind::InvalidData),
            Err(error) => Err(error.kind()),
        };
        decoded.inspect_err(|&kind| _ = shared.failure.set(kind)).ok()
    }

    /// Fails if any row could not be read back. What was made of the rows is then wrong.
    pub(crate) fn check(&self) -> io::Result<()> {
        match self.0.as_ref().and_then(|shared| shared.failure.get()) {
            Some(&kind) => Err(io::Error::new(kind, "a temporary file cannot be read back")),
            None => Ok(()),
        }
    }
}
