//! A symbol table, ordered by address.

use std::sync::Arc;

use object::{Object, ObjectSymbol, ObjectSymbolTable, SymbolIndex, SymbolKind};

use crate::{contents::Contents, elf::Elf};

struct Entry {
    start: u64,
    end: u64,
    /// The highest `end` up to here, which says when a search backwards can stop.
    reach: u64,
    index: SymbolIndex,
}

pub(crate) struct Table {
    elf: Arc<Elf>,
    entries: Vec<Entry>,
}

/// The full table or, in a stripped file, the exports.
fn fullest(elf: &Elf) -> Option<object::SymbolTable<'_, '_, &Contents>> {
    elf.object().symbol_table().or_else(|| elf.object().dynamic_symbol_table())
}

impl Table {
    pub(crate) fn new(elf: Arc<Elf>) -> Self {
        let mut entries: Vec<_> = (fullest(&elf).iter().flat_map(|table| table.symbols()))
            .filter(|symbol| symbol.kind() == SymbolKind::Text && !symbol.is_undefined())
            .map(|symbol| {
                let (start, index) = (symbol.address(), symbol.index());
                Entry { start, end: start.saturating_add(symbol.size()), reach: 0, index }
            })
            .collect();
        entries.sort_unstable_by_key(|entry| entry.start);
        let mut reach = 0;
        for entry in &mut entries {
            reach = reach.max(entry.end);
            entry.reach = reach;
        }
        Self { elf, entries }
    }

    /// The start of the innermost symbol whose size covers `address`.
    pub(crate) fn start(&self, address: u64) -> Option<u64> {
        let mut before = self.up_to(address).take_while(|entry| entry.reach > address);
        before.find(|entry| entry.end > address).map(|entry| entry.start)
    }

    /// The name of the function that begins at `start`. Of aliases, it is the one that callers
    /// write: `malloc`, not `__libc_malloc`.
    pub(crate) fn name(&self, start: u64) -> Option<&[u8]> {
        let table = fullest(&self.elf)?;
        let aliases = self.up_to(start).take_while(|entry| entry.start == start);
        let ranked = aliases.filter_map(|entry| {
            let symbol = table.symbol_by_index(entry.index).ok()?;
            let name = symbol.name_bytes().ok().filter(|name| !name.is_empty())?;
            let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
            Some((symbol.is_local(), underscores, name.len(), name))
        });
        ranked.min().map(|(.., name)| name)
    }

    /// The entries that begin at or before `address`, nearest first.
    fn up_to(&self, address: u64) -> impl Iterator<Item = &Entry> {
        self.entries[..self.entries.partition_point(|entry| entry.start <= address)].iter().rev()
    }
}
