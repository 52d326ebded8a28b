//! Loads the debug information that `-gsplit-dwarf` leaves out of a program.
//!
//! The program keeps only its lines. Each unit's functions are in a `.dwo` file that the unit names,
//! or all units' are packed into `PROGRAM.dwp`.

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
    sync::Arc,
};

use addr2line::{
    LookupContinuation, LookupResult, SplitDwarfLoad,
    gimli::{self, DwarfPackageSections, DwarfSections, RunTimeEndian, SectionId},
};
use typed_arena::Arena;

use crate::{
    dwarf::{Bytes, Section},
    elf::Elf,
};

pub(crate) struct SplitUnits {
    program: PathBuf,
    endian: RunTimeEndian,
    package: OnceCell<Option<DwarfPackageSections<Section>>>,
    files: Arena<DwarfSections<Section>>,
}

/// The result holds its bytes, so that a program of many units does not keep as many files open.
/// No section is left out, because a package's index is checked against them all.
fn section(elf: &Arc<Elf>, id: SectionId) -> Result<Section, gimli::Error> {
    Ok(Section::Inflated(Section::named(elf, id.dwo_name()).bytes().into()))
}

impl SplitUnits {
    pub(crate) fn new(program: &Path, endian: RunTimeEndian) -> Self {
        Self { program: program.into(), endian, package: OnceCell::new(), files: Arena::new() }
    }

    /// Finishes a look-up, with whatever units it asks for and can be found.
    pub(crate) fn complete<'a, L>(&'a self, mut result: LookupResult<L>) -> L::Output
    where
        L: LookupContinuation<Buf = Bytes<'a>>,
    {
        loop {
            match result {
                LookupResult::Output(output) => return output,
                LookupResult::Load { load, continuation } => {
                    let unit = self.in_package(&load).or_else(|| self.in_own_file(&load));
                    result = continuation.resume(unit.map(Arc::new));
                }
            }
        }
    }

    fn in_package<'a>(
        &'a self,
        load: &SplitDwarfLoad<Bytes<'a>>,
    ) -> Option<gimli::Dwarf<Bytes<'a>>> {
        let sections = self.package.get_or_init(|| {
            let mut path = self.program.clone().into_os_string();
            path.push(".dwp");
            let elf = Arc::new(Elf::at(path.as_ref())?);
            DwarfPackageSections::load(|id| section(&elf, id)).ok()
        });
        let bytes = |section: &'a Section| Bytes::new(section.bytes(), self.endian);
        let package = sections.as_ref()?.borrow(bytes, Bytes::new(&[], self.endian)).ok()?;
        package.find_cu(load.dwo_id, &load.parent).ok()?
    }

    /// The file is looked for where it was compiled, and then beside the program. One from another
    /// build has another ID.
    fn in_own_file<'a>(
        &'a self,
        load: &SplitDwarfLoad<Bytes<'a>>,
    ) -> Option<gimli::Dwarf<Bytes<'a>>> {
        let name = Path::new(load.path?.to_string().ok()?);
        let folder = load.comp_dir.and_then(|folder| folder.to_string().ok()).unwrap_or_default();
        let paths = [Path::new(folder).join(name), self.program.with_file_name(name.file_name()?)];
        paths.iter().find_map(|path| {
            let elf = Arc::new(Elf::at(path)?);
            let sections = self.files.alloc(DwarfSections::load(|id| section(&elf, id)).ok()?);
            let mut dwarf = sections.borrow(|section| Bytes::new(section.bytes(), self.endian));
            dwarf.make_dwo(&load.parent);
            let unit = dwarf.unit(dwarf.units().next().ok()??).ok()?;
            (unit.dwo_id == Some(load.dwo_id)).then_some(dwarf)
        })
    }
}
