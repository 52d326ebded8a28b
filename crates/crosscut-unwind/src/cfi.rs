//! Reads a [`Rule`] from DWARF's call frame information, in `.eh_frame` or `.debug_frame`.

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EndianSlice, NativeEndian, Operation, Register, RegisterRule,
    UnwindContext, UnwindExpression, UnwindSection,
};

use crate::rule::{Cfa, Rule, Saved, Step};

pub(crate) type Bytes<'a> = EndianSlice<'a, NativeEndian>;

/// DWARF's numbers for the registers that a walk needs.
#[derive(Clone, Copy)]
pub(crate) struct Numbering {
    sp: Register,
    fp: Register,
}

impl Numbering {
    pub(crate) const X86: Self = Self { sp: gimli::X86::ESP, fp: gimli::X86::EBP };
    #[cfg(target_arch = "x86_64")]
    pub(crate) const NATIVE: Self = Self { sp: gimli::X86_64::RSP, fp: gimli::X86_64::RBP };
    #[cfg(target_arch = "aarch64")]
    pub(crate) const NATIVE: Self = Self { sp: gimli::AArch64::SP, fp: gimli::AArch64::X29 };
}

/// Where each function's entry is in a section, in order of the functions' addresses.
#[derive(Default)]
pub(crate) struct Index(Vec<IndexEntry>);

struct IndexEntry {
    start: u64,
    end: u64,
    offset: usize,
}

impl Index {
    /// It ends at the first entry that cannot be read.
    pub(crate) fn new<'a, S: UnwindSection<Bytes<'a>>>(section: &S, bases: &BaseAddresses) -> Self {
        let mut index = Vec::new();
        let mut entries = section.entries(bases);
        while let Ok(Some(entry)) = entries.next() {
            // The linker leaves the entries of the functions that it drops, with the address 0.
            if let CieOrFde::Fde(partial) = entry
                && let Ok(fde) = partial.parse(S::cie_from_offset)
                && fde.initial_address() != 0
            {
                let [start, end] = [fde.initial_address(), fde.end_address()];
                index.push(IndexEntry { start, end, offset: fde.offset() });
            }
        }
        index.sort_unstable_by_key(|entry| entry.start);
        Self(index)
    }

    /// The offset of the entry that covers `address`.
    pub(crate) fn find(&self, address: u64) -> Option<usize> {
        let entry = self.0[..self.0.partition_point(|entry| entry.start <= address)].last()?;
        (address < entry.end).then_some(entry.offset)
    }
}

/// The rule for `address`, from the entry at `offset`.
pub(crate) fn rule<'a, S: UnwindSection<Bytes<'a>>>(
    section: &S,
    bases: &BaseAddresses,
    offset: usize,
    address: u64,
    numbering: Numbering,
) -> Rule {
    let translate = || {
        let fde = section.fde_from_offset(bases, offset.into(), S::cie_from_offset).ok()?;
        let mut context = UnwindContext::new();
        let row = fde.unwind_info_for_address(section, bases, &mut context, address).ok()?;
        // The only expressions that compilers write for these are the frame pointer plus an offset.
        let by_frame_pointer = |expression: &UnwindExpression<usize>| {
            let mut operations = expression.get(section).ok()?.operations(fde.cie().encoding());
            match operations.next().ok()?? {
                Operation::RegisterOffset { register, offset, .. } if register == numbering.fp => {
                    Some(offset)
                }
                _ => None,
            }
        };

        let return_address = match row.register(fde.cie().return_address_register()) {
            Some(RegisterRule::Undefined) => return Some(Rule::Outermost),
            Some(RegisterRule::Offset(offset)) => Some(offset),
            None | Some(RegisterRule::SameValue) => None,
            Some(_) => return None,
        };
        let cfa = match *row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } if register == numbering.sp => {
                Cfa::AboveStackPointer(offset)
            }
            CfaRule::RegisterAndOffset { register, offset } if register == numbering.fp => {
                Cfa::AboveFramePointer(offset)
            }
            CfaRule::RegisterAndOffset { .. } => return None,
            CfaRule::Expression(ref it) => Cfa::StoredInFrame(by_frame_pointer(it)?),
        };
        let frame_pointer = match row.register(numbering.fp) {
            Some(RegisterRule::Offset(offset)) => Saved::ByCfa(offset),
            Some(RegisterRule::Expression(it)) => Saved::ByFramePointer(by_frame_pointer(&it)?),
            _ => Saved::Unchanged,
        };
        Some(Rule::Step(Step { cfa, return_address, frame_pointer }))
    };
    translate().unwrap_or(Rule::Unknown)
}
