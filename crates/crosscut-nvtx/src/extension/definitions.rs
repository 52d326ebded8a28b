//! Copies the schemas and enums that the program describes in C.

use std::ffi::{CStr, c_char, c_void};

use crate::{
    payloads::list,
    registered::Domain,
    schema::{self, Definition, Enum, Length, Member, Place, Schema, Type, Variant},
};

/// `nvtxPayloadSchemaAttr_t`. The program need not set a field that its mask leaves out.
#[repr(C)]
pub(super) struct SchemaAttributes {
    field_mask: u64,
    name: *const c_char,
    kind: u64,
    flags: u64,
    entries: *const SchemaEntry,
    entry_count: usize,
    static_size: usize,
    packing: usize,
    schema_id: u64,
}

/// `nvtxPayloadSchemaEntry_t`.
#[repr(C)]
struct SchemaEntry {
    flags: u64,
    type_id: u64,
    name: *const c_char,
    description: *const c_char,
    /// A length, or the index of the entry that holds it.
    detail: u64,
    offset: u64,
    semantics: *const c_void,
    reserved: *const c_void,
}

/// `nvtxPayloadEnumAttr_t`.
#[repr(C)]
pub(super) struct EnumAttributes {
    field_mask: u64,
    name: *const c_char,
    entries: *const EnumEntry,
    entry_count: usize,
    size: usize,
    schema_id: u64,
}

/// `nvtxPayloadEnum_t`.
#[repr(C)]
struct EnumEntry {
    name: *const c_char,
    value: u64,
    is_flag: i8,
}

/// The bits of a schema's field mask.
mod schema_has {
    pub(super) const KIND: u64 = 1 << 2;
    pub(super) const ENTRIES: u64 = 1 << 4;
    pub(super) const ENTRY_COUNT: u64 = 1 << 5;
    pub(super) const STATIC_SIZE: u64 = 1 << 6;
    pub(super) const PACKING: u64 = 1 << 7;
    pub(super) const ID: u64 = 1 << 8;
}

/// The bits of an enum's field mask.
mod enum_has {
    pub(super) const ENTRIES: u64 = 1 << 2;
    pub(super) const ENTRY_COUNT: u64 = 1 << 3;
    pub(super) const SIZE: u64 = 1 << 4;
    pub(super) const ID: u64 = 1 << 5;
}

/// `NVTX_PAYLOAD_ENTRY_FLAG_*`.
mod flag {
    pub(super) const POINTER: u64 = 1 << 1;
    /// The entry holds an offset, from the payload's start or from its own end.
    pub(super) const RELATIVE: u64 = 0b11 << 2;
    pub(super) const ARRAY_MASK: u64 = 7 << 4;
    pub(super) const ARRAY_FIXED_SIZE: u64 = 1 << 4;
    pub(super) const ARRAY_ZERO_TERMINATED: u64 = 2 << 4;
    pub(super) const ARRAY_LENGTH_INDEX: u64 = 3 << 4;
    pub(super) const DEEP_COPY: u64 = 1 << 8;
    pub(super) const HIDE: u64 = 1 << 9;
    pub(super) const ROLE_MASK: u64 = 3 << 10;
    pub(super) const EVENT_MESSAGE: u64 = 1 << 10;
}

const STATIC_SCHEMA: u64 = 1;
const DYNAMIC_SCHEMA: u64 = 2;

