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
    /// Whether any image has tables that framehop does not read.
    pub(crate) has_other_tables: bool,
    is_32_bit: bool,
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
            self.has_other_tables |= image.tables.has_others();
            self.is_32_bit |= image.tables.is_32_bit;
            self.unwinder.add_module(image.module(range.clone(), address));
            self.regions.insert(first, Region { range, address, image });
        }
    }

    /// The size of the process's pointers.
    #[inline]
    pub fn word_bytes(&self) -> u64 {
        if self.is_32_bit { 4 } else { 8 }
    }

    /// The word that is first in these eight bytes of its memory.
    #[inline]
    pub(crate) fn word_of(&self, bytes: u64) -> u64 {
        if self.is_32_bit { bytes & u64::from(u32::MAX) } else { bytes }
    }

    /// Each mapping of a file that is named like Python, with how far it is from where its file says.
    pub fn pythons(&self) -> impl Iterator<Item = (&Arc<Image>, Range<u64>, u64)> {
        let regions = if self.has_python { &self.regions[..] } else { &[] };
        let pythons = regions.iter().filter(|region| is_python(&region.image));
        pythons.map(|it| (&it.image, it.range.clone(), it.range.start.wrapping_sub(it.address)))
    }

    /// Whether it has any such mapping.
    #[inline]
    pub fn has_python(&self) -> bool {
        self.has_python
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
    let name = image.path().file_name().unwrap_or_default().to_string_lossy();
    crosscut_libraries::is_python(&name)
}
