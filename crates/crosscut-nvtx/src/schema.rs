//! The layouts that a program registers for its payloads.

use crate::{registered::Domain, registry::Registry};

/// Decoding recurses into nested schemas on the program's stack.
const DEEPEST: usize = 4;

/// What some bytes of a payload hold. Numbers have their size in bytes.
#[derive(Clone, Copy)]
pub(crate) enum Type {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
    BrainFloat,
    /// An unsigned number that is best read in hexadecimal.
    Bits(usize),
    /// The number of the event's category.
    Category,
    /// One code unit of a string.
    Text(usize),
    /// The handle of a registered string.
    RegisteredText,
    Enum(&'static Enum),
    Record(&'static Schema),
    /// A union, or a type that is not known here.
    Unknown,
}

pub(crate) struct Enum {
    pub(crate) size: usize,
    pub(crate) variants: Vec<Variant>,
}

pub(crate) struct Variant {
    pub(crate) name: String,
    pub(crate) value: u64,
    pub(crate) is_flag: bool,
}

pub(crate) struct Schema {
    pub(crate) members: Vec<Member>,
    /// `None` if it depends on the payload.
    pub(crate) size: Option<usize>,
    /// The most that a member is aligned to.
    pub(crate) packing: usize,
}

pub(crate) struct Member {
    pub(crate) name: Option<String>,
    pub(crate) element: Type,
    pub(crate) length: Length,
    /// `None` if it follows the member before it.
    pub(crate) offset: Option<usize>,
    pub(crate) place: Place,
    pub(crate) is_message: bool,
    pub(crate) is_hidden: bool,
}

/// How many elements a member has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Length {
    /// It is no array.
    Single,
    Fixed(usize),
    UntilZero,
    /// The value of the earlier member of this index.
    InMember(usize),
}

/// Where a member's elements are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Inline,
    /// Behind a pointer into another payload of the same event.
    InEvent,
    /// Behind a pointer that the program has asked tools to follow.
    Anywhere,
}

impl Type {
    /// The type of an `NVTX_PAYLOAD_ENTRY_TYPE_*` on 64-bit Linux, or of an ID from [`register`].
    pub(crate) fn of(domain: Domain, id: u64) -> Self {
        match id {
            1 | 11 => Self::Signed(1),
            3 | 13 => Self::Signed(2),
            5 | 15 | 24 => Self::Signed(4),
            7 | 9 | 17 => Self::Signed(8),
            33 => Self::Signed(16),
            2 | 12 | 25 => Self::Unsigned(1),
            4 | 14 | 26 => Self::Unsigned(2),
            6 | 16 | 27 | 71 | 73 => Self::Unsigned(4),
            8 | 10 | 18 | 22 | 67 | 70 | 72 | 74 => Self::Unsigned(8),
            34 => Self::Unsigned(16),
            42 => Self::Float(2),
            19 | 43 | 52 => Self::Float(4),
            20 | 44 => Self::Float(8),
            50 => Self::BrainFloat,
            // A byte or a raw payload, a colour, an address, and floats that Rust has no type for.
            32 | 1023 => Self::Bits(1),
            69 => Self::Bits(4),
            23 => Self::Bits(8),
            21 | 45 => Self::Bits(16),
            68 => Self::Category,
            75 | 76 => Self::Text(1),
            77 => Self::Text(2),
            78 => Self::Text(4),
            80 => Self::RegisteredText,
            _ => TYPES.find(domain, id).map_or(Self::Unknown, Definition::as_type),
        }
    }

    /// `None` if it depends on the payload, or is unknown.
    pub(crate) fn size(self) -> Option<usize> {
        match self {
            Self::Signed(size) | Self::Unsigned(size) | Self::Float(size) => Some(size),
            Self::Bits(size) | Self::Text(size) => Some(size),
            Self::BrainFloat => Some(2),
            Self::Category => Some(4),
            Self::RegisteredText => Some(size_of::<usize>()),
            Self::Enum(known) => Some(known.size),
            Self::Record(schema) => schema.size,
            Self::Unknown => None,
        }
    }

    pub(crate) fn alignment(self) -> usize {
        match self {
            Self::Record(schema) => {
                schema.members.iter().map(|member| schema.alignment_of(member)).max().unwrap_or(1)
            }
            other => other.size().unwrap_or(1).max(1),
        }
    }

    fn depth(self) -> usize {
        let Self::Record(schema) = self else { return 0 };
        1 + schema.members.iter().map(|member| member.element.depth()).max().unwrap_or(0)
    }

    /// The type as a member of a schema: unknown, if that would nest schemas too deeply.
    pub(crate) fn nested(self) -> Self {
        if self.depth() < DEEPEST { self } else { Self::Unknown }
    }
}

impl Schema {
    pub(crate) fn alignment_of(&self, member: &Member) -> usize {
        let natural = match member.place {
            Place::Inline => member.element.alignment(),
            Place::InEvent | Place::Anywhere => align_of::<usize>(),
        };
        natural.min(self.packing)
    }
}

/// What a program can register as a type.
pub(crate) enum Definition {
    Enum(Enum),
    Record(Schema),
    Union,
}

impl Definition {
    fn as_type(&'static self) -> Type {
        match self {
            Self::Enum(known) => Type::Enum(known),
            Self::Record(schema) => Type::Record(schema),
            Self::Union => Type::Unknown,
        }
    }
}

static TYPES: Registry<Definition> = Registry::new();

/// Gives the ID by which the program is to name the type, or 0 if there are too many.
pub(crate) fn register(domain: Domain, chosen_id: u64, definition: Definition) -> u64 {
    TYPES.add(domain, chosen_id, definition)
}
