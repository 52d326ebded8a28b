//! Conversion to the frames of `fxprof-processed-profile` 0.8.

use std::collections::HashMap;

use fxprof_processed_profile::{self as fx, Profile, debugid::DebugId};

use crate::{Category, CategoryColor, CategoryPair, Frame, FrameInfo, Module};

/// Registers what frames refer to in one [`Profile`], each thing once.
///
/// It remembers that profile's handles, so use a new converter for each profile.
#[derive(Debug, Default)]
pub struct Converter {
    categories: HashMap<Category, fx::CategoryHandle>,
    pairs: HashMap<CategoryPair, fx::CategoryPairHandle>,
}

impl Converter {
    /// The same frame, in terms of `profile`'s strings, libraries and categories.
    pub fn frame(&mut self, profile: &mut Profile, info: &FrameInfo) -> fx::FrameInfo {
        let frame = match &info.frame {
            Frame::InstructionPointer(at) => fx::Frame::InstructionPointer(*at),
            Frame::ReturnAddress(at) => fx::Frame::ReturnAddress(*at),
            Frame::AdjustedReturnAddress(at) => fx::Frame::AdjustedReturnAddress(*at),
            Frame::RelativeAddressFromInstructionPointer(module, at) => {
                fx::Frame::RelativeAddressFromInstructionPointer(library(profile, module), *at)
            }
            Frame::RelativeAddressFromReturnAddress(module, at) => {
                fx::Frame::RelativeAddressFromReturnAddress(library(profile, module), *at)
            }
            Frame::RelativeAddressFromAdjustedReturnAddress(module, at) => {
                fx::Frame::RelativeAddressFromAdjustedReturnAddress(library(profile, module), *at)
            }
            Frame::Label(text) => fx::Frame::Label(profile.intern_string(text)),
        };
        fx::FrameInfo {
            frame,
            category_pair: self.category_pair(profile, &info.category_pair),
            flags: fx::FrameFlags::from_bits_truncate(info.flags.bits()),
        }
    }

    /// `profile`'s handle for `category`.
    pub fn category(&mut self, profile: &mut Profile, category: &Category) -> fx::CategoryHandle {
        *self.categories.entry(category.clone()).or_insert_with(|| {
            if *category == Category::default() {
                fx::CategoryHandle::OTHER
            } else {
                profile.add_category(&category.name, color(category.color))
            }
        })
    }

    fn category_pair(
        &mut self,
        profile: &mut Profile,
        pair: &CategoryPair,
    ) -> fx::CategoryPairHandle {
        if let Some(&known) = self.pairs.get(pair) {
            return known;
        }
        let category = self.category(profile, &pair.category);
        let handle = match &pair.subcategory {
            Some(name) => profile.add_subcategory(category, name),
            None => category.into(),
        };
        self.pairs.insert(pair.clone(), handle);
        handle
    }
}

fn library(profile: &mut Profile, module: &Module) -> fx::LibraryHandle {
    // Symbol servers know an ELF file by the first 16 bytes of its build ID, read as a GUID.
    let guid: Vec<u8> = module.build_id.iter().copied().chain([0; 16]).take(16).collect();
    let hex: String = module.build_id.iter().map(|byte| format!("{byte:02x}")).collect();
    profile.add_lib(fx::LibraryInfo {
        name: module.name().into(),
        debug_name: module.name().into(),
        path: module.path.clone(),
        debug_path: module.path.clone(),
        debug_id: DebugId::from_guid_age(&guid, 0).unwrap_or_default(),
        code_id: (!hex.is_empty()).then_some(hex),
        arch: None,
        symbol_table: None,
    })
}

fn color(color: CategoryColor) -> fx::CategoryColor {
    macro_rules! same {
        ($($name:ident)*) => { match color { $(CategoryColor::$name => fx::CategoryColor::$name,)* } };
    }
    same!(Transparent LightBlue Red LightRed Orange Blue Green Purple Yellow Brown Magenta LightGreen Gray DarkGray)
}
