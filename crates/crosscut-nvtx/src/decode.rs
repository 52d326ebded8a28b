//! Turns a payload's bytes into named values in text.
//!
//! Members are laid out as a C compiler would, unless the schema gives their offsets. Nothing is
//! read outside the payload, other than through [`Pointers`].

use half::{bf16, f16};

use crate::schema::{Enum, Length, Member, Place, Schema, Type};

/// The most values that are shown for one event. An array says how many of its own were left out.
const MOST_VALUES: usize = 1024;
/// Stands for a value whose type is unknown or whose bytes are missing.
const UNDECODED: &str = "[not decoded]";

/// Follows the pointers that a payload holds.
pub(crate) trait Pointers {
    /// The text of a registered string.
    fn registered(&self, handle: usize) -> Option<&str>;

    /// The bytes from `address` to the end of the event's payload that holds it.
    fn in_event(&self, address: usize) -> Option<&[u8]>;

    /// `count` elements of `size` bytes at `address` or, with `None`, those up to and with a zero.
    fn anywhere(&self, address: usize, size: usize, count: Option<usize>) -> Option<&[u8]>;
}

/// What an event's payloads say.
#[derive(Default)]
pub(crate) struct Decoded {
    pub(crate) message: Option<String>,
    pub(crate) category: Option<u32>,
    pub(crate) fields: Vec<(String, String)>,
    /// Whether something could not be decoded.
    pub(crate) is_partial: bool,
}

pub(crate) struct Decoder<'a> {
    pointers: &'a dyn Pointers,
    values_left: usize,
    decoded: Decoded,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(pointers: &'a dyn Pointers) -> Self {
        Self { pointers, values_left: MOST_VALUES, decoded: Decoded::default() }
    }

    pub(crate) fn finish(self) -> Decoded {
        self.decoded
    }

    /// Adds one payload. What has no name of its own is called `name`.
    pub(crate) fn add(&mut self, name: &str, kind: Type, bytes: &[u8]) {
        if let Type::Record(schema) = kind {
            for (member, text) in self.members(schema, bytes) {
                if member.is_message {
                    self.decoded.message = Some(text);
                } else if !member.is_hidden {
                    self.decoded.fields.push((member.name.as_deref().unwrap_or(name).into(), text));
                }
            }
            return;
        }
        let text = match kind.size().and_then(|size| bytes.len().checked_div(size)) {
            Some(1) => self.value(kind, bytes),
            Some(count) => self.array(kind, count, bytes),
            None => None,
        };
        let text = self.or_undecoded(text);
        self.decoded.fields.push((name.into(), text));
    }

    fn or_undecoded(&mut self, text: Option<String>) -> String {
        self.decoded.is_partial |= text.is_none();
        text.unwrap_or_else(|| UNDECODED.into())
    }

    fn members<'s>(&mut self, schema: &'s Schema, bytes: &[u8]) -> Vec<(&'s Member, String)> {
        let mut values: Vec<(&Member, String)> = Vec::new();
        // Unknown after a member of unknown size, until one states its own offset.
        let mut end = Some(0);
        for member in &schema.members {
            let following = end.map(|end: usize| end.next_multiple_of(schema.alignment_of(member)));
            let offset = member.offset.or(following);
            let read = offset.and_then(|offset| self.member(member, bytes.get(offset..)?, &values));
            let (text, size) = read.unzip();
            end = offset.zip(size).map(|(offset, size)| offset + size);
            values.push((member, self.or_undecoded(text.flatten())));
        }
        values
    }

    /// A member's text, if it can be had, and how many of `bytes` it takes.
    fn member(
        &mut self,
        member: &Member,
        bytes: &[u8],
        earlier: &[(&Member, String)],
    ) -> Option<(Option<String>, usize)> {
        let size = member.element.size().filter(|size| *size > 0)?;
        let count = match member.length {
            Length::Single => Some(1),
            Length::Fixed(count) => Some(count),
            Length::InMember(index) => {
                Some(earlier.get(index)?.1.parse::<i64>().ok()?.try_into().unwrap_or(0))
            }
            Length::UntilZero => None,
        };
        if member.place == Place::Inline {
            let (text, taken) = self.elements(member, size, count, bytes)?;
            return Some((Some(text), taken));
        }
        let address = usize::from_ne_bytes(*bytes.first_chunk()?);
        let pointers = self.pointers;
        let target = match member.place {
            Place::Anywhere => pointers.anywhere(address, size, count),
            _ => pointers.in_event(address),
        };
        let read = target.and_then(|target| self.elements(member, size, count, target));
        Some((read.map(|(text, _)| text), size_of::<usize>()))
    }

    /// The text of `count` elements, or of those before a zero, and how many of `bytes` they take.
    fn elements(
        &mut self,
        member: &Member,
        size: usize,
        count: Option<usize>,
        bytes: &[u8],
    ) -> Option<(String, usize)> {
        let (count, taken) = match count {
            Some(count) => (count, count.checked_mul(size)?),
            None => {
                let count = bytes.chunks_exact(size).position(is_zero)?;
                (count, (count + 1) * size)
            }
        };
        let bytes = bytes.get(..taken)?;
        let text = match member.length {
            Length::Single => self.value(member.element, bytes),
            _ => self.array(member.element, count, bytes),
        };
        Some((text?, taken))
    }

    fn array(&mut self, element: Type, count: usize, bytes: &[u8]) -> Option<String> {
        if let Type::Text(unit) = element {
            return Some(text(unit, bytes));
        }
        let mut values = Vec::new();
        for bytes in bytes.chunks_exact(element.size()?).take(count) {
            if self.values_left == 0 {
                values.push(format!("and {} more", count - values.len()));
                break;
            }
            values.push(self.value(element, bytes)?);
        }
        Some(format!("[{}]", values.join(", ")))
    }

    fn value(&mut self, kind: Type, bytes: &[u8]) -> Option<String> {
        self.values_left = self.values_left.saturating_sub(1);
        let bytes = bytes.get(..kind.size()?)?;
        let bits = || unsigned(bytes);
        Some(match kind {
            Type::Signed(size) => {
                let unused = 128 - 8 * size;
                (bits().cast_signed() << unused >> unused).to_string()
            }
            Type::Unsigned(_) => bits().to_string(),
            Type::Bits(_) => format!("{:#x}", bits()),
            Type::Float(2) => f16::from_bits(bits() as u16).to_string(),
            Type::Float(4) => f32::from_bits(bits() as u32).to_string(),
            Type::Float(_) => f64::from_bits(bits() as u64).to_string(),
            Type::BrainFloat => bf16::from_bits(bits() as u16).to_string(),
            Type::Category => self.decoded.category.insert(bits() as u32).to_string(),
            Type::Text(unit) => text(unit, bytes),
            Type::RegisteredText => self.pointers.registered(bits() as usize)?.into(),
            Type::Enum(known) => variant(known, bits() as u64),
            Type::Record(schema) => self.record(schema, bytes),
            Type::Unknown => return None,
        })
    }

    /// A record of one member is shown as that member. Python wraps every number in one.
    fn record(&mut self, schema: &Schema, bytes: &[u8]) -> String {
        let mut members = self.members(schema, bytes);
        members.retain(|(member, _)| !member.is_hidden);
        if let [(_, text)] = &mut members[..] {
            return std::mem::take(text);
        }
        let named = members.into_iter().map(|(member, text)| match &member.name {
            Some(name) => format!("{name}: {text}"),
            None => text,
        });
        format!("{{{}}}", named.collect::<Vec<_>>().join(", "))
    }
}

