//! Where functions begin, from the unwind tables that stripping leaves in place.

use std::{cell::OnceCell, ops::Range};

use addr2line::gimli::{
    BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, EndianSlice, RunTimeEndian, UnwindSection,
};
use object::{Object, ObjectSection};

use crate::elf::Elf;

type Entries<'a> = EhFrame<EndianSlice<'a, RunTimeEndian>>;

#[derive(Default)]
pub(crate) struct FunctionBounds {
    /// Only for a file without the linker's own index, as a static program often is.
    sorted: OnceCell<Vec<Range<u64>>>,
}

impl FunctionBounds {
    pub(crate) fn start(&self, elf: &Elf, address: u64) -> Option<u64> {
        let object = elf.object();
        let address_size = if object.is_64() { 8 } else { 4 };
        let section = object.section_by_name(".eh_frame")?;
        let mut entries = EhFrame::new(section.data().ok()?, elf.endian());
        entries.set_address_size(address_size);
        let bases = BaseAddresses::default().set_eh_frame(section.address());

        let Some(index) = object.section_by_name(".eh_frame_hdr") else {
            let sorted = self.sorted.get_or_init(|| sort(&entries, &bases));
            let last = sorted[..sorted.partition_point(|range| range.start <= address)].last()?;
            return last.contains(&address).then_some(last.start);
        };
        let bases = bases.set_eh_frame_hdr(index.address());
        let index = EhFrameHdr::new(index.data().ok()?, elf.endian());
        let index = index.parse(&bases, address_size).ok()?;
        let entry =
            index.table()?.fde_for_address(&entries, &bases, address, EhFrame::cie_from_offset);
        Some(entry.ok()?.initial_address())
    }
}

fn sort(entries: &Entries<'_>, bases: &BaseAddresses) -> Vec<Range<u64>> {
    let mut ranges = Vec::new();
    let mut rest = entries.entries(bases);
    while let Ok(Some(entry)) = rest.next() {
        if let CieOrFde::Fde(entry) = entry
            && let Ok(entry) = entry.parse(EhFrame::cie_from_offset)
        {
            ranges.push(entry.initial_address()..entry.end_address());
        }
    }
    ranges.sort_unstable_by_key(|range| (range.start, range.end));
    ranges
}
