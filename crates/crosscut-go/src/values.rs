//! Decodes the lists in which Go's table gives a value for each instruction of a function.
//!
//! A list is pairs of varints: a change of the value, which starts at -1, and the number of
//! instructions that have the result. A change is in zigzag form, and one of 0 ends the list unless
//! it is the first.

/// The value at `offset` bytes into the function, whose instructions are multiples of `quantum`.
pub(crate) fn value_at(mut list: &[u8], offset: u64, quantum: u8) -> Option<i32> {
    let mut value = -1i32;
    let mut end = 0u64;
    loop {
        let change = varint(&mut list)?;
        if change == 0 && end != 0 {
            return None;
        }
        value = value.wrapping_add((change >> 1).cast_signed() ^ -((change & 1).cast_signed()));
        end = end.checked_add(u64::from(varint(&mut list)?) * u64::from(quantum))?;
        if offset < end {
            return Some(value);
        }
    }
}

fn varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut value = 0;
    for shift in (0..32).step_by(7) {
        let &byte = bytes.split_off_first()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::value_at;

    #[test]
    fn values_change_by_signed_steps_until_the_list_ends() {
        // 0 for 4 bytes, 200 for 10 bytes, and 0 for 1 byte.
        let list = [2, 4, 0x90, 0x03, 10, 0x8f, 0x03, 1, 0];
        let values = [0, 3, 4, 13, 14, 15].map(|offset| value_at(&list, offset, 1));
        assert_eq!(values, [Some(0), Some(0), Some(200), Some(200), Some(0), None]);
    }
}
