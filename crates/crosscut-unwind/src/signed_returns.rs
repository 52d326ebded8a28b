//! Erases the unwind instructions that say where a return address is signed.
//!
//! AArch64 code that is built for pointer authentication, as all of Debian's and Fedora's is, has
//! `DW_CFA_AARCH64_negate_ra_state` in nearly every function's entry. framehop does not tell its
//! parser to expect that, so the walk would end there. Walks strip signatures from every return
//! address anyway, which makes the instruction needless, and it is replaced by `DW_CFA_nop`.
//!
//! Its byte can also be an operand, so the entries that contain it are decoded.

use gimli::{
    BaseAddresses, CieOrFde, EhFrame, EndianSlice, FrameDescriptionEntry, NativeEndian, Reader,
    UnwindSection, constants::*,
};

type Bytes<'a> = EndianSlice<'a, NativeEndian>;

/// `DW_CFA_AARCH64_negate_ra_state`, and the same `_with_pc`.
const ABOUT_SIGNING: [u8; 2] = [0x2d, 0x2c];
/// An entry's length and its pointer to its CIE.
const HEADER_BYTES: usize = 8;

pub(crate) fn erase(eh_frame: &mut [u8]) {
    for place in find(eh_frame) {
        eh_frame[place] = DW_CFA_nop.0;
    }
}

/// The offsets of those instructions.
fn find(bytes: &[u8]) -> Vec<usize> {
    let section = EhFrame::new(bytes, NativeEndian);
    let bases = BaseAddresses::default().set_eh_frame(0);
    let mut entries = section.entries(&bases);
    let mut places = Vec::new();
    while let Ok(Some(entry)) = entries.next() {
        let CieOrFde::Fde(entry) = entry else { continue };
        // The stated length leaves out its own four bytes.
        let (start, end) = (entry.offset() + HEADER_BYTES, entry.offset() + 4 + entry.entry_len());
        let body = bytes.get(start..end).unwrap_or_default();
        if ABOUT_SIGNING.iter().any(|opcode| body.contains(opcode))
            && let Ok(entry) = entry.parse(EhFrame::cie_from_offset)
        {
            // An entry that cannot be decoded to its end is no use to a walk either.
            let _ = find_in(&entry, Bytes::new(body, NativeEndian), |left| places.push(end - left));
        }
    }
    places
}

/// Gives `found` the distance of each from the end of `body`.
fn find_in(
    entry: &FrameDescriptionEntry<Bytes<'_>>,
    mut body: Bytes<'_>,
    mut found: impl FnMut(usize),
) -> gimli::Result<()> {
    let encoding = entry.cie().fde_address_encoding().unwrap_or(DW_EH_PE_absptr);
    // The function's address and length, and then any augmentation.
    skip_address(&mut body, encoding)?;
    skip_address(&mut body, encoding)?;
    if entry.cie().augmentation().is_some() {
        skip_block(&mut body)?;
    }
    while !body.is_empty() {
        let left = body.len();
        let opcode = body.read_u8()?;
        if ABOUT_SIGNING.contains(&opcode) {
            found(left);
        } else {
            skip_operands(&mut body, DwCfa(opcode), encoding)?;
        }
    }
    Ok(())
}

#[allow(non_upper_case_globals, reason = "these are DWARF's names")]
fn skip_operands(body: &mut Bytes<'_>, opcode: DwCfa, encoding: DwEhPe) -> gimli::Result<()> {
    // Three instructions keep their first operand in the low six bits.
    match if opcode.0 >= DW_CFA_advance_loc.0 { DwCfa(opcode.0 & 0xc0) } else { opcode } {
        DW_CFA_advance_loc | DW_CFA_restore | DW_CFA_nop => Ok(()),
        DW_CFA_remember_state | DW_CFA_restore_state => Ok(()),
        DW_CFA_set_loc => skip_address(body, encoding),
        DW_CFA_advance_loc1 => body.skip(1),
        DW_CFA_advance_loc2 => body.skip(2),
        DW_CFA_advance_loc4 => body.skip(4),
        DW_CFA_offset | DW_CFA_restore_extended | DW_CFA_undefined | DW_CFA_same_value => {
            body.skip_leb128()
        }
        DW_CFA_def_cfa_register | DW_CFA_def_cfa_offset | DW_CFA_def_cfa_offset_sf => {
            body.skip_leb128()
        }
        DW_CFA_GNU_args_size => body.skip_leb128(),
        DW_CFA_offset_extended | DW_CFA_offset_extended_sf | DW_CFA_register | DW_CFA_def_cfa => {
            body.skip_leb128().and_then(|()| body.skip_leb128())
        }
        DW_CFA_def_cfa_sf | DW_CFA_val_offset | DW_CFA_val_offset_sf => {
            body.skip_leb128().and_then(|()| body.skip_leb128())
        }
        DW_CFA_def_cfa_expression => skip_block(body),
        DW_CFA_expression | DW_CFA_val_expression => {
            body.skip_leb128().and_then(|()| skip_block(body))
        }
        unknown => Err(gimli::Error::UnknownCallFrameInstruction(unknown)),
    }
}

#[allow(non_upper_case_globals, reason = "these are DWARF's names")]
fn skip_address(body: &mut Bytes<'_>, encoding: DwEhPe) -> gimli::Result<()> {
    match encoding.format() {
        DW_EH_PE_uleb128 | DW_EH_PE_sleb128 => body.skip_leb128(),
        DW_EH_PE_udata2 | DW_EH_PE_sdata2 => body.skip(2),
        DW_EH_PE_udata4 | DW_EH_PE_sdata4 => body.skip(4),
        _ => body.skip(8),
    }
}

/// Skips a length and that many bytes.
fn skip_block(body: &mut Bytes<'_>) -> gimli::Result<()> {
    let length = body.read_uleb128()?;
    body.skip(length as usize)
}

#[cfg(test)]
mod tests {
    use super::erase;

    /// A CIE with the augmentation `zR`, and one entry with these instructions.
    fn section(instructions: &[u8]) -> Vec<u8> {
        let cie = [0, 0, 0, 0, 1, b'z', b'R', 0, 4, 0x78, 30, 1, 0x1b, 0, 0, 0];
        // Its address and its length both hold the opcode's byte.
        let entry = [&[24, 0, 0, 0, 0x2d, 0, 0, 0, 0x2d, 0, 0, 0, 0], instructions].concat();
        let framed = |body: &[u8]| [&(body.len() as u32).to_ne_bytes(), body].concat();
        [framed(&cie), framed(&entry)].concat()
    }

    #[test]
    fn the_instruction_is_erased_and_the_same_byte_elsewhere_is_kept() {
        // Advance; negate; a CFA offset of 0x2d; advance by 0x2d; an expression; negate.
        let mut bytes = section(&[0x41, 0x2d, 0x0e, 0x2d, 0x02, 0x2d, 0x0f, 1, 0x2d, 0x2d]);
        erase(&mut bytes);
        assert_eq!(bytes, section(&[0x41, 0, 0x0e, 0x2d, 0x02, 0x2d, 0x0f, 1, 0x2d, 0]));
    }
}