fn is_zero(element: &[u8]) -> bool {
    element.iter().all(|&byte| byte == 0)
}

/// Every processor that Crosscut records on is little-endian.
fn unsigned(bytes: &[u8]) -> u128 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// The code units before the first zero, or all of them.
fn text(unit: usize, bytes: &[u8]) -> String {
    let units = bytes.chunks_exact(unit).take_while(|unit| !is_zero(unit)).map(unsigned);
    match unit {
        1 => String::from_utf8_lossy(&units.map(|unit| unit as u8).collect::<Vec<_>>()).into(),
        2 => String::from_utf16_lossy(&units.map(|unit| unit as u16).collect::<Vec<_>>()),
        _ => widestring::decode_utf32_lossy(units.map(|unit| unit as u32)).collect(),
    }
}

/// The name of the variant, or of each flag that is set, or else the number.
fn variant(known: &Enum, value: u64) -> String {
    if let Some(variant) = known.variants.iter().find(|variant| variant.value == value) {
        return variant.name.clone();
    }
    let flags = known.variants.iter().filter(|flag| flag.is_flag && flag.value != 0);
    let set: Vec<_> = flags.filter(|flag| value & flag.value == flag.value).collect();
    if set.is_empty() || set.iter().fold(0, |all, flag| all | flag.value) != value {
        return value.to_string();
    }
    set.iter().map(|flag| flag.name.as_str()).collect::<Vec<_>>().join(" | ")
}
