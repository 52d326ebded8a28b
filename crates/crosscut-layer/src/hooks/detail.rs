//! The parameters of commands, for the `detailed` verbosity.

use crosscut_journal::Record;

use crate::{arguments, cl::*, dispatch::next};

pub(super) type Detail = Option<Record<'static>>;

pub(super) fn bytes(count: usize) -> Detail {
    Some(Record::Detail { bytes: Some(count as u64), fields: Vec::new() })
}

/// # Safety
///
/// `region` must be null or point to three sizes.
pub(super) unsafe fn region(region: *const usize, element_bytes: usize) -> Detail {
    // SAFETY: the caller vouches for it.
    bytes(unsafe { list(region, 3) }.iter().copied().fold(element_bytes, usize::saturating_mul))
}

/// # Safety
///
/// As [`region`].
pub(super) unsafe fn pixels(image: Handle, extent: *const usize) -> Detail {
    // SAFETY: the caller vouches for it.
    unsafe { region(extent, info(next(image).clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE)?) }
}

/// # Safety
///
/// Each of `sizes` must be null or point to `dimensions` sizes.
pub(super) unsafe fn launch(kernel: Handle, dimensions: u32, sizes: [*const usize; 3]) -> Detail {
    let given = ["global size", "local size", "global offset"].into_iter().zip(sizes);
    let sizes = given.filter(|(_, sizes)| !sizes.is_null()).map(|(name, sizes)| {
        // SAFETY: the caller vouches for it.
        let sizes = unsafe { list(sizes, dimensions as usize) }.iter().map(usize::to_string);
        (name.to_owned(), sizes.collect::<Vec<_>>().join("×"))
    });
    Some(Record::Detail { bytes: None, fields: sizes.chain(arguments::of(kernel)).collect() })
}
