//! Finds the source file that defines a function.
//!
//! The line table cannot say: it gives the file of one instruction, which may come from a header.
//! The function's own entry has `DW_AT_decl_file`, unless it leaves that to another entry: an inlined
//! copy to its abstract origin, and a method's body to its declaration.

use addr2line::gimli::{self, AttributeValue, Reader, UnitOffset, UnitRef};

/// Damaged debug information can make entries refer to each other in a circle.
const MOST_REFERENCES: usize = 8;

/// The file of the function at `entry`, spelled as `addr2line` spells the files of lines.
///
/// It is `None` if the answer lies in another unit, as it can after link-time optimisation.
pub(crate) fn file<R: Reader>(
    unit: UnitRef<'_, R>,
    mut entry: UnitOffset<R::Offset>,
) -> Option<String> {
    for _ in 0..MOST_REFERENCES {
        let found = unit.entry(entry).ok()?;
        if let Some(AttributeValue::FileIndex(index)) = found.attr_value(gimli::DW_AT_decl_file) {
            return path(unit, index);
        }
        let origin = found.attr_value(gimli::DW_AT_abstract_origin);
        match origin.or_else(|| found.attr_value(gimli::DW_AT_specification))? {
            AttributeValue::UnitRef(next) => entry = next,
            _ => return None,
        }
    }
    None
}

fn path<R: Reader>(unit: UnitRef<'_, R>, index: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    let mut parts = Vec::from_iter(unit.comp_dir.clone());
    // Folder 0 is the compilation's own.
    if let Some(folder) = file.directory(header).filter(|_| file.directory_index() != 0) {
        parts.push(unit.attr_string(folder).ok()?);
    }
    parts.push(unit.attr_string(file.path_name()).ok()?);

    let mut path = String::new();
    for part in parts {
        let part = part.to_string_lossy().ok()?;
        if part.starts_with('/') {
            path.clear();
        } else if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        path.push_str(&part);
    }
    Some(path)
}
