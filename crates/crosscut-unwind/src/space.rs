//! The code of one process, by address.

use std::{ops::Range, sync::Arc};

use framehop::{Unwinder, UnwinderNative};

use crate::{Image, Mapping, storage::SmallRows, tables::Section};

/// The images that a process has mapped.
#[derive(Clone, Default)]
pub struct AddressSpace {
    /// In order of address, and never overlapping.
    regions: Vec<Region>,
    pub(crate) unwinder: UnwinderNative<Section, SmallRows>,
    pub(crate) has_python: bool,
}

#[derive(Clone)]
struct Region {
    range: Range<u64>,
    /// The image's own address for the start of the range.
    address: u64,
    image: Arc<Image>,
}

impl AddressSpace {
    /// Notes a new mapping, which replaces any that it overlaps.
    pub fn map(&mut self, mapping: &Mapping, image: Option<Arc<Image>>) {
        let range = mapping.range.clone();
        let first = self.regions.partition_point(|region| region.range.end <= range.start);
        let last = self.regions.partition_point(|region| region.range.start < range.end);
        for replaced in self.regions.drain(first..last.max(first)) {
            self.unwinder.remove_module(replaced.range.start);
        }
        if let Some((address, image)) = image.and_then(|i| Some((i.address_of(mapping)?, i))) {
            self.has_python |= is_python(&image);
            self.unwinder.add_module(image.module(range.clone(), address));
            self.regions.insert(first, Region { range, address, image });
        }
    }

    /// The image that holds `address`, and that address as the image states it.
    #[inline]
    pub fn locate(&self, address: u64) -> Option<(&Arc<Image>, u64)> {
        let place = self.regions.partition_point(|region| region.range.end <= address);
        let region = self.regions.get(place)?;
        Some((&region.image, region.address.wrapping_add(address.checked_sub(region.range.start)?)))
    }
}

pub(crate) fn is_python(image: &Image) -> bool {
    let name = image.path().file_name().unwrap_or_default().as_encoded_bytes();
    name.strip_prefix(b"lib").unwrap_or(name).starts_with(b"python")
}
