//! Reads columns by name from tables that may be missing.
//!
//! An export has a table only if something was recorded into it, and releases add columns. So a
//! missing table has no rows, and a missing column is null.

use std::{cell::RefCell, path::Path, rc::Rc};

use foldhash::HashMap;
use itertools::Itertools;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Result, Row, types::ValueRef};

pub(crate) struct Database {
    connection: Connection,
    /// Views are left out, since one could run without end.
    tables: Vec<String>,
    /// The entries of `StringIds` that have been asked for. The rest can hold secrets.
    strings: RefCell<HashMap<i64, Option<Rc<str>>>>,
}

impl Database {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        let query = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0";
        let tables = connection.prepare(query)?.query_map([], |row| row.get(0))?.try_collect()?;
        Ok(Self { connection, tables, strings: RefCell::default() })
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().map(String::as_str)
    }

    pub(crate) fn has_table(&self, table: &str) -> bool {
        self.tables().any(|name| name == table)
    }

    pub(crate) fn columns(&self, table: &str) -> Result<Vec<String>> {
        let mut query = self.connection.prepare("SELECT name FROM pragma_table_info(?1)")?;
        query.query_map([table], |row| row.get(0))?.collect()
    }

    pub(crate) fn count_rows(&self, table: &str) -> Result<u64> {
        let query = format!("SELECT count(*) FROM {}", quoted(table));
        self.connection.query_row(&query, [], |row| row.get(0)).map(i64::unsigned_abs)
    }

    /// Visits each row of `table`. The row has these `columns`, which are asked for by name.
    pub(crate) fn for_each(
        &self,
        table: &str,
        columns: &[&str],
        mut visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        if !self.has_table(table) {
            return Ok(());
        }
        let present = self.columns(table)?;
        let selected = columns.iter().map(|&column| {
            let is_present = present.iter().any(|name| name == column);
            if is_present { quoted(column) } else { format!("NULL AS {}", quoted(column)) }
        });
        let query = format!("SELECT {} FROM {}", selected.format(", "), quoted(table));
        let mut statement = self.connection.prepare(&query)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    /// The text that `column` holds, either itself or as a number in `StringIds`.
    pub(crate) fn text(&self, row: &Row<'_>, column: &str) -> Result<Option<Rc<str>>> {
        let id = match row.get_ref(column)? {
            ValueRef::Integer(id) => id,
            other => return Ok(text_of(other)),
        };
        if let Some(known) = self.strings.borrow().get(&id) {
            return Ok(known.clone());
        }
        let mut query =
            self.connection.prepare_cached("SELECT value FROM StringIds WHERE id = ?1")?;
        let text = query.query_row([id], |row| row.get_ref(0).map(text_of)).optional()?.flatten();
        self.strings.borrow_mut().insert(id, text.clone());
        Ok(text)
    }
}

/// The whole number in `column`, if it has one that fits.
pub(crate) fn number<T: TryFrom<i64>>(row: &Row<'_>, column: &str) -> Result<Option<T>> {
    Ok(row.get::<_, Option<i64>>(column)?.and_then(|number| number.try_into().ok()))
}

fn text_of(value: ValueRef<'_>) -> Option<Rc<str>> {
    value.as_bytes().ok().map(|bytes| String::from_utf8_lossy(bytes).into())
}

fn quoted(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}
