//! Numbers stored seven bits to a byte, so that small ones are short.

/// A list that is only appended to, and read from the front.
#[derive(Clone, Debug, Default)]
pub(crate) struct Packed(Vec<u8>);

/// Set in every byte of a number but its last.
const GOES_ON: u8 = 0x80;

impl Packed {
    #[inline]
    pub(crate) fn push(&mut self, mut number: u64) {
        while number >= u64::from(GOES_ON) {
            self.0.push(number as u8 | GOES_ON);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> Numbers<'_> {
        Numbers(self.0.iter())
    }
}

pub(crate) struct Numbers<'a>(std::slice::Iter<'a, u8>);

impl Iterator for Numbers<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let byte = self.0.next()?;
            number |= u64::from(byte & !GOES_ON) << shift;
            if byte & GOES_ON == 0 {
                return Some(number);
            }
            shift += 7;
        }
    }
}
