//! Works out which function a PLT stub jumps to.
//!
//! Linkers order and size stubs differently, so this reads the stub's own jump, and finds the
//! relocation that fills the slot that it jumps through.

use std::{cell::OnceCell, collections::HashMap};

use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget,
    SymbolIndex,
};

use crate::elf::{Elf, Parsed, Section};

const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];

pub(crate) enum Target<'a> {
    Symbol(&'a [u8]),
    /// Whichever implementation the function at this address picks for the CPU.
    Resolver(u64),
}

#[derive(Default)]
pub(crate) struct Stubs {
    /// The symbol and addend of each slot's relocation.
    slots: OnceCell<HashMap<u64, (Option<SymbolIndex>, i64)>>,
}

impl Stubs {
    pub(crate) fn target<'a>(&self, elf: &'a Elf, address: u64) -> Option<Target<'a>> {
        let object = elf.object();
        let section = object.sections().find(|section| covers(section, address))?;
        let name = section.name().ok().filter(|name| name.starts_with(".plt"))?;
        let (code, base) = (section.data().ok()?, section.address());
        let offset = usize::try_from(address - base).ok()?;
        let slot = match object.architecture() {
            Architecture::X86_64 => {
                let size = if name == ".plt.got" && !code.starts_with(ENDBR64) { 8 } else { 16 };
                x86_64_slot(code, base, offset - offset % size)?
            }
            Architecture::Aarch64 => aarch64_slot(code, base, offset)?,
            _ => return None,
        };
        match *self.slots.get_or_init(|| slots(object)).get(&slot)? {
            (Some(index), _) => {
                let symbol = object.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
                symbol.name_bytes().ok().map(Target::Symbol)
            }
            (None, addend) => Some(Target::Resolver(addend.cast_unsigned())),
        }
    }
}

fn covers(section: &Section<'_>, address: u64) -> bool {
    address.checked_sub(section.address()).is_some_and(|offset| offset < section.size())
}

fn slots(object: &Parsed<'_>) -> HashMap<u64, (Option<SymbolIndex>, i64)> {
    let tables = [".got", ".got.plt"].map(|name| object.section_by_name(name));
    (object.dynamic_relocations().into_iter().flatten())
        .filter(|&(slot, _)| tables.iter().flatten().any(|table| covers(table, slot)))
        .map(|(slot, relocation)| match relocation.target() {
            RelocationTarget::Symbol(index) => (slot, (Some(index), 0)),
            _ => (slot, (None, relocation.addend())),
        })
        .collect()
}

/// Decodes `[endbr64] [bnd] jmp *slot(%rip)` at `start`.
fn x86_64_slot(code: &[u8], base: u64, start: usize) -> Option<u64> {
    let stub = code.get(start..)?;
    let stub = stub.strip_prefix(ENDBR64).unwrap_or(stub);
    let stub = stub.strip_prefix(&[0xf2]).unwrap_or(stub);
    let (distance, rest) = stub.strip_prefix(&[0xff, 0x25])?.split_first_chunk()?;
    let next = base.wrapping_add((code.len() - rest.len()) as u64);
    Some(next.wrapping_add_signed(i32::from_le_bytes(*distance).into()))
}

/// Decodes the `adrp x16, page; ldr x17, [x16, offset]` that begins the stub around `offset`.
fn aarch64_slot(code: &[u8], base: u64, offset: usize) -> Option<u64> {
    let word = |index: usize| Some(u32::from_le_bytes(*code.get(index * 4..)?.first_chunk()?));
    let mut nearby = (0..=offset / 4).rev().take(4);
    let at = nearby.find(|&at| word(at).is_some_and(|word| word & 0x9f00_001f == 0x9000_0010))?;
    let (adrp, ldr) = (word(at)?, word(at + 1).filter(|word| word & 0xffc0_03ff == 0xf940_0211)?);
    // A signed 21-bit count of pages, whose two low bits are kept apart from the rest.
    let pages = ((adrp << 8).cast_signed() >> 13 << 2) | (adrp >> 29 & 3).cast_signed();
    let page = base.wrapping_add(at as u64 * 4) & !0xfff;
    let within = u64::from(ldr >> 10 & 0xfff) * 8;
    Some(page.wrapping_add_signed(i64::from(pages) << 12).wrapping_add(within))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_instruction_of_an_aarch64_stub_leads_to_its_slot() {
        // adrp x16, 0x11000; ldr x17, [x16, #24]; add x16, x16, #24; br x17
        let code = [0xb000_0090_u32, 0xf940_0e11, 0x9100_6210, 0xd61f_0220].map(u32::to_le_bytes);
        for offset in [0, 4, 8, 12] {
            assert_eq!(super::aarch64_slot(code.as_flattened(), 0x5e0, offset), Some(0x11018));
        }
    }
}