/// # Safety
///
/// The attributes must be as `nvtxPayloadSchemaRegister` requires.
pub(super) unsafe fn register_schema(domain: Domain, given: &SchemaAttributes) -> u64 {
    let has = |field: u64| given.field_mask & field != 0;
    let kind = if has(schema_has::KIND) { given.kind } else { STATIC_SCHEMA };
    let chosen_id = if has(schema_has::ID) { given.schema_id } else { 0 };
    if !has(schema_has::ENTRIES) || given.entries.is_null() {
        return 0;
    }
    if !matches!(kind, STATIC_SCHEMA | DYNAMIC_SCHEMA) {
        return schema::register(domain, chosen_id, Definition::Union);
    }
    // SAFETY: there are that many entries, or else one whose type is 0 ends them.
    let members = unsafe {
        let count = match has(schema_has::ENTRY_COUNT) {
            true => given.entry_count,
            false => (0..).take_while(|&index| (*given.entries.add(index)).type_id != 0).count(),
        };
        let entries = list(given.entries, count).iter().take_while(|entry| entry.type_id != 0);
        entries.map(|entry| member(domain, entry)).collect()
    };
    let size = (kind == STATIC_SCHEMA && has(schema_has::STATIC_SIZE)).then_some(given.static_size);
    let packing = Some(given.packing).filter(|packing| has(schema_has::PACKING) && *packing > 0);
    let schema = Schema { members, size, packing: packing.unwrap_or(usize::MAX) };
    schema::register(domain, chosen_id, Definition::Record(schema))
}

/// # Safety
///
/// The entry's name must be null or a C string.
unsafe fn member(domain: Domain, entry: &SchemaEntry) -> Member {
    let SchemaEntry { flags, detail, .. } = *entry;
    let element = Type::of(domain, entry.type_id).nested();
    let is_text = matches!(element, Type::Text(_));
    // A string with no length at all is a pointer to one that ends in a zero.
    let is_text_pointer = is_text && detail == 0 && flags & flag::ARRAY_MASK == 0;
    let length = match flags & flag::ARRAY_MASK {
        0 if is_text_pointer => Some(Length::UntilZero),
        0 if is_text => Some(Length::Fixed(detail as usize)),
        0 => Some(Length::Single),
        flag::ARRAY_FIXED_SIZE => Some(Length::Fixed(detail as usize)),
        flag::ARRAY_ZERO_TERMINATED => Some(Length::UntilZero),
        flag::ARRAY_LENGTH_INDEX => Some(Length::InMember(detail as usize)),
        _ => None,
    };
    let place = if flags & flag::DEEP_COPY != 0 {
        Place::Anywhere
    } else if flags & flag::POINTER != 0 || is_text_pointer {
        Place::InEvent
    } else {
        Place::Inline
    };
    let is_supported = length.is_some() && flags & flag::RELATIVE == 0;
    Member {
        // SAFETY: the caller vouches for it.
        name: unsafe { optional_text(entry.name) },
        element: if is_supported { element } else { Type::Unknown },
        length: length.unwrap_or(Length::Single),
        offset: Some(entry.offset as usize).filter(|offset| *offset > 0),
        place,
        is_message: flags & flag::ROLE_MASK == flag::EVENT_MESSAGE,
        is_hidden: flags & flag::HIDE != 0,
    }
}

/// # Safety
///
/// The attributes must be as `nvtxPayloadEnumRegister` requires.
pub(super) unsafe fn register_enum(domain: Domain, given: &EnumAttributes) -> u64 {
    let has = |field: u64| given.field_mask & field != 0;
    let is_complete = has(enum_has::ENTRIES) && has(enum_has::ENTRY_COUNT) && has(enum_has::SIZE);
    if !is_complete || !(1..=8).contains(&given.size) {
        return 0;
    }
    let variant = |entry: &EnumEntry| Variant {
        // SAFETY: the caller vouches for it.
        name: unsafe { optional_text(entry.name) }.unwrap_or_default(),
        // A negative value is compared at the enum's own width.
        value: entry.value & u64::MAX >> (64 - 8 * given.size),
        is_flag: entry.is_flag != 0,
    };
    // SAFETY: the caller vouches for it.
    let variants = unsafe { list(given.entries, given.entry_count) }.iter().map(variant).collect();
    let chosen_id = if has(enum_has::ID) { given.schema_id } else { 0 };
    schema::register(domain, chosen_id, Definition::Enum(Enum { size: given.size, variants }))
}

/// # Safety
///
/// `text` must be null or a C string.
pub(super) unsafe fn optional_text(text: *const c_char) -> Option<String> {
    // SAFETY: it is not null, and the caller vouches for the rest.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
}
